"""The recorder as its users run it, and small applications on loopback to put behind it."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import httpx


class Handler(BaseHTTPRequestHandler):
    """Hands every request to the server's `respond`, which calls `reply` or writes to `wfile`."""

    protocol_version = "HTTP/1.1"

    def dispatch(self):
        self.body = self.read_body()
        self.server.calls.append(
            SimpleNamespace(method=self.command, target=self.path, headers=self.headers, body=self.body)
        )
        self.server.respond(self)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = dispatch

    def read_body(self):
        if not self.headers.get("Transfer-Encoding"):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def reply(self, body=b"", status=200, headers=(), media_type="application/json"):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.begin(status, [("Content-Type", media_type), ("Content-Length", str(len(data))), *headers])
        self.wfile.write(b"" if self.command == "HEAD" else data)

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()

    def chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def log_message(self, *arguments):
        pass


@contextmanager
def application(respond, tls=None):
    """Yields the server, with its `url` and the `calls` that it has had."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.respond, server.calls = respond, []
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class Library:
    """Books at /api/books, with counted ids."""

    def __init__(self, next_id=3):
        self.books = {1: {"id": 1, "title": "Tides", "pages": 120}, 2: {"id": 2, "title": "Reefs", "pages": 80}}
        self.next_id = next_id

    def __call__(self, call):
        found = re.fullmatch(r"/api/books(?:/(\d+))?(?:\?.*)?", call.path)
        if not found or (found[1] and int(found[1]) not in self.books):
            return call.reply({"error": "not found"}, 404)
        if found[1]:
            return self.item(call, self.books[int(found[1])])
        if call.command == "GET":
            return call.reply(list(self.books.values()))
        if call.command == "DELETE":
            for id in json.loads(call.body)["ids"]:
                del self.books[id]
            return call.reply(status=204)
        book = self.books[self.next_id] = {"id": self.next_id, **json.loads(call.body)}
        self.next_id += 1
        return call.reply(book, 201)

    def item(self, call, book):
        if call.command == "DELETE":
            del self.books[book["id"]]
            return call.reply(status=204)
        book.update(json.loads(call.body or "{}"))
        return call.reply(book)


class Recording:
    """A running `rea-sim record`."""

    def __init__(self, url, path, *flags, env=None, **popen):
        self.path, self.output = path, ""
        command = [sys.executable, "-m", "rea_sim", "record", url, "-o", str(path), "--port", "0", *flags]
        home = str(path.parent / "home")
        env = {**os.environ, "XDG_CONFIG_HOME": home, "HOME": home, **(env or {})}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        self.process = subprocess.Popen(command, env=env, **pipes, **popen)
        self.url = re.search(r"http://[\d.:]+", self.wait_for("in its place"))[0]
        self.port = int(self.url.rpartition(":")[2])
        self.client = httpx.Client(base_url=self.url, trust_env=False, verify=False, timeout=30)

    def wait_for(self, text):
        """The next line of output that holds the text."""
        watchdog = threading.Timer(60, self.process.kill)
        watchdog.start()
        try:
            for line in self.process.stdout:
                self.output += line
                if text in line:
                    return line
        finally:
            watchdog.cancel()
        raise AssertionError(f"the recorder never said {text!r}:\n{self.output}")

    def stop(self, how=signal.SIGINT):
        """All that it printed."""
        if not self.process.stdout.closed:
            self.process.send_signal(how)
            with self.process.stdout as rest:
                self.output += rest.read()
            self.process.wait()
        return self.output

    def entries(self):
        return json.loads(self.path.read_text("utf-8"))["log"]["entries"]

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.client.close()
        self.stop(signal.SIGKILL)


def request_lines(entries):
    """Each entry's method and target. A read-back is in brackets."""
    lines = [f"{e['request']['method']} /{e['request']['url'].split('/', 3)[3]}" for e in entries]
    return [f"({line})" if entry.get("_readBack") else line for line, entry in zip(lines, entries, strict=True)]
