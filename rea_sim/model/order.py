"""The order in which a list shows entities."""

from typing import Any, Protocol

from attrs import frozen

from rea_sim.model.places import Place, dotted, reach
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import Json, Object, dumps


class Ranked(Protocol):
    """What an order needs of an entity."""

    @property
    def fields(self) -> Object: ...

    @property
    def rank(self) -> int: ...


def comparable(value: Json, fold_case: bool = False) -> tuple[int, Any]:
    """A key under which any two JSON values can be compared."""
    if type(value) is str:
        moment = timestamp(value)
        return (1, moment.instant) if moment else (2, value.casefold() if fold_case else value)
    return (1, value) if isinstance(value, int | float) else (3, dumps(value))


class _Reversed:
    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Reversed) and bool(self.value == other.value)

    def __lt__(self, other: "_Reversed") -> bool:
        return bool(other.value < self.value)


@frozen(cache_hash=True)
class SortKey:
    field: str
    descending: bool = False
    nulls_first: bool = False
    fold_case: bool = False
    numeric: bool = False
    """Strings of digits compare as the numbers that they spell."""
    within: Place = ()
    """Where in the field the value lies."""

    @classmethod
    def at(cls, place: Place, descending: bool = False, nulls_first: bool = False, fold: bool = False) -> "SortKey":
        return cls(str(place[0]), descending, nulls_first, fold, within=place[1:])

    @property
    def place(self) -> Place:
        return self.field, *self.within

    def value_in(self, fields: Object) -> Json:
        value = fields.get(self.field)
        return next(iter(reach(value, self.within)), None) if self.within else value

    def of(self, value: Json) -> tuple[int, Any]:
        if value is None:
            return (-9 if self.nulls_first else 9), 0
        if self.numeric and type(value) is str and value.isascii() and value.isdigit() and len(value) < 40:
            value = int(value)
        group, key = comparable(value, self.fold_case)
        if not self.descending:
            return group, key
        return -group, (-key if group == 1 else _Reversed(key))

    def __str__(self) -> str:
        return f"{dotted(self.place)} {'descending' if self.descending else 'ascending'}"


@frozen(cache_hash=True)
class Order:
    """Sort keys, then the state's own order to break ties."""

    keys: tuple[SortKey, ...] = ()

    def key(self, entity: Ranked) -> Any:
        if not self.keys:
            return entity.rank
        return (*[key.of(key.value_in(entity.fields)) for key in self.keys], entity.rank)

    def __str__(self) -> str:
        return ", then ".join(map(str, self.keys)) or "state order"


STATE_ORDER = Order()
