"""Whether an episode has written or loaded something other than what a recording shows."""

from functools import lru_cache
from weakref import WeakKeyDictionary

from rea_sim.events.effects import EntityDeleted, EntityResynchronised
from rea_sim.model.model import Model
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.plans import EntityPlan
from rea_sim.model.state import Entity
from rea_sim.model.tools import Call
from rea_sim.projections.base import Base
from rea_sim.projections.store import Store
from rea_sim.values import paths, words
from rea_sim.values.json import ABSENT, Object, as_text, equal, is_key
from rea_sim.values.pointers import walk

_DEPARTURES: WeakKeyDictionary[Base, Store] = WeakKeyDictionary()


def is_stale(model: Model, initial: Base, store: Store, call: Call, ordinal: int | None) -> bool:
    if store.counter and _outdates(model, store, call, ordinal):
        return True
    if store.base is initial:
        return False
    if store.base not in _DEPARTURES:
        _DEPARTURES[store.base] = departure(model, initial, store.base)
    return _outdates(model, _DEPARTURES[store.base], call, ordinal)


@lru_cache(maxsize=1024)
def follows_own_write(model: Model, ordinal: int | None) -> bool:
    """Whether a recording shows what a recorded write had made of its very path, which a reset has undone."""
    if ordinal is None or ordinal in model.initial_reads:
        return False
    read = model.records[ordinal]
    segments = paths.split(read.path)
    writes = (model.records[n] for tool in model.tools.values() if tool.writes for n in tool.ordinals if n < ordinal)
    return any(_wrote(write, segments) for write in writes if write.succeeded)


def _wrote(write: Operation, segments: tuple[str, ...]) -> bool:
    """At the path itself, or by a POST to its collection that answered with its id."""
    own = paths.split(write.path)
    if own == segments:
        return True
    if write.intent is not Intent.SUBMIT or own != segments[:-1]:
        return False
    named = (value for pointer, value in walk(write.response.value) if pointer and words.is_key_name(str(pointer[-1])))
    return any(is_key(value) and as_text(value).rpartition("/")[2] == segments[-1] for value in named)


def departure(model: Model, initial: Base, loaded: Base) -> Store:
    """A loaded state, as writes to the initial one. An entity that changed places with another counts as written."""
    store, written = Store(initial), set(loaded.progress.paths)
    for key in initial.entities.keys() - loaded.entities.keys():
        store.apply(EntityDeleted(key))
    for group, entities in loaded.groups.items():
        kept = (entity for entity in initial.groups.get(group, ()) if entity.key in loaded.entities)
        for entity in entities if group[1] is not None else ():
            first = next(kept) if entity.key in initial.entities else None
            same = first is not None and first.key == entity.key and equal(first.fields, entity.fields)
            if not same or (group[1] in written and first and first.cited != entity.cited):
                store.apply(EntityResynchronised(entity.key, entity.fields, entity.rank))
    for path, value in initial.loaded.documents.items():
        if not equal(value, now := loaded.loaded.documents.get(path, ABSENT)) or path in written:
            store.documents[path] = now
    # Where no write is on record the state was edited, which stands for any write that could have done it.
    edited = {type for type, path in store.touched() if path not in written} | (store.documents.keys() - written)
    store.tools = frozenset(loaded.progress.tools).union(
        name
        for name, plan in model.plans.items()
        if (plan.type if isinstance(plan, EntityPlan) else plan.path) in edited
    )
    for path in written:
        for type in (type for type in model.types if paths.fits(type, path)):
            store.touch((type, path))
    return store


def _outdates(model: Model, store: Store, call: Call, ordinal: int | None) -> bool:
    if call.tool.signs_in:  # Its path may lie under a collection, but its answer shows none.
        return _embeds(model, store, ordinal)
    if not store.tools.isdisjoint(model.spoilers.get(call.tool.name, ())):
        return True
    segments = paths.split(call.path)
    if any(paths.relates(paths.split(path), segments) for path in store.documents):
        return True
    return any(_shows(model, store, call, group) for group in store.touched()) or _embeds(model, store, ordinal)


def _embeds(model: Model, store: Store, ordinal: int | None) -> bool:
    """Whether a recording, wherever its path lies, holds an entity that the episode changed or removed."""
    groups = [(group, model.types[group[0]].id_field) for group in store.touched() if group in store.base.groups]
    for _, found in walk(model.records[ordinal].response.value) if groups and ordinal is not None else ():
        for group, id_field in groups if type(found) is dict else ():
            if is_key(id := found.get(id_field)) and (key := (*group, as_text(id))) in store.changes:
                entity = store.base.entities.get(key)
                if entity and _is_copy(found, entity, id_field):
                    return True
    return False


def _is_copy(found: Object, entity: Entity, id_field: str) -> bool:
    """A short id may be another thing's too, so some text must agree as well."""
    texts = (name for name, value in found.items() if name != id_field and type(value) is str)
    return len(entity.id) >= 8 or any(entity.fields.get(name) == found[name] for name in texts)


def _shows(model: Model, store: Store, call: Call, group: tuple[str, str]) -> bool:
    collection, segments = paths.split(group[1]), paths.split(call.path)
    if len(segments) < len(collection) or not paths.relates(collection, segments):
        return False
    if len(segments) == len(collection) or not paths.is_parameter(call.tool.segments[len(collection)]):
        return True
    key = (*group, paths.decoded(segments[len(collection)]))
    return key in store.changes
