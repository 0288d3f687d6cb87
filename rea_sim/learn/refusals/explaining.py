"""Each recorded refusal of a write is explained by the simplest predicate that no success meets."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations, product

from attrs import evolve

from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.refusals.accepted import Accepted
from rea_sim.model.addresses import Part
from rea_sim.model.domains import FORMS, PLAIN_KEY
from rea_sim.model.guards import (
    AsRefused,
    Beyond,
    Blank,
    Duplicate,
    Guard,
    HasChildren,
    Lacks,
    Malformed,
    Predicate,
    Stale,
    Together,
    Unfamiliar,
    Unsettled,
    WrongType,
    measured,
)
from rea_sim.model.operations import Operation
from rea_sim.model.rules.sources import Sent
from rea_sim.model.state import State
from rea_sim.model.tools import Tool
from rea_sim.values import words
from rea_sim.values.json import Json, show
from rea_sim.values.pointers import Pointer, generalised, leaves

_STATUSES = (400, 404, 409, 412, 422, 423, 428, 500)
_REFUSALS = 16
"""How many of a tool's refusals are explained."""
_JOINED = 6
"""Among how many fields a joint key is looked for."""
_MESSAGE_LENGTH = 2000
_TERSE = 4
"""A message of fewer words than this says nothing of its cause."""
_OWN_WORDS = 8
"""A message that is longer than the request by more than this may quote the whole of it."""


def recorded_refusals(survey: Survey, tool: Tool) -> list[Operation]:
    records = survey.manifest.records_of(tool)
    refused = [record for record in records if record.status in _STATUSES and record.request.kind in ("json", "none")]
    return sorted(refused, key=lambda record: record.status == 404)[:_REFUSALS]


class Message:
    """What a refusal says of its cause."""

    def __init__(self, record: Operation) -> None:
        self._text = record.response.text or show(_without_labels(record.response.value), _MESSAGE_LENGTH)
        self.words = words.words(self._text)
        sent = words.words(show(record.request.value, _MESSAGE_LENGTH))
        self._quoted = sent if len(self.words) > len(sent) + _OWN_WORDS else ()

    def names(self, name: object) -> bool:
        own = words.words(name) if type(name) is str else ()
        return bool(own) and all(self.words.count(word) > self._quoted.count(word) for word in own)

    def is_about(self, pointer: Pointer, value: Json) -> bool:
        return self.quotes(value) or self.names(next(step for step in reversed(pointer) if type(step) is str))

    def quotes(self, value: Json) -> bool:
        return type(value) is str and len(value) > 3 and value in self._text and not self._quoted

    def says(self, some: frozenset[str]) -> bool:
        return not some.isdisjoint(self.words)

    @cached_property
    def tokens(self) -> tuple[str, ...]:
        """Its words as they are spelled."""
        return tuple(dict.fromkeys(re.findall(r"[\w-]+", self._text)))

    @property
    def numbers(self) -> list[int]:
        """Those that stand as words of a sentence."""
        return [int(found) for found in re.findall(r"(?<=[a-z] )\d{1,9}\b", self._text)]

    @property
    def is_vague(self) -> bool:
        return len(self.words) < _TERSE or self.says(words.LACK_WORDS)


def _without_labels(body: Json) -> Json:
    """`description` is no member's name where it only labels the message."""
    if type(body) is not dict:
        return body
    return [
        value if name.lower() in words.MESSAGE_NAMES and type(value) is str else {name: value}
        for name, value in body.items()
    ]


def explanation(accepted: Accepted, record: Operation) -> list[Guard]:
    """Guards for every collection, else for this one, else for this very body. Empty when the call names nothing."""
    if (part := accepted.part(record)) is None:
        return []
    state, message = accepted.survey.before(record), Message(record)
    predicates = sorted(_predicates(accepted, part, record, message), key=lambda pair: not message.names(pair[0]))
    for collection, (name, predicate) in product((None, part.collection), predicates):
        guard = Guard(predicate, record.ordinal, collection)
        if guard.fires(state, accepted.type, part) and accepted.spared_by(guard):
            if isinstance(predicate, Beyond):
                return list(_bounds(guard, predicate, accepted, message))
            if isinstance(predicate, Unfamiliar) and not predicate.ending:
                return [guard, *_closed_sets(accepted, part, message)]
            # A message that names one missing member may name others.
            others = (each for other, each in predicates if other != name and message.names(other))
            lacking = (evolve(guard, predicate=each) for each in others if isinstance(each, Lacks))
            return [guard, *(each for each in lacking if each.fires(state, accepted.type, part))]
    same_body = Guard(AsRefused(part.members), record.ordinal)
    is_whole = part.members and not accepted.survey.manifest.calls[record.ordinal].values and record.status != 404
    found = [same_body] if is_whole and accepted.spared_by(same_body) else []
    if record.status == 409 or message.says(words.REPEAT_WORDS):
        return (
            _joint_repeats(accepted, state, part, record.ordinal) or _unsettled_repeats(accepted, state, part)
        ) + found
    return found + list(_closed_sets(accepted, part, message))


def _bounds(guard: Guard, refused: Beyond, accepted: Accepted, message: Message) -> Iterator[Guard]:
    """A bound lies between the refused value and the accepted ones. Unless the message says where, that is declined."""
    yield guard
    sizes = _sizes(accepted, refused.pointer, refused.of_length)
    for above, nearest in (True, max(sizes)), (False, min(sizes)):
        beyond = [n for n in message.numbers if (n >= nearest if above else n <= nearest) and n != refused.limit]
        said = (min if above else max)(beyond, default=None)
        bound = Beyond(refused.pointer, refused.of_length, above, nearest if said is None else said, False)
        if above == refused.above or (not refused.of_length and said is not None):
            yield evolve(guard, predicate=bound, ordinal=None)
        elif not (above or refused.of_length):
            yield evolve(guard, predicate=evolve(bound, limit=0, inclusive=True), ordinal=None)


def _closed_sets(accepted: Accepted, part: Part, message: Message) -> Iterator[Guard]:
    """Where a word was refused as unknown, which others are known cannot be told, but for the accepted ones."""
    for pointer, value in leaves(part.members) if message.says(words.CHOICE_WORDS) else ():
        known = {each for each in accepted.values_at(generalised(pointer)) if type(each) is str}
        if message.quotes(value) and known and value not in known:
            yield Guard(Unfamiliar(generalised(pointer), tuple(sorted(known))), None)


def _joint_repeats(accepted: Accepted, state: State, part: Part, ordinal: int) -> list[Guard]:
    """No one field is unique, so some are together. A call that repeats only some of the candidates is declined."""
    repeated = [repeat for repeat in accepted.decided if repeat.holds(state, accepted.type, part)][:_JOINED]
    for size in (2, 3):
        guards = (Guard(Together(each), None) for each in combinations(repeated, size))
        if keys := [each for each in guards if each.fires(state, accepted.type, part) and accepted.spared_by(each)]:
            whole = dict.fromkeys(repeat for each in keys for repeat in getattr(each.predicate, "repeats", ()))
            return [Guard(Together(tuple(whole)), ordinal), *keys]
    return []


def _unsettled_repeats(accepted: Accepted, state: State, part: Part) -> list[Guard]:
    """A conflict over a name that was allowed to repeat elsewhere depends on something unseen, so repeats decline."""
    succeeded = tuple(each.members for _, each in accepted.calls)
    repeats = (Duplicate(name, Sent((name,))) for name in part.members if name.lower() in words.UNIQUE_NAMES)
    return [Guard(Unsettled(repeat, succeeded), None) for repeat in repeats if repeat.holds(state, accepted.type, part)]


def _predicates(accepted: Accepted, part: Part, record: Operation, message: Message) -> Iterator[tuple[str, Predicate]]:
    """Simplest first, each with the member that it is about."""
    references = [(str(each.pointer[0]), each) for each in accepted.references]
    if record.status == 404:
        yield from references
        yield from (("", state) for state in accepted.states)
        return
    members = accepted.members
    versions = [name for name, member in members.items() if member.role in ("held-clock", "replaced")]
    yield from ((name, Stale(name)) for name in versions)
    yield from ((repeat.field, repeat) for repeat in accepted.repeats)
    yield from ((name, Duplicate(name, Sent((name,)))) for name in part.members if accepted.is_distinct(name))
    for name, value in part.members.items() if message.says(words.REPEAT_WORDS) else ():
        for type in accepted.survey.extraction.schema.types if message.quotes(value) else ():
            yield name, Duplicate(accepted.survey.extraction.schema.id_field(type), Sent((name,)), True, type)
    yield from references
    yield from ((name, WrongType(name, member.kinds)) for name, member in members.items() if member.kinds)
    yield from ((name, Blank(name)) for name in members)
    for pointer, value in leaves(part.members):
        if message.is_about(pointer, value):
            yield from ((str(pointer[0]), each) for each in _strange(accepted, generalised(pointer), value, message))
    # A refused call may happen to lack a member, so the message must name it, or say nothing else.
    vague = message.is_vague and not accepted.open and record.status != 500 and not message.says(words.REPEAT_WORDS)
    conflict = versions if record.status in (409, 412, 428) else ()
    yield from ((name, Lacks(name)) for name in members if vague or message.names(name) or name in conflict)
    yield from (("", state) for state in accepted.states)
    if accepted.target.effect == "delete":
        yield from (("", HasChildren(link)) for link in accepted.relations.links if link.parent == accepted.type)


def _strange(accepted: Accepted, pointer: Pointer, value: Json, message: Message) -> Iterator[Predicate]:
    """The ways in which a value lies outside all that were accepted in its place."""
    texts = [each for each in accepted.values_at(pointer) if type(each) is str and each]
    for form, domain in FORMS.items():
        if texts and all(map(domain.holds, texts)):
            yield Malformed(pointer, form)
    if len(set(texts)) > 1 and all(text in message.tokens for text in texts):
        # A message that lists every accepted word lists the others too.
        yield Unfamiliar(pointer, tuple(token for token in message.tokens if token != value))
    if len(set(texts)) > 2 and all(map(PLAIN_KEY.holds, texts)):
        yield Malformed(pointer, PLAIN_KEY.name)
    if len(set(texts)) > 2 and len(ends := {text[-1] for text in texts}) == 1 and not texts[0][-1].isalnum():
        yield Unfamiliar(pointer, tuple(ends), ending=True)
    for of_length in (False, True) if message.says(words.LENGTH_WORDS) else (False,):
        own, sizes = measured(value, of_length), _sizes(accepted, pointer, of_length)
        if own is not None and sizes and not min(sizes) <= own <= max(sizes):
            yield Beyond(pointer, of_length, own > max(sizes), own)


def _sizes(accepted: Accepted, pointer: Pointer, of_length: bool) -> list[float]:
    return [size for value in accepted.values_at(pointer) if (size := measured(value, of_length)) is not None]
