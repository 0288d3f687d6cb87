"""A task as the framework reads it: a list of steps, and the artifacts that they name."""

import json
from collections.abc import Sequence

from rea_sim.values.json import Object, dumps


def task_files(
    name: str, environment: str, verifier: str, prompt: str | None = None, state: Object | None = None
) -> dict[str, bytes]:
    """Without a prompt no agent takes part. Without a state, the task starts from the captured one."""
    files = {f"artifacts/{name}-verifier/verify.py": verifier.encode()}
    steps: list[Object] = [{"id": "env", "type": "deploy_env", "env_id": environment}]
    if state is not None:
        files[f"artifacts/{name}-state/artifact.toml"] = (
            f'type = "environment"\nenvironment_name = {json.dumps(environment)}\n'.encode()
        )
        files[f"artifacts/{name}-state/state.json"] = dumps(state)
        steps.append({"id": "state", "type": "load_artifact", "env_id": environment, "artifact_id": f"{name}-state"})
    if prompt is not None:
        steps.append({"id": "agent", "type": "deploy_agent", "env_ids": [environment]})
        steps.append({"id": "ask", "type": "prompt_agent", "prompt_id": "ask", "prompt": prompt})
    grade = {"env_id": environment, "file_artifact_id": f"{name}-verifier", "verifier_id": "grade"}
    steps.append({"id": "grade", "type": "env_outcome_verifier", **grade})
    return {**files, f"tasks/{name}.json": _listed(steps)}


def _listed(steps: Sequence[Object]) -> bytes:
    return ("[\n  " + ",\n  ".join(map(json.dumps, steps)) + "\n]\n").encode()
