"""Links between types: by path, and by a field that holds another entity's key."""

from collections.abc import Iterator, Sequence
from itertools import islice

from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.structure.places import is_usual
from rea_sim.model.bodies import names_of
from rea_sim.model.links import PARENT, Link
from rea_sim.model.state import ASIDE, Entity
from rea_sim.values import paths, tokens, words
from rea_sim.values.json import Object, as_text, is_key
from rea_sim.values.pointers import EACH, Pointer, each_at

SAMPLE = 300
"""How many versions of a type's entities are searched for what holds on all of them."""
_KEYS_LOOKED_UP = 50
_LONG_KEY = 16
"""A value of this length does not equal a key by chance."""


def versions(survey: Survey, type: str) -> list[Entity]:
    """A sample that favours entities that changed."""
    history = survey.history
    histories = (history.versions[key] for key in history.keys(type))
    changed = (entity for each in histories if len(each) > 1 for _, entity in each if entity)
    sample = (*islice(history.ever(type), SAMPLE // 2), *islice(changed, SAMPLE // 2))
    return list({id(entity): entity for entity in sample}.values())


def _item_type(survey: Survey, template: str) -> str | None:
    """The type whose own item path this is."""
    route = survey.routes.items.get(paths.pattern(template))
    own = route and paths.pattern(paths.join(paths.split(template)[:-1])) == paths.pattern(route.type)
    return route.type if route and own else None


def nesting_link(survey: Survey, type: str) -> Link | None:
    segments = paths.split(type)
    parents = (_item_type(survey, paths.join(segments[:depth])) for depth in range(len(segments) - 1, 0, -1))
    parent = next(filter(None, parents), None)
    return Link(type, parent) if parent else None


def listing_link(survey: Survey, type: str) -> Link | None:
    templates = (outlet.route.parent_template for outlet in survey.extraction.schema.types[type])
    parent = next(filter(None, (_item_type(survey, template) for template in templates if template)), None)
    return Link(type, parent, (PARENT,)) if parent else None


def noun_of(type: str) -> tuple[str, ...]:
    literals = (segment for segment in reversed(paths.split(type)) if not paths.is_parameter(segment))
    return words.stems(next(literals, ""))


def key_links(survey: Survey, type: str, held: Sequence[Entity]) -> Iterator[Link]:
    """Fields whose values are another type's keys, and arrays of such keys."""
    for place in _key_places(held):
        values = {as_text(value) for entity in held for value in each_at(entity.fields, place) if is_key(value)}
        for link in _suggested_links(survey, type, place, values) if values else ():
            if _mostly_resolves(survey, link, values) and not _is_own_key(link, held):
                yield link
                break


def _key_places(held: Sequence[Entity]) -> Iterator[Pointer]:
    """Each field, its elements, and the members of those."""
    for name in dict.fromkeys(name for entity in held for name in entity.fields if name[:1] != ASIDE):
        yield from ((name,), (name, EACH))
    for place, objects in copy_places(held).items():
        yield from ((*place, member) for member in objects[0] if EACH in place)


def _suggested_links(survey: Survey, type: str, place: Pointer, values: set[str]) -> Iterator[Link]:
    """Short values count only when the field is named after the other type, or as that type's own id is."""
    for parent, outlets in survey.extraction.schema.types.items():
        if parent != type and place == (outlets[0].id_field,) and not is_usual(outlets[0].id_field):
            yield Link(type, parent, place, outlets[0].id_field)
    if not (stems := _key_stems(names_of(place)[-1], values)):
        return
    referent, key_word = stems[:-1], stems[-1]
    long = min(map(len, values)) >= _LONG_KEY and (bool(key_word) or place[-1] == EACH)
    for parent, outlets in survey.extraction.schema.types.items():
        noun, identity = noun_of(parent), outlets[0].id_field
        named = bool(noun) and referent[-len(noun) :] == noun
        is_other_field = key_word in survey.fields[parent] and words.stems(identity)[-1:] != (key_word,)
        field = key_word if is_other_field else identity
        if (named or long) and (parent, (field,)) != (type, place):
            yield Link(type, parent, place, field)


def _key_stems(name: str | int, values: set[str]) -> tuple[str, ...]:
    """A field's name as the words for a thing and then a word for a key, if any. Empty when it cannot be read so."""
    stems = words.stems(str(name))
    if not stems:
        return ()
    if stems[-1] in words.KEY_WORDS:
        return stems if len(stems) > 1 else ()
    # A number or a UUID under another type's name is its id.
    if all(tokens.is_digits(value) or tokens.is_uuid(value) for value in values):
        return *stems, "id"
    return *stems, ""


def _mostly_resolves(survey: Survey, link: Link, values: set[str]) -> bool:
    tried = list(islice(values, _KEYS_LOOKED_UP))
    known = [value for value in tried if survey.history.holders(link.parent, (link.field,), value)]
    return 2 * len(known) > len(tried)


def _is_own_key(link: Link, held: Sequence[Entity]) -> bool:
    """A field that repeats its own entity's key refers to no other."""
    if link.parent != link.child:
        return False
    return any(entity.fields.get(link.field) in each_at(entity.fields, link.pointer) for entity in held)


def copy_places(held: Sequence[Entity]) -> dict[Pointer, list[Object]]:
    """The objects that entities hold in their fields, alone or in arrays."""
    found: dict[Pointer, list[Object]] = {}
    for entity in held:
        for name, value in entity.fields.items():
            if name[:1] == ASIDE:
                continue
            if type(value) is dict:
                found.setdefault((name,), []).append(value)
            elif type(value) is list and value and type(value[0]) is dict:
                found.setdefault((name, EACH), []).extend(element for element in value if type(element) is dict)
    return found
