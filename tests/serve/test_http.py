"""The mirror, and the guards over the whole port."""

import pytest

import rea_sim
from support.serving import InProcess
from support.story import ORIGIN, Story

FACES = [("GET", "/api/books"), ("POST", "/mcp"), ("POST", "/agentenv"), ("POST", "/_rea/episodes"), ("GET", "/ready")]
PAGE = "http://localhost:5173"


def test_the_mirror_answers_as_the_application_with_its_own_origin_in_links(server):
    made = server.create("Kelp")
    own = f"{server.url}/api/books/{made.json()['id']}"
    assert (made.status_code, made.headers["location"], made.json()["url"]) == (201, own, own)
    assert made.headers["rea-sim-source"].startswith("state; view=create")
    assert server.request("GET", own).json() == made.json()
    assert server.request("DELETE", own).status_code == 204
    assert server.request("GET", own).status_code == 404


def test_the_mirrors_origin_in_a_request_is_stored_as_the_recorded_one(server):
    sent = f"{server.url}/a {server.url}9/b {ORIGIN}.org/c"
    assert server.create(sent).json()["title"] == sent
    stored = server.state()["rea_state"]["entities"][-1]["fields"]["title"]
    assert stored == f"{ORIGIN}/a {server.url}9/b {ORIGIN}.org/c"


def test_what_the_simulator_cannot_vouch_for_is_a_501_problem(server):
    assert server.request("GET", "/api/quote?lang=en").headers["rea-sim-source"].startswith("recording")
    response = server.request("GET", "/api/quote?lang=de")
    assert (response.status_code, response.headers["content-type"]) == (501, "application/problem+json")
    assert (response.headers["rea-sim-source"], response.json()["status"]) == ("refusal", 501)


@pytest.mark.parametrize("sent", [b'{"title": ', b"[" * 500 + b"]" * 500, b"[" * 50_000, b"\xff\xfe"], ids=len)
def test_a_body_that_is_not_the_json_it_claims_is_a_400(server, sent):
    response = server.request("POST", "/api/books", content=sent, headers={"content-type": "application/json"})
    assert (response.status_code, server.titles()) == (400, ["Tides", "Reefs"])


def test_recorded_text_is_served_inert_with_its_prefix_and_a_stand_in_for_its_cookie():
    story = Story().get("/api/me", {"name": "Ada"}, headers={"Set-Cookie": "session=1"}).get("/api/note", "x")
    story.entries[0]["response"]["content"]["text"] = ')]}\'\n{"name":"Ada"}'
    story.entries[1]["response"].update(headers=[], content={"mimeType": "text/plain", "text": f"é {ORIGIN}/x"})
    server = InProcess(story.load())

    me, note = server.request("GET", "/api/me"), server.request("GET", "/api/note")
    assert me.text.startswith(")]}'") and me.text.endswith('{"name":"Ada"}')
    assert me.cookies["session"] != "1"
    assert server.tool("get_me")["structuredContent"]["body"] == {"name": "Ada"}
    assert (note.text, note.headers["content-security-policy"]) == (f"é {server.url}/x", "sandbox")


def test_a_recorded_status_that_http_does_not_have_is_a_501():
    server = InProcess(Story().get("/api/me", {}).get("/api/odd", {"blocked": True}, 999).load())
    assert server.request("GET", "/api/odd").status_code == 501


def test_ready_is_the_servers_unless_the_application_has_it(server):
    assert server.request("GET", "/ready").json() == {"ready": True}
    theirs = Story().get("/ready", {"db": "up"}).load()
    assert InProcess(theirs).request("GET", "/ready").json() == {"db": "up"}
    assert InProcess(theirs, mirror=False).request("GET", "/ready").json() == {"ready": True}


def test_without_the_mirror_only_tools_reach_the_application(shop):
    server = InProcess(shop, mirror=False)
    assert server.request("GET", "/api/books").status_code == 404
    assert server.request("GET", server.episode() + "/api/books").status_code == 404
    assert server.tool("get_books")["isError"] is False


def test_include_and_exclude_trim_the_catalog_and_the_mirror_alike(shop_capture):
    environment = rea_sim.load(shop_capture, include=["/api/books*"], exclude=["DELETE *", "patch_*"])
    server = InProcess(environment)
    assert sorted(tool.name for tool in environment.tools) == ["get_books", "get_books_by_id", "post_books"]
    assert server.request("DELETE", "/api/books/1").json()["code"] == "unknown_tool"
    assert server.request("GET", "/api/settings").status_code == 501
    assert server.rpc("/mcp", "tools/call", {"name": "delete_books_by_id"}).json()["error"]["code"] == -32602
    assert server.titles() == ["Tides", "Reefs"]
    with pytest.raises(rea_sim.ReaSimError, match='no tool matches "get_film'):
        rea_sim.load(shop_capture, exclude="get_film*")


@pytest.mark.parametrize(("method", "path"), FACES)
def test_a_foreign_host_or_origin_is_turned_away_everywhere(server, method, path):
    assert server.request(method, path, headers={"host": "shop.example"}).status_code == 421
    assert server.request(method, path, headers={"host": 'a"b'}).status_code == 400
    for origin in "https://shop.example", "null", PAGE:
        assert server.request(method, path, headers={"origin": origin}).status_code == 403
    assert server.request(method, path, headers={"origin": server.url}).status_code != 403


def test_off_loopback_any_host_is_answered_but_no_page_under_it(shop):
    named = {"host": "shop:18765"}
    open_server = InProcess(shop, host="0.0.0.0")
    assert open_server.request("GET", "/ready", headers=named).status_code == 200
    assert open_server.request("GET", "/ready", headers={**named, "origin": "http://shop:18765"}).status_code == 403

    listed = InProcess(shop, host="0.0.0.0", allow_hosts=("shop",))
    assert listed.request("GET", "/ready", headers=named).status_code == 200
    assert listed.request("GET", "/ready", headers={"host": "other"}).status_code == 421


@pytest.mark.parametrize("path", ["/mcp", "/api/books"])
def test_a_body_past_the_limit_is_a_413_whether_declared_or_streamed(server, path):
    async def chunks():
        for _ in range(5):
            yield b" " * 1024 * 1024

    for content in b" " * (4 * 1024 * 1024 + 1), chunks():
        assert server.request("POST", path, content=content).status_code == 413


def test_the_data_plane_has_a_limit_too(server):
    assert server.request("POST", "/agentenv", content=b" " * (48 * 1024 * 1024 + 1)).status_code == 413


def test_an_allowed_origin_gets_its_preflight_and_can_read_answers(shop):
    server = InProcess(shop, allow_origins=(PAGE,))
    asked = {"origin": PAGE, "access-control-request-method": "PATCH", "access-control-request-headers": "x-token"}
    granted = server.request("OPTIONS", "/api/books/1", headers=asked)
    assert granted.status_code == 204
    assert [granted.headers[f"access-control-allow-{name}"] for name in ("origin", "methods", "headers")] == [
        PAGE,
        "PATCH",
        "x-token",
    ]
    refused = server.request("GET", "/nowhere", headers={"origin": PAGE})
    assert refused.headers["access-control-allow-origin"] == PAGE
    assert "rea-sim-source" in refused.headers["access-control-expose-headers"]
