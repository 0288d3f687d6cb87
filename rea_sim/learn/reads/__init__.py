"""The read side: types, the initial state, and the views that answer reads from it."""
