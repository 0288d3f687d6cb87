"""Reads that sum a type up without listing it: a count, or the values that its entities hold."""

from collections.abc import Mapping

from attrs import evolve

from rea_sim.events.recorded import Record
from rea_sim.learn.reads.listing import latest_lines, source_at
from rea_sim.learn.reads.paging import learn_places
from rea_sim.learn.survey import Survey
from rea_sim.model.queries.conditions import Undecided
from rea_sim.model.queries.query import Page
from rea_sim.model.queries.syntax import arguments
from rea_sim.model.tools import Tool
from rea_sim.model.views import Line, ListView, View
from rea_sim.values import paths
from rea_sim.values.json import as_text

_SAMPLE = 32


def summary_views(survey: Survey, views: Mapping[str, View], origin: str) -> dict[str, View]:
    """They are served once one of them has been seen to follow a write."""
    lists = [view for view in views.values() if isinstance(view, ListView) and view.whole]
    found: dict[str, View] = {}
    moved = False
    for name, unlisted in survey.extraction.unlisted.items():
        tool = survey.manifest.tools[name]
        records = [
            r for r in survey.manifest.successes(tool) if r.response.usable and survey.manifest.epoch(r) is not None
        ]
        moves = len({as_text(record.response.value) for record in records[:_SAMPLE]}) > 1
        for listed in lists if unlisted.initial and records else ():
            below = paths.pattern(paths.join(tool.segments[:-1])) == paths.pattern(listed.route.type)
            if (below or (moves and not tool.parameters and not listed.route.collection_from)) and (
                view := _summary(survey, tool, listed, records[:_SAMPLE], unlisted.initial, origin)
            ):
                found[name], moved = view, moved or moves
                break
    return found if moved else {}


def _summary(
    survey: Survey, tool: Tool, listed: ListView, records: list[Record], initial: list[Record], origin: str
) -> ListView | None:
    if listed.route.filters or listed.route.parent_template or len(as_text(records[0].response.value)) > 4096:
        return None
    query = evolve(listed.query, limit=None)
    paged: list[tuple[Record, Page]] = []
    for record in records:
        call = survey.manifest.calls[record.ordinal]
        try:
            request = query.request(arguments(call.query, call.body))
            paged.append((record, query.page(source_at(survey.settled(record), listed.route, call.values), request)))
        except Undecided:
            continue
    places, portable = learn_places(paged, None, query, origin, ()) if paged else ((), False)
    if not places or not portable:
        return None
    lines = tuple(
        Line(r.ordinal, call.values, arguments(call.query, call.body), (), r.response.value)
        for r in latest_lines(survey, initial)
        if query.covers(arguments((call := survey.manifest.calls[r.ordinal]).query, call.body))
    )
    return (
        ListView(tool.name, listed.route, None, listed.shapes, lines, query, listed.whole, places=places)
        if lines
        else None
    )
