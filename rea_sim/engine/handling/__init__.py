"""How a user's handlers run."""
