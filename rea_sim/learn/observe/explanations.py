"""Explanations: an address and an effect, weighed against the differences around each call."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from attrs import Factory, define

from rea_sim.errors import Refused
from rea_sim.learn.observe.arrivals import Arrival, Arrivals, matched
from rea_sim.learn.observe.differences import (
    LONG_ID,
    Change,
    Difference,
    Differences,
    Holders,
    Marks,
    marks,
    sent_marks,
    weight,
)
from rea_sim.learn.observe.receipts import sent_for
from rea_sim.model.addresses import ByKey
from rea_sim.model.operations import Operation
from rea_sim.model.slots import Indexes, reached
from rea_sim.model.state import Key
from rea_sim.model.tools import Call
from rea_sim.model.types import Route
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, equal, kind

CREATED = 201
_MOST_ELEMENTS = 16


class Finding(NamedTuple):
    """What the sightings say of one entity, if a call did to it what an explanation says."""

    indexes: Indexes
    key: Key | None = None
    shown: bool = False
    refuted: bool = False
    echoed: Marks = frozenset()
    """What the call sent, and the difference holds."""
    successor: Key | None = None
    """The key that the entity went on under."""


@define(eq=False)
class Explanation:
    effect: str
    address: ByKey
    expected: bool = False
    """The path and the protocol suggest it, so that one call is enough."""
    findings: dict[Operation, list[Finding]] = Factory(dict)
    """For each call that has its form."""

    def shown(self, record: Operation | None = None) -> list[Finding]:
        lists = self.findings.values() if record is None else [self.findings.get(record, [])]
        return [finding for findings in lists for finding in findings if finding.shown]

    def is_refuted(self, record: Operation) -> bool:
        findings = self.findings.get(record, [])
        return any(finding.refuted for finding in findings) and not any(finding.shown for finding in findings)

    def echoed(self, record: Operation | None = None) -> Marks:
        return frozenset().union(*(finding.echoed for finding in self.shown(record)))


class Weigher:
    def __init__(self, differences: Differences, holders: Holders, arrivals: Arrivals) -> None:
        self.differences, self.holders, self.arrivals = differences, holders, arrivals
        self.manifest, self._schema = differences.manifest, differences.extraction.schema

    def weigh(self, explanation: Explanation, records: Sequence[Operation]) -> Explanation:
        for record in records:
            if findings := self.findings(explanation, record):
                explanation.findings[record] = findings
        return explanation

    def findings(self, explanation: Explanation, record: Operation) -> list[Finding]:
        """Empty for a call that has not the address's form."""
        address, call = explanation.address, self.manifest.calls[record.ordinal]
        if not (own := dict(islice(units(address, call), _MOST_ELEMENTS))):
            return []
        call = address.each.as_array(call) if address.each else call
        if address.creates:
            return self._made(address, record, call, own)
        return [self._written(explanation, record, call, indexes, values) for indexes, values in own.items()]

    def named(self, route: Route, values: tuple[str, ...]) -> Key | None:
        """The entity, among those ever shown, that a call's values name."""
        _, collection, name = route.key(values)
        for field in (route.key_field or self._schema.id_field(route.type), route.also_by):
            if len(keys := self.holders.of(route.type, field, name, collection if route.is_located else None)) == 1:
                return keys[0]
        return None

    def _written(
        self, explanation: Explanation, record: Operation, call: Call, indexes: Indexes, values: tuple[str, ...]
    ) -> Finding:
        address = explanation.address
        if (key := self.named(address.route, values)) is None:
            return Finding(indexes)
        step = self.differences.step(record)
        difference = self.differences.of(key, step)
        sent = sent_for(address, call, indexes) - marks([address.route.key(values)[2], key[2]])
        if difference.change is Change.VANISHED:
            if successor := self._successor(record, key, difference, sent):
                echoed = sent & (successor.held - marks(difference.before))
                return Finding(
                    indexes, key, explanation.effect == "update", explanation.effect != "update", echoed, successor.key
                )
            is_last = not difference.contested
            if explanation.effect == "delete":
                return Finding(indexes, key, is_last)
            return Finding(
                indexes, key, bool(difference.moved), is_last and not difference.moved, sent & difference.moved
            )
        if explanation.effect == "delete":
            return Finding(indexes, key, refuted=difference.read and not self.differences.is_remade(key, step))
        if not difference.before and self._is_made_by(record, key):
            return Finding(indexes, key, refuted=True)
        echoed = sent & difference.moved
        acts = difference.change is Change.CHANGED and not difference.contested and record.status != CREATED
        return Finding(
            indexes, key, weight(echoed) >= 1 or acts or (bool(echoed) and bool(difference.before)), echoed=echoed
        )

    def _is_made_by(self, record: Operation, key: Key) -> bool:
        arrivals = self.arrivals.after(record).get(key[0], ())
        return any(arrival.key == key and (arrival.missed or record.status == CREATED) for arrival in arrivals)

    def _successor(self, record: Operation, key: Key, difference: Difference, sent: Marks) -> Arrival | None:
        """An entity that appears as another vanishes, holds most of what that one did, and is named by the call."""
        for arrival in self.arrivals.after(record).get(key[0], ()):
            if arrival.key[1] == key[1] and (arrival.receipted or arrival.key[2].casefold() in sent):
                after = self.differences.of(arrival.key, self.differences.step(record)).after
                shared = after.keys() & difference.before.keys() - {self._schema.id_field(key[0])}
                if 2 * sum(equal(after[name], difference.before[name]) for name in shared) >= len(shared):
                    return arrival
        return None

    def _made(
        self, address: ByKey, record: Operation, call: Call, elements: dict[Indexes, tuple[str, ...]]
    ) -> list[Finding]:
        route, named = address.route, sent_marks(call)
        if route.key_from is not None and record.status == CREATED:
            key = route.key(elements[()])
            if not self.differences.around(key, self.differences.step(record))[0]:
                return [
                    Finding((), key, True, False, named & self.differences.of(key, self.differences.step(record)).moved)
                ]
        collections = {paths.plainest(route.spelled(values)) for values in elements.values()}
        ids = {route.key(values)[2] for values in elements.values() if route.key_from is not None}
        arrivals = [
            arrival
            for arrival in self.arrivals.after(record).get(route.type, ())
            if paths.plainest(arrival.key[1]) in collections and (not ids or arrival.key[2] in ids)
            if not (route.pinned and "{" in route.type and arrival.contested)
            # An id that the call sent may be that of an entity which was there all along, unread.
            if arrival.missed
            or record.status == CREATED
            or (arrival.receipted and arrival.key[2].casefold() not in named)
        ]
        sent = [sent_for(address, call, indexes) for indexes in elements]
        findings = []
        for indexes, own, arrival in zip(elements, sent, matched(arrivals, sent), strict=True):
            echoed = own & arrival.held if arrival else frozenset()
            is_telling = (
                arrival
                and arrival.receipted
                and (
                    echoed
                    or arrival.missed
                    or len(arrival.key[2]) >= LONG_ID
                    or route.type in self.differences.answered.get(record.ordinal, {}).values()
                )
            )
            shown = is_telling or weight(echoed) >= 1
            findings.append(
                Finding(indexes, arrival.key, True, False, echoed) if arrival and shown else Finding(indexes)
            )
        return findings


def softened(weighed: list[Explanation]) -> list[Explanation]:
    """Where entities outlive a delete and only change, one that lists no longer show has not gone either."""
    updates = {found.address: found for found in weighed if found.effect == "update"}
    soft = []
    for delete in (found for found in weighed if found.effect == "delete" and found.address in updates):
        update = updates[delete.address]
        if sum(delete.is_refuted(call) and bool(update.shown(call)) for call in delete.findings) > 1 and delete.shown():
            update.findings = {call: [f._replace(refuted=False) for f in own] for call, own in update.findings.items()}
            soft.append(delete)
    return [found for found in weighed if found not in soft]


def units(address: ByKey, call: Call) -> Iterator[tuple[Indexes, tuple[str, ...]]]:
    """Each element of a call that has the address's form, with the values that the route reads."""
    each = address.each
    if each is None and address.creates and kind(call.body) == "array":
        return
    call = each.as_array(call) if each else call
    elements = reached(each.slot.root(call), each.slot.pointer) if each else [((), ABSENT)]
    for indexes, element in elements:
        try:
            if each is None or kind(element) == each.kind:
                yield indexes, address.values(call, indexes)
        except Refused:
            continue
