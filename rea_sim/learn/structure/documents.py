"""Reads that show no entities: documents, and the reasons for which the others are only replayed."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rea_sim.learn.structure.drift import line_of
from rea_sim.learn.structure.envelopes import per_response_members, without
from rea_sim.learn.structure.initial import first_write_under
from rea_sim.learn.structure.manifest import Manifest
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.tools import Tool
from rea_sim.model.views import DocumentView, RecordedView, query_key
from rea_sim.values import paths, words
from rea_sim.values.json import ABSENT, as_text, dumps, equal
from rea_sim.values.pointers import Pointer, at

BODY_LIMIT = 256 << 10


class Unlisted(NamedTuple):
    view: DocumentView | RecordedView
    initial: list[Operation]
    spoilers: frozenset[str] = frozenset()


def unlisted_view(manifest: Manifest, tool: Tool, elsewhere: Iterable[Pointer]) -> Unlisted:
    """`elsewhere` holds the places that the application's other answers mint anew each time."""
    bound = first_write_under(manifest, [tool.template]) or _first_write_named_for(manifest, tool)
    initial = [record for record in manifest.successes(tool) if bound is None or manifest.precedes(record, bound)]
    usable = [record for record in manifest.successes(tool) if record.response.usable]
    known = (place for place in elsewhere if usable and at(usable[0].response.value, place) is not ABSENT)
    minted = tuple(dict.fromkeys([*per_response_members(manifest, usable, None), *known]))
    reason = _recorded_reason(tool, initial)
    if suspects := _changing_writes(manifest, initial, minted):  # Nothing here would keep the value true.
        initial = [record for record in initial if not manifest.precedes(suspects[0], record)]
        spoilers = frozenset(manifest.calls[write.ordinal].tool.name for write in suspects)
        return Unlisted(RecordedView(tool.name, reason or "fields-differ"), initial, spoilers)
    if reason:
        return Unlisted(RecordedView(tool.name, reason), initial)
    initial = [record for record in initial if record.response.usable]
    latest = initial[-1]
    call = manifest.calls[latest.ordinal]
    view = DocumentView(tool.name, latest.path, call.values, query_key(call.query), latest.ordinal, minted, call.body)
    return Unlisted(view, initial)


def _first_write_named_for(manifest: Manifest, tool: Tool) -> Operation | None:
    """A procedure lies under no path, but the writes of what it reads bear its name."""
    nouns = words.nouns([tool.procedure])
    return next((write for write in manifest.writes if nouns and nouns == words.nouns([write.procedure])), None)


def _recorded_reason(tool: Tool, initial: list[Operation]) -> str | None:
    if tool.intent is not Intent.READ:
        return "query-body" if tool.intent is Intent.SUBMIT else "method-replay"
    if not initial:
        return "no-init-recording"
    usable = [record for record in initial if record.response.usable]
    if not usable:
        return "body-unusable"
    if tool.segments and paths.is_parameter(tool.segments[-1]):
        return "no-identity"
    if len({paths.split(record.path) for record in initial}) > 1:
        return "path-varies"
    if len({(query_key(record.query), as_text(record.request.value or {})) for record in initial}) > 1:
        return "query-varies"
    return "rendered-oversize" if len(dumps(usable[-1].response.value)) > BODY_LIMIT else None


def _changing_writes(manifest: Manifest, reads: list[Operation], minted: tuple[Pointer, ...]) -> Sequence[Operation]:
    """The writes between the first two recordings of one request line that differ."""
    last: dict[object, Operation] = {}
    for later in (read for read in reads if read.response.usable):
        line = line_of(manifest.calls[later.ordinal])
        earlier, last[line] = last.get(line, later), later
        between = manifest.writes[manifest.writes_before(earlier) : manifest.writes_before(later)]
        if between and not equal(without(earlier.response.value, minted), without(later.response.value, minted)):
            return between
    return ()
