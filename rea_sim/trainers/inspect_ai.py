"""A taskset as an Inspect AI task, with an episode for each sample."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Final

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, TaskState, solver
from inspect_ai.tool import ToolDef, ToolError, ToolParams

from rea_sim.episodes.catalog import ToolDefinition
from rea_sim.episodes.environment import Environment, Episode, load
from rea_sim.errors import Refused
from rea_sim.tasks.task import Task, load_tasks
from rea_sim.values.json import Json, Object, dumps

_CALLS: Final = "rea_sim:calls"
"""In a sample's store. The same calls give the same episode, so they are all that the scorer needs."""


@inspect_ai.task
def taskset(
    capture: str, tasks: str, split: str | None = None, config: str | None = None, handlers: str | None = None
) -> inspect_ai.Task:
    """`inspect eval rea_sim/taskset -T capture=FILE -T tasks=FILE`."""
    chosen = load_tasks(tasks, split=split)
    environment = load(capture, config=config, assume=any(task.assume for task in chosen), handlers=handlers)
    return create_task(environment, chosen)


def create_task(environment: Environment, tasks: Sequence[Task], **options: Any) -> inspect_ai.Task:
    """`options` are those of `inspect_ai.Task`. A solver finds the tools in `state.tools`."""
    starts = {task.id: environment.episode(task=task) for task in tasks}

    @solver
    def start_episode() -> Any:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            episode = starts[str(state.sample_id)].fork()
            state.tools = [_tool(definition, episode, state) for definition in environment.tools]
            return state

        return solve

    @scorer(metrics=[mean(), stderr()])
    def reward() -> Any:
        async def score(state: TaskState, target: Target) -> Score:
            return _score(starts[str(state.sample_id)].fork(), state)

        return score

    samples = [Sample(id=t.id, input=t.prompt, metadata={"kind": t.kind, "split": t.split}) for t in tasks]
    return inspect_ai.Task(samples, setup=start_episode(), scorer=reward(), **{"message_limit": 100} | options)


def _tool(definition: ToolDefinition, episode: Episode, state: TaskState) -> Any:
    async def execute(**kwargs: Any) -> str:  # Inspect passes arguments through only to a parameter of this name.
        state.store.set(_CALLS, [*state.store.get(_CALLS, []), [definition.name, kwargs]])
        try:
            return dumps(episode.call(definition.name, **kwargs).to_json()).decode()
        except Refused as refusal:
            raise ToolError(f"{refusal.code}: {refusal}") from None

    parameters = ToolParams.model_validate(_with_nulls(definition.input_schema))
    # Inspect would cut a long list in the middle of its JSON.
    return ToolDef(execute, definition.name, definition.description, parameters, max_output=0).as_tool()


def _with_nulls(schema: Json) -> Json:
    """Inspect checks arguments with a validator that does not know `nullable`."""
    if type(schema) is not dict:
        return schema
    inner: Object = {name: _with_nulls(member) for name, member in schema.items()}
    if inner.get("nullable") is not True:
        return inner
    about = {"description": inner.pop("description")} if "description" in inner else {}
    return about | {"anyOf": [{name: each for name, each in inner.items() if name != "nullable"}, {"type": "null"}]}


def _score(episode: Episode, state: TaskState) -> Score:
    for name, arguments in state.store.get(_CALLS, []):
        with suppress(Refused):
            episode.call(name, **arguments)
    found = episode.reward(reply := state.output.completion)
    return Score(
        value=found.score,
        answer=reply,
        explanation="\n".join(f"{check.name}: {check.reason}" for check in found.checks),
        metadata={"passed": found.passed, "refused": found.refused, "refusal": found.refusal},
    )
