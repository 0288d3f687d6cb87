"""Pointers into JSON values, held as tuples of member names and array indexes."""

from collections.abc import Iterator
from typing import Final, TypeAlias

from rea_sim.values.json import ABSENT, Json

Pointer: TypeAlias = tuple[str | int, ...]

EACH: Final = -1
"""The index that stands for every element of an array."""


def at(value: Json, pointer: Pointer) -> Json:
    """The value at a pointer, or ABSENT."""
    for step in pointer:
        if type(step) is str:
            value = value.get(step, ABSENT) if type(value) is dict else ABSENT
        else:
            value = value[int(step)] if type(value) is list and 0 <= int(step) < len(value) else ABSENT
    return value


def each_at(value: Json, pointer: Pointer) -> list[Json]:
    """Every value that a pointer with EACH steps reaches."""
    if EACH not in pointer:
        found = at(value, pointer)
        return [] if found is ABSENT else [found]
    split = pointer.index(EACH)
    array = at(value, pointer[:split])
    return [x for element in array for x in each_at(element, pointer[split + 1 :])] if type(array) is list else []


def replace_at(value: Json, pointer: Pointer, new: Json) -> Json:
    """A copy of `value` with `new` at the pointer, sharing everything else. ABSENT removes a member."""
    if not pointer:
        return new
    step, rest = pointer[0], pointer[1:]
    if isinstance(step, int):
        elements = list(value)
        elements[step] = replace_at(elements[step], rest, new)
        return elements
    members = dict(value) if type(value) is dict else {}
    members[step] = replace_at(members.get(step, ABSENT), rest, new)
    if members[step] is ABSENT:
        del members[step]
    return members


def walk(value: Json) -> Iterator[tuple[Pointer, Json]]:
    """Every value within `value`, itself included, shallowest first."""
    level: list[tuple[Pointer, Json]] = [((), value)]
    while level:
        yield from level
        level = [
            ((*pointer, step), member)
            for pointer, parent in level
            if type(parent) in (dict, list)
            for step, member in (parent.items() if type(parent) is dict else enumerate(parent))
        ]


def leaves(value: Json) -> Iterator[tuple[Pointer, Json]]:
    """Every scalar within `value`, shallowest first."""
    return (found for found in walk(value) if type(found[1]) not in (dict, list))


def generalised(pointer: Pointer) -> Pointer:
    """The pointer with EACH for every array index."""
    return tuple(EACH if isinstance(step, int) else step for step in pointer)


def spell(pointer: Pointer) -> str:
    """The pointer as RFC 6901 text, with `*` for EACH."""
    return "".join("/*" if step == EACH else "/" + str(step).replace("~", "~0").replace("/", "~1") for step in pointer)
