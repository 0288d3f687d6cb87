"""A learned query, and the page that it selects from a state."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, product
from typing import ClassVar

from attrs import Factory, define, evolve, frozen

from rea_sim.model.order import STATE_ORDER, Order, SortKey
from rea_sim.model.places import Place, Referent, reach
from rea_sim.model.queries.conditions import Known, Test, Unanimous, Undecided
from rea_sim.model.queries.fields import Fields, Manner, licensed
from rea_sim.model.queries.roles import Direction, Filter, Request, Role
from rea_sim.model.queries.syntax import Arguments, Name
from rea_sim.model.state import Condition, Entity, Sieve, Sifted, State, all_of
from rea_sim.model.tools import Call
from rea_sim.values.json import Json, Object, as_text
from rea_sim.values.pointers import EACH, replace_at


@define(eq=False)
class Source:
    """The entities that a path names, before any argument narrows them."""

    state: State
    type: str
    collection: str
    conditions: dict[str, str] = Factory(dict)
    is_live: ClassVar[bool] = True
    """Whether its entities are the state's own, so that the state's indexes can select among them."""

    @property
    def spans(self) -> bool:
        """Whether it is all of the type's collections, which its template stands for."""
        return self.collection == self.type and "{" in self.type

    def entities(self, order: Order = STATE_ORDER) -> Iterator[Entity]:
        if not self.conditions:
            return self.state.entities(self.type, None if self.spans else self.collection, order)
        found = [self.state.having(self.type, (field,), text) for field, text in self.conditions.items()]
        keys = set.intersection(*({entity.key for entity in holders} for holders in found))
        return iter(sorted((e for e in found[0] if e.key in keys and e.collection == self.collection), key=order.key))

    def count(self) -> int:
        if self.conditions or self.spans:
            return sum(1 for _ in self.entities())
        return self.state.count(self.type, self.collection)

    def sifted(self, conditions: Sequence[Condition], order: Order) -> Sifted:
        filters = [each for each in conditions if isinstance(each, Unanimous)]
        hint = next(filter(None, (each.hint for each in filters)), ())
        sieve = Sieve(self.type, self.collection, tuple(conditions), order, hint)
        if self.conditions or not self.is_live or any(each.looks_up for each in filters):
            return all_of(sieve.of(self.entities()))
        return self.state.sifted(sieve)

    def lookup(self, referent: Referent, value: Json) -> list[Object]:
        return [entity.fields for entity in self.state.having(referent.type, (referent.field,), value)]


@define(eq=False)
class Page:
    entities: Sequence[Entity]
    total: int
    matches: Callable[[], Iterable[Entity]]
    source: Source | None = None
    request: Request = Factory(Request)
    call: Call | None = None
    start: int = 0
    """How many matches stand before it."""
    keys: tuple[Place, ...] = ()
    """The places that give an entity its position: those of the order, then the id."""

    @property
    def complete(self) -> bool:
        return len(self.entities) == self.total

    def rows(self) -> list["Page"]:
        """A page for each of its entities."""
        return [evolve(self, entities=[each], start=start) for start, each in enumerate(self.entities, self.start)]

    @classmethod
    def of(cls, entities: Sequence[Entity]) -> "Page":
        return cls(entities, len(entities), lambda: entities)


@frozen
class Skeleton:
    """What stands around a field's name in an argument's, where any field may stand."""

    before: str
    after: str
    operators: tuple[str, ...]
    """Every test that fits the capture. Empty when the argument sorts by the field."""
    manners: frozenset[Manner]

    def role(self, name: str, fields: Fields) -> Role | None:
        if not (name.startswith(self.before) and name[len(self.before) :].endswith(self.after)):
            return None
        spelled = name[len(self.before) : len(name) - len(self.after)]
        if not (place := fields.find(spelled)):
            unseen = self.before.endswith(".") and self.after.startswith(".") and spelled.isidentifier()
            tests = tuple(Test((spelled,), operator, must_hold=True) for operator in self.operators)
            return Filter(tests) if unseen and tests else None
        if not licensed(spelled, place, self.manners) or EACH in place:
            return None
        return Filter(tuple(Test(place, each) for each in self.operators)) if self.operators else Direction(place=place)


@frozen
class Default:
    """A condition that a list applies unasked."""

    tests: tuple[Test, ...]
    """Every test that fits what it leaves out."""
    lifts: frozenset[tuple[Name, str]] = frozenset()
    """The arguments and values under which a recording showed that."""

    def is_lifted(self, name: Name, value: Json, role: Role) -> bool:
        """A filter on its own field takes its place."""
        if not isinstance(role, Filter):
            return False
        text = as_text(value)
        tests = dict(role.cases).get(text, role.tests) or ()
        if any(test.place[0] == own.place[0] for test in tests for own in self.tests):
            return True
        return (name, text) in self.lifts or (bool(tests) and any(name == lifting for lifting, _ in self.lifts))

    def __str__(self) -> str:
        return " or ".join(map(str, self.tests))


@frozen(eq=False)
class Query:
    roles: dict[Name, Role] = Factory(dict)
    skeletons: tuple[Skeleton, ...] = ()
    fields: Fields = Factory(Fields)
    id_field: str = ""
    defaults: tuple[Default, ...] = ()
    orders: tuple[Order, ...] = (STATE_ORDER,)
    """Every default order that fits the capture."""
    collations: tuple[tuple[bool, bool], ...] = tuple(product((True, False), (True, False)))
    """For an ascending sort that the call asks for: whether case is folded, and whether nulls stand first."""
    ties: Order | None = None
    """What settles the ties of such a sort, if not the default order."""
    limit: int | None = None
    ordinals: tuple[int, ...] = ()
    """The records that it reproduces."""

    def role(self, name: Name) -> Role | None:
        if name in self.roles:
            return self.roles[name]
        return next(filter(None, (each.role(".".join(name), self.fields) for each in self.skeletons)), None)

    def covers(self, arguments: Arguments) -> bool:
        roles = ((self.role(name), value) for name, value in arguments.items())
        return all(role.takes(value) if role else value is None for role, value in roles)

    def request(self, arguments: Arguments, source: Source | None = None) -> Request:
        request = Request(arguments, self.fields, source.lookup if source else None, limit=self.limit)
        for name, value in arguments.items():
            if role := self.role(name):
                role.apply(value, request)
                request.lifted |= {n for n, each in enumerate(self.defaults) if each.is_lifted(name, value, role)}
            elif value is not None:
                raise Undecided(f"the capture does not show what {'.'.join(name)!r} selects")
        request.conditions += [Unanimous(d.tests, None) for n, d in enumerate(self.defaults) if n not in request.lifted]
        if request.end is not None:
            request.limit = max(request.end - request.offset, 0)
        if request.page and request.limit is None:
            raise Undecided("the capture does not show the size of a page")
        turns = any(isinstance(role, Direction) and role.alone for role in self.roles.values())
        if request.descending and not request.sort and not turns:
            raise Undecided("the capture shows a direction only beside a sort")
        return request

    def lifts(self, name: Name, text: str) -> bool:
        return any((name, text) in each.lifts for each in self.defaults)

    def page(self, source: Source, request: Request) -> Page:
        pages = (self._page(source, request, order) for order in self._orders(request))
        page = next(pages)
        if any([e.key for e in rival.entities] != [e.key for e in page.entities] for rival in pages):
            raise Undecided("the orders that fit the capture disagree about this list")
        return page

    def _orders(self, request: Request) -> Iterator[Order]:
        if not request.sort:
            yield from self.orders
            return
        ties = (self.ties or self.orders[0]).keys
        downs = [term.descending != request.descending for term in request.sort]
        for places, (fold, nulls) in product(product(*(term.places for term in request.sort)), self.collations):
            keys = (SortKey.at(place, down, nulls != down, fold) for place, down in zip(places, downs, strict=True))
            yield Order((*(evolve(key, numeric=key.place in self.fields.numerals) for key in keys), *ties))

    def _page(self, source: Source, request: Request, order: Order) -> Page:
        own = order.keys[: len(request.sort)] if request.sort else order.keys
        keys = tuple(dict.fromkeys([*(key.place for key in own), (self.id_field,)]))
        page = Page((), 0, lambda: source.entities(order), source, request, keys=keys)
        page.start = request.offset + (request.page or 0) * (request.limit or 0)
        if request.conditions or request.sort:
            sorted_on = tuple(place for term in request.sort for place in term.places)
            page.total, page.matches = source.sifted([*request.conditions, Known(sorted_on)], order)
        else:
            page.total = source.count()
        if request.descending and not request.sort:
            page.total, page.matches = all_of([*page.matches()][::-1])
        if request.anchor:
            page.start += _anchored([*page.matches()], *request.anchor, order, keys)
        stop = None if request.limit is None else page.start + request.limit
        page.entities = list(islice(page.matches(), page.start, stop))
        return page

    def parameters(self) -> list[str]:
        """The names that a URL's query may hold."""
        heads = (each.before.partition(".")[0] for each in self.skeletons if "." in each.before)
        return [name for name in dict.fromkeys([*(name[0] for name in self.roles), *heads]) if name]

    def describe(self) -> dict[str, Json]:
        tests = (test for each in self.defaults for test in each.tests)
        return {
            "parameters": {".".join(name): role.describe() for name, role in self.roles.items()},
            "defaults": {".".join(map(str, test.place)): test.constant for test in tests if test.operator == "eq"},
            "default_filter": ", and ".join(map(str, self.defaults)) or None,
            "order": str(self.orders[0]),
            "record_ordinals": list(self.ordinals),
        }


def _anchored(matches: list[Entity], values: list[Json], inclusive: bool, order: Order, keys: tuple[Place, ...]) -> int:
    """Where a cursor's entity stands. One that is gone is placed by the cursor's values, if they say enough."""
    for index, entity in enumerate(matches):
        if entity.id == as_text(values[-1]) and (len(values) < len(keys) or _holds(entity, keys, values)):
            return index + (not inclusive)
    if len(values) < len(keys) or not order.keys or any(len(place) > 1 for place in keys) or not matches:
        raise Undecided("the cursor names no entity of this list")
    fields: Object = {}
    for place, value in zip(keys, values[-len(keys) :], strict=True):
        whole = type(matches[0].fields.get(name := str(place[0]))) is int and as_text(value).isdecimal()
        fields = replace_at(fields, (name,), int(value) if whole else value)
    own = Order((*(key for key in order.keys if key.place in keys), SortKey.at(keys[-1])))
    ghost = own.key(evolve(matches[0], fields=fields))
    return sum(own.key(entity) < ghost for entity in matches)


def _holds(entity: Entity, keys: tuple[Place, ...], values: list[Json]) -> bool:
    held = (next(iter(reach(entity.fields, place)), None) for place in keys)
    return list(map(as_text, held)) == list(map(as_text, values[-len(keys) :]))
