"""Small random applications that run in process. Each keeps owners, and things that may belong to them."""

import random
import uuid
from copy import deepcopy
from urllib.parse import parse_qsl

from attrs import frozen

from support.story import NOTHING, START, iso

WORDS = (
    "amber birch cedar delta ember fjord grove heron inlet juniper kestrel larch maple nettle osprey poplar "
    "quartz rowan sorrel teasel umber vetch willow yarrow zinnia"
)
NOUNS = (("kiln", "pot"), ("orchard", "hive"), ("depot", "tram"), ("studio", "canvas_roll"), ("harbour", "boat"))
GRADES = ("rough", "fair", "fine")
DAY = 86400


@frozen
class Design:
    owner: str
    thing: str
    label: str
    ids: str
    sent_in: str | None
    shown_in: str | None
    lists: str
    create_answer: str
    update: str
    update_answer: str
    delete_answer: str
    clock: str | None
    stamps_updates: bool
    defaults: dict
    relation: str | None
    counts: bool
    orphans: str
    order: str
    filters: bool
    pages: str | None
    unique: bool
    invalid: int

    @classmethod
    def drawn(cls, seed):
        pick = random.Random(f"design {seed}").choice
        owner, thing = pick(NOUNS)
        clock = pick((None, "seconds", "milliseconds", "epoch"))
        stamps_updates = bool(clock) and pick((True, True, False))
        relation = pick((None, "id", "id", "embedded", "embedded", "nested", "nested"))
        defaults = {
            "remark": pick((None, "", "none yet")),
            "weight": pick((None, 0, 10)),
            "sealed": pick((False, True)),
            "grade": pick(GRADES),
        }
        return cls(
            owner=owner,
            thing=thing,
            label=pick(("name", "title")),
            ids=pick(("counted", "counted", "digits", "uuid", "hex", "prefixed")),
            sent_in=pick((None, None, "data", "noun")),
            shown_in=pick((None, None, "data", "noun")),
            lists=pick(("bare", "wrapped", "total", "meta")),
            create_answer=pick(("entity", "entity", "entity", "id")),
            update=pick(("PATCH", "PATCH", "PUT merges", "PUT replaces")),
            update_answer=pick(("entity", "entity", "empty")),
            delete_answer=pick(("empty", "empty", "entity", "ok")),
            clock=clock,
            stamps_updates=stamps_updates,
            defaults=defaults,
            relation=relation,
            counts=bool(relation) and pick((True, False)),
            orphans=pick(("cascade", "refuse") if relation == "nested" else ("cascade", "clear", "refuse")),
            order=pick(("oldest", "newest", "label", "touched" if stamps_updates else "oldest")),
            filters=pick((True, False)),
            pages=pick((None, "offset", "number")),
            unique=pick((True, False)),
            invalid=pick((400, 422)),
        )

    @property
    def reference(self):
        return f"{self.owner}_id"

    def optional(self, noun):
        return {name: self.defaults[name] for name in (self.defaults if noun == self.thing else ("remark",))}


class Rejected(Exception):
    def __init__(self, status, message):
        self.answer = status, {"error": message}


class App:
    """`handle` takes a call and its time, and gives the status and the body."""

    def __init__(self, seed):
        self.design = design = Design.drawn(seed)
        self.random = random.Random(f"app {seed}")
        self.rows = {design.owner: {}, design.thing: {}}
        self.issued = {design.owner: 0, design.thing: 100}
        self.now = START - 40 * DAY
        owners = [self._seeded(design.owner, {}) for _ in range(4)]
        for n in range(7):
            # The last owner has nothing.
            self._seeded(design.thing, {design.reference: owners[n % 3]["id"]} if design.relation else {})

    def restarted(self, seed):
        """A copy with the same rows, which draws other ids."""
        copy = deepcopy(self)
        copy.random = random.Random(f"restart {seed}")
        return copy

    def _seeded(self, noun, fields):
        self.now += self.random.randrange(DAY, 2 * DAY) + self.random.random()
        return self._insert(noun, {**self.members(self.random, noun, self.design.optional(noun)), **fields})

    def members(self, random, noun, names):
        """A label that nothing has, and a value for each named member."""
        taken = {row[self.design.label] for row in self.rows[noun].values()}
        values = {
            "remark": " ".join(random.sample(WORDS.split(), 3)),
            "weight": random.randrange(200, 900),
            "sealed": random.choice((True, False)),
            "grade": random.choice(GRADES),
        }
        while (label := " ".join(random.sample(WORDS.split(), 2)).capitalize()) in taken:
            pass
        return {self.design.label: label, **{name: values[name] for name in names}}

    def collection(self, noun, owner=None):
        design = self.design
        under = f"/{design.owner}s/{owner}" if design.relation == "nested" and noun == design.thing else ""
        return f"/api{under}/{noun}s"

    def path(self, noun, row):
        return f"{self.collection(noun, row.get(self.design.reference))}/{row['id']}"

    def wrapped(self, style, noun, value):
        return {noun if style == "noun" else style: value} if style else value

    def things_of(self, owner):
        return [row for row in self.rows[self.design.thing].values() if row.get(self.design.reference) == owner["id"]]

    def handle(self, method, target, body, now):
        self.now = now
        path, _, query = target.partition("?")
        segments, scope = path.split("/")[2:], {}
        try:
            if len(segments) > 2:
                scope = {self.design.reference: self._find(self.design.owner, segments[1], {})["id"]}
                segments = segments[2:]
            noun = segments[0][:-1]
            if body is not NOTHING and self.design.sent_in:
                (body,) = body.values()
            if len(segments) == 1:
                return self._list(noun, scope, query) if method == "GET" else self._create(noun, {**body, **scope})
            row = self._find(noun, segments[1], scope)
            if method == "GET":
                return 200, self._item(noun, row)
            return self._delete(noun, row) if method == "DELETE" else self._update(noun, row, body)
        except Rejected as rejected:
            return rejected.answer

    def _find(self, noun, id, scope):
        row = self.rows[noun].get(str(id))
        if row is None or not scope.items() <= row.items():
            raise Rejected(404, "not found")
        return row

    def _shown(self, noun, row):
        design, shown = self.design, dict(row)
        if noun == design.owner and design.counts:
            shown[f"{design.thing}_count"] = len(self.things_of(row))
        if noun == design.thing and design.relation == "embedded":
            owner = self.rows[design.owner].get(str(shown.pop(design.reference)))
            shown[design.owner] = owner and {name: owner[name] for name in ("id", design.label)}
        return shown

    def _item(self, noun, row):
        return self.wrapped(self.design.shown_in, noun, self._shown(noun, row))

    def _list(self, noun, scope, query):
        design, asked = self.design, dict(parse_qsl(query))
        rows = [row for row in self.rows[noun].values() if scope.items() <= row.items()]
        rows = [row for row in rows if "grade" not in asked or row["grade"] == asked["grade"]]
        if design.order in ("label", "touched"):
            rows.sort(key=lambda row: row[design.label if design.order == "label" else "updated_at"])
        if design.order in ("newest", "touched"):
            rows.reverse()
        size = int(asked.get("limit", asked.get("per_page", len(rows))))
        start = int(asked.get("offset", 0)) + size * (int(asked.get("page", 1)) - 1)
        page = [self._shown(noun, row) for row in rows[start : start + size]]
        return 200, {
            "bare": page,
            "wrapped": {f"{noun}s": page},
            "total": {"items": page, "total": len(rows)},
            "meta": {"data": page, "meta": {"count": len(page), "total": len(rows)}},
        }[design.lists]

    def _check(self, noun, members, row=None):
        design = self.design
        if design.label not in members and (row is None or design.update == "PUT replaces"):
            raise Rejected(design.invalid, f"{design.label} is required")
        others = (other[design.label] for other in self.rows[noun].values() if other is not row)
        if design.unique and members.get(design.label) in others:
            raise Rejected(409, f"that {design.label} is taken")

    def _create(self, noun, members):
        self._check(noun, members)
        row = self._insert(noun, members)
        if self.design.create_answer == "id":
            return 201, self.wrapped(self.design.shown_in, noun, {"id": row["id"]})
        return 201, self._item(noun, row)

    def _insert(self, noun, members):
        design = self.design
        row = {"id": self._id(noun), design.label: None, **design.optional(noun), **members}
        if design.clock:
            row["created_at"] = self._clock()
        if design.stamps_updates:
            row["updated_at"] = self._clock()
        self.rows[noun][str(row["id"])] = row
        return row

    def _update(self, noun, row, members):
        design = self.design
        self._check(noun, members, row)
        row.update({**(design.optional(noun) if design.update == "PUT replaces" else {}), **members})
        if design.stamps_updates:
            row["updated_at"] = self._clock()
        return (200, self._item(noun, row)) if design.update_answer == "entity" else (204, NOTHING)

    def _delete(self, noun, row):
        design, last = self.design, self._item(noun, row)
        for thing in self.things_of(row) if noun == design.owner else ():
            if design.orphans == "refuse":
                raise Rejected(409, f"it still has {design.thing}s")
            if design.orphans == "clear":
                thing[design.reference] = None
            else:
                del self.rows[design.thing][str(thing["id"])]
        del self.rows[noun][str(row["id"])]
        return {"empty": (204, NOTHING), "entity": (200, last), "ok": (200, {"ok": True})}[design.delete_answer]

    def _id(self, noun):
        self.issued[noun] += 1
        bits = self.random.getrandbits(128)
        return {
            "counted": self.issued[noun],
            "digits": str(self.issued[noun]),
            "uuid": str(uuid.UUID(int=bits, version=4)),
            "hex": f"{bits:032x}"[:24],
            "prefixed": f"{noun[:3]}_{bits:032x}"[:20],
        }[self.design.ids]

    def _clock(self):
        now = self.now + 0.013
        return {"seconds": iso(now), "milliseconds": iso(now, 3), "epoch": int(now * 1000)}[self.design.clock]
