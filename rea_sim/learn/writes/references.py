"""Members that name other entities, and the fields that embed what they name."""

from collections.abc import Callable, Iterator, Sequence

from rea_sim.learn.relations.links import copy_places
from rea_sim.learn.relations.relations import Relations
from rea_sim.learn.rules.samples import Sample
from rea_sim.learn.rules.search import Search
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import Combined, Each
from rea_sim.model.rules.lookups import Arranged, Embedded, Known
from rea_sim.model.rules.sources import Before, Element, PathValue, Sent
from rea_sim.model.rules.transforms import Transform
from rea_sim.values import words
from rea_sim.values.json import Json, Object, as_text, equal, is_key
from rea_sim.values.pointers import Pointer, spell, walk


def reference_rule(relations: Relations, type: str, field: str, samples: Sequence[Sample]) -> Rule | None:
    """One call is evidence here: it sent a key, and the field then held a whole entity that it had not sent."""
    embedding = relations.embedding(type, field)
    lead = next((s for s in samples if _objects(s.target) or _objects(s.scope.before.get(field))), None)
    if lead is None or not (embedding or any(len(found) > 1 for found in _objects(lead.target))):
        return None
    if not embedding and any(_sends_content(sample.scope.members.get(field)) for sample in samples):
        return None
    shown = [*_objects(lead.target), *_objects(lead.scope.before.get(field))]

    def lookup(by: str, operand: Rule) -> Rule:
        return (
            Embedded(embedding, by, operand)
            if embedding
            else Known(known_objects(relations, type, (field,), shown[0], by), by, operand)
        )

    def same(left: Json, right: Json) -> bool:
        # The survey's copies may be out of date, so only which entities they are is compared. The gate checks the rest.
        key = embedding.link.field if embedding else None
        return equal(_keys(left, key), _keys(right, key)) if key else equal(left, right)

    candidates = (rule for named in _named(lead, shown, lookup) for rule in _uses(named, field))
    arranged = (Arranged(embedding, rule) if embedding else rule for rule in candidates)
    return Search().first(arranged, samples, same)


def _sends_content(sent: Json) -> bool:
    """An object with more than keys in it is the field's own value, not the name of something else."""
    return type(sent) is dict and not all(map(words.is_key_name, sent))


def _objects(value: Json) -> list[Object]:
    return [found for found in (value if type(value) is list else [value]) if type(found) is dict and found]


def _keys(value: Json, key: str) -> Json:
    if type(value) is list:
        return [_keys(element, key) for element in value]
    return value.get(key) if type(value) is dict else value


def _named(lead: Sample, shown: list[Object], lookup: Callable[[str, Rule], Rule]) -> Iterator[Rule]:
    def members(value: Json) -> list[str]:
        found = (
            name for copy in shown for name, held in copy.items() if is_key(held) and as_text(held) == as_text(value)
        )
        return (
            [name for name in dict.fromkeys(found) if words.is_key_name(name) or name == "title"]
            if is_key(value)
            else []
        )

    field = set(words.stems(lead.scope.field))
    # Two members may send equal ids by chance, so the one that is named after the field goes first.
    for pointer, value in sorted(
        walk(lead.scope.members), key=lambda found: field.isdisjoint(words.stems(spell(found[0])))
    ):
        if not pointer or any(isinstance(step, int) for step in pointer):
            continue
        if type(value) is list and value:
            for inner, key in walk(value[0]):
                yield from (Each(Sent(pointer), lookup(by, Element(inner))) for by in members(key))
        else:
            yield from (lookup(by, Sent(pointer)) for by in members(value))
    for index, value in enumerate(lead.scope.values):
        yield from (lookup(by, PathValue(index)) for by in members(value))


def _uses(named: Rule, field: str) -> Iterator[Rule]:
    yield named
    yield from (Combined(Before((field,)), operator, named) for operator in ("joined with", "without"))
    yield Transform("null-if-empty", named)


def known_objects(relations: Relations, type: str, place: Pointer, example: Object, by: str) -> Object:
    """Every object of the example's shape that the capture shows, by one of its members. Those at `place` win."""
    groups = {
        (t, p): found
        for t, held in relations.held.items()
        for p, found in {(): [e.fields for e in held], **copy_places(held)}.items()
    }
    own = [copy for (t, p), found in groups.items() if t == type and p[:1] == place for copy in found]
    # The signed-in user sees more of themselves than of others, so their other copies say nothing of this place.
    documents = relations.survey.extraction.documents().values()
    selves = [
        document[by] for document in documents if isinstance(document, dict) and document.keys() == example.keys()
    ]
    others = (copy for found in groups.values() for copy in found if copy.get(by) not in selves)
    known: Object = {}
    for candidate in (*own, *others):
        if candidate.keys() == example.keys() and is_key(candidate[by]):
            known.setdefault(as_text(candidate[by]), candidate)
    return known
