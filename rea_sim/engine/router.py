"""From a method and a path to a tool and its path values."""

from collections.abc import Iterable, Mapping

from rea_sim.model.tools import Tool
from rea_sim.values import paths


class _Node:
    __slots__ = ("literals", "parameter", "tools")

    def __init__(self) -> None:
        self.literals: dict[str, _Node] = {}
        self.parameter: _Node | None = None
        self.tools: dict[str, Tool] = {}


class Router:
    """A literal segment wins over a parameter. A trailing slash makes no difference."""

    def __init__(self, tools: Mapping[str, Tool] | Iterable[Tool]) -> None:
        self._root = _Node()
        self._suffix, self._bracketed, self._joint = "", False, ""
        for tool in tools.values() if isinstance(tools, Mapping) else tools:
            if tool.procedure:
                continue
            node = self._root
            for segment in tool.segments:
                if paths.is_parameter(segment):
                    node.parameter = node.parameter or _Node()
                    node = node.parameter
                else:
                    node = node.literals.setdefault(paths.decoded(segment), _Node())
            node.tools[tool.method] = tool
            self._suffix = tool.suffix or self._suffix
            self._bracketed |= tool.bracketed
            self._joint = tool.joint or self._joint

    def with_verb(self, path: str, query: paths.Pairs) -> tuple[str, paths.Pairs]:
        """The path to match, and the rest of the query, where a parameter says what a call does."""
        return paths.with_verb(path, query, self._joint) if self._joint else (path, query)

    def match(self, method: str, path: str) -> tuple[Tool, tuple[str, ...]] | None:
        if self._joint and self._joint in path.rpartition("/")[2]:
            plain = paths.unjoined(path.replace(self._suffix, "", 1), self._joint)
            if (found := _descend(self._root, method, paths.split(plain), 0, ())) and found[0].joint:
                return found
        if self._bracketed:
            path = paths.unbracketed(path)
        if self._suffix and path.endswith(self._suffix):
            found = _descend(self._root, method, paths.split(path.removesuffix(self._suffix)), 0, ())
            if found and found[0].suffix:
                return found
        found = _descend(self._root, method, paths.split(path), 0, ())
        return None if found and (found[0].suffix or found[0].joint) else found


def _descend(
    node: _Node, method: str, segments: tuple[str, ...], depth: int, values: tuple[str, ...]
) -> tuple[Tool, tuple[str, ...]] | None:
    for segment in segments[depth:]:
        depth += 1
        literal = node.literals.get(paths.decoded(segment))
        if node.parameter and segment:
            if literal and (found := _descend(literal, method, segments, depth, values)):
                return found
            node, values = node.parameter, (*values, segment)
        elif literal:
            node = literal
        else:
            return None
    return (node.tools[method], values) if method in node.tools else None
