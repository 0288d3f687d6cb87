"""Rules about a page of entities, for the envelope and the headers around it."""

from collections.abc import Callable, Iterable
from urllib.parse import urlencode

from attrs import frozen

from rea_sim.model.order import comparable
from rea_sim.model.queries.query import Page
from rea_sim.model.queries.syntax import encode_cursor
from rea_sim.model.rules.base import Rule, Scope, named
from rea_sim.model.state import Entity
from rea_sim.values.json import ABSENT, Json, equal, show
from rea_sim.values.pointers import Pointer, each_at


def _pages(page: Page) -> int:
    return -(-page.total // page.request.limit) if page.request.limit else min(page.total, 1)


def _number(page: Page) -> int:
    return page.start // page.request.limit + 1 if page.request.limit else 1


def _more(page: Page) -> bool:
    return page.start + len(page.entities) < page.total


FACTS: dict[str, Callable[[Page], Json]] = {
    "total": lambda page: page.total,
    "count": lambda page: len(page.entities),
    "held": lambda page: page.source.count() if page.source else ABSENT,
    "limit": lambda page: page.request.limit,
    "offset": lambda page: page.start,
    "page": _number,
    "page from zero": lambda page: _number(page) - 1,
    "pages": _pages,
    "pages, at least one": lambda page: max(_pages(page), 1),
    "next": lambda page: _number(page) + 1 if _more(page) else None,
    "previous": lambda page: _number(page) - 1 if page.start else None,
    "more": _more,
    "last": lambda page: not _more(page),
    "first position": lambda page: page.start + 1 if page.entities else None,
    "last position": lambda page: page.start + len(page.entities) if page.entities else None,
}


@frozen
class Fact(Rule):
    fact: str
    name = "page"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        return FACTS[self.fact](scope.page)

    def describe(self) -> str:
        return f"the page's {self.fact}"


def _among(page: Page, matching: bool) -> Iterable[Entity]:
    return page.matches() if matching or page.source is None else page.source.entities()


@frozen
class CountWhere(Rule):
    field: str
    equals: Json
    matching: bool
    """Among the call's matches, rather than the whole collection."""
    name = "count"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        return sum(equal(e.fields.get(self.field), self.equals) for e in _among(scope.page, self.matching))

    def describe(self) -> str:
        return f"how many {'matches' if self.matching else 'entities'} have `{self.field}` {show(self.equals)}"


@frozen
class Distinct(Rule):
    pointer: Pointer
    name = "distinct"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        held = (value for entity in _among(scope.page, False) for value in each_at(entity.fields, self.pointer))
        return sorted({value for value in held if type(value) is str}, key=lambda text: (comparable(text, True), text))

    def describe(self) -> str:
        return f"every value of {named(self.pointer)}, sorted"


@frozen
class Cursor(Rule):
    """The next page's size and offset, as base64 JSON."""

    members: tuple[tuple[str, bool], ...]
    """Each member's name, and whether it is the size."""
    name = "cursor"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        page = scope.page
        if not _more(page):
            return None
        end = page.start + len(page.entities)
        return encode_cursor({name: page.request.limit if size else end for name, size in self.members})

    def describe(self) -> str:
        return "a cursor for the next page"


@frozen
class PageLink(Rule):
    """The call's own URL, moved to another page."""

    origin: str
    relation: str
    parameter: str
    first: int | None
    """The number of the first page, or None when the parameter is an offset."""
    tidy: bool = False
    """Its parameters are sorted, and the first page's address names no page."""
    name = "page-link"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        page = scope.page
        number, last = _number(page), max(_pages(page), 1)
        wanted = {"first": 1, "prev": number - 1, "next": number + 1, "last": last}[self.relation]
        if not 1 <= wanted <= last:
            return None
        moved = max(page.start + (wanted - number) * (page.request.limit or 0), 0)
        query = {**dict(page.call.query), self.parameter: moved if self.first is None else wanted - 1 + self.first}
        if self.tidy:
            query = {name: value for name, value in sorted(query.items()) if moved or name != self.parameter}
        slash = "/" if page.call.tool.template.endswith("/") and page.call.path != "/" else ""
        return f"{self.origin}{page.call.path}{slash}{page.call.tool.suffix}?{urlencode(query)}".removesuffix("?")

    def describe(self) -> str:
        return f"the address of the {self.relation} page"


@frozen
class LinkHeader(Rule):
    links: tuple[PageLink, ...]
    name = "link-header"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        if scope.page.complete:
            return ABSENT
        return ", ".join(f'<{url}>; rel="{link.relation}"' for link in self.links if (url := link.value(scope)))

    def describe(self) -> str:
        return "links to the other pages"
