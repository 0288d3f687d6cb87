"""Noise: the parts of a request that do not change its answer, such as a cache buster, a signature or a password."""

import math
from collections.abc import Mapping

from attrs import Factory, evolve, frozen

from rea_sim.model.tools import Call, Tool
from rea_sim.values import words
from rea_sim.values.clocks import instant_of
from rea_sim.values.json import ABSENT, Json
from rea_sim.values.pointers import Pointer, at, replace_at


@frozen
class Ignored:
    """The values under which a place in a request is noise."""

    only: str | None = None
    """The one value that every call sent."""
    since: float = -math.inf
    """Where calls sent the time of day, an earlier time may be a bound, and is not noise."""
    instead: Json = ABSENT
    """What takes the place of a credential. It must be sent, but any will do."""
    names_members: bool = False
    """It lists the members of the call's body, and says no more than they do."""

    def covers(self, value: Json, body: Json = ABSENT) -> bool:
        if self.names_members:
            return lists_members(value, body)
        if self.only is not None:
            return bool(value == self.only)
        if self.instead is not ABSENT:
            return value not in (ABSENT, None, "")
        return value is not ABSENT and ((sent := instant_sent(value)) is None or sent >= self.since)


@frozen
class Noise:
    parameters: dict[str, dict[str, Ignored]] = Factory(dict)
    """By tool, and then by name in the query."""
    members: dict[str, dict[Pointer, Ignored]] = Factory(dict)
    """By procedure or tool, and then by place in the body. Only a read has any."""

    def removed(self, call: Call) -> Call:
        """The call without its noise, or the call itself if it has none."""
        if call.query and (ignored := self.parameters.get(call.tool.name)):
            query = tuple((n, v) for n, v in call.query if not (n in ignored and ignored[n].covers(v, call.body)))
            call = call if query == call.query else evolve(call, query=query)
        if members := self.members.get(family(call.tool)):
            call = _without_members(call, members)
        return call


def _without_members(call: Call, members: Mapping[Pointer, Ignored]) -> Call:
    for pointer, ignored in members.items():
        if ignored.covers(sent := at(call.body, pointer)) and sent != ignored.instead:
            call = evolve(call, body=replace_at(call.body, pointer, ignored.instead))
    return call


def lists_members(text: Json, body: Json) -> bool:
    """Whether a text names just the members that a body sends, as an update mask does."""
    named = set(map(words.squashed, text.split(","))) if type(text) is str else set()
    return type(body) is dict and named == set(map(words.squashed, body))


def family(tool: Tool) -> str:
    """The variants of a procedure are called under one name."""
    return tool.procedure or tool.name


def instant_sent(value: Json) -> float | None:
    """A query spells a number as text."""
    is_number = type(value) is str and value.isascii() and value.isdigit() and len(value) < 20
    return instant_of(int(value) if is_number else value)
