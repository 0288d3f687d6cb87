"""From what a person typed to a tool."""

from collections.abc import Collection
from difflib import get_close_matches

from rea_sim.engine.router import Router
from rea_sim.errors import ReaSimError
from rea_sim.model.model import Model
from rea_sim.model.tools import Tool
from rea_sim.values.json import show


def tool_named(model: Model, name: str) -> Tool:
    """By its name, or by a call such as `PATCH /api/books/7`."""
    if name in model.tools:
        return model.tools[name]
    method, _, target = name.partition(" ")
    if target and (found := Router(model.tools).match(method.upper(), target.strip().partition("?")[0])):
        return found[0]
    raise unknown_tool(name, model.tools)


def unknown_tool(name: str, known: Collection[str]) -> ReaSimError:
    typed = name[:64].lower()
    close = get_close_matches(typed, known, n=3) or [other for other in sorted(known) if typed in other][:3]
    advice = f"did you mean {' or '.join(close)}?" if close else "`rea-sim state --json` lists them under `tools`"
    return ReaSimError(f"there is no tool {show(name)}; {advice}")
