"""The episode API: making, forking, inspecting and dropping a server's episodes."""

import asyncio
from typing import Final

from rea_sim.episodes.branch import Branch
from rea_sim.episodes.environment import Episode
from rea_sim.episodes.requests import parse_bounded
from rea_sim.errors import ReaSimError, Refused
from rea_sim.events.codec import encode_commit
from rea_sim.serve.hosting import Host, Hosted
from rea_sim.serve.wire import JSON, HttpError, Response, json_response, only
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
            return json_response(_summary(await host.create(_option(data, "state")), root), 201)
        return await _at_episode(host, host.find(id), method, action, data, root)
    except ReaSimError as error:
        raise turned_away(error) from None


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
    if action not in ("diff", "log", "trace"):
        raise HttpError(404, "an episode has /fork, /diff, /log and /trace")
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


def _option(data: bytes, name: str) -> Json:
    try:
        body = parse_bounded(data) if data else {}
    except ValueError as error:
        raise HttpError(400, f"the body is not JSON that can be read: {error}") from None
    if type(body) is not dict or not body.keys() <= {name}:
        raise HttpError(400, f'send no body, or an object whose only member is "{name}"')
    return body.get(name)
