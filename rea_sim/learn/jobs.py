"""Statuses that advanced while a client polled, and what changed with them."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import groupby, pairwise
from typing import Final, NamedTuple

from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.rules.fit import best
from rea_sim.learn.rules.goals import Goal, Place, Subject
from rea_sim.learn.rules.samples import Sample
from rea_sim.learn.rules.table import TABLE
from rea_sim.learn.structure.sightings import Sighting
from rea_sim.model.generators import Draws
from rea_sim.model.jobs import Job, Stage
from rea_sim.model.plans import Assignment
from rea_sim.model.rules.base import Scope
from rea_sim.model.rules.sources import Constant
from rea_sim.model.rules.unknowns import Assumed, assumed
from rea_sim.values import tokens
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import ABSENT, Json, Object, as_text, equal
from rea_sim.values.pointers import walk

_MOST_STATUSES: Final = 8
_MOST_SAMPLES: Final = 12


class _Move(NamedTuple):
    """A change of status with no write to explain it."""

    before: Object
    after: Object
    seen: Sighting


def learn_jobs(survey: Survey) -> dict[str, Job]:
    """By type. Where several fields moved as a status does, the one with most stages leads, and the rest follow it."""
    extraction, found = survey.extraction, {}
    for type, moving in extraction.volatile.items():
        candidates = (_Statuses(survey, type, field).job() for field in sorted(moving))
        if jobs := [job for job in candidates if job]:
            found[type] = max(jobs, key=lambda job: len(job.stages))
    return found


def _is_status(value: Json) -> bool:
    return type(value) is bool or (type(value) is str and not timestamp(value) and not tokens.is_opaque(value))


class _Statuses:
    def __init__(self, survey: Survey, type: str, field: str) -> None:
        self._survey, self._type, self._field = survey, type, field
        self._id_field = survey.extraction.schema.id_field(type)
        self._always: dict[Hashable, set[str]] = {}
        """By look: the fields that each of its sightings has."""
        self._moves: list[_Move] = []
        self._stays: dict[Json, list[Sequence[Sighting]]] = defaultdict(list)
        """By status: the sightings of each entity that had it to the end."""
        self._waits: dict[Json, float] = defaultdict(float)
        """By status: the longest that an entity was seen with it before it moved."""

    def job(self) -> Job | None:
        seen = [each for each in self._survey.extraction.sightings.by_type[self._type] if self._field in each.shown]
        statuses = [each.shown[self._field] for each in seen]
        if not all(map(_is_status, statuses)) or len(set(statuses)) > _MOST_STATUSES:
            return None
        for each in seen:
            names = self._survey.extraction.stored(each).keys()
            self._always[each.look] = names & self._always.get(each.look, names)
        for _, sightings in groupby(sorted(seen, key=lambda each: each.key), lambda each: each.key):
            self._follow(list(sightings))
        following = self._following()
        try:
            order = list(TopologicalSorter(following).static_order())
        except CycleError:  # It flaps, as a health check does, and no value is more final than another.
            return None
        stages = tuple(self._stages(following, order))
        return Job(self._field, stages, frozenset(move.seen.key for move in self._moves)) if stages else None

    def _follow(self, sightings: list[Sighting]) -> None:
        field, stored = self._field, self._survey.extraction.stored
        runs = [list(run) for _, run in groupby(sightings, lambda each: each.shown[field])]
        self._stays[runs[-1][0].shown[field]].append(runs[-1])
        for run, later in pairwise([[], *runs]):
            first = later[0]
            if run and run[-1].epoch == first.epoch is not None:
                self._moves.append(self._move(stored(run[-1]), first))
                self._waits[run[0].shown[field]] = max(self._waits[run[0].shown[field]], _span([run[0], first]))
            elif (answered := self._answered(first)) and answered[field] != first.shown[field]:
                self._moves.append(self._move(answered, first))

    def _move(self, before: Object, seen: Sighting) -> _Move:
        """A field that the earlier view lacks is taken as unchanged, unless it is one that comes and goes."""
        after = self._survey.extraction.stored(seen)
        unchanged = {name: value for name, value in after.items() if name in self._always[seen.look]}
        return _Move(unchanged | before, after, seen)

    def _answered(self, sighting: Sighting) -> Object | None:
        """The entity as the write before a sighting answered with it."""
        answer = self._survey.manifest.writes[sighting.epoch - 1].response.value if sighting.epoch else None
        objects = (value for _, value in walk(answer) if type(value) is dict and _is_status(value.get(self._field)))
        return next((each for each in objects if as_text(each.get(self._id_field)) == sighting.key[2]), None)

    def _following(self) -> dict[Json, Counter[Json]]:
        """By status that does not last: what came after it. One that more entities kept for longer does last."""
        following: dict[Json, Counter[Json]] = defaultdict(Counter)
        for move in self._moves:
            following[move.before[self._field]][move.after[self._field]] += 1
        return {
            status: after
            for status, after in following.items()
            if after.total() >= sum(_span(stay) > 2 * self._waits[status] for stay in self._stays[status])
        }

    def _stages(self, following: dict[Json, Counter[Json]], order: list[Json]) -> Iterator[Stage]:
        """`order` has each status after all that follow it."""
        ends: dict[Json, set[Json]] = {}
        for status in order:
            after = following.get(status, Counter())
            ends[status] = set().union(*(ends[each] for each in after)) or {status}
            if after:
                nearest = max(after, key=order.index)
                if ends[nearest] == ends[status]:
                    yield Stage(status, tuple(self._arrival(nearest, lasts=nearest not in following)))
                else:
                    yield self._doubted(status, after.most_common(1)[0][0])
            elif self._is_unfinished(status, order):
                others = [each for each, stays in self._stays.items() if stays and each not in order]
                yield self._doubted(status, max(others, key=lambda each: len(self._stays[each])))

    def _is_unfinished(self, status: Json, order: list[Json]) -> bool:
        """The capture stopped as soon as it saw this status, and other entities show another in which to end."""
        ended_otherwise = any(stays and each not in order for each, stays in self._stays.items())
        return ended_otherwise and len(stays := self._stays[status]) == 1 and len(stays[0]) == 1

    def _doubted(self, status: Json, plausible: Json) -> Stage:
        return Stage(status, (Assignment(self._field, "unknown", Assumed(Constant(plausible))),))

    def _arrival(self, status: Json, lasts: bool) -> Iterator[Assignment]:
        """An arrival is fitted as an action that sends nothing."""
        moves = [move for move in self._moves if move.after[self._field] == status][:_MOST_SAMPLES]
        yield Assignment(self._field, "set", Constant(status))
        names = {n: None for m in moves for n in m.after if not equal(m.before.get(n, ABSENT), m.after[n])}
        for name in sorted(self._left_behind(moves)):
            yield Assignment(name, "cleared", Constant(ABSENT))
        subject = Subject(len(moves) > 1, self._id_field, acts=True, history=self._survey.history)
        for name in (name for name in names if name != self._field):
            samples = [self._sample(move, name) for move in moves if name in move.after]
            found, values = best(Goal(subject, TABLE, Place.CHANGED, (name,), samples)), [s.target for s in samples]
            if not lasts and type(values[0]) in (int, float) and not timestamp(values[0]):
                yield Assignment(name, "set", Constant(values[0]))  # How far a poll finds it is down to chance.
            elif found and (found.label != "set" or len(samples) > 1 or self._is_usual(status, name, values[0])):
                yield Assignment(name, found.label, found.rule)
            else:
                yield Assignment(name, "unknown", assumed(values))

    def _left_behind(self, moves: list[_Move]) -> set[str]:
        """The fields that every move lost, though the view shows them of other entities."""
        shown = {name for move in moves for name in self._survey.extraction.spellings[move.seen.look].shown}
        return shown.intersection(*(move.before.keys() - move.after.keys() for move in moves))

    def _is_usual(self, status: Json, name: str, value: Json) -> bool:
        shown = [stay[-1].shown.get(name, ABSENT) for stay in self._stays[status]]
        return value is None or type(value) is bool or (len(shown) > 1 and all(equal(each, value) for each in shown))

    def _sample(self, move: _Move, name: str) -> Sample:
        record, state = move.seen.record, self._survey.history.before(move.seen.step)
        draws = Draws("", record.start or 0.0)
        scope = Scope(move.after, state, {}, move.before, self._type, move.seen.key[1], (), draws, name)
        return Sample(scope, move.after[name], record.ordinal, record.end or 0)


def _span(sightings: Sequence[Sighting]) -> float:
    """In seconds, or in records where the capture has no times."""
    first, last = sightings[0], sightings[-1]
    return last.step - first.step if first.record.start is None else (last.record.start or 0) - first.record.start
