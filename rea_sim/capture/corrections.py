"""`rea-sim.toml`: a user's corrections to the learner's guesses."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Final

from attrs import evolve

from rea_sim.errors import ReaSimError
from rea_sim.model.options import Options
from rea_sim.values.text import printable

FILE_NAME: Final = "rea-sim.toml"
VERSION: Final = 1

_PATH: Final = re.compile(r"/\S*")
_TEMPLATE: Final = re.compile(r"(?:/(?:\{[^\s/{}]+\}|[^\s/{}?#]*))+")
_ROUTE: Final = re.compile(r"[A-Z]+ /\S*")
_GLOB: Final = re.compile(r"(?:[A-Za-z*]+ +)?[/*].*")
_TOOL_NAME: Final = re.compile(r"[a-z][a-z0-9_]{0,47}")
_ANY: Final = re.compile(r".+")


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


def _document(path: Path) -> dict[str, Any]:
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


def _options(document: dict[str, Any]) -> Options:
    version = document.pop("version", VERSION)
    if type(version) is not int or version != VERSION:
        raise CorrectionsError(f"has version {version!r}, and this rea-sim reads {VERSION}. Upgrade it, or write that.")
    for key in document:
        if key not in _READERS:
            raise CorrectionsError(f"unknown key {key!r}. {_suggestion(key)}")
    options = Options(**{key: _READERS[key](key, value) for key, value in document.items()})
    names = list(options.names.values())
    if repeated := [name for name in names if names.count(name) > 1]:
        raise CorrectionsError(f"two tools are named {repeated[0]!r}. Give each its own name.")
    return options


def _suggestion(key: str) -> str:
    from difflib import get_close_matches

    meanings = {known: known for known in ("version", *_READERS)} | _SYNONYMS
    close = get_close_matches(key.lower(), meanings, n=1)
    return f"Did you mean {meanings[close[0]]!r}?" if close else f"The keys are version, {', '.join(_READERS)}."


def _text(key: str, value: object, form: re.Pattern[str], wanted: str) -> str:
    if type(value) is not str or not form.fullmatch(value):
        raise CorrectionsError(f"{key} has {value!r}. Write {wanted}.")
    return value


def _texts(key: str, value: object, form: re.Pattern[str], wanted: str) -> tuple[str, ...]:
    return tuple(_text(key, element, form, wanted) for element in (value if type(value) is list else [value]))


def _table(key: str, value: object, form: re.Pattern[str], example: str) -> dict[str, object]:
    if type(value) is not dict:
        raise CorrectionsError(f"{key} is not a table. Write [{key}], and under it lines such as {example}.")
    for name in value:
        if name in _READERS:
            raise CorrectionsError(f"{name} stands under [{key}]. Move it above the first table.")
        _text(key, name, form, f"lines such as {example}")
    return value


def _identity(key: str, value: object) -> dict[str, str]:
    table = _table(key, value, _PATH, '"/api/books" = "isbn"')
    return {template: _text(key, field, _ANY, "a field's name in quotes") for template, field in table.items()}


def _volatile(key: str, value: object) -> dict[str, tuple[str, ...]]:
    table = _table(key, value, _PATH, '"/api/books" = ["views"]')
    return {template: _texts(key, fields, _ANY, "field names in quotes") for template, fields in table.items()}


def _names(key: str, value: object) -> dict[str, str]:
    table = _table(key, value, _ROUTE, '"GET /api/books" = "list_books"')
    wanted = "up to 48 lower-case letters, digits and _, starting with a letter"
    return {route: _text(key, name, _TOOL_NAME, wanted) for route, name in table.items()}


_READERS: Final[dict[str, Callable[[str, object], Any]]] = {
    "origin": lambda key, value: _text(key, value, _ANY, 'an origin such as "https://app.example"'),
    "keep": lambda key, value: _texts(key, value, _ANY, "member names in quotes"),
    "templates": lambda key, value: _texts(key, value, _TEMPLATE, 'templates such as "/api/books/{isbn}"'),
    "ignore": lambda key, value: _texts(key, value, _GLOB, 'patterns such as "/health" or "POST /api/events/*"'),
    "identity": _identity,
    "volatile": _volatile,
    "names": _names,
}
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
