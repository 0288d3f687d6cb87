"""The gate's part for a recorded write: apply its plan with the values that it recorded, or say why not."""

from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve

from rea_sim.engine import writing
from rea_sim.engine.draft import Draft, changed_fields
from rea_sim.engine.settling import settle
from rea_sim.errors import Refused
from rea_sim.events.effects import Commit, EntityDeleted, EntityResynchronised, mark_name
from rea_sim.events.findings import OutcomeTaken, ScopeTainted, Touch, Write, WriteModelled
from rea_sim.events.learned import PlanDoubted, PlanRejected
from rea_sim.events.log import Event
from rea_sim.events.recorded import Record
from rea_sim.learn.gate.tainting import unmodelled
from rea_sim.learn.survey import Survey
from rea_sim.learn.writes.documents import document_after
from rea_sim.learn.writes.observing import Observation
from rea_sim.learn.writes.targets import Target
from rea_sim.model.addresses import ByValue, NotHeld, is_bulk, naming_only_held
from rea_sim.model.bodies import Member
from rea_sim.model.generators import Draws
from rea_sim.model.links import PARENT
from rea_sim.model.model import Model
from rea_sim.model.plans import DocumentPlan, EntityPlan, Plan
from rea_sim.model.state import Entity, Key
from rea_sim.projections.store import Store
from rea_sim.projections.world import World
from rea_sim.values.json import ABSENT, Object, equal, show
from rea_sim.values.pointers import at

_IN_EVERY_CALL = ("increment", "slug", "stamp", "derived", "unique", "renewed", "sequence", "identity")
"""The rules that a single call which departs from them refutes."""


def resynchronised(
    model: Model, store: Store, entities: Mapping[Key, Object | None], instant: float
) -> Iterator[Event]:
    """The copy takes recorded values, and the copies and counts that follow those entities take them too."""
    draft = Draft(store, store.ranks)
    for key, fields in entities.items():
        before, after = draft.entity(key), None
        if fields is not None:
            after = (
                draft.replace(before, fields)
                if before
                else draft.create(key, fields, model.types[key[0]].inserts_first)
            )
        elif before:
            draft.delete(before)
        try:
            settle(model, draft, Draws("", instant), before, after)
        except Refused:
            continue
    events = [
        EntityResynchronised(key, e.fields, e.rank) if e else EntityDeleted(key) for key, e in draft.changes.items()
    ]
    return iter(events)


class WriteGate:
    def __init__(self, survey: Survey, model: Model, plans: Mapping[Target, Plan], world: World) -> None:
        self.survey, self.model, self.world = survey, model, world
        self.plans = {target: _for_recorded_calls(plan) for target, plan in plans.items()}
        self._learned: set[tuple[Target, frozenset[str]]] = set()

    def decide(self, record: Record) -> list[Event]:
        tool = self.survey.manifest.calls[record.ordinal].tool.name
        found = self.survey.by_record.get(record.ordinal, [])
        target = found[0].target if found else next(iter(self.survey.targets[tool]), None)
        plan = self.plans.get(target) if target else None
        if not record.succeeded:
            return self._unmodelled(record, "it was redirected" if record.status else "it went unanswered")
        if target and isinstance(plan, DocumentPlan):
            return self._document(record, target, plan)
        if not isinstance(plan, EntityPlan):
            if found and all(o.after is not None and (o.before is None or o.answered) for o in found):
                return self._outcome(record, found, "no plan explains calls like it")
            return self._unmodelled(record, "no plan explains calls like it")
        if not found:
            return self._unmodelled(record, "nothing shows which entity it wrote", may_create=False)
        return self._entities(record, plan, found)

    def _unmodelled(self, record: Record, why: str, may_create: bool = True) -> list[Event]:
        return list(unmodelled(self.survey, self.model, self.world.store, record, why, may_create))

    def _outcome(self, record: Record, found: Sequence[Observation], why: str) -> list[Event]:
        store, target = self.world.store, found[0].target
        if any(o.after is None for o in found if target.effect != "delete") or (
            target.address and is_bulk(target.address) and target.effect != "create"
        ):
            return self._unmodelled(record, why, may_create=False)
        taken: dict[Key, Object | None] = {}
        for observation in found:
            held = store.entity(observation.key)
            placed = {n: v for n, v in target.route.conditions(observation.call.values).items() if n == PARENT}
            shown = observation.after or {}
            if held and observation.answered:
                # An outcome merges only what its answer showed, not what a read added.
                shown = {n: v for n, v in shown.items() if n in observation.answered[1] or n in held.fields}
            fields = {**(held.fields if held else placed), **shown}
            taken[observation.key] = None if target.effect == "delete" else fields
        return [
            *resynchronised(self.model, store, taken, record.start or 0),
            OutcomeTaken(record.ordinal, target.tool.name, tuple(taken), why),
        ]

    def _entities(self, record: Record, plan: EntityPlan, found: Sequence[Observation]) -> list[Event]:
        store, call = self.world.store, found[0].call
        if plan.effect == "delete" and plan.form.root == "none" and not is_bulk(plan.address):
            call = call._replace(body=ABSENT)
        call = naming_only_held(plan.address, store, self.model.types[plan.type].id_field, call)
        draft, draws = Draft(store, store.ranks), Draws(f"gate {record.ordinal}", record.start or 0)
        try:
            parts = writing.address(self.model, draft, plan, call)
            by_key = {observation.key: observation for observation in found}
            paired = [
                by_key.get(part.entity.key) if part.entity else each
                for part, each in zip(parts, [*found, *[None] * len(parts)], strict=False)
            ]
            if plan.effect == "update" and any(
                part.entity and self.world.taint.is_unknown(part.entity.key) for part in parts
            ):
                return self._outcome(record, found, "an unmodelled write had left its entity unknown")
            if why := _unobserved(plan, paired):
                return self._unmodelled(record, why, may_create=False)
            written = [
                writing.perform(self.model, draft, plan, call, part, draws, (o and o.after) or {})
                for part, o in zip(parts, paired, strict=True)
            ]
        except writing.OutsideCollection as error:
            return self._unmodelled(record, str(error), may_create=bool(plan.address.route.pinned))
        except NotHeld as error:
            return self._unmodelled(record, str(error), may_create=False)
        except Refused as error:
            return self._outcome(record, found, str(error))
        own = {
            entity.key: (each, o)
            for each, o in zip(written, paired, strict=True)
            if (entity := each.after or each.before)
        }
        touches = tuple(
            self._touch(plan, store.entity(key), after, *own.get(key, (None, None)))
            for key, after in draft.changes.items()
            if after or store.entity(key)
        )
        self._learned.update((o.target, frozenset(o.members)) for o in found)
        marks = {mark_name(*sequence): value for sequence, value in draws.marks.items()}
        return [
            Commit(plan.tool, draft.effects(), store.counter + 1, marks),
            WriteModelled(Write(plan.tool, plan.variant, record.ordinal), record.path, touches, tuple(draws.estimated)),
            *(event for each, o in own.values() if o and each.after for event in self._departures(plan, o, each.after)),
        ]

    def _touch(
        self,
        plan: EntityPlan,
        before: Entity | None,
        after: Entity | None,
        own: writing.Written | None,
        found: Observation | None,
    ) -> Touch:
        entity = after or before
        assert entity is not None
        changed = (
            frozenset(changed_fields(before.fields, after.fields)).union(before.fields.keys() - after.fields.keys())
            if before and after
            else frozenset()
        )
        sent = frozenset(own.scope.members.keys() & entity.fields.keys()) if own else frozenset()
        # A later call of the same members is a prediction, as is a bulk call's second entity: their reads do check them.
        predicted = found is not None and any(
            t is found.target and found.members.keys() <= names for t, names in self._learned
        )
        predicted |= isinstance(plan.address, ByValue)
        predicted |= found is not None and found is not self.survey.by_record[found.record.ordinal][0]
        return Touch(
            entity.key,
            "update" if before and after else "create" if after else "delete",
            fields=changed | sent,
            changed=changed,
            sent=sent,
            added=frozenset(a.field for a in plan.assignments if a.label == "increment") if own else changed,
            primary=own is not None,
            learned_from=found.shown_by if found and not predicted else None,
            answered=found.answered[1] if found and found.answered else {},
            entity=entity.fields,
        )

    def _departures(self, plan: EntityPlan, found: Observation, after: Entity) -> Iterator[Event]:
        """Where the plan gave a field another value than the call recorded."""
        volatile = self.model.types[plan.type].volatile
        for assignment in plan.assignments:
            name, rule = assignment.field, assignment.rule_for(found.members)
            recorded, given = (found.after or {}).get(name, ABSENT), after.fields.get(name, ABSENT)
            if (
                rule is None
                or name in volatile
                or ABSENT in (recorded, given)
                or equal(recorded, given)
                or assignment.label == "reference"
            ):
                continue
            detail, ordinal = (
                f"{name!r} should be {assignment.describe()}, and was {show(recorded)}",
                found.record.ordinal,
            )
            if assignment.label in _IN_EVERY_CALL or (
                (plan.effect == "create") == (assignment.label == "clock") and assignment.label in ("clock", "echo")
            ):
                yield PlanRejected(plan.tool, plan.variant, plan.effect, "unexplained-change", detail, ordinal)
            else:
                yield PlanDoubted(plan.tool, plan.variant, "unexplained-change", detail, ordinal)

    def _document(self, record: Record, target: Target, plan: DocumentPlan) -> list[Event]:
        store, call = self.world.store, self.survey.manifest.calls[record.ordinal]
        draft, draws = Draft(store), Draws("", record.start or 0)
        seen = at(document_after(self.survey, target, record), plan.pointer) if plan.assignments else {}
        try:
            scope = writing.write_document(draft, plan, call, draws, seen if type(seen) is dict else {})
        except writing.OutsideCollection as error:
            return self._unmodelled(record, str(error), may_create=False)
        except Refused as error:
            return [
                *self._unmodelled(record, str(error), may_create=False),
                ScopeTainted(record.ordinal, "document", (plan.path,)),
            ]
        changed = changed_fields(scope.before, scope.fields).keys() | (scope.before.keys() - scope.fields.keys())
        written = scope.before.keys() | scope.fields.keys() if plan.replaces else scope.members.keys() | changed

        def named(names: set[str]) -> frozenset[str]:
            return frozenset("/".join((*map(str, plan.pointer), name)) for name in names)

        kind = "create" if plan.replaces and not plan.pointer else "update"
        touch = Touch(
            (plan.path,), kind, named(written), named(changed), named(set(scope.members)), entity=scope.members
        )
        return [
            Commit(plan.tool, draft.effects(), store.counter + 1),
            WriteModelled(Write(plan.tool, "", record.ordinal), record.path, (touch,), tuple(draws.estimated)),
        ]


def _unobserved(plan: EntityPlan, paired: Sequence[Observation | None]) -> str | None:
    """Why a call's generated values cannot be taken from the capture, if they cannot."""
    if plan.effect == "create":
        return None if all(found and found.after for found in paired) else "nothing shows the entity that it made"
    drawn = [a.field for a in plan.assignments if any(rule.generates for rule in a.rules()) and a.member is None]
    clocks = [a.field for a in plan.assignments if a.label in ("clock", "held-clock")]
    for found in paired:
        if is_bulk(plan.address) and set(drawn) <= set(clocks):
            continue
        if not (found and found.answered) and not set(drawn) <= set((found and found.after) or ()):
            return "no read shows the values that it generated"
    return None


def _for_recorded_calls(plan: Plan) -> Plan:
    """A member that serving refuses does not make the call that sent it a different write."""
    members = {**{name: Member(name) for name in sorted(plan.form.refused)}, **plan.form.members}
    return evolve(plan, form=evolve(plan.form, members=members))
