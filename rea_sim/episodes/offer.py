"""An offer: the tools of a model that are answered, and what answers each."""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from rea_sim.engine.committing import STATE_LIMIT, Decision
from rea_sim.engine.headers import HeaderKeeper
from rea_sim.engine.procedures import Resolver, is_later_variant, procedure_of, variant_tools
from rea_sim.engine.router import Router
from rea_sim.engine.serving import Decider, decider, replaying
from rea_sim.episodes.arguments import Signature
from rea_sim.errors import ReaSimError, Refused
from rea_sim.events.effects import StateLoaded
from rea_sim.model.model import Model
from rea_sim.model.operations import Operation
from rea_sim.model.procedures import Procedure
from rea_sim.model.tools import Answer, Call, Tool
from rea_sim.projections.base import Base
from rea_sim.projections.store import Store
from rea_sim.values.json import show


class Offer:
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
        self._choices = replay_only, several(include), several(exclude)
        self._kept = _trimmed(model.tools.values(), *self._choices[1:])
        self._signatures: dict[str, Signature] = {}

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
            if (tool.ordinals if self.replay_reason else self.model.serves(tool))
            and not is_later_variant(self.model, tool)
        }

    @cached_property
    def deciders(self) -> dict[str, Decider]:
        """The decider of each tool that is kept. A withheld one gives only the application's own refusals."""
        tools = (tool for tool in self._kept.values() if not is_later_variant(self.model, tool))
        return {tool.name: (self._resolver if tool.name in self.offered else self._screen)(tool) for tool in tools}

    def _resolver(self, tool: Tool) -> Decider:
        if tool.procedure:
            return Resolver(self.model, tool, self._decider, bool(self.replay_reason)).decide
        return self._decider(tool)

    def _screen(self, tool: Tool) -> Decider:
        decide = self._resolver(tool)

        def screened(store: Store, call: Call) -> Decision:
            try:
                return decide(store, call)
            except Refused:
                raise self.refusal_of(tool.name) from None

        return screened

    def _decider(self, tool: Tool) -> Decider:
        return replaying(self.model, self.replay_reason) if self.replay_reason else decider(self.model, self.base, tool)

    @cached_property
    def procedures(self) -> dict[Procedure, Tool]:
        """The tool of each procedure, offered or not."""
        tools = (tool for tool in self.model.tools.values() if not is_later_variant(self.model, tool))
        return {procedure_of(self.model, tool): tool for tool in tools if tool.procedure}

    @cached_property
    def router(self) -> Router:
        # It knows the tools left out too, or `/users/me` would fall through to `/users/{id}`.
        return Router(self.model.tools.values())

    @cached_property
    def tunnels(self) -> bool:
        """Whether the application lets a POST name another method."""
        return any(record.tunnelled for record in self.model.records.values())

    @cached_property
    def headers(self) -> HeaderKeeper:
        return HeaderKeeper(self.model, self._read)

    def _read(self, store: Store, path: str) -> tuple[str, Answer] | None:
        if (found := self.router.match("GET", path)) is None or found[0].writes:
            return None
        try:
            answer = (self.deciders.get(found[0].name) or self._decider(found[0]))(store, Call(*found))[0]
        except Refused:
            return None
        return (found[0].name, answer) if answer.status < 300 and not answer.doubt else None

    def signature(self, name: str) -> Signature:
        if (found := self._signatures.get(name)) is None:
            if name not in self.offered:
                raise self.refusal_of(name)
            tool = self.offered[name]
            found = self._signatures[name] = Signature(
                tool, self.records(tool), self.model.noise.parameters.get(name, ())
            )
        return found

    def records(self, tool: Tool) -> list[Operation]:
        """A tool's recordings; a procedure's are those of all its variants."""
        tools = variant_tools(self.model, tool).values() if tool.procedure else [tool]
        return [self.model.records[ordinal] for each in tools for ordinal in each.ordinals]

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


def several(values: Sequence[str]) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(values)


def matching(tools: Iterable[Tool], pattern: str) -> set[str]:
    """The names of the tools that a glob matches."""
    found = {
        tool.name
        for tool in tools
        for text in (tool.name, tool.path_template, f"{tool.method} {tool.path_template}")
        if fnmatchcase(text, pattern)
    }
    if not found:
        raise ReaSimError(f"no tool matches {show(pattern)}; give a glob on a name, `/path` or `METHOD /path`")
    return found


def _trimmed(tools: Iterable[Tool], include: Sequence[str], exclude: Sequence[str]) -> dict[str, Tool]:
    named = {tool.name: tool for tool in tools}
    wanted = set().union(*(matching(named.values(), glob) for glob in include)) if include else set(named)
    wanted.difference_update(*(matching(named.values(), glob) for glob in exclude))
    if named and not wanted:
        raise ReaSimError("every tool is left out; include more or exclude less")
    return {name: tool for name, tool in named.items() if name in wanted}
