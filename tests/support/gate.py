"""Ways to ask about an environment by request line, so that no test depends on how tools are named."""

import uuid
from hashlib import sha256
from urllib.parse import parse_qsl

import pytest

import rea_sim
from support.story import NOTHING, Story

NOTES = "/api/notes"
GONE = {"error": "no such thing"}


def note(id, title=None, **more):
    return {"id": id, "title": title or f"Note {id}", "done": False, **more}


def uid(seed):
    return str(uuid.UUID(bytes=sha256(str(seed).encode()).digest()[:16], version=4))


def notes():
    """A story that opens with two notes, listed and read."""
    return Story().get(NOTES, [note(1), note(2)]).get(f"{NOTES}/1", note(1)).get(f"{NOTES}/2", note(2))


def crud():
    """One create, update and delete, each read back."""
    story = notes().post(NOTES, {"title": "Third"}, note(3, "Third"))
    story.get(NOTES, [note(1), note(2), note(3, "Third")])
    story.patch(f"{NOTES}/1", {"title": "Edited"}, note(1, "Edited")).get(f"{NOTES}/1", note(1, "Edited"))
    return story.delete(f"{NOTES}/2").get(NOTES, [note(1, "Edited"), note(3, "Third")])


def _matched(env, line):
    method, target = line.split(" ")
    path, _, query = target.partition("?")
    tool, values = env.router.match(method, path)
    return tool, {**dict(zip(tool.parameters, values, strict=True)), **dict(parse_qsl(query))}


def tool(env, line):
    return _matched(env, line)[0]


def verdict(env, line):
    return env.study.verdicts[tool(env, line).name]


def reason(env, line):
    """Why a write is withheld, or `served`."""
    return verdict(env, line).reason or "served"


def view(env, line):
    """The shape of a read's view, or its reason when it is a recording."""
    found = env.model.views[tool(env, line).name]
    return found.reason if found.shape == "recorded" else found.shape


def call(episode, line, body=NOTHING):
    """Make a request as a tool call."""
    found, arguments = _matched(episode.environment, line)
    return episode.call(found.name, **arguments, **({} if body is NOTHING else {"body": body}))


def refusal(episode, line, body=NOTHING):
    """The refusal of a call by a served tool, which must leave the state as it was."""
    before = episode.state()
    with pytest.raises(rea_sim.Refused) as caught:
        call(episode, line, body)
    assert caught.value.code not in ("not_served", "unknown_tool"), caught.value
    assert episode.state() == before
    return caught.value


def entities(episode):
    return episode.state()["rea_state"]["entities"]


def types(env):
    """Each type's identity field."""
    return {found["collection_template"]: found["id_field"] for found in env.episode().state()["rea_state"]["types"]}


def ids(answer):
    return [item["id"] for item in answer.body]
