"""What one record's events change in the projections. Only what the events name is compared, so a step stays cheap."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rea_sim.events.effects import Commit, DocumentWritten, Effect
from rea_sim.events.findings import (
    Checked,
    CheckFailed,
    CheckPassed,
    ClaimDemoted,
    OutcomeTaken,
    ScopeTainted,
    Write,
    WriteModelled,
    WriteWitnessed,
)
from rea_sim.events.learned import PlanBuilt, PlanDoubted, PlanRejected
from rea_sim.events.log import Event
from rea_sim.events.subjects import CollectionAt, DocumentAt, EntityAt, Held, Scope, Subtree
from rea_sim.projections.world import World


class Mark(NamedTuple):
    """A scope that is tainted."""

    subject: Scope

    @property
    def scope(self) -> str:
        return {CollectionAt: "collection", Subtree: "subtree"}.get(type(self.subject), "unknown")

    @property
    def path(self) -> str:
        return self.subject.path

    def __str__(self) -> str:
        what = {"collection": "the entities of ", "subtree": "what is under "}.get(self.scope, "")
        return f"{what}{self.path}: unknown until read"


class Awaited(NamedTuple):
    """A line of the ledger: a write that a read of one kind would check."""

    subject: Held
    write: Write
    by: str
    """`item` for a read of the entity or document, `list` for one of its collection."""

    @property
    def path(self) -> str:
        return self.subject.path

    def __str__(self) -> str:
        return f"{self.path}: {self.write.tool} (record {self.write.ordinal}) awaits a {_READS[self.by]}"


_READS = {"item": "read", "list": "list"}


class Named:
    """What some events name, taken before they are folded."""

    def __init__(self, events: Iterable[Event]) -> None:
        self.written: dict[Held, None] = {}
        self.subjects: dict[Scope, None] = {}
        self.tools: dict[str, None] = {}
        for event in events:
            self.written |= dict.fromkeys(_written(event))
            self.subjects |= dict.fromkeys(_subjects(event))
            self.tools |= dict.fromkeys(tools_named(event))

    def marks(self, world: World) -> dict[Mark, None]:
        return {Mark(subject): None for subject in self.subjects if subject in world.taint.open}

    def awaited(self, world: World) -> dict[Awaited, None]:
        return {
            Awaited(subject, pending.write, by): None
            for subject in self.subjects
            if isinstance(subject, EntityAt | DocumentAt)
            for by in _READS
            for pending in world.ledger.waiting(subject, by == "list").get(subject, ())
        }


def _written(event: Event) -> Iterator[Held]:
    for effect in event.effects if isinstance(event, Commit) else (event,):
        if isinstance(effect, Effect):
            yield DocumentAt(effect.path) if isinstance(effect, DocumentWritten) else EntityAt(*effect.key)


def _subjects(event: Event) -> Iterable[Scope]:
    match event:
        case WriteModelled():
            return [touch.subject for touch in event.touches]
        case OutcomeTaken():
            return event.keys
        case ScopeTainted():
            return [event.subject]
        case Checked():
            return [subject for subject, _ in (*event.shows, *event.settled)]
    return ()


def tools_named(event: Event) -> Iterable[str]:
    """The write tools on whose verdict an event bears."""
    match event:
        case PlanBuilt() | PlanDoubted() | PlanRejected() | ClaimDemoted():
            return [event.tool]
        case WriteModelled():
            return [event.write.tool]
        case CheckPassed() | WriteWitnessed():
            return [write.tool for write in event.confirms]
        case CheckFailed():
            return [write.tool for write in (*event.confirms, *event.contradicts, *event.side_effect_of)]
    return ()
