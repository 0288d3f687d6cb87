"""Captures in which each thing that the inspection commands show happens, and a way to run those commands."""

from click.testing import CliRunner

from rea_sim.cli import main
from support.story import CORPUS, Story

_APPLICATIONS = (
    "directus ghost gitea json-server kinto label-studio mailpit mlflow n8n node-red parse-server prefect redmine"
)
CAPTURES = {
    **{name: CORPUS / name / "capture.har.gz" for name in _APPLICATIONS.split()},
    **{f"browser-{name}": CORPUS.parent / "browser" / f"{name}.har.gz" for name in ("mailpit", "prefect")},
}
"""The examples that every command is tried on. The rest would slow the suite, and `make fidelity` covers them."""
HOSTILE = "</script><img src=x onerror=alert(1)>\x1b[2J\x9b31m[bold]@DATA@"


def run(*arguments, **more):
    return CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False, **more)


def book(id, title):
    return {"id": id, "title": title}


def library(title="Dunes"):
    """A create is confirmed, an update contradicted, a delete never read back, and an import not modelled."""
    tides, reefs, made = book(1, "Tides"), book(2, "Reefs"), book(3, title)
    story = Story().get("/api/books", [tides, reefs]).get("/api/books/1", tides).get("/api/books/2", reefs)  # 0 to 2
    story.post("/api/books", {"title": title}, made)  # 3
    story.get("/api/books/3", made).get("/api/books", [tides, reefs, made])  # 4 and 5
    story.patch("/api/books/1", {"title": title + " II"}, book(1, title + " II"))  # 6
    story.get("/api/books/1", tides)  # 7
    story.post("/api/books/2/imports", {"source": "tape"}, {"queued": True}, 202)  # 8
    story.get("/api/books/2", reefs)  # 9
    return story.delete("/api/books/3")  # 10


def shelves():
    """Books refer to shelves, which have UUIDs. A new book's weight follows from nothing."""
    ids = [f"0b9f6c1e-52a4-4d7b-9c3e-7a1d5e8f204{n}" for n in range(2)]
    places = [{"id": id, "name": name} for id, name in zip(ids, ("Atlases", "Novels"), strict=True)]
    held = [
        {**book(n + 1, title), "shelfId": ids[n], "weight": 310 + 97 * n} for n, title in enumerate(("Tides", "Reefs"))
    ]
    story = Story().get("/api/shelves", places).get(f"/api/shelves/{ids[0]}", places[0])  # 0 and 1
    story.get("/api/books", held).get("/api/books/1", held[0])  # 2 and 3
    for id, title, weight in (3, "Dunes", 851), (4, "Fjords", 129):  # 4 to 7
        sent = {"title": title, "shelfId": ids[id % 2]}
        made = {"id": id, **sent, "weight": weight}
        story.post("/api/books", sent, made).get(f"/api/books/{id}", made)
    return story


def long_story(records):
    """Books made, changed, read and deleted, until there are this many records. The last read is a surprise."""
    held = [book(1, "Tides"), book(2, "Reefs")]
    story = Story().get("/api/books", held).get("/api/books/1", held[0])
    while story.last < records - 7:
        id = story.last + 100
        made, changed, path = book(id, f"Book {id}"), book(id, f"Volume {id}"), f"/api/books/{id}"
        story.post("/api/books", {"title": made["title"]}, made).get(path, made)
        story.patch(path, {"title": changed["title"]}, changed).get(path, changed)
        story.delete(path)
    while story.last < records - 2:
        story.get("/api/books", held)
    return story.get("/api/books/1", book(1, "Surprise"))
