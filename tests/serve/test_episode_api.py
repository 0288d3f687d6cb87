import asyncio

import httpx
import pytest

from support.serving import InProcess, running


def api(prefix):
    return prefix.replace("/_rea/e/", "/_rea/episodes/")


def test_an_episode_has_its_own_mcp_data_plane_and_mirror(server):
    mine = server.episode()
    made = server.create("Kelp", mine)
    server.tool("delete_books_by_id", {"id": 1}, under=mine)

    assert made.headers["location"] == f"{server.url}{mine}/api/books/3"
    assert [entity["id"] for entity in server.state(mine)["rea_state"]["entities"]] == ["2", "3"]
    assert server.titles() == ["Tides", "Reefs"]
    server.data("reset")
    assert server.titles(mine) == ["Reefs", "Kelp"]


def test_episodes_are_forked_inspected_listed_and_dropped(server):
    server.create("Kelp")
    server.create("Coral")
    fork = server.episode("/_rea/episodes/default/fork", {"step": 1})
    assert server.titles(fork)[2:] == ["Kelp"]

    assert server.request("GET", api(fork) + "/diff").json()["created"][0]["after"]["title"] == "Kelp"
    assert server.request("GET", api(fork) + "/log").json()["commits"][0]["effects"][0]["effect"] == "created"
    assert [c["tool"] for c in server.request("GET", api(fork) + "/trace").json()["calls"]] == [
        "post_books",
        "get_books",
    ]
    listed = server.request("GET", "/_rea/episodes").json()["episodes"]
    assert [(one["mcp_url"], one["steps"]) for one in listed] == [
        (f"{server.url}/_rea/e/default/mcp", 2),
        (f"{server.url}{fork}/mcp", 1),
    ]

    assert server.request("DELETE", api(fork)).status_code == 204
    assert server.request("GET", fork + "/api/books").status_code == 404


def test_an_episode_starts_from_a_state_document(server):
    server.create("Kelp")
    assert server.titles(server.episode(body={"state": server.state()})) == ["Tides", "Reefs", "Kelp"]


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("DELETE", "/default", None, 400),
        ("POST", "/default/fork", {"step": 1}, 400),
        ("POST", "/default/fork", {"step": "0"}, 400),
        ("POST", "", {"stat": {}}, 400),
        ("POST", "", {"state": {}}, 400),
        ("PUT", "", None, 405),
        ("GET", "/nobody", None, 404),
        ("GET", "/default/other", None, 404),
    ],
)
def test_a_bad_request_is_a_problem_and_makes_no_episode(server, method, path, body, status):
    assert server.request(method, "/_rea/episodes" + path, json=body).json()["status"] == status
    assert len(server.request("GET", "/_rea/episodes").json()["episodes"]) == 1


def test_episodes_are_limited_in_number_and_idle_ones_make_room(shop, monkeypatch):
    now = [0]
    monkeypatch.setattr("rea_sim.serve.hosting.monotonic", lambda: now[0])
    server = InProcess(shop, max_episodes=2, idle_seconds=60)
    busy, idle = server.episode(), server.episode()
    refused = server.request("POST", "/_rea/episodes")
    assert refused.status_code == 429 and "--max-episodes" in refused.json()["detail"]

    now[0] = 40
    server.titles(busy)
    now[0] = 80
    assert server.request("POST", "/_rea/episodes").status_code == 201
    assert [server.request("GET", under + "/api/books").status_code for under in (busy, idle, "")] == [200, 404, 200]


def test_a_full_log_refuses_writes_until_a_reset_and_a_fork_inherits_it(shop):
    server = InProcess(shop, max_log_mib=2.5 / 1024)
    assert [server.create(title).status_code for title in "ABC"] == [201, 201, 501]
    assert server.create("D", server.episode("/_rea/episodes/default/fork")).json()["code"] == "resource_constraint"
    assert server.titles()[2:] == ["A", "B"]
    server.data("reset")
    assert server.create("C").status_code == 201


def test_the_control_token_locks_the_state_and_leaves_the_tools_open(shop):
    server, key = InProcess(shop, control_token="sesame"), {"authorization": "Bearer sesame"}
    mine = "/_rea/e/" + server.request("POST", "/_rea/episodes", headers=key).json()["id"]

    for headers in {}, {"authorization": "Bearer sesam"}:
        for path in "/agentenv", mine + "/agentenv", "/_rea/e/default/agentenv", "/_rea/episodes":
            assert server.rpc(path, "data/get", headers=headers).status_code == 401
        assert server.request("GET", "/_rea/episodes/default/diff", headers=headers).status_code == 401
    assert server.tool("get_books", under=mine)["isError"] is False
    assert server.create("Kelp").status_code == 201
    assert len(server.state(headers=key)["rea_state"]["entities"]) == 3


def test_fifty_clients_get_distinct_ids_and_nothing_crosses_between_episodes(shop_capture):
    async def client(http, number, under):
        ids = []
        for turn in range(4):
            body = {"title": f"{under} {number} {turn}", "pages": turn}
            if turn % 2:
                ids.append((await http.post(f"{under}/api/books", json=body)).json()["id"])
            else:
                call = {"name": "post_books", "arguments": {"body": body}}
                reply = await http.post(
                    f"{under}/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
                )
                ids.append(reply.json()["result"]["structuredContent"]["body"]["id"])
        return ids

    async def crowd(url, prefixes):
        async with httpx.AsyncClient(base_url=url, trust_env=False, timeout=60) as http:
            return await asyncio.gather(*(client(http, n, prefixes[n % 5]) for n in range(50)))

    with running(shop_capture) as server:
        prefixes = ["", *(server.episode() for _ in range(4))]
        ids = asyncio.run(crowd(server.url, prefixes))
        for index, under in enumerate(prefixes):
            assert sorted(id for own in ids[index::5] for id in own) == list(range(3, 43))
            expected = {f"{under} {number} {turn}" for number in range(index, 50, 5) for turn in range(4)}
            assert set(server.titles(under)[2:]) == expected
