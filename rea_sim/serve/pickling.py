"""Environments between processes: compressed once by the sender, and built once by each receiver."""

import hashlib
import pickle
import zlib
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

from rea_sim.errors import ReaSimError
from rea_sim.serve.environment import Environment

VERSION = 3
"""Goes up whenever a class of the model gains or loses an attribute."""

_packed: WeakKeyDictionary[Environment, bytes] = WeakKeyDictionary()
_unpacked: WeakValueDictionary[bytes, Environment] = WeakValueDictionary()
_latest: list[Environment] = []
"""Keeps the last one alive, so that a worker that handles one episode after another builds it once."""


def reduced(environment: Environment, parts: tuple[Any, ...]) -> tuple[Any, ...]:
    if (packed := _packed.get(environment)) is None:
        packed = _packed[environment] = zlib.compress(pickle.dumps(parts, pickle.HIGHEST_PROTOCOL))
    return restored, (VERSION, packed)


def restored(version: int, packed: bytes) -> Environment:
    if version != VERSION:
        raise ReaSimError("this environment was pickled by another release of rea-sim; load the capture again")
    digest = hashlib.sha256(packed).digest()
    if (environment := _unpacked.get(digest)) is None:
        environment = _unpacked[digest] = Environment(*pickle.loads(zlib.decompress(packed)))
        _packed[environment] = packed
    _latest[:] = [environment]
    return environment
