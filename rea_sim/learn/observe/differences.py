"""Differences: what became of each entity between the sightings before a call and those after it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from enum import Enum, auto
from itertools import islice, takewhile
from typing import NamedTuple, TypeAlias

from rea_sim.learn.observe.glimpses import Glimpse, Glimpses
from rea_sim.learn.structure.drift import line_of
from rea_sim.learn.structure.extraction import Extraction
from rea_sim.learn.structure.outlets import Outlet
from rea_sim.model.operations import Operation
from rea_sim.model.state import Key
from rea_sim.model.tools import Call
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Json, Object, as_text, equal, is_key
from rea_sim.values.pointers import leaves

LONG_ID = 8
"""An id of this length names its entity wherever it stands. A shorter one may be any number, or any type's id."""
MOST_LEAVES = 200
"""How many of a value's scalars are looked at, the shallowest first."""
_NEAR = 6
"""How many sightings on either side of a call are taken together to show an entity."""
_SMALL = 0.4

Marks: TypeAlias = frozenset[str]
"""The scalars within a value, as texts by which the same scalars are known elsewhere."""


def marks(value: Json, name: str = "") -> Marks:
    """A flag or a null is too common to be known without the name of its member."""
    found = set()
    for pointer, leaf in islice(leaves(value), MOST_LEAVES):
        own = next((step for step in reversed(pointer) if type(step) is str), name)
        found.add(
            f"{own}={as_text(leaf)}".casefold() if leaf is None or type(leaf) is bool else as_text(leaf).casefold()
        )
    return frozenset(found - {""})


def weight(found: Marks) -> float:
    """How much it says that two values share these marks. A small number may be shared by chance."""
    return sum(_SMALL if len(mark) < 3 and mark.isdigit() else 1 for mark in found)


def sent_marks(call: Call) -> Marks:
    named = [*map(paths.decoded, call.values), *(value for _, value in call.query)]
    return marks(named) if call.body is ABSENT else marks(named) | marks(call.body)


class Change(Enum):
    UNSEEN = auto()
    """Nothing shows the entity after the call, or its absence."""
    KEPT = auto()
    CHANGED = auto()
    VANISHED = auto()


class Difference(NamedTuple):
    change: Change
    before: Object
    after: Object
    moved: Marks = frozenset()
    """What the changed fields gained or lost. With nothing seen before, all that the entity then held."""
    contested: bool = False
    """Another write between the two sightings names the entity too."""
    read: bool = False
    """Something other than the call's own answer shows it afterwards."""


class Differences:
    def __init__(self, extraction: Extraction, glimpses: Glimpses) -> None:
        self.extraction, self.manifest = extraction, extraction.manifest
        self.seen, self.answered = glimpses.by_entity, glimpses.answered
        self._absent: dict[Key, list[int]] = defaultdict(list)
        """The steps at which a read would have shown an entity, and did not."""
        self._awaited: dict[Key, list[int]] = defaultdict(list)
        """The steps at which a list lacked an entity that it held the next time."""
        self._naming: dict[str, list[int]] = defaultdict(list)
        """For each scalar, the steps of the writes that send it."""
        self._known: dict[tuple[Key, int], Difference] = {}
        for outlet in extraction.schema.outlets():
            (self._follow_list if outlet.kind == "list" else self._follow_item)(outlet)
        for steps in (*self._absent.values(), *self._awaited.values()):
            steps.sort()
        for write in self.manifest.writes:
            for mark in sent_marks(self.manifest.calls[write.ordinal]):
                self._naming[mark].append(self.manifest.step[write.ordinal])

    def _follow_item(self, outlet: Outlet) -> None:
        for record in self.manifest.records_of(outlet.tool) if not outlet.route.key_field else ():
            if self.manifest.is_absence(record):
                key = outlet.route.key(outlet.values(self.manifest.calls[record.ordinal]))
                self._absent[key].append(self.step(record))

    def _follow_list(self, outlet: Outlet) -> None:
        last: dict[object, tuple[int, set[Key]]] = {}
        for record in outlet.records:
            line, step = line_of(self.manifest.calls[record.ordinal]), self.step(record)
            listed = {sighting.key for sighting in self.extraction.sightings.by_record.get(record.ordinal, ())}
            if line in last:
                earlier, then = last[line]
                for key in then - listed:
                    self._absent[key].append(step)
                for key in listed - then:
                    self._awaited[key].append(earlier)
            last[line] = step, listed

    def step(self, record: Operation) -> int:
        return self.manifest.step[record.ordinal]

    def of(self, key: Key, step: int) -> Difference:
        """What became of an entity across the call at a step."""
        if (key, step) not in self._known:
            self._known[key, step] = self._across(key, step)
        return self._known[key, step]

    def _across(self, key: Key, step: int) -> Difference:
        earlier, later = self.around(key, step)
        own, others = [each for each in later if each.step == step], self._next(key, step)
        before, since, absences = self._fields(earlier), earlier[0].step if earlier else -1, self._absent.get(key, [])
        missed = next(islice(absences, bisect_right(absences, step), None), None)
        if missed is not None and (others is None or self._writes_before(missed) < self._epoch(others)):
            # Its answer may show the change for which a list no longer holds it.
            moved = self._moved(key, earlier, own, before, self._fields(own))
            return Difference(Change.VANISHED, before, {}, moved or frozenset(), self.is_named(key, step, missed))
        if not later:
            return Difference(Change.UNSEEN, before, {})
        after = self._fields(later)
        moved = self._moved(key, earlier, later, before, after) if earlier else marks(after)
        change = Change.KEPT if moved is None or not earlier else Change.CHANGED
        contested = self.is_named(key, since, step) or self.is_named(key, step, later[0].step + 1)
        return Difference(change, before, after, moved or frozenset(), contested, others is not None)

    def around(self, key: Key, step: int) -> tuple[list[Glimpse], list[Glimpse]]:
        """The last glimpses before the call at a step and the first after it, the nearest first."""
        seen, call = self.seen.get(key, []), self.manifest.records[step]
        start = bisect_left(seen, step, key=lambda glimpse: glimpse.step)
        later = seen[start : start + _NEAR]
        together = takewhile(lambda glimpse: self._epoch(glimpse) == self._epoch(later[0]), later)
        ended = (each for each in seen[max(start - _NEAR, 0) : start] if self.manifest.precedes(each.record, call))
        return list(ended)[::-1], list(together)

    def _next(self, key: Key, step: int) -> Glimpse | None:
        seen = self.seen.get(key, [])
        return seen[index] if (index := bisect_right(seen, step, key=lambda each: each.step)) < len(seen) else None

    def is_remade(self, key: Key, step: int) -> bool:
        """Whether a later write names an entity before it is next shown, and so may have made it again."""
        return (shown := self._next(key, step)) is not None and self.is_named(key, step, shown.step + 1)

    def _epoch(self, glimpse: Glimpse) -> int:
        """How many writes' effects it shows."""
        return self._writes_before(glimpse.step) + (glimpse.sighting is None)

    def _fields(self, nearest_first: list[Glimpse]) -> Object:
        stored = (
            self.extraction.stored(each.sighting) if each.sighting else each.shown for each in nearest_first[::-1]
        )
        return {name: value for fields in stored for name, value in fields.items()}

    def _moved(
        self, key: Key, earlier: list[Glimpse], later: list[Glimpse], before: Object, after: Object
    ) -> Marks | None:
        """None when no field changed. A field counts as gained or lost only within one view."""
        names = before.keys() & after.keys()
        views = {each.sighting.look: each.shown for each in reversed(earlier) if each.sighting}
        for each in later:
            if each.sighting and each.sighting.look in views:
                names |= each.shown.keys() ^ views[each.sighting.look].keys()
        changed = [
            (name, old, new)
            for name in names - self.extraction.volatile[key[0]]
            if not equal(old := before.get(name, ABSENT), new := after.get(name, ABSENT))
        ]
        moved = (marks(old, name) ^ marks(new, name) for name, old, new in changed)
        return frozenset().union(*moved) if changed else None

    def _writes_before(self, step: int) -> int:
        return self.manifest.writes_before(self.manifest.records[step])

    def is_named(self, key: Key, after: int, before: int) -> bool:
        """Whether a write between two steps sends an entity's id."""
        steps = self._naming.get(key[2].casefold(), [])
        return bisect_right(steps, after) < bisect_left(steps, before)

    def last_missed(self, key: Key, step: int) -> int | None:
        """The last step before this one at which a read lacked an entity that has not been shown since.

        A list that only began to hold it later says nothing of an entity that some other read had shown.
        """
        earlier = self.around(key, step)[0]
        lacking = (self._absent.get(key, []), *(() if earlier else (self._awaited.get(key, []),)))
        last = max((steps[index - 1] for steps in lacking if (index := bisect_left(steps, step))), default=None)
        if last is None or (earlier and self._epoch(earlier[0]) >= self._writes_before(last)):
            return None
        return last

    def is_new(self, key: Key, step: int) -> bool:
        """Whether an entity is shown after a step, and was not there before it as far as any read shows."""
        earlier, later = self.around(key, step)
        return bool(later) and (not earlier or self.last_missed(key, step) is not None)


class Holders:
    """Which entities were ever shown with a given key: their id, or a field that no two of them share."""

    def __init__(self, differences: Differences) -> None:
        self._extraction = differences.extraction
        self._by_value: dict[str, dict[tuple[str, str], dict[str, Key]]] = defaultdict(lambda: defaultdict(dict))
        self._shared: set[tuple[str, str]] = set()
        for key, seen in differences.seen.items():
            self._add(key, seen)

    def _add(self, key: Key, seen: list[Glimpse]) -> None:
        identity, collection = self._extraction.schema.id_field(key[0]), paths.plainest(key[1])
        self._by_value[key[2]][key[0], identity][collection] = key
        shown = (pair for each in (*seen[:_NEAR], *seen[_NEAR:][-_NEAR:]) for pair in each.shown.items())
        for name, value in {(name, value): None for name, value in shown if type(value) is str and name != identity}:
            if is_key(value) and self._by_value[value][key[0], name].setdefault(collection, key) != key:
                self._shared.add((key[0], name))

    def fields(self, value: str) -> list[tuple[str, str]]:
        """The types, each with its field, in which a value is some entity's key."""
        return [field for field in self._by_value.get(value, ()) if field not in self._shared]

    def of(self, type: str, field: str, value: str, collection: str | None = None) -> list[Key]:
        by_collection = self._by_value[value].get((type, field), {}) if value in self._by_value else {}
        if collection is None:
            return list(islice(by_collection.values(), MOST_LEAVES))
        return [key] if (key := by_collection.get(paths.plainest(collection))) else []
