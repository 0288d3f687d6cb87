"""The catalog: each offered tool's description, input schema and hints, within one budget.

Schemas keep to what the strictest clients take: one type for each value, `items` on every array, `properties` on
every object, a description on every argument, and no empty `required` or `enum`.
"""

import re
from collections.abc import Sequence
from typing import Final

from attrs import frozen

from rea_sim.episodes.arguments import Signature
from rea_sim.episodes.contracts import body_schema, fixed_query_schema, sentences
from rea_sim.episodes.descriptions import describe, example, purpose, quoted
from rea_sim.episodes.offer import Offer
from rea_sim.episodes.schemas import object_schema, schema_of_kind, schema_of_values
from rea_sim.errors import Refused
from rea_sim.model.contract import Contract, contract
from rea_sim.model.headers import AS_PARAMETER
from rea_sim.model.operations import Operation
from rea_sim.model.tools import SAFE_METHODS, Tool
from rea_sim.values import paths
from rea_sim.values.json import Object, clone, dumps, kind

CATALOG_BUDGET: Final = 2 * 1024 * 1024
"""The bytes of all definitions together, as `tools/list` sends them."""

_CHOICE_BYTES: Final = 120
"""A query parameter shows several values, since they may be all that it takes."""
_INTEGER: Final = re.compile(r"0|[1-9][0-9]{0,14}")
"""JavaScript clients would round a longer one."""


@frozen
class ToolDefinition:
    name: str
    description: str
    input_schema: Object
    annotations: dict[str, bool]
    method: str
    path_template: str

    def to_json(self) -> Object:
        """As MCP lists it."""
        return {
            "name": self.name,
            "description": self.description,
            "inputSchema": self.input_schema,
            "annotations": self.annotations,
        }


def catalog(offer: Offer) -> tuple[ToolDefinition, ...]:
    definitions: list[ToolDefinition] = []
    spent = 0
    for tool in offer.offered.values():
        definition = _definition(offer, tool)
        if (spent := spent + len(dumps(definition.to_json())) + 1) > CATALOG_BUDGET:
            raise Refused(
                f"the catalog passes its budget of 2 MiB at tool {len(definitions) + 1:,} of "
                f"{len(offer.offered):,}; trim it with --include or --exclude",
                "resource_constraint",
            )
        definitions.append(definition)
    return tuple(definitions)


def _definition(offer: Offer, tool: Tool) -> ToolDefinition:
    model, signature = offer.model, offer.signature(tool.name)
    records = offer.records(tool)
    plan = None if offer.replay_reason else model.plans.get(tool.name)
    terms = contract(plan) if plan else None
    lead = model.descriptions.get(tool.name) or purpose(tool, model.views.get(tool.name), terms)
    effects = f". {' '.join(sentences(terms))}" if terms else ""
    description = f"{lead} {describe(tool, records)}{effects}"
    # A fixed value in a schema is the model's own, and callers may change what they are given.
    schema = clone(_input_schema(signature, records, terms))
    return ToolDefinition(tool.name, description, schema, _hints(tool), tool.method, tool.path_template)


def _input_schema(signature: Signature, records: list[Operation], terms: Contract | None) -> Object:
    if signature.members is not None:
        return _procedure_schema(signature, records, terms)
    properties, required = _path_arguments(signature, records), list(signature.path)
    for argument, name in signature.query.items():
        if terms and (values := [v for n, v in dict.fromkeys((*terms.query, *terms.optional_query)) if n == name]):
            properties[argument] = fixed_query_schema(name, values, name in dict(terms.query))
        elif not terms or terms.selects:
            properties[argument] = _query_argument(signature, name)
        else:  # Undeclared, a gateway would drop it, and the write would go ahead as if it had not been sent.
            properties[argument] = {"type": "string", "description": "Leave it out: the simulator refuses it."}
    if signature.if_match:
        properties[signature.if_match] = {"type": "string", "description": "The If-Match header: a read's etag."}
    sent = [record.request.value for record in records if record.succeeded]
    if signature.takes_body and (body := body_schema(terms, sent) if terms else _recorded_body(records)):
        properties["body"] = body
        required += ["body"] if terms and not terms.optional else []
    return object_schema(properties, required)


def _procedure_schema(signature: Signature, records: list[Operation], terms: Contract | None) -> Object:
    """A procedure's own arguments are the tool's."""
    sent = [record.request.value for record in records if record.succeeded]
    whole = (body_schema(terms, sent) or {}) if terms else schema_of_values([r.request.value for r in records])
    properties = {}
    for name, schema in whole.get("properties", {}).items():
        values = [body[name] for body in sent if name in body]
        # Strict clients need one type for each argument, so one that takes several is offered as it was sent.
        typed = {} if "type" in schema else schema_of_values(values[:1]) or {"type": "string"}
        properties[name] = {"description": example(values) or "No call sent it.", **typed, **schema}
    required = signature.carrying(dict.fromkeys(whole.get("required", ())))
    return object_schema(signature.carrying(properties), list(required))


def _hints(tool: Tool) -> dict[str, bool]:
    return {
        "readOnlyHint": not tool.writes,
        **({"destructiveHint": True} if tool.method == "DELETE" else {}),
        "idempotentHint": tool.method in (*SAFE_METHODS, "PUT", "DELETE"),
        "openWorldHint": False,
    }


def _path_arguments(signature: Signature, records: list[Operation]) -> Object:
    chosen = [record for record in records if record.succeeded] or records
    recorded = [paths.values_in(signature.tool.template, record.path) for record in chosen]
    return {name: _in_url([values[index] for values in recorded]) for index, name in enumerate(signature.path)}


def _query_argument(signature: Signature, name: str) -> Object:
    schema = _in_url(list(signature.recorded[name]), name not in signature.repeated, _CHOICE_BYTES)
    notes = (
        "A request header." if name.startswith(AS_PARAMETER) else "",
        f"Sent as {quoted(name)}." if name not in signature.query and not name.startswith(AS_PARAMETER) else "",
        "An array sends it once for each element." if name in signature.repeated else "",
        schema["description"] or "No call of this tool sent it.",
    )
    return schema | {"description": " ".join(filter(None, notes))}


def _in_url(recorded: Sequence[str], typed: bool = True, room: int = 0) -> Object:
    """A URL holds only text. It is declared as answers show it, since a model will pass it on as it read it."""
    if typed and recorded and all(map(_INTEGER.fullmatch, recorded)):
        return {"type": "integer", "description": example(map(int, recorded))}
    if typed and recorded and set(recorded) <= {"true", "false"}:
        return {"type": "boolean", "description": example(text == "true" for text in recorded)}
    return {"type": "string", "description": example(recorded, 120, room)}


def _recorded_body(records: list[Operation]) -> Object | None:
    """The body of a tool that no plan describes."""
    sent = [record.request for record in records if record.request.kind != "none"]
    values = [body.value for body in sent if body.kind == "json" and body.value is not None]
    if not values:
        return {"type": "string", "description": "The request body, as text."} if sent else None
    return {**schema_of_kind(kind(values[0]), values[0]), "description": f"The JSON body. {example(values, 400)}"}
