"""What one run generated, paired with what another generated in its place."""

import base64
from collections.abc import Sequence
from urllib.parse import urlsplit

from rea_sim.compare.forms import is_id_name, pieces
from rea_sim.compare.probes import target_of
from rea_sim.events.recorded import Record
from rea_sim.model.operations import Body
from rea_sim.values import paths, tokens, words
from rea_sim.values.json import Json, as_text, dumps


def noun_of(segment: str) -> str:
    """What a collection holds, by its last word: `line-items` holds `item`."""
    return "".join(words.stems(segment)[-1:])


class Mapping:
    """From the reference run, which was recorded, to the run that is being made."""

    def __init__(self, reference_origin: str, origin: str) -> None:
        self._origins = (reference_origin, origin), (urlsplit(reference_origin).netloc, urlsplit(origin).netloc)
        self.tokens: dict[str, str] = {}
        self.numbers: dict[tuple[str, int], int] = {}
        """By noun, since each collection counts for itself."""
        self.clocks: dict[tuple[str, str], Json] = {}
        """By member name, and under no name: one second of the reference can stand for several of this run."""
        self.tags: dict[str, str] = {}
        """Entity tags."""

    def pairs_number(self, reference: int, own: int) -> bool:
        return any(number == reference and mapped == own for (_, number), mapped in self.numbers.items())

    def moved(self, text: str) -> str:
        """The text with this run's origin."""
        (old, new), (old_host, new_host) = self._origins
        if old == new or old_host not in text:
            return text
        return new.join(part.replace(old_host, new_host) if ":" in old_host else part for part in text.split(old))

    def text(self, text: str, name: str = "") -> str:
        if text in self.tokens:
            return self.tokens[text]
        return "".join(self._piece(piece, name) for piece in pieces(self.moved(text)))

    def _piece(self, piece: str, name: str) -> str:
        if piece in self.tokens and not piece.isdecimal():
            return self.tokens[piece]
        return as_text(self.clocks.get((name, piece), self.clocks.get(("", piece), piece)))

    def request(self, step: Record) -> tuple[str, bytes]:
        """The target and body that mean to this run what the step's meant to the reference."""
        segments = step.path.split("/")
        nouns = [noun_of(segment) for segment in segments]
        path = [self._segment(segment, noun) for segment, noun in zip(segments, ["", *nouns], strict=False)]
        query = [(name, self._value(value, name, nouns)) for name, value in step.query]
        return target_of("/".join(path), query), self._body(step.request, nouns)

    def headers(self, step: Record) -> dict[str, str]:
        typed = {"content-type": step.request.media_type} if step.request.media_type else {}
        # A recorded 304 is read as the 200 that its client saw, so the condition that drew it is left out.
        unasked = ("if-none-match", "if-modified-since") if step.method == "GET" else ()
        sent = {name: value for name, value in step.request_headers.items() if name not in unasked}
        return typed | {name: self.tags.get(value) or self.text(value) for name, value in sent.items()}

    def tagged(self, step: Record, headers: dict[str, str]) -> None:
        if "etag" in step.headers and "etag" in headers:
            self.tags[step.headers["etag"]] = headers["etag"]

    def _segment(self, segment: str, noun: str) -> str:
        if tokens.is_digits(segment) and (noun, int(segment)) in self.numbers:
            return str(self.numbers[noun, int(segment)])
        return self.tokens.get(paths.decoded(segment)) or self.text(segment)

    def _body(self, body: Body, nouns: Sequence[str]) -> bytes:
        if body.kind == "json":
            return dumps(self._value(body.value, "", nouns))
        return base64.b64decode(body.text) if body.kind == "binary" else self.text(body.text).encode("utf-8", "replace")

    def _value(self, value: Json, name: str, nouns: Sequence[str]) -> Json:
        """`nouns` are those of the path and of the members around the value, innermost last."""
        if type(value) is dict:
            inner = [*nouns, noun_of(name)]
            return {self.text(key): self._value(member, key, inner) for key, member in value.items()}
        if type(value) is list:
            return [self._value(element, name, nouns) for element in value]
        if type(value) is int or tokens.is_digits(value):
            bare = not name or is_id_name(words.singular(name.lower()))
            for noun in reversed(nouns if bare else _referents(name)):
                if (noun, int(value)) in self.numbers:
                    return type(value)(self.numbers[noun, int(value)])
        if type(value) in (int, float):
            return self.clocks.get((name, as_text(value)), self.clocks.get(("", as_text(value)), value))
        return self.text(value, name) if type(value) is str else value


def _referents(name: str) -> tuple[str, ...]:
    """The noun that a member refers to: `label` for `labels` and `label_ids`, and not for `label_count`."""
    return tuple(stem for stem in words.stems(name) if stem not in words.KEY_WORDS)[-1:]
