"""The served decider: a call and a store in; an answer out, with the commit that the caller is to fold."""

from typing import Final, TypeAlias

from rea_sim.engine import writing
from rea_sim.engine.draft import Draft, changed_fields
from rea_sim.engine.reading import absence, missing_parent, provenance, read, state_answer
from rea_sim.engine.replay import recorded_answer, replay
from rea_sim.engine.staleness import is_stale
from rea_sim.errors import Refused
from rea_sim.events.effects import Commit, EntityUpdated, mark_name
from rea_sim.model.addresses import NotHeld, is_bulk
from rea_sim.model.generators import Draws
from rea_sim.model.model import Model
from rea_sim.model.plans import DocumentPlan, EntityPlan, Plan, Response
from rea_sim.model.queries.query import Page
from rea_sim.model.rules.base import Scope
from rea_sim.model.state import Entity
from rea_sim.model.tools import Answer, Call
from rea_sim.projections.base import Base
from rea_sim.projections.store import Store, entity_size
from rea_sim.values.json import ABSENT, Object, dumps, inadmissible
from rea_sim.values.pointers import spell

STATE_LIMIT: Final = 32 << 20
"""The most bytes that a state document may have."""


Decision: TypeAlias = tuple[Answer, Commit | None, int | None]
"""The answer, the commit to fold, and the size that the state then has, where that was measured."""


def decide(model: Model, store: Store, call: Call) -> tuple[Answer, Commit | None]:
    """The answer and the commit alone, for a store whose base the recordings are taken to show."""
    return decision(model, store.base, store, call)[:2]


def decision(model: Model, initial: Base, store: Store, call: Call) -> Decision:
    """`initial` is the state that the recordings show. Raises Refused. Changes nothing."""
    name = call.tool.name
    if name in model.parents and (answer := missing_parent(model, store, call)):
        return answer, None, None
    if not call.tool.writes:
        return _read(model, initial, store, call)
    if (plan := model.plans.get(name)) is None:
        raise Refused(f"{name} is not served: the capture does not confirm what it does", "not_served")
    try:
        return _write(model, store, plan, call)
    except NotHeld as error:
        if isinstance(plan, EntityPlan) and not is_bulk(plan.address):
            return absence(model, call, error), None, None
        raise
    except writing.Guarded as error:
        if (guard := error.guard).ordinal is None:
            raise
        state: Object = {"source": "inferred", "guard": guard.predicate.name, "why": str(error)}
        return recorded_answer(model.records[guard.ordinal], state, False), None, None


def _read(model: Model, initial: Base, store: Store, call: Call) -> Decision:
    answer, name = read(model, store, call), call.tool.name
    if name in model.spoilers and not store.tools.isdisjoint(model.spoilers[name]):
        answer = answer if answer.state["source"] == "recording" else replay(model, call, "unmodelled-change")
    if answer.state["source"] == "recording" and is_stale(model, initial, store, call, answer.record_ordinal):
        answer.state["stale"] = True
    if name in model.touches and answer.state.get("view") == "item":
        key = answer.state["type"], answer.state["collection"], answer.state["id"]
        if (entity := store.entity(key)) and (changes := changed_fields(entity.fields, model.touches[name])):
            return answer, Commit(name, (EntityUpdated(key, changes),), store.counter + 1), None
    return answer, None, None


def _write(model: Model, store: Store, plan: Plan, call: Call) -> Decision:
    if call.body is not ABSENT and (fault := inadmissible(call.body)):
        raise Refused(f"{spell(fault[0]) or 'the body'} {fault[1]}, so the state cannot hold it", "invalid_arguments")
    counter = store.counter + 1
    draws = Draws(f"{model.evidence_id}\n{call.tool.name}\n{counter}", (model.write_clock or 0) + counter)
    draft = Draft(store, store.ranks)
    if isinstance(plan, DocumentPlan):
        scope = writing.write_document(draft, plan, call, draws, {})
        state = {"source": "state", "view": "document-write", "path": plan.path}
        answer = _respond(model, plan.response, call, scope, state)
    else:
        answer = _write_entities(model, draft, plan, call, draws)
    size = _size_with(store, draft)
    marks = {mark_name(*sequence): value for sequence, value in draws.marks.items()}
    return answer, Commit(call.tool.name, draft.effects(), counter, marks), size


def _write_entities(model: Model, draft: Draft, plan: EntityPlan, call: Call, draws: Draws) -> Answer:
    plan, parts = writing.choose(model, draft, plan, call)
    written = [writing.perform(model, draft, plan, call, part, draws, {}) for part in parts]
    entities = [entity for each in written if (entity := each.after or each.before)]
    state: Object = provenance(plan.effect, entities[0]) if entities else {"source": "state", "view": plan.effect}
    scope = written[0].scope if written else Scope({}, draft, draws=draws)
    if is_bulk(plan.address):
        state["ids"] = [entity.id for entity in entities]
        scope.page = Page.of(entities)
    return _respond(model, plan.response, call, scope, state)


def _respond(model: Model, response: Response, call: Call, scope: Scope, state: Object) -> Answer:
    if response.read:
        body = read(model, scope.state, Call(model.tools[response.read], call.values)).body
        answer = state_answer(model, response.ordinal, body, state, False)
    elif response.rule:
        answer = state_answer(model, response.ordinal, response.body(scope), state, False)
    else:
        answer = recorded_answer(model.records[response.ordinal], state, False)
    location = response.location.value(scope) if response.location else ABSENT
    answer.headers = () if location is ABSENT else (("location", location),)
    return answer


def _size_with(store: Store, draft: Draft) -> int:
    """Raises Refused unless what data/get would then write loads back."""
    growth = 0
    for key, entity in draft.changes.items():
        growth += entity_size(entity) - entity_size(store.entity(key))
        if entity and (fault := inadmissible(entity.fields)):
            raise Refused(f"the resulting {spell(fault[0])} {fault[1]}, so the state cannot hold it")
    for path, value in draft.documents.items():
        growth += len(dumps(value)) - len(dumps(store.document(path)))
        if fault := inadmissible(value):
            raise Refused(f"the resulting {spell(fault[0])} {fault[1]}, so the state cannot hold it")
    if (size := store.size + growth) > STATE_LIMIT and growth > 0:
        raise Refused("this write would take the state past 32 MiB; delete something, or reset", "resource_constraint")
    return size


def ordered_entities(model: Model, store: Store) -> list[Entity]:
    """Every entity in state order, but for each type's own, which stand as its lists show them."""
    entities, written = store.everything(), set(store.touched())
    for type in model.types.values():
        if type.order.keys:
            places: dict[str, list[int]] = {}
            for index, entity in enumerate(entities):
                if entity.type == type.template and entity.key[:2] in written:
                    places.setdefault(entity.collection, []).append(index)
            for indexes in places.values():
                for index, entity in zip(
                    indexes, sorted((entities[i] for i in indexes), key=type.order.key), strict=True
                ):
                    entities[index] = entity
    return entities
