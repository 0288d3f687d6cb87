"""The templates that could have made a text."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, product

from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import Template
from rea_sim.model.rules.transforms import Head, Transform
from rea_sim.values import tokens
from rea_sim.values.json import Json, parse

_MOST_TOKENS = 5
_MOST_RULES_PER_TOKEN = 3
_MOST_COMBINATIONS = 64
_RUN = re.compile(r"[0-9A-Za-z]+")
_SHORTEST_HEAD = 4
_SCHEME_WITHIN = 12
"""A text is a URL when its `://` lies within this many characters of its start."""

Source = tuple[str, Rule]
"""A token, and a rule that gives it."""
_Part = str | Rule


def templates(text: Json, sources: Sequence[Source]) -> Iterator[Rule]:
    """The ways of rebuilding a text around the sources that it holds as delimited tokens."""
    if type(text) is not str:
        return
    origin, rest = _split_origin(text)
    for chosen in _choices(rest, sources):
        for only_last in (False, True):
            parts: list[_Part] = [rest]
            for source in chosen:
                parts = [piece for part in parts for piece in _cut(part, source, only_last)]
            yield Template(tuple(part for part in (origin, *parts) if part != ""), escaped=_is_json(text))


def with_short_forms(text: Json, sources: Sequence[Source]) -> list[Source]:
    """The sources, and then those forms of them that a text may hold in their place: a slug, or the head of an id."""
    found = list(sources)
    for token, rule in sources if type(text) is str else ():
        if tokens.is_uuid(token) or tokens.is_opaque(token):
            heads = (word for word in _RUN.findall(text) if len(word) >= _SHORTEST_HEAD and token.startswith(word))
            found += [(head, Head(rule, len(head))) for head in heads if head != token]
        elif tokens.slug(token) in text:
            found.append((tokens.slug(token), Transform("slug", rule)))
    return found


def _split_origin(text: str) -> tuple[str, str]:
    """A URL's origin, and the rest. A number in the host is part of the address, not an id."""
    if "://" not in text[:_SCHEME_WITHIN]:
        return "", text
    path_start = text.find("/", text.index("://") + len("://"))
    return (text, "") if path_start < 0 else (text[:path_start], text[path_start:])


def _choices(text: str, sources: Sequence[Source]) -> Iterator[list[Source]]:
    """Each way of giving some of a text's tokens a rule, longest token first."""
    if not text:
        return
    rules_by_token: dict[str, list[Rule]] = {}
    for token, rule in sorted(sources, key=lambda source: -len(source[0])):
        if tokens.holds_token(token, text):
            rules_by_token.setdefault(token, []).append(rule)
    # None leaves a token as literal text.
    options = [[*rules[:_MOST_RULES_PER_TOKEN], None] for rules in islice(rules_by_token.values(), _MOST_TOKENS)]
    for combination in islice(product(*options), _MOST_COMBINATIONS):
        if chosen := [(token, rule) for token, rule in zip(rules_by_token, combination, strict=False) if rule]:
            yield chosen


def _cut(part: _Part, source: Source, only_last: bool) -> list[_Part]:
    """A part, with the source's rule in place of its token."""
    if not isinstance(part, str):
        return [part]
    token, rule = source
    starts = list(tokens.delimited(token, part))
    pieces: list[_Part] = []
    end = 0
    for start in starts[-1:] if only_last else starts:
        pieces += [part[end:start], rule]
        end = start + len(token)
    return [*pieces, part[end:]]


def _is_json(text: str) -> bool:
    try:
        return text.startswith(("{", "[")) and type(parse(text)) in (dict, list)
    except ValueError:
        return False
