"""Telling a value that the application drew from one that it was bound to give, with only one run to go by."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from email.utils import parsedate_to_datetime
from typing import Final

from rea_sim.events.recorded import Record
from rea_sim.values import pointers, tokens, words
from rea_sim.values.clocks import ClockFormat, Timestamp, timestamp
from rea_sim.values.json import Json, as_text, dumps, is_key

_HTTP_DATE: Final = r"[A-Z][a-z]{2}, [0-9]{2} [A-Z][a-z]{2} [0-9]{4} [0-9:]{8} GMT"
_ISO_TIME: Final = r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9:]{8}(?:\.[0-9]+)?(?:Z|[+-][0-9]{2}:?[0-9]{2})?"
_PIECE: Final = re.compile(rf"({tokens.UUID.pattern}|{_ISO_TIME}|{_HTTP_DATE}|%[0-9A-F]{{2}}|[A-Za-z0-9]+)")
_TOKEN: Final = re.compile(r"[A-Za-z0-9_-]+={0,2}")
_CHANGE_OF_CLASS: Final = re.compile(r"(?=[a-z][A-Z]|[A-Z]{2}[a-z]|[A-Za-z][0-9]|[0-9][A-Za-z])")
_SHORTEST_RANDOM: Final = 12


def pieces(text: str) -> list[str]:
    """A text cut so that each id or clock within it is one piece. They join to give it back."""
    return _PIECE.split(text)


def spelled_in(value: Json) -> Iterator[str]:
    """Each scalar and member name within a value, and the pieces of each."""
    for pointer, member in pointers.walk(value):
        for scalar in (*pointer[-1:], member) if pointer and type(pointer[-1]) is str else (member,):
            if type(scalar) is str:
                yield scalar
                yield from pieces(scalar)[1::2]
            elif type(scalar) in (int, float):
                yield as_text(scalar)


def clock(value: Json) -> Timestamp | None:
    """Besides what the simulator can write, this knows fractional and digit-string epochs, and HTTP dates."""
    if type(value) is float and abs(value) < 1 << 63:
        return timestamp(int(value))
    if tokens.is_digits(value):
        return timestamp(int(value))
    if type(value) is str and value.endswith(" GMT") and re.fullmatch(_HTTP_DATE, value):
        try:
            return Timestamp(parsedate_to_datetime(value).timestamp(), ClockFormat(" ", zone="GMT"))
        except ValueError:
            return None
    return timestamp(value)


def is_random(text: str) -> bool:
    """A UUID, or a run whose cases and digits alternate more than those of words and numbers do."""
    if tokens.is_uuid(text):
        return True
    return is_token(text) and len(_CHANGE_OF_CLASS.findall(text)) >= (3 if text.isalnum() else 6)


def is_token(text: str) -> bool:
    return len(text) >= _SHORTEST_RANDOM and _TOKEN.fullmatch(text) is not None


def same_form(left: str, right: str) -> bool:
    if left.isdecimal() and right.isdecimal():
        return True
    alike = len(left) == len(right) and tokens.is_uuid(left) == tokens.is_uuid(right)
    return alike and all(_TOKEN.fullmatch(text) for text in (left, right))


def identity_name(value: Json) -> str | None:
    """The member that holds an object's id, if it has one that an application would generate."""
    names = [name for name in value if is_id_name(name) and is_key(value[name])] if type(value) is dict else []
    return names[0] if names else None


def is_id_name(name: str) -> bool:
    return name.lower() in words.IDENTITY_NAMES[:4]


def shuffled_members(records: Iterable[Record]) -> frozenset[str]:
    """The names of string arrays that one entity showed in two orders, neither of which a client had sent."""
    orders: dict[tuple[str, str, tuple[str, ...]], set[tuple[str, ...]]] = defaultdict(set)
    sent: set[bytes] = set()
    for record in records:
        sent.update(dumps(value) for _, value in pointers.walk(record.request.value) if type(value) is list)
        for _, holder in pointers.walk(record.response.value):
            if identity := identity_name(holder):
                for name, member in holder.items():
                    if type(member) is list and all(type(e) is str for e in member) and dumps(member) not in sent:
                        orders[name, as_text(holder[identity]), tuple(sorted(member))].add(tuple(member))
    return frozenset(name for (name, _, _), seen in orders.items() if len(seen) > 1)
