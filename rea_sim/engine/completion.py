"""What the state knows of an entity beyond what one answer shows of it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from rea_sim.model.model import Model
from rea_sim.model.selections import Place, is_unseen, merged
from rea_sim.model.state import Entity, State, shown_name
from rea_sim.model.types import EntityType
from rea_sim.values import words
from rea_sim.values.json import ABSENT, Object, as_text, equal, is_key
from rea_sim.values.unknown import Unknown


def completed(model: Model, states: Callable[[], Sequence[State]], shown: Object, place: Place) -> Object:
    """`shown`, with the other fields of the entity that it is, in the first of the states that holds it.

    It is an entity when it has that entity's id and agrees with it on every scalar. Ids repeat from type to type, so
    a text must agree too, or else the place must be named for the type.
    """
    nouns = {stem for key in place[-2:] for stem in words.stems(key.partition("(")[0])[-1:]}
    for state in states():
        held = [(type, entity) for type in model.types.values() for entity in _holders(state, type, shown)]
        alike = [pair for pair in held if _shares_text(shown, *pair)]
        named = [pair for pair in alike or held if nouns.intersection(words.stems(pair[0].template)[-2:])]
        if chosen := named or alike:
            return _with_fields(model, state, shown, chosen[0][1]) if len(chosen) == 1 else shown
    return shown


def _holders(state: State, type: EntityType, shown: Object) -> Iterator[Entity]:
    if is_key(id := shown.get(type.id_field)):
        for entity in state.having(type.template, (type.id_field,), as_text(id)):
            if all(equal(shown[name], entity.fields[name]) for name in _shared_scalars(shown, entity)):
                yield entity


def _shared_scalars(shown: Object, entity: Entity) -> Iterator[str]:
    for name in shown.keys() & entity.fields.keys():
        if {type(shown[name]), type(entity.fields[name])}.isdisjoint((dict, list, Unknown)):
            yield name


def _shares_text(shown: Object, sort: EntityType, entity: Entity) -> bool:
    texts = (name for name in _shared_scalars(shown, entity) if type(shown[name]) is str and shown[name])
    return len(entity.id) >= 8 or any(name != sort.id_field and not shown[name].isdigit() for name in texts)


def _with_fields(model: Model, state: State, shown: Object, entity: Entity) -> Object:
    known = {name: value for name, value in shown.items() if not is_unseen(value)}
    for stored, value in entity.fields.items():
        known = merged(known, {shown_name(stored): value})
    for invariant in chain(*model.invariants.values()):
        type, name = invariant.keeps
        if type == entity.type and name not in known and (value := invariant.value(state, entity)) is not ABSENT:
            known[name] = value
    return shown | known
