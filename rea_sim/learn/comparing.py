"""How a rendered answer is compared with a recorded one, when a view is tried on the initial state."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from rea_sim.model.lists import ListView
from rea_sim.model.views import ItemView, View
from rea_sim.values.json import Json, differences
from rea_sim.values.pointers import Pointer


class Mismatch(NamedTuple):
    pointer: Pointer
    expected: Json
    recorded: Json
    field: str | None = None
    """The field of an entity in which it lies, if it lies in one."""
    place: int | None = None
    """That entity's place in a list."""


def mismatches(view: View, expected: Json, recorded: Json, volatile: Collection[str]) -> Iterator[Mismatch]:
    """Every difference that is not in a volatile field or in a member minted for each response."""
    minted = getattr(view, "per_response", ())
    for pointer, left, right in differences(expected, recorded):
        if any(pointer[: len(place)] == place for place in minted):
            continue
        field, index = locate(view, pointer)
        if field not in volatile:
            yield Mismatch(pointer, left, right, field, index)


def locate(view: View, pointer: Pointer) -> tuple[str | None, int | None]:
    if (
        not isinstance(view, ItemView | ListView)
        or view.pointer is None
        or pointer[: len(view.pointer)] != view.pointer
    ):
        return None, None
    rest = pointer[len(view.pointer) :]
    if isinstance(view, ItemView):
        return view.field or (str(rest[0]) if rest else None), None
    return (str(rest[1]) if len(rest) > 1 else None), (int(rest[0]) if rest else None)
