"""One reader for the little languages that calls write inside a text. It knows none of them.

It finds the brackets, the joints between clauses and the literal that ends each clause, and gives them as JSON:

    size gt 3 and name eq 'Oak'      [["size", "gt", "3"], "and", ["name", "eq", "Oak"]]
    contains(name,'oak')             [["contains", "name", "oak"]]
    (page:1,only:!((col:a,value:2))) {"page": "1", "only": [{"col": "a", "value": "2"}]}

What the words and signs mean is learned from what the calls listed.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rea_sim.values import words
from rea_sim.values.json import Json

_TOKEN = re.compile(
    r"""(?P<space>\s*)(?:
    (?P<quoted>'(?:[^'\\]|''|\\.)*'|"(?:[^"\\]|\\.)*")
    |(?P<open>!?\(|[\[{])|(?P<close>[)\]}])
    |(?P<joint>[,;]|&&?|\|\|?|~?\b(?i:and|or)\b(?=[\s(])|\+(?=[\w.]+:))
    |(?P<constant>![tfn]\b)
    |(?P<sign>(?:(?!![tfn]\b|!\()[=<>!~:^])+)
    |(?P<word>\d[\w:.+-]*(?![^\s)\]},;&|])|(?:[^\s'"()\[\]{}=<>!~:^,;&|+]|\+(?![\w.]+:))+))""",
    re.VERBOSE,
)
_CONSTANTS = {"!t": True, "!f": False, "!n": None}
_NAME = re.compile(r"[^\W\d][\w.$@/-]*|[$@][\w.]+")
_NUMBER = re.compile(r"-?\d[\w:.+-]*")
_LONGEST, _DEEPEST = 8192, 12


class _Token(NamedTuple):
    kind: str
    text: str
    spaced: bool
    inner: tuple["_Token", ...] = ()


class _Plain(Exception):
    """The text is no expression."""


def expression(text: str) -> Json:
    """What a text says, or the text itself when it is only a value."""
    try:
        tokens = _grouped(_tokens(text.strip()), 0)
        if len(tokens) == 1 and tokens[0].kind in ("open", "quoted"):
            return _value(tokens[0])
        return _clauses(tokens)
    except _Plain:
        return text


def is_clause(parts: Json) -> bool:
    """Whether an array is a field, an operator and a value, and not three values."""
    if type(parts) is not list or len(parts) != 3 or not all(type(part) is str for part in parts[:2]):
        return False
    signed = bool(parts[1]) and not words.words(parts[1])
    return bool(_NAME.fullmatch(parts[0])) and (signed or words.squashed(parts[1]) in words.OPERATOR_WORDS)


def _tokens(text: str) -> Iterator[_Token]:
    position = 0
    while position < len(text):
        if len(text) > _LONGEST or not (match := _TOKEN.match(text, position)) or not match.lastgroup:
            raise _Plain
        yield _Token(match.lastgroup, match[match.lastgroup], bool(match["space"]))
        position = match.end()


def _grouped(tokens: Iterator[_Token], depth: int) -> tuple[_Token, ...]:
    """The tokens up to the closing bracket, with each pair of brackets as one."""
    found: list[_Token] = []
    for token in tokens:
        if token.kind == "close" and depth:
            return tuple(found)
        if token.kind == "close" or depth > _DEEPEST:
            raise _Plain
        found.append(token._replace(inner=_grouped(tokens, depth + 1)) if token.kind == "open" else token)
    if depth:
        raise _Plain
    return tuple(found)


def _parts(tokens: tuple[_Token, ...]) -> list[list[_Token]]:
    """The runs of tokens between joints, and each joint as a run. A space joins too, beside a `name:value`."""
    parts: list[list[_Token]] = [[]]
    for index, token in enumerate(tokens):
        after_term = len(parts[-1]) > 2 and parts[-1][1].text[0] == ":" and parts[-1][-1].kind != "sign"
        before_term = index + 1 < len(tokens) and tokens[index + 1].text[0] == ":"
        if token.kind == "joint":
            parts += [[token], []]
        elif token.spaced and parts[-1] and (after_term or before_term):
            parts.append([token])
        else:
            parts[-1].append(token)
    return parts


def _value(token: _Token) -> Json:
    if token.kind == "quoted":
        return re.sub(r"\\(.)|'(')", lambda match: match[1] or match[2], token.text[1:-1])
    if token.kind in ("sign", "joint"):
        raise _Plain
    if token.kind != "open":
        return _CONSTANTS.get(token.text, token.text)
    parts = [part for part in _parts(token.inner) if part and part[0].text != ","]
    if all(len(part) == 1 and part[0].kind != "joint" for part in parts):
        values = [_value(part[0]) for part in parts]
        return [values] if is_clause(values) else values
    if all(len(part) == 3 and part[1].text == ":" for part in parts):
        return {str(_value(name)): _value(value) for name, _, value in parts}
    if token.text == "!(":
        raise _Plain  # Before clauses, the sign negates them.
    return _clauses(token.inner)


def _clauses(tokens: tuple[_Token, ...]) -> list[Json]:
    """Words that stand in no clause are one more, with no field."""
    found: list[Json] = []
    loose: list[str] = []
    for part in _parts(tokens):
        if len(part) == 1 and part[0].kind == "joint":
            found.append(part[0].text)
        elif clause := _clause(part):
            found.append(clause)
        elif part and all(token.kind == "word" for token in part):
            loose += (token.text for token in part)
        else:
            raise _Plain
    if all(type(each) is str for each in found):
        raise _Plain
    return [*found, [" ".join(loose)]] if loose else found


def _clause(part: list[_Token]) -> Json:
    """The words and signs of a clause, and last its literal. None for what does not look like one."""
    if len(part) < 2:
        inner = _value(part[0]) if part and part[0].kind == "open" else None
        return {"": inner} if inner and not all(type(each) is str for each in inner) else None
    *head, last = part
    if len(head) == 1 and head[0].kind == "word" and last.kind == "open" and not last.spaced:
        return _call(head[0].text, _value(last))
    if head[0].kind not in ("sign", "quoted") and not _NAME.fullmatch(head[0].text):
        return None
    if head[-1].kind == "sign":
        prose = head[-1].text == ":" and (last.spaced or last.text.startswith("//"))
        return None if prose else [*_skeleton(head), _value(last)]
    operator = len(head) > 1 and (len(head[1].text) == 2 or words.squashed(head[1].text) in words.OPERATOR_WORDS)
    plain = last.text in ("true", "false", "null") or _NUMBER.fullmatch(last.text)
    return [*_skeleton(head), _value(last)] if (len(head) > 1 and last.kind != "word") or (operator and plain) else None


def _call(function: str, inner: Json) -> Json:
    if type(inner) is list and len(inner) == 2 and all(type(each) is str for each in inner) and function[-1] != ".":
        return [function, *inner]
    return {function.rstrip("."): inner}


def _skeleton(tokens: list[_Token] | tuple[_Token, ...]) -> Iterator[str]:
    for token in tokens:
        yield from _skeleton(token.inner) if token.kind == "open" else (token.text.strip("'\""),)
