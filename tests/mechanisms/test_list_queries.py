"""Lists as queries over the state. What the capture does not license is declined, or labelled as a recording."""

import base64

import pytest

from support.apps_scripted import POTS, Pottery, answered, assert_declined, names, pots, two_new_pots
from support.gate import uid
from support.plans import NOTES, Shelf, send, serving, token
from support.story import Story

VASE = {"name": "Amphora", "glaze": "tin", "height": 33}
NEW = {"glaze": ("tin", "ash"), "height": (9, 6)}


def shop(**options):
    return Pottery({POTS: pots(glaze=("ash", "salt", "tin", "ash", "salt"), height=(20, 35, 8, 28, 14))}, **options)


def with_a_vase(story):
    episode = two_new_pots(story, **NEW).episode()
    answered(episode, "POST", POTS, VASE)
    return episode


def test_a_list_keeps_its_default_order():
    episode = with_a_vase(shop(listed=lambda rows: sorted(rows, key=lambda row: row["name"])))
    answered(episode, "POST", POTS, {**VASE, "name": "Dish"})
    assert names(episode) == ["Amphora", "Bread crock", "Cider jug", "Dish", "Milk jug", "Salt pig", "Tea bowl"]


def test_a_list_is_declined_where_the_orders_that_fit_disagree():
    story = Pottery(
        {POTS: pots(height=(10, 20, 30, 40, 50), width=(1, 3, 5, 7, 9))},
        listed=lambda rows: sorted(rows, key=lambda row: row["height"]),
    )
    episode = two_new_pots(story, height=(25, 15), width=(4, 2)).episode()
    answered(episode, "POST", POTS, {"name": "Dish", "height": 5, "width": 30})
    assert_declined(episode, "GET", POTS)


def test_a_list_keeps_its_default_filter():
    story = Pottery({POTS: pots(sold=False)}, listed=lambda rows: [row for row in rows if not row["sold"]])
    episode = story.update(f"{POTS}/11", {"sold": True}).update(f"{POTS}/12", {"sold": True}).episode()
    answered(episode, "PATCH", f"{POTS}/14", {"sold": True})
    assert names(episode) == ["Milk jug", "Bread crock", "Tea bowl", "Salt pig"]
    assert answered(episode, "GET", f"{POTS}/14")["sold"] is True


def test_a_list_that_hid_one_such_entity_and_not_another_is_declined_after_a_write():
    story = Pottery({POTS: pots(sold=False)}, listed=lambda rows: [r for r in rows if not r["sold"] or r["id"] == 12])
    episode = story.update(f"{POTS}/11", {"sold": True}).update(f"{POTS}/12", {"sold": True}).episode()
    answered(episode, "PATCH", f"{POTS}/14", {"sold": True})
    assert_declined(episode, "GET", POTS)


LICENSED = {
    "equality": ({"glaze=ash": (11, 14), "glaze=salt": (12, 15)}, "glaze=tin", ["Tea bowl", "Amphora"]),
    "range": ({"min_height=20": (11, 12, 14), "min_height=28": (12, 14)}, "min_height=33", ["Bread crock", "Amphora"]),
    "search": ({"q=jug": (11, 14), "q=bowl": (13,)}, "q=ra", ["Amphora"]),
    "sort": (
        {"sort=height": (13, 15, 11, 14, 12), "sort=-name": (13, 15, 11, 14, 12)},
        "sort=-height",
        ["Bread crock", "Amphora", "Cider jug", "Milk jug", "Salt pig", "Tea bowl"],
    ),
    "offset": (
        {"limit=2&offset=0": (11, 12), "limit=2&offset=2": (13, 14)},
        "limit=3&offset=4",
        ["Salt pig", "Amphora"],
    ),
    "page": ({"per_page=2&page=1": (11, 12), "per_page=2&page=2": (13, 14)}, "per_page=5&page=2", ["Amphora"]),
}
CONTRADICTED = {
    "equality": {"glaze=ash": (11, 13), "glaze=salt": (12, 15)},
    "range": {"min_height=20": (11, 13), "min_height=28": (12, 14)},
    "search": {"q=jug": (11, 12), "q=bowl": (15,)},
    "sort": {"sort=height": (15, 13, 12, 14, 11), "sort=-name": (11, 15, 13, 12, 14)},
    "offset": {"limit=2&offset=0": (11, 12), "limit=2&offset=2": (15, 11)},
    "page": {"per_page=2&page=1": (11, 12), "per_page=2&page=2": (15, 11)},
}


def queried(lines):
    story = shop()
    for query, ids in lines.items():
        story.query(query, *ids)
    return with_a_vase(story)


@pytest.mark.parametrize("kind", LICENSED)
def test_a_parameter_selects_from_the_state_with_new_values(kind):
    lines, query, expected = LICENSED[kind]
    assert names(queried(lines), f"{POTS}?{query}") == expected


@pytest.mark.parametrize("kind", LICENSED)
def test_a_parameter_that_no_list_was_given_is_declined(kind):
    assert_declined(queried({}), "GET", f"{POTS}?{LICENSED[kind][1]}")


@pytest.mark.parametrize("kind", LICENSED)
def test_a_parameter_whose_recordings_belie_its_name_is_declined(kind):
    assert_declined(queried(CONTRADICTED[kind]), "GET", f"{POTS}?{LICENSED[kind][1]}")


def by_cursor(cursor):
    story, rows = Story(), pots()
    story.get(POTS, {"items": rows, "next": None})
    for start in 0, 2, 4:
        target = f"{POTS}?limit=2" + (f"&cursor={cursor(start)}" if start else "")
        story.get(target, {"items": rows[start : start + 2], "next": cursor(start + 2) if start < 4 else None})
    return story.load().episode()


def test_a_cursor_that_spells_a_position_leads_through_pages_of_any_size():
    episode = by_cursor(lambda start: base64.b64encode(b'{"offset":%d}' % start).decode())
    first = answered(episode, "GET", f"{POTS}?limit=3")
    rest = answered(episode, "GET", f"{POTS}?limit=3&cursor={first['next']}")
    assert (first["items"] + rest["items"], rest["next"]) == (pots(), None)


def test_a_page_that_needs_a_new_opaque_cursor_is_declined():
    assert_declined(by_cursor({2: "kq83hd7a", 4: "zp10vm4c"}.get), "GET", f"{POTS}?limit=3")


def counted(place, count):
    story, rows = Story(), pots()

    def read():
        body = {"items": rows, "total": count(rows)} if place == "envelope" else rows
        story.get(POTS, body, headers={"X-Total-Count": str(count(rows))} if place == "header" else None)

    read()
    for id, name in (16, "Urn"), (17, "Cup"):
        rows.append({"id": id, "name": name})
        story.post(POTS, {"name": name}, rows[-1]).get(f"{POTS}/{id}", rows[-1])
        read()
    episode = story.load().episode()
    for name in "Vase", "Mug", "Dish":
        episode.request("POST", POTS, {"name": name})
    return episode.request("GET", POTS)


def test_a_count_in_the_envelope_stays_true():
    assert counted("envelope", len).body["total"] == 8


def test_a_count_in_a_header_stays_true():
    assert {name.lower(): value for name, value in counted("header", len).headers}["x-total-count"] == "8"


def test_a_number_that_moves_and_counts_nothing_is_not_served_as_current():
    answer = counted("envelope", lambda rows: 7 * len(rows) ** 2)
    assert answer.status == 501 or answer.state.get("stale") or len(answer.body["items"]) == 5


def listed_by_post():
    story, rows = Story(), pots(glaze=("ash", "salt", "tin", "ash", "salt"))
    story.post(f"{POTS}/search", {}, rows, 200)
    for glaze in "ash", "salt":
        story.post(f"{POTS}/search", {"glaze": glaze}, [row for row in rows if row["glaze"] == glaze], 200)
    for id, sent in (16, {"name": "Urn", "glaze": "ash"}), (17, {"name": "Cup", "glaze": "tin"}):
        rows.append({"id": id, **sent})
        story.post(POTS, sent, rows[-1]).post(f"{POTS}/search", {}, rows, 200)
    return story.load().episode()


def test_a_type_listed_only_by_post_has_its_writes_and_filters():
    episode = listed_by_post()
    answered(episode, "POST", POTS, {"name": "Vase", "glaze": "tin"})
    assert [row["name"] for row in answered(episode, "POST", f"{POTS}/search", {"glaze": "tin"})] == [
        "Tea bowl",
        "Vase",
    ]


def test_a_posted_query_with_an_unknown_member_is_declined():
    assert_declined(listed_by_post(), "POST", f"{POTS}/search", {"cracked": True})


def test_a_filter_that_has_a_word_for_everything_declines_a_word_that_it_was_never_given():
    story = Pottery({POTS: pots(state=("raw", "fired", "raw", "fired", "raw"))})
    for query, ids in {"raw": (11, 13, 15), "fired": (12, 14), "all": (11, 12, 13, 14, 15)}.items():
        story.query(f"state={query}", *ids)
    episode = two_new_pots(story, state=("raw", "fired")).episode()
    answered(episode, "POST", POTS, {"name": "Dish", "state": "fired"})

    assert [row["name"] for row in answered(episode, "GET", f"{POTS}?state=fired")][-1] == "Dish"
    assert_declined(episode, "GET", f"{POTS}?state=molten")


def test_a_filter_may_name_what_an_entity_refers_to_by_its_title():
    kilns = [{"uuid": uid(title), "title": title} for title in ("Anagama", "Bottle", "Clamp")]
    rows = [{"id": n, "name": f"Pot {n}", "kiln": kilns[n % 3]["uuid"]} for n in range(7)]
    story = Story().get("/api/kilns", kilns).get(POTS, rows)
    story.get(f"{POTS}?kiln=Anagama", rows[::3]).get(f"{POTS}?kiln=Bottle", rows[1::3])
    assert answered(story.load().episode(), "GET", f"{POTS}?kiln=Clamp") == rows[2::3]


def test_a_filter_that_a_write_belies_is_declined_after_it_and_the_plain_list_is_not():
    story = shop().query("glaze=ash", 11, 14).query("glaze=salt", 12, 15)
    episode = two_new_pots(story, **NEW).query("glaze=tin", 13).episode()
    answered(episode, "POST", POTS, VASE)
    assert_declined(episode, "GET", f"{POTS}?glaze=tin")
    assert names(episode)[-1] == "Amphora"


def test_the_size_of_a_page_is_what_its_envelope_says_when_no_size_is_asked_for():
    def page(rows, size):
        return {"zeilen": rows, "umfang": size}

    story = Shelf(wrap=lambda body: page(body, 4) if type(body) is list else body)
    story.get(f"{NOTES}?menge=2", page(list(story.held.values())[:2], 2))
    story.create({"title": "Figs"}, {"id": 14, "title": "Figs"})
    episode = serving(story, "POST", NOTES)
    for title in "Limes", "Plums":
        send(episode, "POST", NOTES, {"title": title})
    assert [row["id"] for row in send(episode, "GET", NOTES)["zeilen"]] == [11, 12, 13, 14]


def test_a_list_whose_envelope_holds_a_hash_still_follows_the_state_where_that_is_assumed():
    story = Shelf(wrap=lambda body: {"rows": body, "digest": token(body)} if type(body) is list else body)
    story.read().create({"title": "Figs"}, {"id": 14, "title": "Figs"})
    episode = story.load(assume=True).episode()
    assert episode.request("GET", NOTES).assumed == ()
    send(episode, "POST", NOTES, {"title": "Limes"})
    answer = episode.request("GET", NOTES)
    assert (answer.body["rows"][-1]["title"], answer.assumed) == ("Limes", ("/digest",))


def test_a_list_may_leave_out_two_kinds_of_entity_and_show_each_when_asked():
    story = Story()
    rows = [
        {"id": 11 + n, "title": t, "locked": False, "archived": False}
        for n, t in enumerate(["Ash", "Box", "Elm", "Fir"])
    ]

    def read(*lifted):
        hidden = [flag for flag in ("locked", "archived") if flag not in lifted]
        query = "".join(f"?{flag}=true" for flag in lifted)
        story.get(NOTES + query, [dict(row) for row in rows if not any(row[flag] for flag in hidden)])

    read()
    for row, flag in zip(rows, ("locked", "archived"), strict=False):
        row[flag] = True
        story.call("PATCH", f"{NOTES}/{row['id']}", {flag: True}, dict(row), 200)
        story.get(f"{NOTES}/{row['id']}", dict(row))
        read()
        read(flag)
    episode = serving(story, "PATCH", f"{NOTES}/11")
    send(episode, "PATCH", f"{NOTES}/13", {"locked": True})
    send(episode, "PATCH", f"{NOTES}/14", {"archived": True})
    assert [row["id"] for row in send(episode, "GET", NOTES)] == [11, 12]
    assert [row["id"] for row in send(episode, "GET", f"{NOTES}?archived=true")] == [11, 12, 14]


@pytest.mark.parametrize(("recorded", "status"), [("title", 200), ("title:asc", 501)])
def test_a_minus_sign_turns_a_sort_round_unless_the_application_has_another_way(recorded, status):
    story = Shelf()
    story.get(f"{NOTES}?sort={recorded}", sorted(story.held.values(), key=lambda row: row["title"]))
    answer = story.load().episode().request("GET", f"{NOTES}?sort=-title")
    assert answer.status == status
    assert status == 501 or [row["title"] for row in answer.body] == ["Quinces", "Pears", "Apples"]
