"""Attribution: which of the writes that a failed item read exercises it contradicts, and which it still confirms."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rea_sim.events.findings import Write
from rea_sim.learn.comparing import Mismatch
from rea_sim.projections.ledger import Ledger, Pending
from rea_sim.values.json import ABSENT, Json, Object, as_text, equal, is_key
from rea_sim.values.pointers import walk


class Blame(NamedTuple):
    contradicts: list[Write]
    confirms: list[Write]


def blame(
    exercised: Sequence[Pending], found: Sequence[Mismatch], held: Object, shown: Object, volatile: frozenset[str]
) -> Blame:
    """`held` is the copy's entity, and `shown` the read's."""
    updates = [pending for pending in exercised if pending.touch.kind == "update"]
    wholes = [pending for pending in exercised if pending.touch.kind != "update"]
    differing = {mismatch.field for mismatch in found}
    # A field that the copy lacks, and that an update's answer shows as the read does, is that update's doing.
    filled = {
        name
        for name in differing
        if name and name not in held and shown.get(name) is not None
        if any(equal(update.touch.answered.get(name, ABSENT), shown[name]) for update in updates)
    }
    if differing == filled:
        return Blame([update.write for update in updates if update.fields & filled], [])
    written = {name for update in updates for name in update.fields}
    if not wholes or any(name is None or (name in held and name not in written) for name in differing):
        return Blame([pending.write for pending in exercised], [])
    verdict = Blame([pending.write for pending in wholes], [])
    for update in updates:
        answered, excused = update.touch.answered, volatile | (written - update.fields)
        if update.fields & differing or any(
            not equal(v, shown[n]) for n, v in answered.items() if n in shown and n not in excused
        ):
            verdict.contradicts.append(update.write)
        elif (
            not any(name in answered for name in filled)
            and update.touch.primary
            and update.touch.changed & shown.keys() - volatile
        ):
            verdict.confirms.append(update.write)
    return verdict


def embedded_creates(ledger: Ledger, found: Sequence[Mismatch], held: Object, shown: Object) -> Iterator[Write]:
    """The creates whose entity a read newly shows inside another, where serving would not."""
    for name in dict.fromkeys(mismatch.field for mismatch in found if mismatch.field):
        before = set(_creates_within(ledger, held.get(name)))
        yield from (write for write in _creates_within(ledger, shown.get(name)) if write not in before)


def _creates_within(ledger: Ledger, value: Json) -> Iterator[Write]:
    for _, nested in walk(value):
        for held in nested.values() if type(nested) is dict else ():
            for subject in ledger.created_by_id.get(as_text(held), ()) if is_key(held) else ():
                write, touch = ledger.creators[subject]
                shortest = 3 if len(subject[2]) >= 8 else 8
                texts = {v for v in touch.entity.values() if type(v) is str and len(v) >= shortest and v != subject[2]}
                if any(type(other) is str and other in texts for other in nested.values()):
                    yield write
