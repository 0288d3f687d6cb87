"""URL paths and templates, and the spellings under which two paths are one."""

import re
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import unquote

Pairs = tuple[tuple[str, str], ...]

_BRACKETED = re.compile(r"(?<=\w)(?:\(|%28)(?:(?:'|%27)([^/]+?)(?:'|%27)|([0-9a-fA-F-]+))(?:\)|%29)(?=/|$)")


def split(path: str) -> tuple[str, ...]:
    """The segments of a path. A trailing slash makes none."""
    trimmed = path.strip("/")
    return tuple(trimmed.split("/")) if trimmed else ()


def join(segments: Sequence[str]) -> str:
    return "/" + "/".join(segments)


def unbracketed(path: str) -> str:
    """The path with each key as a segment, where OData would write `/Books(7)` or `/Books('dune')`."""
    return _BRACKETED.sub(lambda key: "/" + (key[1] or key[2]), path)


def with_verb(path: str, query: Pairs, joint: str) -> tuple[str, Pairs]:
    """For a joint such as `?action=`: the path with that parameter, and the query without it."""
    name = joint[1:-1]
    if not name or not (verb := dict(query).get(name)):
        return path, query
    return path + joint + as_segment(verb), tuple(pair for pair in query if pair[0] != name)


def unjoined(path: str, joint: str) -> str:
    """The path with its verb as a segment, where the application writes `/books.list` or `/books?action=list`."""
    head, found, verb = path.rpartition(joint) if joint else ("", "", "")
    return f"{head.rstrip('/')}/{verb}" if found and verb[:1].isalpha() and "/" not in verb else path


def with_query(path: str, query: str) -> str:
    return f"{path}{'&' if '?' in path else '?'}{query}" if query else path


def is_parameter(segment: str) -> bool:
    return segment.startswith("{") and segment.endswith("}")


@lru_cache(maxsize=4096)
def parameter_positions(template: str) -> tuple[int, ...]:
    return tuple(index for index, segment in enumerate(split(template)) if is_parameter(segment))


@lru_cache(maxsize=4096)
def pattern(template: str) -> str:
    """The template with its parameters unnamed, for comparing and for filling."""
    literal = (s.replace("{", "{{").replace("}", "}}") if not is_parameter(s) else "{}" for s in split(template))
    return join(list(literal))


def fill(template: str, values: Sequence[str]) -> str:
    return pattern(template).format(*values)


def values_in(template: str, path: str) -> tuple[str, ...]:
    """The segments of `path` that stand where `template` has parameters."""
    positions = parameter_positions(template)
    segments = split(path) if positions else ()
    return tuple(segments[index] for index in positions)


def decoded(segment: str) -> str:
    return unquote(segment) if "%" in segment else segment


def unversioned(template: str) -> str:
    """A template's pattern, whichever version of the API it is in."""
    return re.sub(r"/v[0-9]+(?=/)", "/v", pattern(template))


def as_segment(text: str) -> str:
    """A text as one segment, from which `decoded` gives it back."""
    return text.replace("%", "%25").replace("/", "%2F")


def plainest(path: str) -> str:
    """The path decoded until nothing changes. All spellings of one path share it."""
    while (plainer := decoded(path)) != path:
        path = plainer
    return path


def same_segment(left: str, right: str) -> bool:
    """Equal verbatim, or with either side percent-decoded once."""
    return left == right or not {left, decoded(left)}.isdisjoint((right, decoded(right)))


def same_values(left: Sequence[str], right: Sequence[str]) -> bool:
    return len(left) == len(right) and all(map(same_segment, left, right))


def verbatim_count(left: Sequence[str], right: Sequence[str]) -> int:
    return sum(a == b for a, b in zip(left, right, strict=False))


def relates(left: Sequence[str], right: Sequence[str]) -> bool:
    """Whether one is a segment prefix of the other. A parameter matches any segment."""
    return all(is_parameter(a) or is_parameter(b) or same_segment(a, b) for a, b in zip(left, right, strict=False))


def fits(template: str, path: str) -> bool:
    wanted, given = split(template), split(path)
    return len(wanted) == len(given) and relates(wanted, given)
