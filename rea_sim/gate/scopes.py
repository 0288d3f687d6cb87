"""What an unmodelled write may have changed, by where its path lies."""

from collections.abc import Iterator

from rea_sim.events.subjects import CollectionAt, DocumentAt, EntityAt, Scope, Subtree
from rea_sim.learn.observe.survey import Survey
from rea_sim.model.model import Model
from rea_sim.model.operations import Operation
from rea_sim.model.state import State
from rea_sim.model.views import DocumentView
from rea_sim.values import paths


def scopes(survey: Survey, model: Model, state: State, record: Operation) -> Iterator[Scope]:
    segments = paths.split(record.path)
    routes = {**survey.routes.collections, **{p[:-3] + "/": r for p, r in survey.routes.items.items()}}
    for pattern, route in routes.items():
        own = paths.split(pattern)
        if not paths.relates(own, segments):
            continue
        if len(segments) < len(own):
            yield Subtree(segments, record.path)
            continue
        values = (*paths.values_in(pattern, record.path), *segments[len(own) : len(own) + 1])
        collection = route.collections(state, values, model.types[route.type].spellings)[0]
        if len(segments) == len(own):
            yield CollectionAt(route.type, collection)
        elif route.key_from is not None:
            entity = route.find(state, values)
            yield EntityAt(*entity.key) if entity else CollectionAt(route.type, collection)
    yield from (EntityAt(*found.key) for found in survey.by_record.get(record.ordinal, ()))
    for target in survey.targets[survey.manifest.calls[record.ordinal].tool.name]:
        if target.document and paths.same_values(survey.manifest.calls[record.ordinal].values, target.document.values):
            yield DocumentAt(target.document.path)
    for view in model.views.values():
        if isinstance(view, DocumentView) and len(own := paths.split(view.path)) > 0 and paths.relates(own, segments):
            yield DocumentAt(view.path)
