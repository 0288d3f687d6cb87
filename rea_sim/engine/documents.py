"""How a plan writes a document."""

from rea_sim.engine.assigning import run
from rea_sim.engine.demotions import check_members, keep_sent_known, own_places
from rea_sim.engine.draft import Draft
from rea_sim.engine.refusals import Guarded, OutsideCollection
from rea_sim.errors import Refused
from rea_sim.model.addresses import Part
from rea_sim.model.claims import FieldClaim
from rea_sim.model.generators import Draws
from rea_sim.model.plans import DocumentPlan, Mirror
from rea_sim.model.rules.base import Scope
from rea_sim.model.state import ASIDE
from rea_sim.model.tools import Call
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Object, kind, show
from rea_sim.values.pointers import at, generalised, replace_at, walk


def write_document(draft: Draft, plan: DocumentPlan, call: Call, draws: Draws) -> Scope:
    if not paths.same_values(call.values, plan.values):
        raise OutsideCollection(f"the state holds this document only at {plan.path}")
    document = draft.document(plan.path)
    if type(held := at(document, plan.pointer)) is not dict:
        raise Refused(f"the state holds no document at {plan.path}", "not_found")
    members = plan.form.members_of(call.body)
    for guard in plan.guards:
        if guard.fires(draft, "", Part(plan.path, None, members)):
            raise Guarded(guard)
    plan.form.check(members, None)
    check_members(plan.demoted, members)
    plan.form.check_query(call.query, members)
    stored = {name: value for name, value in members.items() if name[:1] != ASIDE}
    for name, value in stored.items():
        if name not in plan.form.members and name in held and kind(value) != kind(held[name]):
            raise Refused(f"{show(name)} must be of JSON type {kind(held[name])}", "invalid_arguments")
    fields = {**(plan.defaults if plan.replaces else held), **stored}
    scope = Scope(fields, draft, members, held, draws=draws, call=call)
    seen = draws.seen_document(plan.path) if plan.assignments or plan.demoted else ABSENT
    run(plan.assignments, scope, own if type(own := at(seen, plan.pointer)) is dict else {})
    written = own_places(plan.demoted, FieldClaim, replace_at(document, plan.pointer, fields), draws, seen)
    scope.element = draft.documents[plan.path] = written
    scope.fields = own if type(own := at(written, plan.pointer)) is dict else fields
    keep_sent_known(plan.form, scope)
    for mirror in plan.side_effects:
        _mirror(draft, mirror, {name: value for name, value in stored.items() if name in mirror.members})
    return scope


def _mirror(draft: Draft, mirror: Mirror, changes: Object) -> None:
    document = draft.document(mirror.path)
    if not changes or type(held := at(document, mirror.pointer)) is not dict:
        return
    draft.documents[mirror.path] = replace_at(document, mirror.pointer, {**held, **changes})
    for template, place in mirror.copies:
        for holder in draft.having(template, (*place, mirror.key), held.get(mirror.key)):
            fields = holder.fields
            for pointer, copy in walk(holder.fields):
                if generalised(pointer) == place and at(copy, (mirror.key,)) == held.get(mirror.key):
                    # A copy that did not show a member's old value is one that hides the member.
                    shown = {name: value for name, value in changes.items() if copy.get(name) == held.get(name)}
                    fields = replace_at(fields, pointer, {**copy, **shown})
            draft.replace(holder, fields)
