"""Which of the segments that follow one prefix are values, and so a parameter."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from rea_sim.learn.structure.places import answer_places, array_places, keyed_maps
from rea_sim.model.layouts import tail_of
from rea_sim.model.operations import Intent, Operation
from rea_sim.values import paths, tokens, words
from rea_sim.values.json import Json, Object, as_text, is_key
from rea_sim.values.pointers import at

PARAMETER = "{}"
_FORM = re.compile(r"-?[0-9]+|[0-9]{4}-[0-9]{2}-[0-9]{2}.*|(?=.*[0-9])[0-9a-fA-F]{12,}|[^/@]+@[^/@]+\.[a-z]+")
_TOKEN = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z])(?![a-z]+[0-9]*([-_][a-z]*[0-9]{0,4})*$)[A-Za-z0-9_-]{12,}")
_ROUTE_WORD = re.compile(r"[_$]?[A-Za-z][A-Za-z0-9_.-]*")
_SAMPLE = 12
"""How many records of one path are searched for its own segments."""


class Path(NamedTuple):
    segments: tuple[str, ...]
    records: list[Operation]

    def answers(self) -> Iterator[Operation]:
        return (record for record in self.records[:_SAMPLE] if record.succeeded and record.response.usable)


def _has_form(segment: str) -> bool:
    return bool(_FORM.fullmatch(segment) or tokens.is_uuid(segment) or _TOKEN.fullmatch(segment))


def _keys(found: Object) -> Iterator[tuple[str, str]]:
    return ((name, as_text(value)) for name, value in found.items() if is_key(value))


def _columns(body: Json) -> Iterator[tuple[str | None, list[str]]]:
    """The values that an answer lists, by their field. Bare values and the keys of a map have none."""
    for pointer in array_places(body):
        rows, columns = at(body, pointer), defaultdict(list)
        yield None, [row for row in rows if type(row) is str]
        for row in rows:
            for name, text in _keys(row) if type(row) is dict else ():
                columns[name].append(tail_of(text) if words.is_key_name(name) and "/" in text else text)
                columns[name] += [text] if columns[name][-1] != text else []
        yield from ((name, texts) for name, texts in columns.items() if _tells_apart(name, texts))
    yield from ((None, list(at(body, pointer))) for pointer, _ in keyed_maps(body))


def _is_map(found: Object) -> bool:
    """Whether an object holds several objects with the same members, as it would entities under their keys."""
    outlines = {frozenset(row) if type(row) is dict else frozenset() for row in found.values()}
    return len(found) > 1 and len(outlines) == 1 and len(min(outlines)) > 1


def _tells_apart(name: str, texts: list[str]) -> bool:
    return words.is_key_name(name) or len(set(texts)) == len(texts)


def listed_keys(group: Iterable[Path]) -> frozenset[str]:
    """The names and ids that any list shows."""
    columns = (column for path in group for record in path.answers() for column in _columns(record.response.value))
    return frozenset(text for name, texts in columns if name and words.is_key_name(name) for text in texts)


def _is_in_every_row(name: str, body: Json) -> bool | None:
    """Whether all that an answer shows holds a text in one field. None when it shows nothing."""
    arrays = [rows for pointer in array_places(body) if len(pointer) < 2 and (rows := at(body, pointer))]
    rows = max((rows for rows in arrays if type(rows[0]) is dict), key=len, default=[body] if body else [])
    own = [{field for field, text in _keys(row) if text == name} if type(row) is dict else set() for row in rows]
    return bool(set.intersection(*own)) if own else None


class Siblings:
    """The paths that share a prefix, by their next segment."""

    def __init__(self, group: list[Path], prefix: tuple[str, ...], keys: frozenset[str]) -> None:
        """`keys` are the names and ids that lists show, anywhere in the capture."""
        self.prefix, self.depth, self.keys = prefix, len(prefix), keys
        self.ended = [path for path in group if len(path.segments) == self.depth]
        self.below: dict[str, list[Path]] = defaultdict(list)
        for path in group:
            if len(path.segments) > self.depth:
                self.below[paths.decoded(path.segments[self.depth])].append(path)

    def parameters(self) -> set[str]:
        is_version = self.prefix[-1:] == ("api",)
        formed = {name for name in self.below if _has_form(name) and not (is_version and len(name) == 1)}
        if not (rest := [name for name in self.below if name not in formed and not words.is_base(name)]):
            return formed
        formed |= self._restated(rest)
        at_root = all(map(words.is_base, self.prefix))
        named = {name for name in self._named(rest, at_root) if not self._is_collection(name)}
        named |= set() if at_root else self._keys_elsewhere(rest)
        if at_root and not named:
            return formed
        unexplained = [name for name in rest if name not in named and not self._is_fixed(name, named)]
        if not formed and not named:
            return self._varying(unexplained)
        routes = {self._rest(path) for name in formed | named for path in self.below[name]} - {()}
        alike = {name for name in unexplained if all(self._rest(path) in routes for path in self.below[name])}
        return formed | named | alike | {name for name in unexplained if self._joins(name, bool(named))}

    def _restated(self, names: list[str]) -> set[str]:
        """The segments that repeat a value from earlier in their path, if several do."""
        earlier = [index for index, segment in enumerate(self.prefix) if segment == PARAMETER]
        found = {n for n in names if all(any(p.segments[i] == n for i in earlier) for p in self.below[n])}
        return found if len(found) > 1 else set()

    def _keys_elsewhere(self, names: list[str]) -> set[str]:
        """The segments that lists under other paths show as keys. A plain word may be both a key and a route."""
        keys = self.keys.intersection(names)
        return {name for name in keys if not _ROUTE_WORD.fullmatch(name) or self._is_owner(name)}

    def _is_owner(self, name: str) -> bool:
        """Whether all that is read under a segment says that it belongs there."""
        reads = (r for path in self.below[name] for r in path.answers() if r.intent is Intent.READ)
        return {_is_in_every_row(name, read.response.value) for read in reads} - {None} == {True}

    def _rest(self, path: Path) -> tuple[str, ...]:
        return path.segments[self.depth + 1 :]

    def _own(self, name: str) -> Iterator[Operation]:
        """The answers at the path that ends in a segment."""
        return (record for path in self.below[name] if not self._rest(path) for record in path.answers())

    def _named(self, names: list[str], at_root: bool) -> set[str]:
        """The segments that answers show as values. A field's name may vouch for one; else it takes two."""
        listed, repeated = self._listed(set(names)), self._repeated
        if at_root:
            # An API's index lists its own routes too, but those do not each answer with their name.
            made = {name for name in names if self._is_made(name)}
            shown = {name for found in listed.values() for name in found} | made
            own = {name for found in repeated.values() if len(found & shown) > 1 for name in found}
            return own | shown if own else set()
        sure = (found for key, found in (*listed.items(), *repeated.items()) if key[0] or len(found) > 1)
        return {name for found in sure for name in found}.intersection(names)

    def _is_made(self, name: str) -> bool:
        return any(record.intent is Intent.REPLACE and record.status == 201 for record in self._own(name))

    def _listed(self, names: set[str]) -> dict[tuple[bool, object], set[str]]:
        """The segments that calls at the prefix, or one word past it, showed; by where, and whether that is sure."""
        found: dict[tuple[bool, object], set[str]] = defaultdict(set)
        worded = [path for name in names for path in self.below[name] if not self._rest(path)]
        for path in (*self.ended, *worded):
            word = "".join(path.segments[self.depth :])
            is_expected = not word or word in words.QUERY_WORDS
            for record in (record for record in path.records if record.succeeded):
                for field, texts in self._shown_by(record, bool(word), is_expected):
                    is_sure = is_expected and (field is None or words.is_key_name(field))
                    found[is_sure or field == "?", field] |= names.intersection(texts) - {word}
        return found

    def _shown_by(self, record: Operation, worded: bool, expected: bool) -> Iterator[tuple[str | None, list[str]]]:
        body = record.response.value
        # Below an entity, a word leads to its children, whose names say nothing of the words beside it.
        if expected or self.prefix[-1:] != (PARAMETER,):
            yield from _columns(body)
        if not worded and self.prefix[-1:] != (PARAMETER,):
            yield from ((None, list(found)) for _, found in answer_places(body) if _is_map(found))
        own = [pair for _, found in answer_places(body) for pair in _keys(found)]
        if record.intent is Intent.SUBMIT and (not worded or self.prefix[-1:] != (PARAMETER,)):
            yield from ((name, [text]) for name, text in own)
        asked = {value for _, value in record.query} if worded else set()
        yield "?", [text for _, text in own if text in asked]

    @cached_property
    def _repeated(self) -> dict[tuple[bool, object], set[str]]:
        """The segments that their own answers repeat; by whether that is sure, and by where."""
        found: dict[tuple[bool, object], set[str]] = defaultdict(set)
        for name, below in self.below.items():
            for path in below if not _has_form(name) else ():
                for record in path.answers() if len(self._rest(path)) <= 2 else ():
                    for field, holder in self._repeats(name, path, record):
                        found[words.is_key_name(field), (field, _outline(holder))].add(name)
        return found

    def _repeats(self, name: str, path: Path, record: Operation) -> Iterator[tuple[str, Object]]:
        """The entity bears the segment as a key, or its owner does and it bears the next. A verb may follow."""
        places = list(answer_places(record.response.value))
        places += [((*at, member), inner) for at, own in places for member, inner in own.items() if type(inner) is dict]
        texts = {text for _, found in places for _, text in _keys(found)}
        following = [paths.decoded(segment) for segment in self._rest(path)]
        is_owner = bool(following) and (following[0] in texts or any(value in texts for _, value in record.query))
        if name in following[:1] or (len(following) > 1 and not is_owner):
            return
        for pointer, found in places:
            if is_owner or not following or 0 not in pointer:
                yield from ((field, found) for field, text in _keys(found) if text == name)

    def _is_collection(self, name: str) -> bool:
        """A path that answers with an array of objects names a collection, whatever it is called."""
        answers = (record.response.value for record in self._own(name))
        return any(type(value) is list and len(value) > 1 and type(value[0]) is dict for value in answers)

    def _is_fixed(self, name: str, named: set[str]) -> bool:
        """Where entities answer with their own names, a word that answers without its own is no entity."""
        if len(words.words(name)) > 1 and self._is_never_found(name):
            return False
        if not words.FIXED_SEGMENTS.isdisjoint(words.words(name)):
            return True
        if not name[:1].isalnum() and named and all(other[:1].isalnum() for other in named):
            return True  # A mark such as `_` keeps the application's own words apart from its users'.
        repeating = {other for found in self._repeated.values() for other in found}
        is_read = any(record.intent is Intent.READ for record in self._own(name))
        return is_read and name not in repeating and not named.isdisjoint(repeating)

    def _is_never_found(self, name: str) -> bool:
        return all(record.status in (400, 404, 410) for path in self.below[name] for record in path.records)

    def _joins(self, name: str, keyed_by_name: bool) -> bool:
        """Whether a word stands for an entity, at a position where others do."""
        records = [record for path in self.below[name] for record in path.records]
        if self._is_never_found(name):
            return True
        if any(map(self._rest, self.below[name])):
            return keyed_by_name
        return keyed_by_name and any(r.intent in (Intent.REPLACE, Intent.CHANGE, Intent.REMOVE) for r in records)

    def _varying(self, names: list[str]) -> set[str]:
        """Words under a collection's name that lead to the same routes and the same kind of answer."""
        if words.singular(self.prefix[-1]) == self.prefix[-1]:
            return set()
        alike: dict[frozenset[object], set[str]] = defaultdict(set)
        for name in names:
            # A word that only looks plural has no answer of its own, and no identity below it.
            leads_on = all((rest := self._rest(path)) and not _has_form(rest[0]) for path in self.below[name])
            if (words.singular(name) == name or leads_on) and not self._is_collection(name):
                alike[frozenset(self._signatures(name))].add(name)
        return {name for signature, group in alike.items() if signature and len(group) > 1 for name in group}

    def _signatures(self, name: str) -> Iterator[object]:
        yield from (rest[0] for path in self.below[name] if (rest := self._rest(path)) and not _has_form(rest[0]))
        for record in self._own(name):
            if record.intent is Intent.READ and type(record.response.value) is dict:
                yield tuple(tuple(sorted(found)) for found in _wrapped(record.response.value))


def _wrapped(body: Object) -> Iterator[Object]:
    """An object, and what it holds if it holds little else."""
    yield body
    inner = [member for member in body.values() if type(member) is dict]
    if len(inner) == 1 and len(body) <= 2:
        yield from _wrapped(inner[0])


def _outline(holder: Object) -> object:
    """Entities of one type have the same members. A type's name, as some envelopes give it, is no key."""
    return tuple(frozenset(member) for member in holder.values() if type(member) is dict and len(holder) <= 5)
