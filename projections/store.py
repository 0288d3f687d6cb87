"""The store: a fold of effects over a shared base. It is both the served state and the gate's copy.

A store owns only its changes, so making one costs nothing and copying one costs what it changed.
"""

import heapq
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, Final, TypeVar

from rea_sim.errors import Refused
from rea_sim.events.effects import (
    Commit,
    DocumentWritten,
    Effect,
    EntityCreated,
    EntityDeleted,
    EntityResynchronised,
    EntityUpdated,
)
from rea_sim.model.generators import mark_name
from rea_sim.model.order import STATE_ORDER, Order
from rea_sim.model.state import Entity, Key, Sieve, Sifted, all_of
from rea_sim.projections.base import Base, state_document
from rea_sim.projections.indexes import Index, OrderIndex, SequenceIndex, ValueIndex
from rea_sim.values.json import ABSENT, BACKSLASH, Json, Object, as_text, dumps
from rea_sim.values.knowledge import unknowns
from rea_sim.values.paths import plainest
from rea_sim.values.pointers import Pointer

SomeIndex = TypeVar("SomeIndex", bound=Index)
Group = tuple[str, str | None]


def written(before: Entity | None, effect: EntityCreated | EntityUpdated | EntityDeleted | EntityResynchronised) -> Any:
    """The entity after an effect, or None."""
    if type(effect) is EntityCreated or type(effect) is EntityResynchronised:
        return Entity(effect.key, effect.fields, effect.rank)
    if before is None or not isinstance(effect, EntityUpdated):
        return None
    fields = {**before.fields, **effect.changes}
    for name in effect.removed:
        fields.pop(name, None)
    return Entity(effect.key, fields, before.rank)


_ENTITY_FRAME: Final = len(dumps(Entity(("", "", ""), {}).document())) + 1 - len(dumps((("", "", ""), {})))
"""How much longer an entity is in the state document, with its comma, than its key and fields as one array."""


def entity_size(entity: Entity | None) -> int:
    """What an entity adds to the state document, with its comma."""
    if entity is None:
        return 0
    text = dumps((entity.key, entity.fields))
    if entity.cited or any(unknowns(entity.fields)) or (BACKSLASH in text and text.find(b"\\u0000") >= 0):
        return len(dumps(entity.document())) + 1
    return len(text) + _ENTITY_FRAME


class Store:
    __slots__ = (
        "_counts",
        "_growth",
        "_indexes",
        "_kept",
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
        self.counter = base.progress.writes
        self.marks = dict(base.progress.sequences)
        self.ranks = base.ranks
        """The lowest and highest rank ever held."""
        self.tools = frozenset(base.progress.tools)
        """The tools that have written."""
        self._growth = 0
        """How many bytes the state document has gained, but for the entities not yet measured."""
        self._unmeasured: dict[Key, Entity | None] = {}
        """Each entity written since the size was last asked for, as it then stood. The gate never asks."""
        self._counts: dict[tuple[str, str], int] = {}
        """How many entities each written collection has gained."""
        self._spellings: dict[tuple[str, str], tuple[str, ...]] = {}
        self._indexes: dict[tuple[str, str | None, Hashable], Any] = {}
        self._kept: dict[Group, tuple[Index, ...]] = {}
        """The same indexes, by the group whose changes they follow."""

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

    def commit(self, commit: Commit, growth: int | None = None) -> None:
        """`growth` is what the commit adds to `size`, if the decider has measured that already."""
        if growth is None or self._unmeasured:
            for effect in commit.effects:
                self.apply(effect)
        else:
            for effect in commit.effects:
                self._fold(effect)
            self._growth += growth
        self.counter = commit.counter
        self.marks |= commit.marks
        if commit.tool not in self.tools:
            self.tools |= {commit.tool}

    def apply(self, effect: Effect) -> None:
        if isinstance(effect, DocumentWritten):
            held = self.document(effect.path)
            self._growth += len(dumps(effect.value)) - (0 if held is ABSENT else len(dumps(held)))
        elif effect.key not in self._unmeasured:
            self._unmeasured[effect.key] = self.entity(effect.key)
        self._fold(effect)

    def _fold(self, effect: Effect) -> None:
        if isinstance(effect, DocumentWritten):
            self.documents[effect.path] = effect.value
        elif (before := self.entity(effect.key)) is not None:
            self._replace(before.key, written(before, effect))
        elif isinstance(effect, (EntityCreated, EntityResynchronised)):
            self._insert(Entity(effect.key, effect.fields, effect.rank))

    def _insert(self, entity: Entity) -> None:
        key, rank = entity.key, entity.rank
        self.changes[key], (low, high) = entity, self.ranks
        self.ranks = rank if rank < low else low, rank if rank > high else high
        self.touch(group := key[:2])
        self._counts[group] += 1
        for index in self._kept.get(group, ()) + self._kept.get((key[0], None), ()):
            index.add(entity)

    def _replace(self, key: Key, after: Entity | None) -> None:
        indexed, group = self.changes.get(key), key[:2]
        if after is None and key not in self.base.entities:
            del self.changes[key]
        else:
            self.changes[key] = after
        self._counts[group] = self._counts.get(group, 0) - (after is None)
        for index in self._kept.get(group, ()) + self._kept.get((key[0], None), ()):
            if indexed:
                index.discard(indexed)
            if after:
                index.add(after)

    def touch(self, group: tuple[str, str]) -> None:
        """Counts a collection as written. If the base lacks the collection, this is how it is spelled."""
        if group in self._counts:
            return
        self._counts[group] = 0
        if group not in self.base.groups:
            self._spellings[group[0], plainest(group[1])] = (*self.spellings(*group), group[1])

    def _index(self, type: str, collection: str | None, name: Hashable, index: SomeIndex) -> SomeIndex:
        """Fills a new index, and keeps it up from now on."""
        for key, entity in self.changes.items():
            if entity and key[0] == type and collection in (None, key[1]):
                index.add(entity)
        self._indexes[type, collection, name] = index
        self._kept[type, collection] = (*self._kept.get((type, collection), ()), index)
        return index

    # Reading

    def entity(self, key: Key) -> Entity | None:
        return self.changes[key] if key in self.changes else self.base.entities.get(key)

    def entities(self, type: str, collection: str | None = None, order: Order = STATE_ORDER) -> Iterator[Entity]:
        changes, rows = self.changes, self.base.ordered(type, collection, order)
        if not changes:
            return (entity for _, entity in rows)
        index = self._indexes.get((type, collection, order)) or self._index(type, collection, order, OrderIndex(order))
        own = index.rows
        kept = (row for row in rows if row[1].key not in changes)
        return (entity for _, entity in (heapq.merge(kept, own) if own else kept))

    def count(self, type: str, collection: str) -> int:
        return len(self.base.groups.get((type, collection), ())) + self._counts.get((type, collection), 0)

    def having(self, type: str, pointer: Pointer, value: Json) -> list[Entity]:
        if (index := self._indexes.get((type, None, pointer))) is None:
            index = self._index(type, None, pointer, ValueIndex(pointer, self.base.by_value(type, pointer)))
        found: list[Entity] = index.holders(as_text(value), self.changes)
        return found

    def sifted(self, sieve: Sieve) -> Sifted:
        """The base's answer, which episodes share, mended by this store's own changes."""
        try:
            loaded = self.base.sifted(sieve)
        except Refused:  # The entity that it cannot judge may have changed since.
            return all_of(sieve.of(self.entities(sieve.type, sieve.collection)))
        changes, before = self.changes, self.base.entities
        keys = [key for key in changes if key[0] == sieve.type and sieve.collection in (None, key[1])]
        own = sieve.of(filter(None, map(changes.get, keys)))
        count = len(loaded) + len(own) - sum(sieve.admits(before[key]) for key in keys if key in before)

        def entities() -> Iterator[Entity]:
            kept = (entity for entity in loaded if entity.key not in changes)
            return iter(heapq.merge(kept, own, key=sieve.order.key)) if own else kept

        return count, entities

    def spellings(self, type: str, collection: str) -> Sequence[str]:
        name = type, plainest(collection)
        return self._spellings.get(name) or self.base.spellings.get(name, ())

    def highest(self, type: str, collection: str | None, field: str, *, ever: bool) -> int | None:
        if (index := self._indexes.get((type, collection, field))) is None:
            index = SequenceIndex(
                field, mark_name(type, collection, field), self.base.by_sequence(type, collection, field)
            )
            self._index(type, collection, field, index)
        found: int | None = self.marks.get(index.mark) if ever else None
        if index.values and (found is None or index.values[-1] > found):
            found = index.values[-1]
        for number, entity in index.loaded:
            if ever or entity.key not in self.changes:
                return number if found is None or number > found else found
        return found

    def document(self, path: str) -> Json:
        return self.documents[path] if path in self.documents else self.base.loaded.documents.get(path, ABSENT)

    def touched(self) -> list[tuple[str, str]]:
        """The type and path of each collection that has been written."""
        return list(self._counts)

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
