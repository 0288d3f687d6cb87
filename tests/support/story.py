"""Synthetic captures, built so that a test reads as the story of a recording."""

import json
import tempfile
from datetime import UTC, datetime
from pathlib import Path

ORIGIN = "https://app.example"
START = datetime(2030, 1, 1, 12, tzinfo=UTC).timestamp()
NOTHING = object()
CORPUS = Path(__file__).parents[2] / "examples" / "corpus"
TRIALS = {trial["application"] for trial in json.loads((CORPUS.parent / "trials.json").read_bytes())}
# Learning is slow, so tests of every application leave those of the blind trials to `make fidelity`.
APPLICATIONS = [folder for folder in sorted(CORPUS.iterdir()) if folder.name not in TRIALS]


def iso(instant, digits=0):
    text = datetime.fromtimestamp(instant, UTC).strftime("%Y-%m-%dT%H:%M:%S.%f")
    return text[: 20 + digits if digits else 19] + "Z"


class Story:
    """Each call starts five seconds after the one before it, and answers within 50 ms."""

    def __init__(self):
        self.entries = []
        self.now = START

    def clock(self, digits=0):
        """The time of the next call, as an application would stamp it."""
        return iso(self.now, digits)

    @property
    def last(self):
        """The ordinal of the latest call."""
        return len(self.entries) - 1

    def call(self, method, target, sent=NOTHING, answer=NOTHING, status=200, *, headers=None, at=None, takes=0.05):
        request = {"method": method, "url": ORIGIN + target, "headers": []}
        if sent is not NOTHING:
            request["postData"] = {"mimeType": "application/json", "text": json.dumps(sent)}
        content = {"size": 0, "mimeType": ""}
        if answer is not NOTHING:
            text = json.dumps(answer)
            content = {"size": len(text), "mimeType": "application/json", "text": text}
        named = {"Content-Type": content["mimeType"]} if answer is not NOTHING else {}
        listed = [{"name": name, "value": value} for name, value in {**named, **(headers or {})}.items()]
        self.entries.append(
            {
                "startedDateTime": iso(self.now if at is None else at, 3),
                "time": takes * 1000,
                "request": request,
                "response": {"status": status, "headers": listed, "content": content},
            }
        )
        self.now += 5
        return self

    def sending(self, **headers):
        """Gives the latest call request headers, named with `_` for `-`."""
        listed = [{"name": name.replace("_", "-"), "value": value} for name, value in headers.items()]
        self.entries[-1]["request"]["headers"] += listed
        return self

    def get(self, target, answer=NOTHING, status=200, **more):
        return self.call("GET", target, NOTHING, answer, status, **more)

    def post(self, target, sent=NOTHING, answer=NOTHING, status=201, **more):
        return self.call("POST", target, sent, answer, status, **more)

    def put(self, target, sent=NOTHING, answer=NOTHING, status=200, **more):
        return self.call("PUT", target, sent, answer, status, **more)

    def patch(self, target, sent=NOTHING, answer=NOTHING, status=200, **more):
        return self.call("PATCH", target, sent, answer, status, **more)

    def delete(self, target, sent=NOTHING, answer=NOTHING, status=204, **more):
        return self.call("DELETE", target, sent, answer, status, **more)

    def write(self, path):
        Path(path).write_text(json.dumps({"log": {"version": "1.2", "entries": self.entries}}))
        return Path(path)

    def load(self, **options):
        import rea_sim

        with tempfile.TemporaryDirectory() as folder:
            return rea_sim.load(self.write(Path(folder, "capture.har")), **options)
