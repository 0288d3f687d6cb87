"""A small shop to serve, and two ways to reach a server: as a process, or as an application in this one."""

import asyncio
import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from functools import cache

import httpx

import rea_sim
from support.story import CORPUS, ORIGIN, Story

JSON_SERVER = CORPUS / "json-server" / "capture.har.gz"
SERVE = [sys.executable, "-m", "rea_sim", "serve"]
OWN_VARIABLES = ("MCP_HOST", "MCP_PORT", "ENVIRONMENT_NAME", "REA_SIM_CONTROL_TOKEN", "REA_SIM_DATA_DIR")


def book(id, title, pages):
    return {"id": id, "title": title, "pages": pages, "url": f"{ORIGIN}/api/books/{id}"}


def shop_story():
    """Books are created, updated and deleted, and the settings written, each read back. A report is never read back."""
    tides, reefs = book(1, "Tides", 120), book(2, "Reefs", 310)
    story = Story()
    story.get("/api/books", [tides, reefs]).get("/api/books/1", tides).get("/api/books/2", reefs)
    story.get("/api/books/99", {"error": "no such book"}, 404)
    story.get("/api/settings", {"theme": "dark", "rows": 20})
    story.get("/api/quote?lang=en", {"text": "Hello"}).get("/api/quote?lang=fr", {"text": "Bonjour"})
    for id, title, pages in (3, "Dunes", 75), (4, "Fjords", 98):
        made, changed = book(id, title, pages), book(id, title + " again", pages + 7)
        story.post("/api/books", {"title": title, "pages": pages}, made, headers={"Location": made["url"]})
        story.get(f"/api/books/{id}", made).get("/api/books", [tides, reefs, made])
        story.patch(f"/api/books/{id}", {"title": changed["title"], "pages": changed["pages"]}, changed)
        story.get(f"/api/books/{id}", changed)
        story.delete(f"/api/books/{id}").get(f"/api/books/{id}", {"error": "no such book"}, 404)
        story.get("/api/books", [tides, reefs])
    story.patch("/api/settings", {"theme": "light"}, {"theme": "light", "rows": 20})
    story.get("/api/settings", {"theme": "light", "rows": 20})
    return story.post("/api/reports", {"month": "May"}, {"queued": True}, 202)


@cache
def corpus_environment(folder):
    return rea_sim.load(folder / "capture.har.gz")


def clean_environment(**more):
    return {**{name: value for name, value in os.environ.items() if name not in OWN_VARIABLES}, **more}


def run_serve(*arguments, **more):
    """For a server that is expected to end by itself."""
    command = [*SERVE, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, env=clean_environment(), **more)


class Calls:
    """The calls that tests make, over any `request(method, path, **more)`."""

    def rpc(self, path, method, params=None, **more):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
        return self.request("POST", path, json=message, **more)

    def tool(self, name, arguments=None, *, under=""):
        return self.rpc(f"{under}/mcp", "tools/call", {"name": name, "arguments": arguments}).json()["result"]

    def data(self, operation, params=None, *, under="", **more):
        return self.rpc(f"{under}/agentenv", f"data/{operation}", params, **more).json()

    def state(self, under="", **more):
        return self.data("get", under=under, **more)["result"]["parts"][0]["data"]

    def add(self, document, under=""):
        return self.data("add", {"parts": [{"kind": "data", "data": document}]}, under=under)

    def create(self, title, under=""):
        return self.request("POST", f"{under}/api/books", json={"title": title, "pages": 1})

    def titles(self, under=""):
        return [listed["title"] for listed in self.request("GET", f"{under}/api/books").json()]

    def episode(self, path="/_rea/episodes", body=None):
        """Makes one, and gives the prefix of its paths."""
        return "/_rea/e/" + self.request("POST", path, json=body).json()["id"]


class InProcess(Calls):
    """The ASGI application, with no socket."""

    url = "http://127.0.0.1:9"

    def __init__(self, environment, **settings):
        from rea_sim.serve.app import App
        from rea_sim.serve.settings import Settings

        self.app = App(environment, Settings(**settings))
        self._client = httpx.AsyncClient(transport=httpx.ASGITransport(self.app), base_url=self.url)

    def request(self, method, path, **more):
        return asyncio.run(self._client.request(method, path, **more))

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.app.close()


class Running(Calls):
    def __init__(self, process, banner):
        self.process, self.banner = process, banner
        self.url = re.search(r"(http://\S+)/mcp", banner)[1]
        self.client = httpx.Client(base_url=self.url, trust_env=False, timeout=30)
        self.request = self.client.request


@contextmanager
def running(capture, *arguments, env=None, **more):
    """`rea-sim serve` on a free port of loopback. The banner holds its warnings too."""
    command = [*SERVE, str(capture), "--port", "0", *map(str, arguments)]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=clean_environment(**env or {}), **streams, **more) as process:
        try:
            banner = ""
            while "Try: " not in banner:
                line = process.stdout.readline()
                assert line, f"the server ended: {banner}"
                banner += line
            server = Running(process, banner)
            with server.client:
                yield server
        finally:
            process.kill()


def text_of(result):
    return json.loads(result["content"][0]["text"])
