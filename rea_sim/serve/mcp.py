"""MCP, for tools only and without sessions, over any transport.

The revisions up to 2025-11-25 open with a handshake, which is answered and forgotten. From 2026-07-28 there is none,
and every request names its revision in `_meta`. The SDK is not used: it costs several times the rest of a call.
"""

import base64
import re
import traceback
from functools import cached_property
from typing import Final

from rea_sim.episodes.branch import Branch
from rea_sim.episodes.environment import Environment
from rea_sim.episodes.former_names import answer_tool
from rea_sim.errors import Refused
from rea_sim.model.tools import Answer
from rea_sim.serve.rpc import (
    INTERNAL_ERROR,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    RpcError,
    decoded,
    invalid_params,
    method_and_params,
    reply,
)
from rea_sim.serve.wire import JSON, Headers, Response
from rea_sim.values.json import BACKSLASH, Json, Object, dumps, show

HANDSHAKE_REVISIONS: Final = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
MODERN_REVISIONS: Final = ("2026-07-28",)
BATCH_LIMIT: Final = 100

HEADER_MISMATCH: Final = -32020
UNSUPPORTED_REVISION: Final = -32022

_REVISION: Final = "io.modelcontextprotocol/protocolVersion"
_CAPABILITIES: Final = "io.modelcontextprotocol/clientCapabilities"
_CACHING: Final = {"ttlMs": 0, "cacheScope": "private"}
_INSTRUCTIONS: Final = (
    "Each tool is one HTTP endpoint of a simulated application. A result holds the status and body that the "
    "application would answer. A tool error without a status means that the simulator declined, and changed nothing."
)
_NO_REPLY: Final[Response] = 202, (), b""
_ESCAPE = re.compile(rb"\\(?:ud[89a-f][0-9a-f]{2}|.)", re.DOTALL)


def _whole(data: bytes) -> bytes:
    """JSON text with U+FFFD for each lone surrogate, which strict clients cannot read."""
    if BACKSLASH not in data or data.find(b"\\ud") < 0:
        return data
    return _ESCAPE.sub(lambda found: found[0] if len(found[0]) == 2 else "\ufffd".encode(), data)


class Mcp:
    def __init__(self, environment: Environment, name: str) -> None:
        self._name = name
        self._tools = [tool.to_json() for tool in environment.tools]

    def respond(self, branch: Branch, data: bytes, headers: Headers | None = None) -> Response:
        """The response's body is empty when no reply is due. Only HTTP has `headers`."""
        try:
            message = decoded(data)
        except RpcError as error:
            return _failure(error, None)
        if type(message) is list and 0 < len(message) <= BATCH_LIMIT and _may_batch(headers):
            return self._batch(branch, message, headers)
        return self._respond(branch, message, headers)

    def _batch(self, branch: Branch, messages: list[Json], headers: Headers | None) -> Response:
        replies = [text for message in messages if (text := self._respond(branch, message, headers)[2])]
        return (200, JSON, b"[%b]" % b",".join(replies)) if replies else _NO_REPLY

    def _respond(self, branch: Branch, message: Json, headers: Headers | None) -> Response:
        try:
            method, params = method_and_params(message)
            if "id" not in message:
                return _NO_REPLY
            modern = _is_modern(method, params, headers)
            if method != "tools/call":
                return 200, JSON, reply(message, _whole(dumps(self._result(method, params, modern))))
            return 200, JSON, reply(message, _tool_result(_called(branch, params), modern))
        except RpcError as error:
            return _failure(error, message)
        except Exception:  # One call's fault must not end a stdio server, and every episode's state with it.
            traceback.print_exc()
            return _failure(RpcError(INTERNAL_ERROR, "rea-sim failed on this call; see its log", status=500), message)

    def _result(self, method: str, params: Object, modern: bool) -> Object:
        complete = {"resultType": "complete", **_CACHING} if modern else {}
        offer = {"capabilities": {"tools": {"listChanged": False}}, "instructions": _INSTRUCTIONS}
        if method == "tools/list":
            if params.get("cursor"):
                raise invalid_params("the catalog has one page; send no cursor")
            return {"tools": self._tools, **complete}
        if method == "ping":
            return {"resultType": "complete"} if modern else {}
        if method == "server/discover" and modern:
            about = {"io.modelcontextprotocol/serverInfo": self._about}
            return {"supportedVersions": MODERN_REVISIONS, **offer, **complete, "_meta": about}
        if method == "initialize" and not modern:
            if type(asked := params.get("protocolVersion")) is not str:
                raise invalid_params('initialize needs a string "protocolVersion"')
            agreed = asked if asked in HANDSHAKE_REVISIONS else HANDSHAKE_REVISIONS[-1]
            return {"protocolVersion": agreed, **offer, "serverInfo": self._about}
        unknown = f"there is no method {show(method)}; this server has tools only"
        raise RpcError(METHOD_NOT_FOUND, unknown, status=404 if modern else 200)

    @cached_property
    def _about(self) -> Object:
        from importlib.metadata import version

        return {"name": self._name, "version": version("rea-sim")}


def _failure(error: RpcError, message: Json) -> Response:
    return error.status, JSON, _whole(error.reply(message))


def _called(branch: Branch, params: Object) -> Answer | Refused:
    name, arguments = params.get("name"), params.get("arguments")
    if type(name) is not str or not (arguments is None or type(arguments) is dict):
        raise invalid_params('tools/call needs a string "name", and an object as "arguments"')
    try:
        return answer_tool(branch, name, arguments or {})
    except Refused as refusal:
        if refusal.code == "unknown_tool":
            raise invalid_params(f"{refusal.code}: {refusal}") from None
        return refusal


def _tool_result(outcome: Answer | Refused, modern: bool) -> bytes:
    end = b',"resultType":"complete"}' if modern else b"}"
    if isinstance(outcome, Refused):
        text = _whole(dumps(f"{outcome.code}: {outcome}"))
        return b'{"content":[{"type":"text","text":%b}],"isError":true%b' % (text, end)
    content = _whole(dumps(outcome.to_json()))
    text = dumps(content.decode())
    failed = b',"isError":true' if outcome.state["source"] == "inferred" else b',"isError":false'
    return b"".join((b'{"content":[{"type":"text","text":', text, b'}],"structuredContent":', content, failed, end))


def _may_batch(headers: Headers | None) -> bool:
    """Only 2025-03-26 has batches, and its clients need not name their revision."""
    return headers is None or headers.get(b"mcp-protocol-version") in (None, b"2025-03-26")


def _is_modern(method: str, params: Object, headers: Headers | None) -> bool:
    """Whether a request is of the revisions without a handshake. Raises if it breaks their rules."""
    header = headers.get(b"mcp-protocol-version") if headers else None
    announced = header.decode("latin-1") if header else ""
    meta = params.get("_meta")
    if type(meta) is not dict or _REVISION not in meta:
        if not announced or announced in HANDSHAKE_REVISIONS or method == "initialize":
            return False
        if announced not in MODERN_REVISIONS:
            raise _unsupported(announced, (*HANDSHAKE_REVISIONS, *MODERN_REVISIONS))
        meta = {}
    if type(revision := meta.get(_REVISION)) is not str or type(meta.get(_CAPABILITIES)) is not dict:
        raise invalid_params(f'"_meta" needs a string {_REVISION} and an object {_CAPABILITIES}', 400)
    if headers is not None:
        _must_repeat(headers, b"mcp-protocol-version", revision)
        _must_repeat(headers, b"mcp-method", method)
        if method == "tools/call" and type(params.get("name")) is str:
            _must_repeat(headers, b"mcp-name", params["name"])
    if revision not in MODERN_REVISIONS:
        raise _unsupported(revision, MODERN_REVISIONS)
    return True


def _must_repeat(headers: Headers, name: bytes, value: str) -> None:
    wanted, sent = value.encode("utf-8", "replace"), headers.get(name)
    if sent != wanted and sent != b"=?base64?%b?=" % base64.b64encode(wanted):
        raise RpcError(HEADER_MISMATCH, f"the {name.decode()} header must be {show(value)}, as in the body", status=400)


def _unsupported(revision: str, supported: tuple[str, ...]) -> RpcError:
    data = {"supported": supported, "requested": revision}
    return RpcError(
        UNSUPPORTED_REVISION, f"revision {show(revision)} is not spoken; use one of those listed", data, 400
    )


def too_large(limit: int) -> bytes:
    return RpcError(INVALID_REQUEST, f"the message is larger than {limit >> 20} MiB; send less").reply()
