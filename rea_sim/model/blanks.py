"""Blanks: the empty values that an application leaves out of its answers, or writes as null.

The learner and the state see every field with a value, so that a count may be 0 and a time may be unset. An answer
loses its blanks again just before it is served.
"""

from collections.abc import Callable, Iterator

from attrs import Factory, frozen

from rea_sim.values.json import ABSENT, Json, Object, equal
from rea_sim.values.pointers import EACH, Pointer, at, replace_at


@frozen(eq=False)
class Blanks:
    """Of one tool's answers."""

    fields: dict[Pointer, Object] = Factory(dict)
    """By the place of some objects: the fields that they may lack, each with the value that this stands for."""
    unwritten: tuple[Json, ...] = ()
    """The empty values that are left out of any field of those objects."""
    null_lists: tuple[Pointer, ...] = ()
    """The places of the lists that are null when they are empty."""

    def filled(self, body: Json) -> Json:
        for pointer in self.null_lists:
            body = replace_at(body, pointer, []) if at(body, pointer) is None else body
        for pointer, blanks in self.fields.items():
            body = _changed(body, pointer, lambda found, blanks=blanks: found | dict(_lacking(found, blanks)))  # type: ignore[misc]
        return body

    def restored(self, body: Json) -> Json:
        for pointer, blanks in self.fields.items():
            body = _changed(body, pointer, lambda found, blanks=blanks: dict(self._written(found, blanks)))  # type: ignore[misc]
        for pointer in self.null_lists:
            body = replace_at(body, pointer, None) if at(body, pointer) == [] else body
        return body

    def _written(self, found: Object, blanks: Object) -> Iterator[tuple[str, Json]]:
        for name, value in found.items():
            if value or not any(equal(value, empty) for empty in (*self.unwritten, blanks.get(name, ABSENT))):
                yield name, value


def _lacking(found: Object, blanks: Object) -> Iterator[tuple[str, Json]]:
    return (pair for pair in blanks.items() if pair[0] not in found)


def _changed(value: Json, pointer: Pointer, change: Callable[[Object], Object]) -> Json:
    """A value, with each object at a place in it changed."""
    if not pointer:
        return change(value) if type(value) is dict else value
    step, rest = pointer[0], pointer[1:]
    if step == EACH:
        return [_changed(each, rest, change) for each in value] if type(value) is list else value
    return value | {step: _changed(value[step], rest, change)} if type(value) is dict and step in value else value
