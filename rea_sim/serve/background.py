"""A server on a thread of this process. It serves one application after another at the same URL."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rea_sim.serve import connections, transports
from rea_sim.serve.app import App
from rea_sim.serve.wire import HttpError, Message, Receive, Send


class BackgroundServer:
    def __init__(self) -> None:
        self._app: App | None = None
        self._socket = transports.bind("127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        self._loop, self._stop = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> "BackgroundServer":
        transports.listen(self._socket)
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()
        self._socket.close()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(connections.serve(self._answer, self._socket, self._stop))

    @contextmanager
    def serving(self, app: App) -> Iterator[None]:
        self._app = app
        try:
            yield
        finally:
            self._app = None

    async def _answer(self, scope: Message, receive: Receive, send: Send) -> None:
        if not (app := self._app):
            raise HttpError(503, "the test that was given this URL has ended")
        await app(scope, receive, send)
