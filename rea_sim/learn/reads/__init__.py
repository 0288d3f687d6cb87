"""The views that answer reads from the state."""
