"""From a path to a capture."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Final

from attrs import evolve

from rea_sim.capture import browsers, headers, limits, origins, selection, sources, stored
from rea_sim.capture.evidence import evidence_id
from rea_sim.capture.exchanges import WRITE_METHODS, Exchange, exchange_of
from rea_sim.capture.secrets import Secrets
from rea_sim.capture.site import SiteFiles
from rea_sim.capture.stream import entries_of
from rea_sim.errors import CaptureError
from rea_sim.events.capture import Capture
from rea_sim.events.recorded import ReadRecorded, Recorded, RecordSkipped, WriteRecorded
from rea_sim.events.timeline import Timeline
from rea_sim.model.options import Options
from rea_sim.values.collector import collector_paused
from rea_sim.values.text import printable

_NO_OPTIONS: Final = Options()


@collector_paused()
def read_capture(
    path: str | Path,
    options: Options = _NO_OPTIONS,
    progress: Callable[[float], None] | None = None,
    *,
    series: str = "",
    site: bool = False,
) -> Capture:
    """Read a HAR, a folder of HARs or a stored capture. `progress` is told the share read, up to 1.

    `series` is as for `Secrets`. With `site`, the front end's pages and files are kept too.
    """
    try:
        secrets = Secrets(options.keep, series=series)
        capture = _read(Path(path), options, progress or (lambda share: None), secrets, SiteFiles() if site else None)
    except CaptureError as error:
        raise CaptureError(printable(str(error))) from None
    if progress:
        progress(1.0)
    return capture


def _read(
    path: Path, options: Options, progress: Callable[[float], None], secrets: Secrets, site: SiteFiles | None
) -> Capture:
    files = sources.files_of(path)
    exchanges: list[Exchange] = []
    warnings = sources.passed_over(path, files)
    done, total, held = 0, sum(files.values()) + 1, 0
    for file, size in files.items():
        with sources.opened(file) as source:
            if len(files) == 1 and source.starts_with(stored.MARK):
                return stored.read_stored(source, options)
            for entry in entries_of(source):
                exchange = exchange_of(len(exchanges), entry, source.attachments)
                exchanges.append(exchange)
                held += exchange.request.size + exchange.response.size
                held += site.offer(exchange, entry, source.attachments) if site else 0
                _check_limits(path, len(exchanges), held)
                if len(exchanges) % 64 == 0:
                    progress(min((done + source.position()) / total, 1.0))
            if source.misencoded:
                warnings.append(f"{file.name} has bytes that are not UTF-8; they were read as Windows-1252.")
        done += size
    return _capture(path, exchanges, options, warnings, secrets, site)


def _check_limits(path: Path, entries: int, held: int) -> None:
    if entries > limits.ENTRIES:
        raise CaptureError(f"{path} has more than {limits.ENTRIES:,} entries. Export a shorter session.")
    if held > limits.INFLATED_BYTES:
        raise CaptureError(
            f"{path} has over {limits.spell(limits.INFLATED_BYTES)} of bodies. Export a shorter session."
        )


def _capture(
    path: Path,
    exchanges: list[Exchange],
    options: Options,
    warnings: list[str],
    secrets: Secrets,
    site: SiteFiles | None,
) -> Capture:
    browsers.join_relayed(exchanges)
    browsers.mark_cached(exchanges)
    selection.resolve_not_modified(exchanges)
    for pattern in selection.skip_ignored(exchanges, options.ignore):
        warnings.append(f"The ignore pattern {pattern!r} matches no entry.")
    origin = selection.primary_origin(exchanges, options.origin, path)
    moves = list(origins.moves_to(origin, exchanges)) if options.origin is None else []
    for move in moves:
        origins.make(move, origin, exchanges)
        warnings.append(f"Simulating {move.origin} as part of {move.to}; --origin chooses one origin alone.")
    others = [other for other, _ in selection.json_responses(exchanges).most_common(4) if other != origin]
    if others and options.origin is None:
        warnings.append(f"Simulating {origin}. JSON also came from {', '.join(others)}; --origin chooses another.")
    selection.skip_all_but(origin, exchanges)
    secrets.scrub(exchanges)
    timed = all(exchange.start is not None for exchange in exchanges if not exchange.skip)
    sessions = selection.sessions(exchanges) if timed else {}
    timeline = Timeline(_event(exchange, timed, sessions.get(exchange, 0)) for exchange in exchanges)
    options = evolve(options, origin=options.origin and origin)
    said = tuple(map(printable, (*warnings, *_losses(exchanges))))
    replaced = tuple(map(printable, secrets.replaced))
    evidence, stand_ins = evidence_id(timeline, origin, options), secrets.stand_ins
    assets = site.assets(origin, moves, secrets) if site else {}
    return Capture(timeline, origin, evidence, options, replaced, said, assets, stand_ins)


def _event(exchange: Exchange, timed: bool, session: int) -> Recorded:
    start, end = (exchange.start, exchange.end) if timed else (None, None)
    if exchange.skip:
        # Another service may keep a credential in its path, where nothing gives it away.
        url = exchange.origin + ("" if exchange.skip == "other-origin" else exchange.path)
        return RecordSkipped(exchange.ordinal, start, end, exchange.skip, exchange.method, url)
    return (WriteRecorded if exchange.method in WRITE_METHODS else ReadRecorded)(
        ordinal=exchange.ordinal,
        start=start,
        end=end,
        method=exchange.method,
        path=exchange.path,
        query=exchange.query,
        request=exchange.request,
        status=exchange.status,
        headers=headers.of_answer(exchange.headers),
        response=exchange.response,
        cached=exchange.cached,
        request_headers=exchange.request_headers,
        issued=exchange.issued,
        receiving=exchange.receiving if timed else 0.0,
        session=session,
    )


def _losses(exchanges: Sequence[Exchange]) -> Iterator[str]:
    """One warning for each cause, with the entries that it touched."""
    touched: dict[str, list[Exchange]] = defaultdict(list)
    for exchange in exchanges:
        if exchange.skip == "no-response" and exchange.method in WRITE_METHODS:
            touched["A write has no response at all and was skipped"].append(exchange)
        if exchange.skip:
            continue
        if exchange.start is None:
            touched["A start time is missing, so file order is used and clocks are unknown"].append(exchange)
        for side, body in ("request", exchange.request), ("response", exchange.response):
            if body.kind == "missing":
                touched[f"The {side} body is unknown, because {body.text}"].append(exchange)
    for cause, (first, *rest) in touched.items():
        more = f" and {len(rest)} more" if rest else ""
        yield f"{cause}: entry {first.ordinal} ({first.method} {first.path[:120]}){more}."
