"""Witnesses: answers that no view checks, and that show a written entity all the same."""

from collections.abc import Iterator

from rea_sim.events.findings import Write, WriteWitnessed
from rea_sim.events.subjects import EntityAt
from rea_sim.gate.checks import Run
from rea_sim.learn.observe.differences import sent_marks
from rea_sim.model.operations import Operation
from rea_sim.projections.ledger import Pending
from rea_sim.values.json import Json, Object, as_text, dumps, equal, is_key
from rea_sim.values.pointers import walk

_LATEST_WRITES = 12
_SHORTEST_TEXT = 3
_GONE = (404, 410)


def witnessed(run: Run, record: Operation) -> Iterator[WriteWitnessed]:
    if confirms := tuple(dict.fromkeys((*_shown(run, record), *_missed(run, record)))):
        yield WriteWitnessed(record.ordinal, confirms)


def _missed(run: Run, record: Operation) -> Iterator[Write]:
    """The unconfirmed deletes whose entity another write names at the same path, and does not find."""
    manifest = run.survey.manifest
    call = manifest.calls[record.ordinal]
    for pending in _unconfirmed(run, record) if call.tool.writes and record.status in _GONE else ():
        subject, path = pending.touch.subject, manifest.record(pending.write.ordinal).path
        if pending.touch.kind == "delete" and isinstance(subject, EntityAt) and path == record.path:
            yield from [pending.write] if subject.id.casefold() in sent_marks(call) else []


def _shown(run: Run, record: Operation) -> Iterator[Write]:
    """The unconfirmed writes whose entity an answer holds, under its id and with a text that the write sent."""
    if not record.succeeded or not record.response.usable or record.cached:
        return
    wanted = [(pending, texts) for pending in _unconfirmed(run, record) if (texts := _texts(pending))]
    if not wanted:
        return
    answer, asked = dumps(record.response.value), dumps([record.request.value, record.query, record.path])
    for pending, texts in wanted:
        spelled = {name: dumps(text)[1:-1] for name, text in texts.items()}
        news = {name: texts[name] for name, text in spelled.items() if text in answer and text not in asked}
        if news and any(_is_copy(value, pending, news) for _, value in walk(record.response.value)):
            yield pending.write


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
