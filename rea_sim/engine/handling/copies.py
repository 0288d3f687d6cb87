"""The values that cross between the state and a handler. Each is copied, so that no handler can reach the state."""

from collections.abc import Mapping
from typing import Any

from rea_sim.model.state import ASIDE, Entity, Key
from rea_sim.values.json import Json, Object, clone, show
from rea_sim.values.knowledge import need_known
from rea_sim.values.unknown import Unknown


class Copy(dict[str, Any]):
    """An entity's fields, or a document. To read a value that the state does not know declines the call."""

    def __init__(self, fields: Object, path: str = "", key: Key | None = None) -> None:
        super().__init__({name: clone(value) for name, value in fields.items() if name[:1] != ASIDE})
        self.path, self.key = path, key
        self.aside: Object = {name[1:]: clone(value) for name, value in fields.items() if name[:1] == ASIDE}
        """What belongs to it without being a field, named as the state document names it."""

    @classmethod
    def of(cls, entity: Entity) -> "Copy":
        return cls(entity.fields, entity.path, entity.key)

    def __getitem__(self, name: str) -> Any:
        need_known(value := super().__getitem__(name), f"a handler that reads {show(name)}")
        return value

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401


def as_json(value: object) -> Json:
    """Raises TypeError for what JSON cannot hold."""
    if isinstance(value, Mapping) and all(type(name) is str for name in value):
        return {name: as_json(member) for name, member in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(element) for element in value]
    if value is None or isinstance(value, str | int | float | Unknown):
        return value
    raise TypeError(f"a {type(value).__name__} is not a JSON value")


def stored(fields: Mapping[str, Any], aside: Mapping[str, Any] | None) -> Object:
    return {**as_json(fields), **{ASIDE + name: value for name, value in as_json(aside or {}).items()}}
