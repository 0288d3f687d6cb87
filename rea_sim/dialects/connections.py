"""Connections within an entity, spread into fields of that entity: `loans.nodes`, `loans.totalCount`.

Documents select different parts of one connection. Spread, each part is a field that is known or not by itself.
"""

from rea_sim.model.selections import TYPE_NAME, Field, Selection, id_name, is_count
from rea_sim.values.json import Json, Object


def spread(value: Json, selection: Selection) -> Json:
    """`value` has its members under their keys."""
    if selection is None or type(value) not in (dict, list):
        return value
    if type(value) is list:
        return [spread(element, selection) for element in value]
    shown: Object = {}
    for key, member in value.items():
        fields = [field for field in selection if field.key == key and field.fields]
        inner = tuple(below for field in fields for below in field.fields or ())
        member = spread(member, inner or None)
        if id_name(value) and type(member) is dict and _is_connection(member, inner):
            shown |= _parts(fields[0], member)
        else:
            shown[key] = member
    return shown


def _is_connection(member: Object, selection: tuple[Field, ...]) -> bool:
    if not selection or id_name(member) or any("(" in key for key in member):
        return False
    lists = any(field.fields and type(member.get(field.key)) is list for field in selection)
    return lists or all(is_count(key) or key == TYPE_NAME for key in member)


def _parts(field: Field, connection: Object) -> Object:
    """Edges that hold nothing but their nodes are kept as the nodes."""
    parts = dict(connection)
    of_edges = {below.key for part in field.fields or () if part.key == "edges" for below in part.fields or ()}
    if of_edges - {TYPE_NAME} == {"node"} and type(edges := parts.get("edges")) is list and None not in edges:
        parts["nodes"] = [edge.get("node") for edge in parts.pop("edges")]
    parts.pop(TYPE_NAME, None)
    return {f"{field.holding(name)}.{name}": part for name, part in parts.items()}
