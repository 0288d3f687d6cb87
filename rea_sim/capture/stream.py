"""The entries of a HAR, one at a time, so that memory holds one entry and never the file.

The standard library's C scanner parses each entry. Event parsers such as ijson are slower at this, and cannot
carry a lone surrogate.
"""

import json
import re
from collections.abc import Iterator
from typing import Final

from rea_sim.capture import limits
from rea_sim.capture.sources import Source
from rea_sim.errors import CaptureError
from rea_sim.values.json import Json

_CHUNK: Final = 1 << 20
_SPACE: Final = re.compile(r"[ \t\r\n\ufeff]*")
_DECODER: Final = json.JSONDecoder(strict=False)
_LONGEST_LITERAL: Final = 16
_WAY_OUT: Final = "Export the traffic as HAR from a browser's network panel or a proxy."


def entries_of(source: Source) -> Iterator[Json]:
    """Each element of `log.entries`. A fault anywhere in the file is raised before the iteration ends."""
    text, found = _Text(source), False
    if not text.peek():
        raise CaptureError(f"{source.path} is empty. {_WAY_OUT}")
    if text.peek() != "{":
        raise CaptureError(f"{source.path} is not a HAR file: it does not start with a JSON object. {_WAY_OUT}")
    for name in text.members():
        if name != "log" or text.peek() != "{":
            text.value()
            continue
        for inner in text.members():
            if inner == "entries" and text.peek() == "[":
                found = True
                yield from text.elements()
            else:
                text.value()
    if not found:
        raise CaptureError(f"{source.path} is not a HAR file: it has no log.entries array. {_WAY_OUT}")
    if text.peek():
        raise text.fault("more text follows the HAR", "Keep each HAR in a file of its own, and name their folder.")


class _Text:
    """A window on a JSON text that moves forward."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._window = ""
        self._at = 0
        self._lines = 0
        self._column = 0

    def peek(self) -> str:
        """The next character that is not white space, or none at the end."""
        while True:
            space = _SPACE.match(self._window, self._at)
            self._at = space.end() if space else self._at
            if self._at < len(self._window) or not self._widen():
                return self._window[self._at : self._at + 1]

    def members(self) -> Iterator[str]:
        """The names of an object's members. The caller reads each value."""
        for _ in self._items("}"):
            if self.peek() != '"':
                raise self.fault("expected a member name")
            name = self.value()
            self._take(":")
            yield name

    def elements(self) -> Iterator[Json]:
        return (self.value() for _ in self._items("]"))

    def value(self) -> Json:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._window, self._at)
            except json.JSONDecodeError as error:
                if not error.msg.startswith("Unterminated") and len(self._window) - error.pos > _LONGEST_LITERAL:
                    self._at = error.pos
                    raise self.fault(error.msg.lower().removesuffix(" at")) from None
                if not self._widen():
                    self._at = len(self._window)
                    raise self.fault("") from None
            except RecursionError:
                raise self.fault(f"it nests deeper than {limits.NESTING} levels") from None
            except ValueError:
                raise self.fault("a number is too long") from None
            else:
                # A number near the window's edge may go on beyond it.
                if len(self._window) - end > _LONGEST_LITERAL or not self._widen():
                    self._at = end
                    return value

    def fault(self, what: str, way_out: str = "Export it again.") -> CaptureError:
        line, column = self._place()
        where = f"line {line + 1}, column {column + 1}"
        if self._at >= len(self._window):
            return CaptureError(f"{self._source.path} is cut off: its JSON stops at {where}. {way_out}")
        return CaptureError(f"{self._source.path} is not a valid HAR file: {what} at {where}. {way_out}")

    def _items(self, closer: str) -> Iterator[None]:
        self._at += 1
        if self.peek() == closer:
            self._at += 1
            return
        yield
        while self._take("," + closer) == ",":
            yield

    def _take(self, expected: str) -> str:
        character = self.peek()
        if not character or character not in expected:
            raise self.fault("expected " + " or ".join(map(repr, expected)))
        self._at += 1
        return character

    def _place(self) -> tuple[int, int]:
        newline = self._window.rfind("\n", 0, self._at)
        column = self._column + self._at if newline < 0 else self._at - newline - 1
        return self._lines + self._window.count("\n", 0, newline + 1), column

    def _widen(self) -> bool:
        held = len(self._window) - self._at
        if held > limits.ENTRY_CHARACTERS:
            raise self.fault(
                f"one entry is larger than {limits.spell(limits.ENTRY_CHARACTERS)}", "Export it without that download."
            )
        # Doubling keeps the reparsing of a long entry linear.
        more = self._source.read(max(_CHUNK, min(held, 32 * _CHUNK)))
        if more:
            self._lines, self._column = self._place()
            self._window, self._at = self._window[self._at :] + more, 0
        return bool(more)
