"""An application's other origins. Their calls are moved to the primary one, so that they make one environment."""

import re
from collections.abc import Iterator, Sequence
from typing import Final
from urllib.parse import urlsplit

from attrs import frozen

from rea_sim.capture import bodies
from rea_sim.capture.exchanges import Exchange
from rea_sim.model.operations import Body
from rea_sim.values import paths
from rea_sim.values.json import dumps, parse

_LOOPBACK: Final = ("localhost", "127.0.0.1", "::1")
_ID: Final = re.compile(r"(?!v[0-9]+$).*[0-9].*")
_REGISTRY: Final = re.compile(r"[a-z]{2,3}\.[a-z]{2}|[^.]*|[0-9.]*")
"""What many owners share, such as `com`, `co.uk` or a network's numbers."""


@frozen
class Move:
    origin: str
    to: str
    """The primary origin, with a prefix if both have a path in common."""

    def text(self, text: str) -> str:
        if self.origin not in text:
            return text
        return re.sub(re.escape(self.origin) + r"(?![\w-]|\.[\w-]|:[0-9])", lambda _: self.to, text)

    def body(self, body: Body) -> Body:
        if body.kind == "text":
            return bodies.text_body(self.text(body.text), body.media_type)
        if body.kind == "json" and self.origin in (written := dumps(body.value).decode()):
            return bodies.json_body(parse(self.text(written)), body.media_type, body.prefix)
        return body


def moves_to(primary: str, exchanges: Sequence[Exchange]) -> Iterator[Move]:
    """Another origin is the application's if it answers JSON, and shares a site or a credential with the primary."""
    calls: dict[str, list[Exchange]] = {}
    for exchange in exchanges:
        if exchange.answers_json or exchange.origin == primary:
            calls.setdefault(exchange.origin, []).append(exchange)
    own = calls.pop(primary)
    taken = _routes(own) if calls else set()
    for origin, theirs in sorted(calls.items()):
        if same_site(origin, primary) or _credentials(theirs) & _credentials(own):
            prefix = "" if taken.isdisjoint(_routes(theirs)) else "/" + re.sub(r"\W", "-", urlsplit(origin).netloc)
            taken |= set() if prefix else _routes(theirs)
            yield Move(origin, primary + prefix)


def make(move: Move, primary: str, exchanges: Sequence[Exchange]) -> None:
    """Links to the origin move with it."""
    for exchange in exchanges:
        if exchange.origin == move.origin:
            exchange.origin, exchange.path = primary, move.to.removeprefix(primary) + exchange.path
        exchange.query = tuple((name, move.text(value)) for name, value in exchange.query)
        exchange.headers = {name: move.text(value) for name, value in exchange.headers.items()}
        exchange.request, exchange.response = move.body(exchange.request), move.body(exchange.response)


def same_site(one: str, other: str) -> bool:
    return not _sites(one).isdisjoint(_sites(other))


def _sites(origin: str) -> set[str]:
    """A host, and the domains above it that are likely to have its owner."""
    host = urlsplit(origin).hostname or ""
    labels = host.split(".")
    above = (".".join(labels[start:]) for start in (1, 2))
    return {_LOOPBACK[0] if host in _LOOPBACK else host, *(name for name in above if not _REGISTRY.fullmatch(name))}


def _credentials(exchanges: Sequence[Exchange]) -> set[str]:
    return {exchange.request_headers.get("authorization", "") for exchange in exchanges} - {""}


def _routes(exchanges: Sequence[Exchange]) -> set[tuple[str, ...]]:
    called = {paths.split(exchange.path) for exchange in exchanges if not exchange.skip}
    return {tuple("*" if _ID.fullmatch(segment) else segment for segment in path) for path in called}
