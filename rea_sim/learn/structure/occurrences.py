"""Occurrences: where each value stands in the arguments and the results of calls."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from rea_sim.learn.structure.manifest import Manifest
from rea_sim.model.operations import Operation
from rea_sim.model.tools import Tool
from rea_sim.values import paths
from rea_sim.values.json import Json, as_text, is_key
from rea_sim.values.pointers import Pointer, generalised, leaves

SAMPLE = 200
"""How many of a tool's recordings are searched for its structure."""

Side = Literal["path", "argument", "result"]
Column = Mapping[str, int]
"""Values as text, each with the step at which a read first showed it."""


class Place(NamedTuple):
    """One position in the calls of one tool."""

    tool: Tool
    side: Side
    pointer: Pointer
    steps: dict[str, int]
    """The values that stood there, each with the last step at which it did."""


def pattern_of(template: str) -> tuple[str, ...]:
    return paths.split(paths.pattern(template))


class Occurrences:
    """The values that calls passed, and those that writes answered with and had not been sent."""

    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self._places: dict[str, list[Place]] = {}
        self._below: dict[tuple[str, ...], list[Tool]] = defaultdict(list)
        for tool in manifest.tools.values():
            pattern = pattern_of(tool.template)
            for depth in range(len(pattern) + 1):
                self._below[pattern[:depth]].append(tool)

    def below(self, template: str) -> list[Tool]:
        """The tools at a path, or under it."""
        return self._below.get(pattern_of(template), [])

    def places(self, tool: Tool) -> list[Place]:
        if tool.name not in self._places:
            found: dict[tuple[Side, Pointer], dict[str, int]] = defaultdict(dict)
            for record in self.manifest.successes(tool)[:SAMPLE]:
                for side, pointer, text in self._values(tool, record):
                    found[side, pointer][text] = self.manifest.step[record.ordinal]
            self._places[tool.name] = [Place(tool, *where, steps) for where, steps in found.items()]
        return self._places[tool.name]

    def _values(self, tool: Tool, record: Operation) -> Iterator[tuple[Side, Pointer, str]]:
        values = map(paths.decoded, self.manifest.calls[record.ordinal].values)
        positions = paths.parameter_positions(tool.template)
        given: list[tuple[Side, Pointer, str]] = [("path", (n,), v) for n, v in zip(positions, values, strict=True)]
        if tool.writes:
            given += [("argument", ("?", name), value) for name, value in record.query]
            given += [("argument", *found) for found in _scalars(record.request.value)]
            sent = {(pointer[-1:], text) for _, pointer, text in given}
            answered = _scalars(record.response.value)
            yield from (("result", pointer, text) for pointer, text in answered if (pointer[-1:], text) not in sent)
        yield from given

    def around(self, collection: str) -> list[Place]:
        """The places that may name an entity of a collection: the next segment of a path, and the arguments and
        results of the writes at the collection's path or one word past it."""
        depth, found = len(paths.split(collection)), []
        for tool in self.below(collection):
            rest = tool.segments[depth:]
            if rest and paths.is_parameter(rest[0]):
                found += [place for place in self.places(tool) if place.side == "path" and place.pointer == (depth,)]
            elif len(rest) < 2 and tool.writes:
                found += [place for place in self.places(tool) if place.side != "path"]
        return found


def _scalars(body: Json) -> Iterator[tuple[Pointer, str]]:
    return ((generalised(pointer), as_text(value)) for pointer, value in leaves(body) if is_key(value))


class Flow:
    """The values that passed through some places. All segments of paths count as one place."""

    def __init__(self, places: Iterable[Place]) -> None:
        self._held: dict[object, dict[str, int]] = defaultdict(dict)
        self._holders: dict[tuple[Side, str], set[object]] = defaultdict(set)
        for place in places:
            where = "path" if place.side == "path" else (place.tool.name, place.side, place.pointer)
            self._held[where].update(place.steps)
            for text in place.steps:
                self._holders[place.side, text].add(where)

    def of(self, side: Side, column: Column) -> int:
        """How many of a column's values flowed through places on one side, counting only the places that mostly hold
        them. An argument names what was shown before; a write's result, what is shown after."""
        shared: dict[object, set[str]] = defaultdict(set)
        for text, shown in column.items():
            for where in self._holders.get((side, text), ()):
                if _is_in_order(side, shown, self._held[where][text]):
                    shared[where].add(text)
        mostly = (texts for where, texts in shared.items() if 2 * len(texts) > len(self._held[where]))
        return len({text for texts in mostly for text in texts})


def _is_in_order(side: Side, shown: int, step: int) -> bool:
    return side == "path" or (shown < step) == (side == "argument")
