"""Printing for people and for programs. rich is imported only for a terminal, since it is slow to load."""

import re
import sys
from collections.abc import Iterable

import click

from rea_sim.inspect.blocks import Block, Line, as_text, lines
from rea_sim.values.json import Json, dumps

_STYLES = {"": "", "strong": "bold", "faint": "dim", "good": "green", "bad": "red", "warn": "yellow"}
_NARROWEST = 30


def say(blocks: Iterable[Block]) -> None:
    if sys.stdout.isatty():
        _paint(lines(blocks))
    else:
        encoding = sys.stdout.encoding or "utf-8"
        click.echo(as_text(blocks).encode(encoding, "backslashreplace").decode(encoding))


def _paint(laid_out: Iterable[Line]) -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console(highlight=False)
    with console:
        for line in laid_out:
            pieces = [Text(piece.text, _STYLES[piece.tone]) for piece in line] or [Text()]
            lead, last = Text().join(pieces[:-1]), pieces[-1]
            if lead.cell_len + last.cell_len > console.width and console.width - lead.cell_len < _NARROWEST:
                lead.rstrip()
                console.print(lead, soft_wrap=True)
                lead = Text(line[0].text + "    ")
            for row in last.wrap(console, max(console.width - lead.cell_len, _NARROWEST)):
                row.rstrip()
                console.print(Text.assemble(lead, row), soft_wrap=True)
                lead = Text(" " * lead.cell_len)


def say_json(value: Json) -> None:
    """One line. JSON may leave DEL and the C1 controls bare, and some terminals obey them."""
    data = dumps(value)
    if b"\xc2" in data or b"\x7f" in data:
        data = re.sub(rb"\x7f|\xc2[\x80-\x9f]", lambda found: b"\\u%04x" % found[0][-1], data)
    click.echo(data)
