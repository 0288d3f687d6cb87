"""A server on a thread of this process. It outlives the applications that it serves, since stopping one is slow."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rea_sim.serve import transports
from rea_sim.serve.app import App, Scope, Send
from rea_sim.serve.bodies import Receive
from rea_sim.serve.connections import server_for


class BackgroundServer:
    def __init__(self) -> None:
        self._app: App | None = None
        self._socket = transports.bind("127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        # The process is not ours, so its logging, its collector and its event loop policy are left alone.
        self._server = server_for(self._answer, loop="asyncio", log_config=None)
        self._thread = threading.Thread(target=self._server.run, args=([self._socket],), daemon=True)

    def __enter__(self) -> "BackgroundServer":
        transports.listen(self._socket)
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._server.should_exit = True
        self._thread.join()
        self._socket.close()

    @contextmanager
    def serving(self, app: App) -> Iterator[None]:
        self._app = app
        try:
            yield
        finally:
            self._app = None

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        if app := self._app:
            await app(scope, receive, send)
        else:
            await send({"type": "http.response.start", "status": 503, "headers": []})
            await send({"type": "http.response.body", "body": b"the test that was given this URL has ended"})
