"""Path templates: which segments are parameters, and what to call them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rea_sim.learn.structure.segments import PARAMETER, Path, Siblings, listed_keys
from rea_sim.model.operations import Operation
from rea_sim.values import paths, words

_DEPTH = 64
"""Segments past this many stay as they are."""


def templates_of(records: Sequence[Operation], given: Sequence[str]) -> dict[tuple[str, ...], str]:
    """The template of each recorded path, by its segments."""
    by_path: dict[tuple[str, ...], list[Operation]] = defaultdict(list)
    for record in records:
        by_path[paths.split(record.path)].append(record)
    found = {segments: t for segments in by_path for t in reversed(given) if paths.fits(t, paths.join(segments))}
    rest = [Path(segments, group) for segments, group in by_path.items() if segments not in found]
    for shape, path in _shapes(rest, (), listed_keys(rest)):
        found[path.segments] = _named(shape)
    return {segments: paths.join(paths.split(template)) for segments, template in found.items()}


def _shapes(group: list[Path], prefix: tuple[str, ...], keys: frozenset[str]) -> Iterator[tuple[tuple[str, ...], Path]]:
    if len(prefix) >= _DEPTH:
        yield from (((*prefix, *map(_literal, path.segments[_DEPTH:])), path) for path in group)
        return
    siblings = Siblings(group, prefix, keys)
    yield from ((prefix, path) for path in siblings.ended)
    parameters = siblings.parameters()
    if valued := [path for name, below in siblings.below.items() if name in parameters for path in below]:
        yield from _shapes(valued, (*prefix, PARAMETER), keys)
    for name, below in siblings.below.items():
        if name not in parameters:
            yield from _shapes(below, (*prefix, _literal(below[0].segments[len(prefix)])), keys)


def _literal(segment: str) -> str:
    return segment.replace("{", "%7B").replace("}", "%7D")


def _named(shape: tuple[str, ...]) -> str:
    """A parameter is `id` at the end of a template, and is named after its collection elsewhere."""
    segments, taken, noun = [], set(), "item"
    for index, segment in enumerate(shape):
        if segment != PARAMETER:
            noun = "_".join(words.stems(segment)) or noun
            segments.append(segment)
            continue
        grouping = shape[index + 1 : index + 2] == (PARAMETER,)
        name = "id" if index == len(shape) - 1 else f"{noun}_owner" if grouping else f"{noun}_id"
        while name in taken:
            name += "_"
        taken.add(name)
        segments.append("{" + name + "}")
    return paths.join(segments)
