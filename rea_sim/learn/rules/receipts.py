"""Proposers for the places of an answer: what was written, how much, and what is minted for each response."""

from collections.abc import Iterator

from attrs import evolve

from rea_sim.learn.rules.copies import LONG_TEXT
from rea_sim.learn.rules.goals import Goal, Survivor, predicts_all
from rea_sim.learn.rules.samples import Sample
from rea_sim.learn.rules.structures import MOST_ELEMENTS, rules_of
from rea_sim.learn.rules.templates import templates
from rea_sim.learn.rules.texts import SHORTEST_DISTINCTIVE
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import Case, IsSet
from rea_sim.model.rules.generated import Minted, Revision
from rea_sim.model.rules.pages import Fact
from rea_sim.model.rules.sources import Constant, Field, Operation, Sent
from rea_sim.model.rules.transforms import Transform
from rea_sim.model.rules.unknowns import Assumed
from rea_sim.model.shapes import EachWritten
from rea_sim.values import tokens, words
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import ABSENT, Object, as_text, equal, is_empty
from rea_sim.values.pointers import EACH, generalised


def readable(fields: Object) -> dict[str, Survivor]:
    """By the time of the answer, every field is decided."""
    return {name: Survivor("field", Field((name,))) for name in fields}


def shown(goal: Goal) -> Iterator[Rule]:
    if rule := goal.subject.shown.get(goal.pointer) or goal.subject.shown.get(generalised(goal.pointer)):
        yield rule


def identity(goal: Goal) -> Iterator[Rule]:
    """A short id may be any number, unless the place is named for it or the calls bear it out."""
    scope, rule = goal.scope, Field((goal.subject.id_field,))
    if goal.subject.bulk or (own := scope.fields.get(goal.subject.id_field)) is None:
        return
    distinctive = len(as_text(own)) >= SHORTEST_DISTINCTIVE
    if as_text(goal.target) != as_text(own):
        yield from templates(goal.target, [(as_text(own), rule)]) if distinctive else ()
    elif distinctive or words.is_key_name(goal.name) or not scope.before or not goal.is_steady or EACH in goal.pointer:
        yield from (rule, Transform("string", rule), Transform("integer", rule))


def field(goal: Goal) -> Iterator[Rule]:
    """A field of the same name whose value tells, or one of any name that holds a token."""
    value, name = goal.target, words.squashed(goal.name)
    telling = not goal.is_steady or timestamp(value) or (not is_empty(value) and len(as_text(value)) >= LONG_TEXT)
    for own, held in goal.scope.fields.items() if telling and not goal.subject.bulk else ():
        if equal(held, value) and (words.squashed(own) == name or tokens.is_opaque(value)):
            yield Field((own,))


def revision(goal: Goal) -> Iterator[Rule]:
    """A delete answers with the revision that it made, and that is stored nowhere."""
    for own, held in goal.scope.before.items() if Revision.parts(goal.target) else ():
        if Revision.parts(held) and words.squashed(own) == words.squashed(goal.name):
            rule = Revision(goal.target, own)
            if predicts_all(goal, rule):
                yield rule if rule.is_exact else Assumed(rule)


def count(goal: Goal) -> Iterator[Rule]:
    """How many entities were written, as a number or in a sentence that may have a singular."""
    pages = [sample.scope.page for sample in goal.samples]
    if not goal.subject.bulk or (goal.is_steady and not goal.subject.varied) or None in pages:
        return
    rule = Fact("count")
    if type(goal.target) is int:
        yield rule
    elif type(goal.target) is str:
        texts = {len(page.entities): target for page, target in zip(pages, goal.targets, strict=True)}
        for text in templates(texts[max(texts)], [(str(max(texts)), rule)]):
            yield text
            yield Case(Transform("is-one", rule), ((True, Constant(texts.get(1))), (False, text)))


def each_written(goal: Goal) -> Iterator[Rule]:
    """An array with one element for each entity that a batch wrote."""
    if not goal.subject.bulk or not goal.all_are(list):
        return
    samples: list[Sample] = []
    for sample in goal.samples:
        entities = sample.scope.page.entities
        if len(entities) != len(sample.target):
            return
        for entity, element in zip(entities, sample.target, strict=True):
            samples.append(
                sample._replace(scope=evolve(sample.scope, fields=entity.fields, members={}, before={}), target=element)
            )
    one = evolve(goal.subject, bulk=False)
    inner = evolve(goal, subject=one, pointer=(*goal.pointer, EACH), samples=samples[:MOST_ELEMENTS], source=Sent(()))
    inner = evolve(inner, decided=readable(samples[0].scope.fields if samples else {}))
    identities = EachWritten(Field((one.id_field,)))
    yield from (rule for rule in (identities, Transform("sorted", identities)) if predicts_all(goal, rule))
    if samples and (rules := rules_of({"": inner})) and (len(samples) > 1 or not isinstance(rules[""], Constant)):
        yield EachWritten(rules[""])


def when_operated(goal: Goal) -> Iterator[Rule]:
    """A field that the answer shows only when the call did not send its value, but an operation on it."""
    sent = (value for sample in goal.samples if type(value := sample.scope.members.get(goal.name)) is dict)
    for word in dict.fromkeys(name for value in sent for name in value):
        yield Case(IsSet(Operation(goal.name, word)), ((True, Field((goal.name,))), (False, Constant(ABSENT))))


def minted(goal: Goal) -> Iterator[Rule]:
    """Any value of the form would do, as for a request id or a duration."""
    named_so = not words.MINTED_WORDS.isdisjoint(words.words(goal.name))
    measured = all(type(target) is float for target in goal.targets)
    if (named_so or measured) and all(type(target) in (str, int, float) for target in goal.targets):
        yield Minted(goal.target)
