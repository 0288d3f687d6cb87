"""Small functions of one value. A new transform is one entry in TRANSFORMS."""

import base64
import html
import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from attrs import frozen

from rea_sim.errors import Refused
from rea_sim.model.order import SortKey, comparable
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.values.clocks import ClockFormat, instant_of
from rea_sim.values.json import ABSENT, Json, Object, as_text, parse, show
from rea_sim.values.knowledge import plausible, unknowns
from rea_sim.values.tokens import is_digits, slug


def plain_text(markup: str) -> str:
    return html.unescape(re.sub(r"<[^<>]*>", "", markup)).strip()


def tags_of(markup: str) -> str:
    """The markup with a mark for each run of text."""
    return re.sub(r"(^|>)[^<>]+", r"\1…", markup)


class Function(NamedTuple):
    takes: tuple[type, ...]
    apply: Callable[[Json], Json]
    phrase: str


def _number(value: Json) -> Json:
    if type(value) is int:
        return value
    return parse(value) if _NUMBER.fullmatch(value) else int(value) if is_digits(value) else ABSENT


_NULL = type(None)
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,6})?")
_FLAGS = {"true": True, "false": False, "1": True, "0": False}

TRANSFORMS: dict[str, Function] = {
    "text": Function((str,), plain_text, "the text of {}, markup aside"),
    "trim": Function((str,), str.strip, "{} without outer spaces"),
    "lower": Function((str,), str.lower, "{} in lower case"),
    "slug": Function((str,), slug, "the slug of {}"),
    "upper": Function((str,), str.upper, "{} in upper case"),
    "capitalised": Function((str,), str.capitalize, "{} with a capital first letter"),
    "unprefixed": Function((str,), lambda text: text.lstrip("#@+/"), "{} without a leading sign"),
    "string": Function((int, float, bool, str), as_text, "{} as a string"),
    "integer": Function((str, int), _number, "{} as a number"),
    "bit": Function((bool,), int, "{} as 0 or 1"),
    "flag": Function((str, int), lambda value: _FLAGS.get(str(value), ABSENT), "{} as true or false"),
    "is-one": Function((int,), lambda number: number == 1, "whether {} is one"),
    "not": Function((bool,), lambda flag: not flag, "the opposite of {}"),
    "sorted": Function((list,), lambda array: sorted(array, key=comparable), "{}, sorted"),
    "names": Function((dict,), list, "the member names of {}, in order"),
    "keys": Function((dict,), sorted, "the member names of {}"),
    "first": Function((list, _NULL), lambda array: array[0] if array else None, "the first of {}"),
    "length": Function((list, str), len, "the length of {}"),
    "null-if-empty": Function((list, str, dict, _NULL), lambda value: value or None, "{}, or null when empty"),
    "absent-if-zero": Function(
        (bool, int, float, str, list, dict, _NULL), lambda value: value or ABSENT, "{}, left out when empty or zero"
    ),
    "empty-if-null": Function((list, _NULL), lambda array: array or [], "{}, or [] when null"),
}


@frozen
class Transform(Rule):
    function: str
    operand: Rule
    name = "transform"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        operand, function = self.operand.value(scope), TRANSFORMS[self.function]
        if type(operand) in function.takes:
            return function.apply(operand)
        return None if operand is None else ABSENT

    def describe(self) -> str:
        return TRANSFORMS[self.function].phrase.format(self.operand.describe())


@frozen
class Head(Rule):
    """The first characters of a text, as a short form of an id has them."""

    operand: Rule
    length: int
    name = "piece"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        return text[: self.length] if type(text := self.operand.value(scope)) is str else ABSENT

    def describe(self) -> str:
        return f"the first {self.length} characters of {self.operand.describe()}"


@frozen
class Piece(Rule):
    """What stands on one side of a separator in a text, as the domain does in an address."""

    operand: Rule
    separator: str
    which: str
    """`only`, `first` or `last`: the separator at which the text is cut."""
    side: str
    """`before` or `after`."""
    name = "piece"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        if type(text := self.operand.value(scope)) is not str:
            return ABSENT
        if not (count := text.count(self.separator)) or (count > 1 and self.which == "only"):
            raise Refused(f"the capture does not show how a text with {count} of {show(self.separator)} is cut")
        before, _, after = text.rpartition(self.separator) if self.which == "last" else text.partition(self.separator)
        return before if self.side == "before" else after

    def describe(self) -> str:
        return f"what stands {self.side} the {self.which} {show(self.separator)} in {self.operand.describe()}"


class Codec(NamedTuple):
    encode: Callable[[Json], Json]
    decode: Callable[[str], Json]
    """Raises ValueError."""

    def decoded(self, text: Json) -> Json:
        """ABSENT unless the text is exactly what encoding gives."""
        try:
            value = self.decode(text) if type(text) is str and len(text) > 1 else ABSENT
        except ValueError:
            return ABSENT
        return value if value is not ABSENT and self.encode(value) == text else ABSENT


def _base64(alphabet: bytes, padding: str) -> Codec:
    def encode(text: Json) -> Json:
        data = text.encode("utf-8", "replace") if type(text) is str else None
        return ABSENT if data is None else base64.b64encode(data, alphabet).decode().replace("=", padding)

    def decode(text: str) -> Json:
        plain = base64.b64decode(text + "=" * (-len(text) % 4), alphabet, validate=True).decode()
        return plain if len(plain) > 3 and plain.isprintable() else ABSENT

    return Codec(encode, decode)


def _json_text(**style: Any) -> Codec:
    def decode(text: str) -> Json:
        return parse(text) if text[0] in "[{" else ABSENT

    return Codec(lambda value: ABSENT if value is ABSENT else json.dumps(plausible(value), **style), decode)


CODECS = {
    "base64": _base64(b"+/", "="),
    "URL-safe base64": _base64(b"-_", ""),
    "compact JSON": _json_text(separators=(",", ":"), ensure_ascii=False),
    "JSON": _json_text(),
}


@frozen
class Encoded(Rule):
    codec: str
    operand: Rule
    name = "encoded"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        codec = CODECS[self.codec]
        value = self.operand.value(scope, codec.decoded(seen))
        scope.doubts += [found.cause for _, found in unknowns(value)]
        return None if value is None else codec.encode(value)

    def describe(self) -> str:
        return f"{self.operand.describe()}, as {self.codec}"


@frozen
class Reformatted(Rule):
    operand: Rule
    format: ClockFormat
    name = "clock-format"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        operand = self.operand.value(scope)
        return operand if (instant := instant_of(operand)) is None else self.format.write(instant)

    def describe(self) -> str:
        return f"{self.operand.describe()}, as {self.format}"


def narrowed(value: Json, outline: Json) -> Json:
    """`value` with only the members that the outline has. An outline of None keeps everything."""
    if outline is None:
        return value
    if type(value) is list:
        return [narrowed(element, outline) for element in value]
    if type(value) is dict:
        return {name: narrowed(member, outline[name]) for name, member in value.items() if name in outline}
    return value


def outline_of(values: list[Json]) -> Json:
    """The members that some values have, at every depth."""
    objects = [x for value in values for x in (value if type(value) is list else [value]) if type(x) is dict]
    names = dict.fromkeys(name for found in objects for name in found)
    return {name: outline_of([found[name] for found in objects if name in found]) for name in names} or None


def where_cut(outline: Object, whole: Json) -> Object:
    """The outline, but keeping all of each member from which nothing was cut: its names may be data, not fields."""
    inner = {name: whole.get(name) if type(whole) is dict else None for name in outline}
    return {
        name: None if own is None or inner[name] == own else where_cut(own, inner[name])
        for name, own in outline.items()
    }


@frozen
class Narrowed(Rule):
    operand: Rule
    outline: Json
    name = "narrowed"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        return narrowed(self.operand.value(scope), self.outline)

    def describe(self) -> str:
        return f"{self.operand.describe()}, with only {', '.join(self.outline or ())}"


@frozen
class SortedBy(Rule):
    """An array of objects, in the order of one of their members."""

    operand: Rule
    key: SortKey
    name = "sorted"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        array = self.operand.value(scope)
        if type(array) is not list or any(type(element) is not dict for element in array):
            return array
        return sorted(array, key=lambda element: self.key.of(element.get(self.key.field)))

    def describe(self) -> str:
        return f"{self.operand.describe()}, by {self.key}"
