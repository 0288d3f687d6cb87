"""Roles: what one argument of a list does. A new kind of parameter is one class here, and one proposer."""

from attrs import Factory, define, frozen

from rea_sim.model.queries.conditions import Condition, Test, Undecided, places_holding, unanimous
from rea_sim.model.queries.syntax import sort_terms
from rea_sim.model.rules.base import named
from rea_sim.values import words
from rea_sim.values.json import Json, Object, as_text, show
from rea_sim.values.pointers import Pointer
from rea_sim.values.tokens import is_digits


@define
class Request:
    """What a call's arguments add up to."""

    conditions: list[Condition] = Factory(list)
    sort: list[tuple[str, bool]] = Factory(list)
    descending: bool = False
    limit: int | None = None
    truncates: bool = True
    """False when no recording shows the limit cutting a list short."""
    offset: int = 0
    page: int | None = None
    """Counted from zero."""
    end: int | None = None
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


@frozen
class Limit(Role):
    proven: bool
    unbounded: tuple[str, ...] = ()
    """Values, such as 0, under which a recording listed everything."""

    def apply(self, value: Json, request: Request) -> None:
        if as_text(value) in self.unbounded:
            request.limit = None
        elif count(value) == 0:
            raise Undecided("the capture does not show whether a size of zero means nothing or everything")
        else:
            request.limit, request.truncates = count(value), self.proven

    def describe(self) -> str:
        return "the page size"


@frozen
class Offset(Role):
    proven: bool

    def apply(self, value: Json, request: Request) -> None:
        request.offset = count(value)
        if request.offset and not self.proven:
            raise Undecided("the capture shows this list only from its start")

    def describe(self) -> str:
        return "how many to skip"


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
class Sort(Role):
    fields: Object
    """The field that each usable name sorts by."""
    styles: frozenset[str]
    """The recorded ways of writing a direction."""
    unexplained: frozenset[str] = frozenset()
    """Recorded names that stand for no field."""

    def takes(self, value: Json) -> bool:
        return self.unexplained.isdisjoint(name for name, _, _ in sort_terms(value) or ())

    def apply(self, value: Json, request: Request) -> None:
        for name, descending, style in sort_terms(value) or [("", False, "")]:
            if name not in self.fields or (style and style not in self.styles):
                raise Undecided(f"the capture shows no sort like {show(value)}")
            request.sort.append((self.fields[name], descending))

    def describe(self) -> str:
        return "the sort"


@frozen
class Direction(Role):
    def apply(self, value: Json, request: Request) -> None:
        if as_text(value).lower() not in ("asc", "desc"):
            raise Undecided(f"the capture shows no direction like {show(value)}")
        request.descending = value.lower() == "desc"

    def describe(self) -> str:
        return "the direction of the sort"


@frozen
class Filter(Role):
    tests: tuple[Test, ...]
    """Every test that fits the capture."""
    everything: frozenset[str] = frozenset()
    """Values that switch the filter off."""

    def apply(self, value: Json, request: Request) -> None:
        if as_text(value) in self.everything:
            return
        if value in ("", []) or as_text(value) in words.EVERYTHING:
            raise Undecided(f"the capture does not show whether {show(value)} selects nothing or everything")
        request.conditions.append(unanimous(self.tests, value))

    def describe(self) -> str:
        return "filters on " + " or ".join(map(str, self.tests))


@frozen
class Flags(Role):
    """Each value is a word for a condition, as in `is:unread`."""

    tests: tuple[tuple[str, tuple[Test, ...]], ...]

    def apply(self, value: Json, request: Request) -> None:
        if not (tests := dict(self.tests).get(as_text(value))):
            raise Undecided(f"the capture does not show what {show(value)} selects")
        request.conditions.append(unanimous(tests, value))

    def describe(self) -> str:
        return "; ".join(f"{word}: {tests[0]}" for word, tests in self.tests)


@frozen
class Search(Role):
    searched: tuple[frozenset[Pointer], ...]
    """Sets of places, of each of which the search reads at least one."""
    passed_over: frozenset[Pointer]

    def apply(self, value: Json, request: Request) -> None:
        def condition(fields: Object) -> bool:
            places = places_holding(fields, as_text(value)) - self.passed_over
            if places and not any(searched <= places for searched in self.searched):
                raise Undecided(f"the capture does not show whether the search reads {named(min(places, key=str))}")
            return bool(places)

        if value != "":
            request.conditions.append(condition)

    def describe(self) -> str:
        places = sorted({named(place) for searched in self.searched for place in searched})
        return f"searches {', '.join(places) or 'all text'}"


@frozen
class Select(Role):
    always: frozenset[str]

    def apply(self, value: Json, request: Request) -> None:
        names = as_text(value).split(",")
        if not all(name.replace("_", "").isalnum() for name in names):
            raise Undecided(f"the capture shows only plain field names here, not {show(value)}")
        request.selected = self.always.union(names)

    def describe(self) -> str:
        return "the fields to show"


@frozen
class Variant(Role):
    """Asks for another shape."""

    name: str

    def apply(self, value: Json, request: Request) -> None:
        request.variant += (f"{self.name}={as_text(value)}",)

    def describe(self) -> str:
        return "asks for other fields"


@frozen
class Inert(Role):
    values: frozenset[str] | None
    """None when any value is as good as another."""

    def apply(self, value: Json, request: Request) -> None:
        if self.values is not None and as_text(value) not in self.values:
            raise Undecided(f"the capture shows this argument only as {', '.join(sorted(self.values))}")

    def describe(self) -> str:
        return "changes nothing"
