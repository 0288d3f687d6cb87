"""The episode API: making, forking, inspecting, grading and dropping a server's episodes."""

import asyncio
from typing import Final

from rea_sim.episodes.branch import Branch
from rea_sim.episodes.environment import Episode
from rea_sim.episodes.requests import parse_bounded
from rea_sim.errors import ReaSimError, Refused
from rea_sim.events.codec import encode_commit
from rea_sim.serve.hosting import Host, Hosted
from rea_sim.serve.wire import JSON, HttpError, Response, json_response, only
from rea_sim.tasks.task import Task
from rea_sim.values.json import Json, Object, dumps

API_PATH: Final = "/_rea/episodes"
EPISODE_PREFIX: Final = "/_rea/e/"
"""With an episode's id after it, the root of that episode's own /mcp, /agentenv and mirror."""

_STATUSES: Final = {"not_found": 404, "resource_constraint": 429}


async def episode_api(host: Host, method: str, path: str, data: bytes, root: str) -> Response:
    """`root` is the URL at which the client found the server."""
    id, _, action = path.removeprefix(API_PATH).strip("/").partition("/")
    try:
        if not id:
            only(method, "GET", "POST")
            if method == "GET":
                return json_response({"episodes": [_summary(hosted, root) for hosted in host.all()]})
            return json_response(_summary(await _created(host, data), root), 201)
        return await _at_episode(host, host.find(id), method, action, data, root)
    except ReaSimError as error:
        raise turned_away(error) from None


async def _created(host: Host, data: bytes) -> Hosted:
    if (task := _option(data, "task", "state")) is None:
        return await host.create(_option(data, "state", "task"))
    if host.settings.control_token is None:
        raise HttpError(403, "an agent could read its own checks from a reward; serve with --control-token")
    return await host.create(task=Task.from_json(task))


def turned_away(error: ReaSimError) -> HttpError:
    return HttpError(_STATUSES.get(error.code, 400) if isinstance(error, Refused) else 400, str(error))


async def _at_episode(host: Host, hosted: Hosted, method: str, action: str, data: bytes, root: str) -> Response:
    if not action:
        only(method, "GET", "DELETE")
        if method == "GET":
            return json_response(_summary(hosted, root))
        host.drop(hosted)
        return 204, (), b""
    if action == "fork":
        only(method, "POST")
        return json_response(_summary(await host.fork(hosted, _option(data, "step")), root), 201)
    if action == "reward":
        only(method, "POST")
        reward = await asyncio.to_thread(hosted.branch.fork().reward, _option(data, "answer"))
        return json_response(reward.to_json())
    if action not in ("diff", "log", "trace"):
        raise HttpError(404, "an episode has /fork, /reward, /diff, /log and /trace")
    only(method, "GET")
    return 200, JSON, await asyncio.to_thread(_history, host, hosted.branch.fork(), action)


def _history(host: Host, branch: Branch, action: str) -> bytes:
    """It takes as long as the log is, so it is made from a fork, on a thread, a piece at a time."""
    if action == "log":
        return b'{"commits":[%b]}' % b",".join(b"%b" % dumps(encode_commit(commit)) for commit in branch.commits)
    episode = Episode(host.environment, branch)
    return dumps(episode.diff().to_json() if action == "diff" else {"calls": [c.to_json() for c in episode.trace()]})


def _summary(hosted: Hosted, root: str) -> Object:
    url = root + EPISODE_PREFIX + hosted.id
    return {"id": hosted.id, "url": url, "mcp_url": f"{url}/mcp", "steps": len(hosted.branch.commits)}


def _option(data: bytes, name: str, *instead: str) -> Json:
    try:
        body = parse_bounded(data) if data else {}
    except ValueError as error:
        raise HttpError(400, f"the body is not JSON that can be read: {error}") from None
    if type(body) is not dict or len(body) > 1 or not body.keys() <= {name, *instead}:
        names = " or ".join(f'"{each}"' for each in (name, *instead))
        raise HttpError(400, f"send no body, or an object whose only member is {names}")
    return body.get(name)
