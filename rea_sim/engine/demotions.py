"""What a plan's demoted claims do to a write: they leave places unknown, and decline some calls."""

from collections.abc import Iterable, Sequence

from rea_sim.engine.draft import Draft
from rea_sim.engine.settling import settle
from rea_sim.errors import Refused
from rea_sim.model.bodies import BodyForm, quoted
from rea_sim.model.claims import (
    AcceptanceClaim,
    AnswerClaim,
    Claim,
    FieldClaim,
    MemberClaim,
    NeighbourClaim,
    ReadClaim,
    RefusalClaim,
    call_key,
)
from rea_sim.model.generators import Draws
from rea_sim.model.model import Model
from rea_sim.model.queries.syntax import arguments
from rea_sim.model.rules.base import Scope
from rea_sim.model.rules.unknowns import Fresh
from rea_sim.model.state import Entity
from rea_sim.model.tools import Answer, Call
from rea_sim.values import tokens
from rea_sim.values.json import ABSENT, Json, Object, equal
from rea_sim.values.knowledge import plausible, unknown
from rea_sim.values.pointers import EACH, Pointer, at
from rea_sim.values.unknown import Cause, Unknown


def doubted(value: Json, pointer: Pointer, cause: Cause, draws: Draws, example: Json, seen: Json = ABSENT) -> Json:
    """`value`, unknown at a pointer. A token there is replaced by a new one, since the real one would be."""
    if not pointer:
        held = plausible(value)
        if seen is not ABSENT:
            return unknown(cause, seen)
        if tokens.is_opaque(example):
            return unknown(cause, Fresh(example).value(Scope({}, draws=draws)))
        return unknown(cause, example if held is ABSENT else held)
    step, rest = pointer[0], pointer[1:]
    if type(value) is list and step == EACH:
        return [doubted(each, rest, cause, draws, example, at(seen, (index,))) for index, each in enumerate(value)]
    if type(value) is dict:
        if type(step) is not str or (rest and step not in value):
            return value
        return {**value, step: doubted(value.get(step, ABSENT), rest, cause, draws, example, at(seen, (step,)))}
    return value if type(value) is Unknown else unknown(cause, value if seen is ABSENT else seen)


def unsettled_answer(claim: ReadClaim, call: Call, body: Json, draws: Draws) -> Json:
    """A read's answer after a write that breaks a claim about it. Raises Refused if its rows are in doubt."""
    if claim.pointer:
        return doubted(body, claim.pointer, Cause.SIDE_EFFECT, draws, ABSENT)
    if {".".join(name) for name in arguments(call.query, call.body)}.issuperset(claim.filters):
        raise Refused(f"no rule gives what {' and '.join(claim.filters)} selects after the writes made so far")
    return body


def own_places(
    claims: Iterable[Claim], kind: type[FieldClaim | AnswerClaim], value: Json, draws: Draws, seen: Json
) -> Json:
    """A written entity, a written document or an answer, unknown wherever a claim of one kind is demoted."""
    for claim in claims:
        if isinstance(claim, kind):
            value = doubted(value, claim.pointer, Cause.CONTRADICTED, draws, claim.example, seen)
    return value


def unsettle_neighbours(
    model: Model, draft: Draft, claims: Iterable[Claim], draws: Draws, versions: Sequence[Entity]
) -> None:
    """`versions` holds the written entity, as it was and as it is."""
    for claim in claims:
        for key in _neighbours(draft, claim, versions) if isinstance(claim, NeighbourClaim) else ():
            if key != versions[0].key and (held := draft.entity(key)) and isinstance(claim, NeighbourClaim):
                fields = doubted(held.fields, claim.pointer, Cause.SIDE_EFFECT, draws, claim.example)
                if fields != held.fields:
                    settle(model, draft, draws, held, draft.replace(held, fields))


def _neighbours(draft: Draft, claim: NeighbourClaim, versions: Sequence[Entity]) -> list[tuple[str, str, str]]:
    if claim.link is None:
        return [entity.key for entity in draft.entities(claim.type)]
    follow = claim.link.parents if claim.upward else claim.link.children
    return list(dict.fromkeys(entity.key for version in versions for entity in follow(draft, version)))


def check_members(claims: Iterable[Claim], members: Object) -> None:
    for claim in claims:
        if isinstance(claim, MemberClaim) and claim.name in members:
            raise Refused(f"the capture contradicts what {quoted(claim.name)} was taken to do; leave it out")


def keep_sent_known(form: BodyForm, scope: Scope) -> None:
    """Raises Refused if a write would leave unknown the very field that the call sets, which no mode may assume."""
    for name, sent in scope.members.items():
        if type(left := scope.fields.get(name)) is Unknown and left is not (held := scope.before.get(name, ABSENT)):
            is_stored = name not in form.members or form.members[name].role == "stored"
            if is_stored and not equal(sent, plausible(held)):
                raise Refused(f"the capture does not show what becomes of a sent {quoted(name)}")


def check_outcome(claims: Iterable[Claim], call: Call, answer: Answer) -> None:
    """Raises Refused where the capture shows the application deciding otherwise whether to accept the call."""
    for claim in claims:
        if isinstance(claim, RefusalClaim) and answer.record_ordinal == claim.ordinal:
            raise Refused("the capture shows that the application does not always refuse such a call this way")
        if isinstance(claim, AcceptanceClaim) and answer.status < 400 and claim.call == call_key(call):
            raise Refused(f"the application refused this call in record {claim.ordinal}, and no rule says when it does")
