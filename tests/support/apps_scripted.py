"""A recording of an invented application whose state the test edits by hand, between the calls that it records."""

from support.story import NOTHING, Story

KILNS, POTS = "/api/kilns", "/api/pots"
LONG_AGO = "2029-03-04T05:06:07Z"


def kilns(**fields):
    return _rows(1, ("Old Smoky", "Big Blue", "Little Ember"), fields)


def pots(**fields):
    """Five pots. A field is one value for all, a tuple with a value for each, or a function of the pot so far."""
    return _rows(11, ("Milk jug", "Bread crock", "Tea bowl", "Cider jug", "Salt pig"), fields)


def _rows(first, names, fields):
    rows = [{"id": first + n, "name": name} for n, name in enumerate(names)]
    for field, of in fields.items():
        for n, row in enumerate(rows):
            row[field] = of(row) if callable(of) else of[n] if type(of) is tuple else of
    return rows


class Pottery(Story):
    """Opens by reading every collection and entity, and reads every list and the written entity after each write."""

    def __init__(self, collections, *, show=None, listed=None, wrap=None):
        super().__init__()
        self.rows = {path: {row["id"]: row for row in rows} for path, rows in collections.items()}
        self.show = show or (lambda story, path, row: row)
        self.listed = listed or (lambda rows: rows)
        self.wrap = wrap or (lambda body: body)
        self.read(*(f"{path}/{id}" for path, rows in self.rows.items() for id in list(rows)[:2]))

    def shown(self, path):
        return [self.show(self, path, row) for row in self.rows[path].values()]

    def item(self, at):
        path, _, id = at.rpartition("/")
        row = self.rows.get(path, {}).get(_key(id))
        return row and self.wrap(self.show(self, path, row))

    def read(self, *items):
        for path in self.rows:
            self.get(path, self.wrap(self.listed(self.shown(path))))
        for at in items:
            self.get(at, self.item(at) or {"error": "not found"}, 200 if self.item(at) else 404)
        return self

    def edit(self, at, **fields):
        """Change or add an entity, with no call."""
        path, _, id = at.rpartition("/")
        rows = self.rows.setdefault(path, {})
        rows[_key(id)] = {**rows.get(_key(id), {"id": _key(id)}), **fields}
        return self

    def drop(self, *items):
        for path, _, id in (at.rpartition("/") for at in items):
            del self.rows[path][_key(id)]
        return self

    def create(self, at, sent, stored=None, **more):
        """`at` is the new entity's path. It holds what was sent, or else `stored`, and `more`."""
        self.edit(at, **{**(sent if stored is None else stored), **more})
        return self.post(at.rpartition("/")[0], self.wrap(sent), self.item(at)).read(at)

    def update(self, at, sent, stored=None, *, method="PATCH", **more):
        self.edit(at, **{**(sent if stored is None else stored), **more})
        return self.call(method, at, self.wrap(sent), self.item(at)).read(at)

    def act(self, at, word, sent=NOTHING, *, method="POST", **stored):
        return self.edit(at, **stored).call(method, f"{at}/{word}", sent, self.item(at)).read(at)

    def remove(self, at):
        return self.drop(at).delete(at).read(at)

    def query(self, query, *ids, path=POTS):
        return self.get(f"{path}?{query}", self.wrap([self.show(self, path, self.rows[path][id]) for id in ids]))

    def episode(self):
        return self.load().episode()


def _key(id):
    return int(id) if id.isdigit() else id


def two_new_pots(story, **more):
    """The creates that make a collection writable. Each of `more` is a pair of values to send."""
    for n, name in enumerate(("Oil lamp", "Egg cup")):
        story.create(f"{POTS}/{16 + n}", {"name": name, **{field: pair[n] for field, pair in more.items()}})
    return story


def answered(episode, method, target, body=None):
    """The body of a success that comes from the state."""
    answer = episode.request(method, target, body)
    assert (answer.status < 300, answer.state["source"]) == (True, "state"), (answer.state, answer.body)
    return answer.body


def names(episode, target=POTS):
    return [row["name"] for row in answered(episode, "GET", target)]


def assert_declined(episode, method, target, body=None):
    before = episode.state()
    answer = episode.request(method, target, body)
    assert answer.status == 501, (answer.status, answer.state, answer.body)
    assert episode.state() == before


def inferred(episode, method, target, body=None):
    """The guard, status and body of a refusal in the application's own words."""
    before = episode.state()
    answer = episode.request(method, target, body)
    assert answer.state["source"] == "inferred", (answer.status, answer.state, answer.body)
    assert episode.state() == before
    return answer.state["guard"], answer.status, answer.body


def reloaded(episode):
    """A new episode that was given this one's state, as data/get and data/add would."""
    other = episode.environment.episode()
    other.load(episode.state())
    assert other.state() == episode.state()
    return other
