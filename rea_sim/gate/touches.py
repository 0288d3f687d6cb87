"""Touches: what a modelled write did to each entity or document, which is what later reads are to check."""

from collections.abc import Iterator

from rea_sim.engine.behaviour import Addressed, Outcome
from rea_sim.engine.draft import changed_fields
from rea_sim.events.findings import Touch
from rea_sim.events.subjects import DocumentAt, EntityAt
from rea_sim.gate.checks import Run
from rea_sim.gate.values import RecordedValues
from rea_sim.learn.observe.observations import Observation
from rea_sim.model.addresses import ByValue
from rea_sim.model.plans import DocumentPlan, EntityPlan, Plan
from rea_sim.model.state import Entity
from rea_sim.values import paths
from rea_sim.values.json import Json, Object
from rea_sim.values.pointers import at, replace_at
from rea_sim.values.unknown import Unknown

_CALLS_COMPARED = 16


def touches(run: Run, outcome: Outcome, values: RecordedValues) -> Iterator[Touch]:
    assert outcome.draft is not None
    store, own = run.world.store, {each.key: each for each in outcome.addressed}
    for key, after in outcome.draft.changes.items():
        if (before := store.entity(key)) or after:
            yield _of_entity(run, before, after, own.get(key), values.by_key.get(key))
    if (addressed := own.get(None)) and isinstance(plan := addressed.plan, DocumentPlan):
        yield _of_document(plan, addressed.members, store.document(plan.path), outcome.draft.documents[plan.path])


def _of_entity(
    run: Run, before: Entity | None, after: Entity | None, own: Addressed | None, found: Observation | None
) -> Touch:
    """`own` is None for an entity that only a side effect changed."""
    entity = after or before
    assert entity is not None
    subject, kind = EntityAt(*entity.key), "delete" if not after else "update" if before else "create"
    changed = _changed(before.fields if before else {}, after.fields) if after else frozenset()
    known = changed - run.model.types[entity.type].volatile
    if own is None:
        return Touch(subject, kind, changed, changed, telling=known, added=changed, primary=False, entity=entity.fields)
    texts = {value for value in own.members.values() if type(value) is str and value}
    copied = {name for name in changed if type(value := entity.fields.get(name)) is str and value in texts}
    sent = frozenset(own.members.keys() & entity.fields.keys() | copied)
    drawn = _drawn(own.plan) & changed
    return Touch(
        subject,
        kind,
        fields=changed | sent,
        changed=changed,
        sent=sent,
        telling=_telling(own.plan, known, entity.fields),
        added=frozenset(each.field for each in own.plan.assignments if each.label == "increment"),
        guessed=drawn.difference(found.after or ()) if found else drawn,
        answered=frozenset(found.answered[1] if found and found.answered else ()),
        learned_from=found.shown_by if found and not _is_predicted(run, own.plan, found, changed) else None,
        members=own.members,
        entity=entity.fields,
        before=before,
    )


def _drawn(plan: Plan) -> frozenset[str]:
    return frozenset(each.field for each in plan.assignments if any(rule.generates for rule in each.rules()))


def _telling(plan: Plan, changed: frozenset[str], fields: Object) -> frozenset[str]:
    """Beside an unknown change, a stamp or a counter shows only that something happened, and not what."""
    unknown = {name for name in changed if type(fields.get(name)) is Unknown}
    counters = {each.field for each in plan.assignments if each.label in ("increment", "stamp")}
    return changed - unknown - _drawn(plan) - counters if unknown else changed


def _is_predicted(run: Run, plan: Plan, found: Observation, changed: frozenset[str]) -> bool:
    """Whether the plan would have this effect with the call left out: another call, or entity, shows it as well."""
    if isinstance(plan, EntityPlan) and isinstance(plan.address, ByValue):
        return True
    others = (other for other in run.survey.by_target[found.target][:_CALLS_COMPARED] if other is not found)
    if isinstance(plan, EntityPlan) and (tied := plan.tied) is not None:
        others = (other for other in others if paths.same_values(other.call.values, tied))
    sent = changed & found.members.keys()
    return any(other.after is not None and (not sent or not sent.isdisjoint(other.members)) for other in others)


def _of_document(plan: DocumentPlan, members: Object, before: Json, after: Json) -> Touch:
    def named(names: Object | frozenset[str]) -> frozenset[str]:
        return frozenset("/".join((*map(str, plan.pointer), name)) for name in names)

    old, new = at(before, plan.pointer), at(after, plan.pointer)
    new = new if type(new) is dict else old
    changed = _changed(old, new)
    return Touch(
        DocumentAt(plan.path),
        "create" if plan.replaces and not plan.pointer else "update",
        fields=named({**old, **new}) if plan.replaces else named(members) | named(changed),
        changed=named(changed),
        sent=named(members),
        telling=named(_telling(plan, changed, new)),
        members=replace_at(before, plan.pointer, members),
        entity=members,
    )


def _changed(before: Object, after: Object) -> frozenset[str]:
    """The fields that have another value, or are gone."""
    return frozenset(changed_fields(before, after).keys() | (before.keys() - after.keys()))
