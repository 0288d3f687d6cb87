"""How a write answers: a recorded body, with a rule wherever it shows the entity or follows the call."""

from collections.abc import Sequence

from attrs import evolve

from rea_sim.learn.observe.affinity import is_neutral
from rea_sim.learn.rules.search import Search
from rea_sim.learn.rules.templates import templates
from rea_sim.learn.writes.answer_places import other_places
from rea_sim.learn.writes.answer_shapes import entity_place
from rea_sim.learn.writes.answers import Answered, answered_calls
from rea_sim.learn.writes.evidence import Evidence, Unplannable
from rea_sim.model.addresses import is_bulk
from rea_sim.model.operations import Intent, Operation
from rea_sim.model.plans import Response
from rea_sim.model.queries.syntax import arguments
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import Patched
from rea_sim.model.rules.sources import Before, Field
from rea_sim.model.shapes import Shown
from rea_sim.values import paths, tokens
from rea_sim.values.json import Json, as_text, equal, is_key
from rea_sim.values.pointers import leaves, replace_at


def learn_response(evidence: Evidence) -> Response:
    calls = answered_calls(evidence)
    ordinal, answer = calls[0].record.ordinal, calls[0].record.response
    location = _location(evidence, calls[0])
    if answer.kind == "missing" or (answer.kind == "json" and not answer.exact):
        raise Unplannable("body-unusable", "the capture does not hold the call's answer whole and exact", ordinal)
    if answer.kind != "json":
        _refuse_if_about_the_ids(evidence, calls[0], answer.text)
        return Response("empty" if answer.kind == "none" else "recorded", ordinal, location=location)
    if read := _as_read(evidence, calls):
        return Response("read", ordinal, read=read)
    kind, rule = _json_answer(evidence, [call for call in calls if call.record.response.usable], answer.value)
    return Response(kind, ordinal, rule, location=location)


def _json_answer(evidence: Evidence, calls: Sequence[Answered], recorded: Json) -> tuple[str, Rule | None]:
    """The response's kind, and the rule that makes its body."""
    entity = entity_place(evidence, calls)
    places = entity | other_places(evidence, calls, list(entity))
    kept = recorded
    for pointer in places:
        kept = replace_at(kept, pointer, None)
    _refuse_if_about_the_ids(evidence, calls[0], kept)
    if not places:
        return "recorded", None
    rule = places.get(()) or Patched(kept, tuple(places.items()))
    if entity:
        return "entity", rule
    shows_id = any(_reads_id(evidence, part) for part in places.values())
    return "identity" if shows_id else "recorded", rule


def _reads_id(evidence: Evidence, rule: Rule) -> bool:
    return Field((evidence.id_field,)) in rule.walk()


def _location(evidence: Evidence, call: Answered) -> Rule | None:
    """The Location header, as a template around the entity's id."""
    if not (recorded := call.record.headers.get("location")):
        return None
    atoms = Search([evidence.id_field]).atoms(evolve(call.sample.scope, members={}, before={}))
    sources = [(as_text(value), rule) for rule, value in atoms if is_key(value)]
    id_first = sorted(sources, key=lambda source: not isinstance(source[1], Field))
    return next((rule for rule in templates(recorded, id_first) if _reads_id(evidence, rule)), None)


def _as_read(evidence: Evidence, calls: Sequence[Answered]) -> str | None:
    """The list at the write's own path, when every call answered as that list next did."""
    for outlet in evidence.survey.extraction.graph.types[evidence.type]:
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


def _refuse_if_about_the_ids(evidence: Evidence, call: Answered, kept: Json) -> None:
    """A bulk answer that would repeat the recorded call's ids, or their number, cannot be served for others."""
    if not is_bulk(evidence.address):
        return
    ids = [part.key[2] for part in call.parts]
    # A number that stayed the same while the calls' sizes differed is no count.
    sizes = {len(evidence.survey.by_record[found.record.ordinal]) for found in evidence.observations}
    for _, value in leaves(kept):
        if any(_names(value, id) for id in ids) or (len(sizes) == 1 and _states(value, len(ids))):
            detail = "the answer names or counts the recorded ids, in a way that no rule rebuilds"
            raise Unplannable("body-unusable", detail, call.record.ordinal)


def _names(value: Json, id: str) -> bool:
    return as_text(value) == id or (type(value) is str and tokens.holds_token(id, value))


def _states(value: Json, count: int) -> bool:
    if type(value) is str:
        return tokens.holds_token(str(count), value)
    return type(value) is int and value == count


def fields_initial_entities_lack(evidence: Evidence, response: Response, written: set[str]) -> set[str]:
    """The fields of the answer that the fullest initial entity lacks. Empty when one has them all."""
    rules = response.rule.walk() if response.rule else ()
    shape = next((rule.shape for rule in rules if isinstance(rule, Shown)), None)
    if shape is None:
        return set()
    made_up = {name for name, rule in shape.spelled if not _reads_the_entity(rule)}
    needed = set(shape.required - written - made_up)
    initial = (entity for entity in evidence.survey.extraction.entities if entity.type == evidence.type)
    return min((needed - entity.fields.keys() for entity in initial), key=len, default=needed)


def _reads_the_entity(rule: Rule) -> bool:
    return any(isinstance(part, Field | Before) for part in rule.walk())
