"""The choice among a tool's explanations: the best supported takes the calls that it can, then the next best."""

from collections.abc import Sequence
from itertools import islice

from rea_sim.learn.observe.bodies import is_word
from rea_sim.learn.observe.differences import LONG_ID, MOST_LEAVES, weight
from rea_sim.learn.observe.expectations import names_a_type
from rea_sim.learn.observe.explanations import CREATED, Explanation, Finding, Weigher
from rea_sim.learn.observe.routes import Routes, affinity
from rea_sim.learn.structure.places import is_usual
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.state import Key
from rea_sim.model.tools import Call, Tool
from rea_sim.values import paths, words
from rea_sim.values.json import as_text, is_key
from rea_sim.values.pointers import generalised, leaves

_EXPECTED = 4.0
"""What the path's own suggestion counts for, in values that a call sent and the difference holds."""
_SHOWN = {"create": 3.0, "delete": 3.0, "update": 1.0}
"""Entities change for many reasons, and seldom come or go."""
_ANSWERED = 1.0
"""For an answer that shows an entity of the type."""
_SHORT_ID = 4


class Choice:
    def __init__(self, weigher: Weigher, routes: Routes, tool: Tool, explanations: Sequence[Explanation]) -> None:
        self.tool, self.explanations = tool, explanations
        self.extraction, self.manifest = weigher.differences.extraction, weigher.manifest
        self._answered = weigher.differences.answered
        self._along = {passage.route.type for passage in routes.collections_along(tool)}
        self._items = routes.items_along(tool)
        self._expected = next((found for found in explanations if found.expected), None)

    def among(self, records: Sequence[Operation]) -> dict[Explanation, list[Operation]]:
        """Each explanation that is chosen, with the calls that it explains best."""
        chosen: dict[Explanation, list[Operation]] = {}
        left = list(records)
        while left and (best := self._best(left, chosen)):
            rivals = [found for found in self.explanations if self._may_rival(found, best)]
            chosen[best] = [record for record in left if self._takes(best, record, rivals)]
            left = [record for record in left if record not in chosen[best]]
        # A call that looks like those explained, and did something else, stays with them so that the gate sees it.
        for record in left:
            alike = (f for f, calls in chosen.items() if record in f.findings and not self._differ([record], calls))
            if owner := next(alike, self._expected):
                chosen.setdefault(owner, []).append(record)
        return {found: calls for found, calls in chosen.items() if calls}

    def _best(self, left: list[Operation], chosen: dict[Explanation, list[Operation]]) -> Explanation | None:
        """Once some of a tool's calls are explained, one call is enough to show another way in which it is used."""
        proved = any(found.shown() for found in chosen)

        def is_open(found: Explanation) -> bool:
            own = [record for record in left if found.shown(record)]
            if found in chosen or not (own or found.expected):
                return False
            alike = (calls for other, calls in chosen.items() if _reads_alike(found, other, own))
            return all(self._differ(own, calls) for calls in alike) and (proved or self._is_licensed(found))

        def support(found: Explanation) -> float:
            return sum(self._support(found, record) for record in left if record in found.findings)

        return max(filter(is_open, self.explanations), key=support, default=None)

    def _differ(self, some: Sequence[Operation], others: Sequence[Operation]) -> bool:
        """Whether all the calls of one group send a word or a member that none of the other's does."""
        ours, theirs = ([_signs(self.manifest.calls[call.ordinal]) for call in group] for group in (some, others))
        return not (ours and theirs) or any(
            frozenset.intersection(*one).difference(*other) for one, other in ((ours, theirs), (theirs, ours))
        )

    def _may_rival(self, other: Explanation, best: Explanation) -> bool:
        return other.address.route.type == best.address.route.type and other.effect != best.effect

    def _takes(self, best: Explanation, record: Operation, rivals: Sequence[Explanation]) -> bool:
        if record not in best.findings or best.is_refuted(record):
            return False
        return bool(best.shown(record)) or not any(rival.echoed(record) for rival in rivals)

    def _is_as_expected(self, found: Explanation) -> bool:
        """The expected explanation, or a create of several entities where one was expected."""
        expected = self._expected
        if expected is None or found.effect != expected.effect:
            return False
        return found is expected or (found.address.creates and found.address.route == expected.address.route)

    def _support(self, found: Explanation, record: Operation) -> float:
        if found.is_refuted(record):
            return 0
        shown = found.shown(record)
        if not shown:
            return _EXPECTED if found.expected else 0.1 * any(finding.key for finding in found.findings[record])
        renames = any(finding.successor for finding in shown)
        evidence = (_SHOWN["create"] + 1 if renames else _SHOWN[found.effect]) * len(shown) / len(
            found.findings[record]
        ) + weight(found.echoed(record))
        is_answered = found.address.route.type in self._answered.get(record.ordinal, {}).values()
        return _EXPECTED * self._is_as_expected(found) + _ANSWERED * is_answered + evidence + self._plausibility(found)

    def _plausibility(self, found: Explanation) -> float:
        """Names only rank: a type that the path names, a key under the name of its field, the plainest address."""
        address, route = found.address, found.address.route
        named = 2 * affinity(self.tool.template, route.type) + (route.type in self._along)
        field = words.stems(route.key_field or self.extraction.schema.id_field(route.type))
        slot = route.arguments[-1] if route.arguments and not address.creates else None
        labelled = slot is None or set(field) <= set(words.stems(slot.label))
        depth = len(slot.pointer) if slot else 0
        in_path = route.key_from is not None and not route.arguments
        return named + labelled / 2 + in_path / 4 - bool(route.key_field) / 2 - bool(address.each) / 8 - depth / 64

    # Licences

    def _is_licensed(self, found: Explanation) -> bool:
        """Whether an explanation rests on more than a coincidence could give."""
        if found.expected:
            return True
        calls = [record for record in found.findings if found.shown(record)]
        refuted = sum(map(found.is_refuted, found.findings))
        if not calls or len(calls) + self._is_named(found) <= refuted or self._is_side_effect(found):
            return False
        if (
            found.address.creates
            and found.address.route.type not in self._along
            and 2 * len(calls) < len(found.findings)
        ):
            return False
        shown, related = found.shown(), self._is_related(found)
        if len(calls) > 1:
            return related or bool(found.echoed()) or found.effect != "update" or _has_long_ids(shown)
        if len(shown) > 1 and (found.effect == "delete" or all(finding.echoed for finding in shown)):
            return related or _has_long_ids(shown)
        naming = sum(any(finding.key for finding in findings) for findings in found.findings.values())
        if related and naming > 1:
            return True
        return self._is_unopposed(found, calls[0]) and self._is_telling(found, calls[0], shown[0])

    def _is_unopposed(self, found: Explanation, record: Operation) -> bool:
        """One call cannot overturn what its path suggests, unless that is refuted or was a create of nothing."""
        expected = self._expected
        if expected is None or expected.is_refuted(record) or self._is_as_expected(found):
            return True
        return expected.effect == "create" and not expected.shown() and record.status != CREATED

    def _is_named(self, found: Explanation) -> bool:
        """Whether the path names the type, and leads to no entity that could be meant instead."""
        return affinity(self.tool.template, found.address.route.type) > 0 and not self._items

    def _is_related(self, found: Explanation) -> bool:
        type = found.address.route.type
        return type in self._along or affinity(self.tool.template, type) > 0

    def _is_side_effect(self, found: Explanation) -> bool:
        """A write to a collection below an item may move the item's counts, and is no action for that."""
        rest = next((p.rest for p in self._items if p.route == found.address.route), ())
        return bool(rest) and names_a_type(self.extraction, rest[0]) and not found.echoed() and found.effect == "update"

    def _is_telling(self, found: Explanation, record: Operation, finding: Finding) -> bool:
        """Whether one call of one entity is enough."""
        assert finding.key is not None
        related, long_id = self._is_related(found), _has_long_ids([finding])
        if found.effect == "create" and found.address.each:
            return False
        if found.effect == "create":
            return (related and bool(finding.echoed)) or self._is_read_by_its_receipt(record, finding.key)
        if found.effect == "update":
            # With nothing sent that it could store, the call must pass the key under the name of its field.
            return (related or long_id) if finding.echoed else related and self._passes_key_by_name(found)
        # One short id proves a delete only where an argument holds it, and the call names the type in other words.
        route, query = found.address.route, " ".join(value for _, value in record.query)
        is_named = affinity(f"{self.tool.template} {query}", route.type) and bool(route.arguments)
        return long_id or bool(is_named and not (found.address.each and route.type in self._along))

    def _passes_key_by_name(self, found: Explanation) -> bool:
        route = found.address.route
        identity = self.extraction.schema.id_field(route.type)
        return bool(route.arguments) and not found.address.each and route.arguments[-1].pointer[-1:] == (identity,)

    def _is_read_by_its_receipt(self, record: Operation, key: Key) -> bool:
        """The id that a call returned is new, and is asked for before any other tool writes."""
        manifest, step = self.manifest, self.manifest.step[record.ordinal]
        read = next((seen for seen in self.extraction.sightings.after(key, step) if seen.outlet.kind == "item"), None)
        if read is None or self._was_listed(record, key):
            return False
        between = manifest.writes[manifest.writes_before(record) : manifest.writes_before(read.record)]
        if any(manifest.calls[write.ordinal].tool is not self.tool for write in between):
            return False
        if len(key[2]) >= _SHORT_ID:
            return True
        return _identifies(record, key) and self.extraction.sightings.by_type[key[0]][0].step < step

    def _was_listed(self, record: Operation, key: Key) -> bool:
        """Whether an earlier read of the collection holds an id, though in no place where entities were found."""
        earlier = islice(self.manifest.records, self.manifest.step[record.ordinal])
        reads = (
            read for read in earlier if read.intent is Intent.READ and paths.split(read.path) == paths.split(key[1])
        )
        return any(_identifies(read, key) for read in reads if self.manifest.precedes(read, record))


def _reads_alike(found: Explanation, other: Explanation, calls: Sequence[Operation]) -> bool:
    """Whether some calls have the form of both, with nothing in the state to say which of them applies."""
    is_upsert = {found.effect, other.effect} == {"create", "update"}
    return not is_upsert and any(call in other.findings for call in calls)


def _signs(call: Call) -> frozenset[object]:
    """What could tell one use of a tool from another: the places of its scalars, and those that are words or flags."""
    scalars = [*call.query, *((generalised(at), value) for at, value in islice(leaves(call.body), MOST_LEAVES))]
    fixed = (pair for pair in scalars if type(pair[1]) is bool or (type(pair[1]) is str and is_word(pair[1])))
    return frozenset((*fixed, *(place for place, _ in scalars)))


def _has_long_ids(findings: Sequence[Finding]) -> bool:
    return all(finding.key and len(finding.key[2]) >= LONG_ID for finding in findings)


def _identifies(record: Operation, key: Key) -> bool:
    scalars = islice(leaves(record.response.value), MOST_LEAVES)
    return any(at and is_usual(str(at[-1])) and is_key(value) and as_text(value) == key[2] for at, value in scalars)
