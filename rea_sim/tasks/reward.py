"""An episode's reward: its store's changes, put to the grader."""

from collections.abc import Sequence

from attrs import frozen

from rea_sim.model.state import Entity
from rea_sim.projections.store import Store
from rea_sim.tasks.grading import Change, Result, change_of, judged, score_of
from rea_sim.tasks.task import Task
from rea_sim.values.json import Json, Object
from rea_sim.values.knowledge import stored


@frozen
class Reward:
    score: float
    """From 0 to 1: the share of the checks that passed, and 0 after any change that was not asked for."""
    checks: tuple[Result, ...]
    """Each has a `name`, `passed` and a `reason`."""
    refusal: str | None = None
    """Why the simulator declined a call that the application might have answered, if it did."""

    @property
    def passed(self) -> bool:
        return self.score == 1

    @property
    def refused(self) -> bool:
        """Whether the score may be the simulator's fault, so that a trainer should mask the rollout."""
        return self.refusal is not None

    def to_json(self) -> Object:
        outcome = {"score": self.score, "passed": self.passed, "refused": self.refused, "refusal": self.refusal}
        return outcome | {"checks": [check._asdict() for check in self.checks]}


def reward_of(task: Task, store: Store, answer: Json = None, refusal: str | None = None) -> Reward:
    results = judged(task.graded, changes_of(store, task.ignore), answer)
    return Reward(score_of(results), tuple(results), refusal)


def changes_of(store: Store, ignored: Sequence[str] = ()) -> list[Change]:
    """It costs what the store changed, whatever the size of the state."""
    base = store.base
    pairs = [(_listed(base.entities.get(key)), _listed(entity)) for key, entity in store.changes.items()]
    for path, value in store.documents.items():
        held = stored({"path": path, "value": base.loaded.documents[path]}) if path in base.loaded.documents else None
        pairs.append((held, stored({"path": path, "value": value})))
    return [change_of(before, after, ignored) for before, after in pairs]


def _listed(entity: Entity | None) -> Object | None:
    return entity.document() if entity else None
