"""Where users find the reader of journals."""

from rea_sim.episodes.journal import JournalError, read_journal

__all__ = ["JournalError", "read_journal"]
