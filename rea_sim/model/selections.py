"""Selections: the members of a result that a caller asks for, and the names under which it wants them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Final, TypeAlias

from attrs import evolve, frozen

from rea_sim.errors import Refused
from rea_sim.values import words
from rea_sim.values.json import ABSENT, Json, Object, is_key
from rea_sim.values.unknown import Cause, Unknown

TYPE_NAME: Final = "__typename"
_ID: Final = re.compile(r"(?:id|Id|ID)$")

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
    unpaged: str = ""
    """Its key without the arguments that only sort or cut a list, and so leave its count as it is."""

    @property
    def name(self) -> str:
        return self.key.partition("(")[0]

    def holding(self, part: str) -> str:
        """The key under which one part of its connection is held."""
        return self.unpaged if self.unpaged and is_count(part) else self.key


Selection: TypeAlias = tuple[Field, ...] | None
"""None asks for the whole value."""


def id_name(shown: Object) -> str:
    """The member that seems to be an object's own id, if it has one. The learner decides what really is."""
    ids = [name for name, value in shown.items() if is_key(value) and _ID.search(name)]
    return next((name for name in ids if name.lower() in ("id", "_id")), ids[0] if ids else "")


def is_count(name: str) -> bool:
    return not words.COUNTER_WORDS.isdisjoint(words.words(name))


def as_shown(selection: Selection) -> Selection:
    """A selection with each field under its own name, unless another has that name too."""
    keys = {field.key: field.name for field in selection or ()}
    named = Counter(keys.values())
    return selection and tuple(
        evolve(field, alias=field.name if named[field.name] == 1 else field.key, fields=as_shown(field.fields))
        for field in selection
    )


def places(selection: Selection, at: Place = ()) -> Iterator[Place]:
    """Each place that is asked for. Type names are left out, since clients add them as they please."""
    for field in selection or ():
        if field.key != TYPE_NAME:
            yield (*at, field.key)
            yield from places(field.fields, (*at, field.key))


def named(place: Place) -> Place:
    """A place without the arguments of its fields."""
    return tuple(key.partition("(")[0] for key in place)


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

    def __init__(
        self,
        applies: Callable[[str, Object], bool],
        completed: Completion | None = None,
        type_names: Mapping[Place, str] | None = None,
        home: str = "",
    ) -> None:
        """`applies` says whether an object is of a type. `type_names` has the types that a place settles.

        `home` is a field that the caller asks for the entity's own fields through.
        """
        self._home = home
        self._applies, self._completed, self._type_names = applies, completed, type_names or {}

    def of(self, value: Json, selection: Selection, at: Place = ()) -> Json:
        """Raises Refused, naming the field, when one is not known."""
        if selection is None or type(value) not in (dict, list):
            return value
        if type(value) is list:
            return [self.of(element, selection, at) for element in value]
        named = {TYPE_NAME: name} if (name := self._type_names.get(at[1:])) else {}
        if self._completed and not all(_holds(value | named, field) for field in selection):
            value = self._completed(value, at)
        value = ({self._home: value} if self._home and "id" in value else {}) | value | named
        shown: Object = {}
        for field in self._asked(value, selection):
            if (held := _member(value, field)) is ABSENT:
                raise Lacking(".".join((*at, field.key)))
            member = self.of(held, field.fields, (*at, field.name))
            shown[field.alias] = merged(shown[field.alias], member) if field.alias in shown else member
        return shown

    def _asked(self, value: Object, selection: tuple[Field, ...]) -> Iterator[Field]:
        return (field for field in selection if all(self._applies(name, value) for name in field.conditions))


def is_unseen(value: Json) -> bool:
    return type(value) is Unknown and value.cause is Cause.UNSEEN


def _holds(value: Json, field: Field) -> bool:
    """Whether an object has a field, with all that is asked of it but for what lies within other entities."""
    held = _member(value, field)
    if type(held) is dict and not id_name(held):
        return all(_holds(held, inner) for inner in field.fields or ())
    return held is not ABSENT and not is_unseen(held)


class Lacking(Refused):
    def __init__(self, field: str) -> None:
        super().__init__(f"the capture does not show the field {field}; leave it out, or record a call that selects it")


def _member(value: Object, field: Field) -> Json:
    """A connection may be held in parts, and lists its entities both as `nodes` and as the `node` of each edge."""
    if field.key in value:
        return value[field.key]
    if field.key == "nodes" and type(edges := value.get("edges")) is list:
        nodes = [edge.get("node", ABSENT) if type(edge) is dict else ABSENT for edge in edges]
        return ABSENT if ABSENT in nodes else nodes
    if field.key == "edges" and "nodes" in value:
        return [{"node": node} for node in listed] if type(listed := value["nodes"]) is list else listed
    parts = {}
    for name, part in value.items():
        holder, _, own = name.rpartition(".")
        if holder and holder == field.holding(own):
            parts[own] = part
    return parts or ABSENT
