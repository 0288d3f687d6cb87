"""The small syntaxes in which calls ask for a list, all reduced to flat, named arguments.

`?filter=status:draft`, `?where={"status":"draft"}` and a body of `{"filter": {"status": "draft"}}` each give one
argument named (`filter` or `where`, `status`). What an argument means is learned separately.
"""

import base64
import re
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from rea_sim.model.queries.comparisons import comparisons
from rea_sim.values import words
from rea_sim.values.json import Json, Object, as_text, dumps, parse

Name: TypeAlias = tuple[str, ...]
Arguments: TypeAlias = dict[Name, Json]

_TERM = re.compile(r"([A-Za-z_][A-Za-z0-9_.]*):(?!//)(\S.*)", re.DOTALL)
_TERM_BREAK = re.compile(r"[ +](?=[A-Za-z_][A-Za-z0-9_.]*:\S)")
_PREFIXED = re.compile(r"([a-z]+)\.(.+)", re.DOTALL)
_BRACKETS = re.compile(r"([^\[\]]+)((?:\[[^\[\]]+\])+)")
_SORT_TERM = re.compile(r"([-+]?)(.+?)(?:([ :._,])(asc|desc))?", re.IGNORECASE)
_SORT_BREAK = re.compile(r",(?!(?:asc|desc)(?:,|$))", re.IGNORECASE)


class Repeated(tuple[Json, ...]):
    """The different values of a name that a call gave more than once. No role takes them."""


def arguments(query: Sequence[tuple[str, str]], body: Json = None) -> Arguments:
    found: Arguments = {}
    pairs = [pair for name, text in query for pair in _from_text(_name(name), text)]
    if type(body) is dict:
        pairs += _from_json((), body)
    elif type(body) is list:
        pairs.append((("",), body))
    for name, value in pairs:
        found[name] = value if found.get(name, value) == value else Repeated((found[name], value))
    return found


def _name(name: str) -> Name:
    # In `page[number]` the two words make one name.
    bracketed = None if words.squashed(name) in words.PAGING_NAMES else _BRACKETS.fullmatch(name)
    return (bracketed[1], *bracketed[2][1:-1].split("][")) if bracketed else (name,)


def _from_text(name: Name, text: str) -> Iterator[tuple[Name, Json]]:
    plain = words.squashed(name[-1])
    if (text[:1] == "{" and (value := _object(text)) is not None) or (
        plain in words.CURSOR_NAMES and (value := decode_cursor(text)) is not None
    ):
        yield from _from_json(name, value)
    elif plain in words.SORT_NAMES:
        yield name, text
    elif plain in words.SELECTOR_NAMES and (compared := comparisons(text)):
        yield from (((*name, field, operator), value) for field, operator, value in compared)
    elif _TERM.fullmatch((terms := _TERM_BREAK.split(text))[-1]):
        for term in terms:
            yield ((*name, match[1]), _term_value(match[2])) if (match := _TERM.fullmatch(term)) else (name, term)
    elif (match := _PREFIXED.fullmatch(text)) and match[1] in words.OPERATOR_WORDS:
        yield (*name, match[1]), _term_value(match[2])
    else:
        yield name, text


def _term_value(text: str) -> Json:
    if text[0] + text[-1] in ("[]", "()"):
        return [element.strip("'\"") for element in text[1:-1].split(",")]
    return text[1:-1] if text[0] == text[-1] and text[0] in "'\"" and len(text) > 1 else text


def _from_json(name: Name, value: Json) -> Iterator[tuple[Name, Json]]:
    if type(value) is dict:
        for member, inner in value.items():
            yield from _from_json((*name, member), inner)
    elif type(value) is list and value and all(clauses := [_clause(element) for element in value]):
        yield from (((*name, *clause[0]), clause[1]) for clause in clauses if clause)
    elif type(value) is str and words.squashed(name[-1]) in words.SELECTOR_NAMES:
        yield from _from_text(name, value)
    elif value is not None:
        yield name, value


def _clause(element: Json) -> tuple[Name, Json] | None:
    """A condition written as an object: a field, an operator and a value."""
    if type(element) is not dict or len(element) != 3 or "value" not in element:
        return None
    found = [
        value
        for names in (words.CLAUSE_FIELDS, words.CLAUSE_OPERATORS)
        for name, value in element.items()
        if words.squashed(name) in names and type(value) is str
    ]
    return (tuple(found), element["value"]) if len(found) == 2 else None


def _object(text: str | bytes) -> Object | None:
    try:
        value = parse(text)
    except ValueError:
        return None
    return value if type(value) is dict else None


def decode_cursor(text: str) -> Object | None:
    try:
        return _object(base64.urlsafe_b64decode(text + "=" * (-len(text) % 4)))
    except ValueError:
        return None


def encode_cursor(value: Object) -> str:
    return base64.b64encode(dumps(value)).decode()


def sort_terms(value: Json) -> list[tuple[str, bool, str]] | None:
    """Each field that a sort value names, whether it descends, and how the direction is written."""
    terms = []
    for text in value if type(value) is list else _SORT_BREAK.split(as_text(value)):
        if not (match := _SORT_TERM.fullmatch(as_text(text).strip())):
            return None
        sign, field, joint, direction = match.groups("")
        terms.append((field, sign == "-" or direction.lower() == "desc", joint or sign))
    return terms
