"""A value that is unlike all the recorded ones, in a way that applications often mind, is declined."""

import pytest

from support.apps_scripted import POTS, Pottery, answered, assert_declined, pots, two_new_pots

NEW = {"name": "Vase", "status": "raw", "code": "vase-1", "weight": 2, "size": {"high": 3, "wide": 2}}


@pytest.fixture(scope="module")
def environment():
    rows = pots(
        status=("raw", "fired", "raw", "fired", "fired"),
        code=lambda pot: f"pot-{pot['id']}",
        weight=(3, 5, 2, 8, 4),
        size=lambda pot: {"high": pot["id"], "wide": 4},
    )
    story = Pottery({POTS: rows})
    sizes = {"high": 7, "wide": 9}, {"high": 6, "wide": 1}
    two_new_pots(story, status=("raw", "fired"), code=("lamp", "cup"), weight=(6, 7), size=sizes)
    story.update(f"{POTS}/11", {"size": {"high": 20, "wide": 21}})
    return story.update(f"{POTS}/12", {"weight": 9}).load()


def test_new_values_like_the_recorded_ones_are_stored(environment):
    assert answered(environment.episode(), "POST", POTS, NEW).items() >= NEW.items()


@pytest.mark.parametrize(
    "odd",
    [{"status": "broken"}, {"code": "Vase One"}, {"weight": -2}, {"name": " "}],
    ids=["state", "key", "negative", "blank"],
)
def test_an_unlike_value_is_declined(environment, odd):
    assert_declined(environment.episode(), "POST", POTS, NEW | odd)
    assert_declined(environment.episode(), "PATCH", f"{POTS}/13", odd)


def test_a_longer_text_than_any_recorded_is_stored(environment):
    assert answered(environment.episode(), "PATCH", f"{POTS}/13", {"name": "x" * 300})["name"] == "x" * 300


def test_part_of_an_object_is_declined_until_a_call_shows_whether_it_merges(environment):
    assert_declined(environment.episode(), "PATCH", f"{POTS}/13", {"size": {"high": 1}})


def test_part_of_an_object_replaces_it_once_a_call_did():
    story = Pottery({POTS: pots(size=lambda pot: {"high": pot["id"], "wide": 4})})
    episode = story.update(f"{POTS}/11", {"size": {"high": 20}}).update(f"{POTS}/12", {"size": {"wide": 9}}).episode()
    assert answered(episode, "PATCH", f"{POTS}/13", {"size": {"high": 1}})["size"] == {"high": 1}
