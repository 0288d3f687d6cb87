"""Where a write's answer shows the written entity, and which of its fields in what spelling."""

from collections.abc import Sequence

from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.rules.samples import Sample, clock_for, is_recent, is_steady
from rea_sim.learn.rules.search import Search
from rea_sim.learn.structure.spellings import respellings
from rea_sim.learn.writes.answers import Answered
from rea_sim.learn.writes.evidence import POOLED_WRITES, Evidence, ordinals
from rea_sim.model.addresses import is_bulk
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.sources import Before, Constant
from rea_sim.model.shapes import EachWritten, Shape, Shown
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import equal
from rea_sim.values.pointers import Pointer, at

_DELETION_LAG = 1
"""How many seconds before a delete a timestamp may lie, and still be the time of that delete."""


def entity_place(evidence: Evidence, calls: Sequence[Answered]) -> dict[Pointer, Rule]:
    """The place of the entity, or of the array of entities, with its rule. Empty when the answer has neither."""
    exemplar = calls[0]
    if exemplar.parts[0].answered is None:
        return {}
    pointer, deleting = exemplar.parts[0].answered[0], evidence.target.effect == "delete"
    answered = [part for call in calls for part in call.parts if part.answered]
    shown = Shown(_shape(evidence, [part for part in answered if deleting or part.after is not None]))
    if not is_bulk(evidence.address):
        return {pointer: shown}
    array = pointer[:-1]
    one_each = len(at(exemplar.sample.target, array)) == len(exemplar.parts)
    return {array: EachWritten(shown)} if one_each and all(part.answered for part in exemplar.parts) else {}


def _shape(evidence: Evidence, parts: Sequence[Observation]) -> Shape:
    """An answer that shows all that the type's main read always does is taken to show the entity as that read does."""
    objects = [part.answered[1] for part in parts if part.answered]
    in_order = dict.fromkeys(name for shown in objects for name in shown)
    names = frozenset(in_order)
    required = frozenset(name for name in names if all(name in shown for shown in objects))
    spelled = tuple((name, rule) for name in in_order if (rule := _spelling(evidence, name, parts)))
    extraction = evidence.survey.extraction
    read = extraction.spellings.get((extraction.graph.types[evidence.type][0].tool.name, ()))
    if not read:
        return Shape(names, required, spelled)
    always_read = read.required or set()
    optional, like_the_read = read.shown - always_read, always_read <= names
    if evidence.open and like_the_read and len(names) > len(spelled) + 1:
        sent = {name for write in evidence.survey.by_type[evidence.type][:POOLED_WRITES] for name in write.members}
        return Shape(names, required - sent - optional, spelled, frozenset(read.omitted - names))
    if not evidence.repeated:
        return Shape(names, required, spelled)
    if like_the_read:
        names |= optional - _left_out(evidence, parts)
    return Shape(names, required - optional, spelled)


def _left_out(evidence: Evidence, parts: Sequence[Observation]) -> set[str]:
    """The fields that an entity held and its answer did not show."""
    names: set[str] = set()
    for part in parts:
        if part.answered:
            names |= evidence.scope(part).fields.keys() - part.answered[1].keys()
    return names


def _spelling(evidence: Evidence, name: str, parts: Sequence[Observation]) -> Rule | None:
    """How an answer shows a field, when that is not as the field is stored."""
    samples = [
        Sample(evidence.scope(part, name), part.answered[1][name])
        for part in parts
        if part.answered and name in part.answered[1]
    ]
    if not evidence.is_shown(name) and evidence.target.effect != "create":
        return _only_in_answers(samples) if len(ordinals(parts)) > 1 else None
    deleting = evidence.target.effect == "delete"
    may_be_stale = name in evidence.volatile or (deleting and name in evidence.relations.kept(evidence.type))
    known = [sample for sample in samples if name in sample.scope.fields]
    pairs = [(sample.scope.fields[name], sample.target) for sample in known]
    if may_be_stale or all(equal(stored, shown) for stored, shown in pairs):
        return None
    candidates: list[Rule] = [*respellings(name, pairs), Before((name,))]
    if deleting and (mark := _mark_of_deletion(known)):
        candidates.append(mark)
    return Search().first(candidates, known)


def _only_in_answers(samples: Sequence[Sample]) -> Rule | None:
    return Constant(samples[0].target) if is_steady(samples) else clock_for(samples)


def _mark_of_deletion(samples: Sequence[Sample]) -> Rule | None:
    """A delete may answer with its own time, or with a flag, that is never stored."""
    if (clock := clock_for(samples)) and is_recent(samples[0], _DELETION_LAG):
        return clock
    shown = samples[0].target
    return None if timestamp(shown) or type(shown) in (dict, list) else Constant(shown)
