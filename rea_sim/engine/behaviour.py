"""Behaviours: what a tool does. The server and the gate call the same one, and differ only in its source of values."""

from typing import NamedTuple, Protocol

from attrs import frozen

from rea_sim.engine.draft import Draft
from rea_sim.model.generators import Draws
from rea_sim.model.plans import Plan
from rea_sim.model.state import Key
from rea_sim.model.tools import Answer, Call
from rea_sim.projections.store import Store
from rea_sim.values.json import Object


class Addressed(NamedTuple):
    """An entity that a call named or made, or with no key its document, and what the call sent for it."""

    key: Key | None
    members: Object
    plan: Plan


@frozen
class Outcome:
    answer: Answer
    """Its body may hold unknown values."""
    draft: Draft | None = None
    """The effects. None when the call changes nothing, as a refusal does not."""
    addressed: tuple[Addressed, ...] = ()
    plan: Plan | None = None
    """The one of the tool's plans that took the call."""


class Behaviour(Protocol):
    def decide(self, store: Store, call: Call, values: Draws) -> Outcome:
        """Changes nothing. Raises Refused for a call whose outcome is not known."""
