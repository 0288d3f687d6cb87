"""Handlers that answer a call themselves: guards, and whole tools."""

from attrs import frozen

from rea_sim.engine.behaviour import Behaviour, Outcome
from rea_sim.engine.handling.context import Trail
from rea_sim.engine.handling.running import Running
from rea_sim.errors import Refused
from rea_sim.model.generators import Draws
from rea_sim.model.handlers import Handler, Kind
from rea_sim.model.model import Model
from rea_sim.model.tools import Answer, Call
from rea_sim.projections.store import Store
from rea_sim.values.json import ABSENT, Json, inadmissible, show

_MEDIA_TYPES = {"json": "application/json", "text": "text/plain; charset=utf-8", "none": ""}


@frozen
class Handled:
    """A tool that has handlers."""

    model: Model
    learned: Behaviour

    def decide(self, store: Store, call: Call, values: Draws) -> Outcome:
        handlers = self.model.handlers
        outcome = self._outcome(store, call, values)
        if unchecked := [each.name for each in handlers.of(call.tool.name) if each in handlers.unchecked]:
            outcome.answer.state = {**outcome.answer.state, "unchecked_handlers": unchecked}
        return outcome

    def _outcome(self, store: Store, call: Call, values: Draws) -> Outcome:
        handlers = self.model.handlers
        for handler in (*handlers.of(call.tool.name, Kind.GUARD), *handlers.of(call.tool.name, Kind.TOOL)):
            if outcome := answered(handler, self.model, store, call, values)[0]:
                return outcome
            if handler.kind is Kind.TOOL:
                raise Refused(f"the handler `{handler.name}` has no answer to this call")
        return self.learned.decide(store, call, values)


def answered(handler: Handler, model: Model, store: Store, call: Call, values: Draws) -> tuple[Outcome | None, Trail]:
    """No outcome, if the handler leaves the call alone."""
    writes = handler.kind is Kind.TOOL and call.tool.writes
    seen = ABSENT if values.seen_answer is ABSENT else [None, values.seen_answer]
    ran = Running(handler, model, call, store, store.ranks, values, writes).run(lambda context: (context,), seen)
    match ran.result:
        case None:
            return None, ran.trail
        case [int() as status, body] if 200 <= status < 600 and not inadmissible(body):
            answer = _answer(handler, model, call, status, body)
            return Outcome(answer, ran.draft if writes and status < 400 else None), ran.trail
    raise handler.failure(f"gave {show(ran.result)}; give a status and a body, such as `200, {{}}`")


def _answer(handler: Handler, model: Model, call: Call, status: int, body: Json) -> Answer:
    """It takes its media type from a recording with the same status and kind of body, where there is one."""
    kind = "none" if body is None else "text" if type(body) is str else "json"
    records = (model.records[ordinal] for ordinal in call.tool.ordinals)
    like = next((each for each in records if each.status == status and each.response.kind == kind), None)
    media_type, prefix = (like.response.media_type, like.response.prefix) if like else (_MEDIA_TYPES[kind], "")
    state = {"source": "handler", "handler": handler.name}
    return Answer(status, media_type, body, state, None, False, kind, (), prefix)
