"""The one ASGI application: guards, then MCP, AgentEnv, the episode API, or the mirror.

It is a bare function of ASGI, since a framework would cost more for each request than the simulator does.
"""

from collections.abc import Awaitable, Callable, Mapping
from functools import cached_property
from typing import Any, Final

from rea_sim.errors import Refused
from rea_sim.serve.agentenv import CARD_PATH, card, data_plane
from rea_sim.serve.branch import Branch
from rea_sim.serve.environment import Environment
from rea_sim.serve.episode_api import API_PATH, EPISODE_PREFIX, episode_api, turned_away
from rea_sim.serve.guards import Guards, preflight, shared
from rea_sim.serve.hosting import Host
from rea_sim.serve.mcp import Mcp
from rea_sim.serve.mirror import Mirror
from rea_sim.serve.settings import Settings
from rea_sim.serve.wire import (
    BODY_LIMIT,
    JSON,
    STATE_BODY_LIMIT,
    Header,
    HttpError,
    Response,
    json_response,
    only,
)
from rea_sim.values.json import dumps

Scope = Mapping[str, Any]
Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[dict[str, Any]], Awaitable[None]]
Headers = Mapping[bytes, bytes]

OWN_PATHS: Final = ("/mcp", "/agentenv", CARD_PATH)
"""These are the server's, even where the application has them too."""

_BODILESS: Final = (204, 304)


class App:
    def __init__(self, environment: Environment, settings: Settings | None = None) -> None:
        self.environment, self.settings = environment, settings or Settings()
        self.mcp = Mcp(environment, self.settings.name)
        self._guards = Guards(self.settings)
        self._mirror = Mirror(environment.model.origin)
        self._own = {*OWN_PATHS, "/mcp/"}
        ready = environment.router.match("GET", "/ready")
        if not (self.settings.mirror and ready and ready[0].segments == ("ready",) and environment.keeps(ready[0])):
            self._own.add("/ready")
        self.host = Host(environment, self.settings)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        headers = dict(scope["headers"])
        host, origin = headers.get(b"host", b""), headers.get(b"origin")
        cors: list[Header] | None = None
        try:
            root = self._guards.roots.get(host) or self._guards.check_host(host)
            if origin is not None:
                cors = self._guards.check_origin(origin, host)
            method, path = scope["method"], scope["raw_path"].decode("utf-8", "replace")
            branch, reserved = self.host.default.branch, path[:6] == "/_rea/"
            if cors and method == "OPTIONS" and b"access-control-request-method" in headers:
                response = preflight(headers)
            elif reserved and path.startswith(API_PATH):
                self._guards.check_token(headers)
                data = await _json_body(receive, headers, STATE_BODY_LIMIT)
                response = episode_api(self.host, method, path, data, root.decode())
            else:
                if reserved and path.startswith(EPISODE_PREFIX):
                    branch, root, path = self._under_prefix(root, path)
                if path in self._own:
                    response = await self._own_route(branch, method, path, headers, receive)
                elif self.settings.mirror:
                    has_body = b"content-length" in headers or b"transfer-encoding" in headers
                    data = await _body(receive, headers, BODY_LIMIT) if has_body else b""
                    response = self._mirror.respond(branch, method, path, scope["query_string"], headers, data, root)
                else:
                    raise HttpError(404, "the HTTP mirror is off; use /mcp")
        except HttpError as error:
            response = error.response()
        status, labels, body = shared(response, cors) if cors else response
        if status in _BODILESS:
            body = b""
        else:
            labels = [*labels, (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": status, "headers": labels})
        await send({"type": "http.response.body", "body": body})

    def _under_prefix(self, root: bytes, path: str) -> tuple[Branch, bytes, str]:
        id, _, rest = path[len(EPISODE_PREFIX) :].partition("/")
        try:
            return self.host.find(id).branch, root + (EPISODE_PREFIX + id).encode(), "/" + rest
        except Refused as refusal:
            raise turned_away(refusal) from None

    async def _own_route(self, branch: Branch, method: str, path: str, headers: Headers, receive: Receive) -> Response:
        if path.startswith("/mcp"):
            only(method, "POST")
            status, reply = self.mcp.respond(branch, await _json_body(receive, headers, BODY_LIMIT), headers)
            return status, JSON if reply else (), reply
        if path == "/agentenv":
            self._guards.check_token(headers)
            only(method, "POST")
            data = await _json_body(receive, headers, STATE_BODY_LIMIT)
            return 200, JSON, await data_plane(branch, data, self.settings)
        only(method, "GET", "HEAD")
        return (200, JSON, self._card) if path == CARD_PATH else json_response({"ready": True})

    @cached_property
    def _card(self) -> bytes:
        return dumps(card(self.environment, self.settings.name))

    def close(self) -> None:
        self.host.close()


async def _json_body(receive: Receive, headers: Headers, limit: int) -> bytes:
    data = await _body(receive, headers, limit)
    if data and not headers.get(b"content-type", b"application/json").lower().startswith(b"application/json"):
        raise HttpError(415, "send the body with `Content-Type: application/json`")
    return data


async def _body(receive: Receive, headers: Headers, limit: int) -> bytes:
    """A body that is too large is read and thrown away, within reason: a client that is still sending cannot hear."""
    declared = headers.get(b"content-length", b"")
    chunks, size = [], 0
    if len(declared) > 6 and int(declared) > (limit if b"expect" in headers else 2 * limit):
        raise _too_large(limit)
    while size <= 2 * limit:
        message = await receive()
        if message["type"] != "http.request":
            raise HttpError(400, "the connection closed before the body ended")
        size += len(chunk := message.get("body", b""))
        if size <= limit:
            chunks.append(chunk)
        if not message.get("more_body"):
            break
    if size > limit:
        raise _too_large(limit)
    return b"".join(chunks)


def _too_large(limit: int) -> HttpError:
    return HttpError(413, f"the body is larger than {limit >> 20} MiB; send less", (b"connection", b"close"))
