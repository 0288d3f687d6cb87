"""An episode's latest calls, reads and refusals included."""

from typing import Final
from urllib.parse import urlencode

from attrs import asdict, frozen

from rea_sim.values import paths
from rea_sim.values.json import Json, Object, parse

TRACE_LIMIT: Final = 1000
TRACED_BODY_LIMIT: Final = 4096


@frozen
class TracedCall:
    tool: str | None
    """None for a request that matched no tool."""
    request: str | None
    """`METHOD /path?query`. None for a tool call whose arguments name no request."""
    body: Json
    """None when there was none, or more than 4 KiB of it."""
    outcome: str
    """`ok`; `error` when the application would answer 400 or more; `refused` when the simulator would not answer."""
    status: int | None
    source: str
    """As in `Answer.state`."""
    step: int
    """How many writes the episode held after this call."""
    refusal: str | None = None

    def to_json(self) -> Object:
        return asdict(self)


@frozen
class RequestLine:
    method: str
    path: str
    query: tuple[tuple[str, str], ...] = ()

    @property
    def target(self) -> str:
        return paths.with_query(self.path, urlencode(self.query, errors="backslashreplace"))

    def __str__(self) -> str:
        return f"{self.method} {self.target}"


@frozen
class Note:
    """A call as it is kept until someone asks for the trace."""

    step: int
    tool: str | None
    request: RequestLine | None
    body: bytes = b""
    status: int | None = None
    source: str = "refusal"
    refusal: str | None = None

    def traced(self) -> TracedCall:
        outcome = "refused" if self.status is None else "error" if self.status >= 400 else "ok"
        line, body = str(self.request) if self.request else None, parse(self.body) if self.body else None
        return TracedCall(self.tool, line, body, outcome, self.status, self.source, self.step, self.refusal)
