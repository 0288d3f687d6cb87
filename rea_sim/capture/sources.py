"""The files of a capture as text: plain, gzip, zlib or zip, in whichever encoding they were saved."""

import codecs
import gzip
import os
import re
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from io import BufferedReader
from pathlib import Path
from typing import IO, Final, TypeAlias, cast

from rea_sim.capture import limits
from rea_sim.capture.compression import GZIP, ZLIB, ZlibFile
from rea_sim.errors import CaptureError

Attachments: TypeAlias = Callable[[str], bytes | None]
"""The bytes of a body that a HAR keeps in a file of its own, or None when there is no such file."""

_SUFFIXES: Final = (".har", ".har.gz", ".har.zip", ".zhar")
_MARKS: Final = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("rea_sim.cp1252", _as_windows_1252)


class Source:
    """One HAR, open for reading."""

    def __init__(self, path: Path, file: IO[bytes], stream: IO[bytes], attachments: Attachments) -> None:
        self.path = path
        self.attachments = attachments
        self.misencoded = False
        self._file, self._stream = file, stream
        self._inflated = 0
        self._unread = self._bytes(4096)
        self._decoder = codecs.getincrementaldecoder(encoding_of(self._unread))()

    def starts_with(self, mark: bytes) -> bool:
        return self._unread.startswith(mark)

    def position(self) -> int:
        """How many bytes of the file on disk have been read."""
        return self._file.tell() if self._file.seekable() else 0

    def read(self, size: int) -> str:
        """About `size` more characters. None are left once it returns none."""
        while True:
            data, self._unread = self._unread or self._bytes(size), b""
            try:
                text = self._decoder.decode(data, final=not data)
            except UnicodeDecodeError:
                self.misencoded, self._decoder.errors = True, "rea_sim.cp1252"
                text = self._decoder.decode(data, final=not data)
            if text or not data:
                return text

    def _bytes(self, size: int) -> bytes:
        try:
            data = self._stream.read(size)
        except EOFError:
            raise CaptureError(f"{self.path} is cut off: its compressed data ends early. Export it again.") from None
        except Exception as error:  # Each decompressor has its own kind of error.
            raise CaptureError(f"{self.path} is damaged ({error}). Export it again.") from None
        self._inflated += len(data)
        if self._inflated > limits.INFLATED_BYTES:
            raise _too_large(self.path, "inflates to", limits.INFLATED_BYTES)
        return data


def encoding_of(head: bytes) -> str:
    """The encoding of a JSON text, from its byte order mark or else its zero bytes."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    if head[:3:2] == b"\0\0":
        return "utf-16-be"
    return "utf-16-le" if head[1:4:2] == b"\0\0" else "utf-8-sig"


def files_of(path: Path) -> dict[Path, int]:
    """The file, or the HARs of a folder, or else those below it, with `2.har` before `10.har`; each with its size."""
    try:
        found = [path]
        if path.is_dir():
            own = [file for file in path.iterdir() if _is_har(file) and not file.is_dir()]
            found = sorted(own or _below(path), key=_naturally)
        sizes = {file: file.stat().st_size for file in found}
    except FileNotFoundError:
        raise CaptureError(f"{path} does not exist. Name a HAR file, or a folder of them.") from None
    except (OSError, ValueError) as error:
        raise _unreadable(path, error) from None
    if not sizes:
        raise CaptureError(f"{path} holds no {', '.join(_SUFFIXES)} file. Name a HAR file, or a folder of them.")
    for file, size in sizes.items():
        if size > limits.FILE_BYTES:
            raise _too_large(file, "is", limits.FILE_BYTES)
    return sizes


def passed_over(path: Path, files: Collection[Path]) -> list[str]:
    """A warning, when a folder's own HARs were read and those of the folders in it were not."""
    if path in files or all(file.parent != path for file in files):
        return []
    other = next((file for file in _below(path) if file.parent != path), None)
    way_out = "To read every folder in it, move its own HARs into one."
    return [f"{path} has HARs of its own, so {other.relative_to(path)} was not read. {way_out}"] if other else []


def _below(folder: Path) -> Iterator[Path]:
    """Links to folders are not followed, and hidden folders are not entered."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from filter(_is_har, (Path(parent, name) for name in sorted(names)))


@contextmanager
def opened(path: Path) -> Iterator[Source]:
    with ExitStack() as stack:
        try:
            file = stack.enter_context(path.open("rb"))
            magic = file.peek(4)[:4]
        except OSError as error:
            raise _unreadable(path, error) from None
        if magic in (b"PK\x03\x04", b"PK\x05\x06"):
            yield Source(path, file, *_zipped(path, file, stack))
        else:
            yield Source(path, file, _plain(file, magic), lambda name: _beside(path, name))


def _plain(file: IO[bytes], magic: bytes) -> IO[bytes]:
    if magic.startswith(GZIP):
        return cast(IO[bytes], gzip.GzipFile(fileobj=file))
    return BufferedReader(ZlibFile(file)) if magic.startswith(ZLIB) else file


def _zipped(path: Path, file: IO[bytes], stack: ExitStack) -> tuple[IO[bytes], Attachments]:
    import posixpath
    import zipfile

    try:
        archive = stack.enter_context(zipfile.ZipFile(file))
        hars = [member for member in archive.infolist() if _is_har(Path(member.filename), (".har",))]
        if len(hars) != 1:
            raise CaptureError(f"{path} holds {len(hars)} .har files, not one. Unpack it and name a file or folder.")
        if hars[0].file_size > limits.INFLATED_BYTES:
            raise _too_large(path, "inflates to", limits.INFLATED_BYTES)
        stream = stack.enter_context(archive.open(hars[0]))
    except (zipfile.BadZipFile, RuntimeError, OSError, ValueError, EOFError):
        raise CaptureError(f"{path} is a zip file that is cut off, damaged or encrypted. Export it again.") from None

    def attached(name: str) -> bytes | None:
        try:
            with archive.open(posixpath.normpath(posixpath.join(posixpath.dirname(hars[0].filename), name))) as member:
                return member.read(limits.BODY_BYTES + 1)
        except (KeyError, zipfile.BadZipFile, RuntimeError, OSError, ValueError, EOFError, zlib.error):
            return None

    return stream, attached


def _beside(har: Path, name: str) -> bytes | None:
    try:
        folder = har.parent.resolve()
        path = (folder / name).resolve()
        if not (path.is_relative_to(folder) and path.is_file()):
            return None
        with path.open("rb") as file:
            return file.read(min(path.stat().st_size, limits.BODY_BYTES + 1))
    except (OSError, ValueError, RuntimeError):
        return None


def _is_har(path: Path, suffixes: tuple[str, ...] = _SUFFIXES) -> bool:
    return path.name.lower().endswith(suffixes) and not path.name.startswith(".")


def _naturally(path: Path) -> tuple[list[list[str]], str]:
    names = *path.parent.parts, path.name[: max(map(path.name.lower().rfind, (".har", ".zhar")))]
    runs = (enumerate(re.split("([0-9]+)", name)) for name in names)
    return [[part.zfill(30) if index % 2 else part for index, part in run] for run in runs], str(path)


def _unreadable(path: Path, error: Exception) -> CaptureError:
    return CaptureError(f"{path} cannot be read ({getattr(error, 'strerror', error)}). Check its name and permissions.")


def _too_large(path: Path, verb: str, limit: int) -> CaptureError:
    return CaptureError(f"{path} {verb} more than {limits.spell(limit)}. Export the API calls alone, or fewer of them.")
