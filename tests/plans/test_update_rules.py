"""The rules for what an update changed without sending it."""

import pytest

from support.plans import LONG_AGO, NOTES, Shelf, notes, outcome, refusal, send, serving, token, uuid
from support.story import START, iso

ONE, TWO = f"{NOTES}/11", f"{NOTES}/12"
FIGS, DATES = {"title": "Figs"}, {"title": "Dates"}
CALLED, SERVED = START + 20, START + 32
UNEXPLAINED = "unexplained-change"


def updating(held, **changed):
    return Shelf(held).update(11, FIGS, {**FIGS, **changed})


def updated(story, body=DATES):
    return send(serving(story, "PATCH", ONE), "PATCH", TWO, body)


@pytest.mark.parametrize("old", [LONG_AGO, None])
def test_a_clock_is_stamped(old):
    assert updated(updating(notes(saved=old), saved=iso(CALLED, 3)))["saved"] == iso(SERVED, 3)


def test_a_field_that_the_update_fills_in_follows_its_rule():
    assert updated(updating(notes(), saved=iso(CALLED)))["saved"] == iso(SERVED)


@pytest.mark.parametrize(
    ("held", "new"),
    [({"x": 1}, 3), ({"x": "a"}, "b"), ({"x": LONG_AGO}, iso(CALLED + 700)), ({"x": []}, [1]), ({}, "filled")],
    ids=str,
)
def test_any_other_change_is_unexplained(held, new):
    assert outcome(updating(notes(**held), x=new), "PATCH", ONE) == UNEXPLAINED


def edit(at, by="ada"):
    return {"by": by, "at": at}


def test_a_nested_clock_is_stamped():
    assert updated(updating(notes(edit=edit(LONG_AGO)), edit=edit(iso(CALLED - 300))))["edit"] == edit(iso(SERVED))


def test_an_object_that_differs_by_entity_is_no_nested_clock():
    story = updating(notes(edit=lambda n: edit(LONG_AGO, f"u{n}")), edit=edit(iso(CALLED), "u0"))
    assert outcome(story, "PATCH", ONE) == UNEXPLAINED


@pytest.mark.parametrize(("later", "expected"), [(0.4, "served"), (30, "contradicted")])
def test_a_read_may_show_a_nested_clock_a_moment_from_the_answer(later, expected):
    story = Shelf(notes(edit=edit(iso(START - 9999, 3))))
    story.update(11, FIGS, {**FIGS, "edit": edit(iso(CALLED, 3))}, read=False)
    story.change(11, edit=edit(iso(CALLED + later, 3)))
    assert outcome(story.get(ONE, story.held[11]).read(), "PATCH", ONE) == expected


def test_a_nested_clock_is_refused_on_an_entity_without_the_object():
    episode = serving(updating(notes(edit=edit(LONG_AGO)), edit=edit(iso(CALLED))), "PATCH", ONE)
    state = episode.state()
    state["rea_state"]["entities"][1]["fields"]["edit"] = None
    episode.load(state)
    refusal(episode, "PATCH", TWO, DATES)


def test_an_increment_adds_one_to_what_the_entity_holds():
    assert updated(updating(notes(edits=lambda n: 5 + 10 * n), edits=6))["edits"] == 16


def test_a_slug_follows_an_echoed_member_even_when_it_looks_like_a_token():
    story = Shelf(notes(slug=lambda n: f"harvest-report-202{n}"))
    story.update(11, {"title": "Harvest Report 2031"}, {"title": "Harvest Report 2031", "slug": "harvest-report-2031"})
    assert updated(story, {"title": "Late Figs"})["slug"] == "late-figs"


def test_a_slug_is_kept_by_a_call_that_does_not_send_its_member():
    story = Shelf(notes(slug="old", size=1)).update(11, {**FIGS, "size": 2}, {**FIGS, "size": 2, "slug": "figs"})
    assert updated(story, {"size": 3})["slug"] == "old"


@pytest.mark.parametrize(
    ("old", "new"),
    [(5, 6), ("old", "figs"), (uuid, uuid("new")), (token, token("new")), (lambda n: [uuid(n)], [uuid("new")])],
    ids=["increment", "slug", "unique", "token", "renewed"],
)
@pytest.mark.parametrize("keeps_first", [False, True])
def test_a_rule_that_another_call_does_not_follow_is_unexplained(old, new, keeps_first):
    story = Shelf(notes(x=old))
    calls = [(11, FIGS, {**FIGS, "x": new}), (12, DATES, DATES)]
    for call in reversed(calls) if keeps_first else calls:
        story.update(*call)
    assert outcome(story, "PATCH", ONE) == UNEXPLAINED


def authored(**more):
    return notes(createdByName=lambda n: ("Ada", "Bo", "Cy")[n], **more)


@pytest.mark.parametrize(
    "name", ["modifiedByName", "updatedByName", "editedByName", "changedByName", "lastModifiedByName"]
)
def test_the_acting_user_is_stamped(name):
    assert updated(updating(authored(**{name: None}), **{name: "Ada"}))[name] == "Ada"


@pytest.mark.parametrize("changed", [{"modifiedByName": "Zed"}, {"approvedByName": "Ada"}], ids=str)
def test_another_user_or_another_field_is_no_stamp(changed):
    assert outcome(updating(authored(**dict.fromkeys(changed)), **changed), "PATCH", ONE) == UNEXPLAINED


def test_a_user_that_the_call_named_is_no_stamp():
    story = Shelf(authored(modifiedByName=None, modifiedById=None))
    story.update(11, {"modifiedById": 7}, {"modifiedById": 7, "modifiedByName": "Ada"})
    assert outcome(story, "PATCH", ONE) == UNEXPLAINED


@pytest.mark.parametrize("held", [{"modifiedById": lambda n: 7 + n}, {}], ids=["unchanged", "lacked"])
def test_the_other_field_for_the_same_user_is_stamped_too(held):
    story = updating(
        authored(createdById=lambda n: 7 + n, modifiedByName=None, **held), modifiedByName="Ada", modifiedById=7
    )
    note = updated(story)
    assert (note["modifiedByName"], note["modifiedById"]) == ("Ada", 7)


MARKUP = {"markup": "<p>Water them daily</p>"}


def deriving(sent=MARKUP, plain="Water them daily"):
    return Shelf(notes(plain=lambda n: "Other text" if n == 2 else "First text")).update(11, sent, {"plain": plain})


def test_a_derived_value_is_served_for_the_recorded_member_on_an_entity_as_it_was_found():
    episode = serving(deriving(), "PATCH", ONE)
    refusal(episode, "PATCH", TWO, {"markup": "<p>Prune them yearly</p>"})
    refusal(episode, "PATCH", f"{NOTES}/13", MARKUP)
    assert send(episode, "PATCH", TWO, MARKUP)["plain"] == "Water them daily"


@pytest.mark.parametrize(
    ("sent", "plain"),
    [
        ({**MARKUP, "notify": True}, "Water them daily"),
        ({"markup": "<p>Water</p>"}, "Water"),
        (MARKUP, "Unrelated text"),
    ],
    ids=["two unstored members", "short text", "other text"],
)
def test_nothing_else_is_derived(sent, plain):
    assert outcome(deriving(sent, plain), "PATCH", ONE) == UNEXPLAINED
