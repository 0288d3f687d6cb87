"""HTTP messages as the recorder holds them. Header text is Latin-1, so that every byte survives."""

import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Final
from urllib.parse import quote

from attrs import define, field, frozen

from rea_sim.capture import compression, har, limits
from rea_sim.values.json import ABSENT, Json, parse

_VISIBLE: Final = "".join(map(chr, range(33, 127)))
_EPOCH: Final = time.time() - time.perf_counter()


def now() -> float:
    """Epoch seconds that never step back, since the gate goes by which exchange ended before which began."""
    return _EPOCH + time.perf_counter()


@frozen
class Headers:
    pairs: tuple[tuple[str, str], ...] = field(default=(), converter=tuple[tuple[str, str], ...])

    @classmethod
    def of(cls, named: Mapping[str, str]) -> "Headers":
        return cls(named.items())

    @classmethod
    def decoded(cls, raw: Iterable[tuple[bytes, bytes]]) -> "Headers":
        return cls((name.decode("latin-1"), value.decode("latin-1")) for name, value in raw)

    def encoded(self) -> list[tuple[bytes, bytes]]:
        return [(name.encode("latin-1"), value.encode("latin-1", "replace")) for name, value in self.pairs]

    def __iter__(self) -> Iterator[tuple[str, str]]:
        return iter(self.pairs)

    def all(self, name: str) -> list[str]:
        return [value for own, value in self.pairs if own.lower() == name]

    def get(self, name: str) -> str:
        return ", ".join(self.all(name))

    def without(self, *names: str) -> "Headers":
        return Headers(pair for pair in self.pairs if pair[0].lower() not in names)

    def updated(self, others: "Headers | Mapping[str, str]") -> "Headers":
        added = others if isinstance(others, Headers) else Headers.of(others)
        return Headers((*self.without(*(name.lower() for name, _ in added)), *added))


@define(kw_only=True)
class Message:
    headers: Headers = Headers()
    body: bytes = b""
    """As it travelled, so perhaps compressed."""
    whole: bool = True
    """False while more of the body is to come, and for good if it was cut off or too large to keep."""

    @property
    def media_type(self) -> str:
        return har.essence(self.headers.get("content-type"))

    def plain(self) -> bytes | None:
        """The body without its compression, or None when that cannot be had."""
        coding = self.headers.get("content-encoding").lower()
        if not self.whole:
            return None
        if coding in ("", "identity") or not self.body:
            return self.body
        plain = compression.inflated(self.body, coding)
        return plain if plain is None or len(plain) <= limits.BODY_BYTES else None

    def json(self) -> Json:
        try:
            return parse(self.plain() or b"")
        except ValueError:
            return ABSENT


@define
class Request(Message):
    method: str
    target: str

    @classmethod
    def made(cls, method: str, target: str, headers: Headers, body: bytes = b"") -> "Request":
        """A request of our own."""
        if body or method in ("POST", "PUT", "PATCH"):
            headers = headers.updated({"Content-Length": str(len(body))})
        return cls(method, quote(target, _VISIBLE, errors="replace"), headers=headers, body=body)

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]


@define
class Response(Message):
    status: int = 0
    """0 until the application answers."""
    reason: str = ""

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status < 300


@define
class Exchange:
    request: Request
    response: Response = field(factory=Response)
    start: float = field(factory=now)
    end: float = 0.0
    read_back: bool = False
    """Sent by the recorder, not by its client."""
