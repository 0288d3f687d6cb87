"""Frozen descriptions of an application, and their pure behaviour."""
