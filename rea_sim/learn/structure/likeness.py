"""Whether two outlets show the same entities. Ids alone do not say: small ones coincide."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rea_sim.learn.structure.outlets import Row
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import Json, Object, as_text, equal, is_key

_LONG_ID = 16
"""An id of this length is not expected of two entities."""
TYPE_NAME = "__typename"
"""The member in which GraphQL states an object's type."""
_NEAREST = 8
"""How many of an id's rows are tried as a row's twin."""


class Twins(NamedTuple):
    guest: Row
    host: Row


def _by_id(rows: Iterable[Row], identity: str) -> dict[str, list[Row]]:
    found = defaultdict(list)
    for row in rows:
        if is_key(row.fields.get(identity)):
            found[as_text(row.fields[identity])].append(row)
    return found


def twins(guests: Sequence[Row], hosts: Sequence[Row], identity: str, related: bool = False) -> list[Twins]:
    """Each guest that is one of the hosts. There are none unless most of those that share an id are.

    Between `related` routes, it is enough that one shows part of what the other does.
    """
    if not all(identity in guest.fields for guest in guests):
        return []
    ours, theirs = _by_id(guests, identity), _by_id(hosts, identity)
    if not (shared := [id for id in ours if id in theirs]):
        return []
    judge = _Judge(identity, related, _boilerplate(ours) | _boilerplate(theirs))
    found = [pair for id in shared for guest in ours[id] if (pair := judge.twin(guest, theirs[id]))]
    if not _is_two_thirds(len(found), of=sum(len(ours[id]) for id in shared)):
        return []
    return [] if any(_part_ways(_in_one_place(ours[id], id), _in_one_place(theirs[id], id)) for id in shared) else found


def _boilerplate(by_id: dict[str, list[Row]]) -> set[tuple[str, str]]:
    """The texts that most of several entities hold in one field, and so tell none of them apart."""
    holders: dict[tuple[str, str], set[str]] = defaultdict(set)
    for id, rows in by_id.items():
        for row in rows:
            for name, value in row.fields.items():
                if text := _text_of(value):
                    holders[name, text].add(id)
    return {held for held, ids in holders.items() if len(ids) > 1 and 2 * len(ids) >= len(by_id)}


class _Judge(NamedTuple):
    identity: str
    related: bool
    boilerplate: set[tuple[str, str]]

    def twin(self, guest: Row, hosts: list[Row]) -> Twins | None:
        nearest = sorted(hosts, key=lambda host: abs((host.epoch or 0) - (guest.epoch or 0)))[:_NEAREST]
        return next((Twins(guest, host) for host in nearest if self._agree(guest.fields, host.fields)), None)

    def _agree(self, left: Object, right: Object) -> bool:
        """Two objects must share half of their fields and agree in most, and in most of those that are telling."""
        if TYPE_NAME in left and TYPE_NAME in right:
            return bool(left[TYPE_NAME] == right[TYPE_NAME])
        shared = [name for name in left if name in right and name != self.identity]
        same = {name for name in shared if equal(left[name], right[name])}
        if self.related and len(same) + 1 == min(len(left), len(right)):
            return True
        telling = [name for name in shared if self._tells(name, left) and self._tells(name, right)]
        # An embedded object is often another entity, so it speaks only where no text does.
        telling = [name for name in telling if type(left[name]) is str] or telling
        id = as_text(left[self.identity])
        is_named_alike = not id.isdigit() and len(same) == len(left) - 1 == len(right) - 1 > 1
        told = len(same.intersection(telling)) + (is_named_alike or (len(id) >= _LONG_ID and bool(same)))
        overlapping = 2 * (len(shared) + 1) >= min(len(left), len(right))
        return overlapping and 2 * told > len(telling) and _is_two_thirds(len(same), of=len(shared))

    def _tells(self, name: str, fields: Object) -> bool:
        return bool(text := _text_of(fields[name])) and (name, text) not in self.boilerplate


def _text_of(value: Json) -> str:
    """A text, or the texts in an object. Numbers and flags coincide too easily to tell entities apart."""
    if type(value) is dict:
        return "".join(member for member in value.values() if type(member) is str)
    return value if type(value) is str else ""


def _part_ways(ours: list[Row], theirs: list[Row]) -> bool:
    """Whether a write showed through one route and not the other: a text on which they agreed changed in one, and
    the other, read after that, kept it to the end."""
    return _outlasts(ours, theirs) or _outlasts(theirs, ours)


def _outlasts(kept: list[Row], moved: list[Row]) -> bool:
    moved = [row for row in moved if row.fields.keys() == moved[0].fields.keys()]  # Views spell texts differently.
    if not kept or len(moved) < 2:
        return False
    for name, old in moved[0].fields.items():
        if type(old) is str and moved[-1].fields.get(name, old) != old and not timestamp(old):
            since = next(row.epoch or 0 for row in moved if row.fields.get(name, old) != old)
            written = since > (moved[0].epoch or 0)
            if written and (kept[-1].epoch or 0) >= since and all(row.fields.get(name) == old for row in kept):
                return True
    return False


def _in_one_place(rows: list[Row], id: str) -> list[Row]:
    """An id's rows in the order of time, unless several collections hold that id, and so several entities."""
    timed = sorted((row for row in rows if row.epoch is not None), key=lambda row: row.epoch or 0)
    return timed if len({row.values[: -1 if row.values[-1:] == (id,) else None] for row in rows}) < 2 else []


def _is_two_thirds(count: int, of: int) -> bool:
    return 3 * count >= 2 * of
