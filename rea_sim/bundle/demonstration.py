"""A demonstration: the tool calls that solve a task, from a JSON file or from a journal."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Final

from attrs import frozen

from rea_sim.bundle.files import BundleError
from rea_sim.episodes.arguments import Signature
from rea_sim.episodes.environment import Environment
from rea_sim.episodes.journal import DEFAULT, read_journal
from rea_sim.episodes.journal_owner import belongs_to
from rea_sim.episodes.migration import migrate_journal
from rea_sim.episodes.requests import parse_bounded
from rea_sim.projections.base import state_document
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Json, Object, as_text, equal, kind, show
from rea_sim.values.pointers import at

_JOURNAL_MARK: Final = b'{"rea_journal":'
_SHAPE: Final = '{"tool": NAME, "arguments": {...}, "as": LABEL}'


@frozen
class Step:
    tool: str
    arguments: Object
    label: str | None = None
    """The name under which later steps refer to its answer."""


@frozen
class Demonstration:
    steps: Sequence[Step]
    start: Object | None = None
    """A state document, unless it starts from the captured state."""
    refers: bool = False
    """Whether `$answer` and `$join` mean something. In a journal they are what a client sent."""


def read_demonstration(path: Path, environment: Environment, episode: str | None, state: Path | None) -> Demonstration:
    data = _JOURNAL_MARK if path.is_dir() else _bytes(path)
    if data.startswith(_JOURNAL_MARK):
        if state is not None:
            raise BundleError("a journal holds the state that it started from; leave out --state")
        return _from_journal(path, environment, episode or DEFAULT)
    if episode is not None:
        raise BundleError(f"{path} is not a journal, so it has no episodes; leave out --episode")
    if kind(calls := _parsed(path, data)) != "array":
        raise BundleError(f"{path} must be a journal, or a JSON array of calls such as {_SHAPE}")
    steps = [_step(call, f"{path}: call {number}") for number, call in enumerate(calls, 1)]
    labels = [step.label for step in steps if step.label is not None]
    if len(set(labels)) < len(labels):
        raise BundleError(f'{path} has two calls with "as": {show(max(labels, key=labels.count))}; rename one')
    return Demonstration(steps, _parsed(state, _bytes(state)) if state else None, refers=True)


def _bytes(path: Path) -> bytes:
    try:
        return path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    except OSError as error:
        raise BundleError(f"cannot read {path} ({error.strerror}); check the path") from None


def _parsed(path: Path, data: bytes) -> Json:
    try:
        return parse_bounded(data)
    except ValueError as error:
        raise BundleError(f"{path} is not JSON ({error}); correct it") from None


def _step(call: Json, where: str) -> Step:
    wanted = {"tool": "string", "arguments": "object", "as": "string"}
    if kind(call) != "object" or "tool" not in call or any(wanted.get(n) != kind(v) for n, v in call.items()):
        raise BundleError(f"{where} must have the form {_SHAPE}, of which only the tool is required")
    if "/" in call.get("as", ""):
        raise BundleError(f"{where} has a slash in its label; remove it")
    return Step(call["tool"], call.get("arguments", {}), call.get("as"))


def _from_journal(path: Path, environment: Environment, episode: str) -> Demonstration:
    journal = read_journal(path)
    if not belongs_to(journal, environment):
        raise BundleError(f"{path} belongs to another capture, or to other options; serve the bundle's and do it again")
    migrate_journal(journal, environment.model, environment.base)
    if (segment := journal.episodes.get(episode)) is None or not segment.entries:
        others = [name for name, other in journal.episodes.items() if other.entries][:5]
        advice = f"choose one with --episode: {', '.join(others)}" if others else "make some while it is served"
        raise BundleError(f"{path} holds no writes of the episode {show(episode)}; {advice}")
    steps = [
        Step(tool, arguments_of(environment.signature(tool), entry.path, entry.query, entry.body))
        for entry in segment.entries
        for tool in [entry.commit.tool]
    ]
    start, captured = (
        state_document(s, s.entities, s.documents, s.progress) for s in (segment.start, environment.base.loaded)
    )
    return Demonstration(steps, None if equal(start, captured) else start)


def arguments_of(signature: Signature, path: str, query: Sequence[tuple[str, str]], body: Json) -> Object:
    """The arguments with which a tool makes a request."""
    arguments: Object = dict(zip(signature.path, paths.values_in(signature.tool.template, path), strict=True))
    spelled = {name: argument for argument, name in signature.query.items()}
    for name in dict(query):
        values = [value for other, value in query if other == name]
        arguments[spelled.get(name, name)] = values if len(values) > 1 else values[0]
    return arguments | signature.carrying(body)


def resolved(value: Json, bodies: Mapping[str, Json]) -> Json:
    """The value with each `{"$answer": "label/pointer"}` and `{"$join": [...]}` worked out."""
    if type(value) is list:
        return [resolved(element, bodies) for element in value]
    if type(value) is not dict:
        return value
    if list(value) == ["$answer"]:
        return _answered(as_text(value["$answer"]), bodies)
    if list(value) == ["$join"] and type(value["$join"]) is list:
        return "".join(as_text(resolved(part, bodies)) for part in value["$join"])
    return {name: resolved(member, bodies) for name, member in value.items()}


def _answered(reference: str, bodies: Mapping[str, Json]) -> Json:
    label, *steps = reference.split("/")
    if label not in bodies:
        raise BundleError(f'{show(reference)} names no earlier call; give that call "as": {show(label)}')
    found = bodies[label]
    for step in steps:
        index = type(found) is list and step.isascii() and step.isdigit() and len(step) < 10
        if (inner := at(found, (int(step) if index else step.replace("~1", "/").replace("~0", "~"),))) is ABSENT:
            raise BundleError(f"{show(reference)} finds no {show(step)} in {show(found)}; correct the pointer")
        found = inner
    return found
