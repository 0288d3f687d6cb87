"""Blame: the claims that a difference between the gate's copy and a record may falsify.

Each method gives None where an unmodelled write may explain the difference.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence

from rea_sim.events.findings import Charge, Difference, Fault, OutcomeTaken, Suspect, Touch, Write, WriteModelled
from rea_sim.events.subjects import DocumentAt, EntityAt, Held, Subject
from rea_sim.gate.neighbours import embeds_made, is_cleared, linked_claim, names_the_change, nearest
from rea_sim.learn.observe.affinity import is_neutral
from rea_sim.learn.relations.relations import Relations
from rea_sim.model.claims import Claim, FieldClaim, MemberClaim, NeighbourClaim, ReadClaim
from rea_sim.model.operations import Operation
from rea_sim.model.queries.syntax import arguments
from rea_sim.model.shapes import UNSEEN
from rea_sim.projections.ledger import Pending
from rea_sim.projections.world import World
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, equal
from rea_sim.values.pointers import Pointer, at, generalised
from rea_sim.values.unknown import Unknown

_CALLS_COMPARED = 32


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
        since = setter.time if setter else shown
        if (setter and not setter.touch.guessed.isdisjoint(names)) or self._taint.reached(subject) > since:
            return None
        neighbours = list(self._neighbours(subject, difference, since))
        if not (own or neighbours):  # The write's own answer showed it since, or another view did.
            own = _from_last_to_set([each for each in reversed(pending) if _left(each, difference)], names)
        if own and not own[-1].touch.sent.isdisjoint(names):
            return self._against(own, difference)
        if self._is_near_unmodelled(subject, since):
            return None
        if embedding := [each for each in self._modelled(since) if embeds_made(each, subject, difference)]:
            return _one_each(
                Suspect(e.write, self._claim_on(e, subject, difference), Charge.CONTRADICTED) for e in embedding
            )
        if own or neighbours:
            return self._likeliest((*self._against(own, difference), *neighbours), subject, difference, since)
        if any(
            type(at(each.touch.entity, difference.pointer[:1])) is Unknown
            for each in self._ledger.touches_since(subject, 0)
        ):
            return None  # The server would still hold it as unknown.
        found = self._elsewhere(subject, since, self._claim_on_all(subject, difference), difference)
        return self._likeliest(found, subject, difference, since)

    def lack(self, subject: EntityAt, difference: Difference) -> Fault | None:
        """The copy has no value for a field. That is news, unless a write should have given it one."""
        touched, held = self._ledger.touched.get(subject, []), self._world.store.entity(subject)
        stored = held.fields.get(str(difference.pointer[0]), UNSEEN) if held else UNSEEN
        if type(difference.expected) is Unknown and type(stored) is not Unknown:
            return self.field(subject, difference, ())  # It has one, in a form that the view cannot show.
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
            return (Suspect(touched[-1].write, None, Charge.CONTRADICTED),)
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
        claim = ReadClaim(self._tool, generalised(pointer), self._filters() if keys else ())
        if makers := [write for key in keys for write in self._makers(key)]:
            return _one_each(Suspect(write, ReadClaim(self._tool), Charge.SIDE_EFFECT) for write in makers)
        touches = [(each.write, touch) for each in self._modelled(since) for touch in each.touches]
        placed = [(write, touch) for write, touch in touches if touch.subject in keys]
        writes = (
            [write for write, touch in placed if touch.kind == "create"]
            or [write for write, _ in placed]
            or [write for write, touch in touches if touch.primary and _lies_in(touch.subject, subject)]
        )
        if not writes:
            return self._elsewhere(subject, since, claim)
        return _one_each(Suspect(write, claim, Charge.CONTRADICTED) for write in writes)

    def _filters(self) -> tuple[str, ...]:
        """An argument that is misread says nothing against the list's other calls. A page or a sort may only have
        shown what is wrong with all of them, unless some call since the first write did without it."""
        manifest = self._survey.manifest
        call = manifest.calls[self._read.ordinal]
        given = arguments(call.query, call.body)
        latest = call.tool.ordinals[-_CALLS_COMPARED:]
        later = (manifest.calls[n] for n in latest if manifest.writes_before(manifest.record(n)))
        usual = set(given).intersection(*(arguments(other.query, other.body) for other in later))
        own = (name for name, value in given.items() if name not in usual or not is_neutral(name, value))
        return tuple(sorted(map(".".join, own)))

    def _makers(self, key: EntityAt) -> Iterator[Write]:
        """The creates of the parents of a listed entity that no call made."""
        shown = None if self._world.store.entity(key) else self._survey.after(self._read).entity(key)
        for link in self._links if shown and key not in self._ledger.touched else ():
            for parent in link.parents(self._world.store, shown) if shown and link.child == key.type else ():
                touched = self._ledger.touched.get(EntityAt(*parent.key), ())
                yield from (each.write for each in touched if each.touch.kind == "create")

    def _against(self, own: Sequence[Pending], difference: Difference) -> Fault:
        is_source = any(each.touch.learned_from == self._read.ordinal for each in own)
        charge = Charge.UNEXPLAINED if is_source else Charge.CONTRADICTED
        return _one_each(self._suspect(each, difference, charge) for each in own)

    def _suspect(self, pending: Pending, difference: Difference, charge: Charge) -> Suspect:
        write, touch = pending.write, pending.touch
        if touch.primary:
            return Suspect(write, self.own_claim(write, touch, difference), charge)
        written = next((each for each in self._modelled(pending.time - 1) if each.write == write), None)
        return Suspect(write, self._claim_on(written, touch.subject, difference), Charge.SIDE_EFFECT)

    def own_claim(self, write: Write, touch: Touch, difference: Difference) -> Claim | None:
        """That a call stores what it sent is the plan's core. Any other place of what it writes is a claim apart."""
        pointer, expected, recorded = difference
        if not pointer:
            return None
        sent = touch.sent.intersection(names_at(touch.subject, pointer))
        is_copied = len(pointer) == 1 and type(expected) is str and expected in touch.members.values()
        if sent and (is_copied or (expected is not ABSENT and equal(at(touch.members, pointer), expected))):
            return self.member(write, min(sent).rpartition("/")[2])
        return FieldClaim(generalised(pointer), recorded)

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
            untouched = all(touch.subject != subject for touch in written.touches)
            if untouched and (claim := linked_claim(self._links, self._world.store, written, subject, difference)):
                yield Suspect(
                    written.write, claim, Charge.SIDE_EFFECT if self._is_related(written.path) else Charge.REMOTE
                )

    def _claim_on(self, written: WriteModelled | None, subject: Held, difference: Difference) -> Claim:
        linked = written and linked_claim(self._links, self._world.store, written, subject, difference)
        return linked or self._claim_on_all(subject, difference)

    def _claim_on_all(self, subject: Held, difference: Difference) -> Claim:
        pointer = generalised(difference.pointer)
        if isinstance(subject, DocumentAt):
            return ReadClaim(self._tool, pointer)
        return NeighbourClaim(subject.type, pointer, example=difference.recorded)

    def _elsewhere(self, subject: Subject, since: int, claim: Claim, difference: Difference | None = None) -> Fault:
        """The writes that name what changed; else those at related paths; else, with none unmodelled, any."""
        written = list(self._modelled(since))
        related = [each for each in written if self._is_related(each.path)]
        naming = [each for each in written if difference and names_the_change(each, difference)]
        chosen = naming or related
        if not chosen and (isinstance(subject, DocumentAt) or len(written) == len(list(self._ledger.since(since)))):
            chosen = nearest(written, subject, self._linked(subject))
        return _one_each(Suspect(e.write, claim, Charge.SIDE_EFFECT if e in related else Charge.REMOTE) for e in chosen)

    def _likeliest(self, suspects: Fault, subject: Held, difference: Difference, since: int) -> Fault:
        if len(suspects := _one_each(suspects)) < 2:
            return suspects
        naming = {each.write.plan for each in self._modelled(since) if names_the_change(each, difference)}
        suspects = tuple(each for each in suspects if each.write.plan in naming) or suspects
        return tuple(each for each in suspects if not is_cleared(self._survey, each, subject)) or suspects

    def _is_related(self, path: str, own: str = "") -> bool:
        return paths.relates(*(paths.split(paths.plainest(each)) for each in (path, own or self._read.path)))

    def _linked(self, subject: Subject) -> set[str]:
        """The other types that the subject's has a link with."""
        own = "" if isinstance(subject, DocumentAt) else subject.type
        return {end for link in self._links if own in (ends := (link.child, link.parent)) for end in ends} - {own}

    def _is_near_unmodelled(self, subject: Subject, since: int) -> bool:
        """Whether a write with no plan has since gone to a related path, or to a type linked with the subject's."""
        linked = self._linked(subject)
        for _, event in self._ledger.since(since):
            if not isinstance(event, WriteModelled):
                types = [key.type for key in event.keys] if isinstance(event, OutcomeTaken) else event.types
                if self._is_related(event.path, subject.path) or not linked.isdisjoint(types):
                    return True
        return False


def _sets(pending: Pending, names: Sequence[str]) -> bool:
    return pending.touch.kind != "update" or not (pending.touch.fields - pending.touch.added).isdisjoint(names)


def _left(pending: Pending, difference: Difference) -> bool:
    """Whether the value that the copy holds is the one that a write left."""
    touch = pending.touch
    return isinstance(touch.subject, DocumentAt) or equal(at(touch.entity, difference.pointer), difference.expected)


def _from_last_to_set(latest_first: Sequence[Pending], names: Sequence[str]) -> list[Pending]:
    """The last touch that set a field, and those after it, which claim to have left the field alone."""
    last = next((index for index, each in enumerate(latest_first) if _sets(each, names)), len(latest_first))
    return list(latest_first[: last + 1])


def _lies_in(held: Held, subject: Subject) -> bool:
    return held == subject or (isinstance(held, EntityAt) and subject in (held.within, (held.type, held.type)))


def _one_each(suspects: Iterable[Suspect]) -> tuple[Suspect, ...]:
    """The latest call of each plan stands for the others."""
    found: dict[object, Suspect] = {}
    for suspect in suspects:
        found.setdefault((suspect.write.plan, suspect.claim), suspect)
    return tuple(found.values())
