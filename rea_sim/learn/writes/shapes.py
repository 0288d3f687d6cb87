"""Which of the written entity's fields an answer shows, and in what spelling."""

from collections.abc import Sequence

from attrs import evolve

from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.rules.goals import Goal, Place, Subject, predicts_all
from rea_sim.learn.rules.receipts import readable
from rea_sim.learn.rules.splits import survivor_for, whole
from rea_sim.learn.rules.table import TABLE
from rea_sim.learn.structure.spellings import respellings
from rea_sim.learn.writes.evidence import FIRST_CALLS, Evidence, ordinals
from rea_sim.model.plans import Response
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.sources import Before, Constant, Field, Sent
from rea_sim.model.shapes import Shape, Shown
from rea_sim.values.json import Json, equal


def answer_shape(evidence: Evidence, subject: Subject, parts: Sequence[Observation]) -> Shape:
    """An answer that shows all that the type's main read always does is taken to show the entity as that read does."""
    objects = [part.answered[1] for part in parts if part.answered]
    in_order = dict.fromkeys(name for shown in objects for name in shown)
    names = frozenset(in_order)
    required = frozenset(name for name in names if all(name in shown for shown in objects))
    spelled = tuple((name, rule) for name in in_order if (rule := _spelling(evidence, subject, name, parts)))
    extraction = evidence.survey.extraction
    read = extraction.spellings.get((extraction.schema.types[evidence.type][0].tool.name, ()))
    if not read:
        return Shape(names, required, spelled)
    if _echoes(evidence, sent := subject.sendable - {subject.id_field}, parts):
        return Shape(names - sent, required - sent, spelled, echoes=True)
    always_read = read.required or set()
    optional = read.shown - always_read
    left_out = {name for p in parts if p.answered for name in evidence.scope(p).fields if name not in p.answered[1]}
    # A tombstone holds what every entity does, and none of the rest.
    like_the_read = always_read <= names and (not optional.isdisjoint(names) or optional.isdisjoint(left_out))
    if evidence.open and like_the_read and len(names) > len(spelled) + 1:
        return Shape(names, required - subject.sendable - optional, spelled, frozenset(read.omitted - names))
    if not evidence.repeated:
        return Shape(names, required, spelled)
    return Shape(names | (optional - left_out) if like_the_read else names, required - optional, spelled)


def _echoes(evidence: Evidence, sendable: frozenset[str], parts: Sequence[Observation]) -> bool:
    """Whether answers differ as their calls' members do, and so left out some field that the entity held."""
    outlines, left_out = set(), False
    for part in (part for part in parts if part.answered):
        shown = sendable.intersection(part.answered[1] if part.answered else ())
        held = sendable.intersection((*evidence.scope(part).fields, *part.read_back))
        if shown != (held | shown).intersection(part.members):
            return False
        outlines.add(shown)
        left_out |= bool(held - shown)
    return left_out and len(outlines) > 1


def _spelling(evidence: Evidence, subject: Subject, name: str, parts: Sequence[Observation]) -> Rule | None:
    """How an answer shows a field, when that is not as the field is stored."""
    shown = [(part, part.answered[1][name]) for part in parts if part.answered and name in part.answered[1]]
    stored = [(evidence.scope(part).fields.get(name, value), value) for part, value in shown]
    deleting = evidence.target.effect == "delete"
    if not evidence.is_shown(name) and evidence.target.effect != "create":
        if len(ordinals(parts)) < 2:
            return Constant(shown[0][1]) if _is_in_all_answers(evidence, name, shown[0][1]) else None
        stored = []
    elif (
        name in evidence.volatile
        or (deleting and name in evidence.relations.kept(evidence.type))
        or all(equal(*pair) for pair in stored)
    ):
        return None
    samples = [evidence.sample(part, name, value) for part, value in shown]
    decided = readable({other: None for other in samples[0].scope.fields if other != name})
    goal = Goal(
        evolve(subject, bulk=False), TABLE, Place.ANSWER, (name,), samples, Sent((name,)), decided, assumes=True
    )
    if not stored:  # What only answers show is no field, so it must come from elsewhere.
        goal = goal.among(
            each._replace(scope=evolve(each.scope, fields={n: each.scope.fields.get(n) for n in decided}))
            for each in samples
        )
    for rule in (*respellings(name, stored), Before((name,))) if stored else ():
        if predicts_all(goal, rule):
            return rule
    survivor = survivor_for(goal)
    return whole(survivor, goal) if survivor else None


def _is_in_all_answers(evidence: Evidence, name: str, value: Json) -> bool:
    """Whether several of the application's other answers to writes have a member, and all with this value."""
    writes = (found for of_type in evidence.survey.by_type.values() for found in of_type[:FIRST_CALLS])
    shown = [found.answered[1][name] for found in writes if found.answered and name in found.answered[1]]
    return len(shown) > 2 and all(equal(each, value) for each in shown)


def fields_initial_entities_lack(evidence: Evidence, response: Response, written: set[str]) -> set[str]:
    """The fields of the answer that the fullest initial entity lacks. Empty when one has them all."""
    rules = response.rule.walk() if response.rule else ()
    shape = next((rule.shape for rule in rules if isinstance(rule, Shown)), None)
    if shape is None:
        return set()
    made_up = {name for name, rule in shape.spelled if not _reads_the_field(name, rule)}
    needed = set(shape.required - written - made_up)
    initial = (entity for entity in evidence.survey.extraction.entities if entity.type == evidence.type)
    return min((needed - entity.fields.keys() for entity in initial), key=len, default=needed)


def _reads_the_field(name: str, rule: Rule) -> bool:
    return any(isinstance(part, Field | Before) and part.pointer[:1] == (name,) for part in rule.walk())
