"""A capture of the `Library` application, and probes that were recorded a day after it."""

from support.story import START, Story

TIDES, REEFS = {"id": 1, "title": "Tides", "pages": 120}, {"id": 2, "title": "Reefs", "pages": 80}


def library_capture():
    dunes, longer = {"id": 3, "title": "Dunes", "pages": 200}, {"id": 3, "title": "Dunes", "pages": 210}
    story = Story().get("/api/books", [TIDES, REEFS]).get("/api/books/1", TIDES).get("/api/books/2", REEFS)
    story.post("/api/books", {"title": "Dunes", "pages": 200}, dunes)
    story.get("/api/books/3", dunes).get("/api/books", [TIDES, REEFS, dunes])
    story.patch("/api/books/3", {"pages": 210}, longer).get("/api/books/3", longer)
    story.delete("/api/books", {"ids": [3]})
    return story.get("/api/books/3", {"error": "not found"}, 404).get("/api/books", [TIDES, REEFS])


def probe():
    story = Story()
    story.now = START + 86_400
    return story
