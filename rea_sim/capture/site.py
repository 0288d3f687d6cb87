"""The pages and files of a front end, as far as a capture kept them."""

import base64
import re
from collections.abc import Sequence

from attrs import evolve

from rea_sim.capture import bodies
from rea_sim.capture.exchanges import Exchange
from rea_sim.capture.secrets import Secrets
from rea_sim.capture.sources import Attachments
from rea_sim.events.capture import Asset
from rea_sim.model.operations import Body
from rea_sim.values.json import Json, dumps

_SKIPS = ("page", "static")


class SiteFiles:
    def __init__(self) -> None:
        self._bodies: dict[Exchange, Body] = {}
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
        self._bodies[exchange] = body
        return body.size

    def assets(self, origin: str, secrets: Secrets) -> dict[str, Asset]:
        """By path. The capture's own secrets must have been replaced before."""
        kept: Sequence[Exchange] = [
            evolve(exchange, response=body)
            for exchange, body in self._bodies.items()
            if exchange.origin == origin and exchange.skip in _SKIPS
        ]
        secrets.scrub_answers(kept)
        return {exchange.path: _asset(exchange) for exchange in kept}


def _asset(exchange: Exchange) -> Asset:
    body = exchange.response
    if body.kind == "binary":
        return Asset(body.media_type, base64.b64decode(body.text), exchange.issued)
    data = body.prefix.encode() + dumps(body.value) if body.kind == "json" else body.text.encode("utf-8", "replace")
    return Asset(re.sub(r"(?i)charset=[^;]*", "charset=utf-8", body.media_type), data, exchange.issued)
