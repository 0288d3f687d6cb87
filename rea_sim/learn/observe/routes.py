"""The collections and items that reads showed, and those among them that a write's path passes through."""

from typing import NamedTuple

from attrs import evolve

from rea_sim.learn.structure.extraction import Extraction
from rea_sim.learn.structure.outlets import own_route
from rea_sim.model.tools import Tool
from rea_sim.model.types import Route
from rea_sim.values import paths, words


class Passage(NamedTuple):
    """A route with which a path begins, and the segments that follow it."""

    route: Route
    rest: tuple[str, ...]


class Routes:
    def __init__(self, extraction: Extraction) -> None:
        self.collections: dict[str, Route] = {}
        """By path pattern."""
        self.items: dict[str, Route] = {}
        """By path pattern."""
        for outlet in extraction.schema.outlets():
            if outlet.kind == "list" and outlet.route.is_located and not outlet.route.arguments:
                self.collections.setdefault(paths.pattern(outlet.path), outlet.route)
            elif outlet.kind == "item" and not outlet.route.arguments:
                self.items[paths.pattern(outlet.tool.template)] = outlet.route
        # Every type has a collection, and every collection has items, whether or not the capture read them.
        for template in extraction.schema.types:
            self.collections.setdefault(paths.pattern(template), own_route(template, keyed=False))
        for pattern, route in self.collections.items():
            self.items.setdefault(pattern.rstrip("/") + "/{}", evolve(route, key_from=pattern.count("{}")))
        self._in_any_version = {paths.unversioned(pattern): route for pattern, route in reversed(self.items.items())}
        self._alike = {_singular(pattern): route for pattern, route in reversed(self.collections.items())}

    def collections_along(self, tool: Tool) -> list[Passage]:
        """The longest first. A collection's name may be written in the singular or in the plural."""
        found = (
            (self.collections.get(pattern) or self._alike.get(_singular(pattern)), rest)
            for pattern, rest in _cuts(tool)
        )
        return [Passage(route, rest) for route, rest in found if route]

    def items_along(self, tool: Tool) -> list[Passage]:
        """The longest first."""
        found = ((self.item(pattern), rest) for pattern, rest in _cuts(tool))
        return [Passage(route, rest) for route, rest in found if route]

    def item(self, pattern: str) -> Route | None:
        return self.items.get(pattern) or self._in_any_version.get(paths.unversioned(pattern))


def _cuts(tool: Tool) -> list[tuple[str, tuple[str, ...]]]:
    segments = tool.segments
    return [(paths.pattern(paths.join(segments[:n])), segments[n:]) for n in reversed(range(len(segments) + 1))]


def _singular(pattern: str) -> str:
    parent, _, name = pattern.rpartition("/")
    return f"{parent}/{words.singular(name)}"


def affinity(template: str, type: str) -> int:
    """How many words a type's name has, if the literals of a path hold them all. Else 0."""
    noun = set(words.stems("".join(_literals(type)[-1:])))
    return len(noun) if noun.issubset(words.stems(" ".join(_literals(template)))) else 0


def _literals(template: str) -> list[str]:
    return [segment for segment in paths.split(template) if not paths.is_parameter(segment)]
