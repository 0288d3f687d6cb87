"""Tasks as data, and their grader."""
