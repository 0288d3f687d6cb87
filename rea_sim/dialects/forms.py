"""Bodies that are not JSON but hold the same trees: URL-encoded forms, multipart forms, and lines of JSON."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from email import policy
from email.parser import BytesParser
from typing import Final
from urllib.parse import parse_qsl, urlencode

from rea_sim.values.json import ABSENT, MAX_DEPTH, Json, Object, dumps, parse

MAX_FIELDS: Final = 2_000
URL_ENCODED: Final = "application/x-www-form-urlencoded"

_PAIRS: Final = re.compile(r"[^=&\s{]+=[^&\r\n]*(?:&[^&\r\n]*)*")
_BRACKETED: Final = re.compile(rf"([^\[\]]+)((?:\[[^\[\]]*\]){{1,{MAX_DEPTH // 2}}})")
_LINES: Final = re.compile(r"nd-?json|jsonl|json-?lines|stream\+json", re.IGNORECASE)


def is_multipart(media_type: str) -> bool:
    return media_type.lower().startswith("multipart/form-data")


def is_form(media_type: str) -> bool:
    return is_multipart(media_type) or media_type.lower().startswith(URL_ENCODED)


def is_lines(media_type: str) -> bool:
    return _LINES.search(media_type) is not None


def decoded(data: bytes, media_type: str) -> Json:
    """The tree that a body of this type holds, or ABSENT."""
    with suppress(ValueError):
        if is_lines(media_type):
            return [parse(line) for line in data.splitlines() if line.strip()]
        if is_multipart(media_type):
            return _nested(_parts(data, media_type))
        if is_form(media_type) and _PAIRS.fullmatch(text := data.decode().strip()):
            return _nested(parse_qsl(text, keep_blank_values=True, max_num_fields=MAX_FIELDS))
    return ABSENT


def fields(text: str, media_type: str) -> Json:
    """The tree that a text of this type holds, or else the text."""
    tree = decoded(text.encode("utf-8", "replace"), media_type)
    return text if tree is ABSENT else tree


def of_query(query: Iterable[tuple[str, str]]) -> Json:
    """The tree that a query holds, or ABSENT."""
    return decoded(urlencode(list(query), errors="replace").encode(), URL_ENCODED)


def lines(rows: Iterable[Json]) -> str:
    return "".join(dumps(row).decode() + "\n" for row in rows)


def _parts(data: bytes, media_type: str) -> Iterator[tuple[str, Json]]:
    """An upload is its name, type and size. Its content is not kept."""
    if data.lower().count(b"content-disposition") > MAX_FIELDS or data.lower().count(b"multipart/") > MAX_DEPTH:
        raise ValueError("too many parts")
    head = b"Content-Type: " + " ".join(media_type.split()).encode("ascii", "replace") + b"\r\n\r\n"
    message = BytesParser(policy=policy.HTTP).parsebytes(head + data)
    if not message.is_multipart():
        raise ValueError("no parts")
    for part in message.iter_parts():
        name, content = part.get_param("name", header="content-disposition"), part.get_payload(decode=True)
        if not isinstance(name, str) or not isinstance(content, bytes):
            raise ValueError("a part has no name")
        if (filename := part.get_filename()) is not None:
            yield name, {"filename": filename, "content_type": part.get_content_type(), "size": len(content)}
        else:
            yield name, parse(content) if part.get_content_subtype() == "json" else content.decode("utf-8", "replace")


def _nested(fields: Iterable[tuple[str, Json]]) -> Object:
    """`a[b]` is a member of `a`. `a[]`, `a[0]` and a name that repeats make arrays."""
    tree: Object = {}
    for name, value in fields:
        found = _BRACKETED.fullmatch(name)
        *steps, last = (found[1], *found[2][1:-1].split("][")) if found else (name,)
        holder = tree
        for step in steps:
            holder = holder.setdefault(step or str(len(holder)), {})
            if type(holder) is not dict:
                raise ValueError("a field is both a value and a holder of others")
        if last in holder:
            earlier = holder[last]
            holder[last] = [*earlier, value] if type(earlier) is list else [earlier, value]
        else:
            holder[last or str(len(holder))] = value
    return {name: _with_arrays(member) for name, member in tree.items()}


def _with_arrays(value: Json) -> Json:
    if type(value) is not dict:
        return value
    members = {name: _with_arrays(member) for name, member in value.items()}
    return list(members.values()) if members and list(members) == list(map(str, range(len(members)))) else members
