"""What an unmodelled write may have changed, by where its path lies."""

from collections.abc import Iterator

from rea_sim.events.findings import ScopeTainted, WriteUnmodelled
from rea_sim.events.log import Event
from rea_sim.learn.observe.survey import Survey
from rea_sim.model.model import Model
from rea_sim.model.operations import Operation
from rea_sim.model.state import State
from rea_sim.model.views import DocumentView
from rea_sim.values import paths


def unmodelled(
    survey: Survey, model: Model, state: State, record: Operation, why: str, may_create: bool = True
) -> Iterator[Event]:
    yield WriteUnmodelled(record.ordinal, survey.manifest.calls[record.ordinal].tool.name, why, may_create)
    scopes = dict.fromkeys(_scopes(survey, model, state, record))
    yield from (ScopeTainted(record.ordinal, scope, subject) for scope, subject in scopes)


def _scopes(survey: Survey, model: Model, state: State, record: Operation) -> Iterator[tuple[str, tuple[str, ...]]]:
    segments = paths.split(record.path)
    routes = {**survey.routes.collections, **{p[:-3] + "/": r for p, r in survey.routes.items.items()}}
    for pattern, route in routes.items():
        own = paths.split(pattern)
        if not paths.relates(own, segments):
            continue
        if len(segments) < len(own):
            yield "subtree", (record.path,)
            continue
        values = (*paths.values_in(pattern, record.path), *segments[len(own) : len(own) + 1])
        collection = route.collections(state, values, model.types[route.type].spellings)[0]
        if len(segments) == len(own):
            yield "collection", (route.type, collection)
        elif route.key_from is not None:
            entity = route.find(state, values)
            yield ("entity", entity.key) if entity else ("entities", (route.type, collection))
    for target in survey.targets[survey.manifest.calls[record.ordinal].tool.name]:
        for found in survey.by_record.get(record.ordinal, ()) if target.address else ():
            yield "entity", found.key
    for view in model.views.values():
        if isinstance(view, DocumentView) and len(own := paths.split(view.path)) > 0 and paths.relates(own, segments):
            yield "document", (view.path,)
