"""The ledger: the modelled writes that await a check, less those whose effect later writes erased."""

from attrs import define

from rea_sim.events.findings import CheckFailed, CheckPassed, OutcomeTaken, Subject, Touch, Write, WriteModelled
from rea_sim.events.log import Event
from rea_sim.values import paths
from rea_sim.values.json import Json


@define(eq=False)
class Pending:
    write: Write
    touch: Touch
    fields: frozenset[str]
    """What is left of its effect."""


class Ledger:
    def __init__(self) -> None:
        self._now = 0
        self.by_subject: dict[Subject, list[Pending]] = {}
        """What a read of one entity or document would exercise."""
        self.by_collection: dict[Subject, dict[Subject, list[Pending]]] = {}
        """What a list would. The two kinds of check are independent."""
        self.creators: dict[Subject, tuple[Write, Touch]] = {}
        self.created_by_id: dict[str, list[Subject]] = {}
        self.written: set[Subject] = set()
        self.outcomes: set[Subject] = set()
        """Entities that took a recorded outcome since their last check."""
        self.estimated: set[Json] = set()
        self._checked: dict[Subject, int] = {}
        self._at: dict[tuple[str, ...], dict[tuple[str, str], tuple[int, Write]]] = {}
        self._below: dict[tuple[str, ...], dict[tuple[str, str], tuple[int, Write]]] = {}

    def fold(self, event: Event) -> None:
        self._now += 1
        match event:
            case WriteModelled():
                self._modelled(event)
            case OutcomeTaken():
                for key in event.keys:
                    self._erase(key, None)
                self.outcomes.update(event.keys)
            case CheckPassed():
                self._checked[event.subject] = self._now
                self.outcomes.discard(event.subject)
                waiting = self.by_collection.get(event.subject, {}) if len(event.subject) == 2 else self.by_subject
                for subject, ordinal in event.settled:
                    _keep(waiting, subject, [p for p in waiting.get(subject, ()) if p.write.ordinal != ordinal])
            case CheckFailed():
                self._checked[event.subject] = self._now
                self.outcomes.discard(event.subject)
                (self.by_collection if len(event.subject) == 2 else self.by_subject).pop(event.subject, None)

    def _modelled(self, event: WriteModelled) -> None:
        self.estimated.update(event.estimated)
        segments, plan = paths.split(paths.plainest(event.path)), event.write[:2]
        self._at.setdefault(segments, {})[plan] = self._now, event.write
        for depth in range(len(segments)):
            self._below.setdefault(segments[:depth], {})[plan] = self._now, event.write
        for touch in event.touches:
            subject, pending = touch.subject, Pending(event.write, touch, touch.fields)
            self._erase(subject, touch.fields - touch.added if touch.kind == "update" else None)
            self.by_subject.setdefault(subject, []).append(pending)
            self.written.add(subject)
            if len(subject) == 3:
                self.by_collection.setdefault(subject[:2], {}).setdefault(subject, []).append(pending)
                if touch.kind == "create":
                    self.creators[subject] = event.write, touch
                    self.created_by_id.setdefault(subject[2], []).append(subject)

    def _erase(self, subject: Subject, fields: frozenset[str] | None) -> None:
        """A later write overwrote some fields, or with None the whole entity."""
        for waiting in self.by_subject, self.by_collection.get(subject[:2], {}):
            kept = waiting.get(subject, []) if fields is not None else []
            for pending in kept:
                pending.fields -= fields or frozenset()
            _keep(waiting, subject, [p for p in kept if p.fields or (p.touch.kind != "update" and len(subject) == 3)])

    def related_since_check(self, subject: Subject, path: str) -> list[Write]:
        """The latest call of each plan that wrote at, above or below a path since a subject was last checked."""
        segments, since = paths.split(paths.plainest(path)), self._checked.get(subject, 0)
        tables = [
            self._below.get(segments, {}),
            *(self._at.get(segments[:depth], {}) for depth in range(len(segments) + 1)),
        ]
        return list({write[:2]: write for table in tables for time, write in table.values() if time > since}.values())

    def all_since_check(self, subject: Subject) -> list[Write]:
        return self.related_since_check(subject, "/")


def _keep(waiting: dict[Subject, list[Pending]], subject: Subject, kept: list[Pending]) -> None:
    if kept:
        waiting[subject] = kept
    else:
        waiting.pop(subject, None)
