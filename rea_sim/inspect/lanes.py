"""The timeline as a picture: a lane for each collection, with a mark for each record and a span for each taint."""

from collections import defaultdict
from collections.abc import Iterator

from rea_sim.events.findings import (
    CheckFailed,
    CheckPassed,
    OutcomeTaken,
    ScopeTainted,
    Subject,
    WriteModelled,
    WriteUnmodelled,
)
from rea_sim.events.recorded import RecordSkipped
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
        for subject in (subject for marks in placed for subject, _ in marks if len(subject) > 1):
            self._collections[subject[0]].add(subject[1])
        self._documents = {
            subject[0] for marks in placed for subject, kind in marks if len(subject) == 1 and kind != "read"
        }
        named = {self.name(subject) for marks in placed for subject, _ in marks}
        self.names = sorted(named, key=lambda name: (name == OTHER, name))
        self._numbers = {name: number for number, name in enumerate(self.names)}
        self.marks = [list(dict.fromkeys((self._numbers[self.name(s)], kind) for s, kind in marks)) for marks in placed]
        """For each step, its lanes and what it is in each. The first is its own."""
        self.places = [marks[0][0] if marks else () for marks in placed]
        """For each step, the collection or document that it is about, if any."""
        self.spans = list(self._spans(replay))
        """A lane, and the first and last positions at which something in it is tainted."""

    def name(self, subject: Subject) -> str:
        if len(subject) > 1:
            return subject[0] if len(self._collections[subject[0]]) > _MOST_COLLECTIONS else subject[1]
        return subject[0] if subject and subject[0] in self._documents else OTHER

    def _placed(self, step: Step) -> Iterator[tuple[Subject, str]]:
        found: list[tuple[Subject, str]] = []
        for event in step.events:
            match event:
                case WriteModelled():
                    touches = sorted(event.touches, key=lambda touch: not touch.primary)
                    found += [(t.subject[:2], "write" if t.primary else "effect") for t in touches] or [((), "write")]
                case OutcomeTaken():
                    found += [(key[:2], "unmodelled") for key in event.keys]
                case WriteUnmodelled():
                    scopes = [e.subject[:2] for e in step.events if isinstance(e, ScopeTainted) and len(e.subject) > 1]
                    found += [(subject, "unmodelled") for subject in scopes or [()]]
                case CheckPassed() | CheckFailed():
                    found.append((event.subject[:2], "passed" if isinstance(event, CheckPassed) else "failed"))
        return iter(found if found or isinstance(step.record, RecordSkipped) else [(self._read(step), "read")])

    def _read(self, step: Step) -> Subject:
        view = self._model.views.get(step.tool or "")
        if isinstance(view, ItemView | ListView):
            values = paths.values_in(self._model.tools[view.tool].template, self._model.records[step.ordinal].path)
            return view.route.type, view.route.spelled(values)
        return (view.path,) if isinstance(view, DocumentView) else ()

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
        names = {self.name(mark.subject)}
        if mark.scope == "subtree":
            subjects = ((type, path) for type, found in self._collections.items() for path in found)
            names = {self.name(subject) for subject in subjects if is_under(subject[1], mark.path)}
        return {self._numbers[name] for name in names - {OTHER} if name in self._numbers}
