"""A learned query, and the page that it selects from a state."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from attrs import Factory, define, frozen

from rea_sim.model.order import STATE_ORDER, Order, SortKey
from rea_sim.model.queries.conditions import Test, Undecided
from rea_sim.model.queries.roles import Filter, Request, Role
from rea_sim.model.queries.syntax import Arguments, Name, Repeated
from rea_sim.model.state import Entity, State
from rea_sim.model.tools import Call
from rea_sim.values import words
from rea_sim.values.json import Json
from rea_sim.values.knowledge import need_known


@define(eq=False)
class Source:
    """The entities that a path names, before any argument narrows them."""

    state: State
    type: str
    collection: str
    conditions: dict[str, str] = Factory(dict)

    def entities(self, order: Order = STATE_ORDER) -> Iterator[Entity]:
        if not self.conditions:
            return self.state.entities(self.type, self.collection, order)
        found = [self.state.having(self.type, (field,), text) for field, text in self.conditions.items()]
        keys = set.intersection(*({entity.key for entity in holders} for holders in found))
        return iter(sorted((e for e in found[0] if e.key in keys and e.collection == self.collection), key=order.key))

    def count(self) -> int:
        return sum(1 for _ in self.entities()) if self.conditions else self.state.count(self.type, self.collection)


@define(eq=False)
class Page:
    entities: Sequence[Entity]
    total: int
    matches: Callable[[], Iterable[Entity]]
    source: Source | None = None
    request: Request = Factory(Request)
    call: Call | None = None

    @property
    def start(self) -> int:
        return self.request.offset + (self.request.page or 0) * (self.request.limit or 0)

    @property
    def complete(self) -> bool:
        return len(self.entities) == self.total

    @classmethod
    def of(cls, entities: Sequence[Entity]) -> "Page":
        return cls(entities, len(entities), lambda: entities)


def _operator_like(spelled: Name, known: Name) -> str | None:
    """The operator that a word such as `$lt` names, where another written the same way, such as `$gte`, is known."""
    if len(spelled) != 1 or len(known) != 1:
        return None
    word = words.squashed(spelled[0])
    alike = spelled[0].replace(word, "") == known[0].replace(words.squashed(known[0]), "")
    return words.OPERATOR_WORDS.get(word) if alike and word in words.PLAIN_OPERATORS else None


@frozen(eq=False)
class Query:
    roles: dict[Name, Role] = Factory(dict)
    patterns: tuple[tuple[Name, Name, str], ...] = ()
    """The parts before and after a field's name that make a filter on any field, and its operator."""
    fields: frozenset[str] = frozenset()
    """The fields that a pattern may name."""
    defaults: Arguments = Factory(dict)
    lifted_by: Name = ()
    """An argument that takes the place of the defaults."""
    orders: tuple[Order, ...] = (STATE_ORDER,)
    """Every default order that fits the capture."""
    fold_case: tuple[bool, ...] = (True, False)
    nulls_first: tuple[bool, ...] = (True, False)
    """For an ascending sort that the call asks for."""
    limit: int | None = None
    ordinals: tuple[int, ...] = ()
    """The records that it reproduces."""

    def role(self, name: Name) -> Role | None:
        if name in self.roles:
            return self.roles[name]
        for head, tail, operator in self.patterns:
            field = name[len(head)] if len(name) > len(head) else ""
            rest = name[len(head) + 1 :]
            named = operator if rest == tail else _operator_like(rest, tail)
            if name[: len(head)] == head and named and (field in self.fields or (head and tail and field)):
                return Filter((Test((field,), named, must_hold=field not in self.fields),))
        return None

    def covers(self, arguments: Arguments) -> bool:
        roles = ((self.role(name), value) for name, value in arguments.items())
        return all(role and type(value) is not Repeated and role.takes(value) for role, value in roles)

    def request(self, arguments: Arguments) -> Request:
        request = Request(limit=self.limit)
        for name, value in (arguments if self.lifted_by in arguments else {**self.defaults, **arguments}).items():
            if (role := self.role(name)) is None or type(value) is Repeated:
                raise Undecided(f"the capture does not show what {'.'.join(name)!r} selects")
            role.apply(value, request)
        if request.end is not None:
            request.limit = max(request.end - request.offset, 0)
        if request.page and request.limit is None:
            raise Undecided("the capture does not show the size of a page")
        return request

    def page(self, source: Source, request: Request) -> Page:
        pages = (self._page(source, request, order) for order in self._orders(request))
        page = next(pages)
        if any([e.key for e in rival.entities] != [e.key for e in page.entities] for rival in pages):
            raise Undecided("the orders that fit the capture disagree about this list")
        return page

    def _orders(self, request: Request) -> Iterable[Order]:
        if not request.sort:
            if request.descending:
                raise Undecided("the capture shows a direction only beside a sort")
            return self.orders
        terms = [(field, descending or request.descending) for field, descending in request.sort]
        return [
            Order((*(SortKey(field, down, nulls != down, fold) for field, down in terms), *self.orders[0].keys))
            for fold in self.fold_case
            for nulls in self.nulls_first
        ]

    @staticmethod
    def _page(source: Source, request: Request, order: Order) -> Page:
        page = Page((), 0, source.entities, source, request)
        stop = None if request.limit is None else page.start + request.limit
        if request.conditions or request.sort:
            # A call's own sort gets no index: there is no bound on how many a client can ask for.
            found = source.entities(STATE_ORDER if request.sort else order)
            matches = [entity for entity in found if all(holds(entity.fields) for holds in request.conditions)]
            if request.sort:
                need_known([entity.fields.get(field) for entity in matches for field, _ in request.sort], "this sort")
                matches.sort(key=order.key)
            page.entities, page.total, page.matches = matches[page.start : stop], len(matches), lambda: matches
        else:
            page.entities, page.total = list(islice(source.entities(order), page.start, stop)), source.count()
        return page

    def describe(self) -> dict[str, Json]:
        return {
            "parameters": {".".join(name): role.describe() for name, role in self.roles.items()},
            "defaults": {".".join(name): value for name, value in self.defaults.items()},
            "order": str(self.orders[0]),
            "record_ordinals": list(self.ordinals),
        }
