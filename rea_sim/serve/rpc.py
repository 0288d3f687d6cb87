"""JSON-RPC 2.0, as MCP and the AgentEnv data plane both speak it."""

from typing import Final

from rea_sim.episodes.requests import parse_bounded
from rea_sim.values.json import Json, Object, dumps

PARSE_ERROR: Final = -32700
INVALID_REQUEST: Final = -32600
METHOD_NOT_FOUND: Final = -32601
INVALID_PARAMS: Final = -32602
INTERNAL_ERROR: Final = -32603


class RpcError(Exception):
    def __init__(self, code: int, message: str, data: Json = None, status: int = 200) -> None:
        super().__init__(message)
        self.code, self.data, self.status = code, data, status

    def reply(self, message: Json = None) -> bytes:
        error = {"code": self.code, "message": str(self), **({} if self.data is None else {"data": self.data})}
        id = message.get("id") if type(message) is dict else None
        return dumps({"jsonrpc": "2.0", "id": id if type(id) in (str, int) else None, "error": error})


def decoded(data: bytes) -> Json:
    try:
        return parse_bounded(data)
    except ValueError as error:
        raise RpcError(PARSE_ERROR, f"the request is not JSON that can be read: {error}", status=400) from None


def method_and_params(message: Json) -> tuple[str, Object]:
    if type(message) is not dict or message.get("jsonrpc") != "2.0" or type(message.get("method")) is not str:
        raise RpcError(INVALID_REQUEST, 'send one object with "jsonrpc": "2.0" and a string "method"', status=400)
    if type(message.get("id", 0)) not in (str, int):
        raise RpcError(INVALID_REQUEST, '"id" must be a string or an integer', status=400)
    if (params := message.get("params")) is not None and type(params) is not dict:
        raise invalid_params('"params" must be an object', 400)
    return message["method"], params or {}


def invalid_params(detail: str, status: int = 200) -> RpcError:
    return RpcError(INVALID_PARAMS, detail, {"detail": detail}, status)


def reply(message: Object, result: bytes) -> bytes:
    return b"".join((b'{"jsonrpc":"2.0","id":', dumps(message.get("id")), b',"result":', result, b"}"))
