"""A call's arguments as skeletons and slots: each literal, named by all that stands around it.

`?filter[status]=draft`, `?filter={"status":"draft"}` and a body of `{"filter": {"status": "draft"}}` all give one
argument, named (`filter`, `status`). What an argument means is learned separately.
"""

import base64
import re
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from rea_sim.model.queries.expressions import expression, is_clause
from rea_sim.values import words
from rea_sim.values.json import Json, Object, as_text, parse

Name: TypeAlias = tuple[str, ...]
Arguments: TypeAlias = dict[Name, Json]
_Slots: TypeAlias = Iterator[tuple[Name, Json]]

DIRECTIONS = {"asc": False, "ascending": False, "desc": True, "descending": True}
"""Whether each word asks for the greatest first."""
_CONJUNCTIONS = ("and", "~and", "&&", "&", "+", ";")
_PREFIXED = re.compile(r"((?:[a-z]+\.)?[a-z]+)\.([^(].*)", re.DOTALL)
_BRACKETS = re.compile(r"([^\[\]]+)((?:\[[^\[\]]*\])+)")
_DIRECTION = "|".join(DIRECTIONS)
_SORT_TERM = re.compile(rf"([-+]?)([\w.$@/]+?)(?:([ :._,|]?)({_DIRECTION}))?", re.IGNORECASE)
_SORT_BREAK = re.compile(rf",(?!(?:{_DIRECTION})(?:,|$))", re.IGNORECASE)
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{4,4096}=*")
_DEEPEST = 24


def arguments(query: Sequence[tuple[str, str]], body: Json = None) -> Arguments:
    """A name that is given several values holds them as an array."""
    given: dict[Name, dict[str, Json]] = {}
    slots = [slot for name, text in query for slot in _slots(_name(name), text)]
    if type(body) in (dict, list):
        slots += _slots(() if type(body) is dict else ("",), body)
    for name, value in slots:
        given.setdefault(name, {})[as_text(value)] = value
    return {
        name: next(iter(values.values())) if len(values) == 1 else [*values.values()] for name, values in given.items()
    }


def _name(name: str) -> Name:
    if not (match := _BRACKETS.fullmatch(name)):
        return (name,)
    return match[1], *(step for step in match[2][1:-1].split("][") if step and not step.isdigit())


def _slots(name: Name, value: Json) -> _Slots:
    if type(value) is str and len(name) < _DEEPEST:
        yield from _in_text(name, value)
    else:
        yield from _in_tree(name, value)


def _in_text(name: Name, text: str) -> _Slots:
    # A JSON object in base64 begins with `eyJ`.
    tree = _json(text) if text[:1] in ("{", "[") else opened(text) if text.startswith("eyJ") else None
    if type(tree) in (dict, list):
        yield from _in_tree(name, tree)
    elif any(style for _, _, style in sort_terms(text) or ()):
        yield name, text
    elif (match := _PREFIXED.fullmatch(text)) and all(word in words.OPERATOR_WORDS for word in match[1].split(".")):
        yield (*name, *match[1].split(".")), match[2]
    else:
        yield from _in_tree(name, expression(text))


def _in_tree(name: Name, value: Json) -> _Slots:
    if type(value) is dict and len(name) < _DEEPEST:
        if len(value) == 3 and not words.CLAUSE_VALUES.isdisjoint(value) and (clause := _clause(value)):
            yield (*name, *clause[0]), clause[1]
            return
        for member, inner in value.items():
            yield from _slots((*name, member) if member else name, inner)
    elif is_clause(value):
        yield (*name, *value[:2]), value[2]
    elif type(value) is list and len(name) < _DEEPEST and any(type(each) in (dict, list) for each in value):
        yield from _in_clauses(name, value)
    elif value is not None or len(name) > 1:
        yield name, value


def _in_clauses(name: Name, clauses: list[Json]) -> _Slots:
    """Clauses hold together. A joint that may say otherwise is an argument too, which a recording must bear out."""
    if len(clauses) > 1 and not words.DISJUNCTIONS.isdisjoint(words.words(name[-1] if name else "")):
        yield (*name, ","), ""
    for each in clauses:
        if type(each) is dict and (clause := _clause(each)):
            yield (*name, *clause[0]), clause[1]
        elif type(each) is list and each and all(type(step) is str for step in each[:-1]):
            yield (*name, *each[:-1]), each[-1]
        elif type(each) in (dict, list):
            yield from _in_tree(name, each)
        elif as_text(each).lower() not in _CONJUNCTIONS:
            yield (*name, as_text(each)), ""


def _clause(members: Object) -> tuple[Name, Json] | None:
    """An object whose members name a field and an operator or a direction, and give one literal."""
    if not 2 <= len(members) <= 4 or any(type(value) is dict for value in members.values()):
        return None

    def literal(member: str) -> tuple[bool, ...]:
        value = members[member]
        return member in words.CLAUSE_VALUES, type(value) is not str, as_text(value).lower() in DIRECTIONS

    slot = max(reversed(members), key=literal)
    rest = [members[member] for member in sorted(members) if member != slot]
    return (tuple(rest), members[slot]) if all(type(value) is str for value in rest) else None


def _json(text: str | bytes) -> Json:
    try:
        return parse(text)
    except ValueError:
        return None


def opened(text: Json) -> Json:
    """The JSON or the text that a token holds in base64, or None."""
    if type(text) is not str or not _BASE64.fullmatch(text):
        return None
    try:
        inner = base64.urlsafe_b64decode(text + "=" * (-len(text) % 4)).decode()
    except ValueError:
        return None
    return _json(inner) if inner[:1] in ("{", "[") else inner if inner.isascii() and inner.isprintable() else None


def sort_terms(value: Json) -> list[tuple[str, bool, str]] | None:
    """Each name in a value that could be a sort, whether it descends, and how the direction is written."""
    text, terms = ",".join(map(as_text, value)) if type(value) is list else as_text(value), []
    for term in _SORT_BREAK.split(text) if len(text) < 512 else ("",):
        if not (match := _SORT_TERM.fullmatch(term.strip())):
            return None
        sign, name, joint, direction = match.groups("")
        style = f"{joint}asc" if direction else sign
        terms.append((name, sign == "-" or DIRECTIONS.get(direction.lower(), False), style))
    return terms
