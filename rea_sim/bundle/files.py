"""Writing a bundle's files: all of them or none, and never over a file that is there."""

import os
import re
import shutil
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Final

from rea_sim.errors import ReaSimError
from rea_sim.values.json import show
from rea_sim.values.tokens import slug

# A name becomes a folder, part of an image's name and a host name. This is what all three take.
_NAME: Final = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_NAME_LIMIT: Final = 40


class BundleError(ReaSimError):
    """A bundle or a task cannot be written. Nothing was changed."""


def chosen_name(given: str | None, suggestion: str, fallback: str) -> str:
    if given is None:
        return slug(slug(suggestion)[:_NAME_LIMIT]) or fallback
    if len(given) > _NAME_LIMIT or not _NAME.fullmatch(given):
        raise BundleError(f"{show(given)} cannot be a name; use up to {_NAME_LIMIT} of a-z, 0-9 and inner hyphens")
    return given


def require_vacant(folder: Path) -> None:
    try:
        taken = any(folder.iterdir()) if folder.is_dir() else os.path.lexists(folder)
    except OSError as error:
        raise _unwritable(folder, error) from None
    if taken:
        raise BundleError(f"{folder} exists and is not an empty folder; name a new one")


def create_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """A new folder appears in one step. An empty one is filled in place, since a shell may be standing in it."""
    require_vacant(folder)
    if folder.is_dir():
        add_files(folder, files)
        return
    draft = folder.with_name(f".rea-sim-{os.urandom(6).hex()}.partial")
    try:
        with ExitStack() as undo:
            _make_folders(draft, undo)
            undo.callback(shutil.rmtree, draft, ignore_errors=True)
            _write(draft, files, undo)
            draft.rename(folder)
            undo.pop_all()
    except OSError as error:
        raise _unwritable(folder, error) from None


def add_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """They are written in order, so put last the file that refers to the others."""
    try:
        with ExitStack() as undo:
            _write(folder, files, undo)
            undo.pop_all()
    except FileExistsError as error:
        raise BundleError(f"{error.filename} exists; choose another --name, or remove it") from None
    except OSError as error:
        raise _unwritable(folder, error) from None


def _write(folder: Path, files: Mapping[str, bytes], undo: ExitStack) -> None:
    for name, data in files.items():
        path = folder / name
        _make_folders(path.parent, undo)
        with path.open("xb") as file:
            undo.callback(_remove, path)
            file.write(data)


def _make_folders(folder: Path, undo: ExitStack) -> None:
    for missing in reversed([each for each in (folder, *folder.parents) if not each.exists()]):
        missing.mkdir()
        undo.callback(_remove, missing)


def _remove(path: Path) -> None:
    with suppress(OSError):
        (path.rmdir if path.is_dir() else path.unlink)()


def _unwritable(folder: Path, error: OSError) -> BundleError:
    return BundleError(f"cannot write in {folder} ({error.strerror}); choose another place")
