"""What a write's own call and answer say of the entity that it wrote: where the answer shows it, and its new key."""

from itertools import islice
from typing import TypeAlias

from rea_sim.learn.observe.arrivals import Arrivals, matched
from rea_sim.learn.observe.differences import Marks, marks, sent_marks
from rea_sim.learn.observe.glimpses import identified
from rea_sim.learn.observe.history import History
from rea_sim.learn.observe.targets import Target
from rea_sim.learn.structure.places import answer_places
from rea_sim.model.addresses import ByKey, Part, is_bulk
from rea_sim.model.bodies import beside
from rea_sim.model.operations import Operation
from rea_sim.model.slots import Indexes, bound
from rea_sim.model.state import Key
from rea_sim.model.tools import Call
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Object, as_text, is_key
from rea_sim.values.pointers import Pointer

Place: TypeAlias = tuple[Pointer, Object]

_MOST_OBJECTS = 4096


def sent_for(address: ByKey, call: Call, indexes: Indexes) -> Marks:
    """What a call sends for one of its elements: the element, and all that stands around the array."""
    if (each := address.each) is None or each.slot.name:
        return sent_marks(call)
    around = beside(call.body, bound(each.slot.pointer, indexes))
    shared = (marks(value, name[1:].rpartition("/")[2]) for name, value in around.items())
    return sent_marks(Call(call.tool, call.values, call.query, ABSENT)).union(
        marks(each.slot.value(call, indexes)), *shared
    )


class Receipts:
    def __init__(self, arrivals: Arrivals, history: History, fields: dict[str, set[str]]) -> None:
        self.arrivals, self.history, self.fields = arrivals, history, fields
        self._schema = arrivals.differences.extraction.schema
        self._indexed: tuple[tuple[int, str], dict[str, list[Place]]] = (-1, ""), {}

    def _places(self, target: Target, record: Operation) -> dict[str, list[Place]]:
        """By id, the objects of an answer that could be written entities."""
        if self._indexed[0] != (asked := (record.ordinal, target.route.type)):
            identity, body = self._schema.id_field(asked[1]), record.response.value if record.response.usable else None
            places = dict(islice(identified(body, {identity}), _MOST_OBJECTS))
            if target.address and not is_bulk(target.address):
                places = {**dict(answer_places(body)), **places}
            self._indexed = asked, {}
            for pointer, shown in sorted(places.items(), key=lambda place: len(place[0])):
                if is_key(shown.get(identity)):
                    self._indexed[1].setdefault(as_text(shown[identity]), []).append((pointer, shown))
        return self._indexed[1]

    def in_answer(self, target: Target, record: Operation, key: Key, part: Part) -> Place | None:
        """Where the answer shows the entity. An object that holds its id and little else is only a receipt."""
        identity, fields = self._schema.id_field(key[0]), self.fields[key[0]]
        many = target.address is not None and is_bulk(target.address)
        for pointer, shown in self._places(target, record).get(key[2], ()):
            others, is_element = shown.keys() - {identity}, bool(pointer) and isinstance(pointer[-1], int)
            if (many and not is_element) or not others or (many and others.isdisjoint(fields)):
                continue
            if 2 * len(others & fields) >= len(fields) - 1 or self._shows_as_a_read(key[0], shown):
                return pointer, shown
            if not target.field and (is_element or target.effect == "delete" or not others.isdisjoint(part.members)):
                return pointer, shown
        return None

    def _shows_as_a_read(self, type: str, shown: Object) -> bool:
        """Where empty fields are left out, an entity may show few of them."""
        extraction = self.arrivals.differences.extraction
        read = extraction.spellings.get((self._schema.types[type][0].tool.name, ()))
        return bool(read and read.required and len(read.required) > 2 and read.required <= shown.keys())

    def made(self, target: Target, record: Operation, parts: list[Part]) -> list[Key | None]:
        """The key of the entity that each part of a create made."""
        route, identity = target.route, self._schema.id_field(target.route.type)
        if route.key_from is not None:
            return [(route.type, part.collection, route.key(part.values)[2]) for part in parts]
        answered = list(self._places(target, record))
        if len(parts) == 1:
            answered = [id for id in answered if not self.history.latest((route.type, parts[0].collection, id))][:1]
        if len(answered) == len(parts):
            return [(route.type, part.collection, id) for part, id in zip(parts, answered, strict=True)]
        collections = {paths.plainest(part.collection) for part in parts}
        free = [
            arrival
            for arrival in self.arrivals.after(record).get(route.type, ())
            if paths.plainest(arrival.key[1]) in collections and not self.history.latest(arrival.key)
            if arrival.receipted or self._may_be_unnamed(target, arrival.key, parts, identity)
        ]
        if len(target.calls) == len(parts) == 1 and len(free) > 1:
            free = [arrival for arrival in free if arrival.receipted or self._is_sent(arrival.key, parts, identity)]
        return [arrival and arrival.key for arrival in matched(free, [marks(part.members) for part in parts])]

    def _is_sent(self, key: Key, parts: list[Part], identity: str) -> bool:
        return any(as_text(part.members.get(identity)) == key[2] for part in parts)

    def _may_be_unnamed(self, target: Target, key: Key, parts: list[Part], identity: str) -> bool:
        """An entity that the answer does not name must have been newly listed, or be known by what the call sent."""
        if self._is_sent(key, parts, identity):
            return True
        is_listed = any(
            seen.sighting and seen.sighting.outlet.kind == "list" for seen in self.arrivals.differences.seen[key]
        )
        return is_listed and not (target.route.pinned and len(target.calls) < 2)
