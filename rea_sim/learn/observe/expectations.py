"""Expectations: what a write's path and protocol suggest that it does, which one call is enough to try."""

from collections.abc import Sequence

from attrs import evolve

from rea_sim.learn.observe.candidates import with_source
from rea_sim.learn.observe.explanations import CREATED, Explanation
from rea_sim.learn.observe.routes import Passage, Routes
from rea_sim.learn.structure.extraction import Extraction
from rea_sim.learn.structure.places import answer_places
from rea_sim.model.addresses import ByKey
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.slots import Elements, Slot
from rea_sim.model.tools import Tool
from rea_sim.model.types import Route
from rea_sim.values import paths, words
from rea_sim.values.json import as_text, is_key, kind
from rea_sim.values.pointers import EACH, Pointer


def expectation(extraction: Extraction, routes: Routes, tool: Tool, calls: Sequence[Operation]) -> Explanation | None:
    effect = "delete" if tool.intent is Intent.REMOVE else "update"
    collection, item = (next(iter(along(tool)), None) for along in (routes.collections_along, routes.items_along))
    if tool.intent is Intent.SUBMIT and (route := routes.collections.get(paths.pattern(tool.template))):
        return Explanation("create", ByKey(route, creates=True), expected=True)
    if collection and is_plain_bulk(tool, collection):
        address = _listing(tool, collection.route, extraction.schema.id_field(collection.route.type), calls)
        effect = "delete" if collection.rest else effect
        # One bare array of ids says nothing of what an update does to them.
        if address and (effect == "delete" or address.route.arguments[0].pointer != (EACH,)):
            return Explanation(effect, address, expected=True)
    elif route := _deleted_by_word(tool, collection, item):
        return Explanation("delete", ByKey(route), expected=True)
    elif item and not item.rest:
        return Explanation(effect, ByKey(item.route), expected=True)
    elif item and (_is_read_alone(extraction, item) or _is_action(extraction, tool, item, calls)):
        return Explanation("update", ByKey(item.route), expected=True)
    return None


def is_plain_bulk(tool: Tool, collection: Passage) -> bool:
    """Whether a tool changes or removes a collection, or is sent to it with a word for deleting."""
    if tool.intent is not Intent.SUBMIT:
        return not collection.rest
    return len(collection.rest) == 1 and collection.rest[0] in words.DELETE_WORDS


def _deleted_by_word(tool: Tool, collection: Passage | None, item: Passage | None) -> Route | None:
    """The entity that a path names just after a word for deleting, or just before one."""
    if item and len(item.rest) == 1 and item.rest[0] in words.DELETE_WORDS:
        return item.route
    if (
        collection
        and len(rest := collection.rest) == 2
        and rest[0] in words.DELETE_WORDS
        and paths.is_parameter(rest[1])
    ):
        return evolve(collection.route, key_from=len(tool.parameters) - 1)
    return None


def _listing(tool: Tool, route: Route, identity: str, calls: Sequence[Operation]) -> ByKey | None:
    """The address of calls whose bodies all have one array, of ids or of objects that carry them."""
    ways = {_sole_array(call, identity) for call in calls}
    if len(ways) != 1 or (way := ways.pop()) is None:
        return None
    route, index = with_source(route, tool, way[0])
    return ByKey(evolve(route, key_from=index), way[1])


def _sole_array(call: Operation, identity: str) -> tuple[Slot, Elements] | None:
    body = [""] if call.request.kind == "missing" else call.request.value
    arrays = [((name,), value) for name, value in body.items() if type(value) is list] if type(body) is dict else []
    pointer: Pointer
    pointer, array = arrays[0] if len(arrays) == 1 else ((), body)
    if type(array) is not list or not array:
        return None
    of_objects, each = all(type(element) is dict for element in array), Slot((*pointer, EACH))
    keys = [element.get(identity) for element in array] if of_objects else array
    if len(set(map(kind, keys))) > 1 or not (call.request.kind == "missing" or all(map(is_key, keys))):
        return None
    slot = Slot((*each.pointer, identity) if of_objects else each.pointer, kind=kind(keys[0]))
    return slot, Elements(each, kind(array[0]))


def _is_read_alone(extraction: Extraction, item: Passage) -> bool:
    """Whether the path goes on to a field that a read shows by itself."""
    fields = (outlet.field for outlet in extraction.schema.types[item.route.type] if outlet.kind == "field")
    return len(item.rest) <= 2 and words.squashed(item.rest[0]) in map(words.squashed, fields)


def _is_action(extraction: Extraction, tool: Tool, item: Passage, calls: Sequence[Operation]) -> bool:
    """Whether one more word after an item's path is something done to the item, and not a collection below it."""
    word = item.rest[0]
    if len(item.rest) > 1 or paths.is_parameter(word) or word in words.DELETE_WORDS or tool.intent is Intent.REMOVE:
        return False
    if names_a_type(extraction, word) or any(call.status == CREATED for call in calls):
        return False
    return all(_answers_nothing(call) or _answers_its_entity(extraction, item.route, call) for call in calls)


def names_a_type(extraction: Extraction, segment: str) -> bool:
    return any(paths.split(template)[-1:] == (segment,) for template in extraction.schema.types)


def _answers_nothing(call: Operation) -> bool:
    return call.response.kind == "none" or (call.response.kind == "json" and call.response.value is None)


def _answers_its_entity(extraction: Extraction, route: Route, call: Operation) -> bool:
    outlet, own_id = (
        extraction.schema.types[route.type][0],
        route.key(extraction.manifest.calls[call.ordinal].values)[2],
    )
    spelling = extraction.spellings.get((outlet.tool.name, ()))
    always_read = (spelling.required if spelling else None) or set()
    return any(
        as_text(shown.get(route.key_field or outlet.id_field)) == own_id and always_read <= shown.keys()
        for pointer, shown in answer_places(call.response.value)
        if outlet.kind != "item" or pointer == outlet.pointer
    )
