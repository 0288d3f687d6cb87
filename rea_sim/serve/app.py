"""The one ASGI application: guards, then MCP, AgentEnv, the episode API, or the mirror.

It is a bare function of ASGI, since a framework would cost more for each request than the simulator does.
"""

from functools import cached_property
from pathlib import Path
from typing import Final

from rea_sim.episodes.branch import Branch
from rea_sim.episodes.environment import Environment
from rea_sim.errors import Refused
from rea_sim.serve.agentenv import CARD_PATH, card, data_plane
from rea_sim.serve.bodies import read_body
from rea_sim.serve.episode_api import API_PATH, EPISODE_PREFIX, episode_api, turned_away
from rea_sim.serve.guards import Guards, preflight, shared
from rea_sim.serve.hosting import Host
from rea_sim.serve.mcp import Mcp
from rea_sim.serve.mirror import Mirror
from rea_sim.serve.settings import Settings
from rea_sim.serve.site import Folder, RecordedFiles, Site
from rea_sim.serve.wire import (
    BODILESS,
    BODY_LIMIT,
    JSON,
    STATE_BODY_LIMIT,
    Header,
    Headers,
    HttpError,
    Message,
    Receive,
    Response,
    Send,
    json_response,
    not_allowed,
    only,
)
from rea_sim.values.json import dumps

OWN_PATHS: Final = ("/mcp", "/agentenv", CARD_PATH)
"""These are the server's, even where the application has them too."""

_MCP_PATHS: Final = frozenset({"/mcp", "/mcp/"})


class App:
    def __init__(self, environment: Environment, settings: Settings | None = None) -> None:
        self.environment, self.settings = environment, settings or Settings()
        self.mcp = Mcp(environment, self.settings.name)
        self._guards = Guards(self.settings)
        self._mirror = Mirror(environment.model.origin) if self.settings.mirror else None
        self._site = None
        if site := self.settings.site:
            self._site = Site(
                Folder(site) if isinstance(site, Path) else RecordedFiles(environment.capture.site), environment
            )
        self._own = {*OWN_PATHS, *_MCP_PATHS}
        ready = environment.router.match("GET", "/ready")
        if not (self.settings.mirror and ready and ready[0].segments == ("ready",) and environment.keeps(ready[0])):
            self._own.add("/ready")
        self.host = Host(environment, self.settings)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        headers = dict(scope["headers"])
        cors: list[Header] | None = None
        try:
            host = headers.get(b"host", b"")
            root = self._guards.roots.get(host) or self._guards.check_host(host)
            if b"origin" in headers:
                cors = self._guards.check_origin(headers[b"origin"], host)
            if cors and scope["method"] == "OPTIONS" and b"access-control-request-method" in headers:
                response = preflight(headers)
            else:
                response = await self._route(scope, headers, receive, root)
        except HttpError as error:
            response = error.response()
        status, labels, body = shared(response, cors) if cors else response
        if status in BODILESS:
            body = b""
        else:
            labels = [*labels, (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": status, "headers": labels})
        await send({"type": "http.response.body", "body": body})

    async def _route(self, scope: Message, headers: Headers, receive: Receive, root: bytes) -> Response:
        method, path, branch = scope["method"], scope["raw_path"].decode(), self.host.default.branch
        if path[:6] == "/_rea/":
            if path.startswith(API_PATH):
                return await self._episode_api(method, path, headers, receive, root)
            if path.startswith(EPISODE_PREFIX):
                branch, root, path = self._under_prefix(root, path)
        if path in _MCP_PATHS and method == "POST":
            data = await read_body(receive, headers, BODY_LIMIT, must_be_json=True)
            return self.mcp.respond(branch, data, headers)
        if not self._mirror or path in self._own:
            return await self._own_route(branch, method, path, headers, receive)
        if self._site and method in ("GET", "HEAD") and (page := await self._site.respond(path, headers, root)):
            return page
        has_body = b"content-length" in headers or b"transfer-encoding" in headers
        data = await read_body(receive, headers, BODY_LIMIT) if has_body else b""
        return self._mirror.respond(branch, method, path, scope["query_string"], headers, data, root)

    async def _episode_api(self, method: str, path: str, headers: Headers, receive: Receive, root: bytes) -> Response:
        self._guards.check_token(headers)
        data = await read_body(receive, headers, STATE_BODY_LIMIT, must_be_json=True)
        return await episode_api(self.host, method, path, data, root.decode())

    def _under_prefix(self, root: bytes, path: str) -> tuple[Branch, bytes, str]:
        id, _, rest = path[len(EPISODE_PREFIX) :].partition("/")
        try:
            return self.host.find(id).branch, root + (EPISODE_PREFIX + id).encode(), "/" + rest
        except Refused as refusal:
            raise turned_away(refusal) from None

    async def _own_route(self, branch: Branch, method: str, path: str, headers: Headers, receive: Receive) -> Response:
        if path not in self._own:
            raise HttpError(404, "the HTTP mirror is off; use /mcp")
        if path in _MCP_PATHS:
            raise not_allowed("POST")
        if path == "/agentenv":
            self._guards.check_token(headers)
            only(method, "POST")
            data = await read_body(receive, headers, STATE_BODY_LIMIT, must_be_json=True)
            return 200, JSON, await data_plane(branch, data, self.settings)
        only(method, "GET", "HEAD")
        return (200, JSON, self._card) if path == CARD_PATH else json_response({"ready": True})

    @cached_property
    def _card(self) -> bytes:
        return dumps(card(self.environment, self.settings.name))

    def close(self) -> None:
        self.host.close()
