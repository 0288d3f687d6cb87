"""POST tools that only read: the signs of that, and one veto."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from rea_sim.capture.secrets import sessions
from rea_sim.learn.structure.showings import Showings
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.tools import Tool
from rea_sim.model.views import query_key
from rea_sim.values import paths, words
from rea_sim.values.json import Json, dumps, equal
from rea_sim.values.pointers import walk

ABSENCE_STATUSES = (400, 404, 410)


def only_reading(tools: Mapping[str, Tool], records: Sequence[Operation]) -> set[str]:
    tool_of = {ordinal: tool for tool in tools.values() for ordinal in tool.ordinals}
    by_ordinal = {record.ordinal: record for record in records}
    posts = {t.name: [by_ordinal[n] for n in t.ordinals] for t in tools.values() if t.intent is Intent.SUBMIT}
    is_habit = sum(_reads("".join(words.words(_last_literal(tools[name]))[:1])) for name in posts) > 2
    signing_in = {name for name, tool in tools.items() if tool.signs_in}
    posts = {
        name: calls for name, calls in posts.items() if all(200 <= c.status < 300 or c.status >= 400 for c in calls)
    }
    reading = signing_in | {
        name
        for name, calls in posts.items()
        if all(map(_names_reads, calls))
        or _is_query_path(tools[name])
        or _is_getter(tools[name], calls, is_habit)
        or _last_literal(tools[name]) in words.SESSION_SEGMENTS
    }
    reading |= _answering_as_gets(set(posts) - reading, reading, tool_of, records)
    reading |= _showing_what_was_held({n: calls for n, calls in posts.items() if n not in reading}, tool_of, records)
    while vetoed := set(_vetoed(reading, tool_of, records)) - signing_in:
        reading -= vetoed
    return reading


def _is_sign_in(call: Operation) -> bool:
    """Whether a call is named as a sign-in, and not as a change to how one signs in."""
    named = call.procedure or "".join(paths.split(call.path)[-1:])
    if not sessions.signs_in(named, call.request) or not words.WRITE_WORDS.isdisjoint(words.words(named)):
        return False
    return sessions.sends_password(call.request) or words.squashed(named).endswith(("login", "signin"))


def only_signs_in(calls: Sequence[Operation], records: Sequence[Operation]) -> bool:
    """The simulator has no sessions, so signing in changes nothing, unless the application lists what it makes."""
    made = [call for call in calls if call.succeeded and call.intent is Intent.SUBMIT]
    if not made or not all(map(_is_sign_in, made)):
        return False
    reads = (read.response.value for read in records if read.intent is Intent.READ and read.path == made[0].path)
    arrays = (value for body in reads for pointer, value in walk(body) if len(pointer) < 2 and type(value) is list)
    return not any(type(element) is dict for array in arrays for element in array)


def _showing_what_was_held(
    posts: Mapping[str, list[Operation]], tool_of: Mapping[int, Tool], records: Sequence[Operation]
) -> set[str]:
    candidates = {
        name
        for name, calls in posts.items()
        if all(call.status == 200 and call.response.usable for call in calls if call.succeeded)
        if words.WRITE_WORDS.isdisjoint(words.words(_last_literal(tool_of[calls[0].ordinal]))[:1])
    }
    return set(filter(Showings(records, tool_of, candidates).reads, candidates)) if candidates else set()


def _last_literal(tool: Tool) -> str:
    return next((segment for segment in reversed(tool.segments) if not paths.is_parameter(segment)), "")


def _is_query_path(tool: Tool) -> bool:
    named = words.words(_last_literal(tool))
    meaningful = list(named)
    while meaningful and meaningful[-1] in words.FILLER_WORDS:
        meaningful.pop()
    return bool(meaningful) and meaningful[-1] in words.QUERY_WORDS and words.WRITE_WORDS.isdisjoint(named)


def _is_getter(tool: Tool, calls: Sequence[Operation], is_habit: bool) -> bool:
    """Whether its name ends in `get`, or begins with a verb of reading.

    Unless several names begin so, the same call must have been made twice, and always answered alike.
    """
    named, answered = words.words(_last_literal(tool)), [call for call in calls if call.succeeded]
    if tool.procedure or not named or not words.WRITE_WORDS.isdisjoint(named):
        return False
    if named[-1] == "get" or len(named) < 2 or not _reads(named[0]):
        return named[-1] == "get" and all(call.response.value for call in answered)
    first: dict[object, Operation] = {}
    alike = all(_same_answer(first.setdefault((c.path, c.query, dumps(c.request.value)), c), c) for c in answered)
    is_borne_out = is_habit or (alike and len(first) < len(answered))
    return is_borne_out and all(call.response.usable for call in answered) and any(c.response.value for c in answered)


def _names_reads(call: Operation) -> bool:
    body = call.request.value if type(call.request.value) is dict else {}
    entries = body.get("operations", [])
    if type(entries) is not list:
        return False
    inner = [entry.get("operation") if type(entry) is dict else None for entry in entries]
    outer = [body["operation"]] if type(body.get("operation")) is str else []
    named = [*inner, *(name for name in outer if not _wraps(name))]
    if not named:
        named = [value for name, value in call.query if name in words.OPERATION_MEMBERS and not _wraps(value)]
    return bool(named) and all(map(_reads, named))


def _wraps(operation: str) -> bool:
    return words.CONTAINER_OPERATIONS.issuperset(words.words(operation))


def _reads(operation: Json) -> bool:
    named = words.words(operation) if type(operation) is str else ()
    return not words.READ_OPERATIONS.isdisjoint(named) and words.WRITE_WORDS.isdisjoint(named)


def _ended_before(earlier: Operation, later: Operation) -> bool:
    return (earlier.end or 0) <= (later.start or 0) + 1e-6


def _same_answer(left: Operation, right: Operation) -> bool:
    ours, theirs = left.response, right.response
    return ours.kind == theirs.kind and ours.text == theirs.text and equal(ours.value, theirs.value)


def _answering_as_gets(
    candidates: set[str], reading: set[str], tool_of: Mapping[int, Tool], records: Sequence[Operation]
) -> set[str]:
    """The tools whose every successful call answers as the latest GET of its path did."""
    gets: dict[tuple[str, ...], list[Operation]] = defaultdict(list)
    verdicts: dict[str, bool] = {}
    for record in records:
        tool = tool_of[record.ordinal]
        if record.intent is Intent.READ and record.succeeded:
            gets[paths.split(record.path)].append(record)
        elif tool.name in candidates and record.succeeded and verdicts.get(tool.name, True):
            finished = [get for get in gets.get(paths.split(record.path), ()) if _ended_before(get, record)]
            last = max(reversed(finished), key=lambda get: get.end or 0, default=None)
            verdicts[tool.name] = last is not None and last.response.kind == "json" and _same_answer(last, record)
        if tool.writes and record.status < 400 and tool.name not in reading and not verdicts.get(tool.name):
            gets.clear()
    return {name for name, verdict in verdicts.items() if verdict}


def _vetoed(reading: set[str], tool_of: Mapping[int, Tool], records: Sequence[Operation]) -> Iterator[str]:
    stretch: list[Operation] = []
    for record in records if reading else ():
        tool = tool_of[record.ordinal]
        if tool.writes and tool.name not in reading and record.status < 400:
            yield from _vetoed_within(stretch, reading, tool_of)
            stretch = []
        else:
            stretch.append(record)
    yield from _vetoed_within(stretch, reading, tool_of)


def _vetoed_within(stretch: list[Operation], reading: set[str], tool_of: Mapping[int, Tool]) -> Iterator[str]:
    """Within records that no write separates, the tools across whose calls a related GET changed."""
    lines: dict[object, list[int]] = defaultdict(list)
    for index, record in enumerate(stretch):
        if record.intent is Intent.READ:
            lines[record.path, query_key(record.query)].append(index)
    moving = [line for line in lines.values() if any(_changed(stretch[line[0]], stretch[i]) for i in line[1:])]
    for index, call in enumerate(stretch):
        tool = tool_of[call.ordinal]
        for line in moving if tool.name in reading and call.succeeded else ():
            if not paths.relates(tool.segments, tool_of[stretch[line[0]].ordinal].segments):
                continue
            split = bisect_left(line, index)
            finished = (stretch[i] for i in reversed(line[:split]) if _ended_before(stretch[i], call))
            before = max(finished, key=lambda read: read.end or 0, default=None)
            after = next((stretch[i] for i in line[split:] if _ended_before(call, stretch[i])), None)
            if before and after and _changed(before, after):
                yield tool.name


def _changed(before: Operation, after: Operation) -> bool:
    if before.succeeded and after.succeeded:
        return "missing" not in (before.response.kind, after.response.kind) and not _same_answer(before, after)
    return (before.succeeded or after.succeeded) and (
        before.status in ABSENCE_STATUSES or after.status in ABSENCE_STATUSES
    )
