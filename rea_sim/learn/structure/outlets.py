"""Outlets: the read tools through which entities show, and where in their answers."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple

from attrs import define

from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.places import answer_places as answer_places
from rea_sim.learn.structure.places import entity_places as entity_places
from rea_sim.learn.structure.places import is_usual as is_usual
from rea_sim.model.operations import Operation
from rea_sim.model.queries.syntax import arguments
from rea_sim.model.tools import Call, Tool
from rea_sim.model.types import Route
from rea_sim.values import paths, words
from rea_sim.values.json import Object, as_text, is_key
from rea_sim.values.pointers import Pointer, at

_ROWS = 400
"""How many of the entities that an outlet showed are compared with another's."""


class Row(NamedTuple):
    """An entity's fields, with the key values at which they were shown, and when."""

    values: tuple[str, ...]
    fields: Object
    epoch: int | None


@define(eq=False, slots=False)
class Outlet:
    manifest: Manifest
    tool: Tool
    kind: Literal["item", "list", "field"]
    pointer: Pointer
    id_field: str
    route: Route
    records: list[Operation]
    """Its successful recordings with a usable body."""
    field: str = ""
    path: str = ""
    """The template of its collection as its own path spells it, with no key and no verb."""
    is_keyless: bool = False
    """Its answers do not show the key that they were asked for."""

    @property
    def collection(self) -> str:
        """Its path, and a parameter for each part of a composite key but the last."""
        scope = max(len(self.route.arguments) - 1, 0)
        return paths.join([*paths.split(self.path), *(paths.split(self.route.type)[-scope:] if scope else ())])

    def values(self, call: Call) -> tuple[str, ...]:
        return self.route.values(call)

    def objects(self, record: Operation) -> list[Object]:
        """The entities that a recording shows."""
        found = at(record.response.value, self.pointer)
        if self.kind != "list":
            return [found] if type(found) is dict else []
        return [item for item in found if type(item) is dict] if type(found) is list else []

    @cached_property
    def switches(self) -> frozenset[str]:
        """The arguments of a list that choose which fields it shows: those named so, and those that differ
        wherever one entity was shown with other fields, and nowhere that it was shown with the same."""
        asked = {record: dict(plain_arguments(self.manifest.calls[record.ordinal])) for record in self.records[:_ROWS]}
        names = {*self.tool.query_names, *(name for given in asked.values() for name in given)}
        named = {name for name in names if words.squashed(name) in words.VARIANT_NAMES}
        looks: dict[object, dict[frozenset[str], dict[str, str]]] = defaultdict(dict)
        unlike, alike = set(), set()
        for record, query in asked.items() if names else ():
            moment = record.path, self.manifest.writes_before(record)
            for fields in self.objects(record)[:_ROWS]:
                seen = looks[moment, as_text(fields.get(self.id_field))]
                seen.setdefault(frozenset(fields), query)
                for shown, other in seen.items():
                    differing = {name for name in {*query, *other} if query.get(name) != other.get(name)}
                    if shown == fields.keys():
                        alike |= differing
                    elif named.isdisjoint(differing):
                        unlike |= differing
        return frozenset(named | (unlike - alike))

    @cached_property
    def rows(self) -> list[Row]:
        return [] if self.kind == "field" else list(islice(self._rows(), _ROWS))

    def _rows(self) -> Iterator[Row]:
        for record in self.records:
            values, epoch = self.values(self.manifest.calls[record.ordinal]), self.manifest.epoch(record)
            yield from (Row(values, fields, epoch) for fields in self.objects(record))

    def column(self, name: str) -> dict[str, int]:
        """The values of one field, each with the step at which it was first shown."""
        found: dict[str, int] = {}
        for record in self.records:
            for fields in self.objects(record):
                if is_key(value := fields.get(name)):
                    found.setdefault(as_text(value), self.manifest.step[record.ordinal])
        return found


def plain_arguments(call: Call) -> list[tuple[str, str]]:
    """Its query, and the like in its body. A procedure has none, since each choice of fields is a tool of its own."""
    given = arguments((), call.body) if not call.tool.procedure else {}
    return [*call.query, *((name[0], as_text(value)) for name, value in given.items() if len(name) == 1)]


def path_of(tool: Tool) -> str:
    """A procedure has one tool for each choice of fields, which `~` and a number tell apart. They share its path."""
    return paths.join(tool.segments).partition("~")[0] if tool.procedure else paths.join(tool.segments)


def own_route(template: str, keyed: bool) -> Route:
    count = len(paths.parameter_positions(template))
    return Route(template, tuple(range(count)), count if keyed else None)


def readable(manifest: Manifest, tool: Tool) -> list[Operation]:
    """The recordings to learn from. A cached one may be out of date once anything has been written."""
    return [
        record
        for record in manifest.successes(tool)
        if record.response.usable and not manifest.is_absence(record)
        if not (record.cached and manifest.writes_before(record))
    ]
