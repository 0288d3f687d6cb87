"""Proposers of rules for objects and arrays. They search again, one level down, for each part."""

from collections.abc import Iterator

from attrs import evolve

from rea_sim.errors import Refused
from rea_sim.learn.writes.questions import Question
from rea_sim.learn.writes.samples import Sample
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import Combined, Each, Patched, aligned
from rea_sim.model.rules.sources import Constant, Element, Linked, Sent
from rea_sim.values.json import Json
from rea_sim.values.pointers import at

_DEEPEST = 4
_MOST_ELEMENTS = 24


def extended(question: Question) -> Iterator[Rule]:
    """An object from the call or from a parent, with members of the application's own added."""
    if question.depth >= _DEEPEST or not question.all_are(dict):
        return
    for rule, value in question.atoms:
        if type(value) is dict and isinstance(rule, Sent | Linked) and rule.pointer == (question.scope.field,):
            additions = [_beyond(rule, sample) for sample in question.samples]
            if added := question.search.find(additions, question.depth + 1):
                yield Combined(added, "merged with", rule)


def _beyond(rule: Rule, sample: Sample) -> Sample:
    """A sample, less the members that a rule gives."""
    try:
        given = rule.value(sample.scope)
    except Refused:
        given = None
    names = given if type(given) is dict else {}
    return Sample(sample.scope, {name: value for name, value in sample.target.items() if name not in names})


def element_by_element(question: Question) -> Iterator[Rule]:
    """An array with one element for each of those in an array that the call sent."""
    if question.depth >= _DEEPEST or not question.all_are(list):
        return
    for source, value in question.atoms:
        if type(value) is list and isinstance(source, Sent | Element) and (rule := _each(question, source)):
            yield rule


def _each(question: Question, source: Rule) -> Rule | None:
    unordered, pairs = question.search.unordered, []
    for scope, target in question.samples:
        elements = source.value(scope)
        if type(elements) is not list or len(elements) != len(target):
            return None
        places = aligned(elements, target)
        unordered |= places != sorted(places)
        for position, element in enumerate(elements):
            pairs.append(Sample(evolve(scope, element=element, position=position, before={}), target[places[position]]))
    if len(pairs) < 2:
        return None
    rule = question.search.find(pairs[:_MOST_ELEMENTS], question.depth + 1)
    if rule and any(isinstance(part, Element) for part in rule.walk()):
        return Each(source, rule, unordered)
    return None


def place_by_place(question: Question) -> Iterator[Rule]:
    """The first sample's object or array, with a rule at each place where the samples differ."""
    if question.depth >= _DEEPEST or not (steps := _common_steps(question.targets)):
        return
    places = []
    for step in steps:
        inner = [_step_into(sample, step) for sample in question.samples]
        rule = question.search.find(inner, question.depth + 1)
        if rule is None:
            return
        if not isinstance(rule, Constant):
            places.append(((step,), rule))
    yield Patched(question.target, tuple(places))


def _common_steps(targets: list[Json]) -> list[str | int]:
    if all(type(target) is dict for target in targets):
        return list(dict.fromkeys(name for target in targets for name in target))
    if all(type(target) is list and len(target) == len(targets[0]) for target in targets):
        return list(range(len(targets[0])))
    return []


def _step_into(sample: Sample, step: str | int) -> Sample:
    return Sample(evolve(sample.scope, field=str(step), before={}), at(sample.target, (step,)))
