"""Lists and calls tools with whichever official MCP client is installed, and reports what came back.

The request names a `url` or a `command`, the `calls`, and for a 2.x client a `mode`.
"""

import asyncio
import json
import sys
from contextlib import asynccontextmanager
from importlib.metadata import version

import mcp

request = json.load(sys.stdin)
server = request.get("url") or mcp.StdioServerParameters(command=request["command"][0], args=request["command"][1:])


@asynccontextmanager
async def first_generation():
    from mcp.client.streamable_http import streamable_http_client

    transport = streamable_http_client(server) if "url" in request else mcp.stdio_client(server)
    async with transport as streams, mcp.ClientSession(*streams[:2]) as session:
        yield session, (await session.initialize()).protocolVersion


@asynccontextmanager
async def second_generation():
    async with mcp.Client(server, mode=request["mode"]) as client:
        yield client, client.protocol_version


def as_sent(result):
    return result.model_dump(mode="json", by_alias=True, exclude_none=True)


async def error_code(awaitable):
    try:
        await awaitable
    except Exception as error:
        return error.error.code


async def main():
    async with (first_generation if version("mcp").startswith("1.") else second_generation)() as (client, revision):
        return {
            "client": version("mcp"),
            "revision": revision,
            "tools": as_sent(await client.list_tools())["tools"],
            "unoffered": await error_code(client.list_prompts()),
            "unknown tool": await error_code(client.call_tool("get_product", {})),
            "results": [as_sent(await client.call_tool(call["tool"], call["arguments"])) for call in request["calls"]],
        }


print(json.dumps(asyncio.run(main())))
