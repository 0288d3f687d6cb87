"""What an argument's name suggests that it filters on. A name proposes; only recordings confirm."""

from collections.abc import Iterable, Sequence

from rea_sim.model.queries.conditions import Test
from rea_sim.model.queries.syntax import Arguments, Name
from rea_sim.model.state import ASIDE, Entity
from rea_sim.values import words
from rea_sim.values.json import Json, as_text
from rea_sim.values.pointers import Pointer, generalised, leaves

_SAMPLE = 64


def places_of(entities: Iterable[Entity]) -> list[Pointer]:
    """The pointers at which entities hold scalars, shallowest first."""
    found = {
        generalised(pointer): None
        for entity, _ in zip(entities, range(_SAMPLE), strict=False)
        for pointer, _ in leaves(entity.fields)
        if len(pointer) <= 3 and str(pointer[0])[:1] != ASIDE
    }
    return sorted(found, key=len)


def _without(stems: tuple[str, ...], run: tuple[str, ...]) -> tuple[str, ...] | None:
    """The stems less the last occurrence of a run of them."""
    starts = (start for start in range(len(stems) - len(run), -1, -1) if run and stems[start : start + len(run)] == run)
    return next((stems[:start] + stems[start + len(run) :] for start in starts), None)


def suggested(name: Name, value: Json, places: Sequence[Pointer]) -> list[list[Test]]:
    """The tests that a name suggests, in tiers, likeliest first."""
    stems = tuple(
        word if word in words.OPERATOR_WORDS else words.singular(word) for word in words.words(" ".join(name))
    )
    rests = {p: rest for p in places if (rest := _without(stems, words.stems(str(p[0])))) is not None}
    if not rests:  # The name may be that of a member inside a field, such as `attributes`.
        inner = (pointer for pointer in places if len(pointer) == 2 and type(pointer[1]) is str)
        rests = {p: rest for p in inner if (rest := _without(stems, words.stems(str(p[1])))) is not None}
    if not rests:
        return []
    shortest = min(map(len, rests.values()))
    nearest = [pointer for pointer, rest in rests.items() if len(rest) == shortest]
    named = [words.OPERATOR_WORDS[word] for word in rests[nearest[0]] if word in words.OPERATOR_WORDS]
    tiers = [named[-1:]] if named else [["in", "all"]] if type(value) is list else [["eq"], ["in"], ["contains"]]
    return [[Test(pointer, operator) for pointer in nearest for operator in tier] for tier in tiers]


def is_neutral(name: Name, value: Json) -> bool:
    """Whether an argument, by its name or its value, leaves out no entity that a page could show."""
    plain = words.squashed(name[-1])
    arranging = words.SORT_NAMES | words.DIRECTION_NAMES | words.VARIANT_NAMES
    return is_paging(name) or plain in arranging or is_blank(value)


def is_blank(value: Json) -> bool:
    return (
        value in ("", []) or as_text(value) in words.EVERYTHING or words.squashed(as_text(value)) in words.CONJUNCTIONS
    )


def is_paging(name: Name) -> bool:
    return words.squashed(name[-1]) in words.PAGING_NAMES


def starts_at_zero(given: Arguments) -> bool:
    """A positive page number proves nothing: pages may count from zero."""
    starts = words.OFFSET_NAMES | words.PAGE_NAMES
    return all(as_text(value) == "0" for name, value in given.items() if words.squashed(name[-1]) in starts)
