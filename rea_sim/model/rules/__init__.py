"""The expression language. A rule gives one value: of a field, of a member of an answer, or of a header."""
