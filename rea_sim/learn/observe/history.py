"""Every version of every entity, so that the learner can look at the state as it stood at any step."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from rea_sim.model.order import STATE_ORDER, Order
from rea_sim.model.state import Entity, Key, Sieve, Sifted, all_of
from rea_sim.projections.base import index_terms
from rea_sim.values.json import ABSENT, Json, Object, as_text, equal
from rea_sim.values.paths import plainest
from rea_sim.values.pointers import Pointer
from rea_sim.values.tokens import sequence_value


class History:
    def __init__(self, initial: Iterable[Entity]) -> None:
        self.versions: dict[Key, list[tuple[int, Entity | None]]] = {}
        self.live: dict[tuple[str, str], dict[Key, None]] = defaultdict(dict)
        self._keys: dict[tuple[str, str | None], list[Key]] = defaultdict(list)
        self._spellings: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        self._holders: dict[str, dict[Pointer, dict[str, dict[Key, None]]]] = defaultdict(dict)
        self._rank = 0
        self.initial_lists: dict[tuple[str, str | None, Order], list[Entity]] = {}
        """Every initial page of a list asks for these, so they are sorted once."""
        for entity in initial:
            self.put(-1, entity.key, entity.fields)

    def latest(self, key: Key) -> Entity | None:
        return self.versions[key][-1][1] if key in self.versions else None

    def put(self, step: int, key: Key, fields: Object | None) -> None:
        """From after `step`, the entity has these fields, or with None is gone."""
        held = self.latest(key)
        if step < 0:
            self.initial_lists.clear()
        if key not in self.versions:
            self.versions[key] = []
            self._keys[key[0], key[1]].append(key)
            self._keys[key[0], None].append(key)
            self._spellings[key[0], plainest(key[1])][key[1]] = None
        if fields is None:
            self.live[key[:2]].pop(key, None)
            self.versions[key].append((step, None))
            return
        self._rank += held is None
        entity = Entity(key, fields, held.rank if held else self._rank)
        self.live[key[:2]][key] = None
        self.versions[key].append((step, entity))
        for pointer, holders in self._holders[key[0]].items():
            for term in index_terms(entity, pointer):
                holders.setdefault(term, {})[key] = None

    def keys(self, type: str, collection: str | None = None) -> Sequence[Key]:
        """Of every entity ever held, earliest first."""
        return self._keys.get((type, collection), ())

    def ever(self, type: str) -> Iterator[Entity]:
        return (entity for key in self.keys(type) for _, entity in self.versions[key] if entity)

    def changing(self, type: str) -> set[str]:
        """The fields that changed in some entity once it had them."""
        steps = (pair for key in self.keys(type) for pair in pairwise(entity for _, entity in self.versions[key]))
        pairs = ((old.fields, new.fields) for old, new in steps if old and new)
        return {name for old, new in pairs for name, value in old.items() if not equal(new.get(name, ABSENT), value)}

    def holders(self, type: str, pointer: Pointer, value: Json) -> Iterable[Key]:
        """The entities that ever held a value."""
        if pointer not in self._holders[type]:
            index = self._holders[type][pointer] = {}
            for entity in self.ever(type):
                for term in index_terms(entity, pointer):
                    index.setdefault(term, {})[entity.key] = None
        return self._holders[type][pointer].get(as_text(value), ())

    def spellings(self, type: str, collection: str) -> Sequence[str]:
        return list(self._spellings.get((type, plainest(collection)), ()))

    def before(self, step: int) -> "Moment":
        return Moment(self, step)


class Moment:
    """The State just before a step. Whole-collection questions scan, so the learner asks few."""

    __slots__ = ("history", "step")

    def __init__(self, history: History, step: int) -> None:
        self.history, self.step = history, step

    def _versions(self, key: Key) -> list[tuple[int, Entity | None]]:
        versions = self.history.versions.get(key, [])
        return versions[: bisect_left(versions, self.step, key=lambda version: version[0])]

    def entity(self, key: Key) -> Entity | None:
        versions = self.history.versions.get(key)
        if not versions:
            return None
        if versions[-1][0] < self.step:
            return versions[-1][1]
        index = bisect_left(versions, self.step, key=lambda version: version[0])
        return versions[index - 1][1] if index else None

    def _keys(self, type: str, collection: str | None) -> Iterator[Key]:
        for key in self.history.keys(type, collection):
            if self.history.versions[key][0][0] >= self.step:
                return
            yield key

    def entities(self, type: str, collection: str | None = None, order: Order = STATE_ORDER) -> Iterator[Entity]:
        lists = {} if self.step else self.history.initial_lists
        if (asked := (type, collection, order)) not in lists:
            lists[asked] = sorted(filter(None, map(self.entity, self._keys(type, collection))), key=order.key)
        return iter(lists[asked])

    def count(self, type: str, collection: str) -> int:
        held = map(self.entity, self._keys(type, collection)) if self.step else self.entities(type, collection)
        return sum(map(bool, held))

    def having(self, type: str, pointer: Pointer, value: Json) -> list[Entity]:
        held = filter(None, map(self.entity, self.history.holders(type, pointer, value)))
        return [entity for entity in held if as_text(value) in index_terms(entity, pointer)]

    def sifted(self, sieve: Sieve) -> Sifted:
        return all_of(sieve.of(self.entities(sieve.type, sieve.collection)))

    def spellings(self, type: str, collection: str) -> Sequence[str]:
        return self.history.spellings(type, collection)

    def highest(self, type: str, collection: str | None, field: str, *, ever: bool) -> int | None:
        versions = (self._versions(key)[0 if ever else -1 :] for key in self._keys(type, collection))
        values = (sequence_value(entity.fields.get(field)) for found in versions for _, entity in found if entity)
        return max((value for value in values if value is not None), default=None)

    def document(self, path: str) -> Json:
        return ABSENT
