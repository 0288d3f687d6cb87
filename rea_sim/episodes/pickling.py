"""Environments between processes: compressed once by the sender, and built once by each receiver."""

import hashlib
import pickle
import zlib
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

from rea_sim.episodes.offer import Offer
from rea_sim.errors import ReaSimError

VERSION = 5
"""Goes up whenever a class of the model gains or loses an attribute."""

_packed: WeakKeyDictionary[Offer, bytes] = WeakKeyDictionary()
_unpacked: WeakValueDictionary[bytes, Offer] = WeakValueDictionary()
_latest: list[Offer] = []
"""Keeps the last one alive, so that a worker that handles one episode after another builds it once."""


def reduced(environment: Offer, parts: tuple[Any, ...]) -> tuple[Any, ...]:
    if (packed := _packed.get(environment)) is None:
        packed = _packed[environment] = zlib.compress(pickle.dumps((type(environment), parts), pickle.HIGHEST_PROTOCOL))
    return restored, (VERSION, packed)


def restored(version: int, packed: bytes) -> Offer:
    if version != VERSION:
        raise ReaSimError("this environment was pickled by another release of rea-sim; load the capture again")
    digest = hashlib.sha256(packed).digest()
    if (environment := _unpacked.get(digest)) is None:
        kind, parts = pickle.loads(zlib.decompress(packed))
        environment = _unpacked[digest] = kind(*parts)
        _packed[environment] = packed
    _latest[:] = [environment]
    return environment
