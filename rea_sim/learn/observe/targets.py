"""Targets: what each write tool writes. `classifier.py` finds them."""

from attrs import define

from rea_sim.model.addresses import Address, AtItem, ByArgument
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.tools import Tool
from rea_sim.model.types import Route
from rea_sim.model.views import DocumentView
from rea_sim.values import words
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

    @property
    def route(self) -> Route:
        assert self.address is not None
        return self.address.route

    @property
    def is_action(self) -> bool:
        """Whether its path, rather than its body, says what changes."""
        if isinstance(self.address, AtItem):
            return bool(self.address.segment) or (self.tool.intent is Intent.REMOVE and self.effect == "update")
        verbs = words.ACTION_WORDS | words.DELETE_WORDS
        return isinstance(self.address, ByArgument) and self.effect == "update" and self.tool.segments[-1] in verbs
