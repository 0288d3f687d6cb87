"""The model: all that was learned from one capture, and all that serving needs."""

from attrs import Factory, frozen

from rea_sim.model.absences import Unread
from rea_sim.model.blanks import Blanks
from rea_sim.model.claims import ReadClaim
from rea_sim.model.guards import Screen
from rea_sim.model.handlers import Handlers
from rea_sim.model.headers import Headers
from rea_sim.model.invariants import Invariant
from rea_sim.model.jobs import Job
from rea_sim.model.layouts import Layout
from rea_sim.model.noise import Noise
from rea_sim.model.operations import Operation
from rea_sim.model.plans import Plan
from rea_sim.model.procedures import Endpoint
from rea_sim.model.tools import Tool
from rea_sim.model.types import EntityType, Route
from rea_sim.model.views import View
from rea_sim.values.json import Object


@frozen(eq=False)
class Model:
    evidence_id: str
    origin: str
    tools: dict[str, Tool]
    records: dict[int, Operation]
    write_clock: float | None
    types: dict[str, EntityType]
    views: dict[str, View]
    descriptions: dict[str, str] = Factory(dict)
    """By tool: what the user says that it does."""
    plans: dict[str, Plan] = Factory(dict)
    invariants: dict[str, tuple[Invariant, ...]] = Factory(dict)
    """By the type that they watch."""
    blanks: dict[str, Blanks] = Factory(dict)
    """By tool: the empty values that its answers leave out."""
    layouts: dict[str, Layout] = Factory(dict)
    """By tool: how its answers arrange their entities, where they are not flat objects in an array."""
    initial_reads: frozenset[int] = frozenset()
    absences: dict[str, int] = Factory(dict)
    """By tool: the recording that answers when its entity is not held."""
    screens: dict[str, Screen] = Factory(dict)
    """By write tool: what answers for it when it has no plan."""
    unread: dict[str, Unread] = Factory(dict)
    """By type."""
    parents: dict[str, tuple[Route, int | None]] = Factory(dict)
    """By tool: the entity under whose path it lies, and the recording that answers when that is not held."""
    spoilers: dict[str, frozenset[str]] = Factory(dict)
    """By read tool: the write tools that change its answer in a way that is not modelled."""
    unsettled: dict[str, tuple[tuple[str, ReadClaim], ...]] = Factory(dict)
    """By read tool: the write tools that do so to just one place of its answer, or to just some of its calls."""
    touches: dict[str, Object] = Factory(dict)
    """By item read tool: the fields that reading an entity sets."""
    assumes: bool = False
    """Whether an unknown value is answered with a plausible one, which the answer names."""
    endpoints: dict[str, Endpoint] = Factory(dict)
    """By path: where GraphQL or JSON-RPC is spoken."""
    headers: Headers = Factory(Headers)
    noise: Noise = Factory(Noise)
    query_bodies: frozenset[str] = frozenset()
    """The write tools whose query is taken for their body."""
    jobs: dict[str, Job] = Factory(dict)
    """By type."""
    handlers: Handlers = Factory(Handlers)

    def serves(self, tool: Tool) -> bool:
        return not tool.writes or tool.name in self.plans or self.handlers.supplies(tool.name)
