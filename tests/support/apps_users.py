"""Two users of a random application: one records it with care, and one tries calls that were never recorded."""

import random

import rea_sim
from rea_sim.compare.probes import read_probe
from rea_sim.compare.scoring import compare
from support.apps import GRADES, App
from support.story import NOTHING, Story


class User:
    def __init__(self, app, seed):
        self.app, self.design, self.story = app, app.design, Story()
        self.random = random.Random(f"user {seed}")

    def call(self, method, target, body=NOTHING):
        status, answer = self.app.handle(method, target, body, self.story.now)
        self.story.call(method, target, body, answer, status)
        return status < 400

    def rows(self, noun):
        return list(self.app.rows[noun].values())

    def send(self, method, noun, target, members):
        return self.call(method, target, self.app.wrapped(self.design.sent_in, noun, members))

    def fresh(self, noun, names=None):
        return self.app.members(self.random, noun, self.design.optional(noun) if names is None else names)

    def referring(self, noun, owner):
        refers = noun == self.design.thing and self.design.relation in ("id", "embedded")
        return {self.design.reference: owner} if refers else {}

    def create(self, noun, members, owner=None):
        sent = {**members, **self.referring(noun, owner)}
        if self.send("POST", noun, self.app.collection(noun, owner), sent):
            self.read_back(noun, made := self.rows(noun)[-1])
            return made
        return self.read_lists()

    def update(self, noun, row, members):
        if self.design.update == "PUT replaces":
            whole = {self.design.label: row[self.design.label], **self.referring(noun, row.get(self.design.reference))}
            members = {**whole, **members}
        self.send(self.design.update.split()[0], noun, self.app.path(noun, row), members)
        self.read_back(noun, row)

    def delete(self, noun, row):
        self.call("DELETE", self.app.path(noun, row))
        self.read_back(noun, row)

    def read_back(self, noun, row):
        self.call("GET", self.app.path(noun, row))
        self.read_lists()

    def thing_lists(self):
        return list(
            dict.fromkeys(self.app.collection(self.design.thing, o["id"]) for o in self.rows(self.design.owner))
        )

    def read_lists(self):
        for path in self.app.collection(self.design.owner), *self.thing_lists():
            self.call("GET", path)

    def page(self, size, number):
        by_offset = self.design.pages == "offset"
        return f"limit={size}&offset={size * (number - 1)}" if by_offset else f"per_page={size}&page={number}"


class Recorder(User):
    """Reads everything first, makes each write at least twice, reads back after each, and makes the usual mistakes."""

    def record(self):
        owner, thing = self.design.owner, self.design.thing
        self.read_lists()
        for noun in owner, thing:
            for row in self.rows(noun)[:2]:
                self.call("GET", self.app.path(noun, row))
        self.queries()
        old = self.rows(owner)
        new = [self.create(owner, self.fresh(owner, names)) for names in (None, (), None)]
        homes = (None, old[0]), ((), new[0]), (None, old[1]), ((), old[0])
        made = [self.create(thing, self.fresh(thing, names), home["id"]) for names, home in homes]
        for noun, rows in (owner, [old[0], new[0], old[1]]), (thing, [made[0], *self.rows(thing)[:2]]):
            self.updates(noun, rows)
            self.mistakes(noun, old[0]["id"])
        if moved := self.referring(thing, old[2]["id"]):
            self.update(thing, made[2], moved)
        self.queries()
        for row in made[3], self.rows(thing)[3]:
            self.delete(thing, row)
        for row in new[1], old[3], new[0], old[1]:
            self.delete(owner, row)
        return self.story

    def queries(self):
        path = self.thing_lists()[0]
        for grade in GRADES[:2] if self.design.filters else ():
            self.call("GET", f"{path}?grade={grade}")
        for number in (1, 2) if self.design.pages else ():
            self.call("GET", f"{path}?{self.page(2, number)}")

    def updates(self, noun, rows):
        everything = self.fresh(noun)
        if "sealed" in everything:
            everything["sealed"] = not rows[0]["sealed"]
        self.update(noun, rows[0], everything)
        self.update(noun, rows[1], self.fresh(noun, ()))
        self.update(noun, rows[2], {"remark": self.fresh(noun)["remark"]})

    def mistakes(self, noun, owner):
        label = self.design.label
        self.create(noun, {"remark": self.fresh(noun)["remark"]}, owner)
        # Also where it succeeds: a capture without a repeated label cannot show whether labels are unique.
        self.create(noun, {label: self.rows(noun)[0][label]}, owner)


class Prober(User):
    def probe(self, writes):
        for _ in range(writes):
            noun = self.random.choice((self.design.owner, self.design.thing, self.design.thing))
            if not self.rows(noun) or len(self.rows(self.design.owner)) < 2:
                break
            self.write(noun, self.random.choice(self.rows(noun)))
            self.query()
        return self.story

    def write(self, noun, row):
        pick, design = self.random, self.design
        members = self.fresh(noun, [name for name in design.optional(noun) if pick.random() < 0.5])
        owner, luck = pick.choice(self.rows(design.owner))["id"], pick.random()
        if luck < 0.12:
            members[design.label] = pick.choice(self.rows(noun))[design.label]
        elif luck < 0.3 and len(members) > 1:
            del members[design.label]
        action = pick.choice(("create", "create", "update", "update", "delete"))
        if action == "create":
            self.create(noun, members, owner)
        elif action == "update":
            self.update(noun, row, {**members, **(self.referring(noun, owner) if pick.random() < 0.3 else {})})
        else:
            self.delete(noun, row)

    def query(self):
        pick = self.random
        parts = [f"grade={pick.choice(GRADES)}"] if self.design.filters and pick.random() < 0.7 else []
        if self.design.pages and pick.random() < 0.7:
            parts.append(self.page(pick.randint(1, 4), pick.randint(1, 3)))
        if parts:
            self.call("GET", f"{pick.choice(self.thing_lists())}?{'&'.join(parts)}")


def trial(seed, folder, probes=6, writes=4):
    """The outcome of each fresh call, in runs that end where the simulator declines a write that was applied."""
    app = App(seed)
    recording = Recorder(app.restarted(seed), seed).record()
    env = rea_sim.load(recording.write(folder / "capture.har"))
    results = []
    for number in range(probes):
        user = Prober(app.restarted((seed, number)), (seed, number))
        user.story.now = recording.now + 3600
        probe = read_probe(user.probe(writes).write(folder / f"probe-{number}.har"), env.capture)
        for result in compare(env, [probe]).results:
            results.append(result)
            behind = result.outcome == "declined" and result.group == "writes" and result.expected_status < 400
            if behind or result.outcome == "wrong":
                break
    return results
