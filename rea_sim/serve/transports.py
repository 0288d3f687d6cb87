"""Running the application: on a port, or as MCP over stdin and stdout."""

import asyncio
import errno
import gc
import signal
import socket
import sys
from typing import BinaryIO

from rea_sim.errors import ReaSimError
from rea_sim.serve import connections
from rea_sim.serve.app import App
from rea_sim.serve.mcp import too_large
from rea_sim.serve.wire import BACKLOG, BODY_LIMIT, Application


def bind(host: str, port: int) -> socket.socket:
    """A socket that holds the port and does not yet accept, so that a client that connects finds the server ready."""
    bound = None
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        bound = socket.socket(family, kind, protocol)
        if not hasattr(socket, "SO_EXCLUSIVEADDRUSE"):  # On Windows the option would share a taken port.
            bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        if family == socket.AF_INET6:
            bound.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
        bound.bind(address)
    except (OSError, UnicodeError) as error:
        if bound:
            bound.close()
        raise _cannot_listen(host, port, error) from None
    return bound


def listen(bound: socket.socket) -> None:
    try:
        bound.listen(BACKLOG)
    except OSError as error:  # Two servers can bind one port, and only the first to listen has it.
        raise _cannot_listen(bound.getsockname()[0], bound.getsockname()[1], error) from None


def _cannot_listen(host: str, port: int, error: Exception) -> ReaSimError:
    if getattr(error, "errno", None) == errno.EADDRINUSE:
        return ReaSimError(f"port {port} is taken on {host}; choose another with --port, or 0 for any free one")
    return ReaSimError(f"cannot listen on {host}:{port}: {getattr(error, 'strerror', error)}; check --host and --port")


def serve_http(app: Application, bound: socket.socket) -> None:
    """Serves until a signal says to stop."""
    gc.freeze()  # The model lives as long as the server, so the collector need never walk it.
    gc.set_threshold(20_000)  # Writes pile up objects and make no cycles, so frequent collections find nothing.
    if sys.platform == "win32":
        asyncio.run(_until_signalled(app, bound))
    else:
        import uvloop

        uvloop.run(_until_signalled(app, bound))


async def _until_signalled(app: Application, bound: socket.socket) -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(stop.set))
    await connections.serve(app, bound, stop)


def serve_stdio(app: App, source: BinaryIO, sink: BinaryIO) -> None:
    """Serves one message a line, until the input ends."""
    while line := source.readline(BODY_LIMIT + 1):
        if len(line) > BODY_LIMIT:
            while line and not line.endswith(b"\n"):
                line = source.readline(BODY_LIMIT)
            reply = too_large(BODY_LIMIT)
        else:
            reply = app.mcp.respond(app.host.default.branch, line)[2] if line.strip() else b""
        if reply:
            sink.write(reply + b"\n")
            sink.flush()
