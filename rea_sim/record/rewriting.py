"""What changes as a message crosses the proxy, so that the client stays on it and the application does not notice."""

import re
from typing import Final, TypeVar
from urllib.parse import quote

from attrs import evolve, frozen

from rea_sim.record.messages import Headers, Message, Request, Response
from rea_sim.serve.mirror import moved

AnyMessage = TypeVar("AnyMessage", bound=Message)

_HOP_BY_HOP: Final = (
    *("connection", "keep-alive", "proxy-connection", "proxy-authorization", "proxy-authenticate"),
    *("te", "trailer", "transfer-encoding", "upgrade", "expect", "http2-settings"),
)
_ABOUT_THE_HOST: Final = ("strict-transport-security", "alt-svc")
_READABLE: Final = ("gzip", "deflate", "identity")
_WEBSOCKET: Final = {"Connection": "Upgrade", "Upgrade": "websocket"}
_LINKING: Final = re.compile(r"json|html|urlencoded")


def is_websocket(message: Message) -> bool:
    return message.headers.get("upgrade").lower() == "websocket"


def may_link(message: Message) -> bool:
    """Whether a body is of a type in which we change the origin."""
    return _LINKING.search(message.media_type) is not None


@frozen
class Crossing:
    own: str
    """The origin at which the client found the proxy."""
    application: str

    def inward(self, request: Request) -> Request:
        headers = _end_to_end(request).updated({"Host": self.application.partition("://")[2]})
        # A body that cannot be decompressed cannot be scrubbed, and so could not be kept.
        codings = [c.strip() for c in headers.get("accept-encoding").split(",") if c.strip().startswith(_READABLE)]
        headers = headers.updated({"Accept-Encoding": ", ".join(codings) or "identity"})
        if request.method == "GET" and headers.get("sec-fetch-dest"):
            # A browser may hold a copy from before the recording, and a 304 would leave the capture without it.
            headers = headers.without("if-none-match", "if-modified-since")
        if request.headers.get("transfer-encoding"):
            framing = {"Content-Length": str(len(request.body))} if request.whole else {"Transfer-Encoding": "chunked"}
            headers = headers.without("content-length").updated(framing)
        target = _text(request.target, self.own, self.application)
        return _relinked(evolve(request, target=target, headers=headers), self.own, self.application)

    def outward(self, response: Response) -> Response:
        headers = _end_to_end(response).without(*_ABOUT_THE_HOST)
        if response.headers.get("transfer-encoding"):
            headers = headers.without("content-length")
        headers = Headers((name, _cookie(value) if name.lower() == "set-cookie" else value) for name, value in headers)
        return _relinked(evolve(response, headers=headers), self.application, self.own)


def _end_to_end(message: Message) -> Headers:
    named = {name.strip() for name in message.headers.get("connection").lower().split(",")} - {"content-length"}
    headers = message.headers.without(*_HOP_BY_HOP, *named)
    return headers.updated(_WEBSOCKET) if is_websocket(message) else headers


def _relinked(message: AnyMessage, old: str, new: str) -> AnyMessage:
    # A cookie may be signed, and a client never follows one.
    headers = Headers((n, value if "cookie" in n.lower() else _text(value, old, new)) for n, value in message.headers)
    plain = message.plain() if may_link(message) else None
    if not plain or (body := _bytes(plain, old, new)) == plain:
        return evolve(message, headers=headers)
    headers = headers.without("content-encoding", "content-md5", "content-digest", "digest")
    return evolve(message, headers=headers.updated({"Content-Length": str(len(body))}), body=body)


def _text(text: str, old: str, new: str) -> str:
    return _bytes(text.encode("latin-1"), old, new).decode("latin-1")


def _bytes(data: bytes, old: str, new: str) -> bytes:
    """An origin is also spelled as a socket's, percent-encoded, and with JSON's optional escapes."""
    data = moved(data, old.encode(), new.encode())
    data = moved(data, b"ws" + old[4:].encode(), b"ws" + new[4:].encode())
    data = moved(data, quote(old, "").encode(), quote(new, "").encode())
    return moved(data, old.replace("/", r"\/").encode(), new.encode())


def _cookie(header: str) -> str:
    """A cookie that a client will keep for plain HTTP on loopback."""
    pair, *attributes = (part.strip() for part in header.split(";"))
    # Browsers take a prefixed name only with Secure, which they honour on loopback.
    dropped = ("domain",) if pair.startswith(("__Host-", "__Secure-")) else ("domain", "secure", "partitioned")
    kept = [a for a in attributes if a and a.partition("=")[0].strip().lower() not in dropped]
    if "secure" in dropped:
        kept = ["SameSite=Lax" if a.lower() == "samesite=none" else a for a in kept]
    return "; ".join((pair, *kept))
