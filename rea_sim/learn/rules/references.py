"""Proposers for members that name other entities, and for the fields that hold what they name."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from rea_sim.learn.rules.goals import Atom, Goal, Place
from rea_sim.learn.rules.samples import Sample, predicts
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import Combined, Each
from rea_sim.model.rules.lookups import Arranged, Embedded, Known, Resolved
from rea_sim.model.rules.sources import Before, Element, Field, PathValue, Sent
from rea_sim.model.rules.transforms import Transform
from rea_sim.model.state import Entity
from rea_sim.values import words
from rea_sim.values.json import Json, Object, as_text, equal, is_key
from rea_sim.values.pointers import leaves, walk

Lookup = Callable[[str, Rule], Rule]
"""From the member by which an object is named, and the rule that gives its value, the rule that finds the object."""


def reference(goal: Goal) -> Iterator[Rule]:
    """One call is evidence here: it sent a key, and the field then held a whole entity that it had not sent."""
    embedding = goal.subject.embeddings.get(goal.name)
    lead = next((each for each in goal.samples if _objects(each.target) or _objects(goal.held(each))), None)
    if lead is None or not goal.is_field:
        return
    shown = [*_objects(lead.target), *_objects(goal.held(lead))]
    if embedding:
        yield from (Arranged(embedding, rule) for rule in _uses(goal, lead, shown, partial(Embedded, embedding)))
    if _may_hold_known_objects(goal, lead):
        known = cache(partial(goal.subject.known, goal.name, shown[0]))
        yield from _uses(goal, lead, shown, lambda by, operand: Known(known(by), by, operand))


def _uses(goal: Goal, lead: Sample, shown: list[Object], lookup: Lookup) -> Iterator[Rule]:
    for named in _named(goal, lead, shown, lookup):
        yield named
        yield from (Combined(Before(goal.pointer), operator, named) for operator in ("joined with", "without"))
        yield Transform("null-if-empty", named)


def _only_wraps(goal: Goal) -> bool:
    """Whether each object is the text that its call sent, with the same members around it whatever that was."""
    sent = [sample for sample in goal.samples if type(sample.target) is dict and type(goal.sent(sample)) is str]
    rests = {as_text({name: v for name, v in each.target.items() if v != goal.sent(each)}) for each in sent}
    return len(rests) == 1 and len({goal.sent(each) for each in sent}) > 1


def _may_hold_known_objects(goal: Goal, lead: Sample) -> bool:
    """Not if it is the same in every call, nor if the calls send its content rather than a name for it."""
    if _only_wraps(goal):
        return False
    if goal.is_steady and (goal.place is Place.CREATED or (goal.place is Place.CHANGED and len(goal.samples) > 1)):
        return False
    sent = (found for sample in goal.samples for found in _objects(sample.scope.members.get(goal.name)))
    contents = any(len(found) > 1 and not all(map(words.is_key_name, found)) for found in sent)
    # A call that sends several of an object's values is making it.
    texts = {value for _, value in leaves(lead.scope.members) if type(value) is str and not value.isdigit()}
    new = (found for found in _objects(lead.target) if found not in _objects(goal.held(lead)))
    contents |= any(len(texts.intersection(v for _, v in leaves(found) if type(v) is str)) > 1 for found in new)
    return not contents and any(len(found) > 1 for found in _objects(lead.target))


def holds_the_same_entities(goal: Goal, rule: Rule) -> bool:
    """The survey's copies may be out of date, so only which entities they are is compared. The gate checks the rest."""
    embedding = goal.subject.embeddings.get(goal.name) if goal.is_field else None
    key = embedding.link.field if embedding else ""

    def same(left: Json, right: Json) -> bool:
        return equal(_keys(left, key), _keys(right, key)) if key else equal(left, right)

    return all(predicts(rule, sample, same) for sample in goal.samples)


def _objects(value: Json) -> list[Object]:
    return [found for found in (value if type(value) is list else [value]) if type(found) is dict and found]


def _keys(value: Json, key: str) -> Json:
    if type(value) is list:
        return [_keys(element, key) for element in value]
    return value.get(key) if type(value) is dict else value


def _named(goal: Goal, lead: Sample, shown: list[Object], lookup: Lookup) -> Iterator[Rule]:
    def members(value: Json) -> list[str]:
        held = ((name, each) for copy in shown for name, each in copy.items() if is_key(each) and is_key(value))
        names = dict.fromkeys(name for name, each in held if as_text(each) == as_text(value))
        return sorted(names, key=lambda name: not words.is_key_name(name))

    # Two members may send equal ids by chance, so the one that is named after the field goes first.
    for pointer, value in sorted(walk(lead.scope.members), key=lambda found: not goal.is_named_like(Sent(found[0]))):
        if not pointer or any(isinstance(step, int) for step in pointer):
            continue
        # Nor does a member that is named after another field give this one, on the word of one value.
        if goal.is_steady and words.referent(str(pointer[0])) in lead.scope.fields.keys() - {goal.name}:
            continue
        if type(value) is list and value:
            for inner, key in walk(value[0]):
                yield from (Each(Sent(pointer), lookup(by, Element(inner))) for by in members(key))
        else:
            yield from (lookup(by, Sent(pointer)) for by in members(value))
    own = as_text(lead.scope.before.get(goal.subject.id_field))
    for index, value in enumerate(lead.scope.values):
        yield from (lookup(by, PathValue(index)) for by in members(value) if value != own)


def resolved(goal: Goal) -> Iterator[Rule]:
    """The key of the entity that the call names by other fields."""
    scope = goal.scope
    keys = [(rule, value) for rule, value in goal.atoms if isinstance(rule, Field | Sent) and type(value) is str]
    for link in goal.subject.links if goal.is_field else ():
        if link.pointer == goal.pointer:
            for parent in link.named(scope.state, goal.target, scope.collection)[:1]:
                if naming := _naming_rules(parent, link.field, keys):
                    yield Resolved(link, tuple(naming.items()))


def _naming_rules(parent: Entity, key: str, atoms: Sequence[Atom]) -> dict[str, Rule]:
    """For each text of a parent that the call or the entity repeats, a rule that gives it."""
    found = {name: rule for name, held in parent.fields.items() for rule, value in atoms if value and held == value}
    found.pop(key, None)
    return {name: rule for name, rule in found.items() if words.is_key_name(name)} or found
