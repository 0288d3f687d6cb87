"""The one write decider. The server runs it with generators, and the gate with what a call recorded."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rea_sim.engine.draft import Draft
from rea_sim.engine.settling import assign, compute, settle
from rea_sim.errors import Refused
from rea_sim.model.addresses import ByArgument, ByQuery, NotHeld, Part, path_values
from rea_sim.model.generators import Draws
from rea_sim.model.guards import Guard
from rea_sim.model.model import Model
from rea_sim.model.plans import Assignment, ChildrenEffect, DocumentPlan, EntityPlan, FirstChild, Mirror, ParentEffect
from rea_sim.model.rules.base import Scope
from rea_sim.model.rules.generated import Renewed, Unique
from rea_sim.model.state import ASIDE, Entity, shown_name
from rea_sim.model.tools import Call
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Object, as_text, equal, is_key, kind, show
from rea_sim.values.pointers import at, generalised, replace_at, walk


class Guarded(Refused):
    """A guard foresees that the application would refuse the call."""

    def __init__(self, guard: Guard) -> None:
        why = guard.predicate.describe()
        super().__init__(
            why if guard.ordinal is not None else f"{why}, and the capture does not show what happens then"
        )
        self.guard = guard


class OutsideCollection(Refused):
    """The plan holds only where it was recorded."""


class Written(NamedTuple):
    before: Entity | None
    after: Entity | None
    scope: Scope


def address(model: Model, draft: Draft, plan: EntityPlan, call: Call) -> list[Part]:
    """The entities that a call names. Raises unless the plan explains the call."""
    if plan.tied is not None and not paths.same_values(call.values, plan.tied):
        where = paths.fill(call.tool.template, plan.tied)
        raise OutsideCollection(f"what this call stores was learned in one collection, so it is served only at {where}")
    parts = plan.address.parts(draft, model.types[plan.type], plan.form, call)
    _admit(draft, plan, call, parts)
    return parts


def choose(model: Model, draft: Draft, plan: EntityPlan, call: Call) -> tuple[EntityPlan, list[Part]]:
    """The first of a tool's plans that explains a call."""
    errors: list[Refused] = []
    for candidate in (plan, *plan.alternatives):
        if errors and candidate.effect != plan.effect and not isinstance(errors[0], NotHeld):
            continue  # An upsert creates only what is not held.
        try:
            return candidate, address(model, draft, candidate, call)
        except Refused as error:
            errors.insert(0 if candidate.effect != plan.effect else len(errors), error)
    raise errors[0]


def _admit(draft: Draft, plan: EntityPlan, call: Call, parts: Sequence[Part]) -> None:
    query = () if isinstance(plan.address, ByQuery) else call.query
    if isinstance(plan.address, ByArgument) and plan.address.in_query:
        query = tuple(pair for pair in query if pair[0] != plan.address.name)
    for part in parts:
        for guard in plan.guards:
            if guard.fires(draft, plan.type, part):
                raise Guarded(guard)
        plan.form.check(part.members, part.entity)
        if query or plan.form.members:
            plan.form.check_query(query, part.members)
    if len(parts) > 1 and plan.effect == "update":
        rules = (rule for assignment in plan.assignments for rule in assignment.rules())
        if any(isinstance(rule, Unique | Renewed) for rule in rules):
            raise Refused("this write draws new values once a call, so name one entity at a time")


def perform(
    model: Model, draft: Draft, plan: EntityPlan, call: Call, part: Part, draws: Draws, seen: Object
) -> Written:
    """Write one entity into the draft, with all that follows from it."""
    before = part.entity and draft.entity(part.entity.key)
    if part.entity and before is None:
        raise Refused(f"the call names {part.entity.path} twice", "invalid_arguments")
    values = path_values(plan.address, call, part.collection) if call.values else ()
    if plan.address.route.pinned:
        values = tuple(map(paths.decoded, plan.tied or ()))
    held = before.fields if before else {}
    scope = Scope(dict(held), draft, part.members, held, plan.type, part.collection, values, draws)
    if part.original:
        scope.element = part.original.fields
    after = None
    if before and plan.effect == "delete":
        remove(model, draft, draws, before, plan)
    else:
        _decide_fields(model, plan, scope, seen)
        after = draft.replace(before, scope.fields) if before else _create(model, draft, scope)
        settle(model, draft, draws, before, after)
    for effect in plan.side_effects:
        if isinstance(effect, ParentEffect):
            _touch_parents(model, draft, effect, scope, (before, after))
        elif isinstance(effect, FirstChild) and after:
            _create_child(model, draft, effect, scope, after)
    if after and (model.invariants or plan.side_effects):
        after = draft.entity(after.key) or after
        scope.fields = after.fields
    return Written(before, after, scope)


def _decide_fields(model: Model, plan: EntityPlan, scope: Scope, seen: Object) -> None:
    fields, form = scope.fields, plan.form
    if plan.keeps is not None:
        for name in [name for name in fields if name not in plan.keeps and name[:1] != ASIDE]:
            del fields[name]
    if form.open:
        fields.update({name: value for name, value in scope.members.items() if name not in form.members})
    run(plan.assignments, scope, seen)
    compute(model.types[plan.type].computed, scope, seen)
    if scope.before and ASIDE in "".join(fields):
        _forget_outdated(fields, scope.before)


def _forget_outdated(fields: Object, before: Object) -> None:
    """What one view alone showed of a field is out of date once the field changes."""
    for stored in [name for name in fields if name[:1] == ASIDE and "@" in name and fields[name] is before.get(name)]:
        if not equal(fields.get(shown_name(stored), ABSENT), before.get(shown_name(stored), ABSENT)):
            del fields[stored]


def run(assignments: Iterable[Assignment], scope: Scope, seen: Object) -> None:
    for assignment in assignments:
        if (rule := assignment.rule_for(scope.members)) is not None:
            scope.field = name = assignment.field
            assign(scope.fields, name, rule.value(scope, seen.get(name, ABSENT)))


def _create(model: Model, draft: Draft, scope: Scope) -> Entity:
    type = model.types[scope.type]
    identity = scope.fields.get(type.id_field, ABSENT)
    if not is_key(identity):
        raise Refused(f"the new entity's {type.id_field!r} would be {show(identity)}, which cannot identify it")
    if draft.entity(key := (scope.type, scope.collection, as_text(identity))):
        raise Refused(f"the state already holds {show(identity)}, and the capture does not show what a repeat does")
    return draft.create(key, scope.fields, type.inserts_first)


def remove(model: Model, draft: Draft, draws: Draws, entity: Entity, plan: EntityPlan | None = None) -> None:
    """Delete an entity, and whatever cannot outlive it."""
    effects = [effect for effect in plan.side_effects if isinstance(effect, ChildrenEffect)] if plan else []
    nested = [type.parent for type in model.types.values() if type.parent and type.parent.parent == entity.type]
    for effect in [*effects, *(ChildrenEffect(link, "delete") for link in nested)]:
        for child in effect.link.children(draft, entity):
            if effect.action == "decline":
                raise Refused(f"{child.path} refers to this entity, and the capture does not show what becomes of it")
            if (current := draft.entity(child.key)) is None or child.key == entity.key:
                continue
            if effect.action == "delete":
                remove(model, draft, draws, current)
            else:
                cleared = draft.replace(current, replace_at(current.fields, effect.link.pointer, None))
                settle(model, draft, draws, current, cleared)
    held = draft.entity(entity.key) or entity
    draft.delete(held)
    settle(model, draft, draws, held, None)


def _touch_parents(
    model: Model, draft: Draft, effect: ParentEffect, scope: Scope, versions: Iterable[Entity | None]
) -> None:
    parents = {parent.key: parent for child in versions if child for parent in effect.link.parents(draft, child)}
    for parent in parents.values():
        fields = dict(parent.fields)
        own = Scope(fields, draft, scope.members, parent.fields, parent.type, parent.collection, (), scope.draws)
        run([effect.assignment], own, {})
        settle(model, draft, scope.draws, parent, draft.replace(parent, fields))


def _create_child(model: Model, draft: Draft, effect: FirstChild, scope: Scope, parent: Entity) -> None:
    collection = effect.link.collection_under(parent)
    values = tuple(map(paths.decoded, paths.values_in(effect.link.child, collection)))
    own = Scope({}, draft, {}, {}, effect.link.child, collection, values, scope.draws)
    run(effect.assignments, own, {})
    settle(model, draft, scope.draws, None, _create(model, draft, own))


def write_document(draft: Draft, plan: DocumentPlan, call: Call, draws: Draws, seen: Object) -> Scope:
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
    plan.form.check_query(call.query, members)
    stored = {name: value for name, value in members.items() if name[:1] != ASIDE}
    for name, value in stored.items():
        if name not in plan.form.members and name in held and kind(value) != kind(held[name]):
            raise Refused(f"{show(name)} must be of JSON type {kind(held[name])}", "invalid_arguments")
    fields = {**(plan.defaults if plan.replaces else held), **stored}
    scope = Scope(fields, draft, members, held, draws=draws)
    run(plan.assignments, scope, seen)
    scope.element = draft.documents[plan.path] = replace_at(document, plan.pointer, fields)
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
