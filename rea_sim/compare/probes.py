"""Probes: other recordings of the application, made from the capture's initial state."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, urlencode

from attrs import evolve, frozen

from rea_sim.capture import read_capture
from rea_sim.errors import CaptureError
from rea_sim.events.capture import Capture
from rea_sim.events.recorded import Record

SERIES = "probe "
"""A client knows the real password and never the capture's stand-in for it, so a probe must not hit on that."""
_SECRET_PLACE = re.compile(r"response body(?: (/.*?))? \([A-Z]")


@frozen
class Probe:
    name: str
    origin: str
    steps: Sequence[Record]
    secret_places: frozenset[str] = frozenset()
    """Pointers at which answers hold stand-ins. Each file draws its own, so they cannot equal the capture's."""
    warnings: tuple[str, ...] = ()


def read_probe(path: Path, capture: Capture) -> Probe:
    """A probe's calls to the capture's origins or, if it has none, to its own main one."""
    read = read_capture(path, evolve(capture.options, origin=None), series=SERIES)
    if read.origin != capture.origin or capture.options.origin:
        with suppress(CaptureError):
            read = read_capture(path, evolve(capture.options, origin=capture.origin), series=SERIES)
    return Probe(str(path), read.origin, read.timeline.records(), secret_places(read.replaced), read.warnings)


def secret_places(replaced: Iterable[str]) -> frozenset[str]:
    return frozenset(found[1] or "" for place in replaced if (found := _SECRET_PLACE.match(place)))


def target_of(path: str, query: Sequence[tuple[str, str]]) -> str:
    return f"{path}?{urlencode(query, safe=':,/', quote_via=quote, errors='replace')}" if query else path
