"""Episodes, the tool catalog, and the adapters that put them on a wire."""
