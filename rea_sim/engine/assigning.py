"""Running a plan's assignments."""

from collections.abc import Iterable

from rea_sim.model.plans import Assignment
from rea_sim.model.rules.base import Scope
from rea_sim.values.json import ABSENT, Object


def run(assignments: Iterable[Assignment], scope: Scope, seen: Object) -> None:
    fields = scope.fields
    for assignment in assignments:
        if (rule := assignment.rule_for(scope.members)) is not None:
            scope.field = name = assignment.field
            if (value := rule.result(scope, seen.get(name, ABSENT))) is ABSENT:
                fields.pop(name, None)
            else:
                fields[name] = value
