"""Gatherings: the fields in which a parent lists its children, and the order in which it does."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from rea_sim.learn.relations.counts import Family, is_named_for, moves
from rea_sim.model.invariants import Gathering
from rea_sim.model.links import Link
from rea_sim.model.order import Order, SortKey
from rea_sim.model.rules.transforms import outline_of
from rea_sim.model.state import ASIDE, Entity
from rea_sim.values import words
from rea_sim.values.json import Json, equal, is_key

_LAGGING = 5
"""One list in this many may differ from its children, since no read had yet shown what a write did to them."""


def gatherings(link: Link, found: Sequence[Family], usual: Order, id_field: str) -> Iterator[Gathering]:
    """They stand once they have moved twice. With three parents, one move or the name of the children will do."""
    arrays = (name for family in found for name, value in family.shown.items() if type(value) is list and value)
    for name in dict.fromkeys(arrays):
        showing = [family for family in found if type(family.shown.get(name)) is list]
        moved, parents = moves(found, (name,)), {family.key for family in showing if family.shown[name]}
        if len(moved) < 2 and not ((moved or is_named_for((name,), link)) and len(parents) > 2):
            continue
        outline = outline_of([family.shown[name] for family in showing])
        gathering = Gathering(link, name, id_field, outline, usual, tuple(moved))
        telling = [family for family in showing if family.shown[name] or family.children]
        listings = [listed for family in telling if (listed := _listed(gathering, family)) is not None]
        if _LAGGING * (len(telling) - len(listings)) <= len(telling):
            order = next((order for order in _orders(name, usual, id_field, listings) if _holds(order, listings)), None)
            yield Gathering(link, name, id_field, outline, order, tuple(moved))


def _listed(gathering: Gathering, family: Family) -> list[Entity] | None:
    """A parent's children in the order of its list, if that holds a like copy of each and nothing else."""
    copies: list[Json] = family.shown[gathering.field]
    left, listed = list(family.children), []
    for copy in copies:
        child = next((child for child in left if gathering.is_copy(copy, child)), None)
        if child is None or not _resembles(copy, child):
            return None
        left.remove(child)
        listed.append(child)
    return None if left else listed


def _resembles(copy: Json, child: Entity) -> bool:
    shared = (
        [name for name, value in copy.items() if is_key(value) and name in child.fields] if type(copy) is dict else []
    )
    return 2 * sum(not equal(copy[name], child.fields[name]) for name in shared) < max(len(shared), 1)


def _orders(field: str, usual: Order, id_field: str, listings: Sequence[list[Entity]]) -> Iterator[Order]:
    """A sort that the field's own arguments name, then the type's order, then a sort by any field."""
    children = [child for listed in listings for child in listed]
    names = [name for name in children[0].fields if name[:1] != ASIDE and all(name in c.fields for c in children)]
    asked = words.squashed(field.partition("(")[2])
    named = [name for name in names if words.squashed(name) in asked]
    rest = sorted(names, key=lambda name: (name != id_field, name not in words.TITLE_NAMES))
    for name in (*sorted(named, key=len, reverse=True), None, *rest):
        if name is None:
            yield usual
            continue
        for down in (True, False) if "desc" in asked else (False, True):
            yield Order((SortKey(name, down, fold_case=True, numeric=True),))


def _holds(order: Order, listings: Sequence[list[Entity]]) -> bool:
    return all(order.key(left) < order.key(right) for listed in listings for left, right in pairwise(listed))
