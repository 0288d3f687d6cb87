"""The descriptions of tools: the user's own, or else those of an OpenAPI document."""

from collections.abc import Mapping
from difflib import get_close_matches

from rea_sim.errors import ReaSimError
from rea_sim.model.declarations import by_tool
from rea_sim.model.options import Options
from rea_sim.model.tools import Tool
from rea_sim.values.json import show


def descriptions_of(tools: Mapping[str, Tool], options: Options) -> dict[str, str]:
    """By tool name. The user names each tool by that, or by its method and template."""
    given, declared = options.descriptions, by_tool(options.declarations, tools.values())
    known = {key: name for name, tool in tools.items() for key in (name, f"{tool.method} {tool.path_template}")}
    for key in (key for key in given if key not in known):
        close = get_close_matches(key[:200], known, n=1)
        advice = f"did you mean {show(close[0])}?" if close else "remove it, and see `rea-sim state` for the tools"
        raise ReaSimError(f"rea-sim.toml describes {show(key)}, which is no tool; {advice}")
    found = {name: each.description for name, each in declared.items() if each.description}
    return found | {known[key]: text for key, text in given.items()}
