"""Learning a query: a role for each argument, such that evaluating it gives what each recording listed."""

from collections import defaultdict
from collections.abc import Sequence

from attrs import evolve

from rea_sim.learn.observe.affinity import places_of, suggested
from rea_sim.learn.reads.roles import Example, Proposer, proposals
from rea_sim.model.queries.conditions import Test, Undecided
from rea_sim.model.queries.query import Page, Query
from rea_sim.model.queries.roles import End, Filter, Inert, Limit, Offset, PageNumber, Role
from rea_sim.model.queries.syntax import Name
from rea_sim.model.state import ASIDE
from rea_sim.values.json import Json, as_text, equal
from rea_sim.values.pointers import leaves


def page_of(query: Query, example: Example) -> Page | None:
    """The page that a query selects for an example, if it is the recorded one."""
    try:
        page = query.page(example.source, query.request(example.arguments))
    except Undecided:
        return None
    found, listed = [e.key for e in page.entities], [e.key for e in example.listed]
    return page if (found == listed if example.ordered else set(found) == set(listed)) else None


def learn_query(examples: Sequence[Example], start: Query) -> Query:
    """`start` has the default order and page size, and any roles borrowed from the type's lists."""
    held = [entity for example in examples for entity in example.held]
    proposer = Proposer(examples, places_of(held))
    names = list(dict.fromkeys(name for example in examples for name in example.arguments))
    query = _with_default(
        evolve(start, fields=frozenset(str(p[0]) for p in proposer.places if len(p) == 1)), proposer, names
    )
    candidates = {name: proposals(proposer, name, query) for name in names}
    roles = {name: found[0] for name, found in candidates.items() if found}
    query = evolve(query, roles={**query.roles, **roles})
    for name, found in candidates.items():
        query = _settled(query, name, found, [example for example in examples if name in example.arguments])
    query = _sorting(query, [example for example in examples if query.covers(example.arguments)])
    query = _verified(query, examples)
    passed = {example.ordinal: page for example in examples if (page := page_of(query, example))}
    query = _proven(query, [(example, passed[example.ordinal]) for example in examples if example.ordinal in passed])
    return evolve(query, patterns=(*start.patterns, *_patterns(query)), ordinals=tuple(passed))


def _with_default(query: Query, proposer: Proposer, names: list[Name]) -> Query:
    """The condition that a list applies when it is asked for nothing."""
    plain = [example for example in proposer.examples if example.ordered and example.is_plain]
    if not any(example.listed and len(example.listed) < len(example.held) for example in plain):
        return query
    sample = next(example.listed[0] for example in plain if example.listed)
    fitting = [
        (test, value)
        for pointer, value in leaves(sample.fields)
        if len(pointer) < 3 and _is_default(test := Test(pointer, "eq"), value, plain)
    ]
    for test, value in fitting:
        name = next((n for n in names if any(test in tier for tier in suggested(n, value, proposer.places))), None)
        if name and len(test.pointer) == 1:
            return evolve(query, roles={**query.roles, name: Filter((test,))}, defaults={name: value})
    if fitting and len({tuple(e.key for e in example.listed) for example in plain}) > 1:
        # No argument names the field, though one that names the object around it may lift the condition.
        test, value = min(fitting, key=lambda pair: type(pair[1]) is not bool)
        lifts = (
            n
            for n in names
            if any(t.pointer[0] == test.pointer[0] for tier in suggested(n, value, proposer.places) for t in tier)
        )
        own = ("", *map(str, test.pointer))
        return evolve(
            query, roles={**query.roles, own: Filter((test,))}, defaults={own: value}, lifted_by=next(lifts, ())
        )
    return query


def _is_default(test: Test, value: Json, plain: Sequence[Example]) -> bool:
    named = all(type(step) is str for step in test.pointer) and str(test.pointer[0])[:1] != ASIDE
    try:
        return named and all(
            {e.key for e in x.listed} == {e.key for e in x.held if test.passes(e.fields, value)} for x in plain
        )
    except Undecided:
        return False


def _settled(query: Query, name: Name, candidates: list[Role], examples: list[Example]) -> Query:
    """The query with the candidate that explains the most, and of a filter's tests only those that do."""
    if not candidates:
        return query

    def with_role(role: Role) -> Query:
        return evolve(query, roles={**query.roles, name: role}, fold_case=(True,), nulls_first=(False,))

    def score(role: Role) -> int:
        return sum(page_of(with_role(role), evolve(example, ordered=example.paged)) is not None for example in examples)

    def narrowed(role: Role) -> Role:
        if not isinstance(role, Filter) or len(role.tests) == 1:
            return role
        scores = {test: score(evolve(role, tests=(test,))) for test in role.tests}
        return evolve(role, tests=tuple(test for test in role.tests if scores[test] == max(scores.values())))

    best = narrowed(candidates[0]) if len(candidates) == 1 else max(map(narrowed, candidates), key=score)
    return evolve(query, roles={**query.roles, name: best})


def _sorting(query: Query, examples: list[Example]) -> Query:
    """Keep the ways of comparing text and nulls that the sorted recordings allow."""
    asking = [example for example in examples if _sorts(query, example)]
    if not asking:
        return query
    scores = {
        (fold, nulls): sum(
            page_of(evolve(query, fold_case=(fold,), nulls_first=(nulls,)), x) is not None for x in asking
        )
        for fold in (True, False)
        for nulls in (True, False)
    }
    best = [pair for pair, score in scores.items() if score == max(scores.values())]
    folds, nulls = (tuple(dict.fromkeys(column)) for column in zip(*best, strict=True))
    return evolve(query, fold_case=folds, nulls_first=nulls)


def _sorts(query: Query, example: Example) -> bool:
    try:
        return bool(query.request(example.arguments).sort)
    except Undecided:
        return False


def _verified(query: Query, examples: Sequence[Example]) -> Query:
    """Drop the roles that no recording bears out, and those of an initial recording that the query gets wrong."""
    while True:
        covered = [example for example in examples if query.covers(example.arguments)]
        right = [example for example in covered if page_of(query, example)]
        borne = {name for example in right for name in example.arguments}
        asked = {name for example in examples for name in example.arguments}
        wrong = [set(example.arguments) for example in covered if example.initial and example not in right]
        doubtful = (asked - borne) | {name for names in wrong if names <= borne for name in names}
        if not (doubtful := (doubtful & query.roles.keys()) - query.defaults.keys()):
            return query
        query = evolve(query, roles={name: role for name, role in query.roles.items() if name not in doubtful})


def _proven(query: Query, passed: list[tuple[Example, Page]]) -> Query:
    """A role that never made a difference is kept only for the calls in which it cannot."""
    roles = dict(query.roles)
    for name, role in query.roles.items():
        own = [(example, page) for example, page in passed if name in example.arguments]
        grew = any(example.shows_new for example, _ in own)
        if not own:
            continue
        if isinstance(role, Limit | End):
            roles[name] = evolve(
                role, proven=any(len(page.entities) < page.total - page.start for _, page in own) or _pages(own)
            )
        elif isinstance(role, Offset):
            roles[name] = Offset(any(page.start and page.entities for _, page in own))
        elif (
            isinstance(role, PageNumber)
            and role.first
            and not grew
            and not _pages(own)
            and all(p.complete or not p.entities for _, p in own)
        ):
            del roles[name]
        elif isinstance(role, Filter) and not grew and name not in query.defaults and not _selects(query, name, own):
            roles[name] = Inert(role.everything) if role.everything else roles[name]
            if not role.everything:
                del roles[name]
    return evolve(query, roles=roles)


def _pages(own: list[tuple[Example, Page]]) -> bool:
    return any(page.start and page.entities for _, page in own)


def _selects(query: Query, name: Name, own: list[tuple[Example, Page]]) -> bool:
    """Whether a filter left something out, alone or with the others that spell one object with it."""
    together = [other for other in query.roles if other == name or (len(name) > 2 and other[:-1] == name[:-1])]
    unfiltered = evolve(query, roles={**query.roles, **dict.fromkeys(together, Inert(None))})
    return any(page_of(unfiltered, example) is None for example, _ in own)


def _patterns(query: Query) -> list[tuple[Name, Name, str]]:
    """A way of naming a filter that holds for two fields, or that spells out its operator, holds for the rest."""
    fields: dict[tuple[Name, Name, str], set[Json]] = defaultdict(set)
    for name, role in query.roles.items():
        if isinstance(role, Filter) and len(role.tests) == 1 and len(pointer := role.tests[0].pointer) == 1:
            for index in (index for index, part in enumerate(name) if equal(part, as_text(pointer[0]))):
                fields[name[:index], name[index + 1 :], role.tests[0].operator].add(pointer[0])
    return [pattern for pattern, found in fields.items() if len(found) > 1 or (pattern[0] and pattern[1])]
