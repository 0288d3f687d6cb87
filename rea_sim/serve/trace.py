"""An episode's latest calls, reads and refusals included."""

from typing import Final, TypeAlias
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


Request: TypeAlias = tuple[str, str, tuple[str, ...] | None, tuple[tuple[str, str], ...]]
"""A method, a template with its values (or a path with None), and a query."""

Note: TypeAlias = tuple[int, str | None, Request | None, bytes, int | None, str, str | None]
"""A call as it is kept until someone asks: step, tool, request, body, status, source and refusal.
Every call makes one, so it is a bare tuple."""


def traced(note: Note) -> TracedCall:
    step, tool, request, body, status, source, refusal = note
    outcome = "refused" if status is None else "error" if status >= 400 else "ok"
    line = request_line(request) if request else None
    return TracedCall(tool, line, parse(body) if body else None, outcome, status, source, step, refusal)


def request_line(request: Request) -> str:
    method, template, values, query = request
    path = template if values is None else paths.fill(template, values)
    return f"{method} {path}{'?' if query else ''}{urlencode(query, errors='backslashreplace')}"
