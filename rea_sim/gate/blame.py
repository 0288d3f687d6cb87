"""Blame: the claims that a difference between the gate's copy and a record may falsify.

Each method gives None where an unmodelled write may explain the difference.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence

from rea_sim.events.findings import Charge, Difference, Fault, OutcomeTaken, Suspect, Write, WriteModelled
from rea_sim.events.subjects import DocumentAt, EntityAt, Held, Subject
from rea_sim.learn.relations.relations import Relations
from rea_sim.model.claims import Claim, FieldClaim, MemberClaim, NeighbourClaim, ReadClaim
from rea_sim.model.operations import Operation
from rea_sim.model.state import Entity
from rea_sim.projections.ledger import Pending
from rea_sim.projections.world import World
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, as_text, is_key
from rea_sim.values.pointers import Pointer, at, generalised, walk
from rea_sim.values.unknown import Unknown


def names_at(subject: Held, pointer: Pointer) -> list[str]:
    """The fields, as touches name them, in which a place of an entity or a document lies."""
    if isinstance(subject, EntityAt):
        return [str(pointer[0])]
    return ["/".join(map(str, pointer[:depth])) for depth in range(1, len(pointer) + 1)]


class Blame:
    def __init__(self, relations: Relations, world: World, read: Operation, tool: str) -> None:
        self._links, self._survey, self._world = relations.links, relations.survey, world
        self._ledger, self._taint, self._read, self._tool = world.ledger, world.taint, read, tool

    def field(self, subject: Held, difference: Difference, pending: Sequence[Pending]) -> Fault | None:
        """The difference's pointer is within the subject. `pending` holds the touches that this read checks."""
        names = names_at(subject, difference.pointer)
        shown = max(self._taint.shown(subject, name) for name in names or [""])
        own = _from_last_to_set(self._ledger.touches_since(subject, shown), names)
        setter = own[-1] if own and _sets(own[-1], names) else None
        if setter and not setter.touch.guessed.isdisjoint(names):
            return None
        if self._taint.reached(subject) > (since := setter.time if setter else shown):
            return None
        neighbours = list(self._neighbours(subject, difference, since))
        if not (own or neighbours):  # A record has shown it since: the write's own answer, or another view.
            own = _from_last_to_set(pending[::-1], names)
        if own and not own[-1].touch.sent.isdisjoint(names):
            return self._against(own, difference)
        if self._is_near_unmodelled(subject, since):
            return None
        if embedded := list(self._embedded(subject, difference, since)):
            return Fault(Charge.CONTRADICTED, _one_each(embedded))
        if own:
            fault = self._against(own, difference)
            return Fault(fault.charge, (*fault.suspects, *neighbours))
        if neighbours:
            return self._side_effect(neighbours, since)
        return self._elsewhere(subject, since, self._claim_on_all(subject, difference))

    def lack(self, subject: EntityAt, difference: Difference) -> Fault | None:
        """The copy has no value for a field. That is news, unless a write should have given it one."""
        touched = self._ledger.touched.get(subject, [])
        made = next((each for each in reversed(touched) if each.touch.kind == "create"), None)
        if made and (type(difference.expected) is Unknown or touched[-1] is made):
            return self._against([made], difference)
        first = self._world.store.base.entities.get(subject)
        calls = self._survey.manifest.calls
        familiar = made or (first and any(calls[ordinal].tool.name == self._tool for ordinal in first.cited))
        return self.field(subject, difference, ()) if familiar and difference.expected is ABSENT else None

    def presence(self, subject: EntityAt, pending: Sequence[Pending]) -> Fault | None:
        """A record shows an entity that the copy lacks, or finds none where the copy holds one."""
        touched, since = self._ledger.touched.get(subject), self._taint.shown(subject)
        if self._taint.reached(subject) > since or self.may_be_new(subject):
            return None
        if touched and (touched[-1].time >= since or touched[-1] in pending):
            return Fault(Charge.CONTRADICTED, (Suspect(touched[-1].write, None),))
        if self._is_near_unmodelled(subject, since):
            return None
        return self._elsewhere(subject, since, ReadClaim(self._tool))

    def may_be_new(self, subject: EntityAt) -> bool:
        store = self._world.store
        never_held = subject not in self._ledger.touched and subject not in store.base.entities
        return bool(self._taint.may_have_created) and never_held and not store.entity(subject)

    def view(self, subject: Subject, pointer: Pointer, since: int, keys: Collection[EntityAt] = ()) -> Fault | None:
        """A read differs outside its entities' fields, or in the presence or the places of some keys in a list."""
        reached = max(map(self._taint.reached, keys or (subject,)))
        if reached > since or self._is_near_unmodelled(subject, since):
            return None
        claim = ReadClaim(self._tool, generalised(pointer))
        touches = [(each.write, touch) for each in self._modelled(since) for touch in each.touches]
        placed = [(write, touch) for write, touch in touches if touch.subject in keys]
        writes = (
            [write for write, touch in placed if touch.kind == "create"]
            or [write for write, _ in placed]
            or [write for write, touch in touches if touch.primary and _lies_in(touch.subject, subject)]
        )
        if not writes:
            return self._elsewhere(subject, since, claim)
        return Fault(Charge.CONTRADICTED, _one_each(Suspect(write, claim) for write in writes))

    def _against(self, own: Sequence[Pending], difference: Difference) -> Fault:
        is_source = any(each.touch.learned_from == self._read.ordinal for each in own)
        suspects = _one_each(Suspect(each.write, self._claim(each, difference)) for each in own)
        return Fault(Charge.UNEXPLAINED if is_source else Charge.CONTRADICTED, suspects)

    def _claim(self, pending: Pending, difference: Difference) -> Claim | None:
        touch, (pointer, _, recorded) = pending.touch, difference
        if not touch.primary:
            written = next(each for each in self._modelled(pending.time - 1) if each.write == pending.write)
            linked = self._claims_by_link(written, touch.subject, difference)
            return next(linked, None) or self._claim_on_all(touch.subject, difference)
        sent = touch.sent.intersection(names_at(touch.subject, pointer))
        beside_sent = len(pointer) > 1 and type(parent := at(touch.members, pointer[:-1])) is dict
        if pointer and (not sent or (beside_sent and pointer[-1] not in parent)):
            return FieldClaim(generalised(pointer), recorded)
        return self.member(pending.write, min(sent).rpartition("/")[2]) if sent else None

    def member(self, write: Write, name: str) -> MemberClaim | None:
        """A member is apart from the core if the call sent it, and another call of the tool did without it."""
        tool, by_record = self._survey.manifest.tools[write.tool], self._survey.by_record
        sends = {
            n: name in found[0].members for n in (write.ordinal, *tool.ordinals[:50]) if (found := by_record.get(n))
        }
        return MemberClaim(name) if sends.get(write.ordinal) and not all(sends.values()) else None

    # Writes to other things

    def _modelled(self, since: int) -> Iterator[WriteModelled]:
        return (event for _, event in self._ledger.since(since) if isinstance(event, WriteModelled))

    def _neighbours(self, subject: Held, difference: Difference, since: int) -> Iterator[Suspect]:
        """The writes to an entity's parents and children."""
        for written in self._modelled(since):
            if all(touch.subject != subject for touch in written.touches):
                claim = next(self._claims_by_link(written, subject, difference), None)
                yield from (Suspect(written.write, claim),) if claim else ()

    def _embedded(self, subject: Held, difference: Difference, since: int) -> Iterator[Suspect]:
        """The creates whose entity the record newly shows inside another, by its id and one of its texts."""
        objects = [value for _, value in walk(difference.recorded) if type(value) is dict]
        for written in self._modelled(since) if objects else ():
            for touch in written.touches:
                if touch.kind == "create" and isinstance(key := touch.subject, EntityAt) and key != subject:
                    shortest = 3 if len(key.id) >= 8 else 8
                    texts = {v for v in touch.entity.values() if type(v) is str and len(v) >= shortest} - {key.id}
                    held = ({as_text(value) for value in each.values() if is_key(value)} for each in objects)
                    if any(key.id in values and texts & values for values in held):
                        linked = next(self._claims_by_link(written, subject, difference), None)
                        yield Suspect(written.write, linked or self._claim_on_all(subject, difference))

    def _claims_by_link(self, written: WriteModelled, subject: Held, difference: Difference) -> Iterator[Claim]:
        store, (pointer, _, recorded) = self._world.store, difference
        if not isinstance(subject, EntityAt) or not (held := store.entity(subject)):
            return
        for touch in written.touches:
            if not touch.primary or not isinstance(key := touch.subject, EntityAt):
                continue
            versions = [Entity(key, touch.entity), *filter(None, [touch.before])]
            for link in self._links:
                for upward, ends in (True, (key.type, subject.type)), (False, (subject.type, key.type)):
                    follow = link.parents if upward else link.children
                    if (link.child, link.parent) == ends and any(held in follow(store, each) for each in versions):
                        yield NeighbourClaim(subject.type, generalised(pointer), link, upward, recorded)

    def _claim_on_all(self, subject: Held, difference: Difference) -> Claim:
        pointer = generalised(difference.pointer)
        if isinstance(subject, DocumentAt):
            return ReadClaim(self._tool, pointer)
        return NeighbourClaim(subject.type, pointer, example=difference.recorded)

    def _side_effect(self, suspects: Sequence[Suspect], since: int) -> Fault:
        related = {each.write for each in self._modelled(since) if self._is_related(each.path)}
        near = any(suspect.write in related for suspect in suspects)
        return Fault(Charge.SIDE_EFFECT if near else Charge.REMOTE, _one_each(suspects))

    def _elsewhere(self, subject: Subject, since: int, claim: Claim) -> Fault:
        """The writes whose paths relate to the read's. Failing those, any that could have moved a document or a sum."""
        written = list(self._modelled(since))
        if related := [each for each in written if self._is_related(each.path)]:
            return Fault(Charge.SIDE_EFFECT, _one_each(Suspect(each.write, claim) for each in related))
        suspects = _one_each(Suspect(each.write, claim) for each in written)
        return Fault(Charge.REMOTE, suspects if isinstance(subject, DocumentAt) else ())

    def _is_related(self, path: str, own: str = "") -> bool:
        return paths.relates(*(paths.split(paths.plainest(each)) for each in (path, own or self._read.path)))

    def _is_near_unmodelled(self, subject: Subject, since: int) -> bool:
        """Whether a write with no plan has since gone to a related path, or to a type linked with the subject's."""
        own = "" if isinstance(subject, DocumentAt) else subject.type
        linked = {end for link in self._links if own in (ends := (link.child, link.parent)) for end in ends}
        for _, event in self._ledger.since(since):
            if not isinstance(event, WriteModelled):
                types = [key.type for key in event.keys] if isinstance(event, OutcomeTaken) else event.types
                if self._is_related(event.path, subject.path) or not (linked - {own}).isdisjoint(types):
                    return True
        return False


def _sets(pending: Pending, names: Sequence[str]) -> bool:
    return pending.touch.kind != "update" or not (pending.touch.fields - pending.touch.added).isdisjoint(names)


def _from_last_to_set(latest_first: Sequence[Pending], names: Sequence[str]) -> list[Pending]:
    """The last touch that set a field, and those after it, which claim to have left the field alone."""
    last = next((index for index, each in enumerate(latest_first) if _sets(each, names)), len(latest_first))
    return list(latest_first[: last + 1])


def _lies_in(held: Held, subject: Subject) -> bool:
    return held == subject or (isinstance(held, EntityAt) and held.within == subject)


def _one_each(suspects: Iterable[Suspect]) -> tuple[Suspect, ...]:
    """The latest call of each plan stands for the others."""
    found: dict[object, Suspect] = {}
    for suspect in suspects:
        found.setdefault((suspect.write.plan, suspect.claim), suspect)
    return tuple(found.values())
