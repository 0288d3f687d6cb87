"""A demonstration is run twice: as the bundle would serve it, and with other clocks, seeds and sequences.

What the second run writes and the first never does is generated. That needs no knowledge of the rules that made it,
and since the second run's numbers are large and far apart, each is recognised inside a URL or a reference.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Final

from attrs import Factory, define

from rea_sim.bundle.counterparts import Counterparts
from rea_sim.bundle.demonstration import Demonstration, Step, resolved
from rea_sim.bundle.files import BundleError
from rea_sim.engine.serving import decide
from rea_sim.episodes.environment import Environment
from rea_sim.errors import Refused
from rea_sim.events.effects import Commit, Effect
from rea_sim.model.tools import Answer
from rea_sim.projections.base import Base
from rea_sim.projections.store import Store
from rea_sim.values.json import Json, Object, show

_SEQUENCE_SHIFT: Final = 7_340_000
_SEQUENCE_GAP: Final = 10_000
_CLOCK_SHIFT: Final = 1000


class ShiftedStore(Store):
    """Its writes come later, and each of its sequences starts far past its end and far from every other."""

    __slots__ = ("_floors",)

    def __init__(self, base: Base, writes: int) -> None:
        super().__init__(base)
        self.counter += _CLOCK_SHIFT + writes
        self._floors: dict[tuple[str, str | None, str], int] = {}

    def highest(self, type: str, collection: str | None, field: str, *, ever: bool) -> int | None:
        found = super().highest(type, collection, field, ever=ever)
        if not ever:
            return found
        floor = (found or 0) + _SEQUENCE_SHIFT + _SEQUENCE_GAP * len(self._floors)
        return max(found or 0, self._floors.setdefault((type, collection, field), floor))


@define
class Run:
    store: Store
    effects: list[Effect] = Factory(list)
    sent: list[Object] = Factory(list)
    bodies: dict[str, Json] = Factory(dict)
    """The answers, by their steps' labels."""

    def take(self, step: Step, arguments: Object, answer: Answer, commit: Commit | None) -> None:
        if commit is not None:
            self.store.commit(commit)
            self.effects += commit.effects
            self.sent.append(arguments)
        if step.label is not None:
            self.bodies[step.label] = answer.body


class Rehearsal:
    def __init__(self, environment: Environment, base: Base, demonstration: Demonstration) -> None:
        self._environment, self._refers = environment, demonstration.refers
        self._counterparts = Counterparts(list(environment.model.types))
        self.served, self.shifted = Run(Store(base)), Run(ShiftedStore(base, len(demonstration.steps)))
        self.arguments: list[Object] = []
        """Those of each step, with its references to answers worked out."""
        self.warnings: list[str] = []
        for number, step in enumerate(demonstration.steps, 1):
            where = f"call {number} ({step.tool[:64]})"
            try:
                self.warnings += [f"{where}: {doubt}" for doubt in self._perform(step)]
            except (Refused, BundleError) as error:
                raise BundleError(f"{where}: {error}") from None

    def _perform(self, step: Step) -> Iterator[str]:
        signature, arguments = self._environment.signature(step.tool), self._arguments(self.served, step)
        self.arguments.append(arguments)
        answer, commit = decide(self._environment.model, self.served.store, signature.bind(arguments))
        if signature.tool.writes and answer.status >= 400:
            raise BundleError(f"it was answered {answer.status}, {show(answer.body)}; correct it or leave it out")
        if commit is not None or step.label is not None:
            reading, repeated, again = self._repeat(step, answer.status, _effects(commit))
            yield from self._counterparts.doubts(signature, reading) if commit else ()
            self._counterparts.learn(_effects(commit), _effects(again))
            self.served.take(step, arguments, answer, commit)
            self.shifted.take(step, reading, repeated, again)

    def _repeat(self, step: Step, status: int, effects: Sequence[Effect]) -> tuple[Object, Answer, Commit | None]:
        signature = self._environment.signature(step.tool)
        for reading in self._counterparts.readings(signature, self._arguments(self.shifted, step)):
            with suppress(Refused):
                answer, commit = decide(self._environment.model, self.shifted.store, signature.bind(reading))
                if answer.status == status and self._counterparts.correspond(effects, _effects(commit)):
                    return reading, answer, commit
        raise BundleError("it does something else when other ids are generated; name new entities with $answer")

    def _arguments(self, run: Run, step: Step) -> Object:
        arguments = resolved(step.arguments, run.bodies) if self._refers else step.arguments
        if type(arguments) is not dict:
            raise BundleError("its arguments must be an object; refer to answers within them")
        return arguments


def _effects(commit: Commit | None) -> Sequence[Effect]:
    return commit.effects if commit else ()
