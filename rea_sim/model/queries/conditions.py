"""Conditions on entities: the tests behind filters, and text search."""

import operator
import re
from collections.abc import Callable
from typing import Any, TypeAlias

from attrs import field, frozen

from rea_sim.errors import Refused
from rea_sim.model.order import comparable
from rea_sim.model.places import Lookup, Place, Referent, dotted, reach
from rea_sim.model.state import ASIDE
from rea_sim.values.clocks import instant_of
from rea_sim.values.json import ABSENT, Json, Object, as_text, dumps, is_empty, show
from rea_sim.values.knowledge import need_known, plausible
from rea_sim.values.pointers import EACH, Pointer, generalised, leaves

_Operator: TypeAlias = Callable[[list[Json], Json], bool]

_NUMBER = re.compile(r"-?[0-9]{1,18}(\.[0-9]+)?")


class Undecided(Refused):
    """The hypotheses that fit the capture disagree about this call."""


def listed(value: Json) -> list[str]:
    return [as_text(element) for element in value] if type(value) is list else as_text(value).split(",")


def _one(value: Json) -> str:
    if type(value) is list:
        raise Undecided(f"the capture shows this filter with one value, not with {show(value)}")
    return as_text(value)


def _equals(held: list[Json], value: Json) -> bool:
    text = _one(value)
    number = float(text) if _NUMBER.fullmatch(text) else None
    return any(as_text(each) == text or (type(each) is float and each == number) for each in held)


def _within(held: list[Json], value: Json) -> bool:
    return not set(listed(value)).isdisjoint(map(as_text, held))


def _textual(test: Callable[[str, str], bool], fold: bool = True) -> _Operator:
    def matches(held: list[Json], value: Json) -> bool:
        asked = _one(value).casefold() if fold else _one(value)
        return any(type(text) is str and test(text.casefold() if fold else text, asked) for text in held)

    return matches


def _like(text: str, pattern: str) -> bool:
    first, *rest = re.split("[%*]", pattern)
    position = len(first) if text.startswith(first) else -1
    for part in rest[:-1]:
        position = text.find(part, position) + len(part) if position >= 0 and part in text[position:] else -1
    return position >= 0 and text[position:].endswith(rest[-1]) if rest else text == first


def _ranged(compare: Callable[[Any, Any], bool], lacking: bool | None = None) -> _Operator:
    def test(held: list[Json], value: Json) -> bool:
        if len(held) != 1 or held[0] is None:
            if lacking is None or len(held) > 1:
                raise Undecided("the capture does not show whether a range keeps an entity that lacks the field")
            return lacking
        own, asked = as_text(held[0]), _one(value)
        if _NUMBER.fullmatch(own) and _NUMBER.fullmatch(asked):
            return compare(float(own), float(asked))
        if (left := instant_of(held[0])) is not None and (right := instant_of(value)) is not None:
            return compare(left, right)
        if type(held[0]) is not str or left is not None or _NUMBER.fullmatch(asked):
            raise Undecided(f"the capture shows no range over {show(value)}")
        return compare(comparable(own), comparable(asked))

    return test


def _is_set(held: list[Json], value: Json) -> bool:
    if (asked := _one(value).lower()) not in ("true", "false", "1", "0"):
        raise Undecided(f"the capture shows this filter only as true or false, not as {show(value)}")
    return any(not is_empty(each) and each is not False for each in held) == (asked in ("true", "1"))


_RANGES = {"gte": operator.ge, "gt": operator.gt, "lte": operator.le, "lt": operator.lt}
OPERATORS: dict[str, _Operator] = {
    "eq": _equals,
    "in": _within,
    "all": lambda held, value: set(listed(value)) <= set(map(as_text, held)),
    "ne": lambda held, value: not _equals(held, value),
    "not in": lambda held, value: not _within(held, value),
    "eq, in any case": _textual(operator.eq),
    "contains": _textual(operator.contains),
    "contains, with wildcards": _textual(lambda text, asked: _like(text, f"*{asked}*")),
    "contains, in this case": _textual(operator.contains, fold=False),
    "like": _textual(_like),
    "begins": _textual(str.startswith),
    "ends": _textual(str.endswith),
    **{name: _ranged(compare) for name, compare in _RANGES.items()},
    **{f"{name}, if held": _ranged(compare, False) for name, compare in _RANGES.items()},
    **{f"{name}, or not held": _ranged(compare, True) for name, compare in _RANGES.items()},
    "set": _is_set,
    "unset": lambda held, value: not _is_set(held, value),
}


@frozen
class Test:
    place: Place
    operator: str
    constant: Json = ABSENT
    """What it compares with, when the call's value is only a word for the test."""
    must_hold: bool = False
    """The capture never showed the field, so nothing is known of an entity that lacks it."""

    def passes(self, fields: Object, value: Json, lookup: Lookup | None = None) -> bool:
        value = value if self.constant is ABSENT else self.constant
        need_known(held := reach(fields, self.place, lookup), "this filter")
        if self.operator in ("set", "unset"):
            return OPERATORS[self.operator](held, value)
        if held and type(held[0]) in (list, dict):
            raise Undecided(f"the capture shows no filter on `{dotted(self.place)}` as a whole")
        falsy = self.operator in ("eq", "ne") and EACH not in self.place and as_text(value) in ("false", "0", "null")
        if not held and (self.must_hold or falsy):
            raise Undecided(
                f"the capture does not show how this filter treats an entity without `{dotted(self.place)}`"
            )
        return OPERATORS[self.operator](held, value)

    def __str__(self) -> str:
        return f"`{dotted(self.place)}` {self.operator}" + (
            "" if self.constant is ABSENT else f" {show(self.constant)}"
        )


@frozen
class Unanimous:
    """The condition that rival tests agree on."""

    tests: tuple[Test, ...]
    value: Json = field(eq=dumps)
    lookup: Lookup | None = field(default=None, eq=False)

    def __call__(self, fields: Object) -> bool:
        verdict = self.tests[0].passes(fields, self.value, self.lookup)
        if any(test.passes(fields, self.value, self.lookup) != verdict for test in self.tests[1:]):
            rivals = "; ".join(map(str, self.tests))
            raise Undecided(f"the capture does not show which of {rivals} this filter tests")
        return verdict

    @property
    def looks_up(self) -> bool:
        """Whether it reads other entities."""
        return any(isinstance(step, Referent) for test in self.tests for step in test.place)

    @property
    def hint(self) -> tuple[tuple[Pointer, str], ...]:
        """Where every test is an equality: each place, with each text that could pass there."""
        found = []
        for test in self.tests:
            value = self.value if test.constant is ABSENT else test.constant
            pointer = tuple(step for step in test.place if isinstance(step, str | int))
            is_equality = test.operator in ("in", "all") or (test.operator == "eq" and type(value) is not list)
            if not is_equality or pointer != test.place:
                return ()
            found += [(pointer, text) for text in (as_text(value), *listed(value))]
        return tuple(dict.fromkeys(found))


@frozen
class Known:
    """The condition of a sort, which no mode bases on a guess."""

    places: tuple[Place, ...]

    def __call__(self, fields: Object) -> bool:
        need_known([reach(fields, place) for place in self.places], "this sort")
        return True


def places_holding(fields: Object, text: str) -> frozenset[Pointer]:
    """Where in an entity a search for the text could find it."""
    needle = text.casefold()
    return frozenset(
        generalised(pointer)
        for pointer, value in leaves(plausible(fields))
        if type(value) is str and needle in value.casefold() and str(pointer[0])[:1] != ASIDE
    )
