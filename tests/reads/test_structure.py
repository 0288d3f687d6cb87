"""Types, keys and lists are found from where values flow, however an application arranges them."""

import pytest
from attrs import define

import rea_sim
from support.gate import GONE, NOTES, entities, note, reason, types, uid, view
from support.plans import Shelf, send, serving
from support.story import Story

TITLES = "Buy plums", "Mend the gate", "Call the vet", "Paint the shed", "Oil the hinge"


@define
class Style:
    """How an application spells one collection. Entities are given as a key and their other fields."""

    row: object
    listing: object = list
    item: object = None
    path: object = lambda key: f"{NOTES}/{key}"
    lists_at: str = NOTES
    keys: tuple = ("1", "2", "3", "4", "5")

    def one(self, key, fields):
        return (self.item or self.row)(key, fields)

    def all(self, held):
        return self.listing([self.row(key, fields) for key, fields in held.items()])


def flat(key, fields):
    return {"id": key, **fields}


NAMES = "amber", "birch", "cedar", "dune", "elm"
STYLES = {
    "envelopes of unknown names": Style(
        flat, lambda rows: {"a": {"b": {"c": rows}}, "ok": 1}, lambda *one: {"a": {"b": flat(*one)}, "ok": 1}
    ),
    "an identity of an unknown name": Style(lambda key, fields: {**fields, "zork": key}, keys=NAMES),
    "a key in the query": Style(flat, path=lambda key: f"{NOTES}/one?lang=en&which={key}"),
    "a map": Style(flat, lambda rows: {row["id"]: row for row in rows}, keys=NAMES),
    "a map whose values lack their keys": Style(
        flat, lambda rows: {row.pop("id"): row for row in rows}, lambda key, fields: fields, keys=NAMES
    ),
    "a map whose keys only the item read repeats": Style(
        flat, lambda rows: {row.pop("id"): row for row in rows}, flat, keys=NAMES
    ),
    "bare keys": Style(flat, lambda rows: [row["id"] for row in rows], keys=NAMES),
    "wrapped rows": Style(lambda key, fields: {"key": key, "doc": flat(key, fields)}, lambda r: {"rows": r}, flat),
    "a nested identity": Style(
        lambda key, fields: {"meta": {"name": key, "kind": "note"}, **fields}, lambda r: {"items": r}, keys=NAMES
    ),
    "an envelope that repeats the key": Style(flat, item=lambda *one: {"pk": one[0], "result": flat(*one), "ok": 1}),
    "an envelope that varies with the entity": Style(flat, item=lambda *one: {"data": flat(*one), "by": [one[0] * 2]}),
    "a key at the end of a name": Style(lambda key, fields: {"name": f"notes/{key}", **fields}, keys=NAMES),
    "a key at the end of a URL": Style(lambda key, fields: {"self": f"https://a.example/notes/{key}/", **fields}),
    "a key at the end of a link to itself": Style(
        lambda key, fields: {**fields, "_links": {"self": {"href": f"https://a.example/notes/{key}"}}},
        lambda rows: {"_embedded": {"notes": rows}},
    ),
    "a list at a verb": Style(flat, lists_at=f"{NOTES}/enumerate"),
}


def recorded(style):
    """Five entities are read; two are then edited and two deleted, each read back."""
    held = {key: {"title": title, "done": False} for key, title in zip(style.keys, TITLES, strict=True)}
    story = Story().get(style.lists_at, style.all(held))
    for key, fields in held.items():
        story.get(style.path(key), style.one(key, fields))
    for key in style.keys[:2]:
        held[key] = {**held[key], "title": f"Edited at {story.last}"}
        story.patch(style.path(key), {"title": held[key]["title"]}, status=204)
        story.get(style.path(key), style.one(key, held[key])).get(style.lists_at, style.all(held))
    for key in style.keys[2:4]:
        del held[key]
        story.delete(style.path(key)).get(style.path(key), GONE, 404).get(style.lists_at, style.all(held))
    return story


@pytest.mark.parametrize("name", STYLES)
def test_one_collection_is_found_and_served_in_its_own_layout(name):
    style = STYLES[name]
    env = recorded(style).load()
    assert list(types(env)) == [NOTES]
    episode, held = env.episode(), {k: {"title": t, "done": False} for k, t in zip(style.keys, TITLES, strict=True)}
    first, last = style.keys[0], style.keys[-1]
    assert episode.request("PATCH", style.path(last), {"title": "New"}).status == 204
    assert episode.request("DELETE", style.path(first)).status == 204
    held[last]["title"] = "New"
    del held[first]
    assert episode.request("GET", style.path(last)).body == style.one(last, held[last])
    assert episode.request("GET", style.path(first)).status == 404
    assert episode.request("GET", style.lists_at).body == style.all(held)


def test_a_key_in_the_body_of_a_read_names_an_entity():
    story = Story().get(NOTES, [note(1), note(2), note(3)]).post(f"{NOTES}/lookup", {"which": 1}, note(1), 200)
    story.patch(f"{NOTES}/1", {"title": "Edited"}, note(1, "Edited"))
    story.post(f"{NOTES}/lookup", {"which": 1}, note(1, "Edited"), 200).get(
        NOTES, [note(1, "Edited"), note(2), note(3)]
    )
    assert story.load().episode().request("POST", f"{NOTES}/lookup", {"which": 3}).body == note(3)


def test_a_page_number_that_an_answer_repeats_is_no_key():
    story = Story()
    for page in 1, 2:
        story.get(f"{NOTES}?page={page}", {"page": page, "items": [note(2 * page - 1), note(2 * page)]})
    env = story.load()
    assert (view(env, f"GET {NOTES}"), len(entities(env.episode()))) == ("list", 4)


def release(name, version, text="First"):
    return {"name": name, "version": version, "text": f"{text} {name} {version}"}


def test_several_arguments_together_are_one_key():
    story = Story()
    for name, version in ("ant", 1), ("ant", 2), ("bee", 1):
        story.get(f"/api/releases/get?name={name}&version={version}", {"release": release(name, version)})
    for name, version in ("ant", 2), ("bee", 1):
        edited = {"release": release(name, version, "Later")}
        story.post("/api/releases/update", edited["release"], edited, 200)
        story.get(f"/api/releases/get?name={name}&version={version}", edited)
    episode = story.load().episode()
    episode.request("POST", "/api/releases/update", release("ant", 1, "Ours"))
    assert episode.request("GET", "/api/releases/get?name=ant&version=1").body["release"] == release("ant", 1, "Ours")
    assert episode.request("GET", "/api/releases/get?name=bee&version=1").body["release"] == release("bee", 1)


def test_a_list_whose_rows_say_which_collection_is_theirs_shows_all_of_them():
    rows = [note(id, title, shelf=shelf) for shelf, id, title in zip("778", (1, 2, 3), TITLES, strict=False)]
    story = Story().get(NOTES, rows)
    for row in rows:
        story.get(f"/api/shelves/{row['shelf']}/notes/{row['id']}", row)
    rows[0] = {**rows[0], "title": "Edited"}
    episode = story.patch("/api/shelves/7/notes/1", {"title": "Edited"}, rows[0]).get(NOTES, rows).load().episode()
    episode.request("PATCH", "/api/shelves/8/notes/3", {"title": "Ours"})
    assert [row["title"] for row in episode.request("GET", NOTES).body] == [*TITLES[:2], "Ours"]


def test_fields_that_writes_send_in_one_member_are_the_entitys_own():
    def row(id, title):
        return {"id": id, "type": "notes", "attributes": {"title": title, "done": False, "colour": "red"}}

    story = Story().get(NOTES, {"data": [row(*pair) for pair in zip("123", TITLES, strict=False)]})
    for id, title in ("1", "Edited"), ("2", "Again"):
        sent = {"data": {"id": id, "type": "notes", "attributes": {"title": title}}}
        story.patch(f"{NOTES}/{id}", sent, {"data": row(id, title)}).get(f"{NOTES}/{id}", {"data": row(id, title)})
    episode = story.load().episode()
    episode.request("PATCH", f"{NOTES}/3", {"data": {"id": "3", "type": "notes", "attributes": {"title": "Ours"}}})
    assert episode.request("GET", f"{NOTES}/3").body == {"data": row("3", "Ours")}
    assert entities(episode)[2]["fields"]["title"] == "Ours"


def test_an_object_that_is_read_and_written_under_several_keys_is_held_for_each():
    story = Story()
    for user in 7, 8, 9:
        story.get(f"/api/users/{user}/prefs", {"theme": "light", "rows": user})
    for user, theme in (7, "dark"), (8, "sepia"):
        story.patch(f"/api/users/{user}/prefs", {"theme": theme}, status=204)
        story.get(f"/api/users/{user}/prefs", {"theme": theme, "rows": user})
    episode = story.load().episode()
    episode.request("PATCH", "/api/users/9/prefs", {"theme": "blue"})
    assert [episode.request("GET", f"/api/users/{n}/prefs").body["theme"] for n in (7, 9)] == ["light", "blue"]
    assert episode.request("GET", "/api/users/5/prefs").status == 501


@pytest.mark.parametrize(("answer", "expected"), [(lambda name: {"db": name}, "/*"), (lambda _: {"n": 1}, "/ant")])
def test_a_first_segment_is_a_parameter_when_it_is_listed_and_answers_with_its_name(answer, expected):
    env = Story().get("/_names", ["ant", "bee"]).get("/ant", answer("ant")).get("/bee", answer("bee")).load()
    assert env.router.match("GET", "/ant")[0].template.replace("{id}", "*") == expected


def two_collections(second):
    story = Story()
    for path, row in (NOTES, note), ("/api/drafts", second):
        rows = [{**row(id), "age": "10 days ago", "by": "Ada"} for id in (1, 2, 3)]
        story.get(path, rows).get(f"{path}/1", rows[0])
    return story


def test_two_routes_that_agree_on_what_tells_entities_apart_are_one_type():
    assert len(types(two_collections(note).load())) == 1


def test_a_second_list_joins_the_first_though_the_item_read_spells_fields_otherwise():
    def rows(**spelled):
        return [note(uid(n), TITLES[n], **spelled) for n in range(3)]

    story = Story().get(NOTES, rows(cc=[], files=0, size=9)).get(NOTES, rows(cc=[], files=0, size=9))
    story.get("/api/found?q=e", rows(cc=None, files=0, size=9)[1:])
    for row in rows(cc=[], files=[]):
        story.get(f"/api/note/{row['id']}", row)
    assert len(types(story.load())) == 1


def test_entities_that_hold_only_objects_are_told_apart_by_those():
    rows = [{"id": id, "user": {"id": 4 + id, "name": name}} for id, name in enumerate(NAMES)]
    story = Story().get("/api/teams/7/members", rows).get("/api/members/1", rows[1]).get("/api/members/2", rows[2])
    assert list(types(story.load())) == ["/api/members"]


def test_small_ids_and_boilerplate_do_not_make_two_collections_one():
    assert len(types(two_collections(lambda id: {"id": id, "done": False, "css": f"rule {id}"}).load())) == 2


def test_a_write_that_shows_through_one_route_alone_parts_them():
    more = {"age": "10 days ago", "by": "Ada"}
    story = two_collections(note).patch(f"{NOTES}/1", {"title": "Edited"}, note(1, "Edited", **more))
    env = story.get(f"{NOTES}/1", note(1, "Edited", **more)).get("/api/drafts/1", note(1, **more)).load()
    assert (len(types(env)), reason(env, f"PATCH {NOTES}/1")) == (2, "served")


def test_a_collection_first_read_after_a_write_to_its_sibling_is_initial():
    labels, tasks = "/api/projects/1/labels", "/api/projects/1/tasks"
    story = Story().get(labels, [note(1)]).post(labels, {"title": "Red"}, note(2, "Red"))
    rows = [{"id": 1, "text": "Sweep"}, {"id": 2, "text": "Dust"}]
    episode = story.get(tasks, rows).delete(f"{tasks}/1").get(tasks, rows[1:]).load().episode()
    assert episode.request("DELETE", f"{tasks}/2").status == 204
    assert episode.request("GET", tasks).body == rows[:1]


def test_a_type_that_is_first_seen_in_its_create_is_served_and_never_listed_wrongly():
    story = Story()
    for id, title in (41, "Plums"), (42, "Figs"):
        story.post(NOTES, {"title": title}, note(id, title)).get(f"{NOTES}/{id}", note(id, title))
    episode = story.get(f"{NOTES}/99", GONE, 404).load().episode()
    made = episode.request("POST", NOTES, {"title": "Ours"}).body
    assert episode.request("GET", f"{NOTES}/{made['id']}").body == made
    assert episode.request("GET", f"{NOTES}/77").status == 404


def test_an_entity_that_may_exist_unread_is_declined_and_not_answered_as_missing():
    story = Story().get(f"{NOTES}?done=false", [note(2), note(4)]).get(f"{NOTES}/2", note(2))
    episode = story.get(f"{NOTES}/9", GONE, 404).load().episode()
    assert [episode.request("GET", f"{NOTES}/{id}").status for id in (3, 4, 9, 12)] == [501, 200, 404, 404]
    with pytest.raises(rea_sim.Refused, match="nor that there is none"):
        episode.call("get_notes_by_id", id=3)


def test_an_id_that_was_forbidden_is_answered_so_and_not_with_another_ids_404():
    story = Story().get(NOTES, [note(1)]).get(f"{NOTES}/1", note(1))
    episode = story.get(f"{NOTES}/2", {"error": "not yours"}, 403).get(f"{NOTES}/9", GONE, 404).load().episode()
    assert [episode.request("GET", f"{NOTES}/{id}").status for id in "129"] == [200, 403, 404]


QUEUES, ZONES = "/api/queues", ("north", "south", "east/west")


def queue(zone, name):
    return {"name": name, "zone": zone, "kind": "plain", "durable": True}


def zoned():
    """Queues are filed under zones that stand elsewhere, and a name is unique only within its zone."""
    held = [queue("north", "in"), queue("north", "out"), queue("south", "in"), queue("south", "spare")]
    held.append(queue("east/west", "in"))
    story = Story().get("/api/zones", [{"name": name, "size": 3} for name in ZONES]).get(QUEUES, held)
    story.get("/api/zones/north", {"name": "north", "size": 3}).get("/api/zones/void", GONE, 404)
    story.get(f"{QUEUES}/north", held[:2]).get(f"{QUEUES}/north/in", held[0]).get(f"{QUEUES}/south/in", held[2])
    for zone, name in ("north", "late"), ("south", "soon"):
        held.append(queue(zone, name))
        story.put(f"{QUEUES}/{zone}/{name}", {"durable": True}, status=201).get(f"{QUEUES}/{zone}/{name}", held[-1])
        story.get(QUEUES, held)
    return story.load().episode()


def test_a_list_whose_path_ends_in_its_owner_shows_a_collection_that_only_a_wider_list_showed():
    episode = zoned()
    assert episode.request("PUT", f"{QUEUES}/south/new", {"durable": True}).status == 201
    assert {row["name"] for row in episode.request("GET", f"{QUEUES}/south").body} == {"in", "spare", "new"}
    assert episode.request("GET", f"{QUEUES}/east%2Fwest/in").body == queue("east/west", "in")
    assert episode.request("GET", f"{QUEUES}/south/absent").status == 404


def test_nothing_is_filed_under_an_owner_that_is_not_held():
    assert zoned().request("PUT", f"{QUEUES}/void/new", {"durable": True}).status == 404


def test_an_entity_that_the_capture_only_deleted_is_not_said_to_be_missing_at_first():
    story = (
        Story().get(f"{NOTES}/amber", flat("amber", {"done": False})).get(f"{NOTES}/elm", flat("elm", {"done": True}))
    )
    story.delete(f"{NOTES}/birch").get(f"{NOTES}/birch", GONE, 404)
    assert story.load().episode().request("GET", f"{NOTES}/birch").status == 501


def test_a_key_that_one_list_shows_is_a_value_under_any_path_and_in_any_version():
    def user(name, admin=False):
        return {"name": f"@{name}", "admin": admin}

    story = Story().get("/v2/users", [user("ann"), user("bob"), user("cy")]).get("/v2/users/@ann", user("ann"))
    story.get("/v1/users/@ann/admin", {"admin": False})
    for name in "ann", "bob":
        story.put(f"/v1/users/@{name}/admin", {"admin": True}, {}).get(f"/v2/users/@{name}", user(name, True))
    episode = story.get("/v1/users/@bob/admin", {"admin": True}).load().episode()
    assert episode.request("PUT", "/v1/users/@cy/admin", {"admin": True}).status == 200
    assert episode.request("GET", "/v1/users/@cy/admin").body == {"admin": True}


def test_a_delete_takes_the_body_that_its_recorded_calls_sent():
    story = Story().get(NOTES, [note(1), note(2), note(3)])
    story.delete(f"{NOTES}/1", {"purge": True}).get(NOTES, [note(2), note(3)])
    assert story.load().episode().request("DELETE", f"{NOTES}/3", {"purge": True}).status == 204


def test_a_new_parent_starts_with_no_children_where_some_parent_has_none():
    story = Shelf()
    story.get(f"{NOTES}/11/remarks", [{"id": 1, "text": "Ripe"}, {"id": 2, "text": "Sweet"}])
    story.get(f"{NOTES}/12/remarks", [])
    story.create({"title": "Figs"}, {"id": 14, "title": "Figs"})
    episode = serving(story, "POST", NOTES)
    send(episode, "POST", NOTES, {"title": "Sloes"})
    assert send(episode, "GET", f"{NOTES}/14/remarks") == []
    assert episode.request("GET", f"{NOTES}/13/remarks").status == 501
