"""The recordings that answer for an entity, or a parent, that the state does not hold."""

from collections import defaultdict
from collections.abc import Iterator

from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.reads.views import Views
from rea_sim.model.absences import Unread
from rea_sim.model.lists import ListView
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.state import Key
from rea_sim.model.tools import Tool
from rea_sim.model.types import Route
from rea_sim.model.views import ItemView
from rea_sim.values import paths
from rea_sim.values.tokens import is_digits

_REFUSING = (401, 403)
_FAR = 100


def _latest(survey: Survey, tool: Tool, route: Route) -> int | None:
    """A 400 may also be the answer to a bad body, so it counts only where the entity was indeed not held."""
    for record in sorted(survey.manifest.records_of(tool), key=lambda record: (record.status == 400, -record.ordinal)):
        if survey.manifest.is_absence(record) and not (tool.writes and record.succeeded):
            values = survey.manifest.calls[record.ordinal].values
            in_path = route.key_from is not None and route.key_from < len(values)
            if not tool.writes or (
                route.find(survey.before(record), values) is None
                if in_path
                else _names_nothing_held(survey, record.ordinal)
            ):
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
    known = {name: ordinal for name, ordinal in found.items() if ordinal is not None}
    return _of_application(survey, found) | _of_endpoint(survey, found) | known


def _of_application(survey: Survey, found: dict[str, int | None]) -> dict[str, int]:
    """Where every entity that was not held got one status, so does one of a type that was never asked for."""
    manifest = survey.manifest
    shown = [manifest.record(ordinal) for ordinal in found.values() if ordinal is not None]
    plain = [record for record in shown if not record.procedure]
    if {record.status for record in plain} != {404}:
        return {}
    tersest = min(plain, key=lambda record: record.response.size)
    return {name: tersest.ordinal for name in found if not manifest.tools[name].procedure}


def _of_endpoint(survey: Survey, found: dict[str, int | None]) -> dict[str, int]:
    """The procedures of one endpoint meet a missing entity alike: reads as other reads, writes as other writes."""
    manifest = survey.manifest
    shown: dict[tuple[str, bool], list[Operation]] = defaultdict(list)
    for name, ordinal in found.items():
        if ordinal is not None and (tool := manifest.tools[name]).procedure and _names_nothing_held(survey, ordinal):
            shown[tool.endpoint, tool.writes].append(manifest.record(ordinal))
    usual = {sort: seen[0].ordinal for sort, seen in shown.items() if len({record.succeeded for record in seen}) == 1}
    sorts = ((name, (manifest.tools[name].endpoint, manifest.tools[name].writes)) for name in found)
    return {name: usual[sort] for name, sort in sorts if sort in usual}


def _names_nothing_held(survey: Survey, ordinal: int) -> bool:
    """An error is no absence unless its call named an entity that was not held."""
    targets = survey.targets.get(survey.manifest.calls[ordinal].tool.name)
    return (
        not targets or survey.parts(targets[0], survey.manifest.record(ordinal), survey.manifest.calls[ordinal]) is None
    )


def parents(survey: Survey, views: Views) -> dict[str, tuple[Route, int | None]]:
    """The tools whose every success had its parent held, where the capture shows what a missing parent gets."""
    found = {}
    for tool in survey.manifest.tools.values():
        outlet, targets = survey.extraction.sightings.outlets.get(tool.name), survey.targets.get(tool.name)
        own = outlet.route if outlet else targets[0].route if targets and targets[0].address else None
        route = views.parent_route(tool.template) or (_owner(survey, tool) if own and own.collection_from else None)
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


def _owner(survey: Survey, tool: Tool) -> Route | None:
    """The type of the entity that a path's first value names, though the path does not begin as that type's does."""
    values = {survey.manifest.calls[call.ordinal].values[:1] for call in survey.manifest.successes(tool)[:200]}
    names = {paths.decoded(value) for found in values for value in found}
    types = (type for type in survey.extraction.schema.types if "{" not in type and not any(map(is_digits, names)))
    owners = [type for type in types if names and all((type, type, name) in survey.history.versions for name in names)]
    return Route(owners[0], key_from=0) if len(owners) == 1 else None


def unread(survey: Survey, views: Views) -> dict[str, Unread]:
    """By type."""
    initial: dict[str, set[Key]] = defaultdict(set)
    for entity in survey.extraction.entities:
        initial[entity.type].add(entity.key)
    return {type: _unread(survey, views, type, initial) for type in survey.extraction.schema.types}


def _unread(survey: Survey, views: Views, type: str, initial: dict[str, set[Key]]) -> Unread:
    extraction, manifest = survey.extraction, survey.manifest
    made = {found.key for found in survey.by_type.get(type, ()) if found.target.effect == "create"}
    asked = list(_asked(survey, type))
    absent = [(key, record) for key, record in asked if manifest.is_absence(record) and record.status != 400]
    # An entity that is missing because the capture deleted it was there at first.
    removed = {write.path for write in manifest.writes if write.intent is Intent.REMOVE}
    missing = {key for key, record in absent if record.path not in removed}
    lists = [views.by_tool[outlet.tool.name] for outlet in extraction.schema.types[type]]
    extents = {*survey.whole.extents[type], *(e for view in lists if isinstance(view, ListView) for e in view.whole)}
    whole = {collection for collection, conditions in extents if not conditions}
    # What a whole initial list lacked was made later, if only by a write that is not modelled.
    listed = {seen[0].key[1] for n in survey.whole.ordinals if (seen := extraction.sightings.by_record.get(n))}
    sighted = {sighting.key for sighting in extraction.sightings.by_type[type]}
    named = {key for key, record in asked if record.succeeded and not manifest.is_absence(record)}
    named |= {key for key, record in absent if record.path in removed}
    shown = {key for key in (sighted | named) - initial[type] - made if key[1] not in listed & whole}
    refused = {
        (manifest.calls[record.ordinal].tool.name, *key[1:]): record.ordinal
        for key, record in asked
        if record.status in _REFUSING and not manifest.is_absence(record)
    }
    first = extraction.schema.types[type][0]
    parent = views.parent_route(f"{type}/{{id}}") if "{" in type else None
    return Unread(
        shown=frozenset({key[1:] for key in shown} | {refusal[1:] for refusal in refused}),
        settled=frozenset(key[1:] for key in initial[type] | made | missing),
        whole=frozenset(whole),
        parents=frozenset(key[2] for key in initial[parent.type]) if parent and parent.type != type else None,
        ceiling=_ceiling(initial[type] | shown, made | missing),
        is_implicit=first.is_keyless and not paths.is_parameter(first.tool.segments[-1]),
        refusals=refused,
    )


def _asked(survey: Survey, type: str) -> Iterator[tuple[Key, Operation]]:
    """The calls that named one entity of a type, with its key."""
    manifest = survey.manifest
    routes = [(outlet.tool, outlet.route) for outlet in survey.extraction.schema.types[type] if outlet.kind != "list"]
    targets = dict.fromkeys(found.target for found in survey.by_type.get(type, ()))
    routes += [(target.tool, target.route) for target in targets if target.effect != "create"]
    for tool, route in routes:
        for record in manifest.records_of(tool) if route.key_from is not None and not route.key_field else ():
            values = route.values(manifest.calls[record.ordinal])
            if len(values) > (route.key_from or 0) and all(values) and not (route.also_by and record.succeeded):
                yield route.key(values), record


def _ceiling(held: set[Key], free: set[Key]) -> int | None:
    """Ids are given out in order, so one that was free, and is above all that were held, is above the rest too."""
    numbers = [[int(key[2]) for key in keys if is_digits(key[2]) and len(key[2]) < 20] for keys in (held, free)]
    highest = max(numbers[0], default=-1)
    above = [number for number in numbers[1] if number > highest]
    # With nothing to go by, an id far past any that was seen is taken for one that was made up.
    return min([*above, *([_FAR * (highest + 1)] if highest >= 0 else [])], default=None)
