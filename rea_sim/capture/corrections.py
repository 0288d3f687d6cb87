"""`rea-sim.toml`: a user's corrections to the learner's guesses."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Final

from attrs import Factory, evolve, frozen

from rea_sim.errors import ReaSimError
from rea_sim.events.converter import Malformed, decode
from rea_sim.model.options import Options
from rea_sim.values import pointers
from rea_sim.values.json import Json, Object
from rea_sim.values.text import printable

FILE_NAME: Final = "rea-sim.toml"
VERSION: Final = 1

_ANY: Final = re.compile(r".+")
_PATH: Final = re.compile(r"/\S*")
_VALUES: Final = {
    "origin": (_ANY, 'an origin such as "https://app.example"'),
    "keep": (_ANY, "member names in quotes"),
    "templates": (re.compile(r"(?:/(?:\{[^\s/{}]+\}|[^\s/{}?#]*))+"), 'templates such as "/api/books/{isbn}"'),
    "ignore": (re.compile(r"(?:[A-Za-z*]+ +)?[/*].*"), 'patterns such as "/health" or "POST /api/events/*"'),
    "identity": (_ANY, "a field's name in quotes"),
    "volatile": (_ANY, "field names in quotes"),
    "names": (re.compile(r"[a-z][a-z0-9_]{0,47}"), "up to 48 lower-case letters, digits and _, starting with a letter"),
    "descriptions": (re.compile(r"\s*\S.*", re.DOTALL), "a sentence in quotes"),
}
"""For each key, the form of the texts under it, and how to ask for one."""
_TABLES: Final = {
    "identity": (_PATH, '"/api/books" = "isbn"'),
    "volatile": (_PATH, '"/api/books" = ["views"]'),
    "names": (re.compile(r"[A-Z]+ /\S*"), '"GET /api/books" = "list_books"'),
    "descriptions": (re.compile(r"[A-Z]+ /\S*|[a-z][a-z0-9_]*"), 'get_books = "List the books on the shelves."'),
}
"""For each table, the form of its names, and a line of it."""
_SYNONYMS: Final = {
    "exclude": "ignore",
    "host": "origin",
    "id": "identity",
    "id_field": "identity",
    "paths": "templates",
    "rename": "names",
    "secrets": "keep",
    "skip": "ignore",
    "tools": "names",
    "url": "origin",
}


@frozen
class _Written:
    origin: str = ""
    keep: list[str] = Factory(list)
    templates: list[str] = Factory(list)
    ignore: list[str] = Factory(list)
    identity: dict[str, str] = Factory(dict)
    volatile: dict[str, list[str]] = Factory(dict)
    names: dict[str, str] = Factory(dict)
    descriptions: dict[str, str] = Factory(dict)


class CorrectionsError(ReaSimError):
    """A corrections file cannot be used."""


def options_for(
    capture_path: str | Path, config: str | Path | None = None, origin: str | None = None, keep: Iterable[str] = ()
) -> Options:
    """The options in `config`, or else in a rea-sim.toml beside the capture; `origin` wins and `keep` adds."""
    if config is None:
        capture = Path(capture_path)
        folders = (capture, capture.parent) if _is(capture.is_dir) else (capture.parent,)
        config = next((folder / FILE_NAME for folder in folders if _is((folder / FILE_NAME).is_file)), None)
    options = Options() if config is None else read_options(config)
    return evolve(options, origin=origin or options.origin, keep=tuple(dict.fromkeys((*options.keep, *keep))))


def read_options(path: str | Path) -> Options:
    try:
        return _options(_document(Path(path)))
    except CorrectionsError as error:
        raise CorrectionsError(printable(f"{path}: {error}")) from None


def _is(test: Callable[[], bool]) -> bool:
    try:
        return test()
    except OSError:
        return False  # The reader says what is wrong with the path.


def _document(path: Path) -> Object:
    import tomllib

    from rea_sim.capture.sources import encoding_of

    try:
        data = path.read_bytes()
        return tomllib.loads(data.decode(encoding_of(data)))
    except OSError as error:
        raise CorrectionsError(f"cannot be read ({error.strerror}). Check its name and permissions.") from None
    except UnicodeDecodeError:
        raise CorrectionsError("is not UTF-8. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise CorrectionsError(f"is not TOML: {error}. Paths and routes need double quotes, also as keys.") from None


def _options(document: Object) -> Options:
    version = document.pop("version", VERSION)
    if type(version) is not int or version != VERSION:
        raise CorrectionsError(f"has version {version!r}, and this rea-sim reads {VERSION}. Upgrade it, or write that.")
    for key, value in document.items():
        _check_names(key, value)
    written = _decoded(_with_lists(document))
    names = list(written.names.values())
    if repeated := [name for name in names if names.count(name) > 1]:
        raise CorrectionsError(f"two tools are named {repeated[0]!r}. Give each its own name.")
    return Options(
        origin=written.origin or None,
        keep=tuple(written.keep),
        templates=tuple(written.templates),
        identity=written.identity,
        volatile={template: tuple(fields) for template, fields in written.volatile.items()},
        names=written.names,
        descriptions={tool: text.strip() for tool, text in written.descriptions.items()},
        ignore=tuple(written.ignore),
    )


def _check_names(key: str, value: Json) -> None:
    if key not in _VALUES:
        raise CorrectionsError(f"unknown key {key!r}. {_suggestion(key)}")
    for name in value if key in _TABLES and type(value) is dict else ():
        form, example = _TABLES[key]
        if name in _VALUES:
            raise CorrectionsError(f"{name} stands under [{key}]. Move it above the first table.")
        if not form.fullmatch(name):
            raise CorrectionsError(f"{key} has {name!r}. Write lines such as {example}.")


def _with_lists(document: Object) -> Object:
    """One value may stand for a list of one."""
    places: list[pointers.Pointer] = [(key,) for key in ("keep", "templates", "ignore") if key in document]
    places += [("volatile", name) for name in volatile] if type(volatile := document.get("volatile")) is dict else []
    for place in places:
        if type(value := pointers.at(document, place)) is not list:
            document = pointers.replace_at(document, place, [value])
    return document


def _decoded(document: Object) -> _Written:
    try:
        written = decode(document, _Written)
        texts = pointers.leaves(document)
        fault = next((at for at, text in texts if not _VALUES[str(at[0])][0].fullmatch(text)), None)
    except Malformed as error:
        fault = error.pointer
    if fault is None:
        return written
    if (key := str(fault[0])) in _TABLES and len(fault) == 1:
        raise CorrectionsError(f"{key} is not a table. Write [{key}], and under it lines such as {_TABLES[key][1]}.")
    raise CorrectionsError(f"{key} has {pointers.at(document, fault)!r}. Write {_VALUES[key][1]}.")


def _suggestion(key: str) -> str:
    from difflib import get_close_matches

    meanings = {known: known for known in ("version", *_VALUES)} | _SYNONYMS
    close = get_close_matches(key.lower(), meanings, n=1)
    return f"Did you mean {meanings[close[0]]!r}?" if close else f"The keys are version, {', '.join(_VALUES)}."
