"""Filters written as comparisons, such as `(size > 3 && name = 'Oak')` or `size gt 3 and name eq 'Oak'`."""

import re

_SIGNS = {"=": "eq", "==": "eq", "!=": "ne", ">": "gt", ">=": "gte", "<": "lt", "<=": "lte", "~": "contains"}
_COMPARISON = re.compile(
    r"""\s*(?P<field>[A-Za-z_][\w.]*)
    (?:\s*(?P<sign>[=!<>]=|[=<>~])\s*|\s+(?P<word>eq|ne|gt|ge|lt|le)\s+)
    (?:'(?P<single>[^'\\%]*)'|"(?P<double>[^"\\%]*)"|(?P<bare>true|false|-?[0-9]+(?:\.[0-9]+)?))
    \s*(?:$|(?:&&|and\b|AND\b)(?=\s*\w))""",
    re.VERBOSE,
)


def comparisons(text: str) -> list[tuple[str, str, str]]:
    """Each field, operator word and value of a conjunction. Empty for any other text, which is then not understood."""
    if text[:1] + text[-1:] == "()":
        text = text[1:-1]
    found, position = [], 0
    while match := _COMPARISON.match(text, position):
        value = next(part for part in match.group("single", "double", "bare") if part is not None)
        found.append((match["field"], match["word"] or _SIGNS[match["sign"]], value))
        position = match.end()
    return found if position == len(text) else []
