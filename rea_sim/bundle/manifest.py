"""What a bundle says about its environment, so that tasks can be added to it later."""

import json
from pathlib import Path
from typing import Final

from attrs import frozen

from rea_sim.bundle.files import BundleError
from rea_sim.events.converter import decode
from rea_sim.values.json import parse

VERSION: Final = 1
MANIFEST_FILE: Final = "rea-sim.json"
CAPTURE_FILE: Final = "capture.jsonl.gz"
HANDLERS_FILE: Final = "handlers.py"


@frozen
class Manifest:
    name: str
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    assume: bool = False
    handlers: bool = False

    @property
    def folder(self) -> str:
        return f"envs/{self.name}"

    def text(self) -> str:
        written = {"rea_sim_bundle": VERSION, "include": self.include, "exclude": self.exclude}
        chosen = {"assume": self.assume, "handlers": self.handlers}
        return json.dumps(written | {name: True for name, is_set in chosen.items() if is_set}) + "\n"


@frozen
class _Versioned:
    rea_sim_bundle: int


@frozen
class _Stored:
    include: list[str]
    exclude: list[str]
    assume: bool = False
    handlers: bool = False


def read_manifest(bundle: Path) -> Manifest:
    found = sorted(bundle.glob(f"envs/*/{MANIFEST_FILE}"))
    if len(found) != 1:
        held = "several environments of rea-sim" if found else "no environment of rea-sim"
        raise BundleError(f"{bundle} holds {held}; name a folder as `rea-sim export` wrote it")
    try:
        written = parse(found[0].read_bytes())
        if decode(written, _Versioned).rea_sim_bundle != VERSION:
            raise BundleError(f"{bundle} was exported by another version of rea-sim; upgrade, or export it again")
        stored = decode(written, _Stored)
    except (OSError, ValueError):
        raise BundleError(f"{found[0]} is damaged; export the bundle again") from None
    return Manifest(found[0].parent.name, tuple(stored.include), tuple(stored.exclude), stored.assume, stored.handlers)
