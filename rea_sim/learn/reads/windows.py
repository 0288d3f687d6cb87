"""Which reads show the initial state, and which fields change with no write to explain it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from rea_sim.events.recorded import Record
from rea_sim.learn.reads.outlets import Outlet, entity_places
from rea_sim.learn.reads.sightings import Sighting, Sightings
from rea_sim.learn.tools.manifest import Manifest
from rea_sim.model.state import Key
from rea_sim.model.tools import Call
from rea_sim.model.views import query_key
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Object, as_text, dumps, equal, is_key

_SAMPLE = 2000

Drift = tuple[Sighting, Sighting, str]
"""Two sightings of an entity through one view, with no write between, and a field in which they differ."""


def line_of(call: Call) -> object:
    return call.values, query_key(call.query), b"" if call.body is ABSENT else dumps(call.body, sort=True)


def first_write_under(manifest: Manifest, templates: Iterable[str]) -> Record | None:
    roots = {manifest.root(template) for template in templates}
    tools = {t.name for t in manifest.tools.values() if t.writes and manifest.root(t.template) in roots}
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


def touches(manifest: Manifest, sightings: Sightings, outlets: Sequence[Outlet]) -> dict[str, Object]:
    """By item tool, the flags that reading an entity sets: every entity read came to show one value, and only those."""
    item = outlets[0]
    moves: dict[str, dict[Key, bool]] = defaultdict(dict)
    left: set[tuple[str, bool]] = set()
    for earlier, later, was_read in _listed_twice(manifest, sightings, item) if item.kind == "item" else ():
        for name, value in later.shown.items():
            if type(value) is bool and was_read:
                left.add((name, value))
                moves[name] |= {later.key: value} if earlier.shown.get(name) is (not value) else {}
            elif type(value) is bool and earlier.epoch == later.epoch and earlier.shown.get(name) is not value:
                left |= {(name, True), (name, False)}
    found = {name: next(iter(moved.values())) for name, moved in moves.items() if len(moved) > 1}
    flags = {name: value for name, value in found.items() if (name, not value) not in left}
    return {item.tool.name: flags} if flags else {}


def _listed_twice(manifest: Manifest, sightings: Sightings, item: Outlet) -> Iterator[tuple[Sighting, Sighting, bool]]:
    """Successive listings of an entity that no write between them names, and whether it was read between."""
    last: dict[Key, tuple[Sighting, bool]] = {}
    for sighting in sightings.by_type[item.route.type][:_SAMPLE]:
        earlier, was_read = last.get(sighting.key, (None, False))
        if sighting.outlet is item and earlier:
            last[sighting.key] = earlier, True
        elif sighting.outlet.kind == "list":
            last[sighting.key] = sighting, False
            if earlier and (was_read or earlier.shown != sighting.shown):
                between = manifest.writes[
                    manifest.writes_before(earlier.record) : manifest.writes_before(sighting.record)
                ]
                if len(between) < 16 and not any(_may_name(write, sighting.key[2]) for write in between):
                    yield earlier, sighting, was_read


def _may_name(write: Record, id: str) -> bool:
    return id in paths.split(write.path) or id in as_text(write.request.value)


def window_end(
    manifest: Manifest, sightings: Sightings, outlets: Sequence[Outlet], volatile: frozenset[str]
) -> Record | None:
    """The first write that may have changed a type."""
    templates = [outlet.tool.template for outlet in outlets]
    bounds = [first_write_under(manifest, templates), _first_create_elsewhere(manifest, sightings, outlets[0])]
    bounds += [_first_difference(manifest, sightings, outlet, volatile) for outlet in outlets]
    return min((bound for bound in bounds if bound), key=lambda bound: manifest.step[bound.ordinal], default=None)


def returned_ids(record: Record, id_field: str) -> list[str]:
    """The ids that a write's answer may be naming."""
    body = record.response.value
    named = [found[name] for _, found in entity_places(body) for name in (id_field, "id") if name in found]
    sole = next(iter(body.values())) if type(body) is dict and len(body) == 1 else body
    return [as_text(value) for value in (*named, sole) if is_key(value)]


def _first_create_elsewhere(manifest: Manifest, sightings: Sightings, outlet: Outlet) -> Record | None:
    first_seen: dict[str, Sighting] = {}
    for sighting in sightings.by_type[outlet.route.type]:
        first_seen.setdefault(sighting.key[2], sighting)
    earliest = min((sighting.step for sighting in first_seen.values()), default=0)
    for write in (write for write in manifest.writes if write.method == "POST"):
        step = manifest.step[write.ordinal]
        for name in returned_ids(write, outlet.id_field):
            # A short id may be any type's, so it counts only for a type that was read before, and is read by it next.
            if (seen := first_seen.get(name)) and seen.step > step:
                soon = earliest < step and manifest.writes_before(seen.record) == manifest.writes_before(write) + 1
                if len(name) >= 4 or soon:
                    return write
    return None


def _first_difference(
    manifest: Manifest, sightings: Sightings, outlet: Outlet, volatile: frozenset[str]
) -> Record | None:
    lines: dict[object, list[Record]] = defaultdict(list)
    for record in outlet.records:
        lines[line_of(manifest.calls[record.ordinal])].append(record)

    def steady(record: Record) -> list[Object]:
        return [{n: v for n, v in s.shown.items() if n not in volatile} for s in sightings.by_record[record.ordinal]]

    counts = [
        next(
            (
                count
                for a, b in pairwise(line)
                if (count := manifest.writes_before(a)) < manifest.writes_before(b) and steady(a) != steady(b)
            ),
            None,
        )
        for line in lines.values()
    ]
    first = min((count for count in counts if count is not None), default=None)
    return None if first is None else manifest.writes[first]


def shuffled(manifest: Manifest, sightings: Sequence[Sighting]) -> set[str]:
    """The arrays that no write sends, and that come back with the same elements in another order."""
    last: dict[object, Object] = {}
    found = set()
    for sighting in sightings:
        earlier, last[sighting.key, sighting.look] = last.get((sighting.key, sighting.look), {}), sighting.shown
        for name, value in sighting.shown.items() if earlier and earlier != sighting.shown else ():
            if (
                type(value) is list
                and type(old := earlier.get(name)) is list
                and old != value
                and len(old) == len(value)
            ):
                found |= {name} if all(element in old for element in value) else set()
    sent = (place for write in manifest.writes for _, place in entity_places(write.request.value)) if found else ()
    strings = {
        name for place in sent for name, value in place.items() if type(value) is list and all(map(is_key, value))
    }
    return found - strings
