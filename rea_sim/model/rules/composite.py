"""Rules made of other rules: text, objects, arrays, sums and cases."""

import math
import operator
from collections.abc import Callable
from functools import partial

from attrs import evolve, frozen

from rea_sim.errors import Refused
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.rules.generated import Unique
from rea_sim.values.json import ABSENT, Json, as_text, equal, is_empty, is_key, show
from rea_sim.values.pointers import Pointer, at, leaves, replace_at

_DECIMALS = 9
"""Arithmetic keeps this many, so that 0.1 and 0.2 make 0.3."""


@frozen
class Template(Rule):
    parts: tuple[str | Rule, ...]
    escaped: bool = False
    """The text is itself JSON, so what goes into it is escaped."""
    name = "template"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        pieces: list[str] = []
        length = 0
        for part in self.parts:
            if isinstance(part, Rule):
                value = part.value(scope, self._seen(part, seen, length))
                if not is_key(value) and value != "":
                    return ABSENT
                part = show(as_text(value), 1 << 30)[1:-1] if self.escaped else as_text(value)
            pieces.append(part)
            length += len(part)
        return "".join(pieces)

    @staticmethod
    def _seen(part: Rule, text: Json, start: int) -> Json:
        """What a recorded text has where a generated part stands."""
        return text[start : start + len(part.example)] if isinstance(part, Unique) and type(text) is str else ABSENT

    def describe(self) -> str:
        return " + ".join(part.describe() if isinstance(part, Rule) else show(part, 60) for part in self.parts)


@frozen
class Patched(Rule):
    """A recorded object or array, with a rule at each place that varies."""

    base: Json
    places: tuple[tuple[Pointer, Rule], ...]
    name = "structure"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        built = self.base
        for pointer, rule in self.places:
            built = replace_at(built, pointer, rule.result(scope, at(seen, pointer)))
        return built

    def describe(self) -> str:
        varying = "; ".join(f"{'/'.join(map(str, where)) or 'it'} is {rule.describe()}" for where, rule in self.places)
        return f"as recorded, but {varying}" if varying else "as recorded"


@frozen
class Overlaid(Rule):
    """An object that a rule gives, with rules of their own for some members."""

    base: Rule
    members: tuple[tuple[str, Rule], ...]
    name = "structure"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        built = self.base.value(scope)
        for name, rule in self.members:
            built = replace_at(built, (name,), rule.result(scope, at(seen, (name,))))
        return built

    def describe(self) -> str:
        return f"{self.base.describe()}, but " + "; ".join(
            f"{name} is {rule.describe()}" for name, rule in self.members
        )


@frozen
class Rekeyed(Rule):
    """A recorded object, with one member's name given by a rule."""

    base: Json
    member: str
    key: Rule
    name = "structure"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        return {as_text(self.key.value(scope)) if n == self.member else n: v for n, v in self.base.items()}

    def describe(self) -> str:
        return f"as recorded, under {self.key.describe()}"


def aligned(elements: list[Json], seen: list[Json]) -> list[int]:
    """For each element, the index of the recorded one that it most resembles."""
    free = {index: [value for _, value in leaves(candidate)] for index, candidate in enumerate(seen)}
    chosen = []
    for element in elements:
        own = [value for _, value in leaves(element)]
        chosen.append(max(free, key=lambda index: (sum(value in free[index] for value in own), -index)))
        del free[chosen[-1]]
    return chosen


@frozen
class Each(Rule):
    source: Rule
    rule: Rule
    unordered: bool = False
    """The application returns the elements in any order."""
    name = "each"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        elements = self.source.value(scope)
        if type(elements) is not list:
            return ABSENT
        recorded = type(seen) is list and len(seen) == len(elements)
        places = aligned(elements, seen) if recorded and self.unordered else range(len(elements))
        built: list[Json] = [None] * len(elements)
        for position, (element, place) in enumerate(zip(elements, places, strict=True)):
            within = evolve(scope, element=element, position=position)
            built[place] = self.rule.result(within, seen[place] if recorded else ABSENT)
            if built[place] is ABSENT:
                raise Refused(f"the capture shows no element of {self.source.describe()} like {show(element)}")
        return built

    def describe(self) -> str:
        return f"for each of {self.source.describe()}: {self.rule.describe()}"


def _arithmetic(operation: Callable[[Json, Json], Json]) -> Callable[[Json, Json], Json]:
    def apply(left: Json, right: Json) -> Json:
        if type(left) not in (int, float) or type(right) not in (int, float):
            return ABSENT
        result = operation(left, right)
        return round(result, _DECIMALS) if type(result) is float else result

    return apply


def _product(left: Json, right: Json) -> Json:
    """An integer stays one, as an amount in cents does."""
    return math.floor(left * right + 0.5) if type(left) is int else left * right


def _merge(left: Json, right: Json) -> Json:
    return {**(left if type(left) is dict else {}), **right} if type(right) is dict else ABSENT


def _deep_merge(left: Json, right: Json, null_removes: bool = False) -> Json:
    """With `null_removes`, a JSON merge patch."""
    if type(right) is not dict:
        return right
    merged = dict(left) if type(left) is dict else {}
    for name, value in right.items():
        merged[name] = _deep_merge(merged.get(name), value, null_removes)
        if value is None and null_removes:
            del merged[name]
    return merged


def _array(value: Json) -> list[Json]:
    return value if type(value) is list else [] if value is None or value is ABSENT else [value]


def _union(left: Json, right: Json) -> Json:
    if right is ABSENT:
        return ABSENT
    joined = list(_array(left))
    for element in _array(right):
        joined += [element] * (element not in joined)
    return joined


def _without(left: Json, right: Json) -> Json:
    if right is ABSENT:
        return ABSENT
    if type(left) is dict:
        return {name: value for name, value in left.items() if name not in _array(right)}
    return [element for element in _array(left) if element not in _array(right)]


OPERATORS: dict[str, Callable[[Json, Json], Json]] = {
    "plus": _arithmetic(operator.add),
    "minus": _arithmetic(operator.sub),
    "times": _arithmetic(_product),
    "merged with": _merge,
    "deeply merged with": _deep_merge,
    "patched with": partial(_deep_merge, null_removes=True),
    "joined with": _union,
    "followed by": lambda left, right: ABSENT if right is ABSENT else [*_array(left), *_array(right)],
    "without": _without,
}


@frozen
class Combined(Rule):
    left: Rule
    operator: str
    right: Rule
    name = "combined"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        return OPERATORS[self.operator](self.left.value(scope), self.right.value(scope))

    def describe(self) -> str:
        return f"{self.left.describe()} {self.operator} {self.right.describe()}"


@frozen
class Agreed(Rule):
    """A rule that others fit the capture as well as. A call that they would answer differently is declined."""

    rule: Rule
    rivals: tuple[Rule, ...]
    name = "agreed"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        value = self.rule.value(scope, seen)
        for rival in self.rivals:
            if (other := rival.value(scope, seen)) is not ABSENT and not equal(other, value):
                either = f"{self.rule.describe()} or {rival.describe()}"
                raise Refused(f"the capture does not show whether {scope.field!r} is {either}, and here they differ")
        return value

    def describe(self) -> str:
        return f"{self.rule.describe()}, where that is also {' and '.join(rival.describe() for rival in self.rivals)}"


@frozen
class Fallback(Rule):
    """The first rule's value, unless that is null or absent."""

    first: Rule
    second: Rule
    name = "fallback"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        value = self.first.value(scope, seen)
        return self.second.value(scope, seen) if value is None or value is ABSENT else value

    def describe(self) -> str:
        return f"{self.first.describe()}, else {self.second.describe()}"


@frozen
class IsSet(Rule):
    operand: Rule
    name = "is-set"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        return not is_empty(self.operand.value(scope))

    def describe(self) -> str:
        return f"whether {self.operand.describe()} is set"


@frozen
class Case(Rule):
    subject: Rule
    cases: tuple[tuple[Json, Rule], ...]
    name = "case"

    def branch(self, scope: Scope) -> Rule:
        subject = self.subject.value(scope)
        for value, rule in self.cases:
            if equal(value, subject):
                return rule
        raise Refused(
            f"the capture does not show what {scope.field!r} becomes when {self.subject.describe()} "
            f"is {show(subject)}; it shows {', '.join(show(value) for value, _ in self.cases)}"
        )

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        return self.branch(scope).value(scope, seen)

    def describe(self) -> str:
        branches = "; ".join(f"{show(value)}: {rule.describe()}" for value, rule in self.cases)
        return f"by {self.subject.describe()} ({branches})"


@frozen
class Declined(Rule):
    """A case in which the hypotheses that fit the capture disagree."""

    why: str
    name = "declined"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        raise Refused(self.why)

    def describe(self) -> str:
        return "declined"


@frozen
class Preferring(Rule):
    """The first rule's value, unless that is absent."""

    first: Rule
    second: Rule
    name = "own-value"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        value = self.first.value(scope, seen)
        return self.second.value(scope, seen) if value is ABSENT else value

    def describe(self) -> str:
        return f"{self.first.describe()}, or without that {self.second.describe()}"
