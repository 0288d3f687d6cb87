"""The evidence id: one hash of all that the model is learned from."""

import hashlib

from rea_sim.events.recorded import Record, Recorded
from rea_sim.events.timeline import Timeline
from rea_sim.model.operations import Body
from rea_sim.model.options import Options
from rea_sim.values.json import Json, dumps


def evidence_id(timeline: Timeline, origin: str, options: Options) -> str:
    """The options `origin`, `keep` and `ignore` count only through what they did to the records.

    Journals and generated ids depend on it, so what it covers is fixed: a new member of a record is not added.
    """
    volatile = {template: sorted(set(fields)) for template, fields in options.volatile.items()}
    digest = hashlib.sha256(dumps([origin, options.templates, options.identity, volatile, options.names], sort=True))
    for event in timeline:
        digest.update(dumps(_facts(event)))
    return "ev_" + digest.hexdigest()


def _facts(event: Recorded) -> list[Json]:
    when = [event.ordinal, event.start, event.end]
    if not isinstance(event, Record):
        return [*when, event.reason]
    request = [event.method, event.path, event.query, _content(event.request)]
    return [*when, *request, event.status, sorted(event.headers.items()), _content(event.response), event.cached]


def _content(body: Body) -> list[Json]:
    # The order of a body's members counts, since answers keep it.
    return [body.kind, body.media_type, body.prefix, body.text, body.value]
