"""An exchange as a HAR entry."""

import base64
import re
from datetime import UTC, datetime
from typing import Final
from urllib.parse import parse_qsl

from rea_sim.record.messages import Exchange, Message
from rea_sim.values.json import Object

_NOT_DATA: Final = re.compile(r"(?:image|font|audio|video)/|text/(?:css|html)|.*(?:script|font-|/wasm)")
# Clients that cannot set headers on a socket put their token here, under no name that gives it away.
_UNRECORDED: Final = ("sec-websocket-protocol",)


def entry_of(origin: str, exchange: Exchange, whole: bool = False) -> Object:
    """The entry with its secrets still in it. With `whole`, even a page or a script keeps its body."""
    request, response = exchange.request, exchange.response
    took = round((exchange.end - exchange.start) * 1000, 3)
    posted = {"postData": _content(request, request.plain())} if request.body or not request.whole else {}
    answer = _content(response, None if _is_asset(exchange) and not whole else response.plain())
    query = parse_qsl(request.target.partition("?")[2], keep_blank_values=True)
    return {
        "startedDateTime": datetime.fromtimestamp(exchange.start, UTC).isoformat(timespec="microseconds"),
        "time": took,
        "request": {
            "method": request.method,
            "url": origin + request.target,
            "queryString": [{"name": name, "value": value} for name, value in query],
            **_common(request),
            **posted,
        },
        "response": {
            "status": response.status,
            "statusText": response.reason,
            "redirectURL": response.headers.get("location"),
            **_common(response),
            "content": answer,
        },
        "cache": {},
        "timings": {"send": 0, "wait": took, "receive": 0},
        **({"_readBack": True, "comment": "Sent by rea-sim record --read-back."} if exchange.read_back else {}),
    }


def _common(message: Message) -> Object:
    return {
        "httpVersion": "HTTP/1.1",
        "cookies": [],
        "headers": [{"name": name, "value": value} for name, value in message.headers.without(*_UNRECORDED)],
        "headersSize": -1,
        "bodySize": len(message.body),
    }


def _content(message: Message, plain: bytes | None) -> Object:
    """A size with no text says that there was a body, and that it is not here."""
    content = {"mimeType": message.headers.get("content-type"), "size": len(message.body if plain is None else plain)}
    if plain is None:
        return content
    try:
        return content | {"text": plain.decode()}
    except UnicodeDecodeError:
        return content | {"text": base64.b64encode(plain).decode(), "encoding": "base64"}


def _is_asset(exchange: Exchange) -> bool:
    """A page, a script or a picture: most of a session's bytes, and nothing that a simulator learns from."""
    response = exchange.response
    if exchange.request.method != "GET" or not response.succeeded or not _NOT_DATA.match(response.media_type):
        return False
    return not (response.plain() or b"").startswith((b"{", b"[", b")]}"))
