"""What several calls of a write show together, and what is declined when they do not show it."""

from support.apps_scripted import POTS, Pottery, answered, assert_declined, names, pots, two_new_pots
from support.plans import token

GLAZES = ("ash", "salt", "tin", "ash", "slip")


def glazed(**options):
    return Pottery({POTS: pots(glaze=GLAZES)}, **options)


def test_a_member_left_out_takes_the_default_that_a_call_showed():
    story = two_new_pots(glazed(), glaze=("tin", "salt")).create(f"{POTS}/18", {"name": "Urn"}, glaze="clear")
    episode = story.episode()
    assert answered(episode, "POST", POTS, {"name": "Vase"})["glaze"] == "clear"
    assert answered(episode, "POST", POTS, {"name": "Mug", "glaze": "iron"})["glaze"] == "iron"


def test_leaving_out_a_member_that_every_call_sent_is_declined():
    assert_declined(two_new_pots(glazed(), glaze=("tin", "salt")).episode(), "POST", POTS, {"name": "Vase"})


def test_leaving_out_a_member_whose_defaults_disagree_is_declined():
    story = two_new_pots(glazed(), glaze=("tin", "salt"))
    story.create(f"{POTS}/18", {"name": "Urn"}, glaze="clear").create(f"{POTS}/19", {"name": "Cup"}, glaze="iron")
    assert_declined(story.episode(), "POST", POTS, {"name": "Vase"})


def enveloped():
    return two_new_pots(glazed(wrap=lambda body: {"data": body}), glaze=("tin", "salt")).episode()


def test_members_are_read_from_the_envelope_that_the_calls_used():
    episode = enveloped()
    made = answered(episode, "POST", POTS, {"data": {"name": "Vase", "glaze": "iron"}})["data"]
    assert answered(episode, "GET", f"{POTS}/{made['id']}") == {"data": {**made, "name": "Vase", "glaze": "iron"}}


def test_a_body_without_the_envelope_is_declined():
    assert_declined(enveloped(), "POST", POTS, {"name": "Vase", "glaze": "iron"})


def put_whole():
    story = glazed().update(f"{POTS}/11", {"name": "Ewer", "glaze": "iron"}, method="PUT")
    return story.update(f"{POTS}/12", {"name": "Crock", "glaze": "tin"}, method="PUT")


def test_a_put_that_kept_what_it_left_out_merges():
    episode = put_whole().update(f"{POTS}/13", {"name": "Bowl"}, method="PUT").episode()
    assert answered(episode, "PUT", f"{POTS}/15", {"name": "Pig"}) == {"id": 15, "name": "Pig", "glaze": "slip"}


def test_a_put_that_dropped_what_it_left_out_replaces():
    story = put_whole()
    for id, name in (13, "Bowl"), (14, "Flagon"):
        del story.rows[POTS][id]["glaze"]
        story.update(f"{POTS}/{id}", {"name": name}, method="PUT")
    assert answered(story.episode(), "PUT", f"{POTS}/15", {"name": "Pig"}) == {"id": 15, "name": "Pig"}


def test_a_put_that_reset_what_it_left_out_gives_the_default():
    story = put_whole()
    for id, name in (13, "Bowl"), (14, "Flagon"):
        story.update(f"{POTS}/{id}", {"name": name}, method="PUT", glaze="clear")
    assert answered(story.episode(), "PUT", f"{POTS}/15", {"name": "Pig"})["glaze"] == "clear"


def test_a_partial_put_is_declined_when_every_put_was_whole():
    assert_declined(put_whole().episode(), "PUT", f"{POTS}/15", {"name": "Pig"})


def cleared_once():
    story = glazed().update(f"{POTS}/11", {"name": "Ewer", "glaze": "iron"})
    return story.update(f"{POTS}/12", {"name": "Crock"}, glaze=None)


def test_a_member_that_a_patch_cleared_is_cleared_when_left_out():
    assert answered(cleared_once().episode(), "PATCH", f"{POTS}/15", {"name": "Pig"})["glaze"] is None


def test_a_member_that_was_once_cleared_and_once_kept_is_declined():
    episode = cleared_once().update(f"{POTS}/13", {"name": "Bowl"}).episode()
    assert_declined(episode, "PATCH", f"{POTS}/15", {"name": "Pig"})


def keyed():
    story = Pottery({POTS: [{**pot, "id": f"shelf-{letter}"} for pot, letter in zip(pots(), "abcde", strict=True)]})
    story.update(f"{POTS}/shelf-a", {"name": "Ewer"}, method="PUT")
    return story.update(f"{POTS}/shelf-b", {"name": "Crock"}, method="PUT")


def test_a_put_at_a_new_id_creates_where_one_did():
    story = keyed()
    for id, name in ("porch", "Urn"), ("attic", "Cup"):
        story.edit(at := f"{POTS}/{id}", name=name).put(at, {"name": name}, story.item(at), 201).read(at)
    episode = story.episode()
    assert [episode.request("PUT", f"{POTS}/cellar", {"name": name}).status for name in ("Vase", "Mug")] == [201, 200]
    assert answered(episode, "GET", f"{POTS}/cellar") == {"id": "cellar", "name": "Mug"}


def test_a_put_at_a_new_id_is_declined_where_none_was_recorded():
    assert_declined(keyed().episode(), "PUT", f"{POTS}/cellar", {"name": "Vase"})


def chosen_ids():
    story = keyed().create(f"{POTS}/porch", {"id": "porch", "name": "Urn"})
    return story.create(f"{POTS}/attic", {"id": "attic", "name": "Cup"}).episode()


def test_a_create_keeps_the_id_that_the_client_chose():
    episode = chosen_ids()
    answered(episode, "POST", POTS, {"id": "cellar", "name": "Vase"})
    assert answered(episode, "GET", f"{POTS}/cellar")["name"] == "Vase"


def test_choosing_an_id_that_is_held_is_declined():
    assert_declined(chosen_ids(), "POST", POTS, {"id": "shelf-c", "name": "Vase"})


def flipped_once():
    return Pottery({POTS: pots(lit=False)}).act(f"{POTS}/11", "flip", lit=True)


def test_an_action_seen_to_go_both_ways_toggles():
    episode = flipped_once().act(f"{POTS}/11", "flip", lit=False).act(f"{POTS}/12", "flip", lit=True).episode()
    assert [answered(episode, "POST", f"{POTS}/14/flip")["lit"] for _ in range(3)] == [True, False, True]


def test_repeating_an_action_that_may_set_or_toggle_is_declined():
    episode = flipped_once().act(f"{POTS}/12", "flip", lit=True).episode()
    assert answered(episode, "POST", f"{POTS}/14/flip")["lit"] is True
    assert_declined(episode, "POST", f"{POTS}/14/flip")


def with_a_memo():
    return Pottery({POTS: pots()}).create(f"{POTS}/16", {"name": "Urn", "memo": "by the door"}, {"name": "Urn"})


def test_a_member_that_several_calls_sent_and_no_read_showed_is_write_only():
    episode = with_a_memo().create(f"{POTS}/17", {"name": "Cup", "memo": "top shelf"}, {"name": "Cup"}).episode()
    made = answered(episode, "POST", POTS, {"name": "Vase", "memo": "fragile"})
    assert answered(episode, "GET", f"{POTS}/{made['id']}") == {"id": made["id"], "name": "Vase"}


def test_a_member_that_one_call_sent_and_no_read_showed_is_declined():
    assert_declined(with_a_memo().episode(), "POST", POTS, {"name": "Vase", "memo": "fragile"})


def test_a_schemaless_store_keeps_members_that_no_call_sent():
    story = Pottery({POTS: pots()}).create(f"{POTS}/16", {"name": "Urn", "handles": 2})
    episode = story.create(f"{POTS}/17", {"name": "Cup", "rim": "gilt"}).create(f"{POTS}/18", {"name": "Pan"}).episode()
    made = answered(episode, "POST", POTS, {"name": "Vase", "spout": {"long": True}})
    assert answered(episode, "GET", f"{POTS}/{made['id']}")["spout"] == {"long": True}
    assert names(episode)[-1] == "Vase"


def test_a_member_that_no_call_sent_is_declined_without_signs_of_a_schemaless_store():
    assert_declined(two_new_pots(Pottery({POTS: pots()})).episode(), "POST", POTS, {"name": "Vase", "spout": True})


def test_a_new_id_keeps_the_prefix_that_every_id_has():
    ids = [f"pot_{token(n, 14)}" for n in range(7)]
    story = Pottery({POTS: pots(id=tuple(ids))})
    story.create(f"{POTS}/{ids[5]}", {"name": "Urn"}).create(f"{POTS}/{ids[6]}", {"name": "Cup"})
    assert answered(story.episode(), "POST", POTS, {"name": "Vase"})["id"].startswith("pot_")
