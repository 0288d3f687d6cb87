"""Tool names: readable, stable, unique, and short enough for every client."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import product, takewhile

from rea_sim.learn.structure.templates import _named
from rea_sim.values import paths, words

MAX_LENGTH = 48


def base_depth(templates: Sequence[str]) -> int:
    """How many leading segments all the templates share without naming anything."""
    split = [paths.split(template) for template in templates if paths.split(template)]
    depth = 0
    while split and all(len(s) > depth + 1 and s[depth] == split[0][depth] for s in split):
        if any(paths.is_parameter(s[depth + 1]) for s in split):
            break
        depth += 1
    return depth


def root_of(segments: Sequence[str], depth: int) -> tuple[str, ...]:
    """The API's base and version, and one more segment."""
    marked = [index + 1 for index, segment in enumerate(segments[:5]) if words.is_base(segment)]
    return tuple(segments[: max([depth, *marked]) + 1])


def names_of(
    routes: Sequence[tuple[str, str]], given: Mapping[str, str], endpoints: Mapping[tuple[str, str], str]
) -> dict[tuple[str, str], str]:
    """A name for each method and template. `endpoints` has the path of each route that stands for a procedure."""
    depth = base_depth([endpoints.get(route, route[1]) for route in routes])
    chosen = {
        (key.partition(" ")[0].upper(), paths.pattern(key.partition(" ")[2])): name for key, name in given.items()
    }
    fixed = {route: chosen[key] for route in routes if (key := (route[0], paths.pattern(route[1]))) in chosen}
    names = {route: _name(*route, depth, False) for route in routes}
    names |= {route: _procedure_name(route[1], endpoint) for route, endpoint in endpoints.items()} | fixed
    for route in _unusable(names, fixed):
        names[route] = _name(*route, 0, True) if len(names[route]) <= MAX_LENGTH else names[route]
    for route in _unusable(names, fixed):
        names[route] = _hashed(names[route], route)
    return names


def templates_named(name: str, routes: Sequence[tuple[str, str]]) -> Iterator[tuple[tuple[str, str], str]]:
    """Each method and recorded path that a name could have been made for, with the template that it would spell."""
    said, tried = set(name.split("_")), set()
    columns = zip(*(paths.split(path) for _, path in routes), strict=False)
    shared = sum(1 for _ in takewhile(lambda column: len(set(column)) == 1, columns))
    for (method, path), depth in product(routes, range(shared + 1)):
        shape = tuple(
            segment if index < depth or words.is_base(segment) or _is_said(segment, said) else "{}"
            for index, segment in enumerate(paths.split(path))
        )
        if method.lower() in said and (method, shape, depth) not in tried:
            tried.add((method, shape, depth))
            route = method, _named(shape)
            spellings = _name(*route, depth, False), _name(*route, 0, True)
            if name in (*spellings, *(_hashed(spelling, route) for spelling in spellings)):
                yield (method, path), route[1]


def _is_said(segment: str, said: set[str]) -> bool:
    return segment in said or said.issuperset(words.words(paths.decoded(segment)))


def _unusable(names: Mapping[tuple[str, str], str], fixed: Mapping[tuple[str, str], str]) -> list[tuple[str, str]]:
    uses = Counter(names.values())
    return [r for r, name in names.items() if r not in fixed and (uses[name] > 1 or len(name) > MAX_LENGTH)]


def _name(method: str, template: str, depth: int, explicit: bool) -> str:
    segments = paths.split(template)[depth:]
    parts = list(words.words(method.lower())) or ["call"]
    for index, segment in enumerate(segments):
        if paths.is_parameter(segment):
            parts += ["by", *words.words(segment)] if explicit or index == len(segments) - 1 else []
        elif not words.is_base(segment) or (explicit and segment != "api"):
            parts += (
                [segment]
                if segment.isalnum() and segment.isascii() and segment.islower()
                else words.words(paths.decoded(segment))
            )
    name = "_".join(parts if len(parts) > 1 else [*parts, "root"])
    return name if name[0].isalpha() else f"call_{name}"


def _procedure_name(path: str, endpoint: str) -> str:
    """Its own name. Where an endpoint serves one procedure, the endpoint's last segments say more."""
    own = path.removeprefix(endpoint + "/")
    name = "_".join(words.words(paths.decoded(own)) if own != "call" else words.words(endpoint)[-4:])
    return name if name[:1].isalpha() else f"call_{name}"


def _hashed(name: str, route: tuple[str, str]) -> str:
    digest = hashlib.sha256(" ".join(route).encode("utf-8", "replace")).hexdigest()[:6]
    return f"{name[: MAX_LENGTH - 7].rstrip('_')}_{digest}"
