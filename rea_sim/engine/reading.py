"""Answers to reads: from the state where a view allows, else from a recording."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from rea_sim.engine.replay import recorded_answer, replay
from rea_sim.engine.restating import restated
from rea_sim.errors import Refused
from rea_sim.model.addresses import NotHeld
from rea_sim.model.lists import ListView
from rea_sim.model.model import Model
from rea_sim.model.state import Entity, Key, State
from rea_sim.model.tools import Answer, Call
from rea_sim.model.views import DocumentView, ItemView, RecordedView
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Json, Object, show

Reader: TypeAlias = Callable[[State, Call], Answer]


def state_answer(model: Model, ordinal: int, body: Json, state: Object, exact: bool = True) -> Answer:
    """A rendered body, with the status and content type of a recording."""
    record = model.records[ordinal]
    response = record.response
    return Answer(record.status, response.media_type, body, state, ordinal, exact, "json", (), response.prefix)


def provenance(view: str, entity: Entity) -> Object:
    key = entity.key
    return {"source": "state", "view": view, "type": key[0], "collection": key[1], "id": key[2]}


def absence(model: Model, call: Call, error: NotHeld) -> Answer:
    """What the application answered for an entity that it did not hold."""
    if refusal := _unread(model, call, error.key):
        return refusal
    if (ordinal := model.absences.get(call.tool.name)) is None:
        raise error
    record = model.records[ordinal]
    answer = restated(model, ordinal, call, {"source": "state", "view": "missing"}, error.key[2])
    answer.exact_match = record.method == call.tool.method and paths.split(record.path) == paths.split(call.path)
    return answer


def _unread(model: Model, call: Call, key: Key) -> Answer | None:
    """The application's own refusal to show an entity. Raises Refused for one that may exist unread."""
    if (unread := model.unread.get(key[0])) is None:
        return None
    if (ordinal := unread.refusals.get((call.tool.name, *key[1:]))) is not None:
        return recorded_answer(model.records[ordinal], {"source": "state", "view": "missing"})
    if unread.may_exist(key):
        why = f"the capture does not show the {key[0]} entity {show(key[2])} as it began, nor that there is none"
        raise Refused(f"{why}; record a read of it, or of its whole list, before any write", "not_found")
    return None


def missing_parent(model: Model, state: State, call: Call) -> Answer | None:
    route, ordinal = model.parents[call.tool.name]
    if route.find(state, call.values):
        return None
    _unread(model, call, route.key(call.values))
    why = f"the state holds no {route.type} entity at this path"
    if ordinal is None:
        raise Refused(f"{why}, and the capture does not show what that is answered", "not_found")
    origin: Object = {"source": "inferred", "guard": "missing-parent", "why": why}
    return restated(model, ordinal, call, origin, route.key(call.values)[2])


def reader(model: Model, tool: str) -> Reader:
    view = model.views[tool]
    if isinstance(view, ItemView):
        return _item_reader(model, view)
    if isinstance(view, RecordedView):
        return lambda state, call: replay(model, call, view.reason)
    return partial(_list, model, view) if isinstance(view, ListView) else partial(_document, model, view)


def _item_reader(model: Model, view: ItemView) -> Reader:
    def read(state: State, call: Call) -> Answer:
        if (entity := view.find(state, call)) is None:
            if not all(view.route.values(call)) or (view.look(call) is None and view.route.arguments):
                return replay(model, call, "unchecked-line")
            return absence(model, call, NotHeld(view.route.type, view.key(call)[2], view.key(call)[1]))
        if (look := view.look(call)) is None:
            return replay(model, call, "unchecked-line")
        exact = look.ordinal in entity.cited
        return state_answer(model, look.ordinal, view.body(entity, look), provenance("item", entity), exact)

    return read


def _list(model: Model, view: ListView, state: State, call: Call) -> Answer:
    if (listing := view.listing(state, call)) is None or (source := listing.page.source) is None:
        return replay(model, call, "unchecked-line")
    body, headers = view.render(listing)
    origin = {"source": "state", "view": "list", "type": source.type, "collection": source.collection}
    if not listing.evaluated:
        origin["membership"] = "recorded"
    answer = state_answer(model, listing.line.ordinal, body, origin, listing.exact)
    answer.headers = tuple(headers.items())
    answer.listed = tuple([entity.key for entity in listing.page.entities]) if view.pointer is not None else ()
    return answer


def _document(model: Model, view: DocumentView, state: State, call: Call) -> Answer:
    if not view.answers(call):
        return replay(model, call, "unchecked-line")
    if (value := state.document(view.path)) is ABSENT:
        raise NotHeld("document", view.path)
    origin = {"source": "state", "view": "document", "path": view.path}
    return state_answer(model, view.ordinal, value, origin, bool(call.query) or not view.query)
