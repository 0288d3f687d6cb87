"""What a write does to entities other than its own: its children and its parents."""

from collections.abc import Iterable

from rea_sim.engine.assigning import run
from rea_sim.engine.draft import Draft
from rea_sim.engine.settling import settle
from rea_sim.errors import Refused
from rea_sim.model.generators import Draws
from rea_sim.model.model import Model
from rea_sim.model.plans import ChildrenEffect, EntityPlan, FirstChild, ParentEffect, SuppliedEffect
from rea_sim.model.rules.base import Scope
from rea_sim.model.state import Entity
from rea_sim.values import paths
from rea_sim.values.knowledge import unknown
from rea_sim.values.unknown import Cause


def follow(
    model: Model, draft: Draft, plan: EntityPlan, scope: Scope, before: Entity | None, after: Entity | None
) -> None:
    for effect in plan.side_effects:
        if isinstance(effect, ParentEffect):
            _touch_parents(model, draft, effect, scope, (before, after))
        elif isinstance(effect, FirstChild) and after:
            _create_child(model, draft, effect, scope, after)
        elif isinstance(effect, SuppliedEffect):
            effect.follow(scope, before, after)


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
            elif effect.action == "doubt":
                lost = {str(effect.link.pointer[0]): unknown(Cause.SIDE_EFFECT, None)}
                settle(model, draft, draws, current, draft.replace(current, current.fields | lost))
            else:
                cleared = draft.replace(current, effect.link.cleared(current.fields, entity))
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
    settle(model, draft, scope.draws, None, draft.create(model.types[own.type], collection, own.fields))
