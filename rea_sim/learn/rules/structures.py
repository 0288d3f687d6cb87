"""Proposers of objects and arrays. Each part is one more goal, fitted as a field is."""

from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve

from rea_sim.learn.rules.goals import Goal, Place, Source, Survivor, predicts_all
from rea_sim.learn.rules.inputs import reads
from rea_sim.learn.rules.samples import Sample, predicts, value_of
from rea_sim.learn.rules.splits import survivor_for, whole
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import Combined, Declined, Each, Overlaid, Patched, Rekeyed, aligned
from rea_sim.model.rules.sources import Before, Constant, Element, Field, Linked, Sent
from rea_sim.model.rules.transforms import Narrowed
from rea_sim.model.rules.unknowns import Assumed
from rea_sim.model.shapes import Shape, Shown
from rea_sim.values.json import ABSENT, Json, as_text, equal, is_empty, is_key
from rea_sim.values.pointers import EACH, at

_DEEPEST = 10
MOST_ELEMENTS = 24
_MOST_MEMBERS = 400

Step = str | int


def holds_in_parts(goal: Goal, rule: Rule) -> bool:
    """How an answer shows the entity is for the gate to check, and its other parts were fitted each on its own."""
    return Place.ANSWER in goal.place or predicts_all(goal, rule)


def has_unknown(rule: Rule) -> bool:
    return any(isinstance(part, Assumed) for part in rule.walk())


def part_of(goal: Goal, step: Step, source: Source, held: bool) -> Goal:
    """`source` is the sent object whose member of that name the part would be made from."""
    samples = [sample._replace(target=at(sample.target, (step,))) for sample in goal.samples]
    place = Place.ANSWER if Place.ANSWER in goal.place else Place.CHANGED if held else Place.CREATED
    member = evolve(source, pointer=(*source.pointer, step))
    return evolve(goal, place=place, pointer=(*goal.pointer, step), samples=samples, source=member)


def rules_of(goals: Mapping[str, Goal], may_leave_out: bool = False) -> dict[str, Rule] | None:
    """A rule for each part. A member that every call sent must be sent, unless `may_leave_out`."""
    rules = {}
    for name, goal in goals.items():
        if (survivor := survivor_for(goal)) is None:
            return None
        rules[name] = whole(survivor if may_leave_out else _required(survivor, goal), goal)
    return rules


def _required(survivor: Survivor, goal: Goal) -> Survivor:
    trigger = survivor.trigger
    if trigger is None or any(trigger.value(sample.scope) is ABSENT for sample in goal.samples):
        return survivor
    return evolve(survivor, otherwise=Declined(f"the capture shows no call without {trigger.describe()}"))


def _may_descend(goal: Goal) -> bool:
    """One call alone shows nothing of how an entity's objects are built, but may show the entity inside an answer."""
    if len(goal.pointer) >= _DEEPEST or (Place.FED in goal.place and type(goal.sent()) is not dict):
        return False
    if Place.ANSWER in goal.place or not goal.is_field:
        return True
    return goal.subject.repeated and (sum(map(goal.moved, goal.samples)) > 1 or _may_be_sent(goal))


def _may_be_sent(goal: Goal) -> bool:
    """One change shows how an object is built only if the call sent something to build it from."""
    return goal.place is not Place.CHANGED or any(sample.scope.members for sample in goal.samples)


# Objects


def members(goal: Goal) -> Iterator[Rule]:
    """An object that starts from another, or from nothing, with a rule for each member in which it differs."""
    if not goal.all_are(dict) or not _may_descend(goal):
        return
    for base, source in _bases(goal):
        given = [found if type(found := value_of(base, each.scope)) is dict else {} for each in goal.samples]
        pairs = list(zip(given, goal.targets, strict=True))
        names = dict.fromkeys(n for old, new in pairs for n in (*new, *old) if not equal(at(old, (n,)), at(new, (n,))))
        if len(names) > _MOST_MEMBERS or not _may_start_from(goal, base, pairs, list(names)):
            continue
        held = any(isinstance(part, Before) for part in base.walk())
        if isinstance(base, Before):  # What was sent as held is stored as sent.
            names |= dict.fromkeys(n for each in goal.samples for n in _object(source, each) if n in each.target)
        goals = {name: part_of(goal, name, source, held) for name in names}
        rules = rules_of(goals, Place.ANSWER in goal.place or (held and _keeps_some(goal, source)))
        if rules is not None and not _names_an_unknown_object(goal, rules):
            yield _overlaid(goal, base, rules)


def _object(rule: Rule, sample: Sample) -> dict[str, Json]:
    return found if type(found := value_of(rule, sample.scope)) is dict else {}


def _bases(goal: Goal) -> Iterator[tuple[Rule, Source]]:
    """What the object may start from, each with the sent object that its members are looked for in."""
    sends = any(type(goal.sent(sample)) is dict for sample in goal.samples)
    source = goal.source if sends else evolve(goal.source, pointer=())
    holds = all(type(goal.held(sample)) is dict for sample in goal.samples)
    if Place.ANSWER in goal.place:
        yield from ((base, source) for base in _projections(goal))
    if sends or Place.ANSWER in goal.place:
        yield source, source
    if sends and holds:
        yield Combined(Before(goal.pointer), "merged with", source), source
    if holds:
        yield Before(goal.pointer), source
    for rule, value in goal.atoms if goal.is_field else ():
        if isinstance(rule, Linked) and rule.pointer == goal.pointer and type(value) is dict:
            yield rule, source
    if not holds or goal.place is not Place.CHANGED:
        yield Constant({}), source


def _projections(goal: Goal) -> Iterator[Rule]:
    """The entity or a parent, if the object shows mostly its fields, and more of them than the call sent."""
    names = frozenset(name for target in goal.targets for name in target)
    scope, identity = goal.scope, goal.subject.id_field

    def alike(fields: dict[str, Json]) -> frozenset[str]:
        found = frozenset(name for name, value in goal.target.items() if equal(fields.get(name, ABSENT), value))
        return found if len(found) > 1 and 2 * len(found) > len(goal.target) else frozenset()

    shown = frozenset(name for name in names if all(_shows_field(each, name) for each in goal.samples))
    unsent = (name for each in goal.samples for name in each.target if name not in each.scope.members)
    if alike(scope.fields) and any(name in shown and name != identity for name in unsent):
        yield Shown(Shape(shown, frozenset(name for name in shown if all(name in each for each in goal.targets))))
    for link, parent in goal.parents():
        if alike(parent.fields):
            yield Narrowed(Linked(link, ()), dict.fromkeys(sorted(names)))


def _shows_field(sample: Sample, name: str) -> bool:
    return name not in sample.target or equal(sample.target[name], sample.scope.fields.get(name, ABSENT))


def _may_start_from(goal: Goal, base: Rule, pairs: Sequence[tuple[Json, Json]], differing: Sequence[str]) -> bool:
    """Starting from a sent object takes members that no call sent, so all that were sent must have been kept."""
    if isinstance(base, Constant | Before | Shown | Narrowed):
        return True
    if not any(old for old, _ in pairs) or any(old.keys() - new.keys() for old, new in pairs):
        return False
    if Place.ANSWER in goal.place:
        return any(equal(value, new[name]) for old, new in pairs for name, value in old.items())
    return not any(name in old for old, _ in pairs for name in differing)


def _keeps_some(goal: Goal, source: Source) -> bool:
    """Whether a member that a call left out of the object was seen to keep its value."""
    return any(
        name not in _object(source, each) and not is_empty(value) and equal(value, each.target.get(name, ABSENT))
        for each in goal.samples
        for name, value in goal.held(each).items()
    )


def _names_an_unknown_object(goal: Goal, rules: Mapping[str, Rule]) -> bool:
    """Where the names are data, or it is another entity that no rule finds, what calls agree on is no constant."""
    if any(map(has_unknown, rules.values())) and not set(goal.target).intersection(*goal.targets):
        return True
    key = rules.get(goal.subject.id_field) or rules.get("id")
    own = key is None or isinstance(key, Constant) or any(part.generates for part in key.walk())
    return not own and goal.is_field and any(map(has_unknown, rules.values()))


def _overlaid(goal: Goal, base: Rule, rules: Mapping[str, Rule]) -> Rule:
    if not isinstance(base, Constant):
        return Overlaid(base, tuple(rules.items())) if rules else base
    places = tuple(((name,), rule) for name, rule in rules.items() if not isinstance(rule, Constant))
    kept = {name: None if (name,) in dict(places) else value for name, value in goal.target.items()}
    return Patched(kept, places) if places else Constant(goal.target)


def rekeyed(goal: Goal) -> Iterator[Rule]:
    """An object with a member that is named after the entity, as in a list of who may read it."""
    for rule, value in goal.atoms if type(goal.target) is dict else ():
        if isinstance(rule, Field | Sent) and is_key(value) and as_text(value) in goal.target:
            yield Rekeyed(goal.target, as_text(value), rule)


# Arrays


def each_element(goal: Goal) -> Iterator[Rule]:
    """An array with one element for each of those in an array that the call sent."""
    if not goal.all_are(list) or not goal.subject.repeated or len(goal.pointer) >= _DEEPEST:
        return
    arrays = [rule for rule, value in goal.arguments if type(value) is list and isinstance(rule, Sent | Element)]
    if goal.place & (Place.SENT | Place.FED):
        arrays = [rule for rule in arrays if reads(rule, goal.source)]
    for source in sorted(arrays, key=lambda rule: not goal.is_named_like(rule)):
        if rule := _each(goal, source):
            yield rule


def _each(goal: Goal, source: Source) -> Rule | None:
    unordered, samples = goal.pointer[:1] and goal.pointer[0] in goal.subject.volatile, []
    for sample in goal.samples:
        elements = source.value(sample.scope)
        if type(elements) is not list or len(elements) != len(sample.target):
            return None
        places = aligned(elements, sample.target)
        unordered = unordered or places != sorted(places)
        samples += [at_element(sample, found, n, sample.target[places[n]]) for n, found in enumerate(elements)]
    named = goal.is_named_like(source)
    rule = element_rule(goal, samples) if len(samples) > 1 or (samples and named) else None
    if rule and any(isinstance(part, Element) for part in rule.walk()):
        return Each(source, rule, bool(unordered))
    return None


def at_element(sample: Sample, element: Json, position: int, target: Json, held: Json = ABSENT) -> Sample:
    """A call as the rule for one element sees it."""
    before = held if type(held) is dict else {}
    return sample._replace(scope=evolve(sample.scope, element=element, position=position, before=before), target=target)


def element_rule(goal: Goal, samples: Sequence[Sample]) -> Rule | None:
    """An element is made from the sent one before it is taken for a constant."""
    place = Place.ANSWER if Place.ANSWER in goal.place else Place.CREATED
    inner = evolve(
        goal, place=place, pointer=(*goal.pointer, EACH), samples=samples[:MOST_ELEMENTS], source=Element(())
    )
    if all(predicts(Element(()), sample) for sample in inner.samples):
        return Element(())
    if inner.all_are(dict):
        return next((rule for rule in members(inner) if holds_in_parts(inner, rule)), None)
    rules = rules_of({"": inner})
    return (rules and rules[""]) or None


def by_position(goal: Goal) -> Iterator[Rule]:
    """An array of one length in every call. One that the calls send may have another, so this is not for those."""
    if not goal.all_are(list) or len(set(map(len, goal.targets))) > 1 or not _may_descend(goal):
        return
    if goal.subject.bulk and Place.ANSWER in goal.place and len(goal.target) == len(goal.scope.page.entities):
        return
    if len(goal.target) > MOST_ELEMENTS:
        yield Constant(goal.target)
        return
    held = all(type(old := goal.held(each)) is list and len(old) == len(goal.target) for each in goal.samples)
    goals = {str(index): part_of(goal, index, goal.source, False) for index in range(len(goal.target))}
    rules = None if held or goal.place is Place.CHANGED else rules_of(goals)
    # Where an element is not known, neither is their number.
    if rules is not None and (Place.ANSWER in goal.place or not any(map(has_unknown, rules.values()))):
        places = tuple(((int(index),), rule) for index, rule in rules.items() if not isinstance(rule, Constant))
        kept = [None if (index,) in dict(places) else value for index, value in enumerate(goal.target)]
        yield Patched(kept, places) if places else Constant(goal.target)
