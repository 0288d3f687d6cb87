"""Domains: what all the recorded values of a member have in common, and an application may well insist on."""

import re
from collections.abc import Iterable
from typing import Final

from attrs import frozen

from rea_sim.errors import Refused
from rea_sim.values import tokens
from rea_sim.values.json import Json, as_text, show


@frozen
class Domain:
    name: str
    pattern: re.Pattern[str]
    """For the text of a string or a number."""

    def holds(self, value: Json) -> bool:
        return type(value) not in (str, int, float) or self.pattern.fullmatch(as_text(value)) is not None

    def check(self, label: str, value: Json) -> None:
        if not self.holds(value):
            raise Refused(f"the capture shows {label} only as {self.name}, and {show(value)} is none")


def one_of(words: Iterable[str]) -> Domain:
    known = sorted(words)
    return Domain(f"one of {', '.join(map(show, known))}", re.compile("|".join(map(re.escape, known))))


FORMS: Final = {
    name: Domain(name, re.compile(f"({pattern})?"))
    for name, pattern in {
        "a date or time": r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9]{2}[0-9:.Z+-]*)?",
        "a UUID": tokens.UUID.pattern,
        "an email address": r"[^@\s]+@[^@\s]+",
        "a URL": r"[a-z][a-z0-9+.-]*://\S*",
        "a number": r"-?(0|[1-9][0-9]{0,8})(\.[0-9]+)?",
        "a colour": r"#[0-9A-Fa-f]{3,8}|[0-9A-Fa-f]{6}|[0-9A-Fa-f]{3}",
    }.items()
}
"""The forms of texts. An empty text has them all."""
PLAIN_KEY: Final = Domain("a key without spaces or slashes", re.compile(r"[\w.:@+~-]+", re.ASCII))
KEYS: Final = (
    Domain("a key in lower case", re.compile(r"[a-z0-9._-]+")),
    PLAIN_KEY,
)
FILLED: Final = Domain("a text that is not blank", re.compile(r"(?s)\s*\S.*"))
UNSIGNED: Final = Domain("a number that is not negative", re.compile(r"(?s)(?!-).*"))
