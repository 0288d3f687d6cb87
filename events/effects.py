"""Effects: the only events that change a state. The gate and the server make the same ones.

An effect carries every value that it needs, so folding it consults no model, clock or generator.
Those that every write makes are `Final` and not `frozen`, which would double the cost of making them.
"""

from typing import Final, TypeAlias

from attrs import define, field, frozen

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


@define(weakref_slot=False)
class EntityCreated:
    key: Final[Key]
    fields: Final[Object]
    rank: Final[int]


@define(weakref_slot=False)
class EntityUpdated:
    key: Final[Key]
    changes: Final[Object]
    removed: Final[tuple[str, ...]] = ()


@define(weakref_slot=False)
class EntityDeleted:
    key: Final[Key]


@define(weakref_slot=False)
class EntityResynchronised:
    """The gate's copy takes what a record showed, where no plan accounts for it."""

    key: Final[Key]
    fields: Final[Object]
    rank: Final[int]


@define(weakref_slot=False)
class DocumentWritten:
    path: Final[str]
    value: Final[Json]


Effect: TypeAlias = EntityCreated | EntityUpdated | EntityDeleted | EntityResynchronised | DocumentWritten


@define(weakref_slot=False)
class Commit:
    """Everything that one served call changed. It is folded whole or not at all."""

    tool: Final[str]
    effects: Final[tuple[Effect, ...]]
    counter: Final[int]
    """How many writes the segment holds with this one. The clock and the generators follow from it."""
    marks: Final[dict[str, int]] = field(factory=dict)
    """The highest value generated for each sequence that the call drew from."""
