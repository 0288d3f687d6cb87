"""Reads that write: the flags, such as `seen`, that reading an entity sets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.outlets import Outlet
from rea_sim.learn.structure.sightings import Sighting, Sightings
from rea_sim.model.operations import Operation
from rea_sim.model.state import Key
from rea_sim.values import paths
from rea_sim.values.json import Object, as_text

_SAMPLE = 2000
_MANY_WRITES = 16
"""Across this many writes, a change is not put down to a read."""


def touches(manifest: Manifest, sightings: Sightings, outlets: Sequence[Outlet]) -> dict[str, Object]:
    """By item tool, the flags that reading an entity sets: every entity read came to show one value, and only those."""
    item = outlets[0]
    if item.kind != "item":
        return {}
    moves: dict[str, dict[Key, bool]] = defaultdict(dict)
    left: set[tuple[str, bool]] = set()
    for earlier, later, was_read in _listed_twice(manifest, sightings, item):
        for name, value in later.shown.items():
            if type(value) is not bool:
                continue
            if was_read:
                left.add((name, value))
                moved = moves[name]
                if earlier.shown.get(name) is (not value):
                    moved[later.key] = value
            elif earlier.epoch == later.epoch and earlier.shown.get(name) is not value:
                left |= {(name, True), (name, False)}  # It moves unread, which rules out both values.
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
            if earlier and (was_read or earlier.shown != sighting.shown) and _is_unwritten(manifest, earlier, sighting):
                yield earlier, sighting, was_read


def _is_unwritten(manifest: Manifest, earlier: Sighting, later: Sighting) -> bool:
    between = manifest.writes[manifest.writes_before(earlier.record) : manifest.writes_before(later.record)]
    return len(between) < _MANY_WRITES and not any(_may_name(write, later.key[2]) for write in between)


def _may_name(write: Operation, id: str) -> bool:
    return id in paths.split(write.path) or id in as_text(write.request.value)
