"""A path below an item that answers with one of the item's fields is a view of that field."""

from attrs import evolve

from rea_sim.learn.structure.homes import Homes, rows_of
from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.occurrences import SAMPLE
from rea_sim.learn.structure.outlets import Outlet, Row, readable
from rea_sim.learn.structure.places import envelopes
from rea_sim.learn.structure.schema import Schema
from rea_sim.model.operations import Intent
from rea_sim.model.tools import Tool
from rea_sim.values import paths, words
from rea_sim.values.json import equal
from rea_sim.values.pointers import at


def add_field_outlets(manifest: Manifest, schema: Schema) -> None:
    by_path = (outlet for outlet in schema.outlets() if outlet.kind == "item" and not outlet.route.key_field)
    items = {paths.unversioned(outlet.path + "/{}"): outlet for outlet in by_path}
    shown = {outlet.tool.name: outlet for outlet in schema.outlets()}
    homes = Homes(schema)
    for template, outlets in schema.types.items():
        homes.add(template, outlets)
    for tool in manifest.tools.values():
        depth = max(paths.parameter_positions(tool.template), default=0) + 1
        item = items.get(paths.unversioned(paths.join(tool.segments[:depth]))) if tool.intent is Intent.READ else None
        if tool.name in shown and shown[tool.name].kind == "item":
            continue
        if not item or item.route.type not in schema.types or tool.segments[depth:] in ((), item.tool.segments[depth:]):
            continue
        # The same verb may end both paths.
        if tool.segments[depth + 1 :] not in ((), item.tool.segments[depth:]):
            continue
        if not (outlet := _field_outlet(manifest, schema, tool, item, tool.segments[depth])):
            continue
        if own := shown.get(tool.name):
            elsewhere = (home for home, _ in homes.of(own.rows) if home != own.route.type)
            if len(schema.types[own.route.type]) > 1 or not any(elsewhere):
                continue  # Entities that live nowhere else are children, which the item gathers.
            del schema.types[own.route.type]
        schema.types[item.route.type].append(outlet)


def _field_outlet(manifest: Manifest, schema: Schema, tool: Tool, item: Outlet, segment: str) -> Outlet | None:
    """Some answer must be a value that the field had. Unless the segment names the field, every answer must be the
    array or object that its own entity held there."""
    holders, records = rows_of(schema.types[item.route.type]), readable(manifest, tool)[:SAMPLE]
    if not records:
        return None
    route, first = evolve(item.route, arguments=()), records[0].response.value
    places = [(), *((*pointer, name) for pointer, outer in envelopes(first) for name in outer)]
    fields = dict.fromkeys(name for row in holders for name in row.fields)
    for field in sorted(fields, key=lambda name: words.squashed(name) != words.squashed(segment)):
        is_named = words.squashed(field) == words.squashed(segment)
        own = [pointer for pointer in places if pointer[-1:] == (field,)]
        for pointer in (*own, *(pointer for pointer in places if pointer == item.pointer[: len(pointer)])):
            outlet = Outlet(manifest, tool, "field", pointer, item.id_field, route, records, field)
            if _was_held(outlet, holders) if is_named else _is_always_held(outlet, item):
                outlet.records = readable(manifest, tool)
                return outlet
    return None


def _was_held(outlet: Outlet, holders: list[Row]) -> bool:
    answers = filter(None, (at(record.response.value, outlet.pointer) for record in outlet.records))
    return any(equal(answer, row.fields.get(outlet.field)) for answer in answers for row in holders)


def _is_always_held(outlet: Outlet, item: Outlet) -> bool:
    manifest, pairs = outlet.manifest, []
    held = {(row.values, row.epoch): row.fields.get(outlet.field) for row in item.rows}
    for record in outlet.records if any(type(value) in (list, dict) for value in held.values()) else ():
        if (moment := (manifest.calls[record.ordinal].values, manifest.epoch(record))) in held:
            pairs.append((held[moment], at(record.response.value, outlet.pointer)))
    return any(value for value, _ in pairs) and all(equal(*pair) for pair in pairs)
