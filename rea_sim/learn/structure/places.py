"""Where in a body an entity or a list may stand, however many envelopes lie around it."""

from collections.abc import Iterator, Sequence

from rea_sim.model.operations import Operation
from rea_sim.values import words
from rea_sim.values.json import Json, Object, as_text, is_key
from rea_sim.values.pointers import Pointer, at

_DEPTH = 8


def is_usual(name: str) -> bool:
    """Whether a name is one that many applications give to an identity."""
    return name.lower() in words.IDENTITY_NAMES


def is_named_id(name: str) -> bool:
    """Whether a name says that it holds an id, and not a label that may serve as one."""
    return is_usual(name) and name.lower() not in words.UNIQUE_NAMES - {"key"}


def bulk_of(outer: Object) -> str | None:
    """The member that is an object's only container, or else holds most of its values."""
    containers = [name for name, member in outer.items() if type(member) in (dict, list)]
    if len(containers) < 2:
        return next(iter(containers), None)
    sizes = {name: _size(outer[name]) for name in containers}
    largest = max(containers, key=sizes.__getitem__)
    return largest if 2 * sizes[largest] > sum(sizes.values()) + len(outer) - len(containers) else None


def _size(value: Json) -> int:
    """How many scalars a value holds."""
    members = value.values() if type(value) is dict else value
    return sum(map(_size, members)) if type(value) in (dict, list) else 1


def envelopes(body: Json, pointer: Pointer = ()) -> Iterator[tuple[Pointer, Object]]:
    """The root, and each object within it that may be only a wrapper around what was asked for."""
    if type(body) is not dict or len(pointer) > _DEPTH:
        return
    yield pointer, body
    inner = [name for name, member in body.items() if type(member) is dict]
    if not inner or (pointer and _is_identified(body)):
        return
    bulk = None if _is_identified(body) else bulk_of(body)
    for name in inner:
        if name in words.WRAPPERS or name in words.LIST_MEMBERS or name == bulk:
            yield from envelopes(body[name], (*pointer, name))


def _is_identified(found: Object) -> bool:
    return any(is_usual(name) and is_key(value) for name, value in found.items())


def _members(body: Json) -> Iterator[tuple[Pointer, Json]]:
    """The root, and the members of each envelope."""
    yield (), body
    for pointer, outer in envelopes(body):
        yield from (((*pointer, name), member) for name, member in outer.items())


def _entities_among(members: list[tuple[Pointer, Json]]) -> Iterator[tuple[Pointer, Object]]:
    yield from ((pointer, found) for pointer, found in members if type(found) is dict)
    for pointer, found in members:
        if type(found) is list and len(found) == 1 and type(found[0]) is dict:
            yield (*pointer, 0), found[0]


def entity_places(body: Json) -> Iterator[tuple[Pointer, Object]]:
    """Where one entity may stand in a request: the root, a member, or an array of one at either."""
    members: list[tuple[Pointer, Json]] = [((), body)]
    members += [((name,), member) for name, member in body.items()] if type(body) is dict else []
    return _entities_among(members)


def answer_places(body: Json) -> Iterator[tuple[Pointer, Object]]:
    """Where one entity may stand in an answer, the outermost first."""
    return iter(sorted(_entities_among(list(_members(body))), key=lambda place: len(place[0])))


def array_places(body: Json) -> Iterator[Pointer]:
    return (pointer for pointer, member in _members(body) if type(member) is list)


def keyed_maps(body: Json) -> Iterator[tuple[Pointer, list[str]]]:
    """The objects whose members are objects that repeat their own names, each with the fields in which they do."""
    for pointer, member in _members(body):
        if type(member) is dict and member and all(type(row) is dict for row in member.values()):
            name, first = next(iter(member.items()))
            fields = [field for field, value in first.items() if is_key(value) and as_text(value) == name]
            if fields := [f for f in fields if all(as_text(row.get(f)) == key for key, row in member.items())]:
                yield pointer, fields


def hollow(records: Sequence[Operation]) -> Iterator[Operation]:
    """The answers with no body, an empty object or null at the place where the fullest of them has an entity."""
    fullest = max(records, key=lambda record: record.response.size, default=None)
    places = answer_places(fullest.response.value) if fullest else iter(())
    if (place := next((pointer for pointer, found in places if _is_identified(found)), None)) is not None:
        empty = (record for record in records if record.response.kind in ("none", "json"))
        yield from (record for record in empty if at(record.response.value, place) in (None, {}))
