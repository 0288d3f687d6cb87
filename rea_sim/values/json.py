"""JSON values: parsing and writing without losing digits, kinds, equality and differences."""

import json
import math
import re
from collections.abc import Collection, Iterator
from decimal import Decimal
from enum import Enum
from typing import Any, Final, TypeAlias

import orjson

from rea_sim.values.unknown import Unknown

Json: TypeAlias = Any
Object: TypeAlias = dict[str, Any]

MAX_DEPTH: Final = 64
BACKSLASH: Final = ord("\\")
"""Looking for one byte is ten times as fast as looking for the escape that it begins."""


class _Absent(Enum):
    ABSENT = "absent"

    def __repr__(self) -> str:
        return "<absent>"


ABSENT: Final[Any] = _Absent.ABSENT
"""No value at all, as opposed to null."""


class Inexact(float):
    """A number whose decimal value a float cannot hold. It is written back as read, and never enters the state."""

    text: str

    def __new__(cls, text: str) -> "Inexact":
        number = super().__new__(cls, text)
        number.text = text
        return number

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Inexact, (self.text,)


_SPACE: Final = b" \t\r\n"
# orjson rounds long numbers silently, so text that may hold one goes to the standard parser, unless it reads back.
_LONG_NUMBER = re.compile(rb"[:,\[]\s*-?[0-9](?:[0-9.]{15}|[0-9.]*[eE])")


def parse(text: str | bytes) -> Json:
    """The value of a JSON text. Raises ValueError for anything else, NaN and runaway nesting included."""
    data = text.encode("utf-8", "surrogatepass") if isinstance(text, str) else text
    try:
        value = orjson.loads(data)
        written = orjson.dumps(value)
        if written == data or written.replace(b" ", b"") == data.translate(None, _SPACE):
            return value
        if not _LONG_NUMBER.search(b":" + data):
            return value
    except (orjson.JSONDecodeError, TypeError):
        pass  # Lone surrogates are JSON, though orjson rejects them.
    try:
        return json.loads(data.decode("utf-8", "surrogatepass"), parse_float=_decimal, parse_constant=_no_constant)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def _decimal(text: str) -> float:
    number = float(text)
    try:
        exact = math.isfinite(number) and Decimal(repr(number)) == Decimal(text)
    except ArithmeticError:
        exact = False
    return number if exact else Inexact(text)


def _no_constant(name: str) -> float:
    raise ValueError(f"{name} is not JSON")


def dumps(value: Json, sort: bool = False) -> bytes:
    """Compact UTF-8 JSON. Lone surrogates are escaped and every digit is kept."""
    try:
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS) if sort else orjson.dumps(value)
    except TypeError:
        return "".join(_pieces(value, sort)).encode("utf-8", "backslashreplace")


def _pieces(value: Json, sort: bool) -> Iterator[str]:
    if isinstance(value, dict):
        yield "{"
        for index, name in enumerate(sorted(value) if sort else value):
            yield f"{',' if index else ''}{json.dumps(name, ensure_ascii=False)}:"
            yield from _pieces(value[name], sort)
        yield "}"
    elif isinstance(value, list | tuple):
        yield "["
        for index, element in enumerate(value):
            yield "," if index else ""
            yield from _pieces(element, sort)
        yield "]"
    elif type(value) is Unknown:
        yield from _pieces(None if value.plausible is ABSENT else value.plausible, sort)
    else:
        yield value.text if isinstance(value, Inexact) else json.dumps(value, ensure_ascii=False)


def show(value: Json, limit: int = 120) -> str:
    """A value as JSON text for a message, cut to `limit` characters."""
    text = "nothing" if value is ABSENT else dumps(value).decode()
    return text if len(text) <= limit else text[: limit - 1] + "…"


_SHARED: Final = frozenset({str, int, float, bool, type(None)})


def clone(value: Json) -> Json:
    """A copy that shares nothing mutable with `value`."""
    if isinstance(value, dict):
        return {name: member if type(member) in _SHARED else clone(member) for name, member in value.items()}
    if isinstance(value, list | tuple):
        return [element if type(element) in _SHARED else clone(element) for element in value]
    return value


_KINDS: Final[dict[type, str]] = {
    type(None): "null",
    bool: "boolean",
    int: "number",
    float: "number",
    Inexact: "number",
    str: "string",
    list: "array",
    dict: "object",
}


def kind(value: Json) -> str:
    """The JSON type's name, or `absent`."""
    return _KINDS.get(type(value), "absent")


def types_of(kinds: Collection[str]) -> list[type]:
    """The Python types of the values of some JSON types, or of all when none is named."""
    return [sort for sort, name in _KINDS.items() if name in kinds or not kinds]


def is_key(value: Json) -> bool:
    """Whether a value can identify something: a string or an integer."""
    return type(value) is int or (type(value) is str and value != "")


def is_empty(value: Json) -> bool:
    return value is None or value is ABSENT or (type(value) in (str, list, dict) and not value)


def as_text(value: Json) -> str:
    """A scalar as a URL would spell it."""
    if type(value) is str:
        return value
    return str(value) if type(value) is int else show(value, 1 << 30)


def equal(left: Json, right: Json) -> bool:
    """Equality as JSON has it: member order aside, and `true` is not `1`."""
    if left is right:
        return True
    if left != right:
        return False
    if type(left) is dict:
        return dumps(left) == dumps(right) or all(equal(member, right[name]) for name, member in left.items())
    if type(left) is list:
        return dumps(left) == dumps(right) or all(map(equal, left, right))
    return (type(left) is bool) == (type(right) is bool)


def differences(left: Json, right: Json, at: tuple[str | int, ...] = ()) -> Iterator[tuple[Any, Json, Json]]:
    """Each deepest pointer at which two values differ, with both sides."""
    if equal(left, right):
        return
    if type(left) is dict and type(right) is dict:
        for name in {**left, **right}:
            yield from differences(left.get(name, ABSENT), right.get(name, ABSENT), (*at, name))
    elif type(left) is list and type(right) is list and len(left) == len(right):
        for index, pair in enumerate(zip(left, right, strict=True)):
            yield from differences(*pair, (*at, index))
    else:
        yield at, left, right


_ALWAYS_ADMISSIBLE: Final = frozenset({str, int, bool, type(None)})


Fault: TypeAlias = tuple[tuple[str | int, ...], str]


def is_flat(value: Json) -> bool:
    """Whether a JSON value is an object of plain scalars. Most bodies and many entities are, and need no search."""
    if type(value) is not dict:
        return False
    for member in value.values():
        if type(member) not in _ALWAYS_ADMISSIBLE:
            return False
    return "__proto__" not in value


def inadmissible(value: Json, depth: int = MAX_DEPTH) -> Fault | None:
    """Where and why a value may not enter the state, or None when it may."""
    if (sort := type(value)) is dict and depth:
        for name, member in value.items():
            if type(name) is not str or name == "__proto__":
                return (str(name),), f"is a member named {name!r}"
            if type(member) not in _ALWAYS_ADMISSIBLE and (fault := inadmissible(member, depth - 1)):
                return (name, *fault[0]), fault[1]
        return None
    if sort is list and depth:
        for index, member in enumerate(value):
            if type(member) not in _ALWAYS_ADMISSIBLE and (fault := inadmissible(member, depth - 1)):
                return (index, *fault[0]), fault[1]
        return None
    if sort is dict or sort is list:
        return (), f"nests deeper than {MAX_DEPTH} levels"
    if sort is Unknown:
        return None if value.plausible is ABSENT else inadmissible(value.plausible, depth)
    if sort is Inexact or (sort is float and not math.isfinite(value)):
        return (), "is a number that cannot be stored exactly"
    return None if sort in _KINDS else ((), f"is a {sort.__name__}, which is not JSON")
