"""Readings: how a body that is not an object of members says what an entity's fields become."""

from typing import TypeAlias

import jsonpatch
from attrs import frozen

from rea_sim.errors import Refused
from rea_sim.values.json import ABSENT, Json, Object, clone, show
from rea_sim.values.knowledge import need_known

_MOST_OPERATIONS = 1000


@frozen
class AsField:
    """The whole body is the value of one field."""

    field: str

    def members(self, body: Json, held: Object) -> Object:
        return {} if body is ABSENT else {self.field: body}


@frozen
class AsPatch:
    """The body is a JSON Patch. It sends each field that it reaches into, whole; one that it removes, as null."""

    def members(self, body: Json, held: Object) -> Object:
        if not is_patch(body) or len(body) > _MOST_OPERATIONS:
            detail = f"an array of at most {_MOST_OPERATIONS} objects, each with `op` and a `path` below the root"
            raise Refused(f"the body must be a JSON Patch: {detail}", "invalid_arguments")
        if any(step["op"] == "copy" for step in body[1:]):
            raise Refused("only the first operation of a patch may be a copy")  # Each copy can double a value.
        reads = {_field(step[part]) for step in body for part in ("path", "from") if type(step.get(part)) is str}
        fields = {name: value for name, value in held.items() if name in reads}
        need_known(fields, "this patch")
        try:
            patched = jsonpatch.apply_patch(clone(fields), clone(body), in_place=True)
        except (jsonpatch.JsonPatchException, jsonpatch.JsonPointerException, TypeError, LookupError) as error:
            raise Refused(f"the patch does not apply, and the capture shows no such call: {show(str(error))}") from None
        moved = (step["from"] for step in body if step["op"] == "move")
        written = (*(step["path"] for step in body if step["op"] != "test"), *moved)
        return {name: patched.get(name) for name in map(_field, written)}


Reading: TypeAlias = AsField | AsPatch


def is_patch(body: Json) -> bool:
    steps = body if type(body) is list else ()
    return bool(steps) and all(
        type(step) is dict and type(step.get("op")) is type(step.get("path")) is str and step["path"][:1] == "/"
        for step in steps
    )


def _field(path: str) -> str:
    return path[1:].partition("/")[0].replace("~1", "/").replace("~0", "~")
