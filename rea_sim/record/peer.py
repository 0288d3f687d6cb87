"""One end of an HTTP/1.1 connection: h11 over asyncio streams."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Final

import h11

from rea_sim.capture import limits
from rea_sim.record.messages import Message

BROKEN: Final = (OSError, h11.ProtocolError)
"""What a connection raises when the other end goes away or talks nonsense."""
_CHUNK: Final = 1 << 16
_LONGEST_HEAD: Final = 1 << 20


class Peer:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, *, serving: bool) -> None:
        self.http = h11.Connection(h11.SERVER if serving else h11.CLIENT, _LONGEST_HEAD)
        self._reader, self._writer = reader, writer

    async def next(self) -> object:
        while (event := self.http.next_event()) is h11.NEED_DATA:
            self.http.receive_data(await self._reader.read(_CHUNK))
        return event

    async def send(self, *events: h11.Event) -> None:
        # An empty chunk would end a chunked body.
        wanted = [event for event in events if not isinstance(event, h11.Data) or event.data]
        self._writer.write(b"".join(self.http.send(event) or b"" for event in wanted))
        await self._writer.drain()

    async def offer(self, event: h11.Event) -> None:
        """Send, unless the other end has stopped listening."""
        with suppress(*BROKEN):
            if not self._writer.is_closing():
                await self.send(event)

    async def chunks(self) -> AsyncIterator[bytes]:
        """The rest of the body that is arriving."""
        while isinstance(event := await self.next(), h11.Data):
            yield bytes(event.data)

    async def hold(self, message: Message, seconds: float | None) -> None:
        """Take a message's body, or as much as arrives in time and fits. The rest is left for `chunks`."""
        body, message.whole = bytearray(), False
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not message.whole and len(body) <= limits.BODY_BYTES:
                    if isinstance(event := await self.next(), h11.Data):
                        body += event.data
                    else:
                        message.whole = True
        message.body = bytes(body)

    async def gone(self) -> None:
        """Wait until the other end hangs up. Whatever it sends meanwhile is kept for its turn."""
        with suppress(OSError):
            while data := await self._reader.read(_CHUNK):
                self.http.receive_data(data)

    async def pour(self, other: "Peer") -> None:
        """Copy raw bytes to another peer, once both have left HTTP for another protocol."""
        with suppress(OSError):
            data = self.http.trailing_data[0] or await self._reader.read(_CHUNK)
            while data:
                other._writer.write(data)
                await other._writer.drain()
                data = await self._reader.read(_CHUNK)

    def abort(self) -> None:
        self._writer.transport.abort()

    def close(self) -> None:
        self._writer.close()
