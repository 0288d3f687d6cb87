"""The refusals of a write that its caller may answer in a way of its own."""

from rea_sim.errors import Refused
from rea_sim.model.guards import Guard


class Guarded(Refused):
    """A guard foresees that the application would refuse the call."""

    def __init__(self, guard: Guard) -> None:
        why = guard.predicate.describe()
        super().__init__(
            why if guard.ordinal is not None else f"{why}, and the capture does not show what happens then"
        )
        self.guard = guard


class OutsideCollection(Refused):
    """The plan holds only where it was recorded."""
