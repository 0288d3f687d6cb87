"""The gate: a replay of the timeline that checks every plan against the capture's own reads."""
