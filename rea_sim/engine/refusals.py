"""The refusals of a write that its caller may answer in a way of its own."""

from rea_sim.engine.restating import restated
from rea_sim.errors import Refused
from rea_sim.model.guards import Guard
from rea_sim.model.model import Model
from rea_sim.model.tools import Answer, Call
from rea_sim.values.json import Object


class Guarded(Refused):
    """A guard foresees that the application would refuse the call."""

    def __init__(self, guard: Guard) -> None:
        why = guard.predicate.describe()
        super().__init__(
            why if guard.ordinal is not None else f"{why}, and the capture does not show what happens then"
        )
        self.guard = guard

    def answer(self, model: Model, call: Call) -> Answer:
        """The application's own refusal. Raises itself if the capture shows none."""
        if self.guard.ordinal is None:
            raise self
        state: Object = {"source": "inferred", "guard": self.guard.predicate.name, "why": str(self)}
        return restated(model, self.guard.ordinal, call, state, members=dict(self.guard.wording))


class OutsideCollection(Refused):
    """The plan holds only where it was recorded."""
