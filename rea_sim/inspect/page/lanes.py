"""The timeline as a picture: a lane for each collection, with a mark for each record and a span for each taint."""

from collections import defaultdict
from collections.abc import Iterator

from rea_sim.events.findings import CheckFailed, CheckPassed, OutcomeTaken, ScopeTainted, WriteModelled, WriteUnmodelled
from rea_sim.events.handlers import HandlerChecked
from rea_sim.events.recorded import RecordSkipped
from rea_sim.events.subjects import CollectionAt, DocumentAt, EntityAt, Subject, Subtree
from rea_sim.inspect.deltas import Mark
from rea_sim.inspect.steps import Replay, Step, is_under
from rea_sim.model.lists import ListView
from rea_sim.model.model import Model
from rea_sim.model.views import DocumentView, ItemView
from rea_sim.values import paths

OTHER = "other calls"
_MOST_COLLECTIONS = 4
"""A type with more has one lane for them all."""


class Lanes:
    def __init__(self, replay: Replay, model: Model) -> None:
        self._model = model
        placed = [list(dict.fromkeys(self._placed(step))) for step in replay]
        self._collections: dict[str, set[str]] = defaultdict(set)
        for subject in (subject for marks in placed for subject, _ in marks if isinstance(subject, CollectionAt)):
            self._collections[subject.type].add(subject.path)
        self._documents = {subject for marks in placed for subject, kind in marks if kind != "read"}
        named = {self.name(subject) for marks in placed for subject, _ in marks}
        self.names = sorted(named, key=lambda name: (name == OTHER, name))
        self._numbers = {name: number for number, name in enumerate(self.names)}
        self.marks = [list(dict.fromkeys((self._numbers[self.name(s)], kind) for s, kind in marks)) for marks in placed]
        """For each step, its lanes and what it is in each. The first is its own."""
        self.places = [(marks[0][0] or ()) if marks else () for marks in placed]
        """For each step, the collection or document that it is about, if any."""
        self.spans = list(self._spans(replay))
        """A lane, and the first and last positions at which something in it is tainted."""

    def name(self, subject: Subject | None) -> str:
        if isinstance(subject := _lane_of(subject), CollectionAt):
            return subject.type if len(self._collections[subject.type]) > _MOST_COLLECTIONS else subject.path
        return subject.path if subject and subject in self._documents else OTHER

    def _placed(self, step: Step) -> Iterator[tuple[Subject | None, str]]:
        found: list[tuple[Subject | None, str]] = []
        for event in step.events:
            match event:
                case WriteModelled():
                    touches = sorted(event.touches, key=lambda touch: not touch.primary)
                    found += [(t.subject, "write" if t.primary else "effect") for t in touches] or [(None, "write")]
                case OutcomeTaken():
                    found += [(key, "unmodelled") for key in event.keys]
                case WriteUnmodelled():
                    scopes = (each.subject for each in step.events if isinstance(each, ScopeTainted))
                    held = [(scope, "unmodelled") for scope in scopes if isinstance(scope, EntityAt | CollectionAt)]
                    found += held or [(None, "unmodelled")]
                case CheckPassed() | CheckFailed():
                    found.append((event.subject, "passed" if isinstance(event, CheckPassed) else "failed"))
        if not found and not isinstance(step.record, RecordSkipped):
            found.append((self._read(step), _by_handlers(step)))
        return ((_lane_of(subject), kind) for subject, kind in found)

    def _read(self, step: Step) -> Subject | None:
        view = self._model.views.get(step.tool or "")
        if isinstance(view, ItemView | ListView):
            values = paths.values_in(self._model.tools[view.tool].template, self._model.records[step.ordinal].path)
            in_path = all(index < len(values) for index in view.route.collection_from)
            return CollectionAt(view.route.type, view.route.spelled(values) if in_path else view.route.type)
        return DocumentAt(view.path) if isinstance(view, DocumentView) else None

    def _spans(self, replay: Replay) -> Iterator[tuple[int, int, int]]:
        """Taints that overlap in one lane make one span."""
        held: dict[int, set[Mark]] = defaultdict(set)
        since: dict[int, int] = {}
        for step in replay:
            for mark in step.tainted:
                for lane in self._covered(mark):
                    held[lane].add(mark)
                    since.setdefault(lane, step.position)
            for mark in step.cleared:
                for lane in self._covered(mark):
                    held[lane].discard(mark)
                    if not held[lane]:
                        yield lane, since.pop(lane), step.position
        yield from ((lane, start, len(replay) - 1) for lane, start in since.items())

    def _covered(self, mark: Mark) -> set[int]:
        if not isinstance(mark.subject, Subtree):
            names = {self.name(mark.subject)}
        else:
            subjects = (CollectionAt(type, path) for type, found in self._collections.items() for path in found)
            names = {self.name(subject) for subject in subjects if is_under(subject.path, mark.path)}
        return {self._numbers[name] for name in names - {OTHER} if name in self._numbers}


def _by_handlers(step: Step) -> str:
    """The mark of a record that nothing but a handler may have been checked against."""
    checks = [event for event in step.events if isinstance(event, HandlerChecked)]
    return "failed" if any(check.contradicts for check in checks) else "passed" if checks else "read"


def _lane_of(subject: Subject | None) -> Subject | None:
    return subject.within if isinstance(subject, EntityAt) else subject
