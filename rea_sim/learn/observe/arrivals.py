"""Arrivals: the entities that are first shown after a call, and which of them the call made."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from rea_sim.learn.observe.differences import LONG_ID, MOST_LEAVES, Differences, Holders, Marks, marks, sent_marks
from rea_sim.model.operations import Operation
from rea_sim.model.state import Key
from rea_sim.values import paths, words
from rea_sim.values.json import as_text, is_key
from rea_sim.values.pointers import leaves

_WRITES_UNTIL_LISTED = 8
"""After more writes than this, a new entity in a list may as well be another write's."""
_MOST_LISTED = 64


class Arrival(NamedTuple):
    key: Key
    held: Marks
    """What it held when it was first shown."""
    receipted: bool
    """The call's answer holds its id, in a way that is no coincidence."""
    missed: bool
    """A read before the call lacked it, and no other write has named it since."""
    contested: bool
    """Another write names it before it is shown."""


class Arrivals:
    def __init__(self, differences: Differences, holders: Holders) -> None:
        self.differences, self.holders, self.manifest = differences, holders, differences.manifest
        self._schema = differences.extraction.schema
        self._first: dict[str, list[tuple[int, Key]]] = defaultdict(list)
        """By type: each entity with the step at which it was first shown."""
        self._answering: dict[str, list[int]] = defaultdict(list)
        """For each id in a write's answer, the steps of those writes."""
        self._known: dict[int, dict[str, list[Arrival]]] = {}
        for key, seen in differences.seen.items():
            self._first[key[0]].append((seen[0].step, key))
        for write in self.manifest.writes:
            for id, labelled in receipts(write).items():
                if labelled:
                    self._answering[id].append(differences.step(write))

    def after(self, record: Operation) -> dict[str, list[Arrival]]:
        """By type, the entities that a call may have made: those that its answer names first, in its order."""
        if record.ordinal not in self._known:
            answered, found = receipts(record), defaultdict(list)
            step = self.differences.step(record)
            for key in dict.fromkeys(self._candidates(record, answered)):
                # An id in an entity of another type is no receipt for this one.
                types = set(self.differences.answered.get(record.ordinal, {}).values())
                own = answered if not types or key[0] in types else {}
                if self.differences.is_new(key, step) and not self._is_anothers(key, record, own):
                    found[key[0]].append(self._arrival(key, step, own))
            self._known[record.ordinal] = dict(found)
        return self._known[record.ordinal]

    def _candidates(self, record: Operation, answered: Collection[str]) -> Iterator[Key]:
        call, step = self.manifest.calls[record.ordinal], self.differences.step(record)
        sent = (as_text(value) for _, value in islice(leaves(call.body), MOST_LEAVES) if is_key(value))
        for id in (*answered, *map(paths.decoded, call.values), *sent):
            for type, field in self.holders.fields(id):
                yield from self.holders.of(type, field, id) if field == self._schema.id_field(type) else ()
        last = self.manifest.writes_before(record) + 1 + _WRITES_UNTIL_LISTED
        until = self.differences.step(self.manifest.writes[last]) if last < len(self.manifest.writes) else float("inf")
        for type in self._schema.types:
            start = bisect_left(first := self._first[type], step, key=lambda pair: pair[0])
            yield from (key for shown, key in first[start : start + _MOST_LISTED] if shown < until)

    def _is_anothers(self, key: Key, record: Operation, answered: dict[str, bool]) -> bool:
        """Whether an earlier write already knew of an entity, or a later one answers with its id unasked."""
        differences, step, id = self.differences, self.differences.step(record), key[2]
        answering, since = self._answering.get(id, []), differences.last_missed(key, step) or -1
        is_sent = id.casefold() in sent_marks(self.manifest.calls[record.ordinal])
        was_answered = bisect_left(answering, since) < bisect_left(answering, step)
        if (len(id) >= LONG_ID or (is_sent and not (id.isdigit() and answered.get(id)))) and was_answered:
            return True
        first = differences.around(key, step)[1][0]
        shown = first.step + (first.sighting is None)
        is_answered = bisect_right(answering, step) < bisect_left(answering, shown)
        return id not in answered and is_answered and not differences.is_named(key, step, shown)

    def _arrival(self, key: Key, step: int, answered: dict[str, bool]) -> Arrival:
        since, difference = self.differences.last_missed(key, step), self.differences.of(key, step)
        is_answered = self.differences.around(key, step)[1][0].step == step
        receipted = is_answered or (key[2] in answered and (answered[key[2]] or len(key[2]) >= LONG_ID))
        missed = since is not None and (
            receipted or key[2].isdigit() or not self.differences.is_named(key, since, step)
        )
        return Arrival(key, marks(difference.after), receipted, missed, difference.contested)


def matched(arrivals: Sequence[Arrival], sent: Sequence[Marks]) -> list[Arrival | None]:
    """For what a call sent of each new entity, the arrival that holds most of it. None where nothing tells."""
    free, found = list(arrivals), []
    for own in sent:

        def likeness(arrival: Arrival, own: Marks = own) -> tuple[bool, int]:
            return arrival.receipted, len(own & arrival.held)

        best = max(free, key=likeness, default=None)
        is_sole = len(sent) == 1 and best is not None and [other for other in free if other.missed] == [best]
        found.append(best if best and (any(likeness(best)) or is_sole) else None)
        free = [arrival for arrival in free if arrival is not found[-1]]
    return found


def receipts(record: Operation) -> dict[str, bool]:
    """The ids that an answer may be naming, each with whether its place says that it is one."""
    found: dict[str, bool] = {}
    scalars = [pair for pair in islice(leaves(record.response.value), MOST_LEAVES) if is_key(pair[1])]
    for pointer, value in scalars:
        name = next((step for step in reversed(pointer) if type(step) is str), "")
        labelled = len(scalars) == 1 or words.singular(name.lower()).endswith("id") or words.is_key_name(name)
        found[as_text(value)] = labelled or found.get(as_text(value), False)
    location = paths.split(record.headers.get("location", "").partition("?")[0])[-1:]
    text = [record.response.text.strip()] if record.response.kind == "text" else []
    return found | dict.fromkeys((*map(paths.decoded, location), *text), True)
