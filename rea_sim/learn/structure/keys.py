"""Keyed reads: those whose answers repeat one of their arguments, wherever it is passed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from attrs import evolve

from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.occurrences import SAMPLE
from rea_sim.learn.structure.outlets import Outlet, own_route, path_of, readable
from rea_sim.learn.structure.places import answer_places, is_usual
from rea_sim.model.operations import Operation
from rea_sim.model.slots import Slot
from rea_sim.model.tools import Tool
from rea_sim.model.types import key_in
from rea_sim.values import paths, words
from rea_sim.values.json import Json, as_text, is_key
from rea_sim.values.pointers import Pointer, at, leaves

Asked = Sequence[tuple[Json, str]]
"""Answers, each with the key that it was asked for."""


class Echo(NamedTuple):
    pointer: Pointer
    field: str


def preference(name: str) -> tuple[int, bool]:
    """How well a name suits an identity. The best sorts first."""
    usual = words.IDENTITY_NAMES
    return usual.index(name.lower()) if is_usual(name) else len(usual), not words.is_key_name(name)


def spellings(asked: str) -> tuple[str, ...]:
    return asked, paths.decoded(asked), paths.decoded(asked.replace("+", " "))


def _echo(bodies: Asked, given: str | None = None, named: str = "") -> Echo | None:
    """The place and field at which answers repeat their key. `given` is the only field that may; `named` is the
    argument's own name."""
    votes: Counter[Echo] = Counter()
    for body, asked in bodies:
        spelled = spellings(asked)
        for pointer, found in answer_places(body):
            for name, value in found.items():
                if is_key(value) and as_text(value) in spelled and given in (None, name):
                    votes[Echo(pointer, name)] += 1
    # A list of one child repeats its parent's key too, but seldom in every answer for several parents.
    several = len({asked for _, asked in bodies}) > 1

    def is_sure(echo: Echo) -> bool:
        steady = several and votes[echo] == len(bodies) and not words.is_reference(echo.field)
        return 0 not in echo.pointer or is_usual(echo.field) or echo.field in (given, named) or steady

    def rank(echo: Echo) -> tuple[int, bool, int, bool, tuple[int, bool]]:
        return -votes[echo], 0 in echo.pointer, len(echo.pointer), echo.field != named, preference(echo.field)

    best = min(filter(is_sure, votes), key=rank, default=None)
    if best is None or 2 * votes[best] < len(bodies):
        return None
    inner = (echo for echo in votes if votes[echo] == votes[best] and several and _only_wraps(bodies, best, echo))
    return next(inner, best)


def _only_wraps(bodies: Asked, outer: Echo, inner: Echo) -> bool:
    """An envelope may repeat the key beside the entity. Nothing else in it varies with the key."""
    if inner.pointer[:-1] != outer.pointer or inner.pointer == outer.pointer:
        return False
    objects = [found for body, _ in bodies if type(found := at(body, outer.pointer)) is dict]
    others = objects[0].keys() - {outer.field, inner.pointer[-1]}
    return all(found.get(name) == objects[0][name] for found in objects for name in others)


def by_path(manifest: Manifest, tool: Tool, identity: str | None) -> Outlet | None:
    """A read of the entity that the path's last parameter names. At most one word may follow that."""
    positions = paths.parameter_positions(tool.template)
    if not positions or len(tool.segments) - positions[-1] > 2:
        return None
    template, records = paths.join(tool.segments[: positions[-1]]), readable(manifest, tool)
    bodies = [(record.response.value, manifest.calls[record.ordinal].values[-1]) for record in records[:SAMPLE]]
    if (echo := _echo(bodies, identity)) is None:
        return None
    route = evolve(own_route(template, True), also_by=_second_key(bodies, echo))
    return Outlet(manifest, tool, "item", *echo, route, records, path=template)


def _second_key(bodies: Asked, first: Echo) -> str:
    """The field, such as a slug, by which the calls that gave no id named their entity."""
    pointer = (*first.pointer, first.field)
    rest = [(body, asked) for body, asked in bodies if as_text(at(body, pointer)) != paths.decoded(asked)]
    if not rest or (echo := _echo(rest)) is None:
        return ""
    is_sure = words.is_key_name(echo.field) or len({asked for _, asked in rest}) > 1
    return echo.field if echo.pointer == first.pointer and is_sure else ""


def by_argument(manifest: Manifest, tool: Tool) -> Outlet | None:
    """A read of the entity that the query or the body names, by one value or by several together."""
    records, found = readable(manifest, tool), []
    calls = [(record.response.value, manifest.calls[record.ordinal]) for record in records[:SAMPLE]]
    for argument in _arguments(records[0]) if records else ():
        bodies = [(body, key_in(argument, call)) for body, call in calls]
        if all(asked for _, asked in bodies) and (echo := _echo(bodies, named=argument.label.rpartition("/")[2])):
            found.append((len({asked for _, asked in bodies}), argument, echo))
    if not found:
        return None
    count, argument, echo = min(found, key=lambda each: (-each[0], preference(each[2].field)))
    together = [(other, repeated) for _, other, repeated in found if repeated.pointer == echo.pointer]
    if len({tuple(key_in(other, call) for other, _ in together) for _, call in calls}) == count:
        together = [(argument, echo)]
    # The last value of a key is the id, and those before it name the collection, as they would in a path.
    template, scope = path_of(tool), [f"{{{repeated.field}}}" for _, repeated in together[:-1]]
    route = own_route(paths.join([*paths.split(template), *scope]), True)
    route = evolve(route, arguments=tuple(other for other, _ in together))
    return Outlet(manifest, tool, "item", *together[-1][1], route, records, path=template)


def _arguments(record: Operation) -> Iterator[Slot]:
    yield from (Slot((0,), name) for name in dict(record.query))
    for pointer, value in leaves(record.request.value):
        # An array of keys selects a list, even when it holds only one.
        if pointer and is_key(value) and not any(isinstance(step, int) for step in pointer):
            yield Slot(pointer)
