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
    answer = answer_request(branch, call.tool.method, call.path + call.tool.suffix, call.query, call.body, {}, False)
    if answer.state["source"] == "refusal":
        raise Refused(answer.body["detail"], answer.state["code"])
    return answer


def _former_call(model: Model, name: str, arguments: Mapping[str, Json]) -> Call | None:
    from rea_sim.learn.structure.names import templates_named

    routes: dict[tuple[str, str], list[Operation]] = {}
    for record in model.records.values():
        for method in ("GET", "POST") if record.procedure else ("POST" if record.tunnelled else record.method,):
            routes.setdefault((method, record.endpoint or record.path), []).append(record)
    suffixes = {ordinal: tool.suffix for tool in model.tools.values() for ordinal in tool.ordinals}
    refusal = None
    for (method, path), template in templates_named(name, list(routes)):
        records = routes[method, path]
        names = tuple(dict.fromkeys(n for record in model.records.values() for n, _ in record.query))
        if records[0].procedure and method == "GET":
            names, records = ("query", "variables", "operationName", "extensions"), []
        tool = Tool(name, method, template, (*names, "_method"), suffix=suffixes[routes[method, path][0].ordinal])
        try:
            return Signature(tool, records).bind(arguments)
        except Refused as refused:
            refusal = refusal or refused
    if refusal:
        raise refusal
    return None
