"""Every link and invariant of an application."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from attrs import evolve

from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.reads.orders import Ordering
from rea_sim.learn.relations import copies, counts, links
from rea_sim.learn.relations.derived import Derivation
from rea_sim.learn.relations.gatherings import gatherings
from rea_sim.learn.relations.joins import joins
from rea_sim.model.invariants import Computed, Embedding, Gathering, Invariant, Join, Tally
from rea_sim.model.links import Link
from rea_sim.model.state import Entity
from rea_sim.values.json import Object, as_text, equal
from rea_sim.values.knowledge import plausible
from rea_sim.values.pointers import each_at

_HOLDERS_FOLLOWED = 3
"""For how many of the entities that hold a copy the next read is looked at, after each write."""


class Relations:
    def __init__(self, survey: Survey, orderings: Mapping[str, Ordering]) -> None:
        self.survey = survey
        types = survey.extraction.schema.types
        self.held = {type: links.versions(survey, type) for type in types}
        self.nesting = {type: link for type in types if (link := links.nesting_link(survey, type))}
        self.embeddings = [found for type in types for found in copies.embeddings(survey, type, self.held[type])]
        self.unordered = [
            each for each in self.embeddings if not each.order and copies.keeps_no_order(survey, each.link)
        ]
        joined = [join for type in types for join in joins(survey, type)]
        self._shown_links = {(join.link.child, join.link.pointer): join.link for join in joined}
        self.links: list[Link] = [
            *self.nesting.values(),
            *(link for type in types if (link := links.listing_link(survey, type))),
            *(link for type in types for link in links.key_links(survey, type, self.held[type]) if self._is_bare(link)),
            *self._shown_links.values(),
            *(embedding.link for embedding in self.embeddings),
        ]
        self.invariants: list[Invariant] = [*joined, *self._followed(), *self._counted(orderings)]
        self.invariants += list(self._mirrored())
        self.computed = {type: tuple(self._computed(type, joined)) for type in types}

    def _computed(self, type: str, joined: Sequence[Join]) -> Iterator[Computed]:
        if self.survey.by_type[type]:
            sent = {name for found in self.survey.by_type[type][: links.SAMPLE] for name in found.members}
            yield from (join.computed for join in joined if join.link.child == type and join.field not in sent)
            yield from Derivation(self.survey, type, self.kept(type), self._references(type)).computed()

    def kept(self, type: str) -> set[str]:
        """The fields of a type that follow other entities."""
        return {invariant.keeps[1] for invariant in self.invariants if invariant.keeps[0] == type}

    def in_shown_order(self, type: str, held: Object, shown: Object) -> Object:
        """An entity, with the copies whose order the application does not keep arranged as a read shows them."""
        for link in (each.link for each in self.unordered if each.link.child == type):
            ours, theirs = (each_at(fields, link.pointer) for fields in (held, shown))
            if ours and sorted(map(as_text, plausible(ours))) == sorted(map(as_text, theirs)):
                by_key = dict(zip(map(as_text, plausible(ours)), held[str(link.pointer[0])], strict=False))
                held = held | {str(link.pointer[0]): [by_key[as_text(key)] for key in theirs]}
        return held

    def outlives_parent(self, type: str) -> bool:
        """Whether a read showed an entity after the one under whose path it lies was deleted."""
        link, survey = self.nesting.get(type), self.survey
        if link is None:
            return False
        deletes = (found for found in survey.by_type[link.parent] if found.target.effect == "delete" and found.before)
        for found in islice(deletes, links.SAMPLE):
            assert found.before is not None
            children = survey.history.keys(type, link.collection_under(found.before))
            shown_later = any(any(survey.extraction.sightings.after(key, found.step)) for key in children)
            if shown_later and not survey.history.latest(found.key):
                return True
        return False

    def stamps(self, type: str) -> tuple[Computed, ...]:
        tallied = [found for found in self.invariants if isinstance(found, Tally) and found.keeps[0] == type]
        return tuple(counts.stamps(self.survey, tallied))

    def _is_bare(self, link: Link) -> bool:
        """A key inside an embedded copy is the embedding's to follow, and a join says more than a name does."""
        if (link.child, link.pointer) in self._shown_links:
            return False
        return len(link.pointer) == 1 or not self.embedding(link.child, str(link.pointer[0]))

    def _references(self, type: str) -> set[str]:
        return {str(link.pointer[0]) for link in self.links_from(type) if len(link.pointer) == 1}

    def links_from(self, type: str) -> list[Link]:
        return [link for link in self.links if link.child == type]

    def embedding(self, type: str, field: str) -> Embedding | None:
        return next((embedding for embedding in self.embeddings if embedding.keeps == (type, field)), None)

    def by_watched(self) -> dict[str, tuple[Invariant, ...]]:
        found: dict[str, tuple[Invariant, ...]] = defaultdict(tuple)
        for invariant in self.invariants:
            found[invariant.watches] += (invariant,)
        return dict(found)

    def _counted(self, orderings: Mapping[str, Ordering]) -> Iterator[Tally | Gathering]:
        """Where two links would keep one field, the first does."""
        taken = set()
        for link in self.links:
            if not self.survey.by_type[link.child]:
                continue
            for invariant in self._counted_over(link, orderings.get(link.child, Ordering())):
                if (place := (link.parent, getattr(invariant, "pointer", invariant.keeps[1]))) not in taken:
                    taken.add(place)
                    yield evolve(invariant, whole=counts.holds_every_child(self.survey, link))

    def _counted_over(self, link: Link, ordering: Ordering) -> Iterator[Tally | Gathering]:
        survey = self.survey
        families = counts.families(survey, link)
        made = {found.key for found in survey.by_type[link.parent] if found.before is None}
        yield from counts.tallies(link, families, made)
        yield from gatherings(link, families, ordering.orders[0], survey.extraction.schema.id_field(link.child))

    def _mirrored(self) -> Iterator[Gathering]:
        """Where each of two types lists the other, and one list follows the other, a write to either moves both."""
        found = [each for each in self.invariants if isinstance(each, Gathering)]
        for gathering in (each for each in found if each.link.is_many):
            link = gathering.link
            own, back = self.embedding(link.child, str(link.pointer[0])), self.embedding(*gathering.keeps)
            if own and back and all(each.keeps != own.keeps for each in found):
                yield Gathering(back.link, own.keeps[1], link.field, own.outline, None, gathering.ordinals)

    def _followed(self) -> Iterator[Embedding]:
        """Copies follow their originals once some copy in the application has, unless these were seen not to."""
        outcomes = [list(self._outcomes(embedding)) for embedding in self.embeddings]
        if any(followed for found in outcomes for followed, _ in found):
            for embedding, found in zip(self.embeddings, outcomes, strict=True):
                if all(followed for followed, _ in found):
                    yield evolve(embedding, ordinals=tuple(dict.fromkeys(ordinal for _, ordinal in found)))

    def _outcomes(self, embedding: Embedding) -> Iterator[tuple[bool, int]]:
        """For each write to an original that had copies: whether the next read of a copy showed it."""
        link, survey = embedding.link, self.survey
        for found in islice((each for each in survey.by_type[link.parent] if each.before), links.SAMPLE):
            assert found.before is not None
            changed = _changed_in_copies(embedding, found, found.before)
            if not changed and found.target.effect != "delete":
                continue
            for holder in link.children(survey.before(found.record), found.before)[:_HOLDERS_FOLLOWED]:
                later = survey.extraction.sightings.after(holder.key, found.step)
                if seen := next((sighting for sighting in later if embedding.keeps[1] in sighting.shown), None):
                    current = survey.before(seen.record).entity(found.key)
                    shown = _copies_of(link, seen.shown, found.before)
                    yield all(_is_current(copy, current, changed) for copy in shown), seen.record.ordinal


def _changed_in_copies(embedding: Embedding, found: Observation, before: Entity) -> list[str]:
    """The copied fields to which a write sent a new value."""
    after = found.after or {}
    sent = (name for name in after if name in embedding.outline and name in found.members)
    return [name for name in sent if not equal(after[name], before.fields.get(name))]


def _is_current(copy: Object, original: Entity | None, names: Sequence[str]) -> bool:
    return original is not None and all(equal(copy.get(name), original.fields.get(name)) for name in names)


def _copies_of(link: Link, shown: Object, original: Entity) -> Sequence[Object]:
    key = as_text(original.fields.get(link.field))
    return [
        copy
        for copy in each_at(shown, link.pointer[:-1])
        if type(copy) is dict and as_text(copy.get(link.field)) == key
    ]
