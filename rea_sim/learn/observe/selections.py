"""Selections: writes that name no keys, and reach the entities that a query selects or that hold some value."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from rea_sim.learn.observe.affinity import is_blank, places_of, suggested
from rea_sim.learn.observe.differences import MOST_LEAVES, Change, Differences
from rea_sim.learn.observe.expectations import is_plain_bulk
from rea_sim.learn.observe.routes import Routes
from rea_sim.learn.observe.targets import Target
from rea_sim.model.addresses import ByQuery, ByValue
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.queries.conditions import Test, Undecided
from rea_sim.model.queries.query import Query
from rea_sim.model.queries.syntax import Arguments, arguments
from rea_sim.model.state import Entity, Key
from rea_sim.model.tools import Call, Tool
from rea_sim.model.types import Route
from rea_sim.values import paths, words
from rea_sim.values.json import Json, Object, as_text
from rea_sim.values.pointers import walk

_CALLS_WEIGHED = 4
_UNLEARNED = Query()


class Selections:
    def __init__(self, differences: Differences, routes: Routes) -> None:
        self.differences, self.routes, self.manifest = differences, routes, differences.manifest
        self._keys: dict[str, dict[str, list[Key]]] = {}
        for key in differences.seen:
            self._keys.setdefault(key[0], {}).setdefault(key[1], []).append(key)

    def by_query(self, tool: Tool, calls: Sequence[Operation], beside: Sequence[Target]) -> list[Target]:
        """A target for each way in which the calls select, if two calls select or `beside` explains others."""
        passage = next(iter(self.routes.collections_along(tool)), None)
        if passage is None or any(map(paths.is_parameter, passage.rest)):
            return []
        route, plain = passage.route, is_plain_bulk(tool, passage)
        groups: dict[ByQuery, list[Operation]] = {}
        for call in calls:
            body = call.request.value if type(call.request.value) is dict else {}
            selectors = tuple(name for name in body if words.squashed(name) in words.SELECTOR_NAMES)
            selects_all = not (selectors or call.query)
            if not selects_all or (plain and beside):
                groups.setdefault(ByQuery(route, _UNLEARNED, selectors, selects_all=selects_all), []).append(call)
        if not beside and (
            max(map(len, groups.values()), default=0) < 2 or sum(map(len, groups.values())) < len(calls)
        ):
            return []
        found = ((self._effect(tool, route, own, plain), own, address) for address, own in groups.items())
        return [Target(tool, effect, own, address) for effect, own, address in found if effect]

    def _effect(self, tool: Tool, route: Route, calls: Sequence[Operation], plain: bool) -> str | None:
        """By what became of the collection's entities. Where nothing shows that, by the protocol."""
        changes: Counter[Change] = Counter()
        for call in calls[:_CALLS_WEIGHED]:
            keys = self._keys.get(route.type, {}).get(route.spelled(self.manifest.calls[call.ordinal].values), ())
            changes.update({self.differences.of(key, self.differences.step(call)).change for key in keys[:MOST_LEAVES]})
        promised = "update" if tool.intent in (Intent.REPLACE, Intent.CHANGE) else "delete"
        if plain or (tool.intent is not Intent.SUBMIT and (changes[Change.VANISHED] or changes[Change.CHANGED])):
            return promised
        if not (changes[Change.VANISHED] or changes[Change.CHANGED]):
            return None
        return "delete" if changes[Change.VANISHED] >= changes[Change.CHANGED] else "update"

    def by_value(self, tool: Tool, calls: Sequence[Operation]) -> list[Target]:
        """A path that holds one element of an array of strings, which the entities that held it then lose."""
        if len(tool.parameters) != 1:
            return []
        lost = Counter(place for call in calls[:_CALLS_WEIGHED] for place in dict.fromkeys(self._losing(call)))
        for (type, field), count in lost.most_common(1):
            if count > 1 or set(words.stems(field)) <= set(words.stems(tool.template)):
                return [Target(tool, "update", list(calls), ByValue(Route(type), field))]
        return []

    def _losing(self, call: Operation) -> Iterator[tuple[str, str]]:
        value = paths.decoded(self.manifest.calls[call.ordinal].values[0])
        for type, collections in self._keys.items():
            for key in islice(collections.get(type, ()), MOST_LEAVES):
                difference = self.differences.of(key, self.differences.step(call))
                for field, held in difference.before.items() if value.casefold() in difference.moved else ():
                    if isinstance(held, list) and value in held:
                        yield type, field


def selecting(address: ByQuery, call: Call) -> tuple[Arguments, Object]:
    """A call's arguments that select, and the rest of its body."""
    body = call.body if isinstance(call.body, dict) else {}
    chosen = {name: value for name, value in body.items() if name in address.selectors}
    return arguments(call.query, chosen), {name: value for name, value in body.items() if name not in chosen}


def selected(given: Arguments, held: list[Entity], answer: Json, identity: str) -> list[Entity] | None:
    """What a query selected: what the answer lists, else what the arguments' names suggest."""
    by_id = {entity.id: entity for entity in held}
    objects = (value for pointer, value in walk(answer) if type(value) is dict and pointer and len(pointer) < 3)
    if answered := [by_id[id] for fields in objects if (id := as_text(fields.get(identity))) in by_id]:
        return answered
    places, chosen = places_of(held), held
    for name, value in given.items():
        try:
            chosen = chosen if is_blank(value) else _first_selection(suggested(name, value, places), value, chosen)
        except Undecided:
            return None
    return chosen or None


def _first_selection(tiers: Iterable[Sequence[Test]], value: Json, held: list[Entity]) -> list[Entity]:
    """What the likeliest reading of an argument selects, of those that select anything."""
    for tests in tiers:
        if passing := [entity for entity in held if any(test.passes(entity.fields, value) for test in tests)]:
            return passing
    return []
