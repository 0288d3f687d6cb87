"""What follows from a change: the entity's own derived fields, then the invariants that watch it."""

from collections import deque
from collections.abc import Iterable

from rea_sim.engine.draft import Draft, changed_fields
from rea_sim.model.generators import Draws
from rea_sim.model.invariants import Computed
from rea_sim.model.model import Model
from rea_sim.model.rules.base import Scope
from rea_sim.model.state import Entity
from rea_sim.values.json import ABSENT, Object, equal

_ROUNDS_PER_ENTITY = 8
"""Entities that embed each other would otherwise update each other for ever."""


def assign(fields: Object, name: str, value: object) -> None:
    if value is ABSENT:
        fields.pop(name, None)
    else:
        fields[name] = value


def compute(derived: Iterable[Computed], scope: Scope, seen: Object) -> None:
    """Decide, in `scope.fields`, each derived field whose inputs have changed."""
    fields, before = scope.fields, scope.before
    for computed in derived:
        moved = not before or any(
            not equal(before.get(n, ABSENT), fields.get(n, ABSENT)) for n in (*computed.inputs, computed.field)
        )
        if moved and computed.holds_for(scope):
            scope.field = computed.field
            assign(fields, computed.field, computed.rule.result(scope, seen.get(computed.field, ABSENT)))


def settle(model: Model, draft: Draft, draws: Draws, before: Entity | None, after: Entity | None) -> None:
    if not model.invariants:
        return
    queue = deque([(before, after)])
    rounds: dict[tuple[str, str, str], int] = {}
    while queue:
        before, after = queue.popleft()
        subject = after or before
        for invariant in model.invariants.get(subject.type, ()) if subject else ():
            for entity, changes in invariant.follow(draft, before, after):
                if not changed_fields(entity.fields, changes) or rounds.get(entity.key, 0) >= _ROUNDS_PER_ENTITY:
                    continue
                rounds[entity.key] = rounds.get(entity.key, 0) + 1
                fields = {**entity.fields, **changes}
                scope = Scope(fields, draft, {}, entity.fields, entity.type, entity.collection, (), draws)
                compute(model.types[entity.type].computed + model.types[entity.type].stamps, scope, {})
                queue.append((entity, draft.replace(entity, fields)))
