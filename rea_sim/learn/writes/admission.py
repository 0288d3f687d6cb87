"""What a write must show before a plan is fitted to it. Each check raises `Unplannable` with its reason."""

from rea_sim.dialects.forms import is_form, is_lines
from rea_sim.learn.observe.targets import Target
from rea_sim.learn.structure.documents import BODY_LIMIT
from rea_sim.learn.structure.places import entity_places
from rea_sim.learn.writes.evidence import FIRST_CALLS, Evidence, Unplannable, before_of
from rea_sim.model.addresses import ByKey, is_bulk
from rea_sim.values import words
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import as_text, equal, is_key, kind


def admit_body(target: Target) -> None:
    """The exemplar's body must be one that could enter the state."""
    if not target.calls:
        raise Unplannable("no-call", "no call of it succeeded")
    if not _needs_body(target):
        return
    sent = target.calls[0].request
    if sent.kind == "missing":
        raise Unplannable("body-unusable", f"the capture dropped its request body ({sent.text})")
    if not sent.usable or not _is_sent_as_json(target) or sent.size > BODY_LIMIT:
        raise Unplannable("body-unusable", "its request body is not JSON of at most 256 KiB with exact numbers")
    roots = ("object", "array") if _is_bulk(target) or target.field else ("object",)
    is_read_otherwise = isinstance(target.address, ByKey) and target.address.reading
    if kind(sent.value) not in roots and not is_read_otherwise:
        raise Unplannable("body-unusable", "its request body is not a JSON object")


def admit_evidence(evidence: Evidence) -> None:
    """Some call must show what it did, in terms that a plan can repeat."""
    if evidence.target.effect == "update" and (ordinal := _renames_itself(evidence)) is not None:
        detail = f"it changed {evidence.id_field!r}, which is the entity's identity"
        raise Unplannable("unexplained-change", detail, ordinal)
    if not evidence.observations:
        raise Unplannable("no-observation", _why_unobserved(evidence))
    if not evidence.survey.manifest.timed:
        _refuse_possible_clocks(evidence)


def _is_bulk(target: Target) -> bool:
    return target.address is not None and is_bulk(target.address)


def _needs_body(target: Target) -> bool:
    if target.effect == "delete" and not _is_bulk(target):
        return False
    if target.calls[0].request.kind != "none":
        return True
    if not isinstance(address := target.address, ByKey) or not address.creates:
        return not target.is_action and (target.named_by_path or address is None)
    return len(target.calls) < 2 and not address.copies and address.route.key_from is None


def _is_sent_as_json(target: Target) -> bool:
    media_type = target.calls[0].request.media_type
    if not media_type or "json" in words.words(media_type) or is_form(media_type) or is_lines(media_type):
        return True
    # Browsers label JSON as plain text by default, but one call alone may just be text that parses.
    return media_type.startswith("text/plain") and len(target.calls) > 1


def _why_unobserved(evidence: Evidence) -> str:
    if evidence.target.effect == "create" or evidence.survey.by_target[evidence.target]:
        return "its answer does not show the entity that it wrote, and no later read does before another write to it"
    return "its calls name no entity that an earlier read showed"


def _refuse_possible_clocks(evidence: Evidence) -> None:
    """Without the times of the calls, a new timestamp cannot be told from a constant."""
    exemplar = evidence.observations[0]
    for name, value in (exemplar.after or {}).items():
        is_time = type(value) is str and timestamp(value)
        if is_time and name not in exemplar.members and not equal(before_of(exemplar, name), value):
            raise Unplannable("unknown-clock", f"{name!r} may be the time of the write, and the capture has no times")


def _renames_itself(evidence: Evidence) -> int | None:
    """The call, if any, that answered with its entity under another id."""
    for call in evidence.survey.by_target[evidence.target][:FIRST_CALLS]:
        if not call.before or call.answered or call.target.successors:
            continue
        for _, shown in entity_places(call.record.response.value):
            alike = 2 * len(shown.keys() & call.before.fields.keys()) > len(call.before.fields)
            if alike and is_key(identity := shown.get(evidence.id_field)) and as_text(identity) != call.key[2]:
                return call.record.ordinal
    return None
