"""A write's own answer says what it did, and only another record confirms that."""

from support.apps_scripted import POTS, Pottery, answered, assert_declined, pots
from support.gate import uid
from support.story import Story

REGLAZE = "/api/workshop/reglaze"


def reglazed():
    story = Pottery({POTS: pots(glaze="ash")})
    for id, glaze in (11, "celadon"), (12, "tenmoku"):
        story.edit(f"{POTS}/{id}", glaze=glaze)
        story.post(REGLAZE, {"pot": id, "glaze": glaze}, story.item(f"{POTS}/{id}"), 200)
    return story


def test_answers_alone_confirm_nothing():
    assert_declined(reglazed().episode(), "POST", REGLAZE, {"pot": 13, "glaze": "shino"})


def test_one_later_read_confirms_what_the_answers_showed():
    episode = reglazed().read().episode()
    answered(episode, "POST", REGLAZE, {"pot": 13, "glaze": "shino"})
    assert answered(episode, "GET", f"{POTS}/13")["glaze"] == "shino"


def test_one_create_may_answer_without_a_field_where_other_answers_of_the_application_do():
    story = (
        Story()
        .get("/api/pots", [{"id": 1, "name": "Jug", "uses": 4}])
        .get("/api/kilns", [{"id": 1, "name": "Old", "fired": 2}])
    )
    for path, more in ("/api/pots", "uses"), ("/api/kilns", "fired"):
        story.post(path, {"name": "New"}, {"id": 2, "name": "New"}).get(f"{path}/2", {"id": 2, "name": "New", more: 0})
    episode = story.load().episode()
    assert episode.request("POST", "/api/pots", {"name": "Cup"}).body == {"id": 2, "name": "Cup"}
    assert episode.request("GET", "/api/pots/2").body == {"id": 2, "name": "Cup", "uses": 0}


def test_a_text_may_hold_the_slug_of_a_name_and_the_head_of_the_id():
    def pot(name):
        return {"id": uid(name), "name": name, "ref": f"{name.lower().replace(' ', '-')}_{uid(name)[:6]}"}

    story = Story().get("/api/pots", [pot("Milk jug")])
    for name in "Tea bowl", "Salt pig":
        story.post("/api/pots", {"name": name}, pot(name)).get(f"/api/pots/{uid(name)}", pot(name))
    made = story.load().episode().request("POST", "/api/pots", {"name": "Bread Crock"}).body
    assert made["ref"] == f"bread-crock_{made['id'][:6]}"
