"""Places within an entity that a filter or a sort can read: pointers, with two more kinds of step."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from attrs import frozen

from rea_sim.values.json import Json, Object
from rea_sim.values.unknown import Unknown


@frozen
class Entry:
    """The element of an array whose `member` holds `name`, where the array stands for a map."""

    member: str
    name: str

    def __str__(self) -> str:
        return self.name


@frozen
class Referent:
    """The entity of a type whose `field` holds the value reached so far."""

    type: str
    field: str

    def __str__(self) -> str:
        return self.type.rpartition("/")[2]


Place: TypeAlias = tuple[str | int | Entry | Referent, ...]
Lookup: TypeAlias = Callable[[Referent, Json], Sequence[Object]]


def reach(fields: Json, place: Place, lookup: Lookup | None = None) -> list[Json]:
    """Every value at a place. An unknown value on the way stands for all that lies within it."""
    found = [fields]
    for step in place:
        found = [inner for value in found for inner in _within(value, step, lookup)]
    return found


def _within(value: Json, step: str | int | Entry | Referent, lookup: Lookup | None) -> Sequence[Json]:
    if type(value) is Unknown:
        return (value,)
    if isinstance(step, str):
        return (value[step],) if type(value) is dict and step in value else ()
    if isinstance(step, Referent):
        return lookup(step, value) if lookup else ()
    if type(value) is not list or isinstance(step, int):
        return value if type(value) is list else ()
    return [each for each in value if type(each) is dict and each.get(step.member) == step.name]


def dotted(place: Place) -> str:
    """The place as a call would name it."""
    return ".".join(str(step) for step in place if not isinstance(step, int))
