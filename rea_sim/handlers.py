"""What a file of handlers imports. A handler is a function that supplies what no rule finds.

    from rea_sim.handlers import Call, Entity, field

    @field("POST /api/books", "initials")
    def initials(call: Call, book: Entity) -> str:
        return "".join(word[0] for word in book["author"].split())

Each decorator takes a tool's name, or its method and path. docs/handlers.md has the rest.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from rea_sim.engine.handling.context import Context as Call
from rea_sim.engine.handling.copies import Copy as Entity
from rea_sim.model.handlers import Kind, marked

__all__ = ["Call", "Entity", "Reply", "after", "field", "guard", "tool"]

Reply: TypeAlias = tuple[int, Any]
"""A status and a body. A string is sent as text, and None as no body."""

_OnEntity = TypeVar("_OnEntity", bound=Callable[[Call, Entity], Any])
_OnCall = TypeVar("_OnCall", bound=Callable[[Call], Reply | None])


def field(route: str, name: str) -> Callable[[_OnEntity], _OnEntity]:
    """The function gives what a learned write leaves in one field. It gets the entity, its other fields set."""
    return lambda function: marked(function, Kind.FIELD, route, name)


def after(route: str) -> Callable[[_OnEntity], _OnEntity]:
    """The function makes the further changes of a learned write. It gets each entity that was written or deleted."""
    return lambda function: marked(function, Kind.AFTER, route)


def guard(route: str) -> Callable[[_OnCall], _OnCall]:
    """The function sees each call first, and may answer it without changing anything. None lets the call through."""
    return lambda function: marked(function, Kind.GUARD, route)


def tool(route: str) -> Callable[[_OnCall], _OnCall]:
    """The function is the whole of a read or a write, in place of what was learned. None declines the call."""
    return lambda function: marked(function, Kind.TOOL, route)
