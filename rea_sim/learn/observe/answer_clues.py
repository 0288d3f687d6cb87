"""What a write's answers, and the reads after them, say of its effect where its path leaves that open."""

from rea_sim.learn.observe.targets import Target
from rea_sim.learn.structure.extraction import Extraction
from rea_sim.learn.structure.outlets import answer_places
from rea_sim.model.addresses import ByKey
from rea_sim.model.operations import Operation
from rea_sim.model.types import Route
from rea_sim.values import paths
from rea_sim.values.json import as_text, equal, is_key

CREATED = 201
_DELETES_CHECKED = 8
_LARGEST_ACKNOWLEDGEMENT = 3
"""An answer with more members than this is more than a status."""
_MOST = 0.75


def only_marks(extraction: Extraction, target: Target) -> bool:
    """Whether, in several calls, a deleted entity was read back straight after."""
    manifest, address = extraction.manifest, target.address
    if len(target.calls) < 2 or not isinstance(address, ByKey) or address.each:
        return False
    for record in target.calls[:_DELETES_CHECKED]:
        key = address.route.key(address.values(manifest.calls[record.ordinal]))
        seen = next(extraction.sightings.after(key, manifest.step[record.ordinal]), None)
        if seen is None or seen.epoch != manifest.writes_before(record) + 1:
            return False
    return True


def answers_another(extraction: Extraction, route: Route, call: Operation, fields: set[str]) -> bool:
    """Whether a call answered with another entity of the type than the one in its path."""
    identity = extraction.graph.id_field(route.type)
    for _, shown in answer_places(call.response.value):
        is_other = is_key(shown.get(identity)) and as_text(shown[identity]) != _id_in_path(extraction, route, call)
        if is_other and len(shown.keys() & fields) > len(fields) / 2:
            return True
    return False


def is_action(extraction: Extraction, route: Route, segment: str, calls: list[Operation]) -> bool:
    """Whether the literal after an item's path is something done to the item, and not a collection below it."""
    names_a_type = any(paths.split(template)[-1:] == (segment,) for template in extraction.graph.types)
    if names_a_type or any(call.status == CREATED for call in calls):
        return False
    if len(calls) > 1 and all(equal(call.response.value, calls[0].response.value) for call in calls):
        return True
    return all(_answers_nothing(call) or _answers_its_entity(extraction, route, call) for call in calls)


def _answers_nothing(call: Operation) -> bool:
    return call.response.kind == "none" or (call.response.kind == "json" and call.response.value is None)


def _answers_its_entity(extraction: Extraction, route: Route, call: Operation) -> bool:
    outlet, own_id = extraction.graph.types[route.type][0], _id_in_path(extraction, route, call)
    spelling = extraction.spellings.get((outlet.tool.name, ()))
    always_read = (spelling.required if spelling else None) or set()
    # Several calls that show most of the entity are evidence enough of what the answer is.
    repeated = len(extraction.manifest.calls[call.ordinal].tool.ordinals) > 1
    for pointer, shown in answer_places(call.response.value):
        is_own = as_text(shown.get(route.key_field or outlet.id_field)) == own_id
        placed_as_read = outlet.kind != "item" or pointer == outlet.pointer
        if not (is_own and placed_as_read):
            continue
        shows_most = len(always_read & shown.keys()) >= _MOST * len(always_read)
        is_full_answer = len(call.response.value) > _LARGEST_ACKNOWLEDGEMENT
        if always_read <= shown.keys() or (repeated and shows_most and is_full_answer):
            return True
    return False


def _id_in_path(extraction: Extraction, route: Route, call: Operation) -> str:
    return route.key(extraction.manifest.calls[call.ordinal].values)[2]
