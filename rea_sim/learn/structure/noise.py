"""Which parts of requests are noise. Their values must look the part, and the answers must not depend on them."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence, Set
from functools import cached_property
from itertools import islice
from typing import Final, NamedTuple

from attrs import evolve

from rea_sim.capture.secrets.sessions import is_password
from rea_sim.learn.structure.manifest import Manifest
from rea_sim.model.noise import Ignored, Noise, family, instant_sent, lists_members
from rea_sim.model.operations import Operation
from rea_sim.model.tools import Tool
from rea_sim.values.json import ABSENT, Json, as_text, dumps, is_key
from rea_sim.values.pointers import Pointer, at, leaves, replace_at

_SEVERAL: Final = 3
_MANY: Final = 10
_NEARLY_ALL: Final = 0.8
_CLOCK_SLACK: Final = 3600
"""A page may count on from the time at which it was loaded."""
_MOST_MEMBERS: Final = 50
_RANDOM: Final = re.compile(r"(?=.*[0-9])(?:[A-Za-z0-9]{8,}|[\w.+/=:-]{16,})|0?\.[0-9]{6,}")
_RUN: Final = re.compile(r"[A-Za-z0-9]+")


class _Use(NamedTuple):
    """A value at one place in a call that succeeded."""

    record: Operation
    tool: Tool
    value: Json


def without_noise(manifest: Manifest, stand_ins: Set[str]) -> tuple[Manifest, Noise]:
    evidence = _Evidence(manifest, stand_ins)
    noise = Noise(evidence.parameters(), evidence.members())

    def quiet(record: Operation) -> Operation:
        call = manifest.calls[record.ordinal]
        if (left := noise.removed(call)) is call:
            return record
        # A refused call keeps its body, which may hold the wrong password.
        body = evolve(record.request, value=left.body) if left.body is not call.body and record.succeeded else None
        return evolve(record, query=left.query, request=body or record.request)

    return manifest.with_requests(quiet), noise


class _Evidence:
    def __init__(self, manifest: Manifest, stand_ins: Set[str]) -> None:
        self._manifest, self._stand_ins = manifest, stand_ins
        self._calls = [(r, manifest.calls[r.ordinal].tool) for r in manifest.records if r.succeeded and not r.cached]

    def parameters(self) -> dict[str, dict[str, Ignored]]:
        """A client adds the same noise to every call, so a name is judged over all tools at once."""
        uses: dict[str, list[_Use]] = defaultdict(list)
        for record, tool in self._calls:
            for name, value in record.query:
                uses[name].append(_Use(record, tool, value))
        candidates = {
            name: ignored
            for name, own in uses.items()
            if (ignored := _mask(own) or self._constant(own) or self._form(own))
        }
        found: dict[str, dict[str, Ignored]] = defaultdict(dict)
        for name, ignored in candidates.items():
            echoing = {use.tool for use in uses[name] if re.search(rf"[?&]{re.escape(name)}=", _answer(use.record))}
            own = [use for use in uses[name] if use.tool not in echoing]
            rests = [tuple(pair for pair in use.record.query if pair[0] not in candidates) for use in own]
            if ignored.only is not None or ignored.names_members or self._changes_nothing(own, rests):
                for tool in self._manifest.tools.values():
                    if tool not in echoing and not tool.procedure:
                        found[tool.name][name] = ignored
        return dict(found)

    def members(self) -> dict[str, dict[Pointer, Ignored]]:
        """What a write sends may be stored where no read shows it, so its body is left to its plan."""
        uses: dict[str, dict[Pointer, list[_Use]]] = defaultdict(lambda: defaultdict(list))
        for record, tool in self._calls:
            if not tool.writes and type(record.request.value) in (dict, list):
                for pointer, value in islice(leaves(record.request.value), _MOST_MEMBERS):
                    uses[family(tool)][pointer].append(_Use(record, tool, value))
        return {name: found for name, places in uses.items() if (found := dict(self._members(places)))}

    def _members(self, places: dict[Pointer, list[_Use]]) -> Iterator[tuple[Pointer, Ignored]]:
        candidates = {}
        for pointer, uses in places.items():
            if uses[0].tool.signs_in and self._is_proof(pointer, uses):
                yield pointer, Ignored(instead=uses[0].value)
            elif type(pointer[-1]) is str and (ignored := self._form(uses)):
                candidates[pointer] = ignored
        for pointer, ignored in candidates.items():
            if self._changes_nothing(places[pointer], [_rest(use.record, list(candidates)) for use in places[pointer]]):
                yield pointer, ignored

    def _is_proof(self, pointer: Pointer, uses: Sequence[_Use]) -> bool:
        """Whatever a sign-in sends besides who is signing in: a password, a code, a device's id, the time."""
        if is_password(str(pointer[-1])):
            return all(is_key(use.value) for use in uses)
        unshown = (use for use in uses if as_text(use.value) not in _answer(use.record))
        return sum(self._is_secret(u) or _is_now(u) or _is_token(u) for u in unshown) == len(uses)

    def _constant(self, uses: Sequence[_Use]) -> Ignored | None:
        """One value with nearly every read and write, as a version or a format is."""
        tools = {use.tool for use in uses}
        everywhere = len(uses) >= _NEARLY_ALL * len(self._calls) and len({tool.writes for tool in tools}) > 1
        if everywhere and len(tools) >= _SEVERAL and len({use.value for use in uses}) == 1:
            return None if self._is_secret(uses[0]) else Ignored(only=uses[0].value)
        return None

    def _form(self, uses: Sequence[_Use]) -> Ignored | None:
        """A credential, the time of the call, or a value that never comes again: a random one, or one of many."""
        if all(map(self._is_secret, uses)):
            return Ignored() if len(uses) > 1 or uses[0].tool.signs_in else None
        distinct = len({use.value for use in uses})
        if distinct > 1 and all(map(_is_now, uses)):
            return Ignored(since=(uses[0].record.start or 0) - _CLOCK_SLACK)
        is_spread = len({use.tool for use in uses}) >= _SEVERAL and len(uses) >= _MANY
        is_random = sum(map(_is_random, uses)) >= _NEARLY_ALL * distinct
        return Ignored() if distinct == len(uses) >= _SEVERAL and (is_random or is_spread) else None

    def _is_secret(self, use: _Use) -> bool:
        """Of a JSON Web Token, the signature is the stand-in."""
        text = as_text(use.value)
        return text in self._stand_ins or text.rpartition(".")[2] in self._stand_ins

    def _changes_nothing(self, uses: Sequence[_Use], rests: Sequence[Hashable]) -> bool:
        """`rests` is what else each call sent. Calls that differ only in noise must mostly be answered alike."""
        if not uses or 2 * sum(map(self._names_something, uses)) >= len(uses):
            return False
        votes: Counter[bool] = Counter()
        latest: dict[Hashable, _Use] = {}
        for use, rest in zip(uses, rests, strict=True):
            line = use.tool, use.record.path, rest, self._manifest.writes_before(use.record)
            if not use.tool.writes and (last := latest.get(line)) and last.value != use.value:
                alike = _content(last.record) == _content(use.record)
                votes[alike] += not (alike and _is_empty(use.record))
            latest[line] = use
        if votes.total():
            return votes[True] > votes[False]
        filled = {use.tool for use in uses if not _is_empty(use.record)}
        return len(filled) > 1 or all(map(self._is_secret, uses))

    def _names_something(self, use: _Use) -> bool:
        """An id or a cursor comes from some answer. So does a credential, which names only what it comes back in."""
        text = as_text(use.value)
        if self._is_secret(use):
            return text in _answer(use.record)
        return text in self._values or (not _is_now(use) and self._runs.issuperset(_RUN.findall(text)))

    @cached_property
    def _runs(self) -> set[str]:
        return {run for record in self._manifest.records for run in _RUN.findall(_answer(record))}

    @cached_property
    def _values(self) -> set[str]:
        return {as_text(value) for record in self._manifest.records for _, value in leaves(record.response.value)}


def _mask(uses: Sequence[_Use]) -> Ignored | None:
    is_mask = all(use.tool.writes and lists_members(use.value, use.record.request.value) for use in uses)
    return Ignored(names_members=True) if is_mask else None


def _is_now(use: _Use) -> bool:
    sent, start = instant_sent(use.value), use.record.start
    return sent is not None and start is not None and abs(sent - start) < _CLOCK_SLACK


def _is_random(use: _Use) -> bool:
    return _RANDOM.fullmatch(as_text(use.value)) is not None and instant_sent(use.value) is None


def _is_token(use: _Use) -> bool:
    """Longer than a user's name."""
    return _is_random(use) and len(as_text(use.value)) >= 16


def _rest(record: Operation, pointers: Sequence[Pointer]) -> Hashable:
    body = record.request.value
    for pointer in pointers:
        body = replace_at(body, pointer, ABSENT) if at(body, pointer) is not ABSENT else body
    return record.query, dumps(body, sort=True)


def _content(record: Operation) -> str:
    return record.response.text or dumps(record.response.value).decode()


def _answer(record: Operation) -> str:
    return " ".join((_content(record), *record.headers.values()))


def _is_empty(record: Operation) -> bool:
    """A filter that lets nothing through answers alike too."""
    body = record.response.value
    arrays = [each for each in (body.values() if type(body) is dict else [body]) if type(each) is list]
    return bool(arrays) and not any(arrays)
