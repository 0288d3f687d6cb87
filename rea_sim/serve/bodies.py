"""Reading a request's body from the server, within a limit."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Final

from rea_sim.serve.wire import HttpError

Message = Mapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Headers = Mapping[bytes, bytes]

_JSON: Final = b"application/json"


async def read_body(receive: Receive, headers: Headers, limit: int, *, must_be_json: bool = False) -> bytes:
    declared = headers.get(b"content-length", b"")
    if len(declared) > 6 and int(declared) > (limit if b"expect" in headers else 2 * limit):
        raise _too_large(limit)
    message = await receive()
    data: bytes | None = message.get("body")
    if data is None or message.get("more_body") or len(data) > limit:
        data = await _in_chunks(message, receive, limit)
    labelled = headers.get(b"content-type", _JSON) if must_be_json else _JSON
    if labelled != _JSON and data and not labelled.lower().startswith(_JSON):
        raise HttpError(415, "send the body with `Content-Type: application/json`")
    return data


async def _in_chunks(message: Message, receive: Receive, limit: int) -> bytes:
    """A body that is too large is read and thrown away, within reason: a client that is still sending cannot hear."""
    chunks, size = [], 0
    while True:
        if message["type"] != "http.request":
            raise HttpError(400, "the connection closed before the body ended")
        size += len(chunk := message.get("body", b""))
        if size <= limit:
            chunks.append(chunk)
        if size > 2 * limit or not message.get("more_body"):
            break
        message = await receive()
    if size > limit:
        raise _too_large(limit)
    return b"".join(chunks)


def _too_large(limit: int) -> HttpError:
    return HttpError(413, f"the body is larger than {limit >> 20} MiB; send less", (b"connection", b"close"))
