"""What was really sent, out of the base64, chunks, compression and side files in which producers keep it."""

import base64
import binascii
import codecs
import re
import zlib
from typing import Final

from rea_sim.capture import har, limits
from rea_sim.capture.sources import GZIP, Attachments
from rea_sim.values.json import Object

_CHUNKS: Final = re.compile(r'\[\s*"[A-Za-z0-9+/=]*"(?:\s*,\s*"[A-Za-z0-9+/=]*")*+\s*\]')
_CHARSET: Final = re.compile(r"charset=\"?([\w-]+)", re.IGNORECASE)
_ZLIB: Final = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")
_TOO_LARGE: Final = f"it is larger than {limits.spell(limits.BODY_BYTES)}"


class Lost(Exception):
    """A body existed and cannot be recovered. The message says why."""


def payload(content: Object, media_type: str, coding: str, attachments: Attachments, chunked: bool) -> str | bytes:
    """The body in a `content` or `postData` object: text, or bytes when it is not text.

    `coding` is the Content-Encoding header. `chunked` says that the producer writes compressed bodies as chunks.
    """
    stored = _stored(content, coding, attachments, chunked)
    if len(stored) > limits.BODY_BYTES:
        raise Lost(_TOO_LARGE)
    if isinstance(stored, str):
        return stored.removeprefix("\ufeff")
    plain = _inflated(stored, media_type, coding)
    text = _decoded(plain, media_type)
    if text is None and plain is stored and coding not in ("", "identity") and "json" in media_type.lower():
        raise Lost("it is still compressed, and not with gzip or deflate")
    return plain if text is None else text


def _stored(content: Object, coding: str, attachments: Attachments, chunked: bool) -> str | bytes:
    text = har.text(content, "text")
    if not text and (name := har.text(content, "_file")):
        if (attached := attachments(name)) is None:
            raise Lost("its file is not beside the HAR")
        return attached
    binary = content.get("_isBinary") is True
    if (coding or binary) and _CHUNKS.fullmatch(text):
        joined = _joined(re.findall('"([^"]*)"', text))
        # An API may well answer with an array of hex ids, so the form alone does not make chunks.
        if joined is not None and (binary or chunked or joined.startswith(GZIP + b"\x08")):
            return joined
        if binary or text.startswith(('["H4sI', '["1f8b08')):
            raise Lost("its chunks cannot be decoded")
    if har.text(content, "encoding").lower() == "base64":
        return text if (data := _base64(text)) is None else data
    if text.startswith("\x1f\x8b") and max(text) <= "\xff":
        return text.encode("latin-1")
    if text.startswith("\x1f\ufffd"):
        raise Lost("the producer garbled its compressed bytes")
    return text


def _joined(chunks: list[str]) -> bytes | None:
    try:
        return b"".join(map(bytes.fromhex, chunks))
    except ValueError:
        decoded = [_base64(chunk) for chunk in chunks]
        return None if None in decoded else b"".join(filter(None, decoded))


def _base64(text: str) -> bytes | None:
    packed = "".join(text.split())
    if packed in ("true", "null") or (packed.isascii() and packed.isdigit()):
        return None  # Mislabelled JSON that happens to be base64 too.
    try:
        return base64.b64decode(packed + "=" * (-len(packed) % 4), validate=True)
    except (binascii.Error, ValueError):
        return None


def _inflated(data: bytes, media_type: str, coding: str) -> bytes:
    gzipped = data.startswith(GZIP) and (bool(coding) or "json" in media_type.lower())
    if not gzipped and coding != "deflate":
        return data
    inflater = zlib.decompressobj(31 if gzipped else 15 if data.startswith(_ZLIB) else -15)
    try:
        plain = inflater.decompress(data, limits.BODY_BYTES + 1)
    except zlib.error:
        plain = b""
    if len(plain) > limits.BODY_BYTES:
        raise Lost(_TOO_LARGE)
    if gzipped and not inflater.eof:
        raise Lost("its compressed bytes are damaged")
    return plain if inflater.eof and (gzipped or not inflater.unused_data) else data


def _decoded(data: bytes, media_type: str) -> str | None:
    declared = _CHARSET.search(media_type)
    marked = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ("utf-16" if marked else "utf-8-sig", *(declared.groups() if declared else ())):
        try:
            text = data.decode(encoding)
        except (ValueError, LookupError):
            continue
        if "\0" not in text:
            return text
    return None
