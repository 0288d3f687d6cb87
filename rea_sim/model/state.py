"""Entities, and the protocol through which the model reads any state."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Final, Protocol, TypeAlias

from attrs import frozen

from rea_sim.model.order import STATE_ORDER, Order
from rea_sim.values.json import Json, Object
from rea_sim.values.knowledge import stored
from rea_sim.values.pointers import Pointer

Key: TypeAlias = tuple[str, str, str]
"""An entity's type, collection and id."""

ASIDE: Final = "\0"
"""Begins the stored name of a value that belongs to an entity without being one of its fields: what one view alone
shows under a field's name, a member beside it in an envelope, or the parent under which it is listed."""


@frozen(order=True)
class Entity:
    """Never mutated, nor is anything in `fields`: versions of an entity share their values."""

    key: Key
    fields: Object
    rank: int = 0
    """Its place in the state's order."""
    cited: tuple[int, ...] = ()
    """The ordinals of the records that showed it, until it is written."""

    def __reduce__(self) -> tuple[Any, ...]:
        """A fifth smaller than what attrs would pickle."""
        return Entity, (self.key, self.fields, self.rank, self.cited)

    @property
    def type(self) -> str:
        return self.key[0]

    @property
    def collection(self) -> str:
        return self.key[1]

    @property
    def id(self) -> str:
        return self.key[2]

    @property
    def path(self) -> str:
        return path_of(self.key)

    def document(self) -> Object:
        """The entity as the state document holds it."""
        key, fields = self.key, self.fields
        written: Object = {"type": key[0], "collection": key[1], "id": key[2], "fields": fields}
        if ASIDE in "".join(fields) and (aside := {n[1:]: v for n, v in fields.items() if n[:1] == ASIDE}):
            written["fields"] = {name: value for name, value in fields.items() if name[:1] != ASIDE}
            written["aside"] = aside
        if self.cited:
            written["record_ordinals"] = list(self.cited)
        return stored(written)


def path_of(key: Key) -> str:
    return f"{key[1].rstrip('/')}/{key[2]}"


Condition: TypeAlias = Callable[[Object], bool]
"""On an entity's fields. It is hashable, and equal to another that selects alike. It may raise Refused."""


@frozen(cache_hash=True)
class Sieve:
    """The entities of a collection that meet some conditions, in an order."""

    type: str
    collection: str | None
    conditions: tuple[Condition, ...]
    order: Order
    hint: tuple[tuple[Pointer, str], ...] = ()
    """If not empty: an entity that holds plain scalars at these pointers passes only if it holds one of the texts."""

    def admits(self, entity: Entity) -> bool:
        return all(holds(entity.fields) for holds in self.conditions)

    def of(self, entities: Iterable[Entity]) -> list[Entity]:
        return sorted(filter(self.admits, entities), key=self.order.key)


Sifted: TypeAlias = tuple[int, Callable[[], Iterable[Entity]]]
"""How many entities pass a sieve, and a way to go through them."""


def all_of(entities: list[Entity]) -> Sifted:
    return len(entities), lambda: entities


class State(Protocol):
    """A `collection` of None means every collection of the type."""

    def entity(self, key: Key) -> Entity | None: ...

    def entities(self, type: str, collection: str | None = None, order: Order = STATE_ORDER) -> Iterator[Entity]: ...

    def count(self, type: str, collection: str) -> int: ...

    def having(self, type: str, pointer: Pointer, value: Json) -> list[Entity]:
        """The entities that hold a scalar at a pointer, compared as text."""

    def sifted(self, sieve: Sieve) -> Sifted: ...

    def spellings(self, type: str, collection: str) -> Sequence[str]:
        """The known collections that may be other spellings of this one, earliest known first."""

    def highest(self, type: str, collection: str | None, field: str, *, ever: bool) -> int | None:
        """The largest sequence value of a field now; with `ever`, also at the last load or generated since."""

    def document(self, path: str) -> Json:
        """A document's value, or ABSENT."""


def shown_name(name: str) -> str:
    """The name under which answers show a stored value."""
    return name[1:].partition("@")[0] if name[:1] == ASIDE else name
