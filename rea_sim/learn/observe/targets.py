"""Targets: what each write tool writes. `effects.py` finds them."""

from attrs import Factory, define

from rea_sim.model.addresses import Address, ByKey
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.state import Key
from rea_sim.model.tools import Tool
from rea_sim.model.types import Route
from rea_sim.model.views import DocumentView
from rea_sim.values.pointers import Pointer


@define(eq=False)
class Target:
    """One way in which a tool writes, with the calls that may have written that way."""

    tool: Tool
    effect: str
    calls: list[Operation]
    address: Address | None = None
    document: DocumentView | None = None
    variant: str = ""
    envelope: Pointer = ()
    field: str = ""
    """The one field that the path names."""
    successors: dict[tuple[int, Key], Key] = Factory(dict)
    """For a write that changes keys: by its call's ordinal and the old key, the new one."""

    @property
    def route(self) -> Route:
        assert self.address is not None
        return self.address.route

    @property
    def is_action(self) -> bool:
        """Whether its path, rather than its body, says what changes."""
        if not isinstance(self.address, ByKey) or self.effect != "update":
            return False
        return bool(self.address.segment) or self.tool.intent is Intent.REMOVE

    @property
    def named_by_path(self) -> bool:
        """Whether the path alone says where it writes."""
        return isinstance(self.address, ByKey) and not (self.route.arguments or self.address.each)

    @property
    def is_shared(self) -> bool:
        """Whether it takes some elements of each call, and the tool's other targets the rest."""
        return isinstance(self.address, ByKey) and self.address.condition is not None

    @property
    def takes_subsets(self) -> bool:
        """Whether each entity has an object of its own, in which a call may send some fields and leave out others."""
        address = self.address
        return isinstance(address, ByKey) and not self.is_action and (not address.each or address.each.of_objects)
