"""What a capture shows of headers: which carry data, how they follow an answer, and which choose one."""

import math
from collections.abc import Mapping
from email.utils import formatdate
from typing import Final

from attrs import Factory, frozen

from rea_sim.values.clocks import instant_of
from rea_sim.values.json import Json, as_text, is_key
from rea_sim.values.pointers import Pointer, at

ETAG: Final = "etag"
IF_MATCH: Final = "if-match"
IF_NONE_MATCH: Final = "if-none-match"
AS_PARAMETER: Final = "header:"
"""Begins the name of the query parameter that stands for a request header."""


@frozen
class HeaderRule:
    """A response header as fixed text, around one value of the body if there is a pointer."""

    name: str
    prefix: str
    pointer: Pointer | None = None
    suffix: str = ""
    is_date: bool = False
    only_if: tuple[Pointer, frozenset[str]] | None = None
    """The header is there only while a value of the body is one of these."""

    def value(self, body: Json) -> str | None:
        if self.only_if and as_text(at(body, self.only_if[0])) not in self.only_if[1]:
            return None
        if self.pointer is None:
            return self.prefix
        held = at(body, self.pointer)
        if self.is_date:
            return None if (instant := instant_of(held)) is None else formatdate(math.floor(instant), usegmt=True)
        return f"{self.prefix}{held}{self.suffix}" if is_key(held) else None


@frozen
class Tagging:
    """How a tool's answers get their entity tag."""

    rule: HeaderRule | None = None
    """Without one the tag is opaque, and only has to change when the answer does."""
    weak: bool = False
    shown: bool = True
    """False when the tag is only in the body, from where clients take it."""
    of_resource: bool = False
    """A write answers with the tag that a read then has, though their bodies differ."""


@frozen
class Precondition:
    """What a write does about `If-Match` and `If-None-Match`."""

    failed: int | None = None
    """The recording that answers when the condition is false."""
    missing: int | None = None
    """The recording that answers when there is no condition, if the application demands one."""
    ignored: bool = False
    """A call succeeded with a tag that was out of date."""


@frozen
class Headers:
    data: frozenset[str] = frozenset()
    """The response headers that a recorded answer keeps."""
    rules: dict[str, tuple[HeaderRule, ...]] = Factory(dict)
    """By tool, as are all the rest."""
    taggings: dict[str, Tagging] = Factory(dict)
    preconditions: dict[str, Precondition] = Factory(dict)
    selectors: dict[str, dict[str, str]] = Factory(dict)
    """The request headers that choose the answer, each with its usual value."""


def choice(name: str, value: str) -> str:
    """What a request header asks for. Of a list of preferences it is the first, and empty for "anything"."""
    if not name.startswith("accept"):
        return value.strip()
    first = value.partition(",")[0].partition(";q=")[0].strip().lower()
    return "" if first in ("*", "*/*") else first


def as_parameters(selectors: Mapping[str, str], sent: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    """A call's unusual choices. As query parameters they are learned, listed and declined like any other."""
    chosen = ((name, choice(name, sent.get(name, ""))) for name in selectors)
    return tuple((AS_PARAMETER + name, value) for name, value in chosen if value and value != selectors[name])


def matches(listed: str, tag: str) -> bool:
    """Whether a conditional header names a tag. Applications that issue weak tags take them for writes too."""
    return listed.strip() == "*" or _bare(tag) in map(_bare, (listed, *listed.split(",")))


def _bare(tag: str) -> str:
    return tag.strip().removeprefix("W/").strip('"')
