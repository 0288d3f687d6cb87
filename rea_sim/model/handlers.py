"""Handlers: a user's functions, the file that holds them, and what the gate made of each."""

import sys
import tokenize
import traceback
from collections.abc import Callable
from enum import StrEnum
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from types import ModuleType
from typing import Any, Final, NamedTuple, TypeVar

from attrs import Factory, frozen

from rea_sim.errors import ReaSimError, Refused
from rea_sim.model.state import Key
from rea_sim.values.json import ABSENT, Json

VARIANT: Final = "handler"
"""What the gate calls the way in which a `tool` handler writes."""

_MARKS: Final = "rea_sim_handles"
_Function = TypeVar("_Function", bound=Callable[..., Any])


class Kind(StrEnum):
    FIELD = "field"
    AFTER = "after"
    GUARD = "guard"
    TOOL = "tool"


class Mark(NamedTuple):
    """What a decorator says of a function."""

    kind: Kind
    route: str
    field: str


def marked(function: _Function, kind: Kind, route: str, field: str = "") -> _Function:
    setattr(function, _MARKS, (Mark(kind, route, field), *getattr(function, _MARKS, ())))
    return function


@frozen
class HandlerFile:
    """It is its text, so that it travels to another process or into a bundle."""

    name: str
    source: str

    @classmethod
    def read(cls, path: Path) -> "HandlerFile":
        try:
            with tokenize.open(path) as file:
                found = cls(path.name, file.read())
        except OSError as error:
            raise ReaSimError(f"cannot read the handlers in {path}: {error.strerror}; name a Python file") from None
        except (SyntaxError, UnicodeError):
            raise ReaSimError(f"{path} is not UTF-8 text; save the handlers as UTF-8") from None
        found.functions()  # Nobody should wait for a large capture only to hear of a typing error.
        return found

    def functions(self) -> dict[str, Callable[..., Any]]:
        """By name, the functions that a decorator marked. The first call runs the file."""
        return _functions(self)

    def marks(self) -> list[tuple[str, Mark]]:
        return [(name, mark) for name, function in self.functions().items() for mark in getattr(function, _MARKS)]

    def fault(self, error: BaseException) -> str:
        """An exception, with the last line of this file that it passed through."""
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == self.name]
        line, text = (error.lineno, error.msg) if isinstance(error, SyntaxError) and not lines else (None, str(error))
        where = f"{self.name}, line {number}" if (number := lines[-1] if lines else line) else self.name
        return f"{where}: {type(error).__name__}: {' '.join(text.split())[:200]}"


@lru_cache(maxsize=32)
def _functions(file: HandlerFile) -> dict[str, Callable[..., Any]]:
    module = ModuleType(f"rea_sim_handlers_{sha256(file.source.encode()).hexdigest()[:16]}")
    sys.modules[module.__name__] = module  # Dataclasses look their module up.
    try:
        exec(compile(file.source, file.name, "exec"), module.__dict__)
    except (Exception, SystemExit) as error:
        raise ReaSimError(f"{file.fault(error)}; mend the handlers, or leave them out") from None
    found = {name: value for name, value in vars(module).items() if callable(value) and hasattr(value, _MARKS)}
    if not found:
        raise ReaSimError(f"{file.name} holds no handler; `rea-sim explain CAPTURE TOOL --handler` prints a start")
    return found


class HandlerFailed(Refused):
    """A handler raised an exception, or gave what is no JSON."""


@frozen
class Handler:
    file: HandlerFile
    name: str
    """Its function's."""
    kind: Kind
    tool: str
    field: str = ""

    def __str__(self) -> str:
        return f"`{self.name}` in {self.file.name}"

    def run(self, *arguments: object) -> Any:
        try:
            return self.file.functions()[self.name](*arguments)
        except Refused:
            raise
        except (Exception, SystemExit) as error:
            raise self.failure(f"failed at {self.file.fault(error)}") from None

    def failure(self, what: str) -> HandlerFailed:
        return HandlerFailed(f"the handler `{self.name}` {what}")


@frozen
class Note:
    """What a handler did within a plan, for the gate to judge."""

    handler: Handler
    value: Json = ABSENT
    seen: Json = ABSENT
    """The value that the recorded call left."""
    written: dict[Key, frozenset[str]] = Factory(dict)
    failure: str = ""


@frozen
class Handlers:
    all: tuple[Handler, ...] = ()
    unchecked: frozenset[Handler] = frozenset()
    """No record shows whether these are right."""

    def of(self, tool: str, *kinds: Kind) -> list[Handler]:
        return [each for each in self.all if each.tool == tool and (not kinds or each.kind in kinds)]

    def supplies(self, tool: str) -> bool:
        """Whether one of them is the whole of a tool."""
        return bool(self.of(tool, Kind.TOOL))
