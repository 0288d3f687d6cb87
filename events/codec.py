"""Effects, commits and loaded states as JSON values. What is encoded shares its values with the event."""

from typing import Final

from rea_sim.events.effects import (
    Commit,
    DocumentWritten,
    Effect,
    EntityCreated,
    EntityDeleted,
    EntityResynchronised,
    EntityUpdated,
    StateLoaded,
)
from rea_sim.model.state import ASIDE, Entity, Key
from rea_sim.values.json import Json, Object, kind
from rea_sim.values.knowledge import restored, stored

# These names and members are a stored format: add to them, and never change one.
_EFFECTS: Final[dict[str, tuple[type[Effect], dict[str, str | None]]]] = {
    "created": (EntityCreated, {"fields": "object", "rank": "number"}),
    "updated": (EntityUpdated, {"changes": "object", "removed": "array"}),
    "deleted": (EntityDeleted, {}),
    "resynchronised": (EntityResynchronised, {"fields": "object", "rank": "number"}),
    "document": (DocumentWritten, {"path": "string", "value": None}),
}
_NAMES: Final = {cls: name for name, (cls, _) in _EFFECTS.items()}
_KEY: Final = ("type", "collection", "id")


def encode_effect(effect: Effect) -> Object:
    name = _NAMES[type(effect)]
    key = {} if isinstance(effect, DocumentWritten) else dict(zip(_KEY, effect.key, strict=True))
    members = {member: getattr(effect, member) for member in _EFFECTS[name][1]}
    return stored({"effect": name, **key, **{m: list(v) if type(v) is tuple else v for m, v in members.items()}})


def decode_effect(written: Json) -> Effect:
    """Raises ValueError, as every decoder here does, for a value that no encoder made."""
    if (name := member(written, "effect", "string")) not in _EFFECTS:
        raise ValueError(f"unknown effect {name!r}")
    (cls, wanted), written = _EFFECTS[name], restored(written)
    members: Object = {
        m: tuple(member(written, m, k)) if k == "array" else member(written, m, k) for m, k in wanted.items()
    }
    if cls is not DocumentWritten:
        members["key"] = _key(written)
    return cls(**members)


def encode_commit(commit: Commit) -> Object:
    effects = [encode_effect(effect) for effect in commit.effects]
    return {"tool": commit.tool, "effects": effects, "counter": commit.counter, "marks": commit.marks}


def decode_commit(written: Json) -> Commit:
    return Commit(
        member(written, "tool", "string"),
        tuple(map(decode_effect, member(written, "effects", "array"))),
        member(written, "counter", "number"),
        member(written, "marks", "object"),
    )


def encode_state(loaded: StateLoaded) -> Object:
    """The members of a state document, with each entity's rank, on which later commits depend."""
    return {
        "state_evidence_id": loaded.evidence_id,
        "types": loaded.types,
        "entities": [{**entity.document(), "rank": entity.rank} for entity in loaded.entities],
        "documents": [stored({"path": path, "value": value}) for path, value in loaded.documents.items()],
    }


def decode_state(written: Json) -> StateLoaded:
    return StateLoaded(
        member(written, "state_evidence_id", "string"),
        member(written, "types", "array"),
        tuple(map(_entity, member(written, "entities", "array"))),
        {member(d, "path", "string"): member(restored(d), "value") for d in member(written, "documents", "array")},
    )


def _entity(written: Json) -> Entity:
    member(written, "fields", "object")
    fields = (written := restored(written))["fields"]
    if "aside" in written:
        fields = fields | {ASIDE + name: value for name, value in member(written, "aside", "object").items()}
    cited = member(written, "record_ordinals", "array") if "record_ordinals" in written else ()
    return Entity(_key(written), fields, member(written, "rank", "number"), tuple(cited))


def _key(written: Json) -> Key:
    type, collection, id = (member(written, name, "string") for name in _KEY)
    return type, collection, id


def member(written: Json, name: str, wanted: str | None = None) -> Json:
    """A member that an encoded object must have, of the JSON type `wanted`."""
    if kind(written) != "object" or name not in written or wanted not in (None, kind(written[name])):
        raise ValueError(f"no {wanted or 'value'} named {name!r}")
    return written[name]
