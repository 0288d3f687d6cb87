"""Short recordings of one collection, and the few questions that tests of write plans ask of them."""

import hashlib
import uuid as uuids

import pytest

import rea_sim
from support.story import NOTHING, Story

NOTES = "/api/notes"
LONG_AGO = "2029-03-04T05:06:07Z"


def uuid(seed):
    """A version 4 UUID that is the same for the same seed."""
    return str(uuids.UUID(bytes=hashlib.sha256(str(seed).encode()).digest()[:16], version=4))


def token(seed, length=20):
    return ("k7" + hashlib.sha256(str(seed).encode()).hexdigest())[:length]


def notes(**fields):
    """Three notes. A field is given as one value for all of them, or as a function of the note's position."""
    return [
        {"id": 11 + n, "title": title, **{name: of(n) if callable(of) else of for name, of in fields.items()}}
        for n, title in enumerate(("Pears", "Apples", "Quinces"))
    ]


class Shelf(Story):
    """A recording that opens by reading a collection and each of its entities, and follows what its writes do."""

    def __init__(self, entities=None, path=NOTES, key="id", *, lists=True, items=True, wrap=None):
        super().__init__()
        self.path, self.key, self.lists, self.items = path, key, lists, items
        self.wrap = wrap or (lambda body: body)
        self.held = {entity[key]: entity for entity in (notes() if entities is None else entities)}
        self.read(*self.held)

    def read(self, *ids):
        if self.lists:
            self.get(self.path, self.wrap(list(self.held.values())))
        for id in ids if self.items else ():
            if id in self.held:
                self.get(f"{self.path}/{id}", self.wrap(self.held[id]))
            else:
                self.get(f"{self.path}/{id}", {"error": "not found"}, 404)
        return self

    def create(self, sent, entity, answer=None, *, at=None, status=201, read=True):
        self.post(at or self.path, sent, self.wrap(entity) if answer is None else answer, status)
        self.held[entity[self.key]] = entity
        return self.read(entity[self.key]) if read else self

    def change(self, id, /, **fields):
        self.held[id] = {**self.held[id], **fields}
        return self.held[id]

    def update(self, id, sent, stored=None, answer=None, *, method="PATCH", suffix="", status=200, read=True):
        """`stored` holds the fields that changed, when they are not just those sent."""
        entity = self.change(id, **(sent if stored is None else stored))
        self.call(method, f"{self.path}/{id}{suffix}", sent, self.wrap(entity) if answer is None else answer, status)
        return self.read(id) if read else self

    def act(self, id, word, stored, answer=None, *, method="POST", **more):
        return self.update(id, NOTHING, stored, answer, method=method, suffix=f"/{word}", **more)

    def remove(self, *ids):
        for id in ids:
            del self.held[id]
        return self


def tool(env, method, path):
    """The name of the tool that takes a method at a path."""
    wanted = path.partition("?")[0].strip("/").split("/")
    fitting = [
        found
        for found in env.model.tools.values()
        if found.method == method
        and len(found.segments) == len(wanted)
        and all(own == segment or own[0] == "{" for own, segment in zip(found.segments, wanted, strict=True))
    ]
    return min(fitting, key=lambda found: len(found.parameters)).name


def verdict(env, method, path):
    return env.study.verdicts[tool(env, method, path)]


def outcome(story, method, path):
    """`served`, or the reason for which the write is not."""
    return verdict(story.load(), method, path).reason or "served"


def serving(story, method, path):
    """A new episode of a recording whose write must be served."""
    env = story.load()
    found = verdict(env, method, path)
    assert found.served, (found.reason, found.detail)
    return env.episode()


def send(episode, method, path, body=None):
    """The body of a successful answer that comes from the state."""
    answer = episode.request(method, path, body)
    assert answer.status < 300, answer.body
    assert answer.state["source"] == "state", answer.state
    return answer.body


def refusal(episode, method, path, body=None):
    """The message with which a call is refused, having changed nothing."""
    before = episode.state()
    answer = episode.request(method, path, body)
    assert answer.state["source"] == "refusal", (answer.status, answer.body)
    assert episode.state() == before
    return answer.body["detail"]


def refused_call(episode, name, **arguments):
    with pytest.raises(rea_sim.Refused) as refused:
        episode.call(name, **arguments)
    return str(refused.value)


def ids(episode, path=NOTES, key="id"):
    return [entity[key] for entity in send(episode, "GET", path)]
