"""Generating tasks from a model, by trying its tools in episodes."""
