"""A capture stored as its scrubbed events: gzip over JSON lines, a header and then one line for each event."""

import gzip
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Final

from attrs import evolve

from rea_sim.capture import limits, selection
from rea_sim.capture.evidence import evidence_id
from rea_sim.capture.sources import Source
from rea_sim.errors import CaptureError
from rea_sim.events.capture import Capture
from rea_sim.events.recorded import ReadRecorded, Record, Recorded, RecordSkipped, WriteRecorded
from rea_sim.events.timeline import Timeline
from rea_sim.model.operations import Body
from rea_sim.model.options import Options
from rea_sim.values.json import Json, dumps, parse

if TYPE_CHECKING:
    from cattrs import Converter

VERSION: Final = 1
MARK: Final = b'{"rea_sim_capture":'

_EVENTS: Final[dict[str, type[Recorded]]] = {"read": ReadRecorded, "write": WriteRecorded, "skipped": RecordSkipped}
_KINDS: Final = {event: kind for kind, event in _EVENTS.items()}


def write_capture(capture: Capture, path: str | Path) -> None:
    """Write a file that `read_capture` opens to the same capture. A failed write leaves `path` as it was."""
    unstructure = _converter().unstructure
    header = {
        "rea_sim_capture": VERSION,
        "origin": capture.origin,
        "evidence_id": capture.evidence_id,
        "options": unstructure(capture.options),
        "replaced": capture.replaced,
        "warnings": capture.warnings,
        "stand_ins": sorted(capture.stand_ins),
    }
    partial = Path(f"{path}.{os.getpid()}.partial")
    try:
        # Without a name or a time in the gzip header, equal captures give equal files.
        with partial.open("wb") as file, gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
            packed.write(dumps(header) + b"\n")
            for event in capture.timeline:
                packed.write(dumps([_KINDS[type(event)], unstructure(event)]) + b"\n")
        partial.replace(path)
    except OSError as error:
        raise CaptureError(f"{path} cannot be written ({error.strerror}). Choose another place.") from None
    finally:
        if os.path.exists(partial):
            partial.unlink()


def read_stored(source: Source, options: Options) -> Capture:
    try:
        capture = _capture(source)
    except CaptureError:
        raise
    except Exception:  # Whatever a line of the wrong shape makes cattrs or the hash raise.
        capture = None
    if capture is None:
        raise CaptureError(f"{source.path} is a stored capture that was damaged or edited. Export it again.")
    return capture if options in (Options(), capture.options) else _corrected(capture, options, source.path)


def _capture(source: Source) -> Capture | None:
    lines = map(parse, _lines(source))
    header, structure = next(lines), _converter().structure
    if header["rea_sim_capture"] != VERSION:
        raise CaptureError(f"{source.path} was stored by another version of rea-sim. Upgrade, or export it again.")
    events: list[Recorded] = []
    for kind, fields in lines:
        events.append(structure(fields, _EVENTS[kind]))
        if len(events) > limits.ENTRIES:
            raise CaptureError(f"{source.path} has more than {limits.ENTRIES:,} entries. Export a shorter session.")
    timeline, origin, options = Timeline(events), str(header["origin"]), structure(header["options"], Options)
    if not any(evidence_id(timeline, origin, options, plus) == header["evidence_id"] for plus in (b"+", b"")):
        return None
    replaced, warnings = (tuple(map(str, header[name])) for name in ("replaced", "warnings"))
    stand_ins = frozenset(map(str, header.get("stand_ins", ())))
    return Capture(timeline, origin, header["evidence_id"], options, replaced, warnings, stand_ins=stand_ins)


def _corrected(capture: Capture, given: Options, path: Path) -> Capture:
    """The capture with more corrections. Other origins and replaced values are gone for good."""
    stored = capture.options
    if given.origin and not selection.is_origin(given.origin, capture.origin):
        raise CaptureError(f"{path} holds only {capture.origin}. Read the original HAR to choose another origin.")
    if not set(given.keep) <= set(stored.keep):
        raise CaptureError(f"{path} had its secrets replaced when it was stored. Read the original HAR to keep one.")
    options = evolve(
        stored,
        templates=tuple(dict.fromkeys(given.templates + stored.templates)),
        identity=stored.identity | given.identity,
        volatile=stored.volatile | given.volatile,
        names=stored.names | given.names,
        descriptions=stored.descriptions | given.descriptions,
        ignore=tuple(dict.fromkeys(stored.ignore + given.ignore)),
    )
    timeline = Timeline(_unless_ignored(event, capture.origin, given) for event in capture.timeline)
    if not timeline.records():
        raise CaptureError(f"The ignore patterns leave nothing of {path} to simulate. Narrow them.")
    return evolve(
        capture, timeline=timeline, options=options, evidence_id=evidence_id(timeline, capture.origin, options)
    )


def _unless_ignored(event: Recorded, origin: str, options: Options) -> Recorded:
    if isinstance(event, Record) and any(selection.ignores(p, event.method, event.path) for p in options.ignore):
        return RecordSkipped(event.ordinal, event.start, event.end, "ignored", event.method, origin + event.path)
    return event


def _lines(source: Source) -> Iterator[str]:
    pieces: list[str] = []
    while text := source.read(limits.MIB):
        *ended, rest = text.split("\n")
        for piece in ended:
            yield "".join((*pieces, piece))
            pieces.clear()
        pieces.append(rest)
    if any(pieces):
        yield "".join(pieces)


@cache
def _converter() -> "Converter":
    from cattrs import Converter
    from cattrs.gen import make_dict_unstructure_fn, override

    def untouched(value: Json) -> Json:
        return value

    converter = Converter(omit_if_default=True, detailed_validation=False)
    value = override(omit_if_default=True, unstruct_hook=untouched)
    converter.register_unstructure_hook(
        Body, make_dict_unstructure_fn(Body, converter, _cattrs_omit_if_default=True, value=value)
    )
    return converter
