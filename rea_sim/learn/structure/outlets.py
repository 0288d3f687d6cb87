"""Outlets: the read tools through which entities show, and where in their answers."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from attrs import define, evolve

from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.read_only import is_query_path
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.tools import Call, Tool
from rea_sim.model.types import Route
from rea_sim.values import paths, words
from rea_sim.values.json import Json, Object, as_text, is_key
from rea_sim.values.pointers import Pointer, at

_SAMPLE = 200
"""How many of a tool's recordings are searched for its id field."""
_FIRST_FEW = 8
"""How many are searched for arrays."""


@define(eq=False)
class Outlet:
    tool: Tool
    kind: Literal["item", "list", "field"]
    pointer: Pointer
    id_field: str
    route: Route
    records: list[Operation]
    """Its successful recordings with a usable body."""
    key_name: str = ""
    field: str = ""
    path: str = ""
    """For a list: the template at which its collection is written."""

    def values(self, call: Call) -> tuple[str, ...]:
        return (*call.values, dict(call.query).get(self.key_name, "")) if self.key_name else call.values

    def objects(self, record: Operation) -> list[Object]:
        """The entities that a recording shows."""
        found = at(record.response.value, self.pointer)
        if self.kind != "list":
            return [found] if type(found) is dict else []
        return [item for item in found if type(item) is dict] if type(found) is list else []


def readable(manifest: Manifest, tool: Tool) -> list[Operation]:
    """The recordings to learn from. A cached one may be out of date once anything has been written."""
    return [
        record
        for record in manifest.successes(tool)
        if record.response.usable and record.response.value is not None
        if not (record.cached and manifest.writes_before(record))
    ]


def entity_places(body: Json) -> Iterator[tuple[Pointer, Object]]:
    """Where one entity may stand in a body: the root, a member, or an array of one at either."""
    members: list[tuple[Pointer, Json]] = [((), body)]
    members += [((name,), member) for name, member in body.items()] if type(body) is dict else []
    yield from ((pointer, found) for pointer, found in members if type(found) is dict)
    for pointer, found in members:
        if type(found) is list and len(found) == 1 and type(found[0]) is dict:
            yield (*pointer, 0), found[0]


def answer_places(body: Json) -> Iterator[tuple[Pointer, Object]]:
    """An answer may also have its entity inside a wrapper, as in `{"result": {"order": {...}}}`."""
    yield from entity_places(body)
    for wrapper, inner in body.items() if type(body) is dict else ():
        if wrapper in words.WRAPPERS and type(inner) is dict and not any(map(is_usual, inner)):
            yield from (((wrapper, name), found) for name, found in inner.items() if type(found) is dict)


def is_usual(name: str) -> bool:
    return name.lower() in words.IDENTITY_NAMES


def _preference(name: str) -> tuple[int, bool]:
    usual = words.IDENTITY_NAMES
    return usual.index(name.lower()) if is_usual(name) else len(usual), not words.is_key_name(name)


def _own_route(template: str, keyed: bool) -> Route:
    count = len(paths.parameter_positions(template))
    return Route(template, tuple(range(count)), count if keyed else None)


def _repeated(bodies: Sequence[tuple[Json, str]], given: str | None) -> tuple[Pointer, str] | None:
    """The place and field at which answers repeat the id that they were asked for."""
    votes: Counter[tuple[Pointer, str]] = Counter()
    for body, asked in bodies:
        spellings = asked, paths.decoded(asked), paths.decoded(asked.replace("+", " "))
        for pointer, found in answer_places(body):
            for name, value in found.items():
                if is_key(value) and as_text(value) in spellings and given in (None, name):
                    votes[pointer, name] += 0 not in pointer or is_usual(name) or name == given
    ranked = sorted(+votes, key=lambda place: (-votes[place], 0 in place[0], len(place[0]), _preference(place[1])))
    return ranked[0] if ranked and 2 * votes[ranked[0]] >= len(bodies) else None


def item_outlet(manifest: Manifest, tool: Tool, identities: dict[str, str]) -> Outlet | None:
    template, records = paths.join(tool.segments[:-1]), readable(manifest, tool)
    bodies = [(record.response.value, manifest.calls[record.ordinal].values[-1]) for record in records[:_SAMPLE]]
    if (found := _repeated(bodies, identities.get(paths.pattern(template)))) is None:
        return None
    pointer, id_field = found
    route = evolve(_own_route(template, True), also_by=_second_key(bodies, pointer, id_field))
    return Outlet(tool, "item", pointer, id_field, route, records)


def _second_key(bodies: Sequence[tuple[Json, str]], pointer: Pointer, id_field: str) -> str:
    """The field, such as a slug, by which the calls that gave no id named their entity."""
    rest = [(body, asked) for body, asked in bodies if as_text(at(body, (*pointer, id_field))) != paths.decoded(asked)]
    if not rest or (found := _repeated(rest, None)) is None:
        return ""
    place, field = found
    return field if place == pointer and words.is_key_name(field) else ""


def argument_outlet(manifest: Manifest, tool: Tool) -> Outlet | None:
    """An item read whose id is in the query."""
    records = readable(manifest, tool)
    for name in filter(words.is_key_name, tool.query_names if len(tool.query_names) == 1 else ()):
        bodies = [(record.response.value, dict(record.query).get(name, "")) for record in records[:_SAMPLE]]
        if all(asked for _, asked in bodies) and (found := _repeated(bodies, None)) and 0 not in found[0]:
            return Outlet(tool, "item", *found, _own_route(_noun_path(tool), True), records, name)
    return None


def _noun_path(tool: Tool) -> str:
    """The tool's path, less a last segment such as `get` or `list`."""
    last = words.words(tool.segments[-1]) if len(tool.segments) > 1 else ()
    verbal = bool(last) and last[0] in words.READ_OPERATIONS
    return paths.join(tool.segments[:-1] if verbal else tool.segments)


def collection_template(tool: Tool, verbal: Collection[str] = ()) -> str:
    """`verbal` holds the collections whose items are read by a verb, as their lists then are."""
    if paths.pattern(noun := _noun_path(tool)) in verbal:
        return noun
    posted = tool.intent is Intent.SUBMIT and is_query_path(tool) and not paths.is_parameter(tool.segments[-1])
    return paths.join(tool.segments[:-1] if posted else tool.segments)


def _array_places(body: Json) -> Iterator[Pointer]:
    if type(body) is list:
        yield ()
    for name, member in body.items() if type(body) is dict else ():
        if type(member) is list:
            yield (name,)
        elif type(member) is dict:
            arrays = (inner for inner, value in member.items() if type(value) is list)
            sole = len(body) == 1
            for inner in arrays:
                if name in words.LIST_MEMBERS or name in words.WRAPPERS or (sole and inner in words.LIST_MEMBERS):
                    yield name, inner


class _Drawbacks(NamedTuple):
    """What speaks against an array as the list of an answer, the gravest first."""

    always_empty: bool
    unusual_id: bool
    unexpected_name: bool
    shortness: int


def list_outlet(manifest: Manifest, tool: Tool, template: str, known: str | None, addressed: set[str]) -> Outlet | None:
    """`known` is the identity field that an item read proved; `addressed` holds the ids in writes' paths."""
    records, found = readable(manifest, tool), []
    bodies = [record.response.value for record in records[:_SAMPLE]]
    for pointer in dict.fromkeys(place for body in bodies[:_FIRST_FEW] for place in _array_places(body)):
        arrays = [array for body in bodies if type(array := at(body, pointer)) is list]
        if not all(type(item) is dict for array in arrays for item in array):
            continue
        expected = _is_expected(pointer, template)
        if (field := _identity(arrays, known, addressed)) and (any(arrays) or expected):
            unusual_id = field != known and not is_usual(field)
            found.append(
                (_Drawbacks(not any(arrays), unusual_id, not expected, -max(map(len, arrays))), pointer, field)
            )
    if not found:
        return None
    _, pointer, field = min(found, key=lambda candidate: candidate[0])
    return Outlet(tool, "list", pointer, field, _own_route(template, False), records, path=template)


def _is_expected(pointer: Pointer, template: str) -> bool:
    """Whether an array stands where lists do: at the root, under a usual name, or under its collection's."""
    if not pointer:
        return True
    name = str(pointer[-1])
    return name in words.LIST_MEMBERS or name in paths.split(template)[-1:]


def _identity(arrays: list[list[Object]], known: str | None, addressed: set[str]) -> str | None:
    filled = [array for array in arrays if array]
    if not filled:
        return known

    def distinct(name: str) -> bool:
        return all(len(_keys(array, name)) == len(array) for array in filled)

    def named_by_writes(name: str) -> int:
        return len(addressed & {as_text(item[name]) for array in filled for item in array})

    if known and distinct(known):
        return known
    candidates = sorted(filter(distinct, filled[0][0]), key=_preference)
    if addressed and candidates and named_by_writes(best := max(candidates, key=named_by_writes)) * 2 > len(addressed):
        return best
    if candidates and is_usual(candidates[0]):
        return candidates[0]
    several = any(len(array) > 1 for array in filled)
    return next((name for name in filled[0][0] if several and words.is_reference(name) and distinct(name)), None)


def _keys(array: list[Object], name: str) -> set[str]:
    return {as_text(item[name]) for item in array if is_key(item.get(name))}
