"""Procedures: the named operations that GraphQL and JSON-RPC carry through one path."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import NamedTuple, TypeAlias

from attrs import Factory, frozen

from rea_sim.errors import Refused
from rea_sim.model.operations import Request
from rea_sim.model.selections import Place, Selection
from rea_sim.values.json import Json, Object
from rea_sim.values.pointers import Pointer


class Verb(StrEnum):
    """Stands where a REST tool has its method."""

    QUERY = "QUERY"
    MUTATION = "MUTATION"
    CALL = "CALL"


@frozen(eq=False)
class Invocation:
    """One call within a request: a root field of a GraphQL document, or one JSON-RPC message."""

    verb: Verb
    name: str
    arguments: Json
    selection: Selection = None


@frozen(eq=False)
class Variant:
    """One recorded form of a procedure's result. The learner takes each for a tool of its own."""

    path: str
    selection: Selection
    places: frozenset[Place]
    fixed: Object = Factory(dict)
    """The arguments that ask for this form, as one that asks for a count in place of the rows."""
    type_name: str = ""
    """Set when the procedure's result may be of several types."""


@frozen(eq=False)
class Procedure:
    verb: Verb
    name: str
    variants: tuple[Variant, ...]
    """The one that was answered most often comes first."""
    arrays: frozenset[Pointer] = frozenset()
    """The arguments that were recorded as arrays. A lone value there stands for an array of one."""
    numerals: frozenset[Pointer] = frozenset()
    """The arguments that were recorded only as strings of digits. An integer there stands for such a string."""
    type_names: dict[Place, str] = Factory(dict)
    """The type of the objects at each place of the result where the capture names just one."""
    home: str = ""
    """The member in which the application's entities keep their fields. The state holds them beside the id."""
    pairs: frozenset[str] = frozenset()
    """The fields that the application shows as an id and a name. The state holds them as objects."""


class Outcome(NamedTuple):
    """What became of an invocation."""

    value: Json
    """The result as it was selected, or else the failure as the dialect recorded it."""
    failed: bool = False
    http_status: int = 200


class Reply(NamedTuple):
    status: int
    body: Json


Invoke: TypeAlias = Callable[[Invocation], Outcome]
"""Raises Refused."""


@frozen(eq=False)
class Endpoint(ABC):
    """A path that speaks one protocol, with what the capture showed of its habits."""

    procedures: Mapping[tuple[Verb, str], Procedure]

    @abstractmethod
    def reply(self, request: Request, invoke: Invoke) -> Reply:
        """Invokes each call of a request in order, and answers them all. Raises Refused."""

    @abstractmethod
    def refusal(self, request: Request, refused: Refused) -> Object:
        """The members under which the protocol's clients look for an error."""

    def applies(self, condition: str, value: Object) -> bool:
        """Whether an object is of a type. Only a protocol whose selections depend on types has anything to say."""
        return True
