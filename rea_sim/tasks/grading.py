"""The grader: whether what an episode changed is what a task's checks ask for.

This text also opens every verifier in a bundle, so it imports only the standard library.
Checks and their patterns are JSON, as a task file spells them. docs/tasks.md in rea-sim describes both.
"""

import base64
import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

Json = Any
Steps = tuple[str, ...]
Bindings = dict[str, str]
"""The text of each generated value, by the name that `$new` gives it."""


class Assumed:
    """Stands for a value that the simulator does not know. It is not graded, and no call can send it."""

    def __repr__(self) -> str:
        return "<assumed>"


ASSUMED = Assumed()


class Change(NamedTuple):
    """An entity or a document, at the start and now. None stands for not being there."""

    path: str
    collection: str
    before: Json
    after: Json

    @property
    def id(self) -> str:
        return self.path[len(self.collection.rstrip("/")) + 1 :]


class Result(NamedTuple):
    name: str
    passed: bool
    reason: str


# What changed


def change_of(before: Json, after: Json, ignored: Sequence[str] = ()) -> Change:
    """Each side is an entity or a document as a state document lists it, or None."""
    holder = before or after
    return Change(_path(holder), holder.get("collection", ""), _value(before, ignored), _value(after, ignored))


def changes_between(start: Json, end: Json, ignored: Sequence[str] = ()) -> list[Change]:
    """Both are state documents."""
    before, after = (
        {(each.get("type"), _path(each)): each for each in (*state["entities"], *state["documents"])}
        for state in (start["rea_state"], end["rea_state"])
    )
    pairs = ((before.get(key), after.get(key)) for key in before | after)
    return [change_of(*pair, ignored) for pair in pairs if json.dumps(pair[0]) != json.dumps(pair[1])]


def _path(holder: Json) -> str:
    return str(holder["path"] if "path" in holder else f"{holder['collection'].rstrip('/')}/{holder['id']}")


def _value(holder: Json, ignored: Sequence[str]) -> Json:
    if holder is None:
        return None
    marked = deepcopy(holder) if "unknown" in holder else holder
    for pointer in holder.get("unknown", ()):
        *above, last = steps_of(pointer[1:])
        parent = _at(marked, above)
        parent[int(last) if isinstance(parent, list) else last] = ASSUMED
    aside = {f"(aside) {name}": value for name, value in marked.get("aside", {}).items() if name not in ignored}
    return plain(marked["fields"] | aside if "fields" in marked else marked.get("value"), ignored)


def plain(value: Json, ignored: Sequence[str]) -> Json:
    """Without the ignored members, and with 2.0 as 2."""
    if isinstance(value, dict):
        return {name: plain(member, ignored) for name, member in value.items() if name not in ignored}
    if isinstance(value, list):
        return [plain(element, ignored) for element in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def differences(before: Json, after: Json, at: Steps = ()) -> Iterator[Steps]:
    """The deepest places at which a known value has changed. A missing member counts as null."""
    if isinstance(before, dict) and isinstance(after, dict):
        for name in before | after:
            yield from differences(before.get(name), after.get(name), (*at, name))
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, element in enumerate(before):
            yield from differences(element, after[index], (*at, str(index)))
    elif after is not ASSUMED and not _same(before, after):
        yield at


def _same(left: Json, right: Json) -> bool:
    return bool(left == right and isinstance(left, bool) == isinstance(right, bool))


def steps_of(place: str) -> Steps:
    """A place is a field's name, or the way into it as in `address/city`. The empty place is the whole value."""
    return tuple(step.replace("~1", "/").replace("~0", "~") for step in place.split("/")) if place else ()


def place_of(steps: Iterable[str]) -> str:
    return "/".join(step.replace("~", "~0").replace("/", "~1") for step in steps)


def _at(value: Json, steps: Iterable[str]) -> Json:
    for step in steps:
        if isinstance(value, list):
            value = value[int(step)] if step.isdecimal() and int(step) < len(value) else None
        elif value is not ASSUMED:
            value = value.get(step) if isinstance(value, dict) else None
    return value


# Whether a value fits a pattern, taking each generated value by itself


def operator_of(pattern: Json) -> str:
    """Such as `$text`. Empty for a pattern that stands for itself."""
    return next((name for name in pattern if name in OPERATORS), "") if isinstance(pattern, dict) else ""


def misfits(pattern: Json, value: Json, at: str = "") -> Iterator[str]:
    if value is ASSUMED:
        return
    if isinstance(value, Change):
        yield from _faults(pattern, value)
    elif (parts := _parts(pattern, value)) is not None:
        for step, inner, member in parts:
            yield from misfits(inner, member, f"{at}/{step}")
    elif not OPERATORS.get(operator_of(pattern), _same)(pattern, value):
        yield f"{at or 'it'} is {value!r:.120}, not {pattern!r:.120}"


def fits(pattern: Json, value: Json) -> bool:
    return next(misfits(pattern, value), None) is None


def _parts(pattern: Json, value: Json) -> list[tuple[str, Json, Json]] | None:
    """Each step into a value with its own pattern and value, where the two can be compared part by part."""
    if isinstance(value, Change):
        named = [(p, inner, _at(value.after, steps_of(p))) for p, inner in pattern.get("fields", {}).items()]
        located = [(name, pattern[key], getattr(value, name)) for key, name in _LOCATORS if key in pattern]
        return [*located, *named]
    if isinstance(pattern, list) and isinstance(value, list) and len(pattern) == len(value):
        return [(str(index), element, value[index]) for index, element in enumerate(pattern)]
    if isinstance(pattern, dict) and isinstance(value, dict):
        if "$has" in pattern:
            return [(name, member, value.get(name)) for name, member in pattern["$has"].items()]
        if not operator_of(pattern):
            return [(name, pattern.get(name), value.get(name)) for name in pattern | value]
    return None


_LOCATORS = ("create", "collection"), ("id", "id")


def folded(text: str) -> str:
    """A text up to case, spacing, the quotes around it and the full stop after it."""
    return " ".join(text.casefold().split()).lstrip("\"'`* ").rstrip("\"'`*. ")


def _contains(pattern: Json, value: Json) -> bool:
    wanted = pattern["$contains"]
    if isinstance(value, list):
        return any(fits(wanted, element) for element in value)
    return isinstance(value, str) and isinstance(wanted, str) and folded(wanted) in folded(value)


def _unordered(pattern: Json, value: Json) -> tuple[list[Json], list[Json]] | None:
    """The patterns and the elements of a `$set` or of `$members`, if they are as many."""
    if "$set" in pattern and isinstance(value, list):
        found = pattern["$set"], value
    elif "$members" in pattern and isinstance(value, dict):
        found = pattern["$members"], [list(pair) for pair in value.items()]
    else:
        return None
    return found if len(found[0]) == len(found[1]) else None


def _pairs_off(pattern: Json, value: Json) -> bool:
    return (found := _unordered(pattern, value)) is not None and len(pairing(*found)) == len(found[1])


def _generated_in(pattern: Json, value: Json) -> list[tuple[str, str]] | None:
    """The names and texts of the generated values, or None if the value does not fit."""
    if type(value) not in ((str,) if "$join" in pattern else (str, int, float)) or value == pattern.get("not"):
        return None
    parts = pattern.get("$join", [pattern])
    spelled = (re.escape(p) if isinstance(p, str) else f"(?P<_{i}>{p.get('form', '.+')})" for i, p in enumerate(parts))
    if (match := re.fullmatch("".join(spelled), str(value), re.DOTALL)) is None:
        return None
    return [(p["$new"], match[f"_{i}"]) for i, p in enumerate(parts) if not isinstance(p, str) and p["$new"]]


OPERATORS: dict[str, Callable[[Json, Json], bool]] = {
    "$text": lambda pattern, value: isinstance(value, str) and folded(value) == folded(pattern["$text"]),
    "$contains": _contains,
    "$one_of": lambda pattern, value: any(fits(choice, value) for choice in pattern["$one_of"]),
    "$set": _pairs_off,
    "$any": lambda pattern, value: value is not None,
    "$has": lambda pattern, value: False,  # An object is compared part by part, so this value is none.
    "$members": _pairs_off,
    "$new": lambda pattern, value: _generated_in(pattern, value) is not None,
    "$join": lambda pattern, value: _generated_in(pattern, value) is not None,
}


def pairing(patterns: Sequence[Json], values: Sequence[Json]) -> dict[int, int]:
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


# Whether a change is the one that a check asks for


def _concerns(check: Json, change: Change) -> bool:
    if "create" in check:
        return change.before is None and fits(check["create"], change.collection)
    return check["update"] == change.path and change.before is not None and change.after is not None


def _faults(check: Json, change: Change) -> Iterator[str]:
    if not _concerns(check, change):
        yield "it was not done"
        return
    for place, pattern, value in _parts(check, change) or ():
        yield from misfits(pattern, value, f"{change.path}/{place}".rstrip("/"))
    if "update" in check or check.get("exact"):
        for steps in unasked(check, change):
            was, now = _at(change.before, steps), _at(change.after, steps)
            yield f"{change.path}/{place_of(steps)} is {now!r:.120}, not {was!r:.120}"


def unasked(check: Json, change: Change) -> Iterator[Steps]:
    """The places that changed, though the check neither names them nor leaves them free."""
    named, free = ([steps_of(place) for place in check.get(key, ())] for key in ("fields", "free"))
    for steps in differences({} if change.before is None else change.before, change.after):
        if any(steps[: len(place)] == place[: len(steps)] for place in named):
            continue
        if not any(len(p) <= len(steps) and all(a in ("*", b) for a, b in zip(p, steps, strict=False)) for p in free):
            yield steps


# Whether the generated values agree wherever they recur


class Search:
    """Look-alike entities can be paired in very many ways, so a search that goes on failing is cut off."""

    def __init__(self, changes: int) -> None:
        self.attempts = 10_000 + 4 * changes**2

    def agreements(self, pattern: Json, value: Json, bound: Bindings) -> Iterator[Bindings]:
        """Each way to extend the bindings. The value is known to fit the pattern."""
        operator = operator_of(pattern)
        if value is ASSUMED or not (isinstance(value, Change) or _names(pattern)):
            yield bound
        elif operator in ("$new", "$join"):
            found = _generated_in(pattern, value) or []
            extended = dict(found) | bound
            if all(extended[name] == text for name, text in found):
                yield extended
        elif operator in ("$one_of", "$contains"):
            inner = pattern[operator]
            for pair in ((each, value) for each in inner) if operator == "$one_of" else ((inner, e) for e in value):
                yield from self.agreements(*pair, bound) if fits(*pair) else ()
        elif operator in ("$set", "$members"):
            yield from self._in_any_order(*(_unordered(pattern, value) or ([], [])), bound)
        else:
            pairs = [(inner, member) for _, inner, member in _parts(pattern, value) or () if _names(inner)]
            # What has one reading goes first, and narrows what has many.
            pairs.sort(key=lambda pair: operator_of(pair[0]) not in ("$new", "$join"))
            yield from self._paths(len(pairs), lambda depth, so_far: self.agreements(*pairs[depth], so_far), bound)

    def _in_any_order(self, patterns: list[Json], values: list[Json], bound: Bindings) -> Iterator[Bindings]:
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


def _names(pattern: Json) -> set[str]:
    if operator_of(pattern) == "$new":
        return {pattern["$new"]} - {""}
    inner = pattern.values() if isinstance(pattern, dict) else pattern if isinstance(pattern, list) else ()
    return {name for part in inner for name in _names(part)}


def _by_kinship(patterns: list[Json]) -> list[int]:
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


def judged(checks: Sequence[Json], changes: Sequence[Change], answer: Json = None) -> list[Result]:
    """One result for each thing that is asked for, one for the references among them, and last one for the rest."""
    writes = [check for check in checks if "create" in check or "fields" in check]
    owners = pairing(writes, changes)
    spare = [change for index, change in enumerate(changes) if index not in owners]
    met = set(owners.values())
    results = [_result(_label(c), [] if index in met else _why(c, spare)) for index, c in enumerate(writes)]
    deleted = {change.path for change in changes if change.after is None}
    for path in (check["delete"] for check in checks if "delete" in check):
        results.append(_result(f"deleted {path}", [] if path in deleted else ["it is still there"]))
    results += [_result("answered", _answer_faults(check["answer"], answer)) for check in checks if "answer" in check]
    if len(met) == len(writes) and _names(writes):
        search = Search(len(writes)).agreements({"$set": writes}, [changes[index] for index in sorted(owners)], {})
        faults = ["something refers to the wrong new entity"] if next(search, None) is None else []
        results.append(_result("references agree", faults))
    return [*results, _result("nothing else changed", list(_strays(checks, spare)))]


def score_of(results: Sequence[Result]) -> float:
    """The share of the checks that passed, and 0 after any change that was not asked for."""
    *asked, rest = results
    return (sum(result.passed for result in asked) / len(asked) if asked else 1.0) * rest.passed


def _label(check: Json) -> str:
    if "update" in check:
        return f"updated {check['update']}"
    return f"created {_spelled(check['create']).rstrip('/')}/{_spelled(check.get('id', '*'))}"


def _spelled(pattern: Json) -> str:
    if operator_of(pattern) == "$join":
        return "".join(map(_spelled, pattern["$join"]))
    return f"<{pattern['$new']}>" if operator_of(pattern) == "$new" else str(pattern)


def _why(check: Json, spare: list[Change]) -> list[str]:
    """How the nearest attempt falls short. It is taken out of `spare`, so that one mistake is not held twice."""
    attempts = [(list(_faults(check, change)), i) for i, change in enumerate(spare) if _concerns(check, change)]
    if not attempts:
        return ["it was not done"]
    faults, index = min(attempts, key=lambda attempt: len(attempt[0]))
    del spare[index]
    return faults


def _answer_faults(pattern: Json, answer: Json) -> list[str]:
    if answer is None:
        return ["no answer was given"]
    pattern, reply = _as_said(pattern), said(answer)
    items = [item.strip().removeprefix("- ") for item in re.split("[,\n]", reply) if item.strip()]
    return list(misfits(pattern, items if operator_of(pattern) == "$set" else reply, "the answer"))


def said(value: Json) -> str:
    """A value as a reply gives it."""
    if isinstance(value, list | tuple):
        return ", ".join(map(said, value))
    return value if isinstance(value, str) else json.dumps(plain(value, ()), default=str)


def _as_said(pattern: Json) -> Json:
    """An answer is prose, so a bare value in its pattern stands for its text."""
    if (operator := operator_of(pattern)) in ("$set", "$one_of"):
        return {operator: list(map(_as_said, pattern[operator]))}
    if isinstance(pattern, list):
        return {"$set": list(map(_as_said, pattern))}
    return pattern if operator else {"$text": said(pattern)}


def _strays(checks: Sequence[Json], spare: Iterable[Change]) -> Iterator[str]:
    deletes = {check["delete"] for check in checks if "delete" in check}
    permits = {check["update"]: check for check in checks if "update" in check}
    for change in spare:
        if change.before is None:
            yield f"{change.path} was created"
        elif change.after is None:
            yield from () if change.path in deletes else [f"{change.path} was deleted"]
        elif next(unasked(permits.get(change.path, {}), change), None) is not None:
            yield f"{change.path} was changed"


def _result(name: str, faults: list[str]) -> Result:
    return Result(name, not faults, "; ".join(faults[:10]) or "as asked")


def grade(expected: Json, document: Json, answer: Json = None) -> list[dict[str, Any]]:
    """A verifier's results for a state document, in AgentEnv's form. `expected` holds the starting state, packed."""
    start = json.loads(zlib.decompress(base64.b64decode(expected["start"])))
    results = judged(expected["checks"], changes_between(start, document, expected["ignore"]), answer)
    return [{"id": name, "result": passed} | ({} if passed else {"reason": why}) for name, passed, why in results]
