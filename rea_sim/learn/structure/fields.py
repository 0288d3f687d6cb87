"""A path below an item that answers with one of the item's fields is a view of that field."""

from attrs import evolve

from rea_sim.learn.structure.homes import Homes, rows_of
from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.outlets import Outlet, readable
from rea_sim.learn.structure.places import envelopes
from rea_sim.learn.structure.schema import Schema
from rea_sim.model.operations import Intent
from rea_sim.model.tools import Tool
from rea_sim.values import paths, words
from rea_sim.values.json import equal
from rea_sim.values.pointers import Pointer, at


def add_field_outlets(manifest: Manifest, schema: Schema) -> None:
    by_path = (outlet for outlet in schema.outlets() if outlet.kind == "item" and not outlet.route.key_field)
    items = {paths.pattern(outlet.path) + "/{}": outlet for outlet in by_path}
    shown = {outlet.tool.name: outlet for outlet in schema.outlets()}
    homes = Homes(schema)
    for template, outlets in schema.types.items():
        homes.add(template, outlets)
    for tool in manifest.tools.values():
        depth = max(paths.parameter_positions(tool.template), default=0) + 1
        item = items.get(paths.pattern(paths.join(tool.segments[:depth]))) if tool.intent is Intent.READ else None
        if not item or item.route.type not in schema.types or len(tool.segments) == depth:
            continue
        # The same verb may end both paths.
        if tool.segments[depth + 1 :] not in ((), item.tool.segments[depth:]):
            continue
        if not (outlet := _field_outlet(manifest, schema, tool, item, tool.segments[depth])):
            continue
        if own := shown.get(tool.name):
            elsewhere = (home for home, _ in homes.of(own.rows) if home != own.route.type and home in schema.types)
            if len(schema.types[own.route.type]) > 1 or not any(elsewhere):
                continue  # Entities that live nowhere else are children, which the item gathers.
            del schema.types[own.route.type]
        schema.types[item.route.type].append(outlet)


def _field_outlet(manifest: Manifest, schema: Schema, tool: Tool, item: Outlet, segment: str) -> Outlet | None:
    """The segment must name a field, and some answer must be a value that the field had."""
    holders, records = [row.fields for row in rows_of(schema.types[item.route.type])], readable(manifest, tool)
    field = next((name for fields in holders for name in fields if words.squashed(name) == words.squashed(segment)), "")
    if not field or not records:
        return None
    members = [(*pointer, name) for pointer, outer in envelopes(records[0].response.value) for name in outer]
    places: list[Pointer] = [(), *members]
    for pointer in sorted(places, key=lambda pointer: pointer[-1:] != (field,)):
        answers = filter(None, (at(record.response.value, pointer) for record in records))
        is_expected = pointer[-1:] == (field,) or pointer == item.pointer[: len(pointer)]
        if is_expected and any(equal(answer, fields.get(field)) for answer in answers for fields in holders):
            return Outlet(
                manifest, tool, "field", pointer, item.id_field, evolve(item.route, arguments=()), records, field
            )
    return None
