"""The store: a fold of effects over a shared base. It is both the served state and the gate's copy.

A store owns only its changes, so making one costs nothing and copying one costs what it changed.
"""

import heapq
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from rea_sim.events.effects import (
    Commit,
    DocumentWritten,
    Effect,
    EntityCreated,
    EntityDeleted,
    EntityResynchronised,
    EntityUpdated,
    mark_name,
)
from rea_sim.model.order import STATE_ORDER, Order
from rea_sim.model.state import Entity, Key
from rea_sim.projections.base import Base, state_document
from rea_sim.projections.indexes import Index, OrderIndex, SequenceIndex, ValueIndex
from rea_sim.values.json import ABSENT, Json, Object, as_text, dumps
from rea_sim.values.paths import plainest
from rea_sim.values.pointers import Pointer

SomeIndex = TypeVar("SomeIndex", bound=Index)
Group = tuple[str, str | None]


def written(before: Entity | None, effect: EntityCreated | EntityUpdated | EntityDeleted | EntityResynchronised) -> Any:
    """The entity after an effect, or None."""
    if isinstance(effect, EntityUpdated):
        if before is None:
            return None
        fields = {**before.fields, **effect.changes}
        for name in effect.removed:
            fields.pop(name, None)
        return Entity(effect.key, fields, before.rank)
    return None if isinstance(effect, EntityDeleted) else Entity(effect.key, effect.fields, effect.rank)


def entity_size(entity: Entity | None) -> int:
    """What an entity adds to the state document, with its comma."""
    return len(dumps(entity.document())) + 1 if entity else 0


class Store:
    __slots__ = (
        "_counts",
        "_growth",
        "_indexes",
        "_spellings",
        "_unmeasured",
        "base",
        "changes",
        "counter",
        "documents",
        "marks",
        "ranks",
        "tools",
    )

    def __init__(self, base: Base) -> None:
        self.base = base
        self.changes: dict[Key, Entity | None] = {}
        """Each entity written since the base, or None where one of the base was deleted."""
        self.documents: dict[str, Json] = {}
        self.counter = 0
        self.marks: dict[str, int] = {}
        self.ranks = base.ranks
        """The lowest and highest rank ever held."""
        self.tools: frozenset[str] = frozenset()
        """The tools that have written."""
        self._growth = 0
        """How many bytes the state document has gained, but for the entities not yet measured."""
        self._unmeasured: dict[Key, Entity | None] = {}
        """Each entity written since the size was last asked for, as it then stood. The gate never asks."""
        self._counts: dict[Group, int] = {}
        self._spellings: dict[tuple[str, str], tuple[str, ...]] = {}
        self._indexes: dict[Group, dict[Hashable, Index]] = {}

    @classmethod
    def folding(cls, base: Base, commits: Iterable[Commit]) -> "Store":
        store = cls(base)
        for commit in commits:
            store.commit(commit)
        return store

    def fork(self) -> "Store":
        twin = Store(self.base)
        twin.changes, twin.documents, twin.marks = dict(self.changes), dict(self.documents), dict(self.marks)
        twin.counter, twin.ranks, twin.tools = self.counter, self.ranks, self.tools
        twin._growth, twin._unmeasured = self._growth, dict(self._unmeasured)
        twin._counts, twin._spellings = dict(self._counts), dict(self._spellings)
        return twin

    # Folding

    def commit(self, commit: Commit, size: int | None = None) -> None:
        """`size` is the store's size with the commit, if the decider has measured it already."""
        for effect in commit.effects:
            self.apply(effect)
        if size is not None:
            self._growth = size - self.base.size
            self._unmeasured.clear()
        self.counter = commit.counter
        self.marks.update(commit.marks)
        if commit.tool not in self.tools:
            self.tools |= {commit.tool}

    def apply(self, effect: Effect) -> None:
        if isinstance(effect, DocumentWritten):
            held = self.document(effect.path)
            self._growth += len(dumps(effect.value)) - (0 if held is ABSENT else len(dumps(held)))
            self.documents[effect.path] = effect.value
            return
        before = self.entity(effect.key)
        after = written(before, effect)
        self._unmeasured.setdefault(effect.key, before)
        self._reindex(effect.key, before, after)
        if after is None and effect.key not in self.base.entities:
            self.changes.pop(effect.key, None)
        else:
            self.changes[effect.key] = after
        if after and not before:
            self._admit(after)

    def _reindex(self, key: Key, before: Entity | None, after: Entity | None) -> None:
        indexed = self.changes.get(key)
        for group in (key[0], key[1]), (key[0], None):
            self._counts[group] = self._counts.get(group, 0) + (before is None) - (after is None)
            for index in self._indexes[group].values() if group in self._indexes else ():
                if indexed:
                    index.discard(indexed)
                if after:
                    index.add(after)

    def _admit(self, entity: Entity) -> None:
        (type, collection, _), rank, (low, high) = entity.key, entity.rank, self.ranks
        self.ranks = rank if rank < low else low, rank if rank > high else high
        if (type, collection) not in self.base.groups and collection not in (known := self.spellings(type, collection)):
            self._spellings[type, plainest(collection)] = (*known, collection)

    def _index(self, group: Group, name: Any, make: Callable[[Any], SomeIndex]) -> SomeIndex:
        indexes = self._indexes.setdefault(group, {})
        if name not in indexes:
            index = indexes[name] = make(name)
            for key, entity in self.changes.items():
                if entity and key[0] == group[0] and group[1] in (None, key[1]):
                    index.add(entity)
        return indexes[name]  # type: ignore[return-value]

    # Reading

    def entity(self, key: Key) -> Entity | None:
        return self.changes[key] if key in self.changes else self.base.entities.get(key)

    def entities(self, type: str, collection: str | None = None, order: Order = STATE_ORDER) -> Iterator[Entity]:
        changes, rows = self.changes, self.base.ordered(type, collection, order)
        if not changes:
            return (entity for _, entity in rows)
        own = self._index((type, collection), order, OrderIndex).rows
        kept = (row for row in rows if row[1].key not in changes)
        return (entity for _, entity in (heapq.merge(kept, own) if own else kept))

    def count(self, type: str, collection: str | None = None) -> int:
        return len(self.base.groups.get((type, collection), ())) + self._counts.get((type, collection), 0)

    def having(self, type: str, pointer: Pointer, value: Json) -> list[Entity]:
        term, changes = as_text(value), self.changes
        loaded = self.base.by_value(type, pointer).get(term)
        found = [entity for entity in loaded if entity.key not in changes] if loaded else []
        if changes and (own := self._index((type, None), pointer, ValueIndex).holders.get(term)):
            found += own.values()
            found.sort(key=STATE_ORDER.key)
        return found

    def spellings(self, type: str, collection: str) -> Sequence[str]:
        name = type, plainest(collection)
        return self._spellings.get(name) or self.base.spellings.get(name, ())

    def highest(self, type: str, collection: str | None, field: str, *, ever: bool) -> int | None:
        found = []
        for number, entity in self.base.by_sequence(type, collection, field):
            if ever or entity.key not in self.changes:
                found.append(number)
                break
        if self.changes and (own := self._index((type, collection), field, SequenceIndex).values):
            found.append(own[-1])
        if ever and (mark := self.marks.get(mark_name(type, collection, field))) is not None:
            found.append(mark)
        return max(found) if found else None

    def document(self, path: str) -> Json:
        return self.documents[path] if path in self.documents else self.base.loaded.documents.get(path, ABSENT)

    def touched(self) -> list[tuple[str, str]]:
        """The type and path of each collection that has been written."""
        return [(type, collection) for type, collection in self._counts if collection]

    @property
    def size(self) -> int:
        """The bytes of the state document, to within one comma."""
        while self._unmeasured:
            key, before = self._unmeasured.popitem()
            self._growth += entity_size(self.entity(key)) - entity_size(before)
        return self.base.size + self._growth

    def everything(self) -> list[Entity]:
        """Every entity, in state order."""
        held = (entity for entity in {**self.base.entities, **self.changes}.values() if entity)
        return sorted(held, key=STATE_ORDER.key)

    def state_document(self) -> Object:
        """It shares values with the store: write it out or clone it."""
        return state_document(self.base.loaded, self.everything(), {**self.base.loaded.documents, **self.documents})
