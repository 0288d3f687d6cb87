"""Samples, which rules must predict, and the generators that samples suggest."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from attrs import evolve

from rea_sim.errors import Refused
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.rules.generated import CLOCK_WINDOW, Clock, Unique
from rea_sim.values import tokens
from rea_sim.values.clocks import local_shift, timestamp
from rea_sim.values.json import ABSENT, Json, differences, equal
from rea_sim.values.unknown import Unknown

CLOCK_LAG = 2
"""How many seconds before its call a timestamp may lie, and still be the time of that call."""
_TIME_PREFIX = 13
"""How many characters of a time-ordered id spell its time."""
_COARSE_TIME_PREFIX = 5
"""How many of them are the same for all ids that were made at about one time."""

Same = Callable[[Json, Json], bool]


class Sample(NamedTuple):
    """A call as a rule sees it, and the recorded value that the rule must give."""

    scope: Scope
    target: Json
    ordinal: int = 0
    end: float = 0
    """When the call was answered."""


def agrees(given: Json, recorded: Json) -> bool:
    """Equality, wherever the given value is known."""
    return equal(given, recorded) or all(type(ours) is Unknown for _, ours, _ in differences(given, recorded))


def predicts(rule: Rule, sample: Sample, same: Same = agrees) -> bool:
    try:
        return same(rule.value(sample.scope, sample.target), sample.target)
    except Refused:
        return False


def declines(rule: Rule, sample: Sample) -> bool:
    try:
        rule.value(sample.scope, sample.target)
    except Refused:
        return True
    return False


def value_of(rule: Rule, scope: Scope) -> Json:
    """ABSENT where the rule would decline."""
    try:
        return rule.value(scope)
    except Refused:
        return ABSENT


def is_steady(samples: Sequence[Sample]) -> bool:
    return all(equal(sample.target, samples[0].target) for sample in samples)


def clock_for(samples: Sequence[Sample]) -> Clock | None:
    """The clock that the first sample shows, with the longest fraction that any does."""
    first = timestamp(samples[0].target)
    shift = local_shift(first, samples[0].scope.draws.instant) if first else 0
    if first is None or abs(first.instant - shift - samples[0].scope.draws.instant) > CLOCK_WINDOW:
        return None
    if len(samples) > 1 and _show_one_old_instant(samples, first.instant - shift):
        return None
    moments = (timestamp(sample.target) for sample in samples)
    formats = [moment.format for moment in moments if moment and moment.format.resembles(first.format)]
    return Clock(evolve(max(formats, key=lambda format: format.digits), shift=shift))


def _show_one_old_instant(samples: Sequence[Sample], instant: float) -> bool:
    return all(
        sample.target == samples[0].target and instant < sample.scope.draws.instant - CLOCK_LAG for sample in samples
    )


def is_recent(sample: Sample, seconds: float) -> bool:
    """Whether a sample's timestamp lies no further than this before its call."""
    moment, now = timestamp(sample.target), sample.scope.draws.instant
    return now - seconds <= (moment.instant - local_shift(moment, now) if moment else 0)


def unique_for(samples: Sequence[Sample]) -> Unique:
    """A generator of tokens like the first sample, which begin with the call's time if that one does."""
    scope, example = samples[0].scope, samples[0].target
    if not tokens.is_time_ordered(example) or len(example) <= _TIME_PREFIX:
        return Unique(example, False)
    retimed = tokens.with_time(example, scope.draws.instant)
    return Unique(example, retimed[:_COARSE_TIME_PREFIX] == example[:_COARSE_TIME_PREFIX])
