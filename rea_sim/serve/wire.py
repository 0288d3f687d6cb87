"""What passes between a connection, the application and its adapters."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from http import HTTPStatus
from typing import Any, Final, TypeAlias

from rea_sim.values.json import Json, dumps

Header: TypeAlias = tuple[bytes, bytes]
Response: TypeAlias = tuple[int, Sequence[Header], bytes]
Headers: TypeAlias = Mapping[bytes, bytes]

Message: TypeAlias = Mapping[str, Any]
Receive: TypeAlias = Callable[[], Awaitable[Message]]
Send: TypeAlias = Callable[[Message], Awaitable[None]]
Application: TypeAlias = Callable[[Message, Receive, Send], Awaitable[None]]
"""Of ASGI."""

BODILESS: Final = frozenset({204, 304})
JSON: Final[Sequence[Header]] = ((b"content-type", b"application/json"),)

BACKLOG: Final = 2048
BODY_LIMIT: Final = 4 * 1024 * 1024
STATE_BODY_LIMIT: Final = 48 * 1024 * 1024
"""Room for the largest state, as base64."""


class HttpError(Exception):
    """A request that is turned away before any episode sees it."""

    def __init__(self, status: int, detail: str, *headers: Header) -> None:
        super().__init__(detail)
        self.status, self.headers = status, headers

    def response(self) -> Response:
        body = {"title": HTTPStatus(self.status).phrase, "status": self.status, "detail": str(self)}
        own = (b"content-type", b"application/problem+json"), (b"rea-sim-source", b"server")
        return self.status, (*own, *self.headers), dumps(body)


def json_response(value: Json, status: int = 200) -> Response:
    return status, JSON, dumps(value)


def only(method: str, *allowed: str) -> None:
    if method not in allowed:
        raise not_allowed(*allowed)


def not_allowed(*allowed: str) -> HttpError:
    return HttpError(405, f"use {' or '.join(allowed)} here", (b"allow", ", ".join(allowed).encode()))
