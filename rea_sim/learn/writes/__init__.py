"""The write side: what each call did, and the plans that explain it."""
