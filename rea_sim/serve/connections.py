"""How uvicorn is set up. Importing it is slow, so only what serves a port imports this."""

from typing import Any

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from rea_sim.serve.wire import BACKLOG


class _Connection(HttpToolsProtocol):
    def eof_received(self) -> Any:
        """A client may stop sending and still listen, as netcat does, so its whole requests are answered first."""
        last = self.cycle
        if self.pipeline and last.more_body:  # It was cut short, behind others that were not.
            self.pipeline.popleft()
            last.more_body = False
        self.timeout_keep_alive = 0  # The connection closes after the last answer.
        return last is not None and not (last.more_body or last.response_complete)


def server_for(app: Any, **options: Any) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=_Connection,
        interface="asgi3",
        lifespan="off",
        ws="none",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        date_header=False,
        backlog=BACKLOG,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=3,
        **options,
    )
    return uvicorn.Server(config)
