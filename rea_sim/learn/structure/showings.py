"""Showings: whether a call's answer shows things as they already were, before any type is known.

An object is followed from answer to answer by one of its members. A read shows objects that other answers show too,
as they were. A write's answer shows one that it just made from what was sent, changed, or showed for the last time.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import islice
from typing import NamedTuple

from rea_sim.learn.structure.places import is_usual
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.tools import Tool
from rea_sim.values import paths
from rea_sim.values.json import Json, Object, as_text, dumps, equal, is_key
from rea_sim.values.pointers import leaves

_MOST_OBJECTS = 100
_MOST_CALLS = 32
_MOST_SCALARS = 200

Anchor = tuple[str, str]
"""The member by which an object is followed, and its value."""


class Showing(NamedTuple):
    step: int
    members: Object


class Showings:
    def __init__(self, records: Sequence[Operation], tool_of: Mapping[int, Tool], candidates: Set[str]) -> None:
        """`candidates` are the tools that may only read."""
        self.records, self.tool_of = records, tool_of
        self._read_paths = {tool.segments for tool in tool_of.values() if tool.intent is Intent.READ}
        self._objects = [dict(_anchored(record)) for record in records]
        self._seen: dict[Anchor, list[Showing]] = defaultdict(list)
        self._last_listed: dict[frozenset[str], int] = {}
        self._naming: dict[str, list[int]] = defaultdict(list)
        for step, (record, objects) in enumerate(zip(records, self._objects, strict=True)):
            for anchor, members in objects.items():
                self._seen[anchor].append(Showing(step, members))
                self._last_listed[frozenset(members)] = step
            tool = tool_of[record.ordinal]
            for text in _sent(record) | set(paths.split(record.path)) if tool.writes and record.succeeded else ():
                self._naming[text].append(step)
        self._steps: dict[str, list[int]] = defaultdict(list)
        for step, record in enumerate(records):
            if (name := tool_of[record.ordinal].name) in candidates and record.succeeded:
                self._steps[name].append(step)

    def reads(self, tool: str) -> bool:
        steps = self._steps[tool][:_MOST_CALLS]
        sent = [_sent(self.records[step]) | set(paths.split(self.records[step].path)) for step in steps]
        usual = set.intersection(*sent) if len(sent) > 1 else set()
        votes = Counter(self._vote(step, own - usual) for step, own in zip(steps, sent, strict=True))
        if any(self._objects[step] for step in steps):
            return votes["lists"] + votes["finds"] > votes["writes"] and (votes["lists"] > 0 or votes["finds"] > 1)
        return self._counts(steps) or self._is_asked_again(steps)

    def _vote(self, step: int, particular: set[str]) -> str:
        """`particular` is what the call sends and not every call of its tool does."""
        record, objects = self.records[step], self._objects[step]
        sent = _sent(record)
        versions = [(anchor, members, *self._around(anchor, members, step)) for anchor, members in objects.items()]
        if any(self._is_written(step, sent, *version[:3]) for version in versions) or self._are_last(step, versions):
            return "writes"
        if self.tool_of[record.ordinal].segments in self._read_paths:
            # A POST at a path that is also read is there to write, unless it shows only what that read had shown.
            shown = (before and self.records[before.step].path == record.path for _, _, before, _ in versions)
            return "finds" if versions and all(shown) and all(anchor[1] in sent for anchor in objects) else "writes"
        if not any(anchor[1] in sent or anchor[1] in paths.split(record.path) for anchor in objects):
            is_known = sum(bool(before or after) for _, _, before, after in versions) * 2 > len(versions)
            return "lists" if is_known and (len(versions) > 1 or type(record.response.value) is list) else ""
        is_lookup = not any(anchor[1] in paths.split(record.path) for anchor in objects)
        is_lookup = is_lookup and particular - set(paths.split(record.path)) <= _scalars(record.response.value)
        return "finds" if is_lookup and all(before for _, _, before, _ in versions) else ""

    def _around(self, anchor: Anchor, members: Object, step: int) -> tuple[Showing | None, Showing | None]:
        """The nearest showings of the same object, before a step and after it."""
        seen = self._seen[anchor]
        index = bisect_right(seen, step, key=lambda showing: showing.step)
        sides = reversed(seen[max(index - 9, 0) : index - 1]), seen[index : index + 8]
        before, after = (next((s for s in side if _is_alike(s.members, members)), None) for side in sides)
        return before, after

    def _is_written(self, step: int, sent: set[str], anchor: Anchor, members: Object, before: Showing | None) -> bool:
        if before is None:
            return not sent.isdisjoint(_scalars(members) - {anchor[1]})
        changed = [value for name, value in members.items() if not equal(before.members.get(name, value), value)]
        naming = self._naming.get(anchor[1], [])
        first = bisect_right(naming, before.step)
        is_first_to_name = naming[first : first + 1] == [step]
        return bool(changed) and (is_first_to_name or not sent.isdisjoint(_scalars(changed) - _scalars(before.members)))

    def _are_last(self, step: int, versions: list[tuple[Anchor, Object, Showing | None, Showing | None]]) -> bool:
        """Whether nothing shows these objects again, though others like them are shown."""
        return bool(versions) and all(
            before and not after and self._last_listed[frozenset(before.members)] > step
            for _, _, before, after in versions
        )

    def _counts(self, steps: list[int]) -> bool:
        """Whether most calls answer with nothing but the size of the list last shown beside their path."""
        agreeing = 0
        for step in steps:
            numbers = [value for _, value in islice(leaves(self.records[step].response.value), 2)]
            parent = paths.split(self.records[step].path)[:-1]
            near = range(max(step - _MOST_CALLS, 0), min(step + 2, len(self.records)))
            sizes = {len(self._objects[n]) for n in near if paths.split(self.records[n].path)[: len(parent)] == parent}
            agreeing += len(numbers) == 1 and type(numbers[0]) is int and numbers[0] > 2 and numbers[0] in sizes
        return 2 * agreeing > len(steps)

    def _is_asked_again(self, steps: list[int]) -> bool:
        """Whether the answers have members named as what was sent, and some call is repeated to the same answer."""
        calls = [self.records[step] for step in steps]
        lines = {(call.path, call.query, dumps(call.request.value), dumps(call.response.value)) for call in calls}
        return len(lines) < len(calls) and all(map(_names_what_was_sent, calls))


def _anchored(record: Operation) -> Iterator[tuple[Anchor, Object]]:
    body = record.response.value if record.succeeded and record.response.usable else None
    return islice(_outermost(body, in_array=False), _MOST_OBJECTS)


def _outermost(value: Json, in_array: bool) -> Iterator[tuple[Anchor, Object]]:
    """The objects that are more than envelopes: those with an id, with no containers, or in an array."""
    if type(value) is list:
        for element in value:
            yield from _outermost(element, in_array=True)
    elif type(value) is dict:
        keys = [name for name, member in value.items() if is_key(member)]
        ids = [name for name in keys if is_usual(name)] or [name for name in keys if name.lower().endswith("id")]
        inner = [member for member in value.values() if type(member) in (dict, list)]
        is_page = any(type(member) is list and member and type(member[0]) is dict for member in inner) and not in_array
        if not (keys and len(value) > 1 and (ids or not (is_page or len(inner) == 1 >= len(keys)))):
            for member in inner[:1] if in_array else inner:
                yield from _outermost(member, in_array=False)
            return
        anchor = (name := min(ids, key=len) if ids else keys[0]), as_text(value[name])
        wrapped = _outermost(inner, in_array=False) if len(keys) == 1 else ()
        yield next((found for found in wrapped if found[0][1] == anchor[1]), (anchor, value))


def _is_alike(one: Object, other: Object) -> bool:
    return 2 * len(one.keys() & other.keys()) > max(len(one), len(other))


def _names_what_was_sent(call: Operation) -> bool:
    """Whether an answer has a member for some value that the call sent."""
    names = {step for pointer, _ in islice(leaves(call.response.value), _MOST_SCALARS) for step in pointer}
    return not _sent(call).isdisjoint(names)


def _scalars(value: Json) -> set[str]:
    return {as_text(leaf) for _, leaf in islice(leaves(value), _MOST_SCALARS) if is_key(leaf)}


def _sent(record: Operation) -> set[str]:
    return _scalars(record.request.value) | {value for _, value in record.query}
