"""The gate's part for a recorded write: apply its plan with the values that it recorded, or say why not."""

from collections.abc import Mapping, Sequence

from attrs import evolve

from rea_sim.engine.documents import write_document
from rea_sim.engine.draft import Draft
from rea_sim.engine.refusals import OutsideCollection
from rea_sim.engine.writing import Writer
from rea_sim.errors import Refused
from rea_sim.events.effects import Commit
from rea_sim.events.findings import OutcomeTaken, ScopeTainted, Write, WriteModelled
from rea_sim.events.log import Event
from rea_sim.gate.departures import departures
from rea_sim.gate.resynchronising import resynchronised
from rea_sim.gate.tainting import unmodelled
from rea_sim.gate.touches import Performed, Touches, document_touch
from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.observe.targets import Target
from rea_sim.learn.writes.documents import document_after
from rea_sim.model.addresses import NotHeld, Part, is_bulk, naming_only_held
from rea_sim.model.generators import Draws
from rea_sim.model.links import PARENT
from rea_sim.model.model import Model
from rea_sim.model.operations import Operation
from rea_sim.model.plans import Assignment, DocumentPlan, EntityPlan, Plan
from rea_sim.model.state import Entity
from rea_sim.model.tools import Call
from rea_sim.projections.world import World
from rea_sim.values.json import ABSENT, Object
from rea_sim.values.pointers import at


class WriteGate:
    def __init__(self, survey: Survey, model: Model, plans: Mapping[Target, Plan], world: World) -> None:
        self.survey, self.model, self.world = survey, model, world
        self.plans = plans
        self._writers = {plan: Writer(model, plan) for plan in self.plans.values() if isinstance(plan, EntityPlan)}
        self._touches = Touches(survey)

    def decide(self, record: Operation) -> list[Event]:
        tool = self.survey.manifest.calls[record.ordinal].tool.name
        found = self.survey.by_record.get(record.ordinal, [])
        target = found[0].target if found else next(iter(self.survey.targets[tool]), None)
        plan = self.plans.get(target) if target else None
        if not record.succeeded:
            return self._unmodelled(record, "it was redirected" if record.status else "it went unanswered")
        if target and isinstance(plan, DocumentPlan):
            return self._document(record, target, plan)
        if not isinstance(plan, EntityPlan):
            if found and all(map(_shows_its_outcome, found)):
                return self._outcome(record, found, "no plan explains calls like it")
            return self._unmodelled(record, "no plan explains calls like it")
        if not found:
            return self._unmodelled(record, "nothing shows which entity it wrote", may_create=False)
        return self._entities(record, plan, found)

    def _unmodelled(self, record: Operation, why: str, may_create: bool = True) -> list[Event]:
        return list(unmodelled(self.survey, self.model, self.world.store, record, why, may_create))

    def _outcome(self, record: Operation, found: Sequence[Observation], why: str) -> list[Event]:
        """No plan applies, so the copy takes what the call was seen to leave, and later reads can still be checked."""
        store, target = self.world.store, found[0].target
        if not _is_outcome_known(target, found):
            return self._unmodelled(record, why, may_create=False)
        taken = {each.key: _left_by(target, each, store.entity(each.key)) for each in found}
        return [
            *resynchronised(self.model, store, taken, record.start or 0),
            OutcomeTaken(record.ordinal, target.tool.name, tuple(taken), why),
        ]

    def _entities(self, record: Operation, plan: EntityPlan, found: Sequence[Observation]) -> list[Event]:
        store, writer, call = self.world.store, self._writers[plan], self._as_served(plan, found[0].call)
        draft, draws = Draft(store, store.ranks), Draws(f"gate {record.ordinal}", record.start or 0)
        try:
            parts = writer.address(draft, call)
            paired = _paired(parts, found)
            if plan.effect == "update" and self._addresses_unknown(parts):
                return self._outcome(record, found, "an unmodelled write had left its entity unknown")
            if why := _unobserved(plan, paired):
                return self._unmodelled(record, why, may_create=False)
            performed = [
                Performed(*writer.perform(draft, call, part, draws, _recorded(each)), each)
                for part, each in zip(parts, paired, strict=True)
            ]
        except OutsideCollection as error:
            return self._unmodelled(record, str(error), may_create=bool(plan.address.route.pinned))
        except NotHeld as error:
            return self._unmodelled(record, str(error), may_create=False)
        except Refused as error:
            return self._outcome(record, found, str(error))
        events = self._modelled(record, plan, draft, draws, performed)
        self._touches.remember(found)
        return events

    def _as_served(self, plan: EntityPlan, call: Call) -> Call:
        """The call without a body that its plan ignores, and without the ids of entities that are not held."""
        if plan.effect == "delete" and plan.form.root == "none" and not is_bulk(plan.address):
            call = evolve(call, body=ABSENT)
        return naming_only_held(plan.address, self.world.store, self.model.types[plan.type].id_field, call)

    def _addresses_unknown(self, parts: Sequence[Part]) -> bool:
        return any(part.entity and self.world.taint.is_unknown(part.entity.key) for part in parts)

    def _modelled(
        self, record: Operation, plan: EntityPlan, draft: Draft, draws: Draws, performed: Sequence[Performed]
    ) -> list[Event]:
        store, volatile = self.world.store, self.model.types[plan.type].volatile
        own = {entity.key: each for each in performed if (entity := each.after or each.before)}
        touches = tuple(
            self._touches.of_entity(plan, store.entity(key), after, own.get(key))
            for key, after in draft.changes.items()
            if after or store.entity(key)
        )
        events: list[Event] = [
            Commit(plan.tool, draft.effects(), store.counter + 1, draws.marks),
            WriteModelled(Write(plan.tool, plan.variant, record.ordinal), record.path, touches, tuple(draws.estimated)),
        ]
        for each in own.values():
            if each.found and each.after:
                events += departures(plan, each.found, each.after, volatile)
        return events

    def _document(self, record: Operation, target: Target, plan: DocumentPlan) -> list[Event]:
        store, call = self.world.store, self.survey.manifest.calls[record.ordinal]
        draft, draws = Draft(store), Draws("", record.start or 0)
        seen = at(document_after(self.survey, target, record), plan.pointer) if plan.assignments else {}
        try:
            scope = write_document(draft, plan, call, draws, seen if type(seen) is dict else {})
        except OutsideCollection as error:
            return self._unmodelled(record, str(error), may_create=False)
        except Refused as error:
            return [
                *self._unmodelled(record, str(error), may_create=False),
                ScopeTainted(record.ordinal, "document", (plan.path,)),
            ]
        touch = document_touch(plan, scope)
        return [
            Commit(plan.tool, draft.effects(), store.counter + 1),
            WriteModelled(Write(plan.tool, "", record.ordinal), record.path, (touch,), tuple(draws.estimated)),
        ]


def _shows_its_outcome(found: Observation) -> bool:
    return found.after is not None and (found.before is None or bool(found.answered))


def _is_outcome_known(target: Target, found: Sequence[Observation]) -> bool:
    if target.effect != "delete" and any(each.after is None for each in found):
        return False
    # A bulk update or delete may have reached entities that nothing shows.
    return target.effect == "create" or not (target.address and is_bulk(target.address))


def _left_by(target: Target, found: Observation, held: Entity | None) -> Object | None:
    """The fields that a call was seen to leave its entity with. None when it deleted the entity."""
    if target.effect == "delete":
        return None
    shown = found.after or {}
    if not held:
        conditions = target.route.conditions(found.call.values)
        parent = {PARENT: conditions[PARENT]} if PARENT in conditions else {}
        return {**parent, **shown}
    if found.answered:
        # An outcome merges only what its answer showed, not what a read added.
        shown = {name: value for name, value in shown.items() if name in found.answered[1] or name in held.fields}
    return {**held.fields, **shown}


def _paired(parts: Sequence[Part], found: Sequence[Observation]) -> list[Observation | None]:
    """Each part's observation: by key where its entity is held, and by position where it is yet to be made."""
    by_key = {each.key: each for each in found}
    by_position = dict(enumerate(found))
    return [by_key.get(part.entity.key) if part.entity else by_position.get(index) for index, part in enumerate(parts)]


def _recorded(found: Observation | None) -> Object:
    return found.after if found and found.after else {}


def _unobserved(plan: EntityPlan, paired: Sequence[Observation | None]) -> str | None:
    """Why a call's generated values cannot be taken from the capture, if they cannot."""
    if plan.effect == "create":
        return None if all(map(_recorded, paired)) else "nothing shows the entity that it made"
    drawn = {assignment.field for assignment in plan.assignments if _is_drawn(assignment)}
    clocks = {assignment.field for assignment in plan.assignments if assignment.label in ("clock", "held-clock")}
    if is_bulk(plan.address) and drawn <= clocks:
        return None  # The gate can estimate a clock from the time of the call.
    for found in paired:
        if not (found and found.answered) and not drawn <= _recorded(found).keys():
            return "no read shows the values that it generated"
    return None


def _is_drawn(assignment: Assignment) -> bool:
    return assignment.member is None and any(rule.generates for rule in assignment.rules())
