"""Writing the file that a command was asked for."""

import os
from contextlib import suppress
from pathlib import Path

from rea_sim.errors import ReaSimError


def write_whole(path: Path, text: str) -> None:
    """A file that was there stays as it was unless all of the new one is written."""
    in_place = path.exists() and not path.is_file()
    target = path if in_place else Path(os.path.realpath(path))
    draft = target if in_place else target.with_name(f".{target.name}.{os.getpid()}")
    try:
        draft.write_bytes(text.encode())
        if not in_place:
            draft.replace(target)
    except OSError as error:
        if not in_place:
            with suppress(OSError):
                draft.unlink()
        raise ReaSimError(
            f"cannot write {path}: {error.strerror}; name a file in a folder that you can write"
        ) from None
