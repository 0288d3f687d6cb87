"""Examples: the recordings that a query must reproduce, each with the state that it selected from."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from attrs import evolve, frozen

from rea_sim.errors import Refused
from rea_sim.learn.observe.affinity import is_blank, is_neutral, is_paging
from rea_sim.model.order import STATE_ORDER, Order
from rea_sim.model.places import Place, dotted
from rea_sim.model.queries.conditions import Test
from rea_sim.model.queries.fields import Fields
from rea_sim.model.queries.query import Page, Query, Source
from rea_sim.model.queries.syntax import Arguments, Name
from rea_sim.model.state import Entity, Key
from rea_sim.values import words
from rea_sim.values.json import Json, as_text
from rea_sim.values.pointers import EACH, Pointer, at, each_at
from rea_sim.values.tokens import is_digits

_FIRST_FEW = 16


class Frozen(Source):
    """A source at one moment of the survey, read once, with created entities ranked as the store would rank them."""

    is_live = False

    def __init__(self, source: Source, initial: int, first: bool) -> None:
        super().__init__(source.state, source.type, source.collection, source.conditions)
        self.held = [
            evolve(entity, rank=-entity.rank) if first and entity.rank > initial else entity
            for entity in source.entities()
        ]
        self._sorted: dict[Order, list[Entity]] = {}

    def entities(self, order: Order = STATE_ORDER) -> Iterator[Entity]:
        if order not in self._sorted:
            self._sorted[order] = sorted(self.held, key=order.key)
        return iter(self._sorted[order])

    def count(self) -> int:
        return len(self.held)


@frozen(eq=False, slots=False)
class Example:
    ordinal: int
    arguments: Arguments
    source: Source
    held: Sequence[Entity]
    listed: Sequence[Entity]
    shown: frozenset[str] = frozenset()
    variant: tuple[str, ...] = ()
    totals: tuple[int, ...] = ()
    """The counts of entities in its answer."""
    binding: bool = False
    """The state is known to hold all that it selected from, so a query that fails on it is wrong."""
    ordered: bool = True
    shows_new: bool = False
    """It lists an entity that the capture created."""

    @cached_property
    def keys(self) -> list[Key]:
        return [entity.key for entity in self.listed]

    @cached_property
    def unlisted(self) -> list[Entity]:
        listed = set(self.keys)
        return [entity for entity in self.held if entity.key not in listed]

    @cached_property
    def selecting(self) -> list[Name]:
        """The arguments that may have kept an entity off it. A size that it did not reach cannot."""
        rows = [entity.fields for entity in self.listed[:1]]

        def is_slack(text: str) -> bool:
            return text == "0" or (text.isdecimal() and len(text) < 10 and int(text) > len(self.listed))

        return [
            name
            for name, value in self.arguments.items()
            if (not is_slack(as_text(value)) if is_paging(name) else not is_neutral(name, value, rows))
        ]

    def left_out(self, query: Query, name: Name) -> list[Entity] | None:
        """The entities that this argument alone kept off the list, if that can be told."""
        if any(other != name for other in self.selecting):
            return None
        applied = [each.tests[0] for each in query.defaults if self.obeys(each.tests[0])]
        return [entity for entity in self.unlisted if all(admits(test, None, self, entity) for test in applied)]

    def obeys(self, test: Test) -> bool:
        return all(admits(test, None, self, entity) for entity in self.listed)


Uses = list[tuple[Example, Json]]
"""The recordings that gave an argument, each with the value that it gave."""


def telling(uses: Uses) -> Uses:
    return [(example, value) for example, value in uses if not is_blank(value)]


def admits(test: Test, value: Json, example: Example, entity: Entity) -> bool | None:
    """None when the test cannot tell."""
    try:
        return test.passes(entity.fields, value, example.source.lookup)
    except Refused:
        return None


def page_of(query: Query, example: Example) -> Page | None:
    """The page that a query selects for an example, if it is the recorded one."""
    try:
        page = query.page(example.source, query.request(example.arguments, example.source))
    except Refused:
        return None
    found = [entity.key for entity in page.entities]
    if found != example.keys if example.ordered else set(found) != set(example.keys):
        return None
    return page if {page.total, len(found), len(example.held)}.issuperset(example.totals) else None


def fields_of(places: Sequence[Pointer], entities: Sequence[Entity]) -> Fields:
    """A place goes by its whole path, and by each tail of it that no shallower place has taken."""
    named: dict[str, Place] = {}
    tails = [(place, place[n:]) for n in range(3) for place in places if EACH not in place[:n] and place[n:]]
    for place, tail in tails:
        if name := dotted(tail):
            named.setdefault(name, place)
            named.setdefault(words.squashed(name) or name, place)
    arrays = dict.fromkeys(place[:-2] for place in places if len(place) > 2 and place[-2] == EACH != place[-3])
    maps = {str(array[-1]): (array, *members) for array in arrays if (members := _map_members(array, entities))}
    numerals = (place for place in places if all(is_digits(at(entity.fields, place)) for entity in entities))
    return Fields(named, maps, frozenset(numerals))


def _map_members(array: Pointer, entities: Sequence[Entity]) -> tuple[str, str] | None:
    """An array stands for a map when its elements begin with a name, and another member holds their value."""
    elements = (each for entity in islice(entities, _FIRST_FEW) for each in each_at(entity.fields, (*array, EACH)))
    first = next(elements, None)
    if type(first) is not dict or len(first) < 2:
        return None
    key, value = sorted(first, key=lambda name: name in words.CLAUSE_VALUES)[0], [*first][1]
    value = next((name for name in first if name in words.CLAUSE_VALUES), value)
    return (key, value) if type(first[key]) is str else None


def spans(name: Name, fields: Fields) -> Iterator[tuple[str, str, str, Place]]:
    """Each stretch of an argument's name that names a place, the longest first, with what stands around it."""
    text = ".".join(name)[:200]
    marks = [(match.start(), match.end()) for match in words.WORD.finditer(text)][:_FIRST_FEW]
    ends = sorted({end + extra for _, end in marks for extra in (0, 1) if not extra or text[end : end + 1] == "_"})
    found = [(start, end) for start, _ in marks for end in ends if start < end]
    for start, end in sorted(found, key=lambda span: (text[span[0] : span[1]] not in fields.named, span[0] - span[1])):
        if place := fields.find(text[start:end]):
            yield text[:start], text[start:end], text[end:], place
