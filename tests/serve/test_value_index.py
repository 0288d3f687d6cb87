from hypothesis import given, settings
from hypothesis import strategies as st

from rea_sim.events.effects import EntityCreated, EntityDeleted, EntityUpdated, StateLoaded
from rea_sim.model.state import Entity
from rea_sim.projections.base import Base
from rea_sim.projections.store import Store
from rea_sim.values.pointers import EACH

TAGS = st.lists(st.sampled_from("abc"), max_size=3)


def key(number):
    return "/notes", "/notes", str(number)


@settings(derandomize=True, database=None)
@given(loaded=st.lists(TAGS, max_size=3), writes=st.lists(st.tuples(st.integers(0, 4), st.none() | TAGS)))
def test_the_holders_of_a_value_are_those_that_a_search_finds_after_every_write(loaded, writes):
    entities = tuple(Entity(key(number), {"tags": tags}, number) for number, tags in enumerate(loaded))
    store = Store(Base(StateLoaded("", [], entities, {})))
    for rank, (number, tags) in enumerate(writes, len(loaded)):
        if tags is None:
            store.apply(EntityDeleted(key(number)))
        elif store.entity(key(number)):
            store.apply(EntityUpdated(key(number), {"tags": tags}))
        else:
            store.apply(EntityCreated(key(number), {"tags": tags}, rank))
        for tag in "abc":
            searched = [entity for entity in store.everything() if tag in entity.fields["tags"]]
            assert store.having("/notes", ("tags", EACH), tag) == searched
