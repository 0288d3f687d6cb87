"""A survivor for each member of an object: an entity, a document, an answer, or an object inside one.

A rule is sought for all the calls at once. Failing that they are split: by whether they send the member of the same
name, by whether they send another, and by what they change. A place that no split explains is unknown.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import islice, takewhile

from attrs import evolve

from rea_sim.learn.rules.fit import best, fit
from rea_sim.learn.rules.goals import Goal, Place, Proposer, Source, Survivor, predicts_all
from rea_sim.learn.rules.inputs import read_members, reads
from rea_sim.learn.rules.samples import Sample
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import Case, Declined, Patched, Template
from rea_sim.model.rules.sources import Before, Changes, ChangesOnly, Constant, Element, Sends, Sent, changed_members
from rea_sim.model.rules.unknowns import Assumed, assumed
from rea_sim.values import words
from rea_sim.values.json import ABSENT, Json, as_text, equal, is_empty, is_key, show

_TELLING_LENGTH = 10
"""A value whose JSON is this long does not match by chance."""
_MOST_TRIGGERS = 24
_MOST_ROWS = 200

Step = Callable[[Goal], Survivor | None]


def explain(goals: Mapping[str, Goal], decided: dict[str, Survivor]) -> dict[str, Survivor]:
    """Fill `decided`, each survivor after those that it may read. Only goals that assume are sure of one."""
    for step in _STEPS:
        for name, goal in goals.items():
            if name not in decided and (survivor := step(goal)):
                decided[name] = survivor
    return decided


def survivor_for(goal: Goal) -> Survivor | None:
    """For a place below the fields, which waits for no other."""
    return next(filter(None, (step(goal) for step in dict.fromkeys(_STEPS))), None)


def whole(survivor: Survivor, goal: Goal) -> Rule:
    """A survivor as one rule, for a place below the fields."""
    if survivor.trigger is None:
        return survivor.rule
    return Case(Sends(survivor.trigger), ((True, survivor.rule), (False, survivor.otherwise or _left_alone(goal))))


def _plain(goal: Goal) -> Sequence[Proposer]:
    return list(takewhile(lambda proposer: not proposer.follows, goal.proposers))


def _updates(goal: Goal) -> bool:
    return goal.place is Place.CHANGED


def _left_alone(goal: Goal) -> Rule:
    return Before(goal.pointer) if _updates(goal) else Constant(ABSENT)


def _split(goal: Goal, source: Source) -> tuple[list[Sample], list[Sample]]:
    """The calls that send a member, and the rest."""
    senders: list[Sample] = []
    rest: list[Sample] = []
    for sample in goal.samples:
        (rest if source.value(sample.scope) is ABSENT else senders).append(sample)
    return senders, rest


def _is_sent(goal: Goal) -> bool:
    return bool(goal.source.pointer) and any(goal.sent(sample) is not ABSENT for sample in goal.samples)


def _made_from(goal: Goal, samples: Sequence[Sample], place: Place) -> Goal:
    return goal.among(samples, place | (goal.place & Place.ANSWER))


# The member of the same name


def _as_sent(goal: Goal) -> Survivor | None:
    if not _is_sent(goal):
        return None
    if _updates(goal) and goal.is_field and (version := best(goal.among(goal.samples, Place.VERSION))):
        return version
    senders, rest = _split(goal, goal.source)
    stored = _stored(goal, senders)
    return stored and _triggered(goal, stored, goal.source, rest)


def _stored(goal: Goal, senders: Sequence[Sample]) -> Survivor | None:
    """A rule that the type's other writes bear out too, or failing that the tool's own."""
    kin = goal.subject.kin(goal.name) if goal.is_field and goal.subject.repeated else ()
    for samples in ([*senders, *kin], senders) if kin else (senders,):
        for survivor in fit(_made_from(goal, samples, Place.SENT)):
            if reads(survivor.rule, goal.source) and not _is_untested(survivor.rule, samples):
                return survivor
    return None


def _is_untested(rule: Rule, samples: Sequence[Sample]) -> bool:
    """Text or members around a sent value may be made from it too, until another call has shown them the same."""
    return len(samples) < 2 and isinstance(rule, Template | Patched)


def _triggered(goal: Goal, survivor: Survivor, trigger: Source, rest: Sequence[Sample]) -> Survivor | None:
    """The survivor for the calls that send a member, with a rule for those that do not."""
    if not any(map(goal.moved, rest)):
        return evolve(survivor, trigger=trigger)
    default = _unsent(goal.among(rest))
    return default and evolve(survivor, trigger=trigger, otherwise=default.rule)


def _unsent(goal: Goal) -> Survivor | None:
    """A survivor that owes nothing to the member of the place's name."""
    if not any(map(goal.moved, goal.samples)):
        return Survivor("kept", _left_alone(goal))
    own = (survivor for survivor in fit(goal) if not (_is_sent(goal) and reads(survivor.rule, goal.source)))
    return next(own, None) or (_unknown(goal) if goal.assumes else None)


def _as_held_or_ignored(goal: Goal) -> Survivor | None:
    """A member that is sent as held is no write, and neither is one that the application passes over."""
    if not (_updates(goal) and _is_sent(goal)):
        return None
    senders, rest = _split(goal, goal.source)
    held = [sample for sample in senders if equal(goal.sent(sample), goal.held(sample))]
    writers = [sample for sample in senders if not equal(goal.sent(sample), goal.held(sample))]
    strict = evolve(goal, assumes=False)
    if writers and goal.subject.repeated and not any(equal(goal.sent(each), each.target) for each in writers):
        passed_over = not any(map(goal.moved, writers)) or (len(writers) > 1 and _is_own_value(strict.among(writers)))
        if passed_over and (survivor := _unsent(goal)):
            return evolve(survivor, role="ignored")
    if not (goal.is_field and any(map(goal.moved, held))):
        return None
    declined = Survivor("", Declined(f"the capture shows {goal.name!r} sent only as the entity holds it"))
    written = _stored(goal, writers) if writers else declined
    unsent = _unsent((goal if goal.subject.repeated else strict).among([*held, *rest]))
    if not (written and unsent):
        return None
    rule = Case(Changes((goal.name,)), ((True, written.rule), (False, unsent.rule)))
    return evolve(unsent, rule=rule, role="stored" if writers else "as-held")


def _is_own_value(goal: Goal) -> bool:
    """Whether calls that sent different values all left one that no member gives."""
    differ = len({as_text(goal.sent(sample)) for sample in goal.samples}) > 1
    return differ and _unsent(goal) is not None


def _as_recorded(goal: Goal) -> Survivor | None:
    """A member that is stored in a way that no rule gives is taken with its recorded values only.

    Unless they all left one text, as passwords leave a mask.
    """
    senders, rest = _split(goal, goal.source)
    table: dict[str, tuple[Json, Rule]] = {}
    for sample in senders:
        case = goal.sent(sample), Constant(sample.target)
        if table.setdefault(as_text(case[0]), case) != case:
            return None
    cases = tuple(table.values())
    if len(cases) > 1 and type(mask := senders[0].target) is str and all(each.target == mask for each in senders):
        return _triggered(goal, Survivor("constant", Constant(mask), role="write-only"), goal.source, rest)
    rule = cases[0][1] if len(cases) == 1 and goal.is_field else Case(goal.source, cases)
    return _triggered(goal, Survivor("constant", rule, role="fixed"), goal.source, rest)


# All the calls at once


def _in_all(goal: Goal, proposers: Sequence[Proposer] | None = None) -> Survivor | None:
    if _updates(goal) and _is_sent(goal):
        return None
    survivor = best(goal, proposers)
    members = read_members(survivor.rule) if survivor and _updates(goal) and goal.is_field else set()
    if survivor and len(members) == 1 and not _split(goal, trigger := Sent((members.pop(),)))[1]:
        return evolve(survivor, trigger=trigger)
    return survivor


# A member of another name


def _by_member(goal: Goal, proposers: Sequence[Proposer] | None = None) -> Survivor | None:
    for trigger in _triggers(goal):
        senders, rest = _split(goal, trigger)
        if not (rest or _updates(goal)) or not any(map(goal.moved, senders)):
            continue
        fed = evolve(_made_from(goal, senders, Place.FED), source=trigger, assumes=False)
        survivor = next((found for found in fit(fed, proposers) if _is_borne_out(fed, found)), None)
        if survivor and (survivor := _triggered(goal, survivor, trigger, rest)):
            return survivor
    return None


def _triggers(goal: Goal) -> list[Source]:
    """The members that a place might follow, those named like it first."""
    if _is_sent(goal):
        return []
    moved = (goal.among([sample]) for sample in goal.samples if goal.moved(sample))
    sources = {rule: None for each in moved for rule, _ in each.arguments if isinstance(rule, Sent | Element)}
    named = (source for source in sources if source.pointer)
    return sorted(named, key=lambda source: not goal.is_named_like(source))[:_MOST_TRIGGERS]


def _is_borne_out(goal: Goal, survivor: Survivor) -> bool:
    """Whether a rule reads its member, and did not match by chance."""
    if survivor.role == "derived" or survivor.label == "slug":
        return True
    if not reads(survivor.rule, goal.source) or _is_untested(survivor.rule, goal.samples):
        return False
    distinct = {as_text(target) for target in goal.targets if type(target) is not bool}
    return len(distinct) > 1 or goal.is_named_like(goal.source) or len(show(goal.target)) >= _TELLING_LENGTH


# What the call changes


def _when_changed(goal: Goal) -> Survivor | None:
    """A rule that applies only when the call changes certain members."""
    moved = [sample for sample in goal.samples if goal.moved(sample)]
    if not _updates(goal) or _is_sent(goal) or not 0 < len(moved) < len(goal.samples):
        return None

    def is_cause(member: str) -> bool:
        return all(Changes((member,)).value(sample.scope) == goal.moved(sample) for sample in goal.samples)

    causes = tuple(filter(is_cause, moved[0].scope.members))
    if not causes or not (survivor := best(goal.among(moved), _plain(goal))) or read_members(survivor.rule):
        return None
    # A value that one call drew is plainly that call's. Any other change needs a second call.
    if len(moved) < 2 and not survivor.rule.generates:
        return None
    rule = survivor.rule
    # What follows a change to one state need not follow a change to another.
    if state := next((name for name in causes if _is_state(name, moved)), None):
        values = dict.fromkeys(sample.scope.members[state] for sample in moved)
        causes, rule = (state,), Case(Sent((state,)), tuple((value, rule) for value in values))
    return Survivor("case", Case(Changes(causes), ((True, rule), (False, Before(goal.pointer)))))


def _is_state(member: str, samples: Sequence[Sample]) -> bool:
    values = [sample.scope.members[member] for sample in samples]
    is_named = not words.STATE_WORDS.isdisjoint(words.words(member))
    return all(type(value) is bool or (is_named and is_key(value)) for value in values)


# The kind of entity


def _by_kind(goal: Goal) -> Survivor | None:
    """A field that only entities of some kinds have, where a member says which kind a call makes."""
    having = [sample for sample in goal.samples if sample.target is not ABSENT]
    if goal.place is not Place.CREATED or not goal.is_field or _is_sent(goal) or len(having) in (0, len(goal.samples)):
        return None
    if not (own := best(goal.among(having))):
        return None
    for member in goal.scope.members:
        cases = tuple((kind, own.rule if has else Constant(ABSENT)) for kind, has in _kinds(goal, member).items())
        if cases and predicts_all(goal, rule := Case(Sent((member,)), cases)):
            return Survivor("case", rule)
    return None


def _kinds(goal: Goal, member: str) -> dict[Json, bool]:
    """Whether the entities with each value of a member have a field. Values must repeat, and always agree."""
    held = islice(goal.subject.history.before(0).entities(goal.scope.type), _MOST_ROWS)
    rows = [*(entity.fields for entity in held), *(sample.scope.fields for sample in goal.samples)]
    pairs = [(row[member], goal.name in row) for row in rows if is_key(row.get(member))]
    return dict(pairs) if len(set(pairs)) == len(dict(pairs)) < len(pairs) - 1 else {}


# What is left


def _at_last(goal: Goal) -> Survivor | None:
    """Everything again, with unknown parts allowed. A value that the call sent is never one of them."""
    if not goal.assumes:
        return None
    if not _is_sent(goal):
        return _in_all(goal) or _by_member(goal) or _unknown(goal)
    return _as_sent(goal) or _as_held_or_ignored(goal) or _as_recorded(goal) or _unknown_unless_sent(goal)


def _unknown_unless_sent(goal: Goal) -> Survivor | None:
    return None if any(equal(goal.sent(sample), sample.target) for sample in goal.samples) else _unknown(goal)


def _unknown(goal: Goal) -> Survivor:
    """What the likeliest call suggests is plausible. Calls like those that left the place alone still do."""
    shown = [sample for sample in goal.samples if goal.moved(sample)] or goal.samples
    guess = best(evolve(goal, assumes=False).among(shown[-1:]), _plain(goal))
    examples = [sample.target for sample in shown]
    rule: Rule = assumed(examples, goal.pointer if _updates(goal) and not _is_settled(examples) else None)
    if guess and not is_empty(shown[-1].target) and any(part.generates for part in guess.rule.walk()):
        rule = Assumed(guess.rule)
        # One call that drew a value and one that did not leave it open when a call does.
        if len(shown) < 2:
            return Survivor("unknown", rule)
    if _updates(goal) and (harmless := _harmless(goal)):
        rule = Case(ChangesOnly(harmless), ((True, Before(goal.pointer)), (False, rule)))
    return Survivor("unknown", rule)


def _is_settled(examples: Sequence[Json]) -> bool:
    """Whether several calls left one value, which is then likelier than the held one."""
    return len(examples) > 1 and all(equal(example, examples[0]) for example in examples)


def _harmless(goal: Goal) -> frozenset[str]:
    """The members that were changed only by calls which left the place alone."""
    # A place that already held what other calls left there shows nothing by staying so.
    left = [sample.target for sample in goal.samples if goal.moved(sample)]
    telling = (sample for sample in goal.samples if goal.moved(sample) or sample.target not in left)
    changed = [(goal.moved(sample), changed_members(sample.scope)) for sample in telling]
    harmless = {name for moved, names in changed if not moved for name in names}
    for moved, names in changed:
        if moved and not names:
            return frozenset()
        if moved and names <= harmless:
            harmless -= names
    return frozenset(harmless)


def _in_all_plainly(goal: Goal) -> Survivor | None:
    return _in_all(goal, _plain(goal))


def _shown(goal: Goal) -> Survivor | None:
    """An answer shows what is stored rather than what was sent, where the two are alike."""
    return _in_all_plainly(goal) if goal.place is Place.ANSWER else None


def _by_member_plainly(goal: Goal) -> Survivor | None:
    return _by_member(goal, _plain(goal)) if _updates(goal) else None


@cache
def _strictly(step: Step) -> Step:
    return lambda goal: step(evolve(goal, assumes=False) if goal.assumes else goal)


_FIRST = _shown, _as_sent, _in_all_plainly, _by_member_plainly, _in_all
# What is decided by now may be what the first two of these were waiting to read.
_SECOND = _as_sent, _in_all, _as_held_or_ignored, _by_member, _when_changed, _by_kind
_STEPS: tuple[Step, ...] = (*map(_strictly, (*_FIRST, *_SECOND)), _at_last)
