"""The servers under test, each a process on loopback, and a client that reads their CPU clocks."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from captures import TICKETS, Object

HERE = Path(__file__).parent
RIVALS = HERE / "rivals"
JSON_SERVER = RIVALS / "node_modules/json-server/lib/cli/bin.js"
WIREMOCK = RIVALS / "node_modules/wiremock/build/wiremock-standalone-3.13.2.jar"
LOOPBACK = "127.0.0.1"
CONNECTIONS = 8
_LENGTH = re.compile(rb"(?i)\r\ncontent-length: *([0-9]+)")


class Unavailable(Exception):
    """A rival cannot run on this machine."""


def request(method: str, target: str, body: Object | None = None) -> bytes:
    """With the headers that httpx and requests send."""
    head = f"{method} {target} HTTP/1.1\r\nHost: {LOOPBACK}\r\nAccept: */*\r\nAccept-Encoding: gzip, deflate\r\n"
    head += "Connection: keep-alive\r\nUser-Agent: benchmark\r\n"
    if body is None:
        return f"{head}\r\n".encode()
    text = json.dumps(body)
    return f"{head}Content-Type: application/json\r\nContent-Length: {len(text)}\r\n\r\n{text}".encode()


class Server:
    def __init__(self, pid: int, port: int) -> None:
        self.greeting = f"{TICKETS}/1"
        """A path that it answers."""
        self.connections = CONNECTIONS
        self._address = LOOPBACK, port
        self._clock = ~pid << 3 | 2  # What clock_getcpuclockid gives: user and system time of all its threads.

    def cost(self, requests: Sequence[bytes], expected: bytes = b'"uuid"') -> float:
        """Microseconds of the server's CPU for each request. Every reply must be a success that holds `expected`."""
        with ExitStack() as stack:
            links = [stack.enter_context(socket.create_connection(self._address, 30)) for _ in range(self.connections)]
            _exchange(links, [request("GET", self.greeting)] * len(links), b"")  # Accepting is not counted.
            start = time.clock_gettime(self._clock)
            for first in range(0, len(requests), len(links)):
                _exchange(links, requests[first : first + len(links)], expected)
            return (time.clock_gettime(self._clock) - start) / len(requests) * 1e6


def _exchange(links: Sequence[socket.socket], requests: Sequence[bytes], expected: bytes) -> None:
    for link, sent in zip(links, requests, strict=False):
        link.sendall(sent)
    for link in links[: len(requests)]:
        reply = b""
        while not _is_whole(reply):
            if not (more := link.recv(1 << 16)):
                raise RuntimeError("a server hung up")
            reply += more
        if reply[9:10] != b"2" or expected not in reply:
            raise RuntimeError(f"a server answered {reply!r}")


def _is_whole(reply: bytes) -> bool:
    head, gap, body = reply.partition(b"\r\n\r\n")
    length = _LENGTH.search(head)
    return bool(gap) and (len(body) >= int(length[1]) if length else body.endswith(b"0\r\n\r\n"))


@contextmanager
def _running(folder: Path, *command: str | Path) -> Iterator[Server]:
    """A free port is given as the last argument."""
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    plain = {"PATH": os.environ["PATH"], "NODE_ENV": "production"}
    with subprocess.Popen([*command, str(port)], cwd=folder, env=plain, stdout=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + 120
            while not _accepts(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"this did not start: {' '.join(map(str, command))}")
                time.sleep(0.1)
            yield Server(process.pid, port)
        finally:
            process.kill()


def _accepts(port: int) -> bool:
    with socket.socket() as link:
        return link.connect_ex((LOOPBACK, port)) == 0


def simulator(folder: Path, capture: Path) -> AbstractContextManager[Server]:
    return _running(folder, sys.executable, "-m", "rea_sim", "serve", capture, "--host", LOOPBACK, "--port")


def bare(folder: Path, tickets: list[Object]) -> AbstractContextManager[Server]:
    return _running(folder, sys.executable, HERE / "bare.py", json.dumps(tickets[0]))


def wiremock(folder: Path, tickets: list[Object]) -> AbstractContextManager[Server]:
    """One static stub, with everything switched off that would slow it or let it call out."""
    _install("java")
    answer = {"status": 200, "headers": {"Content-Type": "application/json"}, "body": json.dumps(tickets[0])}
    stub = {"request": {"method": "GET", "url": f"{TICKETS}/1"}, "response": answer}
    (folder / "mappings").mkdir()
    (folder / "mappings" / "ticket.json").write_text(json.dumps(stub))
    off = [f"--disable-{name}" for name in ("gzip", "request-logging", "response-templating", "extensions-scanning")]
    off += ["--no-request-journal", "--proxy-pass-through=false", "--use-chunked-encoding=never"]
    return _running(folder, "java", "-jar", WIREMOCK, *off, "--bind-address", LOOPBACK, "--port")


def json_server(folder: Path, tickets: list[Object]) -> AbstractContextManager[Server]:
    _install("node")
    (folder / "db.json").write_text(json.dumps({"tickets": tickets}))
    (folder / "routes.json").write_text(json.dumps({"/api/*": "/$1"}))
    options = "--routes", "routes.json", "--quiet", "--no-gzip", "--no-cors", "--host", LOOPBACK, "--port"
    return _running(folder, "node", JSON_SERVER, "db.json", *options)


def _install(runtime: str) -> None:
    installed = JSON_SERVER.exists() and WIREMOCK.exists()
    for program in (runtime,) if installed else (runtime, "npm"):
        if not shutil.which(program):
            raise Unavailable(f"{program} is not installed")
    quiet = "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--no-package-lock"
    if not installed and subprocess.run(["npm", "install", *quiet], cwd=RIVALS, stdout=subprocess.DEVNULL).returncode:
        raise Unavailable("npm could not install it")
