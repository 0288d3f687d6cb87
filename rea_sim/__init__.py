"""Turn one HAR capture of a web application into a stateful, deterministic, resettable simulator.

Start with `rea_sim.load(path)`. Each name is imported when it is first used, so that importing the package is free.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rea_sim.episodes.catalog import ToolDefinition
    from rea_sim.episodes.diff import Change, Diff, DocumentChange
    from rea_sim.episodes.environment import Environment, Episode, load
    from rea_sim.episodes.trace import TracedCall
    from rea_sim.errors import CaptureError, ReaSimError, Refused, StateError, TaskError
    from rea_sim.model.tools import Answer
    from rea_sim.tasks.reward import Reward
    from rea_sim.tasks.task import Task, load_tasks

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
    "Reward",
    "StateError",
    "Task",
    "TaskError",
    "ToolDefinition",
    "TracedCall",
    "load",
    "load_tasks",
]

_HOMES = {
    "errors": ("CaptureError", "ReaSimError", "Refused", "StateError", "TaskError"),
    "model.tools": ("Answer",),
    "episodes.catalog": ("ToolDefinition",),
    "episodes.diff": ("Change", "Diff", "DocumentChange"),
    "episodes.environment": ("Environment", "Episode", "load"),
    "episodes.trace": ("TracedCall",),
    "tasks.reward": ("Reward",),
    "tasks.task": ("Task", "load_tasks"),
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
