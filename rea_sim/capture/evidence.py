"""The evidence id: one hash of all that the model is learned from."""

import hashlib
import re
from typing import Final

from rea_sim.events.recorded import Record, Recorded
from rea_sim.events.timeline import Timeline
from rea_sim.model.operations import Body
from rea_sim.model.options import Options
from rea_sim.values.json import Json, dumps

_MAY_HAVE_EXPONENT: Final = re.compile(rb"e\+?[0-9]{2,3}[,\]}]")
_STRING_OR_EXPONENT: Final = re.compile(rb'("(?:[^"\\]++|\\.)*+")|e\+?(?=[0-9])', re.DOTALL)


def evidence_id(timeline: Timeline, origin: str, options: Options, plus: bytes = b"+") -> str:
    """The options `origin`, `keep` and `ignore` count only through what they did to the records.

    Journals and generated ids depend on it, so what it covers is fixed: a new member of a record is not added.
    `plus` is how a positive exponent is marked, on which versions of orjson differ.
    """
    volatile = {template: sorted(set(fields)) for template, fields in options.volatile.items()}
    digest = hashlib.sha256(dumps([origin, options.templates, options.identity, volatile, options.names], sort=True))
    for event in timeline:
        digest.update(_with_exponents(dumps(_facts(event)), plus))
    return "ev_" + digest.hexdigest()


def _with_exponents(written: bytes, plus: bytes) -> bytes:
    if not _MAY_HAVE_EXPONENT.search(written):
        return written
    return _STRING_OR_EXPONENT.sub(lambda found: found[1] or b"e" + plus, written)


def _facts(event: Recorded) -> list[Json]:
    when = [event.ordinal, event.start, event.end]
    if not isinstance(event, Record):
        return [*when, event.reason]
    request = [event.method, event.path, event.query, _content(event.request)]
    return [*when, *request, event.status, sorted(event.headers.items()), _content(event.response), event.cached]


def _content(body: Body) -> list[Json]:
    # The order of a body's members counts, since answers keep it.
    return [body.kind, body.media_type, body.prefix, body.text, body.value]
