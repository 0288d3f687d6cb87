"""Looking into what was learned from a capture. Everything here reads the model and the log, and decides nothing."""

from rea_sim.inspect.overview import overview

__all__ = ["overview"]
