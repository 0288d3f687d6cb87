"""rea-sim."""
