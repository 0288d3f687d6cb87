"""How a write that is not at an item's path names its entities: by ids, by elements, by one argument, or by a query."""

from collections import defaultdict

from attrs import evolve

from rea_sim.learn.structure.extraction import Extraction
from rea_sim.model.addresses import Address, ByKey, ByQuery
from rea_sim.model.operations import Operation
from rea_sim.model.queries.query import Query
from rea_sim.model.slots import Elements, Slot
from rea_sim.model.types import Route
from rea_sim.values import words
from rea_sim.values.json import Json, as_text, is_key, kind
from rea_sim.values.pointers import EACH, Pointer, walk

_SAMPLE = 2000
_NO_QUERY = Query()


def bulk_addresses(
    extraction: Extraction, route: Route, calls: list[Operation], plain: bool
) -> list[tuple[str, Address, list[Operation]]]:
    """Each way of naming that the calls use, with its calls.

    `plain` marks a path at which one call is evidence enough of the plain ways, by ids and by elements.
    """
    identity = extraction.graph.id_field(route.type)
    if calls:
        route = evolve(route, key_from=len(extraction.manifest.calls[calls[0].ordinal].values))
    ways = [_plainly(route, identity, call.request.value) for call in calls]
    if plain and ways and ways[0] and all(way == ways[0] for way in ways):
        return [("", ways[0], calls)]
    if plain and calls and all(call.request.kind == "missing" for call in calls):
        return [("", _ids(route, (), "string"), calls)]
    if len(calls) < 2:
        return []
    known = _known_values(extraction, route.type)
    groups: dict[Address, list[Operation]] = defaultdict(list)
    for call in calls:
        if way := _by_evidence(route, identity, known, call) or _by_query(route, call):
            groups[way].append(call)
    if len(groups) == 1 and isinstance(only := next(iter(groups)), ByQuery) and len(groups[only]) < len(calls):
        return []
    if max(map(len, groups.values()), default=0) < 2:
        return []
    unnamed = [call for call in calls if not any(call in named for named in groups.values())]
    if unnamed and plain:
        groups[ByQuery(evolve(route, key_from=None), _NO_QUERY, selects_all=True)] = unnamed
    return [(str(index or ""), way, named) for index, (way, named) in enumerate(groups.items())]


def _plainly(route: Route, identity: str, body: Json) -> Address | None:
    arrays = [((name,), value) for name, value in body.items() if type(value) is list] if type(body) is dict else []
    pointer: Pointer
    pointer, array = arrays[0] if len(arrays) == 1 else ((), body)
    if type(array) is not list or not array:
        return None
    if all(type(element) is dict and is_key(element.get(identity)) for element in array):
        return ByKey(route, (Slot((*pointer, EACH, identity)),), Elements(Slot((*pointer, EACH))))
    one_kind = all(map(is_key, array)) and len(set(map(kind, array))) == 1
    return _ids(route, pointer, kind(array[0])) if one_kind else None


def _known_values(extraction: Extraction, type: str) -> dict[str, set[str]]:
    known: dict[str, set[str]] = {extraction.graph.id_field(type): set()}
    for sighting in extraction.sightings.by_type[type][:_SAMPLE]:
        for name, value in sighting.shown.items():
            if is_key(value) and (name in known or words.is_key_name(name)):
                known.setdefault(name, set()).add(as_text(value))
    return known


def _by_evidence(route: Route, identity: str, known: dict[str, set[str]], call: Operation) -> Address | None:
    """An array, or one argument, whose values are those by which entities of the type are known."""
    for pointer, array in walk(call.request.value):
        if type(array) is not list or not array or any(isinstance(step, int) for step in pointer):
            continue
        if len(pointer) < 2 and all(type(x) is dict and as_text(x.get(identity)) in known[identity] for x in array):
            return ByKey(route, (Slot((*pointer, EACH, identity)),), Elements(Slot((*pointer, EACH))))
        named = {stem for step in pointer for stem in words.stems(str(step))}
        for field, values in known.items():
            related = field == identity or named.issuperset(words.stems(field))
            if related and all(is_key(element) and as_text(element) in values for element in array):
                return _ids(route, pointer, kind(array[0]), "" if field == identity else field)
    body = call.request.value if type(call.request.value) is dict else {}
    for in_query, pairs in (True, call.query), (False, tuple(body.items())):
        for name, value in pairs:
            if (
                words.words(name)[-1:] == words.words(identity)[-1:]
                and is_key(value)
                and as_text(value) in known[identity]
            ):
                return ByKey(route, (Slot((0,), name) if in_query else Slot((name,)),))
    return None


def _by_query(route: Route, call: Operation) -> Address | None:
    body = call.request.value if type(call.request.value) is dict else {}
    selectors = tuple(name for name in body if words.squashed(name) in words.SELECTOR_NAMES)
    return ByQuery(evolve(route, key_from=None), _NO_QUERY, selectors) if selectors or call.query else None


def _ids(route: Route, pointer: Pointer, kind: str, field: str = "") -> ByKey:
    slot = Slot((*pointer, EACH))
    return ByKey(evolve(route, key_field=field), (slot,), Elements(slot, kind))
