"""Rules for an array of objects that one member tells apart, such as tags by their `key`."""

from collections.abc import Iterator

from attrs import evolve, frozen

from rea_sim.errors import Refused
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.values.json import ABSENT, Json, as_text, is_key, show
from rea_sim.values.pointers import at


def elements_of(value: Json) -> list[Json]:
    return value if type(value) is list else [] if value is ABSENT or value is None else [value]


@frozen
class Keyed(Rule):
    held: Rule
    member: str
    source: Rule
    """What the call sends: one element, or an array of them."""
    key: Rule
    """The key of each of those."""
    name = "keyed"

    def _keys(self, scope: Scope) -> Iterator[tuple[Scope, str]]:
        for position, element in enumerate(elements_of(self.source.value(scope))):
            within = evolve(scope, element=element, position=position)
            if not is_key(key := self.key.value(within)):
                raise Refused(f"each of {self.source.describe()} must name its {self.member!r}", "invalid_arguments")
            yield within, as_text(key)

    def _place(self, rows: list[Json], key: str) -> int | None:
        return next((index for index, row in enumerate(rows) if as_text(at(row, (self.member,))) == key), None)

    def _unseen(self, key: str, held: bool) -> Refused:
        state = "held" if held else "not held"
        return Refused(f"the capture shows no such call for a {self.member!r} that is {state}, as {show(key)} is")


@frozen
class Removed(Keyed):
    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        rows = list(elements_of(self.held.value(scope)))
        for _, key in self._keys(scope):
            if (index := self._place(rows, key)) is None:
                raise self._unseen(key, held=False)
            del rows[index]
        return rows

    def describe(self) -> str:
        return f"{self.held.describe()}, without those whose `{self.member}` {self.source.describe()} names"


@frozen
class Upserted(Keyed):
    added: Rule | None
    """An element whose key is new. None when no call showed one."""
    changed: Rule | None
    """An element whose key is held. It sees the held element as an update sees its entity."""

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        rows, recorded = list(elements_of(self.held.value(scope))), elements_of(seen)
        for within, key in self._keys(scope):
            index, shown = self._place(rows, key), self._place(recorded, key)
            if (rule := self.added if index is None else self.changed) is None:
                raise self._unseen(key, held=index is not None)
            within.before = {} if index is None else rows[index]
            row = rule.result(within, ABSENT if shown is None else recorded[shown])
            rows[slice(len(rows), None) if index is None else slice(index, index + 1)] = [row]
        return rows

    def describe(self) -> str:
        cases = (("a new", self.added), ("a held", self.changed))
        how = "; ".join(f"for {which} one, {rule.describe() if rule else 'declined'}" for which, rule in cases)
        return f"{self.held.describe()}, with {self.source.describe()} set by `{self.member}` ({how})"
