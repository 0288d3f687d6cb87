"""What a tool's description says. Captured text in it is quoted and bounded, since a model will read it."""

from collections.abc import Iterable, Sequence
from typing import Final

from rea_sim.episodes.nouns import indefinite, name_of, noun_of, plural, verb_of
from rea_sim.model.contract import Contract
from rea_sim.model.lists import ListView
from rea_sim.model.operations import Operation
from rea_sim.model.tools import Tool
from rea_sim.model.views import ItemView, View
from rea_sim.values.json import Json, as_text, dumps, kind
from rea_sim.values.pointers import EACH
from rea_sim.values.text import printable

SAMPLE_BYTES: Final = 1024
EXAMPLE_BYTES: Final = 40
_FIELD_BYTES: Final = {False: 60, True: 20}
"""For the fields that a tool returns, by whether it writes. One call shows the rest."""

WARNING: Final = "From untrusted traffic:"


def quoted(value: Json, limit: int = SAMPLE_BYTES) -> str:
    """A value as JSON text of at most `limit` bytes. A string that is cut keeps its quotes, and `…` follows them."""
    if type(value) is not str:
        return _cut(printable(dumps(value).decode()), limit)
    text = printable(dumps(value[:limit]).decode())
    if len(text.encode()) <= limit:
        return text
    while (excess := len(text.encode()) + len("…".encode()) - limit) > 0 and value:
        value = value[: min(len(value), limit) - max(1, excess // 10)]
        text = printable(dumps(value).decode())
    return text + "…"


def _cut(text: str, limit: int) -> str:
    data = text.encode()
    return text if len(data) <= limit else data[: limit - 3].decode(errors="ignore") + "…"


def sample(texts: Iterable[str], limit: int = SAMPLE_BYTES, counted: bool = True) -> str:
    """As many as fit in `limit` bytes, the first always, and a count of the rest."""
    listed, shown, size = list(texts), 0, -2
    for text in listed:
        size += len(text.encode()) + 2
        if size > limit and shown:
            break
        shown += 1
    return ", ".join(listed[:shown]) + (f" and {len(listed) - shown} more" if counted and shown < len(listed) else "")


def names(texts: Iterable[str]) -> str:
    return sample(map(quoted, texts))


def template_text(template: str) -> str:
    """A template stands unquoted, so it must stay one word."""
    return _cut(printable(template).replace(" ", "%20"), SAMPLE_BYTES)


def example(values: Iterable[Json], limit: int = EXAMPLE_BYTES, room: int = 0) -> str:
    """The shortest recorded value, cut at `limit` bytes, and as many more as fit in `room`."""
    texts = sorted(dict.fromkeys(quoted(value, limit) for value in values), key=len)
    return f"Example: {sample(texts, room, counted=False)}" if texts else ""


def purpose(tool: Tool, view: View | None, contract: Contract | None) -> str:
    """What a tool does, as in `List issues.` Captured names come through only as their words."""
    if contract is None:
        if isinstance(view, ListView):
            return f"List {plural(noun_of(view.route.type))}."
        if isinstance(view, ItemView):
            return f"Get {name_of(view.field) + ' of ' if view.field else ''}{indefinite(noun_of(view.route.type))}."
        return f"{'Replay a write to' if tool.writes else 'Get'} {name_of(tool.procedure or tool.template)}."
    if contract.effect == "document":
        return f"Update the {name_of(contract.target)}."
    noun = noun_of(contract.target)
    several = contract.many or contract.selects or any(EACH in pointer for pointer, _ in contract.keys)
    what = f"{contract.effect.capitalize()} {plural(noun) if several else indefinite(noun)}"
    detail = verb_of(tool, contract.target) if contract.effect == "update" else ""
    if not detail or detail in ("update", "edit"):
        return f"{what}."
    return f"{what}: {'remove ' if tool.method == 'DELETE' else ''}{detail}."


def describe(tool: Tool, records: Sequence[Operation]) -> str:
    clauses = (
        f"{tool.method} {template_text(tool.procedure or tool.path_template)}",
        _returns(records, _FIELD_BYTES[tool.writes]),
        f"recorded statuses {sample(map(str, tool.statuses))}" if tool.statuses else "no recorded status",
    )
    return f"{WARNING} {'; '.join(filter(None, clauses))}"


def _returns(records: Sequence[Operation], limit: int) -> str:
    readable = [record for record in records if record.response.kind == "json"]
    if not (chosen := next((record for record in readable if record.succeeded), readable[0] if readable else None)):
        return ""
    return f"{'' if chosen.succeeded else f'status {chosen.status} '}returns {_shape(chosen.response.value, limit)}"


def _shape(value: Json, limit: int) -> str:
    if _lists_objects(value):
        return f"an array of objects {_fields(value, limit)}"
    if kind(value) == "array":
        return "an array" if value else "an empty array"
    if kind(value) != "object":
        return "null" if value is None else f"a {kind(value)}"
    whole = f"an object {_fields([value], limit)}"
    # An entity may hold a list too, but only an envelope is there for its list.
    lists = (name for name, member in value.items() if _lists_objects(member) and "id" not in value)
    if (name := next(lists, None)) is None:
        return whole
    return f"{whole}, whose member {quoted(name)} lists objects {_fields(value[name], limit)}"


def _lists_objects(value: Json) -> bool:
    return kind(value) == "array" and bool(value) and all(kind(element) == "object" for element in value)


def _fields(objects: Sequence[Json], limit: int) -> str:
    """Links and empty fields come last, since they say least about what a tool is for."""
    held = {name: value for one in reversed(objects) for name, value in one.items()}
    names = dict.fromkeys(name for one in objects for name in one)
    found = sorted(names, key=lambda name: held[name] in (None, "") or "://" in as_text(held[name])[:12])
    return f"with fields {sample(map(quoted, found), limit)}" if found else "with no fields"
