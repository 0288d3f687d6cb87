"""The pages and files of a front end, as far as a capture kept them."""

import base64
import re
from collections.abc import Sequence

from attrs import evolve

from rea_sim.capture import bodies
from rea_sim.capture.exchanges import Exchange
from rea_sim.capture.origins import Move, same_site
from rea_sim.capture.secrets import Secrets
from rea_sim.capture.sources import Attachments
from rea_sim.events.capture import Asset
from rea_sim.values.json import Json, dumps

_SKIPS = ("page", "static")


class SiteFiles:
    def __init__(self) -> None:
        self._bodies: dict[Exchange, Exchange] = {}
        """Each with a copy that has its body, and the origin that it came from."""
        self._met: set[tuple[str, str]] = set()

    def offer(self, exchange: Exchange, entry: Json, attachments: Attachments) -> int:
        """Keeps the first whole answer at each address, and gives its size."""
        address = exchange.origin, exchange.path
        if exchange.method != "GET" or exchange.status != 200 or address in self._met:
            return 0
        if exchange.skip not in _SKIPS and exchange.skip_outside_api not in _SKIPS:
            return 0
        body = bodies.response_body(entry, "GET", 200, exchange.headers, attachments)
        if body.kind in ("none", "missing"):
            return 0
        self._met.add(address)
        self._bodies[exchange] = evolve(exchange, response=body, skip=exchange.skip or exchange.skip_outside_api)
        return body.size

    def assets(self, origin: str, moves: Sequence[Move], secrets: Secrets) -> dict[str, Asset]:
        """By path, from any origin of the site. The capture's own secrets must have been replaced before."""
        kept = [
            evolve(copy, issued=exchange.issued)
            for exchange, copy in self._bodies.items()
            if exchange.skip in (*_SKIPS, "other-origin")
            and (exchange.origin == origin or same_site(copy.origin, origin))
        ]
        unmoved = {exchange.origin for exchange in kept} - {origin, *(move.origin for move in moves)}
        for move in (*moves, *(Move(other, origin) for other in sorted(unmoved))):
            for exchange in kept:
                exchange.response = move.body(exchange.response)
        secrets.scrub_answers(kept)
        assets: dict[str, Asset] = {}
        for exchange in kept:
            assets.setdefault(exchange.path, _asset(exchange))
        return assets


def _asset(exchange: Exchange) -> Asset:
    body = exchange.response
    if body.kind == "binary":
        return Asset(body.media_type, base64.b64decode(body.text), exchange.issued)
    data = body.prefix.encode() + dumps(body.value) if body.kind == "json" else body.text.encode("utf-8", "replace")
    return Asset(re.sub(r"(?i)charset=[^;]*", "charset=utf-8", body.media_type), data, exchange.issued)
