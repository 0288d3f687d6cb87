"""A served write: from a call to its answer and its commit, with generated values drawn and the limits kept."""

from typing import Final, TypeAlias

from rea_sim.engine.disclosure import disclosed, laid_out
from rea_sim.engine.documents import write_document
from rea_sim.engine.draft import Draft
from rea_sim.engine.reading import absence, provenance, reader, state_answer
from rea_sim.engine.refusals import Guarded
from rea_sim.engine.replay import recorded_answer
from rea_sim.engine.writing import Writer
from rea_sim.errors import Refused
from rea_sim.events.effects import Commit
from rea_sim.model.addresses import NotHeld, Part
from rea_sim.model.generators import Draws
from rea_sim.model.model import Model
from rea_sim.model.plans import DocumentPlan, Plan, Response
from rea_sim.model.queries.query import Page
from rea_sim.model.rules.base import Scope
from rea_sim.model.tools import Answer, Call
from rea_sim.projections.store import Store, entity_size
from rea_sim.values.json import ABSENT, Object, dumps, inadmissible, is_flat
from rea_sim.values.pointers import Pointer, spell

STATE_LIMIT: Final = 32 << 20
"""The most bytes that a state document may have."""

Decision: TypeAlias = tuple[Answer, Commit | None, int | None]
"""The answer, the commit to fold, and the bytes that it adds to the state, where that was measured."""


class ServedWrite:
    def __init__(self, model: Model, plan: Plan) -> None:
        self._model, self._plan = model, plan
        self._seed, self._clock = f"{model.evidence_id}\n{plan.tool}\n", model.write_clock or 0
        plans = () if isinstance(plan, DocumentPlan) else (plan, *plan.alternatives)
        self._writers = [Writer(model, each) for each in plans]
        self._write = self._entities if plans else self._document

    def decide(self, store: Store, call: Call) -> Decision:
        if call.body is not ABSENT and not is_flat(call.body) and (fault := inadmissible(call.body)):
            where = spell(fault[0]) or "the body"
            raise Refused(f"{where} {fault[1]}, so the state cannot hold it", "invalid_arguments")
        counter = store.counter + 1
        draft, draws = (
            Draft(store, store.ranks),
            Draws(f"{self._seed}{store.base.progress.seed}{counter}", self._clock + counter),
        )
        try:
            answer = disclosed(self._model, laid_out(self._model, call, self._write(draft, call, draws)))
        except (NotHeld, Guarded) as error:
            return self._turned_away(call, error), None, None
        return answer, Commit(self._plan.tool, draft.effects(), counter, draws.marks), _growth(store, draft)

    def _turned_away(self, call: Call, error: NotHeld | Guarded) -> Answer:
        """The application's own refusal. Raises the error if the capture does not show one."""
        if isinstance(error, NotHeld) and self._writers and not self._writers[0].is_bulk:
            return absence(self._model, call, error)
        if isinstance(error, NotHeld) or error.guard.ordinal is None:
            raise error
        state: Object = {"source": "inferred", "guard": error.guard.predicate.name, "why": str(error)}
        return recorded_answer(self._model.records[error.guard.ordinal], state, False)

    def _document(self, draft: Draft, call: Call, draws: Draws) -> Answer:
        plan = self._plan
        assert isinstance(plan, DocumentPlan)
        scope = write_document(draft, plan, call, draws, {})
        return self._respond(
            plan.response, call, scope, {"source": "state", "view": "document-write", "path": plan.path}
        )

    def _entities(self, draft: Draft, call: Call, draws: Draws) -> Answer:
        writer = self._writers[0]
        try:
            parts = writer.address(draft, call)
        except Refused as error:
            writer, parts = self._alternative(draft, call, error)
        if writer.is_bulk:
            return self._several(writer, parts, draft, call, draws)
        before, after, scope = writer.perform(draft, call, parts[0], draws, {})
        entity = after or before
        assert entity is not None
        return self._respond(writer.plan.response, call, scope, provenance(writer.plan.effect, entity))

    def _alternative(self, draft: Draft, call: Call, error: Refused) -> tuple[Writer, list[Part]]:
        """The first of the tool's other plans that explains a call."""
        for writer in self._writers[1:]:
            is_upsert = writer.plan.effect != self._plan.effect
            if is_upsert and not isinstance(error, NotHeld):
                continue  # An upsert creates only what is not held.
            try:
                return writer, writer.address(draft, call)
            except Refused as own:
                error = own if is_upsert else error
        raise error

    def _several(self, writer: Writer, parts: list[Part], draft: Draft, call: Call, draws: Draws) -> Answer:
        written, effect = [writer.perform(draft, call, part, draws, {}) for part in parts], writer.plan.effect
        entities = [entity for before, after, _ in written if (entity := after or before)]
        state: Object = provenance(effect, entities[0]) if entities else {"source": "state", "view": effect}
        state["ids"] = [entity.id for entity in entities]
        scope = written[0][2] if written else Scope({}, draft, draws=draws)
        scope.page = Page.of(entities)
        return self._respond(writer.plan.response, call, scope, state)

    def _respond(self, response: Response, call: Call, scope: Scope, state: Object) -> Answer:
        model = self._model
        if response.read:
            body = reader(model, response.read)(scope.state, Call(model.tools[response.read], call.values)).body
            answer = state_answer(model, response.ordinal, body, state, False)
        elif response.rule:
            answer = state_answer(model, response.ordinal, response.rule.result(scope), state, False)
        else:
            answer = recorded_answer(model.records[response.ordinal], state, False)
            answer.headers = ()
        if response.location and (location := response.location.value(scope)) is not ABSENT:
            answer.headers = (("location", location),)
        return answer


def _growth(store: Store, draft: Draft) -> int:
    """The bytes that the state gains. Raises Refused unless what data/get would then write loads back."""
    growth = 0
    for key, entity in draft.changes.items():
        if (before := store.entity(key)) is not None:
            growth -= entity_size(before)
        if entity is not None:
            growth += entity_size(entity)
            if not is_flat(entity.fields) and (fault := inadmissible(entity.fields)):
                raise _cannot_hold(*fault)
    for path in draft.documents:
        growth += len(dumps(value := draft.documents[path])) - len(dumps(store.document(path)))
        if fault := inadmissible(value):
            raise _cannot_hold(*fault)
    if store.size + growth > STATE_LIMIT and growth > 0:
        raise Refused("this write would take the state past 32 MiB; delete something, or reset", "resource_constraint")
    return growth


def _cannot_hold(pointer: Pointer, why: str) -> Refused:
    return Refused(f"the resulting {spell(pointer)} {why}, so the state cannot hold it")
