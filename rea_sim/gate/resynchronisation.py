"""Resynchronisation: the gate's copy takes recorded values, so that one difference does not fail every later check."""

from collections.abc import Iterator, Mapping

from rea_sim.engine.draft import Draft
from rea_sim.engine.settling import settle
from rea_sim.errors import Refused
from rea_sim.events.effects import EntityDeleted, EntityResynchronised
from rea_sim.events.log import Event
from rea_sim.model.generators import Draws
from rea_sim.model.model import Model
from rea_sim.model.state import Entity, Key
from rea_sim.projections.store import Store
from rea_sim.values.json import Object


def resynchronised(
    model: Model, store: Store, entities: Mapping[Key, Object | None], instant: float
) -> Iterator[Event]:
    """The copy takes recorded values, and the copies and counts that follow those entities take them too."""
    draft = Draft(store, store.ranks)
    for key, fields in entities.items():
        before = draft.entity(key)
        after = _take(model, draft, key, before, fields)
        try:
            settle(model, draft, Draws("", instant), before, after)
        except Refused:
            continue
    events = [
        EntityResynchronised(key, entity.fields, entity.rank) if entity else EntityDeleted(key)
        for key, entity in draft.changes.items()
    ]
    return iter(events)


def _take(model: Model, draft: Draft, key: Key, held: Entity | None, fields: Object | None) -> Entity | None:
    """No fields mean that the entity is gone."""
    if fields is None:
        if held:
            draft.delete(held)
        return None
    if held:
        return draft.replace(held, fields)
    return draft.insert(key, fields, model.types[key[0]].inserts_first)
