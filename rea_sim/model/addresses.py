"""Addresses: how a write names the entities that it writes."""

from functools import partial
from typing import Protocol

from attrs import frozen

from rea_sim.errors import Refused
from rea_sim.model.bodies import WHOLE, BodyForm
from rea_sim.model.links import PARENT
from rea_sim.model.lists import Extent
from rea_sim.model.queries.query import Query, Source
from rea_sim.model.queries.syntax import arguments
from rea_sim.model.readings import Reading
from rea_sim.model.slots import Elements, Indexes, Pairs, Slot, remainder
from rea_sim.model.state import Entity, State
from rea_sim.model.tools import Call
from rea_sim.model.types import EntityType, Route
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Json, Object, equal, is_key, kind, show
from rea_sim.values.pointers import EACH


class NotHeld(Refused):
    def __init__(self, type: str, name: str, collection: str = "") -> None:
        super().__init__(f"the state holds no {type} entity {show(name)}; list them to see which it holds", "not_found")
        self.key = type, collection or type, name


@frozen
class Part:
    """One entity's share of a call."""

    collection: str
    entity: Entity | None
    members: Object
    original: Entity | None = None
    """The entity that a create copies."""
    parent: str | None = None
    """The path under which a create lists its entity, when that is not its collection."""
    values: tuple[str, ...] = ()
    """The values that its address's route reads."""
    indexes: Indexes = ()
    """Which element of the call it is."""


class Address(Protocol):
    @property
    def route(self) -> Route: ...

    def parts(self, state: State, type: EntityType, form: BodyForm, call: Call) -> list[Part]: ...

    def unread(self, query: Pairs) -> Pairs:
        """A query, less what the address reads from it."""

    def document(self) -> Object: ...


@frozen
class Condition:
    """Which elements an address takes, where a tool's plans share each call between them."""

    slot: Slot | None
    value: Json
    """What the slot must hold, or ABSENT."""
    if_held: bool = False
    """It leaves those whose entities are not held to a create."""


@frozen
class ByKey:
    """One entity, or one for each element of an array, under the keys that the call holds."""

    route: Route
    each: Elements | None = None
    creates: bool = False
    copies: Route | None = None
    """How the same values name the entity that a create copies."""
    segment: str = ""
    """The literal that says what is done to the entity, for an action."""
    reading: Reading | None = None
    condition: Condition | None = None

    def parts(self, state: State, type: EntityType, form: BodyForm, call: Call) -> list[Part]:
        if self.each is None:
            return [self.part(state, type, form, call, ())]
        call = self.each.as_array(call)
        parts = [self.part(state, type, form, call, indexes) for indexes in self.each.indexes(call)]
        if self.creates or self.each.of_objects:
            return parts
        return list({part.entity.key: part for part in parts if part.entity}.values())

    def part(self, state: State, type: EntityType, form: BodyForm, call: Call, indexes: Indexes) -> Part:
        route, values = self.route, self.values(call, indexes)
        if not self.creates:
            entity = _found(state, type, route, values)
            if self.reading:
                return Part(entity.collection, entity, self.reading.members(call.body, entity.fields), values=values)
            return Part(entity.collection, entity, self._members(form, call, indexes), None, None, values, indexes)
        collection = route.fixed or route.collections(state, values, type.spellings)[0]
        original = _found(state, type, self.copies, values) if self.copies else None
        parent = route.conditions(values).get(PARENT) if route.parent_template else None
        return Part(collection, None, self._members(form, call, indexes), original, parent, values, indexes)

    def values(self, call: Call, indexes: Indexes = ()) -> tuple[str, ...]:
        if not self.route.arguments:
            return call.values
        return (*call.values, *(paths.as_segment(slot.key(call, indexes)) for slot in self.route.arguments))

    @property
    def naming(self) -> list[Slot]:
        """The places in the body that only name the entity, or say what is done to it."""
        switch = [self.condition.slot] if self.condition and self.condition.slot else []
        return switch if self.creates else [*switch, *(slot for slot in self.route.arguments if not slot.name)]

    def takes(self, state: State, type: EntityType, call: Call, indexes: Indexes) -> bool:
        each, condition = self.each, self.condition
        assert each is not None and condition is not None
        if kind(each.slot.value(call, indexes)) != each.kind:
            return False
        if condition.slot and not equal(condition.slot.value(call, indexes), condition.value):
            return False
        return not condition.if_held or self.is_held(state, type, call, indexes)

    def is_held(self, state: State, type: EntityType, call: Call, indexes: Indexes) -> bool:
        try:
            return bool(_found(state, type, self.route, self.values(call, indexes)))
        except Refused:
            return False

    def _members(self, form: BodyForm, call: Call, indexes: Indexes) -> Object:
        """What the call sends for one entity. A key that only names it is no member."""
        each, naming = self.each, self.naming
        if each and each.of_objects:
            return each.members(call, indexes, naming)
        if not (naming or each):
            return form.members_of(call.body)
        rest = remainder(call.body, [*naming, each.slot] if each else naming)
        members = {} if rest is ABSENT else form.members_of(rest)
        return {**members, each.field: each.slot.value(call, indexes)} if each and self.creates else members

    def unread(self, query: Pairs) -> Pairs:
        names = {slot.name for slot in self.route.arguments if slot.name}
        return tuple(pair for pair in query if pair[0] not in names) if names else query

    def document(self) -> Object:
        if self.creates:
            return {"by": "collection", **({"collection": self.route.pinned} if self.route.pinned else {})}
        if each := self.each:
            member = each.slot.name or next((step for step in each.slot.pointer if type(step) is str), None)
            if each.of_objects:
                return {"by": "elements", "member": member}
            return {"by": "ids", "member": member, "kind": each.kind}
        if self.route.arguments:
            slot = self.route.arguments[-1]
            return {"by": "argument", "name": slot.label, "in": "query" if slot.name else "body"}
        return {"by": "action", "segment": self.segment} if self.segment else {"by": "path"}


def _found(state: State, type: EntityType, route: Route, values: tuple[str, ...]) -> Entity:
    """Where the call does not say in which collection to look, the key must be that of one entity in all of them."""
    if route.is_located:
        entity = route.find(state, values)
    else:
        holders = state.having(route.type, (route.key_field or type.id_field,), route.key(values)[2])
        if len(holders) > 1:
            raise Refused(f"several {route.type} entities have the key {show(route.key(values)[2])}")
        entity = holders[0] if holders else None
    if entity is None:
        raise NotHeld(type.template, route.key(values)[2], route.spelled(values))
    return entity


@frozen
class ByValue:
    """Every entity whose array holds the value in the path, such as a tag."""

    route: Route
    field: str

    def parts(self, state: State, type: EntityType, form: BodyForm, call: Call) -> list[Part]:
        members, value = form.members_of(call.body), paths.decoded(call.values[-1])
        if not (holders := state.having(type.template, (self.field, EACH), value)):
            raise Refused(f"no entity holds {show(value)} in its {show(self.field)}", "not_found")
        if any(is_key(sent) and state.having(type.template, (self.field, EACH), sent) for sent in members.values()):
            raise Refused("the capture does not show what happens when the new value is held already")
        return [Part(entity.collection, entity, members) for entity in holders]

    def unread(self, query: Pairs) -> Pairs:
        return query

    def document(self) -> Object:
        return {"by": "value", "field": self.field}


@frozen
class ByQuery:
    """The entities that a list with the same arguments would show."""

    route: Route
    query: Query
    selectors: tuple[str, ...] = ()
    """The members of the body that select. The URL's query always does."""
    whole: frozenset[Extent] = frozenset()
    unlisted: frozenset[str] = frozenset()
    """Collections under initial parents that the capture did not list."""
    selects_all: bool = False
    """Whether the capture shows a call with no condition."""

    def parts(self, state: State, type: EntityType, form: BodyForm, call: Call) -> list[Part]:
        body = call.body if isinstance(call.body, dict) else {}
        request = self.query.request(arguments(call.query, {n: v for n, v in body.items() if n in self.selectors}))
        if not request.conditions and not self.selects_all:
            raise Refused("the capture does not show what this call does with no condition")
        collection = self.route.collections(state, call.values)[0]
        if (collection, ()) not in self.whole and (collection in self.unlisted or not self.route.collection_from):
            raise Refused(f"the capture never listed all of {collection}, so what this selects is unknown")
        rest = {name: value for name, value in body.items() if name not in self.selectors}
        members = form.members_of(rest) if form.root != "array" else {WHOLE: call.body}
        source = Source(state, type.template, collection, self.route.conditions(call.values))
        return [Part(collection, entity, members) for entity in self.query.page(source, request).entities]

    def unread(self, query: Pairs) -> Pairs:
        return ()

    def document(self) -> Object:
        return {"by": "query", **self.query.describe()}


def naming_only_held(address: Address, state: State, id_field: str, call: Call) -> Call:
    """A recorded bulk call, less the elements whose entities the state does not hold."""
    if not isinstance(address, ByKey) or address.creates or address.each is None or address.condition:
        return call
    type, whole = EntityType(address.route.type, id_field), address.each.as_array(call)
    return address.each.keeping(whole, partial(address.is_held, state, type, whole)) or call


def path_values(address: Address, call: Call, collection: str) -> tuple[str, ...]:
    """The call's path values, decoded from the collection's own spelling where it has them."""
    values = list(address.route.values(call))
    if not address.route.pinned:
        held = paths.values_in(address.route.type, collection)
        for index, value in zip(address.route.collection_from, held, strict=False):
            values[index] = value
    return tuple(map(paths.decoded, values))


def is_bulk(address: Address) -> bool:
    """Whether one call may write several entities."""
    return not isinstance(address, ByKey) or address.each is not None
