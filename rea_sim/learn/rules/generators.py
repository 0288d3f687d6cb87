"""Proposers of values that the application makes up: ids, clocks, sequences, versions and tokens."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import cast

from rea_sim.learn.observe.history import Moment
from rea_sim.learn.rules.goals import Goal, Place, predicts_all
from rea_sim.learn.rules.samples import CLOCK_LAG, Sample, clock_for, is_recent, predicts, unique_for
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import Case, Combined, Patched
from rea_sim.model.rules.generated import CLOCK_WINDOW, Clock, Later, NestedClock, NextWithin, Renewed, Revision, Unique
from rea_sim.model.rules.generated import Sequence as NextInSequence
from rea_sim.model.rules.sources import Before, ChangesOnly, Constant, Sent
from rea_sim.model.rules.unknowns import Assumed
from rea_sim.model.state import Key
from rea_sim.values import tokens
from rea_sim.values.clocks import instant_of, timestamp
from rea_sim.values.json import ABSENT, Json, Object, as_text, differences, equal, is_key
from rea_sim.values.pointers import Pointer, generalised, leaves, replace_at

_SHORTEST_GENERATED = 12
_DIGEST = re.compile(r"[0-9a-f]{32,128}")
_LONG_DIGEST = re.compile(r"[0-9a-f]{40}")
"""Thirty-two digits are as often a UUID without its dashes."""
_PEERS = 200
"""How many of a type's other entities are compared with the written one."""


def _others(goal: Goal) -> list[Json]:
    """The field in the type's other entities, as they stood at the call."""
    scope = goal.scope
    own = scope.collection, as_text(scope.before.get(goal.subject.id_field, ABSENT))
    held = (entity for entity in scope.state.entities(scope.type) if entity.key[1:] != own)
    return [entity.fields.get(goal.name, ABSENT) for entity, _ in zip(held, range(_PEERS), strict=False)]


# Ids and sequences


def identity(goal: Goal) -> Iterator[Rule]:
    if not goal.is_field or goal.name != goal.subject.id_field or not is_key(goal.target):
        return
    keys = goal.subject.history.keys(goal.scope.type)
    # Ids count across their type, unless the capture shows one id in two collections.
    per_collection = len({key[2] for key in keys}) < len(keys)
    prefix = _counted_prefix([key[2] for key in keys]) if goal.subject.repeated else ""
    numbers = [tokens.sequence_value(target.removeprefix(prefix) if prefix else target) for target in goal.targets]
    if numbers[0] is not None:
        runs_on = len(numbers) > 1 and not per_collection and numbers[1] == numbers[0] + 1
        # An entity that appeared with a lower id shows that the capture itself used up the ids between.
        later = (key for key in keys if goal.subject.history.versions[key][0][0] >= 0)
        runs_on = runs_on and all((tokens.sequence_value(key[2]) or numbers[0]) >= numbers[0] for key in later)
        example = goal.target.removeprefix(prefix) if prefix else goal.target
        yield NextInSequence(example, per_collection, True, numbers[0] - 1 if runs_on or prefix else 0, prefix)
    if goal.all_are(str):
        yield unique_for(goal.samples)


def _counted_prefix(ids: Sequence[str]) -> str:
    """The text before the number, if every id is that text and a short number."""
    prefix = ids[0].rstrip("0123456789") if ids else ""
    counts = all(
        id.startswith(prefix) and tokens.is_digits(id[len(prefix) :]) and len(id) - len(prefix) < 9 for id in ids
    )
    return prefix if counts and not tokens.is_grouped(ids[0]) else ""


def sequence(goal: Goal) -> Iterator[Rule]:
    number, scope = tokens.sequence_value(goal.target), goal.scope
    if number is None or not goal.is_field or (tokens.is_digits(goal.target) and goal.is_steady):
        return
    for collection in scope.collection, None:
        highest = scope.state.highest(scope.type, collection, goal.name, ever=False)
        if highest is not None and highest + 1 == number:
            yield NextInSequence(goal.target, collection is not None)


def numbered(goal: Goal) -> Iterator[Rule]:
    """The next number among the entities that have the same parent."""
    if goal.is_field and goal.all_are(int):
        for link in goal.subject.links:
            if len(link.pointer) == 1 and link.pointer[0] in goal.decided:
                yield from (NextWithin(str(link.pointer[0]), n) for n in dict.fromkeys((1, 0, min(goal.targets))))


def increment(goal: Goal) -> Iterator[Rule]:
    held, versioned = goal.held(), Place.VERSION in goal.place
    if type(goal.target) is int and type(held) is int and (not versioned or _is_sent_as_held(goal)):
        yield Combined(Before(goal.pointer), "plus", Constant(1))


def holds_where_held(goal: Goal, rule: Rule) -> bool:
    """A rule that changes the held value says nothing of an entity that lacks it."""
    return all(predicts(rule, sample) for sample in goal.samples if goal.held(sample) is not ABSENT)


def _is_sent_as_held(goal: Goal) -> bool:
    return all(goal.sent(sample) is ABSENT or equal(goal.sent(sample), goal.held(sample)) for sample in goal.samples)


def revision(goal: Goal) -> Iterator[Rule]:
    """Its tail may be a hash of the content or be random, and a capture cannot tell which, so it is only assumed."""
    rule = Revision(goal.target, goal.name) if goal.is_field and Revision.parts(goal.target) else None
    # A first revision without a hash is a constant.
    if rule and (goal.scope.before or not rule.is_exact) and _is_sent_as_held(goal) and predicts_all(goal, rule):
        yield from [rule if rule.is_exact else Assumed(rule)] if _counts_revisions(goal) else ()


def _counts_revisions(goal: Goal) -> bool:
    """Whether the number in the field was seen to grow by one on some entity."""
    if goal.scope.before:
        return len(goal.samples) > 1 or not tokens.is_digits(goal.target)
    history = goal.subject.history
    for key in history.keys(goal.scope.type)[:_PEERS]:
        parts = (Revision.parts(entity.fields.get(goal.name)) for _, entity in history.versions[key] if entity)
        numbers = {found[1] for found in parts if found}
        if any(number + 1 in numbers for number in numbers):
            return True
    return False


# Clocks


def clock(goal: Goal) -> Iterator[Rule]:
    may_be_data = not goal.is_field and not _is_time_of_call(goal.samples[0])
    if not may_be_data and (rule := clock_for(goal.samples)):
        yield rule
    clocks = _own_clocks(goal) if goal.is_field and not goal.scope.before and type(goal.target) is dict else []
    if clocks and _agrees_but_for(goal, [pointer for pointer, _ in clocks], other_clocks=True):
        yield Patched(goal.target, tuple(clocks))


def _is_time_of_call(sample: Sample) -> bool:
    """A time inside an object may be another entity's. A clock that is off is so in the fields too."""
    instant, scope = instant_of(sample.target) or 0, sample.scope
    stamps = (timestamp(value) for name, value in scope.fields.items() if value != scope.before.get(name))
    return is_recent(sample, CLOCK_LAG) or any(stamp and abs(stamp.instant - instant) <= 1 for stamp in stamps)


def holds_where_moved(goal: Goal, rule: Rule) -> bool:
    """One call that leaves a clock alone is for a later read to contradict. Two refute it now, as does a null."""
    if sum(not goal.moved(each) and not predicts(rule, each) for each in goal.samples) > 1:
        return False
    telling = (each for each in goal.samples if goal.moved(each) or not each.scope.before or each.target is None)
    return all(predicts(rule, sample) for sample in telling)


def _own_clocks(goal: Goal) -> list[tuple[Pointer, Rule]]:
    start = goal.scope.draws.instant
    moments = [(pointer, moment) for pointer, value in leaves(goal.target) if (moment := timestamp(value))]
    during = all(start - 1 <= moment.instant <= start + 2 for _, moment in moments)
    one_format = len({moment.format for _, moment in moments}) == 1
    return [(pointer, Clock(moment.format)) for pointer, moment in moments] if during and one_format else []


def _agrees_but_for(goal: Goal, pointers: Sequence[Pointer], *, other_clocks: bool = False) -> bool:
    """Whether the type's other entities hold this object, but for the clocks at some pointers."""

    def blanked(value: Json) -> Json:
        for pointer in pointers:
            value = replace_at(value, pointer, None) if all(type(step) is str for step in pointer) else value
        return value

    others = [value for value in _others(goal) if value is not ABSENT and value is not None]
    agree = all(type(value) is dict and equal(blanked(value), blanked(goal.target)) for value in others)
    return bool(others) and agree and not (other_clocks and any(equal(value, goal.target) for value in others))


def nested_clock(goal: Goal) -> Iterator[Rule]:
    if not goal.is_field or type(goal.held()) is not dict or type(goal.target) is not dict:
        return
    changes = [(pointer, timestamp(new)) for pointer, _, new in differences(goal.held(), goal.target)]
    start = goal.scope.draws.instant
    formats = {found.format if found and abs(found.instant - start) <= CLOCK_WINDOW else None for _, found in changes}
    if len(formats) == 1 and (format := formats.pop()) and _agrees_but_for(goal, [pointer for pointer, _ in changes]):
        yield NestedClock(tuple((pointer, Clock(format)) for pointer, _ in changes))


def own_clock(goal: Goal) -> Iterator[Rule]:
    references = frozenset(goal.subject.embeddings)
    rule = clock_for(goal.samples) if references else None
    if rule and not all(predicts(rule, sample) for sample in goal.samples):
        yield Case(ChangesOnly(references), ((False, rule), (True, Before(goal.pointer))))


def names_its_second(value: Json, start: float, end: float) -> bool:
    """Whether a clock in whole seconds names the second in which a call ran, so that a stamp would not show."""
    moment = timestamp(value)
    return moment is not None and not moment.instant % 1 and math.floor(start) <= moment.instant <= end


def held_clock(goal: Goal) -> Iterator[Rule]:
    senders = [sample for sample in goal.samples if goal.sent(sample) is not ABSENT]
    first, moment = senders[0], timestamp(senders[0].target)
    if not moment or not all(_is_stamped(sample, goal.name) for sample in senders):
        return
    others = (name for name in first.scope.members if name != goal.name)
    if any(map(goal.moved, senders)) or not any(_is_stamped(first, name) for name in others):
        yield Clock(moment.format)


def _is_stamped(sample: Sample, name: str) -> bool:
    scope = sample.scope
    old, new = scope.before.get(name, ABSENT), scope.fields.get(name)
    if not equal(scope.members[name], old) or not (moment := timestamp(new)):
        return False
    if equal(new, old):
        return names_its_second(new, scope.draws.instant, sample.end)
    return abs(moment.instant - scope.draws.instant) <= CLOCK_WINDOW


def later(goal: Goal) -> Iterator[Rule]:
    """A held time, or that of the call, moved by a sent number of seconds or by the same span in every call."""
    if (instant := instant_of(goal.target)) is None or (goal.is_steady and len(goal.samples) > 1):
        return
    held = instant_of(goal.held())
    for start, begins in (Before(goal.pointer), held), (None, goal.scope.draws.instant):
        if begins is not None:
            spans = [rule for rule, value in goal.arguments if isinstance(rule, Sent) and type(value) is int]
            yield from (Later(start, span, goal.target) for span in spans)
            if len(goal.samples) > 1 and (minutes := round((instant - begins) / 60)):
                yield Later(start, Constant(60 * minutes), goal.target)


# Tokens


def unique(goal: Goal) -> Iterator[Rule]:
    if goal.is_field and (_replaces_token(goal) if goal.scope.before else _is_new_token(goal)):
        yield Unique(goal.target)


def replaced(goal: Goal) -> Iterator[Rule]:
    if all(map(tokens.is_uuid, goal.targets)):
        yield from unique(goal)


def _is_new_token(goal: Goal) -> bool:
    value, scope = goal.target, goal.scope
    if not (tokens.is_uuid(value) or tokens.is_opaque(value)) or any(_is_held(goal, each) for each in goal.samples):
        return False
    repeats = [name for name, held in scope.fields.items() if held == value and name != goal.name]
    if tokens.is_uuid(value):
        alone = not any(name in goal.decided or name == goal.subject.id_field for name in repeats)
    else:
        others = _others(goal)
        alone = not repeats and bool(others) and all(tokens.is_token_like(other, value) for other in others)
    return alone and goal.subject.is_fresh(value, scope)


def _is_held(goal: Goal, sample: Sample) -> bool:
    """Whether an entity of the type holds the value already, in any field and in either case."""
    new, scope = sample.target, sample.scope
    if type(new) is not str:
        return False
    alike = (name for name, value in scope.fields.items() if tokens.is_token_like(value, new))
    peers = islice(alike, _SHORTEST_GENERATED)
    spellings = dict.fromkeys((new, new.lower(), new.upper()))
    return any(scope.state.having(scope.type, (name,), text) for name in (goal.name, *peers) for text in spellings)


def _replaces_token(goal: Goal) -> bool:
    def is_fresh(sample: Sample) -> bool:
        old, new = goal.held(sample), sample.target
        if (tokens.is_uuid(old) and tokens.is_uuid(new)) or (tokens.is_opaque(new) and tokens.is_token_like(old, new)):
            return not _is_held(goal, sample) and _is_drawn(new, sample, goal.name, sample.scope.fields)
        return old is ABSENT and tokens.is_uuid(new) and sample is not goal.samples[0]

    return all(map(is_fresh, goal.samples))


def _is_drawn(value: str, sample: Sample, field: str, fields: Object) -> bool:
    """Whether a value is the application's own: the call did not send it, and no other field shares it."""
    others = {name: held for name, held in fields.items() if name != field}
    return value.lower() not in as_text([sample.scope.members, others]).lower()


def token(goal: Goal) -> Iterator[Rule]:
    """A token that differs in every call, and that the state never held."""
    made = goal.targets
    if not all(map(_is_token, made)) or len(set(made)) < len(made) or not any(map(tokens.is_opaque, made)):
        return
    if all(map(Revision.parts, made)) and not Revision(made[0], "").is_exact:
        return
    if goal.place is Place.CHANGED and any(map(tokens.is_uuid, made)):
        return  # A UUID that an update leaves is unique or renewed, or else unexplained.
    if any(sample.target.lower() in _owned(goal, sample) for sample in goal.samples[:2]):
        return
    if all(goal.subject.is_fresh(each.target, each.scope) and not _is_held(goal, each) for each in goal.samples):
        yield Assumed(unique_for(goal.samples)) if is_digest(goal) else unique_for(goal.samples)


def is_digest(goal: Goal) -> bool:
    """Whether a token is made from content that a call decides, so that the same call gives it again.

    For a new entity: two entities share one, or one entity's has changed. For a held one: no clock moves with it.
    """
    if (scope := goal.scope).before and goal.is_field and _LONG_DIGEST.search(goal.target):
        return not any(timestamp(value) and value != scope.before.get(name) for name, value in scope.fields.items())
    history, owners = goal.subject.history, dict[str, Key]()
    for key in history.keys(goal.scope.type)[:_PEERS] if goal.is_field and not goal.scope.before else ():
        texts = (entity.fields.get(goal.name) for _, entity in history.versions[key] if entity)
        found = {tuple(_DIGEST.findall(text)) for text in texts if type(text) is str} - {()}
        if len(found) > 1 or any(owners.setdefault(digests[-1], key) != key for digests in found):
            return True
    return False


def _is_token(value: Json) -> bool:
    return tokens.is_opaque(value) or (type(value) is str and len(value) >= _SHORTEST_GENERATED and value.isalnum())


def renewed(goal: Goal) -> Iterator[Rule]:
    if goal.is_field and type(goal.target) in (dict, list) and all(_renews(goal, sample) for sample in goal.samples):
        changes = differences(goal.held(), goal.target)
        yield Renewed(tuple(dict.fromkeys(generalised(pointer) for pointer, _, _ in changes)))


def _renews(goal: Goal, sample: Sample) -> bool:
    scope, held = sample.scope, goal.held(sample)
    if held is ABSENT:
        return sample is not goal.samples[0]
    if not goal.moved(sample) or not _only_uuids_changed(held, sample.target):
        return False
    owned = _owned(goal, sample)
    # Other fields that are renewed in the same call may share a replacement; nothing else may.
    rest = {
        name: value
        for name, value in scope.fields.items()
        if not (type(value) in (dict, list) and _only_uuids_changed(scope.before.get(name), value))
    }
    fresh = (new for _, _, new in differences(held, sample.target))
    return all(new.lower() not in owned and _is_drawn(new, sample, goal.name, rest) for new in fresh)


def _owned(goal: Goal, sample: Sample) -> str:
    """All that the type's entities held before a call, as text in lower case."""
    history, step = goal.subject.history, cast(Moment, sample.scope.state).step
    versions = (
        version for key in history.keys(sample.scope.type)[:_PEERS] for version in history.versions[key][:_PEERS]
    )
    return as_text([entity.fields for since, entity in versions if entity and since < step]).lower()


def _only_uuids_changed(old: Json, new: Json) -> bool:
    return all(pointer and tokens.is_uuid(a) and tokens.is_uuid(b) for pointer, a, b in differences(old, new))
