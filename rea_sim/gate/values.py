"""The gate's source of values: those that a recorded call left."""

from collections.abc import Sequence

from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.writes.documents import document_after
from rea_sim.model.generators import Draws
from rea_sim.model.handlers import Note
from rea_sim.model.operations import Operation
from rea_sim.model.state import Key
from rea_sim.values.json import ABSENT, Json, Object


class RecordedValues(Draws):
    is_recorded = True

    def __init__(self, survey: Survey, record: Operation) -> None:
        super().__init__(f"gate {record.ordinal}", record.start or 0)
        self._survey, self._record = survey, record
        self.seen_answer = record.response.value if record.succeeded and record.response.usable else ABSENT
        self.found: Sequence[Observation] = survey.by_record.get(record.ordinal, ())
        self.by_key = {key: each for each in self.found for key in (each.key, (each.before or each).key)}
        self.notes: list[Note] = []
        self._made = (each for each in self.found if each.target.effect == "create")

    def seen_fields(self, key: Key | None) -> Object:
        found = next(self._made, None) if key is None else self.by_key.get(key)
        return (found and found.after) or {}

    def seen_entity(self, key: Key) -> Object:
        held = self._survey.settled(self._record).entity(key)
        return self.seen_fields(key) or (held.fields if held else {})

    def note(self, note: Note) -> None:
        self.notes.append(note)

    def seen_document(self, path: str) -> Json:
        targets = self._survey.targets[self._survey.manifest.calls[self._record.ordinal].tool.name]
        own = next((target for target in targets if target.document and target.document.path == path), None)
        return document_after(self._survey, own, self._record) if own and self._record.succeeded else ABSENT
