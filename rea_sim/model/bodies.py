"""The bodies and queries that a write accepts."""

from typing import Final

from attrs import Factory, frozen

from rea_sim.errors import Refused
from rea_sim.model.derived import derived
from rea_sim.model.domains import Domain
from rea_sim.model.rules.transforms import tags_of
from rea_sim.model.state import ASIDE, Entity
from rea_sim.values.json import ABSENT, Json, Object, as_text, equal, kind, show, types_of
from rea_sim.values.knowledge import plausible
from rea_sim.values.pointers import Pointer, at, leaves, spell

WHOLE: Final = ""
"""The member name under which rules see a body that is an array."""


def _invalid(message: str) -> Refused:
    return Refused(message, "invalid_arguments")


def quoted(name: str) -> str:
    return show(name.removeprefix(ASIDE), 80)


@frozen
class Inside:
    """The places within a member that are accepted. A pointer without indexes holds for every element of an array."""

    read: tuple[Pointer, ...]
    """Rules read these whole, so they take any value."""
    unread: dict[Pointer, tuple[Json, ...]]
    """The other places that recorded calls sent, each with the only values that it takes, if it does not take any."""

    def is_read(self, pointer: Pointer) -> bool:
        return any(place in (pointer[: len(place)], names_of(pointer)[: len(place)]) for place in self.read)

    def check(self, member: str, value: Json) -> None:
        for pointer, leaf in leaves({member: value}):
            if self.is_read(pointer):
                continue
            if (choices := self.unread.get(names_of(pointer))) is None:
                raise Refused(f"the capture shows no call with {show(spell(pointer)[1:].removeprefix(ASIDE))}")
            if choices and not any(equal(leaf, choice) for choice in choices):
                place = show(spell(pointer)[1:].removeprefix(ASIDE))
                raise Refused(f"{place} is accepted only with its recorded value, {show(choices[0])}")


def names_of(pointer: Pointer) -> Pointer:
    return tuple(step for step in pointer if type(step) is str)


@frozen
class Member:
    """A name that begins with ASIDE stands beside the envelope, not inside it."""

    name: str
    kinds: frozenset[str] = frozenset()
    """Its JSON types. Empty when it takes any."""
    required: bool = False
    choices: tuple[Json, ...] = ()
    """When not empty, the only values that it takes."""
    role: str = "stored"
    """`stored`, `operated`, `identity`, `held-clock`, `as-held`, `derived`, `fixed`, `replaced`, `ignored`,
    `write-only` or `selector`."""
    found: tuple[tuple[str, Json], ...] = ()
    """Fields that the entity must hold as the recorded call found them."""
    query: tuple[tuple[str, str], ...] = ()
    """The query without which the application may not read it."""
    markup: frozenset[str] = frozenset()
    """When its text is taken out of markup: the recorded arrangements of tags, which are all that it takes."""
    domain: Domain | None = None
    inside: Inside | None = None
    """When only parts of it are stored."""
    ordinals: tuple[int, ...] = ()

    def check(self, value: Json, entity: Entity | None) -> None:
        if self.choices and not any(equal(value, choice) for choice in self.choices):
            texts = [show(choice, 121) for choice in self.choices]
            shown = "" if max(map(len, texts)) > 120 else ", " + " or ".join(texts)
            raise Refused(f"{self._quoted} is accepted only with its recorded value{shown}")
        if self.kinds and kind(value) not in self.kinds:
            raise _invalid(f"{self._quoted} must be of JSON type {' or '.join(sorted(self.kinds))}, not {kind(value)}")
        if self.markup and type(value) is str and tags_of(value) not in self.markup:
            raise Refused(f"{self._quoted} is accepted only with the recorded markup, {show(min(self.markup))}")
        if self.domain and not self.domain.holds(value):
            self.domain.check(self._quoted, value)
        if self.inside:
            self.inside.check(self.name, value)
        if entity is None:
            return
        if self.role == "identity" and as_text(value) != entity.id:
            raise Refused(f"{self._quoted} must be the id that the call names, {show(entity.id)}")
        if self.role == "held-clock" and not equal(value, held := plausible(entity.fields.get(self.name, ABSENT))):
            raise Refused(f"{self._quoted} must be sent as the entity holds it, {show(held)}")
        for field, found in self.found:
            if not equal(entity.fields.get(field, ABSENT), found):
                raise Refused(
                    f"{self._quoted} is accepted only on an entity whose {field!r} is as recorded, {show(found)}"
                )

    def free_types(self) -> list[type]:
        """The Python types whose values need no check. An object always does, since it may be an operation."""
        if (
            self.choices
            or self.markup
            or self.found
            or self.domain
            or self.inside
            or self.role in ("identity", "held-clock")
        ):
            return []
        return [sort for sort in types_of(self.kinds) if sort is not dict]

    @property
    def _quoted(self) -> str:
        return quoted(self.name)


def unwrap(body: Json, envelope: Pointer) -> Object | None:
    """The members of a body, or None when it is not wrapped that way."""
    inner = at(body, envelope)
    arrays = (at(body, envelope[:depth]) for depth, step in enumerate(envelope) if step == 0)
    if type(inner) is not dict or any(len(array) != 1 for array in arrays):
        return None
    return {**inner, **beside(body, envelope)}


def beside(body: Json, envelope: Pointer) -> Object:
    """The members that stand next to an envelope, at any of its levels."""
    levels = ((envelope[:depth], step) for depth, step in enumerate(envelope) if type(step) is str)
    return {
        name_beside(holder, name): value
        for holder, step in levels
        for name, value in at(body, holder).items()
        if name != step
    }


def name_beside(holder: Pointer, name: str) -> str:
    return ASIDE + "/".join((*(step for step in holder if type(step) is str), name))


def sketch(envelope: Pointer, inside: str = "{...}") -> str:
    """A body with this envelope, for a message."""
    for step in reversed(envelope):
        inside = f"{{{show(step)}: {inside}}}" if type(step) is str else f"[{inside}]"
    return inside


@frozen
class BodyForm:
    members: dict[str, Member] = Factory(dict)
    envelope: Pointer = ()
    root: str = "object"
    """`object`, `array`, or `none` for a call that takes no body."""
    optional: bool = False
    needs_one: bool = False
    open: bool = False
    """Any other member is stored as sent."""
    reserved: frozenset[str] = frozenset()
    """Fields that the application decides, which an open member may not name."""
    operation_words: frozenset[str] = frozenset()
    """Members that make an object an operation in this application, and not a value to store."""
    free: bool = False
    """Any other member is accepted, since one field holds the body whole."""
    recorded: tuple[Object, ...] = ()
    """The bodies of recorded calls with a member that is not accepted. These very bodies are."""
    arguments: dict[str, str] = Factory(dict)
    """The query parameters that take any value; or, if a field is given, the value that the entity holds there."""
    query: tuple[tuple[str, str], ...] = ()
    needs_query: bool = derived(
        lambda self: bool(self.arguments) or any(member.query for member in self.members.values())
    )
    _required: list[str] = derived(lambda self: [name for name, member in self.members.items() if member.required])
    _free: dict[str, list[type]] = derived(lambda self: {n: member.free_types() for n, member in self.members.items()})

    def members_of(self, body: Json) -> Object:
        if type(body) is dict and self.root == "object" and not self.envelope:
            return body
        if self.root == "none":
            if body is not ABSENT and body is not None and body != {}:
                raise _invalid("this call takes no body")
            return {}
        if self.optional and (body is ABSENT or body is None):
            return {}
        if body is ABSENT or (kind(body) != self.root and not self.envelope):
            raise _invalid(f"the body must be a JSON {self.root}")
        if (members := {WHOLE: body} if self.root == "array" else unwrap(body, self.envelope)) is None:
            raise _invalid(f"the body must wrap one object, as in {sketch(self.envelope)}")
        return members

    def unknown(self, members: Object) -> Object:
        """The members that no recorded call sent."""
        return {
            name: value for name, value in members.items() if name not in self.members and name not in self.reserved
        }

    def check_query(self, query: tuple[tuple[str, str], ...], members: Object, entity: Entity | None = None) -> None:
        for name, field in self.arguments.items():
            held = as_text(plausible(entity.fields.get(field))) if field and entity else None
            if (sent := dict(query).get(name)) is None or held not in (None, sent):
                wanted = f" as the entity holds its {quoted(field)}, {show(held)}" if held else ""
                raise Refused(f"query parameter {show(name)} must be sent{wanted}")
        query = tuple(pair for pair in query if pair[0] not in self.arguments)
        needed = {pair for name in members if name in self.members for pair in self.members[name].query}
        known = {*self.query, *(pair for member in self.members.values() for pair in member.query)}
        if wrong := [pair for pair in query if pair not in known] or sorted(needed - set(query)):
            recorded = "&".join(f"{name}={value}" for name, value in sorted(known))
            allowed = f"only the recorded query, {show(recorded)}" if known else "no query"
            raise Refused(f"query parameter {show(wrong[0][0])} differs from the recording: this call takes {allowed}")

    def check(self, members: Object, entity: Entity | None) -> None:
        for name, value in members.items():
            if type(value) not in self._free.get(name, ()):
                self._check_one(name, members, entity)
        for name in self._required:
            if name not in members:
                raise _invalid(f"required member {quoted(name)} is missing; {self._accepted()}")
        if self.needs_one and not members:
            raise _invalid(f"the body needs at least one member; {self._accepted()}")

    def _check_one(self, name: str, members: Object, entity: Entity | None) -> None:
        value = members[name]
        if member := self.members.get(name):
            member.check(value, entity)
        elif any(equal(members, body) for body in self.recorded):
            return
        elif not (self.free or (self.open and name not in self.reserved)) or name[:1] == ASIDE:
            raise Refused(f"member {quoted(name)} is not accepted; {self._accepted()}")
        is_operation = type(value) is dict and not self.operation_words.isdisjoint(value)
        if is_operation and (not member or member.role != "operated"):
            raise Refused(f"the capture shows no operation on {quoted(name)}")

    def _accepted(self) -> str:
        names = ", ".join(map(quoted, list(self.members)[:60]))
        return f"the accepted members are {names}" if names else "the recorded call sent none"
