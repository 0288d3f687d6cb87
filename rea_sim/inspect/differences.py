"""What a failed check found, cut down to the part that differs."""

from collections.abc import Iterator
from typing import NamedTuple

from rea_sim.events.findings import STATUS, CheckFailed, Difference
from rea_sim.events.subjects import DocumentAt
from rea_sim.inspect.names import counted, cut, listed, plain
from rea_sim.model.model import Model
from rea_sim.values.json import ABSENT, Json, as_text, is_key, show
from rea_sim.values.pointers import spell

_WIDTH = 140
_CONTEXT = 30


class Contrast(NamedTuple):
    place: str
    expected: str
    recorded: str
    gist: str


def contrasts(check: CheckFailed, model: Model) -> Iterator[Contrast]:
    type = None if isinstance(check.subject, DocumentAt) else model.types.get(check.subject.type)
    for difference in check.differences:
        yield _contrast(difference, type.id_field if type else "id")


def gist(check: CheckFailed, model: Model) -> str:
    """How the recorded answer differs, in a phrase that follows the read's name."""
    found = list(contrasts(check, model))
    if len(found) == 1:
        return found[0].gist
    return f"differs at {listed((contrast.place for contrast in found), 3)}" if found else "differs"


def _contrast(difference: Difference, id_field: str) -> Contrast:
    pointer, expected, recorded = difference
    place = plain(spell(pointer)) or "the body"
    if pointer == STATUS:
        return Contrast(
            "the status", show(expected), show(recorded), f"answers {recorded}, where {expected} was expected"
        )
    if expected is ABSENT and recorded is ABSENT:
        required = "a value, since the view requires this field"
        return Contrast(place, required, "nothing", f"lacks {place}, which its view requires")
    if not pointer and expected is ABSENT:
        return Contrast(place, "no such entity", show(recorded, _WIDTH), "shows an entity that the state did not hold")
    if not pointer and recorded is ABSENT:
        return Contrast(place, show(expected, _WIDTH), "no such entity", "finds no entity where the state held one")
    if type(expected) is list and type(recorded) is list:
        for name in id_field, "id":
            if found := _memberships(place, _identities(expected, name), _identities(recorded, name), name):
                return found
    ours, theirs = sides(expected, recorded)
    return Contrast(place, ours, theirs, f"shows {cut(theirs, 48)} at {place}, where {cut(ours, 48)} was expected")


def _identities(elements: list[Json], name: str) -> list[str] | None:
    found = [element.get(name) if type(element) is dict else None for element in elements]
    return [as_text(value) for value in found] if all(map(is_key, found)) else None


def _memberships(place: str, ours: list[str] | None, theirs: list[str] | None, name: str) -> Contrast | None:
    """Two lists of entities differ by who is in them, which their JSON would bury."""
    if ours is None or theirs is None or set(ours) == set(theirs):
        return None
    lacks, adds = sorted(set(ours) - set(theirs)), sorted(set(theirs) - set(ours))

    def side(members: list[str], own: list[str]) -> str:
        return counted(len(members), "element") + (f", among them {name} {listed(own, 4)}" if own else "")

    phrases = [f"{verb} {name} {listed(own, 2)}" for verb, own in (("lacks", lacks), ("also lists", adds)) if own]
    where = "" if place == "the body" else f" at {place}"
    return Contrast(place, side(ours, lacks), side(theirs, adds), " and ".join(phrases) + where)


def sides(left: Json, right: Json, width: int = _WIDTH) -> tuple[str, str]:
    """Two values as text, each cut so that the first place at which they differ is in view."""
    ours, theirs = show(left, 1 << 30), show(right, 1 << 30)
    shared = next((n for n, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), 0)
    if shared > _CONTEXT and max(len(ours), len(theirs)) > width:
        ours, theirs = ("…" + text[shared - _CONTEXT :] for text in (ours, theirs))
    return cut(ours, width), cut(theirs, width)
