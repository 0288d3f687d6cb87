"""Whether two answers say the same, given that each side draws its own ids and reads its own clock."""

from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple

from attrs import frozen

from rea_sim.compare import forms
from rea_sim.compare.mapping import Mapping, noun_of
from rea_sim.compare.probes import Probe
from rea_sim.events.recorded import Record
from rea_sim.model.operations import Body
from rea_sim.values import paths, pointers, tokens, words
from rea_sim.values.clocks import Timestamp
from rea_sim.values.json import ABSENT, Json, Object, as_text, equal, kind
from rea_sim.values.pointers import Pointer

SKEW_SECONDS: Final = 600
"""How far an application's clock may be from the recorder's."""
_SHORT_FORM: Final = 4
"""The fewest characters of an id that may stand for it within a text."""
_SURELY_SORTED: Final = 4
"""A shorter list is often in the order of its random ids by chance."""


class Difference(NamedTuple):
    pointer: Pointer
    expected: Json
    got: Json


@frozen
class Baseline:
    """What is known of the run under test before its first call."""

    origin: str
    began: float
    """No clock that it reads is earlier."""
    now: float
    held: frozenset[str] = frozenset()
    """The values in its initial state. Neither side can have generated one of these."""
    shuffled: frozenset[str] = frozenset()
    """Members whose elements the application lists in no fixed order."""


def value_of(body: Body) -> Json:
    return body.value if body.kind == "json" else ABSENT if body.kind == "none" else body.text


class Matcher:
    """Follows one probe, and pairs generated values as it first meets them."""

    def __init__(self, probe: Probe, baseline: Baseline) -> None:
        self.mapping = Mapping(probe.origin, baseline.origin)
        self._probe, self._baseline = probe, baseline
        self._start = probe.steps[0].start if probe.steps else None
        self._end = probe.steps[-1].end if probe.steps else None
        self._chosen: set[str] = set()
        """Values that the client made up, which an answer must give back as they are."""
        self._shown: set[str] = set()
        self._written = False

    def request(self, step: Record, writes: bool) -> tuple[str, bytes, dict[str, str]]:
        """The step's target, body and headers for the run under test. Steps are to be given in order."""
        sent = [list(map(paths.decoded, paths.split(step.path))), dict(step.query), value_of(step.request)]
        fresh = set(forms.spelled_in(sent)) - self._shown
        self._chosen |= fresh | set(map(tokens.slug, fresh))
        self._written |= writes and step.status < 400
        self._shown.update(forms.spelled_in(value_of(step.response)))
        return *self.mapping.request(step), self.mapping.headers(step)

    def differences(self, step: Record, got: Json, writes: bool) -> list[Difference]:
        expected = value_of(step.response)
        if writes and (step.method == "POST" or step.status == 201):
            self._pair_created(step, expected, got)
        return list(self._compare(expected, got, ()))

    def take_assumed(self, differences: Iterable[Difference]) -> None:
        """A client sends back the token that it was given, such as a revision, though it was only assumed."""
        for _, expected, got in differences:
            if type(expected) is type(got) is str and forms.is_token(expected):
                self.mapping.tokens[expected] = got

    def _pair_created(self, step: Record, expected: Json, got: Json) -> None:
        """Counted ids look like any number, so they are paired only where a create hands them out."""
        segments = paths.split(step.path)
        if not segments or tokens.is_digits(segments[-1]):
            return
        noun, numbers = noun_of(segments[-1]), self.mapping.numbers
        for pointer in _own_ids(expected):
            theirs, ours = pointers.at(expected, pointer), pointers.at(got, pointer)
            if type(theirs) is type(ours) and all(type(id) is int or tokens.is_digits(id) for id in (theirs, ours)):
                taken = any(mapped == int(ours) for (other, _), mapped in numbers.items() if other == noun)
                if not taken and not _sends_id(step, theirs):
                    numbers[noun, int(theirs)] = int(ours)

    def _compare(self, expected: Json, got: Json, at: Pointer) -> Iterator[Difference]:
        if kind(expected) != kind(got):
            yield Difference(at, expected, got)
        elif type(expected) is dict:
            yield from self._objects(expected, got, at)
        elif type(expected) is list:
            if len(expected) != len(got):
                yield Difference(at, expected, got)
            else:
                for index, pair in enumerate(zip(expected, self._ordered(expected, got, at), strict=True)):
                    yield from self._compare(*pair, (*at, index))
        elif not self._scalars(expected, got, at):
            yield Difference(at, expected, got)

    def _objects(self, expected: Object, got: Object, at: Pointer) -> Iterator[Difference]:
        unmatched = dict(got)
        # Ids first, so that a link or a key that holds one finds it paired.
        for name in sorted(expected, key=lambda name: not (forms.is_id_name(name) or words.is_reference(name))):
            own = name if name in unmatched else next((n for n in unmatched if self._texts(name, n, "")), name)
            yield from self._compare(expected[name], unmatched.pop(own, ABSENT), (*at, name))
        for name, member in unmatched.items():
            yield Difference((*at, name), ABSENT, member)

    def _ordered(self, expected: list[Json], got: list[Json], at: Pointer) -> list[Json]:
        """`got` in the expected order, where that order is an accident of the reference run."""
        if at and at[-1] in self._baseline.shuffled and sorted(map(as_text, expected)) == sorted(map(as_text, got)):
            return expected
        theirs, ours = _ids(expected), _ids(got)
        drawn = any(self._is_drawn(id) and forms.is_random(id) and not tokens.is_time_ordered(id) for id in theirs)
        if not (drawn and ours and _is_sorted(theirs) and (len(theirs) >= _SURELY_SORTED or _is_sorted(ours))):
            return got
        wanted = [self.mapping.tokens.get(id, id) for id in theirs]
        by_id = dict(zip(ours, got, strict=True))
        unpaired = (element for id, element in by_id.items() if id not in wanted)
        return [by_id[id] if id in by_id else next(unpaired) for id in wanted]

    def _scalars(self, expected: Json, got: Json, at: Pointer) -> bool:
        name = next((step for step in reversed(at) if type(step) is str), "")
        if self._clocks(expected, got, name):
            return True
        if type(expected) is str:
            return self._texts(expected, got, name) or self._secrets(expected, got, at)
        if equal(expected, got):
            return True
        refers = not name or words.is_key_name(words.singular(name)) or self._names_a_collection(name)
        return refers and type(expected) is type(got) is int and self.mapping.pairs_number(expected, got)

    def _secrets(self, expected: str, got: str, at: Pointer) -> bool:
        """A client goes on with the secret that it was handed, whichever that is."""
        if expected in self._chosen or pointers.spell(pointers.generalised(at)) not in self._probe.secret_places:
            return False
        self.mapping.tokens[expected] = got
        return True

    def _names_a_collection(self, name: str) -> bool:
        return any(noun == noun_of(name) for noun, _ in self.mapping.numbers)

    def _texts(self, expected: str, got: str, name: str) -> bool:
        if self._tokens(expected, got, forms.is_id_name(name) or words.is_reference(name)):
            return True
        theirs, ours = forms.pieces(self.mapping.moved(expected)), forms.pieces(got)
        if len(theirs) != len(ours):
            return self._paired_within(self.mapping.moved(expected)) == got
        return all(self._pieces(*pair) for pair in zip(theirs, ours, strict=True))

    def _paired_within(self, text: str) -> str:
        """For ids with hyphens or underscores of their own, which do not survive the cut into pieces."""
        for theirs, ours in self.mapping.tokens.items():
            if forms.is_random(theirs):
                text = text.replace(theirs, ours)
        return text

    def _pieces(self, expected: str, got: str) -> bool:
        if self._tokens(expected, got, False) or expected == got or self._clocks(expected, got, ""):
            return True
        pairs = self.mapping.tokens.items() if len(expected) == len(got) >= _SHORT_FORM else ()
        if any(theirs.startswith(expected) and ours.startswith(got) for theirs, ours in pairs):
            return True
        return (
            tokens.is_digits(expected) and tokens.is_digits(got) and self.mapping.pairs_number(int(expected), int(got))
        )

    def _tokens(self, expected: str, got: str, is_id: bool) -> bool:
        paired = self.mapping.tokens
        if expected in paired:
            return paired[expected] == got
        counted = expected.isdecimal() and len(expected) < 10
        if counted or not self._is_drawn(expected) or not (is_id or forms.is_random(expected)):
            return False
        if got != expected and (got in self._baseline.held or got in paired.values()):
            return False
        if forms.same_form(expected, got):
            paired[expected] = got
        return expected in paired

    def _is_drawn(self, text: str) -> bool:
        return self._written and text not in self._chosen and text not in self._baseline.held

    def _clocks(self, expected: Json, got: Json, name: str) -> bool:
        theirs, ours = forms.clock(expected), forms.clock(got)
        if not (theirs and ours) or as_text(expected) in self._chosen:
            return False
        if not (theirs.format.resembles(ours.format) and ours.format.resembles(theirs.format)):
            return False
        if not self._both_read_their_clock(as_text(expected), theirs, ours):
            return False
        self.mapping.clocks[name, as_text(expected)] = self.mapping.clocks["", as_text(expected)] = got
        return True

    def _both_read_their_clock(self, text: str, theirs: Timestamp, ours: Timestamp) -> bool:
        baseline, start, end = self._baseline, self._start, self._end
        if start is None or end is None:
            return self._is_drawn(text) and ours.instant >= baseline.began - 1
        if theirs.instant > end + SKEW_SECONDS:
            # An expiry, say: both must lie as far ahead.
            return abs((theirs.instant - start) - (ours.instant - baseline.now)) <= SKEW_SECONDS + end - start
        during = theirs.instant >= int(start) or (theirs.instant >= start - SKEW_SECONDS and self._is_drawn(text))
        return during and ours.instant >= baseline.began - 1


def _own_ids(answer: Json) -> list[Pointer]:
    """Where an answer holds the ids of what it is about: the shallowest ones, since deeper ones are references."""
    found = [(*at, name) for at, value in pointers.walk(answer) if len(at) < 3 and (name := forms.identity_name(value))]
    return [pointer for pointer in found if pointers.generalised(pointer) == pointers.generalised(found[0])]


def _sends_id(step: Record, id: Json) -> bool:
    return any(equal(pointers.at(step.request.value, pointer), id) for pointer in _own_ids(step.request.value))


def _ids(elements: list[Json]) -> list[str]:
    """The elements' ids, or none unless each has its own."""
    ids = [as_text(element[name]) for element in elements if (name := forms.identity_name(element))]
    return ids if len(set(ids)) == len(elements) else []


def _is_sorted(ids: list[str]) -> bool:
    return any(ids in (order, order[::-1]) for order in (sorted(ids), sorted(ids, key=str.lower)))
