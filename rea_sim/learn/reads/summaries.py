"""Reads that sum a type up without listing it: a count, or the values that its entities hold."""

from collections.abc import Iterator, Mapping

from attrs import evolve

from rea_sim.errors import Refused
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.reads.lists import latest_lines, source_at
from rea_sim.learn.reads.pages import learn_places
from rea_sim.model.lists import Line, ListView
from rea_sim.model.operations import Operation
from rea_sim.model.queries.query import Page, Query
from rea_sim.model.queries.roles import Filter, Role
from rea_sim.model.queries.syntax import Name, arguments
from rea_sim.model.rules.unknowns import Assumed
from rea_sim.model.tools import Tool
from rea_sim.model.types import Route
from rea_sim.model.views import View
from rea_sim.values import paths
from rea_sim.values.json import as_text

_SAMPLE = 32
_MOST_LISTS = 12
"""How many lists one read is tried against. The bound keeps learning linear in the routes."""
_LONGEST_ANSWER = 4096
"""In characters. Anything longer is no summary."""


def summary_views(survey: Survey, views: Mapping[str, View]) -> dict[str, View]:
    """They are served once one of them has been seen to follow a write."""
    lists = [view for view in views.values() if isinstance(view, ListView) and view.whole]
    found: dict[str, View] = {}
    written = {target.document.tool for targets in survey.targets.values() for target in targets if target.document}
    moved = False
    for name, unlisted in survey.extraction.unlisted.items():
        tool = survey.manifest.tools[name]
        records = _between_writes(survey, tool)[:_SAMPLE]
        if not (unlisted.initial and records) or name in written:
            continue
        moves = len({as_text(record.response.value) for record in records}) > 1
        for listed in _nearest(tool, [listed for listed in lists if _may_sum_up(tool, listed, moves)]):
            if view := _summary(survey, tool, listed, records, unlisted.initial):
                found[name], moved = view, moved or moves
                break
    return found if moved else {}


def _between_writes(survey: Survey, tool: Tool) -> list[Operation]:
    """The usable recordings during which no write was running."""
    usable = (record for record in survey.manifest.successes(tool) if record.response.usable)
    return [record for record in usable if survey.manifest.epoch(record) is not None]


def _may_sum_up(tool: Tool, listed: ListView, moves: bool) -> bool:
    """A read just below a list's path may. One elsewhere must move, and neither path may take a value."""
    if listed.route.filters or listed.route.parent_template:
        return False
    below = paths.pattern(paths.join(tool.segments[:-1])) == paths.pattern(listed.route.type)
    return below or (moves and not tool.parameters and not listed.route.collection_from)


def _nearest(tool: Tool, lists: list[ListView]) -> list[ListView]:
    """By how much of their paths they share with the read."""
    near = sorted(lists, key=lambda listed: -paths.verbatim_count(tool.segments, paths.split(listed.route.type)))
    return near[:_MOST_LISTS]


def _summary(
    survey: Survey, tool: Tool, listed: ListView, records: list[Operation], initial: list[Operation]
) -> ListView | None:
    if len(as_text(records[0].response.value)) > _LONGEST_ANSWER:
        return None
    query = evolve(listed.query, limit=None, roles={**_constants(survey, records), **listed.query.roles})
    paged = list(_pages(survey, query, listed.route, records))
    places = learn_places(paged, None) if paged else {}
    explained = not any(isinstance(part, Assumed) for rule in places.values() for part in rule.walk())
    if not places or not explained or not (lines := tuple(_lines(survey, query, initial))):
        return None
    return evolve(
        listed, tool=tool.name, pointer=None, lines=lines, query=query, places=tuple(places.items()), omitted=()
    )


def _constants(survey: Survey, records: list[Operation]) -> dict[Name, Role]:
    """A flag that every call sends is what asks for the summary."""
    calls = [survey.manifest.calls[record.ordinal] for record in records]
    first, *rest = (arguments(call.query, call.body) for call in calls)
    always = (name for name, value in first.items() if value is True and all(each.get(name) is True for each in rest))
    return {name: Filter((), (("true", ()),)) for name in always}


def _pages(survey: Survey, query: Query, route: Route, records: list[Operation]) -> Iterator[tuple[Operation, Page]]:
    """What the list would have selected at each recording, where the query can tell."""
    for record in records:
        call = survey.manifest.calls[record.ordinal]
        try:
            source = source_at(survey.settled(record), route, call.values)
            page = query.page(source, query.request(arguments(call.query, call.body), source))
        except Refused:
            continue
        yield record, page


def _lines(survey: Survey, query: Query, initial: list[Operation]) -> Iterator[Line]:
    for record in latest_lines(survey, initial):
        call = survey.manifest.calls[record.ordinal]
        given = arguments(call.query, call.body)
        if query.covers(given):
            yield Line(record.ordinal, call.values, given, (), record.response.value)
