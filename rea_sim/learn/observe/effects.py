"""The targets of each write tool, from what differs around its calls and where the calls hold those entities' keys."""

from collections.abc import Iterator, Sequence
from itertools import islice

from attrs import evolve

from rea_sim.learn.observe.arrivals import Arrivals
from rea_sim.learn.observe.bodies import envelope_of, operation_member
from rea_sim.learn.observe.candidates import Candidates
from rea_sim.learn.observe.choices import Choice
from rea_sim.learn.observe.differences import Differences, Holders, marks
from rea_sim.learn.observe.documents import Documents
from rea_sim.learn.observe.expectations import expectation
from rea_sim.learn.observe.explanations import Explanation, Weigher, softened
from rea_sim.learn.observe.glimpses import Glimpses
from rea_sim.learn.observe.mixtures import mixture
from rea_sim.learn.observe.routes import Routes
from rea_sim.learn.observe.selections import Selections, selecting
from rea_sim.learn.observe.targets import Target
from rea_sim.learn.structure.extraction import Extraction
from rea_sim.model.addresses import ByKey, ByQuery
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.readings import AsField, AsPatch, Reading, is_patch
from rea_sim.model.slots import reached, remainder
from rea_sim.model.state import Key
from rea_sim.model.tools import Tool
from rea_sim.values import paths, words
from rea_sim.values.json import ABSENT, Json, Object, equal, kind
from rea_sim.values.pointers import at

_FIRST_CALLS = 8
_MOST_CALLS = 24
"""Explanations are weighed on a tool's first calls, and on later ones of other forms."""


class Effects:
    def __init__(self, extraction: Extraction, routes: Routes, fields: dict[str, set[str]]) -> None:
        self.extraction, self.manifest, self.routes, self.fields = extraction, extraction.manifest, routes, fields
        self.differences = Differences(extraction, Glimpses(extraction, fields))
        holders = Holders(self.differences)
        self.made: set[Key] = set()
        """The entities that the targets so far are seen to create, and that nothing showed before."""
        self.arrivals = Arrivals(self.differences, holders)
        self._candidates = Candidates(self.differences, holders, self.arrivals, routes)
        self._weigher = Weigher(self.differences, holders, self.arrivals)
        self._documents = Documents(extraction)
        self._selections = Selections(self.differences, routes)

    def targets(self, tool: Tool) -> list[Target]:
        calls = self.manifest.successes(tool)
        # A POST to a collection is a create, even where the collection's own read is held as a document.
        creates = tool.intent is Intent.SUBMIT and paths.pattern(tool.template) in self.routes.collections
        may_write_document = not creates and tool.intent is not Intent.REMOVE
        document = self._documents.at_path(tool) if may_write_document else None
        if document and type(self.manifest.record(document.ordinal).response.value) is dict:
            return [Target(tool, "document", calls, document=document)]
        targets = [target for pair in self._explained(tool, calls).items() for target in self._keyed(tool, *pair)]
        taken = {call for target in targets for call in target.calls}
        if left := [call for call in calls if call not in taken]:
            targets += self._selections.by_query(tool, left, targets)
        targets = targets or self._selections.by_value(tool, calls)
        if (
            may_write_document
            and not targets
            and (document := document or self._documents.changed_by(tool, _sample(calls)))
        ):
            return [Target(tool, "document", calls, document=document)]
        return _named([split for target in targets for split in self._by_operation(self._enveloped(target))])

    def _explained(self, tool: Tool, calls: list[Operation]) -> dict[Explanation, list[Operation]]:
        sample, expected = _sample(calls), expectation(self.extraction, self.routes, tool, calls[:_MOST_CALLS])
        explanations = [expected] if expected else []
        for address in self._candidates.of(tool, sample):
            effects = ("create",) if address.creates else ("update", "delete")
            explanations += [
                Explanation(effect, address)
                for effect in effects
                if not (expected and (expected.effect, expected.address) == (effect, address))
            ]
        weighed = [self._weigher.weigh(explanation, sample) for explanation in explanations]
        if mixed := mixture(weighed, self.manifest.calls, self.fields):
            return dict.fromkeys(mixed, calls)
        chosen = Choice(self._weigher, self.routes, tool, softened(weighed)).among(sample)
        for call in [call for call in calls if call not in sample]:
            if owner := self._owner(call, list(chosen)):
                chosen[owner].append(call)
        for found in [found for found in chosen if expected and expected.effect == "update" and found.address.creates]:
            # An upsert: whether the entity is held decides what each call does.
            if expected and found.address.route == expected.address.route:
                chosen[found] = chosen[expected] = [*chosen[found], *chosen.get(expected, ())]
        return chosen or ({expected: calls} if expected else {})

    def _owner(self, call: Operation, chosen: list[Explanation]) -> Explanation | None:
        """The explanation for a call that was not weighed: the first whose form it has, unless it is refuted."""
        if len(chosen) == 1 and chosen[0].expected:
            return chosen[0]
        for found in chosen:
            if self._weigher.weigh(found, [call]).shown(call):
                return found
        return next((f for f in chosen if f.expected or (call in f.findings and not f.is_refuted(call))), None)

    def _keyed(self, tool: Tool, found: Explanation, calls: list[Operation]) -> Iterator[Target]:
        calls = sorted(calls, key=self.differences.step)
        if found.effect == "create":
            made = ((call, finding.key) for call in calls for finding in found.shown(call))
            self.made.update(
                key for call, key in made if key and not self.differences.of(key, self.differences.step(call)).before
            )
            yield Target(tool, "create", calls, self._creating(tool, found, calls))
            return
        target = Target(tool, found.effect, calls, found.address)
        if found.effect == "update":
            target.field = self._field(tool, found)
            target.address = evolve(
                found.address, segment=self._segment(target, found), reading=self._reading(target, found)
            )
        shown = ((call, finding) for call in calls for finding in found.shown(call) if not found.address.condition)
        renamed = {(call.ordinal, each.key): each.successor for call, each in shown if each.key and each.successor}
        renaming = {ordinal for ordinal, _ in renamed}
        if len(renaming) < len(calls) or not calls:
            yield evolve(target, calls=[call for call in calls if call.ordinal not in renaming])
        if renaming:
            yield evolve(target, calls=[call for call in calls if call.ordinal in renaming], successors=renamed)

    def _creating(self, tool: Tool, found: Explanation, calls: list[Operation]) -> ByKey:
        address = found.address
        if address.each and not address.each.of_objects:
            return evolve(address, each=evolve(address.each, field=self._field_of_bare(found)))
        originals = (p.route for p in self.routes.items_along(tool) if p.rest and p.route.type == address.route.type)
        original = next(originals, None) if address.route.key_from is None and not address.each else None
        return evolve(address, route=evolve(address.route, pinned=""), copies=original) if original else address

    def _field_of_bare(self, found: Explanation) -> str:
        """The field that a create stores each bare element in."""
        each, identity = found.address.each, self.extraction.schema.id_field(found.address.route.type)
        record = next(record for record in found.findings if found.shown(record))
        finding = found.shown(record)[0]
        assert each is not None and finding.key is not None
        element = marks(each.slot.value(each.as_array(self.manifest.calls[record.ordinal]), finding.indexes))
        after = self.differences.of(finding.key, self.differences.step(record)).after
        holding = [name for name, value in after.items() if kind(value) == each.kind and marks(value) == element]
        return identity if identity in holding or not holding else holding[0]

    def _field(self, tool: Tool, found: Explanation) -> str:
        """The field that the path names after the entity's own."""
        route = found.address.route
        rest = next((passage.rest for passage in self.routes.items_along(tool) if passage.route == route), ())
        named = (name for name in sorted(self.fields[route.type]) if words.squashed(name) == words.squashed(rest[0]))
        return next(named, "") if rest else ""

    def _reading(self, target: Target, found: Explanation) -> Reading | None:
        """How the bodies are read, if not as objects of members."""
        calls = target.calls[:_MOST_CALLS]
        if not calls or found.address.each or found.address.naming:
            return None
        if all(is_patch(call.request.value) for call in calls) and not target.field:
            return AsPatch()
        stored = [
            (call.request.value, self.differences.of(finding.key, self.differences.step(call)))
            for call in calls
            for finding in found.shown(call)
            if finding.key and kind(call.request.value) != "array"
        ]
        whole = [equal(body, change.after.get(target.field, ABSENT)) for body, change in stored if not change.contested]
        return AsField(target.field) if whole and all(whole) else None

    def _segment(self, target: Target, found: Explanation) -> str:
        """The literal that says what is done, unless the bodies do: what they send is stored, and differs."""
        tool, route = target.tool, found.address.route
        rest = next((passage.rest for passage in self.routes.items_along(tool) if passage.route == route), None)
        literals = [
            segment for segment in (tool.segments[-1:] if rest is None else rest) if not paths.is_parameter(segment)
        ]
        if not literals or (rest is None and (found.expected or found.echoed())):
            return ""
        bodies = (self.manifest.calls[call.ordinal].body for call in target.calls[:_MOST_CALLS] if found.echoed(call))
        varied = len({_form(body) for body in bodies}) > 1
        return "" if varied and not target.field else literals[0]

    def _enveloped(self, target: Target) -> Target:
        if not target.address or (target.effect == "delete" and target.named_by_path):
            return target
        type, address = target.route.type, target.address
        bodies = [body for call in target.calls[:_MOST_CALLS] for body in self._bodies(target, call)]
        layouts = (self.manifest.layouts.get(outlet.tool.name) for outlet in self.extraction.schema.types[type])
        nests = {layout.wrapping.home for layout in layouts if layout and layout.wrapping}
        envelope = envelope_of(bodies, self.fields[type] - {self.extraction.schema.id_field(type)}, nests)
        if isinstance(address, ByKey) and address.each and address.each.of_objects:
            return evolve(target, address=evolve(address, each=evolve(address.each, within=envelope)))
        return evolve(target, envelope=() if target.field and 0 in envelope else envelope)

    def _bodies(self, target: Target, record: Operation) -> list[Json]:
        """What a call sends, less what names its entities: its elements, if they are objects."""
        call, address = self.manifest.calls[record.ordinal], target.address
        if isinstance(address, ByQuery):
            return [selecting(address, call)[1]]
        if not isinstance(address, ByKey):
            return [call.body]
        if address.reading:
            return []
        if (each := address.each) is None:
            return [remainder(call.body, address.naming)]
        call = each.as_array(call)
        if each.of_objects:
            return [element for _, element in islice(reached(call.body, each.slot.pointer), _MOST_CALLS)]
        return [remainder(call.body, [*address.naming, each.slot])]

    def _by_operation(self, target: Target) -> list[Target]:
        """An update whose body says which of several things to do has one target for each."""
        if target.effect != "update" or len(target.calls) < 2 or target.is_shared:
            return [target]
        sent = [at(next(iter(self._bodies(target, call)), None), target.envelope) for call in target.calls]
        objects: list[Object] = [members if type(members) is dict else {} for members in sent]
        name = operation_member(objects, self.fields[target.route.type], not target.is_action or bool(target.field))
        if name is None:
            return [target]
        groups: dict[str, list[Operation]] = {}
        for call, members in zip(target.calls, objects, strict=True):
            groups.setdefault(members[name], []).append(call)
        return [evolve(target, calls=calls, variant=operation) for operation, calls in groups.items()]


def _sample(calls: Sequence[Operation]) -> list[Operation]:
    forms: dict[object, Operation] = {}
    for call in calls:
        forms.setdefault((_form(call.request.value), call.status, tuple(name for name, _ in call.query)), call)
    return list(dict.fromkeys([*calls[:_FIRST_CALLS], *forms.values()]))[:_MOST_CALLS]


def _form(body: Json, depth: int = 3) -> object:
    """The names in a body, down to some depth."""
    if type(body) is list and body and depth:
        return (_form(body[0], depth - 1),)
    if type(body) is dict and depth:
        return frozenset((name, _form(member, depth - 1)) for name, member in body.items())
    return None


def _named(targets: list[Target]) -> list[Target]:
    """The targets in the order in which a call is tried against them, each with a variant of its own.

    An update comes before a create, so that an upsert creates only what is not held.
    """
    ordered, taken = sorted(targets, key=lambda target: target.effect == "create"), set()
    for index, target in enumerate(ordered):
        if index and not target.variant:
            differs = "rename" if target.successors else target.effect if target.effect != ordered[0].effect else ""
            target.variant = differs
        if target.variant in taken or (index and not target.variant):
            target.variant = f"{index} {target.variant}".strip()
        taken.add(target.variant)
    return ordered
