"""A write's own answer says what it did, and only another record confirms that."""

from support.apps_scripted import POTS, Pottery, answered, assert_declined, pots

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
