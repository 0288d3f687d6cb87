"""A taskset as an OpenEnv server. Each WebSocket session has an episode of its own."""

from collections.abc import Sequence
from functools import partial
from itertools import count
from typing import Any, Final

from openenv.core.env_server import Environment as OpenEnvironment
from openenv.core.env_server import Observation, State, create_fastapi_app
from openenv.core.env_server.mcp_types import (
    CallToolAction,
    CallToolObservation,
    ListToolsAction,
    ListToolsObservation,
    Tool,
    ToolError,
    ToolErrorType,
)

from rea_sim.episodes.environment import Environment, Episode
from rea_sim.errors import Refused, TaskError
from rea_sim.tasks.task import Task
from rea_sim.values.json import Json, Object, show

FINISH: Final = Tool(
    name="finish_task",
    description="End the task. Call it once, when everything is done.",
    input_schema={
        "type": "object",
        "properties": {"answer": {"type": "string", "description": "The reply, if the task asks for one."}},
    },
)
_ERRORS: Final = {"unknown_tool": ToolErrorType.TOOL_NOT_FOUND, "invalid_arguments": ToolErrorType.INVALID_ARGS}


def create_app(environment: Environment, tasks: Sequence[Task], *, max_sessions: int = 256) -> Any:
    """An ASGI application. Raises TaskError if a task does not suit the environment."""
    session = partial(Session, _Shared(environment, tasks))
    return create_fastapi_app(
        session,
        CallToolAction,
        CallToolObservation,
        max_concurrent_envs=max_sessions,
        env_name="rea-sim",
        reset_observation_cls=TaskObservation,
    )


class TaskObservation(Observation):
    task_id: str
    prompt: str


class _Shared:
    def __init__(self, environment: Environment, tasks: Sequence[Task]) -> None:
        if FINISH.name in environment.offered:
            raise TaskError(f"the application has a tool {FINISH.name}; rename it under [names] in rea-sim.toml")
        self.starts = {task.id: environment.episode(task=task) for task in tasks}
        self.tasks, self.turns = tasks, count()
        own = (Tool(name=t.name, description=t.description, input_schema=t.input_schema) for t in environment.tools)
        self.tools = [*own, FINISH]


class Session(OpenEnvironment):
    """OpenEnv has no credentials, so nothing here shows a check, its reason or a solution."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, shared: _Shared) -> None:
        super().__init__()
        self._shared, self._state = shared, State()
        self._episode: Episode | None = None

    @property
    def state(self) -> State:
        return self._state

    def reset(
        self,
        seed: int | None = None,
        episode_id: str | None = None,
        task_id: str | None = None,
        split: str | None = None,
        index: int | None = None,
    ) -> TaskObservation:
        task = self._chosen(task_id, split, index, seed)
        self._episode, self._state = self._shared.starts[task.id].fork(), State(episode_id=episode_id or task.id)
        return TaskObservation(task_id=task.id, prompt=task.prompt)

    def step(self, action: Any, timeout_s: float | None = None) -> Observation:
        if isinstance(action, ListToolsAction):
            return ListToolsObservation(tools=self._shared.tools)
        if self._episode is None:
            raise TaskError("no task is under way; reset first, over the WebSocket /ws")
        self._state.step_count += 1
        name = action.tool_name
        if name == FINISH.name:
            return self._finished(self._episode, action.arguments.get("answer"))
        try:
            return CallToolObservation(
                tool_name=name, result=self._episode.call(name, **action.arguments).to_json(), reward=0.0
            )
        except Refused as refusal:
            sort = _ERRORS.get(refusal.code, ToolErrorType.EXECUTION_ERROR)
            error = ToolError(error_type=sort, message=f"{refusal.code}: {refusal}")
            return CallToolObservation(tool_name=name, error=error, reward=0.0)

    def _finished(self, episode: Episode, answer: Json) -> Observation:
        reward, self._episode = episode.reward(answer), None
        outcome = {"passed": reward.passed, "refused": reward.refused, "refusal": reward.refusal}
        return CallToolObservation(
            tool_name=FINISH.name, result="The task has ended.", done=True, reward=reward.score, metadata=outcome
        )

    def _chosen(self, id: str | None, split: str | None, index: int | None, seed: int | None) -> Task:
        """With none of these, the sessions take the tasks in turn."""
        tasks = self._of(split)
        if id is not None:
            if found := next((task for task in tasks if task.id == id), None):
                return found
            raise TaskError(f"there is no task {show(id)}; give an id from the task file")
        if index is None:
            return tasks[(next(self._shared.turns) if seed is None else seed) % len(tasks)]
        if type(index) is not int or not 0 <= index < len(tasks):
            raise TaskError(f"there is no task at index {show(index)}; choose from 0 to {len(tasks) - 1}")
        return tasks[index]

    def _of(self, split: str | None) -> list[Task]:
        if not (tasks := [task for task in self._shared.tasks if split in (None, _split_of(task))]):
            raise TaskError(f"there is no split {show(split)}; choose from {', '.join(self.list_splits())}")
        return tasks

    # OpenEnv's task API

    def list_splits(self) -> list[str]:
        return sorted(set(map(_split_of, self._shared.tasks)))

    def list_tasks(self, split: str) -> list[Object]:
        tasks = (task for task in self._shared.tasks if _split_of(task) == split)
        return [{"id": task.id, "index": n, "kind": task.kind, "prompt": task.prompt} for n, task in enumerate(tasks)]

    def num_tasks(self, split: str) -> int:
        return len(self.list_tasks(split))

    def get_task(self, split: str, index: int) -> Object:
        return self.list_tasks(split)[index]

    def get_task_range(self, split: str, start: int | None = None, stop: int | None = None) -> list[Object]:
        return self.list_tasks(split)[start:stop]


def _split_of(task: Task) -> str:
    return task.split or "train"
