"""The reads that would show what a write did."""

from collections.abc import Iterator
from itertools import takewhile

from attrs import evolve

from rea_sim.model.state import Entity
from rea_sim.model.tools import Call, Tool
from rea_sim.questions.aims import aimed
from rea_sim.questions.repertoire import Example, Repertoire
from rea_sim.values import paths, words

_NEAREST = 2


def item_of(repertoire: Repertoire, entity: Entity) -> Example | None:
    """The recorded item read, aimed at the entity; failing that, the read at the path where writes name it."""
    if example := repertoire.items.get(entity.type):
        return _at(example, entity)
    for write in (write for effect in ("update", "delete") for write in repertoire.examples(entity.type, effect)):
        tool = write.call.tool
        if _ends_in_key(tool) and (call := aimed(write.call, write.address.route, entity)):
            return _plain_read(call)
    return None


def list_of(repertoire: Repertoire, entity: Entity) -> Example | None:
    """The first list that can be aimed at the entity's collection; failing that, the read where it would be created."""
    if found := next(filter(None, (_at(each, entity) for each in repertoire.lists[entity.type])), None):
        return found
    for write in repertoire.examples(entity.type, "create"):
        if not write.call.tool.procedure and paths.same_values(*map(paths.split, (write.call.path, entity.collection))):
            return _plain_read(write.call)
    return None


def _at(example: Example, entity: Entity) -> Example | None:
    call = example.route and aimed(example.call, example.route, entity)
    return evolve(example, call=call) if call else None


def near(repertoire: Repertoire, write: Call) -> list[Example]:
    """For a write whose target is unknown: the recorded reads whose names are most like its own, and its own path."""
    tool = write.tool
    reads = [read for read in repertoire.tools.values() if not read.writes and repertoire.successes(read)]
    base = _shared_depth(list(repertoire.tools.values()))
    likeness = {read: _likeness(read, tool, base) for read in reads}
    best = sorted(filter(likeness.get, reads), key=lambda read: (-likeness[read], len(read.segments)))[:_NEAREST]
    found = [_beside(repertoire, read, write) for read in best]
    return list({each.call.path: each for each in (*_own_paths(write, base), *found)}.values())


def _likeness(read: Tool, write: Tool, base: int) -> int:
    if write.procedure:
        return len(set(words.stems(read.procedure)) & set(words.stems(write.procedure)))
    pairs = zip(*(paths.split(paths.pattern(tool.template)) for tool in (read, write)), strict=False)
    common = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
    return max(common - base, 0) if len(read.segments) <= common + 1 else 0


def _beside(repertoire: Repertoire, read: Tool, write: Call) -> Example:
    """A recorded call of a read, with the write's values where their paths share parameters."""
    ordinal = min(repertoire.successes(read), key=lambda n: len(repertoire.calls[n].query))
    call = repertoire.calls[ordinal]
    return Example(evolve(call, values=(*write.values, *call.values[len(write.values) :])[: len(call.values)]), ordinal)


def _own_paths(write: Call, base: int) -> Iterator[Example]:
    """Never a path that ends in what may be a verb, since some applications act on a GET of that too."""
    tool = write.tool
    last = "".join(tool.segments[-1:])
    if tool.procedure or len(tool.segments) <= base:
        return
    if _ends_in_key(tool):
        yield from (_plain_read(write, -1), _plain_read(write))
    elif words.singular(last) != last and words.WRITE_WORDS.isdisjoint(words.words(last)):
        yield _plain_read(write)


def _ends_in_key(tool: Tool) -> bool:
    return bool(tool.segments) and paths.is_parameter(tool.segments[-1])


def _plain_read(write: Call, depth: int | None = None) -> Example:
    """A read that the capture does not hold, at a write's path or at its first segments."""
    template = paths.join(write.tool.segments[:depth]) + "/" * write.tool.template.endswith("/")
    tool = Tool("", "GET", template, suffix=write.tool.suffix)
    return Example(Call(tool, write.values[: len(tool.parameters)]))


def _shared_depth(tools: list[Tool]) -> int:
    """How many segments only say that this is the API. A read of just those says nothing of one write."""
    first = tools[0].segments
    return max((depth + 1 for depth, segment in enumerate(first) if words.is_base(segment)), default=0)


def times_read_back(repertoire: Repertoire, tool: Tool) -> int:
    """After how many of a tool's calls a read that could show them came before the next write."""
    written = repertoire.types.get(tool.name, "")
    reads = [*repertoire.lists.get(written, ()), repertoire.items.get(written), repertoire.documents.get(tool.name)]
    if not any(reads):
        reads = [*near(repertoire, repertoire.calls[tool.ordinals[0]])]
    showing, waiting, times = {each.call.tool.name for each in reads if each}, False, 0
    for ordinal, outcome in repertoire.outcomes.items():
        called = repertoire.calls[ordinal].tool
        if called.writes and outcome.succeeded:
            waiting = called.name == tool.name
        elif waiting and called.name in showing:
            waiting, times = False, times + 1
    return times
