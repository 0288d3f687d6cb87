"""One type behind several routes: outlets that show the same entities are joined."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from attrs import evolve

from rea_sim.learn.structure.graph import Graph
from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.outlets import Outlet
from rea_sim.model.tools import Tool
from rea_sim.model.types import Route
from rea_sim.values import paths, words
from rea_sim.values.json import Object, as_text, equal, is_key

_SAMPLE = 400
"""How many shown entities are compared, of each outlet."""


class Shown(NamedTuple):
    """An entity's fields, and the path values at which they were shown."""

    values: tuple[str, ...]
    fields: Object


class Match(NamedTuple):
    """An entity that one type shows as a guest, and that is at home in another."""

    guest: Shown
    home_values: tuple[str, ...]
    """The path values of its collection in the home type."""


def sample(manifest: Manifest, outlets: list[Outlet]) -> list[Shown]:
    whole = (outlet for outlet in outlets if outlet.kind != "field")
    return [shown for outlet in whole for shown in islice(_shown_by(manifest, outlet), _SAMPLE)]


def _shown_by(manifest: Manifest, outlet: Outlet) -> Iterator[Shown]:
    for record in outlet.records:
        for fields in outlet.objects(record):
            yield Shown(outlet.values(manifest.calls[record.ordinal]), fields)


def matches_in(manifest: Manifest, guests: list[Shown], home: list[Outlet]) -> list[Match]:
    """Each guest that is an entity of the home type. There are none unless most of those that share an id are."""
    identity, hosts = home[0].id_field, _by_id(manifest, home)
    if not all(identity in guest.fields for guest in guests):
        return []
    known = [guest for guest in guests if is_key(guest.fields[identity]) and as_text(guest.fields[identity]) in hosts]
    found = []
    for guest in known:
        twins = (host for host in hosts[as_text(guest.fields[identity])] if _agree(guest.fields, host.fields, identity))
        if twin := next(twins, None):
            found.append(Match(guest, twin.values))
    return found if _is_two_thirds(len(found), of=len(known)) else []


def _by_id(manifest: Manifest, home: list[Outlet]) -> dict[str, list[Shown]]:
    """The home type's entities, with only the path values that name their collection."""
    hosts = defaultdict(list)
    for outlet in home:
        for shown in sample(manifest, [outlet]):
            values = tuple(shown.values[index] for index in outlet.route.collection_from)
            hosts[as_text(shown.fields.get(home[0].id_field))].append(Shown(values, shown.fields))
    return hosts


def _agree(left: Object, right: Object, identity: str) -> bool:
    """Ids can coincide, so two objects must also share half of their fields, and agree in most, one of them text."""
    shared = [name for name in left if name in right and name != identity]
    same = [name for name in shared if equal(left[name], right[name])]
    telling = any(type(left[name]) is str and left[name] for name in same)
    overlapping = 2 * (len(shared) + 1) >= min(len(left), len(right))
    return telling and overlapping and _is_two_thirds(len(same), of=len(shared))


def _is_two_thirds(count: int, of: int) -> bool:
    return 3 * count >= 2 * of


def join(manifest: Manifest, graph: Graph) -> None:
    ranked = sorted(graph.types, key=lambda template: _standing(template, graph.types[template]))
    for index, template in enumerate(ranked):
        _move_home(manifest, graph, template, [home for home in ranked[:index] if home in graph.types])
    for outlets in graph.types.values():
        outlets.sort(key=lambda outlet: (outlet.kind != "item", outlet.kind == "field"))


def _standing(template: str, outlets: list[Outlet]) -> tuple[int, int, int, int]:
    """The best home sorts first: it has an item read, the fewest path values, a list, and the most recordings."""
    kinds = {outlet.kind for outlet in outlets if not outlet.key_name}
    records = sum(len(outlet.records) for outlet in outlets)
    return -("item" in kinds), len(paths.parameter_positions(template)), -("list" in kinds), -records


def _move_home(manifest: Manifest, graph: Graph, template: str, homes: list[str]) -> None:
    """A type joins the first home that holds its entities, and into which all of its paths lead."""
    outlets = graph.types[template]
    guests = sample(manifest, outlets)
    for home in homes:
        if not (matches := matches_in(manifest, guests, graph.types[home])):
            continue
        identity = graph.id_field(home)
        routes = [route for outlet in outlets if (route := _route(outlet, home, identity, guests, matches))]
        if len(routes) < len(outlets):
            graph.copies[template] = home
            continue
        for outlet, route in zip(outlets, routes, strict=True):
            outlet.route, outlet.id_field = route, identity
        graph.types[home] += graph.types.pop(template)
        graph.copies.pop(template, None)
        return


def _route(outlet: Outlet, home: str, identity: str, guests: list[Shown], matches: list[Match]) -> Route | None:
    """The outlet's path as a route into the home type, if every path value has a meaning there."""
    if outlet.kind == "field" or (collection_from := _collection_from(outlet, home, matches)) is None:
        return None
    key_field = outlet.id_field if outlet.kind == "item" and outlet.id_field != identity else ""
    route = Route(home, collection_from, outlet.route.key_from, key_field)
    # A value that does not name the collection filters by a field, or else names a parent.
    free = [index for index in outlet.route.collection_from if index not in collection_from]
    filters = tuple((index, field) for index in free if (field := _filter_field(outlet.tool, index, guests, identity)))
    if len(filters) == len(free):
        return evolve(route, filters=filters)
    depth = len(outlet.route.collection_from)
    if not _each_has_one_parent(guests, identity, collection_from, depth):
        return None
    last = paths.parameter_positions(outlet.tool.template)[depth - 1]
    return evolve(route, parent_template=paths.join(outlet.tool.segments[: last + 1]))


def _collection_from(outlet: Outlet, home: str, matches: list[Match]) -> tuple[int, ...] | None:
    """For each path value of the home's collection, which of the outlet's is always the same."""
    chosen = []
    for position in range(len(paths.parameter_positions(home))):
        fitting = [
            index
            for index in outlet.route.collection_from
            if all(match.guest.values[index] == match.home_values[position] for match in matches)
        ]
        if not fitting:
            return None
        chosen.append(position if position in fitting else fitting[0])
    return tuple(chosen)


def _each_has_one_parent(guests: list[Shown], identity: str, collection_from: tuple[int, ...], depth: int) -> bool:
    parents = defaultdict(set)
    for guest in guests:
        where = (*(guest.values[index] for index in collection_from), as_text(guest.fields[identity]))
        parents[where].add(guest.values[:depth])
    return all(len(found) == 1 for found in parents.values())


def _filter_field(tool: Tool, index: int, guests: list[Shown], identity: str) -> str | None:
    """The field that always holds a path value. With only one value seen, its name must suggest it too."""

    def holds_value(name: str) -> bool:
        return all(as_text(guest.fields.get(name)) == paths.decoded(guest.values[index]) for guest in guests)

    fitting = [name for name in guests[0].fields if name != identity and holds_value(name)]
    noun = words.stems(tool.parameters[index])[0]
    if related := [name for name in fitting if noun in words.stems(name)]:
        return related[0]
    varies = len({guest.values[index] for guest in guests}) > 1
    return fitting[0] if fitting and varies else None
