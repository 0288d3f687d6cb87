"""A write in the making: a state as it would be with some effects, which nobody else can see yet."""

from collections.abc import Iterator, Sequence
from itertools import starmap

from rea_sim.errors import Refused
from rea_sim.events.effects import DocumentWritten, Effect, EntityCreated, EntityDeleted, EntityUpdated
from rea_sim.model.order import STATE_ORDER, Order
from rea_sim.model.state import Entity, Key, Sieve, Sifted, State, all_of
from rea_sim.model.types import EntityType
from rea_sim.projections.base import index_terms
from rea_sim.values.json import ABSENT, Json, Object, as_text, equal, is_key, show
from rea_sim.values.pointers import Pointer
from rea_sim.values.tokens import sequence_value


class Draft:
    __slots__ = ("changes", "documents", "ranks", "state")

    def __init__(self, state: State, ranks: tuple[int, int] = (0, 0)) -> None:
        self.state = state
        self.ranks = ranks
        self.changes: dict[Key, Entity | None] = {}
        self.documents: dict[str, Json] = {}

    def create(self, type: EntityType, collection: str, fields: Object) -> Entity:
        """Raises Refused unless the fields hold an identity that is free."""
        identity = fields.get(type.id_field, ABSENT)
        if not is_key(identity):
            raise Refused(f"the new entity's {type.id_field!r} would be {show(identity)}, which cannot identify it")
        if self.entity(key := (type.template, collection, str(identity))):
            raise Refused(f"the state already holds {show(identity)}, and the capture does not show what a repeat does")
        return self.insert(key, fields, type.inserts_first)

    def insert(self, key: Key, fields: Object, first: bool = False) -> Entity:
        low, high = self.ranks
        self.ranks = (rank := low - 1, high) if first else (low, rank := high + 1)
        entity = self.changes[key] = Entity(key, fields, rank)
        return entity

    def replace(self, entity: Entity, fields: Object) -> Entity:
        replaced = self.changes[entity.key] = Entity(entity.key, fields, entity.rank)
        return replaced

    def delete(self, entity: Entity) -> None:
        self.changes[entity.key] = None

    def effects(self) -> tuple[Effect, ...]:
        effects: list[Effect] = [*starmap(DocumentWritten, self.documents.items())] if self.documents else []
        for key, after in self.changes.items():
            before = self.state.entity(key)
            if before and after and after.rank == before.rank:
                effects.append(_update(before, after))
                continue
            if before:
                effects.append(EntityDeleted(key))
            if after:
                effects.append(EntityCreated(key, after.fields, after.rank))
        return tuple(effects)

    def _own(self, type: str, collection: str | None) -> list[Entity]:
        return [e for key, e in self.changes.items() if e and key[0] == type and collection in (None, key[1])]

    # The State protocol

    def entity(self, key: Key) -> Entity | None:
        return self.changes[key] if key in self.changes else self.state.entity(key)

    def entities(self, type: str, collection: str | None = None, order: Order = STATE_ORDER) -> Iterator[Entity]:
        kept = (entity for entity in self.state.entities(type, collection, order) if entity.key not in self.changes)
        own = self._own(type, collection)
        return iter(sorted([*kept, *own], key=order.key)) if own else kept

    def count(self, type: str, collection: str) -> int:
        keys = [key for key in self.changes if key[:2] == (type, collection)]
        gained = sum(bool(self.changes[key]) - bool(self.state.entity(key)) for key in keys)
        return self.state.count(type, collection) + gained

    def having(self, type: str, pointer: Pointer, value: Json) -> list[Entity]:
        found = self.state.having(type, pointer, value)
        return self._also_having(found, type, pointer, value) if self.changes else found

    def _also_having(self, found: list[Entity], type: str, pointer: Pointer, value: Json) -> list[Entity]:
        own = [entity for entity in self._own(type, None) if as_text(value) in index_terms(entity, pointer)]
        return [entity for entity in found if entity.key not in self.changes] + own

    def sifted(self, sieve: Sieve) -> Sifted:
        return all_of(sieve.of(self.entities(sieve.type, sieve.collection)))

    def spellings(self, type: str, collection: str) -> Sequence[str]:
        return self.state.spellings(type, collection)

    def highest(self, type: str, collection: str | None, field: str, *, ever: bool) -> int | None:
        found = self.state.highest(type, collection, field, ever=ever)
        if self.changes:
            for entity in self._own(type, collection):
                if (value := sequence_value(entity.fields.get(field))) is not None and (found is None or value > found):
                    found = value
        return found

    def document(self, path: str) -> Json:
        return self.documents[path] if path in self.documents else self.state.document(path)


def _update(before: Entity, after: Entity) -> EntityUpdated:
    removed = tuple([name for name in before.fields if name not in after.fields])
    return EntityUpdated(after.key, changed_fields(before.fields, after.fields), removed)


def changed_fields(before: Object, after: Object) -> Object:
    return {n: new for n, new in after.items() if (old := before.get(n, ABSENT)) is not new and not equal(old, new)}
