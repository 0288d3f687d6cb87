"""Finding the written entity: in the call's answer, and for a create, under which key."""

from bisect import bisect_right
from collections.abc import Iterator

from rea_sim.learn.observe.history import History
from rea_sim.learn.observe.linking import named_ids
from rea_sim.learn.observe.targets import Target
from rea_sim.learn.structure.extraction import Extraction
from rea_sim.learn.structure.outlets import answer_places
from rea_sim.learn.structure.windows import returned_ids
from rea_sim.model.addresses import ByKey, Part, is_bulk
from rea_sim.model.operations import Operation
from rea_sim.model.state import Key
from rea_sim.values import paths, words
from rea_sim.values.json import Object, as_text, is_key
from rea_sim.values.pointers import Pointer, walk

_ELEMENT_DEPTH = 2
_WRITES_UNTIL_LISTED = 8
"""After more writes than this, a new entity in a list may as well be another write's."""

Place = tuple[Pointer, Object]


class Identifier:
    def __init__(self, extraction: Extraction, history: History, fields: dict[str, set[str]]) -> None:
        self.extraction, self.manifest, self.history, self.fields = extraction, extraction.manifest, history, fields

    def in_answer(self, target: Target, record: Operation, key: Key, part: Part) -> Place | None:
        """Where the answer shows the entity. An object that holds its id and little else is only a receipt."""
        identity, fields = self.extraction.graph.id_field(key[0]), self.fields[key[0]]
        if target.field:
            return None
        for pointer, shown in _places(target, record):
            if not is_key(shown.get(identity)) or as_text(shown[identity]) != key[2]:
                continue
            others = shown.keys() - {identity}
            if not others or (others.isdisjoint(fields) and _may_answer_with_statuses(target)):
                continue
            shows_most = 2 * len(others & fields) >= len(fields) - 1
            echoes_call = not others.isdisjoint(part.members)
            if shows_most or echoes_call or target.effect == "delete" or _is_element(pointer):
                return pointer, shown
        return None

    def created(self, target: Target, record: Operation, part: Part, index: int) -> Key | None:
        """The key of the entity that a create made. `index` is the part's place in a bulk call."""
        route, call = target.route, self.manifest.calls[record.ordinal]
        identity = self.extraction.graph.id_field(route.type)
        if route.key_from is not None:
            return route.type, part.collection, route.key(call.values)[2]
        answered = [as_text(shown[identity]) for _, shown in _places(target, record) if is_key(shown.get(identity))]
        if isinstance(target.address, ByKey) and target.address.each:
            return (route.type, part.collection, answered[index]) if index < len(answered) else None
        may_guess = not answered and not route.pinned
        hinted = [*named_ids(record), *returned_ids(record, identity), *_located(record)]
        if may_guess:
            hinted += _sole_reference(record)
        step = self.manifest.step[record.ordinal]
        for name in (*answered, *hinted):
            key = route.type, part.collection, name
            if not self.history.latest(key) and (name in answered or any(self.extraction.sightings.after(key, step))):
                return key
        return self._newly_listed(route.type, part, record) if may_guess else None

    def _newly_listed(self, type: str, part: Part, record: Operation) -> Key | None:
        """The one entity that the next read of the collection shows and that was not held before."""
        seen, step = self.extraction.sightings.by_type[type], self.manifest.step[record.ordinal]
        epoch, known = self.manifest.writes_before(record) + 1, self.history.versions
        for index in range(bisect_right(seen, step, key=lambda sighting: sighting.step), len(seen)):
            sighting = seen[index]
            if self.manifest.writes_before(sighting.record) > epoch + _WRITES_UNTIL_LISTED:
                break
            if sighting.key[1] != part.collection or sighting.key in known:
                continue
            sent_id = as_text(part.members.get(sighting.outlet.id_field))
            if sighting.outlet.kind == "list" or sent_id == sighting.key[2]:
                shown = self.extraction.sightings.by_record[sighting.record.ordinal]
                new = [other.key for other in shown if other.key not in known]
                return new[0] if len(new) == 1 else None
        return None


def _places(target: Target, record: Operation) -> Iterator[Place]:
    """The objects of an answer that could be written entities."""
    if not record.response.usable:
        return iter(())
    if target.address and not is_bulk(target.address):
        return answer_places(record.response.value)
    objects = ((pointer, value) for pointer, value in walk(record.response.value) if type(value) is dict)
    return ((pointer, value) for pointer, value in objects if len(pointer) <= _ELEMENT_DEPTH and _is_element(pointer))


def _is_element(pointer: Pointer) -> bool:
    return bool(pointer) and isinstance(pointer[-1], int)


def _may_answer_with_statuses(target: Target) -> bool:
    """A bulk update or delete often answers with a status for each id, and not with the entities."""
    return target.effect != "create" and target.address is not None and is_bulk(target.address)


def _located(record: Operation) -> list[str]:
    """The id at the end of the Location header, if there is one."""
    path = record.headers.get("location", "").partition("?")[0]
    return [paths.decoded(segment) for segment in paths.split(path)[-1:]]


def _sole_reference(record: Operation) -> list[str]:
    """The id in an answer such as `{"order_id": 7}`, if it holds just one."""
    body = record.response.value if type(record.response.value) is dict else {}
    references = [as_text(value) for name, value in body.items() if words.is_reference(name) and is_key(value)]
    return [paths.decoded(references[0])] if len(references) == 1 else []
