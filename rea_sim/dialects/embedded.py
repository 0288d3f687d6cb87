"""Entities that reads show only inside their parents, though writes make and change them one by one.

Each such list is also given to the learner as a read of its own, which asks for the children of one parent. The
children then have a type, and the parent's member is learned as a list of them.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from rea_sim.dialects.procedures import Spelled, body_of
from rea_sim.model.operations import Intent
from rea_sim.model.selections import TYPE_NAME, id_name
from rea_sim.values import words
from rea_sim.values.json import Json, Object, as_text, is_key
from rea_sim.values.pointers import leaves

_PARENTS: Final = 20
"""For how many parents in one answer the children are read."""


class _Family(NamedTuple):
    parent: Object
    member: str
    children: list[Object]


def with_children(calls: Sequence[Spelled], base: str) -> list[Spelled]:
    """The calls, each read followed by the reads of the children that it embeds."""
    reads = [call for call in calls if call.exchange.intent is Intent.READ and call.status < 300]
    writes = [call for call in calls if call.exchange.intent is not Intent.READ and call.status < 300]
    listed = {mark for call in reads for shown in _outermost(call.response.value) for mark in _marks(shown)}
    written = {mark for call in writes for mark in _written(call.response.value)}
    families = {call.exchange: list(_families(call.response.value)) for call in reads}
    places: dict[tuple[str, str], list[_Family]] = defaultdict(list)
    for call in reads:
        for family in families[call.exchange]:
            places[call.path, family.member].append(family)
    readers = {}
    for number, (place, found) in enumerate(places.items(), 2):
        marks = {mark for family in found for child in family.children for mark in _marks(child)}
        if marks.isdisjoint(listed) and _is_written(found, marks, written) and _have_one_parent(found):
            readers[place] = f"{base}/{_noun(found)}~{number}", _link(place[0], found)
    spelled = []
    for call in calls:
        spelled.append(call)
        own = [family for family in families.get(call.exchange, ()) if (call.path, family.member) in readers]
        spelled += [_read(call, family, *readers[call.path, family.member]) for family in own[:_PARENTS]]
    return spelled


def _read(call: Spelled, family: _Family, path: str, link: str) -> Spelled:
    asked = {link: _id(family.parent)}
    return call._replace(path=path, request=body_of(asked), response=body_of([c | asked for c in family.children]))


def _id(shown: Object) -> Json:
    return shown.get(id_name(shown))


def _outermost(value: Json) -> Iterator[Object]:
    """The entities of a result that lie within no other."""
    if type(value) is dict and id_name(value):
        yield value
    elif type(value) in (dict, list):
        for member in value.values() if type(value) is dict else value:
            yield from _outermost(member)


def _families(result: Json) -> Iterator[_Family]:
    for parent in _outermost(result):
        for member, value in parent.items():
            if type(value) is list and all(type(child) is dict and id_name(child) for child in value):
                yield _Family(parent, member, value)


def _marks(shown: Object) -> Iterator[tuple[str, ...]]:
    """What two showings of one entity share: an id, with its type's name or else with a text."""
    key = id_name(shown), as_text(_id(shown))
    if TYPE_NAME in shown:
        yield *key, shown[TYPE_NAME]
        return
    for name, value in shown.items():
        if type(value) is str and len(value) > 2 and not value[0].isdigit() and (name != key[0] or len(value) > 7):
            yield *key, name, value


def _written(result: Json) -> Iterator[tuple[str, ...]]:
    """The entities that a write answered with, and the ids that it answered with under the name of their field."""
    for shown in _outermost(result):
        yield from _marks(shown)
    for pointer, value in leaves(result):
        if len(pointer) == 2 and type(pointer[1]) is int and is_key(value):
            yield words.singular(str(pointer[0])), as_text(value)


def _is_written(found: Sequence[_Family], marks: set[tuple[str, ...]], written: set[tuple[str, ...]]) -> bool:
    keys = {(id_name(child), as_text(_id(child))) for family in found for child in family.children}
    return not written.isdisjoint(marks | {key for key in keys if key[0].lower() != "id"})


def _have_one_parent(found: Sequence[_Family]) -> bool:
    parents: dict[Json, Json] = {}
    pairs = ((_id(child), _id(family.parent)) for family in found for child in family.children)
    return all(parents.setdefault(child, parent) == parent for child, parent in pairs)


def _noun(found: Sequence[_Family]) -> str:
    child = next(child for family in found for child in family.children)
    return "".join(filter(str.isalnum, as_text(child.get(TYPE_NAME) or found[0].member.split("(")[0].split(".")[0])))


def _link(path: str, found: Sequence[_Family]) -> str:
    """The children's field that holds their parent's id. If they show none, it is named for the parent."""
    pairs = [(child, _id(family.parent)) for family in found for child in family.children]
    own = (name for name in pairs[0][0] if name != id_name(pairs[0][0]) and name.lower().endswith("id"))
    if link := next((name for name in own if all(child.get(name) == parent for child, parent in pairs)), None):
        return link
    parent = found[0].parent
    if id_name(parent).lower() != "id" and id_name(parent) not in pairs[0][0]:
        return id_name(parent)
    said = words.stems(as_text(parent.get(TYPE_NAME) or path.partition("~")[0].rpartition("/")[2]))
    return "".join(word.title() if index else word for index, word in enumerate((*said, "id")))
