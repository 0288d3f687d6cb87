"""Small recordings in the shapes of some real applications, and writes of the real captures."""

import functools
import gzip
import json

import pytest

import rea_sim
from support.plans import LONG_AGO, Shelf, outcome, refusal, send, serving, token, uuid, verdict
from support.story import CORPUS, NOTHING, Story, iso


def test_a_link_shortener_that_stores_a_slug_under_another_name():
    def link(code, target, at=LONG_AGO):
        return {
            "hopCode": code,
            "hopUrl": f"https://hop.example/{code}",
            "target": target,
            "made": at,
            "visits": {"n": 0},
        }

    path, held = "/rest/v3/hop-urls", [link("aB3xQ", "https://a.example/"), link("seed-list", "https://b.example/")]
    story = Shelf(held, path, "hopCode", wrap=lambda b: {"hopUrls": {"data": b}} if type(b) is list else b)
    sent = {"target": "https://c.example/", "customHop": "spring-sale"}
    episode = serving(story.create(sent, link("spring-sale", sent["target"], story.clock()), status=200), "POST", path)
    made = send(episode, "POST", path, {"target": "https://d.example/", "customHop": "fall"})
    assert made == link("fall", "https://d.example/", made["made"]) == send(episode, "GET", f"{path}/fall")


def cookbook(*renews):
    def rows(seed):
        return [{"id": uuid((seed, n)), "text": f"Step {n}", "uses": [{"ref": uuid("salt")}]} for n in range(2)]

    held = [{"id": uuid(slug), "slug": slug, "serves": 2, "method": rows(slug)} for slug in ("leek-soup", "oat-cake")]
    story = Shelf(held, "/api/dishes", "slug", wrap=lambda b: {"total": len(b), "items": b} if type(b) is list else b)
    for n, renewed in enumerate(renews):
        story.update("leek-soup", {"serves": 4 + n}, {"serves": 4 + n, **({"method": rows(n)} if renewed else {})})
    return story


def test_a_cookbook_that_rewrites_its_child_rows():
    episode = serving(cookbook(True), "PATCH", "/api/dishes/leek-soup")
    before = send(episode, "GET", "/api/dishes/oat-cake")["method"]
    after = send(episode, "PATCH", "/api/dishes/oat-cake", {"serves": 9})["method"]
    assert [(old["id"] == new["id"], old["uses"] == new["uses"]) for old, new in zip(before, after, strict=True)] == [
        (False, True)
    ] * 2


def test_a_cookbook_that_once_kept_its_child_rows():
    assert outcome(cookbook(True, False), "PATCH", "/api/dishes/leek-soup") == "unexplained-change"


def test_a_report_builder_that_answers_with_one_instant_and_stores_another():
    def chart(id, name, at):
        folder = {"folder_id": 3, "folder": {"id": 3, "name": "Sales"}}
        return {"id": id, "name": name, **folder, "entity_ref": token(id, 21), "last-edit": {"id": 1, "timestamp": at}}

    story = Shelf([chart(n, f"Chart {n}", iso(1e9 + n, 6)) for n in (1, 2)], "/api/chart")
    story.create({"name": "Churn", "folder_id": 3}, chart(3, "Churn", story.clock(6)), status=200)
    answered = chart(1, "Margin", story.clock(6))
    story.held[1] = chart(1, "Margin", iso(story.now + 0.02, 6))
    episode = serving(story.put("/api/chart/1", {"name": "Margin"}, answered).read(1), "PUT", "/api/chart/1")
    made = send(episode, "POST", "/api/chart", {"name": "Costs", "folder_id": 3})
    edited = send(episode, "PUT", "/api/chart/2", {"name": "Stock"})
    assert made["entity_ref"] != token(3, 21)
    assert edited["last-edit"]["timestamp"] > made["last-edit"]["timestamp"] > answered["last-edit"]["timestamp"]
    refusal(episode, "POST", "/api/chart", {"name": "Costs", "folder_id": 4})


def test_a_dashboard_server_that_answers_with_messages():
    crews = [{"id": n, "name": f"Crew {n}", "size": 0} for n in (1, 2, 3)]
    story = Story().get("/api/crews/search", {"totalCount": 2, "crews": crews[:2]})
    story.get("/api/crews/1", crews[0]).get("/api/crews/2", crews[1]).get("/api/org/looks", {"theme": "", "zone": ""})
    story.post("/api/crews", {"name": "Crew 3"}, {"message": "Crew created", "crewId": 3}, 200)
    story.get("/api/crews/3", crews[2]).get("/api/crews/search", {"totalCount": 3, "crews": crews})
    story.put("/api/crews/3", {"name": "Night"}, {"message": "Crew updated"})
    story.get("/api/crews/3", {**crews[2], "name": "Night"}).get("/api/crews/3", {**crews[2], "name": "Night"})
    story.delete("/api/crews/3", NOTHING, {"message": "Crew deleted"}, 200).get("/api/crews/3", {"message": "No"}, 404)
    story.patch("/api/org/looks", {"theme": "dark"}, {"message": "Saved"})
    env = story.get("/api/org/looks", {"theme": "dark", "zone": ""}).load()
    assert [found.reason for found in env.study.verdicts.values()] == [None] * 4
    episode = env.episode()
    send(episode, "POST", "/api/crews", {"name": "Day"})
    assert send(episode, "POST", "/api/crews", {"name": "Dusk"}) == {"message": "Crew created", "crewId": 4}
    assert send(episode, "GET", "/api/crews/search")["totalCount"] == 4


@functools.cache
def real(name):
    return rea_sim.load(CORPUS / name / "capture.har.gz")


def test_ghost_updates_a_post_in_its_envelope_with_the_clock_that_it_holds():
    env, path = real("ghost"), "/ghost/api/admin/posts/6b2dec09092a4e5247b3c14b/"
    assert verdict(env, "PUT", path).reason is None
    episode = env.episode()
    held = send(episode, "GET", path)["posts"][0]["updated_at"]
    refusal(episode, "PUT", path, {"title": "Unwrapped", "updated_at": held})
    post = send(episode, "PUT", path, {"posts": [{"title": "Pruning", "updated_at": held}]})["posts"][0]
    assert (post["title"], post["updated_at"] > held) == ("Pruning", True)
    assert episode.request("PUT", path, {"posts": [{"title": "Stale", "updated_at": held}]}).status >= 400
    assert send(episode, "GET", path)["posts"][0]["title"] == "Pruning"


WORKFLOW = "/api/v1/workflows/VQAJjUZ7tVvjogDZ"


def test_n8n_keeps_the_version_of_a_workflow_that_is_only_renamed():
    episode, path = real("n8n").episode(), "/api/v1/workflows/jFma2WV9JljawQLY"
    held = send(episode, "GET", path)
    body = {name: held[name] for name in ("nodes", "connections", "settings")}
    assert send(episode, "PUT", path, {**body, "name": "Renamed"})["versionId"] == held["versionId"]
    redrawn = send(episode, "PUT", path, {**body, "name": "Emptied", "nodes": [], "connections": {}})
    assert redrawn["versionId"] != held["versionId"]


def test_n8n_gives_a_workflow_a_new_version_in_a_capture_that_ends_before_that_update():
    story = Story()
    story.entries = json.loads(gzip.decompress((CORPUS / "n8n" / "capture.har.gz").read_bytes()))["log"]["entries"][:75]
    env = story.load()
    assert verdict(env, "PUT", WORKFLOW).reason is None
    episode = env.episode()
    held = next(e["fields"] for e in episode.state()["rea_state"]["entities"] if "versionCounter" in e["fields"])
    path = f"/api/v1/workflows/{held['id']}"
    body = {name: held[name] for name in ("name", "nodes", "connections", "settings")}
    nodes = [{**node, "position": [40, 40]} for node in held["nodes"]]
    assert send(episode, "PUT", path, {**body, "nodes": nodes})["versionId"] != held["versionId"]


@pytest.mark.parametrize(("method", "members"), [("PUT", {"Read": True}), ("DELETE", {})])
def test_mailpit_writes_messages_in_bulk(method, members):
    episode, path = real("mailpit").episode(), "/api/v1/messages"

    def unread():
        return [message["ID"] for message in send(episode, "GET", path)["messages"] if not message["Read"]]

    before = unread()
    refusal(episode, method, path, {"IDs": [before[0], "missing"], **members})
    assert send(episode, method, path, {"IDs": before[:2], **members}) == "ok"
    assert unread() == before[2:]
