"""Acts: the writes that a task asks for, apart from the ids and calls that they come to in one run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Literal, NamedTuple

from attrs import Factory, frozen

from rea_sim.model.state import Key
from rea_sim.tasks.grading import differences
from rea_sim.tasksets.repertoire import Repertoire, altered, written
from rea_sim.tasksets.trials import Thing, Trial, Unsuited, is_known
from rea_sim.tasksets.writers import Setting, Writer
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import Json, as_text
from rea_sim.values.pointers import EACH, Pointer, at


@frozen(eq=False)
class Act:
    writer: Writer
    subject: "Thing | Act | None"
    """What is written, or for a create its owner. An act stands for the thing that it creates."""
    values: dict[Setting, Json] = Factory(dict)
    """A reference's value is a thing or an act."""
    mode: Literal["set", "add", "remove"] = "set"
    """What becomes of a list."""


class Mistake(NamedTuple):
    """A wrong value for one place in one call of a solution."""

    call: int
    pointer: Pointer
    value: Json


class Performance:
    """One run of some acts. Each must do what was meant and no more, or Unsuited is raised."""

    def __init__(self, repertoire: Repertoire, trial: Trial) -> None:
        self._repertoire, self.trial = repertoire, trial
        self.made: dict[Act, Thing] = {}
        self.asked: dict[Key, dict[Pointer, None]] = defaultdict(dict)
        """By thing: the places that the prompt speaks of."""
        self.links: list[tuple[Key, Pointer, Thing, str]] = []
        """Each place of a thing that names a new thing, with that thing and its field."""
        self.mistakes: list[Mistake] = []

    def perform(self, act: Act) -> None:
        subject = self._current(act.subject) if act.subject else None
        values = {setting: self._spelled(setting, value) for setting, value in act.values.items()}
        after: Thing | None
        if act.writer.effect == "update":
            assert subject
            after = self._update(act, subject, values)
        else:
            after = written(self.trial, act.writer, subject, act.writer.call(subject, values))
        if (after is None) != (act.writer.effect == "delete"):
            raise Unsuited
        if after and act.writer.effect == "create":
            self.made[act] = after
            if not all(_shows(after, setting, value) for setting, value in values.items()):
                raise Unsuited
        if after:
            self._note(act, after)

    def _current(self, which: Thing | Act) -> Thing:
        if (thing := self.trial.thing((self.made[which] if isinstance(which, Act) else which).key)) is None:
            raise Unsuited
        return thing

    def _spelled(self, setting: Setting, value: Json) -> Json:
        if type(value) is list:
            return [self._spelled(setting, element) for element in value]
        return setting.key_of(self._current(value)) if isinstance(value, Thing | Act) else value

    def _update(self, act: Act, before: Thing, values: Mapping[Setting, Json]) -> Thing:
        """A tool may merge or replace, and may need the rest sent again, so each way is tried."""
        wanted = {setting: _wanted(before, setting, value, act.mode) for setting, value in values.items()}
        asked = {setting.lands[: (*setting.lands, EACH).index(EACH)] for setting in values}
        others = {
            s.lands for s in self._repertoire.settings[before.type] if not any(s.lands[: len(p)] == p for p in asked)
        }
        if any(_shows(before, setting, value) and setting.verbatim for setting, value in wanted.items()):
            raise Unsuited
        for sent, whole in ((sent, whole) for whole in (False, True) for sent in (values, wanted)):
            trial = self.trial.fork()
            with suppress(Unsuited):
                after = written(trial, act.writer, before, act.writer.call(before, sent, whole))
                if after and _is_as_meant(before, after, wanted, others if values else set()):
                    self.trial = trial
                    self.asked[after.key] |= dict.fromkeys(() if values else _outcome(before, after))
                    return after
        raise Unsuited

    def _note(self, act: Act, after: Thing) -> None:
        writer, index = act.writer, len(self.trial.calls) - 1
        if writer.owner_lands:
            self.asked[after.key][writer.owner_lands] = None
            if isinstance(act.subject, Act):
                self.links.append((after.key, writer.owner_lands, self.made[act.subject], writer.owner_field))
        for setting, value in act.values.items():
            self.asked[after.key][setting.lands] = None
            for new in (each for each in (value if type(value) is list else [value]) if isinstance(each, Act)):
                assert setting.refers
                self.links.append((after.key, setting.lands, self.made[new], setting.refers[1]))
            sent = at(self.trial.calls[index].arguments, setting.pointer)
            self.mistakes.append(Mistake(index, setting.pointer, _mistaken(setting, sent)))


def _wanted(before: Thing, setting: Setting, value: Json, mode: str) -> Json:
    if not setting.many or mode == "set":
        return value
    named = set(map(as_text, value))
    kept = [each for each in before.held(setting.lands) if as_text(each) not in named]
    return [*kept, *value] if mode == "add" else kept


def _shows(thing: Thing, setting: Setting, value: Json) -> bool:
    if not is_known(held := thing.held(setting.lands)):
        return False
    texts = sorted(map(as_text, held))
    if setting.many:
        return texts == sorted(map(as_text, value))
    return as_text(value) in texts if setting.verbatim else bool(texts)


def _is_as_meant(before: Thing, after: Thing, wanted: Mapping[Setting, Json], others: set[Pointer]) -> bool:
    for setting, value in wanted.items():
        was, now = before.held(setting.lands), after.held(setting.lands)
        if was == now or not _shows(after, setting, value) or (setting.is_entry and len(now) != len(was) + 1):
            return False
    return all(before.held(place) == after.held(place) or not is_known(after.held(place)) for place in others)


def _outcome(before: Thing, after: Thing) -> Iterator[Pointer]:
    """What an action that takes no values has changed, but for clocks."""
    changed = dict.fromkeys(steps[0] for steps in differences(before.fields, after.fields))
    if not (found := [(name,) for name in changed if not timestamp(after.fields.get(name))]):
        raise Unsuited
    return iter(found)


def _mistaken(setting: Setting, sent: Json) -> Json:
    """Where it can, it is a value that the tool takes, so that the check is what fails."""
    if setting.many:
        return sent[:-1] or setting.sent([altered(setting.recorded[0])])
    return next((value for value in setting.recorded if as_text(value).lower() != as_text(sent).lower()), altered(sent))
