"""The catalog: each offered tool's description, input schema and hints, within one budget.

Schemas keep to what the strictest clients take: one type for each value, `items` on every array, `properties` on
every object, a description on every argument, and no empty `required` or `enum`.
"""

from typing import Final

from attrs import frozen

from rea_sim.episodes.arguments import Signature
from rea_sim.episodes.contracts import body_schema, fixed_query_schema, sentences
from rea_sim.episodes.descriptions import describe, names, quoted, sample
from rea_sim.episodes.offer import Offer
from rea_sim.episodes.schemas import object_schema, schema_of_kind, schema_of_values
from rea_sim.errors import Refused
from rea_sim.model.contract import Contract, contract
from rea_sim.model.headers import AS_PARAMETER
from rea_sim.model.operations import Operation
from rea_sim.model.tools import SAFE_METHODS, Tool
from rea_sim.values import paths
from rea_sim.values.json import Json, Object, clone, dumps, kind

CATALOG_BUDGET: Final = 2 * 1024 * 1024
"""The bytes of all definitions together, as `tools/list` sends them."""

_EXAMPLE_BYTES: Final = 120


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
    description = describe(tool, records, model.evidence_id) + (f". {' '.join(sentences(terms))}" if terms else "")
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
        properties[name] = {"description": f"The argument {quoted(name)}.{_examples(values)}", **typed, **schema}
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
    tool = signature.tool
    recorded = [paths.values_in(tool.template, record.path) for record in records if record.succeeded][:50]
    return {
        argument: {
            "type": "string",
            "description": f"Path parameter {quoted(name)}." + _examples([values[index] for values in recorded]),
        }
        for index, (argument, name) in enumerate(zip(signature.path, tool.parameters, strict=True))
    }


def _query_argument(signature: Signature, name: str) -> Object:
    repeats = " An array sends it once for each element." if name in signature.repeated else ""
    examples = _examples(list(signature.recorded[name]))
    place = "Request header" if name.startswith(AS_PARAMETER) else "Query parameter"
    return {"type": "string", "description": f"{place} {quoted(name.removeprefix(AS_PARAMETER))}.{examples}{repeats}"}


def _examples(values: list[Json]) -> str:
    shown = dict.fromkeys(quoted(value, _EXAMPLE_BYTES) for value in values)
    return f" Recorded with {sample(shown, _EXAMPLE_BYTES)}." if values else ""


def _recorded_body(records: list[Operation]) -> Object | None:
    """The body of a tool that no plan describes."""
    sent = [record.request for record in records if record.request.kind != "none"]
    values = [body.value for body in sent if body.kind == "json" and body.value is not None]
    if not values:
        return {"type": "string", "description": "The request body, as text."} if sent else None
    members = dict.fromkeys(name for value in values if kind(value) == "object" for name in value)
    seen = f" Recorded with the members {names(members)}." if members else ""
    return {**schema_of_kind(kind(values[0]), values[0]), "description": f"The JSON request body.{seen}"}
