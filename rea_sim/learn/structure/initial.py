"""Which reads show the initial state: those that ended before any write that could have changed what they show."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from rea_sim.learn.structure.drift import line_of
from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.outlets import Outlet
from rea_sim.learn.structure.places import answer_places
from rea_sim.learn.structure.reach import Reach
from rea_sim.learn.structure.schema import Schema
from rea_sim.learn.structure.sightings import Sighting, Sightings
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.state import Key
from rea_sim.values.json import Object, as_text, is_key
from rea_sim.values.pointers import leaves, replace_at

_LONG_ID = 4
"""An id of this length is not expected of two types."""


def unreached_reads(reach: Reach, outlets: Sequence[Outlet], initial: set[int]) -> set[int]:
    """The first reads of request lines that no earlier write could have reached, though writes under their root
    came before. People do not read everything before they write."""
    manifest, found = reach.manifest, set()
    for outlet in outlets:
        asked = {line_of(manifest.calls[record.ordinal]) for record in outlet.records if record.ordinal in initial}
        for record in outlet.records:
            call, step = manifest.calls[record.ordinal], manifest.step[record.ordinal]
            if (line := line_of(call)) in asked or manifest.epoch(record) is None:
                continue
            asked.add(line)
            values, seen = outlet.values(call), reach.sightings.by_record[record.ordinal]
            first = reach.of_collection(outlet.route.type, outlet.route.spelled(values))
            is_untouched = step < min(first, reach.of_parents(list(call.values)))
            if is_untouched and all(step < reach.of_entity(s.key) and _is_as_first(reach, s) for s in seen):
                found.add(record.ordinal)
    return found


def _is_as_first(reach: Reach, sighting: Sighting) -> bool:
    first = reach.sightings.by_entity[sighting.key][0].shown
    return all(first.get(name, value) == value for name, value in sighting.shown.items())


def closed_collections(manifest: Manifest, schema: Schema, initial: set[int]) -> set[tuple[str, str]]:
    """Those that an initial list showed with no condition, and with no sign that there was more."""
    found = set()
    for outlet in (outlet for outlet in schema.outlets() if outlet.kind == "list"):
        for record in (record for record in outlet.records if record.ordinal in initial):
            call, route = manifest.calls[record.ordinal], outlet.route
            around = leaves(replace_at(record.response.value, outlet.pointer, None))
            numbers = [value for _, value in around if type(value) is int]
            is_plain = not (route.rest(call) or route.conditions(call.values) or "link" in record.headers)
            if is_plain and max(numbers, default=0) <= len(outlet.objects(record)):
                found.add((route.type, route.spelled(call.values)))
    return found


def unreached_sightings(reach: Reach, key: Key) -> list[Sighting]:
    """What each view first showed of an entity, if no earlier write could have made or changed it."""
    found: dict[object, Sighting] = {}
    bound = reach.of_entity(key)
    for sighting in reach.sightings.by_entity[key]:
        if sighting.step < bound and sighting.epoch is not None and _is_as_first(reach, sighting):
            found.setdefault(sighting.look, sighting)
    return list(found.values()) if any(each.outlet.kind != "field" for each in found.values()) else []


def first_write_under(manifest: Manifest, templates: Iterable[str]) -> Operation | None:
    roots = {manifest.root(template) for template in templates}
    tools = {tool.name for tool in manifest.tools.values() if tool.writes and manifest.root(tool.template) in roots}
    return next((write for write in manifest.writes if manifest.calls[write.ordinal].tool.name in tools), None)


def window_end(
    manifest: Manifest, sightings: Sightings, outlets: Sequence[Outlet], volatile: frozenset[str]
) -> Operation | None:
    """The first write that may have changed a type."""
    templates = [outlet.tool.template for outlet in outlets]
    bounds = [first_write_under(manifest, templates), _first_create_elsewhere(manifest, sightings, outlets[0])]
    bounds += [_first_difference(manifest, sightings, outlet, volatile) for outlet in outlets]
    return min((bound for bound in bounds if bound), key=lambda bound: manifest.step[bound.ordinal], default=None)


def _returned_ids(record: Operation, id_field: str) -> list[str]:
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
        for name in _returned_ids(write, outlet.id_field):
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
