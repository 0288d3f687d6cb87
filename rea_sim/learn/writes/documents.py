"""Plans for writes to a document."""

from typing import NamedTuple

from rea_sim.events.recorded import Record
from rea_sim.learn.survey import Survey
from rea_sim.learn.writes.evidence import MOST_CALLS, Unplannable
from rea_sim.learn.writes.guarding import recorded_refusals
from rea_sim.learn.writes.search import Sample, clock_for, predicts
from rea_sim.learn.writes.targets import Target
from rea_sim.model.bodies import BodyForm, Member
from rea_sim.model.generators import Draws
from rea_sim.model.guards import AsRefused, Guard
from rea_sim.model.plans import Assignment, DocumentPlan, Response
from rea_sim.model.rules.base import Scope
from rea_sim.model.rules.composite import Patched
from rea_sim.model.rules.sources import Element
from rea_sim.model.views import query_key
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Json, Object, equal, kind, show
from rea_sim.values.pointers import Pointer, at, walk


class Written(NamedTuple):
    record: Record
    members: Object
    before: Object
    after: Object | None
    """As the next read showed it."""


def document_after(survey: Survey, target: Target, record: Record) -> Json:
    """The document as it was next read, before any other write."""
    assert target.document is not None
    manifest, epoch = survey.manifest, survey.manifest.writes_before(record) + 1
    for later in (manifest.records[step] for step in range(manifest.step[record.ordinal] + 1, len(manifest.records))):
        if manifest.writes_before(later) > epoch:
            break
        call = manifest.calls[later.ordinal]
        if (
            call.tool.name == target.document.tool
            and target.document.answers(call)
            and later.response.usable
            and later.succeeded
        ):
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
        guards=tuple(
            Guard(AsRefused(members), record.ordinal)
            for record in recorded_refusals(survey, target.tool.name)
            if type(members := at(record.request.value, envelope)) is dict
            and all(not equal(members, w.members) for w in written)
        ),
        exemplar=calls[0].ordinal,
    )


def _envelope(document: Object, body: Object, after: Json) -> Pointer:
    """A sole member that wraps some of the members of the document's own, which kept the rest."""
    name = next(iter(body), "")
    wraps = len(body) == 1 and type(body[name]) is dict and type(document.get(name)) is dict
    return (
        (name,)
        if wraps and after is not ABSENT and not equal(at(after, (name,)), body[name]) and len(document) < 3
        else ()
    )


def _holding_most(document: Object, body: Object) -> Pointer:
    objects: list[tuple[Pointer, Object]] = [
        ((), document),
        *(((n,), v) for n, v in document.items() if type(v) is dict),
    ]
    return max(objects, key=lambda found: len(found[1].keys() & body.keys()))[0]


def _follow(survey: Survey, target: Target, calls: list[Record], envelope: Pointer, pointer: Pointer) -> list[Written]:
    assert target.document is not None
    reads = survey.manifest.successes(survey.manifest.tools[target.document.tool])
    written = []
    for call in calls:
        members = at(call.request.value, envelope)
        earlier = [read for read in reads if survey.manifest.precedes(read, call) and read.response.usable]
        before = at(earlier[-1].response.value, pointer) if earlier else {}
        if type(members) is not dict or type(before) is not dict or query_key(call.query) != query_key(calls[0].query):
            continue
        for name, value in members.items():
            if "null" not in (kinds := (kind(before.get(name, value)), kind(value))) and kinds[0] != kinds[1]:
                detail = f"{name!r} was sent as {show(value)}, and the document holds a {kinds[0]} there"
                raise Unplannable("unexplained-change", detail, call.ordinal)
        after = at(document_after(survey, target, call), pointer)
        written.append(Written(call, members, before, after if type(after) is dict else None))
    return written


def _replacement(target: Target, written: list[Written], initial: Object) -> tuple[bool, Object]:
    """Whether the write replaces the object, and if so what stands in for a member that it leaves out."""
    left_out = [(w, n) for w in written for n in w.before if n not in w.members and w.after is not None]
    if target.tool.method != "PUT" or len(written) < 2 or not left_out:
        return target.tool.method == "PUT", {}
    kept = {name: (found.after or {}).get(name, ABSENT) for found, name in left_out}
    if all(equal(kept[name], found.before[name]) or clock_for([_sample(found, name)]) for found, name in left_out):
        return False, {}
    resets = all(equal(value, initial.get(name, ABSENT)) for name, value in kept.items())
    return True, dict(initial) if resets else {name: value for name, value in kept.items() if value is not ABSENT}


def _sample(found: Written, name: str) -> Sample:
    scope = Scope({}, before=found.before, draws=Draws("", found.record.start or 0), field=name)
    return Sample(scope, (found.after or {}).get(name, ABSENT))


def _stamps(written: list[Written]) -> tuple[Assignment, ...]:
    shown = [found for found in written if found.after is not None]
    stamps = []
    for name in shown[0].after or () if len(shown) > 1 else ():
        samples = [_sample(found, name) for found in shown if name not in found.members]
        moved = any(not equal(sample.target, sample.scope.before.get(name)) for sample in samples)
        if moved and (clock := clock_for(samples)) and all(predicts(clock, sample) for sample in samples):
            stamps.append(Assignment(name, "clock", clock, ordinals=tuple(found.record.ordinal for found in shown)))
    return tuple(stamps)


def _form(
    target: Target, written: list[Written], held: Object, envelope: Pointer, open: bool, defaults: Object
) -> BodyForm:
    members: dict[str, Member] = {}
    varied = len({frozenset(found.members) for found in written}) > 1
    for name in dict.fromkeys(name for found in written for name in found.members):
        senders = [found for found in written if name in found.members]
        required = (
            target.tool.method == "PUT"
            and len(senders) == len(written)
            and name not in defaults
            and not (open or varied)
        )
        kinds = frozenset(kind(found.members[name]) for found in senders)
        members[name] = Member(name, kinds, required, ordinals=tuple(found.record.ordinal for found in senders))
    for name, value in held.items() if varied or open else ():
        if value is not None and all(
            w.after is None or equal(w.after.get(name), w.before.get(name)) or name in w.members for w in written
        ):
            members.setdefault(name, Member(name, frozenset({kind(value)})))
    return BodyForm(members, envelope, needs_one=True, open=open, query=query_key(written[0].record.query))


def _response(record: Record, first: Written, document: Object, pointer: Pointer) -> Response:
    """The document, or its written object, wherever the recorded answer showed it."""
    if record.response.kind != "json":
        return Response("empty" if record.response.kind == "none" else "recorded", record.ordinal)
    for source in dict.fromkeys([(), pointer]):
        names = at(document, source).keys() if source != pointer or first.after is None else first.after.keys()
        for place, found in walk(record.response.value):
            if (
                len(place) < 2
                and type(found) is dict
                and (found.keys() == names or (source == pointer and found.keys() == names | first.members.keys()))
            ):
                shown = Element(source)
                return Response(
                    "entity", record.ordinal, Patched(record.response.value, ((place, shown),)) if place else shown
                )
    return Response("recorded", record.ordinal)
