"""Every link and invariant of an application."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from attrs import evolve

from rea_sim.learn.reads.ordering import Ordering
from rea_sim.learn.relations import counts, links
from rea_sim.learn.relations.derived import Derivation
from rea_sim.learn.survey import Survey
from rea_sim.model.invariants import Computed, Embedding, Gathering, Invariant, Tally
from rea_sim.model.links import Link
from rea_sim.model.state import Entity
from rea_sim.values.json import Object, as_text, equal
from rea_sim.values.pointers import each_at


class Relations:
    def __init__(self, survey: Survey, orderings: Mapping[str, Ordering]) -> None:
        self.survey = survey
        types = survey.extraction.graph.types
        self.held = {type: links.versions(survey, type) for type in types}
        self.nesting = {type: link for type in types if (link := links.nesting_link(survey, type))}
        self.embeddings = [
            links.with_order(survey, e, self.held[t]) for t in types for e in links.embeddings(survey, t, self.held[t])
        ]
        self.links: list[Link] = [
            *self.nesting.values(),
            *(link for type in types if (link := links.listing_link(survey, type))),
            *(link for type in types for link in links.key_links(survey, type, self.held[type])),
            *(embedding.link for embedding in self.embeddings),
        ]
        self.invariants: list[Invariant] = [*self._followed(), *self._counted(orderings)]
        self.computed: dict[str, tuple[Computed, ...]] = {
            type: tuple(Derivation(survey, type, self.kept(type)).computed()) if survey.by_type[type] else ()
            for type in types
        }

    def kept(self, type: str) -> set[str]:
        """The fields of a type that follow other entities."""
        return {invariant.keeps[1] for invariant in self.invariants if invariant.keeps[0] == type}

    def outlives_parent(self, type: str) -> bool:
        """Whether a read showed an entity after the one under whose path it lies was deleted."""
        link, survey = self.nesting.get(type), self.survey
        deletes = (o for o in survey.by_type[link.parent] if o.target.effect == "delete" and o.before) if link else ()
        return any(
            any(survey.extraction.sightings.after(key, found.step)) and not survey.history.latest(found.key)
            for found in islice(deletes, links.SAMPLE)
            for key in (survey.history.keys(type, link.collection_under(found.before)) if link and found.before else ())
        )

    def stamps(self, type: str) -> tuple[Computed, ...]:
        tallied = [found for found in self.invariants if isinstance(found, Tally) and found.keeps[0] == type]
        return tuple(counts.stamps(self.survey, tallied))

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
        taken = set()
        for link in (link for link in self.links if self.survey.by_type[link.child]):
            found = counts.families(self.survey, link)
            made = {o.key for o in self.survey.by_type[link.parent] if o.before is None}
            order = orderings.get(link.child, Ordering()).orders[0]
            gathered = (
                counts.gatherings(link, found, order, self.survey.extraction.graph.id_field(link.child))
                if len(link.pointer) < 2
                else ()
            )
            invariants: list[Tally | Gathering] = [*counts.tallies(link, found, made), *gathered]
            for invariant in invariants:
                if (place := (link.parent, getattr(invariant, "pointer", invariant.keeps[1]))) not in taken:
                    taken.add(place)
                    yield invariant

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
        for found in islice((o for o in survey.by_type[link.parent] if o.before), links.SAMPLE):
            assert found.before is not None
            changed = {n: v for n, v in (found.after or {}).items() if n in embedding.outline and n in found.members}
            changed = {n: v for n, v in changed.items() if not equal(v, found.before.fields.get(n))}
            if not changed and found.target.effect != "delete":
                continue
            for holder in link.children(survey.before(found.record), found.before)[:3]:
                later = survey.extraction.sightings.after(holder.key, found.step)
                if seen := next((s for s in later if embedding.keeps[1] in s.shown), None):
                    copies = _copies_of(link, seen.shown, found.before)
                    current = survey.before(seen.record).entity(found.key)
                    followed = all(
                        current and all(equal(c.get(n), current.fields.get(n)) for n in changed) for c in copies
                    )
                    yield followed, seen.record.ordinal


def _copies_of(link: Link, shown: Object, original: Entity) -> Sequence[Object]:
    key = as_text(original.fields.get(link.field))
    return [
        copy
        for copy in each_at(shown, link.pointer[:-1])
        if type(copy) is dict and as_text(copy.get(link.field)) == key
    ]
