"""Learning a query: a role for each argument, such that evaluating it gives what each recording listed.

Each argument starts with its likeliest role. For each recording that this gets wrong, other roles are tried for one
argument, then for two, then for three. What the recordings never put to the test is then taken out again.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice, product

from attrs import evolve

from rea_sim.errors import Refused
from rea_sim.learn.observe.affinity import is_blank, places_of
from rea_sim.learn.reads.defaults import default_filters
from rea_sim.learn.reads.examples import Example, fields_of, page_of
from rea_sim.learn.reads.filters import Argument, inert
from rea_sim.learn.reads.roles import is_suggested, proposals
from rea_sim.learn.reads.skeletons import skeletons_of
from rea_sim.model.order import STATE_ORDER, Order, SortKey
from rea_sim.model.places import Place
from rea_sim.model.queries.query import Page, Query
from rea_sim.model.queries.roles import Direction, End, Filter, Ignored, Limit, Offset, PageNumber, Role, Search, Sort
from rea_sim.model.queries.syntax import Name
from rea_sim.values.json import as_text

_MOST_REPAIRS, _MOST_TRIALS, _MOST_ROLES, _SAMPLE = 16, 300, 24, 32
"""These keep the search linear in the recordings."""
_COLLATIONS = Query().collations

Passed = list[tuple[Example, Page]]


def learn_query(examples: Sequence[Example], start: Query, referred: Sequence[Place] = ()) -> Query:
    """`start` has the default order and page size, and any borrowed roles. `referred` holds places in other types."""
    entities = [entity for example in examples[:_SAMPLE] for entity in (*example.listed[:4], *example.held[:8])]
    own = places_of({id(entity): entity for entity in entities}.values())
    start, places = evolve(start, fields=fields_of(own, entities)), [*own, *referred]
    search = _Fit(examples, start, places)
    for other in _with_defaults(search):
        search = max(search, _Fit(examples, other, places), key=_Fit.repaired)
    search.repaired()
    query = _collated(search.query, examples)
    query = _proven(search, _verified(query, examples))
    reproduced = tuple(example.ordinal for example in examples if page_of(query, example))
    return evolve(query, skeletons=(*start.skeletons, *skeletons_of([query])), ordinals=reproduced)


class _Fit:
    def __init__(self, examples: Sequence[Example], start: Query, places: Sequence[Place]) -> None:
        self.examples, self.start, self.places = examples, start, places
        uses = defaultdict(list)
        for example in examples:
            for name, value in example.arguments.items():
                uses[name].append((example, value))
        given = {name: found for name, found in uses.items() if any(value is not None for _, value in found)}
        self.arguments = {name: Argument(name, found, start, places) for name, found in given.items()}
        first = {name: next(proposals(argument)) for name, argument in self.arguments.items()}
        self.query = evolve(start, roles={**start.roles, **first})
        self.wrong = [example for example in examples if not _fits(self.query, example)]
        self._roles: dict[Name, list[Role]] = {}
        self._is_repaired = False

    def repaired(self) -> int:
        """How many recordings it explains once it has done what it can."""
        simplest = sorted(self.wrong, key=lambda example: (len(example.arguments), not example.listed))
        tried: set[frozenset[Name]] = set()
        for example in () if self._is_repaired else simplest:
            names = frozenset(example.arguments)
            if example in self.wrong and names not in tried and len(tried) < _MOST_REPAIRS and not self._mend(example):
                tried.add(names)
        self._is_repaired = True
        return len(self.examples) - len(self.wrong)

    def _mend(self, example: Example) -> bool:
        for changes in islice(
            self._changes([name for name in example.arguments if name in self.arguments]), _MOST_TRIALS
        ):
            trial = evolve(self.query, roles={**self.query.roles, **changes})
            if not _fits(trial, example):
                continue
            affected = {each: None for name in changes for each, _ in self.arguments[name].uses}
            wrong = [each for each in affected if not _fits(trial, each)]
            if len(wrong) < sum(each in affected for each in self.wrong):
                self.query, self.wrong = trial, [each for each in self.wrong if each not in affected] + wrong
                return True
        return False

    def _changes(self, names: list[Name]) -> Iterator[dict[Name, Role]]:
        """An argument that other recordings bear out is changed last."""
        names.sort(key=lambda name: any(each not in self.wrong for each, _ in self.arguments[name].uses[:_SAMPLE]))
        for size in (1, 2, 3):
            for chosen in combinations(names, size):
                others = [
                    [role for role in self._candidates(name) if role != self.query.roles[name]] for name in chosen
                ]
                yield from (dict(zip(chosen, roles, strict=True)) for roles in product(*others))

    def _candidates(self, name: Name) -> list[Role]:
        if name not in self._roles:
            found = list(dict.fromkeys(proposals(self.arguments[name])))
            filters = [role for role in found if isinstance(role, Filter) and role.tests]
            self._roles[name] = [role for role in found if role not in filters[_MOST_ROLES:]]
        return self._roles[name]


def _tie_breaks(query: Query) -> list[Order | None]:
    by_id = (Order((SortKey(query.id_field, down, numeric=True),)) for down in (False, True))
    return [None, STATE_ORDER, *by_id]


def _fits(query: Query, example: Example) -> bool:
    """Under some way of comparing text and nulls, and of settling ties."""
    query = evolve(query, orders=query.orders[:1], collations=_COLLATIONS[1:2])
    if page_of(query, example):
        return True
    if not _sorts(query, example):
        return False
    ways = product(_tie_breaks(query), _COLLATIONS)
    return any(page_of(evolve(query, ties=ties, collations=(each,)), example) for ties, each in ways)


def _sorts(query: Query, example: Example) -> bool:
    try:
        request = query.request(example.arguments, example.source)
        size = (
            len(evolve(query, collations=_COLLATIONS[:1]).page(example.source, request).entities)
            if request.sort
            else -1
        )
    except Refused:
        return False
    return size == len(example.listed)


def _collated(query: Query, examples: Sequence[Example]) -> Query:
    """With the first tie-break that the sorted recordings allow, and every way of comparing text and nulls."""
    asking = list(islice((example for example in examples if _sorts(query, example)), _SAMPLE))
    best, found = -1, query
    for ties in _tie_breaks(query) if asking else ():
        trials = {each: evolve(query, ties=ties, collations=(each,)) for each in _COLLATIONS}
        scores = {each: sum(bool(page_of(trial, x)) for x in asking) for each, trial in trials.items()}
        if (score := max(scores.values())) > best:
            best, found = score, evolve(query, ties=ties, collations=tuple(c for c in scores if scores[c] == score))
        if best == len(asking):
            break
    return found


def _with_defaults(search: _Fit) -> Iterator[Query]:
    """Where lists hold less than their arguments select: a page size, or a condition, that needs no asking."""
    short: Passed = []
    for example in search.wrong[:_SAMPLE]:
        try:
            page = search.query.page(example.source, search.query.request(example.arguments, example.source))
        except Refused:
            continue
        if page.complete and set(example.keys) < {entity.key for entity in page.entities}:
            short.append((example, page))
    fewest = min((len(example.selecting) for example, _ in short), default=0)
    short = [(example, page) for example, page in short if len(example.selecting) == fewest]
    cut = {len(x.keys) for x, page in short if x.keys == [entity.key for entity in page.entities[: len(x.keys)]]}
    if len(cut) == 1 and (size := cut.pop()) and size % 5 == 0 and search.start.limit is None:
        yield evolve(search.start, limit=size)
    if short and short[0][0].ordered and (defaults := default_filters(search.examples, short, search.places)):
        yield evolve(search.start, defaults=defaults)


def _without(query: Query, names: Iterable[Name]) -> Query:
    dropped = set(names)
    return evolve(query, roles={name: role for name, role in query.roles.items() if name not in dropped})


def _verified(query: Query, examples: Sequence[Example]) -> Query:
    """Drop the roles that no recording bears out, and those of a binding recording that the query gets wrong."""
    asked = {name for example in examples for name in example.arguments}
    while True:
        right = {x: bool(page_of(query, x)) for x in examples if query.covers(x.arguments)}
        borne = {name for example in right if right[example] for name in example.arguments}
        doubtful = asked - borne
        for example in (example for example in right if example.binding and not right[example]):
            if example.arguments.keys() <= borne:
                doubtful |= set(example.selecting or example.arguments)
        if doubtful.isdisjoint(query.roles):
            return query
        query = _without(query, doubtful)


def _proven(search: _Fit, query: Query) -> Query:
    """A role that never made a difference is kept only for the calls in which it cannot."""
    pages = {example: page for example in search.examples if (page := page_of(query, example))}
    roles = dict(query.roles)
    for name, argument in search.arguments.items():
        if name in roles and (own := [(example, pages[example]) for example, _ in argument.uses if example in pages]):
            roles[name] = _as_proven(query, argument, own)
    return evolve(query, roles=roles)


def _as_proven(query: Query, argument: Argument, own: Passed) -> Role:
    role, grew = query.roles[argument.name], any(example.shows_new for example, _ in own)
    moves = any(page.start and page.entities for _, page in own)
    cuts = any(len(page.entities) < page.total - page.start and page.request.limit != 0 for _, page in own)
    suggested = is_suggested(argument.name, role)
    if isinstance(role, Limit | End | Offset | PageNumber) and not suggested:
        # Any small number could be a page of a few rows by chance.
        if (cuts or moves) and any(len(x.listed) > 1 and len(x.held) > 3 for x, page in own if not page.complete):
            return role
        slack = isinstance(role, Limit) and all(len(as_text(value)) > 1 for _, value in argument.uses)
        return inert(argument) if slack and not cuts else _as_inert(query, argument, own)
    if isinstance(role, Limit | End):
        return evolve(role, proven=cuts or moves)
    if isinstance(role, Offset):
        return evolve(role, proven=moves)
    if isinstance(role, PageNumber):
        return role if moves or cuts or grew or not role.first else _as_inert(query, argument, own)
    if isinstance(role, Direction) and not role.place:
        role = evolve(role, alone=any(page.request.descending and not page.request.sort for _, page in own))
    if isinstance(role, Filter) and role.is_inert:
        return _as_inert(query, argument, own)
    if not isinstance(role, Filter | Search | Sort | Direction) or suggested or _matters(query, argument.name, own):
        return role
    if isinstance(role, Filter) and argument.names_a_field and (grew or any(page.request.lifted for _, page in own)):
        return role
    return role if isinstance(role, Sort | Direction) else _as_inert(query, argument, own)


def _as_inert(query: Query, argument: Argument, own: Passed) -> Role:
    """It may hide a condition that every held entity happens to meet, until a list under it shows a new one."""
    values = [as_text(value) for _, value in argument.uses]
    if len(set(values)) == len(values) > 2 and not argument.names_a_field:
        return Ignored()  # It never repeats, as a cache buster does not.
    shown = {
        as_text(value)
        for example, page in own
        if is_blank(value := example.arguments[argument.name])
        or query.lifts(argument.name, as_text(value))
        or (not argument.names_a_field and (example.shows_new or len(own) > 2))
    }
    return Filter((), tuple((text, () if text in shown else None) for text in dict.fromkeys(values)))


def _matters(query: Query, name: Name, own: Passed) -> bool:
    """Whether an argument made a difference, alone or with the others that spell one object with it."""
    together = [other for other in query.roles if other == name or (len(name) > 2 and other[:-1] == name[:-1])]
    without = evolve(query, roles={**query.roles, **dict.fromkeys(together, Ignored())})
    return any(page_of(without, example) is None for example, _ in own[:_SAMPLE])
