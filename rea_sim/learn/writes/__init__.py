"""The plans that explain what writes did."""
