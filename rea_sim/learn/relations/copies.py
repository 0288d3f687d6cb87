"""Embedded copies: the objects that an entity holds of another type's entities, and how they are kept."""

from collections.abc import Iterator, Sequence

from attrs import evolve

from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.relations.links import SAMPLE, copy_places, noun_of
from rea_sim.learn.rules.templates import templates
from rea_sim.learn.structure.outlets import is_usual
from rea_sim.model.invariants import Embedding
from rea_sim.model.links import Link
from rea_sim.model.order import SortKey
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.rules.sources import Field
from rea_sim.model.rules.transforms import narrowed, outline_of
from rea_sim.model.selections import TYPE_NAME
from rea_sim.model.state import Entity
from rea_sim.values import paths, words
from rea_sim.values.json import ABSENT, Json, Object, as_text, equal, is_key
from rea_sim.values.pointers import EACH, each_at

_COPIES_COMPARED = 50
_VERSIONS_COMPARED = 20

Pairs = list[tuple[Object, list[Object]]]
"""Each copy, with the versions of the entity that it copies."""


def embeddings(survey: Survey, type: str, held: Sequence[Entity]) -> Iterator[Embedding]:
    for place, copies in copy_places(held).items():
        usual = _key_member(copies)
        for parent in survey.extraction.schema.types:
            own = survey.extraction.schema.id_field(parent)
            if not (key := own if not is_usual(own) and all(is_key(copy.get(own)) for copy in copies) else usual):
                continue
            link = Link(type, parent, (*place, key), key)
            below = paths.pattern(parent).startswith(paths.pattern(type) + "/{}/")
            if in_scope(type, parent) and not below and (pairs := _originals(survey, link, copies)):
                yield _with_order(survey, _embedding(link, copies, pairs, held), held)
                break


def _key_member(copies: list[Object]) -> str | None:
    """One with a usual name; else the first, where an id tends to stand."""
    likely = (*filter(is_usual, copies[0]), *list(copies[0])[:1])
    return next((name for name in likely if all(is_key(copy.get(name)) for copy in copies)), None)


def in_scope(child: str, parent: str) -> bool:
    """Whether a child's path says in which of the parent's collections to look, or needs not."""
    ours, theirs = paths.split(paths.pattern(parent)), paths.split(paths.pattern(child))
    last = max((index for index, segment in enumerate(ours) if segment == "{}"), default=-1)
    return ours[: last + 1] == theirs[: last + 1]


def _originals(survey: Survey, link: Link, copies: list[Object]) -> Pairs:
    """Empty unless each copy whose original is known resembles it."""
    history, found = survey.history, []
    distinct = list({as_text(copy[link.field]): copy for copy in reversed(copies)}.values())
    for copy in distinct[:_COPIES_COMPARED]:
        keys = history.holders(link.parent, (link.field,), copy[link.field])
        known = [entity.fields for key in keys for _, entity in history.versions[key][:_VERSIONS_COMPARED] if entity]
        if not known:
            continue
        if not _resembles(link, copy, known):
            return []
        found.append((copy, known))
    return found


def _resembles(link: Link, copy: Object, known: list[Object]) -> bool:
    """Keys can coincide, so over a third of a copy's texts must agree. A bare key must be named after the type."""
    if any(copy.get(TYPE_NAME, own) != own for fields in known if (own := fields.get(TYPE_NAME))):
        return False
    if len(copy) == 1 and words.stems(str(link.pointer[0])) == noun_of(link.parent):
        return True
    texts = [name for name, value in copy.items() if type(value) is str and value and name != link.field]
    return any(3 * sum(_shows(copy[name], name, fields) for name in texts) > len(texts) for fields in known)


def _shows(text: str, name: str, original: Object) -> bool:
    """A copy's name or title may be one that the original has under another name, or in parts."""
    if name in original or name.lower() not in words.TITLE_NAMES:
        return text == original.get(name)
    return any(_text_rules(text, original))


def _embedding(link: Link, copies: list[Object], pairs: Pairs, held: Sequence[Entity]) -> Embedding:
    outline: Object = outline_of(list(copies))
    taken = {name: inner for name, inner in outline.items() if _is_copied(name, inner, pairs)}
    values = [entity.fields.get(str(link.pointer[0]), ABSENT) for entity in held]
    renamed = tuple((name, rule) for name in outline if name not in taken and (rule := _made(name, pairs)))
    return Embedding(
        link,
        taken,
        len(taken) + len(renamed) == len(outline),
        renamed,
        null_if_empty=None in values and [] not in values,
        twin=_twin(link, held),
    )


def _twin(link: Link, held: Sequence[Entity]) -> str:
    """The field that is named for a copy, and holds its key wherever both were shown."""
    keyed = [(entity.fields, key) for entity in held for key in each_at(entity.fields, link.pointer) if is_key(key)]
    names = dict.fromkeys(name for fields, _ in keyed for name in fields)
    noun = words.squashed(words.singular(str(link.pointer[0])))
    named = (name for name in names if words.squashed(name) == f"{noun}id")
    return next((name for name in named if all(fields.get(name, key) == key for fields, key in keyed)), "")


def _is_copied(name: str, outline: Json, pairs: Pairs) -> bool:
    """Whether a member always has a value that the original had."""

    def agree(copied: Json, original: Json) -> bool:
        # A count in a copy may be newer than any that was read, so a number need only be there.
        return type(copied) is int is type(original) or equal(narrowed(original, outline), copied)

    return all(
        any(agree(copy[name], fields[name]) for fields in known if name in fields)
        for copy, known in pairs
        if name in copy
    )


def _made(name: str, pairs: Pairs) -> Rule | None:
    """A member that is the key of an object which the original nests, another of its fields, or a text around some."""
    showing = [(copy[name], known) for copy, known in pairs if name in copy]
    if not showing:
        return None
    value, originals = showing[0]
    nested = originals[0].get(name)
    rules: list[Rule] = [Field((name, key)) for key in nested if words.is_key_name(key)] if type(nested) is dict else []
    if len({as_text(value) for value, _ in showing}) > 1:
        rules += [rule for original in originals[:2] for rule in _text_rules(value, original)]

    def holds(rule: Rule) -> bool:
        return all(any(equal(rule.value(Scope(each)), value) for each in known) for value, known in showing)

    return next(filter(holds, rules), None)


def _text_rules(text: Json, original: Object) -> Iterator[Rule]:
    """The fields that hold a text, then the ways of joining fields to give it."""
    texts = [(value, Field((name,))) for name, value in original.items() if type(value) is str and value]
    yield from (rule for value, rule in texts if value == text)
    for rule in templates(text, texts):
        if not any(type(part) is str and any(map(str.isalnum, part)) for part in getattr(rule, "parts", ())):
            yield rule


def _with_order(survey: Survey, embedding: Embedding, held: Sequence[Entity]) -> Embedding:
    """With the sort that its copies are kept in, if some write shows that they are not kept as sent."""
    link, field = embedding.link, embedding.keeps[1]
    if not any(_rearranged(link, found) for found in survey.by_type[link.child][:SAMPLE]):
        return embedding
    arrays = [array for entity in held if type(array := entity.fields.get(field)) is list and len(array) > 1]
    names = sorted(embedding.outline, key=lambda name: (name != "name", not is_usual(name)))
    for key in (SortKey(name, down, fold_case=True) for name in names for down in (False, True)):
        ordered = evolve(embedding, order=key)
        # Reversed, so that a key under which they all tie does not pass.
        if all(ordered.arranged(array[::-1]) == array for array in arrays):
            return ordered
    return embedding


def keeps_no_order(survey: Survey, link: Link) -> bool:
    """Whether an entity that no call wrote came back with the same copies in another order, as a bare join may."""
    written, last = {found.key for found in survey.by_type[link.child]}, dict[object, list[str]]()
    for seen in survey.extraction.sightings.by_type[link.child] if link.is_many else ():
        keys = list(map(as_text, each_at(seen.shown, link.pointer)))
        earlier = last.setdefault((seen.key, frozenset(keys)), keys)
        if earlier != keys and seen.key not in written:
            return True
    return False


def _rearranged(link: Link, found: Observation) -> bool:
    """Whether a write left the copies otherwise than as those it held, followed by those it sent."""
    copies = each_at(found.after or {}, link.pointer[:-1])
    old = each_at(found.before.fields, link.pointer) if found.before else []
    sent = [as_text(value) for value in _scalars(found.members)]

    def expected(copy: Object) -> tuple[int, int]:
        places = [sent.index(as_text(value)) for value in copy.values() if is_key(value) and as_text(value) in sent]
        if places:
            return 1, min(places)
        key = copy.get(link.field)
        return 0, old.index(key) if key in old else 0

    return EACH in link.pointer and bool(sent) and copies != sorted(copies, key=expected)


def _scalars(value: Json) -> Iterator[Json]:
    if type(value) in (dict, list):
        for member in value.values() if type(value) is dict else value:
            yield from _scalars(member)
    else:
        yield value
