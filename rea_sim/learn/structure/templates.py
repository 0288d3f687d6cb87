"""Path templates: which segments are parameters, and what to call them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rea_sim.model.operations import Intent, Operation
from rea_sim.values import paths, tokens, words
from rea_sim.values.json import Json, Object, as_text, is_key

_FORM = re.compile(r"-?[0-9]+|[0-9]{4}-[0-9]{2}-[0-9]{2}.*|(?=.*[0-9])[0-9a-fA-F]{12,}|[^/@]+@[^/@]+\.[a-z]+")
_TOKEN = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z])(?![a-z]+[0-9]*([-_][a-z]*[0-9]{0,4})*$)[A-Za-z0-9_-]{12,}")
_PARAMETER = "{}"
_SAMPLE = 12
"""How many records of one path are searched for its identity."""


class _Path(NamedTuple):
    segments: tuple[str, ...]
    records: list[Operation]


def templates_of(records: Sequence[Operation], given: Sequence[str]) -> dict[tuple[str, ...], str]:
    """The template of each recorded path, by its segments."""
    by_path: dict[tuple[str, ...], list[Operation]] = defaultdict(list)
    for record in records:
        by_path[paths.split(record.path)].append(record)
    found = {segments: t for segments in by_path for t in reversed(given) if paths.fits(t, paths.join(segments))}
    rest = [_Path(segments, group) for segments, group in by_path.items() if segments not in found]
    for shape, path in _shapes(rest, ()):
        found[path.segments] = _named(shape)
    return {segments: paths.join(paths.split(template)) for segments, template in found.items()}


def _shapes(group: list[_Path], prefix: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], _Path]]:
    depth = len(prefix)
    siblings: dict[str, list[_Path]] = defaultdict(list)
    for path in group:
        if len(path.segments) == depth:
            yield prefix, path
        else:
            siblings[paths.decoded(path.segments[depth])].append(path)
    parameters = _parameters(group, siblings, prefix) if depth < 64 else set()
    if parameters:
        yield from _shapes(
            [path for name in siblings if name in parameters for path in siblings[name]], (*prefix, _PARAMETER)
        )
    for name, below in siblings.items():
        if name not in parameters:
            yield from _shapes(below, (*prefix, below[0].segments[depth].replace("{", "%7B").replace("}", "%7D")))


def _has_form(segment: str) -> bool:
    return bool(_FORM.fullmatch(segment) or tokens.is_uuid(segment) or _TOKEN.fullmatch(segment))


def _parameters(group: list[_Path], siblings: dict[str, list[_Path]], prefix: tuple[str, ...]) -> set[str]:
    depth = len(prefix)
    formed = {name for name in siblings if _has_form(name) and not (prefix[-1:] == ("api",) and len(name) == 1)}
    rest = [name for name in siblings if name not in formed and not words.is_base(name)]
    if not rest or not any(not words.is_base(segment) for segment in prefix):
        return formed
    listed = _listed_identities(group, depth)
    named = {n for n in rest if n in listed or _names_itself(n, siblings[n], depth)}
    named = {name for name in named if not _is_collection(siblings[name], depth)}
    unexplained = [name for name in rest if name not in named and words.FIXED_SEGMENTS.isdisjoint(words.words(name))]
    if not formed and not named:
        return _varying(unexplained, siblings, prefix)
    routes = {path.segments[depth + 1 :] for name in formed | named for path in siblings[name]} - {()}
    alike = {name for name in unexplained if all(path.segments[depth + 1 :] in routes for path in siblings[name])}
    return formed | named | alike | {name for name in unexplained if _joins(siblings[name], depth, bool(named))}


def _objects(value: Json) -> Iterator[Object]:
    """The objects in which a body shows entities: its root, its members, and the elements of either."""
    for outer in [value, *(value.values() if type(value) is dict else ())]:
        yield from (found for found in (outer if type(outer) is list else [outer]) if type(found) is dict)


def _identities(found: Object) -> Iterator[str]:
    return (as_text(value) for name, value in found.items() if is_key(value) and words.is_key_name(name))


def _listed_identities(group: list[_Path], depth: int) -> set[str]:
    """What the collection at this depth lists, or answers to a create."""
    found: set[str] = set()
    for path in group:
        extra = path.segments[depth:]
        if not extra or (len(extra) == 1 and extra[0] in words.QUERY_WORDS):
            for record in path.records:
                value = record.response.value if record.succeeded else None
                for member in [value, *(value.values() if type(value) is dict else ())]:
                    if type(member) is list:
                        found.update(name for x in member if type(x) is dict for name in _identities(x))
                        found.update(x for x in member if type(x) is str and member is value)
                    elif type(member) is dict and record.intent is Intent.SUBMIT and not extra:
                        found.update(_identities(member))
    return found


def _names_itself(name: str, below: list[_Path], depth: int) -> bool:
    """Whether the entity at the path bears the segment as its identity, or as that of the owner that it nests."""
    for path in below:
        for record in path.records[:_SAMPLE] if len(path.segments) <= depth + 2 else ():
            own = [found for found in _objects(record.response.value) if record.succeeded]
            last = paths.decoded(path.segments[-1])
            if len(own) > 8 or not any(last in _identities(found) for found in own):
                continue
            if len(path.segments) == depth + 1 or (last != name and any(name in _identities(found) for found in own)):
                return True
    return False


def _is_collection(below: list[_Path], depth: int) -> bool:
    """A path that answers with an array of objects names a collection, whatever it is called."""
    answers = (r.response.value for path in below if len(path.segments) == depth + 1 for r in path.records[:_SAMPLE])
    return any(type(value) is list and len(value) > 1 and type(value[0]) is dict for value in answers)


def _joins(below: list[_Path], depth: int, keyed_by_name: bool) -> bool:
    """Whether a word stands for an entity, at a position where others do."""
    records = [record for path in below for record in path.records]
    if all(record.status in (400, 404, 410) for record in records):
        return True
    deeper = any(len(path.segments) > depth + 1 for path in below)
    return keyed_by_name and (
        deeper or any(record.intent in (Intent.REPLACE, Intent.CHANGE, Intent.REMOVE) for record in records)
    )


def _varying(names: list[str], siblings: dict[str, list[_Path]], prefix: tuple[str, ...]) -> set[str]:
    """Words under a collection's name that lead to the same routes and the same kind of answer."""
    if words.singular(prefix[-1]) == prefix[-1]:
        return set()
    alike: dict[frozenset[object], set[str]] = defaultdict(set)
    for name in names:
        # A word that only looks plural has no answer of its own, and no identity below it.
        leads_on = all(
            len(p.segments) > len(prefix) + 1 and not _has_form(p.segments[len(prefix) + 1]) for p in siblings[name]
        )
        if (words.singular(name) == name or leads_on) and not _is_collection(siblings[name], len(prefix)):
            alike[frozenset(_signatures(siblings[name], len(prefix)))].add(name)
    return {name for signature, group in alike.items() if signature and len(group) > 1 for name in group}


def _signatures(below: list[_Path], depth: int) -> Iterator[object]:
    for path in below:
        rest = path.segments[depth + 1 :]
        if rest and not _has_form(rest[0]):
            yield rest[0]
        for record in path.records[:_SAMPLE] if not rest else ():
            if record.intent is Intent.READ and record.succeeded and type(record.response.value) is dict:
                yield tuple(sorted(record.response.value))


def _named(shape: tuple[str, ...]) -> str:
    """A parameter is `id` at the end of a template, and is named after its collection elsewhere."""
    segments, taken, noun = [], set(), "item"
    for index, segment in enumerate(shape):
        if segment != _PARAMETER:
            noun = "_".join(words.stems(segment)) or noun
            segments.append(segment)
            continue
        grouping = shape[index + 1 : index + 2] == (_PARAMETER,)
        name = "id" if index == len(shape) - 1 else f"{noun}_owner" if grouping else f"{noun}_id"
        while name in taken:
            name += "_"
        taken.add(name)
        segments.append("{" + name + "}")
    return paths.join(segments)
