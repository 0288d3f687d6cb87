"""Running a plan's assignments."""

from collections.abc import Iterable

from rea_sim.model.plans import Assignment
from rea_sim.model.rules.base import Scope
from rea_sim.values.json import ABSENT, Object


def run(assignments: Iterable[Assignment], scope: Scope, seen: Object) -> None:
    fields, members = scope.fields, scope.members
    for assignment in assignments:
        if assignment.echoed in members:
            fields[assignment.field] = members[assignment.echoed]
        elif (rule := assignment.rule if assignment.member is None else assignment.rule_for(members)) is not None:
            scope.field = name = assignment.field
            if (value := rule.value(scope, seen.get(name, ABSENT) if seen else ABSENT)) is ABSENT:
                fields.pop(name, None)
            else:
                fields[name] = value
