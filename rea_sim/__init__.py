"""Turn one HAR capture of a web application into a stateful, deterministic, resettable simulator.

Start with `rea_sim.load(path)`. Each name is imported when it is first used, so that importing the package is free.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rea_sim.errors import CaptureError, ReaSimError, Refused, StateError
    from rea_sim.model.tools import Answer
    from rea_sim.serve.catalog import ToolDefinition
    from rea_sim.serve.diff import Change, Diff, DocumentChange
    from rea_sim.serve.environment import Environment, load
    from rea_sim.serve.episode import Episode
    from rea_sim.serve.trace import TracedCall

__all__ = [
    "Answer",
    "CaptureError",
    "Change",
    "Diff",
    "DocumentChange",
    "Environment",
    "Episode",
    "ReaSimError",
    "Refused",
    "StateError",
    "ToolDefinition",
    "TracedCall",
    "load",
]

_HOMES = {
    "errors": ("CaptureError", "ReaSimError", "Refused", "StateError"),
    "model.tools": ("Answer",),
    "serve.catalog": ("ToolDefinition",),
    "serve.diff": ("Change", "Diff", "DocumentChange"),
    "serve.environment": ("Environment", "load"),
    "serve.episode": ("Episode",),
    "serve.trace": ("TracedCall",),
}


def __getattr__(name: str) -> object:
    from importlib import import_module

    for home, names in _HOMES.items():
        if name in names:
            found = globals()[name] = getattr(import_module(f"{__name__}.{home}"), name)
            return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
