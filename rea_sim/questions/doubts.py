"""The questions that a capture leaves open."""

from collections.abc import Iterator, Mapping

from attrs import evolve

from rea_sim.model.claims import FieldClaim
from rea_sim.model.domains import FORMS, PLAIN_KEY
from rea_sim.model.plans import Plan
from rea_sim.model.rules.unknowns import Assumed
from rea_sim.model.state import ASIDE, shown_name
from rea_sim.projections.verdicts import Verdict
from rea_sim.questions.fresh import Fresh
from rea_sim.questions.question import Doubt, Question
from rea_sim.questions.repertoire import Repertoire, WriteExample
from rea_sim.questions.witnesses import times_read_back
from rea_sim.values import tokens, words
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import ABSENT, Json, as_text, equal, is_key, kind
from rea_sim.values.pointers import at

_DOUBTS = {
    "no-call": Doubt.SUCCESS,
    "body-unusable": Doubt.BODY,
    "unknown-clock": Doubt.TIMES,
    "no-state-target": Doubt.TARGET,
    "no-observation": Doubt.EFFECT,
    "unconfirmed": Doubt.EFFECT,
    "incomplete-entities": Doubt.EFFECT,
    "unexplained-change": Doubt.RULE,
    "contradicted": Doubt.RULE,
    "side-effect": Doubt.RULE,
}
_ENOUGH = 3
"""No plan needs more calls than this, each of them read back, so further ones would teach nothing."""
_ENOUGH_FOR_A_FIELD = 2
_MOST_FIELDS = 12
_FORMLESS = "neither here nor there"
_OTHER_KIND: Mapping[str, Json] = {"string": 7, "number": "seven", "boolean": "maybe", "array": "x", "object": "x"}


def withholding(repertoire: Repertoire, verdict: Verdict) -> Question:
    """The question that keeps a write from being served."""
    assert verdict.reason is not None
    tool, doubt = repertoire.tools[verdict.tool], _DOUBTS[verdict.reason]
    if doubt is Doubt.EFFECT and tool.name not in (*repertoire.types, *repertoire.documents):
        doubt = Doubt.TARGET
    witness = verdict.ordinal if verdict.ordinal not in tool.ordinals else None
    question = Question(tool.name, doubt, fields=_unknown_fields(verdict.plan), witness=witness)
    if doubt is Doubt.BODY:
        kinds = [repertoire.outcomes[ordinal].request.kind for ordinal in repertoire.successes(tool)]
        return evolve(question, recordable="missing" in kinds or kinds == ["json"])
    if doubt in (Doubt.SUCCESS, Doubt.TIMES):
        return question
    enough = _ENOUGH_FOR_A_FIELD if doubt is Doubt.RULE and question.fields else _ENOUGH
    return evolve(question, recordable=times_read_back(repertoire, tool) < enough)


def _unknown_fields(plan: Plan | None) -> tuple[str, ...]:
    if plan is None:
        return ()
    unexplained = (each.field for each in plan.assignments if any(isinstance(rule, Assumed) for rule in each.rules()))
    contradicted = (str(claim.pointer[0]) for claim in plan.demoted if isinstance(claim, FieldClaim) and claim.pointer)
    return tuple(dict.fromkeys(map(shown_name, (*unexplained, *contradicted))))


def untried(repertoire: Repertoire, tool: str) -> Iterator[Question]:
    """The kinds of call that the capture never made of a write, the likeliest to be made of the simulator first."""
    if not (examples := repertoire.writes.get(tool)):
        return
    example = max(examples, key=lambda each: len(each.own_members))
    bodies = [at(call.body, example.holder or ()) for call in repertoire.calls_of(tool)]
    sent = [body for body in bodies if type(body) is dict]
    if example.effect != "delete":
        yield from _of_members(repertoire, example, sent)
        if example.type not in repertoire.schemaless:
            yield from _of_siblings(repertoire, example, sent)
            yield from _of_fields(repertoire, example)
        yield from _of_declared(repertoire, example, sent)
    refused = len(repertoire.successes(repertoire.tools[tool])) < len(bodies)
    if example.effect != "create" and not refused:
        yield Question(tool, Doubt.MISSING_TARGET)
    if example.effect == "update" and example.address.segment and len({each.key for each in examples}) == len(examples):
        yield Question(tool, Doubt.REPEAT)
    if example.effect == "update" and not refused and _sends_a_version(example):
        yield Question(tool, Doubt.STALE)
    children = dict.fromkeys(link.child for link in repertoire.links if link.parent == example.type)
    for child in children if example.effect == "delete" and not refused else ():
        if any(repertoire.examples(child, "create")):
            yield Question(tool, Doubt.REFERENCED, child)


def _of_members(repertoire: Repertoire, example: WriteExample, sent: list[dict[str, Json]]) -> Iterator[Question]:
    tool, fresh = example.call.tool.name, Fresh(repertoire)
    references = {link.pointer[0] for link in repertoire.links if link.child == example.type and link.field}
    for name, value in example.own_members.items():
        if example.effect == "update" and name == repertoire.id_fields[example.type] and not example.successor:
            continue  # With another key there, the call might write another entity.
        values = [body.get(name, ABSENT) for body in sent]
        if ABSENT not in values:
            yield Question(tool, Doubt.LEFT_OUT, name)
        # An entity whose key is blank, or of another type, could not be named again to remove it.
        is_key_member = name == repertoire.id_fields[example.type]
        if (
            not is_key_member
            and len({kind(each) for each in values if each is not ABSENT and each is not None}) == 1
            and value is not None
        ):
            yield Question(tool, Doubt.WRONG_TYPE, name, _OTHER_KIND[kind(value)])
        if _share_a_form(name, [each for each in values if each and type(each) is str]):
            yield Question(tool, Doubt.MALFORMED, name, _FORMLESS)
        if fresh.is_label(example.type, name, value):
            texts = [each for each in values if type(each) is str]
            yield from [Question(tool, Doubt.BLANK, name, "")] * ("" not in texts and not is_key_member)
            yield from [Question(tool, Doubt.DUPLICATE, name)] * (len(set(texts)) == len(texts))
        elif is_key(value) and (name in references or fresh.refers(example.type, name)):
            missing = fresh.key(as_text(value))
            yield Question(tool, Doubt.MISSING_REFERENCE, name, int(missing) if type(value) is int else missing)


def _share_a_form(name: str, texts: list[str]) -> bool:
    """Whether they are all dates, addresses or the like; or all words that say a state, or keys."""
    forms = [form for form in FORMS.values() if form.name != "a UUID"] + [PLAIN_KEY] * words.takes_a_word(name)
    return bool(texts) and any(all(map(form.holds, texts)) for form in forms)


def _of_siblings(repertoire: Repertoire, example: WriteExample, sent: list[dict[str, Json]]) -> Iterator[Question]:
    """The members that the type's other plain writes sent, but for its key and its version."""
    if not _is_plain(example):
        return
    others = (each for effect in ("create", "update") for each in repertoire.examples(example.type, effect))
    offered = {n: v for each in filter(_is_plain, others) for n, v in each.own_members.items() if not _is_held(each, n)}
    for name, value in offered.items():
        if name != repertoire.id_fields[example.type] and not any(name in body for body in sent):
            yield Question(example.call.tool.name, Doubt.SIBLING, name, value)


def _is_plain(example: WriteExample) -> bool:
    """Whether it sets fields of one entity, and is no action or batch."""
    return example.holder is not None and not example.address.segment and not example.address.each


def _is_held(example: WriteExample, name: str) -> bool:
    return example.before is not None and equal(example.before.fields.get(name, ABSENT), example.members[name])


def _of_fields(repertoire: Repertoire, example: WriteExample) -> Iterator[Question]:
    """The fields that no write sent, and that a user seems to have set."""
    held = repertoire.held[example.type]
    if not _is_plain(example) or not held:
        return
    writes = (each for effect in ("create", "update") for each in repertoire.examples(example.type, effect))
    taken = {repertoire.id_fields[example.type], *(name for each in writes for name in each.members)}
    # An action may move a flag that a body can set too.
    taken |= {name for name in repertoire.moving[example.type] if type(held[0].fields.get(name)) is not bool}
    names = dict.fromkeys(name for entity in held for name in entity.fields if name not in taken and name[:1] != ASIDE)
    values = ((name, _setting(name, [entity.fields.get(name) for entity in held])) for name in names)
    found = (Question(example.call.tool.name, Doubt.FIELD, name, value) for name, value in values if value)
    yield from sorted(found, key=lambda question: question.value is not True)[:_MOST_FIELDS]


def _setting(name: str, held: list[Json]) -> Json:
    """A value of a field, if it is a plain one that entities differ in, and that some share or do without."""
    filled, texts = [value for value in held if value], set(map(as_text, held))
    if not filled or not words.COUNTER_WORDS.isdisjoint(words.words(name)) or not 1 < len(texts) < len(held):
        return None
    return None if type(filled[0]) in (dict, list) or tokens.is_opaque(filled[0]) else filled[0]


def _of_declared(repertoire: Repertoire, example: WriteExample, sent: list[dict[str, Json]]) -> Iterator[Question]:
    """Members that no call sent, and words of an enum that none did."""
    tool = example.call.tool.name
    declared = repertoire.declared[tool].members if tool in repertoire.declared and example.holder is not None else ()
    for member in (
        each for each in declared if each.name not in (repertoire.id_fields[example.type], *(example.holder or ()))
    ):
        recorded = [body[member.name] for body in sent if member.name in body]
        held = (entity.fields.get(member.name) for entity in repertoire.held[example.type])
        values = [value for value in (*member.samples, *held) if value not in (*recorded, *member.default, None, "")]
        if member.enum or not recorded:
            for value in [value for value in values if value in member.enum][:_ENOUGH] or values[:1]:
                yield Question(tool, Doubt.DECLARED, member.name, value)


def _sends_a_version(example: WriteExample) -> bool:
    held = example.before.fields if example.before else {}
    echoed = (value for name, value in example.own_members.items() if equal(held.get(name, ABSENT), value))
    return any(timestamp(value) or (type(value) is str and len(value) >= 16 and " " not in value) for value in echoed)
