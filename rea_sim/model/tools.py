"""Tools, calls of them, and the answers that calls get."""

from collections.abc import Mapping
from typing import Any

from attrs import Factory, define, field, frozen

from rea_sim.model.derived import derived
from rea_sim.model.operations import Intent
from rea_sim.model.selections import Selection
from rea_sim.model.state import Key
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Json, Object

SAFE_METHODS = ("GET", "HEAD", "OPTIONS", "TRACE")


@frozen(eq=False)
class Tool:
    """One method at one path template."""

    name: str
    method: str
    template: str
    query_names: tuple[str, ...] = ()
    statuses: tuple[int, ...] = ()
    ordinals: tuple[int, ...] = ()
    """Its records, in timeline order."""
    writes: bool = False
    """False for safe methods, and for a POST that the capture shows only reading."""
    intent: Intent = Intent.READ
    suffix: str = ""
    """What follows the template in every path, such as `.json`."""
    procedure: str = ""
    """Its name in GraphQL or JSON-RPC."""
    endpoint: str = ""
    """The path that its procedure is sent to."""
    bracketed: bool = False
    """Its keys are sent in brackets, as `/Books(7)` for `/Books/7`."""
    signs_in: bool = False
    joint: str = ""
    """What is sent in place of the slash before its last segment: a dot, or a parameter such as `?action=`."""
    path_template: str = derived(lambda self: self.spelled(self.template))

    def spelled(self, path: str) -> str:
        """One of its paths, as a client sends it."""
        if not self.joint:
            return path + self.suffix
        head, _, verb = path.rpartition("/")
        return f"{head}.{verb}{self.suffix}" if self.joint == "." else f"{head or '/'}{self.suffix}{self.joint}{verb}"

    @property
    def segments(self) -> tuple[str, ...]:
        return paths.split(self.template)

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(segment[1:-1] for segment in self.segments if paths.is_parameter(segment))


@frozen
class Call:
    """A call of a tool, recorded or served."""

    tool: Tool
    values: tuple[str, ...] = ()
    """The path parameters, as spelled in the path."""
    query: tuple[tuple[str, str], ...] = ()
    body: Json = ABSENT
    headers: Mapping[str, str] = Factory(dict)
    """Of the request, by lower-case name."""
    selection: Selection = None
    """What a procedure's caller asks for of its result."""

    @property
    def path(self) -> str:
        return paths.fill(self.tool.template, self.values)

    @property
    def spelled_path(self) -> str:
        """As the recorded client would send it."""
        return self.tool.spelled(self.path.rstrip("/") + "/" * self.tool.template.endswith("/"))


@define
class Answer:
    """What the application would answer, and where that comes from."""

    status: int
    content_type: str
    body: Any
    """A JSON value, or text. None when `kind` is `none`."""
    state: Object
    """Its provenance. `source` is `state`, `recording`, `inferred` (a learned refusal) or `refusal` (a 501)."""
    record_ordinal: int | None = None
    """The record whose status and envelope it has."""
    exact_match: bool = True
    kind: str = "json"
    """`json`, `text`, `binary` (base64 text), `none`, or `missing` when the capture did not keep the body."""
    headers: tuple[tuple[str, str], ...] = ()
    """Headers that carry data, such as counts, links and `location`, by lower-case name."""
    prefix: str = ""
    """An anti-hijacking prefix to restore over HTTP."""
    listed: tuple[Key, ...] = field(default=(), repr=False, eq=False)
    """The entities of a list that the state answered, in order."""

    @property
    def assumed(self) -> tuple[str, ...]:
        """JSON pointers to the values of the body that are plausible, not known. `*` stands for any array index."""
        return tuple(self.state.get("assumed", ()))

    @property
    def doubt(self) -> str | None:
        """Why a client that reads no labels must not be given this answer, if so."""
        if self.state["source"] != "recording":
            return None
        if not self.exact_match:
            return "the capture holds no recording of exactly this call"
        if self.state.get("stale"):
            return "this call is answered from a recording, which a write has since made stale"
        return "the capture did not keep the body of this response" if self.kind == "missing" else None

    def to_json(self) -> Object:
        written = {"status": self.status, "content_type": self.content_type, "body": self.body}
        if self.kind in {"binary", "missing"}:
            written["body_kind"] = self.kind
        if self.headers:
            written["headers"] = dict(self.headers)
        written["replay"] = {"record_ordinal": self.record_ordinal, "exact_match": self.exact_match}
        written["state"] = self.state
        return written
