"""Questions: what a capture leaves open, and the calls that would settle it."""
