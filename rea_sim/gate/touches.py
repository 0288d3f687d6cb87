"""Touches: what a modelled write did to each entity or document, which is what later reads are to check."""

from collections.abc import Sequence
from typing import NamedTuple

from rea_sim.engine.draft import changed_fields
from rea_sim.events.findings import Touch
from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.observe.targets import Target
from rea_sim.model.addresses import ByValue
from rea_sim.model.plans import DocumentPlan, EntityPlan
from rea_sim.model.rules.base import Scope
from rea_sim.model.state import Entity
from rea_sim.values.json import Object


class Performed(NamedTuple):
    """What a plan did to an entity that its call addressed, and what the capture shows of that."""

    before: Entity | None
    after: Entity | None
    scope: Scope
    found: Observation | None


class Touches:
    """It remembers the calls so far, because a read cannot check an effect that was learned from that very read."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self._learned: set[tuple[Target, frozenset[str]]] = set()

    def remember(self, observations: Sequence[Observation]) -> None:
        self._learned.update((found.target, frozenset(found.members)) for found in observations)

    def of_entity(self, plan: EntityPlan, before: Entity | None, after: Entity | None, own: Performed | None) -> Touch:
        """`own` is None for an entity that only a side effect changed."""
        entity = after or before
        assert entity is not None
        changed = frozenset(_changed(before.fields, after.fields) if before and after else ())
        sent = frozenset(own.scope.members.keys() & entity.fields.keys() if own else ())
        found = own.found if own else None
        return Touch(
            entity.key,
            _kind(before, after),
            fields=changed | sent,
            changed=changed,
            sent=sent,
            added=_incremented(plan) if own else changed,
            primary=own is not None,
            learned_from=found.shown_by if found and not self._is_predicted(plan, found) else None,
            answered=found.answered[1] if found and found.answered else {},
            entity=entity.fields,
        )

    def _is_predicted(self, plan: EntityPlan, found: Observation) -> bool:
        """A later call of the same members is a prediction, as is a bulk call's second entity: reads do check them."""
        if isinstance(plan.address, ByValue) or found is not self.survey.by_record[found.record.ordinal][0]:
            return True
        return any(target is found.target and found.members.keys() <= names for target, names in self._learned)


def document_touch(plan: DocumentPlan, scope: Scope) -> Touch:
    def named(names: set[str]) -> frozenset[str]:
        return frozenset("/".join((*map(str, plan.pointer), name)) for name in names)

    changed = _changed(scope.before, scope.fields)
    written = scope.before.keys() | scope.fields.keys() if plan.replaces else scope.members.keys() | changed
    kind = "create" if plan.replaces and not plan.pointer else "update"
    return Touch((plan.path,), kind, named(written), named(changed), named(set(scope.members)), entity=scope.members)


def _changed(before: Object, after: Object) -> set[str]:
    """The fields that have another value, or are gone."""
    return changed_fields(before, after).keys() | (before.keys() - after.keys())


def _kind(before: Entity | None, after: Entity | None) -> str:
    if not after:
        return "delete"
    return "update" if before else "create"


def _incremented(plan: EntityPlan) -> frozenset[str]:
    return frozenset(assignment.field for assignment in plan.assignments if assignment.label == "increment")
