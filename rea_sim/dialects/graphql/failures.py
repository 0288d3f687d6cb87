"""How a GraphQL application refuses a call: in `errors`, as a member of a union, or within a mutation's payload."""

from rea_sim.model.procedures import Invocation, Verb
from rea_sim.model.selections import TYPE_NAME, by_key
from rea_sim.values import words
from rea_sim.values.json import ABSENT, Json, Object
from rea_sim.values.pointers import at


def failure(invocation: Invocation, alias: str, answer: Object) -> Json:
    """The part of a recorded answer that refuses this root field, as a whole answer to it alone; or ABSENT."""
    listed = answer.get("errors")
    errors = [error for error in listed if at(error, ("path", 0)) in (alias, ABSENT)] if type(listed) is list else []
    data = answer.get("data", ABSENT)
    result = by_key(at(data, (alias,)), invocation.selection)
    if not errors and not _is_error(invocation, result):
        return ABSENT
    refusal: Object = {"errors": errors} if errors else {}
    if data is not ABSENT:
        refusal["data"] = None if result is ABSENT else {invocation.name: result}
    return refusal


def names_error(type_name: str) -> bool:
    return not words.ERROR_WORDS.isdisjoint(words.stems(type_name)) or "notfound" in type_name.lower()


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
    return invocation.verb is Verb.MUTATION and any(_reports_error(*member) for member in result.items())


def _reports_error(name: str, value: Json) -> bool:
    if value is False:
        return name in words.SUCCESS_NAMES
    return words.stems(name)[-1:] == ("error",) and bool(value)
