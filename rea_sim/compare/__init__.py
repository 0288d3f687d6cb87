"""Measuring a simulator against what the real application answered."""
