"""Paths as they are learned: one segment for each name or key, however the application spells them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from attrs import evolve

from rea_sim.model.operations import Operation
from rea_sim.values import paths, words

_SUFFIX = ".json"
_WORDS = re.compile(r"[A-Za-z][\w.-]*")
_DOTTED = re.compile(r".*/[A-Za-z][\w.-]*\.([A-Za-z][\w-]*)")
_VERBS = words.READ_OPERATIONS | words.WRITE_WORDS


class Spelling(NamedTuple):
    """What a record's path loses, and its tool must give back."""

    suffix: str = ""
    bracketed: bool = False
    joint: str = ""


def plain_paths(records: Sequence[Operation]) -> list[tuple[Operation, Spelling]]:
    plain = [record for record in records if not record.procedure]
    suffixed, bracketed, joint = _is_suffixed(plain, len(records)), _is_bracketed(records), _joint(plain)

    def respelled(record: Operation) -> tuple[Operation, Spelling]:
        bare = record.path.removesuffix(_SUFFIX) if suffixed and not record.procedure else record.path
        keyed = paths.unbracketed(bare) if bracketed else bare
        named, query = paths.with_verb(keyed, record.query, joint)
        path = keyed if record.procedure else paths.unjoined(named, joint)
        spelling = Spelling(_SUFFIX * (bare != record.path), keyed != bare, joint * (path != keyed))
        return (record if path == record.path else evolve(record, path=path, query=query)), spelling

    return list(map(respelled, records))


def _is_suffixed(records: Sequence[Operation], among: int) -> bool:
    """Where most paths end in `.json`, that names the format, and is no part of a name or an id."""
    return 2 * sum(record.path.endswith(_SUFFIX) for record in records) > among


def _is_bracketed(records: Sequence[Operation]) -> bool:
    """Whether several paths have a key in brackets, as in `/Books(7)`."""
    return len({record.path for record in records if paths.unbracketed(record.path) != record.path}) > 1


def _joint(records: Sequence[Operation]) -> str:
    """What most calls put before their verb, if not a slash: the dot of `/books.list`, or `?action=`."""
    said: dict[str, list[str]] = defaultdict(list)
    for record in records:
        if dotted := _DOTTED.fullmatch(record.path):
            said["."].append(dotted[1])
        for name, value in dict(record.query).items():
            said[f"?{name}="] += [value] if _WORDS.fullmatch(value) and name.isidentifier() else []
    usual = (joint for joint, verbs in said.items() if 2 * len(verbs) > len(records))
    return next((joint for joint in usual if _are_verbs(set(said[joint]))), "")


def _are_verbs(texts: set[str]) -> bool:
    return len(_VERBS.intersection(word for text in texts for word in words.words(text))) > 2
