"""The rows for filters, sorts and copies: their cost against the size of the state."""

import gc
import json
import random
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from figures import compared, in_turns

import rea_sim
from rea_sim import Episode

SIZES = (500, 50_000)
COPIES, BATCH, ROUNDS, WRITES = 10, 50, 15, 20
BOOKS, SHELVES = "/api/books", "/api/shelves"
STATES = ("lent", "here", "lost")

Object = dict[str, Any]
chance = random.Random(3)


def _title() -> str:
    return f"book {chance.getrandbits(40):010x}"


def _shelf(id: int) -> Object:
    return {"id": id, "name": f"shelf {id}"}


def _book(id: int, shelves: dict[int, Object]) -> Object:
    """Ten books stand on each shelf, and each holds a copy of it."""
    shelf = shelves[(id - 1) // COPIES + 1]
    return {"id": id, "title": _title(), "state": chance.choice(STATES), "shelf_id": shelf["id"], "shelf": shelf}


class Library:
    """The application, and the recorder in front of it."""

    def __init__(self, books: int) -> None:
        self.shelves = {id: _shelf(id) for id in range(1, books // COPIES + 1)}
        self.books = {id: _book(id, self.shelves) for id in range(1, books + 1)}
        self.entries: list[Object] = []

    def _record(self, method: str, target: str, answer: object, sent: Object | None = None) -> None:
        request: Object = {"method": method, "url": f"https://library.example{target}", "headers": []}
        if sent:
            request["postData"] = {"mimeType": "application/json", "text": json.dumps(sent)}
        content = {"mimeType": "application/json", "text": json.dumps(answer)}
        started = datetime.fromtimestamp(1_900_000_000 + len(self.entries), UTC).isoformat()
        response = {"status": 200, "headers": [], "content": content}
        self.entries.append({"startedDateTime": started, "time": 50, "request": request, "response": response})

    def list(self, query: str) -> None:
        asked = dict(parse_qsl(query))
        limit, sort = int(asked.pop("limit")), asked.pop("sort", "id")
        rows = [book for book in self.books.values() if all(str(book[name]) == asked[name] for name in asked)]
        rows.sort(key=lambda book: book[sort.lstrip("-")], reverse=sort[0] == "-")
        self._record("GET", f"{BOOKS}?{query}", {"items": rows[:limit], "total": len(rows)})

    def change(self, path: str, held: Object, **sent: str) -> None:
        self._record("GET", f"{path}/{held['id']}", held)
        held |= sent
        self._record("PATCH", f"{path}/{held['id']}", held, sent)
        self._record("GET", f"{path}/{held['id']}", held)
        self.list("limit=100")

    def recorded(self, path: Path) -> Path:
        self._record("GET", SHELVES, [*self.shelves.values()])
        for query in ("", "state=lent&", "state=lost&", "shelf_id=2&", "shelf_id=3&"):
            self.list(f"{query}limit=100")
        for query in ("limit=5", "sort=title&limit=20", "sort=-title&limit=20"):
            self.list(query)
        for id in (1, 2):
            self.change(SHELVES, self.shelves[id], name=f"renamed {id}")
            self.change(BOOKS, self.books[id], title=_title())
        path.write_text(json.dumps({"log": {"version": "1.2", "entries": self.entries}}))
        return path


def _send(episode: Episode, method: str, target: str, body: Object | None = None) -> Any:
    answer = episode.request(method, target, body)
    if answer.status != 200 or answer.state["source"] != "state":
        raise RuntimeError(f"{method} {target} was answered with {answer}")
    return answer.body


def _episode(environment: rea_sim.Environment, size: int) -> Episode:
    """With a loaded state of so many books, and some writes of its own."""
    episode, library = environment.episode(), Library(size)
    document = episode.state()
    document["rea_state"]["entities"] = [
        {"type": path, "collection": path, "id": str(id), "fields": fields}
        for path, held in ((SHELVES, library.shelves), (BOOKS, library.books))
        for id, fields in held.items()
    ]
    episode.load(document)
    for id in chance.sample(range(1, size + 1), WRITES):
        _send(episode, "PATCH", f"{BOOKS}/{id}", {"title": _title()})
    _send(episode, "PATCH", f"{SHELVES}/1", {"name": "first"})
    if {book["shelf"]["name"] for book in _send(episode, "GET", f"{BOOKS}?shelf_id=1&limit=20")["items"]} != {"first"}:
        raise RuntimeError("the copies did not follow a rename")
    return episode


def _trials(episode: Episode, size: int) -> dict[str, Callable[[], float]]:
    def timed(method: str, target: str, **body: str) -> float:
        twin, shelves = episode.fork(), chance.sample(range(1, size // COPIES + 1), BATCH)
        start = time.process_time()
        for shelf in shelves:
            _send(twin, method, target.format(shelf), body or None)
        return (time.process_time() - start) / BATCH * 1e6

    return {
        "an equality filter that ten pass": partial(timed, "GET", BOOKS + "?shelf_id={}&limit=20"),
        "an equality filter that a third pass": partial(timed, "GET", BOOKS + "?state=lent&limit=20"),
        "a sorted page": partial(timed, "GET", BOOKS + "?sort=-title&limit=20"),
        "a rename that ten copies show": partial(timed, "PATCH", SHELVES + "/{}", name="new"),
    }


def scale(folder: Path) -> Iterator[str]:
    environment = rea_sim.load(Library(40).recorded(folder / "library.har"))
    small, large = (_trials(_episode(environment, size), size) for size in SIZES)
    gc.collect()
    for work in small:
        costs = in_turns({"small": small[work], "large": large[work]}, ROUNDS)
        yield compared(f"{work}, at {SIZES[1]:,} entities against {SIZES[0]}", costs["large"], costs["small"], "µs", 2)
