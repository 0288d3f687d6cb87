"""The rows that involve a server: its CPU for each request, beside a bare function's and its rivals'."""

import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from itertools import product
from pathlib import Path

import servers
from captures import GITEA, TICKETS, Object, Tracker, new_values, small_capture
from figures import compared, in_turns, line
from servers import Server, request

HELD = 500
WRITES = 10_000
BATCH = 200
ROUNDS = 40
STARTS = 4
"""How often `write` starts its servers anew. One start's ratio can lie a tenth from another's."""
WARMING = {"WireMock 3.13": 100_000, "json-server 0.17.4": 10_000}
"""The requests that each gets first, since both compile as they run."""
ISSUES = "/api/v1/repos/lanternworks/harbor-web/issues"
AGES = ("fresh", f"after {WRITES:,} writes")

chance = random.Random(1)
Maker = Callable[[], bytes]


def _rpc(path: str, method: str, params: Object) -> bytes:
    return request("POST", path, {"jsonrpc": "2.0", "id": chance.getrandbits(20), "method": method, "params": params})


def http_read(held: int = HELD) -> bytes:
    return request("GET", f"{TICKETS}/{chance.randint(1, held)}")


def http_create() -> bytes:
    return request("POST", TICKETS, new_values(chance))


def mcp_read(held: int = HELD) -> bytes:
    return _rpc("/mcp", "tools/call", {"name": "get_tickets_by_id", "arguments": {"id": str(chance.randint(1, held))}})


def mcp_create() -> bytes:
    return _rpc("/mcp", "tools/call", {"name": "post_tickets", "arguments": {"body": new_values(chance)}})


def _cost(server: Server, make: Maker, count: int = BATCH) -> float:
    return server.cost([make() for _ in range(count)])


def _fresh_cost(server: Server, make: Maker, expected: bytes = b'"uuid"') -> float:
    server.cost([_rpc("/agentenv", "data/reset", {})], b'"result"')
    return server.cost([make() for _ in range(BATCH)], expected)


def _started(stack: ExitStack, folder: Path) -> tuple[Server, Server, Server, list[Object]]:
    """The bare function, a fresh simulator and a used one, and the tickets that they begin with."""
    capture, tickets = small_capture(folder / "tracker.har", HELD), list(Tracker(HELD).tickets.values())
    fresh, used = (stack.enter_context(servers.simulator(folder, capture)) for _ in AGES)
    _cost(used, http_create, WRITES)
    return stack.enter_context(servers.bare(folder, tickets)), fresh, used, tickets


def read(folder: Path) -> Iterator[str]:
    with ExitStack() as stack:
        bare, fresh, used, tickets = _started(stack, folder)
        trials = {
            AGES[0]: partial(_cost, fresh, http_read),
            AGES[1]: partial(_cost, used, partial(http_read, HELD + WRITES)),
            "bare": partial(_cost, bare, http_read),
        }
        for name, start, held in zip(WARMING, (servers.wiremock, servers.json_server), (1, HELD), strict=True):
            try:
                trials[name] = partial(_cost, stack.enter_context(start(folder, tickets)), partial(http_read, held))
            except servers.Unavailable as why:
                yield line(f"{name} is skipped: {why}")
            else:
                trials[name](WARMING[name])
        costs = in_turns(trials, ROUNDS)
    for age in AGES:
        yield compared(f"HTTP item read, {age}, against the bare function", costs[age], costs["bare"], "µs", 1.5)
        for name in (name for name in WARMING if name in costs):
            yield compared(f"HTTP item read, {age}, against {name}", costs[age], costs[name], "µs", 1)


def _write_costs(folder: Path, works: Mapping[str, tuple[Maker, Maker]], creates: list[str]) -> dict[str, list[float]]:
    with ExitStack() as stack:
        bare, fresh, used, _ = _started(stack, folder)
        trials = {"bare": partial(_cost, bare, http_read)}
        trials |= {f"{work}, bare": partial(_cost, bare, works[work][0]) for work in creates}
        for work, (first, later) in works.items():
            trials[f"{work}, {AGES[0]}"] = partial(_fresh_cost, fresh, first)
            trials[f"{work}, {AGES[1]}"] = partial(_cost, used, later)
        return in_turns(trials, ROUNDS)


def write(folder: Path) -> Iterator[str]:
    works = {
        "HTTP create": (http_create, http_create),
        "MCP `tools/call` read": (mcp_read, partial(mcp_read, HELD + WRITES)),
        "MCP `tools/call` create": (mcp_create, mcp_create),
    }
    creates = [work for work in works if work.endswith("create")]
    starts = [_write_costs(folder, works, creates) for _ in range(STARTS)]
    costs = {trial: [cost for start in starts for cost in start[trial]] for trial in starts[0]}
    for work, age in product(works, AGES):
        title, target = f"{work}, {age}, against the bare function", 3 if work in creates else 2.5
        yield compared(title, costs[f"{work}, {age}"], costs["bare"], "µs", target)
    for work, age in product(creates, AGES):
        title = f"For scale: {work}, {age}, against the bare function given the same request"
        yield compared(title, costs[f"{work}, {age}"], costs[f"{work}, bare"], "µs", None)


def lone(folder: Path) -> Iterator[str]:
    """The simulator gains from requests that arrive together, and one connection sends none."""
    works = {"HTTP item read": http_read, "HTTP create": http_create, "MCP `tools/call` create": mcp_create}
    with ExitStack() as stack:
        bare, _, used, _ = _started(stack, folder)
        bare.connections = used.connections = 1
        trials = {work: partial(_cost, used, make) for work, make in works.items()}
        costs = in_turns({**trials, "bare": partial(_cost, bare, http_read)}, ROUNDS)
    for work in works:
        title = f"For scale: {work}, {AGES[1]}, against the bare function, both on one connection"
        yield compared(title, costs[work], costs["bare"], "µs", None)


def real(folder: Path) -> Iterator[str]:
    """A real application's plans have guards, links and counts, which the tracker's lack."""

    def create() -> bytes:
        sent = new_values(chance)
        return request("POST", ISSUES, {"title": sent["title"], "body": sent["notes"]})

    with servers.bare(folder, list(Tracker(1).tickets.values())) as bare, servers.simulator(folder, GITEA) as gitea:
        gitea.greeting = f"{ISSUES}/1"
        trials = {
            "bare": partial(_cost, bare, http_read),
            "read": lambda: gitea.cost([request("GET", gitea.greeting)] * BATCH, b'"title"'),
            "create": partial(_fresh_cost, gitea, create, b'"title"'),
        }
        costs = in_turns(trials, ROUNDS)
    for work, target in ("read", None), ("create", 5):
        title = f"HTTP {work} of a Gitea issue, against the bare function"
        yield compared(title, costs[work], costs["bare"], "µs", target)
