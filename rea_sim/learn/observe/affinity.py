"""What an argument's name and value suggest, before any query is learned. They rank; only recordings confirm."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice

from rea_sim.model.places import Place, dotted
from rea_sim.model.queries.conditions import Test
from rea_sim.model.queries.syntax import DIRECTIONS, Arguments, Name, sort_terms
from rea_sim.model.state import ASIDE, Entity
from rea_sim.values import words
from rea_sim.values.json import Json, Object, as_text
from rea_sim.values.pointers import Pointer, generalised, leaves

_SAMPLE, _DEEPEST = 64, 4
SIGNS = {"=": "eq", "==": "eq", "!=": "ne", ">": "gt", ">=": "gte", "<": "lt", "<=": "lte", "~": "contains"}
UNRELATED = (0, 0)


def places_of(entities: Iterable[Entity]) -> list[Pointer]:
    """The pointers at which entities hold scalars, shallowest first."""
    found = {
        generalised(pointer): None
        for entity in islice(entities, _SAMPLE)
        for pointer, _ in leaves(entity.fields)
        if len(pointer) <= _DEEPEST and str(pointer[0])[:1] != ASIDE
    }
    return sorted(found, key=len)


@lru_cache(maxsize=1 << 12)
def _stems(text: str) -> frozenset[str]:
    return frozenset(words.stems(text))


def affinity(text: str, place: Place) -> tuple[int, int]:
    """How many words of a text name a place; then 2 if they name all of it, and 1 if its first or its last step."""
    said, steps = _stems(text), [_stems(str(step)) for step in place if not isinstance(step, int)]
    if not (shared := said & frozenset().union(*steps)):
        return UNRELATED
    whole = [step <= said for step in steps]
    return len(shared), 2 if all(whole) else int(whole[0] or whole[-1])


def named_operator(name: Name, place: Place) -> str | None:
    """The operator that a name spells beside the place's own words."""
    own = _stems(dotted(place))
    for step in reversed(name):
        if found := SIGNS.get(step.removeprefix(":")) or words.OPERATOR_WORDS.get(words.squashed(step)):
            return found if not _stems(step) or not _stems(step) <= own else None
        for word in reversed(words.words(step)):
            if word in words.OPERATOR_WORDS and words.singular(word) not in own:
                return words.OPERATOR_WORDS[word]
    return None


def suggested(name: Name, value: Json, places: Sequence[Pointer]) -> list[list[Test]]:
    """The tests that a name suggests, in tiers, likeliest first."""
    ranks = {place: affinity(" ".join(name), place) for place in places}
    nearest = [place for place, rank in ranks.items() if rank[1] and rank == max(ranks.values())]
    named = named_operator(name, nearest[0]) if nearest else None
    tiers = [[named]] if named else [["in", "all"]] if type(value) is list else [["eq"], ["in"], ["contains"]]
    return [[Test(place, operator) for place in nearest for operator in tier] for tier in tiers if nearest]


def is_named(name: Name, names: frozenset[str]) -> bool:
    """By its last step, or by its last two, as in `page[size]`."""
    return words.squashed(name[-1]) in names or words.squashed(" ".join(name[-2:])) in names


def is_paging(name: Name) -> bool:
    return is_named(name, words.PAGING_NAMES)


def is_sorting(name: Name, value: Json, rows: Sequence[Object] = ()) -> bool:
    """Whether an argument is named like a sort, or its value is a direction or names the fields of a row."""
    terms = sort_terms(value) or ()
    if is_named(name, words.SORT_NAMES | words.DIRECTION_NAMES) or as_text(value).lower() in DIRECTIONS:
        return True
    fields = {words.squashed(field) for row in rows[:1] for field in row}
    return bool(terms) and all(words.squashed(word) in fields for word, _, _ in terms)


def is_neutral(name: Name, value: Json, rows: Sequence[Object] = ()) -> bool:
    """Whether an argument, by its name or its value, leaves out no entity that a page could show."""
    return is_paging(name) or is_named(name, words.VARIANT_NAMES) or is_blank(value) or is_sorting(name, value, rows)


def is_blank(value: Json) -> bool:
    text = as_text(value).lower()
    return value in ("", [], None) or text in words.EVERYTHING or text in ("*", "and")


def starts_at_zero(given: Arguments) -> bool:
    """A positive page number proves nothing: pages may count from zero."""
    starts = words.OFFSET_NAMES | words.PAGE_NAMES
    return all(as_text(value) == "0" for name, value in given.items() if is_named(name, starts))
