"""An environment: everything learned from one capture. It never changes, and all its episodes share it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rea_sim.engine.committing import STATE_LIMIT
from rea_sim.engine.router import Router
from rea_sim.engine.serving import Decider, decider, replaying
from rea_sim.errors import ReaSimError, Refused
from rea_sim.events.capture import Capture
from rea_sim.events.effects import StateLoaded
from rea_sim.model.model import Model
from rea_sim.model.tools import Tool
from rea_sim.projections.base import Base
from rea_sim.serve.arguments import Signature
from rea_sim.serve.branch import Branch
from rea_sim.serve.episode import Episode
from rea_sim.values.json import Object, show

if TYPE_CHECKING:
    from rea_sim.serve.catalog import ToolDefinition
    from rea_sim.study import Study


def load(
    path: str | os.PathLike[str],
    *,
    origin: str | None = None,
    config: str | os.PathLike[str] | None = None,
    keep: Sequence[str] = (),
    replay_only: bool = False,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
) -> "Environment":
    """Learn an environment from a capture. The options are those of `rea-sim serve`."""
    from rea_sim.capture import read_capture
    from rea_sim.capture.corrections import options_for

    options = options_for(Path(path), config=Path(config) if config else None, origin=origin, keep=_several(keep))
    capture = read_capture(Path(path), options)
    return Environment.learned_from(capture, replay_only=replay_only, include=include, exclude=exclude)


class Environment:
    def __init__(
        self,
        model: Model,
        initial: StateLoaded,
        withheld: Mapping[str, str],
        replay_only: bool = False,
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
    ) -> None:
        """`withheld` says, by tool name, why a write is not served."""
        self.model = model
        self.base = Base(initial)
        self.withheld = dict(withheld)
        self._choices = replay_only, _several(include), _several(exclude)
        self._sources: tuple[Capture, Study] | None = None
        self._kept = _trimmed(model.tools.values(), *self._choices[1:])
        self._signatures: dict[str, Signature] = {}

    @classmethod
    def learned_from(
        cls, capture: Capture, *, replay_only: bool = False, include: Sequence[str] = (), exclude: Sequence[str] = ()
    ) -> "Environment":
        from rea_sim.study import study

        found = study(capture)
        withheld = {
            name: f"{verdict.reason}. {verdict.hint}" if verdict.hint else str(verdict.reason)
            for name, verdict in found.verdicts.items()
            if not verdict.served
        }
        environment = cls(found.model, found.initial, withheld, replay_only, include, exclude)
        environment._sources = capture, found
        return environment

    def episode(self, state: Object | None = None) -> Episode:
        """A new episode, at the capture's initial state or at a state document."""
        episode = Episode(Branch(self))
        if state is not None:
            episode.load(state)
        return episode

    @cached_property
    def tools(self) -> tuple["ToolDefinition", ...]:
        """The catalog: the tools that an episode answers, as an MCP client sees them."""
        from rea_sim.serve.catalog import catalog

        return catalog(self)

    @property
    def evidence_id(self) -> str:
        return self.model.evidence_id

    @property
    def capture(self) -> Capture:
        return self._inspected()[0]

    @property
    def study(self) -> "Study":
        """How the model was learned: the verdicts, and the gate's log."""
        return self._inspected()[1]

    def _inspected(self) -> tuple[Capture, "Study"]:
        if self._sources is None:
            raise ReaSimError("a pickled environment leaves its capture and study behind; load the capture again")
        return self._sources

    # What the adapters need

    @cached_property
    def replay_reason(self) -> str | None:
        """Why every call is answered from recordings, or None when the state is served."""
        if self._choices[0]:
            return "replay-only"
        return "state-unavailable" if self.base.size > STATE_LIMIT else None

    @cached_property
    def offered(self) -> dict[str, Tool]:
        """The tools of the catalog, by name."""
        return {
            name: tool
            for name, tool in self._kept.items()
            if self.replay_reason or not tool.writes or name in self.model.plans
        }

    @cached_property
    def deciders(self) -> dict[str, Decider]:
        """The decider of each tool that is offered."""
        if self.replay_reason:
            return dict.fromkeys(self.offered, replaying(self.model, self.replay_reason))
        return {name: decider(self.model, self.base, tool) for name, tool in self.offered.items()}

    @cached_property
    def router(self) -> Router:
        # It knows the tools left out too, or `/users/me` would fall through to `/users/{id}`.
        return Router(self.model.tools.values())

    def signature(self, name: str) -> Signature:
        if (found := self._signatures.get(name)) is None:
            if name not in self.offered:
                raise self.refusal_of(name)
            tool = self.offered[name]
            found = self._signatures[name] = Signature(tool, [self.model.records[n] for n in tool.ordinals])
        return found

    def refusal_of(self, name: str) -> Refused:
        """Why a tool is not offered."""
        from difflib import get_close_matches

        if name in self._kept:
            return Refused(f"{name} is not served: {self.withheld.get(name, 'no plan')}", "not_served")
        close = get_close_matches(name[:64], self.offered, n=3)
        advice = f"did you mean {' or '.join(close)}?" if close else "list the tools to see what there is"
        return Refused(f"there is no tool {show(name)}; {advice}", "unknown_tool")

    def keeps(self, tool: Tool) -> bool:
        """Whether `include` and `exclude` leave a tool in."""
        return tool.name in self._kept

    def __reduce__(self) -> tuple[Any, ...]:
        from rea_sim.serve.pickling import reduced

        return reduced(self, (self.model, self.base.loaded, self.withheld, *self._choices))

    def __repr__(self) -> str:
        return f"<Environment of {self.model.origin}: {len(self.offered)} tools, {len(self.base.entities)} entities>"


def _several(values: Sequence[str]) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(values)


def _trimmed(tools: Iterable[Tool], include: Sequence[str], exclude: Sequence[str]) -> dict[str, Tool]:
    named = {tool.name: tool for tool in tools}

    def matching(pattern: str) -> set[str]:
        found = {
            name
            for name, tool in named.items()
            if any(
                fnmatchcase(text, pattern) for text in (name, tool.path_template, f"{tool.method} {tool.path_template}")
            )
        }
        if not found:
            raise ReaSimError(f"no tool matches {show(pattern)}; give a glob on a name, `/path` or `METHOD /path`")
        return found

    wanted = set().union(*map(matching, include)) if include else set(named)
    wanted.difference_update(*map(matching, exclude))
    if named and not wanted:
        raise ReaSimError("every tool is left out; include more or exclude less")
    return {name: tool for name, tool in named.items() if name in wanted}
