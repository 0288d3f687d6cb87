"""The journal's format, and reading it. It stands alone: folding it consults no capture and no model.

A journal is a folder with one file of JSON Lines. A header comes first, and then each line is one whole change:

    state       a state, under a name; written once, however many episodes start from it
    started     an episode begins, or begins again, at a named state
    forked      an episode begins with another's first `step` commits
    committed   one call's commit, with the call
    dropped     an episode ends
"""

import os
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path
from typing import Final

from attrs import astuple, define, field, frozen

from rea_sim.errors import ReaSimError
from rea_sim.events.codec import StoredCommit, StoredState, encode_commit, encode_state
from rea_sim.events.converter import decode, decode_tagged
from rea_sim.events.effects import Commit, StateLoaded
from rea_sim.values.json import ABSENT, Json, Object, dumps, parse

VERSION: Final = 1
READING: Final = 2
"""Goes up when a release reads some HARs into other records, and so gives them other evidence ids."""
FILE_NAME: Final = "journal.jsonl"
DEFAULT: Final = "default"
"""The episode that a server's own /mcp, /agentenv and mirror act on."""


class JournalError(ReaSimError):
    """A journal cannot be opened. It is left as it was."""


@frozen(eq=False)
class Entry:
    """One write: what it changed, and the call of `commit.tool` that made it."""

    commit: Commit
    method: str
    path: str
    query: tuple[tuple[str, str], ...] = ()
    body: Json = ABSENT

    def line(self, episode: str) -> bytes:
        call: Object = {"method": self.method, "path": self.path, "query": self.query}
        if self.body is not ABSENT:
            call["body"] = self.body
        return line("committed", episode=episode, commit=encode_commit(self.commit), call=call)


@define
class Segment:
    """An episode since its last reset or load. `Store.folding(Base(start), commits)` is its state."""

    start: StateLoaded
    entries: list[Entry] = field(factory=list)

    @property
    def commits(self) -> list[Commit]:
        return [entry.commit for entry in self.entries]


@frozen
class _Header:
    rea_journal: int
    state_evidence_id: str


@frozen
class _State:
    name: str
    state: StoredState


@frozen
class _Started:
    episode: str
    state: str


@frozen
class _Forked:
    episode: str
    parent: str
    step: int


@frozen
class _Call:
    method: str
    path: str
    query: list[list[str]]
    body: Json = ABSENT


@frozen
class _Committed:
    episode: str
    commit: StoredCommit
    call: _Call


@frozen
class _Dropped:
    episode: str


_LINES: Final[dict[str, type]] = {
    "state": _State,
    "started": _Started,
    "forked": _Forked,
    "committed": _Committed,
    "dropped": _Dropped,
}


@define
class Journal:
    evidence_id: str
    episodes: dict[str, Segment] = field(factory=dict)
    """The episodes that were not dropped, by id."""
    states: dict[str, StateLoaded] = field(factory=dict)
    size: int = 0
    """The bytes of its whole lines."""
    warnings: list[str] = field(factory=list)
    reading: int = READING

    def apply(self, written: Json) -> None:
        match decode_tagged(written, "event", _LINES):
            case _State(name, state):
                self.states.setdefault(name, state.loaded())
            case _Started(episode, name):
                self.episodes[episode] = Segment(self.states[name])
            case _Forked(episode, parent, step):
                self.episodes[episode] = Segment(self.episodes[parent].start, self.episodes[parent].entries[:step])
            case _Committed(episode, commit, call):
                query = tuple((name, value) for name, value in call.query)
                self.episodes[episode].entries.append(Entry(commit.commit(), call.method, call.path, query, call.body))
            case _Dropped(episode):
                del self.episodes[episode]

    def lineage(self) -> Iterator[tuple[str, Segment, str | None, int]]:
        """Each episode, with the earlier one whose entries it begins with, if any, and how many those are."""
        holders: dict[Entry, str] = {}
        for episode, segment in self.episodes.items():
            shared = bisect_left(segment.entries, True, key=lambda entry: entry not in holders)
            yield episode, segment, holders[segment.entries[shared - 1]] if shared else None, shared
            holders.update(dict.fromkeys(segment.entries[shared:], episode))

    def lines(self) -> Iterator[bytes]:
        """The same episodes, with nothing that a reset or a drop has freed. What forks share is written once."""
        yield header(self.evidence_id)
        names = {state: name for name, state in self.states.items()}
        for state in dict.fromkeys(segment.start for segment in self.episodes.values()):
            yield line("state", name=names[state], state=encode_state(state))
        for episode, segment, parent, shared in self.lineage():
            if parent is None:
                yield line("started", episode=episode, state=names[segment.start])
            else:
                yield line("forked", episode=episode, parent=parent, step=shared)
            for entry in segment.entries[shared:]:
                yield entry.line(episode)


def header(evidence_id: str) -> bytes:
    return dumps({"rea_journal": VERSION, "state_evidence_id": evidence_id, "reading": READING}) + b"\n"


def line(event: str, **members: Json) -> bytes:
    return dumps({"event": event, **members}) + b"\n"


def read_journal(path: str | os.PathLike[str], *, size: int | None = None) -> Journal:
    """A journal's episodes, from its folder or its file. It only reads, so a running server's will do.

    With `size`, only the lines within so many bytes are read.
    """
    file = Path(path, FILE_NAME) if os.path.isdir(path) else Path(path)
    try:
        with file.open("rb") as lines:
            journal = _opened(file, lines.readline(4096))
            for number, text in enumerate(lines, 2):
                if size is not None and journal.size >= size:
                    break
                if not text.endswith(b"\n"):
                    journal.warnings.append(f"{file}: line {number} was cut short and is dropped; it was not answered")
                    break
                _fold(journal, text, f"{file}: line {number}")
    except OSError as error:
        raise JournalError(f"cannot read {file}: {error.strerror}; name a folder that --journal wrote") from None
    return journal


def _opened(file: Path, first: bytes) -> Journal:
    try:
        written = parse(first)
        version, evidence_id = astuple(decode(written, _Header))
    except ValueError:
        raise JournalError(f"{file} is not a journal; name a folder that --journal wrote, or an empty one") from None
    if version != VERSION:
        raise JournalError(f"{file} is a version {version} journal and this release reads {VERSION}; upgrade rea-sim")
    return Journal(evidence_id, size=len(first), reading=READING if "reading" in written else 1)


def _fold(journal: Journal, text: bytes, where: str) -> None:
    try:
        journal.apply(parse(text))
    except (ValueError, KeyError, TypeError) as error:
        fault = f"it names {error}, which no earlier line made" if isinstance(error, KeyError) else error
        raise JournalError(f"{where} is damaged ({fault}); restore the file, or cut it before that line") from None
    journal.size += len(text)
