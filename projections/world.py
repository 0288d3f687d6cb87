"""Every projection of the gate's log, folded together."""

from rea_sim.events.effects import Commit, Effect
from rea_sim.events.log import Event
from rea_sim.projections.base import Base
from rea_sim.projections.ledger import Ledger
from rea_sim.projections.store import Store
from rea_sim.projections.taint import Taint
from rea_sim.projections.verdicts import Verdicts


class World:
    def __init__(self, base: Base, assume: bool = False) -> None:
        self.now = 0
        """How many events it has folded."""
        self.store = Store(base)
        """The gate's copy of the state."""
        self.taint = Taint()
        self.ledger = Ledger()
        self.verdicts = Verdicts(assume)

    def fold(self, event: Event) -> Event:
        self.now += 1
        if isinstance(event, Commit):
            self.store.commit(event)
        elif isinstance(event, Effect):
            self.store.apply(event)
        else:
            self.taint.fold(event, self.now)
            self.ledger.fold(event, self.now)
            self.verdicts.fold(event)
        return event
