"""Proposers of rules that give a value whole. Those that build it from its parts are in `structures.py`."""

from collections.abc import Iterator, Sequence

from rea_sim.learn.rules.questions import Atom, Question
from rea_sim.learn.rules.samples import Sample, clock_for, predicts, unique_for
from rea_sim.learn.rules.templates import Source, templates
from rea_sim.model.order import SortKey
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.rules.composite import Case, Combined, IsSet, Patched, Rekeyed
from rea_sim.model.rules.generated import NextWithin, Unique
from rea_sim.model.rules.lookups import Resolved
from rea_sim.model.rules.sources import Before, Constant, Element, Field, Linked, PathValue, Position, Sent, Shared
from rea_sim.model.rules.transforms import TRANSFORMS, SortedBy, Transform
from rea_sim.model.state import Entity
from rea_sim.values import tokens, words
from rea_sim.values.json import ABSENT, Json, as_text, equal, is_key
from rea_sim.values.pointers import Pointer, spell

_SMALL_NUMBER = 100
_SAMPLES_BEYOND_CHANCE = 3
"""A small number that agrees in this many calls does not agree by chance."""
_SHORTEST_GENERATED = 12
_SHORTEST_DISTINCTIVE = 4


def copies(question: Question) -> Iterator[Rule]:
    """A value that is there to be read. Sources that are named like the field come first."""
    field, target = question.scope.field, question.target
    stems, by_chance = set(words.stems(field)), _may_agree_by_chance(question)

    def is_named_otherwise(atom: Atom) -> bool:
        return stems.isdisjoint(words.stems(spell(_pointer(atom[0]))))

    for rule, value in sorted(question.atoms, key=is_named_otherwise):
        if not equal(value, target):
            continue
        in_the_call = isinstance(rule, Sent | Element | Position)
        if not by_chance or in_the_call or _pointer(rule)[-1:] == (field,):
            yield rule


def _pointer(rule: Rule) -> Pointer:
    return getattr(rule, "pointer", ())


def _may_agree_by_chance(question: Question) -> bool:
    """Flags and small numbers agree by chance too often to be looked for outside the call."""
    target = question.target
    if type(target) is int:
        return target < _SMALL_NUMBER and len(question.samples) < _SAMPLES_BEYOND_CHANCE and not question.is_nested
    return target is None or type(target) is bool


def generated(question: Question) -> Iterator[Rule]:
    """The time of the call, or a token that the state never held."""
    samples, made = question.samples, question.targets
    if question.is_nested and (clock := clock_for(samples)):
        yield clock
    if not all(map(_is_token, made)) or len(set(made)) < len(made):
        return
    all_fresh = all(question.search.is_fresh(sample.target, sample.scope) for sample in samples)
    if all_fresh and any(map(tokens.is_opaque, made)):
        yield unique_for(samples)


def _is_token(value: Json) -> bool:
    return tokens.is_uuid(value) or (type(value) is str and len(value) >= _SHORTEST_GENERATED and value.isalnum())


def numbered(question: Question) -> Iterator[Rule]:
    """The next number among the entities that have the same parent."""
    if not question.is_field_of_create or not question.all_are(int):
        return
    first_numbers = dict.fromkeys((1, 0, min(question.targets)))
    for link in question.search.links:
        if len(link.pointer) == 1:
            yield from (NextWithin(str(link.pointer[0]), first) for first in first_numbers)


def rekeyed(question: Question) -> Iterator[Rule]:
    """An object with a member that is named after the entity, as in a list of who may read it."""
    target = question.target
    if type(target) is not dict:
        return
    for rule, value in _key_fields(question):
        if as_text(value) in target:
            yield Rekeyed(target, as_text(value), rule)


def _key_fields(question: Question) -> list[Atom]:
    return [(rule, value) for rule, value in question.atoms if isinstance(rule, Field) and is_key(value)]


def transformed(question: Question) -> Iterator[Rule]:
    """A function of one of the call's, or the entity's, own values."""
    target = question.target
    own = [(rule, value) for rule, value in question.atoms if not isinstance(rule, Linked)]
    for name, function in TRANSFORMS.items():
        for rule, value in own:
            if type(value) in function.takes and equal(function.apply(value), target):
                yield Transform(name, rule)


def templated(question: Question) -> Iterator[Rule]:
    """A text around known values, and perhaps around one generated part, such as a signature."""
    target = question.target
    if type(target) is not str:
        return
    sources = _template_sources(question)
    yield from templates(target, sources)
    explained = [text for text, _ in sources]
    opaque_words = filter(tokens.is_opaque, tokens.WORD.findall(target))
    for token in (*tokens.UUID.findall(target), *opaque_words):
        if any(token in text for text in explained):
            continue
        if not any(token in as_text(other.target) for other in question.samples[1:]):
            yield from templates(target, [*sources, (token, Unique(token))])


def _template_sources(question: Question) -> list[Source]:
    marked_up = [(rule, value) for rule, value in question.atoms if type(value) is str and "<" in value]
    stripped = [(Transform("text", rule), TRANSFORMS["text"].apply(value)) for rule, value in marked_up]
    sources: list[Source] = []
    for rule, value in (*question.atoms, *stripped):
        if not is_key(value) or isinstance(rule, Position):
            continue
        text = as_text(value)
        # A short value that is the same in every call is as likely to be part of the text.
        if len(text) >= _SHORTEST_DISTINCTIVE or _varies(rule, question.samples):
            sources.append((text, rule))
    return sources


def _varies(rule: Rule, samples: Sequence[Sample]) -> bool:
    return not all(predicts(rule, Sample(sample.scope, rule.value(samples[0].scope))) for sample in samples[1:])


def combined(question: Question) -> Iterator[Rule]:
    """What the field held, changed by what the call sent."""
    if not question.is_field_of_update:
        return
    held = Before((question.scope.field,))
    sent = [rule for rule, _ in question.atoms if isinstance(rule, Sent | PathValue)]
    for operation in ("plus", "merged with", "joined with", "without"):
        yield from (Combined(held, operation, rule) for rule in sent)
    yield Transform("not", held)
    if {"key", "value"} <= question.scope.members.keys():
        pair = Patched({}, tuple(((name,), Sent((name,))) for name in ("key", "value")))
        with_pair = Combined(held, "with the pair", pair)
        yield with_pair
        yield SortedBy(with_pair, SortKey("key"))


def resolved(question: Question) -> Iterator[Rule]:
    """The key of the entity that the call names by other fields."""
    if question.is_nested:
        return
    scope = question.scope
    for link in question.search.links:
        if link.pointer != (scope.field,):
            continue
        for parent in link.named(scope.state, question.target, scope.collection)[:1]:
            naming = _naming_rules(parent, _key_fields(question))
            if "name" in naming:
                yield Resolved(link, tuple(naming.items()))


def _naming_rules(parent: Entity, atoms: Sequence[Atom]) -> dict[str, Rule]:
    """For each key-like field of a parent, a rule that gives its value."""
    return {
        name: rule
        for name, held in parent.fields.items()
        for rule, value in atoms
        if equal(held, value) and words.is_key_name(name)
    }


def inherited(question: Question) -> Iterator[Rule]:
    """A parent's field, where the parent has a field of this name; else whatever the collection's entities share."""
    if not question.is_field_of_create:
        return
    field = question.scope.field
    for rule, value in question.atoms:
        if isinstance(rule, Linked) and equal(value, question.target):
            parent_has_it = IsSet(Linked(rule.link, (field,)))
            yield Case(parent_has_it, ((True, rule), (False, Constant(ABSENT))))
    if all(_siblings_agree(sample.scope, question.scope.type, field) for sample in question.samples):
        yield Shared(field)


def _siblings_agree(scope: Scope, type: str, field: str) -> bool:
    values = [sibling.fields.get(field, ABSENT) for sibling in scope.state.entities(type, scope.collection)]
    return len(values) > 1 and all(equal(value, values[0]) for value in values)
