"""Lists as queries: what a call asks for, and what that selects from a state."""
