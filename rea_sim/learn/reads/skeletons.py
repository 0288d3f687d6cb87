"""Skeletons: a way of writing a filter or a sort that holds for any field, once the capture bears it out."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from attrs import evolve

from rea_sim.learn.observe.affinity import SIGNS
from rea_sim.learn.reads.examples import spans
from rea_sim.model.places import Place
from rea_sim.model.queries.fields import manner
from rea_sim.model.queries.query import Query, Skeleton
from rea_sim.model.queries.roles import Direction, Filter
from rea_sim.values import words

_SIGN_FAMILY = ("=", ">", ">=", "<", "<=")


def skeletons_of(queries: Iterable[Query]) -> list[Skeleton]:
    """One field is enough where the argument's structure sets the field apart. A mere affix needs two."""
    found: dict[tuple[str, str], list[tuple[Skeleton, Place]]] = defaultdict(list)
    for skeleton, place in (pair for query in queries for pair in _instances(query)):
        found[skeleton.before, skeleton.after].append((skeleton, place))
    own = []
    for (before, after), instances in found.items():
        apart = (before.endswith(".") or after.startswith(".")) and after != ".:"
        if (apart or len({place for _, place in instances}) > 1) and (merged := _merged([s for s, _ in instances])):
            own.append(merged)
    kin = [other for skeleton in own for other in _kin(skeleton) if (other.before, other.after) not in found]
    return sorted(dict.fromkeys([*own, *kin]), key=lambda each: -len(each.before + each.after))


def _instances(query: Query) -> Iterator[tuple[Skeleton, Place]]:
    for name, role in query.roles.items():
        places = {test.place for test in role.tests} if isinstance(role, Filter) else set()
        places |= {role.place} if isinstance(role, Direction) else set()
        span = next((span for span in spans(name, query.fields) if {span[3]} == places), None)
        if span:
            before, spelled, after, place = span
            operators = [test.operator for test in role.tests] if isinstance(role, Filter) else []
            # A value that was given whole says nothing of matching in part, and no other field need be free text.
            kept = tuple(each for each in operators if each != "contains" or "eq" not in operators)
            yield Skeleton(before, after, kept, frozenset({manner(spelled, place)})), place


def _merged(instances: list[Skeleton]) -> Skeleton | None:
    operators = tuple(each for each in instances[0].operators if all(each in other.operators for other in instances))
    if not operators and any(other.operators for other in instances):
        return None
    return evolve(instances[0], operators=operators, manners=frozenset().union(*(each.manners for each in instances)))


def _kin(skeleton: Skeleton) -> Iterator[Skeleton]:
    """Where an operator does what its word or its sign says, so do the others of its family."""
    for family in (*words.OPERATOR_FAMILIES, _SIGN_FAMILY):
        meanings = {word: SIGNS.get(word) or words.OPERATOR_WORDS.get(word.lower()) for word in family}
        for word in (word for word in family if meanings[word] in skeleton.operators):
            spelled = re.compile(rf"(?<![A-Za-z<>!=]){word}(?![A-Za-z<>!=])")
            for side in ("after", "before"):
                if spelled.search(text := getattr(skeleton, side)):
                    for other in family:
                        changed = {side: spelled.sub(other, text, 1), "operators": (meanings[other],)}
                        yield evolve(skeleton, **changed)  # type: ignore[arg-type]
                    break
