"""What one record's events change in the projections. Only what the events name is compared, so a step stays cheap."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rea_sim.events.effects import Commit, DocumentWritten, Effect
from rea_sim.events.findings import (
    CheckFailed,
    CheckPassed,
    CheckSkipped,
    OutcomeTaken,
    ScopeTainted,
    Subject,
    Write,
    WriteModelled,
)
from rea_sim.events.learned import PlanBuilt, PlanDoubted, PlanRejected
from rea_sim.events.log import Event
from rea_sim.inspect.names import subject_path
from rea_sim.projections.world import World
from rea_sim.values import paths


class Mark(NamedTuple):
    """A member of one of the taint sets."""

    scope: str
    """`unknown` until a read shows it; `collection`, `subtree` or `failed-list` for what is not checked again."""
    subject: Subject
    tool: str = ""
    """The list whose check failed."""

    @property
    def path(self) -> str:
        return subject_path(self.subject)

    def __str__(self) -> str:
        if self.scope == "unknown":
            return f"{'the entities of ' * (len(self.subject) == 2)}{self.path}: unknown until read"
        what = {"collection": "its lists are", "subtree": "what is under it is"}.get(self.scope, f"{self.tool} is")
        return f"{self.path}: {what} not checked again"


class Awaited(NamedTuple):
    """A line of the ledger: a write that a read of one kind would check."""

    subject: Subject
    write: Write
    by: str
    """`item` for a read of the entity or document, `list` for one of its collection."""

    @property
    def path(self) -> str:
        return subject_path(self.subject)

    def __str__(self) -> str:
        return f"{self.path}: {self.write.tool} (record {self.write.ordinal}) awaits a {_READS[self.by]}"


_READS = {"item": "read", "list": "list"}


class Named:
    """What some events name, taken before they are folded."""

    def __init__(self, events: Iterable[Event], world: World) -> None:
        self.written: dict[Subject, None] = {}
        self.subjects: dict[Subject, None] = {}
        self.tools: dict[str, None] = {}
        self.lists: list[tuple[str, Subject]] = []
        for event in events:
            self.written |= dict.fromkeys(_written(event))
            self.subjects |= dict.fromkeys(_subjects(event, world))
            self.tools |= dict.fromkeys(tools_named(event))
            if isinstance(event, CheckFailed):
                self.lists.append((event.tool, event.subject))

    def marks(self, world: World) -> dict[Mark, None]:
        taint = world.taint
        found = [
            Mark("failed-list", subject, tool) for tool, subject in self.lists if (tool, subject) in taint.failed_lists
        ]
        for subject in self.subjects:
            if subject in taint.unknown:
                found.append(Mark("unknown", subject))
            if subject in taint.collections:
                found.append(Mark("collection", subject))
            if len(subject) == 1 and (segments := paths.split(subject[0])) in taint.subtrees:
                found.append(Mark("subtree", (paths.join(segments),)))
        return dict.fromkeys(found)

    def awaited(self, world: World) -> dict[Awaited, None]:
        ledger = world.ledger
        return {
            Awaited(subject, pending.write, by): None
            for subject in self.subjects
            for by, waiting in (("item", ledger.by_subject), ("list", ledger.by_collection.get(subject[:2], {})))
            for pending in waiting.get(subject, ())
        }


def _written(event: Event) -> Iterator[Subject]:
    for effect in event.effects if isinstance(event, Commit) else (event,):
        if isinstance(effect, Effect):
            yield (effect.path,) if isinstance(effect, DocumentWritten) else effect.key


def _subjects(event: Event, world: World) -> Iterable[Subject]:
    match event:
        case WriteModelled():
            return [touch.subject for touch in event.touches]
        case OutcomeTaken():
            return event.keys
        case ScopeTainted():
            return [event.subject]
        case CheckSkipped():
            return event.shows
        case CheckPassed():
            return [*event.shows, *(subject for subject, _ in event.settled)]
        case CheckFailed():
            return [event.subject, *world.ledger.by_collection.get(event.subject, ())]
    return ()


def tools_named(event: Event) -> Iterable[str]:
    """The write tools on whose verdict an event bears."""
    match event:
        case PlanBuilt() | PlanDoubted() | PlanRejected():
            return [event.tool]
        case CheckPassed():
            return [write.tool for write in event.confirms]
        case CheckFailed():
            return [write.tool for write in (*event.confirms, *event.contradicts, *event.side_effect_of)]
    return ()
