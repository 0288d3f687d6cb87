"""The recordings that answer for an entity, or a parent, that the state does not hold."""

from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.reads.views import Views
from rea_sim.model.tools import Tool
from rea_sim.model.types import Route
from rea_sim.model.views import ItemView


def _latest(survey: Survey, tool: Tool, route: Route) -> int | None:
    """A 400 may also be the answer to a bad body, so it counts only where the entity was indeed not held."""
    for record in reversed(survey.manifest.records_of(tool)):
        if survey.manifest.is_absence(record) and not (tool.writes and record.succeeded):
            values = survey.manifest.calls[record.ordinal].values
            in_path = route.key_from is not None and route.key_from < len(values)
            if not (tool.writes and in_path) or route.find(survey.before(record), values) is None:
                return record.ordinal
    return None


def _of_type(survey: Survey, views: Views, type: str) -> int | None:
    items = (view for view in views.by_tool.values() if isinstance(view, ItemView) and view.route.type == type)
    found = (_latest(survey, survey.manifest.tools[view.tool], view.route) for view in items)
    return max(
        (n for n in found if n is not None and not survey.manifest.record(n).succeeded),
        key=survey.manifest.step.__getitem__,
        default=None,
    )


def absences(survey: Survey, views: Views) -> dict[str, int]:
    found: dict[str, int | None] = {}
    for name, view in views.by_tool.items():
        if isinstance(view, ItemView):
            own = _latest(survey, survey.manifest.tools[name], view.route)
            found[name] = (
                _of_type(survey, views, view.route.type)
                if own is None and (view.field or view.route.key_field)
                else own
            )
    for name, targets in survey.targets.items():
        if targets and targets[0].address:
            own = _latest(survey, targets[0].tool, targets[0].route) if targets[0].effect != "create" else None
            found[name] = _of_type(survey, views, targets[0].route.type) if own is None else own
    return {name: ordinal for name, ordinal in found.items() if ordinal is not None}


def parents(survey: Survey, views: Views) -> dict[str, tuple[Route, int | None]]:
    """The tools whose every success had its parent held, where the capture shows what a missing parent gets."""
    found = {}
    for tool in survey.manifest.tools.values():
        route = views.parent_route(tool.template)
        outlet, targets = survey.extraction.sightings.outlets.get(tool.name), survey.targets.get(tool.name)
        own = outlet.route if outlet else targets[0].route if targets and targets[0].address else None
        if route is None or (own and (own.filters or own.type == route.type)):
            continue
        orphaned = (
            record.ordinal
            for record in survey.manifest.records_of(tool)
            if record.status == 404
            and not route.find(survey.before(record), survey.manifest.calls[record.ordinal].values)
        )
        ordinal = next(orphaned, _of_type(survey, views, route.type))
        creates = bool(targets and targets[0].effect == "create" and survey.manifest.is_repeated(tool.name))
        if (ordinal is not None or creates) and all(
            route.find(survey.before(record), survey.manifest.calls[record.ordinal].values)
            for record in survey.manifest.successes(tool)[:200]
        ):
            found[tool.name] = route, ordinal
    return found
