"""Entities and documents, numbered so that the page can follow one from record to record."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias

from rea_sim.events.findings import Checked
from rea_sim.events.recorded import RecordSkipped
from rea_sim.events.subjects import DocumentAt, EntityAt, Held
from rea_sim.inspect.names import fields_of
from rea_sim.inspect.page.labels import label_field
from rea_sim.inspect.page.values import Values
from rea_sim.inspect.steps import Change, Replay, Step
from rea_sim.model.model import Model
from rea_sim.values.json import ABSENT, Json, Object, equal
from rea_sim.values.knowledge import plausible
from rea_sim.values.text import printable

DOCUMENTS = "documents"
"""The collection in which the page lists them."""

Written: TypeAlias = tuple[int, list[tuple[str, int | None]] | None]
"""An entity's number, and the values of the fields that change. None stands for what is removed."""


class Entities:
    def __init__(self, replay: Replay, model: Model, values: Values) -> None:
        self._values, initial = values, replay.log.initial
        start = [
            *(Change(EntityAt(*entity.key), ABSENT, plausible(entity.fields)) for entity in initial.entities),
            *(Change(DocumentAt(path), ABSENT, plausible(value)) for path, value in initial.documents.items()),
        ]
        self._numbers: dict[Held, int] = {}
        samples: dict[str, dict[Held, Object]] = defaultdict(dict)
        for subject, _, after, _ in (*start, *(change for step in replay for change in step.changes)):
            self._numbers.setdefault(subject, len(self._numbers))
            if isinstance(subject, EntityAt) and after is not ABSENT:
                samples[subject.type].setdefault(subject, fields_of(after))
        self._labels = {type: label_field([*samples[type].values()], model.types[type].id_field) for type in samples}
        self._by_path = {subject.path: number for subject, number in self._numbers.items()}
        self.initial = [*map(self.changed, start)]

    def written(self) -> list[list[str]]:
        """For each: its path, its collection, its name there, and the field that labels it."""
        return [[*map(printable, self._described(subject))] for subject in self._numbers]

    def _described(self, subject: Held) -> tuple[str, str, str, str]:
        if isinstance(subject, DocumentAt):
            return subject.path, DOCUMENTS, subject.path, ""
        return subject.path, subject.collection, subject.id, self._labels.get(subject.type, "")

    def changed(self, change: Change) -> Written:
        if change.after is ABSENT:
            return self._numbers[change.subject], None
        was, now = map(_as_fields, change.shown())
        differing = (name for name in {**was, **now} if not equal(was.get(name, ABSENT), now.get(name, ABSENT)))
        fields = [(printable(name), self._values.of(now[name]) if name in now else None) for name in differing]
        return self._numbers[change.subject], fields

    def concerned(self, step: Step) -> list[int]:
        """Those that a record calls or checks. A list counts only where a write to the entity awaited it."""
        called = None if isinstance(step.record, RecordSkipped) else self._by_path.get(step.record.path)
        found = dict.fromkeys([called, *map(self._numbers.get, _checked(step))])
        return [number for number in found if number is not None]


def _checked(step: Step) -> Iterator[Held]:
    for check in (event for event in step.events if isinstance(event, Checked)):
        yield from [check.subject] if isinstance(check.subject, EntityAt | DocumentAt) else ()
        yield from (subject for subject, _ in check.settled)


def _as_fields(side: Json) -> Object:
    return {} if side is ABSENT else side if type(side) is dict else {"(value)": side}
