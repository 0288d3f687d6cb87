"""The behaviour of a write tool that has a plan."""

from collections.abc import Sequence

from attrs import evolve

from rea_sim.engine.behaviour import Addressed, Outcome
from rea_sim.engine.demotions import check_outcome, own_places
from rea_sim.engine.documents import write_document
from rea_sim.engine.draft import Draft
from rea_sim.engine.reading import absence, provenance, reader, state_answer
from rea_sim.engine.refusals import Guarded
from rea_sim.engine.replay import recorded_answer
from rea_sim.engine.writing import Writer
from rea_sim.errors import Refused
from rea_sim.model.addresses import ByKey, NotHeld, Part
from rea_sim.model.claims import AnswerClaim
from rea_sim.model.generators import Draws
from rea_sim.model.model import Model
from rea_sim.model.plans import DocumentPlan, Plan
from rea_sim.model.queries.query import Page
from rea_sim.model.rules.base import Scope
from rea_sim.model.shares import joined, shares
from rea_sim.model.tools import Answer, Call
from rea_sim.projections.store import Store
from rea_sim.values.json import ABSENT, Json, Object, inadmissible, is_flat
from rea_sim.values.pointers import spell


class Planned:
    def __init__(self, model: Model, plan: Plan) -> None:
        self._model, self._plan = model, plan
        plans = () if isinstance(plan, DocumentPlan) else (plan, *plan.alternatives)
        self._writers = [Writer(model, each) for each in plans]
        keyed = ((writer.plan.address, writer) for writer in self._writers)
        sharing = [(address, writer) for address, writer in keyed if isinstance(address, ByKey) and address.condition]
        self._sharing = sorted(sharing, key=lambda pair: pair[0].creates)
        self._demoted = [claim for each in plans or (plan,) for claim in each.demoted]

    def decide(self, store: Store, call: Call, values: Draws) -> Outcome:
        if call.body is not ABSENT and not is_flat(call.body) and (fault := inadmissible(call.body)):
            where = spell(fault[0]) or "the body"
            raise Refused(f"{where} {fault[1]}, so the state cannot hold it", "invalid_arguments")
        draft, plan = Draft(store, store.ranks), self._plan
        try:
            if isinstance(plan, DocumentPlan):
                outcome = self._document(plan, draft, call, values)
            else:
                outcome = self._entities(draft, call, values)
        except (NotHeld, Guarded) as error:
            outcome = Outcome(self._turned_away(call, error))
        check_outcome(self._demoted, call, outcome.answer)
        return outcome

    def _turned_away(self, call: Call, error: NotHeld | Guarded) -> Answer:
        """The application's own refusal. Raises the error if the capture does not show one."""
        if isinstance(error, NotHeld) and self._writers and self._names_one(call):
            return absence(self._model, call, error)
        if isinstance(error, NotHeld):
            raise error
        return error.answer(self._model, call)

    def _names_one(self, call: Call) -> bool:
        """A call that names several entities may go on past one that is missing."""
        writer, absent = self._writers[0], self._model.absences.get(call.tool.name)
        each = writer.plan.address.each if isinstance(writer.plan.address, ByKey) else None
        if each is None or absent not in call.tool.ordinals:
            return not writer.is_bulk
        return len(each.indexes(each.as_array(call))) == 1

    def _document(self, plan: DocumentPlan, draft: Draft, call: Call, values: Draws) -> Outcome:
        scope = write_document(draft, plan, call, values)
        answer = self._respond(
            plan, call, scope, {"source": "state", "view": "document-write", "path": plan.path}, values.seen_answer
        )
        return Outcome(answer, draft, (Addressed(None, scope.members, plan),), plan)

    def _entities(self, draft: Draft, call: Call, values: Draws) -> Outcome:
        if self._sharing:
            return self._shared(draft, call, values)
        return self._written(*self._chosen(draft, call), draft, call, values, values.seen_answer)

    def _shared(self, draft: Draft, call: Call, values: Draws) -> Outcome:
        """Each plan writes its own elements, and their answers make one."""
        addresses, writers = zip(*self._sharing, strict=True)
        found = shares(draft, self._model.types[writers[0].plan.type], addresses, call)
        order = sorted(indexes for share in found for indexes in share.elements)
        outcomes, results = (
            [],
            dict(zip(order, values.seen_answer, strict=False)) if type(values.seen_answer) is list else {},
        )
        for owner, own, elements in found:
            seen = [results.get(indexes, ABSENT) for indexes in elements] if results else values.seen_answer
            outcomes.append(self._written(writers[owner], writers[owner].address(draft, own), draft, own, values, seen))
        answer, ids = outcomes[0].answer, [id for outcome in outcomes for id in outcome.answer.state["ids"]]
        if len(found) > 1:
            if any(outcome.answer.status != answer.status for outcome in outcomes):
                raise Refused("the capture does not show the status of a call with these kinds of element together")
            body = joined([outcome.answer.body for outcome in outcomes], [share.elements for share in found])
            answer = evolve(answer, body=body, state={**answer.state, "ids": ids})
        return Outcome(
            answer, draft, tuple(each for outcome in outcomes for each in outcome.addressed), outcomes[0].plan
        )

    def _written(
        self, writer: Writer, parts: Sequence[Part], draft: Draft, call: Call, values: Draws, seen: Json
    ) -> Outcome:
        plan = writer.plan
        written = [writer.perform(draft, call, part, values) for part in parts]
        entities = [entity for before, after, _ in written if (entity := after or before)]
        state: Object = provenance(plan.effect, entities[0]) if entities else {"source": "state", "view": plan.effect}
        scope = written[0][2] if written else Scope({}, draft, draws=values)
        if writer.is_bulk:
            state["ids"], scope.page = [entity.id for entity in entities], Page.of(entities)
        addressed = (Addressed(entity.key, part.members, plan) for entity, part in zip(entities, parts, strict=True))
        return Outcome(self._respond(plan, call, scope, state, seen), draft, tuple(addressed), plan)

    def _chosen(self, draft: Draft, call: Call) -> tuple[Writer, Sequence[Part]]:
        """The first of the tool's plans that explains a call. An upsert creates only what is not held."""
        error: Refused | None = None
        for writer in self._writers:
            is_upsert = error is not None and writer.plan.effect == "create"
            if is_upsert and writer.plan.address.route.key_from is not None and not isinstance(error, NotHeld):
                continue
            try:
                return writer, writer.address(draft, call)
            except Refused as own:
                error = own if error is None or (is_upsert and isinstance(error, NotHeld)) else error
        assert error is not None
        raise error

    def _respond(self, plan: Plan, call: Call, scope: Scope, state: Object, seen: Json) -> Answer:
        model, response = self._model, plan.response
        if response.read:
            body = reader(model, response.read)(scope.state, Call(model.tools[response.read], call.values)).body
            answer = state_answer(model, response.ordinal, body, state, False)
        elif response.rule:
            answer = state_answer(model, response.ordinal, response.rule.result(scope, seen), state, False)
        else:
            answer = evolve(recorded_answer(model.records[response.ordinal], state, False), headers=())
        answer.body = own_places(plan.demoted, AnswerClaim, answer.body, scope.draws, seen)
        if response.location and (location := response.location.value(scope)) is not ABSENT:
            answer.headers = (("location", location),)
        return answer
