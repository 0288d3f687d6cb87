"""Where a write's answer and the reads after it disagree, which of them shows what was stored.

The answer stands, unless several calls disagree with their read-backs in the same way.
"""

from collections.abc import Collection, Sequence

from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.structure.extraction import Extraction
from rea_sim.learn.structure.spellings import respellings
from rea_sim.model.rules.sources import Constant
from rea_sim.values import words
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import ABSENT, Json, Object, differences, equal

_CLOSE = 2.5
_CALLS_COMPARED = 16


def reconcile(extraction: Extraction, by_target: Collection[Sequence[Observation]]) -> None:
    terse = [observations for observations in by_target if any(map(_left_out, observations[:_CALLS_COMPARED]))]
    for observations in by_target:
        shown = [found for found in observations if found.after is not None]
        _unsort(extraction, shown)
        backed = [found for found in shown if found.read_back]
        if len({found.record.ordinal for found in backed}) > 1:
            _take_from_reads(extraction, backed)
        elif len(terse) > 1:  # Other answers of the application leave out fields too, so one create is enough.
            for found in (found for found in backed if found.before is None):
                found.after = {**(found.after or {}), **_left_out(found)}


def _left_out(found: Observation) -> Object:
    """What the reads after a call showed, and its answer did not."""
    return {name: value for name, value in found.read_back.items() if found.answered and _after(found, name) is ABSENT}


def _take_from_reads(extraction: Extraction, backed: Sequence[Observation]) -> None:
    taken, touched = set(), {name for fields in extraction.touches.values() for name in fields}
    for name in dict.fromkeys(name for found in backed for name in found.read_back):
        both = [found for found in backed if name in found.read_back]
        differing = [found for found in both if not equal(_after(found, name), found.read_back[name])]
        if (len(both) > 1 or name in touched) and differing and _is_presentation(name, both, differing):
            taken.add(name)
    for found in backed:
        assert found.after is not None
        found.after = {**found.after, **{name: value for name, value in found.read_back.items() if name in taken}}


def _after(found: Observation, name: str) -> Json:
    return (found.after or {}).get(name, ABSENT)


def _is_presentation(name: str, both: list[Observation], differing: list[Observation]) -> bool:
    if all(_after(found, name) is ABSENT for found in differing):
        return True
    if any(name in found.members and not equal(found.members[name], found.read_back[name]) for found in differing):
        return len(differing) > 1 and all(_same_elements(_after(o, name), o.read_back[name]) for o in differing)
    if all(_clocks_only(found, name) for found in differing):
        return True
    rule = next(respellings(name, [(found.read_back[name], _after(found, name)) for found in both]), None)
    kept = all(
        found.before and equal(found.before.fields.get(name, found.read_back[name]), found.read_back[name])
        for found in both
    )
    left_out = (
        not any(name in found.members for found in both)
        and rule == Constant(None)
        and all(found.read_back[name] is not None for found in both)
    )
    return rule is not None and (kept or left_out or _starts_alike(name, both) or not isinstance(rule, Constant))


def _starts_alike(name: str, both: list[Observation]) -> bool:
    """Whether every create left one value, unsent. A status may have moved on by the time of the read."""
    is_made = not any(found.before or name in found.members for found in both)
    is_alike = all(equal(found.read_back[name], both[0].read_back[name]) for found in both)
    return is_made and is_alike and words.STATE_WORDS.isdisjoint(words.words(name))


def _same_elements(left: Json, right: Json) -> bool:
    return type(left) is type(right) is list and len(left) == len(right) and all(element in right for element in left)


def _clocks_only(found: Observation, name: str) -> bool:
    """The answer has a slightly different instant, or still the old one."""
    old = found.before is not None and equal(found.before.fields.get(name, ABSENT), _after(found, name))
    for _, left, right in differences(_after(found, name), found.read_back[name]):
        answered, stored = timestamp(left), timestamp(right)
        if not (answered and stored and (old or abs(answered.instant - stored.instant) <= _CLOSE)):
            return False
    return True


def _unsort(extraction: Extraction, shown: list[Observation]) -> None:
    """A view that sorts an array says nothing of the order in which it was stored."""
    for found in shown:
        seen = extraction.sightings.by_record.get(found.shown_by) if found.shown_by is not None else None
        for name in extraction.spellings[seen[0].look].sorted_arrays if seen and found.after else ():
            if _same_elements(found.members.get(name), _after(found, name)):
                found.after = {**(found.after or {}), name: found.members[name]}
