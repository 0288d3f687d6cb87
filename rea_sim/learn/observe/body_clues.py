"""What a write's bodies say of its target: where its members stand, and whether it is several writes in one."""

from collections import defaultdict

from attrs import evolve

from rea_sim.learn.observe.targets import Target
from rea_sim.learn.structure.outlets import entity_places
from rea_sim.model.addresses import ByKey
from rea_sim.model.operations import Operation
from rea_sim.values import words
from rea_sim.values.json import Json, as_text
from rea_sim.values.pointers import Pointer


def created_elements(calls: list[Operation], fields: set[str]) -> Pointer | None:
    """Where the bodies hold an array of new entities, if they do. `fields` are those of the entities' type."""
    bodies = [call.request.value for call in calls]
    if len(bodies) < 2:
        return None
    if all(type(body) is list for body in bodies):
        return ()
    if not all(type(body) is dict and fields.isdisjoint(body) for body in bodies):
        return None
    for name in bodies[0]:
        arrays = [body.get(name) for body in bodies]
        if all(map(_is_array_of_objects, arrays)):
            # A sole member that always holds one object is an envelope.
            is_envelope = len(bodies[0]) == 1 and all(len(array) == 1 for array in arrays)
            return None if is_envelope else (name,)
    return None


def _is_array_of_objects(value: Json) -> bool:
    return type(value) is list and bool(value) and type(value[0]) is dict


def envelope_of(target: Target, fields: set[str]) -> Pointer:
    """Where the body wraps the entity's members, as `{"post": {...}}` and `{"posts": [{...}]}` do."""
    body = target.calls[0].request.value if target.calls else None
    if type(body) is not dict or _takes_an_array(target):
        return ()
    selectors = getattr(target.address, "selectors", ())
    outer = {name: value for name, value in body.items() if name not in selectors}
    has_one_member = len(outer) == 1
    for pointer, inner in entity_places(outer):
        holds_fields = not fields.isdisjoint(inner)
        in_array, in_member = len(pointer) == 2, len(pointer) == 1
        if in_array and has_one_member and (holds_fields or pointer[0] not in fields):
            return () if target.field else pointer
        looks_wrapped = holds_fields or (has_one_member and len(target.calls) > 1)
        if in_member and looks_wrapped and fields.isdisjoint(outer):
            return pointer
    return ()


def _takes_an_array(target: Target) -> bool:
    return isinstance(target.address, ByKey) and target.address.each is not None


def split_by_operation(target: Target) -> list[Target]:
    """A bulk update whose body names an operation has one plan for each."""
    if target.effect != "update" or target.named_by_path:
        return [target]
    by_operation: dict[str, list[Operation]] = defaultdict(list)
    for call in target.calls:
        by_operation[_operation(call, target.envelope)].append(call)
    if len(by_operation) < 2:
        return [target]
    return [
        evolve(target, calls=calls, variant=f"{target.variant} {operation}".strip())
        for operation, calls in by_operation.items()
    ]


def _operation(call: Operation, envelope: Pointer) -> str:
    members = dict(entity_places(call.request.value)).get(envelope, {})
    return next((as_text(members[name]) for name in words.OPERATION_MEMBERS if name in members), "")
