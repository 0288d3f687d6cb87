"""A loaded state with its indexes. It never changes, so every episode that starts from it shares it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from attrs import asdict

from rea_sim.events.effects import Progress, StateLoaded
from rea_sim.model.order import Order
from rea_sim.model.places import reach
from rea_sim.model.state import Entity, Sieve
from rea_sim.values.json import Json, Object, as_text, dumps
from rea_sim.values.knowledge import stored
from rea_sim.values.paths import plainest
from rea_sim.values.pointers import EACH, Pointer, each_at
from rea_sim.values.tokens import sequence_value

STATE_VERSION = 1
_SIEVES = 128
"""How many answers a base keeps. There is no bound on how many filters and sorts clients can ask for."""


def state_document(
    loaded: StateLoaded, entities: Iterable[Entity], documents: dict[str, Json], progress: Progress | None = None
) -> Object:
    return {
        "rea_state": {
            "version": STATE_VERSION,
            "state_evidence_id": loaded.evidence_id,
            "types": loaded.types,
            "entities": [entity.document() for entity in entities],
            "documents": [stored({"path": path, "value": value}) for path, value in documents.items()],
            **({"progress": asdict(progress)} if progress else {}),
        }
    }


def index_terms(entity: Entity, pointer: Pointer) -> list[str]:
    if len(pointer) == 1 and type(name := pointer[0]) is str:
        if type(value := entity.fields.get(name)) is str:
            return [value]
        if type(value) is int:
            return [str(value)]
    return [as_text(value) for value in each_at(entity.fields, pointer) if type(value) not in (dict, list)]


def _is_plain(entity: Entity, pointer: Pointer) -> bool:
    held = reach(entity.fields, pointer)
    return bool(held or EACH in pointer) and all(value is None or type(value) in (str, int, bool) for value in held)


class Base:
    """Indexes are built on first use. Two threads may both build one; they build the same."""

    __slots__ = (
        "__weakref__",
        "_odd",
        "_orders",
        "_sequences",
        "_sifted",
        "_size",
        "_values",
        "entities",
        "groups",
        "loaded",
        "progress",
        "ranks",
        "spellings",
    )

    def __init__(self, loaded: StateLoaded, inferred: Progress | None = None) -> None:
        self.loaded = loaded
        self.progress = loaded.progress or inferred or Progress()
        self.entities = {entity.key: entity for entity in loaded.entities}
        self.groups: dict[tuple[str, str | None], list[Entity]] = {}
        self.spellings: dict[tuple[str, str], list[str]] = {}
        for entity in loaded.entities:
            type, collection, _ = entity.key
            if (type, collection) not in self.groups:
                self.spellings.setdefault((type, plainest(collection)), []).append(collection)
            self.groups.setdefault((type, collection), []).append(entity)
            self.groups.setdefault((type, None), []).append(entity)
        ranks = [entity.rank for entity in loaded.entities] or [0]
        self.ranks = min(ranks), max(ranks)
        self._size = 0
        self._orders: dict[tuple[str, str | None, Order], list[tuple[Any, Entity]]] = {}
        self._values: dict[tuple[str, Pointer], dict[str, list[Entity]]] = {}
        self._odd: dict[tuple[str, Pointer], list[Entity]] = {}
        self._sifted: dict[Sieve, list[Entity]] = {}
        self._sequences: dict[tuple[str, str | None, str], list[tuple[int, Entity]]] = {}

    def __reduce__(self) -> tuple[type, tuple[StateLoaded, Progress]]:
        return Base, (self.loaded, self.progress)

    @property
    def size(self) -> int:
        """The bytes of its state document, less the progress."""
        if not self._size:
            self._size = len(dumps(state_document(self.loaded, self.loaded.entities, self.loaded.documents)))
        return self._size

    def ordered(self, type: str, collection: str | None, order: Order) -> list[tuple[Any, Entity]]:
        if (group := self.groups.get((type, collection))) is None:
            return []
        if (found := self._orders.get((type, collection, order))) is None:
            found = self._orders[type, collection, order] = sorted((order.key(e), e) for e in group)
        return found

    def by_value(self, type: str, pointer: Pointer) -> dict[str, list[Entity]]:
        if (found := self._values.get((type, pointer))) is None:
            index = defaultdict(list)
            for entity in self.groups.get((type, None), ()):
                for term in dict.fromkeys(index_terms(entity, pointer)):
                    index[term].append(entity)
            found = self._values[type, pointer] = dict(index)
        return found

    def sifted(self, sieve: Sieve) -> list[Entity]:
        if (found := self._sifted.get(sieve)) is None:
            if len(self._sifted) >= _SIEVES:
                self._sifted = {}
            found = self._sifted[sieve] = sieve.of(self._candidates(sieve))
        return found

    def _candidates(self, sieve: Sieve) -> Iterable[Entity]:
        if not sieve.hint:
            return self.groups.get((sieve.type, sieve.collection), ())
        found = [entity for pointer, text in sieve.hint for entity in self.by_value(sieve.type, pointer).get(text, ())]
        found += [entity for pointer in dict(sieve.hint) for entity in self._without_scalars(sieve.type, pointer)]
        return {entity.key: entity for entity in found if sieve.collection in (None, entity.collection)}.values()

    def _without_scalars(self, type: str, pointer: Pointer) -> list[Entity]:
        """The entities of which the index of values does not say all: their value is missing, unknown or no key."""
        if (found := self._odd.get((type, pointer))) is None:
            group = self.groups.get((type, None), ())
            found = self._odd[type, pointer] = [entity for entity in group if not _is_plain(entity, pointer)]
        return found

    def by_sequence(self, type: str, collection: str | None, field: str) -> list[tuple[int, Entity]]:
        """The entities whose field is a sequence value, highest first."""
        if (group := self.groups.get((type, collection))) is None:
            return []
        if (found := self._sequences.get((type, collection, field))) is None:
            numbered = ((sequence_value(entity.fields.get(field)), entity) for entity in group)
            found = sorted(((n, entity) for n, entity in numbered if n is not None), key=lambda pair: -pair[0])
            self._sequences[type, collection, field] = found
        return found
