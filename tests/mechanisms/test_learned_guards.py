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


def test_a_refusal_quotes_the_call_at_hand():
    story = shop().post(POTS, {"name": "Milk jug", "height": 4}, {"error": "'Milk jug' is taken"}, 409)
    episode = story.get(f"{POTS}/99", {"error": "no pot 99", "status": "404"}, 404).read().episode()
    assert inferred(episode, "POST", POTS, {"name": "Salt pig", "height": 7})[2] == {"error": "'Salt pig' is taken"}
    episode = Pottery({POTS: pots()}).get(f"{POTS}/99", {"error": "no pot 99 in v1.99"}, 404).episode()
    assert episode.request("GET", f"{POTS}/73").body == {"error": "no pot 73 in v1.99"}


def test_a_refusal_names_the_member_at_fault():
    episode = shop().post(POTS, {"height": 4}, {"name": ["name is not valid"]}, 422).read().episode()
    assert inferred(episode, "POST", POTS, {"name": "Urn", "height": "tall"})[2] == {"height": ["height is not valid"]}


def test_a_label_of_the_message_names_no_member():
    story = two_new_pots(Pottery({POTS: pots(description="plain")}), description=("tall", "wide"))
    story.post(POTS, {"name": "Urn"}, {"title": "Bad Request", "description": "The kiln is cold today"}, 400)
    assert_declined(story.read().episode(), "POST", POTS, {"name": "Vase"})


def test_a_value_past_a_refused_one_is_refused_and_one_between_is_declined():
    episode = shop().post(POTS, {"name": "Urn", "height": 90}, {"error": "height is too great"}, 422).read().episode()
    assert inferred(episode, "POST", POTS, {"name": "Vase", "height": 95})[:2] == ("out-of-range", 422)
    assert_declined(episode, "POST", POTS, {"name": "Vase", "height": 60})
    assert answered(episode, "POST", POTS, {"name": "Vase", "height": 30})["height"] == 30


def test_a_bound_that_the_message_gives_is_taken():
    story = shop().post(POTS, {"name": "Urn", "height": 90}, {"error": "height must be at most 70"}, 422)
    assert answered(story.read().episode(), "POST", POTS, {"name": "Vase", "height": 60})["height"] == 60


def test_once_a_word_was_refused_as_unknown_only_accepted_words_are_taken():
    story = two_new_pots(Pottery({POTS: pots(glaze=("ash", "tin", "ash", "salt", "tin"))}), glaze=("tin", "ash"))
    episode = story.post(POTS, {"name": "Urn", "glaze": "mauve"}, {"error": "unknown: mauve"}, 400).read().episode()
    assert_declined(episode, "POST", POTS, {"name": "Vase", "glaze": "teal"})
    assert answered(episode, "POST", POTS, {"name": "Vase", "glaze": "salt"})["glaze"] == "salt"


def test_two_fields_may_be_unique_together():
    story = Pottery({POTS: pots(name=("Jug", "Jug", "Bowl", "Bowl", "Pig"), shelf=("top", "low", "top", "low", "top"))})
    story.create(f"{POTS}/16", {"name": "Pig", "shelf": "low"}).create(f"{POTS}/17", {"name": "Jug", "shelf": "mid"})
    episode = story.post(POTS, {"name": "Jug", "shelf": "top"}, {"error": "it is there"}, 409).read().episode()
    assert inferred(episode, "POST", POTS, {"name": "Bowl", "shelf": "low"})[:2] == ("duplicate", 409)
    assert answered(episode, "POST", POTS, {"name": "Bowl", "shelf": "mid"})["shelf"] == "mid"


def fired():
    return two_new_pots(Pottery({KILNS: kilns(), POTS: pots(kiln_id=(1, 2, 1, 2, 1))}), kiln_id=(3, 2))


def test_a_reference_to_nothing_is_never_stored():
    assert_declined(fired().episode(), "POST", POTS, {"name": "Vase", "kiln_id": 44})


def test_a_reference_to_nothing_gets_the_recorded_refusal():
    episode = fired().post(POTS, {"name": "Urn", "kiln_id": 55}, {"error": "no kiln 55"}, 404).read().episode()
    sent = {"name": "Vase", "kiln_id": 44}
    assert inferred(episode, "POST", POTS, sent) == ("missing-reference", 404, {"error": "no kiln 44"})


def test_a_withheld_tool_still_gives_the_applications_refusals():
    story = Pottery({POTS: pots()}).get(f"{POTS}/99", {"error": "none"}, 404)
    story.patch(f"{POTS}/11", {"name": "Tea bowl"}, {"error": "taken"}, 409)
    story.edit(f"{POTS}/12", name="Crock").patch(f"{POTS}/12", {"name": "Crock"}, story.item(f"{POTS}/12"))
    episode = story.episode()
    assert "patch_pots_by_id" not in episode.environment.offered
    assert inferred(episode, "PATCH", f"{POTS}/13", {"name": "Salt pig"}) == ("duplicate", 409, {"error": "taken"})
    assert episode.request("PATCH", f"{POTS}/77", {"name": "Jar"}).status == 404
    assert episode.request("PATCH", f"{POTS}/13", {"name": "Jar"}).body["code"] == "not_served"
