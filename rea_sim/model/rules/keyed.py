"""Rules for an array of objects that one member tells apart, such as tags by their `key`."""

from attrs import evolve, frozen

from rea_sim.errors import Refused
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.rules.sources import Element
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
    key: Element
    """Where each of those holds its key."""
    name = "keyed"

    def _place(self, rows: list[Json], element: Json) -> int | None:
        if not is_key(key := at(element, self.key.pointer)):
            raise Refused(f"each of {self.source.describe()} must name its {self.member!r}", "invalid_arguments")
        return next((index for index, row in enumerate(rows) if as_text(at(row, (self.member,))) == as_text(key)), None)

    def _unseen(self, element: Json, held: bool) -> Refused:
        key = show(at(element, self.key.pointer))
        return Refused(
            f"the capture shows no such call for a {self.member!r} that is {'' if held else 'not '}held: {key}"
        )


@frozen
class Removed(Keyed):
    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        rows = list(elements_of(self.held.value(scope)))
        for element in elements_of(self.source.value(scope)):
            if (index := self._place(rows, element)) is None:
                raise self._unseen(element, held=False)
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
        for position, element in enumerate(elements_of(self.source.value(scope))):
            index, shown = self._place(rows, element), self._place(recorded, element)
            if (rule := self.added if index is None else self.changed) is None:
                raise self._unseen(element, held=index is not None)
            within = evolve(scope, element=element, position=position, before={} if index is None else rows[index])
            row = rule.result(within, ABSENT if shown is None else recorded[shown])
            rows[slice(len(rows), None) if index is None else slice(index, index + 1)] = [row]
        return rows

    def describe(self) -> str:
        return f"{self.held.describe()}, with those whose `{self.member}` {self.source.describe()} names set"
