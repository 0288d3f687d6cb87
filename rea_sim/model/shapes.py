"""Shapes: how one view, or one write's answer, shows an entity."""

from attrs import evolve, frozen

from rea_sim.model.derived import derived
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.state import ASIDE
from rea_sim.values.json import ABSENT, Json, Object
from rea_sim.values.pointers import at
from rea_sim.values.unknown import Cause, Unknown

UNSEEN = Unknown(Cause.UNSEEN, ABSENT)
"""Stands for a field that an entity lacks, and that every recording of the shape had."""


@frozen(eq=False)
class Shape:
    shown: frozenset[str]
    required: frozenset[str]
    spelled: tuple[tuple[str, Rule], ...] = ()
    """Fields that this shape does not show as they are stored."""
    hidden: frozenset[str] | None = None
    """For a type that stores any member: the fields left out. Every other is shown."""
    echoes: bool = False
    """It also shows each field that the call sent, and no other that a call may send."""
    _is_plain: bool = derived(lambda self: not self.spelled and self.required <= self.shown)

    def shows(self, field: str) -> bool:
        return field in self.shown or (self.hidden is not None and field not in self.hidden and field[:1] != ASIDE)

    def spelled_as(self, fields: Object, name: str) -> Json:
        rule = dict(self.spelled).get(name)
        return rule.result(Scope(fields)) if rule else fields.get(name, ABSENT)

    def render(self, fields: Object, scope: Scope | None = None, seen: Json = ABSENT) -> Object:
        if fields.keys() == self.required and self._is_plain:
            return fields
        return self._reshaped(fields, scope, seen)

    def _reshaped(self, fields: Object, scope: Scope | None, seen: Json) -> Object:
        shown = fields if fields.keys() <= self.shown else {name: fields[name] for name in fields if self.shows(name)}
        if self.echoes and scope:
            shown = shown | {name: fields[name] for name in scope.members if name in fields}
        if self.spelled:
            shown, scope = dict(shown), scope or Scope(fields)
            for name, rule in self.spelled:
                shown[name] = rule.result(scope, at(seen, (name,)))
                if shown[name] is ABSENT:
                    del shown[name]
        lacking = self.required - shown.keys()
        return {**shown, **dict.fromkeys(sorted(lacking), UNSEEN)} if lacking else shown


@frozen
class Shown(Rule):
    """The written entity, within a write's answer."""

    shape: Shape
    name = "entity"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        return self.shape.render(scope.fields, scope, seen)

    def describe(self) -> str:
        return "the entity"


@frozen
class EachWritten(Rule):
    """One element for each entity that a bulk call wrote."""

    rule: Rule
    name = "entities"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        return [
            self.rule.result(evolve(scope, fields=entity.fields), at(seen, (index,)))
            for index, entity in enumerate(scope.page.entities)
        ]

    def describe(self) -> str:
        return f"for each entity written, {self.rule.describe()}"
