"""Slots: the places in a call's query and body that hold keys, and the arrays with one element for each entity."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from attrs import evolve, frozen

from rea_sim.errors import Refused
from rea_sim.model.bodies import beside, name_beside
from rea_sim.model.tools import Call
from rea_sim.values.json import ABSENT, Json, Object, as_text, is_key, kind, show
from rea_sim.values.pointers import EACH, Pointer, at, replace_at

Indexes: TypeAlias = tuple[int, ...]
"""One index for each EACH step of a pointer."""
Pairs: TypeAlias = tuple[tuple[str, str], ...]


@frozen
class Slot:
    pointer: Pointer
    """Into the body; or, with `name`, into the array of that query parameter's values."""
    name: str = ""
    brackets: tuple[str, str] | None = None
    """What stands before and after the keys, where one value of the query lists several with commas between."""
    kind: str = ""
    """The key's JSON type, where it may have only one."""

    def root(self, call: Call) -> Json:
        if not self.name:
            return call.body
        values = [value for name, value in call.query if name == self.name]
        if self.brackets is None:
            return values
        opening, closing = self.brackets
        if len(values) != 1 or not (values[0].startswith(opening) and values[0].endswith(closing)):
            return ABSENT
        return values[0][len(opening) :].removesuffix(closing).split(",")

    def value(self, call: Call, indexes: Indexes = ()) -> Json:
        return at(self.root(call), bound(self.pointer, indexes))

    def key(self, call: Call, indexes: Indexes = ()) -> str:
        root, pointer = self.root(call), bound(self.pointer, indexes)
        value, sole = at(root, pointer), (depth for depth, step in enumerate(self.pointer) if step == 0)
        if not is_key(value) or any(len(at(root, pointer[:depth])) > 1 for depth in sole):
            raise Refused(f"the call must name one entity in {show(self.label)}", "invalid_arguments")
        if self.kind and kind(value) != self.kind:
            raise Refused(f"{show(self.label)} must be of JSON type {self.kind}", "invalid_arguments")
        return as_text(value)

    @property
    def label(self) -> str:
        return self.name or "/".join(step for step in self.pointer if type(step) is str)


@frozen
class Elements:
    """An array with one element for each entity that a call writes."""

    slot: Slot
    """Its pointer ends in EACH."""
    kind: str = "object"
    """The JSON type of the elements: they are objects, or bare keys."""
    within: Pointer = ()
    """Where an object holds its entity's members."""
    alone: bool = False
    """One element may stand in place of the array."""
    field: str = ""
    """The member that a bare element is, in a create."""

    @property
    def of_objects(self) -> bool:
        return self.kind == "object"

    def as_array(self, call: Call) -> Call:
        place = self.slot.pointer[:-1]
        if not self.alone or (element := at(call.body, place)) is ABSENT or kind(element) != self.kind:
            return call
        return evolve(call, body=replace_at(call.body, place, [element]))

    def indexes(self, call: Call) -> list[Indexes]:
        found = list(reached(self.slot.root(call), self.slot.pointer))
        if not found or any(value is ABSENT or kind(value) != self.kind for _, value in found):
            place = f"{'query parameter' if self.slot.name else 'member'} {show(self.slot.label)}"
            wanted = f"an array of at least one {self.kind}"
            if self.slot.brackets:
                wanted = f"a list of keys, as in {show('1,2'.join(self.slot.brackets))}"
            raise Refused(f"{place if self.slot.label else 'the body'} must be {wanted}", "invalid_arguments")
        return [indexes for indexes, _ in found]

    def members(self, call: Call, indexes: Indexes, naming: Sequence[Slot]) -> Object:
        """An object's own members and those that stand around it, less the slots that only name its entity."""
        pointer = (*bound(self.slot.pointer, indexes), *self.within)
        if type(own := at(call.body, pointer)) is not dict:
            raise Refused(f"every element must hold an object in {show(self.within[-1])}", "invalid_arguments")
        members = {**own, **beside(call.body, pointer)}
        for slot in naming:
            name, rest = _member_at(bound(slot.pointer, indexes), pointer)
            if (left := _without(members.get(name, ABSENT), rest)) is ABSENT:
                members.pop(name, None)
            else:
                members[name] = left
        return members

    def keeping(self, call: Call, wanted: Callable[[Indexes], bool]) -> Call | None:
        """The call with only some of its elements. None when that leaves none."""
        slot = self.slot
        if (kept := _pruned(slot.root(call), slot.pointer, wanted)) is ABSENT:
            return None
        if not slot.name:
            return evolve(call, body=kept)
        values = [",".join(kept).join(slot.brackets)] if slot.brackets else kept
        others = (pair for pair in call.query if pair[0] != slot.name)
        return evolve(call, query=(*others, *((slot.name, value) for value in values)))


def bound(pointer: Pointer, indexes: Indexes) -> Pointer:
    """The pointer with an index for each EACH step."""
    remaining = iter(indexes)
    return tuple(next(remaining, EACH) if step == EACH else step for step in pointer) if indexes else pointer


def reached(value: Json, pointer: Pointer, indexes: Indexes = ()) -> Iterator[tuple[Indexes, Json]]:
    """Every value that a pointer reaches, with the indexes that lead to it. ABSENT where it leads nowhere."""
    if EACH not in pointer:
        yield indexes, at(value, pointer)
        return
    split = pointer.index(EACH)
    if type(array := at(value, pointer[:split])) is not list:
        yield indexes, ABSENT
        return
    for index, element in enumerate(array):
        yield from reached(element, pointer[split + 1 :], (*indexes, index))


def _pruned(value: Json, pointer: Pointer, wanted: Callable[[Indexes], bool], indexes: Indexes = ()) -> Json:
    if EACH not in pointer:
        return value if wanted(indexes) else ABSENT
    split = pointer.index(EACH)
    array = array if type(array := at(value, pointer[:split])) is list else []
    elements = (_pruned(element, pointer[split + 1 :], wanted, (*indexes, n)) for n, element in enumerate(array))
    kept = [element for element in elements if element is not ABSENT]
    return replace_at(value, pointer[:split], kept) if kept else ABSENT


def remainder(body: Json, slots: Sequence[Slot]) -> Json:
    """A body without what some slots hold, and without the objects that this leaves empty. ABSENT if that is all."""
    for slot in slots:
        if not slot.name:
            body = _without(body, slot.pointer[: slot.pointer.index(EACH)] if EACH in slot.pointer else slot.pointer)
    return body


def _without(value: Json, pointer: Pointer) -> Json:
    if not pointer:
        return ABSENT
    if (inner := at(value, pointer[:1])) is ABSENT:
        return value
    left = _without(inner, pointer[1:])
    if left is ABSENT and (len(value) == 1 or type(value) is list):
        return ABSENT
    return replace_at(value, pointer[:1], left)


def _member_at(pointer: Pointer, envelope: Pointer) -> tuple[str, Pointer]:
    """The name of the member that holds a place in a body, and the place within that member."""
    depth = next((n for n, (a, b) in enumerate(zip(pointer, envelope, strict=False)) if a != b), len(envelope))
    name = str(pointer[depth])
    return name if depth == len(envelope) else name_beside(pointer[:depth], name), pointer[depth + 1 :]
