"""Calls of a tool by a name that it had before the learner drew its route otherwise.

A name spells a method and a template, so it can be read back against the recorded paths. Such a call is a request.
"""

from collections.abc import Mapping

from rea_sim.episodes.arguments import Signature
from rea_sim.episodes.branch import Branch
from rea_sim.episodes.requests import answer_request
from rea_sim.errors import Refused
from rea_sim.model.model import Model
from rea_sim.model.operations import Operation
from rea_sim.model.tools import Answer, Call, Tool
from rea_sim.values.json import Json


def answer_tool(branch: Branch, name: str, arguments: Mapping[str, Json]) -> Answer:
    """Raises Refused."""
    model = branch.offer.model
    if name in model.tools or (call := _former_call(model, name, arguments)) is None:
        return branch.call(name, arguments)
    answer = answer_request(branch, call.tool.method, call.tool.spelled(call.path), call.query, call.body, {}, False)
    if answer.state["source"] == "refusal":
        raise Refused(answer.body["detail"], answer.state["code"])
    return answer


def _former_call(model: Model, name: str, arguments: Mapping[str, Json]) -> Call | None:
    from rea_sim.learn.structure.names import templates_named

    routes: dict[tuple[str, str], list[Operation]] = {}
    tools = {ordinal: tool for tool in model.tools.values() for ordinal in tool.ordinals}
    for record in model.records.values():
        for method in ("GET", "POST") if record.procedure else ("POST" if record.tunnelled else record.method,):
            routes.setdefault((method, record.endpoint or _former_path(tools[record.ordinal], record.path)), []).append(
                record
            )
    verbs = {tool.joint[1:-1] for tool in model.tools.values()} - {""}
    refusal = None
    for (method, path), template in templates_named(name, list(routes)):
        records = routes[method, path]
        names = tuple(dict.fromkeys(n for record in model.records.values() for n, _ in record.query))
        if records[0].procedure and method == "GET":
            names, records = ("query", "variables", "operationName", "extensions"), []
        tool = Tool(
            name, method, template, (*names, *verbs, "_method"), suffix=tools[routes[method, path][0].ordinal].suffix
        )
        try:
            return Signature(tool, records).bind(arguments)
        except Refused as refused:
            refusal = refusal or refused
    if refusal:
        raise refusal
    return None


def _former_path(tool: Tool, path: str) -> str:
    """A verb was once part of the segment before it, or of the query."""
    return tool.spelled(path).partition("?")[0].removesuffix(tool.suffix) if tool.joint else path
