"""Dialects: how each protocol spells operations. Only they know what a method means."""
