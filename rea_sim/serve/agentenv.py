"""AgentEnv: the card that describes an environment, and the data plane that resets, loads and reads its state."""

import asyncio
from typing import Final

from rea_sim.episodes.branch import Branch
from rea_sim.episodes.environment import Environment
from rea_sim.errors import ReaSimError, Refused
from rea_sim.serve.intake import document_in
from rea_sim.serve.rpc import METHOD_NOT_FOUND, RpcError, decoded, method_and_params, reply
from rea_sim.serve.settings import Settings
from rea_sim.values.json import Object, dumps, show

CARD_PATH: Final = "/.well-known/agent-env.json"
OPERATIONS: Final = ("data/reset", "data/add", "data/get")
HANDLER_FAILED: Final = -32000

_INTAKE: Final = {
    "uri": "urn:agentenv:intake/v1",
    "description": "One rea-sim state document, which replaces the whole state.",
    "params": {
        "add": [{"part": part, "format": "json", "load": "replace"} for part in ("data", "file")],
        "get": [{"part": "data", "format": "json"}],
    },
}


def card(environment: Environment, name: str) -> Object:
    stateful = not environment.replay_reason
    tools = [{"name": t.name, "description": t.description, "inputSchema": t.input_schema} for t in environment.tools]
    return {
        "name": name,
        "protocolVersion": "1.0",
        "url": "/agentenv",
        "preferredTransport": "JSONRPC",
        "additionalInterfaces": [{"url": "/mcp", "transport": "mcp"}],
        "capabilities": {
            "extensions": [_INTAKE] if stateful else None,
            "tools": tools,
            "operations": OPERATIONS if stateful else OPERATIONS[:1],
        },
        "children_environments": None,
    }


async def data_plane(branch: Branch, data: bytes, settings: Settings) -> bytes:
    """The reply. The framework expects its errors under HTTP 200."""
    message = None
    try:
        message = decoded(data)
        return reply(message, dumps(await _operate(branch, *method_and_params(message), settings)))
    except RpcError as error:
        return error.reply(message)


async def _operate(branch: Branch, method: str, params: Object, settings: Settings) -> Object:
    if method not in OPERATIONS:
        raise RpcError(METHOD_NOT_FOUND, f"there is no method {show(method)}; use {', '.join(OPERATIONS)}")
    try:
        if method == "data/get":
            return {"parts": [{"kind": "data", "data": await asyncio.to_thread(branch.fork().state)}]}
        if method == "data/add":
            branch.start(await asyncio.to_thread(lambda: branch.base_of(document_in(params, settings))))
        else:
            branch.reset()
    except ReaSimError as error:
        cause = {"cause": error.code} if isinstance(error, Refused) else {}
        failure = {"code": f"{method.removeprefix('data/')}_failed", "detail": str(error), **cause}
        raise RpcError(HANDLER_FAILED, str(error), failure) from None
    return {}
