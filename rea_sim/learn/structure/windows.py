"""Which reads show the initial state, and which fields change with no write to explain it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.outlets import Outlet, answer_places, entity_places
from rea_sim.learn.structure.sightings import Sighting, Sightings
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.tools import Call
from rea_sim.model.views import query_key
from rea_sim.values.json import ABSENT, Json, Object, as_text, dumps, equal, is_key

_LONG_ID = 4
"""An id of this length is not expected of two types."""

Drift = tuple[Sighting, Sighting, str]
"""Two sightings of an entity through one view, with no write between, and a field in which they differ."""


def line_of(call: Call) -> object:
    return call.values, query_key(call.query), b"" if call.body is ABSENT else dumps(call.body, sort=True)


def first_write_under(manifest: Manifest, templates: Iterable[str]) -> Operation | None:
    roots = {manifest.root(template) for template in templates}
    tools = {tool.name for tool in manifest.tools.values() if tool.writes and manifest.root(tool.template) in roots}
    return next((write for write in manifest.writes if manifest.calls[write.ordinal].tool.name in tools), None)


def drifts(sightings: Sequence[Sighting]) -> Iterator[Drift]:
    last: dict[object, Sighting] = {}
    for sighting in sightings:
        line = sighting.key, sighting.look, query_key(sighting.record.query)
        earlier, last[line] = last.get(line), sighting
        if earlier and earlier.epoch == sighting.epoch is not None and earlier.shown != sighting.shown:
            for name in {**earlier.shown, **sighting.shown}:
                if not equal(earlier.shown.get(name, ABSENT), sighting.shown.get(name, ABSENT)):
                    yield earlier, sighting, name


def window_end(
    manifest: Manifest, sightings: Sightings, outlets: Sequence[Outlet], volatile: frozenset[str]
) -> Operation | None:
    """The first write that may have changed a type."""
    templates = [outlet.tool.template for outlet in outlets]
    bounds = [first_write_under(manifest, templates), _first_create_elsewhere(manifest, sightings, outlets[0])]
    bounds += [_first_difference(manifest, sightings, outlet, volatile) for outlet in outlets]
    return min((bound for bound in bounds if bound), key=lambda bound: manifest.step[bound.ordinal], default=None)


def returned_ids(record: Operation, id_field: str) -> list[str]:
    """The ids that a write's answer may be naming."""
    body = record.response.value
    named = [found[name] for _, found in answer_places(body) for name in (id_field, "id") if name in found]
    sole = next(iter(body.values())) if type(body) is dict and len(body) == 1 else body
    return [as_text(value) for value in (*named, sole) if is_key(value)]


def _first_create_elsewhere(manifest: Manifest, sightings: Sightings, outlet: Outlet) -> Operation | None:
    first_seen: dict[str, Sighting] = {}
    for sighting in sightings.by_type[outlet.route.type]:
        first_seen.setdefault(sighting.key[2], sighting)
    earliest = min((sighting.step for sighting in first_seen.values()), default=0)
    for write in (write for write in manifest.writes if write.intent is Intent.SUBMIT):
        step = manifest.step[write.ordinal]
        for name in returned_ids(write, outlet.id_field):
            # A short id may be any type's, so it counts only for a type that was read before, and is read by it next.
            if (seen := first_seen.get(name)) and seen.step > step:
                soon = earliest < step and manifest.writes_before(seen.record) == manifest.writes_before(write) + 1
                if len(name) >= _LONG_ID or soon:
                    return write
    return None


def _first_difference(
    manifest: Manifest, sightings: Sightings, outlet: Outlet, volatile: frozenset[str]
) -> Operation | None:
    """The first write after the earliest read that a later one on the same request line differs from."""
    lines: dict[object, list[Operation]] = defaultdict(list)
    for record in outlet.records:
        lines[line_of(manifest.calls[record.ordinal])].append(record)

    def steady(record: Operation) -> list[Object]:
        seen = (sighting.shown for sighting in sightings.by_record[record.ordinal])
        return [{name: value for name, value in shown.items() if name not in volatile} for shown in seen]

    def writes_before_change(line: list[Operation]) -> int | None:
        for earlier, later in pairwise(line):
            count = manifest.writes_before(earlier)
            if count < manifest.writes_before(later) and steady(earlier) != steady(later):
                return count
        return None

    counts = [count for line in lines.values() if (count := writes_before_change(line)) is not None]
    return manifest.writes[min(counts)] if counts else None


def shuffled(manifest: Manifest, sightings: Sequence[Sighting]) -> set[str]:
    """The arrays that no write sends, and that come back with the same elements in another order."""
    last: dict[object, Object] = {}
    found: set[str] = set()
    for sighting in sightings:
        earlier = last.get((sighting.key, sighting.look))
        last[sighting.key, sighting.look] = sighting.shown
        if earlier and earlier != sighting.shown:
            found.update(name for name, value in sighting.shown.items() if _is_reordered(earlier.get(name), value))
    return found - _arrays_sent(manifest) if found else found


def _is_reordered(old: Json, new: Json) -> bool:
    if type(old) is not list or type(new) is not list:
        return False
    return old != new and len(old) == len(new) and all(element in old for element in new)


def _arrays_sent(manifest: Manifest) -> set[str]:
    """The members in which writes sent arrays of keys."""
    sent = (place for write in manifest.writes for _, place in entity_places(write.request.value))
    return {name for place in sent for name, value in place.items() if type(value) is list and all(map(is_key, value))}
