"""Trials: scratch episodes, and the entities and documents in them as the grader sees them."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from attrs import frozen

from rea_sim.bundle.demonstration import arguments_of
from rea_sim.episodes.branch import Branch
from rea_sim.episodes.environment import Environment
from rea_sim.errors import Refused
from rea_sim.model.state import Key
from rea_sim.model.tools import Answer
from rea_sim.projections.store import Store
from rea_sim.tasks.grading import ASSUMED, change_of
from rea_sim.tasks.task import ToolCall
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Json, Object, parse
from rea_sim.values.knowledge import stored
from rea_sim.values.pointers import Pointer, each_at, leaves


class Unsuited(Exception):
    """What was drawn makes no good task. Another is drawn."""


@frozen(eq=False)
class Thing:
    """An entity, or a document. A document is the only one of its type, and has no collection."""

    key: Key
    path: str
    fields: Object

    @property
    def type(self) -> str:
        return self.key[0]

    @property
    def is_document(self) -> bool:
        return not self.key[1]

    @cached_property
    def coordinates(self) -> tuple[str, ...]:
        """The values in its path, of which the last is its id."""
        type, collection, id = self.key
        return (*map(paths.decoded, paths.values_in(type, collection)), id) if collection else ()

    def held(self, pointer: Pointer) -> list[Json]:
        """What it holds at a place, less what is null."""
        return [value for value in each_at(self.fields, pointer) if value is not None]


def is_known(value: Json) -> bool:
    return value is not ABSENT and all(leaf is not ASSUMED for _, leaf in leaves(value))


def document_key(path: str) -> Key:
    return path, "", ""


def set_by_reading(environment: Environment) -> tuple[str, ...]:
    """The fields that change when an agent merely looks, and so cannot be graded."""
    return tuple(sorted({name for fields in environment.model.touches.values() for name in fields}))


def recorded_arguments(environment: Environment, tool: str) -> list[Object]:
    """Those of each call of a tool that succeeded, with the types that the catalog declares."""
    signature = environment.signature(tool)
    declared = next(each for each in environment.tools if each.name == tool).input_schema["properties"]
    in_url = {*signature.path, *signature.query} if signature.members is None else ()
    parsed = {name for name in in_url if declared[name]["type"] != "string"}
    calls = (
        arguments_of(signature, r.path, r.query, r.request.value if r.request.kind == "json" else ABSENT)
        for r in environment.records(signature.tool)
        if r.succeeded
    )
    return [{name: parse(value) if name in parsed else value for name, value in call.items()} for call in calls]


def built(places: Mapping[Pointer, Json]) -> Json:
    """The value that has these at their pointers. An index makes an array of one, and a later place wins."""
    whole = places.get((), {})
    inner: dict[str | int, dict[Pointer, Json]] = {}
    for pointer, value in places.items():
        if pointer:
            inner.setdefault(pointer[0], {})[pointer[1:]] = value
    if any(type(step) is int for step in inner):
        return [built(next(iter(inner.values())))]
    if not inner or type(whole) is not dict:
        return whole
    return whole | {step: built({(): whole[step], **rest} if step in whole else rest) for step, rest in inner.items()}


class Trial:
    """It keeps the calls that it has made, so that they can stand as a solution."""

    def __init__(self, environment: Environment, store: Store | None = None, calls: Sequence[ToolCall] = ()) -> None:
        self.environment, self.calls = environment, list(calls)
        self._branch = Branch(environment, store)

    @property
    def store(self) -> Store:
        return self._branch.store

    def fork(self) -> "Trial":
        return Trial(self.environment, self.store.fork(), self.calls)

    def call(self, call: ToolCall) -> Answer | None:
        """None when the simulator or the application turns it away."""
        try:
            answer = self._branch.call(call.tool, call.arguments)
        except Refused:
            return None
        self.calls.append(call)
        return answer if answer.status < 400 else None

    def thing(self, key: Key) -> Thing | None:
        if key[1]:
            holder = entity.document() if (entity := self.store.entity(key)) else None
        else:
            holder = stored({"path": key[0], "value": self.store.document(key[0])})
        seen = change_of(None, holder, set_by_reading(self.environment)) if holder else None
        return Thing(key, seen.path, seen.after) if seen and type(seen.after) is dict else None
