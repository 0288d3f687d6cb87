"""Plays the agent of a bundle's tasks in the real framework, and reports each episode's scores."""

import asyncio
import json
import sys

from agent_env.bundle import prepare_bundle
from agent_env.store.routing import namespace_routing
from agent_env.task import EpisodeSpec


async def play(task, calls, reply):
    episode = await EpisodeSpec.from_task(task).start(sandbox="process")
    try:
        turn = await episode.next_turn()
        async with turn.tools() as tools:
            errors = [(await tools.call(call["tool"], call["arguments"])).isError for call in calls]
        await turn.end(reply or "Done.")
        return {"errors": sum(errors), "scores": await episode.result()}
    finally:
        await episode.abandon("the script failed")  # Once it has ended, this does nothing.


async def play_all(tasks, plays):
    return {name: await play(tasks[each["task"]], each["calls"], each.get("reply")) for name, each in plays.items()}


request = json.load(sys.stdin)
with namespace_routing():
    names = sorted({each["task"] for each in request["plays"].values()})
    prepared = prepare_bundle(request["bundle"], tasks=names, sandbox="process", played=True)
    print(json.dumps(asyncio.run(play_all({entry.name: task for entry, task in prepared.tasks}, request["plays"]))))
