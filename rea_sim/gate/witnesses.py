"""Witnesses: answers that no view checks, and that show a written entity all the same."""

from collections.abc import Iterator

from rea_sim.events.findings import WriteWitnessed
from rea_sim.events.subjects import EntityAt
from rea_sim.gate.checks import Run
from rea_sim.model.operations import Operation
from rea_sim.projections.ledger import Pending
from rea_sim.values.json import Json, Object, as_text, dumps, equal, is_key
from rea_sim.values.pointers import walk

_LATEST_WRITES = 12
_SHORTEST_TEXT = 3


def witnessed(run: Run, record: Operation) -> Iterator[WriteWitnessed]:
    """The unconfirmed writes whose entity an answer holds, under its id and with a text that the write sent."""
    if not record.succeeded or not record.response.usable or record.cached:
        return
    wanted = [(pending, texts) for pending in _unconfirmed(run, record) if (texts := _texts(pending))]
    if not wanted:
        return
    answer, asked = dumps(record.response.value), dumps([record.request.value, record.query, record.path])
    confirms = []
    for pending, texts in wanted:
        spelled = {name: dumps(text)[1:-1] for name, text in texts.items()}
        news = {name: texts[name] for name, text in spelled.items() if text in answer and text not in asked}
        if news and any(_is_copy(value, pending, news) for _, value in walk(record.response.value)):
            confirms.append(pending.write)
    if confirms:
        yield WriteWitnessed(record.ordinal, tuple(dict.fromkeys(confirms)))


def _unconfirmed(run: Run, record: Operation) -> Iterator[Pending]:
    ledger, manifest = run.world.ledger, run.survey.manifest
    for subject, _ in zip(reversed(ledger.by_subject), range(_LATEST_WRITES), strict=False):
        for pending in ledger.by_subject[subject] if isinstance(subject, EntityAt) else ():
            touch, write = pending.touch, pending.write
            is_news = (
                touch.primary
                and touch.learned_from != record.ordinal
                and not run.world.verdicts.confirmations(*write.plan)
            )
            if is_news and manifest.precedes(manifest.record(write.ordinal), record):
                yield pending


def _texts(pending: Pending) -> Object:
    touch = pending.touch
    values = ((name, touch.entity.get(name)) for name in sorted(touch.sent & touch.telling & pending.fields))
    return {name: value for name, value in values if type(value) is str and len(value) >= _SHORTEST_TEXT}


def _is_copy(value: Json, pending: Pending, texts: Object) -> bool:
    subject = pending.touch.subject
    if type(value) is not dict or not isinstance(subject, EntityAt) or not (shared := texts.keys() & value.keys()):
        return False
    has_id = any(is_key(member) and as_text(member) == subject.id for member in value.values())
    return has_id and all(equal(value[name], texts[name]) for name in shared)
