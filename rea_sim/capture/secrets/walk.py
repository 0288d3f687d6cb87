"""One walk over values, taken twice: to learn the secrets, then to replace them.

Learning comes first because a secret can appear in an ordinary place before the place that gives it away.
"""

import re
from collections.abc import Callable, Iterable
from typing import Final

from rea_sim.capture.secrets import jwts, looks, signs, texts
from rea_sim.capture.secrets.known import SHORTEST, Known, Span
from rea_sim.capture.secrets.signs import NAMING, Sign
from rea_sim.values.json import Json, Object
from rea_sim.values.pointers import EACH, Pointer, leaves
from rea_sim.values.tokens import is_uuid

_SCHEME: Final = re.compile(r"(?:Bearer|Basic|Token|Bot|JWT|ApiKey) +(?=\S+$)", re.IGNORECASE)
_NAMES_AN_ENTITY: Final = re.compile(r"[?&](?:uu?)?id=")
_DEEPEST_ENCODING: Final = 6
_DOUBTFUL: Final = (Sign.QUALIFIED, Sign.POSSIBLE)
_LONGEST_REMEMBERED: Final = 16_384


class Walk:
    """Learns when it has no `report`. With one it replaces, copying only what changes, and reports each place."""

    def __init__(self, known: Known, keep: Iterable[str], report: Callable[[Pointer], None] | None = None) -> None:
        self.status = 0
        """Of the answer being walked, or 0 within a request."""
        self.origin = ""
        """Of the exchange being walked."""
        self.in_code = False
        """In a script, a name such as `password` is followed by code, so only a random value there is a secret."""
        self.sightings = 0
        """How many values it has met under a name that suggests a secret."""
        self._known = known
        self._keep = frozenset(name.lower() for name in keep)
        self._report = report
        self._signs: dict[str, Sign | None] = {}
        self._plain: set[str] = set()
        self._at: list[str | int] = []

    def sign(self, name: str, usual: Callable[[str], Sign | None] = signs.sign_of) -> Sign | None:
        return Sign.KEPT if name.lower() in self._keep else usual(name)

    def json(self, value: Json, sign: Sign | None = None) -> Json:
        sort = type(value)
        if sign is Sign.KEPT:
            return value
        if sort is str:
            return self.string(value, sign)
        if sort is dict:
            return self._object(value, sign)
        if sort is list:
            return self._array(value, sign)
        if sort is int and value >= 1000 and sign in (Sign.SURE, Sign.LIKELY):
            return int(self.string(str(value), sign))
        return value

    def string(self, value: str, sign: Sign | None) -> str:
        if sign is Sign.KEPT:
            return value
        if sign is Sign.IDENTITY:
            self._known.identities.add(value)
        elif sign and (new := self._named(value, sign, paging=False)) is not None:
            return self._reported(value, new)
        return self.text(value, paging=sign is Sign.PAGING)

    def text(self, text: str, *, form: bool = False, paging: bool = False) -> str:
        if len(text) < SHORTEST or (text in self._plain and not form):
            return text
        return self._reported(text, self._rewritten(text, form, paging, _DEEPEST_ENCODING))

    def suspect(self, value: Json, unguessable: Callable[[str], bool]) -> None:
        """Learn from a value that holds a credential somewhere, under whatever name."""
        for at, leaf in leaves(value):
            names = [step for step in at if type(step) is str]
            if type(leaf) is not str or any(self.sign(name) is Sign.KEPT for name in names) or not unguessable(leaf):
                continue
            sign = self.sign(names[-1]) if names else None
            if sign in _DOUBTFUL or not (sign or (names and signs.is_descriptive(names[-1]))):
                self.string(leaf, Sign.QUALIFIED)

    def issued(self, value: Json) -> None:
        self.suspect(value, lambda text: looks.is_random(text) or is_uuid(text))

    def credential(self, value: str) -> str:
        """The stand-in for all of a value but its scheme, whatever it looks like."""
        scheme = found.group() if (found := _SCHEME.match(value)) else ""
        return scheme + self.stand_in(value[len(scheme) :])

    def stand_in(self, value: str) -> str:
        if not self._report:
            return value
        if (claims := jwts.claims_of(value)) is None:
            return self._known.stand_in(value)
        signature = self._known.stand_in(value.rpartition(".")[2] or "A0" * 11)
        forged = jwts.forged(value, Walk(self._known, self._keep, lambda at: None).json(claims), signature)
        self._known.made.add(forged)
        return forged

    def _is_secret(self, value: str, sign: Sign, paging: bool) -> bool:
        """Whether a value under a name with this sign is a secret. What it shows is remembered."""
        known = self._known
        self.sightings += sign in NAMING
        if self.in_code and sign is not Sign.EVIDENT and not looks.is_random(value):
            return False
        if value in known.values:
            return sign in NAMING and (sign not in _DOUBTFUL or not looks.is_ordinary(value))
        if sign is Sign.PAGING or (sign is Sign.TOKEN and paging):
            known.cursors.add(value)
            return False
        if sign is Sign.EVIDENT:
            return self._learned(value)
        if looks.is_blank(value) or (sign is not Sign.SURE and value in known.cursors):
            return False
        if sign in _DOUBTFUL:
            if looks.is_random(value) or (sign is Sign.QUALIFIED and looks.is_credential_like(value)):
                known.add(value, sure=False)
            return False
        if (sign is not Sign.SURE and looks.is_ordinary(value)) or (
            self.status and looks.is_message(value, failed=self.status >= 400)
        ):
            return False
        return self._learned(value)

    def _learned(self, value: str) -> bool:
        self._known.add(value)
        if (claims := jwts.claims_of(value)) is not None:
            self._known.add(value.rpartition(".")[2])
            learner = Walk(self._known, self._keep)
            learner.json(claims)
            learner.suspect(claims, looks.is_random)
        return True

    def _object(self, members: Object, inherited: Sign | None) -> Object:
        changed: Object = {}
        cache, plain, at = self._signs, self._plain, self._at
        paired = self._paired(members) if "value" in members or "Value" in members else None
        web_key = "kty" in members
        at.append("")
        for name, member in members.items():
            sign = cache[name] if name in cache else cache.setdefault(name, self.sign(name))
            if inherited or paired:
                sign = self._in_context(name, sign, inherited, paired, type(member) in (str, list))
            if web_key and name in signs.PRIVATE_PARTS:
                sign = Sign.EVIDENT
            sort = type(member)
            if sign or sort is dict or sort is list or (sort is str and member not in plain):
                at[-1] = name
                if (new := self.json(member, sign)) is not member:
                    changed[name] = new
        at.pop()
        if self._report and not plain.issuperset(members):
            names = [self._reported(name, self._rewritten(name, False, False, 0)) for name in members]
            if names != list(members):
                return dict(zip(names, (members | changed).values(), strict=True))
        return members | changed if changed else members

    def _paired(self, members: Object) -> Sign | None:
        named = (self.sign(name) for label in signs.PAIR_NAMES if type(name := members.get(label)) is str)
        return next((sign for sign in named if sign in (*NAMING, Sign.KEPT)), None)

    def _in_context(
        self, name: str, sign: Sign | None, inherited: Sign | None, paired: Sign | None, text: bool
    ) -> Sign | None:
        if paired and name in ("value", "Value"):
            return paired
        if inherited is Sign.PAGING and sign is Sign.TOKEN:
            return Sign.PAGING
        if sign is not None:
            return sign
        if name in signs.CARRIERS or (inherited is Sign.PAGING and name in ("href", "url")):
            return inherited if inherited is not Sign.IDENTITY else None
        # As in `{"credentials": {"key": ...}}` and `{"secrets": {"mail": ...}}`.
        return Sign.POSSIBLE if inherited in NAMING and text and not signs.is_descriptive(name) else None

    def _array(self, elements: list[Json], sign: Sign | None) -> list[Json]:
        self._at.append(EACH)
        two = len(elements) == 2
        walked = [
            self.json(element, (type(before) is type(element) is str and self._labelled(before, element, two)) or sign)
            for before, element in zip([None, *elements], elements, strict=False)
        ]
        self._at.pop()
        return elements if all(new is old for new, old in zip(walked, elements, strict=True)) else walked

    def _labelled(self, name: str, value: str, alone: bool) -> Sign | None:
        """Tells `["Authorization", "Bearer 4f9a..."]` from a list of field names such as `["password", "email"]`."""
        if len(name) >= 40 or (sign := self.sign(name)) not in NAMING:
            return None
        secret = value.rpartition(" ")[2]
        shows = looks.is_credential_like(secret) if alone or name.startswith("--") else looks.is_random(secret)
        return sign if shows else None

    def _rewritten(self, text: str, form: bool, paging: bool, depth: int) -> str:
        spans: list[Span] = []
        named = False
        for start, end, name, sign, value, spell in texts.found_in(text, form=form):
            named = True
            if name.lower() in self._keep:
                spans.append((start, end, text[start:end]))
            elif name in signs.PRESENTED and self._links_to_an_entity(text):
                continue
            elif sign and sign is not Sign.IDENTITY and (new := self._named(value, sign, paging)) is not None:
                spans.append((start, end, spell(new)))
            elif (
                depth
                and spell is not str
                and value != text
                and (inner := self._rewritten(value, False, paging, depth - 1)) != value
            ):
                spans.append((start, end, spell(inner)))
        if self._report:
            spans += self._recurring(text)
        if not (spans or named) and len(text) < _LONGEST_REMEMBERED:
            self._plain.add(text)
        return _spliced(text, spans) if spans and self._report else text

    def _links_to_an_entity(self, text: str) -> bool:
        """A bare `key` in such a link belongs to that entity. It is a credential only once a request presents it."""
        return bool(self.origin) and text.startswith(self.origin + "/") and _NAMES_AN_ENTITY.search(text) is not None

    def _recurring(self, text: str) -> list[Span]:
        found = sorted(self._known.recurrences(text), key=lambda place: place[:2])
        return [(start, end, spell(self.stand_in(value))) for start, end, value, spell in found]

    def _named(self, value: str, sign: Sign, paging: bool) -> str | None:
        scheme = found.group() if (found := _SCHEME.match(value)) else ""
        secret = value[len(scheme) :]
        return scheme + self.stand_in(secret) if self._is_secret(secret, sign, paging) else None

    def _reported(self, old: str, new: str) -> str:
        if new == old or not self._report:
            return old
        self._report(tuple(s if isinstance(s, int) else self._rewritten(s, False, False, 0) for s in self._at))
        return new


def _spliced(text: str, spans: list[Span]) -> str:
    """The text with its spans filled in. Of two that overlap, the earlier and then the longer wins."""
    pieces, done = [], 0
    for start, end, new in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= done:
            pieces += [text[done:start], new]
            done = end
    return "".join(pieces) + text[done:]
