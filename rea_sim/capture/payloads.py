"""What was really sent, out of the base64, chunks, compression and side files in which producers keep it."""

import base64
import binascii
import codecs
import re
from typing import Final

from rea_sim.capture import compression, har, limits
from rea_sim.capture.sources import Attachments, encoding_of
from rea_sim.values.json import Object, dumps

_CHUNKS: Final = re.compile(r'\[\s*"[A-Za-z0-9+/=]*"(?:\s*,\s*"[A-Za-z0-9+/=]*")*+\s*\]')
_CHARSET: Final = re.compile(r"charset=\"?([\w-]+)", re.IGNORECASE)
_TEXTUAL: Final = re.compile(r"^text/|json|xml|urlencoded|yaml|graphql", re.IGNORECASE)
_CONTROL: Final = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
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
        raise Lost(f"it is still compressed, and cannot be read as {coding[:20]}")
    return plain if text is None else text


def _inflated(data: bytes, media_type: str, coding: str) -> bytes:
    """The bytes decide, since most producers keep the header over a body that they have decompressed."""
    marked = compression.coding_of(data) if coding or "json" in media_type.lower() else ""
    plain = compression.inflated(data, coding) if coding else None
    if marked and plain is None and (plain := compression.inflated(data, marked)) is None:
        raise Lost("its compressed bytes are damaged")
    if plain is not None and len(plain) > limits.BODY_BYTES:
        raise Lost(_TOO_LARGE)
    return data if plain is None else plain


def _stored(content: Object, coding: str, attachments: Attachments, chunked: bool) -> str | bytes:
    # Some producers keep a JSON body as the value itself.
    text = dumps(held).decode() if type(held := content.get("text")) in (dict, list) else har.text(content, "text")
    if not text and (name := har.text(content, "_file")):
        if (attached := attachments(name)) is None:
            raise Lost("its file is not beside the HAR")
        return attached
    binary = content.get("_isBinary") is True
    if (coding or binary) and _CHUNKS.fullmatch(text):
        joined = _joined(re.findall('"([^"]*)"', text))
        # An API may well answer with an array of hex ids, so the form alone does not make chunks.
        if joined is not None and (binary or chunked or joined.startswith(compression.GZIP + b"\x08")):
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
    if not _TEXTUAL.search(media_type) and not data.startswith((b'{"', b'[{"')):
        return None
    if (encoding := encoding_of(data)) != "utf-8-sig":
        return data.decode(encoding, "replace")
    return None if _CONTROL.search(data) else data.decode(encoding, "rea_sim.cp1252")
