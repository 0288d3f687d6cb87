"""Operations: recorded calls as the learner sees them, whatever protocol carried them."""

from enum import Enum, auto
from typing import Final, Literal, NamedTuple

from attrs import field, frozen

from rea_sim.values.json import Json

FAILED: Final = 400
"""The outcome of a call that the application refused under a status of success."""
REDIRECTS: Final = (301, 302, 303)
"""After a write, these say that it was made, and where to look next."""


@frozen
class Body:
    """A request or response body.

    `json` has a `value`. `text` has `text`, and `binary` has base64 there. `missing` means that a body existed but
    the capture dropped or cut it (`text` says which): unknown, never empty.
    """

    kind: Literal["none", "json", "text", "binary", "missing"] = "none"
    media_type: str = ""
    value: Json = None
    text: str = ""
    size: int = 0
    """The bytes of its compact JSON, or of its text."""
    exact: bool = True
    """False for JSON that `inadmissible` keeps out of the state."""
    prefix: str = ""
    """An anti-hijacking prefix that stood before the JSON."""

    @property
    def usable(self) -> bool:
        return self.kind == "json" and self.exact


class Request(NamedTuple):
    method: str
    query: tuple[tuple[str, str], ...]
    body: Json
    """A JSON value, text, or ABSENT."""


class Intent(Enum):
    """What the protocol says that a call is for. It ranks explanations; the capture decides between them."""

    READ = auto()
    PROBE = auto()
    """Asks about a resource without reading it."""
    SUBMIT = auto()
    """Promises nothing: it may create, change, remove or only read."""
    REPLACE = auto()
    CHANGE = auto()
    REMOVE = auto()

    @property
    def may_write(self) -> bool:
        return self not in (Intent.READ, Intent.PROBE)


@frozen(eq=False)
class Operation:
    """One call and its outcome. Times are epoch seconds, or None on every operation if any lacks them."""

    ordinal: int
    start: float | None
    end: float | None
    intent: Intent
    method: str
    """With `path`, the name by which the dialect calls it. Nothing is learned from it."""
    path: str
    query: tuple[tuple[str, str], ...] = ()
    request: Body = Body()
    status: int = 0
    """The outcome, as an HTTP status. 0 when the call went unanswered."""
    headers: dict[str, str] = field(factory=dict)
    response: Body = Body()
    cached: bool = False
    request_headers: dict[str, str] = field(factory=dict)
    """Those that can change an answer, by lower-case name."""
    issued: tuple[tuple[str, str], ...] = ()
    """The response headers that hand out credentials, such as `set-cookie`, with stand-ins for them."""
    session: int = 0
    """Between two sessions, anything may have happened to the application."""
    procedure: str = ""
    """Its name in GraphQL or JSON-RPC. Its path then only spells that name, and holds no value."""
    endpoint: str = ""
    """The path that a procedure was sent to."""
    http_status: int = 0
    """The status that the client got, where that may not be the outcome, as for an error under 200."""
    tunnelled: bool = False
    """Whether it was sent as a POST that named its method."""

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status < 300 or (self.status in REDIRECTS and self.intent.may_write)
