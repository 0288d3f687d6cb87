"""Proposers of texts: templates around other values, and encodings of them."""

from collections.abc import Iterator
from itertools import product

from attrs import evolve

from rea_sim.learn.rules.fit import best
from rea_sim.learn.rules.generators import is_digest
from rea_sim.learn.rules.goals import Goal, Place, predicts_all
from rea_sim.learn.rules.samples import value_of
from rea_sim.learn.rules.templates import Source, templates, with_short_forms
from rea_sim.model.queries.syntax import opened
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.generated import Unique
from rea_sim.model.rules.sources import Constant, Field, Position
from rea_sim.model.rules.transforms import CODECS, TRANSFORMS, Encoded, Piece, Transform
from rea_sim.model.rules.unknowns import Assumed
from rea_sim.values import tokens
from rea_sim.values.json import ABSENT, as_text, is_key

SHORTEST_DISTINCTIVE = 4
_GENERATED = ("identity", "sequence", "unique")
_MOST_FRESH_PARTS = 3
_SEPARATORS = "@/:. "
_LONGEST_CUT = 200


def around_fields(goal: Goal) -> Iterator[Rule]:
    """A text around generated values, or else around copied ones. An echo may recur in unrelated text."""
    if type(goal.target) is not str or not goal.target:
        return
    scope = goal.scope
    labels = {
        name: survivor.label
        for name, survivor in goal.decided.items()
        if survivor.label in (*_GENERATED, "copy", "slug")
    }
    echoed = [value for name, value in scope.members.items() if scope.fields.get(name) == value]
    for group in _GENERATED, ("copy", "slug"):
        names = [name for name, label in labels.items() if label in group and is_key(scope.fields.get(name))]
        own = (name for name in names if labels[name] == "slug" or scope.fields[name] not in echoed)
        sources: list[Source] = [(as_text(scope.fields[name]), Field((name,))) for name in own]
        for chosen in [sources] if group == _GENERATED or goal.subject.repeated else [[each] for each in sources]:
            yield from templates(goal.target, chosen)


def templated(goal: Goal) -> Iterator[Rule]:
    """A text around known values, and perhaps around one generated part, such as a signature."""
    if type(target := goal.target) is not str:
        return
    sources = _sources(goal)
    yield from templates(target, sources)
    opaque = dict.fromkeys((*tokens.UUID.findall(target), *filter(tokens.is_opaque, tokens.WORD.findall(target))))
    for token in list(opaque)[:_MOST_FRESH_PARTS] if len(goal.samples) > 1 else ():
        known = any(token in text for text, _ in sources) or any(token in as_text(other) for other in goal.targets[1:])
        if not known and token != target:
            rules = templates(target, [*sources, (token, Unique(token))])
            yield from (Assumed(rule) if is_digest(goal) else rule for rule in rules if predicts_all(goal, rule))


def _sources(goal: Goal) -> list[Source]:
    marked_up = [(rule, value) for rule, value in goal.atoms if type(value) is str and "<" in value]
    stripped = [(Transform("text", rule), TRANSFORMS["text"].apply(value)) for rule, value in marked_up]
    keys = (
        (rule, value) for rule, value in (*goal.atoms, *stripped) if is_key(value) and not isinstance(rule, Position)
    )
    sources = with_short_forms(goal.target, [(as_text(value), rule) for rule, value in keys])

    def is_telling(text: str, rule: Rule) -> bool:
        """A short value that is the same in every call is as likely to be part of the text."""
        return len(text) >= SHORTEST_DISTINCTIVE or any(as_text(value_of(rule, s.scope)) != text for s in goal.samples)

    return [(text, rule) for text, rule in sources if text and text in goal.target and is_telling(text, rule)]


def encoded_key(goal: Goal) -> Iterator[Rule]:
    """A global id may spell a key of several members, where a counted one spells a number."""
    is_id = goal.is_field and goal.name == goal.subject.id_field
    if is_id and type(opened(goal.target)) is list and tokens.sequence_value(goal.target) is None:
        yield from encoded(goal)


def cut(goal: Goal) -> Iterator[Rule]:
    """A piece of a text that the call holds, or a text around such pieces."""
    if not goal.all_are(str) or goal.is_steady:
        return
    pieces = {(text, piece.operand): piece for piece, text in reversed(list(_pieces(goal)))}
    yield from (piece for (text, _), piece in pieces.items() if text == goal.target)
    if pieces:
        yield from templates(goal.target, [*_sources(goal), *((text, piece) for (text, _), piece in pieces.items())])


def _pieces(goal: Goal) -> Iterator[tuple[Piece, str]]:
    """Those that the place holds in every call, each with its text in the first. The narrowest rules come first."""
    texts = (rule for rule, value in goal.arguments if type(value) is str and len(value) <= _LONGEST_CUT)
    for way in product(texts, _SEPARATORS, ("only", "first", "last"), ("before", "after")):
        found = ((value_of(Piece(*way), sample.scope), sample.target) for sample in goal.samples)
        if all(type(text) is str and len(text) > 1 and text in target for text, target in found):
            yield Piece(*way), value_of(Piece(*way), goal.scope)


def encoded(goal: Goal) -> Iterator[Rule]:
    """What the texts decode to is one more goal."""
    for name, codec in (
        CODECS.items() if goal.all_are(str) and (goal.place is not Place.CHANGED or goal.samples[1:]) else ()
    ):
        samples = [sample._replace(target=codec.decoded(sample.target)) for sample in goal.samples]
        if any(sample.target is ABSENT for sample in samples):
            continue
        inner = evolve(goal, samples=samples, pointer=(*goal.pointer, 0), assumes=False)
        survivor = best(inner if goal.place is not Place.CHANGED else inner.among(samples, Place.CREATED))
        if survivor and not isinstance(survivor.rule, Constant):
            yield Encoded(name, survivor.rule)
