"""A served write's contract, said twice: in its description, and in its input schema."""

from collections.abc import Iterator, Sequence
from typing import Final

from rea_sim.episodes.descriptions import EXAMPLE_BYTES, example, names, quoted, sample
from rea_sim.episodes.schemas import object_schema, schema_of_kind
from rea_sim.model.addresses import Condition
from rea_sim.model.bodies import Member, sketch
from rea_sim.model.contract import Contract
from rea_sim.model.readings import AsField
from rea_sim.model.slots import Slot
from rea_sim.values.json import ABSENT, Json, Object, dumps, kind
from rea_sim.values.pointers import EACH, Pointer, each_at

SHORT_VALUE: Final = 120
_LISTED_BYTES: Final = 60

_EFFECTS: Final = {
    "create": "creates in",
    "update": "updates in",
    "delete": "deletes from",
    "document": "writes the document",
}
_ROLES: Final = {
    "identity": "Must be the entity's own id.",
    "held-clock": "Must be sent as the entity holds it.",
    "selector": "Names what to write.",
    "replaced": "The application stores a value of its own in its place.",
}


def sentences(contract: Contract) -> Iterator[str]:
    upsert = ", or creates there what is not held" if contract.upserts else ""
    yield f"Applies its effect to the served state: {_EFFECTS[contract.effect]} {quoted(contract.target)}{upsert}."
    yield from (_share(effect, condition) for effect, condition in contract.shares)
    if layout := _layout(contract):
        yield layout
    if keys := [label for pointer, _ in contract.keys if (label := Slot(pointer).label)]:
        yield f"The body names what to write in {names(keys)}."
    yield from _members(contract.members, "body members")
    yield from _members(contract.beside, "members beside the envelope")
    if contract.open:
        yield "Other members are stored as sent."
    if contract.selects:
        yield "It writes every entity that its arguments select."
    if contract.query:
        yield f"Its recording sent the query {_pairs(contract.query)}, which is the default and all that it takes."
    if contract.optional_query:
        yield f"Some members need the recorded query {_pairs(contract.optional_query)}."


def _share(effect: str, condition: Condition) -> str:
    tests = ["its entity is held"] if condition.if_held else []
    if slot := condition.slot:
        tests.append(f"{quoted(slot.label)} is {'left out' if condition.value is ABSENT else quoted(condition.value)}")
    return f"An element {effect}s its entity {'if ' + ' and '.join(tests) if tests else 'otherwise'}."


def _layout(contract: Contract) -> str:
    if isinstance(contract.reading, AsField):
        return f"The body is the new value of {quoted(contract.reading.field)}."
    if contract.reading:
        return "The body is a JSON Patch, whose paths begin with these members."
    if contract.many:
        array = Slot(contract.envelope).label
        place = f"The body's member {quoted(array)}" if array else "The body"
        return f"{place} is an array of objects, one for each entity."
    if contract.root == "array" and not contract.envelope:
        return f"The body is an array{''.join(f' of ids, each a {kind}' for _, kind in contract.keys if kind)}."
    if contract.envelope:
        return f"The body wraps one object, as in {sketch(contract.envelope, '{…}')}."
    return ""


def _members(members: Sequence[Member], noun: str) -> Iterator[str]:
    if required := [member.name for member in members if member.required]:
        yield f"Required {noun}: {names(required)}."
    if free := [member.name for member in members if not (member.choices or member.required)]:
        # The schema has them all.
        yield f"{'Also accepted' if required else f'Accepted {noun}'}: {sample(map(quoted, free), _LISTED_BYTES)}."
    if fixed := [member for member in members if member.choices]:
        shown = (quoted(m.name) + (f" = {values}" if (values := _choices(m)) else "") for m in fixed)
        yield f"Accepted only with the recorded value: {sample(shown)}."


def _is_short(value: Json) -> bool:
    return len(dumps(value).decode()) <= SHORT_VALUE


def _choices(member: Member) -> str:
    """The values that a member takes, if they are short enough to show."""
    return " or ".join(map(quoted, member.choices[:8])) if all(map(_is_short, member.choices)) else ""


def _pairs(query: Sequence[tuple[str, str]]) -> str:
    return sample(quoted(f"{name}={value}") for name, value in query)


def fixed_query_schema(name: str, values: Sequence[str], defaults: bool) -> Object:
    """Some clients reject an empty string among literals, so one is only described."""
    shown = " or ".join(quoted(value, SHORT_VALUE) for value in values)
    description = f"Sent as {quoted(name)}. Must be {shown}{', which is the default' if defaults else ''}."
    return {"type": "string", **({"enum": list(values)} if all(values) else {}), "description": description}


def body_schema(contract: Contract, sent: Sequence[Json]) -> Object | None:
    """`sent` holds the recorded bodies, which show what the elements of an array are."""
    if contract.root == "none":
        return None
    first = next(filter(None, sent), None)
    if contract.reading or len(contract.shares) > 1:
        schema = schema_of_kind(kind(first), first)
    elif contract.root == "array" and not (contract.envelope or contract.keys):
        schema = schema_of_kind("array", first)
    else:
        return {**_nested(contract, dict(_places(contract, sent)), ()), "description": "The JSON body."}
    return {**schema, "description": f"The JSON body. {example(sent, 2 * SHORT_VALUE)}".strip()}


def _places(contract: Contract, sent: Sequence[Json]) -> Iterator[tuple[Pointer, tuple[Object, bool]]]:
    """The schema at each place in the body, and whether a value is required there."""
    keys = [(at, Member("", frozenset({kind} - {""}), required=True)) for at, kind in contract.keys]
    inside = [((*contract.envelope, member.name), member) for member in contract.members]
    yield contract.envelope, (object_schema({}, []), True)
    for pointer, member in (*keys, *inside, *((contract.place_beside(m), m) for m in contract.beside)):
        values = [value for body in sent for value in each_at(body, pointer)]
        yield pointer, (_member_schema(member, [value for value in values if value] or values), member.required)


def _nested(contract: Contract, places: dict[Pointer, tuple[Object, bool]], here: Pointer) -> Object:
    below = [pointer for pointer in places if pointer[: len(here)] == here and pointer != here]
    steps = dict.fromkeys(pointer[len(here)] for pointer in below)
    if not steps:
        return places[here][0]
    inner = {step: _nested(contract, places, (*here, step)) for step in steps}
    if EACH in inner:
        array = {"type": "array", "items": inner[EACH], "minItems": 1}
        return {"anyOf": [array, inner[EACH]]} if contract.alone else array
    if 0 in inner:
        return {"type": "array", "items": inner[0], "minItems": 1, "maxItems": 1}
    required = dict.fromkeys(str(pointer[len(here)]) for pointer in below if places[pointer][1])
    return object_schema({str(step): schema for step, schema in inner.items()}, list(required))


def _member_schema(member: Member, recorded: Sequence[Json]) -> Object:
    kinds = sorted(set(map(kind, member.choices)) or member.kinds)
    typed = [name for name in kinds if name != "null"]
    schema = schema_of_kind(typed[0], recorded[0] if recorded else None) if len(typed) == 1 else {}
    if schema and typed != kinds:
        schema["nullable"] = True  # Some models take neither a list of types nor a property without one.
    notes = [_ROLES.get(member.role, "")]
    # Some clients reject `const`, an empty string as a literal, and an `enum` of anything but strings.
    if member.choices and all(type(value) is str and value and _is_short(value) for value in member.choices):
        schema["enum"] = list(member.choices)
    elif member.choices:
        notes.append(f"Must equal the recorded value{f', {values}' if (values := _choices(member)) else ''}.")
    else:
        notes.append("" if schema else f"A JSON {' or '.join(kinds)}." if kinds else "Any JSON value.")
        notes.append(example(recorded, SHORT_VALUE if "object" in kinds else EXAMPLE_BYTES))
    return {**schema, "description": text} if (text := " ".join(filter(None, notes))) else schema
