"""What the search asks of a proposer."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from rea_sim.learn.rules.samples import Sample
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.values.json import Json

if TYPE_CHECKING:
    from rea_sim.learn.rules.search import Search

Atom = tuple[Rule, Json]
"""A rule that only reads one value, and the value that it reads."""


class Question(NamedTuple):
    """Which rules could have made these samples? Proposers answer from the first, and the search tries the rest."""

    search: "Search"
    samples: Sequence[Sample]
    atoms: list[Atom]
    """What there is to read in the first sample's scope."""
    depth: int
    """How far inside a field's value the samples lie. 0 for the field itself."""

    @property
    def scope(self) -> Scope:
        return self.samples[0].scope

    @property
    def target(self) -> Json:
        return self.samples[0].target

    @property
    def targets(self) -> list[Json]:
        return [sample.target for sample in self.samples]

    @property
    def is_nested(self) -> bool:
        return self.depth > 0

    @property
    def is_field_of_create(self) -> bool:
        return not self.is_nested and not self.scope.before

    @property
    def is_field_of_update(self) -> bool:
        return not self.is_nested and bool(self.scope.before)

    def all_are(self, wanted: type) -> bool:
        return all(type(sample.target) is wanted for sample in self.samples)
