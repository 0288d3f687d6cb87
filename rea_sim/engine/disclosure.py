"""The last step of every answer: one that shows an unknown value is declined, or says what it assumes."""

from rea_sim.errors import Refused
from rea_sim.model.model import Model
from rea_sim.model.tools import Answer, Call
from rea_sim.values.json import ABSENT, Json
from rea_sim.values.knowledge import unknowns
from rea_sim.values.pointers import Pointer, at, each_at, generalised, leaves, replace_at, spell
from rea_sim.values.unknown import Unknown

_MOST_POINTERS = 24
"""Past this many, `*` stands for array indexes, so that the header stays short however long a list is."""


def laid_out(model: Model, call: Call, answer: Answer) -> Answer:
    """A rendered answer, with its entities arranged and its blanks left out as the tool's recordings have them."""
    layout, blanks = model.layouts.get(call.tool.name), model.blanks.get(call.tool.name)
    if not (layout or blanks) or answer.record_ordinal is None:
        return answer
    if answer.body is not model.records[answer.record_ordinal].response.value:
        body = layout.restored(answer.body, call.query) if layout else answer.body
        answer.body = blanks.restored(body) if blanks else body
    return answer


def disclosed(model: Model, answer: Answer) -> Answer:
    """The answer, as plain JSON. Raises Refused if it shows an unknown value that may not be assumed."""
    if not (found := list(unknowns(answer.body))):
        return answer
    for pointer, unknown in found:
        value = _plausible(model, answer, pointer, unknown)
        if value is ABSENT or not model.assumes:
            way_out = "" if value is ABSENT else "; --assume answers with a plausible value"
            raise Refused(f"{spell(pointer) or 'the body'} of this answer is unknown: {unknown.cause}{way_out}")
        answer.body = replace_at(answer.body, pointer, value)
    made_up = sum(1 for pointer, _ in found for _ in leaves(at(answer.body, pointer)))
    if made_up > 1 and 3 * made_up > sum(1 for _ in leaves(answer.body)):
        raise Refused(
            f"over a third of this answer would be assumed, beginning with {spell(found[0][0]) or 'its body'}"
        )
    pointers = [generalised(pointer) if len(found) > _MOST_POINTERS else pointer for pointer, _ in found]
    answer.state = {**answer.state, "assumed": list(dict.fromkeys(map(spell, pointers)))}
    return answer


def _plausible(model: Model, answer: Answer, pointer: Pointer, unknown: Unknown) -> Json:
    if unknown.plausible is not ABSENT or answer.record_ordinal is None:
        return unknown.plausible
    return next(iter(each_at(model.records[answer.record_ordinal].response.value, generalised(pointer))), ABSENT)
