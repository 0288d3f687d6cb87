"""Fields that count an entity's children, or sum one of their numbers."""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.relations.links import noun_of
from rea_sim.model.invariants import Computed, Tally, is_number
from rea_sim.model.links import Link
from rea_sim.model.operations import Operation
from rea_sim.model.rules.generated import Clock
from rea_sim.model.state import ASIDE, Entity, Key
from rea_sim.values import words
from rea_sim.values.clocks import Timestamp, timestamp
from rea_sim.values.json import ABSENT, Json, Object, equal
from rea_sim.values.pointers import Pointer, at

_SAMPLE = 120
_FEW = 4
"""A field with more values than this is no status by which children are counted."""
_PROMPT_SECONDS = 2
"""How soon after a write began a clock must stand, to be that write's."""


class Family(NamedTuple):
    """A parent as one read showed it, and its children at that moment."""

    key: Key
    shown: Object
    children: list[Entity]
    ordinal: int


def families(survey: Survey, link: Link) -> list[Family]:
    extraction = survey.extraction
    seen = extraction.sightings.by_type[link.parent]
    initial = [each for each in seen if each.record.ordinal in extraction.initial]
    later = [each for each in seen if each.record.ordinal not in extraction.initial and each.epoch is not None]
    found, listed = [], bool(link.field and survey.whole.extents[link.child])
    for sighting in (*initial[:_SAMPLE], *later[: 2 * _SAMPLE]):
        state = survey.settled(sighting.record)
        if parent := state.entity(sighting.key):
            children = link.children(state, parent)
            # Holding no children shows that there are none only if they were listed, or the parent is new.
            if children or listed or parent.rank > len(extraction.entities):
                found.append(Family(sighting.key, sighting.shown, children, sighting.record.ordinal))
    return found


def holds_every_child(survey: Survey, link: Link) -> bool:
    """Whether a read listed all the children, and each of them was shown with its parent."""
    listed = bool(link.field) and (link.child, ()) in survey.whole.extents[link.child]
    return listed and all(link.pointer[0] in e.fields for e in survey.extraction.entities if e.type == link.child)


def moves(found: Sequence[Family], pointer: Pointer) -> list[int]:
    """The reads that showed another value there than the same parent had last shown."""
    by_parent: dict[Key, list[tuple[Json, int]]] = {}
    for family in found:
        if (value := at(family.shown, pointer)) is not ABSENT:
            by_parent.setdefault(family.key, []).append((value, family.ordinal))
    steps = (step for values in by_parent.values() for step in pairwise(values))
    return [ordinal for (old, _), (new, ordinal) in steps if not equal(old, new)]


def _numbers(found: Sequence[Family]) -> list[Pointer]:
    places: dict[Pointer, None] = {}
    for family in found:
        for name, value in family.shown.items():
            if is_number(value) or type(value) is bool:
                places[name,] = None
            elif type(value) is dict and "id" not in value:
                places.update({(name, inner): None for inner, number in value.items() if type(number) is int})
    return list(places)


def _conditions(children: Sequence[Entity]) -> Iterator[tuple[str, Json] | None]:
    """Which children a number might count: all of them, or those in which a field has one value, or no time yet."""
    yield None
    for name in dict.fromkeys(name for child in children for name in child.fields if name[:1] != ASIDE):
        values = [child.fields.get(name) for child in children]
        if all(type(value) in (bool, str) for value in values) and len(distinct := dict.fromkeys(values)) <= _FEW:
            yield from ((name, value) for value in distinct)
        elif None in values and any(map(timestamp, values)):
            yield name, None


def tallies(link: Link, found: Sequence[Family], made: Collection[Key]) -> list[Tally]:
    """They stand once one has moved as predicted, or has grown in a parent that the capture `made`.

    One that is named for the children stands if it holds for three parents.
    """
    children = list({child.key: child for family in found for child in family.children}.values())
    if not children:
        return []
    fitting = [tally for pointer in _numbers(found) if (tally := _tally(link, pointer, found, children))]
    new = [family for family in found if family.key in made]
    moved = sum(len(tally.ordinals) or _grown(new, tally.pointer) for tally in fitting)
    parents = {family.key for family in found}
    if moved > 1 or (moved and len(parents) > 1):
        return fitting
    return [tally for tally in fitting if not tally.where and len(parents) > 2 and is_named_for(tally.pointer, link)]


def is_named_for(pointer: Pointer, link: Link) -> bool:
    """Whether a parent's field has the name of its children, so that it need not have moved to be believed."""
    return bool(noun := noun_of(link.child)) and noun[-1] in words.stems(" ".join(map(str, pointer)))


def _tally(link: Link, pointer: Pointer, found: Sequence[Family], children: Sequence[Entity]) -> Tally | None:
    """The first way of counting that gives every number shown there. They must not all be the same."""
    shown = [(value, family.children) for family in found if (value := at(family.shown, pointer)) is not ABSENT]
    if len({str(value) for value, _ in shown}) < 2:
        return None
    moved, first = tuple(moves(found, pointer)), shown[0][0]
    is_flag = type(first) is bool
    if is_flag and len(moved) < 2:  # Two values are too few to fit by anything but chance.
        return None
    if not is_flag and not all(is_number(value) for value, _ in shown):
        return None
    amounts = ("",) if is_flag else ("", *_amounts(link, children, shown))
    for amount, where, zero in product(amounts, _conditions(children), (False, True) if is_flag else (type(first)(0),)):
        tally = Tally(link, pointer, where, moved, zero, amount=amount)
        if all(equal(value, tally.of(own)) for value, own in shown):
            return tally
    return None


def _amounts(link: Link, children: Sequence[Entity], shown: Sequence[tuple[Json, list[Entity]]]) -> Iterator[str]:
    """The numbers that a parent might sum. With one child each, it might as well copy one, or agree by chance."""
    if any(len(own) != 1 for _, own in shown) and len({str(value) for value, own in shown if own}) > 2:
        numbers = (name for name, value in children[0].fields.items() if type(value) in (int, float))
        yield from (name for name in numbers if not (words.is_key_name(name) or (name,) == link.pointer))


def _grown(found: Sequence[Family], pointer: Pointer) -> int:
    return sum(is_number(count := at(family.shown, pointer)) and int(count) > 0 for family in found)


def stamps(survey: Survey, tallied: Sequence[Tally]) -> Iterator[Computed]:
    """The clocks of one type that moved each time that a write moved a count."""
    shown: dict[str, list[tuple[int, Timestamp]]] = {}
    behind: set[str] = set()
    for write, name, moment in _clocks_after_counts(survey, tallied):
        stamped = shown.setdefault(name, [])
        delay = moment.instant - math.floor(write.start or 0)
        if delay < 0:
            behind.add(name)
        elif delay < _PROMPT_SECONDS:
            stamped.append((write.ordinal, moment))
    counted = tuple(sorted({tally.keeps[1] for tally in tallied}))
    for name, stamped in shown.items():
        if name not in behind and len(stamped) > 1:
            _, first = stamped[0]
            yield Computed(name, Clock(first.format), counted, ordinals=tuple(ordinal for ordinal, _ in stamped))


def _clocks_after_counts(survey: Survey, tallied: Sequence[Tally]) -> Iterator[tuple[Operation, str, Timestamp]]:
    """Each write that moved a count, with each clock that the parent showed next."""
    for tally in tallied:
        for found in survey.by_type[tally.link.child][:_SAMPLE]:
            after = survey.after(found.record).entity(found.key)
            for parent, _ in tally.follow(survey.before(found.record), found.before, after):
                if seen := next(survey.extraction.sightings.after(parent.key, found.step), None):
                    yield from ((found.record, name, moment) for name, moment in _clocks(seen.shown))


def _clocks(shown: Object) -> Iterator[tuple[str, Timestamp]]:
    for name, value in shown.items():
        if (moment := timestamp(value)) and not words.names_creation(name):
            yield name, moment
