"""Addresses: how a write names the entities that it writes."""

from typing import Protocol

from attrs import evolve, frozen

from rea_sim.errors import Refused
from rea_sim.model.bodies import WHOLE, BodyForm, beside
from rea_sim.model.links import PARENT
from rea_sim.model.lists import Extent
from rea_sim.model.queries.query import Query, Source
from rea_sim.model.queries.syntax import arguments
from rea_sim.model.state import Entity, State
from rea_sim.model.tools import Call
from rea_sim.model.types import EntityType, Route
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Json, Object, as_text, is_key, kind, show
from rea_sim.values.pointers import EACH, Pointer, at, replace_at


class NotHeld(Refused):
    def __init__(self, type: str, name: str) -> None:
        super().__init__(f"the state holds no {type} entity {show(name)}; list them to see which it holds", "not_found")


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


class Address(Protocol):
    @property
    def route(self) -> Route: ...

    def parts(self, state: State, type: EntityType, form: BodyForm, call: Call) -> list[Part]: ...

    def document(self) -> Object: ...


def _elements(body: Json, pointer: Pointer, wanted: str) -> list[Json]:
    elements = at(body, pointer)
    if type(elements) is not list or not elements or any(kind(element) != wanted for element in elements):
        place = f"member {show(pointer[-1])}" if pointer else "the body"
        raise Refused(f"{place} must be an array of at least one {wanted}", "invalid_arguments")
    return elements


def _each_created(collection: str, body: Json, pointer: Pointer) -> list[Part]:
    objects = _elements(body, pointer, "object")
    return [Part(collection, None, {**element, **beside(body, pointer)}) for element in objects]


@frozen
class AtCollection:
    route: Route
    elements: Pointer | None = None
    """Where the body holds an array of objects, when one call creates several."""
    copies: Route | None = None
    """Where the path names an entity to copy."""

    def parts(self, state: State, type: EntityType, form: BodyForm, call: Call) -> list[Part]:
        route = self.route
        collection = route.fixed or route.collections(state, call.values, type.spellings)[0]
        original = None
        if self.copies and (original := self.copies.find(state, call.values)) is None:
            raise NotHeld(type.template, self.copies.key(call.values)[2])
        if self.elements is not None:
            return _each_created(collection, call.body, self.elements)
        parent = route.conditions(call.values).get(PARENT) if route.parent_template else None
        return [Part(collection, None, form.members_of(call.body), original, parent)]

    def document(self) -> Object:
        return {"by": "collection", **({"collection": self.route.pinned} if self.route.pinned else {})}


@frozen
class AtItem:
    route: Route
    segment: str = ""
    """The literal after the item's path, for an action."""

    def parts(self, state: State, type: EntityType, form: BodyForm, call: Call) -> list[Part]:
        if (entity := self.route.find(state, call.values)) is None:
            raise NotHeld(type.template, self.route.key(call.values)[2])
        return [Part(entity.collection, entity, form.members_of(call.body))]

    def document(self) -> Object:
        return {"by": "action", "segment": self.segment} if self.segment else {"by": "path"}


def _named(state: State, route: Route, call: Call, name: Json, field: str = "") -> Entity:
    for collection in route.collections(state, call.values):
        if field:
            found = next((e for e in state.having(route.type, (field,), name) if e.collection == collection), None)
        else:
            found = state.entity((route.type, collection, as_text(name)))
        if found:
            return found
    raise NotHeld(route.type, as_text(name))


@frozen
class ByIds:
    route: Route
    pointer: Pointer
    kind: str
    field: str = ""
    """The field that the ids are values of, when it is not the identity."""

    def parts(self, state: State, type: EntityType, form: BodyForm, call: Call) -> list[Part]:
        names = _elements(call.body, self.pointer, self.kind)
        entities = {e.key: e for e in (_named(state, self.route, call, name, self.field) for name in names)}
        return [Part(entity.collection, entity, self.rest(call.body)) for entity in entities.values()]

    def rest(self, body: Json) -> Object:
        """The members that apply to every id."""
        for depth in range(len(self.pointer), 0, -1):
            body = replace_at(body, self.pointer[:depth], ABSENT)
            if at(body, self.pointer[: depth - 1]):
                break
        return body if self.pointer else {}

    def document(self) -> Object:
        return {"by": "ids", "member": self.pointer[0] if self.pointer else None, "kind": self.kind}


@frozen
class ByElements:
    route: Route
    pointer: Pointer

    def parts(self, state: State, type: EntityType, form: BodyForm, call: Call) -> list[Part]:
        parts = []
        for element in _elements(call.body, self.pointer, "object"):
            if not is_key(element.get(type.id_field)):
                raise Refused(f"every element must carry {show(type.id_field)}", "invalid_arguments")
            entity = _named(state, self.route, call, element[type.id_field])
            parts.append(Part(entity.collection, entity, {**element, **beside(call.body, self.pointer)}))
        return parts

    def document(self) -> Object:
        return {"by": "elements", "member": self.pointer[0] if self.pointer else None}


@frozen
class ByArgument:
    """One entity, named in the query or in the body, as remote procedure calls do."""

    route: Route
    name: str
    in_query: bool

    def parts(self, state: State, type: EntityType, form: BodyForm, call: Call) -> list[Part]:
        members = dict(form.members_of(call.body))
        name = dict(call.query).get(self.name) if self.in_query else members.pop(self.name, None)
        if not is_key(name):
            raise Refused(f"the call must name its entity in {show(self.name)}", "invalid_arguments")
        entity = _named(state, self.route, call, name)
        return [Part(entity.collection, entity, members)]

    def document(self) -> Object:
        return {"by": "argument", "name": self.name, "in": "query" if self.in_query else "body"}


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

    def document(self) -> Object:
        return {"by": "query", **self.query.describe()}


def naming_only_held(address: Address, state: State, id_field: str, call: Call) -> Call:
    """A recorded bulk call, less the ids that the state does not hold."""
    if not isinstance(address, ByIds | ByElements) or type(named := at(call.body, address.pointer)) is not list:
        return call

    def is_held(element: Json) -> bool:
        name = element.get(id_field) if type(element) is dict else element
        try:
            return bool(_named(state, address.route, call, name, getattr(address, "field", "")))
        except NotHeld:
            return False

    held = list(filter(is_held, named))
    return evolve(call, body=replace_at(call.body, address.pointer, held)) if held else call


def path_values(address: Address, call: Call, collection: str) -> tuple[str, ...]:
    """The call's path values, decoded from the collection's own spelling where it has them."""
    values = list(call.values)
    if not address.route.pinned:
        held = paths.values_in(address.route.type, collection)
        for index, value in zip(address.route.collection_from, held, strict=False):
            values[index] = value
    return tuple(map(paths.decoded, values))


def is_bulk(address: Address) -> bool:
    """Whether one call may write several entities."""
    if isinstance(address, AtCollection):
        return address.elements is not None
    return not isinstance(address, AtItem | ByArgument)
