"""Targets: what each write tool writes, as its path and its bodies say."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from attrs import define, evolve

from rea_sim.events.recorded import Record
from rea_sim.learn.reads.extraction import Extraction
from rea_sim.learn.reads.outlets import entity_places
from rea_sim.learn.writes.linking import linked_collection
from rea_sim.learn.writes.naming import bulk_addresses
from rea_sim.model.addresses import Address, AtCollection, AtItem, ByArgument, ByElements, ByIds, ByValue
from rea_sim.model.tools import Tool
from rea_sim.model.types import Route
from rea_sim.model.views import DocumentView
from rea_sim.values import paths, words
from rea_sim.values.json import as_text, equal, is_key
from rea_sim.values.pointers import EACH, Pointer, each_at


@define(eq=False)
class Target:
    """One way in which a tool writes, with the calls that may have written that way."""

    tool: Tool
    effect: str
    calls: list[Record]
    address: Address | None = None
    document: DocumentView | None = None
    variant: str = ""
    envelope: Pointer = ()
    field: str = ""
    """The one field that the path names."""

    @property
    def route(self) -> Route:
        assert self.address is not None
        return self.address.route

    @property
    def is_action(self) -> bool:
        """Whether its path, rather than its body, says what changes."""
        if isinstance(self.address, AtItem):
            return bool(self.address.segment) or (self.tool.method == "DELETE" and self.effect == "update")
        verbs = words.ACTION_WORDS | words.DELETE_WORDS
        return isinstance(self.address, ByArgument) and self.effect == "update" and self.tool.segments[-1] in verbs


class Classifier:
    def __init__(self, extraction: Extraction) -> None:
        self.extraction, self.manifest = extraction, extraction.manifest
        self.collections: dict[str, Route] = {}
        self.items: dict[str, Route] = {}
        self.fields: dict[str, set[str]] = defaultdict(set)
        for outlet in extraction.graph.outlets():
            route = outlet.route
            self.fields[route.type] |= extraction.names(outlet)
            if outlet.kind == "list":
                self.collections.setdefault(paths.pattern(outlet.path), route)
            elif outlet.kind == "item" and not outlet.key_name:
                self.items[paths.pattern(outlet.tool.template)] = route
        for template in extraction.graph.types:
            count = len(paths.parameter_positions(template))
            self.collections.setdefault(paths.pattern(template), Route(template, tuple(range(count))))
        for pattern, route in self.collections.items():
            keyed = evolve(route, key_from=pattern.count("{}"))
            self.items.setdefault(pattern.rstrip("/") + "/{}", keyed)

    def targets(self, tool: Tool) -> list[Target]:
        calls = self.manifest.successes(tool)
        ways: tuple[Callable[[Tool, list[Record]], Iterator[Target]], ...] = (
            self._document,
            self._at_collection,
            self._at_item,
            self._below_collection,
            self._below_item,
            self._at_value,
            self._elsewhere,
            self._linked,
        )
        found = next((found for way in ways if (found := list(way(tool, calls)))), [])
        for target in found:
            target.envelope = self._envelope(target) if target.address and target.effect != "delete" else ()
        for target in found:
            target.effect = "update" if target.effect == "delete" and self._only_marks(target) else target.effect
        return [split for target in found for split in _by_operation(target)]

    def _only_marks(self, target: Target) -> bool:
        """Whether, in several calls, a deleted entity was read back straight after."""
        manifest, address = self.manifest, target.address
        if len(target.calls) < 2 or not isinstance(address, AtItem | ByArgument):
            return False
        for record in target.calls[:8]:
            call, step = manifest.calls[record.ordinal], manifest.step[record.ordinal]
            sent = call.body if isinstance(call.body, dict) else {}
            name = {**sent, **dict(call.query)}.get(address.name) if isinstance(address, ByArgument) else None
            route = address.route
            key = route.key(call.values) if name is None else (route.type, route.spelled(call.values), as_text(name))
            seen = next(self.extraction.sightings.after(key, step), None)
            if seen is None or seen.epoch != manifest.writes_before(record) + 1:
                return False
        return True

    def _document(self, tool: Tool, calls: list[Record]) -> Iterator[Target]:
        if tool.method == "POST" and paths.pattern(tool.template) in self.collections:
            return  # A create, even where the collection's own read is held as a document.
        for unlisted in self.extraction.unlisted.values() if tool.method != "DELETE" else ():
            view = unlisted.view
            if isinstance(view, DocumentView) and self.manifest.tools[view.tool].segments == tool.segments:
                held = self.manifest.record(view.ordinal).response.value
                if type(held) is dict or not any(self._elsewhere(tool, calls)):
                    yield Target(tool, "document", calls, document=view)

    def _at_collection(self, tool: Tool, calls: list[Record]) -> Iterator[Target]:
        if (route := self.collections.get(paths.pattern(tool.template))) is None:
            return
        if tool.method == "POST" or (tool.method == "PUT" and len(calls) > 1 and all(c.status == 201 for c in calls)):
            yield Target(tool, "create", calls, AtCollection(route, self._created_elements(route, calls)))
        else:
            yield from self._bulk(tool, calls, route, "delete" if tool.method == "DELETE" else "update", plain=True)

    def _created_elements(self, route: Route, calls: list[Record]) -> Pointer | None:
        """Where the bodies hold an array of new entities, if they do."""
        bodies = [call.request.value for call in calls]
        if len(bodies) > 1 and all(type(body) is list for body in bodies):
            return ()
        if len(bodies) < 2 or any(
            type(body) is not dict or not self.fields[route.type].isdisjoint(body) for body in bodies
        ):
            return None
        for name in bodies[0]:
            arrays = [body.get(name) for body in bodies]
            if all(type(array) is list and array and type(array[0]) is dict for array in arrays):
                return (name,) if any(len(array) > 1 for array in arrays) or len(bodies[0]) > 1 else None
        return None

    def _at_item(self, tool: Tool, calls: list[Record]) -> Iterator[Target]:
        if (route := self.items.get(paths.pattern(tool.template))) is None:
            return
        yield Target(tool, "delete" if tool.method == "DELETE" else "update", calls, AtItem(route))
        if tool.method in ("PUT", "POST") and len(calls) > 1:
            yield Target(tool, "create", calls, AtCollection(route), variant="create")

    def _bulk(self, tool: Tool, calls: list[Record], route: Route, effect: str, *, plain: bool) -> Iterator[Target]:
        for variant, address, named in bulk_addresses(self.extraction, route, calls, plain):
            if effect == "delete" or not isinstance(address, ByIds) or address.pointer or len(named) > 1:
                yield Target(tool, effect, named, address, variant=variant)

    def _below_collection(self, tool: Tool, calls: list[Record]) -> Iterator[Target]:
        route = self.collections.get(paths.pattern(paths.join(tool.segments[:-1])))
        if route and tool.segments and not paths.is_parameter(last := tool.segments[-1]):
            effect = "delete" if _deletes(tool) and len(words.words(last)) < 3 else "update"
            if last in words.CREATE_WORDS and len(calls) > 1:
                yield Target(tool, "create", calls, AtCollection(route, self._created_elements(route, calls)))
                return
            yield from self._bulk(
                tool, calls, route, effect, plain=tool.method == "POST" and last in words.DELETE_WORDS
            )

    def _below_item(self, tool: Tool, calls: list[Record]) -> Iterator[Target]:
        related = len(tool.segments) > 1 and paths.is_parameter(tool.segments[-1])
        depth = len(tool.segments) - 1 - related
        if depth < 1 or (route := self.items.get(paths.pattern(paths.join(tool.segments[:depth])))) is None:
            return
        segment, repeated = tool.segments[depth], len(calls) > 1
        field = next(
            (name for name in sorted(self.fields[route.type]) if words.squashed(name) == words.squashed(segment)), ""
        )
        shown = any(o.field == field for o in self.extraction.graph.types[route.type] if o.kind == "field")
        if field and (shown or repeated) and not self._answers_new(route, calls):
            yield Target(tool, "update", calls, AtItem(route, segment), field=field)
        elif related or paths.is_parameter(segment) or tool.method == "DELETE":
            return
        elif segment in words.DELETE_WORDS:
            yield from [Target(tool, "delete", calls, AtItem(route, segment))] if repeated else []
        elif self._is_action(route, segment, calls):
            yield Target(tool, "update", calls, AtItem(route, segment))
        elif repeated and all(self._answers_new(route, [call]) for call in calls):
            yield Target(tool, "create", calls, AtCollection(Route(route.type, route.collection_from), copies=route))

    def _answers_new(self, route: Route, calls: list[Record]) -> bool:
        """Whether a call answered with another entity of the type than the one in its path."""
        identity = self.extraction.graph.id_field(route.type)
        return any(
            is_key(found.get(identity))
            and as_text(found[identity]) != route.key(self.manifest.calls[call.ordinal].values)[2]
            and 2 * len(found.keys() & self.fields[route.type]) > len(self.fields[route.type])
            for call in calls
            for _, found in entity_places(call.response.value)
        )

    def _is_action(self, route: Route, segment: str, calls: list[Record]) -> bool:
        if any(paths.split(template)[-1:] == (segment,) for template in self.extraction.graph.types):
            return False
        if any(call.status == 201 for call in calls):
            return False
        first = calls[0].response if calls else None
        acknowledged = len(calls) > 1 and first and all(equal(c.response.value, first.value) for c in calls)
        return bool(acknowledged) or all(self._answers_nothing_or_entity(route, call) for call in calls)

    def _answers_nothing_or_entity(self, route: Route, call: Record) -> bool:
        if call.response.kind == "none" or (call.response.kind == "json" and call.response.value is None):
            return True
        outlet = self.extraction.graph.types[route.type][0]
        name = route.key(self.manifest.calls[call.ordinal].values)[2]
        spelling = self.extraction.spellings.get((outlet.tool.name, ()))
        always = spelling.required or set() if spelling else set()
        for pointer, found in entity_places(call.response.value):
            if as_text(found.get(route.key_field or outlet.id_field)) == name:
                same_place = outlet.kind != "item" or pointer == outlet.pointer
                # Several calls that show most of the entity are evidence enough of what the answer is.
                most = len(call.response.value) > 3 and 4 * len(always & found.keys()) >= 3 * len(always)
                if same_place and (
                    always <= found.keys() or (most and len(self.manifest.calls[call.ordinal].tool.ordinals) > 1)
                ):
                    return True
        return False

    def _at_value(self, tool: Tool, calls: list[Record]) -> Iterator[Target]:
        """A path that is named after an array of strings, and ends in one of them."""
        keyed = len(tool.parameters) == 1 and len(tool.segments) > 1 and paths.is_parameter(tool.segments[-1])
        alike = [n for other in self.manifest.tools.values() if other.segments == tool.segments for n in other.ordinals]
        if not (keyed and calls and len(alike) > 1):
            return
        named = {paths.decoded(self.manifest.calls[call.ordinal].values[0]) for call in calls}
        for type, seen in self.extraction.sightings.by_type.items():
            for field in (name for name in self.fields[type] if words.stems(name) == words.stems(tool.segments[-2])):
                if (
                    named <= {value for s in seen for value in each_at(s.shown, (field, EACH)) if is_key(value)}
                    and "{" not in type
                ):
                    yield Target(tool, "update", calls, ByValue(Route(type), field))

    def _elsewhere(self, tool: Tool, calls: list[Record]) -> Iterator[Target]:
        """A path that is no route of a type: its bodies or its query may still name the entities."""
        deleting = bool(tool.segments) and tool.segments[-1] in words.DELETE_WORDS and tool.method == "POST"
        path = tool.segments[:-1] if deleting else tool.segments
        effect = "delete" if _deletes(tool) else "update"
        for pattern, route in self.collections.items() if path and (deleting or tool.method != "POST") else ():
            own = paths.split(pattern)
            alike = own[:-1] == paths.split(paths.pattern(paths.join(path)))[:-1]
            if own and alike and words.singular(own[-1]) == words.singular(path[-1]):
                yield from self._bulk(tool, calls, route, effect, plain=True)
                return
        for route in self.collections.values() if len(calls) > 1 and not tool.parameters else ():
            if not (route.collection_from or route.filters or route.parent_template):
                found = [t for t in self._bulk(tool, calls, route, effect, plain=False) if len(t.calls) == len(calls)]
                if named := [
                    t for t in found if isinstance(t.address, ByIds | ByElements | ByArgument) and self._concerns(t)
                ]:
                    yield from named
                    return

    def _concerns(self, target: Target) -> bool:
        """Short ids may be any type's, so then the path must name the type too."""
        ids = [key[2] for key in self.extraction.sightings.by_entity if key[0] == target.route.type]
        noun = words.stems(paths.split(target.route.type)[-1] if paths.split(target.route.type) else "")[:1]
        by_identity = not isinstance(target.address, ByArgument) and min(map(len, ids), default=0) >= 8
        return by_identity or bool(set(noun) & set(words.stems(target.tool.template)))

    def _linked(self, tool: Tool, calls: list[Record]) -> Iterator[Target]:
        if tool.method == "POST" and calls and (found := linked_collection(self.extraction, calls[0])):
            yield Target(tool, "create", calls, AtCollection(Route(found[0], pinned=found[1])))

    def _envelope(self, target: Target) -> Pointer:
        address, body = target.address, target.calls[0].request.value if target.calls else None
        if type(body) is not dict or isinstance(address, ByIds | ByElements):
            return ()
        if isinstance(address, AtCollection) and address.elements is not None:
            return ()
        own = {name: value for name, value in body.items() if name not in getattr(address, "selectors", ())}
        fields = self.fields[target.route.type]
        for pointer, inner in entity_places(own):
            if len(pointer) == 2 and len(own) == 1 and (pointer[0] not in fields or not fields.isdisjoint(inner)):
                return () if target.field else pointer
            holds_fields = not fields.isdisjoint(inner) or (len(own) == 1 and len(target.calls) > 1)
            if len(pointer) == 1 and fields.isdisjoint(own) and holds_fields:
                return pointer
        return ()


def _deletes(tool: Tool) -> bool:
    return tool.method == "DELETE" or not words.DELETE_WORDS.isdisjoint(words.words("/".join(tool.segments[-1:])))


def _by_operation(target: Target) -> list[Target]:
    """A bulk update whose body names an operation has one plan for each."""
    if target.effect != "update" or isinstance(target.address, AtItem):
        return [target]
    groups: dict[str, list[Record]] = defaultdict(list)
    for call in target.calls:
        members = dict(entity_places(call.request.value)).get(target.envelope, {})
        groups[next((as_text(members[name]) for name in words.OPERATION_MEMBERS if name in members), "")].append(call)
    if len(groups) < 2:
        return [target]
    return [
        Target(target.tool, "update", calls, target.address, None, f"{target.variant} {name}".strip(), target.envelope)
        for name, calls in groups.items()
    ]
