"""Proposers of rules for objects and arrays. They search again, one level down, for each part."""

from collections.abc import Iterator

from attrs import evolve

from rea_sim.errors import Refused
from rea_sim.learn.rules.questions import Question
from rea_sim.learn.rules.samples import Sample, clock_for
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import Among, Combined, Each, Patched, aligned
from rea_sim.model.rules.sources import Before, Constant, Element, Linked, Sent
from rea_sim.values.json import Json, Object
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


def completed(question: Question) -> Iterator[Rule]:
    """A sent object, with a rule for each member that the application fills in when it is left out."""
    if not question.is_field_of_create or not (objects := _sent_objects(question)):
        return
    sent = Sent((question.scope.field,))
    additions = [_beyond(sent, sample) for sample in question.samples]
    defaults = {}
    for name in dict.fromkeys(name for sample in additions for name in sample.target):
        inner = [_step_into(sample, name) for sample in additions if name in sample.target]
        if (rule := question.search.find(inner, question.depth + 1)) is None:
            return
        defaults[(name,)] = rule
    always = frozenset(objects[0]).intersection(*objects)
    members = Among(sent, frozenset().union(*objects), always)
    yield Combined(Patched({}, tuple(defaults.items())), "merged with", members)


def merged_and_stamped(question: Question) -> Iterator[Rule]:
    """The held object merged with the sent one, and the time of the write in the members that moved unsent."""
    if not question.is_field_of_update or not (objects := _sent_objects(question)):
        return
    field, scope = question.scope.field, question.scope
    if type(held := scope.before.get(field)) is not dict:
        return
    moved = [name for name in question.target if name not in objects[0] and at(held, (name,)) != question.target[name]]
    clocks = {(name,): clock_for([_step_into(sample, name) for sample in question.samples]) for name in moved}
    if moved and all(clocks.values()):
        stamps = Patched({}, tuple((place, clock) for place, clock in clocks.items() if clock))
        merged = Combined(Before((field,)), "merged with", Among(Sent((field,)), frozenset().union(*objects)))
        yield Combined(merged, "merged with", stamps)


def _sent_objects(question: Question) -> list[Object]:
    """What each call sent under the field's name. Empty unless several calls each sent an object, and got one."""
    objects = [sample.scope.members.get(question.scope.field) for sample in question.samples]
    fit = len(objects) > 1 and question.all_are(dict) and all(type(sent) is dict for sent in objects)
    return [sent for sent in objects if fit and type(sent) is dict]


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
