"""The served deciders, one for each tool: a store and a call in; an answer out, with the commit to fold."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from rea_sim.engine.committing import Decision, ServedWrite
from rea_sim.engine.disclosure import disclosed, laid_out
from rea_sim.engine.draft import changed_fields
from rea_sim.engine.reading import missing_parent, reader
from rea_sim.engine.replay import replay
from rea_sim.engine.staleness import is_stale
from rea_sim.errors import Refused
from rea_sim.events.effects import Commit, EntityUpdated
from rea_sim.model.model import Model
from rea_sim.model.state import Entity
from rea_sim.model.tools import Answer, Call, Tool
from rea_sim.projections.base import Base
from rea_sim.projections.store import Store

Decider: TypeAlias = Callable[[Store, Call], Decision]
"""Raises Refused. Changes nothing."""


def decide(model: Model, store: Store, call: Call) -> tuple[Answer, Commit | None]:
    """One call, by a decider made for it, on a store whose base the recordings are taken to show."""
    return decider(model, store.base, call.tool)(store, call)[:2]


def decider(model: Model, initial: Base, tool: Tool) -> Decider:
    """`initial` is the state that the recordings show."""
    if not tool.writes:
        own = _reading(model, initial, tool.name)
    elif plan := model.plans.get(tool.name):
        own = ServedWrite(model, plan).decide
    else:
        own = _withholding
    return partial(_under_parent, model, own) if tool.name in model.parents else own


def replaying(model: Model, reason: str) -> Decider:
    return lambda store, call: (replay(model, call, reason), None, None)


def _withholding(store: Store, call: Call) -> Decision:
    raise Refused(f"{call.tool.name} is not served: the capture does not confirm what it does", "not_served")


def _under_parent(model: Model, own: Decider, store: Store, call: Call) -> Decision:
    return (answer, None, None) if (answer := missing_parent(model, store, call)) else own(store, call)


def _reading(model: Model, initial: Base, name: str) -> Decider:
    read, spoilers, touches = reader(model, name), model.spoilers.get(name), model.touches.get(name)

    def decide(store: Store, call: Call) -> Decision:
        answer = read(store, call)
        if spoilers and answer.state["source"] != "recording" and not store.tools.isdisjoint(spoilers):
            answer = replay(model, call, "unmodelled-change")
        if answer.state["source"] == "state":
            answer = disclosed(model, laid_out(model, call, answer))
        if answer.state["source"] == "recording" and is_stale(model, initial, store, call, answer.record_ordinal):
            answer.state["stale"] = True
        if touches and answer.state.get("view") == "item":
            key = answer.state["type"], answer.state["collection"], answer.state["id"]
            if (entity := store.entity(key)) and (changes := changed_fields(entity.fields, touches)):
                return answer, Commit(name, (EntityUpdated(key, changes),), store.counter + 1), None
        return answer, None, None

    return decide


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
