"""The proof of a task: its solution scores 1, and idling, a dropped step, a wrong value and a wrong reply do not."""

from collections.abc import Iterator, Sequence

from rea_sim.episodes.environment import Environment
from rea_sim.tasks.grading import said
from rea_sim.tasks.reward import reward_of
from rea_sim.tasks.task import Task, ToolCall
from rea_sim.tasksets.acts import Mistake
from rea_sim.tasksets.repertoire import altered
from rea_sim.tasksets.trials import Trial
from rea_sim.values.json import Json
from rea_sim.values.pointers import replace_at


def flaw_of(environment: Environment, task: Task, mistakes: Sequence[Mistake]) -> str | None:
    """None when the task is proved."""
    stages = [Trial(environment)]
    for call in task.solution:
        stages.append(stages[-1].fork())
        if stages[-1].call(call) is None:
            return f"its call of {call.tool} fails"
    if failed := [check for check in reward_of(task, stages[-1].store, task.answer).checks if not check.passed]:
        return f"its solution does not score 1 ({failed[0].name}: {failed[0].reason})"
    for what, done, calls, answer in _wrong_ways(environment, task, mistakes):
        trial = stages[done].fork()
        for call in calls:
            trial.call(call)
        if reward_of(task, trial.store, answer).passed:
            return f"{what} scores 1"
    return None


def _wrong_ways(
    environment: Environment, task: Task, mistakes: Sequence[Mistake]
) -> Iterator[tuple[str, int, Sequence[ToolCall], Json]]:
    """Each has its name, how many of the solution's calls it begins with, the calls that follow, and its reply."""
    solution = task.solution
    yield "idling", 0, (), None
    if task.answer is not None:
        yield "a wrong reply", len(solution), (), altered(said(task.answer))
    for index, call in enumerate(solution):
        if environment.offered[call.tool].writes:
            yield f"leaving out call {index + 1}", index, solution[index + 1 :], task.answer
    for index, pointer, value in mistakes:
        wrong = ToolCall(solution[index].tool, replace_at(solution[index].arguments, pointer, value))
        yield f"a wrong {pointer[-1]} in call {index + 1}", index, (wrong, *solution[index + 1 :]), task.answer
