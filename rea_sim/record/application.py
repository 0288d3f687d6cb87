"""The running application that the user named. Every connection of ours is made here, and so goes nowhere else."""

import asyncio
import os
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import Final
from urllib.parse import urlsplit

import h11

from rea_sim.capture.exchanges import origin_of
from rea_sim.errors import ReaSimError
from rea_sim.record.messages import Exchange, Headers, Request, Response, now
from rea_sim.record.peer import BROKEN, Peer

_CONNECT_SECONDS: Final = 15
_OUT_OF_DATE: Final = (9, 10)
_OTHER_NAME: Final = (62, 64)
"""OpenSSL's codes for why a certificate is refused."""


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
        self._tls = _verifying() if parts.scheme == "https" else None

    async def connect(self) -> Peer:
        """A connection for one call. A reused one can turn out closed, and a write must not be sent twice."""
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                return Peer(*await asyncio.open_connection(self.host, self.port, ssl=self._tls), serving=False)
        except ssl.SSLCertVerificationError as error:
            raise Unreachable(
                f"{self.origin} is not trusted ({error.verify_message}); {_way_to_trust(error)}"
            ) from None
        except ssl.SSLError as error:
            raise Unreachable(f"{self.origin} does not speak TLS ({error.reason}); try http://") from None
        except (OSError, UnicodeError) as error:
            cause = "connection refused" if isinstance(error, ConnectionRefusedError) else str(error) or "timed out"
            raise Unreachable(f"cannot reach {self.origin} ({cause}); start it, or check the URL") from None

    @asynccontextmanager
    async def asking(
        self, peer: Peer, request: Request, rest: AsyncIterator[bytes] | None = None
    ) -> AsyncIterator[Response]:
        """The head of the response to a request. It may come before the `rest` of the body is sent, as a 413 does."""
        headers = Headers((("Host", self.authority), *request.headers.without("host")))
        head = h11.Request(method=request.method, target=request.target, headers=headers.encoded())
        await peer.send(head)
        sending = asyncio.create_task(_send(peer, request.body, rest))
        try:
            while isinstance(event := await peer.next(), h11.InformationalResponse) and event.status_code != 101:
                pass
            if not isinstance(event, h11.Response | h11.InformationalResponse):
                raise ConnectionResetError
            answered = Headers.decoded(event.headers.raw_items())
            yield (
                response := Response(event.status_code, event.reason.decode("latin-1"), headers=answered, whole=False)
            )
            if response.status >= 400 and response.whole:
                peer.abort()  # The application may never read the rest.
            await sending
        finally:
            sending.cancel()

    async def call(self, request: Request, seconds: float) -> Exchange:
        """One whole exchange, for a request of our own."""
        with closing(await self.connect()) as peer:
            exchange = Exchange(request)
            try:
                async with asyncio.timeout(seconds), self.asking(peer, request) as exchange.response:
                    await peer.hold(exchange.response, None)
            except BROKEN:
                raise self.silence(request) from None
        exchange.end = now()
        return exchange

    def silence(self, request: Request) -> Unreachable:
        return Unreachable(f"{self.origin} gave no whole answer to a {request.method}; see the application's log")


async def _send(peer: Peer, body: bytes, rest: AsyncIterator[bytes] | None) -> None:
    """The rest is read even once the application has stopped listening, so that its sender gets to hear the answer."""
    await peer.offer(h11.Data(body))
    try:
        if rest:
            async for chunk in rest:
                await peer.offer(h11.Data(chunk))
    except BROKEN:
        return peer.abort()
    return await peer.offer(h11.EndOfMessage())


def _verifying() -> ssl.SSLContext:
    context = ssl.create_default_context()
    # Python 3.13 turned this on. It refuses what `openssl req -x509` makes, which browsers and curl accept.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def _way_to_trust(error: ssl.SSLCertVerificationError) -> str:
    if error.verify_code in _OUT_OF_DATE:
        return "renew the certificate, or correct this machine's clock"
    if error.verify_code in _OTHER_NAME:
        return "use a name that the certificate lists in the URL, or make a certificate that lists this one"
    if not (named := os.environ.get("SSL_CERT_FILE")):
        return "name the certificate that signed it in SSL_CERT_FILE"
    return f"SSL_CERT_FILE names {named}, which " + (
        "must hold the whole chain that signed it, in PEM" if os.path.isfile(named) else "is no file"
    )
