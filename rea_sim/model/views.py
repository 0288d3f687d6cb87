"""Read views: how each read tool is answered. Their methods are the one renderer."""

from collections.abc import Iterable
from functools import cached_property
from typing import ClassVar, NamedTuple, TypeAlias

from attrs import Factory, frozen

from rea_sim.model.queries.conditions import Undecided
from rea_sim.model.queries.query import Page, Query, Source
from rea_sim.model.queries.roles import Request
from rea_sim.model.queries.syntax import Arguments, Name, arguments
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.shapes import Incomplete, Shape
from rea_sim.model.state import ASIDE, Entity, Key, State
from rea_sim.model.tools import Call
from rea_sim.model.types import Route
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Json, as_text, equal
from rea_sim.values.pointers import Pointer, at, replace_at

QueryKey: TypeAlias = tuple[tuple[str, str], ...]
Extent: TypeAlias = tuple[str, tuple[tuple[str, str], ...]]
"""A collection, and the conditions that a path puts on it."""


def query_key(query: QueryKey) -> QueryKey:
    """A query, order and repeats aside."""
    return tuple(sorted(set(query))) if len(query) > 1 else query


@frozen(eq=False)
class RecordedView:
    tool: str
    reason: str
    shape: ClassVar[str] = "recorded"


@frozen(eq=False)
class DocumentView:
    tool: str
    path: str
    values: tuple[str, ...]
    query: QueryKey
    ordinal: int
    per_response: tuple[Pointer, ...] = ()
    shape: ClassVar[str] = "document"

    def answers(self, call: Call) -> bool:
        return paths.same_values(call.values, self.values) and query_key(call.query) in (self.query, ())


class Look(NamedTuple):
    """One variant of an item view: a shape, in the envelope of a recording."""

    shape: Shape
    ordinal: int
    envelope: Json


@frozen(eq=False)
class ItemView:
    tool: str
    route: Route
    pointer: Pointer
    looks: dict[QueryKey, Look]
    """The first also answers a call with no query."""
    field: str = ""
    """Set when the view shows this one field of the entity."""
    beside: tuple[str, ...] = ()
    """Members of the envelope that belong to the entity."""
    per_response: tuple[Pointer, ...] = ()
    key_name: str = ""
    """The query parameter that names the entity, when the path does not."""
    shape: ClassVar[str] = "item"

    def _values(self, call: Call) -> tuple[str, ...]:
        return *call.values, dict(call.query).get(self.key_name, "")

    def find(self, state: State, call: Call) -> Entity | None:
        return self.route.find(state, self._values(call) if self.key_name else call.values)

    def key(self, call: Call) -> Key:
        return self.route.key(self._values(call) if self.key_name else call.values)

    def look(self, query: QueryKey) -> Look | None:
        if self.key_name:
            query = tuple(pair for pair in query if pair[0] != self.key_name)
        return self.looks.get(query_key(query)) or (None if query else next(iter(self.looks.values())))

    def body(self, entity: Entity, look: Look) -> Json:
        shown = look.shape.render(entity.fields)
        body = shown[self.field] if self.field else shown
        if self.pointer:
            body = replace_at(look.envelope, self.pointer, body)
        for name in self.beside:
            if ASIDE + name not in entity.fields:
                raise Incomplete(f"the capture never showed {name!r} beside this entity")
            body = {**body, name: entity.fields[ASIDE + name]}
        return body


@frozen(eq=False)
class Line:
    """The latest initial recording of one request line of a list."""

    ordinal: int
    values: tuple[str, ...]
    arguments: Arguments
    members: tuple[Key, ...]
    envelope: Json
    variant: tuple[str, ...] = ()
    whole: bool = False
    only_pages: bool = False
    held: int = 0
    """How many entities its collection held."""
    counters: tuple[tuple[Pointer | str, int], ...] = ()
    """The recorded value of each count, by its pointer in the envelope or by its header."""

    def asks(self, given: Arguments) -> bool:
        return given.keys() == self.arguments.keys() and all(
            equal(value, given[name]) for name, value in self.arguments.items()
        )


def _scalars(given: Arguments) -> object:
    """A key that equal arguments share."""
    return frozenset((name, value if isinstance(value, str | int | float) else None) for name, value in given.items())


class Listing(NamedTuple):
    page: Page
    line: Line
    exact: bool
    evaluated: bool
    """False when it lists the line's recorded members."""


@frozen(eq=False)
class ListView:
    tool: str
    route: Route
    pointer: Pointer | None
    """None when the answer only sums the list up."""
    shapes: dict[tuple[str, ...], Shape]
    lines: tuple[Line, ...]
    query: Query = Factory(Query)
    whole: frozenset[Extent] = frozenset()
    """Where the capture showed every entity."""
    parent: Route | None = None
    """Set when a parent that the capture never showed has exactly the children that the state holds."""
    unlisted: frozenset[Key] = frozenset()
    """The initial parents whose children the capture did not show."""
    scopes: tuple[tuple[Name, frozenset[str]], ...] = ()
    """Filters under which a list is whole, as when every call names a project, each with the values never listed."""
    places: tuple[tuple[Pointer | str, Rule], ...] = ()
    """The rule for each member of the envelope, and each header, that follows the page."""
    portable: bool = True
    """Whether the rest of the envelope is the same on every line."""
    per_response: tuple[Pointer, ...] = ()
    shape: ClassVar[str] = "list"

    def listing(self, state: State, call: Call) -> Listing | None:
        """What the state lists for a call, or None when only a recording can answer it."""
        given = arguments(call.query, call.body)
        asked = self._nearest(self._by_arguments.get(_scalars(given), ()), call)
        line = next((line for line in asked if line.asks(given)), None)
        chosen = line or next(iter(self._nearest(self._whole_lines, call)), None)
        source = self.source(state, chosen.values if chosen else call.values)
        if (line or self.portable or not given) and self.query.covers(given) and self._knows(source, call, given):
            request = self.query.request(given)
            if request.variant not in self.shapes and request.selected is None:
                return None
            page = self.query.page(source, request)
            page.call = call
            if page.complete or request.truncates:
                return Listing(page, chosen or self.lines[0], line is not None, True)
            return None
        return Listing(self._recorded(source, line), line, True, False) if line else None

    @cached_property
    def _by_arguments(self) -> dict[object, list[Line]]:
        found: dict[object, list[Line]] = {}
        for line in self.lines:
            found.setdefault(_scalars(line.arguments), []).append(line)
        return found

    @cached_property
    def _whole_lines(self) -> list[Line]:
        return [line for line in self.lines if line.whole]

    @staticmethod
    def _nearest(lines: Iterable[Line], call: Call) -> list[Line]:
        near = [line for line in lines if paths.same_values(line.values, call.values)]
        return sorted(near, key=lambda line: -paths.verbatim_count(line.values, call.values))

    def source(self, state: State, values: tuple[str, ...]) -> Source:
        own = self.route.spelled(values)
        collection = own if (own, ()) in self.whole else self.route.collections(state, values)[0]
        return Source(state, self.route.type, collection, self.route.conditions(values))

    def _knows(self, source: Source, call: Call, given: Arguments) -> bool:
        if any(name in given and as_text(given[name]) not in unlisted for name, unlisted in self.scopes):
            return True
        if (source.collection, ()) in self.whole or (source.collection, tuple(source.conditions.items())) in self.whole:
            return True
        parent = self.parent.find(source.state, call.values) if self.parent else None
        return parent is not None and parent.key not in self.unlisted

    @staticmethod
    def _recorded(source: Source, line: Line) -> Page:
        page = Page.of([entity for key in line.members if (entity := source.state.entity(key))])
        page.source, page.request = source, Request(variant=line.variant)
        return page

    def render(self, listing: Listing) -> tuple[Json, dict[str, str]]:
        """The body and the headers."""
        page, line = listing.page, listing.line
        body, headers = line.envelope, {}
        if self.pointer is not None:
            body = replace_at(body, self.pointer, self._elements(page))
        scope = Scope({}, page=page)
        values: list[tuple[Pointer | str, Json]]
        if listing.evaluated:
            values = [(place, rule.value(scope)) for place, rule in self.places]
        else:
            values = [(place, self._moved(count, listing, place)) for place, count in line.counters]
        for place, value in values:
            if not isinstance(place, str):
                body = replace_at(body, place, value)
            elif value is not ABSENT and value is not None:
                headers[place] = as_text(value)
        return body, headers

    def _elements(self, page: Page) -> list[Json]:
        selected = page.request.selected
        if selected is not None and page.request.variant not in self.shapes:
            raise Undecided("the capture does not show this choice of fields with these other arguments")
        shape = self.shapes[page.request.variant]
        shown = [shape.render(entity.fields) for entity in page.entities]
        return shown if selected is None else [{n: v for n, v in item.items() if n in selected} for item in shown]

    @staticmethod
    def _moved(count: int, listing: Listing, place: Pointer | str) -> int:
        """A recorded count, moved by what the state has gained or lost."""
        page, line = listing.page, listing.line
        if line.only_pages and page.source and count != len(line.members):
            return count + page.source.count() - line.held
        return count + len(page.entities) - len(line.members)

    def items_in(self, body: Json) -> Json:
        return ABSENT if self.pointer is None else at(body, self.pointer)


View: TypeAlias = RecordedView | DocumentView | ItemView | ListView
