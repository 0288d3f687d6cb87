"""Writers: the served write tools, each with how it names its thing and the settings that it takes."""

from collections.abc import Iterator, Mapping

from attrs import Factory, define

from rea_sim.model.bodies import Member
from rea_sim.tasks.task import ToolCall
from rea_sim.tasksets.addresses import Address
from rea_sim.tasksets.trials import Thing, built, is_known
from rea_sim.values.json import ABSENT, Json, as_text
from rea_sim.values.pointers import EACH, Pointer, at


@define(eq=False)
class Setting:
    """A place in a tool's arguments that takes a value, or a list of values."""

    pointer: Pointer
    member: Pointer
    """The body member that holds it. A member is sent whole or not at all."""
    recorded: list[Json]
    """The values that recorded calls sent there; for a list, its elements."""
    many: bool = False
    wrap: str = ""
    """The member that holds each element of the list, as in `[{"id": 3}]`."""
    refers: tuple[str, str] | None = None
    """The type that its values name, and by which field."""
    lands: Pointer = ()
    """Where the written thing shows it. Empty when trials found no such place."""
    verbatim: bool = False
    """Whether it shows there as it was sent."""

    @property
    def name(self) -> str:
        return next(step for step in reversed(self.pointer) if type(step) is str)

    @property
    def is_entry(self) -> bool:
        """Whether it is one part of an element of an array, such as a tag's key."""
        return not self.many and EACH in self.lands

    def sent(self, value: Json) -> Json:
        return [{self.wrap: element} for element in value] if self.wrap else value

    def key_of(self, thing: Thing) -> Json:
        assert self.refers
        value = thing.fields.get(self.refers[1])
        return as_text(value) if type(self.recorded[0]) is str else value


@define(eq=False)
class Writer:
    tool: str
    effect: str
    """`create`, `update` or `delete`."""
    type: str
    address: Address
    """That of the thing that it writes. A create's is that of the owner, and has no type if there is none."""
    members: dict[Pointer, Member] = Factory(dict)
    settings: list[Setting] = Factory(list)
    examples: list[dict[Pointer, Json]] = Factory(list)
    """What each recorded call sent, by the pointers of the members and of the settings."""
    owner_lands: Pointer = ()
    """Where a new thing shows its owner, if its path does not."""
    owner_field: str = ""
    """The field of the owner that shows there."""

    def required(self) -> list[Setting]:
        return [setting for setting in self.settings if self.members[setting.member].required]

    def call(self, thing: Thing | None, values: Mapping[Setting, Json], whole: bool = False) -> ToolCall:
        """Other members are sent only if they are required, or with `whole`. An update sends them as they are held."""
        asked = {setting.member for setting in values}
        places: dict[Pointer, Json] = {}
        for pointer, member in self.members.items():
            if pointer in asked or member.required or member.role == "identity" or whole:
                held = thing if self.effect != "create" else None
                places |= self._filled(pointer, member, held, pointer in asked or member.required)
        places |= {setting.pointer: setting.sent(value) for setting, value in values.items()}
        return ToolCall(self.tool, built((self.address.of(thing) if thing else {}) | places))

    def _filled(
        self, pointer: Pointer, member: Member, thing: Thing | None, needed: bool
    ) -> Iterator[tuple[Pointer, Json]]:
        own = [setting for setting in self.settings if setting.member == pointer]
        held = thing.fields.get(member.name, ABSENT) if thing and not member.choices else ABSENT
        if thing and member.role == "identity" and held is ABSENT:
            yield pointer, thing.key[2]
        elif (
            is_known(held)
            and (needed or held is not None)
            and not any(s.refers or 0 in s.pointer[len(pointer) :] for s in own)
        ):
            yield pointer, held
        elif own:
            for setting in own:
                if (value := self._standing(setting, thing, needed)) is not ABSENT:
                    yield setting.pointer, setting.sent(value)
        elif needed:
            yield from [(pointer, example[pointer]) for example in self.examples if pointer in example][:1]

    def _standing(self, setting: Setting, thing: Thing | None, needed: bool) -> Json:
        """The value that leaves a setting as it is; failing that, a recorded one if one is needed."""
        if thing and not setting.is_entry:
            held = thing.held(setting.lands) if setting.verbatim else [at(thing.fields, (setting.name,))]
            if (
                is_known(held)
                and ABSENT not in held
                and (held or setting.many)
                and (setting.verbatim or not setting.many)
            ):
                return held if setting.many else held[0]
        return ABSENT if not needed else setting.recorded[:1] if setting.many else setting.recorded[0]
