"""The rules that may explain a change that an update did not send, in their precedence."""

from collections.abc import Iterator
from typing import cast

from rea_sim.learn.observe.history import Moment
from rea_sim.learn.rules.samples import Sample, clock_for
from rea_sim.learn.writes.create_rules import Goal, Proposer, agrees_but_for
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import Combined
from rea_sim.model.rules.generated import CLOCK_WINDOW, Clock, NestedClock, Renewed, Unique
from rea_sim.model.rules.sources import Before, Constant, Sent
from rea_sim.model.rules.transforms import Transform, plain_text
from rea_sim.values import tokens, words
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import ABSENT, Json, Object, as_text, differences, equal
from rea_sim.values.pointers import generalised, leaves


def _old(goal: Goal) -> Json:
    return goal.samples[0].scope.before.get(goal.field, ABSENT)


def clock(goal: Goal) -> Iterator[Rule]:
    if rule := clock_for(goal.samples):
        yield rule


def nested_clock(goal: Goal) -> Iterator[Rule]:
    if type(_old(goal)) is not dict or type(goal.value) is not dict:
        return
    changes = [(pointer, timestamp(new)) for pointer, _, new in differences(_old(goal), goal.value)]
    start = goal.samples[0].scope.draws.instant
    formats = {
        moment.format if moment and abs(moment.instant - start) <= CLOCK_WINDOW else None for _, moment in changes
    }
    if len(formats) == 1 and (format := formats.pop()) and agrees_but_for(goal, [pointer for pointer, _ in changes]):
        yield NestedClock(tuple((pointer, Clock(format)) for pointer, _ in changes))


def increment(goal: Goal) -> Iterator[Rule]:
    if type(goal.value) is int and type(_old(goal)) is int and goal.value == _old(goal) + 1:
        yield Combined(Before((goal.field,)), "plus", Constant(1))


def slug(goal: Goal) -> Iterator[Rule]:
    fields = goal.samples[0].scope.fields
    for name, value in goal.members.items():
        if type(value) is str and fields.get(name) == value and goal.value and tokens.slug(value) == goal.value:
            yield Transform("slug", Sent((name,)))


def is_drawn(value: str, sample: Sample, field: str, evidence_fields: Object) -> bool:
    """Whether a value is the application's own: the call did not send it, and no other field shares it."""
    others = {name: held for name, held in evidence_fields.items() if name != field}
    return value.lower() not in as_text(sample.scope.members).lower() and value.lower() not in as_text(others).lower()


def unique(goal: Goal) -> Iterator[Rule]:
    def fresh(sample: Sample) -> bool:
        old, new, scope = sample.scope.before.get(goal.field), sample.target, sample.scope
        uuids = tokens.is_uuid(old) and tokens.is_uuid(new)
        if not uuids and not (tokens.is_opaque(new) and tokens.is_token_like(old, new)):
            return (
                old is None and tokens.is_uuid(new) and goal.field not in scope.before and sample is not goal.samples[0]
            )
        held = any(
            scope.state.having(scope.type, (goal.field,), spelling) for spelling in (new, new.lower(), new.upper())
        )
        return not held and is_drawn(new, sample, goal.field, scope.fields)

    if all(map(fresh, goal.samples)):
        yield Unique(goal.value)


def creator_field(name: str, fields: Object) -> str | None:
    """For `modifiedByName`, `createdByName`."""
    named = words.words(name)
    if "by" not in named or not (named[0] in words.MODIFICATION_WORDS or named[0] == "last"):
        return None
    wanted = ("created", *named[named.index("by") :])
    return next((other for other in fields if words.words(other) == wanted), None)


def stamp(goal: Goal) -> Iterator[Rule]:
    before, named = goal.samples[0].scope.before, words.words(goal.field)
    if (creator := creator_field(goal.field, before)) and goal.value is not None and equal(before[creator], goal.value):
        subject = named[: named.index("by") + 1]
        if not any(words.words(member)[: len(subject)] == subject for member in goal.members):
            yield Constant(goal.value)


def unstored_member(goal: Goal) -> str | None:
    """The one member of the call that the entity stores nowhere."""
    fields = goal.samples[0].scope.fields
    unstored = [name for name in goal.members if name not in fields]
    return unstored[0] if len(unstored) == 1 else None


def derived(goal: Goal) -> Iterator[Rule]:
    sent = goal.members.get(unstored_member(goal) or "")
    if type(sent) is str and len(text := plain_text(sent)) >= 8:
        shown = (value for _, value in leaves(goal.value) if type(value) is str)
        if any(text in value or text in plain_text(value) for value in shown):
            yield Constant(goal.value)


def renewed(goal: Goal) -> Iterator[Rule]:
    if type(goal.value) not in (dict, list):
        return
    pointers = tuple(dict.fromkeys(generalised(pointer) for pointer, _, _ in differences(_old(goal), goal.value)))
    if all(_renews(goal, sample) for sample in goal.samples):
        yield Renewed(pointers)


def _renews(goal: Goal, sample: Sample) -> bool:
    scope = sample.scope
    if goal.field not in scope.before:
        return True
    changes = list(differences(scope.before[goal.field], sample.target))
    if not changes or not all(pointer and tokens.is_uuid(old) and tokens.is_uuid(new) for pointer, old, new in changes):
        return False
    history, step = goal.evidence.survey.history, cast(Moment, scope.state).step
    earlier = (e for key in history.keys(scope.type) for at, e in history.versions[key] if e and at < step)
    owned = as_text([entity.fields for entity in earlier]).lower()
    # Other fields that are renewed in the same call may share a replacement; nothing else may.
    rest = {
        n: v
        for n, v in scope.fields.items()
        if not (type(v) in (dict, list) and only_uuids_changed(scope.before.get(n), v))
    }
    return all(new.lower() not in owned and is_drawn(new, sample, goal.field, rest) for _, _, new in changes)


def only_uuids_changed(old: Json, new: Json) -> bool:
    return all(pointer and tokens.is_uuid(a) and tokens.is_uuid(b) for pointer, a, b in differences(old, new))


# A slug is judged before a token, since a renamed slug is spelled like one.
UNSENT: tuple[Proposer, ...] = (clock, nested_clock, increment, slug, unique, stamp, derived, renewed)
