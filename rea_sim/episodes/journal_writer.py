"""Writing a journal. A change is one line, handed whole to the operating system before the change is made."""

import hashlib
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL
from typing import BinaryIO, Final
from weakref import WeakKeyDictionary

from rea_sim.episodes.environment import Environment
from rea_sim.episodes.journal import FILE_NAME, Entry, Journal, JournalError, header, line, read_journal
from rea_sim.episodes.journal_owner import belongs_to
from rea_sim.episodes.migration import migrate_journal
from rea_sim.errors import Refused
from rea_sim.events.codec import encode_state
from rea_sim.events.effects import Commit, StateLoaded
from rea_sim.model.tools import Call
from rea_sim.projections.base import Base
from rea_sim.values.json import dumps

COMPACT_FROM: Final = 16 * 1024 * 1024
_CAUGHT_UP: Final = 1024 * 1024
"""Writes wait while the last lines are copied to the new file, so those must be no more than this."""


def name_of(state: StateLoaded) -> str:
    return hashlib.sha256(dumps(encode_state(state))).hexdigest()[:32]


class JournalWriter:
    def __init__(self, folder: Path, environment: Environment) -> None:
        self.path = folder / FILE_NAME
        self._names: WeakKeyDictionary[Base, str] = WeakKeyDictionary()
        self._torn = False
        self._writing = threading.Lock()
        self._compaction: threading.Thread | None = None
        self._lock = _locked(folder)
        try:
            self.found = self._read(environment)
            """What the journal held when it was opened."""
            self._open(self.found.size, self.found.states)
        except (OSError, JournalError) as error:
            self._lock.close()
            raise _unwritable(folder, error) if isinstance(error, OSError) else error from None
        self._compact_at = COMPACT_FROM

    def _read(self, environment: Environment) -> Journal:
        if not self.path.exists() or not self.path.stat().st_size:
            self._replace([header(environment.evidence_id)])
        found = read_journal(self.path)
        if not belongs_to(found, environment):
            raise JournalError(
                f"{self.path} belongs to another capture, or to other options ({found.evidence_id[:15]}…); "
                "serve that one, or name another folder"
            )
        if migrate_journal(found, environment.model, environment.base) or found.evidence_id != environment.evidence_id:
            shutil.copyfile(self.path, self.path.with_suffix(".former"))
            found.evidence_id = environment.evidence_id
            found.size = self._replace(found.lines())
            used = {segment.start for segment in found.episodes.values()}
            found.states = {name: state for name, state in found.states.items() if state in used}
        return found

    def _open(self, size: int, states: Iterable[str]) -> None:
        self._file = self.path.open("ab", buffering=0)
        self._file.truncate(size)
        self._size, self._states = size, set(states)

    @contextmanager
    def _draft(self) -> Iterator[BinaryIO]:
        path = self.path.with_suffix(".new")
        path.unlink(missing_ok=True)  # The compaction of a server that was killed may still be writing to it.
        try:
            with path.open("ab") as draft:
                yield draft
        finally:
            path.unlink(missing_ok=True)

    def _replace(self, lines: Iterable[bytes]) -> int:
        """Swaps in a new file, whole or not at all."""
        with self._draft() as draft:
            size = sum(map(draft.write, lines))
            draft.flush()
            os.fsync(draft.fileno())
            draft.close()
            os.replace(draft.name, self.path)
        return size

    def _swap(self, draft: BinaryIO) -> None:
        draft.close()
        self._file.close()
        try:
            os.replace(draft.name, self.path)
            self._size, self._torn = self.path.stat().st_size, False
        finally:
            self._file = self.path.open("ab", buffering=0)

    def started(self, episode: str, base: Base) -> None:
        self._compact_if_due()
        if (name := self._names.get(base)) is None:
            name = self._names[base] = name_of(base.loaded)
        state = b"" if name in self._states else line("state", name=name, state=encode_state(base.loaded))
        self._append(state + line("started", episode=episode, state=name))
        self._states.add(name)

    def forked(self, episode: str, parent: str, step: int) -> None:
        self._append(line("forked", episode=episode, parent=parent, step=step))

    def committed(self, episode: str, commit: Commit, call: Call) -> None:
        self._append(Entry(commit, call.tool.method, call.path, call.query, call.body).line(episode))

    def dropped(self, episode: str) -> None:
        self._compact_if_due()
        self._append(line("dropped", episode=episode))

    def _append(self, data: bytes) -> None:
        with self._writing:
            self._write(data)

    def _write(self, data: bytes) -> None:
        try:
            if self._torn:
                self._file.truncate(self._size)
            self._torn, rest = True, memoryview(data)
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            with suppress(OSError):
                self._file.truncate(self._size)
            message = f"the journal cannot be written ({error.strerror}), so nothing changed; make room and try again"
            raise Refused(message, "resource_constraint") from None
        self._torn = False
        self._size += len(data)

    def _compact_if_due(self) -> None:
        """Only resets and drops free anything. Waiting for the file to double keeps the cost per line constant."""
        if self._size >= self._compact_at and not (self._compaction and self._compaction.is_alive()):
            self._states.clear()  # The new file may lack any of them, so later lines bring their own.
            self._compaction = threading.Thread(target=self._compact, args=(self._size,))
            self._compaction.start()

    def _compact(self, size: int) -> None:
        """Another process rewrites the first `size` bytes, while this one goes on serving and appending."""
        command = [sys.executable, "-P", "-m", "rea_sim.episodes.compaction", str(self.path), str(size)]
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        # On a failure the old file is whole, and goes on serving.
        with (
            suppress(OSError, subprocess.SubprocessError),
            self._draft() as draft,
            self.path.open("rb", buffering=0) as old,
        ):
            subprocess.run(command, stdin=DEVNULL, stdout=draft, stderr=DEVNULL, env=environment, check=True)
            old.seek(size)
            while (behind := self._size - old.tell()) > _CAUGHT_UP:
                draft.write(old.read(min(behind, COMPACT_FROM)))
            draft.flush()
            os.fsync(draft.fileno())
            with self._writing:
                draft.write(old.read(self._size - old.tell()))
                if sys.platform == "win32":  # Elsewhere it stays open, so that the file is freed after the lock.
                    old.close()
                self._swap(draft)
        self._compact_at = max(COMPACT_FROM, 2 * self._size)

    def close(self) -> None:
        if self._compaction:
            self._compaction.join()
        with suppress(OSError), self._lock, self._file:
            os.fsync(self._file.fileno())


def _locked(folder: Path) -> BinaryIO:
    """The operating system holds the lock, and so frees it however the process ends."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / "lock").open("ab")
    except OSError as error:
        raise _unwritable(folder, error) from None
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(lock.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        lock.close()
        raise JournalError(f"another server is writing the journal in {folder}; stop it, or name another") from None
    return lock


def _unwritable(folder: Path, error: OSError) -> JournalError:
    return JournalError(f"cannot keep a journal in {folder}: {error.strerror}; name a folder that can be written")
