"""Layouts: how an answer arranges its entities, where that is not as flat objects in an array.

The learner and the state see only the flat form. An answer takes its layout as the last step before it is served.
"""

from collections.abc import Callable
from typing import Literal

from attrs import Factory, frozen

from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Json, Object, as_text, kind
from rea_sim.values.knowledge import plausible, unknown
from rea_sim.values.pointers import Pointer, at, replace_at
from rea_sim.values.unknown import Cause


@frozen(eq=False)
class Wrapping:
    """An object whose member `home` holds the entity's identity, and most of its fields."""

    home: str
    outer: frozenset[str] = frozenset()
    """The fields that stand beside the home."""
    copies: tuple[tuple[Pointer, str], ...] = ()
    """Places outside the home that repeat one of its fields."""
    constants: Object = Factory(dict)
    positional: tuple[str, ...] = ()
    """Members, such as a cursor, that belong to the row's place in its list and not to its entity."""

    def flat(self, row: Object) -> Object:
        copied = {name: value for pointer, name in self.copies if (value := at(row, pointer)) is not ABSENT}
        return {**copied, **row.get(self.home, {}), **{name: row[name] for name in row if name in self.outer}}

    def wrapped(self, fields: Object, with_home: bool) -> Object:
        row: Object = dict(self.constants)
        for pointer, name in self.copies:
            row = replace_at(row, pointer, fields[name]) if name in fields else row
        if with_home:
            row[self.home] = {name: value for name, value in fields.items() if name not in self.outer}
        return row | {name: value for name, value in fields.items() if name in self.outer}


def tail_of(name: Json) -> str:
    """The last segment of a URL, or of a name that is written like a path."""
    return paths.decoded(as_text(name).rstrip("/").rpartition("/")[2])


@frozen(eq=False)
class Layout:
    pointer: Pointer
    holder: Literal["one", "array", "map", "keys"]
    """What stands there: one entity, an array of them, an object that maps their keys to them, or their bare keys."""
    key: str = ""
    """The field that holds an entity's key in the flat form."""
    hides_key: bool = False
    """Whether answers lack that field."""
    key_within: Pointer = ()
    """The place of a text that ends in the key, as a URL or a resource's full name does."""
    wrapping: Wrapping | None = None
    home_on: tuple[str, str] | bool = True
    """Whether rows have their home, or the query parameter with which they do."""

    def flat(self, body: Json) -> Json:
        held = at(body, self.pointer)
        if kind(held) != ("object" if self.holder in ("one", "map") else "array"):
            return body
        if self.holder == "keys":
            return replace_at(body, self.pointer, [{self.key: key} for key in held])
        if self.holder == "map":
            return replace_at(body, self.pointer, [{self.key: key, **row} for key, row in held.items()])
        for name in self.wrapping.positional if self.wrapping else ():
            body = replace_at(body, self._column(name), [row.get(name) for row in held])
        return replace_at(body, self.pointer, self._each(held, self.wrapping.flat if self.wrapping else self._keyed))

    def _keyed(self, row: Object) -> Object:
        name = at(row, self.key_within)
        return {self.key: tail_of(name), **row} if type(name) is str else row

    def _bare(self, row: Object) -> Object:
        return {name: value for name, value in row.items() if name != self.key} if self.hides_key else row

    def restored(self, body: Json, query: tuple[tuple[str, str], ...]) -> Json:
        held = at(body, self.pointer)
        if type(held) is not (dict if self.holder == "one" else list):
            return body
        if self.holder == "keys":
            return replace_at(body, self.pointer, [row[self.key] for row in held])
        if self.holder == "map":
            return replace_at(body, self.pointer, {as_text(plausible(row[self.key])): self._bare(row) for row in held})
        if not (wrapping := self.wrapping):
            return replace_at(body, self.pointer, self._each(held, self._bare))
        with_home = self.home_on is True or self.home_on in query
        rows = self._each(held, lambda fields: wrapping.wrapped(fields, with_home))
        for name in wrapping.positional:
            column = at(body, self._column(name))
            fits = type(column) is list and len(column) == len(rows)
            for index, row in enumerate(rows):
                row[name] = column[index] if fits else unknown(Cause.UNEXPLAINED, as_text(index))
            body = replace_at(body, self._column(name), ABSENT)
        return replace_at(body, self.pointer, rows)

    def _each(self, held: Json, change: Callable[[Object], Object]) -> Json:
        return change(held) if self.holder == "one" else [change(row) if type(row) is dict else row for row in held]

    def _column(self, name: str) -> Pointer:
        """In the flat form, the rows' positional members stand together in an array beside the list."""
        return *self.pointer[:-1], f"{self.pointer[-1]}/{name}"
