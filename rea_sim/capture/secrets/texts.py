"""Named values and self-evident credentials within a text: a URL, a form, a header, markup or embedded JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Final, NamedTuple
from urllib.parse import unquote, unquote_plus

from rea_sim.capture.secrets.known import Spelling, escaped, percent_encoded
from rea_sim.capture.secrets.signs import Sign, may_name_a_secret, sign_of, sign_of_parameter


class Found(NamedTuple):
    start: int
    end: int
    name: str
    sign: Sign | None
    """None for a value that is worth a closer look only because it encodes another URL."""
    value: str
    spell: Spelling = str


_WORTH_A_LOOK: Final = re.compile(r"[=\"'@<]|eyJ|earer |PRIVATE KEY")
_NAME: Final = r"(?<![\w.%\[\]$-])([\w.%\[\]$-]{1,80}+)"
_IN_FORM: Final = re.compile(r"(?:^|&)([^&=]{1,200}+)=([^&]+)")
_IN_URL: Final = re.compile(_NAME + r"=([^&\s\"'<>#;?,\\]+)(?![^&\s\"'<>#;?,\\]|\?)")
_QUOTED: Final = re.compile(_NAME + r"[\"']? ?[:=] ?(?:\"((?:[^\"\\\n]|\\.){1,8192}+)\"|'([^'\n]{1,8192}+)')")
_FRAMED: Final = (
    ("\n", re.compile(r'\bname="([^"\r\n]{1,200})"(?:\r?\n[^\r\n]{1,200}){0,4}\r?\n\r?\n([^\r\n]+)(?=\r?\n--)')),
    ("</", re.compile(r"<([\w:.-]{1,80}+)>([^<]+)</")),
    ("<", re.compile(r'\bname="([^"\r\n]{1,200})" (?:value|content)="([^"]+)"')),
)
_EVIDENT: Final = (
    ("@", re.compile(r"://[^\s/:@\"']{0,200}+:([^\s/@\"']{1,4096}+)@")),
    ("eyJ", re.compile(r"(?<![\w-])(eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w.-]*[\w-])", re.ASCII)),
    ("earer ", re.compile(r"\b[Bb]earer ((?=[\w.~+/-]*[0-9])[\w.~+/-]{16,}=*)", re.ASCII)),
    ("PRIVATE KEY", re.compile(r"PRIVATE KEY-----\s++([A-Za-z0-9+/=\s]+[A-Za-z0-9+/=])\s+-----END")),
)


def found_in(text: str, *, form: bool = False) -> Iterator[Found]:
    if not _WORTH_A_LOOK.search(text):
        return
    yield from _evident(text)
    if form or may_name_a_secret(text):
        yield from _named(text, form)


def _named(text: str, form: bool) -> Iterator[Found]:
    if "=" in text:
        yield from _parameters(text, form and not text.startswith(("{", "[")))
    if '"' in text or "'" in text:
        yield from _quoted(text)
    for mark, pattern in _FRAMED:
        for match in pattern.finditer(text) if mark in text else ():
            if sign := sign_of(match[1]):
                yield Found(*match.span(2), match[1], sign, match[2])


def _evident(text: str) -> Iterator[Found]:
    for mark, pattern in _EVIDENT:
        for match in pattern.finditer(text) if mark in text else ():
            value = unquote(match[1])
            sign = Sign.TOKEN if mark == "eyJ" else Sign.SURE
            yield Found(*match.span(1), "", sign, value, str if value == match[1] else percent_encoded)


def _parameters(text: str, form: bool) -> Iterator[Found]:
    for match in (_IN_FORM if form else _IN_URL).finditer(text):
        name, raw = unquote(match[1]), match[2]
        sign = sign_of_parameter(name) if form else sign_of(name)
        if sign or "%" in raw or form:
            value = unquote_plus(raw) if form else unquote(raw)
            yield Found(*match.span(2), name, sign, value, str if value == raw else percent_encoded)


def _quoted(text: str) -> Iterator[Found]:
    for match in _QUOTED.finditer(text):
        if sign := sign_of(match[1]):
            group = 2 if match[2] else 3
            value = raw = match[group]
            with suppress(ValueError):
                value = json.loads(f'"{raw}"') if "\\" in raw else raw
            yield Found(*match.span(group), match[1], sign, value, str if value == raw else escaped)
