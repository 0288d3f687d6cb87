"""Links between types: by path, by a field that holds another entity's key, and by embedded copies."""

from collections.abc import Iterator, Sequence
from itertools import islice

from attrs import evolve

from rea_sim.learn.reads.outlets import is_usual
from rea_sim.learn.survey import Survey
from rea_sim.model.invariants import Embedding
from rea_sim.model.links import PARENT, Link
from rea_sim.model.order import SortKey
from rea_sim.model.rules.transforms import narrowed, outline_of
from rea_sim.model.state import ASIDE, Entity
from rea_sim.values import paths, tokens, words
from rea_sim.values.json import ABSENT, Json, Object, as_text, equal, is_key
from rea_sim.values.pointers import EACH, Pointer, at, each_at

SAMPLE = 300
"""How many versions of a type's entities are searched for what holds on all of them."""


def versions(survey: Survey, type: str) -> list[Entity]:
    """A sample that favours entities that changed."""
    history = survey.history
    changed = (e for key in history.keys(type) if len(history.versions[key]) > 1 for _, e in history.versions[key] if e)
    return list({id(e): e for e in (*islice(history.ever(type), SAMPLE // 2), *islice(changed, SAMPLE // 2))}.values())


def _item_type(survey: Survey, template: str) -> str | None:
    """The type whose own item path this is."""
    route = survey.classifier.items.get(paths.pattern(template))
    own = route and paths.pattern(paths.join(paths.split(template)[:-1])) == paths.pattern(route.type)
    return route.type if route and own else None


def nesting_link(survey: Survey, type: str) -> Link | None:
    segments = paths.split(type)
    parents = (_item_type(survey, paths.join(segments[:depth])) for depth in range(len(segments) - 1, 0, -1))
    parent = next(filter(None, parents), None)
    return Link(type, parent) if parent else None


def listing_link(survey: Survey, type: str) -> Link | None:
    templates = (outlet.route.parent_template for outlet in survey.extraction.graph.types[type])
    parent = next(filter(None, (_item_type(survey, template) for template in templates if template)), None)
    return Link(type, parent, (PARENT,)) if parent else None


def _noun(type: str) -> tuple[str, ...]:
    return words.stems(next((s for s in reversed(paths.split(type)) if not paths.is_parameter(s)), ""))


def key_links(survey: Survey, type: str, held: Sequence[Entity]) -> Iterator[Link]:
    """Fields whose values are another type's keys. Short values count only when the field is named after that type."""
    for name in dict.fromkeys(name for entity in held for name in entity.fields if name[:1] != ASIDE):
        values = {as_text(value) for entity in held if is_key(value := entity.fields.get(name))}
        stems = words.stems(name)
        if (
            values
            and stems
            and stems[-1] not in words.KEY_WORDS
            and all(tokens.is_digits(v) or tokens.is_uuid(v) for v in values)
        ):
            stems = (*stems, "id")  # A number or a UUID under another type's name is its id.
        if not values or len(stems) < 2 or stems[-1] not in words.KEY_WORDS:
            continue
        for parent, outlets in survey.extraction.graph.types.items():
            named = bool(noun := _noun(parent)) and stems[:-1][-len(noun) :] == noun
            field = next((f for f in (outlets[0].id_field, stems[-1]) if words.stems(f)[-1:] == stems[-1:]), "")
            if (named or min(map(len, values)) >= 16) and field and (parent != type or field != name):
                known = [value for value in islice(values, 50) if survey.history.holders(parent, (field,), value)]
                own = parent == type and any(e.fields.get(name) == e.fields.get(field) for e in held)
                if 2 * len(known) > min(len(values), 50) and not own:
                    yield Link(type, parent, (name,), field)
                    break


def copy_places(held: Sequence[Entity]) -> dict[Pointer, list[Object]]:
    """The objects that entities hold in their fields, alone or in arrays."""
    found: dict[Pointer, list[Object]] = {}
    for entity in held:
        for name, value in entity.fields.items():
            if type(value) is dict and name[:1] != ASIDE:
                found.setdefault((name,), []).append(value)
            elif type(value) is list and value and type(value[0]) is dict and name[:1] != ASIDE:
                found.setdefault((name, EACH), []).extend(x for x in value if type(x) is dict)
    return found


def _in_scope(child: str, parent: str) -> bool:
    """Whether a child's path says in which of the parent's collections to look, or needs not."""
    ours, theirs = paths.split(paths.pattern(parent)), paths.split(paths.pattern(child))
    last = max((index for index, segment in enumerate(ours) if segment == "{}"), default=-1)
    return ours[: last + 1] == theirs[: last + 1]


def embeddings(survey: Survey, type: str, held: Sequence[Entity]) -> Iterator[Embedding]:
    for place, copies in copy_places(held).items():
        key = next((name for name in copies[0] if is_usual(name) and all(is_key(c.get(name)) for c in copies)), None)
        for parent in survey.extraction.graph.types if key else ():
            link = Link(type, parent, (*place, key or ""), key or "")
            below = paths.pattern(parent).startswith(paths.pattern(type) + "/{}/")
            if _in_scope(type, parent) and not below and (pairs := _originals(survey, link, copies)):
                yield _embedding(link, copies, pairs, held)
                break


def _originals(survey: Survey, link: Link, copies: list[Object]) -> list[tuple[Object, list[Object]]]:
    """Each copy with the versions of the entity that it copies. Empty unless they agree in some text."""
    history, found = survey.history, []
    distinct = list({as_text(copy[link.field]): copy for copy in reversed(copies)}.values())[:50]
    for copy in distinct:
        keys = history.holders(link.parent, (link.field,), copy[link.field])
        if known := [entity.fields for key in keys for _, entity in history.versions[key][:20] if entity]:
            texts = [name for name, value in copy.items() if type(value) is str and value and name != link.field]
            named = len(copy) == 1 and words.stems(str(link.pointer[0])) == _noun(link.parent)
            if not named and not any(
                sum(copy[name] == fields.get(name) for name in texts) * 3 > len(texts) for fields in known
            ):
                return []
            found.append((copy, known))
    return found


def _embedding(
    link: Link, copies: list[Object], pairs: list[tuple[Object, list[Object]]], held: Sequence[Entity]
) -> Embedding:
    outline: Object = outline_of(list(copies))

    def follows(name: str) -> bool:
        # A count in a copy may be newer than any that was read, so a number need only be there.
        return all(
            any(
                name in fields
                and (
                    type(copy[name]) is int is type(fields[name])
                    or equal(narrowed(fields[name], outline[name]), copy[name])
                )
                for fields in known
            )
            for copy, known in pairs
            if name in copy
        )

    taken = {name: inner for name, inner in outline.items() if follows(name)}
    values = [entity.fields.get(str(link.pointer[0]), ABSENT) for entity in held]
    renamed = tuple((name, place) for name in outline if name not in taken and (place := _within(name, pairs)))
    return Embedding(
        link,
        taken,
        len(taken) + len(renamed) == len(outline),
        renamed,
        null_if_empty=None in values and [] not in values,
    )


def _within(name: str, pairs: list[tuple[Object, list[Object]]]) -> Pointer | None:
    """Where a copy has a key in place of the object that its original nests."""
    nested = pairs[0][1][0].get(name)
    places = [(name, inner) for inner in nested if words.is_key_name(inner)] if type(nested) is dict else []
    return next((p for p in places if all(equal(at(known[0], p), copy.get(name)) for copy, known in pairs)), None)


def with_order(survey: Survey, embedding: Embedding, held: Sequence[Entity]) -> Embedding:
    """With the sort that its copies are kept in, if some write shows that they are not kept as sent."""
    link, field = embedding.link, embedding.keeps[1]
    arrays = [array for entity in held if type(array := entity.fields.get(field)) is list and len(array) > 1]
    if not any(
        _rearranged(link, found.before, found.after, found.members) for found in survey.by_type[link.child][:SAMPLE]
    ):
        return embedding
    names = sorted(embedding.outline, key=lambda name: (name != "name", not is_usual(name)))
    keys = (SortKey(name, down, fold_case=True) for name in names for down in (False, True))
    order = next(
        (key for key in keys if all(evolve(embedding, order=key).arranged(a[::-1]) == a for a in arrays)), None
    )
    return evolve(embedding, order=order)


def _rearranged(link: Link, before: Entity | None, after: Object | None, members: Json) -> bool:
    copies = each_at(after or {}, link.pointer[:-1])
    old = each_at(before.fields, link.pointer) if before else []
    sent = [as_text(value) for value in _scalars(members)]

    def expected(copy: Object) -> tuple[int, int]:
        places = [sent.index(as_text(value)) for value in copy.values() if is_key(value) and as_text(value) in sent]
        key = copy.get(link.field)
        return (1, min(places)) if places else (0, old.index(key) if key in old else 0)

    return EACH in link.pointer and bool(sent) and copies != sorted(copies, key=expected)


def _scalars(value: Json) -> Iterator[Json]:
    if type(value) in (dict, list):
        for member in value.values() if type(value) is dict else value:
            yield from _scalars(member)
    else:
        yield value
