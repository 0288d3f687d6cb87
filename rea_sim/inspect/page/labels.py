"""The field by which a person would tell the entities of a type apart."""

import re
from collections import defaultdict
from collections.abc import Sequence

from rea_sim.values import tokens, words
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import Json, Object

_SAMPLE = 50
_LONGEST = 120
_DIGEST = re.compile(r"[A-Za-z0-9]{32}")


def label_field(entities: Sequence[Object], id_field: str) -> str:
    """Empty when no field holds words that differ between most of them."""
    sample, texts = entities[:_SAMPLE], defaultdict(set)
    for fields in sample:
        for name, value in fields.items():
            if value != fields.get(id_field) and not words.is_reference(name) and _is_readable(value):
                texts[name].add(value)
    telling = [name for name, found in texts.items() if 2 * len(found) > len(sample)]
    return max(telling, key=lambda name: _merit(name, texts[name]), default="")


def _is_readable(value: Json) -> bool:
    if type(value) is not str or len(value) > _LONGEST or not any(map(str.isalpha, value)):
        return False
    is_address = value.startswith("/") or "://" in value
    return not (is_address or tokens.is_opaque(value) or timestamp(value) or _DIGEST.search(value))


def _merit(name: str, texts: set[str]) -> tuple[bool, bool, bool, bool]:
    """Among equals the first field wins, since applications tend to put what names an entity first."""
    own = words.words(name)
    phrases = 2 * sum(" " in text for text in texts) > len(texts)
    is_title, ends_as_title = words.squashed(name) in words.TITLE_NAMES, not words.TITLE_NAMES.isdisjoint(own[-1:])
    return is_title, ends_as_title, not words.UNIQUE_NAMES.isdisjoint(own[-1:]), phrases
