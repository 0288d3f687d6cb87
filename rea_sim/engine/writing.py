"""How a plan writes entities."""

from typing import TypeAlias

from rea_sim.engine.assigning import run
from rea_sim.engine.demotions import check_members, keep_sent_known, own_places, unsettle_neighbours
from rea_sim.engine.draft import Draft
from rea_sim.engine.refusals import Guarded, OutsideCollection
from rea_sim.engine.renames import rename
from rea_sim.engine.settling import compute, settle
from rea_sim.engine.side_effects import follow, remove
from rea_sim.errors import Refused
from rea_sim.model.addresses import Part, is_bulk, path_values
from rea_sim.model.bodies import quoted
from rea_sim.model.claims import FieldClaim
from rea_sim.model.generators import Draws
from rea_sim.model.model import Model
from rea_sim.model.plans import EntityPlan
from rea_sim.model.rules.base import Scope
from rea_sim.model.rules.generated import Renewed, Unique
from rea_sim.model.state import ASIDE, Entity, shown_name
from rea_sim.model.tools import Call
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Object, as_text, equal

Written: TypeAlias = tuple[Entity | None, Entity | None, Scope]
"""An entity before and after a write, and what the write's rules saw."""


class Writer:
    """A plan, with all that does not depend on the call worked out once."""

    def __init__(self, model: Model, plan: EntityPlan) -> None:
        self.model, self.plan = model, plan
        self.is_bulk = is_bulk(plan.address)
        self._type = model.types[plan.type]
        self._spreads = bool(plan.side_effects or plan.demoted or model.invariants.get(plan.type))
        self._pinned = tuple(map(paths.decoded, plan.tied or ())) if plan.address.route.pinned else None
        rules = (rule for assignment in plan.assignments for rule in assignment.rules())
        self._draws_once = plan.effect == "update" and any(isinstance(rule, Unique | Renewed) for rule in rules)

    def address(self, draft: Draft, call: Call) -> list[Part]:
        """The entities that a call names. Raises unless the plan explains the call."""
        plan = self.plan
        if plan.tied is not None and not paths.same_values(call.values, plan.tied):
            where = paths.fill(call.tool.template, plan.tied)
            raise OutsideCollection(
                f"what this call stores was learned in one collection, so it is served only at {where}"
            )
        form = plan.form
        parts = plan.address.parts(draft, self._type, form, call)
        for part in parts:
            for guard in plan.guards:
                if guard.fires(draft, self._type.template, part):
                    raise Guarded(guard)
            form.check(part.members, part.entity)
            check_members(plan.demoted, part.members)
            if call.query or form.needs_query:
                form.check_query(plan.address.unread(call.query), part.members, part.entity)
        if self._draws_once and len(parts) > 1:
            raise Refused("this write draws new values once a call, so name one entity at a time")
        return parts

    def perform(self, draft: Draft, call: Call, part: Part, draws: Draws) -> Written:
        """Write one entity into the draft, with all that follows from it."""
        collection, named = part.collection, part.entity
        seen = draws.seen_fields(named.key if named else None)
        if (values := self._pinned) is None:
            values = path_values(self.plan.address, call, collection) if call.values or call.query else ()
        state = draft if draft.changes else draft.state  # Until it is written to, the draft would only pass reads on.
        scope = Scope({}, state, part.members, {}, self._type.template, collection, values, draws, query=call.query)
        scope.call = call
        if part.original is not None:
            scope.element = part.original.fields
        after: Entity | None
        if named is None:
            self._decide_fields(scope, seen)
            before, after = None, draft.create(self._type, collection, scope.fields)
            if self.plan.keys:
                self.plan.keys.check(quoted(self._type.id_field), after.id)
        elif before := draft.entity(named.key):
            after = self._change(draft, before, scope, seen)
        else:
            raise Refused(f"the call names {named.path} twice", "invalid_arguments")
        scope.state = draft
        return self._spread(draft, scope, before, after) if self._spreads else (before, after, scope)

    def _change(self, draft: Draft, before: Entity, scope: Scope, seen: Object) -> Entity | None:
        scope.before, scope.fields = before.fields, dict(before.fields)
        if self.plan.effect == "delete":
            remove(self.model, draft, scope.draws, before, self.plan)
            return None
        if (keeps := self.plan.keeps) is not None:
            scope.fields = {name: value for name, value in before.fields.items() if name in keeps or name[:1] == ASIDE}
        self._decide_fields(scope, seen)
        if ASIDE in "".join(scope.fields):
            _forget_outdated(scope.fields, before.fields)
        if as_text(scope.fields.get(self._type.id_field, before.id)) != before.id:
            return rename(self.model, draft, self.plan, before, scope.fields)
        return draft.replace(before, scope.fields)

    def _decide_fields(self, scope: Scope, seen: Object) -> None:
        if self.plan.form.open:
            scope.fields |= self.plan.form.unknown(scope.members)
        run(self.plan.assignments, scope, seen)
        if self._type.computed:
            compute(self._type.computed, scope, seen)
        scope.fields = own_places(self.plan.demoted, FieldClaim, scope.fields, scope.draws, seen)
        keep_sent_known(self.plan.form, scope)

    def _spread(self, draft: Draft, scope: Scope, before: Entity | None, after: Entity | None) -> Written:
        if after:
            settle(self.model, draft, scope.draws, before, after)
        follow(self.model, draft, self.plan, scope, before, after)
        versions = [version for version in (before, after) if version]
        unsettle_neighbours(self.model, draft, self.plan.demoted, scope.draws, versions)
        if after:
            after = draft.entity(after.key) or after
            scope.fields = after.fields
        return before, after, scope


def _forget_outdated(fields: Object, before: Object) -> None:
    """What one view alone showed of a field is out of date once the field changes."""
    for stored in [name for name in fields if name[:1] == ASIDE and "@" in name and fields[name] is before.get(name)]:
        if not equal(fields.get(shown_name(stored), ABSENT), before.get(shown_name(stored), ABSENT)):
            del fields[stored]
