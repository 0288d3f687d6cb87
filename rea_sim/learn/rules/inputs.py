"""The places in a body that a rule reads."""

from collections.abc import Iterator

from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import Each
from rea_sim.model.rules.keyed import Keyed
from rea_sim.model.rules.sources import Element, Sends, Sent
from rea_sim.values.pointers import Pointer


def inputs(rule: Rule, element: Pointer | None = None) -> Iterator[Pointer]:
    """Each is read whole. Where every element of an array is read, its pointer has no index."""
    if isinstance(rule, Sent):
        yield rule.pointer
    elif isinstance(rule, Element):
        yield from [(*element, *rule.pointer)] if element is not None else ()
    elif isinstance(rule, Each | Keyed):
        array = next(inputs(rule.source, element), None)
        parts = (operand for operand in rule.operands() if operand is not rule.source)
        yield from (pointer for part in parts for pointer in inputs(part, array))
    elif not isinstance(rule, Sends):
        yield from (pointer for operand in rule.operands() for pointer in inputs(operand, element))


def read_members(rule: Rule) -> set[str]:
    return {str(pointer[0]) for pointer in inputs(rule) if pointer}


def reads(rule: Rule, source: Sent | Element) -> bool:
    """Whether a rule reads a member, or something inside it."""
    depth = len(source.pointer)
    own = (part for part in rule.walk() if isinstance(part, Sent | Element) and type(part) is type(source))
    return any(part.pointer[:depth] == source.pointer for part in own)
