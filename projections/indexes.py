"""Indexes over one store's own changes. Each is built when first asked for, and kept up from then on."""

from bisect import bisect_left, insort
from typing import Any, Protocol

from sortedcontainers import SortedList

from rea_sim.model.order import Order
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
        self.holders: dict[str, dict[Key, Entity]] = {}

    def add(self, entity: Entity) -> None:
        for term in index_terms(entity, self.pointer):
            self.holders.setdefault(term, {})[entity.key] = entity

    def discard(self, entity: Entity) -> None:
        for term in index_terms(entity, self.pointer):
            if (holders := self.holders.get(term)) and holders.pop(entity.key, None) and not holders:
                del self.holders[term]


class SequenceIndex:
    def __init__(self, field: str, loaded: list[tuple[int, Entity]]) -> None:
        self.field = field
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
