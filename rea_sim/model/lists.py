"""The list view: how a read that shows many entities is answered."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import ClassVar, NamedTuple, TypeAlias

from attrs import Factory, evolve, frozen

from rea_sim.errors import Refused
from rea_sim.model.links import PARENT
from rea_sim.model.queries.conditions import Undecided, listed
from rea_sim.model.queries.query import Page, Query, Source
from rea_sim.model.queries.roles import Request
from rea_sim.model.queries.syntax import Arguments, arguments
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.shapes import Shape
from rea_sim.model.state import Key, State
from rea_sim.model.tools import Call
from rea_sim.model.types import Route
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Json, as_text, equal
from rea_sim.values.knowledge import unknowns
from rea_sim.values.pointers import Pointer, at, replace_at
from rea_sim.values.unknown import Unknown

Extent: TypeAlias = tuple[str, tuple[tuple[str, str], ...]]
"""A collection, and the conditions that a path puts on it."""
Spot: TypeAlias = Pointer | str
"""A member of a list's envelope, or the name of a header."""


@frozen(eq=False)
class Line:
    """The latest initial recording of one request line of a list; or a later one, where the list has no other."""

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
    counters: tuple[tuple[Spot, int], ...] = ()
    """The recorded value of each count."""
    initial: bool = True

    def asks(self, given: Arguments) -> bool:
        return given.keys() == self.arguments.keys() and all(
            equal(value, given[name]) for name, value in self.arguments.items()
        )


def _scalars(given: Arguments) -> object:
    """A key that equal arguments share."""
    return frozenset((name, value if isinstance(value, str | int | float) else None) for name, value in given.items())


@frozen(eq=False)
class Selection:
    """A selection of which the capture showed every entity, though it never showed all of the collection."""

    extent: Extent
    given: Arguments
    lifted: frozenset[int] = frozenset()
    """The default filters that it was shown without."""
    unlisted: frozenset[str] | None = None
    """Where its one argument names a parent: the initial parents whose children were not listed. Any other's were."""

    def holds(self, source: Source, request: Request) -> bool:
        if (
            self.extent != extent_of(source)
            or not request.lifted <= self.lifted
            or not self.given.keys() <= request.given.keys()
        ):
            return False
        if self.unlisted is not None:
            return all(self.unlisted.isdisjoint(listed(request.given[name])) for name in self.given)
        return all(equal(value, request.given[name]) for name, value in self.given.items())


def extent_of(source: Source) -> Extent:
    return source.collection, tuple(source.conditions.items())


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
    selections: tuple[Selection, ...] = ()
    places: tuple[tuple[Spot, Rule], ...] = ()
    """The rule for each member of the envelope, and each header, that follows the page."""
    omitted: Pointer = ()
    """The member that an answer leaves out when it lists nothing."""
    per_response: tuple[Pointer, ...] = ()
    shape: ClassVar[str] = "list"

    def listing(self, state: State, call: Call) -> Listing | None:
        """What the state lists for a call, or None when only a recording can answer it."""
        given = arguments(call.query, call.body)
        asked = self._nearest(self._by_arguments.get(_scalars(given), ()), call)
        line = next((line for line in asked if line.asks(given)), None)
        chosen = line or next(iter(self._nearest(self._whole_lines, call)), None)
        source = self.source(state, chosen.values if chosen else call.values)
        request = self.query.request(given, source) if self.query.covers(given) else None
        if request is None or not self._knows(source, call, request):
            return Listing(self._recorded(source, line), line, True, False) if line and line.initial else None
        if request.variant not in self.shapes and request.selected is None:
            return None
        page = self.query.page(source, request)
        page.call = call
        return Listing(page, chosen or self.lines[0], bool(line), True) if page.complete or request.truncates else None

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

    def _knows(self, source: Source, call: Call, request: Request) -> bool:
        # Only a list under a parent shows which entities are that parent's.
        wider = () if PARENT in source.conditions else ((source.collection, ()), (source.type, ()))
        if extent_of(source) in self.whole or not self.whole.isdisjoint(wider):
            return True
        if any(each.holds(source, request) for each in self.selections):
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
        values: Iterable[tuple[Spot, Json]]
        if listing.evaluated:
            values = self._followers(listing)
        else:
            values = [(spot, self._moved(count, listing)) for spot, count in line.counters]
        for spot, value in values:
            if not isinstance(spot, str):
                body = replace_at(body, spot, value)
            elif value is not ABSENT and value is not None and not any(unknowns(value)):
                headers[spot] = as_text(value)
        return replace_at(body, self.omitted, ABSENT) if self.omitted and not page.entities else body, headers

    def _followers(self, listing: Listing) -> Iterator[tuple[Spot, Json]]:
        """What no rule gives is as recorded, on a line that lists what it did. A header in doubt is left out."""
        page, line = listing.page, listing.line
        for spot, rule in self.places:
            try:
                value = rule.result(Scope({}, page=page))
            except Refused:
                if isinstance(spot, str):
                    continue
                raise
            if not isinstance(spot, str) and type(value) is Unknown:
                is_as_recorded = listing.exact and all(line.ordinal in entity.cited for entity in page.entities)
                if is_as_recorded and line.members == tuple(entity.key for entity in page.entities):
                    continue
                value = evolve(value, plausible=at(line.envelope, spot)) if value.plausible is ABSENT else value
            yield spot, value

    def _elements(self, page: Page) -> list[Json]:
        selected = page.request.selected
        if page.entities and page.request.variant not in self.shapes:
            raise Undecided("the capture does not show this choice of fields with these other arguments")
        shown = [self.shapes[page.request.variant].render(entity.fields) for entity in page.entities]
        return shown if selected is None else [{n: v for n, v in item.items() if n in selected} for item in shown]

    @staticmethod
    def _moved(count: int, listing: Listing) -> int:
        """A recorded count, moved by what the state has gained or lost."""
        page, line = listing.page, listing.line
        if line.only_pages and page.source and count != len(line.members):
            return count + page.source.count() - line.held
        return count + len(page.entities) - len(line.members)

    def items_in(self, body: Json) -> Json:
        """An answer may leave out a list that is empty."""
        rows = ABSENT if self.pointer is None else at(body, self.pointer)
        return [] if rows is ABSENT else rows
