"""Which tool each handler is for, and the plans as the handlers leave them."""

from collections.abc import Iterable, Iterator

from attrs import evolve

from rea_sim.engine.handling.parts import with_handler
from rea_sim.engine.router import Router
from rea_sim.errors import ReaSimError
from rea_sim.events.handlers import ToolSupplied
from rea_sim.events.learned import PlanBuilt
from rea_sim.learn.writes.planner import ModelEvent
from rea_sim.model.handlers import Handler, HandlerFile, Handlers, Kind, Mark
from rea_sim.model.model import Model
from rea_sim.model.tools import SAFE_METHODS, Tool
from rea_sim.values import paths
from rea_sim.values.json import show


def bound(model: Model, file: HandlerFile) -> Model:
    """The model with a file's handlers, and with the tools that they add."""
    tools, handlers = dict(model.tools), []
    for name, mark in file.marks():
        tool = _tool(tools, mark.route) or _new_tool(tools, file, name, mark)
        tools[tool.name] = tool
        handlers.append(Handler(file, name, mark.kind, tool.name, mark.field))
        _check(handlers, tool)
    return evolve(model, tools=tools, handlers=Handlers(tuple(handlers)))


def _tool(tools: dict[str, Tool], route: str) -> Tool | None:
    method, _, path = route.partition(" ")
    if not path:
        return tools.get(route) or next((tool for tool in tools.values() if tool.procedure == route), None)
    found = Router(tools).match(method.upper(), path.strip())
    # A handler for `/books/new` is not one for `/books/{id}`.
    return found[0] if found and all(map(paths.is_parameter, found[1])) else None


def _new_tool(tools: dict[str, Tool], file: HandlerFile, name: str, mark: Mark) -> Tool:
    method, _, path = mark.route.partition(" ")
    if mark.kind is not Kind.TOOL or not (method.isalpha() and path.startswith("/")):
        fault = f"`{name}` in {file.name} is for {show(mark.route)}, which is no tool of this capture"
        raise ReaSimError(f"{fault}; give a name, or a method and a path, as `rea-sim state` lists them")
    if name in tools:
        raise ReaSimError(f"`{name}` in {file.name} would name a new tool, and a tool has that name; rename it")
    method, (template, _, query) = method.upper(), path.partition("?")
    return Tool(name, method, template, tuple(filter(None, query.split("&"))), writes=method not in SAFE_METHODS)


def _check(handlers: list[Handler], tool: Tool) -> None:
    last = handlers[-1]
    if last.kind in (Kind.FIELD, Kind.AFTER) and not tool.writes:
        raise ReaSimError(f"{last} is for the read {tool.name}, which changes nothing; make it a `tool` handler")
    for other in (each for each in handlers[:-1] if each.tool == tool.name):
        if Kind.TOOL in (kinds := (other.kind, last.kind)) and Kind.GUARD not in kinds:
            raise ReaSimError(f"{last} and `{other.name}` are both for {tool.name}, and one is all of it; merge them")


def supplied(model: Model, planned: Iterable[ModelEvent]) -> Iterator[ModelEvent | ToolSupplied]:
    handlers = model.handlers
    whole = [each.tool for each in handlers.all if each.kind is Kind.TOOL]
    yield from (ToolSupplied(name) for name in whole if model.tools[name].writes and model.tools[name].ordinals)
    for event in (event for event in planned if event.tool not in whole):
        if isinstance(event, PlanBuilt):
            for handler in handlers.of(event.tool):
                event = evolve(event, plan=with_handler(event.plan, handler, model))
        yield event
