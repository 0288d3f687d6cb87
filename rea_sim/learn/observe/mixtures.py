"""Mixtures: tools whose calls create, update and delete with the elements of one array, and what tells which."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import TypeAlias

from attrs import evolve

from rea_sim.learn.observe.bodies import is_word
from rea_sim.learn.observe.differences import weight
from rea_sim.learn.observe.explanations import Explanation
from rea_sim.model.addresses import Condition
from rea_sim.model.operations import Operation
from rea_sim.model.slots import Indexes, Slot, bound
from rea_sim.model.tools import Call
from rea_sim.values.json import ABSENT, Json, as_text
from rea_sim.values.pointers import at

Element: TypeAlias = tuple[Operation, Indexes]


def mixture(
    explanations: Sequence[Explanation], calls: Mapping[int, Call], fields: Mapping[str, Set[str]]
) -> list[Explanation]:
    """One explanation for each effect, if a single array explains every call that any of them does."""
    arrays: dict[tuple[str, Slot], list[Explanation]] = {}
    for found in explanations:
        if (each := found.address.each) and not (each.slot.name or each.alone) and found.shown():
            arrays.setdefault((found.address.route.type, each.slot), []).append(found)
    shown = {record for found in explanations for record in found.findings if found.shown(record)}
    for (type, slot), group in sorted(arrays.items(), key=lambda pair: -sum(len(f.shown()) for f in pair[1])):
        elements = _elements(group)
        is_rivalled = any(found.expected and found.shown() and found not in group for found in explanations)
        is_rivalled = is_rivalled or _explained(elements) <= max(_explained([found]) for found in explanations)
        if len(elements) > 1 and not is_rivalled and shown == {r for own in elements.values() for r, _ in own}:
            return _conditioned(elements, slot, calls, fields[type])
    return []


def _explained(explanations: Iterable[Explanation]) -> float:
    """How much of what the calls sent some explanations account for between them."""
    shown = [
        (record, finding) for found in explanations for record in found.findings for finding in found.shown(record)
    ]
    echoed = {record: frozenset[str]() for record, _ in shown}
    for record, finding in shown:
        echoed[record] |= finding.echoed | {finding.key[2].casefold() if finding.key else ""}
    return sum(map(weight, echoed.values()))


def _elements(group: list[Explanation]) -> dict[Explanation, list[Element]]:
    """For each effect, the best explanation and the elements at which it is shown. A create's are no other's."""
    found: dict[Explanation, list[Element]] = {}
    for effect in "create", "delete", "update":
        own = [each for each in group if each.effect == effect]
        if best := max(own, key=lambda each: (len(each.shown()), not each.address.route.key_field), default=None):
            taken = {element for elements in found.values() for element in elements}
            shown = [(record, finding.indexes) for record in best.findings for finding in best.shown(record)]
            found[best] = [element for element in shown if element not in taken]
    return {explanation: elements for explanation, elements in found.items() if elements}


def _conditioned(
    elements: dict[Explanation, list[Element]], array: Slot, calls: Mapping[int, Call], fields: Set[str]
) -> list[Explanation]:
    """A member must tell a delete from the rest. Whether the entity is held can tell an update from a create."""
    everything = [(calls[record.ordinal], indexes) for own in elements.values() for record, indexes in own]
    best: dict[str, Json] = dict.fromkeys((found.effect for found in elements), ABSENT)
    chosen = None
    for slot in dict.fromkeys(slot for pair in everything for slot in _switches(array, *pair, fields)):
        sent = {found.effect: [slot.value(calls[r.ordinal], at) for r, at in own] for found, own in elements.items()}
        values = {effect: own[0] for effect, own in sent.items() if _variety(own) == 1}
        if len(values) == len(sent) and _variety(list(values.values())) > _variety(list(best.values())):
            best, chosen = values, slot
    if "delete" in best and sum(value == best["delete"] for value in best.values()) > 1:
        return []
    upserts = best.get("create", 0) == best.get("update", 1)
    for found in elements:
        condition = Condition(chosen, best[found.effect], if_held=upserts and found.effect == "update")
        found.address = evolve(found.address, condition=condition)
    return list(elements)


def _variety(values: list[Json]) -> int:
    return len({value if value is ABSENT else as_text(value) for value in values})


def _switches(array: Slot, call: Call, indexes: Indexes, fields: Set[str]) -> Iterator[Slot]:
    """The members of an element, or of an object around it, that hold a word or a flag and are no field."""
    for depth in reversed(range(len(array.pointer) + 1)):
        holder = at(call.body, bound(array.pointer[:depth], indexes))
        for name, value in holder.items() if type(holder) is dict else ():
            if name not in fields and (type(value) is bool or (type(value) is str and is_word(value))):
                yield Slot((*array.pointer[:depth], name))
