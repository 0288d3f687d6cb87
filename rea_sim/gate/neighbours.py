"""The writes to other things that may have changed a field, and which of several suspects is the likeliest."""

from collections.abc import Collection, Sequence

from rea_sim.events.findings import Difference, Suspect, WriteModelled
from rea_sim.events.subjects import DocumentAt, EntityAt, Held, Subject
from rea_sim.learn.observe.survey import Survey
from rea_sim.model.claims import FieldClaim, NeighbourClaim
from rea_sim.model.links import Link
from rea_sim.model.state import Entity, Key, State
from rea_sim.values import words
from rea_sim.values.json import ABSENT, Json, as_text, equal, is_key
from rea_sim.values.pointers import generalised, leaves, walk
from rea_sim.values.tokens import holds_token, slug

_CALLS_COMPARED = 8
_SIGHTINGS_COMPARED = 64
_TELLING_TEXT = 4


def linked_claim(
    links: Sequence[Link], state: State, written: WriteModelled, subject: Held, difference: Difference
) -> NeighbourClaim | None:
    """The claim that a write leaves a place alone in its parents, or in its children, if the subject is one."""
    if not isinstance(subject, EntityAt) or not (held := state.entity(subject)):
        return None
    for touch in written.touches:
        if not touch.primary or not isinstance(key := touch.subject, EntityAt):
            continue
        versions = [Entity(key, touch.entity), *filter(None, [touch.before])]
        for link in links:
            for upward, ends in (True, (key.type, subject.type)), (False, (subject.type, key.type)):
                follow = link.parents if upward else link.children
                if (link.child, link.parent) == ends and any(held in follow(state, each) for each in versions):
                    return NeighbourClaim(
                        subject.type, generalised(difference.pointer), link, upward, difference.recorded
                    )
    return None


def nearest(written: Sequence[WriteModelled], subject: Subject, linked: Collection[str]) -> list[WriteModelled]:
    """The writes to a type of the subject's name; else those to a type that is linked with it; else all."""
    if isinstance(subject, DocumentAt):
        return list(written)
    noun = words.stems(subject.type)[-1:]
    types = [(each, {touch.subject[0] for touch in each.touches}) for each in written]
    namesakes = [each for each, own in types if any(words.stems(type)[-1:] == noun for type in own)]
    return namesakes or [each for each, own in types if not own.isdisjoint(linked)] or list(written)


def embeds_made(written: WriteModelled, subject: Held, difference: Difference) -> bool:
    """Whether the recorded value holds an entity that the write made, by its id and one of its texts."""
    objects = (value for _, value in walk(difference.recorded) if type(value) is dict)
    held = [{as_text(value) for value in each.values() if is_key(value)} for each in objects]
    for touch in written.touches if held else ():
        if touch.kind == "create" and isinstance(key := touch.subject, EntityAt) and key != subject:
            shortest = 3 if len(key.id) >= 8 else 8
            texts = {value for value in touch.entity.values() if type(value) is str and len(value) >= shortest}
            if any(key.id in values and (texts - {key.id}) & values for values in held):
                return True
    return False


def names_the_change(written: WriteModelled, difference: Difference) -> bool:
    """Whether a text that came or went is one that the write sent, or the id of an entity that it wrote."""
    moved = _texts(difference.expected) ^ _texts(difference.recorded)
    own = (touch for touch in written.touches if touch.primary and moved)
    said = {text for touch in own for text in _texts([touch.members, touch.subject[-1]])}
    if said.isdisjoint(moved) and type(difference.expected) is type(difference.recorded) is str:
        # A text that is built from others holds them in part, and perhaps as slugs.
        return any(
            holds_token(slug(text), difference.recorded) > holds_token(slug(text), difference.expected) for text in said
        )
    return not said.isdisjoint(moved)


def _texts(value: Json) -> set[str]:
    return {text for _, text in leaves(value) if type(text) is str and len(text) >= _TELLING_TEXT}


def is_cleared(survey: Survey, suspect: Suspect, subject: Held) -> bool:
    """Whether reads on both sides of another call of the suspect's tool show the field as it was."""
    claim, tool = suspect.claim, survey.manifest.tools[suspect.write.tool]
    if not isinstance(claim, NeighbourClaim | FieldClaim) or not isinstance(subject, EntityAt):
        return False
    for ordinal in tool.ordinals[:_CALLS_COMPARED]:
        for found in survey.by_record.get(ordinal, ())[:1] if ordinal != suspect.write.ordinal else ():
            keys: list[Key] = [found.key if isinstance(claim, FieldClaim) else subject]
            written = survey.after(found.record).entity(found.key) or found.before
            if isinstance(claim, NeighbourClaim) and claim.link and written:
                follow = claim.link.parents if claim.upward else claim.link.children
                keys = [each.key for each in follow(survey.before(found.record), written)]
            if any(_stays(survey, key, str(claim.pointer[0]), found.step) for key in keys[:_CALLS_COMPARED]):
                return True
    return False


def _stays(survey: Survey, key: Key, name: str, step: int) -> bool:
    seen = survey.extraction.sightings.by_entity.get(key, [])[:_SIGHTINGS_COMPARED]
    shown = [(each.step, each.shown[name]) for each in seen if name in each.shown]
    before = next((value for at, value in reversed(shown) if at < step), ABSENT)
    return before is not ABSENT and equal(before, next((value for at, value in shown if at > step), ABSENT))
