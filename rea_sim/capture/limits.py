"""How much the reader takes. Each limit is far above real use, and docs/captures.md lists them."""

from typing import Final

MIB: Final = 1 << 20

FILE_BYTES: Final = 2048 * MIB
INFLATED_BYTES: Final = 4096 * MIB
"""Of one file after decompression, and of all the bodies that a capture's records hold."""
ENTRIES: Final = 1_000_000
ENTRY_CHARACTERS: Final = 256 * MIB
BODY_BYTES: Final = 64 * MIB
NESTING: Final = 200


def spell(size: int) -> str:
    return f"{size // MIB:,} MiB"
