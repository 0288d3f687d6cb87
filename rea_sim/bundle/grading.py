"""Grades a state document against the changes that a demonstration made.

This text opens every verifier that `rea-sim task` writes, so it imports only the standard library.
A pattern is a JSON value in which `Text`, `Number`, `AnyOrder` and `Members` may stand for parts.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

Key = tuple[str, str]
"""An entity's type and path. A document's type is empty."""
Bindings = dict[str, str]


class New(NamedTuple):
    """A generated value: any text of a form, and the same text wherever its name recurs. Clocks have no name."""

    name: str | None
    form: str


class Text(NamedTuple):
    parts: list[str | New]
    replacing: Any = None
    """What stood here at the start, and so will not do."""


class Number(NamedTuple):
    spelled: New
    replacing: Any = None


class AnyOrder(NamedTuple):
    elements: list[Any]


class Members(NamedTuple):
    """An object with generated names, as [name, value] pairs."""

    pairs: list[Any]


class Assumed(NamedTuple):
    """A value that the simulator does not know. It is not graded, and no call can send it."""


class Change(NamedTuple):
    type: str
    path: str | Text
    value: Any


class Expectation(NamedTuple):
    created: list[Change]
    updated: list[Change]
    deleted: list[Key]
    ignored: list[str]
    start: dict[str, dict[str, str]]
    """A digest of everything in the state that the task starts from, by type and path."""


# The state


def contents(document: Any, ignored: Sequence[str]) -> dict[Key, Any]:
    state = document["rea_state"]
    found = {("", each["path"]): _marked(each).get("value") for each in state["documents"]}
    for entity in map(_marked, state["entities"]):
        aside = {f"(aside) {name}": value for name, value in entity.get("aside", {}).items() if name not in ignored}
        found[entity["type"], f"{entity['collection'].rstrip('/')}/{entity['id']}"] = entity["fields"] | aside
    return {key: plain(value, ignored) for key, value in found.items()}


def _marked(holder: Any) -> Any:
    """An entity or a document, with `Assumed` wherever its member `unknown` points."""
    marked = deepcopy(holder) if "unknown" in holder else holder
    for pointer in holder.get("unknown", ()):
        *above, last = (step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:])
        parent = marked
        for step in above:
            parent = parent[int(step) if isinstance(parent, list) else step]
        parent[int(last) if isinstance(parent, list) else last] = Assumed()
    return marked


def plain(value: Any, ignored: Sequence[str]) -> Any:
    """Without the ignored members, and with 2.0 as 2."""
    if isinstance(value, dict):
        return {name: plain(member, ignored) for name, member in value.items() if name not in ignored}
    if isinstance(value, list):
        return [plain(element, ignored) for element in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


# Whether a value fits a pattern, taking each generated value by itself


def misfits(pattern: Any, value: Any, at: str = "") -> Iterator[str]:
    if Assumed in (type(pattern), type(value)):
        return
    if type(pattern) is dict and type(value) is dict:
        for name in pattern | value:
            if name in pattern and name in value:
                yield from misfits(pattern[name], value[name], f"{at}/{name}")
            else:
                yield f"{at}/{name} is {'missing' if name in pattern else 'not expected'}"
    elif type(pattern) is list and type(value) is list and len(pattern) == len(value):
        for index, element in enumerate(pattern):
            yield from misfits(element, value[index], f"{at}/{index}")
    elif not _fits_whole(pattern, value):
        yield f"{at or 'it'} is {value!r:.120}, not {pattern!r:.120}"


def fits(pattern: Any, value: Any) -> bool:
    return next(misfits(pattern, value), None) is None


def _fits_whole(pattern: Any, value: Any) -> bool:
    if isinstance(pattern, Text | Number):
        return _generated_in(pattern, value) is not None
    if isinstance(pattern, AnyOrder | Members):
        elements = _elements(pattern, value)
        return elements is not None and len(pairing(pattern[0], elements)) == len(elements)
    return bool(type(pattern) is type(value) and pattern == value)


def _elements(pattern: AnyOrder | Members, value: Any) -> list[Any] | None:
    if type(value) is not (list if isinstance(pattern, AnyOrder) else dict) or len(value) != len(pattern[0]):
        return None
    return [list(pair) for pair in value.items()] if isinstance(value, dict) else list(value)


def _generated_in(pattern: Text | Number, value: Any) -> list[tuple[str, str]] | None:
    """The names and texts of the generated values, or None if the value does not fit."""
    if type(value) not in ((str,) if isinstance(pattern, Text) else (int, float)) or value == pattern.replacing:
        return None
    parts = pattern.parts if isinstance(pattern, Text) else [pattern.spelled]
    expression = "".join(f"({part.form})" if isinstance(part, New) else re.escape(part) for part in parts)
    if (match := re.fullmatch(expression, str(value), re.DOTALL)) is None:
        return None
    names = [part.name for part in parts if isinstance(part, New)]
    return [(name, text) for name, text in zip(names, match.groups(), strict=True) if name]


def pairing(patterns: Sequence[Any], values: Sequence[Any]) -> dict[int, int]:
    """For as many values as can have one, a pattern of its own that it fits. Both are given by index."""
    fitting = [[index for index, value in enumerate(values) if fits(pattern, value)] for pattern in patterns]
    owners: dict[int, int] = {}

    def place(pattern: int, tried: set[int]) -> bool:
        for index in sorted(fitting[pattern], key=owners.__contains__):
            if index not in tried:
                tried.add(index)
                if index not in owners or place(owners[index], tried):
                    owners[index] = pattern
                    return True
        return False

    for pattern in range(len(patterns)):
        place(pattern, set())
    return owners


# Whether the generated values agree wherever they recur


class Search:
    """Look-alike entities can be paired in very many ways, so a search that goes on failing is cut off."""

    def __init__(self, changes: int) -> None:
        self.attempts = 10_000 + 4 * changes**2

    def agreements(self, pattern: Any, value: Any, bound: Bindings) -> Iterator[Bindings]:
        """Each way to extend the bindings. The value is known to fit the pattern."""
        if isinstance(value, Assumed):
            yield bound
        elif isinstance(pattern, Text | Number):
            found = _generated_in(pattern, value) or []
            extended = dict(found) | bound
            if all(extended[name] == text for name, text in found):
                yield extended
        elif isinstance(pattern, AnyOrder | Members):
            yield from self._unordered(pattern[0], _elements(pattern, value) or [], bound)
        elif isinstance(pattern, dict | list):
            places = list(pattern) if isinstance(pattern, dict) else range(len(pattern))
            pairs = [(pattern[place], value[place]) for place in places if _names(pattern[place])]
            # What has one reading goes first, and narrows what has many.
            pairs.sort(key=lambda pair: not isinstance(pair[0], Text | Number))
            yield from self._paths(len(pairs), lambda depth, so_far: self.agreements(*pairs[depth], so_far), bound)
        else:
            yield bound

    def _unordered(self, patterns: list[Any], values: list[Any], bound: Bindings) -> Iterator[Bindings]:
        fitting = [[index for index, value in enumerate(values) if fits(pattern, value)] for pattern in patterns]
        order = _by_kinship(patterns)

        def choices(depth: int, so_far: tuple[Bindings, frozenset[int]]) -> Iterator[tuple[Bindings, frozenset[int]]]:
            bindings, taken = so_far
            for index in (index for index in fitting[order[depth]] if index not in taken):
                self.attempts -= 1
                for extended in self.agreements(patterns[order[depth]], values[index], bindings):
                    yield extended, taken | {index}

        return (bindings for bindings, _ in self._paths(len(order), choices, (bound, frozenset())))

    def _paths(self, length: int, choices: Callable[[int, Any], Iterator[Any]], first: Any) -> Iterator[Any]:
        """Depth first, without recursion: a demonstration may have thousands of changes."""
        stack = [iter([first])]
        while stack and self.attempts > 0:
            if (reached := next(stack[-1], None)) is None:
                stack.pop()
            elif len(stack) > length:
                yield reached
            else:
                stack.append(choices(len(stack) - 1, reached))


def _names(pattern: Any) -> set[str]:
    if isinstance(pattern, New):
        return {pattern.name} if pattern.name else set()
    inner = pattern.values() if isinstance(pattern, dict) else pattern if isinstance(pattern, list | tuple) else ()
    return {name for part in inner for name in _names(part)}


def _by_kinship(patterns: list[Any]) -> list[int]:
    """Those that share names stand together, the largest family first, so that a wrong pairing shows at once."""
    names, families = list(map(_names, patterns)), []
    left = list(range(len(patterns)))
    while left:
        family = [left.pop(0)]
        for member in family:  # It grows as it is walked.
            family += [other for other in left if names[other] & names[member]]
            left = [other for other in left if not names[other] & names[member]]
        families.append(family)
    return [member for family in sorted(families, key=len, reverse=True) for member in family]


# The grade


def grade(expected: Expectation, document: Any) -> list[dict[str, Any]]:
    """One result for each demonstrated change, one for the references among them, and one for all the rest."""
    now = contents(document, expected.ignored)
    start = {(type, path): held for type, digests in expected.start.items() for path, held in digests.items()}
    changed = {key: value for key, value in now.items() if start.get(key) != digest(value)}
    changes = [*expected.created, *expected.updated]
    patterns = [[index < len(expected.created), *change] for index, change in enumerate(changes)]
    rows = [[key not in start, *key, value] for key, value in changed.items()]
    owners = pairing(patterns, rows)
    spare = [row for index, row in enumerate(rows) if index not in owners]
    met = set(owners.values())

    results = [
        _result(_label(pattern), [] if index in met else _why(pattern, spare)) for index, pattern in enumerate(patterns)
    ]
    results += [_result(f"deleted {key[1]}", ["it is still there"] if key in now else []) for key in expected.deleted]
    if len(met) == len(patterns) and not spare:
        agreed = next(Search(len(rows)).agreements(AnyOrder(patterns), rows, {}), None) is not None
        results.append(_result("references agree", [] if agreed else ["something refers to the wrong new entity"]))
    others = [f"{row[2]} was {'created' if row[0] else 'changed'}" for row in spare]
    others += [f"{key[1]} was deleted" for key in start if key not in now and key not in expected.deleted]
    return [*results, _result("nothing else changed", others)]


def _label(pattern: list[Any]) -> str:
    created, _, path, _ = pattern
    parts = path.parts if isinstance(path, Text) else [path]
    return ("created " if created else "updated ") + "".join(f"<{p.name}>" if isinstance(p, New) else p for p in parts)


def _why(pattern: list[Any], spare: list[list[Any]]) -> list[str]:
    """How the nearest candidate falls short."""
    faults = [list(misfits(pattern[3], row[3], row[2])) for row in spare if fits(pattern[:3], row[:3])]
    return min(faults, key=len, default=[]) or ["it was not done"]


def _result(name: str, faults: list[str]) -> dict[str, Any]:
    return {"id": name, "result": not faults, **({"reason": "; ".join(faults[:10])} if faults else {})}
