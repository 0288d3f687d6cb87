"""Environments and their episodes, as Python callers hold them.

An environment is everything learned from one capture. It never changes, and all its episodes share it. Whatever goes
into an episode or comes out of it is copied, so no caller can reach the state.
"""

import os
from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import evolve

from rea_sim.episodes.branch import Branch
from rea_sim.episodes.diff import Diff, diff_of
from rea_sim.episodes.former_names import answer_tool
from rea_sim.episodes.offer import Offer, several
from rea_sim.episodes.pickling import reduced
from rea_sim.episodes.requests import answer_request, body_of, problem, split_target
from rea_sim.episodes.trace import RequestLine, TracedCall
from rea_sim.errors import ReaSimError, Refused, TaskError
from rea_sim.events.capture import Capture
from rea_sim.events.effects import Commit
from rea_sim.model.handlers import HandlerFile
from rea_sim.model.tools import Answer
from rea_sim.tasks.reward import Reward
from rea_sim.tasks.task import Task
from rea_sim.values.json import ABSENT, Json, Object, clone, inadmissible, show
from rea_sim.values.pointers import spell

if TYPE_CHECKING:
    from rea_sim.episodes.catalog import ToolDefinition
    from rea_sim.study import Study


def load(
    path: str | os.PathLike[str],
    *,
    origin: str | None = None,
    config: str | os.PathLike[str] | None = None,
    keep: Sequence[str] = (),
    openapi: str | os.PathLike[str] | None = None,
    assume: bool = False,
    handlers: str | os.PathLike[str] | None = None,
    replay_only: bool = False,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
) -> "Environment":
    """Learn an environment from a capture. The options are those of `rea-sim serve`."""
    from rea_sim.capture import read_capture
    from rea_sim.capture.corrections import options_for

    options = options_for(Path(path), config=Path(config) if config else None, origin=origin, keep=several(keep))
    file = HandlerFile.read(Path(handlers)) if handlers else None
    capture = read_capture(Path(path), options)
    if openapi:
        from rea_sim.capture.openapi.fitting import with_openapi

        capture = with_openapi(capture, Path(openapi))
    return Environment.learned_from(
        capture, assume=assume, handlers=file, replay_only=replay_only, include=include, exclude=exclude
    )


class Environment(Offer):
    _sources: "tuple[Capture, Study] | None" = None

    @classmethod
    def learned_from(
        cls,
        capture: Capture,
        *,
        assume: bool = False,
        handlers: HandlerFile | None = None,
        replay_only: bool = False,
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
    ) -> "Environment":
        from rea_sim.study import study

        found = study(capture, assume, handlers)
        withheld = {
            name: f"{verdict.reason}. {verdict.hint}" if verdict.hint else str(verdict.reason)
            for name, verdict in found.verdicts.items()
            if not verdict.served
        }
        environment = cls(found.model, found.initial, withheld, replay_only, include, exclude)
        environment._sources = capture, found
        return environment

    def episode(self, state: Object | None = None, *, task: Task | None = None) -> "Episode":
        """A new episode, at the capture's initial state, at a state document, or where a task starts."""
        branch = Branch(self)
        if task is not None and (state is not None or not isinstance(task, Task)):
            raise TaskError("give a task alone, as `load_tasks` or `Task.from_json` makes it; it brings its own state")
        if task is not None:
            branch.begin(task)
        elif state is not None:
            branch.start(branch.base_of(state))
        return Episode(self, branch)

    @cached_property
    def tools(self) -> tuple["ToolDefinition", ...]:
        """The catalog: the tools that an episode answers, as an MCP client sees them."""
        from rea_sim.episodes.catalog import catalog

        return catalog(self)

    @property
    def evidence_id(self) -> str:
        return self.model.evidence_id

    @property
    def capture(self) -> Capture:
        return self._inspected()[0]

    @property
    def study(self) -> "Study":
        """How the model was learned: the verdicts, and the gate's log."""
        return self._inspected()[1]

    def _inspected(self) -> tuple[Capture, "Study"]:
        if self._sources is None:
            raise ReaSimError("a pickled environment leaves its capture and study behind; load the capture again")
        return self._sources

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced(self, (self.model, self.base.loaded, self.withheld, *self._choices))

    def __repr__(self) -> str:
        return f"<Environment of {self.model.origin}: {len(self.offered)} tools, {len(self.base.entities)} entities>"


class Episode:
    """One isolated run of an environment. It is safe to call from several threads, and it pickles."""

    __slots__ = ("_branch", "_environment")

    def __init__(self, environment: Environment, branch: Branch) -> None:
        self._environment, self._branch = environment, branch

    @property
    def environment(self) -> Environment:
        return self._environment

    @property
    def task(self) -> Task | None:
        return self._branch.task

    @property
    def steps(self) -> int:
        """How many writes it holds since the last reset or load."""
        return len(self._branch.commits)

    def call(self, tool: str, /, **arguments: Json) -> Answer:
        """Call a tool as an MCP client would. Raises Refused, having changed nothing, if the answer is not known."""
        try:
            copied = _taken(arguments)
        except Refused as refusal:
            self._branch.note_refusal(tool, None, refusal)
            raise
        return _given(answer_tool(self._branch, tool, copied))

    def request(self, method: str, target: str, body: Json = None, headers: Mapping[str, str] | None = None) -> Answer:
        """Send a request as to the HTTP mirror: what the simulator cannot vouch for is a 501 answer.

        `target` is a path with its query, or a URL. `body` is a JSON value, or the text or bytes to send.
        """
        method, (path, query) = method.upper(), split_target(target)
        named = {name.lower(): value for name, value in (headers or {}).items()}
        try:
            if isinstance(body, str | bytes):
                data = body.encode("utf-8", "surrogatepass") if isinstance(body, str) else body
                sent = body_of(data, named.get("content-type", "").encode())
            else:
                sent = ABSENT if body is None else _taken({"body": body})["body"]
        except Refused as refusal:
            self._branch.note_refusal(None, RequestLine(method, path, query), refusal)
            return problem(refusal)
        answer = answer_request(self._branch, method, path, query, sent, named)
        if method == "HEAD" and answer.state["source"] != "refusal":
            answer = evolve(answer, body=None, kind="none")
        return _given(answer)

    def state(self) -> Object:
        """The state document, as `data/get` gives it."""
        document: Object = clone(self._branch.state())
        return document

    def load(self, state: Object) -> None:
        """Replace the whole state with a state document's. Raises StateError, having changed nothing, for a bad one."""
        self._branch.start(self._branch.base_of(state))

    def reset(self) -> None:
        """Return to the capture's initial state, or the task's. The log, trace, clock and generators start again."""
        self._branch.reset()

    def fork(self, step: int | None = None) -> "Episode":
        """An independent episode that goes on from here, or from just after the `step`-th write."""
        return Episode(self._environment, self._branch.fork(step))

    def diff(self) -> Diff:
        """What has changed since the last reset or load."""
        with self._branch.lock:
            return diff_of(self._branch.store)

    def reward(self, answer: Json = None) -> Reward:
        """Grade the episode as it stands against its task. `answer` is the agent's reply, if the task asks for one."""
        return self._branch.reward(answer)

    def log(self) -> list[Commit]:
        """One commit for each write since the last reset or load."""
        with self._branch.lock:
            commits = self._branch.commits.copy()
        return deepcopy(commits)

    def trace(self) -> list[TracedCall]:
        """The latest 1,000 calls since the last reset or load, oldest first."""
        with self._branch.lock:
            notes = list(self._branch.notes)
        return [note.traced() for note in notes]

    def __copy__(self) -> "Episode":
        return self.fork()

    def __deepcopy__(self, memo: object) -> "Episode":
        return self.fork()

    def __repr__(self) -> str:
        return f"<Episode of {self.environment.model.origin} at step {self.steps}>"


def _taken(arguments: Object) -> Object:
    try:
        copied: Object = clone(arguments)
    except RecursionError:
        raise Refused("an argument nests too deeply, or contains itself", "invalid_arguments") from None
    for name, value in copied.items():
        if type(value) is not str and (fault := inadmissible(value)):
            raise Refused(f"{show(spell((name, *fault[0])))} {fault[1]}; change or remove it", "invalid_arguments")
    return copied


def _given(answer: Answer) -> Answer:
    return evolve(answer, body=clone(answer.body), state=clone(answer.state))
