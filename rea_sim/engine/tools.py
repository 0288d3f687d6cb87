"""The behaviour of each tool of a model."""

from attrs import frozen

from rea_sim.engine.behaviour import Behaviour, Outcome
from rea_sim.engine.draft import Draft, changed_fields
from rea_sim.engine.handling.answering import Handled
from rea_sim.engine.plans import Planned
from rea_sim.engine.reading import absence, missing_parent, reader
from rea_sim.engine.refusals import Guarded
from rea_sim.errors import Refused
from rea_sim.model.addresses import NotHeld
from rea_sim.model.generators import Draws
from rea_sim.model.guards import Screen
from rea_sim.model.model import Model
from rea_sim.model.tools import Answer, Call, Tool
from rea_sim.projections.store import Store


def behaviour_of(model: Model, tool: Tool) -> Behaviour:
    own: Behaviour
    if tool.name in model.views:
        own = _Reading(model, tool.name)
    else:
        own = Planned(model, plan) if (plan := model.plans.get(tool.name)) else _Withheld(model)
    if model.handlers.of(tool.name):
        own = Handled(model, own)
    return _UnderParent(model, own) if tool.name in model.parents else own


class _Reading:
    def __init__(self, model: Model, tool: str) -> None:
        self._read, self._sets = reader(model, tool), model.touches.get(tool)

    def decide(self, store: Store, call: Call, values: Draws) -> Outcome:
        answer = self._read(store, call)
        if self._sets and answer.state.get("view") == "item":
            entity = store.entity((answer.state["type"], answer.state["collection"], answer.state["id"]))
            if entity and changed_fields(entity.fields, self._sets):
                draft = Draft(store, store.ranks)
                draft.replace(entity, {**entity.fields, **self._sets})
                return Outcome(answer, draft)
        return Outcome(answer)


@frozen
class _Withheld:
    """What a call would do is not known, but that the application would refuse it may be."""

    model: Model

    def decide(self, store: Store, call: Call, values: Draws) -> Outcome:
        if (screen := self.model.screens.get(call.tool.name)) and (answer := self._refusal(screen, store, call)):
            return Outcome(answer)
        raise Refused(f"{call.tool.name} is not served: the capture does not confirm what it does", "not_served")

    def _refusal(self, screen: Screen, store: Store, call: Call) -> Answer | None:
        type = self.model.types[screen.address.route.type]
        try:
            parts = screen.address.parts(store, type, screen.form, call)
        except NotHeld as error:
            return None if screen.address.each else absence(self.model, call, error)
        fired = (guard for part in parts for guard in screen.guards if guard.fires(store, type.template, part))
        return next((Guarded(guard).answer(self.model, call) for guard in fired), None)


@frozen
class _UnderParent:
    model: Model
    own: Behaviour

    def decide(self, store: Store, call: Call, values: Draws) -> Outcome:
        answer = missing_parent(self.model, store, call)
        return Outcome(answer) if answer else self.own.decide(store, call, values)
