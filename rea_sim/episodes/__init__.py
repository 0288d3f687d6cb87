"""Environments and their episodes: the catalog, the log of each episode, and the journal that keeps them."""
