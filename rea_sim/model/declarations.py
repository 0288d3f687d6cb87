"""Declarations: what an OpenAPI document says of one operation. None of it is evidence, and a record always wins."""

from collections.abc import Iterable
from typing import Any

from attrs import frozen

from rea_sim.model.tools import Tool
from rea_sim.values import paths


@frozen
class DeclaredMember:
    """A member of the request's body, or a query parameter."""

    name: str
    required: bool = False
    default: tuple[Any, ...] = ()
    """One value, or none."""
    enum: tuple[Any, ...] = ()
    samples: tuple[Any, ...] = ()
    """Values to try, the likeliest to be accepted first."""


@frozen
class Declaration:
    method: str
    template: str
    members: tuple[DeclaredMember, ...] = ()
    parameters: tuple[DeclaredMember, ...] = ()
    name: str = ""
    description: str = ""

    @property
    def route(self) -> str:
        return f"{self.method} {self.template}"


def by_tool(declarations: Iterable[Declaration], tools: Iterable[Tool]) -> dict[str, Declaration]:
    found = {(each.method, paths.pattern(each.template)): each for each in declarations}
    return {tool.name: each for tool in tools if (each := found.get((tool.method, paths.pattern(tool.path_template))))}
