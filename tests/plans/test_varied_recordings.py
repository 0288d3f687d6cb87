"""The same rules, in recordings that differ in what should not matter."""

import pytest

from support.plans import LONG_AGO, NOTES, Shelf, notes, outcome, refusal, send, serving, token, uuid, verdict
from support.story import NOTHING, START, Story, iso

ONE, TWO = f"{NOTES}/11", f"{NOTES}/12"
FIGS, DATES = {"title": "Figs"}, {"title": "Dates"}
READS = pytest.mark.parametrize("reads", [{"lists": False}, {"items": False}], ids=["items", "lists"])
CHANGES = {
    "clock": (LONG_AGO, iso(START + 20)),
    "nested clock": ({"by": "ada", "at": LONG_AGO}, {"by": "ada", "at": iso(START + 20)}),
    "increment": (lambda n: 3 * n + 1, 2),
    "slug": (lambda n: f"old-{n}", "figs"),
    "unique": (uuid, uuid("new")),
    "token": (token, token("new")),
    "renewed": (lambda n: [{"id": uuid(n)}], [{"id": uuid("new")}]),
}


def changed_by_an_update(story, count):
    episode = serving(story, "PATCH", ONE)
    before = episode.state()["rea_state"]["entities"][count - 1]["fields"]
    send(episode, "PATCH", f"{NOTES}/{before['id']}", DATES)
    after = episode.state()["rea_state"]["entities"][count - 1]["fields"]
    return {name for name in after if after[name] != before[name]}


@READS
@pytest.mark.parametrize("rule", CHANGES)
def test_update_rules_need_only_one_kind_of_read(rule, reads):
    old, new = CHANGES[rule]
    assert changed_by_an_update(Shelf(notes(x=old), **reads).update(11, FIGS, {**FIGS, "x": new}), 2) == {"title", "x"}


@pytest.mark.parametrize("rule", CHANGES)
def test_update_rules_are_learned_from_a_later_read(rule):
    old, new = CHANGES[rule]
    story = Shelf(notes(x=old)).update(11, FIGS, {**FIGS, "x": new}, NOTHING, status=204).read(11)
    assert changed_by_an_update(story, 2) == {"title", "x"}


@pytest.mark.parametrize("rule", [rule for rule in CHANGES if rule != "nested clock"])
def test_update_rules_are_learned_from_a_lone_entity(rule):
    old, new = CHANGES[rule]
    story = Shelf(notes(x=old)[:1]).update(11, FIGS, {**FIGS, "x": new})
    assert changed_by_an_update(story, 1) == {"title", "x"}


@pytest.mark.parametrize("rule", CHANGES)
def test_update_rules_are_learned_on_an_entity_that_the_capture_made(rule):
    old, new = CHANGES[rule]
    story = Shelf(notes(x=old)).create(
        {"title": "Plums"}, {"id": 14, "title": "Plums", "x": old(9) if callable(old) else old}
    )
    story.update(14, FIGS, {**FIGS, "x": 29 if rule == "increment" else new})
    assert changed_by_an_update(story, 2) == {"title", "x"}


@pytest.mark.parametrize(("old", "new"), [("plain", "odd"), (0, 5), (False, True), (None, "x"), ([], ["x"])], ids=str)
def test_a_create_beside_it_is_no_evidence_for_an_updates_unsent_change(old, new):
    story = Shelf(notes(x=old)).create({"title": "Plums"}, {"id": 14, "title": "Plums", "x": old})
    assert outcome(story.update(11, FIGS, {**FIGS, "x": new}), "PATCH", ONE) == "unexplained-change"


def test_a_create_beside_it_is_no_evidence_for_a_change_that_goes_with_a_member():
    story = Shelf(notes(done=False, level="open"))
    story.create({"title": "Plums"}, {"id": 14, "title": "Plums", "done": False, "level": "open"})
    story.update(11, {"done": True}, {"done": True, "level": "shut"})
    assert outcome(story, "PATCH", ONE) == "unexplained-change"


def test_one_create_and_one_update_do_not_open_a_type_to_other_members():
    story = Shelf(notes(size=1)).create({"title": "Plums", "size": 2}, {"id": 14, "title": "Plums", "size": 2})
    episode = serving(story.update(11, FIGS), "PATCH", ONE)
    refusal(episode, "PATCH", TWO, {"size": 3})
    refusal(episode, "PATCH", TWO, {"other": 3})
    refusal(episode, "POST", NOTES, FIGS)


@pytest.mark.parametrize("entities", [0, 1, 3])
def test_a_create_with_every_rule_at_once(entities):
    def note(n, title, at):
        return {
            "id": 11 + n,
            "title": title,
            "slug": title.lower(),
            "ref": uuid(n),
            "made": at,
            "url": f"https://app.example/notes/{11 + n}",
            "kind": "note",
        }

    story = Shelf([note(n, f"Old{n}", LONG_AGO) for n in range(entities)])
    episode = serving(story.create({"title": "Plums"}, note(entities, "Plums", story.clock())), "POST", NOTES)
    first, second = send(episode, "POST", NOTES, DATES), send(episode, "POST", NOTES, FIGS)
    assert second == {**note(first["id"] - 10, "Figs", iso(story.now - 2)), "ref": second["ref"]}
    assert second["ref"] != first["ref"]


def test_two_creates_alike_are_served_with_fresh_values():
    story = Shelf(notes(ref=uuid, rank=lambda n: n + 1, made=LONG_AGO))
    for n, title in (3, "Plums"), (4, "Kale"):
        story.create(
            {"title": title}, {"id": 11 + n, "title": title, "ref": uuid(n), "rank": n + 1, "made": story.clock()}
        )
    note = send(serving(story, "POST", NOTES), "POST", NOTES, FIGS)
    assert (note["id"], note["rank"], note["made"]) == (14, 4, iso(story.now - 3))


def test_a_path_with_a_trailing_slash_is_written_like_any_other():
    def wrap(*entities):
        return {"notes": list(entities)}

    figs = {**notes()[0], **FIGS}
    story = Story().get(f"{NOTES}/", wrap(*notes())).get(f"{ONE}/", wrap(notes()[0]))
    episode = serving(story.put(f"{ONE}/", wrap(FIGS), wrap(figs)).get(f"{ONE}/", wrap(figs)), "PUT", ONE)
    assert send(episode, "PUT", f"{TWO}/", wrap(DATES)) == wrap({"id": 12, **DATES})


def test_a_bulk_write_uses_the_types_own_identity_field():
    held = [{"Id": n, "Title": f"T{n}", "Seen": False} for n in (7, 8, 9)]
    story = Shelf(held, key="Id")
    story.change(9, Seen=True)
    episode = serving(story.patch(NOTES, [{"Id": 9, "Seen": True}], [{"Id": 9}]).read(9).read(9), "PATCH", NOTES)
    assert send(episode, "PATCH", NOTES, [{"Id": 8, "Seen": True}, {"Id": 7, "Seen": True}]) == [{"Id": 8}, {"Id": 7}]
    assert [note["Seen"] for note in send(episode, "GET", NOTES)] == [True, True, False]


def test_a_bulk_update_of_a_type_that_is_only_listed():
    story = Shelf(notes(seen=False), items=False)
    story.change(11, seen=True)
    episode = serving(story.put(NOTES, {"ids": [11], "seen": True}).read().read(), "PUT", NOTES)
    send(episode, "PUT", NOTES, {"ids": [12, 13], "seen": True})
    assert [note["seen"] for note in send(episode, "GET", NOTES)] == [False, True, True]


def test_an_action_with_a_body_stores_it_beside_what_it_sets():
    story = Shelf(notes(closed=False, why=""))
    for why in "done", "stale":
        story.update(11, {"why": why}, {"why": why, "closed": True}, method="POST", suffix="/close")
    note = send(serving(story, "POST", f"{ONE}/close"), "POST", f"{TWO}/close", {"why": "moved"})
    assert (note["closed"], note["why"]) == (True, "moved")


def test_an_action_that_only_stores_its_body_once_is_unconfirmed():
    story = Shelf().update(11, FIGS, method="POST", suffix="/rename")
    assert outcome(story, "POST", f"{ONE}/rename") == "unconfirmed"


def test_an_action_that_toggles_is_not_served_as_a_set():
    story = Shelf(notes(pinned=False)).act(11, "pin", {"pinned": True}).act(11, "pin", {"pinned": False})
    env = story.load()
    if verdict(env, "POST", f"{ONE}/pin").served:
        episode = env.episode()
        assert [send(episode, "POST", f"{TWO}/pin")["pinned"] for _ in range(2)] == [True, False]
    else:
        assert verdict(env, "POST", f"{ONE}/pin").reason in ("unexplained-change", "contradicted")


def test_an_action_named_like_the_field_that_it_sets_is_an_action():
    story = Shelf(notes(read=False)).act(11, "read", {"read": True}).act(11, "read", {"read": True})
    assert send(serving(story, "POST", f"{ONE}/read"), "POST", f"{TWO}/read")["read"] is True


def test_a_delete_answers_with_its_recorded_status_and_body():
    story = Shelf().delete(ONE, NOTHING, {"deleted": True}, 202).remove(11).read(11)
    answer = serving(story, "DELETE", ONE).request("DELETE", TWO)
    assert (answer.status, answer.body) == (202, {"deleted": True})


def test_a_transformed_member_of_a_put_is_required_as_recorded():
    story = Shelf(notes(colour="000")).update(11, {**FIGS, "colour": "#A0F"}, {**FIGS, "colour": "a0f"}, method="PUT")
    episode = serving(story, "PUT", ONE)
    refusal(episode, "PUT", TWO, DATES)
    assert send(episode, "PUT", TWO, {**DATES, "colour": "#A0F"}) == {"id": 12, **DATES, "colour": "a0f"}
