"""How a GraphQL application refuses a call: in `errors`, as a member of a union, or within a mutation's payload."""

from typing import Final

from rea_sim.model.procedures import Invocation, Verb
from rea_sim.model.selections import TYPE_NAME, by_key, id_name
from rea_sim.values import words
from rea_sim.values.json import ABSENT, Json, Object
from rea_sim.values.pointers import at

_FAULTS: Final = words.ERROR_WORDS | {"failed", "duplicate", "conflict", "invalid", "unauthorized", "denied", "already"}
_OUTCOMES: Final = ("result", "status", "outcome")


def failure(invocation: Invocation, path: tuple[str, ...], answer: Object) -> Json:
    """The part of a recorded answer that refuses this root field, as a whole answer to it alone; or ABSENT."""
    listed = answer.get("errors")
    errors = [error for error in listed if _lies_along(at(error, ("path",)), path)] if type(listed) is list else []
    data = answer.get("data", ABSENT)
    result = by_key(at(data, path), invocation.selection)
    if not errors and not _is_error(invocation, result):
        return ABSENT
    refusal: Object = {"errors": errors} if errors else {}
    if data is not ABSENT:
        refusal["data"] = None if result is ABSENT else {invocation.name: result}
    return refusal


def _lies_along(place: Json, path: tuple[str, ...]) -> bool:
    """An error that names no place is about every root field."""
    return type(place) is not list or all(step == own for step, own in zip(place, path, strict=False))


def is_hollow(invocation: Invocation, result: Json) -> bool:
    """Whether a result holds nothing, as many do when the entity is missing: null, or no row and a count of 0."""
    writes = invocation.verb is Verb.MUTATION
    if invocation.selection is None:
        return writes and result is False and not words.DELETE_WORDS.isdisjoint(words.words(invocation.name))
    asked = [field for field in invocation.selection if field.key != TYPE_NAME]
    if type(result) is not dict or not asked or any(names_error(field.name) for field in asked):
        return writes and result is None
    if writes and any(result.get(field.alias) == 0 for field in asked if "affected" in field.name):
        return True
    return all(field.fields and result.get(field.alias, ABSENT) is None for field in asked)


def names_error(type_name: str) -> bool:
    said = words.stems(type_name)
    return not _FAULTS.isdisjoint(said) or "not" in said


def _is_error(invocation: Invocation, result: Json) -> bool:
    if type(result) is not dict:
        return False
    fields = [field for field in invocation.selection or () if field.key != TYPE_NAME]
    if any(field.conditions for field in fields):
        shown = [field for field in fields if field.key in result]
        by_fragments = bool(shown) and all(any(map(names_error, field.conditions)) for field in shown)
        named = result.get(TYPE_NAME)
        # A type that every fragment is on is the field's own type, whatever it is called.
        is_union = any(field.conditions and named not in field.conditions for field in fields)
        if (by_fragments and len(shown) < len(fields)) or (is_union and type(named) is str and names_error(named)):
            return True
    is_payload = invocation.verb is Verb.MUTATION and id_name(result).lower() != "id"
    return is_payload and any(_reports_error(*member) for member in result.items())


def _reports_error(name: str, value: Json) -> bool:
    """By a false flag, a filled list of errors or an outcome such as `NOT_DELETED`, also in a report of its own."""
    if value is False:
        return name in words.SUCCESS_NAMES
    if words.stems(name)[-1:] == ("error",):
        return bool(value)
    if type(value) is dict:
        return not id_name(value) and any(value.get(flag) is False for flag in words.SUCCESS_NAMES)
    return name in _OUTCOMES and type(value) is str and value.isupper() and names_error(value)
