"""The few forms of JSON Schema that the catalog uses."""

from collections.abc import Sequence

from rea_sim.values.json import Json, Object, kind


def object_schema(properties: Object, required: Sequence[str] = ()) -> Object:
    return {
        "type": "object",
        "properties": properties,
        **({"required": list(required)} if required else {}),
    }


def schema_of_kind(name: str, example: Json = None) -> Object:
    """Any value of a JSON type. Some clients need an array's `items`, which an example can narrow."""
    if name == "object":
        return object_schema({})
    if name != "array":
        return {} if name == "null" else {"type": name}
    kinds = set(map(kind, example)) if kind(example) == "array" else set()
    return {"type": "array", "items": schema_of_kind(kinds.pop(), example[0]) if len(kinds) == 1 else {}}


def schema_of_values(values: Sequence[Json]) -> Object:
    """The type that recorded values share, at every depth."""
    given = [value for value in values if value is not None]
    if len(kinds := set(map(kind, given))) != 1:
        return {}
    if kinds == {"array"}:
        return {"type": "array", "items": schema_of_values([element for value in given for element in value])}
    if kinds != {"object"}:
        return {"type": kinds.pop()}
    names = dict.fromkeys(name for value in given for name in value)
    return object_schema({name: schema_of_values([value.get(name) for value in given]) for name in names})
