"""Undoing the content codings of HTTP, without ever making more than a body may hold."""

import sys
import zlib
from collections.abc import Callable
from io import BytesIO, RawIOBase
from typing import IO, Any, Final

from rea_sim.capture import limits

GZIP: Final = b"\x1f\x8b"
ZLIB: Final = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")
_MARKS: Final = {GZIP: "gzip", b"\x28\xb5\x2f\xfd": "zstd"}


class ZlibFile(RawIOBase):
    """A file that is one zlib stream, as mitmproxy's .zhar is. The standard library has no reader for it."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._inflater = file, zlib.decompressobj()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._inflater.eof:
            packed = self._inflater.unconsumed_tail or self._file.read(1 << 16)
            if plain := self._inflater.decompress(packed, len(buffer)):
                buffer[: len(plain)] = plain
                return len(plain)
            if not packed and not self._inflater.eof:
                raise EOFError
        return 0


def coding_of(data: bytes) -> str:
    """The coding that the first bytes announce, if any does."""
    return next((coding for mark, coding in _MARKS.items() if data.startswith(mark)), "")


def inflated(data: bytes, codings: str) -> bytes | None:
    """None for bytes that are not wholly in these codings. A result past the limit is cut just beyond it."""
    for coding in reversed(codings.split(",")):
        inflate = _INFLATERS.get(coding.strip())
        try:
            plain = inflate(data) if inflate and len(data) <= limits.BODY_BYTES else None
        except Exception:  # Each decompressor has its own kind of error.
            plain = None
        if plain is None:
            return None
        data = plain
    return data


def _zlib(data: bytes) -> bytes | None:
    headed = data.startswith((GZIP, *ZLIB))
    inflater = zlib.decompressobj(47 if headed else -15)
    plain = inflater.decompress(data, limits.BODY_BYTES + 1)
    return _if_whole(plain, inflater.eof and (headed or not inflater.unused_data))


def _brotli(data: bytes) -> bytes | None:
    import brotli

    inflater = brotli.Decompressor()
    plain: bytes = inflater.process(data, output_buffer_limit=limits.BODY_BYTES + 1)
    # One digit alone is a whole Brotli stream of nothing, and is far more likely a count.
    return _if_whole(plain, inflater.is_finished() and not data.isdigit())


def _zstd(data: bytes) -> bytes | None:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    with zstd.ZstdFile(BytesIO(data)) as frames:
        return frames.read(limits.BODY_BYTES + 1)


def _if_whole(plain: bytes, ended: bool) -> bytes | None:
    return plain if ended or len(plain) > limits.BODY_BYTES else None


_INFLATERS: Final[dict[str, Callable[[bytes], bytes | None]]] = {
    "gzip": _zlib,
    "x-gzip": _zlib,
    "deflate": _zlib,
    "br": _brotli,
    "zstd": _zstd,
}
