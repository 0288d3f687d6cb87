"""A recorded call, aimed at another entity."""

from urllib.parse import quote

from attrs import evolve

from rea_sim.model.links import PARENT
from rea_sim.model.slots import Slot, bound
from rea_sim.model.state import Entity
from rea_sim.model.tools import Call
from rea_sim.model.types import Route
from rea_sim.values import paths, tokens
from rea_sim.values.json import Json, as_text, equal, is_key
from rea_sim.values.pointers import at, replace_at, walk

_FIRST = (0, 0, 0)
"""The first element, at each depth of arrays that a slot may have."""


def aimed(call: Call, route: Route, entity: Entity) -> Call | None:
    """None when the entity lacks a value by which the route names it."""
    wanted: dict[int, Json] = dict(enumerate(map(paths.decoded, _parent_values(route, entity))))
    collection = map(paths.decoded, paths.values_in(route.type, entity.collection))
    wanted |= dict(zip(route.collection_from, collection, strict=False))
    wanted |= {index: entity.fields.get(field) for index, field in route.filters}
    if route.key_from is not None:
        wanted[route.key_from] = entity.fields.get(route.key_field) if route.key_field else entity.id
    if not all(map(is_key, wanted.values())):
        return None
    for index, value in wanted.items():
        call = with_value(call, route, index, as_text(value))
    return call


def naming_values(entity: Entity) -> tuple[str, ...]:
    """The values with which a path under an entity begins."""
    return *paths.values_in(entity.type, entity.collection), quote(entity.id, safe="{}")


def _parent_values(route: Route, entity: Entity) -> tuple[str, ...]:
    parent = entity.fields.get(PARENT)
    return paths.values_in(route.parent_template, parent) if route.parent_template and type(parent) is str else ()


def with_value(call: Call, route: Route, index: int, text: str) -> Call:
    """The call with one of the values that a route reads replaced, in its path, its query or its body."""
    if index < len(call.values):
        return evolve(call, values=(*call.values[:index], quote(text, safe="{} "), *call.values[index + 1 :]))
    return _in_slot(call, route.arguments[index - len(call.values)], text)


def _in_slot(call: Call, slot: Slot, text: str) -> Call:
    if slot.name:
        written = text.join(slot.brackets) if slot.brackets else text
        return evolve(call, query=(*(pair for pair in call.query if pair[0] != slot.name), (slot.name, written)))
    pointer = bound(slot.pointer, _FIRST)
    return evolve(call, body=replace_at(call.body, pointer, typed_like(text, at(call.body, pointer))))


def typed_like(text: str, recorded: Json) -> Json:
    return int(text) if type(recorded) is int and tokens.is_digits(text) else text


def sending_as_held(call: Call, recorded: Entity, entity: Entity) -> Call:
    """What the recorded call sent back of its entity, such as a version, is sent back of this one."""
    body = call.body
    for pointer, value in walk(call.body):
        name = pointer[-1] if pointer else None
        is_echo = type(name) is str and name in entity.fields and equal(recorded.fields.get(name), value)
        if is_echo and equal(at(body, pointer), value):
            body = replace_at(body, pointer, entity.fields[str(name)])
    tokens_held = {value: name for name, value in recorded.fields.items() if type(value) is str and len(value) > 8}
    query = [(name, as_text(entity.fields.get(tokens_held.get(value, ""), value))) for name, value in call.query]
    return evolve(call, query=tuple(query), body=body)
