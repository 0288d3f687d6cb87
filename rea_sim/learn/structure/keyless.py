"""Entities that do not show their key: an object that is read and written under one, such as a user's settings."""

from attrs import evolve

from rea_sim.learn.structure.homes import rows_of
from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.occurrences import Occurrences
from rea_sim.learn.structure.outlets import Outlet, own_route, readable
from rea_sim.learn.structure.schema import Schema
from rea_sim.model.operations import Intent
from rea_sim.model.slots import Slot
from rea_sim.model.tools import Tool
from rea_sim.values import paths


def add_keyless_outlets(manifest: Manifest, occurrences: Occurrences, schema: Schema) -> None:
    """It takes two keys, and a write at the read's own path. With one key, the object is a document."""
    taken = {outlet.tool.name for outlet in schema.outlets()}
    types = {paths.pattern(template): template for template in schema.types}
    for tool in manifest.tools.values():
        if tool.intent is not Intent.READ or tool.name in taken:
            continue
        at_path = (other for other in occurrences.below(tool.template) if len(other.segments) == len(tool.segments))
        writes = [other for other in at_path if other.writes and manifest.successes(other)]
        outlet = _outlet(manifest, tool, writes) if writes else None
        if not outlet or len({row.values for row in outlet.rows}) < 2:
            continue
        if (home := types.get(paths.pattern(outlet.path))) is None:
            schema.types[outlet.path] = [outlet]
        elif _is_listed(outlet, schema.types[home]):
            outlet.route, outlet.id_field = evolve(outlet.route, type=home), schema.id_field(home)
            schema.types[home].append(outlet)


def _outlet(manifest: Manifest, tool: Tool, writes: list[Tool]) -> Outlet | None:
    records, path = readable(manifest, tool), paths.join(tool.segments)
    if not records or any(type(record.response.value) is not dict for record in records):
        return None
    shared = [name for name in tool.query_names if any(name in write.query_names for write in writes)]
    if len(shared) == 1 and all(shared[0] in dict(record.query) for record in records):
        name, route = shared[0], evolve(own_route(path, True), arguments=(Slot((0,), shared[0]),))
    elif not tool.parameters:
        return None
    elif paths.is_parameter(tool.segments[-1]):
        path = paths.join(tool.segments[:-1])
        name, route = tool.parameters[-1], own_route(path, True)
    else:
        name, route = tool.parameters[-1], evolve(own_route(path, False), key_from=len(tool.parameters) - 1)
    if any(name in record.response.value for record in records):
        return None
    return Outlet(manifest, tool, "item", (), name, route, records, path=path, is_keyless=True)


def _is_listed(item: Outlet, home: list[Outlet]) -> bool:
    """Whether a list shows, beside each id, the members that the item read does."""
    listed = {name for row in rows_of(home) for name in row.fields}
    shown = item.rows[0].fields.keys()
    return all(outlet.kind == "list" for outlet in home) and 2 * len(listed & shown) > len(shown)
