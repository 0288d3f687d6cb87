"""Plans for writes to a document. The object that is written is fitted as an entity without an id is."""

from collections.abc import Iterator, Set
from itertools import islice
from typing import NamedTuple

from attrs import evolve

from rea_sim.learn.observe.history import History
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.observe.targets import Target
from rea_sim.learn.rules.goals import Place, Subject
from rea_sim.learn.rules.samples import Sample, clock_for
from rea_sim.learn.structure.places import answer_places
from rea_sim.learn.writes.answers import body_rule
from rea_sim.learn.writes.evidence import MOST_CALLS, Unplannable
from rea_sim.learn.writes.fields import Fields, fitted
from rea_sim.learn.writes.forms import Reads, inside
from rea_sim.model.bodies import BodyForm, Member
from rea_sim.model.generators import Draws
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.plans import Assignment, DocumentPlan, Response
from rea_sim.model.rules.base import Scope
from rea_sim.model.rules.sources import Before, Constant, Element, Sent
from rea_sim.model.rules.transforms import Transform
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
    follows_read: bool
    """No other call wrote the document since `before` was read."""

    def sample(self, name: str, value: Json) -> Sample:
        draws, fields = Draws("", self.record.start or 0), self.after or {**self.before, **self.members}
        state = History(()).before(0)
        scope = Scope(fields, state, self.members, self.before, draws=draws, field=name, query=self.record.query)
        return Sample(scope, value, self.record.ordinal, self.record.end or 0)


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
    pointer = envelope if envelope and envelope[0] in document else holding_most(document, at(body, envelope))
    written = _follow(survey, target, calls[:MOST_CALLS], envelope, pointer)
    replaces, defaults = _replacement(target, written, at(document, pointer))
    subject = Subject(len(written) > 1, varied=len({frozenset(write.members) for write in written}) > 1)
    minted = {place[-1] for place in view.per_response if place[:-1] == pointer}
    fields = _fields(subject, written, replaces, minted)
    form = _form(target, written, at(document, pointer), fields, open or subject.varied, defaults)
    form, assignments = _retyping(evolve(form, envelope=envelope, open=open), fields, at(document, pointer))
    return DocumentPlan(
        tool=target.tool.name,
        path=view.path,
        values=view.values,
        pointer=pointer,
        form=form,
        response=_response(subject, written, document, pointer, bool(view.per_response)),
        replaces=replaces,
        defaults=defaults,
        assignments=assignments,
        exemplar=calls[0].ordinal,
    )


def _envelope(document: Object, body: Object, after: Json) -> Pointer:
    """A sole member that wraps some of the document's members, or of those of its own of that name."""
    if len(body) == 1 and type(inner := body[min(body)]) is dict and min(body) not in document:
        return () if inner.keys().isdisjoint(document) else (min(body),)
    if len(body) != 1 or len(document) > _MOST_WRAPPER_MEMBERS or after is ABSENT:
        return ()
    (name,) = body
    wraps = type(body[name]) is dict and type(document.get(name)) is dict
    return (name,) if wraps and not equal(at(after, (name,)), body[name]) else ()


def holding_most(document: Object, body: Object) -> Pointer:
    """The document, or the object in it, that has the most of a body's members."""
    objects = {pointer: found for pointer, found in answer_places(document) if 0 not in pointer}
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
        after = at(document_after(survey, target, call), pointer)
        since = survey.manifest.writes[survey.manifest.writes_before(earlier[-1]) if earlier else 0 :]
        follows_read = next(other for other in (*since, call) if other.path == call.path) is call
        written.append(Written(call, members, before, after if type(after) is dict else None, follows_read))
    if not written:
        raise Unplannable("body-unusable", "its request body is not a JSON object")
    return written


def _replacement(target: Target, written: list[Written], initial: Object) -> tuple[bool, Object]:
    """Whether the write replaces the object, and if so what stands in for a member that it leaves out."""
    if target.tool.intent is not Intent.REPLACE:
        return False, {}
    shown = [write for write in written if write.after is not None]
    left_out = [(write, name) for write in shown for name in write.before if name not in write.members]
    if len(written) < 2 or not left_out:
        return True, {}
    became = {name: (write.after or {}).get(name, ABSENT) for write, name in left_out}
    if all(equal(became[name], write.before[name]) or _is_stamp(write, name) for write, name in left_out):
        return False, {}
    if all(equal(value, initial.get(name, ABSENT)) for name, value in became.items()):
        return True, dict(initial)
    return True, {name: value for name, value in became.items() if value is not ABSENT}


def _is_stamp(write: Written, name: str) -> bool:
    return clock_for([write.sample(name, at(write.after, (name,)))]) is not None


def _fields(subject: Subject, written: list[Written], replaces: bool, minted: Set[str | int]) -> Fields:
    """One call is taken to store what it sends. It is read back, so the gate sees if it did anything else."""
    shown = [write for write in written if write.after is not None]
    samples: dict[str, list[Sample]] = {}
    for name in dict.fromkeys(name for write in shown for name in write.after or () if name not in minted):
        # What a replacing write leaves in a member that it does not send is a default, unless it is a stamp.
        telling = [w for w in shown if name in w.members or (w.follows_read and (not replaces or _is_stamp(w, name)))]
        if any(name in write.members or _changed_unsent(write, name) for write in telling):
            samples[name] = [write.sample(name, at(write.after, (name,))) for write in telling]
    fields = fitted(subject, Place.CHANGED, samples) if len(shown) > 1 else Fields({}, {})
    for write in written:
        _refuse_changes_of_kind(write, fields)
    return fields


def _refuse_changes_of_kind(write: Written, fields: Fields) -> None:
    for name, value in write.members.items():
        held, sent, own = kind(write.before.get(name, value)), kind(value), fields.assignments.get(name)
        if held != sent and "null" not in (held, sent) and (not own or own.label == "echo"):
            detail = f"{name!r} was sent as {show(value)}, and the document holds a {held} there"
            raise Unplannable("unexplained-change", detail, write.record.ordinal)


def _retyping(form: BodyForm, fields: Fields, held: Object) -> tuple[BodyForm, tuple[Assignment, ...]]:
    """The assignments, but for echoes, which a document needs none for. One that holds only strings makes strings."""
    kept = {name: Assignment(name, "kept", Before((name,))) for name, role in fields.roles.items() if role == "ignored"}
    own = kept | {name: each for name, each in fields.assignments.items() if each.label != "echo" or each.otherwise}
    as_text = {name: Transform("string", Sent((name,))) for name in form.members if type(held.get(name)) is str}
    if len(as_text) < len(form.members) or not any(own[name].rule == as_text[name] for name in own.keys() & as_text):
        return form, tuple(own.values())
    members = {name: evolve(member, kinds=frozenset({"string", "number"})) for name, member in form.members.items()}
    retyped = {name: Assignment(name, "transform", rule, name) for name, rule in as_text.items()}
    return evolve(form, members=members), tuple((retyped | own).values())


def _ordinals(written: list[Written]) -> tuple[int, ...]:
    return tuple(write.record.ordinal for write in written)


def _form(
    target: Target, written: list[Written], held: Object, fields: Fields, takes_subsets: bool, defaults: Object
) -> BodyForm:
    """A write that takes any few of its members also takes those that the document holds and no call sent."""
    sends_whole = target.tool.intent is Intent.REPLACE and not takes_subsets
    members, read = dict[str, Member](), Reads(list(fields.assignments.values()))
    for name in dict.fromkeys(name for write in written for name in write.members):
        senders = [write for write in written if name in write.members]
        sent, role = [sender.members[name] for sender in senders], fields.roles.get(name, "stored")
        members[name] = Member(
            name,
            kinds=frozenset(map(kind, sent)),
            required=sends_whole and len(senders) == len(written) and name not in defaults,
            choices=tuple(sent) if role in ("fixed", "derived") else (),
            role=role,
            inside=inside(name, sent, read.members.get(name, ())),
            ordinals=_ordinals(senders),
        )
    for name, value in held.items() if takes_subsets else ():
        if value is not None and not any(_changed_unsent(write, name) for write in written):
            members.setdefault(name, Member(name, frozenset({kind(value)})))
    return BodyForm(members, needs_one=True, query=query_key(written[0].record.query))


def _changed_unsent(write: Written, name: str) -> bool:
    if write.after is None or name in write.members:
        return False
    return not equal(write.after.get(name), write.before.get(name))


def _response(subject: Subject, written: list[Written], document: Object, pointer: Pointer, minted: bool) -> Response:
    first = written[0].record
    if first.response.kind != "json":
        return Response("empty" if first.response.kind == "none" else "recorded", first.ordinal)
    shown = dict(islice(_places_shown(written[0], document, pointer, minted), 1))
    samples = [write.sample("", write.record.response.value) for write in written if write.record.response.usable]
    rule = body_rule(evolve(subject, shown=shown), samples) if samples else Constant(None)
    if isinstance(rule, Constant):
        return Response("recorded", first.ordinal)
    return Response("entity" if shown else "recorded", first.ordinal, rule)


def _places_shown(
    first: Written, document: Object, pointer: Pointer, minted: bool
) -> Iterator[tuple[Pointer, Element]]:
    """Where an answer has the member names of the whole document, or else of the written object.

    A document that has values `minted` for each answer is never shown again as it was.
    """
    written_names = (at(document, pointer) if first.after is None else first.after).keys()
    sources: dict[Pointer, list[Set[str]]] = {} if minted else {(): [document.keys()]}
    sources[pointer] = [written_names, written_names | first.members.keys()]
    for source, name_sets in sources.items():
        for place, shown in walk(first.record.response.value):
            if type(shown) is dict and shown.keys() in name_sets:
                yield place, Element(source)
