"""The way from an exchange to the disk, on which its secrets are replaced."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Final

from rea_sim.capture.secrets import Secrets
from rea_sim.record.entries import entry_of
from rea_sim.record.har_file import HarFile
from rea_sim.record.messages import Exchange
from rea_sim.values.json import Object, dumps, parse

_KEY_BYTES: Final = 32
_WORD: Final = re.compile(r"[A-Za-z0-9_-]{7,}")


def stand_in_key(path: Path) -> bytes:
    """The user's key, with which a continued recording gives a secret the stand-in that it had before."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(os.urandom(_KEY_BYTES))
    with suppress(OSError):
        if len(key := path.read_bytes()) == _KEY_BYTES:
            return key
    return os.urandom(_KEY_BYTES)


class Transcript:
    """A value can pass as ordinary data and turn out to be a secret later, so the originals stay in memory."""

    def __init__(self, file: HarFile, origin: str, keep: Iterable[str], key: bytes, site: bool = False) -> None:
        self._site = site
        self._fetched: set[str] = set()
        self.read_backs = 0
        self._file, self._origin = file, origin
        self._secrets = Secrets(keep, key)
        self._originals: list[bytes] = []
        self._lines: list[bytes] = []
        self._presented: set[str] = set()

    def __len__(self) -> int:
        return len(self._lines)

    @property
    def replaced(self) -> list[str]:
        """The places at which secrets were replaced."""
        return [re.sub(r" \([A-Z]+ /.*", "", place) for place in self._secrets.replaced]

    def add(self, exchange: Exchange) -> None:
        entry = entry_of(self._origin, exchange, self._site and exchange.request.target not in self._fetched)
        if exchange.request.method == "GET" and exchange.response.status == 200 and exchange.response.whole:
            self._fetched.add(exchange.request.target)
        self.read_backs += exchange.read_back
        self.add_entry(entry)

    def add_entry(self, entry: Object) -> None:
        scrubbed = self._secrets.scrub_entry(entry)
        self._file.add(line := dumps(scrubbed))
        self._originals.append(dumps(entry))
        self._lines.append(line)
        if fresh := _credential_words(entry, scrubbed) - self._presented:
            self._presented |= fresh
            words = [word.encode() for word in fresh]
            self._scrub_again(i for i, earlier in enumerate(self._lines) if any(word in earlier for word in words))

    def finish(self) -> None:
        self._scrub_again(range(len(self._lines)))

    def _scrub_again(self, indexes: Iterable[int]) -> None:
        lines = self._lines.copy()
        for index in indexes:
            lines[index] = dumps(self._secrets.scrub_entry(parse(self._originals[index])))
        if lines != self._lines:
            self._file.rewrite(lines)
            self._lines = lines


def _credential_words(entry: Object, scrubbed: Object) -> set[str]:
    """The words of the request headers that scrubbing took away."""
    kept = {header["name"] for header in scrubbed["request"]["headers"]}
    taken = (header["value"] for header in entry["request"]["headers"] if header["name"] not in kept)
    return {word for value in taken for word in _WORD.findall(value)}
