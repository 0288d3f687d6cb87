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
