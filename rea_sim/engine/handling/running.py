"""One run of a handler. In the gate, what it draws takes the values that the recorded call left."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

from rea_sim.engine.draft import Draft, changed_fields
from rea_sim.engine.handling.context import Context, Trail
from rea_sim.engine.handling.copies import as_json
from rea_sim.model.generators import Draws
from rea_sim.model.handlers import Handler
from rea_sim.model.model import Model
from rea_sim.model.state import Key, State
from rea_sim.model.tools import Call
from rea_sim.values.json import ABSENT, Json, differences

Arguments: TypeAlias = Callable[[Context], tuple[object, ...]]


class Ran(NamedTuple):
    result: Json
    draft: Draft
    trail: Trail

    def written(self) -> dict[Key, frozenset[str]]:
        """The fields that it changed in each entity. None are named for one that it deleted."""
        found = {}
        for key, after in self.draft.changes.items():
            before = self.draft.state.entity(key)
            found[key] = frozenset(changed_fields(before.fields if before else {}, after.fields) if after else ())
        return found


class Running(NamedTuple):
    handler: Handler
    model: Model
    call: Call
    state: State
    ranks: tuple[int, int]
    draws: Draws
    writes: bool

    def run(self, arguments: Arguments, seen: Json = ABSENT) -> Ran:
        """`seen` is the recorded counterpart of the result. Only a second run can put recorded values in its draws."""
        marks = dict(self.draws.marks)
        first = self._once(arguments, Trail())
        if not (first.trail.drawn and self.draws.is_recorded):
            return first
        taken = _taken(first.trail.drawn, [(first.result, seen), *self._recorded_entities(first.draft)])
        self.draws.marks = marks
        return self._once(arguments, Trail(taken))

    def _once(self, arguments: Arguments, trail: Trail) -> Ran:
        draft = Draft(self.state, self.ranks)
        context = Context(self.model, self.call, draft, self.draws, trail, self.writes)
        result = self.handler.run(*arguments(context))
        try:
            return Ran(as_json(result), draft, trail)
        except (TypeError, RecursionError) as error:
            raise self.handler.failure(f"gave what cannot be sent: {error}") from None

    def _recorded_entities(self, draft: Draft) -> Iterator[tuple[Json, Json]]:
        for key, entity in draft.changes.items():
            if entity:
                yield (
                    entity.fields,
                    self.draws.seen_entity(key) if self.state.entity(key) else self.draws.seen_fields(None),
                )


def _taken(drawn: list[Json], pairs: Iterable[tuple[Json, Json]]) -> dict[int, Json]:
    taken: dict[int, Json] = {}
    for _, ours, theirs in (found for pair in pairs for found in differences(*pair)):
        if type(ours) is type(theirs) and ours in drawn:
            taken.setdefault(drawn.index(ours), theirs)
        elif type(ours) is type(theirs) is str:  # A token within a longer text, such as an address.
            for turn, value in enumerate(drawn):
                if type(value) is str and len(ours) == len(theirs) and (start := ours.find(value)) >= 0:
                    taken.setdefault(turn, theirs[start : start + len(value)])
    return taken
