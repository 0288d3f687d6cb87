"""The application's own refusals: given in its words where one was recorded, and declined where none was."""

import pytest

from support.apps_scripted import KILNS, POTS, Pottery, answered, assert_declined, inferred, kilns, pots, two_new_pots


def shop():
    return two_new_pots(Pottery({POTS: pots(height=(20, 35, 8, 28, 14))}), height=(9, 6))


MISTAKES = {
    "missing-member": ({"height": 4}, 422, {"error": "name is required"}, {"height": 71}),
    "wrong-type": ({"name": "Urn", "height": "tall"}, 400, {"error": "bad height"}, {"name": "Vase", "height": [1]}),
    "duplicate": ({"name": "Milk jug", "height": 4}, 409, {"error": "taken"}, {"name": "Salt pig", "height": 71}),
}


@pytest.mark.parametrize("guard", MISTAKES)
def test_a_mistake_like_a_recorded_one_gets_the_recorded_refusal(guard):
    sent, status, error, fresh = MISTAKES[guard]
    episode = shop().post(POTS, sent, error, status).read().episode()
    assert inferred(episode, "POST", POTS, fresh) == (guard, status, error)
    assert answered(episode, "POST", POTS, {"name": "Vase", "height": 71})["name"] == "Vase"


@pytest.mark.parametrize("guard", ["missing-member", "wrong-type"])
def test_a_mistake_that_was_never_recorded_is_declined(guard):
    assert_declined(shop().episode(), "POST", POTS, MISTAKES[guard][3])


def test_a_repeat_is_declined_when_one_was_refused_and_another_stored():
    story = shop().post(POTS, {"name": "Milk jug", "height": 4}, {"error": "taken"}, 409).read()
    episode = story.create(f"{POTS}/18", {"name": "Tea bowl", "height": 5}).episode()
    assert_declined(episode, "POST", POTS, {"name": "Salt pig", "height": 71})


def versioned():
    story = Pottery({POTS: pots(version=(3, 1, 4, 2, 6))}).update(
        f"{POTS}/11", {"name": "Ewer", "version": 3}, version=4
    )
    return story.update(f"{POTS}/12", {"name": "Crock", "version": 1}, version=2)


def test_a_stale_version_gets_the_recorded_refusal():
    episode = versioned().patch(f"{POTS}/11", {"name": "Jar", "version": 3}, {"error": "stale"}, 409).read().episode()
    assert answered(episode, "PATCH", f"{POTS}/15", {"name": "Pig", "version": 6})["version"] == 7
    again = {"name": "Hog", "version": 6}
    assert inferred(episode, "PATCH", f"{POTS}/15", again) == ("stale-version", 409, {"error": "stale"})


def test_a_stale_version_is_declined_when_none_was_recorded():
    assert_declined(versioned().episode(), "PATCH", f"{POTS}/15", {"name": "Pig", "version": 5})


def nested():
    story = Pottery({KILNS: kilns(), f"{KILNS}/1/pots": pots()[:3], f"{KILNS}/2/pots": pots()[3:]})
    return story.create(f"{KILNS}/1/pots/16", {"name": "Urn"}).create(f"{KILNS}/2/pots/17", {"name": "Cup"})


def test_a_missing_parent_gets_the_recorded_refusal():
    episode = nested().post(f"{KILNS}/77/pots", {"name": "Jar"}, {"error": "no kiln"}, 404).episode()
    assert inferred(episode, "POST", f"{KILNS}/88/pots", {"name": "Vase"}) == (
        "missing-parent",
        404,
        {"error": "no kiln"},
    )


def test_a_missing_parent_is_declined_when_none_was_recorded():
    assert_declined(nested().episode(), "POST", f"{KILNS}/88/pots", {"name": "Vase"})
