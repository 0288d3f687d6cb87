"""Synthetic captures of a ticket tracker, recorded from a small application that lives in this file."""

import json
import random
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count
from operator import itemgetter
from pathlib import Path
from typing import Any

from sortedcontainers import SortedKeyList

CORPUS = Path(__file__).parents[1] / "examples" / "corpus"
GITEA = CORPUS / "gitea" / "capture.har.gz"
ORIGIN = "https://tracker.example"
START = datetime(2030, 1, 1, tzinfo=UTC).timestamp()
TICKETS = "/api/tickets"
FIRST_PAGE = f"{TICKETS}?page=1&limit=20"
WORDS = ("amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heath", "inlet", "jetty", "knoll", "larch")

Object = dict[str, Any]


def new_values(chance: random.Random) -> Object:
    """What a client sends to make or change a ticket."""
    title = f"{chance.choice(WORDS)} {chance.choice(WORDS)} {chance.getrandbits(40):010x}"
    return {"title": title, "notes": " ".join(chance.choices(WORDS, k=6)), "points": chance.randrange(1000, 9000)}


class Tracker:
    """The application, and the recorder in front of it. It lists tickets by title, so a new one lands anywhere."""

    def __init__(self, tickets: int, log_lines: int = 0) -> None:
        self.log_lines = log_lines
        self.chance = random.Random(0)
        self.now = START - 86_400
        self.entries: list[Object] = []
        self.tickets: dict[int, Object] = {}
        self._ids = count(1)
        self._listed = SortedKeyList(key=itemgetter("title"))
        for _ in range(tickets):
            self._add(new_values(self.chance))
        self.now = START

    def _clock(self, timespec: str = "seconds") -> str:
        return datetime.fromtimestamp(self.now, UTC).isoformat(timespec=timespec).replace("+00:00", "Z")

    def _add(self, sent: Object) -> Object:
        id, token = next(self._ids), str(uuid.UUID(int=self.chance.getrandbits(128), version=4))
        self.tickets[id] = {"id": id, "uuid": token, **sent, "created_at": self._clock(), "updated_at": self._clock()}
        if self.log_lines:
            self.tickets[id]["log"] = f"A step of ticket {id} is done.\n" * self.log_lines
        self._listed.add(self.tickets[id])
        return self.tickets[id]

    def _record(self, method: str, target: str, sent: Object | None, status: int, answer: Object) -> None:
        request: Object = {"method": method, "url": ORIGIN + target, "headers": []}
        if sent is not None:
            request["postData"] = {"mimeType": "application/json", "text": json.dumps(sent)}
        content = {"mimeType": "application/json", "text": json.dumps(answer)}
        response = {"status": status, "headers": [{"name": "Content-Type", "value": "application/json"}]}
        timing = {"startedDateTime": self._clock("milliseconds"), "time": 50}
        self.entries.append({**timing, "request": request, "response": {**response, "content": content}})
        self.now += 5

    def anyone(self) -> int:
        return self.chance.randint(1, len(self.tickets))

    def read(self, id: int) -> None:
        self._record("GET", f"{TICKETS}/{id}", None, 200, self.tickets[id])

    def page(self, number: int, limit: int) -> None:
        answer = {"items": self._listed[(number - 1) * limit : number * limit], "total": len(self._listed)}
        self._record("GET", f"{TICKETS}?page={number}&limit={limit}", None, 200, answer)

    def every_page(self, limit: int) -> None:
        for number in range(1, len(self.tickets) // limit + 2):
            self.page(number, limit)

    def create(self, **given: str) -> int:
        ticket = self._add(sent := new_values(self.chance) | given)
        self._record("POST", TICKETS, sent, 201, ticket)
        return int(ticket["id"])

    def update(self, id: int) -> int:
        self._listed.remove(self.tickets[id])
        self.tickets[id].update(sent := new_values(self.chance), updated_at=self._clock())
        self._listed.add(self.tickets[id])
        self._record("PATCH", f"{TICKETS}/{id}", sent, 200, self.tickets[id])
        return id

    def write(self, path: Path) -> Path:
        path.write_text(json.dumps({"log": {"version": "1.2", "entries": self.entries}}))
        return path


def small_capture(path: Path, tickets: int = 500) -> Path:
    """Every ticket listed, then a few creates and updates, each read back."""
    tracker = Tracker(tickets)
    tracker.every_page(100)
    tracker.page(1, 20)
    tracker.page(2, 20)
    # These land on the first page, and in no order of creation, which shows that the list is sorted.
    for letter in "ebfadc":
        tracker.read(tracker.anyone())
        tracker.read(tracker.create(title=f"a{letter} new ticket"))
        tracker.read(tracker.update(tracker.anyone()))
        tracker.page(1, 20)
    return tracker.write(path)


def large_capture(path: Path, records: int) -> Path:
    """Of 20 records, 4 create, 2 update, 13 read an item and 1 the first page. One create in 4 is never read back."""
    tracker = Tracker(50)
    tracker.every_page(20)
    unread: set[int] = set()

    def known() -> Iterator[int]:
        return (id for id in iter(tracker.anyone, None) if id not in unread)

    while len(tracker.entries) < records:
        unread.add(tracker.create())
        for _ in range(3):
            tracker.read(tracker.create())
        for _ in range(2):
            tracker.read(tracker.update(next(known())))
        for _ in range(8):
            tracker.read(next(known()))
        tracker.page(1, 20)
    del tracker.entries[records:]
    return tracker.write(path)


def long_texts(path: Path, lines: int) -> Path:
    """Each ticket has a log, every line of which repeats the ticket's id."""
    tracker = Tracker(5, log_lines=lines)
    tracker.every_page(20)
    for _ in range(3):
        tracker.read(tracker.create())
        tracker.read(tracker.update(tracker.anyone()))
        tracker.page(1, 20)
    return tracker.write(path)
