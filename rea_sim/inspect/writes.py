"""Write plans and their verdicts as JSON."""

from rea_sim.inspect.names import field_name, plain
from rea_sim.model.bodies import BodyForm, Member
from rea_sim.model.guards import Guard
from rea_sim.model.model import Model
from rea_sim.model.plans import Assignment, DocumentPlan, Plan
from rea_sim.model.state import ASIDE
from rea_sim.model.types import EntityType
from rea_sim.projections.verdicts import Verdict
from rea_sim.values.json import Object
from rea_sim.values.pointers import spell

_NO_PLAN: Object = {
    "type": None,
    "address": None,
    "exemplar_record_ordinal": None,
    "body": None,
    "response": None,
    "insert": None,
    "rules": [],
}


def write_document(verdict: Verdict, variants: dict[str, Verdict], model: Model) -> Object:
    """The plan shown is the first that is served. A tool with several has each under `variants`."""
    written = {"tool": verdict.tool, **_judged(verdict, model), "hint": plain(verdict.hint) or None}
    if len(variants) > 1:
        written["variants"] = [{"variant": plain(name), **_judged(found, model)} for name, found in variants.items()]
    return written


def verdict_document(verdict: Verdict) -> Object:
    return {
        "effect": verdict.effect,
        "served": verdict.served,
        "reason": verdict.reason,
        "assumable": verdict.assumable,
        "detail": plain(verdict.detail) or None,
        "record_ordinal": verdict.ordinal,
        "contradicted_by": verdict.contradicted_by,
        "checked_record_ordinals": list(verdict.checked_record_ordinals),
    }


def _judged(verdict: Verdict, model: Model) -> Object:
    return {**verdict_document(verdict), **(_plan(verdict.plan, model) if verdict.plan else {**_NO_PLAN, "rules": []})}


def _plan(plan: Plan, model: Model) -> Object:
    written: Object = {
        **_NO_PLAN,
        "exemplar_record_ordinal": plan.exemplar,
        "body": _body(plan.form),
        "response": {"kind": plan.response.kind, "record_ordinal": plan.response.ordinal},
        "rules": [_rule(assignment) for assignment in plan.assignments],
        "guards": [_guard(guard) for guard in plan.guards],
        "demoted": [plain(str(claim)) for claim in plan.demoted],
    }
    if isinstance(plan, DocumentPlan):
        return written | {"path": plan.path, "pointer": spell(plan.pointer), "replaces": plan.replaces}
    return written | {
        "type": plan.type,
        "address": plan.address.document(),
        "insert": insert_rule(model.types[plan.type]) if plan.effect == "create" else None,
        "tied_to": None if plan.tied is None else list(plan.tied),
        "replaces": plan.keeps is not None,
        "side_effects": [plain(effect.describe()) for effect in plan.side_effects],
    }


def insert_rule(type: EntityType) -> Object:
    """Where a new entity stands in its collection."""
    if not type.order.keys:
        return {"rule": "first" if type.inserts_first else "last"}
    key = type.order.keys[0]
    return {"rule": "sorted", "field": field_name(key.field), "descending": key.descending}


def _body(form: BodyForm) -> Object:
    return {
        "root": form.root,
        "envelope": form.envelope[0] if form.envelope else None,
        "members": [_member(member) for member in form.members.values()],
        "open": form.open,
        "query": [list(pair) for pair in form.query],
    }


def _member(member: Member) -> Object:
    return {
        "name": member.name.removeprefix(ASIDE),
        **({"beside_envelope": True} if member.name[:1] == ASIDE else {}),
        "role": member.role,
        "required": member.required,
        "kinds": sorted(member.kinds),
        "only": list(member.choices) or None,
        "record_ordinals": list(member.ordinals),
    }


def _rule(assignment: Assignment) -> Object:
    return {
        "field": field_name(assignment.field),
        "rule": assignment.label,
        "description": plain(assignment.describe()),
        "record_ordinals": list(assignment.ordinals),
    }


def _guard(guard: Guard) -> Object:
    predicate = guard.predicate
    return {"guard": predicate.name, "description": plain(predicate.describe()), "record_ordinal": guard.ordinal}
