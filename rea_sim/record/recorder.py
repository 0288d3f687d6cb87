"""One recording, from the first connection until a signal ends it."""

import asyncio
import signal
import socket
from collections.abc import Callable
from contextlib import suppress

from rea_sim.errors import ReaSimError
from rea_sim.record.application import Application
from rea_sim.record.messages import Exchange
from rea_sim.record.peer import Peer
from rea_sim.record.progress import Progress
from rea_sim.record.proxy import Proxy
from rea_sim.record.transcript import Transcript


class Recorder:
    def __init__(
        self,
        application: Application,
        transcript: Transcript,
        progress: Progress,
        warn: Callable[[str], None],
        read_back: bool,
    ) -> None:
        self._transcript, self._progress, self._warn = transcript, progress, warn
        self._proxy = Proxy(application, self._keep, self._warn_once, read_back)
        self._jobs: set[asyncio.Task[None]] = set()
        self._stop = asyncio.Event()
        self._failure: ReaSimError | None = None
        self._last_warning = ""

    async def run(self, bound: socket.socket, ready: Callable[[], None]) -> None:
        """Raises ReaSimError if the capture can no longer be written."""
        with suppress(NotImplementedError):  # On Windows, Ctrl-C cancels this task instead.
            for number in signal.SIGINT, signal.SIGTERM:
                asyncio.get_running_loop().add_signal_handler(number, self._stop.set)
        server = await asyncio.start_server(self._accept, sock=bound)
        self._jobs.add(asyncio.create_task(self._progress.follow()))
        ready()
        with suppress(asyncio.CancelledError):
            await self._stop.wait()
        server.close()
        for job in self._jobs:
            job.cancel()
        await asyncio.gather(*self._jobs, return_exceptions=True)
        if self._failure:
            raise self._failure
        self._transcript.finish()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        job = asyncio.create_task(self._proxy.serve(Peer(reader, writer, serving=True)))
        self._jobs.add(job)
        job.add_done_callback(self._jobs.discard)

    def _keep(self, exchange: Exchange) -> None:
        try:
            self._transcript.add(exchange)
        except ReaSimError as error:
            # Going on would let the user believe that the rest of the session was recorded.
            self._failure = error
            self._stop.set()
            raise
        self._last_warning = ""
        self._progress.changed.set()

    def _warn_once(self, text: str) -> None:
        if text != self._last_warning:
            self._last_warning = text
            self._warn(text)
