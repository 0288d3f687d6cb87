"""Findings about a user's handlers."""

from typing import TypeAlias

from attrs import frozen

from rea_sim.events.findings import Difference
from rea_sim.events.subjects import EntityAt
from rea_sim.model.handlers import Handler


@frozen
class HandlerChecked:
    """What a handler gave was compared with a record. No difference and no failure confirm it."""

    handler: Handler
    ordinal: int
    differences: tuple[Difference, ...] = ()
    failure: str = ""

    @property
    def contradicts(self) -> bool:
        return bool(self.differences or self.failure)


@frozen
class HandlerWrote:
    """The fields that a side effect changed, for later reads to check. None are named for a deleted entity."""

    handler: Handler
    ordinal: int
    written: dict[EntityAt, frozenset[str]]


@frozen
class ToolSupplied:
    """A handler is the whole of a write tool, which so needs no plan."""

    tool: str


HandlerEvent: TypeAlias = HandlerChecked | HandlerWrote | ToolSupplied
