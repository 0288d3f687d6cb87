"""Whether an episode has written something that a recording shows."""

from rea_sim.model.model import Model
from rea_sim.model.tools import Call
from rea_sim.projections.store import Store
from rea_sim.values import paths


def is_stale(model: Model, store: Store, call: Call) -> bool:
    if not store.tools.isdisjoint(model.spoilers.get(call.tool.name, ())):
        return True
    segments = paths.split(call.path)
    if any(paths.relates(paths.split(path), segments) for path in store.documents):
        return True
    return any(_shows(model, store, call, group) for group in store.touched())


def _shows(model: Model, store: Store, call: Call, group: tuple[str, str]) -> bool:
    collection, segments = paths.split(group[1]), paths.split(call.path)
    if len(segments) < len(collection) or not paths.relates(collection, segments):
        return False
    if len(segments) == len(collection) or not paths.is_parameter(call.tool.segments[len(collection)]):
        return True
    key = (*group, paths.decoded(segments[len(collection)]))
    return key in store.changes
