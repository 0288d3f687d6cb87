"""Rules for values that the application makes up: clocks, sequences, UUIDs and tokens."""

import math

from attrs import frozen

from rea_sim.errors import Refused
from rea_sim.model.derived import derived
from rea_sim.model.generators import mark_name
from rea_sim.model.rules.base import Rule, Scope, named
from rea_sim.values import tokens
from rea_sim.values.clocks import ClockFormat, timestamp
from rea_sim.values.json import ABSENT, Json
from rea_sim.values.pointers import Pointer, at, generalised, leaves, replace_at

CLOCK_WINDOW = 600
"""How far, in seconds, a recorded timestamp may lie from its call and still be the application's clock."""

_ATTEMPTS = range(1000)


@frozen
class Clock(Rule):
    format: ClockFormat
    name = "clock"
    generates = True

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        if seen is not ABSENT and self._is_now(scope, seen):
            return seen
        return scope.draws.now(self.format)

    def _is_now(self, scope: Scope, seen: Json) -> bool:
        now, moment = scope.draws.instant, timestamp(seen)
        if not (moment and moment.format.resembles(self.format) and abs(moment.instant - now) <= CLOCK_WINDOW):
            return False
        return not (seen == scope.before.get(scope.field) and moment.instant < math.floor(now))

    def describe(self) -> str:
        return f"the time of the write, as {self.format}"


@frozen
class NestedClock(Rule):
    """The object that the entity holds, with the write's clock in some members."""

    clocks: tuple[tuple[Pointer, Clock], ...]
    name = "nested-clock"
    generates = True

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        held = scope.before.get(scope.field)
        if type(held) is not dict:
            raise Refused(f"this write stamps the object in {scope.field!r}, and the entity holds none")
        for pointer, clock in self.clocks:
            held = replace_at(held, pointer, clock.value(scope, at(seen, pointer)))
            scope.draws.estimated.append(at(held, pointer))  # Some applications answer one instant and store another.
        return held

    def describe(self) -> str:
        return "as held, with the time of the write in " + ", ".join(named(pointer) for pointer, _ in self.clocks)


@frozen
class Sequence(Rule):
    example: Json
    per_collection: bool
    identity: bool = False
    """Applications skip ids, so any recorded one is taken."""
    floor: int = 0
    """A value that the application had already passed, though no read showed it."""
    name = "sequence"
    generates = True

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        collection = scope.collection if self.per_collection else None
        if seen is ABSENT or (number := self._taken(scope, collection, seen)) is None:
            highest = scope.state.highest(scope.type, collection, scope.field, ever=True) or 0
            number = (highest if highest > self.floor else self.floor) + 1
            seen = tokens.spell_like(number, self.example)
        marks, name = scope.draws.marks, mark_name(scope.type, collection, scope.field)
        if name not in marks or number > marks[name]:
            marks[name] = number
        return seen

    def _taken(self, scope: Scope, collection: str | None, seen: Json) -> int | None:
        """The number that a recorded value spells, if the application may have counted to it."""
        number = tokens.sequence_value(seen) if type(seen) is type(self.example) else None
        if number is None or self.identity:
            return number
        highest = scope.state.highest(scope.type, collection, scope.field, ever=False)
        return number if seen == tokens.spell_like((highest or 0) + 1, self.example) else None

    def describe(self) -> str:
        return f"the next number in its {'collection' if self.per_collection else 'type'}"


@frozen
class NextWithin(Rule):
    """A sequence that starts again for each value of another field, such as a parent's id."""

    group: str
    first: int
    name = "sequence"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        siblings = scope.state.having(scope.type, (self.group,), scope.fields.get(self.group))
        numbers = (number for entity in siblings if type(number := entity.fields.get(scope.field)) is int)
        return max(numbers, default=self.first - 1) + 1

    def describe(self) -> str:
        return f"the next number among those with its `{self.group}`"


@frozen
class Unique(Rule):
    """A UUID, or a token of the example's form."""

    example: str
    timed: bool = False
    """The token begins with the time, so later ones sort after earlier ones."""
    _is_uuid: bool = derived(lambda self: tokens.is_uuid(self.example))
    name = "unique"
    generates = True

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        if seen is not ABSENT and self.has_form(seen) and seen != scope.before.get(scope.field):
            return seen
        make = tokens.uuid_from if self._is_uuid else tokens.token_from
        for _ in _ATTEMPTS:
            made = make(scope.draws.seed(scope.field), self.example)
            if self.timed:
                made = tokens.with_time(made, scope.draws.instant)
            if not scope.state.having(scope.type, (scope.field,), made):
                return made
        raise Refused(f"every {scope.field!r} of the recorded form is taken", "resource_constraint")

    def has_form(self, value: Json) -> bool:
        if self._is_uuid:
            return tokens.is_uuid(value)
        return type(value) is str and len(value) == len(self.example)

    def describe(self) -> str:
        return "a new UUID" if self._is_uuid else f"a new token of {len(self.example)} characters"


@frozen
class Renewed(Rule):
    """The held value, with a new UUID at each of some pointers."""

    pointers: tuple[Pointer, ...]
    name = "renewed"
    generates = True

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        renewed = held = scope.before.get(scope.field, ABSENT)
        for pointer, old in leaves(held):
            if tokens.is_uuid(old) and generalised(pointer) in self.pointers:
                renewed = replace_at(renewed, pointer, self._replacement(scope, old, at(seen, pointer)))
        return renewed

    @staticmethod
    def _replacement(scope: Scope, old: str, seen: Json) -> str:
        renewals = scope.draws.renewals
        if old.lower() not in renewals:
            fresh = tokens.is_uuid(seen) and seen.lower() not in (old.lower(), *renewals.values())
            renewals[old.lower()] = seen.lower() if fresh else tokens.uuid_from(scope.draws.seed("renewed"))
        new = renewals[old.lower()]
        if type(seen) is str and seen.lower() == new:
            return seen
        return new.upper() if old.isupper() else new

    def describe(self) -> str:
        return "as held, with new UUIDs at " + ", ".join(map(named, self.pointers))
