"""The live bench. It writes only to entities that it made, and remembers each until it is gone."""

from collections.abc import Collection, Iterator, Mapping

from attrs import Factory, define, evolve

from rea_sim.events.recorded import Record
from rea_sim.explore.client import Client
from rea_sim.explore.requests import request_for, succeeded
from rea_sim.model.state import Entity, Key
from rea_sim.model.tools import Call
from rea_sim.questions import witnesses
from rea_sim.questions.advice import route_of, spelled
from rea_sim.questions.aims import aimed, sending_as_held
from rea_sim.questions.experiments import Experimenter
from rea_sim.questions.fresh import Fresh
from rea_sim.questions.repertoire import Example, Repertoire, WriteExample
from rea_sim.record.messages import Response
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Json, Object, as_text, is_key
from rea_sim.values.pointers import at, leaves, walk

_SUBJECTS = 2
"""Experiments take turns on at least this many entities of a type."""
_TO_REMOVE_ONE = 3
"""Requests: a read for its version, the delete, and a read of the mark if it leaves one."""


@define
class Belongings:
    """What the explorer made. It outlives each round's model."""

    own: dict[Key, Entity] = Factory(dict)
    """Oldest first."""
    gone: set[Key] = Factory(set)
    untraced: list[str] = Factory(list)
    """The creates whose entity no answer showed. Such a create is not sent again."""


class Laboratory:
    def __init__(
        self,
        repertoire: Repertoire,
        records: Mapping[int, Record],
        allowed: Collection[str],
        client: Client,
        belongings: Belongings,
        seed: str,
    ) -> None:
        self._repertoire, self._records, self._allowed = repertoire, records, allowed
        self._client, self._belongings = client, belongings
        self.experimenter = Experimenter(repertoire, self, Fresh(repertoire, seed))
        self._current: dict[str, Json] = {}
        """What was read since the last write."""
        self._foreign = {entity.key for held in repertoire.held.values() for entity in held} - belongings.own.keys()
        self._subjects: set[Key] = set()
        """Those made in the ordinary way. What an experiment made may be odd, and would confuse the next."""
        self._homes: dict[str, Key | None] = {}
        """By type: the entity that holds the children made. No experiment writes to it."""
        self._turn, self._barren, self._tidying = 0, set[str](), False

    # The bench

    def subject(self, type: str) -> Entity | None:
        own = [each for key, each in self._belongings.own.items() if key[0] == type and key in self._subjects]
        if len(own) < _SUBJECTS and type not in self._barren:
            if made := self.experimenter.make(type):
                self._subjects.add(made.key)
                return self._belongings.own.get(made.key)
            self._barren.add(type)
        self._turn += 1
        return own[-1 - self._turn % min(len(own), _SUBJECTS)] if own else None

    def home(self, type: str) -> Entity | None:
        if type not in self._homes:
            made = None if type in self._barren else self.experimenter.make(type)
            self._homes[type] = made.key if made else None
        return self._belongings.own.get(key) if (key := self._homes[type]) else None

    def read(self, example: Example, entity: Entity | None = None) -> Entity | None:
        answer = self._answer_to(example)
        if entity is None or entity.key not in self._belongings.own:
            return entity
        return self._keep(entity.key, _shown(answer, entity.id, self._repertoire.id_fields[entity.type]))

    def write(self, example: WriteExample, call: Call, entity: Entity | None) -> Entity | None:
        belongings = self._belongings
        if entity and entity.key not in belongings.own and entity.key not in belongings.gone:
            return None
        if example.effect == "create" and route_of(call.tool) in belongings.untraced:
            return None
        listed = self._listed(example) if example.effect == "create" else ABSENT
        if (response := self._send(call, example.ordinal)) is None or not succeeded(call, response):
            return None
        self._current.clear()
        if example.effect == "create":
            return self._adopt(example, call, response, listed)
        assert entity is not None
        if example.effect == "delete":
            self._forget(entity.key)
        elif example.successor and (name := self._key_like(example, example.successor[2], call, response)):
            self._forget(entity.key)
            self._subjects.add((*entity.key[:2], name))
            return self._keep((*entity.key[:2], name), entity.fields)
        return entity

    def repeat(self, example: Example) -> None:
        """It might write to anything, so it is never sent."""

    # Tidying up

    def discard(self, entity: Entity) -> None:
        self._remove(entity.key, self._repertoire.removals(entity.type)[:1])

    def remove_all(self) -> None:
        """Newest first, since a later entity may refer to an earlier one.

        What is refused is tried once more, and in the other ways, as far as the budget goes.
        """
        self._tidying = True
        for ways in 1, None:
            for key in [*reversed(self._belongings.own)]:
                affordable = max(self._client.budget - self._client.sent, 0) // _TO_REMOVE_ONE
                self._remove(key, self._repertoire.removals(key[0])[:ways][:affordable])

    def _remove(self, key: Key, removals: list[WriteExample]) -> None:
        for example in removals:
            if key not in self._belongings.own or self._is_removed_by(example, self._belongings.own[key]):
                return

    def _is_removed_by(self, example: WriteExample, entity: Entity) -> bool:
        if item := witnesses.item_of(self._repertoire, entity):
            entity = self.read(item, entity) or entity
        held = sending_as_held(example.call, example.before, entity) if example.before else example.call
        call = aimed(held, example.address.route, entity)
        if call is None or (response := self._send(call, example.ordinal)) is None:
            return False
        self._current.clear()
        if is_gone := succeeded(call, response) or response.status in (404, 410):
            self._forget(entity.key)
            if item and example.effect != "delete":
                self.read(item)
        return is_gone

    # Ownership

    def _adopt(self, example: WriteExample, call: Call, response: Response, listed: Json) -> Entity | None:
        """An application may answer a create with an entity that it had, and that one is not ours."""
        route, identity = example.address.route, self._repertoire.id_fields[example.type]
        name = self._key_like(example, example.key[2], call, response) or self._newly_listed(example, listed)
        if name is None:
            self._belongings.untraced.append(route_of(call.tool))
            return None
        values = route.values(call)
        key = example.type, route.spelled(values), name
        if key not in self._belongings.own and (key in self._foreign or _shown(listed, name, identity)):
            return None
        sent = at(call.body, example.holder or ())
        fields = {**route.conditions(values), **(sent if type(sent) is dict else {})}
        return self._keep(key, fields | _shown(response.json(), name, identity))

    def _key_like(self, example: WriteExample, recorded: str, call: Call, response: Response) -> str | None:
        """The key that stands in this exchange where the example's stood in its own."""
        record, identity = self._records[example.ordinal], self._repertoire.id_fields[example.type]
        then = _parts(example.call, record.response.value, record.headers.get("location", ""))
        now = _parts(call, response.json(), response.headers.get("location"))
        places = [pointer for pointer, value in leaves(then) if is_key(value) and as_text(value) == recorded]
        # A short key may stand elsewhere by chance, so only the likeliest place counts.
        place = min(places, key=lambda pointer: (pointer[-1] != identity, pointer[0], len(pointer)), default=None)
        return as_text(found) if place and is_key(found := at(now, place)) else None

    def _listed(self, example: WriteExample) -> Json:
        read = witnesses.list_of(self._repertoire, Entity(example.key, example.members))
        return self._answer_to(read) if read else ABSENT

    def _newly_listed(self, example: WriteExample, before: Json) -> str | None:
        identity = self._repertoire.id_fields[example.type]
        new = set(_keys(self._listed(example), identity)).difference(_keys(before, identity))
        return new.pop() if len(new) == 1 and before is not ABSENT else None

    def _keep(self, key: Key, fields: Object) -> Entity:
        own = self._belongings.own
        own[key] = evolve(own[key], fields=own[key].fields | fields) if key in own else Entity(key, fields)
        self._client.reserved = _TO_REMOVE_ONE * len(own)
        return own[key]

    def _forget(self, key: Key) -> None:
        self._belongings.own.pop(key, None)
        self._belongings.gone.add(key)

    # Requests

    def _answer_to(self, example: Example) -> Json:
        if (line := spelled(example.call)) not in self._current:
            response = self._send(example.call, example.ordinal)
            self._current[line] = response.json() if response and response.succeeded else ABSENT
        return self._current[line]

    def _send(self, call: Call, ordinal: int | None) -> Response | None:
        if call.tool.name and call.tool.name not in self._allowed:
            return None
        recorded, record = (
            (None, None) if ordinal is None else (self._repertoire.calls[ordinal], self._records.get(ordinal))
        )
        request = request_for(call, recorded, record)
        return self._client.send(request, tidying=self._tidying) if request else None


def _parts(call: Call, answer: Json, location: str) -> list[Json]:
    """The places in which an exchange may name an entity, the surest first."""
    last = paths.split(location.partition("?")[0])[-1:]
    return [answer, list(map(paths.decoded, (*last, *call.values[-1:]))), call.body, dict(call.query)]


def _shown(answer: Json, name: str, identity: str) -> Object:
    """The fullest of the shallowest objects in an answer that have a key."""
    found = [(p, value) for p, value in walk(answer) if type(value) is dict and as_text(value.get(identity)) == name]
    return dict(min(found, key=lambda pair: (len(pair[0]), -len(pair[1])))[1]) if found else {}


def _keys(answer: Json, identity: str) -> Iterator[str]:
    found = [(pointer, value) for pointer, value in leaves(answer) if pointer[-1:] == (identity,) and is_key(value)]
    return (as_text(value) for pointer, value in found if len(pointer) == len(found[0][0]))
