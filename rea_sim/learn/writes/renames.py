"""What a change of key does to the entities that named the old one."""

from collections.abc import Iterator
from itertools import islice

from rea_sim.learn.observe.differences import MOST_LEAVES
from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.writes.evidence import Evidence
from rea_sim.model.links import Link
from rea_sim.model.plans import ChildrenEffect
from rea_sim.values.json import as_text, is_key
from rea_sim.values.pointers import each_at, generalised, leaves

_RENAMES_FOLLOWED = 4


def followers(evidence: Evidence) -> tuple[ChildrenEffect, ...]:
    """A reference follows where it was seen to. Any other that is known makes the rename decline."""
    known = (link for link in evidence.relations.links if link.parent == evidence.type and link.pointer)
    kept = {embedding.link for embedding in evidence.relations.embeddings}
    found = {link: "decline" for link in known if link.field in ("", evidence.id_field) and link not in kept}
    for renamed in evidence.observations[:_RENAMES_FOLLOWED]:
        found |= dict.fromkeys(_followed(evidence, renamed), "follow")
    return tuple(ChildrenEffect(link, action) for link, action in found.items() if link not in kept)


def _followed(evidence: Evidence, renamed: Observation) -> Iterator[Link]:
    """The places that held the old key before a call, and hold the new one when next shown."""
    survey, old = evidence.survey, renamed.before
    assert old is not None
    for type in survey.extraction.schema.types:
        for entity in islice(survey.history.before(renamed.step).entities(type), MOST_LEAVES):
            seen = next(survey.extraction.sightings.after(entity.key, renamed.step), None)
            for pointer, value in leaves(entity.fields) if seen else ():
                if seen and is_key(value) and as_text(value) == old.id:
                    place = generalised(pointer)
                    if renamed.key[2] in map(as_text, each_at(seen.shown, place)):
                        yield Link(type, evidence.type, place, evidence.id_field)
