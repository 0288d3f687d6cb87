"""A plan's assignments, laid out once as the steps that each call runs."""

from collections.abc import Iterable
from typing import TypeAlias

from rea_sim.model.plans import Assignment
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.rules.sources import Sent
from rea_sim.values.json import ABSENT, Object

Step: TypeAlias = tuple[str, str | None, Rule | None, Rule | None]
"""An assignment's field, member, rule and other rule. An echo has no rule, since it only copies its member."""


def steps_of(assignments: Iterable[Assignment]) -> tuple[Step, ...]:
    return tuple((a.field, a.member, None if _echoes(a) else a.rule, a.otherwise) for a in assignments)


def _echoes(assignment: Assignment) -> bool:
    return assignment.member is not None and assignment.rule == Sent((assignment.member,))


def run(steps: Iterable[Step], scope: Scope, seen: Object) -> None:
    fields, members = scope.fields, scope.members
    for name, member, rule, otherwise in steps:
        if member is not None:
            if member not in members:
                rule = otherwise
            elif rule is None:
                fields[name] = members[member]
        if rule is not None:
            scope.field = name
            if (value := rule.value(scope, seen.get(name, ABSENT))) is ABSENT:
                fields.pop(name, None)
            else:
                fields[name] = value
