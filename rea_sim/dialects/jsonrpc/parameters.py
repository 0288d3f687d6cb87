"""Parameters: those that only repeat the session, those that name the real method, and those given by position."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Final

from attrs import frozen

from rea_sim.values.json import Json, Object, as_text, equal, kind
from rea_sim.values.pointers import Pointer, at

_NAME: Final = re.compile(r"[A-Za-z_][\w.-]{0,63}")


@frozen
class Parameters:
    """How one endpoint's methods take their parameters."""

    dispatchers: dict[str, tuple[Pointer, ...]]
    """By method: where its parameters name the operation, for a method that only passes calls on."""
    inner: dict[str, tuple[str, int]]
    """By such a method: the member that holds the operation's own parameters after others, and how many others."""
    session: int
    """How many leading parameters every call repeats, such as a token."""
    positional: bool
    """Whether an array is a row of parameters even when they are all of one kind."""
    packed: bool
    """Whether a call that is passed on has its positional parameters in an array, and named ones after that."""

    def call(self, method: str, params: Json) -> tuple[str, Json]:
        """The operation's name, and its arguments as an object unless they are one list of like values."""
        if type(params) is list:
            params = params[self.session :]
        pointers = self.dispatchers.get(method, ())
        name = ".".join(as_text(at(params, pointer)) for pointer in pointers) or method
        if method in self.inner and type(row := at(params, self.inner[method][:1])) is list:
            own = row[self.inner[method][1] :]
            return name, _spread(own[0]) | dict(*own[1:]) if self.packed and _is_packed(own) else _spread(own)
        if pointers and type(params) is dict:
            return name, {n: _spread(v) if type(v) is list else v for n, v in params.items() if (n,) not in pointers}
        if type(params) is list and (self.positional or len(set(map(kind, params))) != 1):
            return name, _spread(params)
        return name, params if type(params) in (dict, list) else {}


def _spread(row: Sequence[Json]) -> Object:
    return {str(index): value for index, value in enumerate(row)}


def _is_packed(row: Sequence[Json]) -> bool:
    return list(map(type, row)) in ([list], [list, dict])


def parameters_of(calls: Sequence[tuple[str, Json]]) -> Parameters:
    by_method: dict[str, list[Json]] = defaultdict(list)
    for method, params in calls:
        by_method[method].append(params)
    rows = [params for _, params in calls if type(params) is list]
    named = sum(any(type(params) is dict and params for params in group) for group in by_method.values())
    session = _repeated(rows) if len(by_method) > 2 and len(rows) == len(calls) else 0
    dispatchers, inner, packed = {}, {}, False
    if len(by_method) == 1:
        ((method, group),) = by_method.items()
        dispatchers[method], row = _naming(group)
        if row:
            passed = (at(params, row[:1]) for params in group if at(params, ("method",)) == at(group[-1], ("method",)))
            inner, packed = {method: row}, all(_is_packed(own[row[1] :]) for own in passed if type(own) is list)
    return Parameters(dispatchers, inner, session, 3 * named < len(by_method), packed)


def _repeated(rows: Sequence[list[Json]]) -> int:
    count = 0
    while all(len(row) > count and type(row[count]) is str and equal(row[count], rows[0][count]) for row in rows):
        count += 1
    return count


def _naming(group: Sequence[Json]) -> tuple[tuple[Pointer, ...], tuple[str, int] | None]:
    """Where the calls of an endpoint's only method name what they are for: in members, or early in a row."""
    objects = [params for params in group if type(params) is dict]
    if "method" not in (objects[0] if objects else ()):
        return (), None
    for member, value in objects[0].items():
        rows = [p[member] for p in objects if type(p.get(member)) is list and p["method"] == objects[-1].get("method")]
        if type(value) is list and len(rows) > 2:
            scalars = min(next((i for i, v in enumerate(row) if type(v) in (dict, list)), len(row)) for row in rows)
            if varying := [index for index in range(scalars) if _are_names([row[index] for row in rows], 2)]:
                return tuple((member, index) for index in varying), (member, varying[-1] + 1)
    members = [name for name in objects[0] if _are_names([params.get(name) for params in objects], 1)]
    return tuple((name,) for name in sorted(members, key=lambda name: name == "method")), None


def _are_names(values: Sequence[Json], distinct: int) -> bool:
    return all(type(value) is str and _NAME.fullmatch(value) for value in values) and len(set(values)) >= distinct
