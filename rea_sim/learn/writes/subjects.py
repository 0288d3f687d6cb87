"""What the proposers are told of a write to entities, beyond its calls."""

from collections.abc import Sequence, Set
from functools import cache, partial

from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.relations.links import copy_places
from rea_sim.learn.rules.goals import Subject
from rea_sim.learn.rules.samples import Sample
from rea_sim.learn.writes.evidence import POOLED_WRITES, Evidence
from rea_sim.model.addresses import ByValue, is_bulk
from rea_sim.model.plans import Assignment
from rea_sim.model.rules.base import Scope
from rea_sim.model.state import Key
from rea_sim.values.json import Json, Object, as_text, is_key

_KIN_POOLED = 12
"""How many of a type's other writes of a member are fitted with the tool's own."""


def subject_of(evidence: Evidence, lenders: Sequence[Assignment] = ()) -> Subject:
    target, relations, address = evidence.target, evidence.relations, evidence.address
    writes = evidence.survey.by_type[evidence.type][:POOLED_WRITES]
    return Subject(
        repeated=evidence.repeated,
        id_field=evidence.id_field,
        varied=evidence.varied,
        acts=target.is_action or bool(target.variant and not target.named_by_path),
        bulk=is_bulk(address),
        key_in_path=target.route.key_from is not None,
        valued_field=address.field if isinstance(address, ByValue) else "",
        volatile=evidence.volatile,
        sendable=frozenset(name for write in writes for name in write.members),
        links=relations.links_from(evidence.type),
        embeddings={each.keeps[1]: each for each in reversed(relations.embeddings) if each.keeps[0] == evidence.type},
        lenders=lenders,
        history=evidence.survey.history,
        kin=cache(partial(_kin, evidence, writes)),
        known=partial(known_objects, evidence),
        is_fresh=partial(_is_fresh, evidence),
    )


def zeroed(call: Observation) -> set[str]:
    """The fields that an entity lost when the call sent them empty, false or zero."""
    return {name for name in call.dropped if name in call.members and not call.members[name]}


def _kin(evidence: Evidence, writes: Sequence[Observation], name: str) -> list[Sample]:
    others = (call for call in writes if call.target is not evidence.target)
    senders = [call for call in others if name in call.members and name in (call.after or ())]
    return evidence.samples(name, senders[:_KIN_POOLED])


def _is_fresh(evidence: Evidence, value: Json, scope: Scope) -> bool:
    schema = evidence.survey.extraction.schema
    keys = ((type, name) for type in schema.types for name in {schema.id_field(type), "id"})
    return not any(scope.state.having(type, (name,), value) for type, name in keys)


def known_objects(evidence: Evidence, field: str, example: Object, by: str, made: Set[Key] = frozenset()) -> Object:
    """Every object of the example's shape that the capture shows, by one of its members. Those in `field` win."""
    groups = {
        (type, place): found
        for type, held in evidence.relations.held.items()
        for place, found in {
            (): [entity.fields for entity in held if entity.key not in made],
            **copy_places(held),
        }.items()
    }
    place = (field,) if field else ()
    own = [copy for (t, p), found in groups.items() if t == evidence.type and p[:1] == place for copy in found]
    # The signed-in user sees more of themselves than of others, so their other copies say nothing of this place.
    documents = evidence.survey.extraction.documents().values()
    selves = [each[by] for each in documents if isinstance(each, dict) and each.keys() == example.keys()]
    others = (copy for found in groups.values() for copy in found if copy.get(by) not in selves)
    known: Object = {}
    for candidate in (*own, *others):
        if candidate.keys() == example.keys() and is_key(candidate[by]):
            known.setdefault(as_text(candidate[by]), candidate)
    return known
