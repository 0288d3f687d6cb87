"""The targets of each write tool, by where its path stands among the routes that reads showed."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from attrs import evolve

from rea_sim.learn.observe.answer_clues import CREATED, answers_another, is_action, only_marks
from rea_sim.learn.observe.body_clues import created_elements, envelope_of, split_by_operation
from rea_sim.learn.observe.linking import linked_collection
from rea_sim.learn.observe.naming import bulk_addresses
from rea_sim.learn.observe.targets import Target
from rea_sim.learn.structure.extraction import Extraction
from rea_sim.model.addresses import ByKey, ByValue
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.slots import Elements, Slot
from rea_sim.model.tools import Tool
from rea_sim.model.types import Route
from rea_sim.model.views import DocumentView
from rea_sim.values import paths, words
from rea_sim.values.json import Json, is_key
from rea_sim.values.pointers import EACH, each_at

_LONG_ID = 8
"""An id of this length belongs to one type only."""
_LONGEST_DELETE_PHRASE = 2
"""A segment of more words than this deletes something of the entities, and not the entities."""

_Way = Callable[[Tool, list[Operation]], Iterator[Target]]


class Classifier:
    def __init__(self, extraction: Extraction) -> None:
        self.extraction, self.manifest = extraction, extraction.manifest
        self.collections: dict[str, Route] = {}
        """By path pattern."""
        self.items: dict[str, Route] = {}
        """By path pattern."""
        self.fields: dict[str, set[str]] = defaultdict(set)
        """For each type, the fields that any read showed."""
        self._add_read_routes()
        self._add_implied_routes()

    def _add_read_routes(self) -> None:
        for outlet in self.extraction.graph.outlets():
            route = outlet.route
            self.fields[route.type] |= self.extraction.names(outlet)
            if outlet.kind == "list":
                self.collections.setdefault(paths.pattern(outlet.path), route)
            elif outlet.kind == "item" and not outlet.key_name:
                self.items[paths.pattern(outlet.tool.template)] = route

    def _add_implied_routes(self) -> None:
        """Every type has a collection, and every collection has items, whether or not the capture read them."""
        for template in self.extraction.graph.types:
            count = len(paths.parameter_positions(template))
            self.collections.setdefault(paths.pattern(template), Route(template, tuple(range(count))))
        for pattern, route in self.collections.items():
            self.items.setdefault(pattern.rstrip("/") + "/{}", evolve(route, key_from=pattern.count("{}")))

    def targets(self, tool: Tool) -> list[Target]:
        targets = self._by_first_way(tool, self.manifest.successes(tool))
        for target in targets:
            if target.effect == "delete":
                target.effect = "update" if only_marks(self.extraction, target) else "delete"
            elif target.address:
                target.envelope = envelope_of(target, self.fields[target.route.type])
        return [split for target in targets for split in split_by_operation(target)]

    def _by_first_way(self, tool: Tool, calls: list[Operation]) -> list[Target]:
        # The ways that rest on the path alone come before those that guess from bodies and answers.
        ways: tuple[_Way, ...] = (
            self._document,
            self._at_collection,
            self._at_item,
            self._below_collection,
            self._below_item,
            self._at_value,
            self._elsewhere,
            self._linked,
        )
        for way in ways:
            if targets := list(way(tool, calls)):
                return targets
        return []

    def _document(self, tool: Tool, calls: list[Operation]) -> Iterator[Target]:
        # A POST to a collection is a create, even where the collection's own read is held as a document.
        creates = tool.intent is Intent.SUBMIT and paths.pattern(tool.template) in self.collections
        if creates or tool.intent is Intent.REMOVE:
            return
        for unlisted in self.extraction.unlisted.values():
            view = unlisted.view
            if isinstance(view, DocumentView) and self.manifest.tools[view.tool].segments == tool.segments:
                held = self.manifest.record(view.ordinal).response.value
                if type(held) is dict or not any(self._elsewhere(tool, calls)):
                    yield Target(tool, "document", calls, document=view)

    def _at_collection(self, tool: Tool, calls: list[Operation]) -> Iterator[Target]:
        if (route := self.collections.get(paths.pattern(tool.template))) is None:
            return
        always_created = len(calls) > 1 and all(call.status == CREATED for call in calls)
        if tool.intent is Intent.SUBMIT or (tool.intent is Intent.REPLACE and always_created):
            yield self._create(tool, calls, route)
        else:
            yield from self._bulk(tool, calls, route, _effect_of_method(tool), plain=True)

    def _at_item(self, tool: Tool, calls: list[Operation]) -> Iterator[Target]:
        if (route := self.items.get(paths.pattern(tool.template))) is None:
            return
        yield Target(tool, _effect_of_method(tool), calls, ByKey(route))
        if tool.intent in (Intent.REPLACE, Intent.SUBMIT) and len(calls) > 1:
            yield Target(tool, "create", calls, ByKey(route, creates=True), variant="create")

    def _below_collection(self, tool: Tool, calls: list[Operation]) -> Iterator[Target]:
        """A collection's path, and then a verb."""
        route = self.collections.get(_pattern(tool.segments[:-1]))
        if not route or not tool.segments or paths.is_parameter(verb := tool.segments[-1]):
            return
        if verb in words.CREATE_WORDS and len(calls) > 1:
            yield self._create(tool, calls, route)
            return
        deletes = _deletes(tool) and len(words.words(verb)) <= _LONGEST_DELETE_PHRASE
        yield from self._bulk(tool, calls, route, "delete" if deletes else "update", plain=_posts_a_delete(tool))

    def _below_item(self, tool: Tool, calls: list[Operation]) -> Iterator[Target]:
        """An item's path, and then a field, a verb, or a field and the id of something related."""
        names_related = _ends_in_parameter(tool)
        depth = len(tool.segments) - (2 if names_related else 1)
        if depth < 1 or (route := self.items.get(_pattern(tool.segments[:depth]))) is None:
            return
        segment = tool.segments[depth]
        if field := self._field_written(route, segment, calls):
            yield Target(tool, "update", calls, ByKey(route, segment=segment), field=field)
        elif not (names_related or paths.is_parameter(segment) or tool.intent is Intent.REMOVE):
            yield from self._verb_on_item(tool, calls, route, segment)

    def _field_written(self, route: Route, segment: str, calls: list[Operation]) -> str:
        """The field that a segment names, if the calls may be writing it."""
        named = (name for name in sorted(self.fields[route.type]) if words.squashed(name) == words.squashed(segment))
        field = next(named, "")
        outlets = self.extraction.graph.types[route.type]
        is_read_alone = any(outlet.kind == "field" and outlet.field == field for outlet in outlets)
        if not field or not (is_read_alone or len(calls) > 1):
            return ""
        return "" if any(self._answers_another(route, call) for call in calls) else field

    def _verb_on_item(self, tool: Tool, calls: list[Operation], route: Route, verb: str) -> Iterator[Target]:
        repeated = len(calls) > 1
        if verb in words.DELETE_WORDS:
            if repeated:
                yield Target(tool, "delete", calls, ByKey(route, segment=verb))
        elif is_action(self.extraction, route, verb, calls):
            yield Target(tool, "update", calls, ByKey(route, segment=verb))
        elif repeated and all(self._answers_another(route, call) for call in calls):
            yield Target(
                tool, "create", calls, ByKey(Route(route.type, route.collection_from), creates=True, copies=route)
            )

    def _answers_another(self, route: Route, call: Operation) -> bool:
        return answers_another(self.extraction, route, call, self.fields[route.type])

    def _at_value(self, tool: Tool, calls: list[Operation]) -> Iterator[Target]:
        """A path that is named after an array of strings, and ends in one of them."""
        if not (calls and len(tool.parameters) == 1 and _ends_in_parameter(tool)):
            return
        at_this_path = (other for other in self.manifest.tools.values() if other.segments == tool.segments)
        if sum(len(other.ordinals) for other in at_this_path) < 2:
            return
        named = {paths.decoded(self.manifest.calls[call.ordinal].values[0]) for call in calls}
        stems = words.stems(tool.segments[-2])
        for type in self.extraction.sightings.by_type:
            for field in self.fields[type]:
                if "{" not in type and words.stems(field) == stems and named <= self._elements_shown(type, field):
                    yield Target(tool, "update", calls, ByValue(Route(type), field))

    def _elements_shown(self, type: str, field: str) -> set[Json]:
        sightings = self.extraction.sightings.by_type[type]
        return {value for sighting in sightings for value in each_at(sighting.shown, (field, EACH)) if is_key(value)}

    def _elsewhere(self, tool: Tool, calls: list[Operation]) -> Iterator[Target]:
        """A path that is no route of a type: its bodies or its query may still name the entities."""
        effect = "delete" if _deletes(tool) else "update"
        if route := self._collection_spelled_alike(tool):
            yield from self._bulk(tool, calls, route, effect, plain=True)
        elif len(calls) > 1 and not tool.parameters:
            yield from self._named_by_every_call(tool, calls, effect)

    def _collection_spelled_alike(self, tool: Tool) -> Route | None:
        """The collection whose path differs from the tool's only as a singular does from its plural."""
        path = tool.segments[:-1] if _posts_a_delete(tool) else tool.segments
        if not path or (tool.intent is Intent.SUBMIT and not _posts_a_delete(tool)):
            return None
        parent, noun = paths.split(_pattern(path))[:-1], words.singular(path[-1])
        for pattern, route in self.collections.items():
            segments = paths.split(pattern)
            if segments and segments[:-1] == parent and words.singular(segments[-1]) == noun:
                return route
        return None

    def _named_by_every_call(self, tool: Tool, calls: list[Operation], effect: str) -> list[Target]:
        """The targets in the first top-level collection whose entities every call names."""
        for route in self.collections.values():
            if route.collection_from or route.filters or route.parent_template:
                continue
            targets = self._bulk(tool, calls, route, effect, plain=False)
            if named := [target for target in targets if len(target.calls) == len(calls) and self._is_sure(target)]:
                return named
        return []

    def _is_sure(self, target: Target) -> bool:
        """Short ids may be any type's, so then the path must name the type too."""
        if not isinstance(target.address, ByKey):
            return False
        type = target.route.type
        shortest_id = min((len(key[2]) for key in self.extraction.sightings.by_entity if key[0] == type), default=0)
        if shortest_id >= _LONG_ID and target.address.each:
            return True
        noun = words.stems("".join(paths.split(type)[-1:]))[:1]
        return not set(noun).isdisjoint(words.stems(target.tool.template))

    def _linked(self, tool: Tool, calls: list[Operation]) -> Iterator[Target]:
        if tool.intent is Intent.SUBMIT and calls and (found := linked_collection(self.extraction, calls[0])):
            yield Target(tool, "create", calls, ByKey(Route(found[0], pinned=found[1]), creates=True))

    def _create(self, tool: Tool, calls: list[Operation], route: Route) -> Target:
        array = created_elements(calls, self.fields[route.type])
        each = None if array is None else Elements(Slot((*array, EACH)))
        return Target(tool, "create", calls, ByKey(route, each=each, creates=True))

    def _bulk(self, tool: Tool, calls: list[Operation], route: Route, effect: str, *, plain: bool) -> Iterator[Target]:
        for variant, address, named in bulk_addresses(self.extraction, route, calls, plain):
            # One bare array of ids says nothing of what an update does to them.
            sends_only_ids = isinstance(address, ByKey) and address.slots == (Slot((EACH,)),)
            if effect == "delete" or not sends_only_ids or len(named) > 1:
                yield Target(tool, effect, named, address, variant=variant)


def _pattern(segments: tuple[str, ...]) -> str:
    return paths.pattern(paths.join(segments))


def _ends_in_parameter(tool: Tool) -> bool:
    return len(tool.segments) > 1 and paths.is_parameter(tool.segments[-1])


def _effect_of_method(tool: Tool) -> str:
    return "delete" if tool.intent is Intent.REMOVE else "update"


def _posts_a_delete(tool: Tool) -> bool:
    return tool.intent is Intent.SUBMIT and bool(tool.segments) and tool.segments[-1] in words.DELETE_WORDS


def _deletes(tool: Tool) -> bool:
    return tool.intent is Intent.REMOVE or not words.DELETE_WORDS.isdisjoint(words.words("/".join(tool.segments[-1:])))
