"""What the explorer says before it starts, and when it has ended."""

from collections.abc import Iterator, Sequence

from rea_sim.episodes.environment import Environment
from rea_sim.explore.rounds import Exploration
from rea_sim.model.state import path_of
from rea_sim.questions.advice import asked, route_of
from rea_sim.questions.question import Question


def first_round(environment: Environment, questions: Sequence[Question]) -> Iterator[str]:
    yield f"The first round would ask {len(questions):,} questions, writing only to entities that it makes itself:"
    yield from (f"  {asked(environment.study.repertoire, question)}" for question in questions)


def ending(exploration: Exploration, halted: str | None) -> Iterator[str]:
    if halted:
        yield f"Stopped early: {halted}."
    study, tools = exploration.environment.study, exploration.environment.model.tools
    before, after = _served(exploration.first), _served(exploration.environment)
    yield f"{len(after)} of {len(study.verdicts)} writes are served; {len(before)} were before."
    yield from (f"  gained    {route}" for route in sorted(after - before))
    yield from (f"  lost      {route}, which the new calls contradict" for route in sorted(before - after))
    if before - after:
        yield "  The first capture still serves what was lost. `rea-sim explain` shows the call that contradicts it."
    for name in study.questions:
        yield f"  withheld  {route_of(tools[name])} ({study.verdicts[name].reason})"
    if unasked := exploration.unasked():
        yield f"{len(unasked):,} questions were not reached; explore the new capture to go on."
    left = [*map(path_of, exploration.belongings.own), *(f"one by {each}" for each in exploration.belongings.untraced)]
    yield f"It could not remove {len(left):,} entities that it made:" if left else "It removed all that it made."
    yield from (f"  {each}" for each in left)


def _served(environment: Environment) -> set[str]:
    return {route_of(environment.model.tools[name]) for name in environment.model.plans}
