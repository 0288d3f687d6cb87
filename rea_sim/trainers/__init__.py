"""Adapters for training and evaluation frameworks. Each needs an optional extra."""
