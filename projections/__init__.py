"""Folds of the log. A projection takes one event at a time and never decides, fails or reads a clock."""
