"""The fields that a write decides, each with its rule. A create is an update of nothing."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rea_sim.learn.rules.goals import Goal, Place, Subject, Survivor
from rea_sim.learn.rules.samples import Sample
from rea_sim.learn.rules.splits import explain, whole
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
    survivors: dict[str, Survivor] = {}
    if place is Place.CHANGED and subject.id_field:
        survivors[subject.id_field] = Survivor("kept", Sent(()))
    goals = {
        name: Goal(subject, TABLE, place, (name,), found, Sent((name,)), survivors, assumes=True)
        for name, found in samples.items()
    }
    for name in goals:
        survivors.pop(name, None)
    explain(goals, survivors)
    _refuse_what_is_not_repeatable(goals, survivors)
    roles = {
        _member_of(name, survivor): survivor.role for name, survivor in survivors.items() if survivor.role != "stored"
    }
    kept = (name for name, survivor in survivors.items() if survivor.label != "kept")
    return Fields({name: _assignment(goals[name], survivors[name]) for name in kept}, roles)


def _member_of(field: str, survivor: Survivor) -> str:
    return str(survivor.trigger.pointer[0]) if survivor.trigger else field


def _assignment(goal: Goal, survivor: Survivor) -> Assignment:
    trigger = survivor.trigger
    if isinstance(trigger, Sent) and len(trigger.pointer) == 1:
        return Assignment(
            goal.name, survivor.label, survivor.rule, str(trigger.pointer[0]), survivor.otherwise, goal.ordinals
        )
    return Assignment(goal.name, survivor.label, whole(survivor, goal), ordinals=goal.ordinals)


def _refuse_what_is_not_repeatable(goals: Mapping[str, Goal], survivors: Mapping[str, Survivor]) -> None:
    """A value that the call sent is never assumed, nor is an id. A table of recorded values is no write by itself."""
    stores = any(
        survivor.trigger and survivor.role == "stored" and survivor.label != "unknown"
        for survivor in survivors.values()
    )
    for name, goal in goals.items():
        survivor, is_identity = survivors.get(name), name == goal.subject.id_field
        is_table = survivor and survivor.role == "fixed" and isinstance(survivor.rule, Case)
        if survivor is None or (is_table and not stores) or (is_identity and survivor.label == "unknown"):
            odd = next((each for each in reversed(goal.samples) if _is_odd(goal, each)), goal.samples[-1])
            stored = f"stored as {show(odd.target)}"
            how = stored if goal.sent(odd) is ABSENT else f"sent as {show(goal.sent(odd))} and {stored}"
            raise Unplannable(
                "unexplained-change", f"{shown_name(name)!r} was {how}, unlike in another call", odd.ordinal
            )


def _is_odd(goal: Goal, sample: Sample) -> bool:
    return goal.sent(sample) is not ABSENT and not equal(goal.sent(sample), sample.target)
