"""Fields that count an entity's children, or list them."""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, pairwise

from rea_sim.learn.survey import Survey
from rea_sim.model.invariants import Computed, Gathering, Tally
from rea_sim.model.links import Link
from rea_sim.model.order import Order
from rea_sim.model.rules.generated import Clock
from rea_sim.model.rules.transforms import outline_of
from rea_sim.model.state import ASIDE, Entity, Key
from rea_sim.values import words
from rea_sim.values.clocks import Timestamp, timestamp
from rea_sim.values.json import ABSENT, Json, Object, equal
from rea_sim.values.pointers import Pointer, at

_SAMPLE = 120
_FEW = 4

Family = tuple[Key, Object, list[Entity], int]
"""A parent's key, what a read showed of it, its children at that moment, and the read's ordinal."""


def families(survey: Survey, link: Link) -> list[Family]:
    seen = survey.extraction.sightings.by_type[link.parent]
    initial = [s for s in seen if s.record.ordinal in survey.extraction.initial]
    later = [s for s in seen if s.record.ordinal not in survey.extraction.initial and s.epoch is not None]
    found, listed = [], bool(link.field and survey.whole.extents[link.child])
    for sighting in (*initial[:_SAMPLE], *islice(later, 2 * _SAMPLE)):
        state = survey.after(sighting.record)
        if parent := state.entity(sighting.key):
            children = link.children(state, parent)
            if children or listed or parent.rank > len(survey.extraction.entities):
                found.append((sighting.key, sighting.shown, children, sighting.record.ordinal))
    return found


def _moves(found: Sequence[Family], pointer: Pointer) -> list[int]:
    by_parent: dict[object, list[tuple[Json, int]]] = {}
    for key, shown, _, ordinal in found:
        if (value := at(shown, pointer)) is not ABSENT:
            by_parent.setdefault(key, []).append((value, ordinal))
    return [b[1] for values in by_parent.values() for a, b in pairwise(values) if not equal(a[0], b[0])]


def _numbers(found: Sequence[Family]) -> list[Pointer]:
    places: dict[Pointer, None] = {}
    for _, shown, _, _ in found:
        for name, value in shown.items():
            if type(value) is int:
                places[name,] = None
            elif type(value) is dict and "id" not in value:
                places.update({(name, inner): None for inner, number in value.items() if type(number) is int})
    return list(places)


def _conditions(children: Sequence[Entity]) -> Iterator[tuple[str, Json] | None]:
    yield None
    for name in dict.fromkeys(name for child in children for name in child.fields if name[:1] != ASIDE):
        values = [child.fields.get(name) for child in children]
        if all(type(value) in (bool, str) for value in values) and len(distinct := dict.fromkeys(values)) <= _FEW:
            yield from ((name, value) for value in distinct)


def tallies(link: Link, found: Sequence[Family], made: Collection[Key]) -> list[Tally]:
    """They stand once one has moved as predicted, or has grown in a parent that the capture `made`."""
    children = list({child.key: child for family in found for child in family[2]}.values())
    fitting, moved = [], []
    for pointer in _numbers(found) if children else ():
        shown = [(value, family[2]) for family in found if (value := at(family[1], pointer)) is not ABSENT]
        for where in _conditions(children) if len({str(value) for value, _ in shown}) > 1 else ():
            tally = Tally(link, pointer, where)
            if all(value == sum(map(tally.counts, own)) for value, own in shown):
                moved += _moves(found, pointer) or [
                    f[3] for f in found if f[0] in made and at(f[1], pointer) not in (0, ABSENT)
                ]
                fitting.append(Tally(link, pointer, where, tuple(_moves(found, pointer))))
                break
    parents = {family[0] for family in found}
    return fitting if moved and (len(parents) > 1 or len(moved) > 1) else []


def gatherings(link: Link, found: Sequence[Family], order: Order, id_field: str) -> Iterator[Gathering]:
    """They stand once they have moved twice, or once and hold for three parents."""
    for name in dict.fromkeys(n for family in found for n, v in family[1].items() if type(v) is list and v):
        shown = [(family[1][name], family[2]) for family in found if name in family[1]]
        moves, parents = _moves(found, (name,)), {family[0] for family in found if family[1].get(name)}
        gathering = Gathering(link, name, outline_of([value for value, _ in shown]) or id_field, order, tuple(moves))
        holds = all(equal(value, [gathering.copy_of(c) for c in sorted(own, key=order.key)]) for value, own in shown)
        if holds and (len(moves) > 1 or (moves and len(parents) > 2)):
            yield gathering


def stamps(survey: Survey, tallied: Sequence[Tally]) -> Iterator[Computed]:
    """The clocks of one type that moved each time that a write moved a count."""
    shown: dict[str, list[tuple[int, Timestamp]]] = {}
    behind: set[str] = set()
    for tally in tallied:
        for found in survey.by_type[tally.link.child][:_SAMPLE]:
            state = survey.before(found.record)
            for parent, _ in tally.follow(state, found.before, survey.after(found.record).entity(found.key)):
                seen = next(survey.extraction.sightings.after(parent.key, found.step), None)
                for name, value in seen.shown.items() if seen else ():
                    if (moment := timestamp(value)) and not words.names_creation(name):
                        late = moment.instant - math.floor(found.record.start or 0)
                        behind |= {name} if late < 0 else set()
                        shown.setdefault(name, []).extend([(found.record.ordinal, moment)] if late < 2 else [])
    counted = tuple(sorted({tally.keeps[1] for tally in tallied}))
    for name, moves in shown.items():
        if name not in behind and len(moves) > 1:
            yield Computed(name, Clock(moves[0][1].format), counted, ordinals=tuple(n for n, _ in moves))
