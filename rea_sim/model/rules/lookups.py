"""Rules that turn an id or a name into the entity that it refers to."""

from attrs import frozen

from rea_sim.errors import Refused
from rea_sim.model.invariants import Embedding
from rea_sim.model.links import Link
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.state import Entity
from rea_sim.values.json import ABSENT, Json, Object, as_text, is_key, show


def _one(found: list[Entity], link: Link, by: str, value: Json) -> Entity:
    if len(found) != 1:
        amount = "several" if found else "no"
        raise Refused(f"the state holds {amount} {link.parent} entities whose {by!r} is {show(value)}")
    return found[0]


@frozen
class Embedded(Rule):
    """The copy of another entity that a field holds, found by one of that entity's fields."""

    embedding: Embedding
    by: str
    operand: Rule
    name = "reference"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        value, link = self.operand.value(scope), self.embedding.link
        if not is_key(value):
            return None if value is None else ABSENT
        target = _one(link.named(scope.state, value, scope.collection, self.by), link, self.by, value)
        return self.embedding.copy_of(scope.state, target)

    def describe(self) -> str:
        return f"the {self.embedding.link.parent} entity whose `{self.by}` is {self.operand.describe()}"


@frozen
class Arranged(Rule):
    """Embedded copies, in the order in which the application keeps them."""

    embedding: Embedding
    operand: Rule
    name = "reference"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        copies = self.operand.value(scope)
        return self.embedding.arranged(copies) if type(copies) is list else copies

    def describe(self) -> str:
        return self.operand.describe()


@frozen
class Resolved(Rule):
    """One field of the entity that another of its fields names: an id, given a name."""

    link: Link
    by: tuple[tuple[str, Rule], ...]
    name = "reference"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        wanted = {name: rule.value(scope) for name, rule in self.by}
        if not all(map(is_key, wanted.values())):
            return ABSENT
        first, value = next(iter(wanted.items()))
        found = self.link.named(scope.state, value, scope.collection, first)
        found = [entity for entity in found if wanted.items() <= entity.fields.items()]
        return _one(found, self.link, first, value).fields.get(self.link.field, ABSENT)

    def describe(self) -> str:
        conditions = " and ".join(f"`{name}` is {rule.describe()}" for name, rule in self.by)
        return f"`{self.link.field}` of the {self.link.parent} entity whose {conditions}"


@frozen
class Known(Rule):
    """An object that the capture shows only inside others, such as a user, found by one of its members."""

    objects: Object
    by: str
    operand: Rule
    name = "reference"

    def value(self, scope: Scope, seen: Json = ABSENT) -> Json:
        value = self.operand.value(scope)
        if not is_key(value):
            return None if value is None else ABSENT
        if as_text(value) not in self.objects:
            raise Refused(
                f"the capture shows nothing whose {self.by!r} is {show(value)}; it shows {show([*self.objects])}"
            )
        return self.objects[as_text(value)]

    def describe(self) -> str:
        return f"the recorded object whose `{self.by}` is {self.operand.describe()}"
