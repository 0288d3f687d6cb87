"""The running application that the user named. Every connection of ours is made here, and so goes nowhere else."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import closing
from typing import Final
from urllib.parse import urlsplit

import h11

from rea_sim.capture.exchanges import origin_of
from rea_sim.errors import ReaSimError
from rea_sim.record.messages import Exchange, Headers, Request, Response, now
from rea_sim.record.peer import BROKEN, Peer

_CONNECT_SECONDS: Final = 15


class Unreachable(ReaSimError):
    """The application did not take a call, or did not answer it."""


class Application:
    def __init__(self, url: str) -> None:
        scheme, _, rest = url.strip().partition("://")
        authority, slash, path = rest.partition("/")
        if "@" in authority:
            raise ReaSimError("the URL holds a login; leave it out, and send it in an Authorization header")
        self.origin = origin_of(scheme.lower(), authority) if scheme.lower() in ("http", "https") else ""
        if not self.origin or not self.origin.isascii():
            raise ReaSimError("the application's URL is not one; write it like http://localhost:3000, in ASCII")
        self.landing = slash + path.partition("?")[0]
        """The URL's path, at which a person would start."""
        parts = urlsplit(self.origin)
        self.authority, self.host = parts.netloc, parts.hostname or ""
        self.port = parts.port or (443 if parts.scheme == "https" else 80)
        self._tls = ssl.create_default_context() if parts.scheme == "https" else None

    async def connect(self) -> Peer:
        """A connection for one call. A reused one can turn out closed, and a write must not be sent twice."""
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                return Peer(*await asyncio.open_connection(self.host, self.port, ssl=self._tls), serving=False)
        except ssl.SSLCertVerificationError as error:
            way_out = "name the certificate that signed it in SSL_CERT_FILE"
            raise Unreachable(f"{self.origin} is not trusted ({error.verify_message}); {way_out}") from None
        except (OSError, UnicodeError) as error:
            cause = "connection refused" if isinstance(error, ConnectionRefusedError) else str(error) or "timed out"
            raise Unreachable(f"cannot reach {self.origin} ({cause}); start it, or check the URL") from None

    async def ask(self, peer: Peer, request: Request, rest: AsyncIterator[bytes] | None = None) -> Response:
        """Send a request, with the `rest` of its body, and wait for the head of the response."""
        headers = Headers((("Host", self.authority), *request.headers.without("host")))
        head = h11.Request(method=request.method, target=request.target, headers=headers.encoded())
        await peer.send(head, h11.Data(request.body))
        if rest:
            async for chunk in rest:
                await peer.send(h11.Data(chunk))
        await peer.send(h11.EndOfMessage())
        while isinstance(event := await peer.next(), h11.InformationalResponse) and event.status_code != 101:
            pass
        if not isinstance(event, h11.Response | h11.InformationalResponse):
            raise ConnectionResetError
        answered = Headers.decoded(event.headers.raw_items())
        return Response(event.status_code, event.reason.decode("latin-1"), headers=answered, whole=False)

    async def call(self, request: Request, seconds: float) -> Exchange:
        """One whole exchange, for a request of our own."""
        with closing(await self.connect()) as peer:
            exchange = Exchange(request)
            try:
                async with asyncio.timeout(seconds):
                    exchange.response = await self.ask(peer, request)
                    await peer.hold(exchange.response, None)
            except BROKEN:
                raise self.silence(request) from None
        exchange.end = now()
        return exchange

    def silence(self, request: Request) -> Unreachable:
        return Unreachable(f"{self.origin} gave no whole answer to a {request.method}; see the application's log")
