"""A taskset: distinct, proved tasks, drawn from each kind in turn."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from random import Random
from typing import Final, TypeAlias

from attrs import evolve

from rea_sim.bundle.rehearsal import ShiftedStore
from rea_sim.episodes.environment import Environment
from rea_sim.errors import TaskError
from rea_sim.tasks.grading import said
from rea_sim.tasks.reward import reward_of
from rea_sim.tasks.task import Task
from rea_sim.tasksets import errands, questions
from rea_sim.tasksets.acts import Mistake, Performance
from rea_sim.tasksets.cast import Cast
from rea_sim.tasksets.checks import Checks
from rea_sim.tasksets.drawing import Drawing
from rea_sim.tasksets.errands import MOST_CALLS, Errand
from rea_sim.tasksets.proof import flaw_of
from rea_sim.tasksets.repertoire import Repertoire
from rea_sim.tasksets.templates import Template
from rea_sim.tasksets.trials import Trial, Unsuited, set_by_reading
from rea_sim.tasksets.wording import request
from rea_sim.values.json import dumps

Maker: TypeAlias = Callable[[Drawing], Errand]
Draft: TypeAlias = tuple[Task, Sequence[Mistake]]

_CHANGES: Final[Sequence[Maker]] = (*[errands.change] * 4, errands.take_out, errands.add_entry, errands.act_on)
KINDS: Final[Mapping[str, Sequence[Maker]]] = {
    "change": _CHANGES,
    "create": (errands.create,),
    "create-and-link": (errands.create_and_link,),
    "change-all": (errands.change_all,),
    "clean-up": (errands.delete, errands.delete_some, errands.delete_all, errands.delete_all),
    "several": (*_CHANGES, errands.create, errands.create, errands.create_and_link, errands.delete),
    "question": (questions.value_of, questions.count, questions.count, questions.which, questions.extreme),
    "conditional": (questions.make_sure, questions.delete_if_there),
}

_PATIENCE: Final = 400
"""A kind is taken to be used up after this many draws in a row that gave no new task."""


def generate(
    environment: Environment,
    count: int,
    *,
    seed: int = 0,
    test_share: float = 0.2,
    kinds: Sequence[str] = (),
    templates: Sequence[Template] = (),
) -> list[Task]:
    """Fewer than `count` come back if the capture holds no more."""
    if environment.replay_reason:
        raise TaskError("the state is past 32 MiB, so nothing can be graded; leave routes out in rea-sim.toml")
    cast = Cast(environment)
    draw = Drawing(cast, Repertoire(environment, cast), Random(seed))
    drafters: dict[str, Callable[[], Draft]] = {kind: partial(_drafted, environment, draw, kind) for kind in KINDS}
    for template in templates:
        if drafters.setdefault(template.name, own := partial(template.drafted, environment, draw)) is not own:
            raise TaskError(f"there is a kind {template.name} already; give the template another name")
    if unknown := [kind for kind in kinds if kind not in drafters]:
        raise TaskError(f"there is no kind {unknown[0]!r}; choose from {', '.join(drafters)}")
    seen: set[str] = set()
    sources = [
        _proved(environment, kind, drafters[kind], seen, test_share) for kind in dict.fromkeys(kinds or drafters)
    ]
    tasks: list[Task] = []
    while sources and len(tasks) < count:
        if task := next(source := sources.pop(0), None):
            tasks.append(task)
            sources.append(source)
    return tasks


def _proved(
    environment: Environment, kind: str, drafter: Callable[[], Draft], seen: set[str], test_share: float
) -> Iterator[Task]:
    model, failures = environment.model, 0
    while (failures := failures + 1) <= _PATIENCE:
        try:
            task, mistakes = drafter()
        except Unsuited:
            continue
        digest = _digest(task)
        if digest not in seen and task.prompt not in seen and flaw_of(environment, task, mistakes) is None:
            seen |= {digest, task.prompt}
            failures = 0
            # The split follows from the outcome, so that a task keeps its side under every seed.
            split = "test" if int(digest[:8], 16) < test_share * 16**8 else "train"
            named = evolve(task, id=f"{kind}-{digest[:12]}", kind=kind, split=split)
            yield evolve(named, evidence_id=model.evidence_id, assume=model.assumes)


def _digest(task: Task) -> str:
    """Two tasks with one outcome are the same task, however they are worded."""
    writes = sorted(dumps(check, sort=True) for check in task.checks if "answer" not in check)
    return hashlib.sha256(b"".join(writes) or dumps([task.answer, [c.to_json() for c in task.solution]])).hexdigest()


def _drafted(environment: Environment, draw: Drawing, kind: str) -> Draft:
    chosen = _several(draw) if kind == "several" else [draw.one(KINDS[kind])(draw)]
    performance = _performed(draw, Trial(environment), chosen)
    first, checks = chosen[0], list(Checks(draw.cast, draw.repertoire, performance))
    if len(solution := (*first.reads, *performance.trial.calls)) > MOST_CALLS:
        raise Unsuited
    task = Task(
        id="",
        prompt=request([errand.clause for errand in chosen], draw.chance) if first.answer is None else first.clause,
        checks=checks if first.answer is None else [*checks, {"answer": first.answer}],
        ignore=set_by_reading(environment),
        solution=solution,
        answer=None if first.answer is None else said(first.answer),
    )
    # An agent may take the errands in another order, and so meet other ids and clocks.
    again = _performed(draw, Trial(environment, ShiftedStore(environment.base, len(solution))), chosen[::-1])
    if not reward_of(task, again.trial.store, task.answer).passed:
        raise Unsuited
    return task, performance.mistakes


def _performed(draw: Drawing, trial: Trial, chosen: Sequence[Errand]) -> Performance:
    performance = Performance(draw.repertoire, trial)
    for errand in chosen:
        for act in errand.acts:
            performance.perform(act)
    return performance


def _several(draw: Drawing) -> list[Errand]:
    """Errands of which none writes a thing that another speaks of."""
    chosen: list[Errand] = []
    wanted = draw.one((2, 3, 3, 4, 5))
    for _ in range(8 * wanted):
        try:
            together = [*chosen, draw.one(KINDS["several"])(draw)]
        except Unsuited:
            continue
        mentions = Counter(key for errand in together for key in errand.mentioned)
        acts = [act for errand in together for act in errand.acts]
        subjects = (getattr(act.subject, "key", None) for act in acts if act.writer.effect != "create")
        if all(mentions[key] < 2 for key in subjects if key) and errands.are_apart(draw, acts):
            chosen = together
        if len(chosen) == wanted:
            break
    if len(chosen) < 2:
        raise Unsuited
    return chosen
