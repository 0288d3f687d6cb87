"""The one renderer and the one write decider, shared by the gate and the server."""
