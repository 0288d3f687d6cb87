"""Discovery: from every way in which a read might show entities, to the ones that the other calls bear out."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

from attrs import evolve

from rea_sim.learn.structure import keys, listings
from rea_sim.learn.structure.fields import add_field_outlets
from rea_sim.learn.structure.homes import join
from rea_sim.learn.structure.keyless import add_keyless_outlets
from rea_sim.learn.structure.likeness import TYPE_NAME, twins
from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.nouns import name_by_nouns
from rea_sim.learn.structure.occurrences import Flow, Occurrences
from rea_sim.learn.structure.outlets import Outlet, readable
from rea_sim.learn.structure.places import array_places, is_named_id
from rea_sim.learn.structure.schema import Schema
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.options import Options
from rea_sim.model.tools import Tool
from rea_sim.values import paths, words
from rea_sim.values.json import Json, as_text, equal

_SIBLINGS = 24
"""A path with more reads directly under it than this is the root of an API, and no collection."""


def find_schema(manifest: Manifest, options: Options) -> Schema:
    schema = Schema()
    named: dict[str, str] = {}
    candidates = _Candidates(manifest, options)
    for outlet in candidates.chosen():
        # Templates that differ only in the names of their parameters are one type.
        template = named.setdefault(paths.pattern(outlet.collection), outlet.collection)
        if template in schema.types and len({*_type_names(outlet), *_type_names(schema.types[template][0])}) > 1:
            template = outlet.tool.template
        if template not in schema.types or outlet.id_field == schema.id_field(template):
            outlet.route = evolve(outlet.route, type=template)
            schema.types.setdefault(template, []).append(outlet)
    add_field_outlets(manifest, schema)
    join(schema)
    add_keyless_outlets(manifest, candidates.occurrences, schema)
    _drop_idle_posts(manifest, schema)
    name_by_nouns(schema)
    return schema


def _type_names(outlet: Outlet) -> list[str]:
    """What GraphQL calls the entities of a keyed read. One procedure may find those of several types."""
    return [row.fields[TYPE_NAME] for row in outlet.rows[:1] if outlet.kind == "item" and TYPE_NAME in row.fields]


def _parent(template: str) -> str:
    return paths.join(paths.split(template)[:-1])


def _ends_in_key(tool: Tool) -> bool:
    return bool(tool.segments) and paths.is_parameter(tool.segments[-1])


def _is_page(body: Json) -> bool:
    """Whether an answer is an array, or has one under a name that lists usually have."""
    return any(not pointer or pointer[-1] in words.LIST_MEMBERS for pointer in array_places(body))


class _Candidates:
    def __init__(self, manifest: Manifest, options: Options) -> None:
        self.manifest, self.occurrences = manifest, Occurrences(manifest)
        self.identities = {paths.pattern(template): field for template, field in options.identity.items()}
        """By the pattern of a collection's path. The first outlet to show a collection settles its id field."""
        tools = manifest.tools.values()
        self.reads = [tool for tool in tools if not tool.writes and tool.intent in (Intent.READ, Intent.SUBMIT)]
        self.items = {tool.name: outlet for tool in self.reads if (outlet := self._item(tool))}
        self.arrays = {tool.name: listings.arrays_of(manifest, tool) for tool in self.reads if self._may_list(tool)}
        self._under: dict[str, list[Outlet]] = defaultdict(list)
        """By a path's pattern: the candidates at it, and those one word past it."""
        self._all = [*self.items.values(), *(outlet for found in self.arrays.values() for outlet in found)]
        self._lists: dict[str, list[Outlet]] = defaultdict(list)
        self._by_field: dict[str, dict[str, list[Outlet]]] = {}
        for outlet in self._all:
            self._under[paths.pattern(outlet.path)].append(outlet)
            if self._may_end_in_verb(outlet):
                self._under[paths.pattern(_parent(outlet.path))].append(outlet)

    def _item(self, tool: Tool) -> Outlet | None:
        positions = paths.parameter_positions(tool.template)
        collection = paths.pattern(paths.join(tool.segments[: positions[-1]])) if positions else ""
        found = keys.by_path(self.manifest, tool, self.identities.get(collection))
        return found if found and _ends_in_key(tool) else keys.by_argument(self.manifest, tool) or found

    def _may_list(self, tool: Tool) -> bool:
        """An object whose own members are written at its path is a document, though it holds an array."""
        held: Json = next((record.response.value for record in readable(self.manifest, tool)), None)
        if _ends_in_key(tool) and (tool.name in self.items or not _is_page(held)):
            return False
        for write in self.occurrences.below(tool.template) if type(held) is dict else ():
            if write.intent in (Intent.REPLACE, Intent.CHANGE) and write.segments == tool.segments:
                sent = next((record.request.value for record in self.manifest.successes(write)), None)
                if type(sent) is dict and any(name in held and type(held[name]) is not list for name in sent):
                    return False
        return True

    def chosen(self) -> Iterator[Outlet]:
        """The surest evidence of an id field first: a key in the path, then in an argument, then only a list."""
        items = [outlet for outlet in self.items.values() if self._is_plain(outlet)]
        others = [outlet for outlet in self.items.values() if outlet not in items]
        borne_out = set(filter(self._is_borne_out, others))
        verbs = {outlet.tool.segments[-1] for outlet in borne_out if not outlet.route.arguments}
        others = [each for each in others if each in borne_out or each.tool.segments[-1] in verbs]
        items += sorted(others, key=lambda outlet: -len(outlet.records))
        taken = {outlet.tool.name for outlet in items}
        tools = [tool for tool in self.reads if tool.name in self.arrays and tool.name not in taken]
        tools.sort(key=lambda tool: (tool.intent is not Intent.READ, -len(tool.ordinals)))
        arrays = [outlet for tool in tools for outlet in self.arrays[tool.name]]
        self._strip_verbs([*items, *arrays], verbs)
        for array in arrays:
            self._lists[paths.pattern(array.path)].append(array)
        yield from map(self._keyed, items)
        lists = [outlet for tool in tools if (outlet := self._list(tool))]
        # An empty list shows no identity, and so waits for those that do.
        listed = {outlet.tool.name for outlet in lists}
        lists += [outlet for tool in tools if tool.name not in listed and (outlet := self._list(tool))]
        yield from lists

    @staticmethod
    def _is_plain(item: Outlet) -> bool:
        return _ends_in_key(item.tool) and item.tool.intent is Intent.READ and not item.route.arguments

    def _is_borne_out(self, item: Outlet) -> bool:
        """A page number is repeated too. A key names entities that another read shows, or that writes name."""
        collections = dict.fromkeys([item.path, _parent(item.path)] if item.route.arguments else [item.path])
        in_array, column = 0 in item.pointer, item.column(item.id_field)
        for collection in collections:
            others = [other for other in self._near(collection) if other.tool is not item.tool]
            if any(self._are_alike(item, other) for other in others):
                return not in_array or len(column) > 1 or not item.route.arguments
            is_taken = any(other.rows and self._is_at(other, collection) for other in others)
            if not in_array and not is_taken and self._is_written(item, collection, column):
                return True
        return not (in_array and item.route.arguments) and self._is_shown_elsewhere(item, item.id_field)

    def _is_shown_elsewhere(self, outlet: Outlet, field: str) -> bool:
        holders = self._holders(field)
        sharing = dict.fromkeys(other for key in outlet.column(field) for other in holders.get(key, ()))
        others = islice((other for other in sharing if other.tool is not outlet.tool), _SIBLINGS)
        unique = (other for other in others if other.kind == "item" or field in listings.distinct_fields(other))
        return any(twins(outlet.rows, other.rows, field) for other in unique)

    def _holders(self, field: str) -> dict[str, list[Outlet]]:
        """By each value of a field, the candidates that showed it."""
        if field not in self._by_field:
            found = self._by_field[field] = defaultdict(list)
            for outlet in self._all:
                for key in outlet.column(field) if outlet.rows and field in outlet.rows[0].fields else ():
                    found[key].append(outlet)
        return self._by_field[field]

    def _is_at(self, outlet: Outlet, collection: str) -> bool:
        is_sure = outlet.kind == "list" or self._is_plain(outlet)
        return is_sure and paths.pattern(outlet.path) == paths.pattern(collection)

    def _is_written(self, item: Outlet, collection: str, column: dict[str, int]) -> bool:
        around = [place for place in self.occurrences.around(collection) if place.tool.writes]
        if not item.route.arguments:
            flow = Flow(around)
            return bool(flow.of("result", column) or (is_named_id(item.id_field) and flow.of("path", column)))
        names = item.id_field, item.route.arguments[-1].label
        named = [place for place in around if place.pointer and place.pointer[-1] in names]
        return any(not column.keys().isdisjoint(place.steps) for place in named)

    def _near(self, collection: str) -> list[Outlet]:
        found = self._under.get(paths.pattern(collection), [])
        return found if len(found) <= _SIBLINGS else [outlet for outlet in found if self._is_at(outlet, collection)]

    @staticmethod
    def _are_alike(one: Outlet, other: Outlet) -> bool:
        """Whether two candidates show the same entities, by a field that tells the rows of any list apart."""
        lists = [outlet for outlet in (one, other) if outlet.kind == "list"]
        names = [outlet.id_field for outlet in (one, other) if outlet.kind == "item"]
        distinct = [list(listings.distinct_fields(outlet)) for outlet in lists]
        fitting = [name for name in names or distinct[0] if all(name in fields for fields in distinct)]
        return any(twins(one.rows, other.rows, name, related=True) for name in fitting[:3])

    def _may_end_in_verb(self, outlet: Outlet) -> bool:
        segments = paths.split(outlet.path)
        if not segments or paths.is_parameter(segments[-1]):
            return False
        if all(map(words.is_base, segments[:-1])) and not self.occurrences.below(_parent(outlet.path) + "/{}"):
            return False
        # No path goes on from a verb, and nothing is written there unless an argument names it.
        depth, is_keyed = len(outlet.tool.segments), bool(outlet.route.arguments)
        return not any(
            (tool.writes and not is_keyed) or len(tool.segments) > depth for tool in self.occurrences.below(outlet.path)
        )

    def _strip_verbs(self, outlets: list[Outlet], verbs: set[str]) -> None:
        """A word that proves to be a verb after a key, or of two collections, is one wherever it ends a path."""
        possible = list(filter(self._may_end_in_verb, outlets))
        proved = [outlet for outlet in possible if self._ends_in_verb(outlet)]
        uses = Counter(paths.split(path)[-1] for path in {outlet.path for outlet in proved})
        for outlet in possible:
            *_, noun, last = "", *paths.split(outlet.path)
            if outlet in proved or ((last in verbs or uses[last] > 1) and not paths.is_parameter(noun)):
                outlet.path = _parent(outlet.path)

    def _ends_in_verb(self, outlet: Outlet) -> bool:
        """Whether the path before its last word is where the outlet's entities are read or written."""
        collection, (*_, noun, last) = _parent(outlet.path), ("", *paths.split(outlet.path))
        suggested = not (words.READ_OPERATIONS | words.QUERY_WORDS).isdisjoint(words.words(last))
        if suggested and outlet.tool.intent is Intent.SUBMIT:
            return True
        others = [other for other in self._near(collection) if other.tool is not outlet.tool and other.rows]
        alike = [other for other in others if self._are_alike(outlet, other)]
        if any(other.kind == "item" or self._is_at(other, collection) for other in alike):
            return True
        if not alike and any(other.kind == "list" or self._is_at(other, collection) for other in others):
            return False
        flow = Flow(self.occurrences.around(collection))
        names = [outlet.id_field] if outlet.id_field else listings.distinct_fields(outlet)
        columns = [outlet.column(name) for name in names]
        if any(flow.of("path", column) for column in columns):
            return True
        by_writes = (flow.of("result", c) + (suggested and flow.of("argument", c)) for c in columns)
        return not paths.is_parameter(noun) and any(by_writes)

    def _keyed(self, item: Outlet) -> Outlet:
        """An item read by another field than its collection's identity finds its entity by that field."""
        pattern = paths.pattern(item.collection)
        if pattern not in self.identities:
            around, own = self.occurrences.around(item.path), item.id_field
            written = Flow(place for place in around if place.tool.writes)
            names = [name for name in item.rows[0].fields if written.of("path", item.column(name))]
            is_alias = names and own not in names and not Flow(around).of("path", item.column(own))
            self.identities[pattern] = min(names, key=keys.preference) if is_alias else own
        if (identity := self.identities[pattern]) != item.id_field and all(identity in r.fields for r in item.rows):
            item.route, item.id_field = evolve(item.route, key_field=item.id_field, also_by=""), identity
        return item

    def _list(self, tool: Tool) -> Outlet | None:
        found, arrays = [], self.arrays[tool.name]
        for outlet in arrays:
            known, flow = self.identities.get(paths.pattern(outlet.path)), Flow(self.occurrences.around(outlet.path))
            lists = self._lists[paths.pattern(outlet.path)]
            peers = [peer for peer in lists if peer.rows and peer.pointer == outlet.pointer and peer is not outlet]
            identified = listings.identity_of(outlet, known, flow, peers) or self._borrowed_identity(outlet)
            if identified and (outlet.rows or listings.is_expected(outlet) or len(arrays) == 1):
                outlet.id_field = identified[0]
                found.append((listings.drawbacks(outlet, identified[1]), outlet))
        if not found:
            return None
        best = min(found, key=lambda pair: pair[0])[1]
        self.identities.setdefault(paths.pattern(best.path), best.id_field)
        return best

    def _borrowed_identity(self, outlet: Outlet) -> tuple[str, listings.Support] | None:
        """The identity that its rows have where another read shows them."""
        settled = set(self.identities.values())
        names = (name for name in listings.distinct_fields(outlet) if name in settled)
        field = next((name for name in names if self._is_shown_elsewhere(outlet, name)), None)
        return listings.identity_of(outlet, field, Flow(())) if field else self._identity_within_collections(outlet)

    def _identity_within_collections(self, outlet: Outlet) -> tuple[str, listings.Support] | None:
        """A list of all the collections below its path may repeat an id, since each is unique only in its own."""
        below = (self.items.get(tool.name) for tool in self.occurrences.below(outlet.path + "/{}/{}"))
        for item in (item for item in below if item and not outlet.tool.parameters):
            if twins(outlet.rows, item.rows, item.id_field):
                return item.id_field, listings.KNOWN
        return None


def _drop_idle_posts(manifest: Manifest, schema: Schema) -> None:
    """A POST is answered from the state only for a type whose posted reads were seen to follow a write."""
    for template, outlets in list(schema.types.items()):
        posted = [outlet for outlet in outlets if outlet.tool.intent is Intent.SUBMIT]
        if not any(_moves(manifest, outlet) for outlet in posted):
            outlets[:] = [outlet for outlet in outlets if outlet not in posted]
        if not outlets:
            del schema.types[template]


def _moves(manifest: Manifest, outlet: Outlet) -> bool:
    first: dict[object, Operation] = {}
    for record in outlet.records:
        earlier = first.setdefault((record.path, record.query, as_text(record.request.value)), record)
        written_between = manifest.writes_before(earlier) != manifest.writes_before(record)
        if written_between and not equal(outlet.objects(earlier), outlet.objects(record)):
            return True
    return False
