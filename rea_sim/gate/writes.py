"""The gate's part for a recorded write: have its tool's behaviour decide it, with the values that it recorded."""

from collections.abc import Iterator, Sequence

from rea_sim.engine.behaviour import Outcome
from rea_sim.engine.refusals import OutsideCollection
from rea_sim.errors import Refused
from rea_sim.events.effects import Commit
from rea_sim.events.findings import (
    OutcomeTaken,
    ScopeTainted,
    Shown,
    Touch,
    Unmodelled,
    Write,
    WriteModelled,
    WriteUnmodelled,
)
from rea_sim.events.log import Event
from rea_sim.events.subjects import EntityAt
from rea_sim.gate.answers import check_answer, check_refusal, has_recorded_form, own_unknowns
from rea_sim.gate.checks import Run
from rea_sim.gate.resynchronisation import resynchronised
from rea_sim.gate.scopes import scopes
from rea_sim.gate.touches import touches
from rea_sim.gate.values import RecordedValues
from rea_sim.learn.observe.observations import Observation
from rea_sim.model.addresses import NotHeld, is_bulk, naming_only_held
from rea_sim.model.links import PARENT
from rea_sim.model.operations import Operation
from rea_sim.model.plans import EntityPlan, Plan
from rea_sim.model.state import Entity
from rea_sim.model.tools import Call
from rea_sim.values.json import Object


class RecordedWrite:
    def __init__(self, run: Run, record: Operation, values: RecordedValues) -> None:
        self._run, self._record, self._store = run, record, run.world.store
        self._call, self._values = run.survey.manifest.calls[record.ordinal], values
        self._tool, self._found = self._call.tool.name, self._values.found

    def decide(self) -> Iterator[Event]:
        """Each event is to be folded before the next is asked for."""
        record, plan = self._record, self._run.model.plans.get(self._tool)
        if record.status < 400 and not record.succeeded:
            return self._unmodelled(Unmodelled.REDIRECTED if record.status else Unmodelled.UNANSWERED, may_create=True)
        try:
            outcome = self._run.behaviour(self._tool).decide(self._store, self._as_modelled(plan), self._values)
        except Refused as error:
            if not record.succeeded:
                return iter(())
            if plan is None:
                return self._without_plan()
            if isinstance(error, OutsideCollection):
                is_linked = isinstance(plan, EntityPlan) and bool(plan.address.route.pinned)
                return self._unmodelled(Unmodelled.DECLINED, str(error), is_linked)
            return self._outcome(Unmodelled.NOT_HELD if isinstance(error, NotHeld) else Unmodelled.DECLINED, str(error))
        return self._decided(outcome)

    def _as_modelled(self, plan: Plan | None) -> Call:
        """A bulk call that succeeded is unmodelled only for the entities that the state does not hold."""
        if not isinstance(plan, EntityPlan) or not self._record.succeeded:
            return self._call
        return naming_only_held(plan.address, self._store, self._run.model.types[plan.type].id_field, self._call)

    def _decided(self, outcome: Outcome) -> Iterator[Event]:
        if not self._record.succeeded or outcome.draft is None:
            yield from check_refusal(self._run, self._record, outcome)
            if self._record.succeeded:
                yield from self._outcome(
                    Unmodelled.DECLINED, outcome.answer.state.get("why", Unmodelled.NOT_HELD.value)
                )
        elif self._writes_unknown(outcome):
            yield from self._outcome(Unmodelled.UNKNOWN_BEFORE)
        elif self._is_unobserved(outcome, touched := tuple(touches(self._run, outcome, self._values))):
            yield from self._unmodelled(Unmodelled.UNOBSERVED, may_create=any(t.kind == "create" for t in touched))
        else:
            yield from self._modelled(outcome, touched)

    def _writes_unknown(self, outcome: Outcome) -> bool:
        keys = (each.key for each in outcome.addressed if each.plan.effect == "update")
        return any(key in self._run.world.taint.open for key in keys)

    def _is_unobserved(self, outcome: Outcome, touched: Sequence[Touch]) -> bool:
        """Whether nothing shows an entity that the call made, or what it left when it answered in another way."""
        shown = {each.key for each in self._found if each.after is not None}
        own = [touch for touch in touched if touch.primary and isinstance(touch.subject, EntityAt)]
        if any(touch.kind == "create" and touch.subject not in shown for touch in own):
            return True
        unseen = any(touch.kind == "update" and (touch.guessed or touch.subject not in shown) for touch in own)
        return unseen and not has_recorded_form(self._record, outcome.answer)

    def _modelled(self, outcome: Outcome, touched: tuple[Touch, ...]) -> Iterator[Event]:
        assert outcome.draft is not None and outcome.plan is not None
        record, values = self._record, self._values
        unknown, answers_unknown = own_unknowns(self._store, outcome)
        # A procedure's caller chooses what its answer shows.
        answers_unknown = answers_unknown and not self._call.tool.procedure
        yield Commit(self._tool, outcome.draft.effects(), self._store.counter + 1, values.marks)
        checked = list(check_answer(self._run, record, outcome, touched, values))
        # Where several plans share a call, each answers for its own entities.
        variants: dict[object, str] = {each.key: each.plan.variant for each in outcome.addressed}
        for variant in dict.fromkeys((outcome.plan.variant, *variants.values())):
            own = tuple(touch for touch in touched if variants.get(touch.subject, outcome.plan.variant) == variant)
            write = Write(self._tool, variant, record.ordinal)
            yield WriteModelled(write, record.path, own, tuple(values.estimated), unknown, answers_unknown)
        yield from checked

    # No plan applies

    def _without_plan(self) -> Iterator[Event]:
        if self._found and all(each.target.effect == "delete" or each.after is not None for each in self._found):
            return self._outcome(Unmodelled.NO_PLAN)
        return self._unmodelled(Unmodelled.NO_PLAN, may_create=True)

    def _unmodelled(self, cause: Unmodelled, detail: str = "", may_create: bool = False) -> Iterator[Event]:
        run, record = self._run, self._record
        types = tuple(dict.fromkeys(target.route.type for target in run.survey.targets[self._tool] if target.address))
        tainted = dict.fromkeys(scopes(run.survey, run.model, self._store, record))
        yield WriteUnmodelled(record.ordinal, self._tool, record.path, types, may_create, cause, detail)
        yield from (ScopeTainted(record.ordinal, scope) for scope in tainted)

    def _outcome(self, cause: Unmodelled, detail: str = "") -> Iterator[Event]:
        """The copy takes what the call was seen to leave, so that later reads can still be checked."""
        record, store = self._record, self._store
        if not _is_outcome_known(self._found):
            targets = self._run.survey.targets[self._tool]
            yield from self._unmodelled(cause, detail, any(target.effect == "create" for target in targets))
            return
        taken = {each.key: _left_by(each, store.entity(each.key)) for each in self._found}
        for each in self._found:
            if each.before and each.before.key != each.key:
                taken |= {each.before.key: None, each.key: _left_by(each, store.entity(each.before.key))}
        yield from resynchronised(self._run.model, store, taken, record.start or 0)
        shows = tuple(Shown(EntityAt(*each.key), frozenset(each.after or ())) for each in self._found)
        yield OutcomeTaken(record.ordinal, self._tool, record.path, shows, cause, detail)


def _is_outcome_known(found: Sequence[Observation]) -> bool:
    if not found or any(each.after is None and each.target.effect != "delete" for each in found):
        return False
    # A bulk update or delete may have reached entities that nothing shows.
    return all(
        each.target.effect == "create"
        or each.target.is_shared
        or not (each.target.address and is_bulk(each.target.address))
        for each in found
    )


def _left_by(found: Observation, held: Entity | None) -> Object | None:
    """The fields that a call was seen to leave its entity with. None when it deleted the entity."""
    if found.target.effect == "delete":
        return None
    shown = found.after or {}
    if not held:
        return {**({} if found.part.parent is None else {PARENT: found.part.parent}), **shown}
    if found.answered:
        # An outcome merges only what its answer showed, not what a read added.
        shown = {name: value for name, value in shown.items() if name in found.answered[1] or name in held.fields}
    return {**held.fields, **shown}
