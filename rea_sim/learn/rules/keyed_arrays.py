"""Proposers for an array of objects that is a map: a call sets or removes the elements that have some key."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from attrs import evolve

from rea_sim.learn.rules.copies import LONG_TEXT
from rea_sim.learn.rules.goals import BODY, Goal, Place, predicts_all
from rea_sim.learn.rules.inputs import reads
from rea_sim.learn.rules.samples import Sample, value_of
from rea_sim.learn.rules.structures import MOST_ELEMENTS, at_element, by_position, element_rule, holds_in_parts, members
from rea_sim.model.order import SortKey
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import Combined
from rea_sim.model.rules.keyed import Removed, Upserted, elements_of
from rea_sim.model.rules.sources import Before, Constant, Element, PathValue, Sent
from rea_sim.model.rules.transforms import SortedBy, Transform
from rea_sim.values import words
from rea_sim.values.json import ABSENT, Json, Object, as_text, is_key
from rea_sim.values.pointers import at, leaves

_MOST_KEYS = 4


class _Keying(NamedTuple):
    member: str
    """The member that tells the array's elements apart."""
    source: Rule
    """What the call sends: one element, or an array of them."""
    key: Rule
    """The key of each of those."""


def _rows(value: Json) -> list[Object] | None:
    if value is ABSENT or value is None:
        return []
    return value if type(value) is list and all(type(row) is dict for row in value) else None


def keyed(goal: Goal) -> Iterator[Rule]:
    """The elements are set in the held array, or in one that the application always starts from."""
    arrays = [_rows(value) for sample in goal.samples for value in (goal.held(sample), sample.target)]
    if goal.scope.element is not ABSENT or None in arrays or not any(arrays):
        return
    rows = [array for array in arrays if array]
    sparse = any(each.target is ABSENT or (each.scope.before and goal.held(each) is ABSENT) for each in goal.samples)
    for keying in _keyings(goal, rows):
        for rule in _changes(goal, keying):
            for ordered in _orders(goal, rule, keying.member, rows):
                yield Transform("absent-if-zero", ordered) if sparse else ordered


def added_to(goal: Goal, survivor: Rule) -> Iterator[Rule]:
    """An action that sends an array may add to the held one, where that was empty or had the same keys."""
    if goal.subject.acts and goal.scope.before and goal.subject.repeated and type(goal.target) is list:
        yield from islice((rule for rule in keyed(goal) if predicts_all(goal, rule)), 1)
        yield Combined(Before(goal.pointer), "joined with", survivor)


def _changes(goal: Goal, keying: _Keying) -> Iterator[Rule]:
    if goal.scope.before:
        yield Removed(Before(goal.pointer), *keying)
        yield from _upserts(goal, keying, Before(goal.pointer))
    if isinstance(keying.key, Element) and (start := _own_rows(goal, keying)):
        yield from _upserts(goal, keying, start)


def _keyings(goal: Goal, rows: Sequence[list[Object]]) -> Iterator[_Keying]:
    """Each way in which a call names an element that came, went or changed."""
    found: dict[_Keying, None] = {}
    for first in (goal.among([sample]) for sample in goal.samples[:_MOST_KEYS]):
        old, new = _rows(first.held()) or [], _rows(first.target) or []
        touched = [row for row in (*new, *old) if (row in old) != (row in new)]
        names = [name for name in (touched[0] if touched else ()) if all(_is_key_of(array, name) for array in rows)]
        for name in sorted(names, key=lambda name: not words.is_key_name(name))[:_MOST_KEYS]:
            found |= dict.fromkeys(_keyings_by(first, name, touched))
    return iter(sorted(found, key=lambda keying: isinstance(keying.key, Constant)))


def _keyings_by(goal: Goal, name: str, touched: Sequence[Object]) -> Iterator[_Keying]:
    keys = {as_text(row[name]) for row in touched}
    sources = [(rule, value) for rule, value in goal.arguments if isinstance(rule, Sent | PathValue)]
    for source, value in sorted(sources, key=lambda atom: (type(atom[1]) is not list, type(atom[1]) is not dict)):
        if any(isinstance(step, int) for step in getattr(source, "pointer", ())):
            continue
        for element in elements_of(value)[:1]:
            places = (pointer for pointer, leaf in leaves(element) if len(pointer) < 2 and as_text(leaf) in keys)
            yield from (_Keying(name, source, Element(pointer)) for pointer in places)
        # A member may be kept as an element of one name.
        if len(keys) == 1 and type(value) is str and len(value) >= LONG_TEXT and value in touched[0].values():
            yield _Keying(name, source, Constant(touched[0][name]))


def _is_key_of(rows: Sequence[Object], name: str) -> bool:
    """Amounts differ too, so a number must be named as a key."""
    keys = {row[name] for row in rows if is_key(row.get(name))}
    return len(keys) == len(rows) and (words.is_key_name(name) or all(type(key) is str for key in keys))


def _sent_keys(keying: _Keying, sample: Sample) -> Iterator[tuple[int, Json, str]]:
    for position, element in enumerate(elements_of(value_of(keying.source, sample.scope))):
        yield position, element, as_text(keying.key.value(evolve(sample.scope, element=element)))


def _own_rows(goal: Goal, keying: _Keying) -> Rule | None:
    """The elements that the application adds to those sent, unless they are sent too."""
    samples = []
    for sample in goal.samples:
        sent = {key for _, _, key in _sent_keys(keying, sample)}
        if rows := [row for key, row in _by_key(sample.target, keying.member).items() if key not in sent]:
            samples.append(sample._replace(scope=evolve(sample.scope, before={}), target=rows))
    own = evolve(goal, place=Place.CREATED, pointer=(*goal.pointer, 0), samples=samples, source=BODY, assumes=False)
    return next(by_position(own), None) if len(samples) > 1 else None


def _upserts(goal: Goal, keying: _Keying, start: Rule) -> Iterator[Rule]:
    """A call that adds where all replaced, or the reverse, is declined: an application may refuse either."""
    added: list[Sample] = []
    changed: list[Sample] = []
    for sample in goal.samples:
        old, new = (_by_key(value, keying.member) for value in (value_of(start, sample.scope), sample.target))
        for position, element, key in _sent_keys(keying, sample):
            if key not in new:
                return
            (changed if key in old else added).append(at_element(sample, element, position, new[key], old.get(key)))
    both = element_rule(evolve(goal, assumes=False), [*added, *changed]) if added else None
    new_rule = both or (element_rule(goal, added) if added else None)
    old_rule = (both or _changed_rule(goal, changed)) if changed else None
    names_its_key = new_rule is None or isinstance(keying.key, Constant) or reads(new_rule, Element(()))
    if names_its_key and bool(new_rule) == bool(added) and bool(old_rule) == bool(changed):
        yield Upserted(start, *keying, new_rule, old_rule if isinstance(start, Before) else new_rule)


def _changed_rule(goal: Goal, samples: Sequence[Sample]) -> Rule | None:
    """The held element stands where an entity does, so its members are fitted as an update's are."""
    subject = evolve(goal.subject, id_field="", links=(), embeddings={}, lenders=(), kin=lambda name: ())
    inner = evolve(goal, subject=subject, place=Place.CHANGED, pointer=(), samples=samples[:MOST_ELEMENTS])
    inner = evolve(inner, source=Element(()), decided={})
    return next((rule for rule in members(inner) if holds_in_parts(inner, rule)), None)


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
