"""Read views: how each read tool is answered. Their methods are the one renderer."""

from typing import ClassVar, NamedTuple, TypeAlias

from attrs import frozen

from rea_sim.model.lists import ListView
from rea_sim.model.shapes import UNSEEN, Shape
from rea_sim.model.state import ASIDE, Entity, Key, State
from rea_sim.model.tools import Call
from rea_sim.model.types import Route
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Json, equal
from rea_sim.values.pointers import Pointer, replace_at

QueryKey: TypeAlias = tuple[tuple[str, str], ...]


def query_key(query: QueryKey) -> QueryKey:
    """A query, order and repeats aside."""
    return tuple(sorted(set(query))) if len(query) > 1 else query


@frozen(eq=False)
class RecordedView:
    tool: str
    reason: str
    shape: ClassVar[str] = "recorded"


@frozen(eq=False)
class DocumentView:
    tool: str
    path: str
    values: tuple[str, ...]
    query: QueryKey
    ordinal: int
    per_response: tuple[Pointer, ...] = ()
    sent: Json = ABSENT
    """The body of the read, where a protocol passes arguments in one."""
    shape: ClassVar[str] = "document"

    def answers(self, call: Call) -> bool:
        same = paths.same_values(call.values, self.values) and equal(_given(call.body), _given(self.sent))
        return same and query_key(call.query) in (self.query, ())


def _given(body: Json) -> Json:
    return {} if body is ABSENT or body is None else body


class Look(NamedTuple):
    """One variant of an item view: a shape, in the envelope of a recording."""

    shape: Shape
    ordinal: int
    envelope: Json


@frozen(eq=False)
class ItemView:
    tool: str
    route: Route
    pointer: Pointer
    looks: dict[QueryKey, Look]
    """The first also answers a call with no query."""
    field: str = ""
    """Set when the view shows this one field of the entity."""
    beside: tuple[str, ...] = ()
    """Members of the envelope that belong to the entity."""
    per_response: tuple[Pointer, ...] = ()
    repeats: tuple[tuple[Pointer, str], ...] = ()
    """The places in the envelope that repeat one of the entity's fields."""
    shape: ClassVar[str] = "item"

    def find(self, state: State, call: Call) -> Entity | None:
        return self.route.find(state, self.route.values(call))

    def key(self, call: Call) -> Key:
        return self.route.key(self.route.values(call))

    def look(self, call: Call) -> Look | None:
        query = self.route.rest(call)
        return self.looks.get(query_key(query)) or (None if query else next(iter(self.looks.values())))

    def body(self, entity: Entity, look: Look) -> Json:
        shown = look.shape.render(entity.fields)
        body = shown[self.field] if self.field else shown
        if self.pointer:
            body = replace_at(look.envelope, self.pointer, body)
        for place, name in self.repeats:
            body = replace_at(body, place, entity.fields.get(name, UNSEEN))
        for name in self.beside:
            body = {**body, name: entity.fields.get(ASIDE + name, UNSEEN)}
        return body


View: TypeAlias = RecordedView | DocumentView | ItemView | ListView
