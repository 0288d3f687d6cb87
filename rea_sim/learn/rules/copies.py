"""Proposers of values that are there to be read: in the call, the entity or its parents, as they are or transformed."""

from collections.abc import Iterator, Sequence

from rea_sim.learn.rules.goals import Atom, Goal, Place
from rea_sim.learn.rules.samples import Sample, predicts
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import Case, Combined, IsSet
from rea_sim.model.rules.sources import Argument, Before, Constant, Element, Linked, PathValue, Sent, Shared
from rea_sim.model.rules.transforms import TRANSFORMS, Reformatted, Transform
from rea_sim.values import tokens, words
from rea_sim.values.clocks import instant_of, timestamp
from rea_sim.values.json import ABSENT, as_text, equal, is_empty
from rea_sim.values.pointers import at, leaves

LONG_TEXT = 8
"""A text of this length does not turn up twice by chance."""
_SMALL_NUMBER = 100
_SAMPLES_BEYOND_CHANCE = 3
"""A small number that agrees in this many calls does not agree by chance."""
_MOST_OPERANDS = 12
_TIDYING = ("lower", "slug")


def echo(goal: Goal) -> Iterator[Rule]:
    yield goal.source


def long_copy(goal: Goal) -> Iterator[Rule]:
    if type(goal.target) is str and len(goal.target) >= LONG_TEXT and isinstance(goal.source, Sent):
        yield from (Sent(pointer) for pointer, value in leaves(goal.scope.members) if value == goal.target)


def original(goal: Goal) -> Iterator[Rule]:
    if goal.is_field and at(goal.scope.element, goal.pointer) is not ABSENT:
        yield Element(goal.pointer)


def path(goal: Goal) -> Iterator[Rule]:
    for index, value in reversed(list(enumerate(goal.scope.values))):
        if value == goal.target:
            yield PathValue(index)
        # A number may equal a path value by chance, so it must be named as a reference or be borne out again.
        elif type(goal.target) is int and value == str(goal.target) and _may_be_path_number(goal):
            yield Transform("integer", PathValue(index))


def _may_be_path_number(goal: Goal) -> bool:
    if goal.is_field and goal.name == goal.subject.id_field:
        return goal.subject.key_in_path
    return words.is_key_name(goal.name) or goal.target > 1 or not goal.is_steady


def argument(goal: Goal) -> Iterator[Rule]:
    for name, value in goal.scope.query:
        if words.squashed(words.referent(name)) == words.squashed(words.referent(goal.name)):
            yield from _retyped(goal, (Argument((name,)), value))


def _retyped(goal: Goal, atom: Atom) -> Iterator[Rule]:
    """The atom, if it spells the goal's value."""
    rule, value = atom
    if equal(value, goal.target):
        yield rule
    elif type(goal.target) is int and value == str(goal.target):
        yield Transform("integer", rule)


def unstored_arguments(goal: Goal, survivor: Rule) -> Iterator[Rule]:
    """What the call says that has no field of its own, and so may be what this one holds."""
    for atom in goal.arguments:
        if not isinstance(atom[0], Sent) or (atom[0].pointer and atom[0].pointer[0] not in goal.scope.fields):
            yield from _retyped(goal, atom)


def slug(goal: Goal) -> Iterator[Rule]:
    """An update's slug is of a member that it stores."""
    scope = goal.scope
    for name, value in scope.members.items():
        fits = type(value) is str and goal.target and tokens.slug(value) == goal.target
        own = Place.FED not in goal.place or goal.source == Sent((name,))
        # A member that is named like the field, and is its own slug, may as well be copied.
        copied = goal.subject.repeated and value == goal.target and goal.is_named_like(Sent((name,)))
        if fits and own and not copied and (not scope.before or scope.fields.get(name) == value):
            yield Transform("slug", Sent((name,)))


def constant(goal: Goal) -> Iterator[Rule]:
    # An answer's objects and arrays are looked into, since one call may show the entity inside them.
    if Place.ANSWER not in goal.place or type(goal.target) not in (dict, list) or not goal.target:
        yield Constant(goal.target)


def copies(goal: Goal) -> Iterator[Rule]:
    """Sources that are named like the place come first."""
    yield from _likely(goal, [atom for atom in goal.atoms if equal(atom[1], goal.target)])


def _likely(goal: Goal, atoms: Sequence[Atom]) -> Iterator[Rule]:
    """Values that agree by chance too often are looked for only in the call, and under the same name."""
    by_chance, own = _may_agree_by_chance(goal), {rule for rule, _ in goal.arguments}
    in_the_call = not goal.is_steady or bool(goal.place & (Place.SENT | Place.FED))
    for rule, _ in sorted(atoms, key=lambda atom: not goal.is_named_like(atom[0])):
        same_name = getattr(rule, "pointer", ())[-1:] == (goal.name,)
        if not by_chance or same_name or (rule in own and (in_the_call or goal.is_named_like(rule))):
            yield rule


def other_copies(goal: Goal, survivor: Rule) -> Iterator[Rule]:
    """Other values of the call that were always the same, unless a name tells them apart."""
    if isinstance(survivor, Sent | PathValue | Argument) and not goal.is_named_like(survivor):
        yield from (rule for rule, value in goal.arguments if isinstance(rule, Sent) and equal(value, goal.target))


def _may_agree_by_chance(goal: Goal) -> bool:
    """Flags and small numbers agree by chance too often to be looked for outside the call."""
    if type(goal.target) is int:
        return goal.target < _SMALL_NUMBER and len(goal.samples) < _SAMPLES_BEYOND_CHANCE and goal.is_field
    return is_empty(goal.target) or type(goal.target) is bool


def _operands(goal: Goal) -> list[Atom]:
    """What a function may be applied to: the member that the place is made from, or anything but a parent's field."""
    if not goal.place & (Place.SENT | Place.FED):
        own = {rule: value for rule, value in goal.atoms if not isinstance(rule, Linked)}
        return [(rule, own[rule]) for rule in _likely(goal, list(own.items()))]
    depth = len(goal.source.pointer)
    inside = (atom for atom in goal.arguments if isinstance(atom[0], Sent | Element))
    return [atom for atom in inside if getattr(atom[0], "pointer", ())[:depth] == goal.source.pointer]


def transformed(goal: Goal) -> Iterator[Rule]:
    operands = _operands(goal)
    if all(map(is_empty, goal.targets)) and not goal.place & (Place.SENT | Place.FED):
        return
    if moment := timestamp(goal.target):
        yield from (Reformatted(rule, moment.format) for rule, value in operands if instant_of(value) is not None)
    for name, function in TRANSFORMS.items():
        for rule, value in operands:
            if type(value) in function.takes and equal(function.apply(value), goal.target):
                yield Transform(name, rule)


def other_transforms(goal: Goal, survivor: Rule) -> Iterator[Rule]:
    """Lower case and a slug are alike until a name holds a space."""
    if isinstance(survivor, Transform) and survivor.function in _TIDYING:
        yield from (Transform(name, survivor.operand) for name in _TIDYING)


def computed(goal: Goal) -> Iterator[Rule]:
    """Any two numbers can be made to give a third, so the calls must give different ones."""
    if type(goal.target) not in (int, float) or timestamp(goal.target) or len(set(map(as_text, goal.targets))) < 2:
        return
    if _may_agree_by_chance(goal):
        return
    numbers = [atom for atom in goal.atoms if type(atom[1]) in (int, float) and atom[1] and _varies(goal, atom)]
    operands = [rule for rule, _ in numbers if not _is_identity(goal, rule)][:_MOST_OPERANDS]
    for index, left in enumerate(operands):
        yield from (Combined(left, operator, right) for operator in ("plus", "times") for right in operands[:index])
        yield from (Combined(left, "minus", right) for right in operands if right != left)
    for rule, value in numbers:
        if goal.is_named_like(rule) and not isinstance(rule, Before):
            yield Combined(rule, "times", Constant(round(goal.target / value, 4)))


def _is_identity(goal: Goal, rule: Rule) -> bool:
    keys = [(goal.subject.id_field,), *(link.pointer for link in goal.subject.links)]
    return getattr(rule, "pointer", None) in keys


def _varies(goal: Goal, atom: Atom) -> bool:
    return not all(predicts(atom[0], Sample(sample.scope, atom[1])) for sample in goal.samples[1:])


def inherited(goal: Goal) -> Iterator[Rule]:
    """A parent's field, where the parent has a field of this name; else whatever the collection's entities share."""
    if not goal.is_field:
        return
    for rule, value in goal.atoms:
        if isinstance(rule, Linked) and equal(value, goal.target):
            parent_has_it = IsSet(Linked(rule.link, goal.pointer))
            yield Case(parent_has_it, ((True, rule), (False, Constant(ABSENT))))
    if all(_siblings_agree(sample, goal.name) for sample in goal.samples):
        yield Shared(goal.name)


def _siblings_agree(sample: Sample, field: str) -> bool:
    scope = sample.scope
    values = [sibling.fields.get(field, ABSENT) for sibling in scope.state.entities(scope.type, scope.collection)]
    return len(values) > 1 and all(equal(value, values[0]) for value in values)
