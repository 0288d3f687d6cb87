"""Proposers of what an update does to a held value: sets it, clears it, or combines it with what the call sends."""

from collections import defaultdict
from collections.abc import Iterator

from rea_sim.learn.rules.copies import LONG_TEXT
from rea_sim.learn.rules.goals import Goal, predicts_all
from rea_sim.learn.rules.inputs import read_members
from rea_sim.learn.rules.samples import Sample
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import Case, Combined, Preferring
from rea_sim.model.rules.sources import Before, Constant, Operation, PathValue, Sent
from rea_sim.model.rules.transforms import Transform, plain_text
from rea_sim.values import words
from rea_sim.values.clocks import instant_of
from rea_sim.values.json import ABSENT, Json, Object, equal, is_empty
from rea_sim.values.pointers import leaves

_CHANGES = (
    "plus",
    "merged with",
    "joined with",
    "without",
    "minus",
    "patched with",
    "deeply merged with",
    "followed by",
)


def reset(goal: Goal) -> Iterator[Rule]:
    """What a create gives the field when it is not sent. One that no call can send needs two calls to show it."""
    for lender in goal.subject.lenders if goal.is_field and not goal.subject.acts else ():
        default = lender.otherwise if lender.member == goal.name else lender.rule if goal.samples[1:] else None
        if lender.field == goal.name and isinstance(default, Constant):
            yield default


def filled_in(goal: Goal) -> Iterator[Rule]:
    if is_empty(goal.target) and goal.held() is ABSENT:
        yield Preferring(Before(goal.pointer), Constant(goal.target))


def cleared(goal: Goal) -> Iterator[Rule]:
    if is_empty(goal.target) and goal.subject.varied and (goal.name in goal.subject.sendable or not goal.is_field):
        yield Constant(goal.target)


def set_value(goal: Goal) -> Iterator[Rule]:
    """What an action sets, or what several calls all give."""
    if instant_of(goal.target) is not None:
        return
    acts = goal.subject.acts and type(goal.target) not in (dict, list) and goal.target is not ABSENT
    several = sum(map(goal.moved, goal.samples)) > 1 and len(goal.ordinals) > 1
    if (acts and (goal.is_field or several)) or (several and not _may_follow_body(goal)):
        yield Constant(goal.target)


def _may_follow_body(goal: Goal) -> bool:
    """Whether every call sent one member with one value, of which the change could be the consequence."""
    bodies = [sample.scope.members for sample in goal.samples]
    return any(all(equal(body.get(name, ABSENT), value) for body in bodies) for name, value in bodies[0].items())


def creator_field(name: str, fields: Object) -> str | None:
    """For `modifiedByName`, `createdByName`; for `user_updated`, `user_created`; for `updater`, `creator`."""
    named = words.words(name)
    if "by" in named and (named[0] in words.MODIFICATION_WORDS or named[0] == "last"):
        wanted = ("created", *named[named.index("by") :])
    else:
        wanted = tuple(words.CREATION_TWINS.get(word, word) for word in named if word != "last")
        if "user" not in wanted and "creator" not in wanted:
            return None
    return next((other for other in fields if other != name and words.words(other) == wanted), None)


def stamp(goal: Goal) -> Iterator[Rule]:
    before, named = goal.scope.before, words.words(goal.name)
    creator = creator_field(goal.name, before) if goal.is_field else None
    if creator and goal.target is not None and equal(before[creator], goal.target):
        subject = named[: named.index("by") + 1] if "by" in named else named
        if not any(words.words(member)[: len(subject)] == subject for member in goal.scope.members):
            yield Constant(goal.target)


def derived(goal: Goal) -> Iterator[Rule]:
    scope, sent = goal.scope, goal.sent()
    unstored = [Sent((name,)) for name in scope.members if name not in scope.fields]
    if goal.is_field and scope.before and unstored == [goal.source] and type(sent) is str:
        shown = (value for _, value in leaves(goal.target) if type(value) is str)
        if len(text := plain_text(sent)) >= LONG_TEXT and any(
            text in each or text in plain_text(each) for each in shown
        ):
            yield Constant(goal.target)


def borrowed(goal: Goal) -> Iterator[Rule]:
    """The rule by which a create of the type makes this field from the same member."""
    for lender in goal.subject.lenders if goal.is_field else ():
        if lender.field == goal.name and read_members(lender.rule) == {goal.source.pointer[0]}:
            yield lender.rule


def by_value(goal: Goal) -> Iterator[Rule]:
    """The value in the path is taken out, or replaced by one that is sent."""
    if goal.is_field and goal.name == goal.subject.valued_field:
        yield (rest := Combined(Before(goal.pointer), "without", PathValue(0)))
        renamed = [Combined(rest, "joined with", Sent((member,))) for member in goal.scope.members]
        yield from (*(Transform("sorted", rule) for rule in renamed), *renamed)


def combined(goal: Goal) -> Iterator[Rule]:
    if not goal.scope.before or goal.scope.element is not ABSENT:
        return
    held = Before(goal.pointer)
    sent = [rule for rule, _ in goal.arguments if isinstance(rule, Sent | PathValue)]
    rules = [Combined(held, operator, rule) for operator in _CHANGES for rule in sent]
    yield from rules
    if type(goal.target) is list:
        yield from (Transform("sorted", rule) for rule in rules)
    if any(target is ABSENT for target in goal.targets):
        yield from (Transform("absent-if-zero", rule) for rule in rules)
    yield Transform("not", held)


def operated(goal: Goal) -> Iterator[Rule]:
    """A member that is an object naming an operation on the held value, or else is stored as sent."""
    inner = (key for sample in goal.samples if type(sent := goal.sent(sample)) is dict for key in sent)
    word = next((key for key in inner if words.squashed(key) in words.OPERATION_MEMBERS), None)
    if word is None or not goal.is_field or not goal.scope.before:
        return
    subject = Operation(goal.name, word)
    groups: dict[Json, list[Sample]] = defaultdict(list)
    for sample in goal.samples:
        groups[subject.value(sample.scope)].append(sample)
    cases: dict[Json, Rule] = {None: goal.source}
    for operation, samples in groups.items():
        operands = [Sent((goal.name, key)) for key in goal.sent(samples[0])] if operation else []
        rules = [Combined(Before(goal.pointer), operator, operand) for operator in _CHANGES for operand in operands]
        if operation and (rule := next((rule for rule in rules if predicts_all(goal.among(samples), rule)), None)):
            cases[operation] = rule
    yield Case(subject, tuple(cases.items()))
