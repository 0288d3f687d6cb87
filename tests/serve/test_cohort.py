import asyncio

import httpx
import pytest

from rea_sim.serve.cohort import Cohort, finished


def steps(name, taken, fails=False):
    taken.append(f"read {name}")
    yield
    taken.append(f"decide {name}")
    if fails:
        raise ValueError(name)
    yield
    taken.append(f"write {name}")
    return 200, (), name.encode()


def at_once():
    yield from ()
    return 202, (), b""


async def answered(cohort, making, late=False):
    if late:
        await asyncio.sleep(0)
    return await cohort.response(making)


def together(*requests):
    async def gathered():
        return await asyncio.gather(*requests, return_exceptions=True)

    return asyncio.run(gathered())


def test_requests_take_each_step_together_and_one_that_is_a_turn_late_still_joins():
    cohort, taken = Cohort(), []
    responses = together(
        answered(cohort, steps("a", taken)),
        answered(cohort, at_once()),
        answered(cohort, steps("b", taken), late=True),
    )
    assert responses == [(200, (), b"a"), (202, (), b""), (200, (), b"b")]
    assert taken == ["read a", "read b", "decide a", "decide b", "write a", "write b"]


def test_a_fault_reaches_only_its_own_request():
    cohort, taken = Cohort(), []
    first, fault, last = together(*(answered(cohort, steps(name, taken, fails=name == "b")) for name in "abc"))
    assert (first[2], repr(fault), last[2]) == (b"a", "ValueError('b')", b"c")


def test_a_cancelled_request_is_not_run_by_a_later_one():
    cohort, taken = Cohort(), []

    async def cancelling():
        task = asyncio.create_task(answered(cohort, steps("a", taken)))
        await asyncio.sleep(0)
        task.cancel()
        await answered(cohort, steps("b", taken))

    asyncio.run(cancelling())
    assert taken == ["read b", "decide b", "write b"]


def test_a_request_alone_needs_no_cohort():
    assert finished(steps("a", [])) == (200, (), b"a")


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
