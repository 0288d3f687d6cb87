"""Whether an episode has written something that a recording shows."""

from rea_sim.model.model import Model
from rea_sim.model.tools import Call
from rea_sim.projections.store import Store
from rea_sim.values import paths
from rea_sim.values.json import as_text, is_key
from rea_sim.values.pointers import walk


def is_stale(model: Model, store: Store, call: Call, ordinal: int | None) -> bool:
    if not store.tools.isdisjoint(model.spoilers.get(call.tool.name, ())):
        return True
    segments = paths.split(call.path)
    if any(paths.relates(paths.split(path), segments) for path in store.documents):
        return True
    return any(_shows(model, store, call, group) for group in store.touched()) or _embeds(model, store, ordinal)


def _embeds(model: Model, store: Store, ordinal: int | None) -> bool:
    """Whether a recording, wherever its path lies, holds an entity that the episode changed or removed."""
    written = {key[2]: first for key in store.changes if (first := store.base.entities.get(key))}
    for _, found in walk(model.records[ordinal].response.value) if written and ordinal is not None else ():
        for name, value in found.items() if type(found) is dict else ():
            if is_key(value) and (entity := written.get(as_text(value))) and name == model.types[entity.type].id_field:
                if len(entity.id) >= 8 or any(
                    type(v) is str and entity.fields.get(n) == v for n, v in found.items() if n != name
                ):
                    return True
    return False


def _shows(model: Model, store: Store, call: Call, group: tuple[str, str]) -> bool:
    collection, segments = paths.split(group[1]), paths.split(call.path)
    if len(segments) < len(collection) or not paths.relates(collection, segments):
        return False
    if len(segments) == len(collection) or not paths.is_parameter(call.tool.segments[len(collection)]):
        return True
    key = (*group, paths.decoded(segments[len(collection)]))
    return key in store.changes
