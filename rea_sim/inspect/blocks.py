"""Text for people, before it is laid out for a pipe, a terminal or a page. Any of it may be captured text."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

from rea_sim.values.text import printable

Tone: TypeAlias = Literal["", "strong", "faint", "good", "bad", "warn"]

_WIDEST_COLUMN = 56
"""One long cell does not push every other row's next cell away."""


class Text(NamedTuple):
    text: str
    tone: Tone = ""
    indent: int = 0


class Heading(NamedTuple):
    text: str


class Table(NamedTuple):
    rows: Sequence[Sequence[str | Text]]
    indent: int = 1


Block: TypeAlias = Text | Heading | Table
Line: TypeAlias = list[Text]
"""Pieces that stand side by side, already printable and padded. Only the last may be wrapped."""


def section(title: str, blocks: Iterable[Block]) -> list[Block]:
    """Nothing, when there is nothing to put under the title."""
    kept = [block for block in blocks if not isinstance(block, Table) or block.rows]
    return [Heading(title), *kept] if kept else []


def cell(value: str | Text) -> Text:
    return Text(printable(value)) if isinstance(value, str) else Text(printable(value.text), value.tone)


def lines(blocks: Iterable[Block]) -> Iterator[Line]:
    for block in blocks:
        if isinstance(block, Heading):
            yield []
            yield [Text(printable(block.text), "strong")]
        elif isinstance(block, Table):
            yield from _rows(block)
        else:
            yield [Text("  " * block.indent), cell(block)]


def _rows(table: Table) -> Iterator[Line]:
    rows = [[cell(value) for value in row] for row in table.rows]
    widths: dict[int, int] = {}
    for row in rows:
        while row and not row[-1].text:
            row.pop()
        for column, piece in enumerate(row[:-1]):
            if len(piece.text) <= _WIDEST_COLUMN:
                widths[column] = max(widths.get(column, 0), len(piece.text))
    for row in rows:
        padded = [
            Text(piece.text.ljust(widths.get(column, 0)) + "  ", piece.tone)
            for column, piece in enumerate(row[:-1])
            if piece.text or widths.get(column)
        ]
        yield [Text("  " * table.indent), *padded, *row[-1:]]


def as_text(blocks: Iterable[Block]) -> str:
    return "\n".join("".join(piece.text for piece in line) for line in lines(blocks))
