"""Effects: the only events that change a state. The gate and the server make the same ones.

An effect carries every value that it needs, so folding it consults no model, clock or generator.
"""

from typing import TypeAlias

from attrs import field, frozen

from rea_sim.events.converter import Closed
from rea_sim.model.state import Entity, Key
from rea_sim.values.json import Json, Object


@frozen
class Progress(Closed):
    """What the writes that made a state left besides the state. With it, a loaded state goes on as it would have."""

    writes: int = 0
    """How many there were. The clock and the generators follow from it."""
    seed: str = ""
    """Sets the generators apart from those of an episode that began at the capture's state."""
    sequences: dict[str, int] = field(factory=dict)
    """The highest value of each sequence, where no entity holds it any more."""
    tools: list[str] = field(factory=list)
    paths: list[str] = field(factory=list)
    """The collections and documents that were written."""


@frozen(eq=False)
class StateLoaded:
    """A whole state. It opens a segment of a log."""

    evidence_id: str
    types: list[Object]
    """As the state document lists them."""
    entities: tuple[Entity, ...]
    """In state order."""
    documents: dict[str, Json]
    progress: Progress | None = None


@frozen
class EntityCreated:
    key: Key
    fields: Object
    rank: int


@frozen
class EntityUpdated:
    key: Key
    changes: Object
    removed: tuple[str, ...] = ()


@frozen
class EntityDeleted:
    key: Key


@frozen
class EntityResynchronised:
    """The gate's copy takes what a record showed, where no plan accounts for it."""

    key: Key
    fields: Object
    rank: int


@frozen
class DocumentWritten:
    path: str
    value: Json


Effect: TypeAlias = EntityCreated | EntityUpdated | EntityDeleted | EntityResynchronised | DocumentWritten


def written_by(effect: Effect) -> Json:
    if isinstance(effect, DocumentWritten):
        return effect.value
    return effect.changes if isinstance(effect, EntityUpdated) else getattr(effect, "fields", {})


@frozen
class Commit:
    """Everything that one served call changed. It is folded whole or not at all."""

    tool: str
    effects: tuple[Effect, ...]
    counter: int
    """How many writes the segment holds with this one. The clock and the generators follow from it."""
    marks: dict[str, int] = field(factory=dict)
    """The highest value generated for each sequence that the call drew from."""
