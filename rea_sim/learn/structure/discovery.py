"""Discovery: which reads show entities, and of which types."""

from collections.abc import Iterator

from attrs import evolve

from rea_sim.learn.structure.field_outlets import add_field_outlets
from rea_sim.learn.structure.graph import Graph
from rea_sim.learn.structure.joining import join
from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.outlets import (
    Outlet,
    argument_outlet,
    collection_template,
    item_outlet,
    list_outlet,
    readable,
)
from rea_sim.learn.structure.read_only import is_query_path
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.options import Options
from rea_sim.model.tools import Tool
from rea_sim.values import paths
from rea_sim.values.json import Json, as_text, equal

IdFields = dict[str, str]
"""By the pattern of a collection's path. The first outlet to show a collection settles its id field."""


def find_types(manifest: Manifest, options: Options) -> Graph:
    graph = Graph()
    for outlet in _outlets(manifest, options):
        _add(graph, outlet)
    add_field_outlets(manifest, graph)
    join(manifest, graph)
    _keep_posted_lists_that_move(manifest, graph)
    for template, outlets in list(graph.types.items()):
        if all(outlet.key_name for outlet in outlets):
            del graph.types[template]
    return graph


def _add(graph: Graph, outlet: Outlet) -> None:
    """Templates that differ only in the names of their parameters are one type."""
    pattern = paths.pattern(outlet.route.type)
    template = next((other for other in graph.types if paths.pattern(other) == pattern), outlet.route.type)
    if template in graph.types and outlet.id_field != graph.id_field(template):
        return
    outlet.route = evolve(outlet.route, type=template)
    graph.types.setdefault(template, []).append(outlet)


def _outlets(manifest: Manifest, options: Options) -> Iterator[Outlet]:
    """The surest evidence of an id field first: an id in the path, then in an argument, then only in a list."""
    known = {paths.pattern(template): field for template, field in options.identity.items()}
    reads = [
        tool for tool in manifest.tools.values() if not tool.writes and tool.intent in (Intent.READ, Intent.SUBMIT)
    ]
    keyed = [tool for tool in reads if tool.segments and paths.is_parameter(tool.segments[-1])]
    yield from _by_path(manifest, keyed, known)
    others = [tool for tool in reads if tool not in keyed and not _is_written_whole(manifest, tool)]
    by_argument = _by_argument(manifest, others, known)
    verbal = {paths.pattern(outlet.route.type) for outlet in by_argument}
    yield from by_argument
    taken = {outlet.tool.name for outlet in by_argument}
    yield from _lists(manifest, [tool for tool in others if tool.name not in taken], known, verbal)


def _by_path(manifest: Manifest, tools: list[Tool], known: IdFields) -> Iterator[Outlet]:
    for tool in tools:
        if tool.intent is Intent.READ and (outlet := item_outlet(manifest, tool, known)):
            known[paths.pattern(outlet.route.type)] = outlet.id_field
            yield outlet


def _by_argument(manifest: Manifest, tools: list[Tool], known: IdFields) -> list[Outlet]:
    outlets = [outlet for tool in tools if tool.intent is Intent.READ and (outlet := argument_outlet(manifest, tool))]
    outlets.sort(key=lambda outlet: -len(outlet.records))
    for outlet in outlets:
        identity = known.setdefault(paths.pattern(outlet.route.type), outlet.id_field)
        if identity != outlet.id_field:
            outlet.route = evolve(outlet.route, key_field=outlet.id_field)
            outlet.id_field = identity
    return outlets


def _lists(manifest: Manifest, tools: list[Tool], known: IdFields, verbal: set[str]) -> Iterator[Outlet]:
    listing = [tool for tool in tools if tool.intent is Intent.READ or is_query_path(tool)]
    for tool in sorted(listing, key=lambda tool: (tool.intent is not Intent.READ, -len(tool.ordinals))):
        template = collection_template(tool, verbal)
        pattern = paths.pattern(template)
        if outlet := list_outlet(manifest, tool, template, known.get(pattern), _addressed(manifest, pattern)):
            known.setdefault(pattern, outlet.id_field)
            yield outlet


def _addressed(manifest: Manifest, collection: str) -> set[str]:
    """The ids by which writes name the entities of a collection."""
    item = f"{collection}/{{}}"
    tools = (tool for tool in manifest.tools.values() if tool.writes and paths.pattern(tool.template) == item)
    calls = (manifest.calls[record.ordinal] for tool in tools for record in manifest.successes(tool))
    return {paths.decoded(call.values[-1]) for call in calls}


def _is_written_whole(manifest: Manifest, read: Tool) -> bool:
    """An object whose own members are written at its path is a document, though it holds an array."""
    held: Json = next((record.response.value for record in readable(manifest, read)), None)
    if type(held) is not dict:
        return False
    for tool in manifest.tools.values():
        if tool.intent in (Intent.REPLACE, Intent.CHANGE) and tool.segments == read.segments:
            sent = next((record.request.value for record in manifest.successes(tool)), None)
            if type(sent) is dict and any(name in held and type(held[name]) is not list for name in sent):
                return True
    return False


def _keep_posted_lists_that_move(manifest: Manifest, graph: Graph) -> None:
    """A POST is answered from the state only for a type whose posted lists were seen to follow a write."""
    for outlets in graph.types.values():
        posted = [outlet for outlet in outlets if outlet.tool.intent is Intent.SUBMIT]
        if not any(_moves(manifest, outlet) for outlet in posted):
            outlets[:] = [outlet for outlet in outlets if outlet not in posted]


def _moves(manifest: Manifest, outlet: Outlet) -> bool:
    first: dict[object, Operation] = {}
    for record in outlet.records:
        earlier = first.setdefault((record.path, record.query, as_text(record.request.value)), record)
        written_between = manifest.writes_before(earlier) != manifest.writes_before(record)
        if written_between and not equal(outlet.objects(earlier), outlet.objects(record)):
            return True
    return False
