"""The fields that a write decides, each with its rule. A create is an update of nothing."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rea_sim.learn.rules.claims import explain, whole
from rea_sim.learn.rules.goals import Claim, Goal, Place, Subject
from rea_sim.learn.rules.samples import Sample
from rea_sim.learn.rules.table import TABLE
from rea_sim.learn.writes.evidence import Unplannable
from rea_sim.model.plans import Assignment
from rea_sim.model.rules.composite import Case
from rea_sim.model.rules.sources import Sent
from rea_sim.model.state import shown_name
from rea_sim.values.json import ABSENT, equal, show


class Fields(NamedTuple):
    assignments: dict[str, Assignment]
    """By field, each after those that it reads."""
    roles: dict[str, str]
    """By member: what the application does with it, where a rule says."""

    @property
    def unknown(self) -> list[str]:
        return [name for name, assignment in self.assignments.items() if assignment.label == "unknown"]


def fitted(subject: Subject, place: Place, samples: Mapping[str, Sequence[Sample]]) -> Fields:
    """`samples` holds, for each field, the calls that say what it becomes."""
    claims: dict[str, Claim] = {}
    if place is Place.CHANGED and subject.id_field:
        claims[subject.id_field] = Claim("kept", Sent(()))
    goals = {
        name: Goal(subject, TABLE, place, (name,), found, Sent((name,)), claims, assumes=True)
        for name, found in samples.items()
    }
    for name in goals:
        claims.pop(name, None)
    explain(goals, claims)
    _refuse_what_is_not_repeatable(goals, claims)
    roles = {_member_of(name, claim): claim.role for name, claim in claims.items() if claim.role != "stored"}
    kept = (name for name, claim in claims.items() if claim.label != "kept")
    return Fields({name: _assignment(goals[name], claims[name]) for name in kept}, roles)


def _member_of(field: str, claim: Claim) -> str:
    return str(claim.trigger.pointer[0]) if claim.trigger else field


def _assignment(goal: Goal, claim: Claim) -> Assignment:
    trigger = claim.trigger
    if isinstance(trigger, Sent) and len(trigger.pointer) == 1:
        return Assignment(goal.name, claim.label, claim.rule, str(trigger.pointer[0]), claim.otherwise, goal.ordinals)
    return Assignment(goal.name, claim.label, whole(claim, goal), ordinals=goal.ordinals)


def _refuse_what_is_not_repeatable(goals: Mapping[str, Goal], claims: Mapping[str, Claim]) -> None:
    """A value that the call sent is never assumed, nor is an id. A table of recorded values is no write by itself."""
    stores = any(claim.trigger and claim.role == "stored" and claim.label != "unknown" for claim in claims.values())
    for name, goal in goals.items():
        claim, is_identity = claims.get(name), name == goal.subject.id_field
        is_table = claim and claim.role == "fixed" and isinstance(claim.rule, Case)
        if claim is None or (is_table and not stores) or (is_identity and claim.label == "unknown"):
            odd = next((each for each in reversed(goal.samples) if _is_odd(goal, each)), goal.samples[-1])
            stored = f"stored as {show(odd.target)}"
            how = stored if goal.sent(odd) is ABSENT else f"sent as {show(goal.sent(odd))} and {stored}"
            raise Unplannable(
                "unexplained-change", f"{shown_name(name)!r} was {how}, unlike in another call", odd.ordinal
            )


def _is_odd(goal: Goal, sample: Sample) -> bool:
    return goal.sent(sample) is not ABSENT and not equal(goal.sent(sample), sample.target)
