"""What the gate made of each handler, and a starting file for a new one."""

from collections.abc import Iterator
from pprint import pformat
from textwrap import indent

from rea_sim.events.findings import STATUS
from rea_sim.events.handlers import HandlerChecked
from rea_sim.events.log import Log
from rea_sim.inspect.blocks import Block, Table, Text
from rea_sim.inspect.differences import sides
from rea_sim.inspect.names import counted, cut, plain, records
from rea_sim.model.handlers import Handler
from rea_sim.model.model import Model
from rea_sim.model.operations import Operation
from rea_sim.model.plans import EntityPlan, Plan
from rea_sim.model.rules.unknowns import Assumed
from rea_sim.model.tools import Tool
from rea_sim.projections.handlers import Standing
from rea_sim.projections.model import standings_of
from rea_sim.values.json import Json, Object
from rea_sim.values.pointers import spell
from rea_sim.values.text import printable

_MOST_DIFFERENCES = 5
_MOST_EXAMPLES = 3
_LONGEST_EXAMPLE = 1500


def handler_blocks(log: Log, tool: str | None = None) -> Iterator[Block]:
    """Of one tool, or of all."""
    found = {handler: standing for handler, standing in standings_of(log).items() if tool in (None, handler.tool)}
    yield Table([_row(handler, standing) for handler, standing in found.items()])
    for handler, standing in found.items():
        if check := standing.contradiction:
            yield Text(f"What record {check.ordinal} holds against {handler.name}:", "", 1)
            yield from _contradiction(check)


def _row(handler: Handler, standing: Standing) -> tuple[Text | str, ...]:
    return Text(handler.name, "strong"), f"{handler.kind} {handler.field}".strip(), handler.tool, _standing(standing)


def _standing(standing: Standing) -> Text:
    if standing.contradiction:
        return Text(f"withheld: record {standing.contradiction.ordinal} contradicts it", "bad")
    if standing.confirmed_by:
        return Text(f"confirmed by {records(standing.confirmed_by, 4)}", "good")
    return Text("unchecked: no record shows whether it is right", "warn")


def _contradiction(check: HandlerChecked) -> Iterator[Block]:
    if check.failure:
        yield Text(plain(check.failure), "", 2)
    rows = [
        ("the status" if pointer == STATUS else plain(spell(pointer)) or "the body", *sides(expected, recorded))
        for pointer, expected, recorded in check.differences[:_MOST_DIFFERENCES]
    ]
    yield Table([(place, f"expected {ours}", f"recorded {theirs}") for place, ours, theirs in rows], 2)


def handler_document(handler: Handler, standing: Standing) -> Object:
    return {
        "name": handler.name,
        "kind": handler.kind.value,
        "tool": handler.tool,
        "field": handler.field or None,
        "served": standing.contradiction is None,
        "contradicted_by": standing.contradiction and standing.contradiction.ordinal,
        "checked_record_ordinals": standing.confirmed_by,
    }


def starting_file(tool: Tool, plan: Plan | None, model: Model) -> str:
    """Python that loads as it is. Captured text stands only in comments and in string literals."""
    route = repr(tool.name if tool.procedure else f"{tool.method} {tool.path_template}")
    unknown = _unknown_fields(plan)
    if unknown:
        imports = "from rea_sim import Refused\nfrom rea_sim.handlers import Call, Entity, field"
        functions = [_FIELD.format(route=route, field=repr(name), n=n) for n, name in enumerate(unknown, 1)]
    else:
        imports, functions = "from rea_sim.handlers import Call, Reply, tool", [_TOOL.format(route=route)]
    notes = [
        f"Handlers for {tool.name}. Check them with: rea-sim explain CAPTURE {tool.name} --handlers THIS_FILE",
        f"The collections are {', '.join(model.types) or 'none'}.",
        *_examples(tool, model),
    ]
    comments = indent("\n".join(printable(line) for note in notes for line in note.split("\n")), "# ", lambda _: True)
    return "\n\n\n".join([f"{comments}\n\n{imports}".replace(" \n", "\n"), *functions]) + "\n"


_FIELD = """\
@field({route}, {field})
def formula_{n}(call: Call, entity: Entity) -> object:
    # Use entity[NAME], call.before, call.body, call.now() and call.token().
    raise Refused("this formula is not written yet")"""

_TOOL = """\
@tool({route})
def answer(call: Call) -> Reply | None:
    # Read with call.values, call.query, call.body, call.find(PATH) and call.all(COLLECTION).
    # Write with call.create, call.update and call.delete. Return a status and a body; None declines the call.
    return None"""


def _unknown_fields(plan: Plan | None) -> list[str]:
    assignments = plan.assignments if isinstance(plan, EntityPlan) else ()
    return [each.field for each in assignments if any(isinstance(rule, Assumed) for rule in each.rules())]


def _examples(tool: Tool, model: Model) -> Iterator[str]:
    """Some calls of each status."""
    by_status: dict[int, list[Operation]] = {}
    for ordinal in tool.ordinals:
        by_status.setdefault(model.records[ordinal].status, []).append(model.records[ordinal])
    yield f"\nThe capture holds {counted(len(tool.ordinals), 'call')}."
    for record in (record for same in by_status.values() for record in same[:_MOST_EXAMPLES]):
        query = "?" + "&".join(f"{name}={value}" for name, value in record.query) if record.query else ""
        yield f"\nRecord {record.ordinal}: {record.method} {cut(record.path + query, 300)}"
        for label, body in ("sent", record.request), (f"answered {record.status}", record.response):
            if body.kind != "none" or body is record.response:
                yield f"  {label}: {_literal(body.value if body.kind == 'json' else body.text or None)}"


def _literal(value: Json) -> str:
    text = pformat(value, width=110, sort_dicts=False)
    return (text if len(text) <= _LONGEST_EXAMPLE else text[:_LONGEST_EXAMPLE] + "…").replace("\n", "\n    ")
