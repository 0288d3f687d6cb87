"""The default order of a list, which is also where a create inserts."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from attrs import evolve

from rea_sim.model.order import STATE_ORDER, Order, SortKey
from rea_sim.model.state import ASIDE, Entity
from rea_sim.values import tokens, words
from rea_sim.values.clocks import timestamp

MAX_KEYS = 3
SEARCH_STEPS = 400
"""How many partial orders the search may extend."""
_RIVALS = 4
_PAIRS = 2000
_TELLING_PAIRS = 4
"""Fewer neighbours than this are often in alphabetical order by chance."""

Pair = tuple[Entity, Entity]


class Ordering(NamedTuple):
    orders: tuple[Order, ...] = (STATE_ORDER,)
    inserts_first: bool = False


class Listings:
    """The lists that asked for no order, earliest first. Entities created later rank above `initial`."""

    def __init__(self, lists: Sequence[Sequence[Entity]], initial: int, id_field: str, first: bool | None) -> None:
        self.initial, self.id_field, self.first = initial, id_field, first
        self.entities = list({id(entity): entity for listed in lists for entity in listed[:200]}.values())
        pairs = {(id(a), id(b)): (a, b) for listed in lists for a, b in pairwise(listed[:200])}
        self.pairs = list(pairs.values())
        # The latest lists are the ones that show where new entities go.
        del self.pairs[_PAIRS // 2 : -_PAIRS // 2]

    def rank(self, entity: Entity, first: bool) -> int:
        return -entity.rank if first and entity.rank > self.initial else entity.rank

    def fitted(self, ordering: Ordering) -> int:
        """How many adjacent pairs it explains before the first that it does not."""
        order, first = ordering.orders[0], ordering.inserts_first

        def key(entity: Entity) -> object:
            return order.key(evolve(entity, rank=self.rank(entity, first)))

        return next((n for n, (a, b) in enumerate(self.pairs) if not key(a) < key(b)), len(self.pairs))  # type: ignore[operator]

    def fields(self) -> list[str]:
        names = dict.fromkeys(name for entity in self.entities for name in entity.fields if name[:1] != ASIDE)
        return [n for n in names if all(type(e.fields.get(n)) not in (dict, list) for e in self.entities)]


def learn_ordering(listings: Listings, created: Sequence[Entity]) -> Ordering:
    """The first insert rule that every list bears out; else a sort on any fields; else the longest-lived rule."""
    if not listings.pairs:
        return Ordering(inserts_first=bool(listings.first))
    sorts, ends = _insert_rules(listings)
    fitting = [rule for rule in (*sorts, *ends) if listings.fitted(rule) == len(listings.pairs)]
    claimed = [rule for rule in fitting if rule in sorts]
    if len({_placement(rule, listings, created) for rule in claimed}) > 1:
        fitting.sort(key=lambda rule: rule in sorts)
    if fitting:
        rivals = () if claimed else _by_title(listings, fitting[0].inserts_first)
        return fitting[0]._replace(orders=(*fitting[0].orders, *rivals))
    return _searched(listings) or max((*sorts, *ends), key=listings.fitted)


def _by_title(listings: Listings, first: bool) -> Iterator[Order]:
    """Where nothing shows that the lists stand in the order of creation, an alphabetical one may be no accident."""
    if len({(a.key, b.key) for a, b in listings.pairs}) < _TELLING_PAIRS:
        return
    for name in (name for name in listings.fields() if name.lower() in words.TITLE_NAMES):
        rival = Order((SortKey(name, fold_case=True),))
        if listings.fitted(Ordering((rival,), first)) == len(listings.pairs):
            yield rival


def _insert_rules(listings: Listings) -> tuple[list[Ordering], list[Ordering]]:
    def sorted_by(field: str) -> list[Ordering]:
        values = [entity.fields.get(field) for entity in listings.entities]
        if len({str(value) for value in values}) < 2:
            return []
        numeric = all(map(tokens.is_digits, values))
        keys = (SortKey(field, descending, numeric=numeric) for descending in (False, True))
        return [
            Ordering((Order((key,)),), key.descending if listings.first is None else listings.first) for key in keys
        ]

    clocks = [name for name in listings.fields() if all(timestamp(e.fields.get(name)) for e in listings.entities)]
    clocks.sort(key=lambda name: not words.names_creation(name))
    by_identity, by_clock = sorted_by(listings.id_field), [rule for name in clocks for rule in sorted_by(name)]
    ends = [Ordering(inserts_first=first) for first in (False, True) if listings.first in (None, first)]
    if _is_random(listings, clocks):
        return by_clock, ends[:1] + by_identity + ends[1:]
    return by_identity + by_clock, ends


def _is_random(listings: Listings, clocks: list[str]) -> bool:
    ids = [entity.fields.get(listings.id_field) for entity in listings.entities]
    if all(map(tokens.is_time_ordered, ids)):
        return False
    if all(map(tokens.is_uuid, ids)):
        return True
    made = [name for name in clocks if words.names_creation(name)]
    if (
        not made
        or any(tokens.sequence_value(value) is not None for value in ids)
        or not any(map(tokens.is_opaque, ids))
    ):
        return False
    by_id = sorted(listings.entities, key=lambda entity: entity.id)
    return all(by_id != sorted(by_id, key=Order((SortKey(name),)).key) for name in made)


def _placement(rule: Ordering, listings: Listings, created: Sequence[Entity]) -> tuple[int, ...]:
    order = rule.orders[0]
    initial = list({e.key: e for e in reversed(listings.entities) if e.rank <= listings.initial}.values())
    return tuple(
        sum(
            order.key(entity) < order.key(evolve(new, rank=listings.rank(new, rule.inserts_first)))
            for entity in initial
        )
        for new in created[:1]
    )


def _keys(listings: Listings) -> list[SortKey]:
    keys = []
    for name in listings.fields():
        values = [entity.fields.get(name) for entity in listings.entities]
        texts = any(type(value) is str and not timestamp(value) for value in values)
        keys += [
            SortKey(name, descending, nulls_first, fold_case)
            for descending in (False, True)
            for nulls_first in ((False, True) if None in values else (False,))
            for fold_case in ((True, False) if texts else (False,))
        ]
    return keys


def _searched(listings: Listings) -> Ordering | None:
    """The shortest sorts that explain every pair, each key settling pairs that the keys before it left tied."""
    keys = _keys(listings)
    signs = {key: [_sign(key, pair) for pair in listings.pairs] for key in keys}
    level: list[tuple[tuple[SortKey, ...], list[int]]] = [((), list(range(len(listings.pairs))))]
    for depth in range(1, MAX_KEYS + 1):
        level = [step for chosen, tied in level[:SEARCH_STEPS] for step in _extended(chosen, tied, signs)]
        level.sort(key=lambda step: len(step[1]))
        for first in (False, True) if listings.first is None else (listings.first,):
            done = [
                Order(chosen)
                for chosen, tied in level
                if all(
                    listings.rank(listings.pairs[n][0], first) < listings.rank(listings.pairs[n][1], first)
                    for n in tied
                )
            ]
            # A sort found by search must settle more pairs than it has keys to choose.
            if done and len({(a.key, b.key) for a, b in listings.pairs}) > 2 * depth:
                return Ordering((*done[:_RIVALS], *_tie_breaks(listings, done[0], first)), first)
    return None


def _tie_breaks(listings: Listings, order: Order, first: bool) -> Iterator[Order]:
    """The state's order is that of the first sorted list, so it says nothing of entities that tie later."""
    made = [name for name in listings.fields() if words.names_creation(name)]
    initial = (pair for pair in listings.pairs if max(entity.rank for entity in pair) <= listings.initial)
    tied = any(all(_sign(key, pair) == 0 for key in order.keys) for pair in initial)
    # With no trace of which initial entity is the older, opposite rivals see to it that every tie is declined.
    ageless = not made and not tied and _is_random(listings, [])
    for name, descending in product([*made[:1], listings.id_field], (False, True)):
        rival = Order((*order.keys, SortKey(name, descending, numeric=True)))
        if ageless or listings.fitted(Ordering((rival,), first)) == len(listings.pairs):
            yield rival


def _sign(key: SortKey, pair: Pair) -> int:
    left, right = (key.of(entity.fields.get(key.field)) for entity in pair)
    return 0 if left == right else -1 if left < right else 1


def _extended(
    chosen: tuple[SortKey, ...], tied: list[int], signs: dict[SortKey, list[int]]
) -> Iterator[tuple[tuple[SortKey, ...], list[int]]]:
    for key, sign in signs.items():
        if not any(sign[n] > 0 for n in tied) and len(still := [n for n in tied if not sign[n]]) < len(tied):
            yield (*chosen, key), still
