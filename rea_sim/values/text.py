"""Captured text on its way to a person."""


def printable(text: str) -> str:
    """The text on one line, with every control character spelled out so that no terminal obeys it."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
