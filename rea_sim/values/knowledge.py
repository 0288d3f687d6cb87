"""Finding, assuming and storing the unknown values within a JSON value."""

from collections.abc import Iterator

import orjson

from rea_sim.errors import Refused
from rea_sim.values.json import ABSENT, Json, Object, show
from rea_sim.values.pointers import Pointer, replace_at, spell, walk
from rea_sim.values.unknown import Cause, Unknown


def unknowns(value: Json) -> Iterator[tuple[Pointer, Unknown]]:
    """Each unknown value within `value`, itself included."""
    try:
        orjson.dumps(value)  # What can be written holds none, and this is far faster than a search.
    except TypeError:
        return (found for found in walk(value) if type(found[1]) is Unknown)
    return iter(())


def plausible(value: Json) -> Json:
    """`value` with a plausible value in place of each unknown one. A member that has none is left out."""
    for pointer, unknown in unknowns(value):
        in_array = bool(pointer) and type(pointer[-1]) is int
        value = replace_at(value, pointer, None if in_array and unknown.plausible is ABSENT else unknown.plausible)
    return value


def unknown(cause: Cause, value: Json) -> Unknown:
    """`value`, as no more than plausible."""
    return Unknown(cause, plausible(value))


def need_known(value: Json, use: str) -> None:
    """Raises Refused if a value is unknown or holds one that is. No mode filters or sorts on a guess."""
    for _, found in unknowns(value):
        raise Refused(f"{use} would rest on an unknown value: {found.cause}")


def stored(holder: Object) -> Object:
    """An object as plain JSON. If it held unknown values, its member `unknown` gives each one's cause by pointer."""
    causes = {spell(pointer): found.cause.value for pointer, found in unknowns(holder)}
    return {**plausible(holder), "unknown": causes} if causes else holder


def restored(written: Object) -> Object:
    """The object that `stored` wrote. Raises ValueError for an `unknown` member that it cannot have written."""
    if "unknown" not in written:
        return written
    holder = dict(written)
    if type(causes := holder.pop("unknown")) is not dict:
        raise ValueError("must be a JSON object")
    for text, cause in causes.items():
        if cause not in [each.value for each in Cause]:
            raise ValueError(f"gives the cause {show(cause)}; use one of {', '.join(each.value for each in Cause)}")
        pointer, held = _followed(holder, text)
        holder = replace_at(holder, pointer, unknown(Cause(cause), held))
    return holder


def _followed(holder: Object, text: str) -> tuple[Pointer, Json]:
    """A pointer's steps, and what is there. Only its last member may be missing."""
    steps: list[str | int] = []
    value: Json = holder
    for name in (part.replace("~1", "/").replace("~0", "~") for part in text.split("/")[1:]):
        if type(value) is dict:
            steps.append(name)
            value = value.get(name, ABSENT)
        elif type(value) is list and name.isdecimal() and len(name) < 10 and int(name) < len(value):
            steps.append(int(name))
            value = value[int(name)]
        else:
            steps = []
            break
    if (len(steps) < 2 and steps != ["value"]) or not text.startswith("/"):
        raise ValueError(f"names {show(text)}, which is no place within a stored value; correct or remove it")
    return tuple(steps), value
