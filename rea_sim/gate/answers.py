"""The check of a write's own answer: its status, its body, and whether the call was accepted at all."""

from collections.abc import Iterator, Sequence

from rea_sim.engine.behaviour import Outcome
from rea_sim.events.findings import STATUS, Charge, Difference, Fault, Suspect, Touch, Write
from rea_sim.events.log import Event
from rea_sim.events.subjects import DocumentAt, EntityAt
from rea_sim.gate.checks import Check, Run
from rea_sim.gate.values import RecordedValues
from rea_sim.model.claims import AcceptanceClaim, AnswerClaim, Claim, RefusalClaim, call_key
from rea_sim.model.operations import Operation
from rea_sim.model.tools import Answer
from rea_sim.projections.store import Store
from rea_sim.values.json import ABSENT, Json, differences, equal
from rea_sim.values.knowledge import unknowns
from rea_sim.values.pointers import Pointer, at, generalised, replace_at
from rea_sim.values.unknown import Cause, Unknown

_NOT_ABOUT_THE_CALL = (401, 403, 407, 408, 429)
_CALLS_COMPARED = 200


def has_recorded_form(record: Operation, answer: Answer) -> bool:
    return answer.status == record.status and record.response.kind in (answer.kind, "missing")


def own_unknowns(store: Store, outcome: Outcome) -> tuple[tuple[Pointer, ...], bool]:
    """The places that a write made unknown, and whether its answer shows one. Those that it only passes on are not."""

    def held(state: Store | object, key: Json) -> Json:
        assert outcome.draft is not None
        source = store if state is store else outcome.draft
        if key is None:
            return source.document(getattr(outcome.plan, "path", ""))
        return entity.fields if (entity := source.entity(key)) else {}

    earlier = {id(found) for each in outcome.addressed for _, found in unknowns(held(store, each.key))}

    def made(value: Json) -> list[Pointer]:
        own = (Cause.UNEXPLAINED, Cause.CONTRADICTED)
        return [pointer for pointer, found in unknowns(value) if id(found) not in earlier and found.cause in own]

    written, answered = [p for each in outcome.addressed for p in made(held(None, each.key))], made(outcome.answer.body)
    return tuple(dict.fromkeys(written or answered)), bool(answered)


def check_refusal(run: Run, record: Operation, outcome: Outcome) -> Iterator[Event]:
    """Either the application or the behaviour refused the call. Where only one did, the plan must not be so sure."""
    answer, plan = (
        outcome.answer,
        outcome.plan or run.model.plans.get(run.survey.manifest.calls[record.ordinal].tool.name),
    )
    if plan is None or answer.status == record.status or record.status >= 500 or record.status in _NOT_ABOUT_THE_CALL:
        return
    claim: Claim
    if outcome.draft is None and answer.record_ordinal is not None:
        if run.world.ledger.has_unmodelled:
            return
        claim = RefusalClaim(answer.record_ordinal)
    elif _also_succeeded(run, record):
        return
    else:
        claim = AcceptanceClaim(call_key(run.survey.manifest.calls[record.ordinal]), record.ordinal)
    check = Check(run, record, DocumentAt(record.path))
    suspect = Suspect(Write(plan.tool, plan.variant, record.ordinal), claim, Charge.REMOTE)
    check.differs(Difference(STATUS, answer.status, record.status), (suspect,))
    yield from check.events()


def _also_succeeded(run: Run, refused: Operation) -> bool:
    manifest = run.survey.manifest
    own = call_key(call := manifest.calls[refused.ordinal])
    others = (n for n in call.tool.ordinals[:_CALLS_COMPARED] if manifest.record(n).succeeded)
    return any(call_key(manifest.calls[ordinal]) == own for ordinal in others)


def check_answer(
    run: Run, record: Operation, outcome: Outcome, touched: Sequence[Touch], values: RecordedValues
) -> Iterator[Event]:
    """The copy holds the write's effects, and the ledger does not yet know of the write."""
    assert outcome.plan is not None
    answer, write = outcome.answer, Write(outcome.plan.tool, outcome.plan.variant, record.ordinal)
    own = next((touch for touch in touched if touch.primary), None)
    check = Check(run, record, own.subject if own else DocumentAt(record.path))
    if not has_recorded_form(record, answer):
        members = (check.blame.member(write, name) for each in outcome.addressed[:1] for name in each.members)
        fault = (Suspect(write, next(filter(None, members), None), Charge.UNEXPLAINED),)
        check.differs(Difference(STATUS, answer.status, record.status), fault)
    else:
        for difference in _differences(run, record, answer, values):
            check.differs(difference, _fault(check, write, touched, values, difference))
    yield from check.events()


def _differences(run: Run, record: Operation, answer: Answer, values: RecordedValues) -> Iterator[Difference]:
    if answer.state["source"] != "state" or record.response.kind not in ("json", "text"):
        return
    exemplar = run.model.records[answer.record_ordinal or 0].response if answer.record_ordinal is not None else None
    is_replayed = exemplar is not None and answer.body is exemplar.value
    response = run.model.records[record.ordinal].response if is_replayed else record.response
    types = [run.model.types[found.key[0]] for found in values.found[:1]]
    for found in map(
        Difference._make, differences(answer.body, response.text if response.kind == "text" else response.value)
    ):
        is_volatile = any(not type.volatile.isdisjoint(found.pointer) for type in types)
        if not is_volatile and type(found.expected) is not Unknown and not run.is_rough(*found[1:], values.estimated):
            yield found


def _fault(
    check: Check, write: Write, touched: Sequence[Touch], values: RecordedValues, difference: Difference
) -> Fault | None:
    """A place that shows a stored field is that field's claim, which an earlier write may own."""
    pointer, expected, recorded = difference
    for touch in touched:
        found = values.by_key.get(touch.subject) if isinstance(touch.subject, EntityAt) else None
        if not (found and found.answered and pointer[: len(place := found.answered[0])] == place != pointer):
            continue
        within = pointer[len(place) :]
        if not equal(at(touch.entity, within), expected) or not isinstance(touch.subject, EntityAt):
            break
        inner = Difference(within, expected, recorded)
        own = (Suspect(write, check.blame.own_claim(write, touch, inner), Charge.UNEXPLAINED),)
        if within[0] in touch.fields or touch.kind == "create":
            return own
        if touch.kind == "update" and (len(within) == 1 or expected is not ABSENT):
            check.taken[touch.subject] = replace_at(check.taken.get(touch.subject) or touch.entity, within, recorded)
        earlier = check.fault(touch.subject, inner)
        if earlier is None or any(each.charge is not Charge.REMOTE for each in earlier):
            return earlier
        if touch.kind == "update":
            return own
    return (Suspect(write, AnswerClaim(generalised(pointer), recorded), Charge.UNEXPLAINED),)
