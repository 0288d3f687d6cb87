"""Jobs: entities whose status moves on by itself. The simulator has no time but its calls, so reading moves them."""

from attrs import frozen

from rea_sim.model.plans import Assignment
from rea_sim.model.state import Entity, Key
from rea_sim.values.json import Json


@frozen
class Stage:
    status: Json
    assignments: tuple[Assignment, ...]
    """What leaving it changes, the status first."""


@frozen
class Job:
    field: str
    stages: tuple[Stage, ...]
    """The statuses that do not last."""
    running: frozenset[Key]
    """The recorded entities that were seen to move. Any other stays as it is until it is written."""

    def is_running(self, entity: Entity) -> bool:
        return not entity.cited or entity.key in self.running
