"""Puts a running environment through the framework's own checks and verifiers, and reports their results."""

import asyncio
import json
import runpy
import sys

from agent_env.task_step.task_steps.mcp_env_validator.verify_mcp_tool_schema import VerifyMCPToolSchemaTaskStep
from agent_env.task_step.task_steps.verifiers.scoring import ScoreAggregator, aggregate_score
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client

request = json.load(sys.stdin)


async def scores():
    return {
        name: aggregate_score(await runpy.run_path(path)["verify"](request["url"]), ScoreAggregator.ALL_PASS)
        for name, path in request["verifiers"].items()
    }


async def main():
    before = await scores()
    async with streamable_http_client(request["url"]) as streams, ClientSession(*streams[:2]) as session:
        await session.initialize()
        checked = VerifyMCPToolSchemaTaskStep.validate_tool_descriptions((await session.list_tools()).tools)
        results = [await session.call_tool(call["tool"], call["arguments"]) for call in request["calls"]]
    return {
        "before": before,
        "after": await scores(),
        "tools": [tool["name"] for tool in checked["tools"]],
        "schema_faults": [*checked["tools_missing_description"], *checked["parameter_issues"].items()],
        "texts": [result.content[0].text for result in results],
    }


print(json.dumps(asyncio.run(main())))
