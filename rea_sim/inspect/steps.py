"""A log, one record at a time."""

import os
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from attrs import field, frozen

from rea_sim.errors import ReaSimError
from rea_sim.events.findings import CheckFailed
from rea_sim.events.log import Entry, Event, Log
from rea_sim.events.recorded import Recorded, RecordSkipped, WriteRecorded
from rea_sim.events.subjects import DocumentAt, EntityAt, Held
from rea_sim.inspect.deltas import Awaited, Mark, Named
from rea_sim.inspect.events import event_document
from rea_sim.inspect.names import fields_of, listed, target_of
from rea_sim.model.model import Model
from rea_sim.model.operations import Body
from rea_sim.model.order import STATE_ORDER
from rea_sim.model.state import Entity
from rea_sim.projections.base import Base, state_document
from rea_sim.projections.store import Store
from rea_sim.projections.verdicts import Verdict, Verdicts
from rea_sim.projections.world import World
from rea_sim.values.json import ABSENT, Json, Object, clone, equal, show
from rea_sim.values.knowledge import plausible

if TYPE_CHECKING:
    from rea_sim.episodes.environment import Environment


class Change(NamedTuple):
    """An entity's fields, or a document's value, before a record and after it. ABSENT stands for not being there."""

    subject: Held
    before: Json
    after: Json
    rank: int = 0

    @property
    def path(self) -> str:
        return self.subject.path

    @property
    def kind(self) -> str:
        return "created" if self.before is ABSENT else "deleted" if self.after is ABSENT else "updated"

    def shown(self) -> tuple[Json, Json]:
        """Both sides, under the names that people see."""
        before, after = (
            fields_of(s) if isinstance(self.subject, EntityAt) and s is not ABSENT else s for s in self[1:3]
        )
        return before, after

    def document(self) -> Object:
        sides = {name: side for name, side in zip(("before", "after"), self.shown(), strict=True) if side is not ABSENT}
        return {"path": self.path, "change": self.kind, **sides}


@frozen(eq=False)
class Step:
    """One record, the events that it caused, and what they changed. Its values are the log's own: do not alter them."""

    replay: "Replay" = field(repr=False)
    position: int
    """Its place in the timeline, from zero."""
    record: Recorded = field(repr=False)
    tool: str | None
    events: tuple[Event, ...] = field(repr=False)
    _written: tuple[Change, ...] = field(repr=False)
    """Also what was written as it stood, since that may move an entity, and ends its tie to the initial records."""
    tainted: tuple[Mark, ...] = field(repr=False)
    cleared: tuple[Mark, ...] = field(repr=False)
    awaited: tuple[Awaited, ...] = field(repr=False)
    settled: tuple[Awaited, ...] = field(repr=False)
    """Lines that left the ledger, whether a read checked them or a later write erased them."""
    judged: tuple[Verdict, ...] = field(repr=False)
    """The verdicts that are new or have another reason now."""

    @property
    def ordinal(self) -> int:
        return self.record.ordinal

    @property
    def changes(self) -> tuple[Change, ...]:
        plain = (each._replace(before=plausible(each.before), after=plausible(each.after)) for each in self._written)
        return tuple(change for change in plain if not equal(change.before, change.after))

    @property
    def failed(self) -> bool:
        return any(isinstance(event, CheckFailed) for event in self.events)

    def concerns(self, path: str) -> bool:
        """Whether it calls, changes, checks or taints a path or anything under it."""
        named = [change.path for change in self.changes]
        named += [mark.path for mark in self.tainted + self.cleared]
        named += [line.path for line in self.awaited + self.settled]
        named += [event.subject.path for event in self.events if hasattr(event, "subject")]
        named += [] if isinstance(self.record, RecordSkipped) else [self.record.path]
        return any(is_under(other, path) for other in named)

    def state(self) -> Object:
        """The state document as of this record."""
        initial = self.replay.log.initial
        entities, documents = {entity.key: entity for entity in initial.entities}, dict(initial.documents)
        for subject, _, after, rank in (change for step in self._so_far() for change in step._written):
            if isinstance(subject, DocumentAt):
                documents[subject.path] = after
                continue
            key = subject[0], subject[1], subject[2]
            if after is ABSENT:
                entities.pop(key, None)
            else:
                entities[key] = Entity(key, after, rank)
        copied: Object = clone(state_document(initial, sorted(entities.values(), key=STATE_ORDER.key), documents))
        return copied

    def verdicts(self) -> dict[str, Verdict]:
        """By tool, as of this record. A tool has none before its first call."""
        verdicts = Verdicts(self.replay.log.assumes)
        for event in (event for step in self._so_far() for event in step.events):
            verdicts.fold(event)
        return verdicts.all()

    def taint(self) -> list[Mark]:
        found: dict[Mark, None] = {}
        for step in self._so_far():
            _move(found, step.tainted, step.cleared)
        return list(found)

    def ledger(self) -> list[Awaited]:
        found: dict[Awaited, None] = {}
        for step in self._so_far():
            _move(found, step.awaited, step.settled)
        return list(found)

    def _so_far(self) -> Iterator["Step"]:
        return islice(self.replay, self.position + 1)

    def to_json(self) -> Object:
        """A line of `rea-sim replay --json`."""
        record = self.record
        answered = (
            {"skipped": record.reason} if isinstance(record, RecordSkipped) else {"status": record.status or None}
        )
        written: Object = {
            "ordinal": record.ordinal,
            "method": record.method,
            "target": target_of(record),
            **answered,
            "tool": self.tool,
            "events": [event_document(event) for event in self.events],
            "changes": [change.document() for change in self.changes],
            "taint": {"added": [*map(_mark, self.tainted)], "removed": [*map(_mark, self.cleared)]},
            "ledger": {"added": [*map(_awaited, self.awaited)], "removed": [*map(_awaited, self.settled)]},
            "verdicts": [{"tool": v.tool, "served": v.served, "reason": v.reason} for v in self.judged],
        }
        copied: Object = clone(written)
        return copied


class Replay:
    """The steps of a log. Each is folded when it is first asked for, and kept."""

    def __init__(self, log: Log, tools: Mapping[int, str], model: Model | None = None) -> None:
        """`tools` is by ordinal. A journal has no model."""
        self.log, self.tools, self.model = log, tools, model
        self.warnings: tuple[str, ...] = ()
        self._world = World(Base(log.initial), log.assumes)
        self._reasons: dict[str, str | None] = {}
        self._steps: list[Step] = []

    def __len__(self) -> int:
        return len(self.log.entries)

    def __iter__(self) -> Iterator[Step]:
        return (self[position] for position in range(len(self)))

    def __getitem__(self, position: int) -> Step:
        position = range(len(self))[position]
        while len(self._steps) <= position:
            self._steps.append(self._fold(self.log.entries[len(self._steps)]))
        return self._steps[position]

    def at(self, ordinal: int) -> Step:
        """The step of the record with this ordinal."""
        ordinals = [entry.record.ordinal for entry in self.log.entries]
        if ordinal not in ordinals:
            known = f"give one from {min(ordinals)} to {max(ordinals)}" if ordinals else "the log is empty"
            raise ReaSimError(f"there is no record {ordinal}; {known}")
        return self[ordinals.index(ordinal)]

    def _fold(self, entry: Entry) -> Step:
        world, named = self._world, Named(entry.events)
        marks, awaited = named.marks(world), named.awaited(world)
        held = {subject: _held(world.store, subject)[0] for subject in named.written}
        for event in entry.events:
            world.fold(event)
        marks_now, awaited_now = named.marks(world), named.awaited(world)
        changes = (Change(subject, before, *_held(world.store, subject)) for subject, before in held.items())
        verdicts = [world.verdicts.verdict(tool) for tool in named.tools]
        judged = tuple(found for found in verdicts if self._reasons.get(found.tool, "") != found.reason)
        self._reasons.update((found.tool, found.reason) for found in judged)
        return Step(
            self,
            len(self._steps),
            entry.record,
            self.tools.get(entry.record.ordinal),
            entry.events,
            tuple(changes),
            tainted=tuple(mark for mark in marks_now if mark not in marks),
            cleared=tuple(mark for mark in marks if mark not in marks_now),
            awaited=tuple(line for line in awaited_now if line not in awaited),
            settled=tuple(line for line in awaited if line not in awaited_now),
            judged=judged,
        )


def replay(environment: "Environment") -> Replay:
    """The capture's records in timeline order, as the gate went through them."""
    model = environment.model
    tools = {ordinal: tool.name for tool in model.tools.values() for ordinal in tool.ordinals}
    return Replay(environment.study.log, tools, model)


def replay_journal(path: str | os.PathLike[str], episode: str = "default") -> Replay:
    """One episode's writes since its last reset or load. Their ordinals count from 1, as `fork` counts steps."""
    from rea_sim.episodes.journal import read_journal

    journal = read_journal(path)
    if (segment := journal.episodes.get(episode)) is None:
        known = f"it holds {listed(journal.episodes)}" if journal.episodes else "it holds none"
        raise ReaSimError(f"the journal has no episode {show(episode)}; {known}")
    entries = []
    for number, write in enumerate(segment.entries, 1):
        body = Body() if write.body is ABSENT else Body("json", "application/json", write.body)
        record = WriteRecorded(number, None, None, write.method, write.path, write.query, body)
        entries.append(Entry(record, (write.commit,)))
    found = Replay(Log(segment.start, entries), dict(enumerate((commit.tool for commit in segment.commits), 1)))
    found.warnings = tuple(journal.warnings)
    return found


def is_under(path: str, top: str) -> bool:
    return (path.rstrip("/") + "/").startswith(top.rstrip("/") + "/")


def _held(store: Store, subject: Held) -> tuple[Json, int]:
    if isinstance(subject, DocumentAt):
        return store.document(subject.path), 0
    entity = store.entity(subject)
    return (entity.fields, entity.rank) if entity else (ABSENT, 0)


def _move(found: dict[Json, None], added: tuple[Json, ...], removed: tuple[Json, ...]) -> None:
    found.update(dict.fromkeys(added))
    for member in removed:
        del found[member]


def _mark(mark: Mark) -> Object:
    return {"scope": mark.scope, "path": mark.path}


def _awaited(line: Awaited) -> Object:
    return {"path": line.path, "tool": line.write.tool, "record_ordinal": line.write.ordinal, "awaits": line.by}
