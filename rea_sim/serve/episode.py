"""Pickles of release 0.1.0 name this, before they reach `pickling.restored`."""

from rea_sim.episodes.environment import Episode

__all__ = ["Episode"]
