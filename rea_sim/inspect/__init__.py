"""Looking into what was learned from a capture. Everything here reads the model and the log, and decides nothing.

Each name is imported when it is first used, so that a command pays only for what it prints.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from rea_sim.inspect.explanation import explain
    from rea_sim.inspect.learned import overview
    from rea_sim.inspect.page import report
    from rea_sim.inspect.snapshot import summary
    from rea_sim.inspect.steps import Replay, Step, replay, replay_journal

__all__ = ["Replay", "Step", "explain", "overview", "replay", "replay_journal", "report", "summary"]

_HOMES = {"explain": "explanation", "overview": "learned", "report": "page", "summary": "snapshot"}


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'steps')}"), name)
