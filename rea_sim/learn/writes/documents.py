"""Plans for writes to a document."""

from collections.abc import Iterator, Set
from typing import NamedTuple

from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.observe.targets import Target
from rea_sim.learn.rules.samples import Sample, clock_for, predicts
from rea_sim.learn.writes.evidence import MOST_CALLS, Unplannable
from rea_sim.learn.writes.refusals import recorded_refusals
from rea_sim.model.bodies import BodyForm, Member
from rea_sim.model.generators import Draws
from rea_sim.model.guards import AsRefused, Guard
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.plans import Assignment, DocumentPlan, Response
from rea_sim.model.rules.base import Scope
from rea_sim.model.rules.composite import Patched
from rea_sim.model.rules.sources import Element
from rea_sim.model.views import query_key
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Json, Object, equal, kind, show
from rea_sim.values.pointers import Pointer, at, walk

_MOST_WRAPPER_MEMBERS = 2
"""A document with more members than this is more than a wrapper around one of them."""


class Written(NamedTuple):
    """One call, and the object in the document that it wrote."""

    record: Operation
    members: Object
    before: Object
    after: Object | None
    """As the next read showed it."""


def document_after(survey: Survey, target: Target, record: Operation) -> Json:
    """The document as it was next read, before any other write."""
    assert target.document is not None
    manifest, epoch = survey.manifest, survey.manifest.writes_before(record) + 1
    for step in range(manifest.step[record.ordinal] + 1, len(manifest.records)):
        later = manifest.records[step]
        if manifest.writes_before(later) > epoch:
            break
        call = manifest.calls[later.ordinal]
        reads_it = call.tool.name == target.document.tool and target.document.answers(call)
        if reads_it and later.response.usable and later.succeeded:
            return later.response.value
    return ABSENT


def document_plan(survey: Survey, target: Target, open: bool) -> DocumentPlan:
    view, manifest = target.document, survey.manifest
    assert view is not None
    calls = [call for call in target.calls if paths.same_values(manifest.calls[call.ordinal].values, view.values)]
    if not calls:
        raise Unplannable("unconfirmed", f"no call wrote the document at {view.path}")
    document, body = manifest.record(view.ordinal).response.value, calls[0].request.value
    if type(document) is not dict:
        raise Unplannable("no-state-target", "the document is not an object")
    envelope = _envelope(document, body, document_after(survey, target, calls[0]))
    pointer = envelope or _holding_most(document, body)
    written = _follow(survey, target, calls[:MOST_CALLS], envelope, pointer)
    replaces, defaults = _replacement(target, written, at(document, pointer))
    return DocumentPlan(
        tool=target.tool.name,
        path=view.path,
        values=view.values,
        pointer=pointer,
        form=_form(target, written, at(document, pointer), envelope, open, defaults),
        response=_response(calls[0], written[0], document, pointer),
        replaces=replaces,
        defaults=defaults,
        assignments=_stamps(written),
        guards=tuple(_as_refused(survey, target, written, envelope)),
        exemplar=calls[0].ordinal,
    )


def _as_refused(survey: Survey, target: Target, written: list[Written], envelope: Pointer) -> Iterator[Guard]:
    """A body that was refused, and never accepted, is refused again."""
    for record in recorded_refusals(survey, target.tool.name):
        members = at(record.request.value, envelope)
        if type(members) is dict and not any(equal(members, write.members) for write in written):
            yield Guard(AsRefused(members), record.ordinal)


def _envelope(document: Object, body: Object, after: Json) -> Pointer:
    """A sole member that wraps some of the members of the document's own, which kept the rest."""
    if len(body) != 1 or len(document) > _MOST_WRAPPER_MEMBERS or after is ABSENT:
        return ()
    (name,) = body
    wraps = type(body[name]) is dict and type(document.get(name)) is dict
    return (name,) if wraps and not equal(at(after, (name,)), body[name]) else ()


def _holding_most(document: Object, body: Object) -> Pointer:
    """The document, or the object in it, that has the most of a body's members."""
    objects: dict[Pointer, Object] = {(): document}
    objects.update({(name,): value for name, value in document.items() if type(value) is dict})
    return max(objects, key=lambda pointer: len(objects[pointer].keys() & body.keys()))


def _follow(
    survey: Survey, target: Target, calls: list[Operation], envelope: Pointer, pointer: Pointer
) -> list[Written]:
    assert target.document is not None
    reads = survey.manifest.successes(survey.manifest.tools[target.document.tool])
    written = []
    for call in calls:
        members = at(call.request.value, envelope)
        earlier = [read for read in reads if survey.manifest.precedes(read, call) and read.response.usable]
        before = at(earlier[-1].response.value, pointer) if earlier else {}
        if type(members) is not dict or type(before) is not dict or query_key(call.query) != query_key(calls[0].query):
            continue
        _refuse_changes_of_kind(call, members, before)
        after = at(document_after(survey, target, call), pointer)
        written.append(Written(call, members, before, after if type(after) is dict else None))
    return written


def _refuse_changes_of_kind(call: Operation, members: Object, before: Object) -> None:
    for name, value in members.items():
        held, sent = kind(before.get(name, value)), kind(value)
        if held != sent and "null" not in (held, sent):
            detail = f"{name!r} was sent as {show(value)}, and the document holds a {held} there"
            raise Unplannable("unexplained-change", detail, call.ordinal)


def _replacement(target: Target, written: list[Written], initial: Object) -> tuple[bool, Object]:
    """Whether the write replaces the object, and if so what stands in for a member that it leaves out."""
    if target.tool.intent is not Intent.REPLACE:
        return False, {}
    shown = [write for write in written if write.after is not None]
    left_out = [(write, name) for write in shown for name in write.before if name not in write.members]
    if len(written) < 2 or not left_out:
        return True, {}
    became = {name: (write.after or {}).get(name, ABSENT) for write, name in left_out}
    if all(equal(became[name], write.before[name]) or clock_for([_sample(write, name)]) for write, name in left_out):
        return False, {}
    if all(equal(value, initial.get(name, ABSENT)) for name, value in became.items()):
        return True, dict(initial)
    return True, {name: value for name, value in became.items() if value is not ABSENT}


def _sample(found: Written, name: str) -> Sample:
    scope = Scope({}, before=found.before, draws=Draws("", found.record.start or 0), field=name)
    return Sample(scope, (found.after or {}).get(name, ABSENT))


def _stamps(written: list[Written]) -> tuple[Assignment, ...]:
    """The members that became the time of the call without being sent."""
    shown = [write for write in written if write.after is not None]
    if len(shown) < 2:
        return ()
    stamps = []
    for name in shown[0].after or ():
        samples = [_sample(write, name) for write in shown if name not in write.members]
        moved = any(not equal(sample.target, sample.scope.before.get(name)) for sample in samples)
        if moved and (clock := clock_for(samples)) and all(predicts(clock, sample) for sample in samples):
            stamps.append(Assignment(name, "clock", clock, ordinals=_ordinals(shown)))
    return tuple(stamps)


def _ordinals(written: list[Written]) -> tuple[int, ...]:
    return tuple(write.record.ordinal for write in written)


def _form(
    target: Target, written: list[Written], held: Object, envelope: Pointer, open: bool, defaults: Object
) -> BodyForm:
    """A write that takes any few of its members also takes those that the document holds and no call sent."""
    takes_subsets = open or len({frozenset(write.members) for write in written}) > 1
    sends_whole = target.tool.intent is Intent.REPLACE and not takes_subsets
    members: dict[str, Member] = {}
    for name in dict.fromkeys(name for write in written for name in write.members):
        senders = [write for write in written if name in write.members]
        required = sends_whole and len(senders) == len(written) and name not in defaults
        kinds = frozenset(kind(sender.members[name]) for sender in senders)
        members[name] = Member(name, kinds, required, ordinals=_ordinals(senders))
    if takes_subsets:
        for name, value in held.items():
            if value is not None and not any(_changed_unsent(write, name) for write in written):
                members.setdefault(name, Member(name, frozenset({kind(value)})))
    return BodyForm(members, envelope, needs_one=True, open=open, query=query_key(written[0].record.query))


def _changed_unsent(write: Written, name: str) -> bool:
    if write.after is None or name in write.members:
        return False
    return not equal(write.after.get(name), write.before.get(name))


def _response(record: Operation, first: Written, document: Object, pointer: Pointer) -> Response:
    """The document, or its written object, wherever the recorded answer showed it."""
    if record.response.kind != "json":
        return Response("empty" if record.response.kind == "none" else "recorded", record.ordinal)
    answer = record.response.value
    written_names = (at(document, pointer) if first.after is None else first.after).keys()
    # By the names of its members: the whole document is looked for before the written object.
    sources: dict[Pointer, list[Set[str]]] = {(): [document.keys()]}
    sources[pointer] = [written_names, written_names | first.members.keys()]
    for source, name_sets in sources.items():
        for place, shown in walk(answer):
            if len(place) < 2 and type(shown) is dict and shown.keys() in name_sets:
                rule = Patched(answer, ((place, Element(source)),)) if place else Element(source)
                return Response("entity", record.ordinal, rule)
    return Response("recorded", record.ordinal)
