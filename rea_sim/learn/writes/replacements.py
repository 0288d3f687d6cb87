"""What a PUT does with a member that it leaves out: drop it, keep it, or something that the capture never shows."""

from collections.abc import Iterator

from attrs import evolve

from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.observe.targets import Target
from rea_sim.learn.writes.evidence import POOLED_WRITES, Evidence, before_of
from rea_sim.learn.writes.subjects import zeroed
from rea_sim.model.operations import Intent
from rea_sim.model.plans import Assignment
from rea_sim.model.rules.composite import Case, Declined, IsSet
from rea_sim.model.rules.sources import Before
from rea_sim.values.json import equal, is_empty

_WRITES_SHOWING_MEMBERS = 50
"""How many writes of a type are read to learn which members a client may send."""


def is_plain_put(target: Target) -> bool:
    return target.tool.intent is Intent.REPLACE and not target.is_action


def put_replaces(evidence: Evidence) -> bool:
    """A PUT replaces when it was seen to drop what it left out; in a schemaless store, when any PUT was."""
    if not is_plain_put(evidence.target) or not evidence.repeated:
        return False
    puts = [put for put in _puts(evidence.survey) if evidence.open or put.target is evidence.target]
    return any(put.before and put.dropped - zeroed(put) for put in puts)


def any_put_merges(survey: Survey) -> bool:
    """Whether any PUT in the application kept a member that it left out."""
    return any(_kept_an_unsent_member(survey, put) for put in _puts(survey))


def surviving_fields(evidence: Evidence) -> frozenset[str]:
    """The fields that outlive a replacement without being sent."""
    kept = {evidence.id_field}
    for observation in evidence.observations:
        kept.update(name for name in observation.after or () if name not in observation.members)
    return frozenset(kept)


def undecided_if_left_out(assignment: Assignment) -> Assignment:
    """For a PUT that was never seen to keep, or to drop, a member that it left out."""
    name = assignment.field
    if assignment.member != name or assignment.otherwise:
        return assignment
    held = Before((name,))
    declined = Declined(f"the capture does not show whether this call keeps or drops {name!r} when it is left out")
    return evolve(assignment, otherwise=Case(IsSet(held), ((True, declined), (False, held))))


def _puts(survey: Survey) -> Iterator[Observation]:
    for writes in survey.by_type.values():
        yield from (write for write in writes[:POOLED_WRITES] if write.call.tool.intent is Intent.REPLACE)


def _kept_an_unsent_member(survey: Survey, put: Observation) -> bool:
    writes = survey.by_type[put.key[0]][:_WRITES_SHOWING_MEMBERS]
    sendable = {name for write in writes for name in write.members}
    for name in sendable - put.members.keys():
        held = before_of(put, name)
        if not is_empty(held) and equal(held, (put.after or {}).get(name)):
            return True
    return False
