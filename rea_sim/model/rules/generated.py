"""Rules for values that the application makes up: clocks, sequences, UUIDs and tokens."""

import math
import re

from attrs import frozen

from rea_sim.errors import Refused
from rea_sim.model.derived import derived
from rea_sim.model.generators import mark_name
from rea_sim.model.rules.base import Rule, Scope, named
from rea_sim.values import tokens
from rea_sim.values.clocks import ClockFormat, instant_of, timestamp
from rea_sim.values.json import ABSENT, Json, kind, show
from rea_sim.values.pointers import Pointer, at, generalised, leaves, replace_at

CLOCK_WINDOW = 600
"""How far, in seconds, a recorded timestamp may lie from its call and still be the application's clock."""

_ATTEMPTS = range(1000)
_CALL_SECONDS = 5
_LONGEST_SPAN = 10**10
_HASHED = re.compile(r"()([0-9]{1,9})([-_.:][0-9A-Za-z]{8,})")
_COUNTED = re.compile(r"(|.{0,11}[^0-9])([1-9][0-9]{0,8}|0)([^0-9]{0,2})")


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
        now, moment = scope.draws.instant + self.format.shift, timestamp(seen)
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
    prefix: str = ""
    """The text before the number."""
    name = "sequence"
    generates = True

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        collection = scope.collection if self.per_collection else None
        if seen is ABSENT or (number := self._taken(scope, collection, seen)) is None:
            highest = scope.state.highest(scope.type, collection, scope.field, ever=True) or 0
            number = (highest if highest > self.floor else self.floor) + 1
            while self.prefix and scope.state.having(scope.type, (scope.field,), self._spelled(number)):
                number += 1
            seen = self._spelled(number)
        marks, name = scope.draws.marks, mark_name(scope.type, collection, scope.field)
        if name not in marks or number > marks[name]:
            marks[name] = number
        return seen

    def _spelled(self, number: int) -> Json:
        spelled = tokens.spell_like(number, self.example)
        return self.prefix + spelled if self.prefix else spelled

    def _taken(self, scope: Scope, collection: str | None, seen: Json) -> int | None:
        """The number that a recorded value spells, if the application may have counted to it."""
        if type(seen) is not type(self.example):
            return None
        number = tokens.sequence_value(seen.removeprefix(self.prefix) if self.prefix else seen)
        if number is None or self.identity:
            return number
        highest = scope.state.highest(scope.type, collection, scope.field, ever=False)
        if scope.draws.is_recorded and highest is not None and number > highest and type(seen) is int:
            return number  # A call that the gate could not model may have used up those between.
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
class Revision(Rule):
    """A token around a number that is one more than in the held token, as in `v3` or `3-` and a hash."""

    example: str
    field: str
    name = "revision"
    generates = True

    @staticmethod
    def parts(value: Json) -> tuple[str, int, str] | None:
        """What stands before the number, the number, and what stands after it."""
        match = type(value) is str and (_HASHED.fullmatch(value) or _COUNTED.fullmatch(value))
        return (match[1], int(match[2]), match[3]) if match else None

    @property
    def is_exact(self) -> bool:
        return not _HASHED.fullmatch(self.example)

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        head, number, tail = self.parts(self.example) or ("", 0, "")
        if scope.before:
            if not (held := self.parts(scope.read(scope.before, (self.field,)))):
                raise Refused(f"this write counts on in {self.field!r}, and the entity holds no such token there")
            head, number = held[0], held[1] + 1
        if not self.is_exact:
            shown = self.parts(seen)
            drawn = tail[0] + tokens.token_from(scope.draws.seed(self.field), tail[1:])
            tail = shown[2] if shown and len(shown[2]) == len(tail) else drawn
        return f"{head}{number}{tail}"

    def describe(self) -> str:
        return f"a token like {show(self.example)}, whose number counts the entity's versions"


@frozen
class Later(Rule):
    """A time, some seconds after another."""

    start: Rule | None
    """None for the time of the write."""
    seconds: Rule
    example: Json
    name = "later"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        start = instant_of(self.start.value(scope)) if self.start else scope.draws.instant
        if start is None or type(seconds := self.seconds.value(scope)) is not int or abs(seconds) > _LONGEST_SPAN:
            raise Refused(f"the capture shows {scope.field!r} only as {self.describe()}")
        shown = instant_of(seen)
        if not self.start and shown is not None and abs(shown - start - seconds) <= _CALL_SECONDS:
            return seen
        moment = timestamp(self.example)
        return moment.format.write(start + seconds) if moment else ClockFormat().write(start + seconds)[:10]

    def describe(self) -> str:
        return (
            f"{self.start.describe() if self.start else 'the time of the write'} plus {self.seconds.describe()} seconds"
        )


@frozen
class Minted(Rule):
    """A value that differs in every response and means nothing to the state, such as a duration."""

    example: Json
    name = "minted"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        return seen if kind(seen) == kind(self.example) else self.example

    def describe(self) -> str:
        return f"{show(self.example)}, as recorded"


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
