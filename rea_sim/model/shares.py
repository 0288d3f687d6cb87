"""Shares: one call whose elements are written in several ways, and the one answer that it gets for all of them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from rea_sim.errors import Refused
from rea_sim.model.addresses import ByKey
from rea_sim.model.slots import Indexes, reached
from rea_sim.model.state import State
from rea_sim.model.tools import Call
from rea_sim.model.types import EntityType
from rea_sim.values.json import Json, as_text, equal, is_empty, show
from rea_sim.values.pointers import leaves


class Share(NamedTuple):
    owner: int
    """Which of the addresses takes it."""
    call: Call
    """The call with only these elements."""
    elements: list[Indexes]


def shares(state: State, type: EntityType, addresses: Sequence[ByKey], call: Call) -> list[Share]:
    """Each element goes to the first address that takes it. Raises Refused for one that none does."""
    each = addresses[0].each
    assert each is not None
    owners: dict[int, list[Indexes]] = {}
    for indexes, element in reached(call.body, each.slot.pointer):
        takers = (n for n, address in enumerate(addresses) if address.takes(state, type, call, indexes))
        if (owner := next(takers, None)) is None:
            raise Refused(f"the capture does not show what this call does with an element like {show(element)}")
        owners.setdefault(owner, []).append(indexes)
    if not owners:
        raise Refused("the call must have at least one element", "invalid_arguments")
    return [Share(n, each.keeping(call, set(own).__contains__) or call, own) for n, own in owners.items()]


def joined(answers: Sequence[Json], elements: Sequence[list[Indexes]]) -> Json:
    """The answer to a whole call, from those to its shares. Raises Refused where they do not add up."""
    if all(type(answer) is list and len(answer) == len(own) for answer, own in zip(answers, elements, strict=True)):
        results = {at: result for pair in zip(elements, answers, strict=True) for at, result in zip(*pair, strict=True)}
        return [results[indexes] for indexes in sorted(results)]
    filled = [(answer, own) for answer, own in zip(answers, elements, strict=True) if not is_empty(answer)]
    if len(filled) > 1 and all(type(answer) is dict for answer, _ in filled):
        names = dict.fromkeys(name for answer, _ in filled for name in answer)
        return {name: joined([each.get(name) for each, _ in filled], [own for _, own in filled]) for name in names}
    if not all(equal(answer, filled[0][0]) for answer, _ in filled):
        raise Refused("the capture does not show how a call with these kinds of element together is answered")
    return filled[0][0] if filled else answers[0]


def about(answer: Json, own: Collection[str], others: Collection[str]) -> Json:
    """A recorded answer, less what it says of the entities of the call's other shares."""

    def is_anothers(value: Json) -> bool:
        texts = {as_text(leaf) for _, leaf in leaves(value)}
        return texts.isdisjoint(own) and not texts.isdisjoint(others)

    if type(answer) is list:
        return [element for element in answer if not is_anothers(element)]
    if type(answer) is not dict:
        return answer
    return {
        name: None if type(member) is dict and is_anothers(member) else about(member, own, others)
        for name, member in answer.items()
    }
