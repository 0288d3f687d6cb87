"""One type behind several routes, and references between types, also after a trip through the state document."""

import pytest

from support.apps_scripted import KILNS, POTS, Pottery, answered, assert_declined, kilns, names, pots, reloaded
from support.story import Story

HOMES = (1, 1, 2, 2, 3)


@pytest.fixture(params=["live", "reloaded"])
def onward(request):
    return reloaded if request.param == "reloaded" else lambda episode: episode


def made_under_a_kiln(read_elsewhere=True):
    rows = pots(kiln_id=HOMES)
    story = Pottery(
        {KILNS: kilns(), **{f"{KILNS}/{k}/pots": [r for r in rows if r["kiln_id"] == k] for k in (1, 2, 3)}}
    )
    for row in rows[:2] if read_elsewhere else ():
        story.get(f"{POTS}/{row['id']}", row)
    for id, kiln, name in (16, 1, "Urn"), (17, 2, "Cup"):
        story.create(at := f"{KILNS}/{kiln}/pots/{id}", {"name": name}, kiln_id=kiln)
        if read_elsewhere:
            story.get(f"{POTS}/{id}", story.item(at))
    return story


def test_an_entity_made_under_a_parent_is_read_by_its_own_route(onward):
    episode = made_under_a_kiln().episode()
    made = answered(episode, "POST", f"{KILNS}/3/pots", {"name": "Vase"})
    assert answered(onward(episode), "GET", f"{POTS}/{made['id']}") == {"id": made["id"], "name": "Vase", "kiln_id": 3}


def test_a_route_that_was_never_read_is_declined():
    assert_declined(made_under_a_kiln(read_elsewhere=False).episode(), "GET", f"{POTS}/11")


def with_new_kilns(listed):
    story = made_under_a_kiln()
    for id, name in (4, "Dragon"), (5, "Beehive"):
        story.rows.update({f"{KILNS}/{id}/pots": {}} if listed else {})
        story.create(f"{KILNS}/{id}", {"name": name})
    episode = story.episode()
    return episode, f"{KILNS}/{answered(episode, 'POST', KILNS, {'name': 'Bottle'})['id']}/pots"


def test_a_new_parent_starts_without_children_and_takes_them(onward):
    episode, path = with_new_kilns(listed=True)
    episode = onward(episode)
    assert names(episode, path) == []
    answered(episode, "POST", path, {"name": "Vase"})
    assert names(onward(episode), path) == ["Vase"]


def test_the_children_of_a_new_parent_are_declined_when_none_were_listed():
    episode, path = with_new_kilns(listed=False)
    assert_declined(episode, "GET", path)


def by_slug(slugs):
    story = Pottery({POTS: pots(slug=("milk-jug", "bread-crock", "tea-bowl", "cider-jug", "salt-pig"))})
    for slug, id in slugs.items():
        story.get(f"{POTS}/slug/{slug}", story.item(f"{POTS}/{id}"))
    for slug, id in slugs.items():
        story.update(f"{POTS}/{id}", {"name": f"Pot {id}"}).get(f"{POTS}/slug/{slug}", story.item(f"{POTS}/{id}"))
    return story.episode()


def test_an_entity_is_found_by_a_second_key(onward):
    episode = by_slug({"milk-jug": 11, "bread-crock": 12})
    answered(episode, "PATCH", f"{POTS}/15", {"name": "Pig"})
    assert answered(onward(episode), "GET", f"{POTS}/slug/salt-pig")["name"] == "Pig"


def test_a_key_that_no_field_holds_is_declined():
    assert_declined(by_slug({"first-one": 11, "other-one": 12}), "GET", f"{POTS}/slug/salt-pig")


def embedding(story, path, row):
    if path == KILNS:
        return row
    return {"id": row["id"], "name": row["name"], "kiln": story.rows[KILNS].get(row["kiln_id"])}


def referring(show=embedding):
    story = Pottery({KILNS: kilns(), POTS: pots(kiln_id=HOMES)}, show=show)
    story.create(f"{POTS}/16", {"name": "Urn", "kiln_id": 2}).create(f"{POTS}/17", {"name": "Cup", "kiln_id": 1})
    return story.update(f"{KILNS}/1", {"name": "Dragon"}).update(f"{KILNS}/2", {"name": "Beehive"})


def test_a_reference_sent_by_id_is_embedded_and_follows_a_rename(onward):
    episode = referring().episode()
    made = answered(episode, "POST", POTS, {"name": "Vase", "kiln_id": 3})
    assert made["kiln"] == {"id": 3, "name": "Little Ember"}
    episode = onward(episode)
    answered(episode, "PATCH", f"{KILNS}/3", {"name": "Bottle"})
    assert [answered(episode, "GET", f"{POTS}/{id}")["kiln"]["name"] for id in (15, made["id"])] == ["Bottle"] * 2


def test_a_reference_to_nothing_is_declined():
    assert_declined(referring().episode(), "POST", POTS, {"name": "Vase", "kiln_id": 99})


def test_a_copy_that_was_seen_not_to_follow_a_rename_stays():
    def as_first_named(story, path, row):
        return row if path == KILNS else {**embedding(story, path, row), "kiln": kilns()[row["kiln_id"] - 1]}

    episode = referring(as_first_named).episode()
    answered(episode, "PATCH", f"{KILNS}/3", {"name": "Bottle"})
    assert answered(episode, "GET", f"{POTS}/15")["kiln"]["name"] == "Little Ember"


def test_a_reference_follows_a_delete(onward):
    episode = onward(referring().remove(f"{KILNS}/1").remove(f"{KILNS}/2").episode())
    answered(episode, "DELETE", f"{KILNS}/3")
    assert answered(episode, "GET", f"{POTS}/15")["kiln"] is None


def test_deleting_a_referred_entity_is_declined_when_only_unused_ones_were_deleted():
    story = referring().create(f"{KILNS}/4", {"name": "Pit"}).create(f"{KILNS}/5", {"name": "Clamp"})
    assert_declined(story.remove(f"{KILNS}/4").remove(f"{KILNS}/5").episode(), "DELETE", f"{KILNS}/3")


def fired_in(removes=True):
    def show(story, path, row):
        return row if path == KILNS else {**row, "kilns": [story.rows[KILNS][id] for id in row["kilns"]]}

    story = Pottery({KILNS: kilns(), POTS: pots(kilns=([1], [2], [], [1], [3]))}, show=show)
    story.act(f"{POTS}/11", "kilns", {"kiln_id": 2}, kilns=[1, 2]).act(
        f"{POTS}/12", "kilns", {"kiln_id": 3}, kilns=[2, 3]
    )
    for pot, kiln, left in ((11, 1, [2]), (12, 3, [2])) if removes else ():
        story.edit(at := f"{POTS}/{pot}", kilns=left).delete(f"{at}/kilns/{kiln}").read(at)
    return story.episode()


def test_a_relation_is_added_and_removed(onward):
    episode = fired_in()
    assert answered(episode, "POST", f"{POTS}/14/kilns", {"kiln_id": 3})["kilns"] == [kilns()[0], kilns()[2]]
    episode = onward(episode)
    answered(episode, "DELETE", f"{POTS}/14/kilns/1")
    assert answered(episode, "GET", f"{POTS}/14")["kilns"] == [kilns()[2]]
    assert len(names(episode, KILNS)) == 3


def test_removing_a_relation_is_declined_when_only_adding_was_recorded():
    assert_declined(fired_in(removes=False), "DELETE", f"{POTS}/14/kilns/1")


def remote_calls(renamed):
    story, rows = Story(), {row["id"]: row for row in pots()}
    story.get("/api/pots.list", list(rows.values()))
    for id in 11, 12:
        story.get(f"/api/pots.info?id={id}", rows[id])
    for (sent, id), name in zip(renamed.items(), ("Ewer", "Crock"), strict=True):
        rows[id]["name"] = name
        story.post("/api/pots.update", {"id": sent, "name": name}, {"ok": True}, 200)
        story.get(f"/api/pots.info?id={id}", rows[id]).get("/api/pots.list", list(rows.values()))
    return story.load().episode()


def test_routes_take_the_id_from_the_query_or_the_body(onward):
    episode = remote_calls({11: 11, 12: 12})
    answered(episode, "POST", "/api/pots.update", {"id": 15, "name": "Pig"})
    episode = onward(episode)
    assert answered(episode, "GET", "/api/pots.info?id=15") == {"id": 15, "name": "Pig"}
    assert names(episode, "/api/pots.list")[-1] == "Pig"


def test_a_route_whose_id_did_not_name_what_changed_is_declined():
    assert_declined(remote_calls({13: 11, 14: 12}), "POST", "/api/pots.update", {"id": 15, "name": "Pig"})
