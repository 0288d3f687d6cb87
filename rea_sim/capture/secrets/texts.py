"""Named values and self-evident credentials within a text: a URL, a form, a header, markup, settings or JSON."""

import base64
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Final, NamedTuple
from urllib.parse import unquote, unquote_plus

from rea_sim.capture.secrets import looks, vendors
from rea_sim.capture.secrets.known import Spelling, base64_encoded, escaped, percent_encoded
from rea_sim.capture.secrets.signs import NAMING, Sign, may_name_a_secret, sign_of, sign_of_cookie, sign_of_parameter


class Found(NamedTuple):
    start: int
    end: int
    name: str
    sign: Sign | None
    """None for a value that is worth a closer look only because it encodes another text."""
    value: str
    spell: Spelling = str


_SIMPLE: Final = re.compile(r"[0-9TZ:.+ -]*|(?!eyJ)[A-Za-z0-9]{1,15}+(?:[-_.][A-Za-z0-9]{1,15}+)*+")
"""A time, a name or a UUID. Most texts are one, and need no search."""
_MAY_BE_EVIDENT: Final = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]{16}|[$@]|hooks\.|eyJ|earer |curl |PRIVATE KEY")
_ENCODED_STARTS: Final = ("eyJ", "ewo", "LS0t")
"""How JSON and PEM begin in base64."""
_NAME: Final = r"(?<![\w.%\[\]$-])([\w.%\[\]$-]{1,80}+)"
_IN_FORM: Final = re.compile(r"(?:^|&)([^&=]{1,200}+)=([^&]+)")
_IN_URL: Final = re.compile(_NAME + r"=([^&\s\"'<>#;?,\\]+)(?![^&\s\"'<>#;?,\\]|\?)")
_QUOTED: Final = re.compile(
    _NAME + r"[\"']?[ \t]{0,40}+(?:=>|[:=])\s{0,40}+(?:\"((?:[^\"\\\n]|\\.){1,8192}+)\"|'([^'\n]{1,8192}+)')"
)
_BARE: Final = re.compile(
    _NAME + r"(?=(?:[ \t]{0,40}+[:=][ \t]{1,40}+|:| is:? | )(?:(?:Bearer|Basic|Token|Bot|JWT|ApiKey) )?"
    r"([^\s\"'`<>{\[\\][^\s\"'`<>\\]{2,4096}+))"
)
_COOKIES: Final = re.compile(r"[Cc]ookie: ?([^\r\n\"'\\]+)")
_COOKIE: Final = re.compile(r"(?:^|; ?)([^=; ]+)=([^; ]+)")
_FRAMED: Final = (
    ("\n", re.compile(r'\bname="([^"\r\n]{1,200})"(?:\r?\n[^\r\n]{1,200}){0,4}\r?\n\r?\n([^\r\n]+)(?=\r?\n--)')),
    ("</", re.compile(r"<([\w:.-]{1,80}+)(?: [^<>]{0,300}+)?>(?:<!\[CDATA\[)?([^<]+?)(?:\]\]>)?</")),
    ("<", re.compile(r"""\b(?:name|key)=["']([^"'\r\n]{1,200})["'][^<>]{0,200}? (?:value|content)=["']([^"']+)["']""")),
    ("value", re.compile(r'"?\b(?:name|key)"?: ?"?([\w.-]{1,80}+)"?,?\s{1,40}+"?value"?: ?"?([^\s"\\]+)')),
)
_EVIDENT: Final = (
    ("@", Sign.SURE, re.compile(r"://[^\s/:@\"']{0,200}+:([^\s/@\"']{1,4096}+)@")),
    ("@", Sign.POSSIBLE, re.compile(r"://([^\s/:@\"']{1,400}+)(?::[^\s/@\"']{0,4096}+)?@")),
    ("eyJ", Sign.TOKEN, re.compile(r"(?:(?<![\w-])|(?<=\\[nrt]))(eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w.-]*[\w-])", re.ASCII)),
    ("earer ", Sign.SURE, re.compile(r"\b[Bb]earer ((?=[\w.~+/-]*[0-9])[\w.~+/-]{16,}=*)", re.ASCII)),
    ("curl ", Sign.SURE, re.compile(r" (?:-u|--user) [\"']?[^\s:]{1,200}+:([^\s\"']+)")),
)
_PRIVATE_KEY: Final = re.compile(r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----((?:[^-]++|-(?!-))*+)")
_KEY_PIECE: Final = re.compile(r"\\+[nrt]|[A-Z][A-Za-z-]{1,20}: [^\r\n\\]*|([A-Za-z0-9+/=]{4,})")
_CAPABILITY: Final = re.compile(
    r"(?:[Hh]ook|reset|invit|verif|confirm|magic|unsubscribe|token)[\w.@-]{0,80}+(/[\w./@-]+)"
)
"""A path that works for whoever knows it."""
_SEGMENT: Final = re.compile(r"[\w-]{16,}")
_LITERAL: Final = re.compile(r'"((?:[^"\\]++|\\.)*+)"?', re.DOTALL)
_PERCENT_RUN: Final = re.compile(r"(?<![\w.~%+-])[\w.~+-]*+%[0-9A-Fa-f]{2}[\w.~%+-]*+", re.ASCII)
_BASE64: Final = re.compile(r"(?:^|(?<=Basic ))[A-Za-z0-9+/]{7,}+={0,2}+(?![\w.-])")


def found_in(text: str, *, form: bool = False) -> Iterator[Found]:
    if _SIMPLE.fullmatch(text):
        return
    if _MAY_BE_EVIDENT.search(text):
        yield from _evident(text)
    if form or may_name_a_secret(text):
        yield from _named(text, form)
    if "%" in text or "\\" in text or "Basic " in text or text.startswith(_ENCODED_STARTS):
        yield from _encoded(text)


def _evident(text: str) -> Iterator[Found]:
    for mark, sign, pattern in _EVIDENT:
        for match in pattern.finditer(text) if mark in text else ():
            value = unquote(match[1])
            yield Found(*match.span(1), "", sign, value, str if value == match[1] else percent_encoded)
    for key in _PRIVATE_KEY.finditer(text) if "PRIVATE KEY" in text else ():
        for piece in _KEY_PIECE.finditer(text, *key.span(1)):
            if piece[1]:
                yield Found(*piece.span(1), "", Sign.EVIDENT, piece[1])
    for pattern in vendors.CREDENTIAL, vendors.HOOK:
        yield from (Found(*match.span(1), "", Sign.EVIDENT, match[1]) for match in pattern.finditer(text))
    for path in _CAPABILITY.finditer(text) if "/" in text else ():
        yield from (Found(*part.span(), "", Sign.POSSIBLE, part[0]) for part in _SEGMENT.finditer(text, *path.span(1)))


def _named(text: str, form: bool) -> Iterator[Found]:
    if "=" in text:
        yield from _parameters(text, form and not text.startswith(("{", "[")))
    if '"' in text or "'" in text:
        yield from _quoted(text)
    for mark, pattern in _FRAMED:
        for match in pattern.finditer(text) if mark in text else ():
            if sign := sign_of(match[1]):
                yield Found(*match.span(2), match[1], sign, match[2])
    for header in _COOKIES.finditer(text) if "ookie:" in text else ():
        for cookie in _COOKIE.finditer(header[1]):
            start, end = (header.start(1) + at for at in cookie.span(2))
            yield Found(start, end, cookie[1], sign_of_cookie(cookie[1]), cookie[2])
    if not form:
        yield from _bare(text)


def _parameters(text: str, form: bool) -> Iterator[Found]:
    for match in (_IN_FORM if form else _IN_URL).finditer(text):
        name, raw = unquote(match[1]), match[2]
        in_query = form or text[match.start() - 1 : match.start()] in ("?", "&", ";", "#")
        sign = sign_of_parameter(name) if in_query else sign_of(name)
        if sign or form:
            value = unquote_plus(raw) if form else unquote(raw)
            yield Found(*match.span(2), name, sign, value, str if value == raw else percent_encoded)


def _quoted(text: str) -> Iterator[Found]:
    for match in _QUOTED.finditer(text):
        if sign := sign_of(match[1]):
            group = 2 if match[2] else 3
            value = _unescaped(match[group])
            yield Found(*match.span(group), match[1], sign, value, str if value == match[group] else escaped)


def _bare(text: str) -> Iterator[Found]:
    """Values without quotes, as in YAML, a header, a command line or a sentence. Prose can look the same."""
    for match in _BARE.finditer(text):
        name, (start, end) = match[1], match.span(2)
        if (sign := sign_of(name)) not in NAMING:
            continue
        between = text[match.end() : start]
        if between.strip() and "\n" in text and text[end : end + 1] in ("", "\r", "\n") and "is" not in between:
            yield Found(start, end, name, sign, match[2])
        elif between.strip() or name.startswith("--") or looks.is_random(match[2]):
            value = match[2].rstrip(".,;)")
            if "=" not in value.rstrip("=") and looks.is_credential_like(value):
                yield Found(start, start + len(value), name, sign, value)


def _encoded(text: str) -> Iterator[Found]:
    """The texts that a text holds under one more layer of escapes."""
    for match in _LITERAL.finditer(text) if "\\" in text else ():
        if "\\" in match[1] and (value := _unescaped(match[1])) != match[1]:
            yield Found(*match.span(1), "", None, value, escaped)
    for match in _PERCENT_RUN.finditer(text) if "%" in text else ():
        yield Found(*match.span(), "", None, unquote(match[0]), percent_encoded)
    for match in _BASE64.finditer(text) if text.startswith(_ENCODED_STARTS) or "Basic " in text else ():
        with suppress(ValueError):
            value = base64.b64decode(match[0]).decode()
            if not match.start():
                yield Found(*match.span(), "", None, value, base64_encoded)
            elif ":" in value:
                yield Found(*match.span(), "", Sign.EVIDENT, match[0])


def _unescaped(raw: str) -> str:
    with suppress(ValueError):
        return str(json.loads(f'"{raw}"', strict=False)) if "\\" in raw else raw
    return raw
