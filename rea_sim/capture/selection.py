"""Which exchanges become records: the primary origin's calls, less pages and what the user leaves out."""

import re
from collections import Counter
from collections.abc import Sequence
from fnmatch import translate
from functools import lru_cache
from pathlib import Path
from typing import Final

from rea_sim.capture.exchanges import Exchange, origin_of
from rea_sim.errors import CaptureError
from rea_sim.model.operations import Body
from rea_sim.values import paths

_SESSION_GAP: Final = 3600


def in_order(exchanges: Sequence[Exchange]) -> list[Exchange]:
    if any(exchange.start is None for exchange in exchanges):
        return list(exchanges)
    return sorted(exchanges, key=lambda exchange: exchange.start or 0.0)


def sessions(exchanges: Sequence[Exchange]) -> dict[Exchange, int]:
    """The session of each call. An hour without a call begins the next."""
    found: dict[Exchange, int] = {}
    session, last = 0, None
    for exchange in in_order([e for e in exchanges if not e.skip]):
        session += last is not None and (exchange.start or 0) - last > _SESSION_GAP
        found[exchange], last = session, max(exchange.end or 0, last or 0)
    return found


def resolve_not_modified(exchanges: Sequence[Exchange]) -> None:
    """Turn each 304 into the 200 that its client saw."""
    latest: dict[object, Exchange] = {}
    for exchange in in_order([e for e in exchanges if e.method == "GET" and e.status in (200, 304)]):
        url = exchange.origin, exchange.path, exchange.query
        if exchange.status == 304 and not exchange.skip:
            _revalidate(exchange, latest.get(url))
        if exchange.status == 200 and (exchange.skip or exchange.response.kind != "missing"):
            latest[url] = exchange


def _revalidate(exchange: Exchange, earlier: Exchange | None) -> None:
    tag = _tag(exchange.headers.get("etag") or exchange.request_headers.get("if-none-match", ""))
    exchange.status = 200
    # Only an entity tag shows that the server vouched for this very body.
    exchange.cached = exchange.cached or not tag
    if exchange.response.kind not in ("none", "missing"):
        return
    earlier_tag = _tag(earlier.headers.get("etag", "")) if earlier else ""
    if earlier is None or (tag and earlier_tag and tag != earlier_tag):
        media_type = exchange.headers.get("content-type", "")
        exchange.response = Body("missing", media_type, text="it was a 304, and the cached copy is not in the capture")
        return
    exchange.response, exchange.skip = earlier.response, earlier.skip
    exchange.headers = earlier.headers | exchange.headers
    exchange.cached = exchange.cached or not earlier_tag


def _tag(header: str) -> str:
    return header.removeprefix("W/")


def skip_ignored(exchanges: Sequence[Exchange], patterns: Sequence[str]) -> list[str]:
    """Skip what the patterns match, and return those that matched nothing."""
    unused = dict.fromkeys(patterns)
    for pattern in patterns:
        for exchange in exchanges:
            if ignores(pattern, exchange.method, exchange.path):
                exchange.skip = exchange.skip or "ignored"
                unused.pop(pattern, None)
    return list(unused)


def ignores(pattern: str, method: str, path: str) -> bool:
    return any(_glob(pattern).match(f"{method} {spelled}") for spelled in (path, paths.decoded(path), path.rstrip("/")))


@lru_cache(maxsize=256)
def _glob(pattern: str) -> re.Pattern[str]:
    method, path = found.groups() if (found := re.fullmatch(r"([A-Za-z*]+) +(.*)", pattern)) else ("*", pattern)
    return re.compile(translate(f"{method.upper()} {path}"))


def json_responses(exchanges: Sequence[Exchange]) -> Counter[str]:
    return Counter(exchange.origin for exchange in exchanges if exchange.answers_json)


def primary_origin(exchanges: Sequence[Exchange], wanted: str | None, capture: Path) -> str:
    """The origin that the user named, or else the one with the most JSON responses."""
    answered = json_responses(exchanges)
    sent = Counter(e.origin for e in exchanges if e.request.kind == "json" and e.status and not e.skip)
    ranked = sorted({*answered, *sent}, key=lambda origin: (-answered[origin], -sent[origin], origin))
    if not ranked:
        raise _nothing_to_simulate(exchanges, capture)
    if wanted is None:
        return ranked[0]
    for origin in ranked:
        if is_origin(wanted, origin):
            return origin
    named = wanted.rpartition("@")[2]
    raise CaptureError(f"{capture} has no JSON API traffic with {named}. Choose one of: {_some(ranked)}.")


def is_origin(wanted: str, origin: str) -> bool:
    """Whether a user means this origin. They may leave out its scheme, or paste a whole URL."""
    scheme, _, rest = wanted.strip().partition("://") if "://" in wanted else (origin.partition(":")[0], "", wanted)
    return origin_of(scheme.lower(), re.split("[/?#]", rest.strip())[0].rpartition("@")[2]) == origin


def skip_all_but(origin: str, exchanges: Sequence[Exchange]) -> None:
    roots = {paths.split(e.path)[:1] for e in exchanges if e.origin == origin and e.answers_json} - {()}
    for exchange in exchanges:
        if exchange.origin.startswith("http") and exchange.origin != origin and exchange.skip != "ignored":
            exchange.skip = "other-origin"
        elif exchange.skip_outside_api and paths.split(exchange.path)[:1] not in roots:
            exchange.skip = exchange.skip or exchange.skip_outside_api


def _nothing_to_simulate(exchanges: Sequence[Exchange], capture: Path) -> CaptureError:
    way_out = "Record again while the application loads its data, and save the HAR with its content."
    if not exchanges:
        return CaptureError(f"{capture} has no entries, so there is nothing to simulate. {way_out}")
    origins = Counter(exchange.origin for exchange in exchanges if exchange.origin)
    reasons = Counter(exchange.skip or "not-json" for exchange in exchanges)
    seen = _some([origin for origin, _ in origins.most_common()]) or "none"
    skipped = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common())
    return CaptureError(
        f"{capture} has no JSON API traffic to simulate (origins: {seen}; skipped: {skipped}). {way_out}"
    )


def _some(origins: Sequence[str]) -> str:
    return ", ".join(origins[:8]) + (f" and {len(origins) - 8} more" if len(origins) > 8 else "")
