"""Which of a document's operations a capture holds, and the options that they give."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from attrs import evolve

from rea_sim.capture.evidence import evidence_id
from rea_sim.capture.openapi.document import Document, OpenApiError
from rea_sim.events.capture import Capture
from rea_sim.model.declarations import Declaration
from rea_sim.values import paths, words

_Route = tuple[str, str]
_PARAMETER = re.compile(r"\{[^{}\s]+\}")
_LONGEST_NAME = 48


def with_openapi(capture: Capture, path: Path) -> Capture:
    """The user's own corrections win over the document."""
    document, given = Document(path), capture.options
    recorded = {(record.method, paths.split(record.path)) for record in capture.timeline.records()}
    base, routes = _matched(document.routes(), recorded)
    if not routes:
        raise OpenApiError(f"{path} describes none of the capture's calls; name the document of this application")
    declared = [
        evolve(document.declaration(*route), template=paths.join([*base, *paths.split(route[1])])) for route in routes
    ]
    # The first template that fits a path is taken, so `/books/new` must stand before `/books/{id}`.
    templates = sorted({each.template for each in declared}, key=lambda template: (_shape(template), template))
    options = evolve(
        given,
        templates=(*given.templates, *templates),
        names=dict(_names(declared, set(given.names.values()))) | given.names,
        declarations=tuple(evolve(each, name="") for each in declared),
    )
    outside = [
        f"{path} has references that were not followed, such as {first}; bundle it into one file"
        for first in document.unresolved
    ][:1]
    evidence = evidence_id(capture.timeline, capture.origin, options)
    return evolve(capture, options=options, evidence_id=evidence, warnings=(*capture.warnings, *outside))


def _matched(
    routes: Iterable[_Route], recorded: Iterable[tuple[str, tuple[str, ...]]]
) -> tuple[tuple[str, ...], list[_Route]]:
    """The base path under which most routes were called, since a document's own is seldom the deployment's."""
    by_length: dict[tuple[str, int], list[str]] = defaultdict(list)
    for method, template in sorted(routes, key=lambda route: _shape(route[1])):
        if all("{" not in segment or _PARAMETER.fullmatch(segment) for segment in paths.split(template)):
            by_length[method, len(paths.split(template))].append(template)
    found: dict[tuple[str, ...], set[_Route]] = defaultdict(set)
    for method, segments in recorded:
        for depth in range(min(len(segments), 6) + 1):
            rest = paths.join(segments[depth:])
            if fit := next((each for each in by_length[method, len(segments) - depth] if paths.fits(each, rest)), None):
                found[segments[:depth]].add((method, fit))
    base = max(sorted(found), key=lambda each: len(found[each]), default=())
    return base, sorted(found[base])


def _shape(template: str) -> tuple[bool, ...]:
    return tuple(map(paths.is_parameter, paths.split(template)))


def _names(declared: list[Declaration], taken: set[str]) -> Iterator[tuple[str, str]]:
    """An operation's id, in the form of a tool's name, where it has that form and no other has it."""
    names = {each.route: "_".join(words.words(each.name)) for each in declared}
    counts = Counter([*names.values(), *taken])
    for route, name in names.items():
        if counts[name] == 1 and len(name) <= _LONGEST_NAME and re.fullmatch(r"[a-z][a-z0-9_]*", name):
            yield route, name
