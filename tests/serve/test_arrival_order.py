import asyncio

import httpx
import pytest


def together(*requests):
    async def gathered():
        return await asyncio.gather(*requests, return_exceptions=True)

    return asyncio.run(gathered())


def message(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def creating(title):
    return message("tools/call", name="post_books", arguments={"body": {"title": title, "pages": 1}})


def sent_together(server, *requests):
    client = httpx.AsyncClient(transport=httpx.ASGITransport(server.app), base_url=server.url)
    return together(*(client.request(method, path, json=body) for method, path, body in requests))


def test_calls_that_arrive_together_are_decided_in_their_order_whatever_their_protocol(server):
    *_, listed, _ = sent_together(
        server,
        ("POST", "/mcp", creating("Kelp")),
        ("POST", "/api/books", {"title": "Moss", "pages": 1}),
        ("POST", "/mcp", [creating("Sand"), creating("Silt")]),
        ("GET", "/api/books", None),
        ("POST", "/mcp", creating("Late")),
    )
    assert [book["title"] for book in listed.json()][2:] == ["Kelp", "Moss", "Sand", "Silt"]


def test_refusals_keep_their_place_in_the_trace(server):
    client = httpx.AsyncClient(transport=httpx.ASGITransport(server.app), base_url=server.url)
    together(
        client.post("/mcp", json=creating("Kelp")),
        client.post("/mcp", json=message("tools/call", name="nope")),
        client.post("/api/books", content="{bad", headers={"content-type": "application/json"}),
    )
    calls = server.request("GET", "/_rea/episodes/default/trace").json()["calls"]
    assert [(call["tool"], call["step"]) for call in calls] == [("post_books", 1), ("nope", 1), (None, 1)]


def test_a_reset_does_not_overtake_a_write(server):
    made, _ = sent_together(server, ("POST", "/mcp", creating("Kelp")), ("POST", "/agentenv", message("data/reset")))
    assert (made.json()["result"]["isError"], server.titles()) == (False, ["Tides", "Reefs"])


@pytest.mark.parametrize("forks_first", [True, False])
def test_a_fork_holds_the_writes_that_arrived_before_it(server, forks_first):
    requests = [("POST", "/_rea/episodes/default/fork", None), ("POST", "/mcp", creating("Kelp"))]
    fork = sent_together(server, *requests)[0] if forks_first else sent_together(server, *requests[::-1])[1]
    assert ("Kelp" in server.titles("/_rea/e/" + fork.json()["id"])) is not forks_first
