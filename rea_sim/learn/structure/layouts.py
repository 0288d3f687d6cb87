"""Finding the layouts of answers: maps, bare keys, and rows that wrap their entity."""

from collections import defaultdict
from collections.abc import Iterator

from attrs import evolve

from rea_sim.learn.structure import keys
from rea_sim.learn.structure.likeness import twins
from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.nests import Nests
from rea_sim.learn.structure.occurrences import SAMPLE, Occurrences
from rea_sim.learn.structure.outlets import Outlet, Row, readable
from rea_sim.learn.structure.places import answer_places, array_places, bulk_of, is_named_id, is_usual, keyed_maps
from rea_sim.model.layouts import Layout, Wrapping, tail_of
from rea_sim.model.operations import Operation
from rea_sim.model.tools import Tool
from rea_sim.values import paths, words
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import ABSENT, Json, Object, as_text, equal, is_key
from rea_sim.values.pointers import Pointer, at, leaves

_FIRST_FEW = 8
_ROWS = 200
_IMPLIED = "id"
"""The field under which a key is kept that no answer shows by itself."""


def find_layouts(manifest: Manifest) -> dict[str, Layout]:
    """By tool. Each gives back exactly what every recording of its tool showed."""
    finder, found = _Finder(manifest), {}
    for proposals in (
        Nests(manifest, finder.records).layouts,
        finder.of_list,
        finder.borrowed,
        finder.with_implied_key,
    ):
        for tool in manifest.tools.values():
            records = finder.records[tool.name] if tool.name not in found else ()
            if records and (layout := next((each for each in proposals(tool) if _fits(each, records)), None)):
                found[tool.name] = layout
                finder.note(layout)
    return found


def _fits(layout: Layout, records: list[Operation]) -> bool:
    try:
        bodies = ((record.response.value, record.query) for record in records)
        return all(equal(layout.restored(layout.flat(body), query), body) for body, query in bodies)
    except (KeyError, TypeError, AttributeError):
        return False


class _Finder:
    def __init__(self, manifest: Manifest) -> None:
        self.manifest, self.occurrences = manifest, Occurrences(manifest)
        self._within: dict[str, Pointer] = {}
        self.records = {
            tool.name: [record for record in manifest.successes(tool) if record.response.usable]
            for tool in manifest.tools.values()
        }
        self.keyed: dict[str, list[Outlet]] = defaultdict(list)
        """The keyed reads, by the field that repeats the key."""
        self.items: dict[str, Outlet] = {}
        for tool in manifest.tools.values():
            item = None if tool.writes else keys.by_path(manifest, tool, None) or keys.by_argument(manifest, tool)
            if item:
                self.keyed[item.id_field].append(item)
                self.items[paths.pattern(item.path)] = item
        self.wrappings: dict[object, Wrapping] = {}

    def note(self, layout: Layout) -> None:
        if (wrapping := layout.wrapping) and (wrapping.outer or wrapping.copies):
            self.wrappings.setdefault((wrapping.home, wrapping.outer, wrapping.copies), wrapping)

    def _bodies(self, tool: Tool, limit: int = SAMPLE) -> list[Json]:
        return [record.response.value for record in self.records[tool.name][:limit]]

    def _arrays(self, tool: Tool) -> dict[Pointer, list[list[Json]]]:
        places = dict.fromkeys(place for body in self._bodies(tool, _FIRST_FEW) for place in array_places(body))
        return {p: [rows for body in self._bodies(tool) if type(rows := at(body, p)) is list and rows] for p in places}

    def of_list(self, tool: Tool) -> Iterator[Layout]:
        is_keyed = tool.segments and paths.is_parameter(tool.segments[-1])
        if tool.writes or is_keyed or not readable(self.manifest, tool):
            return
        yield from self._maps(tool)
        for pointer, pages in self._arrays(tool).items():
            rows = [row for page in pages for row in page][:_ROWS]
            if rows and all(map(is_key, rows)):
                yield from self._bare(tool, pointer)
            elif rows and all(type(row) is dict for row in rows):
                for wrapping in self._wrappings(pages, rows, pointer):
                    yield Layout(pointer, "array", wrapping=wrapping, home_on=self._home_on(tool, pointer, wrapping))

    def _maps(self, tool: Tool) -> Iterator[Layout]:
        """One member that holds its own name may be chance, unless it does so as an id."""
        names: dict[tuple[Pointer, str], set[str]] = defaultdict(set)
        for body in self._bodies(tool):
            for pointer, fields in keyed_maps(body):
                names[pointer, min(fields, key=keys.preference)].update(at(body, pointer))
        for (pointer, field), found in names.items():
            is_read = any(found <= item.column(field).keys() for item in self.keyed.get(field, ()))
            if len(found) > 1 or is_read or (is_usual(field) and not min(found).isalpha()):
                yield Layout(pointer, "map", field)

    def _bare(self, tool: Tool, pointer: Pointer) -> Iterator[Layout]:
        """An answer's only array holds the keys by which the entities at its path, or beside it, are read."""
        if len(self._arrays(tool)) > 1:
            return
        listed = {as_text(row) for page in self._arrays(tool)[pointer] for row in page}
        for collection in (tool.segments, tool.segments[:-1]):
            item = self.items.get(paths.pattern(paths.join(collection)))
            read = item.column(item.id_field) if item and item.tool is not tool else {}
            if item and 2 * len(listed.intersection(read)) > max(len(read), 2):
                yield Layout(pointer, "keys", item.id_field)

    def _wrappings(self, pages: list[list[Object]], rows: list[Object], pointer: Pointer) -> Iterator[Wrapping]:
        """A row wraps its entity when one member holds the identity, and the row has none that is its own."""
        for home in dict.fromkeys(name for row in rows for name, member in row.items() if type(member) is dict):
            having = [row for row in rows if type(row.get(home)) is dict]
            full = [[row[home] for row in page] for page in pages if all(type(row.get(home)) is dict for row in page)]
            if not full:
                continue
            # A name such as `id` vouches only for a member that is most of every row.
            is_bulk = all(bulk_of(row) == home for row in having[:_FIRST_FEW])
            if not any(self._identifies(name, full, by_name=is_bulk) for name in full[0][0]):
                continue
            wrapping = _wrapping(home, having, pages, in_envelope=bool(pointer))
            own = (self._identifies(name, pages, True, is_own=True) for name in (*wrapping.outer, *wrapping.positional))
            if not any(own) and all(wrapping.outer.isdisjoint(row[home]) for row in having):
                yield wrapping

    def _identifies(self, name: str, pages: list[list[Object]], by_name: bool, is_own: bool = False) -> bool:
        columns = [{as_text(row[name]) for row in page if is_key(row.get(name))} for page in pages]
        if any(len(column) < len(page) for column, page in zip(columns, pages, strict=True)):
            return False
        rows = [Row((), row, None) for row in pages[0]]
        is_read = any(twins(rows, item.rows, name, related=True) for item in self.keyed.get(name, ()))
        return is_read or (by_name and (is_named_id(name) or (is_own and words.is_reference(name))))

    def _home_on(self, tool: Tool, pointer: Pointer, wrapping: Wrapping) -> tuple[str, str] | bool:
        queries: dict[bool, list[set[tuple[str, str]]]] = {True: [], False: []}
        for record in self.records[tool.name]:
            if type(first := at(record.response.value, (*pointer, 0))) is dict:
                queries[wrapping.home in first].append(set(record.query))
        if not all(queries.values()):
            return bool(queries[True])
        return min(set.intersection(*queries[True]).difference(*queries[False]), default=True)

    def borrowed(self, tool: Tool) -> Iterator[Layout]:
        """Other answers wrap an entity as its list does."""
        for wrapping in self.wrappings.values():
            copied = {str(pointer[0]) for pointer, _ in wrapping.copies}
            for pointer, pages in self._arrays(tool).items():
                first = pages[0][0] if pages else None
                if type(first) is dict and (first.keys() == copied or _wraps(wrapping, first)):
                    own = wrapping if pointer else evolve(wrapping, positional=())
                    yield Layout(pointer, "array", wrapping=own, home_on=self._home_on(tool, pointer, wrapping))
            for pointer, found in answer_places(self._bodies(tool, 1)[0]):
                if _wraps(wrapping, found):
                    yield Layout(pointer, "one", wrapping=evolve(wrapping, positional=()))

    def with_implied_key(self, tool: Tool) -> Iterator[Layout]:
        """Where paths name a collection's entities by keys that no field holds: the names in a map, or the end of a
        longer text."""
        ends_in_key = bool(tool.segments) and paths.is_parameter(tool.segments[-1])
        collection = paths.join(tool.segments[:-1] if ends_in_key else tool.segments)
        item = self.items.get(paths.pattern(collection))
        identity = item.id_field if item else _IMPLIED
        asked = {key for place in self.occurrences.around(collection) if place.side == "path" for key in place.steps}
        bodies = self._bodies(tool, _FIRST_FEW) if asked else []
        objects = [(pointer, found) for body in bodies for pointer, found in answer_places(body)]
        if not (ends_in_key or tool.writes):
            for pointer, found in objects:
                is_map = all(type(row) is dict and identity not in row for row in found.values())
                if is_map and not asked.isdisjoint(found):
                    yield Layout(pointer, "map", identity, hides_key=True)
        if bodies and not item and (place := self._place_ending_in_key(collection)):
            rows = [(pointer, pages[0][0]) for pointer, pages in self._arrays(tool).items() if pages]
            for holder, places in ("array", rows), ("one", objects):
                for pointer, found in places:
                    if type(at(found, place)) is str:
                        key = _IMPLIED if _IMPLIED not in found else f"{place[-1]}_key"
                        yield Layout(pointer, holder, key, hides_key=True, key_within=place)  # type: ignore[arg-type]

    def _place_ending_in_key(self, collection: str) -> Pointer:
        pattern, depth = paths.pattern(collection), len(paths.split(collection))
        if pattern not in self._within:
            below = (tool for tool in self.occurrences.below(collection + "/{id}") if len(tool.segments) == depth + 1)
            records = [record for tool in below if not tool.writes for record in self.records[tool.name][:_FIRST_FEW]]
            ending = [_places_ending_in(record) for record in records]
            shared = [place for place in ending[0] if all(place in places for places in ending)] if ending else []
            self._within[pattern] = min(shared, key=lambda p: (len(p), keys.preference(str(p[-1]))), default=())
        return self._within[pattern]


def _places_ending_in(record: Operation) -> list[Pointer]:
    """A field, or a link to the entity itself among its links."""
    key, body = tail_of(record.path), record.response.value
    texts = (pair for _, found in answer_places(body) if len(found) > 1 for pair in leaves(found))
    named = (place for place, value in texts if type(value) is str and "/" in value and tail_of(value) == key)
    return [place for place in named if len(place) == 1 or "self" in place[:2]]


def _wraps(wrapping: Wrapping, found: Object) -> bool:
    return type(found.get(wrapping.home)) is dict and not wrapping.outer.isdisjoint(found)


def _wrapping(home: str, rows: list[Object], pages: list[list[Object]], in_envelope: bool) -> Wrapping:
    copies: list[tuple[Pointer, str]] = []
    constants, outer, positional = {}, set(), []
    for name in dict.fromkeys(name for row in rows for name in row if name != home):
        values = [row.get(name, ABSENT) for row in rows]
        if copied := _copies(home, name, rows):
            copies += copied
        elif type(values[0]) is str and all(value == values[0] for value in values) and name in rows[0][home]:
            constants[name] = values[0]
        elif in_envelope and all(_is_mark(name, page) for page in pages):
            positional.append(name)
        else:
            outer.add(name)
    return Wrapping(home, frozenset(outer), tuple(copies), constants, tuple(positional))


def _copies(home: str, name: str, rows: list[Object]) -> list[tuple[Pointer, str]]:
    """The field of the home that each value within a member repeats, if all of them repeat one."""
    found = []
    for inner, _ in leaves(rows[0].get(name)):
        pointer, fields = (name, *inner), rows[0][home]
        same = (f for f in fields if all(is_key(row[home].get(f)) and row[home][f] == at(row, pointer) for row in rows))
        if (field := next(same, None)) is None or any(isinstance(step, int) for step in inner):
            return []
        found.append((pointer, field))
    return found


def _is_mark(name: str, page: list[Object]) -> bool:
    """Whether a member is, as a cursor is, a text with no spaces that differs in every row."""
    values = [row.get(name) for row in page]
    return all(type(v) is str and " " not in v and not timestamp(v) for v in values) and len(set(values)) == len(values)
