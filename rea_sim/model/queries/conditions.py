"""Conditions on entities: the tests behind filters, and text search."""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from attrs import frozen

from rea_sim.errors import Refused
from rea_sim.model.order import comparable
from rea_sim.model.rules.base import named
from rea_sim.model.state import ASIDE
from rea_sim.values.clocks import instant_of
from rea_sim.values.json import Json, Object, as_text, is_empty, show
from rea_sim.values.knowledge import need_known
from rea_sim.values.pointers import EACH, Pointer, each_at, generalised, leaves

Condition: TypeAlias = Callable[[Object], bool]


class Undecided(Refused):
    """The hypotheses that fit the capture disagree about this call."""


def _listed(value: Json) -> list[str]:
    return [as_text(element) for element in value] if type(value) is list else as_text(value).split(",")


def _equals(held: list[Json], value: Json) -> bool:
    if type(value) is list:
        raise Undecided(f"the capture shows this filter with one value, not with {show(value)}")
    return as_text(value) in map(as_text, held)


def _contains(held: list[Json], value: Json) -> bool:
    needle = as_text(value).strip("*%").casefold()
    return any(type(text) is str and needle in text.casefold() for text in held)


def _ranged(compare: Callable[[Any, Any], bool]) -> Callable[[list[Json], Json], bool]:
    def test(held: list[Json], value: Json) -> bool:
        if len(held) != 1 or held[0] is None:
            raise Undecided("the capture does not show whether a range keeps an entity that lacks the field")
        if type(held[0]) is not str:
            try:
                return compare(float(held[0]), float(value))
            except (TypeError, ValueError):
                raise Undecided(f"the capture shows no range over {show(value)}") from None
        if (left := instant_of(held[0])) is not None and (right := instant_of(value)) is not None:
            return compare(left, right)
        return compare(comparable(held[0]), comparable(as_text(value)))

    return test


OPERATORS: dict[str, Callable[[list[Json], Json], bool]] = {
    "eq": _equals,
    "ne": lambda held, value: not _equals(held, value),
    "in": lambda held, value: not set(_listed(value)).isdisjoint(map(as_text, held)),
    "all": lambda held, value: set(_listed(value)) <= set(map(as_text, held)),
    "contains": _contains,
    "gte": _ranged(operator.ge),
    "gt": _ranged(operator.gt),
    "lte": _ranged(operator.le),
    "lt": _ranged(operator.lt),
    "set": lambda held, value: any(not is_empty(found) and bool(found) for found in held),
    "unset": lambda held, value: not any(not is_empty(found) and bool(found) for found in held),
}


@frozen
class Test:
    pointer: Pointer
    operator: str
    must_hold: bool = False
    """The capture never showed the field, so nothing is known of an entity that lacks it."""

    def passes(self, fields: Object, value: Json) -> bool:
        if self.must_hold and self.pointer[0] not in fields:
            raise Undecided(
                f"the capture does not show how a filter on {named(self.pointer)} treats an entity without it"
            )
        if self.operator == "eq" and EACH in self.pointer and type(value) is str and "," in value:
            raise Undecided("the capture does not show whether several values must all match, or any")
        held = each_at(fields, self.pointer)
        need_known(held or fields.get(str(self.pointer[0])), "this filter")
        if held and type(held[0]) in (list, dict) and self.operator not in ("set", "unset"):
            raise Undecided(f"the capture shows no filter on {named(self.pointer)} as a whole")
        if not held and self.operator in ("eq", "ne") and len(self.pointer) == 1 and as_text(value) in ("false", "0"):
            raise Undecided(f"the capture does not show whether a missing {named(self.pointer)} counts as {value}")
        return OPERATORS[self.operator](held, value)

    def __str__(self) -> str:
        return f"{named(self.pointer)} {self.operator}"


def unanimous(tests: tuple[Test, ...], value: Json) -> Condition:
    def condition(fields: Object) -> bool:
        verdict = tests[0].passes(fields, value)
        if any(test.passes(fields, value) != verdict for test in tests[1:]):
            raise Undecided(f"the capture does not show which of {', '.join(map(str, tests))} this filter tests")
        return verdict

    return condition


def places_holding(fields: Object, text: str) -> frozenset[Pointer]:
    """Where in an entity a search for the text could find it."""
    needle = text.casefold()
    return frozenset(
        generalised(pointer)
        for pointer, value in leaves(fields)
        if type(value) is str and needle in value.casefold() and str(pointer[0])[:1] != ASIDE
    )
