"""Selectors: the parameters by which a caller chooses the members of a result. They make a selection, as GraphQL's."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Final, TypeAlias

from attrs import Factory, frozen

from rea_sim.model.selections import Field, Place, Selection, objects
from rea_sim.values import words
from rea_sim.values.json import ABSENT, Json, Object, as_text
from rea_sim.values.pointers import Pointer, at, replace_at

_UNASKED: Final = 2
"""The most scalar members that may come beside those that a list names, such as an id and a label."""

_Tree: TypeAlias = dict[tuple[str, str], "_Tree | None"]


@frozen
class Selectors:
    """Those of one method."""

    places: dict[Pointer, Place] = Factory(dict)
    """By parameter: the objects whose members it lists, or the member that it adds. The rows' own comes first."""
    wholes: dict[str, tuple[str, ...]] = Factory(dict)
    """The members of a row when the first parameter is a word, such as one for all of them, or is left out."""
    unasked: dict[Place, tuple[str, ...]] = Factory(dict)
    """The members that come whether they are named or not."""

    def split(self, arguments: Json) -> tuple[Json, Selection]:
        """The arguments that are left, and the selection that the others make."""
        given = {pointer: at(arguments, pointer) for pointer in self.places}
        if not given:
            return arguments, None
        first, *others = given
        names = _names(given[first]) or self.wholes.get(_word(given[first]))
        if names is None:
            return arguments, None
        tree: _Tree = {}
        for place in self.unasked:
            if len(place) < len(self.places[first]):
                self._add(tree, place, ())
        self._add(tree, self.places[first], names)
        for pointer in others:
            place, value = self.places[pointer], given[pointer]
            if listed := _names(value):
                self._add(tree, place, listed)
            elif value is not ABSENT and value:
                _branch(tree, place[:-1])[f"{place[-1]}({_word(value)})", place[-1]] = None
        for pointer in given:
            arguments = replace_at(arguments, pointer, ABSENT) if given[pointer] is not ABSENT else arguments
        return arguments, _selection(tree)

    def _add(self, tree: _Tree, place: Place, names: Sequence[str]) -> None:
        branch = _branch(tree, place)
        for name in (*self.unasked.get(place, ()), *names):
            branch.setdefault((name, name), None)


def _branch(tree: _Tree, place: Place) -> _Tree:
    for name in place:
        below = tree[name, name] = tree.get((name, name)) or {}
        tree = below
    return tree


def _selection(tree: _Tree | None) -> Selection:
    return None if tree is None else tuple(Field(*names, _selection(below)) for names, below in tree.items())


def _names(value: Json) -> list[str]:
    return value if type(value) is list and all(type(name) is str for name in value) else []


def _word(value: Json) -> str:
    return "" if value is ABSENT else as_text(value)


class Shown:
    """One successful call: its parameters, and the members that all objects at each place of its result have."""

    def __init__(self, arguments: Json, result: Json) -> None:
        self.arguments, self.result = arguments, result

    @cached_property
    def members(self) -> dict[Place, Object]:
        found: dict[Place, Object] = {}
        for place, value in objects(self.result):
            found[place] = {name: member for name, member in found.get(place, value).items() if name in value}
        return found

    @cached_property
    def parameters(self) -> dict[Pointer, Json]:
        return dict(_parameters(self.arguments, ()))


def _parameters(value: Json, pointer: Pointer) -> Iterator[tuple[Pointer, Json]]:
    for name, member in value.items() if type(value) is dict and len(pointer) < 3 else ():
        yield (*pointer, name), member
        yield from _parameters(member, (*pointer, name))


def selectors_of(calls: Mapping[str, Sequence[Shown]]) -> dict[str, Selectors]:
    """By method. A parameter that lists the members of one method's rows does so for any method that takes it."""
    listing = {method: _listing(shown) for method, shown in calls.items()}
    usual = Counter(next(iter(places.items())) for places in listing.values() if places)
    found = {}
    for method, shown in calls.items():
        sent = (pair for pair, _ in usual.most_common() if any(pair[0] in call.parameters for call in shown))
        shared = next((pair for pair in sent if any(pair[1] in call.members for call in shown)), None)
        if places := dict([shared] if shared else []) | listing[method]:
            found[method] = _selectors(places | _adding(shown, places), shown)
    return found


def _listing(shown: Sequence[Shown]) -> dict[Pointer, Place]:
    """The parameters that list members, shallowest place first. Each place goes to the list that fits it best."""
    fits: dict[tuple[Pointer, Place], int] = {}
    refuted = set()
    for call in shown:
        for pointer, value in call.parameters.items():
            for place, members in call.members.items() if (names := _names(value)) else ():
                beside = sum(type(member) not in (dict, list) for name, member in members.items() if name not in names)
                if not members.keys() >= set(names):
                    refuted.add((pointer, place))
                elif beside <= min(_UNASKED, len(names)):
                    fits[pointer, place] = min(beside, fits.get((pointer, place), beside))
    chosen: dict[Pointer, Place] = {}
    for pointer, place in sorted(fits, key=lambda pair: (not _is_named_for(*pair), fits[pair], len(pair[1]))):
        if (pointer, place) not in refuted and pointer not in chosen and place not in chosen.values():
            chosen[pointer] = place
    return dict(sorted(chosen.items(), key=lambda pair: len(pair[1])))


def _is_named_for(pointer: Pointer, place: Place) -> bool:
    own = words.words(place[-1]) if place else ()
    return bool(own) and words.words(str(pointer[-1]))[-len(own) :] == own


def _adding(shown: Sequence[Shown], listing: Mapping[Pointer, Place]) -> dict[Pointer, Place]:
    """The parameters that are named for a member which the rows have just when they are sent."""
    first, rows = next(iter(listing.items()))
    calls = [call for call in shown if rows in call.members]
    listed = {name for call in calls for name in _names(call.parameters.get(first))}
    members = dict.fromkeys(name for call in calls for name in call.members[rows] if name not in listed)
    pointers = dict.fromkeys(p for call in calls for p in call.parameters if p not in listing and p[:-1] == first[:-1])
    return {
        pointer: (*rows, name)
        for pointer in pointers
        for name in members
        if _is_named_for(pointer, (name,))
        and pointer[-1] != name
        and all((pointer in call.parameters) == (name in call.members[rows]) for call in calls)
    }


def _selectors(places: dict[Pointer, Place], shown: Sequence[Shown]) -> Selectors:
    first, rows = next(iter(places.items()))
    added = {place[-1] for pointer, place in places.items() if pointer != first and place[:-1] == rows and place}
    wholes: dict[str, tuple[str, ...]] = {}
    unasked: dict[Place, list[list[str]]] = defaultdict(list)
    for call in (call for call in shown if rows in call.members):
        for depth in range(len(rows)):
            unasked[rows[:depth]].append(list(call.members[rows[:depth]]))
        for pointer, place in places.items():
            members = [name for name in call.members.get(place, ()) if place != rows or name not in added]
            if names := _names(call.parameters.get(pointer)):
                unasked[place].append([name for name in members if name not in names])
            elif pointer == first:
                wholes[_word(at(call.arguments, first))] = tuple(members)
    for place in places.values():
        unasked[place].append(_own_id(place, shown))
    return Selectors(places, wholes, {p: tuple(dict.fromkeys(chain(*lists))) for p, lists in unasked.items()})


def _own_id(place: Place, shown: Sequence[Shown]) -> list[str]:
    """Rows come with their id whether it is asked for or not, unless the capture shows one that came without."""
    rows = [call.members[place] for call in shown if place in call.members]
    ids = [name for row in rows[:1] for name in row if name.lower().endswith("id")]
    own = [name for name in ids if name.lower() == "id"] or ids[:1]
    return own if all(name in row for row in rows for name in own) else []
