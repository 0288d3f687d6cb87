"""The search for rules that explain recorded values."""
