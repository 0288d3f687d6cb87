"""An episode, as Python callers hold it. Whatever goes in or comes out is copied, so no caller can reach the state."""

from copy import deepcopy
from typing import TYPE_CHECKING

from rea_sim.errors import Refused
from rea_sim.events.effects import Commit
from rea_sim.model.tools import Answer
from rea_sim.serve.branch import Branch
from rea_sim.serve.diff import Diff, diff_of
from rea_sim.serve.requests import answer_request, body_of, problem, split_target
from rea_sim.serve.trace import TracedCall, traced
from rea_sim.values.json import ABSENT, Json, Object, clone, inadmissible, show
from rea_sim.values.pointers import spell

if TYPE_CHECKING:
    from rea_sim.serve.environment import Environment


class Episode:
    """One isolated run of an environment. It is safe to call from several threads, and it pickles."""

    __slots__ = ("_branch",)

    def __init__(self, branch: Branch) -> None:
        self._branch = branch

    @property
    def environment(self) -> "Environment":
        return self._branch.environment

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
        return _given(self._branch.call(tool, copied))

    def request(self, method: str, target: str, body: Json = None) -> Answer:
        """Send a request as to the HTTP mirror: what the simulator cannot vouch for is a 501 answer.

        `target` is a path with its query, or a URL. `body` is a JSON value, or the text or bytes to send.
        """
        method, (path, query) = method.upper(), split_target(target)
        try:
            if isinstance(body, str | bytes):
                sent = body_of(body.encode("utf-8", "surrogatepass") if isinstance(body, str) else body)
            else:
                sent = ABSENT if body is None else _taken({"body": body})["body"]
        except Refused as refusal:
            self._branch.note_refusal(None, (method, path, None, query), refusal)
            return problem(refusal)
        return _given(answer_request(self._branch, method, path, query, sent))

    def state(self) -> Object:
        """The state document, as `data/get` gives it."""
        document: Object = clone(self._branch.state())
        return document

    def load(self, state: Object) -> None:
        """Replace the whole state with a state document's. Raises StateError, having changed nothing, for a bad one."""
        self._branch.load(state)

    def reset(self) -> None:
        """Return to the capture's initial state. The log, the trace, the clock and the generators start again."""
        self._branch.reset()

    def fork(self, step: int | None = None) -> "Episode":
        """An independent episode that goes on from here, or from just after the `step`-th write."""
        return Episode(self._branch.fork(step))

    def diff(self) -> Diff:
        """What has changed since the last reset or load."""
        with self._branch.lock:
            return diff_of(self._branch.store)

    def log(self) -> list[Commit]:
        """One commit for each write since the last reset or load."""
        with self._branch.lock:
            commits = self._branch.commits.copy()
        return deepcopy(commits)

    def trace(self) -> list[TracedCall]:
        """The latest 1,000 calls since the last reset or load, oldest first."""
        with self._branch.lock:
            notes = list(self._branch.notes)
        return [traced(note) for note in notes]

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
    return Answer(
        answer.status,
        answer.content_type,
        clone(answer.body),
        clone(answer.state),
        answer.record_ordinal,
        answer.exact_match,
        answer.kind,
        answer.headers,
        answer.prefix,
    )
