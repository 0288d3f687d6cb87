"""The gate's part for a tool that has handlers: run each as the server would, and compare it with the record."""

from collections.abc import Callable, Iterator

from rea_sim.engine.behaviour import Outcome
from rea_sim.engine.draft import Draft, changed_fields
from rea_sim.engine.handling.answering import answered
from rea_sim.engine.handling.context import Trail
from rea_sim.errors import Refused
from rea_sim.events.effects import Commit
from rea_sim.events.findings import STATUS, Difference, Touch, Write, WriteModelled
from rea_sim.events.handlers import HandlerChecked, HandlerWrote
from rea_sim.events.log import Event
from rea_sim.events.subjects import DocumentAt, EntityAt
from rea_sim.gate.checks import Run
from rea_sim.gate.values import RecordedValues
from rea_sim.model.handlers import VARIANT, Handler, HandlerFailed, Kind, Note
from rea_sim.model.operations import Operation
from rea_sim.model.tools import Answer
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import ABSENT, Json, differences
from rea_sim.values.pointers import Pointer, leaves
from rea_sim.values.unknown import Unknown

_NOT_ABOUT_THE_CALL = (0, 304, 401, 403, 407, 408, 429)
_MOST_DIFFERENCES = 20


class HandledRecord:
    def __init__(self, run: Run, record: Operation, learned: Callable[[RecordedValues], Iterator[Event]]) -> None:
        """`learned` decides the record as though there were no guard and no tool handler."""
        self._run, self._record, self._learned = run, record, learned
        self._call = run.survey.manifest.calls[record.ordinal]

    def decide(self) -> Iterator[Event]:
        """Each event is to be folded before the next is asked for."""
        if not self._call.tool.writes:
            # The copy first takes what the read shows, so that no handler answers for another tool's fault.
            yield from self._learned(self._values())
            yield from self._answers() if self._is_comparable_read() else ()
            return
        is_taken = False
        for event in self._answers():
            is_taken |= isinstance(event, WriteModelled)
            yield event
        if not is_taken:
            yield from self._learned(values := self._values())
            yield from (event for note in values.notes for event in self._noted(note, values))

    def _values(self) -> RecordedValues:
        return RecordedValues(self._run.survey, self._record)

    def _is_comparable_read(self) -> bool:
        return not self._record.cached and self._run.survey.manifest.epoch(self._record) is not None

    def _answers(self) -> Iterator[Event]:
        run, record, name = self._run, self._record, self._call.tool.name
        for handler in (*run.handlers.of(name, Kind.GUARD), *run.handlers.of(name, Kind.TOOL)):
            try:
                outcome, trail = answered(handler, run.model, run.world.store, self._call, values := self._values())
            except HandlerFailed as error:
                yield HandlerChecked(handler, record.ordinal, failure=str(error))
                return
            except Refused:
                return
            if outcome:
                yield from self._compared(handler, outcome, trail, values)
                return

    def _compared(self, handler: Handler, outcome: Outcome, trail: Trail, values: RecordedValues) -> Iterator[Event]:
        record, answer = self._record, outcome.answer
        if answer.status != record.status and (record.status in _NOT_ABOUT_THE_CALL or record.status >= 500):
            return
        touches = tuple(self._touches(outcome.draft, values)) if outcome.draft else ()
        # A handler may copy one stamp to where the application read its clock again.
        written = (value for touch in touches for name in touch.changed for _, value in leaves(touch.entity[name]))
        values.estimated += filter(timestamp, written)
        found = self._differences(answer, values)
        taint = self._run.world.taint
        if found and any(taint.reached(subject) > taint.shown(subject) for subject in trail.looked):
            return
        yield HandlerChecked(handler, record.ordinal, found)
        if outcome.draft and record.succeeded:
            yield Commit(handler.tool, outcome.draft.effects(), self._run.world.store.counter + 1, values.marks)
            write = Write(handler.tool, VARIANT, record.ordinal)
            yield WriteModelled(write, record.path, touches, tuple(values.estimated))

    def _differences(self, answer: Answer, values: RecordedValues) -> tuple[Difference, ...]:
        response = self._record.response
        if answer.status != self._record.status:
            return (Difference(STATUS, answer.status, self._record.status),)
        if response.kind not in ("json", "text", "none") or answer.status >= 400:
            return ()
        recorded = {"json": response.value, "text": response.text}.get(response.kind)
        return self._unlike(answer.body, recorded, values)

    def _unlike(self, ours: Json, theirs: Json, values: RecordedValues, at: Pointer = ()) -> tuple[Difference, ...]:
        volatile = {name for type in self._run.model.types.values() for name in type.volatile}
        found = (
            Difference(pointer, expected, recorded)
            for pointer, expected, recorded in differences(ours, theirs, at)
            if type(expected) is not Unknown
            and volatile.isdisjoint(pointer)
            and not self._run.is_rough(expected, recorded, values.estimated)
        )
        return tuple(found)[:_MOST_DIFFERENCES]

    def _touches(self, draft: Draft, values: RecordedValues) -> Iterator[Touch]:
        """An entity that the call was seen to address is touched too, so that leaving it alone can be contradicted."""
        store = self._run.world.store
        for key in dict.fromkeys((*draft.changes, *values.by_key)):
            before, after = store.entity(key), draft.entity(key)
            if entity := after or before:
                names = frozenset(changed_fields(before.fields if before else {}, after.fields) if after else ())
                kind = "delete" if not after else "update" if before else "create"
                yield Touch(EntityAt(*key), kind, names, names, telling=names, entity=entity.fields, before=before)
        for path, document in draft.documents.items():
            names = frozenset(changed_fields(store.document(path), document))
            yield Touch(DocumentAt(path), "update", names, names, telling=names, entity=document)

    def _noted(self, note: Note, values: RecordedValues) -> Iterator[Event]:
        ordinal, handler = self._record.ordinal, note.handler
        if not self._record.succeeded:
            return
        if note.failure:
            yield HandlerChecked(handler, ordinal, failure=note.failure)
        elif note.written:
            yield HandlerWrote(handler, ordinal, {EntityAt(*key): names for key, names in note.written.items()})
        elif note.seen is not ABSENT:
            yield HandlerChecked(handler, ordinal, self._unlike(note.value, note.seen, values, (handler.field,)))
