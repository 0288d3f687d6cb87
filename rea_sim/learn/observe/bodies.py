"""Where in a write's bodies the members stand, and whether one of them chooses what the call does."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set

from rea_sim.values import words
from rea_sim.values.json import Json, Object
from rea_sim.values.pointers import Pointer

_WORD = re.compile(r"[A-Za-z][A-Za-z_.-]{0,39}")


def envelope_of(bodies: Sequence[Json], fields: Set[str], nests: Set[str]) -> Pointer:
    """Where most of the bodies hold the entity's members, as `{"post": {...}}` and `{"posts": [{...}]}` do. `nests`
    are the members in which answers hold them."""
    objects = [body for body in bodies if type(body) is dict and body]
    votes = Counter(_innermost(body, fields, nests, len(objects) > 1, at_root=True)[1] for body in objects)
    return max(votes, key=lambda pointer: (votes[pointer], bool(pointer), -len(pointer)), default=())


def _innermost(
    outer: Object, fields: Set[str], nests: Set[str], repeated: bool, *, at_root: bool = False
) -> tuple[int, Pointer]:
    """The object that names most fields, with their number. A field's own value is never taken for it."""
    best: tuple[int, Pointer] = len(fields & outer.keys()), ()
    for steps, inner in _wrapped(outer):
        count, pointer = _innermost(inner, fields, nests, repeated)
        is_sole, in_array = len(outer) == 1, len(steps) == 2
        if steps[0] in fields:
            wraps = at_root and is_sole and in_array and count > 0
        elif steps[0] in nests and count:
            return count, (*steps, *pointer)
        else:
            wraps = count > best[0] or (is_sole and (in_array or repeated) and (at_root or count > 0))
        if wraps:
            best = count, (*steps, *pointer)
    return best


def _wrapped(outer: Object) -> Iterator[tuple[Pointer, Object]]:
    for name, member in outer.items():
        if type(member) is dict:
            yield (name,), member
        elif type(member) is list and len(member) == 1 and type(member[0]) is dict:
            yield (name, 0), member[0]


def is_word(text: str) -> bool:
    return _WORD.fullmatch(text) is not None


def operation_member(sent: Sequence[Object], fields: Set[str], stores_something: bool) -> str | None:
    """A member that is no field and holds one of several words, each for another thing that the call can do."""
    for name in sent[0] if sent else ():
        values = [members.get(name) for members in sent]
        if name in fields or not all(type(value) is str and is_word(value) for value in values):
            continue
        if len(set(values)) > 1 and (name in words.OPERATION_MEMBERS or not stores_something):
            return name
    return None
