"""Taint: when unmodelled writes may have changed things, and when records last showed them."""

from rea_sim.events.findings import Checked, OutcomeTaken, ScopeTainted, Shown, WriteModelled, WriteUnmodelled
from rea_sim.events.log import Event
from rea_sim.events.subjects import CollectionAt, DocumentAt, EntityAt, Scope, Subject, Subtree
from rea_sim.values import paths


class Taint:
    """Times are counts of the events folded, and 0 is never."""

    def __init__(self) -> None:
        self.open: dict[Scope, None] = {}
        """The scopes that no check has covered since they were tainted."""
        self.may_have_created = 0
        self._reached: dict[Subject, int] = {}
        self._within: dict[Subject, int] = {}
        self._subtrees: dict[tuple[str, ...], int] = {}
        self._shown: dict[Subject, dict[frozenset[str], int]] = {}

    def fold(self, event: Event, now: int) -> None:
        match event:
            case WriteUnmodelled(may_create=True):
                self.may_have_created = now
            case ScopeTainted():
                self.open[event.subject] = None
                self._reach(event.subject, now)
            case OutcomeTaken():
                for shown in event.shows:
                    self._reach(shown.subject, now)
                    self._show(shown, now)
            case Checked():
                for shown in event.shows:
                    self._show(shown, now)
                    self.open.pop(shown.subject, None)
            case WriteModelled():
                for touch in event.touches:
                    self._show(Shown(touch.subject, touch.answered), now)

    def _reach(self, scope: Scope, now: int) -> None:
        if isinstance(scope, Subtree):
            self._subtrees[scope.segments] = now
            return
        self._reached[scope] = now
        if isinstance(scope, EntityAt):
            self._within[scope.within] = now
        if not isinstance(scope, DocumentAt) and "{" in scope.type:
            self._within[CollectionAt(scope.type, scope.type)] = now  # For a list of all the type's collections.

    def _show(self, shown: Shown, now: int) -> None:
        self._shown.setdefault(shown.subject, {})[shown.names] = now

    def reached(self, subject: Subject) -> int:
        """When an unmodelled write last may have changed a subject, or for a collection any entity in it."""
        own = self._reached.get(subject, 0)
        if isinstance(subject, DocumentAt):
            return own
        collection = subject if isinstance(subject, CollectionAt) else subject.within
        segments = paths.split(collection.path)
        above = (at for top, at in self._subtrees.items() if len(top) <= len(segments) and paths.relates(top, segments))
        return max(own, self._within.get(subject, 0), self._reached.get(collection, 0), *above)

    def shown(self, subject: Subject, name: str | None = None) -> int:
        """When a record last showed a field of a subject; with no name, whether the subject is there."""
        times = self._shown.get(subject, {}).items()
        return max((time for names, time in times if name is None or name in names), default=0)
