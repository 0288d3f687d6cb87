"""Effects: the only events that change a state. The gate and the server make the same ones.

An effect carries every value that it needs, so folding it consults no model, clock or generator.
"""

from typing import TypeAlias

from attrs import field, frozen

from rea_sim.model.state import Entity, Key
from rea_sim.values.json import Json, Object


@frozen(eq=False)
class StateLoaded:
    """A whole state. It opens a segment of a log."""

    evidence_id: str
    types: list[Object]
    """As the state document lists them."""
    entities: tuple[Entity, ...]
    """In state order."""
    documents: dict[str, Json]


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


@frozen
class Commit:
    """Everything that one served call changed. It is folded whole or not at all."""

    tool: str
    effects: tuple[Effect, ...]
    counter: int
    """How many writes the segment holds with this one. The clock and the generators follow from it."""
    marks: dict[str, int] = field(factory=dict)
    """The highest value generated for each sequence that the call drew from."""
