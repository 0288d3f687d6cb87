"""Reach: which collections, and which entities, each write could have changed."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.places import answer_places
from rea_sim.learn.structure.schema import Schema
from rea_sim.learn.structure.sightings import Sighting, Sightings
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.state import Key
from rea_sim.model.tools import Tool
from rea_sim.model.types import Route
from rea_sim.values import paths
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import Json, as_text, is_key
from rea_sim.values.pointers import leaves

NEVER = 1 << 62
"""The step of a write that does not happen."""
_LONG_ID = 8
"""An id of this length names its entity wherever it stands. A shorter one may be any number, or any type's id."""
_MANY_TYPES = 3
"""A root with this many types directly under it is the base of an API, and no one resource."""
_CLOCK_SLACK = 1.0

Scope = tuple[str, str | None]
"""A type, and one of its collections or else all of them."""


class Home(NamedTuple):
    """The deepest collection under whose path a write tool lies."""

    route: Route
    depth: int


class Reach:
    """Each table holds the step of the first write that did something."""

    def __init__(self, manifest: Manifest, schema: Schema, sightings: Sightings) -> None:
        self.manifest, self.schema, self.sightings = manifest, schema, sightings
        self._routes = {paths.pattern(outlet.path): outlet.route for outlet in reversed(list(schema.outlets()))}
        self._roots = {
            type: {manifest.root(outlet.path) for outlet in outlets} for type, outlets in schema.types.items()
        }
        self._written: dict[Scope, int] = {}
        self._blind: dict[Scope, int] = {}
        """Writes that do not say which entities they are about."""
        self._homeless: dict[str, int] = {}
        """By root."""
        self._acted_on: dict[str, int] = {}
        """By the path of the entity."""
        self._named: dict[tuple[Scope | None, str], int] = {}
        """By the scope of the write, which is None for a long id, and the key."""
        self._made: dict[str, int] = {}
        """By a key that a write answered with, or put something at."""
        self._sent: dict[tuple[Scope | None, str], int] = {}
        """By the scope of the write, and a text that it sent."""
        self._holders = {type: _holders(seen) for type, seen in sightings.by_type.items()}
        self._entities: dict[Key, int] = {}
        self._bases = self._api_bases()
        homes = {tool.name: self._home(tool) for tool in manifest.tools.values() if tool.writes}
        for write in manifest.writes:
            self._note(write, homes[manifest.calls[write.ordinal].tool.name])

    def _api_bases(self) -> set[str]:
        under: dict[str, set[str]] = defaultdict(set)
        for type in self.schema.types:
            root = self.manifest.root(type)
            under[root].update(paths.split(paths.pattern(type))[len(paths.split(root)) :][:1])
        return {root for root, nouns in under.items() if len(nouns - {"{}"}) >= _MANY_TYPES}

    def _home(self, tool: Tool) -> Home | None:
        for depth in range(len(tool.segments), -1, -1):
            if route := self._routes.get(paths.pattern(paths.join(tool.segments[:depth]))):
                return Home(route, depth)
        return None

    def _note(self, write: Operation, home: Home | None) -> None:
        step, call = self.manifest.step[write.ordinal], self.manifest.calls[write.ordinal]
        sent = [*_texts(write.request.value), *(value for _, value in write.query)]
        answered = [as_text(value) for _, found in answer_places(write.response.value) for value in found.values()]
        answered += [as_text(write.response.value), *paths.split(write.headers.get("location", ""))[-1:]]
        for text in (*map(paths.decoded, call.values), *sent):
            self._sent.setdefault((None, text), step)
        if home is None:
            self._homeless.setdefault(self.manifest.root(call.tool.template), step)
            for text in (text for text in (*call.values, *answered) if len(text) >= _LONG_ID):
                self._named.setdefault((None, text), step)
            return
        route, rest = home.route, call.tool.segments[home.depth :]
        is_spelled = route.is_located and all(index < len(call.values) for index in route.collection_from)
        scope = route.type, paths.plainest(route.spelled(call.values)) if is_spelled else None
        self._written.setdefault(scope, step)
        self._written.setdefault((route.type, paths.plainest(route.type)), step)  # For a list of all its collections.
        key = paths.decoded(paths.split(write.path)[home.depth]) if rest and paths.is_parameter(rest[0]) else None
        if key and len(rest) > 1:
            self._acted_on.setdefault(paths.join(paths.split(write.path)[: home.depth + 1]), step)
        made = self._ids_answered(write, route.type) or ([] if key else answered)
        named = [*made, key] if key else [*made, *self._ids_sent(write, route.type)]
        for text in named:
            self._named.setdefault((scope, text), step)
        for text in [key] if key and write.intent is Intent.REPLACE and write.status == 201 else set(made) - {key}:
            self._made.setdefault(text, step)
        for text in sent if not key else ():
            self._sent.setdefault((scope, text), step)
        holders = self._holders[route.type]
        if (
            not key
            and not any(text in holders for text in (*named, *sent))
            and not self._ids_answered(write, route.type)
        ):
            self._blind.setdefault(scope, step)

    def _ids_answered(self, write: Operation, type: str) -> list[str]:
        """The ids in the outermost objects of an answer that have any."""
        identity = self.schema.id_field(type)
        found = [(len(at), as_text(value)) for at, value in leaves(write.response.value) if at[-1:] == (identity,)]
        return [text for depth, text in found if depth == found[0][0]]

    def _ids_sent(self, write: Operation, type: str) -> Iterator[str]:
        """A create may hold other types' ids. Any other write to a collection may name its entities anywhere."""
        identity, is_create = self.schema.id_field(type), bool(self._ids_answered(write, type))
        for at, value in leaves(write.request.value):
            if is_key(value) and (not is_create or at[-1:] == (identity,)):
                yield as_text(value)
        yield from (value for _, value in write.query if not is_create)

    def of_collection(self, type: str, collection: str) -> int:
        """The first write that could have changed what a collection lists."""
        segments = paths.split(collection)
        parents = paths.parameter_positions(type)
        return min(
            self._in(self._written, type, collection),
            *(self._homeless.get(root, NEVER) for root in self._roots[type] - self._bases),
            *(self._acted_on.get(paths.join(segments[: index + 1]), NEVER) for index in parents),
            self.of_parents([segments[index] for index in parents]),
        )

    def of_parents(self, values: list[str]) -> int:
        """The first write that may have made one of the entities that some path values name."""
        return min((self._made.get(paths.decoded(value), NEVER) for value in values), default=NEVER)

    @staticmethod
    def _in(table: dict[Scope, int], type: str, collection: str) -> int:
        return min(table.get((type, paths.plainest(collection)), NEVER), table.get((type, None), NEVER))

    def of_entity(self, key: Key) -> int:
        """The first write that could have made or changed an entity."""
        if key not in self._entities:
            self._entities[key] = self._of_entity(key)
        return self._entities[key]

    def _of_entity(self, key: Key) -> int:
        type, collection, id = key
        first = self.sightings.by_entity[key][0]
        scopes = (type, paths.plainest(collection)), (type, None)
        own = [text for text in _texts(first.shown, 1) if self._holders[type].get(text) == key]
        return min(
            self._in(self._blind, type, collection),
            self.of_parents(list(paths.values_in(type, collection))),
            *(self._named.get((scope, id), NEVER) for scope in (*scopes, None)),
            *(self._sent.get((scope, text), NEVER) for scope in scopes for text in own),
            self._elsewhere(first, own),
        )

    def _elsewhere(self, first: Sighting, own: list[str]) -> int:
        """An entity is a write's side effect when it bears a text that one sent, or a time since writing began."""
        earliest = self.manifest.writes[0] if self.manifest.writes else None
        if earliest is None:
            return NEVER
        times = (moment.instant for value in first.shown.values() if (moment := timestamp(value)))
        since, until = (earliest.start or 0) - _CLOCK_SLACK, (first.record.end or 0) + _CLOCK_SLACK
        if earliest.start is not None and any(since < time <= until for time in times):
            return self.manifest.step[earliest.ordinal]
        labels = (text for text in own if text != first.key[2] and not text.isdigit())
        return min((self._sent.get((None, text), NEVER) for text in labels), default=NEVER)


def _texts(body: Json, depth: int = NEVER) -> Iterator[str]:
    return (value for at, value in leaves(body) if type(value) is str and value and len(at) <= depth)


def _holders(seen: list[Sighting]) -> dict[str, Key | None]:
    """For each id and text that a type's entities showed: the one that did, or None when several did."""
    found: dict[str, Key | None] = {}
    last: dict[Key, object] = {}
    for sighting in seen:
        if last.get(sighting.key) != sighting.shown:
            last[sighting.key] = sighting.shown
            for text in (sighting.key[2], *(value for value in sighting.shown.values() if type(value) is str)):
                if found.setdefault(text, sighting.key) != sighting.key:
                    found[text] = None
    return found
