"""State documents on their way in. A fault is named by its pointer, and is found before anything changes."""

from collections.abc import Sequence

from rea_sim.engine.committing import STATE_LIMIT
from rea_sim.errors import StateError
from rea_sim.events.effects import StateLoaded
from rea_sim.model.model import Model
from rea_sim.model.state import ASIDE, Entity, Key
from rea_sim.projections.base import STATE_VERSION, Base
from rea_sim.values import paths
from rea_sim.values.json import Json, Object, as_text, clone, inadmissible, is_key, kind, show
from rea_sim.values.knowledge import restored
from rea_sim.values.pointers import Pointer, spell


def base_of(document: Json, model: Model, initial: StateLoaded) -> Base:
    """The state that a document describes, sharing nothing with it. Its types and evidence id are the model's own."""
    at: Pointer = ("rea_state",)
    state = _members(document, (), ("rea_state",))["rea_state"]
    _members(state, at, ("version", "entities"), ("state_evidence_id", "types", "documents"))
    if type(state["version"]) is not int or state["version"] != STATE_VERSION:
        raise _fault((*at, "version"), f"is {show(state['version'])}; this release reads version {STATE_VERSION}")
    _typed(state.get("state_evidence_id", ""), (*at, "state_evidence_id"), "string")
    _typed(state.get("types", []), (*at, "types"), "array")
    entities = _entities(state["entities"], (*at, "entities"), model)
    documents = _documents(state.get("documents", []), (*at, "documents"), initial)
    base = Base(StateLoaded(initial.evidence_id, initial.types, entities, documents))
    if base.size > STATE_LIMIT:
        raise StateError(f"the state would take {base.size:,} bytes to write back, past the limit of 32 MiB; load less")
    return base


def _entities(listed: Json, at: Pointer, model: Model) -> tuple[Entity, ...]:
    found: dict[Key, Entity] = {}
    for rank, written in enumerate(_typed(listed, at, "array")):
        entity = _entity(written, (*at, rank), rank, model)
        if (earlier := found.setdefault(entity.key, entity)) is not entity:
            raise _fault((*at, rank, "id"), f"repeats that of {spell((*at, earlier.rank))}; ids must be distinct")
    return tuple(found.values())


def _entity(written: Json, at: Pointer, rank: int, model: Model) -> Entity:
    _members(written, at, ("type", "collection", "id", "fields"), ("aside", "record_ordinals", "unknown"))
    written = _restored(written, at)
    template, collection = (_typed(written[name], (*at, name), "string") for name in ("type", "collection"))
    if template not in model.types:
        raise _unknown((*at, "type"), template, "type", list(model.types))
    if not collection.startswith("/") or not paths.fits(template, collection):
        raise _fault((*at, "collection"), f"is {show(collection)}; it must be a path of the form {template}")
    if not is_key(written["id"]):
        raise _fault((*at, "id"), f"is {show(written['id'])}; it must be a non-empty string")
    fields = _fields(written["fields"], (*at, "fields"))
    if hidden := next((name for name in fields if name.startswith(ASIDE)), None):
        raise _fault((*at, "fields", hidden), "has a name that begins with a NUL; rename it")
    id, id_field = as_text(written["id"]), model.types[template].id_field
    if id_field in fields and as_text(fields[id_field]) != id:
        raise _fault(
            (*at, "fields", id_field), f"is {show(fields[id_field])} and the id is {show(id)}; make them agree"
        )
    if "aside" in written:
        fields.update((ASIDE + name, value) for name, value in _fields(written["aside"], (*at, "aside")).items())
    cited = _typed(written.get("record_ordinals", []), (*at, "record_ordinals"), "array")
    for index, ordinal in enumerate(cited):
        if type(ordinal) is not int or ordinal < 0:
            raise _fault((*at, "record_ordinals", index), "must be an integer of zero or more")
    return Entity((template, collection, id), fields, rank, tuple(cited))


def _documents(listed: Json, at: Pointer, initial: StateLoaded) -> dict[str, Json]:
    found: dict[str, Json] = {}
    for index, written in enumerate(_typed(listed, at, "array")):
        _members(written, (*at, index), ("path", "value"), ("unknown",))
        written = _restored(written, (*at, index))
        path = _typed(written["path"], (*at, index, "path"), "string")
        if path not in initial.documents:
            raise _unknown((*at, index, "path"), path, "document", list(initial.documents))
        if path in found:
            raise _fault((*at, index, "path"), f"repeats {show(path)}; give each document once")
        found[path] = _admitted(written["value"], (*at, index, "value"))
    return found


def _restored(written: Object, at: Pointer) -> Object:
    try:
        return restored(written)
    except ValueError as error:
        raise _fault((*at, "unknown"), str(error)) from None


def _fields(value: Json, at: Pointer) -> Object:
    fields: Object = _admitted(_typed(value, at, "object"), at)
    return fields


def _admitted(value: Json, at: Pointer) -> Json:
    if fault := inadmissible(value):
        raise _fault((*at, *fault[0]), f"{fault[1]}; change or remove it")
    return clone(value)


def _members(value: Json, at: Pointer, required: Sequence[str], optional: Sequence[str] = ()) -> Object:
    members: Object = _typed(value, at, "object")
    for name in required:
        if name not in members:
            raise _fault((*at, name), "is missing; add it")
    for name in members:
        if name not in required and name not in optional:
            raise _fault((*at, str(name)), f"is unknown; use only {', '.join([*required, *optional])}")
    return members


def _typed(value: Json, at: Pointer, wanted: str) -> Json:
    if kind(value) != wanted:
        raise _fault(at, f"must be a JSON {wanted}")
    return value


def _unknown(at: Pointer, given: str, noun: str, known: list[str]) -> StateError:
    from difflib import get_close_matches

    close = get_close_matches(given[:256], known, n=1)
    advice = f"did you mean {show(close[0])}?" if close else "see data/get for those that it has"
    return _fault(at, f"is {show(given)}, which is no {noun} of this capture; {advice}")


def _fault(at: Pointer, text: str) -> StateError:
    return StateError(f"{show(spell(at), 300) if at else 'the state document'} {text}")
