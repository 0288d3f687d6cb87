"""The rule for a place that no rule explains."""

from collections.abc import Sequence

from attrs import frozen

from rea_sim.errors import Refused
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.rules.composite import Preferring
from rea_sim.model.rules.sources import Before, Constant
from rea_sim.values import tokens
from rea_sim.values.json import ABSENT, Json
from rea_sim.values.knowledge import unknown
from rea_sim.values.pointers import Pointer
from rea_sim.values.unknown import Cause


@frozen
class Assumed(Rule):
    """The value is unknown. It can be a field's rule, or that of any place in a structure or an answer."""

    plausible: Rule | None = None
    """Without one, an answer assumes what its recording showed in that place."""
    cause: Cause = Cause.UNEXPLAINED
    name = "unknown"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        if seen is ABSENT and self.plausible:
            try:
                seen = self.plausible.value(scope)
            except Refused:
                seen = scope.before.get(scope.field, ABSENT)
        return unknown(self.cause, seen)

    def describe(self) -> str:
        return f"unknown, since {self.cause}"


@frozen
class Fresh(Rule):
    """Another text of the example's form at every write, as a revision or a hash is."""

    example: str
    name = "fresh"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        make = tokens.uuid_from if tokens.is_uuid(self.example) else tokens.token_from
        return make(scope.draws.seed(f"assumed {self.example}"), self.example)

    def describe(self) -> str:
        return f"a new token of {len(self.example)} characters"


def assumed(examples: Sequence[Json], held: Pointer | None = None, cause: Cause = Cause.UNEXPLAINED) -> Assumed:
    """The rule for a place that recorded calls left with these values. `held` is where the entity had it before."""
    shown = [example for example in examples if example is not ABSENT]
    if shown and all(map(tokens.is_opaque, shown)) and len(set(shown)) == len(shown):
        return Assumed(Fresh(shown[-1]), cause)
    typical = Constant(max(reversed(shown), key=shown[-20:].count) if shown else ABSENT)
    return Assumed(Preferring(Before(held), typical) if held is not None else typical, cause)
