"""A thin recording of an invented application, and that application on loopback."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from support.apps import App
from support.apps_users import User
from support.story import NOTHING


def hasty(seed, reads_first=True, start=None):
    """A user who makes each write once, and never looks at the result."""
    user = User(App(seed).restarted(seed), seed)
    user.story.now = start or user.story.now
    owner, thing = user.design.owner, user.design.thing
    if reads_first:
        user.read_lists()
    user.read_back = lambda noun, row: None
    home = user.rows(owner)[0]
    user.create(owner, user.fresh(owner))
    user.create(thing, user.fresh(thing), home["id"])
    for noun in owner, thing:
        user.update(noun, user.rows(noun)[1], user.fresh(noun))
    user.delete(thing, user.rows(thing)[2])
    user.delete(owner, user.rows(owner)[-1])
    return user


@contextmanager
def live(handle):
    """Serves `handle(method, target, body, headers)`, which gives a status, an answer and perhaps headers."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, answer, *more = handle(self.command, self.path, json.loads(data) if data else NOTHING, self.headers)
            body = b"" if answer is NOTHING else json.dumps(answer).encode()
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **dict(*more)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def answering(app):
    return lambda method, target, body, headers: app.handle(method, target, body, time.time())
