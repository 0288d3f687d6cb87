"""How a write answers. The body is one more place to explain, once it is known where it shows the entity."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from attrs import evolve

from rea_sim.learn.observe.affinity import is_neutral
from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.rules.goals import Goal, Place, Subject
from rea_sim.learn.rules.receipts import readable
from rea_sim.learn.rules.samples import Sample
from rea_sim.learn.rules.splits import survivor_for, whole
from rea_sim.learn.rules.table import TABLE
from rea_sim.learn.rules.templates import Source, templates
from rea_sim.learn.writes.evidence import MOST_CALLS, Evidence, Unplannable
from rea_sim.learn.writes.pins import kept_values
from rea_sim.learn.writes.shapes import answer_shape
from rea_sim.learn.writes.subjects import subject_of
from rea_sim.model.addresses import is_bulk
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.plans import Response
from rea_sim.model.queries.query import Page
from rea_sim.model.queries.syntax import arguments
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import Declined, Preferring
from rea_sim.model.rules.sources import Constant, Field, PathValue
from rea_sim.model.shapes import Shown
from rea_sim.model.state import ASIDE, Entity
from rea_sim.values import paths, tokens
from rea_sim.values.json import Json, as_text, equal
from rea_sim.values.pointers import Pointer, generalised


class _Answered(NamedTuple):
    record: Operation
    parts: list[Observation]
    """One for each entity that the call wrote."""
    sample: Sample
    """Its target is the answer's body."""


def body_rule(subject: Subject, samples: Sequence[Sample], pointer: Pointer = ()) -> Rule:
    """The rule for an answer, or for a place in it. Where none is found, the place is unknown."""
    decided = {} if subject.bulk else readable(samples[0].scope.fields)
    goal = Goal(subject, TABLE, Place.ANSWER, pointer, samples, decided=decided, assumes=True)
    survivor = survivor_for(goal)
    assert survivor is not None
    return whole(survivor, goal)


def learn_response(evidence: Evidence) -> Response:
    calls = list(_answered(evidence))
    ordinal, answer = calls[0].record.ordinal, calls[0].record.response
    location = _location(evidence, calls[0])
    if answer.kind == "missing" or (answer.kind == "json" and not answer.exact):
        raise Unplannable("body-unusable", "the capture does not hold the call's answer whole and exact", ordinal)
    if answer.kind != "json":
        _refuse_if_about_the_ids(evidence, calls, [answer.text])
        return Response("empty" if answer.kind == "none" else "recorded", ordinal, location=location)
    if read := _as_read(evidence, calls):
        return Response("read", ordinal, read=read)
    calls = [call for call in calls if call.record.response.usable]
    subject = subject_of(evidence)
    subject = evolve(subject, varied=_sizes_vary(evidence), shown=_shown(evidence, subject, calls))
    rule = body_rule(subject, [call.sample for call in calls])
    _refuse_if_about_the_ids(evidence, calls, list(kept_values(rule)))
    if isinstance(rule, Constant):
        return Response("recorded", ordinal, location=location)
    shows_entity = any(isinstance(part, Shown) for part in rule.walk())
    kind = "entity" if shows_entity else "identity" if _reads_id(evidence, rule) else "recorded"
    return Response(kind, ordinal, rule, location=location)


def _answered(evidence: Evidence) -> Iterator[_Answered]:
    for record in dict.fromkeys(observation.record for observation in evidence.observations):
        parts = [part for part in evidence.survey.by_record[record.ordinal] if part.target is evidence.target]
        sample = evidence.sample(
            next(part for part in parts if part in evidence.observations), "", record.response.value
        )
        sample.scope.page = Page.of([Entity(part.key, evidence.scope(part).fields) for part in parts])
        yield _Answered(record, parts, sample)


def _sizes_vary(evidence: Evidence) -> bool:
    """Whether the tool's calls, whichever way they write, wrote different numbers of entities."""
    calls = evidence.survey.manifest.successes(evidence.target.tool)[:MOST_CALLS]
    return len({len(parts) for call in calls if (parts := evidence.survey.by_record.get(call.ordinal))}) > 1


def _shown(evidence: Evidence, subject: Subject, calls: Sequence[_Answered]) -> Mapping[Pointer, Rule]:
    """The place of the entity, and of the members that reads show beside it and that are stored with it."""
    places: dict[Pointer, Rule] = {
        (name,): Preferring(Field((ASIDE + name,)), Declined(f"the capture never showed {name!r} beside this entity"))
        for name in evidence.survey.extraction.beside[evidence.type]
    }
    if first := calls[0].parts[0].answered:
        deleting = evidence.target.effect == "delete"
        parts = [
            part for call in calls for part in call.parts if part.answered and (deleting or part.after is not None)
        ]
        places[generalised(first[0]) if subject.bulk else first[0]] = Shown(answer_shape(evidence, subject, parts))
    return places


def _reads_id(evidence: Evidence, rule: Rule) -> bool:
    return Field((evidence.id_field,)) in rule.walk()


def _location(evidence: Evidence, call: _Answered) -> Rule | None:
    """The Location header, as a template around the entity's id."""
    scope = call.sample.scope
    sources: list[Source] = [(as_text(scope.fields.get(evidence.id_field)), Field((evidence.id_field,)))]
    sources += [(value, PathValue(index)) for index, value in enumerate(scope.values)]
    rules = templates(call.record.headers.get("location"), sources)
    return next((rule for rule in rules if _reads_id(evidence, rule)), None)


def _as_read(evidence: Evidence, calls: Sequence[_Answered]) -> str | None:
    """The list at the write's own path, when every call answered as that list next did."""
    for outlet in evidence.survey.extraction.schema.types[evidence.type]:
        at_own_path = outlet.tool.intent is Intent.READ and outlet.tool.segments == evidence.target.tool.segments
        if outlet.kind == "item" or not at_own_path:
            continue
        enough_calls = len(calls) > 1 or outlet.kind != "list"
        if enough_calls and all(_is_read_next(evidence, call.record, outlet.records) for call in calls):
            return outlet.tool.name
        break
    return None


def _is_read_next(evidence: Evidence, write: Operation, reads: Sequence[Operation]) -> bool:
    """Whether the next unfiltered read of a write's path answered as the write did."""
    for read in (read for read in reads if all(is_neutral(*pair) for pair in arguments(read.query).items())):
        if evidence.survey.manifest.precedes(write, read) and paths.split(read.path) == paths.split(write.path):
            return equal(read.response.value, write.response.value)
    return False


def _refuse_if_about_the_ids(evidence: Evidence, calls: Sequence[_Answered], kept: Sequence[Json]) -> None:
    """A bulk answer that would repeat the recorded call's ids, or their number, cannot be served for others."""
    # What stayed the same while the calls' sizes differed is no count, and names none of them.
    if not is_bulk(evidence.address) or len({len(call.parts) for call in calls}) > 1:
        return
    ids = [part.key[2] for part in calls[0].parts]
    if any(_states(value, text) for value in kept for text in (*ids, str(len(ids)))):
        detail = "the answer names or counts the recorded ids, in a way that no rule rebuilds"
        raise Unplannable("body-unusable", detail, calls[0].record.ordinal)


def _states(value: Json, text: str) -> bool:
    return tokens.holds_token(text, value) if type(value) is str else as_text(value) == text
