"""The smoke task: the deployed environment lists its tools, and a read tool answers as it did at the export."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from pprint import pformat
from typing import Final

from rea_sim.bundle.demonstration import arguments_of
from rea_sim.bundle.steps import task_files
from rea_sim.episodes.environment import Environment
from rea_sim.errors import Refused
from rea_sim.model.tools import Answer
from rea_sim.values.json import ABSENT, Object, dumps

_VERIFIER: Final = '''\
"""Checks that the environment lists its tools, and that a read tool answers as it did at the export."""

import hashlib
import json

from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client

TOOLS = {tools}
READ = {read}


async def verify(mcp_url):
    async with streamable_http_client(mcp_url) as (receive, send, _), ClientSession(receive, send) as session:
        await session.initialize()
        listed = {{tool.name for tool in (await session.list_tools()).tools}}
        results = [{{"id": "lists its tools", "result": listed.issuperset(TOOLS)}}]
        if READ:
            called = await session.call_tool(READ["tool"], READ["arguments"])
            results.append({{"id": READ["tool"], "result": not called.isError and digest(called) == READ["digest"]}})
    return results


def digest(called):
    answer = json.loads(called.content[0].text)
    return hashlib.sha256(json.dumps([answer["status"], answer["body"]]).encode()).hexdigest()
'''


def smoke_files(environment: Environment, name: str) -> dict[str, bytes]:
    tools = pformat([tool.name for tool in environment.tools], compact=True, width=110)
    verifier = _VERIFIER.format(tools=tools, read=pformat(_read(environment), sort_dicts=False))
    return task_files("smoke", name, verifier)


def _read(environment: Environment) -> Object | None:
    """One that is answered from the state, if there is any. None when trimming has left no read."""
    chosen = None
    for name, arguments, answer in _recorded_reads(environment):
        # Hashed as the verifier will see it: after a round trip through JSON text.
        seen = json.dumps(json.loads(dumps([answer.status, answer.body])))
        read = {"tool": name, "arguments": arguments, "digest": hashlib.sha256(seen.encode()).hexdigest()}
        if answer.state["source"] == "state" and answer.body:
            return read
        chosen = chosen or read
    return chosen


def _recorded_reads(environment: Environment) -> Iterator[tuple[str, Object, Answer]]:
    for name, tool in environment.offered.items():
        records = (environment.model.records[ordinal] for ordinal in tool.ordinals)
        if not tool.writes and (record := next((each for each in records if each.succeeded), None)):
            body = record.request.value if record.request.kind == "json" else ABSENT
            arguments = json.loads(dumps(arguments_of(environment.signature(name), record.path, record.query, body)))
            with suppress(Refused):
                answer = environment.episode().call(name, **arguments)
                # MCP replaces lone surrogates, so an answer that has one would not arrive as it is.
                if answer.status < 300 and b"\\ud" not in dumps(answer.body):
                    yield name, arguments, answer
