"""Reading a request's body, within a limit."""

import zlib
from typing import Final

from rea_sim.serve.wire import Headers, HttpError, Receive

_JSON: Final = b"application/json"
_WINDOWS: Final = {b"gzip": (31,), b"x-gzip": (31,), b"deflate": (15, -15)}
"""zlib's name for each coding. Clients send `deflate` both with its header and bare."""


async def read_body(receive: Receive, headers: Headers, limit: int, *, must_be_json: bool = False) -> bytes:
    if int(headers.get(b"content-length", 0)) > limit:
        raise _too_large(limit)
    data, more = bytearray(), True
    while more:
        if (message := await receive())["type"] != "http.request":
            raise HttpError(400, "the connection closed before the body ended")
        data += message.get("body", b"")
        more = message.get("more_body", False)
        if len(data) > limit:
            raise _too_large(limit)
    if must_be_json and data and not headers.get(b"content-type", _JSON).lower().startswith(_JSON):
        raise HttpError(415, "send the body with `Content-Type: application/json`")
    coding = headers.get(b"content-encoding", b"").lower()
    return _expanded(bytes(data), coding, limit) if data and coding not in (b"", b"identity") else bytes(data)


def _expanded(data: bytes, coding: bytes, limit: int) -> bytes:
    if coding not in _WINDOWS:
        raise HttpError(415, "send the body plain, or in gzip or deflate", (b"accept-encoding", b"gzip, deflate"))
    for window in _WINDOWS[coding]:
        expander = zlib.decompressobj(window)
        try:
            plain = expander.decompress(data, limit + 1)
        except zlib.error:
            continue
        if len(plain) > limit:
            raise _too_large(limit)
        if expander.eof and not expander.unused_data:
            return plain
    raise HttpError(400, f"the body is not one whole {coding.decode()} stream, as its Content-Encoding says")


def _too_large(limit: int) -> HttpError:
    return HttpError(413, f"the body is larger than {limit >> 20} MiB; send less", (b"connection", b"close"))
