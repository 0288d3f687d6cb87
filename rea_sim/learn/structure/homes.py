"""One type behind several routes: each collection that shows another's entities moves into that one, its home."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from attrs import evolve

from rea_sim.learn.structure.likeness import Twins, twins
from rea_sim.learn.structure.outlets import Outlet, Row
from rea_sim.learn.structure.places import is_named_id
from rea_sim.learn.structure.schema import Schema
from rea_sim.model.tools import Tool
from rea_sim.model.types import Route
from rea_sim.values import paths, words
from rea_sim.values.json import as_text, is_key
from rea_sim.values.pointers import Pointer, at, leaves


def rows_of(outlets: list[Outlet]) -> list[Row]:
    return [row for outlet in outlets for row in outlet.rows]


_MOST_HOMES = 4
"""How many of the types that hold its entities a type tries to join. The bound keeps learning linear."""


class Homes:
    """The types settled so far, by the ids of their entities, so that a guest is compared with few of them."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._rank: dict[str, int] = {}
        self._holders: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
        self._rows: dict[str, list[Row]] = defaultdict(list)
        self._forms: set[tuple[str, str, frozenset[str]]] = set()

    def add(self, home: str, outlets: list[Outlet]) -> None:
        """A guest that has moved in adds only the entities that are new to its home, or that it shows otherwise."""
        identity, is_first = self.schema.id_field(home), home not in self._rank
        self._rank.setdefault(home, len(self._rank))
        for outlet in outlets:
            for row in outlet.rows:
                id = as_text(row.fields.get(identity))
                if (form := (home, id, frozenset(row.fields))) not in self._forms or is_first:
                    values = paths.values_in(home, outlet.route.collection_of(row.fields, row.values))
                    self._rows[home].append(row._replace(values=values))
                self._forms.add(form)
                self._holders[identity][id][home] = None

    def of(self, guests: list[Row]) -> Iterator[tuple[str, list[Twins]]]:
        """The types that hold these entities, the best first. A host's values are those that name its collection."""
        named = {(name, as_text(row.fields[name])) for row in guests for name in row.fields if self._names(name, row)}
        sharing = {home for name, id in named for home in self._holders[name].get(id, ())}
        for home in sorted(sharing & self.schema.types.keys(), key=self._rank.__getitem__):
            if found := twins(guests, self._rows[home], self.schema.id_field(home)):
                yield home, found

    def _names(self, name: str, row: Row) -> bool:
        return name in self._holders and is_key(row.fields[name])


def join(schema: Schema) -> None:
    homes = Homes(schema)
    for template in sorted(schema.types, key=lambda template: _standing(template, schema.types[template])):
        outlets = schema.types[template]
        homes.add(_moved(schema, template, homes), outlets)
    for outlets in schema.types.values():
        outlets.sort(key=lambda outlet: (outlet.kind != "item", outlet.kind == "field", bool(outlet.route.key_field)))


def _standing(template: str, outlets: list[Outlet]) -> tuple[int, int, int, int]:
    """The best home sorts first: it has an item read, the fewest path values, a list, and the most recordings."""
    # A lookup by some other field than an id is one more way to its entities, and not their home.
    kinds = {o.kind for o in outlets if len(o.route.arguments) != 1 or len(outlets) > 1 or is_named_id(o.id_field)}
    records = sum(len(outlet.records) for outlet in outlets)
    return -("item" in kinds), len(paths.parameter_positions(template)), -("list" in kinds), -records


def _moved(schema: Schema, template: str, homes: Homes) -> str:
    """A type joins the first home that holds its entities, and into which all of its paths lead."""
    outlets = schema.types[template]
    guests = rows_of(outlets)
    for home, pairs in islice(homes.of(guests), _MOST_HOMES):
        identity = schema.id_field(home)
        routes = [route for outlet in outlets if (route := _route(outlet, home, identity, guests, pairs))]
        if len(routes) < len(outlets):
            schema.copies[template] = home
            continue
        for outlet, route in zip(outlets, routes, strict=True):
            outlet.route, outlet.id_field = route, identity
        schema.types[home] += schema.types.pop(template)
        schema.copies.pop(template, None)
        return home
    return template


def _route(outlet: Outlet, home: str, identity: str, guests: list[Row], pairs: list[Twins]) -> Route | None:
    """The outlet's path as a route into the home type, if every path value has a meaning there."""
    if outlet.kind == "field":
        return None
    if (collection_from := _collection_from(outlet, home, pairs)) is None:
        return _spanning(outlet, home, pairs)
    own = outlet.route
    if len(own.arguments) > 1:
        return evolve(own, type=home) if collection_from == own.collection_from else None
    keyed_by = (own.key_field or outlet.id_field) if outlet.kind == "item" else identity
    route = Route(
        home, collection_from, own.key_from, "" if keyed_by == identity else keyed_by, arguments=own.arguments
    )
    # A value that does not name the collection filters by a field, or else names a parent.
    free = [index for index in own.collection_from if index not in collection_from]
    filters = tuple((index, field) for index in free if (field := _filter_field(outlet.tool, index, guests, identity)))
    if len(filters) == len(free):
        return evolve(route, filters=filters)
    depth = len(own.collection_from)
    if not _each_has_one_parent(guests, identity, collection_from, depth):
        return None
    last = paths.parameter_positions(outlet.tool.template)[depth - 1]
    return evolve(route, parent_template=paths.join(outlet.tool.segments[: last + 1]))


def _spanning(outlet: Outlet, home: str, pairs: list[Twins]) -> Route | None:
    """A list whose path names no collection shows all of them, if each row says which is its own."""
    if outlet.kind != "list" or outlet.route.collection_from:
        return None
    places = sorted((place for place, _ in leaves(pairs[0].guest.fields)), key=len)
    always = [place for place in places if all(is_key(at(row.fields, place)) for row in outlet.rows)]

    def holds(place: Pointer, position: int) -> bool:
        return all(as_text(at(guest.fields, place)) == paths.decoded(host.values[position]) for guest, host in pairs)

    positions = range(len(paths.parameter_positions(home)))
    found = tuple(next((place for place in always if holds(place, position)), ()) for position in positions)
    return Route(home, located_by=found) if all(found) else None


def _collection_from(outlet: Outlet, home: str, pairs: list[Twins]) -> tuple[int, ...] | None:
    """For each path value of the home's collection, which of the outlet's is always the same."""
    chosen = []
    for position in range(len(paths.parameter_positions(home))):
        fitting = [
            index
            for index in outlet.route.collection_from
            if all(pair.guest.values[index] == pair.host.values[position] for pair in pairs)
        ]
        if not fitting:
            return None
        chosen.append(position if position in fitting else fitting[0])
    return tuple(chosen)


def _each_has_one_parent(guests: list[Row], identity: str, collection_from: tuple[int, ...], depth: int) -> bool:
    parents = defaultdict(set)
    for guest in guests:
        where = (*(guest.values[index] for index in collection_from), as_text(guest.fields[identity]))
        parents[where].add(guest.values[:depth])
    return all(len(found) == 1 for found in parents.values())


def _filter_field(tool: Tool, index: int, guests: list[Row], identity: str) -> str | None:
    """The field that always holds a path value. With only one value seen, its name must suggest it too."""

    def holds_value(name: str) -> bool:
        return all(as_text(guest.fields.get(name)) == paths.decoded(guest.values[index]) for guest in guests)

    fitting = [name for name in guests[0].fields if name != identity and holds_value(name)]
    noun = words.stems(tool.parameters[index])[0]
    if related := [name for name in fitting if noun in words.stems(name)]:
        return related[0]
    varies = len({guest.values[index] for guest in guests}) > 1
    return fitting[0] if fitting and varies else None
