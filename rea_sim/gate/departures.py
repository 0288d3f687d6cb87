"""Departures: where a plan gave a field another value than its own call recorded."""

from collections.abc import Iterator

from rea_sim.events.learned import PlanDoubted, PlanRejected
from rea_sim.events.log import Event
from rea_sim.learn.observe.observations import Observation
from rea_sim.model.plans import Assignment, EntityPlan
from rea_sim.model.state import Entity
from rea_sim.values.json import ABSENT, equal, show
from rea_sim.values.knowledge import plausible

_IN_EVERY_CALL = ("increment", "slug", "stamp", "derived", "unique", "renewed", "sequence", "identity")
"""The rules that a single call which departs from them refutes."""


def departures(plan: EntityPlan, found: Observation, after: Entity, volatile: frozenset[str]) -> Iterator[Event]:
    """`after` is the entity as the plan left it."""
    for assignment in plan.assignments:
        name = assignment.field
        if assignment.rule_for(found.members) is None or name in volatile or assignment.label == "reference":
            continue
        recorded, given = (found.after or {}).get(name, ABSENT), after.fields.get(name, ABSENT)
        if ABSENT in (recorded, given) or equal(recorded, plausible(given)):
            continue
        detail = f"{name!r} should be {assignment.describe()}, and was {show(recorded)}"
        ordinal = found.record.ordinal
        if _one_departure_refutes(plan, assignment):
            yield PlanRejected(plan.tool, plan.variant, plan.effect, "unexplained-change", detail, ordinal)
        else:
            yield PlanDoubted(plan.tool, plan.variant, "unexplained-change", detail, ordinal)


def _one_departure_refutes(plan: EntityPlan, assignment: Assignment) -> bool:
    if assignment.label in _IN_EVERY_CALL:
        return True
    return assignment.label == ("clock" if plan.effect == "create" else "echo")
