"""Handlers that are parts of a learned plan: one field's rule, or a side effect."""

from collections.abc import Iterator
from contextlib import contextmanager

from attrs import evolve, frozen

from rea_sim.engine.draft import Draft
from rea_sim.engine.handling.context import Context
from rea_sim.engine.handling.copies import Copy
from rea_sim.engine.handling.running import Running
from rea_sim.model.handlers import Handler, HandlerFailed, Kind, Note
from rea_sim.model.model import Model
from rea_sim.model.plans import Assignment, ChildrenEffect, EntityPlan, Plan, SuppliedEffect
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.state import Entity
from rea_sim.values.json import ABSENT, Json


def with_handler(plan: Plan, handler: Handler, model: Model) -> Plan:
    """The plan, if the handler can be no part of it."""
    if handler.kind is Kind.FIELD and plan.effect != "delete":
        kept = (each for each in plan.assignments if each.field != handler.field)
        return evolve(plan, assignments=(*kept, Assignment(handler.field, "handler", Formula(handler, model))))
    if handler.kind is Kind.AFTER and isinstance(plan, EntityPlan):
        # What becomes of children is no longer open: it is whatever the handler does.
        known = (each for each in plan.side_effects if not isinstance(each, ChildrenEffect) or each.action != "decline")
        return evolve(plan, side_effects=(*known, Consequence(handler, model)))
    return plan


@frozen
class Formula(Rule):
    handler: Handler
    model: Model
    name = "handler"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        def arguments(context: Context) -> tuple[Context, Copy]:
            context.before = Copy(scope.before) if scope.before else None
            return context, Copy(scope.fields)

        with _noting_failure(self.handler, scope):
            running = Running(self.handler, self.model, scope.call, scope.state, (0, 0), scope.draws, False)
            value = running.run(arguments, seen).result
        scope.draws.note(Note(self.handler, value, seen))
        return value

    def describe(self) -> str:
        return f"what the handler {self.handler} gives"


@frozen
class Consequence(SuppliedEffect):
    handler: Handler
    model: Model

    def follow(self, scope: Scope, before: Entity | None, after: Entity | None) -> None:
        draft, written = scope.state, after or before
        assert isinstance(draft, Draft) and written is not None

        def arguments(context: Context) -> tuple[Context, Copy]:
            context.before = Copy.of(before) if before else None
            return context, Copy.of(draft.entity(written.key) or written)

        with _noting_failure(self.handler, scope):
            ran = Running(self.handler, self.model, scope.call, draft, draft.ranks, scope.draws, True).run(arguments)
        scope.draws.note(Note(self.handler, written=ran.written()))
        draft.changes |= ran.draft.changes
        draft.documents |= ran.draft.documents
        draft.ranks = ran.draft.ranks

    def describe(self) -> str:
        return f"the handler {self.handler} runs"


@contextmanager
def _noting_failure(handler: Handler, scope: Scope) -> Iterator[None]:
    try:
        yield
    except HandlerFailed as error:
        scope.draws.note(Note(handler, failure=str(error)))
        raise
