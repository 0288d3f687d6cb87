"""Selections: the members of a result that a caller asks for, and the names under which it wants them."""

from collections.abc import Callable, Iterator
from typing import Final, TypeAlias

from attrs import evolve, frozen

from rea_sim.errors import Refused
from rea_sim.values.json import ABSENT, Json, Object

TYPE_NAME: Final = "__typename"

Place: TypeAlias = tuple[str, ...]
"""The keys that lead to a value within a result. Arrays add no step."""


@frozen
class Field:
    key: str
    """Its name, then its arguments in brackets if it has any. The state holds it under this."""
    alias: str
    """Its name in the answer."""
    fields: "Selection" = None
    conditions: tuple[str, ...] = ()
    """It is asked only of an object that is of each of these types."""

    @property
    def name(self) -> str:
        return self.key.partition("(")[0]


Selection: TypeAlias = tuple[Field, ...] | None
"""None asks for the whole value."""


def places(selection: Selection, at: Place = ()) -> Iterator[Place]:
    """Each place that is asked for. Type names are left out, since clients add them as they please."""
    for field in selection or ():
        if field.key != TYPE_NAME:
            yield (*at, field.key)
            yield from places(field.fields, (*at, field.key))


def within(selection: Selection, kept: frozenset[Place], at: Place = ()) -> Selection:
    """The part of a selection that asks for these places."""
    if selection is None:
        return None
    chosen = (field for field in selection if field.key == TYPE_NAME or (*at, field.key) in kept)
    return tuple(evolve(field, fields=within(field.fields, kept, (*at, field.key))) for field in chosen)


def by_key(value: Json, selection: Selection) -> Json:
    """A recorded result with each selected member under its key, and no other member."""
    if selection is None or type(value) not in (dict, list):
        return value
    if type(value) is list:
        return [by_key(element, selection) for element in value]
    keyed: Object = {}
    for field in selection:
        if field.alias in value:
            member = by_key(value[field.alias], field.fields)
            keyed[field.key] = merged(keyed[field.key], member) if field.key in keyed else member
    return keyed


def merged(left: Json, right: Json) -> Json:
    """Two showings of one value, as one."""
    if type(left) is dict and type(right) is dict:
        return left | {name: merged(left[name], member) if name in left else member for name, member in right.items()}
    if type(left) is list and type(right) is list and len(left) == len(right):
        return list(map(merged, left, right))
    return left


def objects(value: Json, at: Place = ()) -> Iterator[tuple[Place, Object]]:
    """Every object within a result, with its place."""
    if type(value) is list:
        for element in value:
            yield from objects(element, at)
    elif type(value) is dict:
        yield at, value
        for name, member in value.items():
            if type(member) in (dict, list):
                yield from objects(member, (*at, name))


Completion: TypeAlias = Callable[[Object, Place], Object]
"""An object, with whatever else is known of the entity that it shows."""


class Projection:
    """Gives a caller what it selected of a value whose members stand under their keys."""

    def __init__(self, applies: Callable[[str, Object], bool], completed: Completion | None = None) -> None:
        """`applies` says whether an object is of a type."""
        self._applies, self._completed = applies, completed

    def of(self, value: Json, selection: Selection, at: Place = ()) -> Json:
        """Raises Refused, naming the field, when one is not known."""
        if selection is None or type(value) not in (dict, list):
            return value
        if type(value) is list:
            return [self.of(element, selection, at) for element in value]
        try:
            return self._members(value, selection, at)
        except Lacking:
            if self._completed is None or (fuller := self._completed(value, at)) == value:
                raise
        return self._members(fuller, selection, at)

    def _members(self, value: Object, selection: tuple[Field, ...], at: Place) -> Object:
        shown: Object = {}
        for field in selection:
            if all(self._applies(condition, value) for condition in field.conditions):
                if (held := _member(value, field)) is ABSENT:
                    raise Lacking(".".join((*at, field.key)))
                member = self.of(held, field.fields, (*at, field.key))
                shown[field.alias] = merged(shown[field.alias], member) if field.alias in shown else member
        return shown


class Lacking(Refused):
    def __init__(self, field: str) -> None:
        super().__init__(f"the capture does not show the field {field}; leave it out, or record a call that selects it")


def _member(value: Object, field: Field) -> Json:
    """A connection lists its entities twice: as `nodes`, and each as the `node` of one of its `edges`."""
    if field.key in value:
        return value[field.key]
    if field.key == "nodes" and type(edges := value.get("edges")) is list:
        nodes = [edge.get("node", ABSENT) if type(edge) is dict else ABSENT for edge in edges]
        return ABSENT if ABSENT in nodes else nodes
    if field.key == "edges" and type(listed := value.get("nodes")) is list:
        return [{"node": node} for node in listed]
    return ABSENT
