"""JSON values, pointers, paths, clocks and shared vocabulary. Each has one owner here."""
