"""Roles: what one argument of a list does. A new kind of parameter is one class here, and one proposer."""

import re
from typing import NamedTuple

from attrs import Factory, define, frozen

from rea_sim.model.places import Lookup, Place, dotted, reach
from rea_sim.model.queries.conditions import Test, Unanimous, Undecided, listed, places_holding
from rea_sim.model.queries.fields import Fields, Manner, licensed
from rea_sim.model.queries.syntax import DIRECTIONS, Arguments, opened, sort_terms
from rea_sim.model.state import Condition
from rea_sim.values import words
from rea_sim.values.json import Json, Object, as_text, show
from rea_sim.values.knowledge import need_known
from rea_sim.values.pointers import Pointer, leaves
from rea_sim.values.tokens import is_digits


class Term(NamedTuple):
    """One key of a sort."""

    places: tuple[Place, ...]
    """Every place that fits the capture."""
    descending: bool = False


@define
class Request:
    """What a call's arguments add up to."""

    given: Arguments = Factory(dict)
    fields: Fields = Factory(Fields)
    lookup: Lookup | None = None
    conditions: list[Condition] = Factory(list)
    lifted: frozenset[int] = frozenset()
    """Which of the list's default filters the call lifts."""
    sort: list[Term] = Factory(list)
    descending: bool = False
    limit: int | None = None
    truncates: bool = True
    """False when no recording shows the limit cutting a list short."""
    offset: int = 0
    page: int | None = None
    """Counted from zero."""
    end: int | None = None
    anchor: tuple[list[Json], bool] | None = None
    """The values of a cursor, an id last, and whether the page begins with that entity rather than after it."""
    selected: frozenset[str] | None = None
    variant: tuple[str, ...] = ()


class Role:
    """Subclasses are frozen attrs classes."""

    __slots__ = ()

    def takes(self, value: Json) -> bool:
        """False for a value that lies outside the role, so that only a recording of it can answer."""
        return True

    def apply(self, value: Json, request: Request) -> None:
        """Raises Undecided for a value whose meaning the capture does not show."""
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError


def count(value: Json) -> int:
    if not is_digits(as_text(value)) or len(as_text(value)) > 9:
        raise Undecided(f"the capture does not show what the application makes of {show(value)} as a count")
    return int(value)


def cursor_values(cursor: Json, encoded: bool) -> list[Json]:
    """What a cursor holds, in the order in which it is written."""
    if (inner := opened(cursor) if encoded else cursor) is None:
        raise Undecided(f"{show(cursor)} is not a cursor of this list")
    if encoded and type(inner) is str:
        return [*re.split("[:|]", inner)]
    return [value for _, value in sorted(leaves(inner), key=lambda leaf: [str(step) for step in leaf[0]])] or [None]


@frozen
class Limit(Role):
    proven: bool
    sizes: tuple[tuple[str, int | None], ...] = ()
    """Values such as 0 and -1, each with the size that a recording shows it to mean."""

    def apply(self, value: Json, request: Request) -> None:
        if (text := as_text(value)) in dict(self.sizes):
            request.limit = dict(self.sizes)[text]
        elif count(value) == 0:
            raise Undecided("the capture does not show whether a size of zero means nothing or everything")
        else:
            request.limit, request.truncates = count(value), self.proven

    def describe(self) -> str:
        return "the page size"


@frozen
class Offset(Role):
    proven: bool
    shift: int = 0
    encoded: bool = False

    def takes(self, value: Json) -> bool:
        return not self.encoded or opened(value) is not None

    def apply(self, value: Json, request: Request) -> None:
        request.offset = count(cursor_values(value, True)[-1] if self.encoded else value) + self.shift
        if request.offset < 0 or (request.offset and not self.proven):
            raise Undecided("the capture does not show this list from there")

    def describe(self) -> str:
        return "where the page begins"


@frozen
class PageNumber(Role):
    first: int

    def apply(self, value: Json, request: Request) -> None:
        if count(value) < self.first:
            raise Undecided(f"the capture shows no page before {self.first}")
        request.page = count(value) - self.first

    def describe(self) -> str:
        return f"the page, from {self.first}"


@frozen
class End(Role):
    proven: bool

    def apply(self, value: Json, request: Request) -> None:
        request.end, request.truncates = count(value), self.proven

    def describe(self) -> str:
        return "where the page ends"


@frozen
class Anchor(Role):
    """A cursor that names an entity: by its id, or by its sort values and its id."""

    encoded: bool
    inclusive: bool

    def apply(self, value: Json, request: Request) -> None:
        request.anchor = cursor_values(value, self.encoded), self.inclusive

    def describe(self) -> str:
        return f"the entity {'at' if self.inclusive else 'after'} which the page begins"


@frozen
class Sort(Role):
    manners: frozenset[Manner]
    """The recorded ways of naming a field."""
    styles: frozenset[str]
    """The recorded ways of writing a direction. Where there is none, a minus sign can only mean one thing."""
    aliases: tuple[tuple[str, Term | None], ...] = ()
    """Recorded names that are no field's, each with the order that it gave, if any explains it."""

    def takes(self, value: Json) -> bool:
        return all(dict(self.aliases).get(name, True) for name, _, _ in sort_terms(value) or ())

    def apply(self, value: Json, request: Request) -> None:
        for name, descending, style in sort_terms(value) or [("", False, "")]:
            term, place = dict(self.aliases).get(name), request.fields.find(name)
            if not term and place and licensed(name, place, self.manners):
                term = Term((place,))
            if not term or (style and style not in (self.styles - {""} or {"-"})):
                raise Undecided(f"the capture shows no sort like {show(value)}")
            request.sort.append(Term(term.places, term.descending != descending))

    def describe(self) -> str:
        return "the sort"


@frozen
class Direction(Role):
    """Of the sort that the call asks for; with `place`, of a sort by that."""

    flag: bool | None = None
    """Where it is given as true or false: the one that descends."""
    place: Place = ()
    alone: bool = False
    """Whether a recording shows it turning the default order round."""

    def apply(self, value: Json, request: Request) -> None:
        known = (
            {**DIRECTIONS, "1": False, "-1": True} if self.flag is None else {"true": self.flag, "false": not self.flag}
        )
        if (descending := known.get(as_text(value).lower())) is None:
            raise Undecided(f"the capture shows no direction like {show(value)}")
        if self.place:
            request.sort.append(Term((self.place,), descending))
        else:
            request.descending = descending

    def describe(self) -> str:
        return f"sorts by `{dotted(self.place)}`" if self.place else "the direction of the sort"


@frozen
class Filter(Role):
    tests: tuple[Test, ...]
    """Every test of a value that fits the capture. Empty when only the cases are known."""
    cases: tuple[tuple[str, tuple[Test, ...] | None], ...] = ()
    """Values that are words for tests of their own, as in `is:unread`; for none, as `all` is; or for None, unknown."""
    keywords: frozenset[str] = frozenset()
    """The only other values that it is known to take, if it takes just a few words."""

    def takes(self, value: Json) -> bool:
        return dict(self.cases).get(as_text(value), self.tests or None) is not None

    def apply(self, value: Json, request: Request) -> None:
        if (text := as_text(value)) in dict(self.cases):
            tests = dict(self.cases)[text]
        elif value in ("", [], None) or text.lower() in words.EVERYTHING:
            raise Undecided(f"the capture does not show whether {show(value)} selects nothing or everything")
        elif self.keywords and not self.keywords.issuperset(listed(value)):
            tests = None
        else:
            tests = self.tests or None
        if tests is None:
            raise Undecided(f"the capture does not show what {show(value)} selects")
        if tests:
            request.conditions.append(Unanimous(tests, value, request.lookup))

    @property
    def is_inert(self) -> bool:
        return not self.tests and not any(tests for _, tests in self.cases)

    def describe(self) -> str:
        own = [f"filters on {' or '.join(map(str, self.tests))}"] if self.tests else []
        cases = [f"{word}: {tests[0]}" for word, tests in self.cases if tests]
        idle = any(tests is not None for _, tests in self.cases)
        return "; ".join([*own, *cases]) or ("changes nothing" if idle else "not learned")


@frozen
class Search(Role):
    searched: tuple[frozenset[Pointer], ...]
    """Sets of places, of each of which the search reads at least one."""
    passed_over: frozenset[Pointer]

    def apply(self, value: Json, request: Request) -> None:
        if type(value) is list:
            raise Undecided(f"the capture shows a search for one text, not for {show(value)}")
        if value != "":
            request.conditions.append(_Finding(self, as_text(value)))

    def describe(self) -> str:
        places = sorted({f"`{dotted(place)}`" for searched in self.searched for place in searched})
        return f"searches {', '.join(places) or 'all text'}"


@frozen
class _Finding:
    search: Search
    text: str

    def __call__(self, fields: Object) -> bool:
        searched, passed_over, text = self.search.searched, self.search.passed_over, self.text
        need_known([reach(fields, place) for each in searched for place in each], "this search")
        places = places_holding(fields, text) - passed_over
        if places and not any(each <= places for each in searched):
            raise Undecided(f"the capture does not show whether the search reads `{dotted(min(places, key=str))}`")
        if not places and " " in text and all(places_holding(fields, word) - passed_over for word in text.split()):
            raise Undecided("the capture does not show whether the search looks for a phrase or for its words")
        return bool(places)


@frozen
class Select(Role):
    always: frozenset[str]

    def apply(self, value: Json, request: Request) -> None:
        if not all(name.replace("_", "").isalnum() for name in listed(value)):
            raise Undecided(f"the capture shows only plain field names here, not {show(value)}")
        request.selected = self.always.union(listed(value))

    def describe(self) -> str:
        return "the fields to show"


@frozen
class Variant(Role):
    """Asks for another shape."""

    name: str

    def apply(self, value: Json, request: Request) -> None:
        request.variant = tuple(sorted((*request.variant, f"{self.name}={as_text(value)}")))

    def describe(self) -> str:
        return "asks for other fields"


@frozen
class Ignored(Role):
    def apply(self, value: Json, request: Request) -> None:
        pass

    def describe(self) -> str:
        return "changes nothing"
