"""The secrets met so far, where they recur in a text, and the stand-in of each."""

import base64
import html
import json
import re
import string
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Final, TypeAlias
from urllib.parse import quote, quote_plus

from rea_sim.capture.secrets import looks
from rea_sim.values.json import Json, dumps
from rea_sim.values.tokens import is_uuid, token_from

Spelling: TypeAlias = Callable[[str], str]
Span: TypeAlias = tuple[int, int, str]
"""A start, an end, and what goes between them."""

SHORTEST: Final = 7
"""No shorter secret is distinctive."""


def percent_encoded(text: str) -> str:
    return quote(text, safe="", errors="replace")


def base64_encoded(text: str) -> str:
    return base64.b64encode(text.encode("utf-8", "replace")).decode()


def escaped(text: str) -> str:
    return json.dumps(text)[1:-1]


_SPELLINGS: Final[tuple[Spelling, ...]] = (
    str,
    percent_encoded,
    lambda text: quote(text, errors="replace"),
    lambda text: quote_plus(text, errors="replace"),
    escaped,
    lambda text: escaped(text).replace("/", "\\/"),
    html.escape,
)
_PLAIN: Final = re.compile(r"[A-Za-z0-9_.~-]*")
_STARTS: Final = re.compile(
    rf"(?:(?<![A-Za-z0-9])|(?![A-Za-z0-9])|(?<=%[0-9A-Fa-f]{{2}})|(?<=\\[nrt])|(?<=\\u00..))(?=(.{{{SHORTEST}}}))",
    re.DOTALL,
)
_STRUCTURE: Final = frozenset(string.ascii_letters + string.digits + "-_.=+/: \r\n")
_FEW: Final = 64
_BLOCK: Final = 4096


class Known:
    def __init__(self, key: bytes | None, series: str = "") -> None:
        self.values: set[str] = set()
        self.identities: set[str] = set()
        self.cursors: set[str] = set()
        self._key, self._series = key, series
        self._possible: set[str] = set()
        self._spellings: dict[str, tuple[str, Spelling]] = {}
        self._lengths: dict[str, set[int]] = defaultdict(set)
        self._stand_ins: dict[str, str] = {}
        self.made: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self.values or self._possible)

    def add(self, value: str, *, sure: bool = True) -> None:
        held = self.values if sure else self._possible
        if value in held:
            return
        held.add(value)
        if looks.is_distinctive(value):
            spellings = _SPELLINGS[:1] if _PLAIN.fullmatch(value) else _SPELLINGS
            for spell in (*spellings, base64_encoded) if sure else spellings:
                self._spellings.setdefault(spelled := spell(value), (value, spell))
                self._lengths[spelled[:SHORTEST]].add(len(spelled))

    def may_recur_in(self, value: Json) -> bool:
        """A quick test that spares most bodies a second walk."""
        if len(self._lengths) > _FEW:
            return True
        written = dumps(value) if self._lengths else b""
        return any(dumps(beginning)[1:-1] in written for beginning in self._lengths)

    def recurrences(self, text: str) -> Iterator[tuple[int, int, str, Spelling]]:
        """Where a distinctive secret stands in a text, at the start of a word; with the secret and its spelling."""
        for word in self._words(text):
            start = word.start()
            for length in self._lengths.get(word[1], ()):
                found = self._spellings.get(text[start : start + length]) if start + length <= len(text) else None
                if found and self._spreads(found[0], text[start + length : start + length + 1]):
                    yield start, start + length, *found

    def _words(self, text: str) -> Iterator[re.Match[str]]:
        """The starts of words at which a secret may stand."""
        if len(self._lengths) > _FEW:
            # A look-up at each word keeps this linear in the text, however many secrets there are.
            yield from _STARTS.finditer(text)
            return
        for beginning in self._lengths:
            at = -1
            while (at := text.find(beginning, at + 1)) >= 0:
                if word := _STARTS.match(text, at):
                    yield word

    def _spreads(self, value: str, following: str) -> bool:
        if value in self.values and looks.is_unmistakable(value):
            return True
        return value not in self.identities and not following.isalnum()

    def stand_in(self, value: str) -> str:
        if value not in self._stand_ins:
            seed, shape = self._seed(value), _shape(value)
            for attempt in range(1000):
                made = _drawn(f"{seed} {attempt}", shape)
                if made not in self.made:
                    break
            self._stand_ins[value] = made
            self.made.add(made)
        return self._stand_ins[value]

    def _seed(self, value: str) -> str:
        """The order of first use, which says nothing of the value; or a keyed hash, which outlasts a process."""
        if self._key is None:
            return f"{self._series}stand-in {len(self._stand_ins)}"
        import hmac

        return hmac.digest(self._key, value.encode("utf-8", "surrogatepass"), "sha256").hex()


def _shape(value: str) -> str:
    """The value with one symbol for all symbols and one letter for all other letters, which would give it away."""
    return "".join(c if c in _STRUCTURE else "É" if c.isupper() else "é" if c.isalpha() else "!" for c in value)


def _drawn(seed: str, shape: str) -> str:
    made = "".join(token_from(f"{seed} {at}", shape[at : at + _BLOCK]) for at in range(0, len(shape), _BLOCK))
    if is_uuid(shape):
        return made[:14] + shape[14] + made[15:]
    # Digits must still spell a number of the same length.
    return "1" + made[1:] if made.startswith("0") and shape.isdigit() else made
