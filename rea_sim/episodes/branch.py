"""A branch of the log: one episode's commits, and the store that they fold to.

The adapters and the public `Episode` all stand on this. Nothing is copied here: a body that comes in may be stored,
and an answer that goes out shares its values with the store.
"""

from collections import deque
from collections.abc import Mapping
from threading import Lock
from typing import Any, Protocol

from rea_sim.engine.serving import ordered_entities
from rea_sim.engine.staleness import follows_own_write
from rea_sim.episodes.offer import Offer
from rea_sim.episodes.progress import progress_of
from rea_sim.episodes.state import base_of
from rea_sim.episodes.trace import TRACE_LIMIT, TRACED_BODY_LIMIT, Note, RequestLine
from rea_sim.errors import ReaSimError, Refused, StateError, TaskError
from rea_sim.events.effects import Commit
from rea_sim.model.tools import Answer, Call
from rea_sim.projections.base import Base, state_document
from rea_sim.projections.store import Store
from rea_sim.tasks.reward import Reward, reward_of
from rea_sim.tasks.task import Task
from rea_sim.values.json import ABSENT, Json, Object, dumps, show

_MISFITS = TypeError, AttributeError, LookupError, ValueError, ArithmeticError


class Keeper(Protocol):
    """Hears of each change before it happens, and may stop it by raising Refused."""

    def committing(self, commit: Commit, call: Call, body_size: int) -> None: ...

    def starting(self, base: Base) -> None: ...


class Branch:
    __slots__ = ("commits", "keeper", "lock", "notes", "offer", "refusal", "store", "task")

    def __init__(self, offer: Offer, store: Store | None = None, commits: list[Commit] | None = None):
        self.offer = offer
        self.store = store or Store(offer.base)
        self.commits = commits or []
        """What the store has folded."""
        self.notes: deque[Note] = deque(maxlen=TRACE_LIMIT)
        self.task: Task | None = None
        self.refusal: Note | None = None
        """The first call that was refused through no fault of the caller. It outlasts the notes."""
        self.keeper: Keeper | None = None
        self.lock = Lock()
        """Reads take it too, since they build the store's indexes."""

    def call(self, name: str, arguments: Mapping[str, Json]) -> Answer:
        try:
            call = self.offer.signature(name).bind(arguments)
        except Refused as refusal:
            self.note_refusal(name[:64], None, refusal)
            raise
        return self.answer(call)

    def answer(self, call: Call, certain: bool = False) -> Answer:
        """With `certain`, a recording that may not be this call's true answer is refused."""
        tool, body = call.tool, call.body
        sent = kept = b""
        if body is not ABSENT and len(sent := dumps(body)) <= TRACED_BODY_LIMIT:
            kept = b"%b" % sent  # The copy drops the spare room that the serialiser leaves in its result.
        request = RequestLine(tool.method, tool.spelled(call.path), call.query)
        with self.lock:
            try:
                answer = self._decided(call, len(sent), certain)
            except Refused as refusal:
                self._refused(tool.name, request, kept, refusal)
                raise
            self.notes.append(Note(len(self.commits), tool.name, request, kept, answer.status, answer.state["source"]))
            if self.task and self.refusal is None and answer.doubt:  # It misleads an agent more than a refusal does.
                self.refusal = Note(len(self.commits), tool.name, request, kept, refusal=answer.doubt)
            return answer

    def _decided(self, call: Call, body_size: int, certain: bool) -> Answer:
        headers = self.offer.headers
        call = headers.selected(self.offer.model.noise.removed(call))
        try:
            answer, commit, growth = self.offer.deciders[call.tool.name](self.store, call)
        except _MISFITS as error:
            if self.store.base is self.offer.base:
                raise
            # What was learned presumes the forms that the capture showed, and a document may hold any.
            why = "this call meets a value of a form that the capture never showed there; correct the loaded state"
            raise Refused(why) from error
        if certain and answer.state["source"] == "recording" and (doubt := _doubt(self.offer, answer)):
            raise Refused(doubt)
        if commit is None or not call.tool.writes:  # A read shows the state as it was before any effect of its own.
            answer = headers.dressed(self.store, call, answer)
        elif refusal := headers.unmet(self.store, call, answer):
            return headers.dressed(self.store, call, refusal)
        if commit is None:
            return answer
        if self.keeper:
            self.keeper.committing(commit, call, body_size)
        self.store.commit(commit, growth)
        self.commits.append(commit)
        return headers.dressed(self.store, call, answer) if call.tool.writes else answer

    def note_refusal(self, tool: str | None, request: RequestLine | None, refusal: Refused) -> None:
        """Traces a call that was refused before it reached the engine."""
        with self.lock:
            self._refused(tool, request, b"", refusal)

    def _refused(self, tool: str | None, request: RequestLine | None, body: bytes, refusal: Refused) -> None:
        self.notes.append(note := Note(len(self.commits), tool, request, body, refusal=str(refusal)))
        # The catalog says which tools and arguments there are. Nothing tells a client which paths were recorded.
        mistaken = refusal.code == "invalid_arguments" or (refusal.code == "unknown_tool" and request is None)
        if self.refusal is None and not mistaken:
            self.refusal = note

    def state(self) -> Object:
        self._need_state()
        with self.lock:
            store = self.store
            entities = ordered_entities(self.offer.model, store)
            documents = {**store.base.loaded.documents, **store.documents}
            return state_document(store.base.loaded, entities, documents, progress_of(self.offer.model, store))

    def base_of(self, document: Json) -> Base:
        """It touches nothing of the branch, so any thread may do it."""
        self._need_state()
        return base_of(document, self.offer.model, self.offer.base)

    def reset(self) -> None:
        """A task begins again."""
        self.start(self.store.base if self.task else self.offer.base, self.task)

    def start(self, base: Base, task: Task | None = None) -> None:
        with self.lock:
            if self.keeper:
                self.keeper.starting(base)
            self.store, self.commits, self.task, self.refusal = Store(base), [], task, None
            self.notes.clear()

    def begin(self, task: Task) -> None:
        self._need_state()
        model, which = self.offer.model, f"the task {show(task.id)}"
        if task.evidence_id not in ("", model.evidence_id):
            fault = f"{which} was made for another capture, or with other corrections"
            raise TaskError(f"{fault}; load that one, or remove the task's evidence_id")
        if task.assume and not model.assumes:
            raise TaskError(f"{which} was made with --assume; load the capture with that option")
        self.start(self.offer.base if task.state is None else self.base_of(task.state), task)

    def reward(self, answer: Json = None) -> Reward:
        with self.lock:
            if self.task is None:
                raise TaskError("the episode has no task, or a state was loaded over it; start one from a task")
            return reward_of(self.task, self.store, answer, self.refusal.refusal if self.refusal else None)

    def _need_state(self) -> None:
        if self.offer.replay_reason == "replay-only":
            raise StateError("a replay-only environment has no state; serve the capture without that option")
        if self.offer.replay_reason:
            raise StateError("the state is unavailable, since it is past 32 MiB; leave routes out in rea-sim.toml")

    def fork(self, step: int | None = None) -> "Branch":
        """From now it costs a copy. From an earlier step it folds the log again."""
        with self.lock:
            commits = self.commits[: self.checked(step)]
            notes = [note for note in self.notes if note.step <= len(commits)]
            base, store = self.store.base, self.store.fork() if len(commits) == len(self.commits) else None
            task, refusal = self.task, self.refusal if self.refusal and self.refusal.step <= len(commits) else None
        twin = Branch(self.offer, store or Store.folding(base, commits), commits)
        twin.task, twin.refusal = task, refusal
        twin.notes.extend(notes)
        return twin

    def checked(self, step: int | None) -> int:
        if step is not None and (type(step) is not int or not 0 <= step <= len(self.commits)):
            raise ReaSimError(f"the episode has no such step; choose an integer from 0 to {len(self.commits)}")
        return len(self.commits) if step is None else step

    def __getstate__(self) -> tuple[Any, ...]:
        with self.lock:
            base = None if self.store.base is self.offer.base else self.store.base
            return self.offer, base, self.commits.copy(), list(self.notes), self.task, self.refusal

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        offer, base, commits, notes, task, refusal = state
        Branch.__init__(self, offer, Store.folding(base or offer.base, commits), commits)
        self.task, self.refusal = task, refusal
        self.notes.extend(notes)


def _doubt(offer: Offer, answer: Answer) -> str | None:
    if answer.doubt:
        return answer.doubt
    if not offer.replay_reason and follows_own_write(offer.model, answer.record_ordinal):
        return "this call was recorded only after a write to the same thing; record it before any write"
    return None if 200 <= answer.status < 600 else f"the recorded status, {answer.status}, is no final HTTP status"
