"""The names by which calls can mean a place in a type's entities."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from attrs import Factory, frozen

from rea_sim.model.places import Entry, Place, dotted
from rea_sim.values import words

_SEPARATOR = re.compile(r"\.|/|__")
_ENTRY = re.compile(r"(\w+)\.`?([^`.]+)`?")


class Manner(NamedTuple):
    """How a name is made from its place. One recorded name licenses the others that are made in the same manner."""

    case: str
    omitted: Place = ()
    """The steps before those that the name spells."""
    nested: bool = False


@frozen(eq=False)
class Fields:
    named: dict[str, Place] = Factory(dict)
    """By each dotted name, and by its letters alone."""
    maps: Mapping[str, tuple[Place, str, str]] = Factory(dict)
    """The arrays that stand for maps: where each is, and the members that hold an entry's name and its value."""
    numerals: frozenset[Place] = frozenset()
    """The fields that hold only strings of digits, which sort as the numbers that they spell."""

    def find(self, name: str) -> Place | None:
        if place := self.named.get(name) or self.named.get(words.squashed(name) or name):
            return place
        if (match := _ENTRY.fullmatch(name)) and match[1] in self.maps:
            array, key, value = self.maps[match[1]]
            return *array, Entry(key, match[2]), value
        return None


def manner(name: str, place: Place) -> Manner:
    spelled = place[:-1] if any(isinstance(step, Entry) for step in place) else place
    start = next(
        (n for n in range(len(spelled)) if words.squashed(dotted(spelled[n:])) == words.squashed(name)),
        0,
    )
    exact = _SEPARATOR.sub(".", name.replace("`", "")) == _SEPARATOR.sub(".", dotted(spelled[start:]))
    case = "exact" if exact else "upper" if name.isupper() else "other"
    return Manner(case, place[:start], len(spelled) - start > 1)


def licensed(name: str, place: Place, manners: frozenset[Manner]) -> bool:
    """A recorded name for a nested place also licenses those for the fields themselves."""
    own = manner(name, place)
    return own in manners or (len(place) == 1 and any(own.case == each.case for each in manners))
