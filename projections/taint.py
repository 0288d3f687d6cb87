"""Taint: what unmodelled writes and failed checks have put beyond the gate's knowledge."""

from rea_sim.events.findings import (
    CheckFailed,
    CheckPassed,
    CheckSkipped,
    ScopeTainted,
    Subject,
    WriteModelled,
    WriteUnmodelled,
)
from rea_sim.events.log import Event
from rea_sim.values import paths


class Taint:
    """Times are counts of the events folded."""

    def __init__(self) -> None:
        self._now = 0
        self.unknown: dict[Subject, int] = {}
        """Entities, documents and collections of entities, by when they last became unknown."""
        self.collections: dict[Subject, int] = {}
        """Collections whose lists are not checked again."""
        self.subtrees: set[tuple[str, ...]] = set()
        self.failed_lists: set[tuple[str, Subject]] = set()
        self._shown: dict[Subject, int] = {}
        self._may_have_created = 0
        self._written: dict[int, int] = {}

    def fold(self, event: Event) -> None:
        self._now += 1
        match event:
            case WriteUnmodelled(may_create=True):
                self._may_have_created = self._now
            case ScopeTainted(scope="subtree"):
                self.subtrees.add(paths.split(event.subject[0]))
            case ScopeTainted(scope="collection"):
                self.collections[event.subject] = self._now
            case ScopeTainted():
                self.unknown[event.subject] = self._now
            case CheckPassed() | CheckSkipped():
                for subject in event.shows:
                    self._show(subject)
            case CheckFailed() if len(event.subject) == 2:
                self.failed_lists.add((event.tool, event.subject))
            case CheckFailed():
                self._show(event.subject)
            case WriteModelled():
                self._written[event.write.ordinal] = self._now
                for touch in event.touches:
                    if touch.kind != "update":
                        self._show(touch.subject)

    def _show(self, subject: Subject) -> None:
        self._shown[subject] = self._now
        if len(subject) != 2:
            self.unknown.pop(subject, None)

    def is_unknown(self, subject: Subject) -> bool:
        return subject in self.unknown or (
            len(subject) == 3 and self.unknown.get(subject[:2], 0) > self._shown.get(subject, 0)
        )

    def may_have_changed(self, subject: Subject) -> bool:
        """Whether an unmodelled write at the entity or its collection came after the last read that showed it."""
        return self.is_unknown(subject) or self.collections.get(subject[:2], 0) > self._shown.get(subject, 0)

    def follows(self, subject: Subject, ordinal: int) -> bool:
        """Whether an unmodelled write at an entity's collection came after a modelled one."""
        return self.collections.get(subject[:2], 0) > self._written[ordinal]

    def may_be_new(self, subject: Subject) -> bool:
        """Whether an unmodelled write may have made an entity since it or its collection was last checked."""
        return self._may_have_created > max(self._shown.get(subject, 0), self._shown.get(subject[:2], 0))

    def is_abandoned(self, path: str) -> bool:
        segments = paths.split(path) if self.subtrees else ()
        return any(len(top) <= len(segments) and paths.relates(top, segments) for top in self.subtrees)
