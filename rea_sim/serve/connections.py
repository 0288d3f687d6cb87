"""How uvicorn is set up. Importing it is slow, so only what serves a port imports this."""

from typing import Any

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from rea_sim.serve.wire import BACKLOG


class _Connection(HttpToolsProtocol):
    def eof_received(self) -> Any:
        """A client may stop sending and still listen, as netcat does, so a whole request is answered first."""
        if self.cycle is None or self.cycle.more_body:
            return False
        self.shutdown()
        return True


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
