"""The rules that may explain a field of a created entity, in their precedence."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rea_sim.learn.rules.samples import Sample, clock_for, unique_for
from rea_sim.learn.rules.templates import templates
from rea_sim.learn.writes.evidence import Evidence
from rea_sim.model.plans import Assignment
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import Patched
from rea_sim.model.rules.generated import Clock, Unique
from rea_sim.model.rules.generated import Sequence as NextInSequence
from rea_sim.model.rules.sources import Constant, Field, PathValue, Sent
from rea_sim.model.rules.transforms import Transform
from rea_sim.values import tokens, words
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import ABSENT, Json, as_text, equal, is_key
from rea_sim.values.pointers import Pointer, leaves, replace_at

COPIED_LENGTH = 8
GENERATED = ("identity", "sequence", "unique")


class Goal(NamedTuple):
    """One field to explain. Rules are proposed from the first sample."""

    evidence: Evidence
    field: str
    samples: Sequence[Sample]
    decided: dict[str, Assignment]

    @property
    def value(self) -> Json:
        return self.samples[0].target

    @property
    def members(self) -> dict[str, Json]:
        return self.samples[0].scope.members

    def others(self) -> list[Json]:
        """The field in the type's other entities, as they stood at the call."""
        scope = self.samples[0].scope
        own = scope.before.get(self.evidence.id_field, ABSENT)
        held = (
            e
            for e in scope.state.entities(scope.type)
            if not (scope.collection == e.collection and e.id == as_text(own))
        )
        return [entity.fields.get(self.field, ABSENT) for entity in held]


def copy(goal: Goal) -> Iterator[Rule]:
    if type(goal.value) is str and len(goal.value) >= COPIED_LENGTH:
        yield from (Sent(pointer) for pointer, value in leaves(goal.members) if value == goal.value)


def path(goal: Goal) -> Iterator[Rule]:
    for index, value in reversed(list(enumerate(goal.samples[0].scope.values))):
        if value == goal.value:
            yield PathValue(index)
        # A number may equal a path value by chance, so it must be named as a reference or be borne out again.
        elif type(goal.value) is int and value == str(goal.value) and _may_be_path_number(goal):
            yield Transform("integer", PathValue(index))


def _may_be_path_number(goal: Goal) -> bool:
    if goal.field == goal.evidence.id_field:
        return goal.evidence.target.route.key_from is not None
    return words.is_key_name(goal.field) or goal.value > 1 or len({sample.target for sample in goal.samples}) > 1


def slug(goal: Goal) -> Iterator[Rule]:
    for name, value in goal.members.items():
        if type(value) is str and goal.value and tokens.slug(value) == goal.value:
            yield Transform("slug", Sent((name,)))


def identity(goal: Goal) -> Iterator[Rule]:
    if goal.field != goal.evidence.id_field or not is_key(goal.value):
        return
    if type(goal.value) is int or tokens.is_digits(goal.value) or tokens.is_grouped(goal.value):
        per_collection, numbers = _counts_per_collection(goal), [tokens.sequence_value(s.target) for s in goal.samples]
        runs_on = len(numbers) > 1 and not per_collection and numbers[1] == (numbers[0] or 0) + 1
        yield NextInSequence(goal.value, per_collection, True, (numbers[0] or 0) - 1 if runs_on else 0)
    else:
        yield unique_for(goal.samples)


def _counts_per_collection(goal: Goal) -> bool:
    """Ids count across their type, unless the capture shows one id in two collections."""
    history, type = goal.evidence.survey.history, goal.evidence.type
    keys = history.keys(type)
    return len({key[2] for key in keys}) < len(keys)


def clock(goal: Goal) -> Iterator[Rule]:
    if rule := clock_for(goal.samples):
        yield rule
    elif (
        type(goal.value) is dict
        and (clocks := _own_clocks(goal))
        and agrees_but_for(goal, [p for p, _ in clocks], other_clocks=True)
    ):
        yield Patched(goal.value, tuple(clocks))


def _own_clocks(goal: Goal) -> list[tuple[Pointer, Rule]]:
    start = goal.samples[0].scope.draws.instant
    moments = [(pointer, moment) for pointer, value in leaves(goal.value) if (moment := timestamp(value))]
    during = all(start - 1 <= moment.instant <= start + 2 for _, moment in moments)
    one_format = len({moment.format for _, moment in moments}) == 1
    return [(pointer, Clock(moment.format)) for pointer, moment in moments] if during and one_format else []


def agrees_but_for(goal: Goal, pointers: Sequence[Pointer], *, other_clocks: bool = False) -> bool:
    """Whether the type's other entities hold this object, but for the clocks at some pointers."""

    def blanked(value: Json) -> Json:
        for pointer in pointers:
            value = replace_at(value, pointer, None) if all(type(step) is str for step in pointer) else value
        return value

    others = [value for value in goal.others() if value is not ABSENT and value is not None]
    agree = all(type(value) is dict and equal(blanked(value), blanked(goal.value)) for value in others)
    return bool(others) and agree and not (other_clocks and any(equal(value, goal.value) for value in others))


def sequence(goal: Goal) -> Iterator[Rule]:
    number, scope = tokens.sequence_value(goal.value), goal.samples[0].scope
    if number is None or tokens.is_digits(goal.value):
        return
    for collection in scope.collection, None:
        highest = scope.state.highest(scope.type, collection, goal.field, ever=False)
        if highest is not None and highest + 1 == number:
            yield NextInSequence(goal.value, collection is not None)


def unique(goal: Goal) -> Iterator[Rule]:
    value, scope = goal.value, goal.samples[0].scope
    if not (tokens.is_uuid(value) or tokens.is_opaque(value)) or scope.state.having(scope.type, (goal.field,), value):
        return
    repeats = [name for name, held in scope.fields.items() if name != goal.field and held == value]
    if tokens.is_uuid(value):
        alone = not any(name in goal.decided or name == goal.evidence.id_field for name in repeats)
    else:
        others = goal.others()
        alone = not repeats and bool(others) and all(tokens.is_token_like(other, value) for other in others)
    if alone and goal.evidence.is_fresh(value, scope):
        yield Unique(value)


def template(goal: Goal) -> Iterator[Rule]:
    fields = goal.samples[0].scope.fields
    echoed = [
        goal.members[name] for name, found in goal.decided.items() if found.label == "echo" and name in goal.members
    ]
    for labels in GENERATED, ("copy", "slug"):
        names = [name for name, found in goal.decided.items() if found.label in labels and is_key(fields.get(name))]
        sources = [
            (as_text(fields[n]), Field((n,)))
            for n in names
            if goal.decided[n].label == "slug" or fields[n] not in echoed
        ]
        if type(goal.value) is str:
            several = labels == GENERATED or goal.evidence.repeated
            for group in [sources] if several else [[source] for source in sources]:
                yield from templates(goal.value, group)


def constant(goal: Goal) -> Iterator[Rule]:
    yield Constant(goal.value)


Proposer = Callable[[Goal], Iterator[Rule]]

# An echo comes before all of these. Rules that read the call precede generators, or an id that the client chose would
# be replaced by one made up. The late ones may read the fields that the early ones decide.
EARLY: tuple[Proposer, ...] = (copy, path, slug, identity, clock, sequence, unique)
LATE: tuple[Proposer, ...] = (template, constant)
