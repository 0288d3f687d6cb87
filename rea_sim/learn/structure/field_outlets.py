"""A path below an item that answers with one of the item's fields is a view of that field."""

from rea_sim.learn.structure.graph import Graph
from rea_sim.learn.structure.joining import matches_in, sample
from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.outlets import Outlet, readable
from rea_sim.model.operations import Intent
from rea_sim.model.tools import Tool
from rea_sim.values import paths, words
from rea_sim.values.json import equal
from rea_sim.values.pointers import at


def add_field_outlets(manifest: Manifest, graph: Graph) -> None:
    by_path = (outlet for outlet in graph.outlets() if outlet.kind == "item" and not outlet.key_name)
    items = {paths.pattern(outlet.tool.template): outlet for outlet in by_path}
    for tool in manifest.tools.values():
        item = items.get(paths.pattern(paths.join(tool.segments[:-1]))) if tool.intent is Intent.READ else None
        if not item or not (outlet := _field_outlet(manifest, graph, tool, item)):
            continue
        if own := _type_shown_by(graph, tool):
            if not _lives_elsewhere(manifest, graph, own):
                continue  # Entities that live nowhere else are children, which the item gathers.
            del graph.types[own]
        graph.types[item.route.type].append(outlet)


def _field_outlet(manifest: Manifest, graph: Graph, tool: Tool, item: Outlet) -> Outlet | None:
    """The path's last segment must name a field, and some answer must be a value that the field had."""
    if not (records := readable(manifest, tool)):
        return None
    holders = [shown.fields for shown in sample(manifest, graph.types[item.route.type])]
    segment = words.squashed(tool.segments[-1])
    field = next((name for fields in holders for name in fields if words.squashed(name) == segment), "")
    if not field:
        return None
    first = records[0].response.value
    pointer = (field,) if type(first) is dict and field in first else ()
    answers = filter(None, (at(record.response.value, pointer) for record in records))
    if not any(equal(answer, fields.get(field)) for answer in answers for fields in holders):
        return None
    return Outlet(tool, "field", pointer, item.id_field, item.route, records, "", field)


def _type_shown_by(graph: Graph, tool: Tool) -> str | None:
    for template, outlets in graph.types.items():
        if any(outlet.tool is tool for outlet in outlets):
            return template
    return None


def _lives_elsewhere(manifest: Manifest, graph: Graph, own: str) -> bool:
    """Whether a type has one outlet, which shows another type's entities."""
    if len(graph.types[own]) > 1:
        return False
    guests = sample(manifest, graph.types[own])
    return any(matches_in(manifest, guests, outlets) for template, outlets in graph.types.items() if template != own)
