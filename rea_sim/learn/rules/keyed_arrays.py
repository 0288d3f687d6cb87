"""Proposers for an array of objects that is a map: a call sets or removes the elements that have some key."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from attrs import evolve

from rea_sim.learn.rules.goals import Goal, Place
from rea_sim.learn.rules.samples import Sample, value_of
from rea_sim.learn.rules.structures import MOST_ELEMENTS, at_element, element_rule, holds_where_known, members
from rea_sim.model.order import SortKey
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.keyed import Removed, Upserted, elements_of
from rea_sim.model.rules.sources import Before, Element, PathValue, Sent
from rea_sim.model.rules.transforms import SortedBy, Transform
from rea_sim.values.json import ABSENT, Json, Object, as_text, is_key
from rea_sim.values.pointers import at, leaves

_MOST_KEYS = 4


class _Keying(NamedTuple):
    member: str
    """The member that tells the array's elements apart."""
    source: Rule
    """What the call sends: one element, or an array of them."""
    key: Element
    """Where each of those holds its key."""


def _rows(value: Json) -> list[Object] | None:
    if value is ABSENT or value is None:
        return []
    return value if type(value) is list and all(type(row) is dict for row in value) else None


def keyed(goal: Goal) -> Iterator[Rule]:
    arrays = [_rows(value) for sample in goal.samples for value in (goal.held(sample), sample.target)]
    if not goal.scope.before or goal.scope.element is not ABSENT or None in arrays or not any(arrays):
        return
    rows = [array for array in arrays if array]
    sparse = any(value is ABSENT for each in goal.samples for value in (goal.held(each), each.target))
    for keying in _keyings(goal, rows):
        held = Before(goal.pointer)
        for rule in Removed(held, keying.member, keying.source, keying.key), *_upserts(goal, keying):
            for ordered in _orders(goal, rule, keying.member, rows):
                yield Transform("absent-if-zero", ordered) if sparse else ordered


def _keyings(goal: Goal, rows: Sequence[list[Object]]) -> Iterator[_Keying]:
    """Each way in which the first call names an element that came, went or changed."""
    old, new = _rows(goal.held()) or [], _rows(goal.target) or []
    touched = [row for row in (*new, *old) if (row in old) != (row in new)]
    names = [name for name in (touched[0] if touched else ()) if all(_is_distinct(array, name) for array in rows)]
    sources = [(rule, value) for rule, value in goal.arguments if isinstance(rule, Sent | PathValue)]
    for name in names[:_MOST_KEYS]:
        keys = {as_text(row[name]) for row in touched}
        for source, value in sorted(sources, key=lambda atom: type(atom[1]) is not list):
            if any(isinstance(step, int) for step in getattr(source, "pointer", ())):
                continue
            for element in elements_of(value)[:1]:
                places = (pointer for pointer, leaf in leaves(element) if len(pointer) < 2 and as_text(leaf) in keys)
                yield from (_Keying(name, source, Element(pointer)) for pointer in places)


def _is_distinct(rows: Sequence[Object], name: str) -> bool:
    keys = {as_text(row[name]) for row in rows if is_key(row.get(name))}
    return len(keys) == len(rows)


def _upserts(goal: Goal, keying: _Keying) -> Iterator[Rule]:
    """A call that adds where all replaced, or the reverse, is declined: an application may refuse either."""
    added: list[Sample] = []
    changed: list[Sample] = []
    for sample in goal.samples:
        old, new = (_by_key(value, keying.member) for value in (goal.held(sample), sample.target))
        for position, element in enumerate(elements_of(value_of(keying.source, sample.scope))):
            if (key := as_text(at(element, keying.key.pointer))) not in new:
                return
            (changed if key in old else added).append(at_element(sample, element, position, new[key], old.get(key)))
    both = element_rule(evolve(goal, assumes=False), [*added, *changed]) if added else None
    new_rule = both or (element_rule(goal, added) if added else None)
    old_rule = (both or _changed_rule(goal, changed)) if changed else None
    if bool(new_rule) == bool(added) and bool(old_rule) == bool(changed):
        yield Upserted(Before(goal.pointer), keying.member, keying.source, keying.key, new_rule, old_rule)


def _changed_rule(goal: Goal, samples: Sequence[Sample]) -> Rule | None:
    """The held element stands where an entity does, so its members are fitted as an update's are."""
    subject = evolve(goal.subject, id_field="", links=(), embeddings={}, lenders=(), kin=lambda name: ())
    inner = evolve(goal, subject=subject, place=Place.CHANGED, pointer=(), samples=samples[:MOST_ELEMENTS])
    inner = evolve(inner, source=Element(()), decided={})
    return next((rule for rule in members(inner) if holds_where_known(inner, rule)), None)


def _by_key(value: Json, member: str) -> dict[str, Object]:
    return {as_text(row[member]): row for row in _rows(value) or ()}


def _orders(goal: Goal, rule: Rule, member: str, rows: Sequence[list[Object]]) -> Iterator[Rule]:
    """New elements go last, unless every array of the type that the capture shows is in the order of its keys."""
    key = SortKey(member)
    shown = (_rows(at(entity.fields, goal.pointer)) for entity in goal.subject.history.ever(goal.scope.type))
    arrays = [array for array in (*rows, *shown) if array and len(array) > 1]
    orders = {tuple(key.of(row.get(member)) for row in array) for array in arrays}
    is_sorted = len(orders) > 1 and all(list(order) == sorted(order) for order in orders)
    yield from (SortedBy(rule, key), rule) if is_sorted else (rule, SortedBy(rule, key))
