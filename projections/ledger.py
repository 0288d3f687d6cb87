"""The ledger: the writes so far, and those that await a check, less those whose effect later writes erased."""

from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from attrs import define

from rea_sim.events.findings import Checked, OutcomeTaken, Touch, Write, WriteModelled, WriteUnmodelled
from rea_sim.events.log import Event
from rea_sim.events.subjects import CollectionAt, EntityAt, Held
from rea_sim.values.json import Json

_LOOK_BACK = 200
"""How many writes are searched for the cause of a difference, so that learning stays linear."""


@define(eq=False)
class Pending:
    time: int
    write: Write
    touch: Touch
    fields: frozenset[str]
    """What is left of its effect."""


class Past(NamedTuple):
    time: int
    event: WriteModelled | OutcomeTaken | WriteUnmodelled


Waiting = dict[Held, list[Pending]]


class Ledger:
    def __init__(self) -> None:
        self.by_subject: Waiting = {}
        """What a read of one entity or document would check."""
        self.by_collection: dict[CollectionAt, Waiting] = {}
        """What a list would. The two kinds of check are independent."""
        self.touched: dict[Held, list[Pending]] = {}
        """Every touch of each subject, in order."""
        self.estimated: set[Json] = set()
        self.has_unmodelled = False
        self._past: list[Past] = []

    def fold(self, event: Event, now: int) -> None:
        if isinstance(event, WriteModelled | OutcomeTaken | WriteUnmodelled):
            self._past.append(Past(now, event))
            self.has_unmodelled |= isinstance(event, WriteUnmodelled)
        match event:
            case WriteModelled():
                self.estimated.update(event.estimated)
                for touch in event.touches:
                    self._add(Pending(now, event.write, touch, touch.fields))
            case OutcomeTaken():
                for key in event.keys:
                    self._erase(key, None)
            case Checked():
                listed = isinstance(event.subject, CollectionAt)
                for subject, ordinal in event.settled:
                    waiting = self.waiting(subject, listed)
                    _keep(waiting, subject, [p for p in waiting.get(subject, ()) if p.write.ordinal != ordinal])

    def waiting(self, subject: Held, listed: bool) -> Waiting:
        """The table in which a subject's touches await a list, or else a read of the subject itself."""
        if listed and isinstance(subject, EntityAt):
            return self.by_collection.setdefault(subject.within, {})
        return {} if listed else self.by_subject

    def _add(self, pending: Pending) -> None:
        touch = pending.touch
        self._erase(touch.subject, touch.fields - touch.added if touch.kind == "update" else None)
        for table in self.touched, self.by_subject, self.waiting(touch.subject, True):
            table.setdefault(touch.subject, []).append(pending)

    def _erase(self, subject: Held, fields: frozenset[str] | None) -> None:
        """A later write overwrote some fields, or with None the whole entity."""
        for waiting in self.by_subject, self.waiting(subject, True):
            kept = waiting.get(subject, []) if fields is not None else []
            for pending in kept:
                pending.fields -= fields or frozenset()
            is_entity = isinstance(subject, EntityAt)
            _keep(waiting, subject, [p for p in kept if p.fields or (p.touch.kind != "update" and is_entity)])

    def since(self, time: int) -> Iterator[Past]:
        """The writes after a time, latest first."""
        return takewhile(lambda past: past.time > time, islice(reversed(self._past), _LOOK_BACK))

    def touches_since(self, subject: Held, time: int) -> list[Pending]:
        """A subject's touches after a time, latest first."""
        latest = islice(reversed(self.touched.get(subject, ())), _LOOK_BACK)
        return list(takewhile(lambda pending: pending.time > time, latest))


def _keep(waiting: Waiting, subject: Held, kept: list[Pending]) -> None:
    if kept:
        waiting[subject] = kept
    else:
        waiting.pop(subject, None)
