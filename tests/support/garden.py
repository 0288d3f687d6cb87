"""A garden of plots and crops, and a client's two visits to it. Each convention spells the same calls its own way."""

import json

from support.story import Story

PLOTS = [("North bed", "clay"), ("Glasshouse", "loam"), ("Terrace", "sand")]
CROPS = [("Leeks", 3, 1), ("Chard", 5, 2), ("Radishes", 2, 1), ("Sorrel", 8, 3), ("Fennel", 6, 2), ("Kale", 4, 1)]


class MissingError(Exception):
    def __str__(self):
        return "No such crop."


class TakenError(Exception):
    def __str__(self):
        return "A crop with this title already exists."


class Garden:
    """The application. A convention adds `answer`, and for each of its client's calls a method that spells it."""

    path = "/api"

    def __init__(self):
        self.plots = {id: {"id": id, "name": name, "soil": soil} for id, (name, soil) in enumerate(PLOTS, 1)}
        self.crops, self.last = {}, 0
        for title, rows, plot in CROPS:
            self.sow(title=title, rows=rows, plot=plot)

    def find(self, id):
        if int(id) not in self.crops:
            raise MissingError
        return self.crops[int(id)]

    def sow(self, title, rows, plot, note=""):
        if any(crop["title"] == title for crop in self.crops.values()):
            raise TakenError
        self.last += 1
        self.crops[self.last] = {"id": self.last, "title": title, "rows": int(rows), "plot": int(plot), "note": note}
        return self.crops[self.last]

    def tend(self, id, **changes):
        self.find(id).update({name: type(self.find(id)[name])(value) for name, value in changes.items()})
        return self.find(id)

    def pull(self, id):
        return self.crops.pop(self.find(id)["id"])

    def growing_in(self, plot):
        return [crop for crop in self.crops.values() if crop["plot"] == plot]

    def record(self, story, request):
        story.post(self.path, request, self.answer(request), 200)


def first_visit(app):
    def around(write, id):
        return write, app.get(id), app.list(), app.list_plots()

    yield from (app.list_plots(), app.list(), *map(app.get, (*range(1, 7), 99)))
    yield from around(app.create(title="Shallots", rows=7, plot=3, note="Sets from March"), 7)
    yield from around(app.create(title="Parsnips", rows=11, plot=2), 8)
    yield from around(app.create(title="Endive", rows=9, plot=1, note="Blanch late"), 9)
    yield app.create(title="Leeks", rows=1, plot=2)
    yield from around(app.update(1, title="Winter leeks", rows=13), 1)
    yield from around(app.update(2, note="Bolting", plot=3), 2)
    yield from around(app.update(8, rows=15, note="Sweeter after frost", plot=1), 8)
    yield app.update(99, rows=1)
    yield from around(app.delete(4), 4)
    yield from around(app.delete(7), 7)
    yield app.delete(4)


def second_visit(app):
    yield from (app.create(title="Salsify", rows=17, plot=1), app.get(7), app.list())
    yield from (app.create(title="Cardoon", rows=19, plot=3, note="Tie up"), app.list_plots())
    yield from (app.update(3, title="Mooli", plot=2), app.update(7, rows=21), app.get(3), app.list_plots())
    yield from (app.delete(5), app.get(5), app.delete(5), app.update(5, rows=2), app.list(), app.list_plots())
    yield from (app.create(title="Kale", rows=1, plot=1), app.list())


def told(convention, visit):
    app, story = convention(), Story()
    for request in visit(app):
        app.record(story, request)
    return story


def differences(convention):
    """Where the simulator that the first visit teaches answers the second otherwise than the application does."""
    episode = told(convention, first_visit).load().episode()
    for entry in told(convention, second_visit).entries:
        sent, live = entry["request"]["postData"]["text"], json.loads(entry["response"]["content"]["text"])
        if (answer := episode.request("POST", convention.path, sent)).body != live:
            yield sent, live, answer.body
