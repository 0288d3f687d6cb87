"""The places at which a scrubbed capture still holds something that may be a secret, for a person to look at."""

import re
from collections.abc import Iterator
from typing import Final

from rea_sim.capture.secrets import looks, signs
from rea_sim.capture.secrets.signs import Sign
from rea_sim.events.capture import Capture
from rea_sim.events.recorded import Record
from rea_sim.values import pointers
from rea_sim.values.tokens import UUID

_RUN: Final = re.compile(r"[\w+-]{20,}", re.ASCII)
_CHANGE_OF_CLASS: Final = re.compile(r"(?=[A-Za-z][0-9]|[0-9][A-Za-z])")
_HARMLESS: Final = re.compile(
    r"(?:sha|hash|md5|digest|checksum|etag|fingerprint|commit|rev|revision|version|seq|avatar|icon|logo|thumbnail|nonce|policy)"
    r"[0-9]*(?:_?url)?$|(?:_id|uuid|(?-i:Id|ID))s?$|^(?:if|cf|x-amz-cf|x-b3)-|trace|^report",
    re.IGNORECASE,
)
_MOST_NAMED: Final = 8


def suspects(capture: Capture) -> list[str]:
    """Each place with a long random value that is no id, cursor, hash or stand-in, and the first entry that has it."""
    held = [(record, *place) for record in capture.timeline.records() for place in _places(record)]
    explained = {run for stand_in in capture.stand_ins for run in _RUN.findall(stand_in)}
    for _, _, name, text in held:
        if _HARMLESS.search(name) or signs.sign_of_answered(name) in (Sign.IDENTITY, Sign.PAGING):
            explained.update(_RUN.findall(text))
    found: dict[str, str] = {}
    for record, place, _, text in held:
        if place not in found and any(run not in explained and _is_unguessable(run) for run in _RUN.findall(text)):
            found[place] = f"{place} (entry {record.ordinal})"
    return [_RUN.sub(lambda run: "…" if _is_unguessable(run[0]) else run[0], place) for place in found.values()]


def warnings(capture: Capture) -> list[str]:
    places = suspects(capture)
    more = f" and {len(places) - _MOST_NAMED} more" if len(places) > _MOST_NAMED else ""
    named = ", ".join(places[:_MOST_NAMED]) + more
    return [f"values that still look like secrets, to check before you share this: {named}"] if places else []


def _places(record: Record) -> Iterator[tuple[str, str, str]]:
    """Each text of a record, after its place and its name."""
    yield "path", "", record.path
    yield from ((f"query {name}", name, value) for name, value in record.query)
    for side, headers, body in (
        ("request", record.request_headers, record.request),
        ("response", record.headers, record.response),
    ):
        yield from ((f"{side} header {name}", name, value) for name, value in headers.items())
        if body.kind == "text":
            yield f"{side} body", "", body.text
        for at, leaf in pointers.leaves(body.value):
            if type(leaf) is str and _RUN.search(leaf):
                name = next((step for step in reversed(at) if type(step) is str), "")
                yield f"{side} body {pointers.spell(pointers.generalised(at))}".rstrip(), name, leaf


def _is_unguessable(run: str) -> bool:
    rest = UUID.sub("", run)
    return looks.is_random(rest.replace("+", "")) and len(_CHANGE_OF_CLASS.findall(rest)) >= 4
