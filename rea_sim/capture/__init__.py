"""HAR in, recorded events out."""

from rea_sim.capture.reader import read_capture

__all__ = ["read_capture"]
