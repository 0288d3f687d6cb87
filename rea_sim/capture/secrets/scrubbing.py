"""Secrets in a whole exchange: its address, its headers and its bodies."""

import base64
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Final
from urllib.parse import quote, unquote

from attrs import evolve

from rea_sim.capture import bodies, har, headers
from rea_sim.capture.exchanges import Exchange
from rea_sim.capture.secrets import looks, sessions, signs
from rea_sim.capture.secrets.known import Known
from rea_sim.capture.secrets.signs import Sign
from rea_sim.capture.secrets.walk import Walk
from rea_sim.model.operations import Body
from rea_sim.values import pointers
from rea_sim.values.json import Object

_COOKIES: Final = ("cookie", "set-cookie", "set-cookie2")
_AUTHORIZATIONS: Final = ("authorization", "proxy-authorization", "authentication", "authentication-info", "x-auth")
_PIECE: Final = re.compile(r"[\w+/-]{16,}=*")
_LASTING: Final = re.compile(r"(?i)path=[\w/.~-]*|httponly|max-age=(?:0|-1)|expires=.*\b1970\b.*")
"""The attributes of a cookie that hold on any host, and at any later time."""


class Secrets:
    """Replaces secrets, each always by the same stand-in.

    `keep` names members to leave alone. Without a `key`, a stand-in depends only on its secret's shape and on the
    order of first use. With one, every `Secrets` that has that key gives the same stand-ins, so a recording can be
    continued later. Keep the key away from the recording: with both, a weak password could be guessed.
    Files scrubbed under different names of `series` share no stand-in.
    """

    def __init__(self, keep: Iterable[str] = (), key: bytes | None = None, *, series: str = "") -> None:
        self._keep = tuple(keep)
        self._known = Known(key, series)
        self._learner = Walk(self._known, self._keep)
        self._headers_met: set[tuple[str, str]] = set()
        self._credential_headers: dict[str, bool] = {}
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}
        self._part = ""
        self._here: dict[str, None] = {}

    @property
    def replaced(self) -> tuple[str, ...]:
        """Each place at which a secret was replaced or removed, with the first call that had it there."""
        return tuple(
            f"{place} ({self._first[place]}{f' and {count - 1} more' if count > 1 else ''})"
            for place, count in self._counts.items()
        )

    @property
    def stand_ins(self) -> frozenset[str]:
        return frozenset(self._known.made)

    def scrub_entry(self, entry: Object) -> Object:
        """A copy of a HAR entry without the request's credential headers, and with stand-ins for other secrets.

        Entries are to be given in order. A secret is known from the first entry that gives it away.
        """
        from rea_sim.capture.secrets import entries

        exchange = entries.decoded(entry)
        sighted = self._learn(exchange)
        walk, scrubbed = self._replacer(), evolve(exchange)
        self._replace(walk, scrubbed, sighted)
        scrubbed.issued = self._issued(walk, exchange.headers)
        return entries.rewritten(entry, exchange, scrubbed, walk, self._is_credential)

    def scrub(self, exchanges: Sequence[Exchange]) -> None:
        """Replace the secrets of a whole capture in place. Skipped exchanges give secrets away too."""
        sightings = [self._learn(exchange) for exchange in exchanges]
        walk, answered = self._replacer(), [exchange.headers for exchange in exchanges]
        for exchange, sighted in zip(exchanges, sightings, strict=True):
            if not exchange.skip:
                self._replace(walk, exchange, sighted)
        for exchange in exchanges:
            if exchange.skip:
                exchange.path = walk.text(exchange.path)
        # Last, because stand-ins are drawn in order, and the evidence id covers only those above.
        for exchange, sent in zip(exchanges, answered, strict=True):
            exchange.issued = self._issued(walk, sent)

    def scrub_answers(self, exchanges: Sequence[Exchange]) -> None:
        """Replace the secrets in the bodies of skipped exchanges, after `scrub`, whose stand-ins they take."""
        for walk in self._learner, self._replacer():
            for exchange in exchanges:
                walk.status, walk.origin = exchange.status, exchange.origin
                exchange.response = _walked(walk, exchange.response, _is_code(exchange))

    def _issued(self, walk: Walk, answered: dict[str, str]) -> tuple[tuple[str, str], ...]:
        """The headers by which an answer hands out credentials, with stand-ins for them."""
        issued = []
        for name, value in answered.items():
            if name == "set-cookie":
                issued += [(name, _cookie(walk, line)) for line in value.split("\n") if "=" in line.partition(";")[0]]
            elif self._is_credential(name) and name not in _COOKIES and looks.is_distinctive(value):
                issued.append((name, walk.credential(value)))
        return tuple(header for header in issued if header[1].isascii() and header[1].isprintable())

    def _replacer(self) -> Walk:
        def report(at: pointers.Pointer) -> None:
            self._here[f"{self._part} {pointers.spell(at)}".rstrip()] = None

        return Walk(self._known, self._keep, report)

    def _learn(self, exchange: Exchange) -> bool:
        """Learn an exchange's secrets, and say whether a name in its bodies suggested one."""
        walk = self._learner
        walk.status, walk.origin = 0, exchange.origin
        if exchange.userinfo:
            self._learn_login(unquote(exchange.userinfo))
        walk.text(exchange.path)
        for name, value in exchange.query:
            walk.string(value, walk.sign(name, signs.sign_of_parameter))
        self._learn_headers(exchange.request_headers, signs.sign_of_header)
        self._learn_headers(exchange.headers, signs.sign_of_answered)
        before = walk.sightings
        _walked(walk, exchange.request)
        walk.status = exchange.status
        _walked(walk, exchange.response, _is_code(exchange))
        if sessions.issues(exchange.method, exchange.path, exchange.request, exchange.status):
            walk.issued(exchange.response.value or exchange.response.text.strip())
            if not sessions.sends_password(exchange.request):
                walk.suspect(pointers.at(exchange.request.value, ("params",)), looks.is_credential_like)
        return walk.sightings > before

    def _learn_headers(self, sent: dict[str, str], usual: Callable[[str], Sign | None]) -> None:
        walk = self._learner
        for name, value in [header for header in sent.items() if header not in self._headers_met]:
            self._headers_met.add((name, value))
            if name in _COOKIES:
                self._learn_cookies(value, attributes=name != "cookie")
            elif name in _AUTHORIZATIONS:
                self._learn_authorization(value)
            else:
                walk.string(value, walk.sign(name, usual))

    def _learn_cookies(self, header: str, attributes: bool) -> None:
        for line in header.split("\n"):
            for cookie in line.split(";")[: 1 if attributes else None]:
                name, _, value = cookie.strip().partition("=")
                self._learn_presented(unquote(value.strip('"')), self._learner.sign(name, signs.sign_of_cookie))

    def _learn_presented(self, value: str, sign: Sign | None) -> None:
        """A credential may be presented with a signature or with parameters, and recur without them."""
        self._learner.string(value, sign)
        if sign is Sign.LIKELY and "eyJ" not in value:
            for piece in _PIECE.findall(value):
                self._learner.string(piece, Sign.POSSIBLE)

    def _learn_authorization(self, header: str) -> None:
        scheme, _, credentials = header.strip().partition(" ")
        self._learn_presented(credentials.strip() or scheme, Sign.LIKELY)
        if scheme.lower() == "basic":
            with suppress(ValueError):
                self._learn_login(base64.b64decode(credentials).decode())

    def _learn_login(self, login: str) -> None:
        user, _, password = login.partition(":")
        self._learner.string(user, Sign.POSSIBLE)
        self._learner.string(password, Sign.SURE)

    def _is_credential(self, header: str) -> bool:
        if header not in self._credential_headers:
            named = self._learner.sign(header) in (Sign.SURE, Sign.LIKELY, Sign.TOKEN)
            self._credential_headers[header] = named or header in _COOKIES or header in _AUTHORIZATIONS
        return self._credential_headers[header]

    def _replace(self, walk: Walk, exchange: Exchange, sighted: bool) -> None:
        self._here = {"URL credentials": None} if exchange.userinfo else {}
        for side, sent in ("request", exchange.request_headers), ("response", exchange.headers):
            self._here.update((f"{side} header {name}", None) for name in sent if self._is_credential(name))
        asked = headers.of_request(exchange.request_headers, exchange.headers)
        exchange.request_headers = {n: v for n, v in asked.items() if not self._is_credential(n)}
        exchange.headers = {n: v for n, v in sorted(exchange.headers.items()) if not self._is_credential(n)}
        if self._known:
            self._replace_values(walk, exchange, sighted)
        for place in self._here:
            self._counts[place] += 1
            self._first.setdefault(place, f"{exchange.method} {exchange.path[:120]}")

    def _replace_values(self, walk: Walk, exchange: Exchange, sighted: bool) -> None:
        walk.status, walk.origin, self._part = 0, exchange.origin, "path"
        exchange.path = walk.text(exchange.path)
        exchange.query = tuple(self._parameter(walk, name, value) for name, value in exchange.query)
        self._part = "request body"
        exchange.request = self._body(walk, exchange.request, sighted)
        for side, kept in ("request", exchange.request_headers), ("response", exchange.headers):
            for name, value in kept.items():
                self._part = f"{side} header {name}"
                kept[name] = walk.string(value, walk.sign(name, signs.sign_of_answered))
        walk.status, self._part = exchange.status, "response body"
        exchange.response = self._body(walk, exchange.response, sighted, _is_code(exchange))

    def _body(self, walk: Walk, body: Body, sighted: bool, code: bool = False) -> Body:
        needed = sighted or body.kind != "json" or self._known.may_recur_in(body.value)
        return _walked(walk, body, code) if needed else body

    def _parameter(self, walk: Walk, name: str, value: str) -> tuple[str, str]:
        self._part = "query"
        name = walk.text(name)
        self._part = f"query {name}"
        return name, walk.string(value, walk.sign(name, signs.sign_of_parameter))


def _cookie(walk: Walk, header: str) -> str:
    pair, *attributes = (part.strip() for part in header.split(";"))
    name, _, value = pair.partition("=")
    sign, plain = walk.sign(name, signs.sign_of_cookie), unquote(value.strip('"'))
    if sign is not Sign.KEPT and not looks.is_blank(plain) and (sign is Sign.LIKELY or not looks.is_ordinary(plain)):
        value = quote(walk.credential(plain), safe="!*+/:=|", errors="replace")
    # Browsers take a prefixed name only with Secure, which they honour on loopback.
    secure = ["Secure"] if name.startswith(("__Host-", "__Secure-")) else []
    return "; ".join((f"{name}={value}", *filter(_LASTING.fullmatch, attributes), *secure))


def _is_code(exchange: Exchange) -> bool:
    return exchange.skip == "static" and exchange.response.kind != "json"


def _walked(walk: Walk, body: Body, code: bool = False) -> Body:
    walk.in_code = code
    try:
        return _rewritten(walk, body)
    finally:
        walk.in_code = False


def _rewritten(walk: Walk, body: Body) -> Body:
    if body.kind == "json":
        value = walk.json(body.value)
        return body if value is body.value else bodies.json_body(value, body.media_type, body.prefix)
    if body.kind == "text":
        text = walk.text(body.text, form=har.essence(body.media_type) == bodies.URLENCODED)
        return body if text is body.text else bodies.text_body(text, body.media_type)
    if body.kind == "binary":
        old = base64.b64decode(body.text).decode("latin-1")
        new = walk.text(old)
        return body if new is old else bodies.binary_body(new.encode("latin-1", "replace"), body.media_type)
    return body
