import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rea_sim import Refused
from rea_sim.model.state import ASIDE, Entity
from rea_sim.projections.store import entity_size
from rea_sim.values.json import dumps

TEXTS = st.text(max_size=3) | st.sampled_from([ASIDE + "parent", "\\u0000", "\ud800"])
ENTITIES = st.builds(
    Entity,
    st.tuples(TEXTS, TEXTS, TEXTS),
    st.dictionaries(TEXTS, TEXTS | st.integers() | st.lists(st.none(), max_size=2), max_size=3),
    st.integers(),
    st.sampled_from([(), (4, 11)]),
)


@settings(derandomize=True, database=None)
@given(entity=ENTITIES)
def test_an_entity_counts_for_what_it_adds_to_the_state_document(entity):
    assert entity_size(entity) == len(dumps(entity.document())) + len(",")


@pytest.mark.parametrize("step", [None, 3], ids=["as served", "folded again"])
def test_a_write_may_fill_the_state_to_its_limit_and_no_further(episode, monkeypatch, step):
    episode.call("post_books", body={"title": "Kelp", "pages": 1})
    episode.call("delete_books_by_id", id=1)
    episode.call("patch_settings", body={"theme": "sepia"})
    episode = episode.fork(step)
    state = episode.state()
    del state["rea_state"]["progress"]
    monkeypatch.setattr("rea_sim.engine.committing.STATE_LIMIT", len(dumps(state)) + 2)

    episode.call("patch_books_by_id", id=3, body={"title": "Kelps"})
    episode.call("patch_books_by_id", id=3, body={"title": "Kelpie"})
    with pytest.raises(Refused, match="past 32 MiB"):
        episode.call("patch_books_by_id", id=3, body={"title": "Kelpies"})

    assert episode.call("get_books_by_id", id=3).body["title"] == "Kelpie"
    assert episode.call("delete_books_by_id", id=3).status < 300
