"""A server's episodes: their limits, and their journal. One thread uses this, the server's own."""

import asyncio
import secrets
from collections import OrderedDict
from contextlib import suppress
from time import monotonic
from typing import Final

from rea_sim.episodes.branch import Branch
from rea_sim.episodes.environment import Environment
from rea_sim.episodes.journal import DEFAULT, Entry, Journal
from rea_sim.episodes.journal_writer import JournalWriter, name_of
from rea_sim.episodes.progress import resumed
from rea_sim.errors import Refused
from rea_sim.events.effects import Commit, written_by
from rea_sim.model.tools import Call
from rea_sim.projections.base import Base
from rea_sim.projections.store import Store
from rea_sim.serve.settings import Settings
from rea_sim.tasks.task import Task
from rea_sim.values.json import ABSENT, Json, dumps, show

_WRITE_CHARGE: Final = 1024
_EFFECT_CHARGE: Final = 256
_CONTAINER_CHARGE: Final = 64


def _charge(commit: Commit, body_size: int) -> int:
    """About what a write keeps in memory, or its request body, which the journal keeps, if that is more."""
    kept = _EFFECT_CHARGE * (len(commit.effects) - 1)
    for effect in commit.effects:
        text = dumps(written_by(effect))
        kept += len(text) + _CONTAINER_CHARGE * (text.count(b"{") + text.count(b"["))
    return _WRITE_CHARGE + max(kept, body_size)


class Hosted:
    """One episode of a server. It is its branch's keeper."""

    __slots__ = ("branch", "charges", "host", "id", "used")

    def __init__(self, host: "Host", id: str, branch: Branch, charges: list[int]) -> None:
        self.host, self.id, self.branch = host, id, branch
        self.charges = charges
        """The size of the log at each step."""
        self.used = monotonic()
        branch.keeper = self

    def committing(self, commit: Commit, call: Call, body_size: int) -> None:
        host, charge = self.host, self.charges[-1] + _charge(commit, body_size)
        if charge > host.log_limit:
            limit = f"{host.settings.max_log_mib:g} MiB"
            raise Refused(f"the episode's log is full at {limit}; reset it, or raise --max-log", "resource_constraint")
        if host.journal:
            host.journal.committed(self.held_id(), commit, call)
        self.charges.append(charge)

    def starting(self, base: Base) -> None:
        if self.host.journal:
            self.host.journal.started(self.held_id(), base)
        self.charges = [0]

    def held_id(self) -> str:
        """Raises Refused if it was dropped while a request to it was under way: the journal must not name it again."""
        return self.host.find(self.id).id


class Host:
    def __init__(self, environment: Environment, settings: Settings) -> None:
        self.environment, self.settings = environment, settings
        self.log_limit = settings.max_log_mib * 1024 * 1024
        self.default = Hosted(self, DEFAULT, Branch(environment), [0])
        self._others: OrderedDict[str, Hosted] = OrderedDict()
        """Least recently used first."""
        self._folding = 0
        """The forks that are granted and not yet made."""
        self.warnings: list[str] = []
        self.journal = JournalWriter(settings.journal, environment) if settings.journal else None
        if self.journal:
            found, self.journal.found = self.journal.found, Journal("")
            self._restore(found)
            if DEFAULT not in found.episodes:
                self.journal.started(DEFAULT, environment.base)

    def _restore(self, journal: Journal) -> None:
        self.warnings += journal.warnings
        initial = self.environment.base
        bases = {journal.states.get(name_of(initial.loaded)): initial}
        lineage = list(journal.lineage())
        # What forks share is folded once, and the store is copied where one of them leaves.
        partings: dict[Entry, Store | None] = {
            each.entries[shared - 1]: None for _, each, _, shared in lineage if shared
        }
        for id, segment, parent, shared in lineage:
            if segment.start not in bases:
                bases[segment.start] = resumed(self.environment.model, initial, segment.start)
            inherited = partings[segment.entries[shared - 1]] if shared else None
            store = inherited.fork() if inherited else Store(bases[segment.start])
            commits = self._others[parent].branch.commits[:shared] if parent else []
            charges = self._others[parent].charges[: shared + 1] if parent else [0]
            for entry in segment.entries[shared:]:
                store.commit(entry.commit)
                commits.append(entry.commit)
                charges.append(
                    charges[-1] + _charge(entry.commit, 0 if entry.body is ABSENT else len(dumps(entry.body)))
                )
                if entry in partings:
                    partings[entry] = store.fork()
            self._others[id] = Hosted(self, id, Branch(self.environment, store, commits), charges)
        self.default = self._others.pop(DEFAULT, self.default)

    def find(self, id: str) -> Hosted:
        if id == DEFAULT:
            return self.default
        self._expire()
        if (hosted := self._others.get(id)) is None:
            idle = f"{self.settings.idle_seconds:g} s"
            raise Refused(
                f"there is no episode {show(id)}; one idle for {idle} is dropped, so make another", "not_found"
            )
        hosted.used = monotonic()
        self._others.move_to_end(id)
        return hosted

    def all(self) -> list[Hosted]:
        self._expire()
        return [self.default, *self._others.values()]

    async def create(self, state: Json = None, task: Task | None = None) -> Hosted:
        branch = Branch(self.environment)
        if task is not None:
            await asyncio.to_thread(branch.begin, task)
        elif state is not None:
            branch.start(await asyncio.to_thread(branch.base_of, state))
        id = self._new_id()
        if self.journal:
            self.journal.started(id, branch.store.base)
        return self._others.setdefault(id, Hosted(self, id, branch, [0]))

    async def fork(self, parent: Hosted, step: int | None = None) -> Hosted:
        id, steps = self._new_id(), parent.branch.checked(step)
        if self.journal:
            self.journal.forked(id, parent.held_id(), steps)
        branch, charges = parent.branch.fork(), parent.charges[: steps + 1]
        if steps < len(branch.commits):
            self._folding += 1
            try:
                branch = await asyncio.to_thread(branch.fork, steps)
            finally:
                self._folding -= 1
        return self._others.setdefault(id, Hosted(self, id, branch, charges))

    def drop(self, hosted: Hosted) -> None:
        if hosted is self.default:
            raise Refused("the default episode cannot be dropped; send it data/reset", "invalid_arguments")
        if self.journal:
            self.journal.dropped(hosted.id)
        del self._others[hosted.id]

    def _new_id(self) -> str:
        """Random, since knowing an episode's URL is what lets a client act on it."""
        self._expire()
        if len(self._others) + self._folding >= (limit := self.settings.max_episodes):
            raise Refused(
                f"the server holds {limit} episodes; drop one, or raise --max-episodes", "resource_constraint"
            )
        return secrets.token_hex(12)

    def _expire(self) -> None:
        since = monotonic() - self.settings.idle_seconds
        with suppress(Refused):  # With the journal's disk full they stay, until there is room to say that they went.
            while self._others and (oldest := next(iter(self._others.values()))).used < since:
                self.drop(oldest)

    def close(self) -> None:
        if self.journal:
            self.journal.close()
