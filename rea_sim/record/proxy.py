"""The reverse proxy. An exchange is on disk before its client has the last byte of the answer."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from typing import Any, Final

import h11
from attrs import evolve

from rea_sim.capture import limits
from rea_sim.capture.exchanges import WRITE_METHODS
from rea_sim.errors import ReaSimError
from rea_sim.record.application import Application, Unreachable
from rea_sim.record.messages import Exchange, Headers, Request, Response, now
from rea_sim.record.peer import BROKEN, Peer
from rea_sim.record.read_back import Around, ReadBack
from rea_sim.record.rereads import AroundCall, Rereads, sent_in
from rea_sim.record.rewriting import Crossing, may_link
from rea_sim.serve.guards import is_loopback

HOLD_SECONDS: Final = 0.5
"""A body of unknown length that takes longer is a stream, and is passed on as it comes."""
TURN_SECONDS: Final = 5
"""How long a write waits for the one before it, which may be a long poll."""
_HOST: Final = re.compile(r"([A-Za-z0-9.-]+|\[[0-9A-Fa-f:]+\])(?::[0-9]{1,5})?")


class Proxy:
    def __init__(
        self, application: Application, keep: Callable[[Exchange], None], warn: Callable[[str], None], read_back: bool
    ) -> None:
        self._application, self._keep, self._warn = application, keep, warn
        self._read_back = ReadBack(application, keep) if read_back else None
        self._rereads = Rereads(application, keep)
        self._writing = asyncio.Lock()

    async def serve(self, client: Peer) -> None:
        """Answer one client's requests until it hangs up."""
        with closing(client), suppress(*BROKEN):
            try:
                while isinstance(head := await client.next(), h11.Request):
                    await self._answer(client, head)
                    client.http.start_next_cycle()
            except h11.RemoteProtocolError:
                await _refuse(client, 400, "the request is not HTTP/1.1 that can be read; use http://, not https://")
            except ReaSimError as error:
                if isinstance(error, Unreachable):
                    self._warn(str(error))
                await _refuse(client, 502, str(error))

    async def _answer(self, client: Peer, head: h11.Request) -> None:
        request = Request(head.method.decode(), head.target.decode(), headers=Headers.decoded(head.headers.raw_items()))
        host = _HOST.fullmatch(request.headers.get("host"))
        if not request.target.startswith("/"):
            return await _refuse(client, 400, "this is no forward proxy; call it in place of the application")
        # Any page could otherwise point a name of its own at loopback, and reach the application through us.
        if not (host and is_loopback(host[1].lower())):
            return await _refuse(client, 421, "the recorder answers only as localhost or a loopback address")
        if client.http.they_are_waiting_for_100_continue:
            await client.send(h11.InformationalResponse(status_code=100, headers=[]))
        await client.hold(request, HOLD_SECONDS if request.headers.get("transfer-encoding") else None)
        crossing = Crossing(f"http://{host[0]}", self._application.origin)
        return await self._forward(client, crossing, crossing.inward(request))

    async def _forward(self, client: Peer, crossing: Crossing, request: Request) -> None:
        writes = request.method in WRITE_METHODS
        around = self._around(request) if writes else None
        async with AsyncExitStack() as stack, AsyncExitStack() as turn:
            if around:
                await turn.enter_async_context(self._turn())
                request = await around.before()
            if self._read_back and writes:
                self._read_back.current.clear()
            upstream = stack.enter_context(closing(await self._application.connect()))
            exchange = Exchange(request)
            # A write that was sent and never answered is evidence too: it may have changed anything.
            stack.callback(self._finish, exchange)
            await self._ask(client, upstream, exchange)
            response = exchange.response
            if response.whole:
                self._finish(exchange)
                if around:
                    await around.after(response)
                    response = _with_cookies(response, around.set_cookies)
            elif around:
                response = _with_cookies(response, [*around.set_cookies, *response.headers.all("set-cookie")])
            await turn.aclose()
            await self._deliver(client, upstream, exchange, crossing.outward(response), around)

    def _around(self, request: Request) -> Around | AroundCall | None:
        if not self._read_back:
            return None
        if sent := sent_in(request):
            return self._rereads.around(request, sent)
        around = Around(self._read_back, request)
        return around if around.subject else None

    async def _ask(self, client: Peer, upstream: Peer, exchange: Exchange) -> None:
        request = exchange.request
        try:
            rest = None if request.whole else _copied(client.chunks(), request)
            async with self._application.asking(upstream, request, rest) as response:
                exchange.response = response
                if response.status == 101:
                    response.whole = True
                elif response.media_type != "text/event-stream":
                    sized = response.headers.get("content-length") and may_link(response)
                    await upstream.hold(response, None if sized else HOLD_SECONDS)
        except BROKEN:
            raise self._application.silence(request) from None

    async def _deliver(
        self, client: Peer, upstream: Peer, exchange: Exchange, response: Response, around: Around | AroundCall | None
    ) -> None:
        status, headers, reason = response.status, response.headers.encoded(), response.reason.encode("latin-1")
        if status == 101:
            await client.send(h11.InformationalResponse(status_code=status, headers=headers, reason=reason))
            return await _first(client.pour(upstream), upstream.pour(client))
        await client.send(h11.Response(status_code=status, headers=headers, reason=reason))
        last = response.body
        if not response.whole:
            held = bytearray()
            await _first(_stream(upstream, client, exchange.response, held), client.gone())
            if upstream.http.their_state in (h11.SEND_BODY, h11.ERROR):
                raise ConnectionResetError  # The client must not take a broken stream for a finished one.
            self._finish(exchange)
            if around:
                await around.after(exchange.response)
            last = bytes(held)
        return await client.send(h11.Data(last), h11.EndOfMessage())

    def _finish(self, exchange: Exchange) -> None:
        if not exchange.end:
            exchange.end = now()
            self._keep(exchange)

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """Writes take turns, since a read that overlaps one shows nothing for certain."""
        taken = False
        with suppress(TimeoutError):
            async with asyncio.timeout(TURN_SECONDS):
                taken = await self._writing.acquire()
        try:
            yield
        finally:
            if taken:
                self._writing.release()


async def _stream(upstream: Peer, client: Peer, response: Response, held: bytearray) -> None:
    """Pass a body on as it comes, but for the chunk that would complete it, which goes into `held`."""
    length = response.headers.get("content-length")
    left = int(length) if length.isdecimal() and not response.headers.get("transfer-encoding") else -1

    async def relay(chunk: bytes) -> None:
        nonlocal left
        left -= len(chunk)
        if left:
            await client.send(h11.Data(chunk))
        else:
            held.extend(chunk)

    await relay(response.body)
    async for chunk in _copied(upstream.chunks(), response):
        await relay(chunk)


async def _copied(chunks: AsyncIterator[bytes], message: Request | Response) -> AsyncIterator[bytes]:
    """The rest of a body, which is added to the message as well unless it outgrows what a capture takes."""
    body = bytearray(message.body)
    try:
        async for chunk in chunks:
            if len(body) <= limits.BODY_BYTES:
                body += chunk
            yield chunk
        message.whole = len(body) <= limits.BODY_BYTES
    finally:
        message.body = bytes(body)


async def _first(*jobs: Coroutine[Any, Any, None]) -> None:
    """Run jobs until one ends."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


def _with_cookies(response: Response, cookies: list[str]) -> Response:
    return evolve(response, headers=response.headers.updated(Headers(("Set-Cookie", cookie) for cookie in cookies)))


async def _refuse(client: Peer, status: int, why: str) -> None:
    body = f"rea-sim record: {why}\n".encode()
    headers = [
        ("Content-Type", "text/plain; charset=utf-8"),
        ("Content-Length", str(len(body))),
        ("Connection", "close"),
    ]
    await client.send(h11.Response(status_code=status, headers=headers), h11.Data(body), h11.EndOfMessage())
