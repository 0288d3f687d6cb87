"""The checks of a performance: what an agent can set is checked, and what only the application sets is left free."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rea_sim.episodes.nouns import noun_of
from rea_sim.model.state import Key
from rea_sim.tasks.checks import literal
from rea_sim.tasks.grading import place_of, unasked
from rea_sim.tasks.reward import changes_of
from rea_sim.tasksets.acts import Performance
from rea_sim.tasksets.cast import PARENT, Cast
from rea_sim.tasksets.repertoire import Repertoire
from rea_sim.tasksets.trials import Thing, document_key, is_known, set_by_reading
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import ABSENT, Json, Object, as_text, is_empty
from rea_sim.values.pointers import EACH, Pointer, at


class Checks:
    def __init__(self, cast: Cast, repertoire: Repertoire, performance: Performance) -> None:
        self._cast, self._settings, self._performance = cast, repertoire.settings, performance
        counts: Counter[str] = Counter()
        self._names: dict[Key, str] = {}
        for thing in performance.made.values():
            counts[noun := noun_of(thing.type)] += 1
            self._names[thing.key] = f"new {noun}" + (f" {counts[noun]}" if counts[noun] > 1 else "")

    def __iter__(self) -> Iterator[Object]:
        trial = self._performance.trial
        keys = [*trial.store.changes, *map(document_key, trial.store.documents)]
        for key, change in zip(keys, changes_of(trial.store, set_by_reading(trial.environment)), strict=True):
            after = Thing(key, change.path, change.after)
            if change.after is None:
                yield {"delete": change.path}
            elif change.before is None:
                yield self._created(after)
            else:
                fields = self._fields(after, self._moved(Thing(key, change.path, change.before), after))
                check = {"update": change.path} | ({"fields": fields} if fields else {})
                free = dict.fromkeys(self._freed(after, steps) for steps in unasked(check, change))
                yield from [check | ({"free": list(free)} if free else {})] if fields or free else ()

    def _created(self, thing: Thing) -> Object:
        check = {"create": self._path(thing.key[1])}
        if thing.key not in self._names:
            return check
        fields = self._fields(thing, self._defaults(thing))
        if type(parent := thing.fields.get(PARENT)) is str:
            fields[PARENT] = self._path(parent)
        for _, _, new, field in self._performance.links:
            if new.key == thing.key and not self._is_chosen(new, field):
                fields[place_of([field])] = self._new(new, field)
        made = self._performance.made.values()
        if any(f"{other.key[1]}/{other.fields.get(PARENT)}/".count(f"{thing.path}/") for other in made):
            check["id"] = self._id(thing)
        return check | {"fields": fields}

    def _defaults(self, thing: Thing) -> list[Pointer]:
        """The places that an agent could set and was not asked to, where the value is not the new thing's own."""
        others = self._cast.all(thing.type)[:50]
        return [
            place
            for place in (setting.lands for setting in self._settings[thing.type])
            if is_known(held := thing.held(place))
            and (
                all(map(is_empty, held))
                or any(other.held(place) == held for other in others)
                or held in ([True], [False])
            )
        ]

    def _moved(self, before: Thing, after: Thing) -> list[Pointer]:
        """The places that an agent could set and that changed, as a list does when what it names is deleted."""
        places = (setting.lands for setting in self._settings[after.type])
        moved = ((place, held) for place in places if (held := after.held(place)) != before.held(place))
        return [place for place, held in moved if is_known(held) and not any(map(timestamp, held))]

    def _freed(self, thing: Thing, steps: tuple[str, ...]) -> str:
        """A whole field, unless an agent could set another part of it."""
        if not any(setting.lands[:1] == steps[:1] for setting in self._settings[thing.type]):
            return place_of(steps[:1])
        return place_of("*" if step.isdecimal() else step for step in steps)

    def _fields(self, thing: Thing, more: Sequence[Pointer]) -> Object:
        groups: dict[Pointer, list[Pointer]] = {}
        for pointer in dict.fromkeys([*self._performance.asked.get(thing.key, ()), *more]):
            groups.setdefault(pointer[: (*pointer, EACH).index(EACH)], []).append(pointer)
        return {
            place_of(map(str, place)): self._pattern(thing, at(thing.fields, place), place, pointers)
            for place, pointers in groups.items()
        }

    def _pattern(self, thing: Thing, value: Json, here: Pointer, wanted: Sequence[Pointer]) -> Json:
        """Of a value, only the wanted places. Order does not count, nor do the case and spacing of prose."""
        if value is ABSENT or value is None:
            return None
        if here not in wanted and type(value) is list:
            return (
                {"$set": [self._pattern(thing, element, (*here, EACH), wanted) for element in value]} if value else []
            )
        if here not in wanted and type(value) is dict:
            steps = dict.fromkeys(str(p[len(here)]) for p in wanted if p[: len(here)] == here)
            return {"$has": {step: self._pattern(thing, value.get(step), (*here, step), wanted) for step in steps}}
        for key, pointer, new, field in self._performance.links:
            named = (key, pointer) == (thing.key, here) and as_text(value) == as_text(new.fields[field])
            if named and not self._is_chosen(new, field):
                return self._new(new, field)
        return {"$text": value} if type(value) is str and " " in value else literal(value)

    def _is_chosen(self, new: Thing, field: str) -> bool:
        return (field,) in self._performance.asked[new.key]

    def _new(self, thing: Thing, field: str) -> Object:
        return {"$new": f"{self._names[thing.key]}'s {field}"}

    def _id(self, thing: Thing) -> Json:
        field = self._cast.types[thing.type].id_field
        return thing.key[2] if self._is_chosen(thing, field) else self._new(thing, field)

    def _path(self, path: str) -> Json:
        """The id of a new owner is left open."""
        for new in self._performance.made.values():
            if f"{path}/".startswith(f"{new.path}/") and type(id := self._id(new)) is dict:
                return {
                    "$join": [part for part in (new.path.removesuffix(new.key[2]), id, path[len(new.path) :]) if part]
                }
        return path
