"""HTTP/1.1 connections to an ASGI application: httptools parses, and asyncio's streams hold a fast sender back.

A connection reads only when its application wants more, and answers one request before it takes the next. uvicorn
does neither: it queues all that a client pipelines, and loses the body of a request that offers an upgrade.
"""

import asyncio
import socket
import traceback
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from typing import Any, Final

import httptools

from rea_sim.serve.wire import BACKLOG, BODILESS, Application, Header, HttpError, Response

IDLE_SECONDS: Final = 75
HEAD_LIMIT: Final = 256 * 1024
_READ_SIZE: Final = 64 * 1024
_PHRASES: Final = {status.value: status.phrase.encode() for status in HTTPStatus}

Event = dict[str, Any]
"""An ASGI scope, or a part of the body that follows it."""


async def serve(app: Application, bound: socket.socket, stop: asyncio.Event) -> None:
    open: set[asyncio.Task[None]] = set()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        open.add(task := asyncio.create_task(_Connection(app, reader, writer).serve()))
        task.add_done_callback(open.discard)

    server = await asyncio.start_server(accept, sock=bound, backlog=BACKLOG)
    await stop.wait()
    server.close()
    for task in open:
        task.cancel()
    await asyncio.gather(*open, return_exceptions=True)


class _Requests:
    """Bytes in, events out. A fault takes its turn behind the requests that came whole before it."""

    def __init__(self) -> None:
        self.events: deque[Event | HttpError] = deque()
        self._parser = httptools.HttpRequestParser(self)
        self._target, self._pending = b"", 0
        self._headers: list[Header] = []

    def feed(self, data: bytes) -> None:
        self._pending += len(data)
        try:
            while data:
                data = self._parse(data)
        except httptools.HttpParserError:
            self.events.append(HttpError(400, "this is no HTTP/1.1 request"))
        if self.events:
            self._pending = 0
        elif self._pending > HEAD_LIMIT:
            self.events.append(HttpError(431, f"the headers are larger than {HEAD_LIMIT >> 10} KiB; send less"))

    def _parse(self, data: bytes) -> bytes:
        """What is still to parse. The parser stops at an offer to upgrade, so that request is put again without it."""
        try:
            self._parser.feed_data(data)
        except httptools.HttpParserUpgrade as stopped:
            if (method := self._parser.get_method()) == b"CONNECT":
                raise httptools.HttpParserError from None
            line = b"%b %b HTTP/%b" % (method, self._target, self._parser.get_http_version().encode())
            kept = (b"%b: %b" % header for header in self._headers if header[0] != b"upgrade")
            self._parser = httptools.HttpRequestParser(self)
            return b"\r\n".join((line, *kept, b"", data[stopped.args[0] :]))
        return b""

    def on_message_begin(self) -> None:
        self._target, self._headers = b"", []

    def on_url(self, part: bytes) -> None:
        self._target += part

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers.append((name.lower(), value.rstrip(b" \t")))

    def on_headers_complete(self) -> None:
        if not (parser := self._parser).should_upgrade():
            url = httptools.parse_url(self._target)
            scope = {
                "type": "http",
                "method": parser.get_method().decode(),
                "raw_path": (url.path or b"/").decode("ascii").encode(),
                "query_string": url.query or b"",
                "headers": self._headers.copy(),
                "keep_alive": parser.should_keep_alive() and parser.get_http_version() == "1.1",
            }
            self.events.append(scope)

    def on_body(self, part: bytes) -> None:
        self.events.append({"type": "http.request", "body": part, "more_body": True})

    def on_message_complete(self) -> None:
        if not self._parser.should_upgrade():
            self.events.append({"type": "http.request", "body": b"", "more_body": False})


class _Connection:
    """The application sends each body whole, with its length."""

    def __init__(self, app: Application, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._app, self._reader, self._writer = app, reader, writer
        self._requests = _Requests()
        self._scope: Event = {}
        self._start: Mapping[str, Any] = {}
        self._more_body = self._awaits_leave = False

    async def serve(self) -> None:
        try:
            with suppress(OSError, EOFError):
                await self._exchanges()
                await self._linger()
        finally:
            self._writer.transport.abort()

    async def _exchanges(self) -> None:
        try:
            while await self._exchange():
                if self._requests.events:
                    await asyncio.sleep(0)  # Other connections take a turn between pipelined requests.
        except EOFError:
            return
        except HttpError as error:
            self._refuse(error)
        except OSError:
            raise
        except Exception:
            traceback.print_exc()
            self._refuse(HttpError(500, "rea-sim failed on this request; see its log"))

    async def _exchange(self) -> bool:
        """Answers one request, and says whether another may follow."""
        self._scope = {}
        scope = self._scope = await self._next()
        self._more_body = True
        self._awaits_leave = any(
            name == b"expect" and value.lower() == b"100-continue" for name, value in scope["headers"]
        )
        await self._app(scope, self._receive, self._send)
        if self._writer.transport.get_write_buffer_size():
            async with asyncio.timeout(IDLE_SECONDS):
                await self._writer.drain()
        while scope["keep_alive"] and self._more_body:
            await self._receive()
        return bool(scope["keep_alive"])

    async def _next(self) -> Event:
        while not self._requests.events:
            async with asyncio.timeout(IDLE_SECONDS):
                if not (data := await self._reader.read(_READ_SIZE)):
                    raise EOFError
            self._requests.feed(data)
        if isinstance(event := self._requests.events[0], HttpError):
            self._scope["keep_alive"] = False
            raise event
        self._requests.events.popleft()
        return event

    async def _receive(self) -> Event:
        if self._awaits_leave:
            self._awaits_leave = False
            self._write(b"HTTP/1.1 100 Continue\r\n\r\n")
        event = await self._next()
        self._more_body = event["more_body"]
        return event

    async def _send(self, message: Mapping[str, Any]) -> None:
        if message["type"] == "http.response.start":
            self._start = message
        else:
            self._respond((self._start["status"], self._start["headers"], message["body"]))

    def _refuse(self, error: HttpError) -> None:
        status, headers, body = error.response()
        self._scope["keep_alive"] = False
        self._respond((status, [*headers, (b"content-length", b"%d" % len(body))], body))

    def _respond(self, response: Response) -> None:
        status, headers, body = response
        lines = [b"HTTP/1.1 %d %b" % (status, _PHRASES.get(status, b"")), *map(b": ".join, headers)]
        if (b"connection", b"close") in headers:
            self._scope["keep_alive"] = False
        elif self._awaits_leave or not self._scope["keep_alive"]:  # Its body may or may not come.
            self._scope["keep_alive"] = False
            lines.append(b"connection: close")
        silent = status in BODILESS or self._scope.get("method") == "HEAD"
        self._write(b"\r\n".join((*lines, b"", b"" if silent else body)))

    def _write(self, data: bytes) -> None:
        if self._writer.is_closing():
            raise ConnectionResetError
        self._writer.write(data)

    async def _linger(self) -> None:
        """Lets the last answer arrive: closing on bytes that were never read would reset the connection under it."""
        if self._writer.is_closing():
            return
        async with asyncio.timeout(IDLE_SECONDS):
            self._writer.write_eof()
            while await self._reader.read(_READ_SIZE):
                pass
            self._writer.close()
            await self._writer.wait_closed()
