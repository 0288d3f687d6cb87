"""Pickles of release 0.1.0 name this function, which tells their reader what to do."""

from rea_sim.episodes.pickling import restored

__all__ = ["restored"]
