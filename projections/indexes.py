"""Indexes over one store's own changes. Each is built when first asked for, and kept up from then on."""

from bisect import bisect_left, insort
from collections.abc import Container
from typing import Any, Protocol

from sortedcontainers import SortedList

from rea_sim.model.order import STATE_ORDER, Order
from rea_sim.model.state import Entity, Key
from rea_sim.projections.base import index_terms
from rea_sim.values.pointers import Pointer
from rea_sim.values.tokens import sequence_value


class Index(Protocol):
    def add(self, entity: Entity) -> None: ...

    def discard(self, entity: Entity) -> None: ...


class OrderIndex:
    def __init__(self, order: Order) -> None:
        self.order = order
        self.rows: SortedList[tuple[Any, Entity]] = SortedList()

    def add(self, entity: Entity) -> None:
        self.rows.add((self.order.key(entity), entity))

    def discard(self, entity: Entity) -> None:
        self.rows.discard((self.order.key(entity), entity))


class ValueIndex:
    def __init__(self, pointer: Pointer, loaded: dict[str, list[Entity]]) -> None:
        self.pointer = pointer
        self.loaded = loaded
        """The base's holders, shadowed or not."""
        self.firsts: dict[str, Entity] = {}
        """One holder of each value. Ids and tokens have no more, and so cost no table of their own."""
        self.others: dict[str, dict[Key, Entity]] = {}

    def add(self, entity: Entity) -> None:
        for term in index_terms(entity, self.pointer):
            if self.firsts.setdefault(term, entity) is not entity:
                self.others.setdefault(term, {})[entity.key] = entity

    def discard(self, entity: Entity) -> None:
        for term in index_terms(entity, self.pointer):
            if self.firsts.get(term) is entity:
                del self.firsts[term]
            elif (others := self.others.get(term)) and others.pop(entity.key, None) and not others:
                del self.others[term]

    def holders(self, term: str, shadowed: Container[Key]) -> list[Entity]:
        """In state order."""
        found = [entity for entity in self.loaded[term] if entity.key not in shadowed] if term in self.loaded else []
        if term in self.firsts:
            found.append(self.firsts[term])
        if term in self.others:
            found += self.others[term].values()
        if len(found) > 1:
            found.sort(key=STATE_ORDER.key)
        return found


class SequenceIndex:
    def __init__(self, field: str, mark: str, loaded: list[tuple[int, Entity]]) -> None:
        self.field, self.mark = field, mark
        self.loaded = loaded
        """The base's values, highest first, shadowed or not."""
        self.values: list[int] = []
        """Ascending. A new value is nearly always the highest, so a plain list does best."""

    def add(self, entity: Entity) -> None:
        if (value := sequence_value(entity.fields.get(self.field))) is not None:
            if self.values and value < self.values[-1]:
                insort(self.values, value)
            else:
                self.values.append(value)

    def discard(self, entity: Entity) -> None:
        if (value := sequence_value(entity.fields.get(self.field))) is not None:
            del self.values[bisect_left(self.values, value)]
