"""The served deciders, one for each tool: a store and a call in; an answer out, with the commit to fold."""

from collections.abc import Callable
from typing import TypeAlias

from rea_sim.engine.committing import Decision, committed
from rea_sim.engine.demotions import unsettled_answer
from rea_sim.engine.disclosure import disclosed, laid_out
from rea_sim.engine.jobs import advanced
from rea_sim.engine.replay import replay
from rea_sim.engine.staleness import is_stale
from rea_sim.engine.tools import behaviour_of
from rea_sim.errors import Refused
from rea_sim.events.effects import Commit
from rea_sim.model.generators import Draws
from rea_sim.model.model import Model
from rea_sim.model.state import Entity
from rea_sim.model.tools import Answer, Call, Tool
from rea_sim.projections.base import Base
from rea_sim.projections.store import Store
from rea_sim.values import paths

Decider: TypeAlias = Callable[[Store, Call], Decision]
"""Raises Refused. Changes nothing."""


def decide(model: Model, store: Store, call: Call) -> tuple[Answer, Commit | None]:
    """One call, by a decider made for it, on a store whose base the recordings are taken to show."""
    return decider(model, store.base, call.tool)(store, call)[:2]


def decider(model: Model, initial: Base, tool: Tool) -> Decider:
    """`initial` is the state that the recordings show."""
    behaviour, spoilers = behaviour_of(model, tool), model.spoilers.get(tool.name, ())
    unsettled = model.unsettled.get(tool.name, ())
    seed, clock = f"{model.evidence_id}\n{tool.name}\n", model.write_clock or 0

    def decide(store: Store, call: Call) -> Decision:
        counter = store.counter + 1
        values = Draws(f"{seed}{store.base.progress.seed}{counter}", clock + counter)
        outcome = behaviour.decide(store, call, values)
        answer = outcome.answer
        if answer.state["source"] == "state" and not store.tools.isdisjoint(spoilers):
            return _recording(model, initial, store, call, replay(model, call, "unmodelled-change"))
        if answer.state["source"] == "recording":
            return _recording(model, initial, store, call, answer)
        for writer, claim in unsettled if answer.status < 400 else ():
            if writer in store.tools:
                answer.body = unsettled_answer(claim, call, answer.body, values)
        if answer.state["source"] == "state":
            laid_out(model, call, answer)
        if not tool.procedure:  # Its caller may not select what is unknown, so its resolver does this.
            disclosed(model, answer)
        if model.jobs and not tool.writes:
            outcome = advanced(model, store, outcome, values)
        return committed(store, tool.name, outcome, values)

    return decide


def replaying(model: Model, reason: str) -> Decider:
    return lambda store, call: (replay(model, call, reason), None, None)


def _recording(model: Model, initial: Base, store: Store, call: Call, answer: Answer) -> Decision:
    """A recording may be inexact or stale, and says so. One made with other path values is another entity's data."""
    assert answer.record_ordinal is not None
    recorded = model.records[answer.record_ordinal].path
    if not paths.same_values(paths.values_in(call.tool.template, recorded), call.values):
        raise Refused(f"the capture holds no recording of exactly this call, only of other paths, such as {recorded}")
    if is_stale(model, initial, store, call, answer.record_ordinal):
        answer.state["stale"] = True
    return answer, None, None


def ordered_entities(model: Model, store: Store) -> list[Entity]:
    """Every entity in state order, but for each type's own, which stand as its lists show them."""
    entities, written = store.everything(), set(store.touched())
    for type in model.types.values():
        if type.order.keys:
            places: dict[str, list[int]] = {}
            for index, entity in enumerate(entities):
                if entity.type == type.template and entity.key[:2] in written:
                    places.setdefault(entity.collection, []).append(index)
            for indexes in places.values():
                for index, entity in zip(
                    indexes, sorted((entities[i] for i in indexes), key=type.order.key), strict=True
                ):
                    entities[index] = entity
    return entities
