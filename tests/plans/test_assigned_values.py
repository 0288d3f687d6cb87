"""UUIDs and tokens that an update replaces: one in a field, or many within child rows."""

import pytest

from support.plans import NOTES, Shelf, notes, outcome, refusal, send, serving, token, uuid

ONE, TWO = f"{NOTES}/11", f"{NOTES}/12"
FIGS = {"title": "Figs"}
NEW, NEWER = uuid("new"), uuid("newer")
UNEXPLAINED = "unexplained-change"


def updating(held, sent=FIGS, **changed):
    return Shelf(held).update(11, sent, {**sent, **changed})


@pytest.mark.parametrize("value", [uuid, token])
def test_a_unique_value_is_new_on_every_call_and_the_same_after_a_reset(value):
    episode = serving(updating(notes(version=value), version=value("new")), "PATCH", ONE)
    first, second = (send(episode, "PATCH", TWO, FIGS)["version"] for _ in range(2))
    assert len({first, second, value(1), value("new")}) == 4
    assert len(first) == len(value(1))
    episode.reset()
    assert send(episode, "PATCH", TWO, FIGS)["version"] == first


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (uuid, uuid(1)),
        (uuid, uuid(1).upper()),
        (None, NEW),
        (token, token("new", 24)),
        (lambda n: f"twenty letters, no {n}", token("new")),
    ],
    ids=["held by another", "held in another case", "no UUID before", "another length", "no token before"],
)
def test_what_is_not_unique(old, new):
    assert outcome(updating(notes(version=old), version=new), "PATCH", ONE) == UNEXPLAINED


@pytest.mark.parametrize("sent", [NEW, NEW.upper()])
def test_a_uuid_that_the_call_sent_is_not_unique(sent):
    story = updating(notes(version=uuid, meta={}), {"meta": {"deep": [sent]}}, version=NEW)
    assert outcome(story, "PATCH", ONE) == UNEXPLAINED


@pytest.mark.parametrize("shape", [lambda value: value, lambda value: [{"id": value}]], ids=["scalar", "nested"])
def test_a_uuid_shared_with_another_field_is_not_unique(shape):
    story = updating(notes(version=uuid, other=lambda n: shape(uuid(n + 10))), version=NEW, other=shape(NEW))
    assert outcome(story, "PATCH", ONE) == UNEXPLAINED


def step(id, text="Stir", tool="spoon"):
    return {"id": id, "text": text, "tool": uuid(tool)}


def steps(n):
    return [step(uuid((n, row)), f"Step {row}") for row in range(n + 2)]


def renewing(*rows, sent=FIGS):
    return updating(notes(steps=steps, meta={}), sent, steps=list(rows))


def test_renewed_rows_get_new_ids_and_keep_everything_else():
    episode = serving(renewing(step(NEW, "Step 0"), step(NEWER, "Step 1")), "PATCH", ONE)
    first, second = (send(episode, "PATCH", TWO, FIGS)["steps"] for _ in range(2))
    assert [{**row, "id": 0} for row in first] == [{**row, "id": 0} for row in steps(1)]
    assert len({row["id"] for row in (*first, *second, *steps(1))}) == 9


@pytest.mark.parametrize(
    "rows",
    [
        (step(NEW, "Changed"), step(NEWER, "Step 1")),
        (step(NEW, "Step 0"), steps(0)[1]),
        (step(NEW, "Step 0"), step(NEW, "Step 1")),
        (step(NEW, "Step 0"), step(NEW.upper(), "Step 1")),
        (step(NEW, "Step 0"), step(uuid((1, 0)), "Step 1")),
        (step(NEW, "Step 0"), step(uuid((0, 0)), "Step 1")),
        (step(NEW, "Step 0"),),
    ],
    ids=["text changed", "one kept", "two into one", "two into one case", "another's", "its own", "row lost"],
)
def test_what_is_not_renewed(rows):
    assert outcome(renewing(*rows), "PATCH", ONE) == UNEXPLAINED


def test_a_uuid_that_the_call_sent_is_not_renewed():
    story = renewing(step(NEW, "Step 0"), step(NEWER, "Step 1"), sent={"meta": {"hint": NEW.upper()}})
    assert outcome(story, "PATCH", ONE) == UNEXPLAINED


def test_one_old_uuid_is_not_renewed_into_two():
    story = updating(notes(refs=lambda n: [uuid(n), uuid(n).upper()]), refs=[NEW, NEWER.upper()])
    assert outcome(story, "PATCH", ONE) == UNEXPLAINED


@pytest.mark.parametrize(
    ("other", "new"), [(uuid, NEWER), (lambda n: uuid(n + 10), NEW)], ids=["one into two", "two into one"]
)
def test_a_call_renews_a_uuid_alike_in_every_field(other, new):
    story = updating(notes(refs=lambda n: [uuid(n)], head=lambda n: {"ref": other(n)}), refs=[NEW], head={"ref": new})
    assert outcome(story, "PATCH", ONE) == UNEXPLAINED


def test_one_replacement_is_shared_across_fields_and_spelled_in_each_places_case():
    held = notes(refs=lambda n: [uuid(n), uuid(n).upper()], head=lambda n: {"ref": uuid(n)})
    story = updating(held, refs=[NEW, NEW.upper()], head={"ref": NEW})
    note = send(serving(story, "PATCH", ONE), "PATCH", TWO, FIGS)
    new = note["head"]["ref"]
    assert new not in (NEW, uuid(1))
    assert note["refs"] == [new.lower(), new.upper()]


def test_a_uuid_that_an_earlier_entity_owned_is_not_fresh():
    story = Shelf(notes(refs=lambda n: [uuid(n)])).delete(f"{NOTES}/13").remove(13).read(13)
    assert outcome(story.update(11, FIGS, {**FIGS, "refs": [uuid(2)]}), "PATCH", ONE) == UNEXPLAINED


def test_a_later_call_must_renew_the_same_places():
    story = updating(notes(pair=lambda n: {"a": uuid(n), "b": uuid(n + 10)}), pair={"a": NEW, "b": uuid(10)})
    story.update(12, FIGS, {**FIGS, "pair": {"a": uuid(1), "b": NEWER}})
    assert outcome(story, "PATCH", ONE) == UNEXPLAINED


def test_two_calls_that_both_renew_are_served():
    story = updating(notes(refs=lambda n: [uuid(n)]), refs=[NEW]).update(11, FIGS, {"refs": [NEWER]})
    assert outcome(story, "PATCH", ONE) == "served"


def partly_renewable(answer):
    held = notes(refs=lambda n: [uuid(n)])
    del held[1]["refs"]
    return serving(Shelf(held).update(11, FIGS, {**FIGS, "refs": [NEW]}, answer).read(11), "PATCH", ONE)


def test_an_entity_without_a_renewed_field_stays_without_it():
    episode = partly_renewable({"ok": True})
    send(episode, "PATCH", TWO, FIGS)
    assert send(episode, "GET", TWO) == {"id": 12, **FIGS}


def test_an_answer_that_would_lack_the_renewed_field_is_refused():
    refusal(partly_renewable(None), "PATCH", TWO, FIGS)
