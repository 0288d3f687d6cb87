"""The list view: how a read that shows many entities is answered."""

from collections.abc import Iterable
from functools import cached_property
from typing import ClassVar, NamedTuple, TypeAlias

from attrs import Factory, frozen

from rea_sim.model.queries.conditions import Undecided
from rea_sim.model.queries.query import Page, Query, Source
from rea_sim.model.queries.roles import Request
from rea_sim.model.queries.syntax import Arguments, Name, arguments
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.shapes import Shape
from rea_sim.model.state import Key, State
from rea_sim.model.tools import Call
from rea_sim.model.types import Route
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Json, as_text, equal
from rea_sim.values.pointers import Pointer, at, replace_at

Extent: TypeAlias = tuple[str, tuple[tuple[str, str], ...]]
"""A collection, and the conditions that a path puts on it."""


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
