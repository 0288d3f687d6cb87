"""Pickles of release 0.1.0 name this, before they reach `pickling.restored`."""

from rea_sim.episodes.branch import Branch

__all__ = ["Branch"]
