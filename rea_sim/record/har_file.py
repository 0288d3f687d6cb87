"""A HAR on disk that is whole after every entry.

Each entry has a line of its own, and is written in one call together with the brackets that close the file. If even
that call is cut short, every earlier line is still there, and `whole_lines` finds them.
"""

import json
import os
import shutil
import sys
from collections.abc import Sequence
from importlib.metadata import version
from io import FileIO
from pathlib import Path
from typing import Final

from rea_sim.capture.sources import encoding_of
from rea_sim.errors import ReaSimError
from rea_sim.values.json import Object, dumps, parse

ENDING: Final = b"\n]}}\n"
_OPENING: Final = b'"entries":['
_IN_A_FOLDER: Final = "record to a new .har beside it, since a folder of HARs counts as one capture"


class HarFile:
    def __init__(self, path: Path, append: bool) -> None:
        if path.suffix.lower() in (".gz", ".zip"):
            raise ReaSimError(f"{path} would be compressed, and could not grow entry by entry; name a plain .har")
        if path.is_dir():
            raise ReaSimError(f"{path} is a folder; name a new .har in it, and the folder counts as one capture")
        if path.exists() and not (append and path.is_file()):
            raise ReaSimError(f"{path} exists; add --append to continue it, or name another file")
        self.path = path.resolve()
        self._end, self._empty = 0, True
        try:
            self._file = _locked(self.path)
            try:
                self._earlier = _unclosed(path, self._file.readall())
                self.rewrite([])
            except BaseException:
                self._file.close()
                raise
        except OSError as error:
            raise self._unwritable(error) from None

    def add(self, line: bytes) -> None:
        data = (b"\n" if self._empty else b",\n") + line
        try:
            _write(self._file, self._end, data + ENDING)
        except OSError as error:
            self._file.truncate(self._end + len(ENDING))
            _write(self._file, self._end, ENDING)
            raise self._unwritable(error) from None
        self._end, self._empty = self._end + len(data), False

    def rewrite(self, lines: Sequence[bytes]) -> None:
        """Put other lines in place of all that were added, in one step."""
        comma = b"" if self._earlier.endswith(_OPENING) else b","
        data = self._earlier + (comma + b"\n" + b",\n".join(lines) if lines else b"")
        draft = self.path.with_name(f".{self.path.name}.new")
        try:
            with draft.open("wb") as file:
                shutil.copymode(self.path, draft)
                file.write(data + ENDING)
                file.flush()
                os.fsync(file.fileno())
            self._file.close()  # Windows will not replace an open file.
            draft.replace(self.path)
            self._file = _locked(self.path)
        except OSError as error:
            draft.unlink(missing_ok=True)
            raise self._unwritable(error) from None
        self._end, self._empty = len(data), data.endswith(_OPENING)

    def close(self) -> None:
        if not self._file.closed:
            os.fsync(self._file.fileno())
            self._file.close()

    def _unwritable(self, error: OSError) -> ReaSimError:
        return ReaSimError(f"cannot write {self.path} ({error.strerror}); check its folder, permissions and free space")


def whole_lines(data: bytes) -> bytes | None:
    """A file of ours up to the end of its last whole entry, or None for any other file."""
    head, *lines = data.removesuffix(b"," + ENDING[1:]).split(b"\n")  # Cut after its very first byte.
    if not (head.startswith(b"{") and head.endswith(_OPENING)):
        return None
    # A write that was cut short spoils one line, and what is left of the old ending can make two more.
    for dropped in range(min(len(lines), 4) + 1):
        kept = lines[: len(lines) - dropped]
        if not kept or _is_entry(kept[-1]):
            return b"\n".join((head, *kept)).rstrip(b",")
    return None


def _is_entry(line: bytes) -> bool:
    try:
        return type(parse(line.rstrip(b","))) is dict
    except ValueError:
        return False


def _unclosed(path: Path, data: bytes) -> bytes:
    """What a file already holds, laid out so that entries can follow."""
    try:
        document = json.loads(data.decode(encoding_of(data)), strict=False) if data else _new_document()
        log = document.pop("log")
        entries = log.pop("entries")
        if type(entries) is not list:
            raise TypeError
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        if (mended := whole_lines(data)) and _is_entry(mended + ENDING):
            return mended
        raise ReaSimError(f"{path} is not a plain HAR that can be continued; {_IN_A_FOLDER}") from None
    head = dumps({**document, "log": {**log, "entries": []}}).removesuffix(b"]}}")
    return head + b",".join(b"\n" + dumps(entry) for entry in entries)


def _new_document() -> Object:
    return {"log": {"version": "1.2", "creator": {"name": "rea-sim", "version": version("rea-sim")}, "entries": []}}


def _locked(path: Path) -> FileIO:
    file = FileIO(path, "r+", opener=lambda name, flags: os.open(name, flags | os.O_CREAT, 0o666))
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            raise ReaSimError(f"another recorder is writing {path}; stop it, or name another file") from None
    return file


def _write(file: FileIO, position: int, data: bytes) -> None:
    file.seek(position)
    while data:
        data = data[file.write(data) :]
