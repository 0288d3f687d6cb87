"""Whether checks are well formed. The grader presumes that they are, and a misspelt one must never pass by default."""

import re
from collections.abc import Callable, Collection
from typing import Final

from rea_sim.errors import TaskError
from rea_sim.tasks.grading import OPERATORS, operator_of
from rea_sim.values.json import Json, kind, show

_MEMBERS: Final = {
    "create": {"create": "", "id": "", "fields": "object", "free": "array", "exact": "boolean"},
    "update": {"update": "string", "fields": "object", "free": "array"},
    "delete": {"delete": "string"},
    "answer": {"answer": ""},
}
"""By kind of check: the JSON type of each member, or none for a pattern."""


def _is_part(part: Json) -> bool:
    return type(part) is str or operator_of(part) == "$new"


def _is_pair(pair: Json) -> bool:
    return type(pair) is list and len(pair) == 2


_OPERANDS: Final[dict[str, tuple[str, Callable[[Json], bool]]]] = {
    "$text": ("a string", lambda operand: type(operand) is str),
    "$contains": ("a text or an element", lambda operand: operand != ""),
    "$one_of": ("an array of choices", lambda operand: type(operand) is list and bool(operand)),
    "$set": ("an array", lambda operand: type(operand) is list),
    "$any": ("true", lambda operand: operand is True),
    "$has": ("an object", lambda operand: type(operand) is dict),
    "$members": ("an array of [name, value] pairs", lambda o: type(o) is list and all(map(_is_pair, o))),
    "$new": ("a name", lambda operand: type(operand) is str),
    "$join": ("an array of texts and $new values", lambda o: type(o) is list and all(map(_is_part, o))),
}
_BESIDE: Final = {"$new": ("form", "not"), "$join": ("not",)}


def require_members(given: Json, kinds: dict[str, str], what: str) -> None:
    """`kinds` has the JSON type of each member that may be there, or none where any will do."""
    if kind(given) != "object":
        raise TaskError(f"{what} is {show(given, 60)}; write a JSON object")
    for name, value in given.items():
        if name not in kinds:
            raise _unknown(f"{what} has the unknown member", name, kinds)
        if kinds[name] not in ("", kind(value)):
            raise TaskError(f"{what} has {show(value, 60)} as {name}; write a JSON {kinds[name]}")


def require_texts(given: list[Json], what: str) -> None:
    if not all(type(each) is str for each in given):
        raise TaskError(f"{what} is {show(given, 60)}; write field names in quotes")


def require_checks(checks: list[Json]) -> None:
    paths: set[str] = set()
    for number, check in enumerate(checks, 1):
        what = f"check {number}"
        sort = next((name for name in _MEMBERS if kind(check) == "object" and name in check), None)
        if sort is None:
            raise TaskError(f"{what} is {show(check, 60)}; write an object with one of {', '.join(_MEMBERS)}")
        require_members(check, _MEMBERS[sort], what)
        require_texts(check.get("free", []), f"free in {what}")
        if sort == "update" and len(check) == 1:
            raise TaskError(f"{what} asks for nothing; give it fields, or free")
        if sort in ("update", "delete"):
            if check[sort] in paths:
                raise TaskError(f"{what} is the second on {show(check[sort])}; make them one")
            paths.add(check[sort])
        for pattern in (check[sort], check.get("id"), *check.get("fields", {}).values()):
            _require_pattern(pattern, what)


def _require_pattern(pattern: Json, what: str) -> None:
    if operator := operator_of(pattern):
        wanted, test = _OPERANDS[operator]
        require_members(pattern, dict.fromkeys((operator, *_BESIDE.get(operator, ())), ""), f"{operator} in {what}")
        if not test(pattern[operator]):
            raise TaskError(f"{operator} in {what} has {show(pattern[operator], 60)}; give it {wanted}")
        try:
            re.compile(f"(?:{pattern.get('form', '')})")
        except re.error as error:
            raise TaskError(f"the form in {what} is no regular expression ({error.msg}); correct it") from None
        _require_pattern(pattern[operator], what)
    elif type(pattern) in (dict, list):
        for name in (name for name in pattern if type(pattern) is dict and name.startswith("$")):
            raise _unknown(f"{what} has the unknown operator", name, OPERATORS)
        for part in pattern.values() if type(pattern) is dict else pattern:
            _require_pattern(part, what)


def _unknown(fault: str, name: str, known: Collection[str]) -> TaskError:
    from difflib import get_close_matches

    close = get_close_matches(name[:64], known, n=1)
    return TaskError(
        f"{fault} {show(name, 60)}; " + (f"did you mean {close[0]}?" if close else f"use {', '.join(known)}")
    )


def object_pattern(members: dict[str, Json]) -> Json:
    """The pattern of an object with just these members. A captured name must not be read as an operator."""
    if any(name.startswith("$") for name in members):
        return {"$members": [[name, member] for name, member in members.items()]}
    return members


def literal(value: Json) -> Json:
    """The pattern that only this value fits, leaving open what is assumed in it."""
    if type(value) is dict:
        return object_pattern({name: literal(member) for name, member in value.items()})
    if type(value) is list:
        return list(map(literal, value))
    return {"$one_of": [None, {"$any": True}]} if kind(value) == "absent" else value
