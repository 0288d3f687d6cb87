"""Finding secrets, and replacing each with a stand-in wherever it occurs."""

from rea_sim.capture.secrets.scrubbing import Secrets

__all__ = ["Secrets"]
