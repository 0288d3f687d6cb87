"""What stands around the entities in an answer."""

from collections import Counter
from collections.abc import Iterable, Sequence

from rea_sim.learn.structure.drift import line_of
from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.outlets import Outlet
from rea_sim.learn.structure.places import entity_places
from rea_sim.model.operations import Operation
from rea_sim.values import tokens, words
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import ABSENT, Json, as_text, differences, equal
from rea_sim.values.pointers import Pointer, at, replace_at

_SAMPLE = 64


def envelope_of(body: Json, pointer: Pointer | None) -> Json:
    return body if pointer is None or at(body, pointer) is ABSENT else replace_at(body, pointer, None)


def varying(bodies: Sequence[Json]) -> list[Pointer]:
    """The outermost pointers at which some bodies differ."""
    found = list(dict.fromkeys(pointer for body in bodies[1:] for pointer, _, _ in differences(bodies[0], body)))
    return [p for p in found if not any(len(q) < len(p) and p[: len(q)] == q for q in found)]


def repeated_fields(item: Outlet) -> tuple[tuple[Pointer, str], ...]:
    """The places in an item's envelope that vary, and always hold what one field of the entity does."""
    bodies = [record.response.value for record in item.records[:_SAMPLE] if item.objects(record)]
    found: dict[Pointer, str] = {}
    for place in varying([envelope_of(body, item.pointer) for body in bodies]) if item.kind == "item" else ():
        for name in item.id_field, *at(bodies[0], item.pointer):
            if place and all(equal(at(body, place), at(body, (*item.pointer, name))) for body in bodies):
                found.setdefault(place, name)
    return tuple(found.items())


def members_beside(item: Outlet) -> tuple[str, ...]:
    """The members of an item's envelope that belong to its entity: a write sends them beside the entity, or they
    differ between entities."""
    if item.kind != "item" or not item.pointer or item.pointer[0] == 0:
        return ()
    manifest, answers = item.manifest, [record.response.value for record in item.records if item.objects(record)]
    bodies = (write.request.value for write in manifest.writes if type(write.request.value) is dict)
    own = {name for body in bodies if item.pointer in dict(entity_places(body)) for name in body}
    known = [*per_response_members(manifest, item.records, item.pointer), *dict(repeated_fields(item))]
    rest = varying([without(envelope_of(body, item.pointer), known) for body in answers[:_SAMPLE]])
    own |= {str(place[0]) for place in rest if place} - {place[0] for place in known}
    return tuple(sorted(own.intersection(*answers) - {item.pointer[0]}))


def without(body: Json, pointers: Sequence[Pointer]) -> Json:
    for pointer in pointers:
        body = body if at(body, pointer) is ABSENT else replace_at(body, pointer, None)
    return body


def per_response_members(
    manifest: Manifest, records: Sequence[Operation], pointer: Pointer | None
) -> tuple[Pointer, ...]:
    """The members of an envelope that are minted on every response."""
    records = records[:_SAMPLE]
    bodies = [envelope_of(record.response.value, pointer) for record in records]
    found: list[Pointer] = []
    last: dict[object, Json] = {}
    for record, body in zip(records, bodies, strict=True):
        moment = line_of(manifest.calls[record.ordinal]), manifest.epoch(record)
        if moment in last and moment[1] is not None:
            found += [place for place in varying([last[moment], body]) if place]
        last[moment] = body
    for place in varying(bodies) if pointer is not None else ():
        values = [at(body, place) for body in bodies]
        named = not words.MINTED_WORDS.isdisjoint(words.words(str(place[-1]))) if place else False
        minted = named or all(tokens.is_uuid(v) or tokens.is_opaque(v) or timestamp(v) for v in values)
        if minted and len(set(map(as_text, values))) == len(values):
            found.append(place)
    return tuple(dict.fromkeys(found))


def minted_everywhere(manifest: Manifest, outlets: Iterable[Outlet]) -> list[Pointer]:
    """The places that several views mint, as an envelope that all answers share does."""
    enveloped = (outlet for outlet in outlets if outlet.pointer and not outlet.tool.procedure)
    views = Counter(place for each in enveloped for place in per_response_members(manifest, each.records, each.pointer))
    return [place for place, times in views.items() if times > 2]
