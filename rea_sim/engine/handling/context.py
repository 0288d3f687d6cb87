"""What a handler is given: its call, copies of the state, the episode's clock and generators, and ways to write."""

from collections.abc import Mapping
from typing import Any

from attrs import Factory, define

from rea_sim.engine.disclosure import laid_out
from rea_sim.engine.draft import Draft
from rea_sim.engine.handling.copies import Copy, stored
from rea_sim.engine.reading import reader
from rea_sim.engine.router import Router
from rea_sim.engine.settling import settle
from rea_sim.engine.side_effects import remove
from rea_sim.errors import Refused
from rea_sim.events.subjects import CollectionAt, DocumentAt, EntityAt, Subject
from rea_sim.model.generators import Draws, mark_name
from rea_sim.model.model import Model
from rea_sim.model.state import Entity, Key, State
from rea_sim.model.tools import Call
from rea_sim.model.types import EntityType
from rea_sim.values import paths, tokens
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import ABSENT, Json, as_text, clone, show


@define
class Trail:
    """What one run of a handler did besides its effects, which the gate needs to judge it."""

    taken: Mapping[int, Json] = Factory(dict)
    """Recorded values for some of its draws, by their turn."""
    drawn: list[Json] = Factory(list)
    looked: set[Subject] = Factory(set)


class Context:
    """One call, as a handler sees it. Paths are the application's own, as `rea-sim state` lists its types."""

    def __init__(self, model: Model, call: Call, state: State, draws: Draws, trail: Trail, writes: bool) -> None:
        self._model, self._state, self._draws, self._trail, self._writes = model, state, draws, trail, writes
        self.values: tuple[str, ...] = tuple(map(paths.decoded, call.values))
        """The parameters of the path, in order."""
        self.query: dict[str, str] = dict(call.query)
        self.body: Any = None if call.body is ABSENT else clone(call.body)
        self.headers: dict[str, str] = dict(call.headers)
        self.before: Copy | None = None
        """For a `field` or `after` handler: the entity as it was, unless the call made it."""

    # Reading

    def find(self, path: str) -> Copy | None:
        """The entity or the document at a path."""
        if (document := self._state.document(path)) is not ABSENT:
            self._trail.looked.add(DocumentAt(path))
            return Copy(document, path)
        collection, _, id = path.rstrip("/").rpartition("/")
        self._trail.looked.add(key := EntityAt(self._type(collection).template, collection, id))
        return Copy.of(entity) if (entity := self._state.entity(key)) else None

    def all(self, collection: str) -> list[Copy]:
        """The entities of a collection, in the order of its lists."""
        type = self._type(collection)
        self._trail.looked.add(CollectionAt(type.template, collection))
        return [Copy.of(entity) for entity in self._state.entities(type.template, collection, type.order)]

    def read(self, path: str, **query: object) -> Any:
        """The body that the learned read at a path answers now, with this call's changes so far."""
        found = Router(self._model.tools).match("GET", path)
        if found is None or found[0].name not in self._model.views:
            raise LookupError(f"no read was learned at {show(path)}")
        call = Call(*found, tuple((name, as_text(value)) for name, value in query.items()))
        answer = reader(self._model, call.tool.name)(self._state, call)
        if answer.state["source"] != "state" or answer.status >= 400:
            raise Refused(f"a handler reads {show(path)}, which the state does not answer")
        if "collection" in answer.state:
            self._trail.looked.add(CollectionAt(answer.state["type"], answer.state["collection"]))
        return clone(laid_out(self._model, call, answer).body)

    def _type(self, collection: str) -> EntityType:
        types = self._model.types
        if found := types.get(collection) or next((t for n, t in types.items() if paths.fits(n, collection)), None):
            return found
        raise LookupError(f"{show(collection)} is no collection; the types are {', '.join(types)}")

    # Drawing

    def now(self, like: Json = "2000-01-01T00:00:00.000Z") -> Json:
        """The episode's clock, written as the example is."""
        if (example := timestamp(like)) is None:
            raise ValueError(f"{show(like)} is not a timestamp")
        return self._draws.now(example.format)

    def token(self, like: str = "00000000-0000-4000-8000-000000000000") -> str:
        """A new UUID, or a new token with the example's length and kinds of character."""
        make = tokens.uuid_from if tokens.is_uuid(like) else tokens.token_from
        return as_text(self._draw(make(self._draws.seed("handler"), like)))

    def next_id(self, collection: str) -> int:
        """The next integer id of a collection. No id is given twice, even after a delete."""
        type = self._type(collection)
        within = None if collection == type.template else collection
        marks, mark = self._draws.marks, mark_name(type.template, within, type.id_field)
        highest = self._state.highest(type.template, within, type.id_field, ever=True) or 0
        marks[mark] = int(self._draw(max(highest, marks.get(mark, 0)) + 1))
        return marks[mark]

    def _draw(self, value: Json) -> Json:
        drawn = self._trail.drawn
        drawn.append(self._trail.taken.get(len(drawn), value))
        return drawn[-1]

    # Writing

    def create(self, collection: str, fields: Mapping[str, Any], aside: Mapping[str, Any] | None = None) -> Copy:
        made = self._draft().create(self._type(collection), collection, stored(fields, aside))
        return self._settled(None, made)

    def update(self, target: Copy, fields: Mapping[str, Any], aside: Mapping[str, Any] | None = None) -> Copy:
        """Set some fields of an entity, or some members of a document."""
        draft, changes = self._draft(), stored(fields, aside)
        if target.key is None:
            draft.documents[target.path] = {**draft.document(target.path), **changes}
            return Copy(draft.documents[target.path], target.path)
        before = self._held(target.key)
        if as_text(changes.get(self._model.types[before.type].id_field, before.id)) != before.id:
            raise ValueError("an update cannot change an id; delete the entity, and create another")
        return self._settled(before, draft.replace(before, {**before.fields, **changes}))

    def delete(self, target: Copy) -> None:
        """Delete an entity, and those that lie under its path."""
        remove(self._model, self._draft(), self._draws, self._held(target.key))

    def _draft(self) -> Draft:
        if not (self._writes and isinstance(self._state, Draft)):
            raise PermissionError("only `after` handlers, and `tool` handlers of writes, change the state")
        return self._state

    def _held(self, key: Key | None) -> Entity:
        if (entity := key and self._state.entity(key)) is None:
            raise LookupError("the state does not hold that entity")
        return entity

    def _settled(self, before: Entity | None, after: Entity) -> Copy:
        """Learned copies and counts follow, as they follow any write."""
        settle(self._model, self._draft(), self._draws, before, after)
        return Copy.of(self._held(after.key))
