"""The typed events of the log."""
