"""One type behind several routes: outlets that show the same entities are joined."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from attrs import Factory, define, evolve

from rea_sim.events.recorded import Record
from rea_sim.learn.reads.outlets import Outlet, argument_outlet, collection_template, item_outlet, list_outlet, readable
from rea_sim.learn.tools.manifest import Manifest
from rea_sim.learn.tools.read_only import is_query_path
from rea_sim.model.options import Options
from rea_sim.model.tools import Tool
from rea_sim.model.types import Route
from rea_sim.values import paths, words
from rea_sim.values.json import Json, Object, as_text, equal, is_key
from rea_sim.values.pointers import at

_SAMPLE = 400
"""How many shown entities are compared, of each outlet."""


@define
class Graph:
    types: dict[str, list[Outlet]] = Factory(dict)
    """Each type's outlets, the one whose values win first."""
    copies: dict[str, str] = Factory(dict)
    """Types that show another's entities but could not be joined to it."""

    def outlets(self) -> Iterator[Outlet]:
        return (outlet for outlets in self.types.values() for outlet in outlets)

    def id_field(self, type: str) -> str:
        return self.types[type][0].id_field


class _Shown(NamedTuple):
    values: tuple[str, ...]
    fields: Object


def find_types(manifest: Manifest, options: Options) -> Graph:
    graph = Graph()
    for outlet in _outlets(manifest, options):
        same = (t for t in graph.types if paths.pattern(t) == paths.pattern(outlet.route.type))
        template = next(same, outlet.route.type)
        if template in graph.types and outlet.id_field != graph.id_field(template):
            continue
        outlet.route = evolve(outlet.route, type=template)
        graph.types.setdefault(template, []).append(outlet)
    _find_fields(manifest, graph)
    _join(manifest, graph)
    _keep_posted_lists_that_move(manifest, graph)
    for template, outlets in list(graph.types.items()):
        if all(outlet.key_name for outlet in outlets):
            del graph.types[template]
    return graph


def _outlets(manifest: Manifest, options: Options) -> Iterator[Outlet]:
    known = {paths.pattern(template): field for template, field in options.identity.items()}
    reads = [tool for tool in manifest.tools.values() if not tool.writes and tool.method in ("GET", "POST")]
    keyed = [tool for tool in reads if tool.segments and paths.is_parameter(tool.segments[-1])]
    for tool in keyed:
        if tool.method == "GET" and (outlet := item_outlet(manifest, tool, known)):
            known[paths.pattern(outlet.route.type)] = outlet.id_field
            yield outlet
    others = [tool for tool in reads if tool not in keyed and not _is_written_whole(manifest, tool)]
    by_argument = [o for tool in others if tool.method == "GET" and (o := argument_outlet(manifest, tool))]
    by_argument.sort(key=lambda outlet: -len(outlet.records))
    verbal = {paths.pattern(outlet.route.type) for outlet in by_argument}
    for outlet in by_argument:
        if known.setdefault(paths.pattern(outlet.route.type), outlet.id_field) != outlet.id_field:
            outlet.route = evolve(outlet.route, key_field=outlet.id_field)
            outlet.id_field = known[paths.pattern(outlet.route.type)]
        yield outlet
    listing = [
        t for t in others if (t.method == "GET" or is_query_path(t)) and all(o.tool is not t for o in by_argument)
    ]
    for tool in sorted(listing, key=lambda tool: (tool.method != "GET", -len(tool.ordinals))):
        template = collection_template(tool, verbal)
        pattern = paths.pattern(template)
        if outlet := list_outlet(manifest, tool, template, known.get(pattern), _addressed(manifest, pattern)):
            known.setdefault(pattern, outlet.id_field)
            yield outlet


def _addressed(manifest: Manifest, collection: str) -> set[str]:
    """The ids by which writes name the entities of a collection."""
    tools = (t for t in manifest.tools.values() if t.writes and paths.pattern(t.template) == f"{collection}/{{}}")
    return {paths.decoded(manifest.calls[r.ordinal].values[-1]) for tool in tools for r in manifest.successes(tool)}


def _is_written_whole(manifest: Manifest, read: Tool) -> bool:
    """An object whose own members are written at its path is a document, though it holds an array."""
    held: Json = next((r.response.value for r in readable(manifest, read)), None)
    for tool in manifest.tools.values() if type(held) is dict else ():
        if tool.method in ("PUT", "PATCH") and tool.segments == read.segments:
            sent = next((r.request.value for r in manifest.successes(tool)), None)
            if type(sent) is dict and any(name in held and type(held[name]) is not list for name in sent):
                return True
    return False


def _shown(manifest: Manifest, outlets: list[Outlet]) -> Iterator[_Shown]:
    for outlet in outlets:
        found = (
            _Shown(outlet.values(manifest.calls[record.ordinal]), fields)
            for record in (outlet.records if outlet.kind != "field" else ())
            for fields in outlet.objects(record)
        )
        yield from (shown for shown, _ in zip(found, range(_SAMPLE), strict=False))


def _agree(left: Object, right: Object, identity: str) -> bool:
    shared = [name for name in left if name in right and name != identity]
    same = [name for name in shared if equal(left[name], right[name])]
    telling = any(type(left[name]) is str and left[name] for name in same)
    return telling and 3 * len(same) >= 2 * len(shared) and 2 * (len(shared) + 1) >= min(len(left), len(right))


def _matches(manifest: Manifest, guests: list[_Shown], home: list[Outlet]) -> list[tuple[_Shown, tuple[str, ...]]]:
    """Each guest that is an entity of the home type, with the path values of its collection there."""
    identity, by_id = home[0].id_field, defaultdict(list)
    for outlet in home:
        for shown in _shown(manifest, [outlet]):
            values = tuple(shown.values[index] for index in outlet.route.collection_from)
            by_id[as_text(shown.fields.get(identity))].append(_Shown(values, shown.fields))
    known = [
        guest for guest in guests if is_key(guest.fields.get(identity)) and as_text(guest.fields[identity]) in by_id
    ]
    found = []
    for guest in known:
        twins = (host for host in by_id[as_text(guest.fields[identity])] if _agree(guest.fields, host.fields, identity))
        if twin := next(twins, None):
            found.append((guest, twin.values))
    return found if 3 * len(found) >= 2 * len(known) and all(identity in guest.fields for guest in guests) else []


def _join(manifest: Manifest, graph: Graph) -> None:
    def standing(template: str) -> tuple[int, int, int, int]:
        kinds = {outlet.kind for outlet in graph.types[template] if not outlet.key_name}
        records = sum(len(outlet.records) for outlet in graph.types[template])
        return -("item" in kinds), len(paths.parameter_positions(template)), -("list" in kinds), -records

    ranked = sorted(graph.types, key=standing)
    for index, template in enumerate(ranked):
        outlets = graph.types[template]
        guests = list(_shown(manifest, outlets))
        for home in (other for other in ranked[:index] if other in graph.types):
            if not (matches := _matches(manifest, guests, graph.types[home])):
                continue
            routes = [_route(outlet, home, graph.id_field(home), guests, matches) for outlet in outlets]
            if not all(routes):
                graph.copies[template] = home
                continue
            for outlet, route in zip(outlets, routes, strict=True):
                outlet.route, outlet.id_field = route or outlet.route, graph.id_field(home)
            graph.types[home] += graph.types.pop(template)
            graph.copies.pop(template, None)
            break
    for outlets in graph.types.values():
        outlets.sort(key=lambda outlet: (outlet.kind != "item", outlet.kind == "field"))


def _route(
    outlet: Outlet, home: str, identity: str, guests: list[_Shown], matches: list[tuple[_Shown, tuple[str, ...]]]
) -> Route | None:
    """The outlet's path as a route into the home type, if every path value has a meaning there."""
    if outlet.kind == "field":
        return None
    own = outlet.route.collection_from
    collection_from = []
    for position in range(len(paths.parameter_positions(home))):
        fitting = [i for i in own if all(guest.values[i] == values[position] for guest, values in matches)]
        if not fitting:
            return None
        collection_from.append(position if position in fitting else fitting[0])
    key_field = outlet.id_field if outlet.kind == "item" and outlet.id_field != identity else ""
    route = Route(home, tuple(collection_from), outlet.route.key_from, key_field)
    free = [index for index in own if index not in collection_from]
    filters = tuple((index, field) for index in free if (field := _filter_field(outlet.tool, index, guests, identity)))
    if len(filters) == len(free):
        return evolve(route, filters=filters)
    parents = defaultdict(set)
    for guest in guests:
        where = (*(guest.values[index] for index in collection_from), as_text(guest.fields[identity]))
        parents[where].add(guest.values[: len(own)])
    if any(len(found) > 1 for found in parents.values()):
        return None
    last = paths.parameter_positions(outlet.tool.template)[len(own) - 1]
    return evolve(route, parent_template=paths.join(outlet.tool.segments[: last + 1]))


def _filter_field(tool: Tool, index: int, guests: list[_Shown], identity: str) -> str | None:
    fitting = [
        name
        for name in guests[0].fields
        if name != identity and all(as_text(g.fields.get(name)) == paths.decoded(g.values[index]) for g in guests)
    ]
    noun = words.stems(tool.parameters[index])[0]
    related = [name for name in fitting if noun in words.stems(name)]
    return next(iter(related or (fitting if len({guest.values[index] for guest in guests}) > 1 else [])), None)


def _find_fields(manifest: Manifest, graph: Graph) -> None:
    """A path below an item that answers with one of the item's fields is a view of that field."""
    items = {paths.pattern(o.tool.template): o for o in graph.outlets() if o.kind == "item" and not o.key_name}
    for tool in manifest.tools.values():
        item = items.get(paths.pattern(paths.join(tool.segments[:-1]))) if tool.method == "GET" else None
        records = readable(manifest, tool) if item else []
        if not item or not records:
            continue
        holders = list(_shown(manifest, graph.types[item.route.type]))
        field = next(
            (n for s in holders for n in s.fields if words.squashed(n) == words.squashed(tool.segments[-1])), ""
        )
        pointer = (field,) if type(records[0].response.value) is dict and field in records[0].response.value else ()
        answers = [at(record.response.value, pointer) for record in records]
        if not field or not any(
            answer and any(equal(answer, s.fields.get(field)) for s in holders) for answer in answers
        ):
            continue
        own = next((t for t, outlets in graph.types.items() if any(o.tool is tool for o in outlets)), None)
        if own:
            # Entities that live nowhere else are children, which the item gathers.
            guests = list(_shown(manifest, graph.types[own]))
            elsewhere = (outlets for t, outlets in graph.types.items() if t != own)
            if len(graph.types[own]) > 1 or not any(_matches(manifest, guests, outlets) for outlets in elsewhere):
                continue
            del graph.types[own]
        graph.types[item.route.type].append(
            Outlet(tool, "field", pointer, item.id_field, item.route, records, "", field)
        )


def _keep_posted_lists_that_move(manifest: Manifest, graph: Graph) -> None:
    """A POST is answered from the state only for a type whose posted lists were seen to follow a write."""
    for outlets in graph.types.values():
        posted = [outlet for outlet in outlets if outlet.tool.method == "POST"]
        if not any(_moves(manifest, outlet) for outlet in posted):
            outlets[:] = [outlet for outlet in outlets if outlet not in posted]


def _moves(manifest: Manifest, outlet: Outlet) -> bool:
    first: dict[object, Record] = {}
    for record in outlet.records:
        earlier = first.setdefault((record.path, record.query, as_text(record.request.value)), record)
        if manifest.writes_before(earlier) != manifest.writes_before(record) and (
            not equal(outlet.objects(earlier), outlet.objects(record))
        ):
            return True
    return False
