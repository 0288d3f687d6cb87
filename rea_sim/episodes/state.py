"""State documents on their way in. A fault is named by its pointer, and is found before anything changes."""

from collections.abc import Collection
from typing import Final

from attrs import evolve

from rea_sim.engine.committing import STATE_LIMIT
from rea_sim.episodes.migration import Migration, id_fields, is_former
from rea_sim.episodes.progress import resumed
from rea_sim.errors import StateError
from rea_sim.events.codec import DocumentEntity, DocumentState, DocumentValue, StateDocument
from rea_sim.events.converter import Malformed, decode
from rea_sim.events.effects import StateLoaded
from rea_sim.model.model import Model
from rea_sim.model.state import ASIDE, Entity, Key
from rea_sim.projections.base import STATE_VERSION, Base
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Json, as_text, clone, inadmissible, is_key, show
from rea_sim.values.pointers import Pointer, spell
from rea_sim.values.pointers import at as value_at

_MOST_WRITES: Final = 1_000_000_000
"""Each is a second on the clock, which must stay within the calendar."""


def base_of(document: Json, model: Model, initial: Base) -> Base:
    """The state that a document describes, sharing nothing with it. Its types and evidence id are the model's own."""
    at: Pointer = ("rea_state",)
    version = value_at(document, (*at, "version"))
    if version is not ABSENT and (type(version) is not int or version != STATE_VERSION):
        raise _fault((*at, "version"), f"is {show(version)}; this release reads version {STATE_VERSION}")
    try:
        state = decode(document, StateDocument).rea_state
    except Malformed as error:
        raise _fault(error.pointer, error.fault) from None
    if state.progress and not 0 <= state.progress.writes <= _MOST_WRITES:
        raise _fault((*at, "progress", "writes"), f"must be from 0 to {_MOST_WRITES:,}")
    if state.progress and (fault := inadmissible(state.progress.sequences)):
        raise _fault((*at, "progress", "sequences", *fault[0]), f"{fault[1]}; change or remove it")
    base = resumed(model, initial, _loaded(state, at, model, initial))
    if base.size > STATE_LIMIT:
        raise StateError(f"the state would take {base.size:,} bytes to write back, past the limit of 32 MiB; load less")
    return base


def _loaded(state: DocumentState, at: Pointer, model: Model, initial: Base) -> StateLoaded:
    own, paths_given = initial.loaded, {each.path: None for each in state.documents}
    outline = StateLoaded(state.state_evidence_id, state.types, tuple(e.entity(0) for e in state.entities), paths_given)
    former = is_former(model, initial, outline)
    entities = _entities(state.entities, (*at, "entities"), id_fields(state.types if former else own.types))
    documents = _documents(state.documents, (*at, "documents"), paths_given if former else own.documents)
    loaded = evolve(own, entities=entities, documents=documents, progress=state.progress)
    if not former:
        return loaded
    migration = Migration(model, initial, evolve(loaded, types=state.types))
    loaded = migration.state()
    if migration.lost:
        path = show(migration.lost[0])
        raise StateError(f"the state was saved by another release, and this one holds nothing at {path}; remove that")
    return loaded


def _entities(listed: list[DocumentEntity], at: Pointer, types: dict[str, str]) -> tuple[Entity, ...]:
    found: dict[Key, Entity] = {}
    for rank, written in enumerate(listed):
        entity = _entity(written, (*at, rank), rank, types)
        if (earlier := found.setdefault(entity.key, entity)) is not entity:
            raise _fault((*at, rank, "id"), f"repeats that of {spell((*at, earlier.rank))}; ids must be distinct")
    return tuple(found.values())


def _entity(written: DocumentEntity, at: Pointer, rank: int, types: dict[str, str]) -> Entity:
    template, collection, fields = written.type, written.collection, written.fields
    if template not in types:
        raise _unknown((*at, "type"), template, "type", list(types))
    if not collection.startswith("/") or not paths.fits(template, collection):
        raise _fault((*at, "collection"), f"is {show(collection)}; it must be a path of the form {template}")
    if not is_key(written.id):
        raise _fault((*at, "id"), f"is {show(written.id)}; it must be a non-empty string")
    written = evolve(written, fields=_admitted(fields, (*at, "fields")), aside=_admitted(written.aside, (*at, "aside")))
    if hidden := next((name for name in fields if name.startswith(ASIDE)), None):
        raise _fault((*at, "fields", hidden), "has a name that begins with a NUL; rename it")
    id, id_field = as_text(written.id), types[template]
    if id_field in fields and as_text(fields[id_field]) != id:
        raise _fault(
            (*at, "fields", id_field), f"is {show(fields[id_field])} and the id is {show(id)}; make them agree"
        )
    for index, ordinal in enumerate(written.record_ordinals):
        if type(ordinal) is not int or ordinal < 0:
            raise _fault((*at, "record_ordinals", index), "must be an integer of zero or more")
    return written.entity(rank)


def _documents(listed: list[DocumentValue], at: Pointer, known: Collection[str]) -> dict[str, Json]:
    found: dict[str, Json] = {}
    for index, written in enumerate(listed):
        if (path := written.path) not in known:
            raise _unknown((*at, index, "path"), path, "document", list(known))
        if path in found:
            raise _fault((*at, index, "path"), f"repeats {show(path)}; give each document once")
        found[path] = _admitted(written.value, (*at, index, "value"))
    return found


def _admitted(value: Json, at: Pointer) -> Json:
    if fault := inadmissible(value):
        raise _fault((*at, *fault[0]), f"{fault[1]}; change or remove it")
    return clone(value)


def _unknown(at: Pointer, given: str, noun: str, known: list[str]) -> StateError:
    from difflib import get_close_matches

    close = get_close_matches(given[:256], known, n=1)
    advice = f"did you mean {show(close[0])}?" if close else "see data/get for those that it has"
    return _fault(at, f"is {show(given)}, which is no {noun} of this capture; {advice}")


def _fault(at: Pointer, text: str) -> StateError:
    return StateError(f"{show(spell(at), 300) if at else 'the state document'} {text}")
