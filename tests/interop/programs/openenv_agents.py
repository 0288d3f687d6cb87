"""Plays scripts through OpenEnv's own client, all in sessions that are open at once, and reports each one's end."""

import asyncio
import json
import sys
from contextlib import AsyncExitStack

from openenv.core import GenericEnvClient

request = json.load(sys.stdin)


async def play(client, script):
    opening = await client.reset(task_id=script["task"])
    tools = (await client.step({"type": "list_tools"})).observation["tools"]
    finish = {"tool": "finish_task", "arguments": {"answer": script["reply"]}}
    steps = []
    for call in [*script["calls"], finish]:
        action = {"type": "call_tool", "tool_name": call["tool"], "arguments": call["arguments"]}
        steps.append(await client.step(action))
    try:
        await client.step({"type": "call_tool", "tool_name": "finish_task", "arguments": {}})
        again = "answered"
    except RuntimeError as error:
        again = str(error)
    return {
        "prompt": opening.observation["prompt"],
        "tools": [tool["name"] for tool in tools],
        "rewards": [step.reward for step in steps],
        "done": [step.done for step in steps],
        "seen": [step.observation for step in steps],
        "again": again,
    }


async def main():
    async with AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(GenericEnvClient(request["url"])) for _ in request["scripts"]]
        return await asyncio.gather(*map(play, clients, request["scripts"]))


print(json.dumps(asyncio.run(main())))
