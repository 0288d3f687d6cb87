"""The gate's log: each recorded event, with the events that it caused."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from attrs import frozen

from rea_sim.events.effects import Commit, Effect, StateLoaded
from rea_sim.events.findings import Finding
from rea_sim.events.handlers import HandlerEvent
from rea_sim.events.learned import PlanBuilt, PlanDoubted, PlanRejected
from rea_sim.events.recorded import Recorded
from rea_sim.model.model import Model

Event: TypeAlias = PlanBuilt | PlanDoubted | PlanRejected | Commit | Effect | Finding | HandlerEvent


class Entry(NamedTuple):
    record: Recorded
    events: tuple[Event, ...]


@frozen(eq=False)
class Log:
    initial: StateLoaded
    entries: Sequence[Entry]
    """In timeline order."""
    reads: Model | None = None
    """What was learned of the reads: the model, with no plan yet. A journal has none."""

    @property
    def assumes(self) -> bool:
        return self.reads is not None and self.reads.assumes

    def events(self) -> Iterator[Event]:
        return (event for entry in self.entries for event in entry.events)
