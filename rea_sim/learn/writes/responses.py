"""How a write answers: a recorded body, with a rule wherever it shows the entity or follows the call."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from attrs import evolve

from rea_sim.events.recorded import Record
from rea_sim.learn.reads.envelopes import varying
from rea_sim.learn.reads.spellings import respellings
from rea_sim.learn.writes.evidence import Evidence, Unplannable
from rea_sim.learn.writes.forms import operation_words
from rea_sim.learn.writes.observing import Observation
from rea_sim.learn.writes.search import Sample, Search, clock_for, templates
from rea_sim.model.addresses import is_bulk
from rea_sim.model.plans import Response
from rea_sim.model.queries.query import Page
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import Case, Declined, IsSet, Patched, Preferring
from rea_sim.model.rules.pages import Fact
from rea_sim.model.rules.sources import Before, Constant, Field, Operation
from rea_sim.model.rules.transforms import Transform
from rea_sim.model.shapes import EachWritten, Shape, Shown
from rea_sim.model.state import ASIDE, Entity
from rea_sim.values import paths, tokens, words
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import ABSENT, Json, as_text, equal, is_key
from rea_sim.values.pointers import Pointer, at, leaves, replace_at, spell, walk


class Answered(NamedTuple):
    record: Record
    parts: list[Observation]
    sample: Sample


def learn_response(evidence: Evidence) -> Response:
    calls = _calls(evidence)
    record = calls[0].record
    location = _location(evidence, calls[0])
    if record.response.kind == "missing" or (record.response.kind == "json" and not record.response.exact):
        raise Unplannable(
            "body-unusable", "the capture does not hold the call's answer whole and exact", record.ordinal
        )
    if record.response.kind != "json":
        _refuse_if_about_the_ids(evidence, calls[0], record.response.text)
        return Response("empty" if record.response.kind == "none" else "recorded", record.ordinal, location=location)
    if read := _as_read(evidence, calls):
        return Response("read", record.ordinal, read=read)
    calls = [call for call in calls if call.record.response.usable]
    places = dict(_entity_places(evidence, calls))
    kind = "entity" if places else "recorded"
    places |= _other_places(evidence, calls, list(places))
    kept = record.response.value
    for pointer in places:
        kept = replace_at(kept, pointer, None)
    _refuse_if_about_the_ids(evidence, calls[0], kept)
    if kind == "recorded" and any(Field((evidence.id_field,)) in rule.walk() for rule in places.values()):
        kind = "identity"
    rule = places.get(()) or (Patched(kept, tuple(places.items())) if places else None)
    return Response(kind, record.ordinal, rule, location=location)


def _calls(evidence: Evidence) -> list[Answered]:
    found = []
    for record in dict.fromkeys(observation.record for observation in evidence.observations):
        parts = evidence.survey.by_record[record.ordinal]
        scope = evidence.scope(next(part for part in parts if part in evidence.observations))
        scope.page = Page.of([Entity(part.key, evidence.scope(part).fields) for part in parts])
        found.append(Answered(record, parts, Sample(scope, record.response.value)))
    return found


def _location(evidence: Evidence, call: Answered) -> Rule | None:
    if not (recorded := call.record.headers.get("location")):
        return None
    search = Search([evidence.id_field])
    sources = [
        (as_text(value), rule)
        for rule, value in search.atoms(evolve(call.sample.scope, members={}, before={}))
        if is_key(value)
    ]
    sources.sort(key=lambda source: not isinstance(source[1], Field))
    return next((rule for rule in templates(recorded, sources) if Field((evidence.id_field,)) in rule.walk()), None)


def _as_read(evidence: Evidence, calls: Sequence[Answered]) -> str | None:
    """The list at the write's own path, when every call answered as that list next did."""
    manifest, outlets = evidence.survey.manifest, evidence.survey.extraction.graph.types[evidence.type]
    tool = evidence.target.tool
    outlet = next(
        (o for o in outlets if o.kind != "item" and o.tool.method == "GET" and o.tool.segments == tool.segments), None
    )
    if outlet is None or (len(calls) < 2 and outlet.kind == "list"):
        return None
    for call in calls:
        later = (
            r
            for r in outlet.records
            if manifest.precedes(call.record, r) and paths.split(r.path) == paths.split(call.record.path)
        )
        if not (read := next(later, None)) or not equal(read.response.value, call.record.response.value):
            return None
    return outlet.tool.name


def _entity_places(evidence: Evidence, calls: Sequence[Answered]) -> Iterator[tuple[Pointer, Rule]]:
    answered = [part for call in calls for part in call.parts if part.answered]
    first = calls[0].parts[0].answered
    if first is None:
        return
    assert evidence.target.address is not None
    shown = Shown(
        _shape(evidence, [part for part in answered if part.after is not None or evidence.target.effect == "delete"])
    )
    if not is_bulk(evidence.target.address):
        yield first[0], shown
    elif all(
        len(at(call.sample.target, first[0][:-1])) == len(call.parts) and all(p.answered for p in call.parts)
        for call in calls[:1]
    ):
        yield first[0][:-1], EachWritten(shown)


def _shape(evidence: Evidence, parts: Sequence[Observation]) -> Shape:
    objects = [part.answered[1] for part in parts if part.answered]
    names = list(dict.fromkeys(name for found in objects for name in found))
    required = {name for name in names if all(name in found for found in objects)}
    spelled = tuple((name, rule) for name in names if (rule := _spelling(evidence, name, parts)))
    extraction = evidence.survey.extraction
    spelling = extraction.spellings.get((extraction.graph.types[evidence.type][0].tool.name, ()))
    optional = spelling.shown - (spelling.required or set()) if spelling else set()
    whole = spelling is not None and (spelling.required or set()) <= set(names)
    if evidence.open and whole and spelling and len(names) > len(spelled) + 1:
        sent = {name for part in evidence.survey.by_type[evidence.type][:200] for name in part.members}
        return Shape(
            frozenset(names), frozenset(required - sent - optional), spelled, frozenset(spelling.omitted - set(names))
        )
    lacked = {
        name for part in parts if part.answered for name in evidence.scope(part).fields if name not in part.answered[1]
    }
    extra = optional - lacked if whole and evidence.repeated else set()
    return Shape(frozenset(names) | extra, frozenset(required - (optional if evidence.repeated else set())), spelled)


def _spelling(evidence: Evidence, name: str, parts: Sequence[Observation]) -> Rule | None:
    """How an answer shows a field, when that is not as the field is stored."""
    samples = [
        Sample(evidence.scope(p, name), p.answered[1][name]) for p in parts if p.answered and name in p.answered[1]
    ]
    deleting, several = evidence.target.effect == "delete", len({p.record.ordinal for p in parts}) > 1
    stale = name in evidence.volatile or (deleting and name in evidence.relations.kept(evidence.type))
    if not evidence.is_shown(name) and evidence.target.effect != "create":
        steady = several and all(equal(sample.target, samples[0].target) for sample in samples)
        return Constant(samples[0].target) if steady else clock_for(samples) if several else None
    known = [sample for sample in samples if name in sample.scope.fields]
    if stale or all(equal(sample.scope.fields[name], sample.target) for sample in known):
        return None
    pairs = [(sample.scope.fields[name], sample.target) for sample in known]
    candidates: list[Rule] = [*respellings(name, pairs), Before((name,))]
    if deleting and (clock := clock_for(known)) and known[0].scope.draws.instant - 1 <= _instant(known[0].target):
        candidates.append(clock)
    elif deleting and not timestamp(known[0].target) and type(known[0].target) not in (dict, list):
        candidates.append(Constant(known[0].target))
    return Search().first(candidates, known)


def _instant(value: Json) -> float:
    return moment.instant if (moment := timestamp(value)) else 0


def _other_places(evidence: Evidence, calls: Sequence[Answered], taken: list[Pointer]) -> dict[Pointer, Rule]:
    bodies = [call.sample.target for call in calls]
    for pointer in taken:
        bodies = [body if at(body, pointer) is ABSENT else replace_at(body, pointer, None) for body in bodies]
    first, moving = calls[0].sample, varying(bodies)
    arrays = [p for p, value in walk(bodies[0]) if type(value) is list and value and len(p) < 3]
    beside = [
        (name,) for name in evidence.survey.extraction.beside[evidence.type] if at(bodies[0], (name,)) is not ABSENT
    ]
    places: dict[Pointer, Rule] = {pointer: _beside(str(pointer[0])) for pointer in beside}
    for pointer in dict.fromkeys([*arrays, *moving, *(p for p, value in leaves(bodies[0]) if value is not None)]):
        if any(pointer[: len(other)] == other or other[: len(pointer)] == pointer for other in (*places, *taken)):
            continue
        name = str(pointer[-1]) if pointer else ""
        samples = [Sample(evolve(c.sample.scope, field=name), at(c.sample.target, pointer)) for c in calls]
        rule = Search().first(_likely(evidence, name, at(first.target, pointer), calls[0], pointer in moving), samples)
        if rule is None and pointer in moving:
            rule = evidence.search(name, list(first.scope.fields)).vary(samples, depth=1)
        if rule is None and pointer in moving and pointer == (name,):
            rule = Search().first(_when_operated(evidence, name), samples)
        if rule:
            places[pointer] = rule
        elif (
            pointer in moving
            and len({as_text(sample.target) for sample in samples}) > 1
            and not all(map(_looks_minted, samples))
        ):
            detail = f"its answers differ at {spell(pointer) or 'their root'}, and no rule says how"
            raise Unplannable("unexplained-change", detail, calls[-1].record.ordinal)
    return places


def _when_operated(evidence: Evidence, name: str) -> Iterator[Rule]:
    """A field that the answer shows only when the call did not send its value, but an operation on it."""
    for word in sorted(operation_words(evidence.survey)):
        yield Case(IsSet(Operation(name, word)), ((True, Field((name,))), (False, Constant(ABSENT))))


def _looks_minted(sample: Sample) -> bool:
    """Whether any value of this form would do, as for a request id or a duration."""
    value = sample.target
    named = not words.MINTED_WORDS.isdisjoint(words.words(sample.scope.field))
    return named or bool(timestamp(value)) or (type(value) is str and len(value) >= 8 and " " not in value)


def _beside(name: str) -> Rule:
    return Preferring(Field((ASIDE + name,)), Declined(f"the capture never showed {name!r} beside this entity"))


def _likely(evidence: Evidence, name: str, value: Json, call: Answered, moves: bool) -> Iterator[Rule]:
    """What one call is evidence enough for: the entity's id, one of its clocks, or the ids that a bulk call wrote."""
    identity, fields = Field((evidence.id_field,)), call.sample.scope.fields
    own = as_text(fields.get(evidence.id_field))
    assert evidence.target.address is not None
    if is_bulk(evidence.target.address):
        each = EachWritten(identity)
        if type(value) is list and value and type(first := value[0]) is dict:
            places = tuple((pointer, identity) for pointer, held in leaves(first) if as_text(held) == own)
            yield from [EachWritten(Patched(first, places))] if places else []
        yield from (each, Transform("sorted", each)) if type(value) is list else ()
        yield from [Fact("count")] if type(value) is int and (moves or _counts_vary(evidence)) else ()
    elif as_text(value) == own:
        if len(own) >= 4 or words.is_key_name(name) or evidence.target.effect == "create":
            yield from (identity, Transform("string", identity), Transform("integer", identity))
    elif name in fields and (timestamp(value) or moves or len(as_text(value)) >= 8):
        yield Field((name,))
    elif type(value) is str and len(own) >= 4:
        yield from templates(value, [(own, identity)])


def _counts_vary(evidence: Evidence) -> bool:
    """Whether the tool's calls, whichever way they write, wrote different numbers of entities."""
    calls = evidence.survey.manifest.successes(evidence.target.tool)[:32]
    return len({len(parts) for call in calls if (parts := evidence.survey.by_record.get(call.ordinal))}) > 1


def _refuse_if_about_the_ids(evidence: Evidence, call: Answered, kept: Json) -> None:
    """A bulk answer that would repeat the recorded call's ids, or their number, cannot be served for others."""
    assert evidence.target.address is not None
    if not is_bulk(evidence.target.address):
        return
    ids = [part.key[2] for part in call.parts]
    counts = {len(evidence.survey.by_record[found.record.ordinal]) for found in evidence.observations}
    for _, value in leaves(kept):
        named = any(as_text(value) == id or (type(value) is str and tokens.holds_token(id, value)) for id in ids)
        counted = len(counts) == 1 and (
            (value == len(ids) and type(value) is int)
            or (type(value) is str and tokens.holds_token(str(len(ids)), value))
        )
        if named or counted:
            raise Unplannable(
                "body-unusable",
                "the answer names or counts the recorded ids, in a way that no rule rebuilds",
                call.record.ordinal,
            )


def fields_initial_entities_lack(evidence: Evidence, response: Response, written: set[str]) -> set[str]:
    """The fields of the answer that no initial entity has. Empty when one has them all."""
    shapes = [rule.shape for rule in response.rule.walk() if isinstance(rule, Shown)] if response.rule else []
    if not shapes:
        return set()
    own = {name for name, rule in shapes[0].spelled if not any(isinstance(r, Field | Before) for r in rule.walk())}
    needed = shapes[0].required - written - own
    initial = (entity for entity in evidence.survey.extraction.entities if entity.type == evidence.type)
    lacking = sorted((set(needed - entity.fields.keys()) for entity in initial), key=len)
    return lacking[0] if lacking else set(needed)
