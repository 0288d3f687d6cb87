"""Rules for the places of a write's answer that lie outside the entity."""

from collections.abc import Iterator, Sequence

from attrs import evolve

from rea_sim.learn.rules.samples import Sample
from rea_sim.learn.rules.search import Search
from rea_sim.learn.rules.templates import templates
from rea_sim.learn.structure.envelopes import varying, without
from rea_sim.learn.writes.answers import Answered
from rea_sim.learn.writes.evidence import MOST_CALLS, Evidence, Unplannable
from rea_sim.learn.writes.forms import operation_words
from rea_sim.model.addresses import is_bulk
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import Case, Declined, IsSet, Patched, Preferring
from rea_sim.model.rules.pages import Fact
from rea_sim.model.rules.sources import Constant, Field, Operation
from rea_sim.model.rules.transforms import Transform
from rea_sim.model.shapes import EachWritten
from rea_sim.model.state import ASIDE
from rea_sim.values import words
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import ABSENT, Json, as_text
from rea_sim.values.pointers import Pointer, at, leaves, spell, walk

_ARRAY_DEPTH = 2
_DISTINCTIVE_ID = 4
_DISTINCTIVE_VALUE = 8
"""The lengths from which an id, and any other value, do not turn up in an answer by chance."""


def other_places(evidence: Evidence, calls: Sequence[Answered], taken: Sequence[Pointer]) -> dict[Pointer, Rule]:
    """A place that gets no rule is served as it was recorded."""
    bodies = [without(call.sample.target, taken) for call in calls]
    moving = varying(bodies)
    places = _places_beside(evidence, bodies[0])
    for pointer in _worth_explaining(bodies[0], moving):
        if any(_overlap(pointer, other) for other in (*places, *taken)):
            continue
        samples, moves = _samples_at(calls, pointer), pointer in moving
        if rule := _rule_at(evidence, pointer, samples, moves):
            places[pointer] = rule
        elif moves and _needs_a_rule(samples):
            detail = f"its answers differ at {spell(pointer) or 'their root'}, and no rule says how"
            raise Unplannable("unexplained-change", detail, calls[-1].record.ordinal)
    return places


def _places_beside(evidence: Evidence, body: Json) -> dict[Pointer, Rule]:
    """The members that reads show beside the entity, and that are stored with it."""
    places: dict[Pointer, Rule] = {}
    for name in evidence.survey.extraction.beside[evidence.type]:
        if at(body, (name,)) is not ABSENT:
            declined = Declined(f"the capture never showed {name!r} beside this entity")
            places[(name,)] = Preferring(Field((ASIDE + name,)), declined)
    return places


def _worth_explaining(body: Json, moving: Sequence[Pointer]) -> list[Pointer]:
    """Arrays come first, so that a rule for a whole array is preferred to rules for its elements."""
    shallow = [(pointer, value) for pointer, value in walk(body) if len(pointer) <= _ARRAY_DEPTH]
    arrays = [pointer for pointer, value in shallow if type(value) is list and value]
    values = [pointer for pointer, value in leaves(body) if value is not None]
    return list(dict.fromkeys([*arrays, *moving, *values]))


def _overlap(one: Pointer, other: Pointer) -> bool:
    return one[: len(other)] == other or other[: len(one)] == one


def _samples_at(calls: Sequence[Answered], pointer: Pointer) -> list[Sample]:
    name = str(pointer[-1]) if pointer else ""
    return [Sample(evolve(call.sample.scope, field=name), at(call.sample.target, pointer)) for call in calls]


def _rule_at(evidence: Evidence, pointer: Pointer, samples: Sequence[Sample], moves: bool) -> Rule | None:
    """`moves` says that the answers differ here. Only then is a full search worth its chance of a coincidence."""
    scope = samples[0].scope
    likely = _likely_in_bulk if is_bulk(evidence.address) else _likely_of_one
    rule = Search().first(likely(evidence, samples[0], moves), samples)
    if rule is None and moves:
        rule = evidence.search(scope.field, list(scope.fields)).vary(samples, depth=1)
    if rule is None and moves and pointer == (scope.field,):
        rule = Search().first(_when_operated(evidence, scope.field), samples)
    return rule


def _likely_of_one(evidence: Evidence, sample: Sample, moves: bool) -> Iterator[Rule]:
    """What one call is evidence enough for: the entity's id, a telling field of it, or a text around the id."""
    (scope, value), identity = sample, Field((evidence.id_field,))
    name, own_id = scope.field, as_text(scope.fields.get(evidence.id_field))
    distinctive_id = len(own_id) >= _DISTINCTIVE_ID
    if as_text(value) == own_id:
        if distinctive_id or words.is_key_name(name) or evidence.target.effect == "create":
            yield from (identity, Transform("string", identity), Transform("integer", identity))
    elif name in scope.fields and (moves or timestamp(value) or len(as_text(value)) >= _DISTINCTIVE_VALUE):
        yield Field((name,))
    elif distinctive_id:
        yield from templates(value, [(own_id, identity)])


def _likely_in_bulk(evidence: Evidence, sample: Sample, moves: bool) -> Iterator[Rule]:
    """What one bulk call is evidence enough for: the ids that it wrote, or their number."""
    (scope, value), identity = sample, Field((evidence.id_field,))
    if type(value) is int and (moves or _counts_vary(evidence)):
        yield Fact("count")
    if type(value) is not list:
        return
    if value and type(value[0]) is dict:
        own_id = as_text(scope.fields.get(evidence.id_field))
        if places := tuple((pointer, identity) for pointer, held in leaves(value[0]) if as_text(held) == own_id):
            yield EachWritten(Patched(value[0], places))
    yield EachWritten(identity)
    yield Transform("sorted", EachWritten(identity))


def _counts_vary(evidence: Evidence) -> bool:
    """Whether the tool's calls, whichever way they write, wrote different numbers of entities."""
    calls = evidence.survey.manifest.successes(evidence.target.tool)[:MOST_CALLS]
    return len({len(parts) for call in calls if (parts := evidence.survey.by_record.get(call.ordinal))}) > 1


def _when_operated(evidence: Evidence, name: str) -> Iterator[Rule]:
    """A field that the answer shows only when the call did not send its value, but an operation on it."""
    for word in sorted(operation_words(evidence.survey)):
        yield Case(IsSet(Operation(name, word)), ((True, Field((name,))), (False, Constant(ABSENT))))


def _needs_a_rule(samples: Sequence[Sample]) -> bool:
    differ = len({as_text(sample.target) for sample in samples}) > 1
    return differ and not all(map(_looks_minted, samples))


def _looks_minted(sample: Sample) -> bool:
    """Whether any value of this form would do, as for a request id or a duration."""
    value = sample.target
    named_so = not words.MINTED_WORDS.isdisjoint(words.words(sample.scope.field))
    is_token = type(value) is str and len(value) >= _DISTINCTIVE_VALUE and " " not in value
    return named_so or is_token or bool(timestamp(value))
