"""The clocks of a parent that a write to its child moves."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.observe.targets import Target
from rea_sim.learn.relations.relations import Relations
from rea_sim.model.links import Link
from rea_sim.model.operations import Operation
from rea_sim.model.plans import Assignment, ParentEffect
from rea_sim.model.rules.generated import Clock
from rea_sim.model.state import Entity
from rea_sim.values import words
from rea_sim.values.clocks import ClockFormat, timestamp

_MOST_CALLS = 16
_MOST_PARENTS = 3
_MOST_PARENT_WRITES = 400
_SKEW = 0.05
"""By how many seconds the application's clock may differ from the recorder's."""


class _Stamp(NamedTuple):
    link: Link
    field: str
    format: ClockFormat
    ordinals: list[int]
    """The calls whose time the field then showed."""


class ParentStamps:
    def __init__(self, survey: Survey, relations: Relations) -> None:
        self.survey, self.relations = survey, relations
        self._stamps = {target: list(self._stamps_of(target)) for target, calls in survey.by_target.items() if calls}

    def of(self, target: Target) -> Iterator[ParentEffect]:
        """A stamp that one call shows stands only if another call, of any tool, shows it too."""
        for link, field, format, ordinals in self._stamps.get(target, ()):
            if len(self._calls_stamping(link, field)) > 1:
                assignment = Assignment(field, "clock", Clock(format), ordinals=tuple(dict.fromkeys(ordinals)))
                yield ParentEffect(link, assignment)

    def _calls_stamping(self, link: Link, field: str) -> set[int]:
        stamps = (stamp for of_target in self._stamps.values() for stamp in of_target)
        return {ordinal for stamp in stamps if (stamp.link, stamp.field) == (link, field) for ordinal in stamp.ordinals}

    def _stamps_of(self, target: Target) -> Iterator[_Stamp]:
        """Each clock of a parent that some call moved, and none left behind."""
        calls = self.survey.by_target[target][:_MOST_CALLS]
        for link in self.relations.links_from(target.route.type):
            for field, format in self._moving_clocks(link.parent):
                outcomes = [(call, moved) for call in calls for moved in self._moved(link, field, call)]
                if outcomes and all(moved for _, moved in outcomes):
                    yield _Stamp(link, field, format, [call.record.ordinal for call, _ in outcomes])

    def _moving_clocks(self, type: str) -> Iterator[tuple[str, ClockFormat]]:
        for example in self.relations.held[type][:1]:
            for name, value in example.fields.items():
                if (moment := timestamp(value)) and not words.names_creation(name):
                    yield name, moment.format

    def _moved(self, link: Link, field: str, call: Observation) -> Iterator[bool]:
        """For each parent that tells: True if its clock next showed the call's time, False if an earlier one."""
        state = self.survey.history.before(call.step)
        if not (child := self.survey.after(call.record).entity(call.key) or call.before):
            return
        for parent in link.parents(state, child)[:_MOST_PARENTS]:
            later = self.survey.extraction.sightings.after(parent.key, call.step)
            seen = next((sighting for sighting in later if field in sighting.shown), None)
            if not seen or not (moment := timestamp(seen.shown[field])):
                continue
            start, end = _span(call.record, whole_seconds=moment.instant % 1 == 0)
            if moment.instant < start:
                yield False
            elif moment.instant > end or self._is_written_between(parent, call.step, seen.step):
                continue
            elif self._changes_after(parent, field, call.step):
                yield True

    def _is_written_between(self, parent: Entity, first: int, last: int) -> bool:
        writes = self.survey.by_type[parent.type][:_MOST_PARENT_WRITES]
        return any(first < write.step < last and write.key == parent.key for write in writes)

    def _changes_after(self, parent: Entity, field: str, step: int) -> bool:
        later = (version for since, version in self.survey.history.versions[parent.key] if version and since > step)
        return any(version.fields.get(field) != parent.fields.get(field) for version in later)


def _span(record: Operation, whole_seconds: bool) -> tuple[float, float]:
    """The earliest and the latest time that a clock could show for a call."""
    start, end = record.start or 0, record.end or 0
    return (math.floor(start), end) if whole_seconds else (start - _SKEW, end + _SKEW)
