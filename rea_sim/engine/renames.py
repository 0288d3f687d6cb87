"""A write that changes an entity's key: the entity moves, and what named it follows."""

from collections.abc import Iterator

from rea_sim.engine.draft import Draft
from rea_sim.errors import Refused
from rea_sim.model.model import Model
from rea_sim.model.plans import ChildrenEffect, EntityPlan
from rea_sim.model.state import Entity
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Object, as_text, is_key, show
from rea_sim.values.pointers import generalised, leaves, replace_at


def rename(model: Model, draft: Draft, plan: EntityPlan, before: Entity, fields: Object) -> Entity:
    """The entity keeps its place in the state's order."""
    identity = fields.get(model.types[before.type].id_field, ABSENT)
    if not is_key(identity):
        raise Refused(f"{show(identity)} cannot identify an entity", "invalid_arguments")
    if draft.entity(key := (before.type, before.collection, as_text(identity))):
        raise Refused(f"the state already holds {show(identity)}, and the capture does not show what a repeat does")
    if nested := next(_below(model, draft, before), None):
        raise Refused(f"{nested.path} is filed under this key, and the capture does not show what becomes of it")
    for effect in (effect for effect in plan.side_effects if isinstance(effect, ChildrenEffect)):
        for child in effect.link.children(draft, before):
            if effect.action == "decline":
                raise Refused(f"{child.path} refers to this entity, and the capture does not show what becomes of it")
            followed = child.fields
            for pointer, value in leaves(child.fields):
                if generalised(pointer) == effect.link.pointer and as_text(value) == before.id:
                    followed = replace_at(followed, pointer, identity)
            draft.replace(child, followed)
    draft.delete(before)
    return draft.replace(Entity(key, fields, before.rank), fields)


def _below(model: Model, draft: Draft, entity: Entity) -> Iterator[Entity]:
    """The entities of collections whose paths go on from the entity's own values."""
    values = (*paths.values_in(entity.type, entity.collection), entity.id)
    for template in model.types:
        if len(paths.parameter_positions(template)) == len(values):
            for collection in draft.spellings(template, paths.fill(template, values)):
                yield from draft.entities(template, collection)
