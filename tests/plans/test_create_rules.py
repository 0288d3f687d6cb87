"""The rule that each field of a created entity gets, from one recorded call."""

import re

import pytest

from support.plans import LONG_AGO, NOTES, Shelf, notes, outcome, refusal, send, serving, token, uuid
from support.story import START, iso

UUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
CALLED = START + 20
"""When the write begins, after a shelf's four reads."""
SERVED = CALLED + 12
"""The clock of the first served write, after one create and its two reads."""


def creating(held, sent=None, **fields):
    """An episode that has learned from one create of a note called Plums."""
    story = Shelf(held).create({"title": "Plums", **(sent or {})}, {"id": 14, "title": "Plums", **fields})
    return serving(story, "POST", NOTES)


def made(episode, **members):
    return send(episode, "POST", NOTES, {"title": "Figs", **members})


def test_an_identity_that_the_client_sends_is_an_echo():
    episode = creating(notes(), {"id": 14})
    assert made(episode, id=70) == {"id": 70, "title": "Figs"}
    refusal(episode, "POST", NOTES, {"title": "Dates"})


def test_a_long_string_is_copied_into_a_field_of_another_name():
    episode = creating(notes(code=lambda n: f"code{n}"), {"wanted": "plum-tree"}, code="plum-tree")
    assert made(episode, wanted="fig")["code"] == "fig"
    refusal(episode, "POST", NOTES, {"title": "Figs", "wanted": 7})


def test_a_short_string_is_no_copy():
    episode = creating(notes(code="x"), {"wanted": "PlumTre"}, code="PlumTre")
    assert made(episode)["code"] == "PlumTre"
    refusal(episode, "POST", NOTES, {"title": "Figs", "wanted": "fig-tree"})


def test_the_shallowest_match_is_the_one_copied():
    sent = {"meta": {"a": "plum-tree"}, "wanted": "plum-tree"}
    episode = creating(notes(code="x", meta={}), sent, code="plum-tree", meta=sent["meta"])
    assert made(episode, meta={"a": "deep-value"}, wanted="near-value")["code"] == "near-value"


def test_a_copy_reads_inside_an_echoed_member():
    meta = {"tags": ["plum-tree"]}
    episode = creating(notes(code="x", meta={}), {"meta": meta}, code="plum-tree", meta=meta)
    assert made(episode, meta={"tags": ["fig-tree"]})["code"] == "fig-tree"


def desks(**fields):
    """Notes on two desks, and a create on the first."""
    story = Shelf(notes(**{name: of("a%20b") for name, of in fields.items()}), "/api/desks/a%20b/notes")
    story.get("/api/desks", [{"id": "a b", "size": 1}, {"id": "c d", "size": 2}])
    story.get("/api/desks/c%20d/notes", [{"id": 5, "title": "Kale", **{n: of("c%20d") for n, of in fields.items()}}])
    story.create({"title": "Plums"}, {"id": 14, "title": "Plums", **{n: of("a%20b") for n, of in fields.items()}})
    return serving(story, "POST", story.path)


def test_a_path_value_is_stored_decoded():
    episode = desks(desk=lambda spelled: spelled.replace("%20", " "))
    assert send(episode, "POST", "/api/desks/c%20d/notes", {"title": "Figs"})["desk"] == "c d"
    assert send(episode, "POST", "/api/desks/%63%20d/notes", {"title": "Dates"})["desk"] == "c d"


@pytest.mark.parametrize("field", [lambda desk: f"/desks/{desk}/feed", lambda desk: {"link": f"/desks/{desk}"}])
def test_a_constant_that_holds_a_path_value_ties_the_create_to_its_collection(field):
    episode = desks(feed=field)
    refusal(episode, "POST", "/api/desks/c%20d/notes", {"title": "Figs"})
    assert send(episode, "POST", "/api/desks/a%20b/notes", {"title": "Figs"})["feed"] == field("a%20b")


def test_a_template_that_keeps_a_path_value_ties_the_create_to_its_collection():
    story = Shelf(notes(url=lambda n: f"/desks/41/notes/{11 + n}"), "/api/desks/41/notes")
    story.get("/api/desks/42/notes", [{"id": 5, "title": "Kale", "url": "/desks/42/notes/5"}])
    story.create({"title": "Plums"}, {"id": 14, "title": "Plums", "url": "/desks/41/notes/14"})
    refusal(serving(story, "POST", story.path), "POST", "/api/desks/42/notes", {"title": "Figs"})


def test_a_slug_follows_its_member():
    episode = creating(notes(slug=lambda n: f"s{n}"), slug="plums")
    assert made(episode, title="Figs & Dates, 2")["slug"] == "figs-dates-2"


@pytest.mark.parametrize(
    ("id", "pattern"),
    [
        (lambda n: 11 + n, "14"),
        (lambda n: str(11 + n), "14"),
        (uuid, UUID),
        (lambda n: uuid(n).replace("-", "")[:24], "[0-9a-f]{24}"),
        (lambda n: token(n).upper(), "[0-9A-Z]{20}"),
    ],
    ids=["integer", "digits", "uuid", "hex", "upper case"],
)
def test_an_identity_is_generated_in_its_recorded_form(id, pattern):
    episode = creating(notes(id=id), id=id(3))
    first, second = made(episode)["id"], made(episode)["id"]
    assert type(first) is type(id(3))
    assert re.fullmatch(pattern, str(first))
    assert len({first, second, id(0), id(1), id(2)}) == 5


CLOCKS = {
    "seconds": iso,
    "milliseconds": lambda t: iso(t, 3),
    "microseconds": lambda t: iso(t, 6),
    "space, no zone": lambda t: iso(t).replace("T", " ")[:-1],
    "zero offset": lambda t: iso(t)[:-1] + "+00:00",
    "other zone": lambda t: iso(t + 7200)[:-1] + "+02:00",
    "epoch seconds": int,
    "epoch milliseconds": lambda t: int(t * 1000),
}


@pytest.mark.parametrize("format", CLOCKS)
def test_a_clock_keeps_its_format(format):
    clock = CLOCKS[format]
    assert made(creating(notes(at=clock(START - 86400)), at=clock(CALLED)))["at"] == clock(SERVED)


@pytest.mark.parametrize(("skew", "is_clock"), [(-590, True), (590, True), (-610, False), (610, False)])
def test_a_clock_lies_within_ten_minutes_of_the_call(skew, is_clock):
    at = made(creating(notes(at=LONG_AGO), at=iso(CALLED + skew)))["at"]
    assert at == iso(SERVED if is_clock else CALLED + skew)


def edit(at, by="ada"):
    return {"by": by, "at": at}


def test_a_nested_clock_is_stamped_and_the_rest_of_its_object_kept():
    assert made(creating(notes(edit=edit(LONG_AGO)), edit=edit(iso(CALLED))))["edit"] == edit(iso(SERVED))


@pytest.mark.parametrize(
    ("others", "own"),
    [
        (lambda n: edit(LONG_AGO, f"user{n}"), edit(iso(CALLED))),
        (edit(LONG_AGO), edit(iso(CALLED - 3))),
        (edit(LONG_AGO), edit(iso(CALLED + 3))),
        ({"a": LONG_AGO, "b": LONG_AGO}, {"a": iso(CALLED), "b": iso(CALLED, 3)}),
    ],
    ids=["differs by entity", "made before", "made after", "two formats"],
)
def test_another_object_with_a_clock_is_a_constant(others, own):
    assert made(creating(notes(edit=others), edit=own))["edit"] == own


def test_one_more_than_the_largest_value_is_a_sequence():
    episode = creating(notes(rank=lambda n: (3, 40, 7)[n]), rank=41)
    assert [made(episode)["rank"], made(episode)["rank"]] == [41, 42]


def test_another_integer_is_a_constant():
    episode = creating(notes(rank=lambda n: (3, 40, 7)[n]), rank=42)
    assert [made(episode)["rank"], made(episode)["rank"]] == [42, 42]


@pytest.mark.parametrize(("recorded", "elsewhere"), [(4, 91), (91, 91)], ids=["collection", "type"])
def test_a_sequence_counts_in_the_collection_or_else_the_type(recorded, elsewhere):
    story = Shelf(notes(rank=lambda n: n + 1), "/api/desks/41/notes")
    story.get("/api/desks/42/notes", [{"id": 5, "title": "Kale", "rank": 90}])
    episode = serving(
        story.create({"title": "Plums"}, {"id": 14, "title": "Plums", "rank": recorded}), "POST", story.path
    )
    assert send(episode.fork(), "POST", story.path, {"title": "Figs"})["rank"] == recorded
    assert send(episode, "POST", "/api/desks/42/notes", {"title": "Figs"})["rank"] == elsewhere


@pytest.mark.parametrize(
    ("largest", "recorded", "following"),
    [("000-004", "000-005", "000-006"), ("000-998", "000-999", "001-000"), ("99-98", "99-99", "100-00")],
)
def test_a_sequence_keeps_its_digit_groups(largest, recorded, following):
    episode = creating(notes(asset=lambda n: largest if n else re.sub(r"\d", "0", largest)), asset=recorded)
    assert [made(episode)["asset"], made(episode)["asset"]] == [recorded, following]


@pytest.mark.parametrize("form", ["2029-01-0{}", "10.20.3{}", "1-{}", "00-00{}"])
def test_a_date_or_a_version_is_no_sequence(form):
    episode = creating(notes(mark=lambda n: form.format(n + 1)), mark=form.format(4))
    assert [made(episode)["mark"], made(episode)["mark"]] == [form.format(4)] * 2


@pytest.mark.parametrize("later", ["000-009", "0000-0006", 6])
def test_a_later_call_must_record_the_sequence_as_serving_would_spell_it(later):
    story = Shelf(notes(asset=lambda n: f"000-00{n + 2}"))
    story.create({"title": "Plums"}, {"id": 14, "title": "Plums", "asset": "000-005"})
    story.create({"title": "Figs"}, {"id": 15, "title": "Figs", "asset": later})
    assert outcome(story, "POST", NOTES) == "unexplained-change"


def test_a_uuid_that_no_other_entity_has_is_generated():
    episode = creating(notes(ref=uuid), ref=uuid(3))
    first, second = made(episode)["ref"], made(episode)["ref"]
    assert re.fullmatch(UUID, first)
    assert len({first, second, uuid(3)}) == 3


def test_a_uuid_that_another_entity_has_is_a_constant():
    assert made(creating(notes(ref=uuid), ref=uuid(1)))["ref"] == uuid(1)


def test_an_opaque_token_keeps_its_length_classes_and_separators():
    def ref(n):
        return f"{token(n, 6)}_{token(n + 10, 8)}-{token(n + 20, 6)}"

    generated = made(creating(notes(ref=ref), ref=ref(3)))["ref"]
    assert re.fullmatch("[a-z0-9]{6}_[a-z0-9]{8}-[a-z0-9]{6}", generated)
    assert generated != ref(3)


@pytest.mark.parametrize(
    ("others", "own"),
    [
        (lambda n: token(n, 15), token(3, 15)),
        (lambda n: token(n, 65), token(3, 65)),
        (lambda n: "abcdefghijklmnop" + "xyz"[n], "abcdefghijklmnopq"),
        (lambda n: token(n, 20 + n), token(3)),
        (lambda n: token(n) if n else None, token(3)),
        (lambda n: f"twenty letters, no {n}", token(3)),
        (token, token(1)),
    ],
    ids=["short", "long", "no digits", "other lengths", "one without", "others no tokens", "shared"],
)
def test_another_token_is_a_constant(others, own):
    assert made(creating(notes(ref=others), ref=own))["ref"] == own


def test_a_token_that_another_field_repeats_is_a_constant():
    note = made(creating(notes(ref=token, again=token), ref=token(3), again=token(3)))
    assert (note["ref"], note["again"]) == (token(3), token(3))


def test_a_field_that_repeats_the_identity_follows_it():
    note = made(creating(notes(id=uuid, ref=uuid), id=uuid(3), ref=uuid(3)))
    assert note["ref"] == note["id"] != uuid(3)


def test_a_string_is_rebuilt_around_generated_values():
    episode = creating(notes(url="", ref=uuid), url=f"https://app.example/n/14?v={uuid(3)}", ref=uuid(3))
    made(episode)
    note = made(episode)
    assert note["url"] == f"https://app.example/n/15?v={note['ref']}"


def test_a_generated_value_within_a_longer_word_is_no_token():
    episode = creating(notes(mark=""), mark="model a145")
    made(episode)
    assert made(episode)["mark"] == "model a145"


def test_a_string_is_rebuilt_around_a_copied_value():
    episode = creating(notes(code="", url=""), {"wanted": "plum-tree"}, code="plum-tree", url="/go/plum-tree")
    assert made(episode, wanted="fig")["url"] == "/go/fig"


@pytest.mark.parametrize("copies", [{}, {"alias": "plum-tree"}], ids=["echo", "copy of an echo"])
def test_an_echo_makes_no_template_and_is_held_to_its_value(copies):
    fields = {"code": "plum-tree", "blurb": "all about plum-tree care", **copies}
    episode = creating(notes(**dict.fromkeys(fields, "")), {"code": "plum-tree"}, **fields)
    assert "plum-tree" in refusal(episode, "POST", NOTES, {"title": "Figs", "code": "fig-tree"})
    assert made(episode, code="plum-tree")["blurb"] == fields["blurb"]


@pytest.mark.parametrize(
    "other", ["/n/14/plum-tree", {"text": "see plum-tree"}], ids=["beside another source", "in a constant"]
)
def test_a_copy_that_some_text_would_not_rebuild_is_held_to_its_value(other):
    fields = {"code": "plum-tree", "url": "/go/plum-tree", "other": other}
    episode = creating(notes(code="", url="", other=type(other)()), {"wanted": "plum-tree"}, **fields)
    refusal(episode, "POST", NOTES, {"title": "Figs", "wanted": "fig-tree"})
    assert made(episode, wanted="plum-tree")["other"] == other


def test_two_copies_in_one_text_never_leave_it_stale():
    sent = {"wanted": "plum-tree", "zone": "north-bed"}
    episode = creating(
        notes(code="", bed="", url=""), sent, code="plum-tree", bed="north-bed", url="/north-bed/plum-tree"
    )
    refusal(episode, "POST", NOTES, {"title": "Figs", "wanted": "fig-tree", "zone": "south-bed"})


def test_anything_else_is_the_recorded_value():
    note = made(creating(notes(colour=lambda n: f"c{n}", parts=[]), colour="teal", parts=[{"n": 1}]))
    assert (note["colour"], note["parts"]) == ("teal", [{"n": 1}])
