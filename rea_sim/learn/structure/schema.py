"""The schema: the types of a capture, each with the outlets that show its entities."""

from collections.abc import Iterator

from attrs import Factory, define

from rea_sim.learn.structure.outlets import Outlet


@define
class Schema:
    types: dict[str, list[Outlet]] = Factory(dict)
    """Each type's outlets, the one whose values win first."""
    copies: dict[str, str] = Factory(dict)
    """Types that show another's entities but could not be joined to it."""

    def outlets(self) -> Iterator[Outlet]:
        return (outlet for outlets in self.types.values() for outlet in outlets)

    def id_field(self, type: str) -> str:
        return self.types[type][0].id_field
