"""A procedure's decider: one of its recorded variants answers, and the caller gets the fields that it selected."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from attrs import evolve

from rea_sim.dialects.flattening import paired
from rea_sim.dialects.procedures import arguments_of
from rea_sim.engine.committing import Decision
from rea_sim.engine.completion import completed
from rea_sim.engine.disclosure import disclosed
from rea_sim.errors import Refused
from rea_sim.model.model import Model
from rea_sim.model.procedures import Procedure, Variant, Verb
from rea_sim.model.selections import Projection, as_shown, places
from rea_sim.model.tools import Answer, Call, Tool
from rea_sim.projections.store import Store
from rea_sim.values import words
from rea_sim.values.json import ABSENT, equal

_Decider = Callable[[Store, Call], Decision]


def variant_tools(model: Model, tool: Tool) -> dict[Variant, Tool]:
    """The tool that was learned for each variant of a tool's procedure."""
    alike = (other for other in model.tools.values() if (other.method, other.endpoint) == (tool.method, tool.endpoint))
    tools = {other.template: other for other in alike}
    return {variant: tools[variant.path] for variant in procedure_of(model, tool).variants if variant.path in tools}


def procedure_of(model: Model, tool: Tool) -> Procedure:
    return model.endpoints[tool.endpoint].procedures[Verb(tool.method), tool.procedure]


def is_later_variant(model: Model, tool: Tool) -> bool:
    """A procedure is offered as one tool, that of its first variant."""
    return bool(tool.procedure) and procedure_of(model, tool).variants[0].path != tool.template


class Resolver:
    def __init__(self, model: Model, tool: Tool, decider: Callable[[Tool], _Decider], replaying: bool) -> None:
        self._model, self._name, self._replaying = model, tool.procedure, replaying
        self._procedure = procedure_of(model, tool)
        self._applies = model.endpoints[tool.endpoint].applies
        self._variants = {variant: (own, decider(own)) for variant, own in variant_tools(model, tool).items()}

    def decide(self, store: Store, call: Call) -> Decision:
        """The first answer that is certain; failing that, a doubtful one or the first refusal."""
        call = evolve(call, body=arguments_of(self._procedure, {} if call.body is ABSENT else call.body))
        doubtful: list[Decision] = []
        refusals: list[Refused] = []
        for variant in self._ranked(call):
            try:
                decision = self._selected(store, call, variant)
            except Refused as refusal:
                refusals.append(refusal)
                continue
            if not decision[0].doubt and not self._misses(variant, decision[0]):
                return decision
            doubtful.append(decision)
        if doubtful and doubtful[0][0].doubt:
            return doubtful[0]
        raise refusals[0] if refusals else Refused(f"the capture shows no call of {self._name} like this one")

    def _ranked(self, call: Call) -> list[Variant]:
        """Those that show most of what is selected come first; with no selection, those that show most."""
        given = call.body if type(call.body) is dict else {}
        fitting = [v for v in self._variants if all(equal(given.get(n, ABSENT), x) for n, x in v.fixed.items())]
        fitting = [variant for variant in fitting if variant.fixed] or fitting
        if call.selection is None:
            return sorted(fitting, key=lambda variant: -len(variant.places))
        wanted = set(places(call.selection))
        return sorted(fitting, key=lambda variant: (len(wanted - variant.places), len(variant.places - wanted)))

    @staticmethod
    def _misses(variant: Variant, answer: Answer) -> bool:
        """That one type does not hold an entity says nothing of the others."""
        return bool(variant.type_name) and answer.state.get("view") == "missing" and not answer.exact_match

    def _selected(self, store: Store, call: Call, variant: Variant) -> Decision:
        tool, decide = self._variants[variant]
        decision = decide(store, evolve(call, tool=tool))
        answer, commit = decision[:2]
        if answer.state["source"] == "recording" and not self._replaying and self._is_outdated(store, answer, variant):
            answer.state["stale"] = True
        if answer.status < 400 and answer.kind == "json" and not answer.doubt:

            @cache
            def states() -> list[Store]:
                if commit is None:
                    return [] if self._replaying else [store]
                written = store.fork()
                written.commit(commit)
                return [written, store]

            names = self._procedure.type_names | ({(): variant.type_name} if variant.type_name else {})
            completion = partial(completed, self._model, states)
            projection = Projection(self._applies, completion, names, self._procedure.home)
            selection = as_shown(variant.selection) if call.selection is None else call.selection
            answer.body = paired(projection.of(answer.body, selection, (self._name,)), self._procedure.pairs)
        if not answer.doubt:
            disclosed(self._model, answer)
        return decision

    def _is_outdated(self, store: Store, answer: Answer, variant: Variant) -> bool:
        """No path says what a procedure reads, so its recording is in doubt after any write that is named alike."""
        model, ordinal = self._model, answer.record_ordinal
        writes = [model.tools[name].procedure for name in store.tools if name in model.tools]
        if ordinal is not None and ordinal not in model.initial_reads:
            writes += _written_before(model, ordinal)
        shown = {place[-2].partition("(")[0] for place in variant.places if len(place) > 1}
        return not words.nouns(writes).isdisjoint(words.nouns([self._name, *shown]))


def _written_before(model: Model, ordinal: int) -> Iterator[str]:
    writing = {(tool.method, tool.template) for tool in model.tools.values() if tool.writes}
    for record in model.records.values():
        if record.ordinal == ordinal:
            return
        if record.succeeded and (record.method, record.path) in writing:
            yield record.procedure
