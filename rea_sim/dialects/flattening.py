"""Results as the learner sees them: each entity a flat object, whatever the application wraps around its fields.

Documents select different parts of one connection. Spread into fields of the entity, such as `loans.nodes` and
`loans.totalCount`, each part is known or not by itself. A projection puts them together again.
"""

from collections import Counter
from collections.abc import Iterable, Set

from rea_sim.model.selections import TYPE_NAME, Field, Selection, id_name, is_count, objects
from rea_sim.values.json import Json, Object, is_key


def home_of(results: Iterable[Json]) -> str:
    """The member, such as `attributes`, in which entities keep all their fields but the id. Most have none."""
    alone, beside = Counter[str](), set[str]()
    for shown in (shown for result in results for _, shown in objects(result)):
        others = shown.keys() - {"id", TYPE_NAME}
        name = next(iter(others), "")
        if "id" in shown and len(others) == 1 and type(shown[name]) is dict and "id" not in shown[name]:
            alone[name] += 1
        elif "id" in shown:
            beside |= others
    return next((name for name, _ in alone.most_common() if name not in beside), "")


def spread(value: Json, selection: Selection, home: str) -> Json:
    """`value` has its members under their keys."""
    if selection is None or type(value) not in (dict, list):
        return value
    if type(value) is list:
        return [spread(element, selection, home) for element in value]
    if type(value.get(home)) is dict and "id" in value:
        selection = (*selection, *_below(selection, home))
        value = value[home] | {key: member for key, member in value.items() if key != home}
    shown: Object = {}
    for key, member in value.items():
        inner = _below(selection, key)
        member = spread(member, inner or None, home)
        if id_name(value) and type(member) is dict and _is_connection(member, inner):
            shown |= _parts(next(field for field in selection if field.key == key), member)
        else:
            shown[key] = member
    return shown


def _below(selection: tuple[Field, ...], key: str) -> tuple[Field, ...]:
    return tuple(inner for field in selection if field.key == key for inner in field.fields or ())


def _is_connection(member: Object, selection: tuple[Field, ...]) -> bool:
    """Whether an object only leads to other entities, or counts them."""
    if not selection or id_name(member) or any("(" in key for key in member):
        return False
    if any(field.fields and type(member.get(field.key)) is list for field in selection):
        return True
    ends = ([inner.key for inner in field.fields or (field,)] for field in selection if field.key != TYPE_NAME)
    return all("id" in keys or any(map(is_count, keys)) for keys in ends)


def _parts(field: Field, connection: Object) -> Object:
    """Edges that hold nothing but their nodes are kept as the nodes."""
    parts = dict(connection)
    of_edges = {below.key for below in _below(field.fields or (), "edges")}
    if of_edges - {TYPE_NAME} == {"node"} and type(edges := parts.get("edges")) is list and None not in edges:
        parts["nodes"] = [edge.get("node") for edge in parts.pop("edges")]
    parts.pop(TYPE_NAME, None)
    return {f"{field.holding(name)}.{name}": part for name, part in parts.items()}


def pairs_of(results: Iterable[Json]) -> frozenset[str]:
    """The fields that show a reference as an id and a name, `[7, "Kale"]`, and as false when there is none."""
    paired, other = set[str](), set[str]()
    for name, value in (member for result in results for _, shown in objects(result) for member in shown.items()):
        if value is not False:
            (paired if type(value) is list and list(map(type, value)) == [int, str] else other).add(name)
    return frozenset(paired - other)


def unpaired(value: Json, pairs: Set[str]) -> Json:
    """Each pair as a copy of the entity that it names."""
    if not pairs or type(value) not in (dict, list):
        return value
    if type(value) is list:
        return [unpaired(element, pairs) for element in value]
    return {name: _copy(member) if name in pairs else unpaired(member, pairs) for name, member in value.items()}


def _copy(pair: Json) -> Json:
    return dict(zip(("id", "name"), pair, strict=False)) if type(pair) is list else None if pair is False else pair


def paired(value: Json, pairs: Set[str]) -> Json:
    if not pairs or type(value) not in (dict, list):
        return value
    if type(value) is list:
        return [paired(element, pairs) for element in value]
    return {name: _pair(member) if name in pairs else paired(member, pairs) for name, member in value.items()}


def _pair(copy: Json) -> Json:
    return [copy["id"], copy.get("name")] if type(copy) is dict and is_key(copy.get("id")) else copy or False
