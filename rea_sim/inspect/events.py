"""The events of the log, in words and as JSON."""

from collections.abc import Iterable

from rea_sim.events.codec import encode_effect
from rea_sim.events.effects import Commit, DocumentWritten, Effect, EntityDeleted
from rea_sim.events.findings import (
    CheckFailed,
    CheckPassed,
    CheckSkipped,
    ClaimDemoted,
    Difference,
    OutcomeTaken,
    ScopeTainted,
    Write,
    WriteModelled,
    WriteUnmodelled,
    WriteWitnessed,
)
from rea_sim.events.handlers import HandlerChecked, HandlerWrote, ToolSupplied
from rea_sim.events.learned import PlanBuilt, PlanDoubted, PlanRejected
from rea_sim.events.log import Event
from rea_sim.inspect.blocks import Text, Tone
from rea_sim.inspect.deltas import Mark
from rea_sim.inspect.names import counted, field_name, fields_of, listed, plain
from rea_sim.model.state import path_of
from rea_sim.values.json import ABSENT, Object
from rea_sim.values.pointers import spell

_HANDLER_CHECKS: dict[bool, tuple[str, Tone]] = {False: ("confirms", "good"), True: ("contradicts", "bad")}


def writes_named(writes: Iterable[Write]) -> str:
    return listed((f"{write.tool} (record {write.ordinal})" for write in writes), 5)


def phrase(event: Event) -> Text:
    match event:
        case PlanBuilt():
            return Text(f"plan built: {_variant(event)} is {_article(event.plan.effect)}")
        case PlanRejected():
            return Text(f"plan rejected: {_variant(event)} is {event.reason}: {plain(event.detail)}", "bad")
        case PlanDoubted():
            return Text(f"plan doubted: {_variant(event)} is {event.reason}: {plain(event.detail)}", "warn")
        case Commit():
            return Text(f"committed: {counted(len(event.effects), 'effect')} of {event.tool}")
        case WriteModelled():
            done = (f"{touch.kind}s {touch.subject.path}" for touch in event.touches)
            return Text(f"write modelled: it {listed(done, 4) or 'changes nothing'}")
        case OutcomeTaken():
            return Text(f"outcome taken as recorded, since {plain(event.why)}", "warn")
        case WriteUnmodelled():
            return Text(f"write not modelled, since {plain(event.why)}", "warn")
        case ScopeTainted():
            return Text(f"tainted: {Mark(event.subject)}", "warn")
        case CheckPassed():
            return Text("check passed" + _blame(event), "good")
        case CheckFailed():
            return Text("check failed" + (_blame(event) or "; it is held against no write"), "bad")
        case CheckSkipped():
            return Text(f"check skipped, since {plain(event.why)}", "faint")
        case WriteWitnessed():
            return Text(f"its answer confirms {writes_named(event.confirms)}", "good")
        case ClaimDemoted():
            return Text(
                f"claim demoted by record {event.check.ordinal}: {_variant(event)}, {plain(str(event.claim))}", "warn"
            )
        case HandlerChecked():
            word, tone = _HANDLER_CHECKS[event.contradicts]
            return Text(f"{word} the handler {event.handler.name}", tone)
        case HandlerWrote():
            return Text(f"the handler {event.handler.name} changes {counted(len(event.written), 'entity', 'entities')}")
        case ToolSupplied():
            return Text(f"a handler is the whole of {event.tool}")
        case DocumentWritten():
            return Text(f"resynchronised: {event.path} takes the recorded value")
    taken = "is dropped, as recorded" if isinstance(event, EntityDeleted) else "is brought in line with the record"
    return Text(f"resynchronised: {path_of(event.key)} {taken}")


def _article(effect: str) -> str:
    return {"update": "an update", "document": "a document write"}.get(effect, f"a {effect}")


def _variant(event: PlanBuilt | PlanRejected | PlanDoubted | ClaimDemoted) -> str:
    return f"{event.tool} [{plain(event.variant)}]" if event.variant else event.tool


def _blame(check: CheckPassed | CheckFailed) -> str:
    parts = [("it confirms", writes_named(check.confirms))]
    if isinstance(check, CheckFailed):
        parts[:0] = [
            ("it contradicts", writes_named(check.contradicts)),
            ("it shows a side effect of", writes_named(check.side_effect_of)),
        ]
    return "".join(f"; {verb} {names}" for verb, names in parts if names)


def event_document(event: Event) -> Object:
    return {"event": type(event).__name__, "text": phrase(event).text, **_members(event)}


def _members(event: Event) -> Object:
    match event:
        case PlanBuilt():
            return {"tool": event.tool, "variant": event.variant, "effect": event.plan.effect}
        case PlanRejected() | PlanDoubted():
            found = {"reason": event.reason, "detail": plain(event.detail), "record_ordinal": event.ordinal}
            return {"tool": event.tool, "variant": event.variant, **found}
        case Commit():
            return {"tool": event.tool, "effects": [_effect(effect) for effect in event.effects]}
        case WriteModelled():
            return {"touches": [{"kind": touch.kind, "path": touch.subject.path} for touch in event.touches]}
        case OutcomeTaken() | WriteUnmodelled() | CheckSkipped():
            return {"why": plain(event.why)}
        case ScopeTainted():
            return {"scope": Mark(event.subject).scope, "path": event.subject.path}
        case CheckPassed():
            return {"path": event.subject.path, "confirms": _writes(event.confirms)}
        case CheckFailed():
            return {
                "path": event.subject.path,
                "differences": [_difference(difference) for difference in event.differences],
                "contradicts": _writes(event.contradicts),
                "side_effect_of": _writes(event.side_effect_of),
                "confirms": _writes(event.confirms),
            }
        case WriteWitnessed():
            return {"confirms": _writes(event.confirms)}
        case ClaimDemoted():
            found = {"claim": plain(str(event.claim)), "record_ordinal": event.check.ordinal}
            return {"tool": event.tool, "variant": event.variant, **found}
        case HandlerChecked():
            differences = [_difference(each) for each in event.differences]
            return {"handler": event.handler.name, "differences": differences, "failure": event.failure or None}
        case HandlerWrote():
            return {"handler": event.handler.name, "paths": [subject.path for subject in event.written]}
        case ToolSupplied():
            return {"tool": event.tool}
    return _effect(event)


def _effect(effect: Effect) -> Object:
    written = encode_effect(effect)
    for name in written.keys() & {"fields", "changes"}:
        written[name] = fields_of(written[name])
    if "unknown" in written:
        written["unknown"] = {"/".join(map(field_name, at.split("/"))): why for at, why in written["unknown"].items()}
    return written | ({"removed": [*map(field_name, written["removed"])]} if "removed" in written else {})


def _writes(writes: Iterable[Write]) -> list[Object]:
    return [{"tool": write.tool, "record_ordinal": write.ordinal} for write in writes]


def _difference(difference: Difference) -> Object:
    """A side that has nothing at the pointer is left out."""
    sides = {"expected": difference.expected, "recorded": difference.recorded}
    return {"pointer": spell(difference.pointer), **{name: side for name, side in sides.items() if side is not ABSENT}}
