"""A document that shows what another one stores, and the copies of it that entities embed."""

from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve

from rea_sim.learn.relations.links import copy_places
from rea_sim.learn.relations.relations import Relations
from rea_sim.learn.structure.outlets import is_usual
from rea_sim.learn.writes.documents import holding_most
from rea_sim.model.plans import DocumentPlan, EntityPlan, Mirror
from rea_sim.model.rules.base import Rule
from rea_sim.model.rules.composite import Combined, Patched
from rea_sim.model.rules.sources import Constant, Document
from rea_sim.model.rules.transforms import Narrowed
from rea_sim.model.views import DocumentView, View
from rea_sim.values.json import Json, Object, equal, is_empty, is_key
from rea_sim.values.pointers import Pointer, at


def mirrors(relations: Relations, plan: DocumentPlan, views: Mapping[str, View]) -> Iterator[Mirror]:
    """Proposed from members that two documents hold alike at first, and borne out when one follows the other."""
    manifest = relations.survey.manifest
    documents = {view.path: view for view in views.values() if isinstance(view, DocumentView)}
    calls = manifest.successes(manifest.tools[plan.tool])
    written = at(manifest.record(documents[plan.path].ordinal).response.value, plan.pointer)
    for view in (view for path, view in documents.items() if path != plan.path and len(calls) > 1):
        if type(document := manifest.record(view.ordinal).response.value) is not dict:
            continue
        held = at(document, pointer := holding_most(document, written))
        alike = {name for name, value in written.items() if equal(at(held, (name,)), value)}
        if sum(not is_empty(written[name]) for name in alike) < 2:
            continue
        later = [r for r in manifest.successes(manifest.tools[view.tool]) if manifest.precedes(calls[0], r)]
        sent = {name: value for name, value in at(calls[0].request.value, plan.form.envelope).items() if name in alike}
        if (
            sent
            and later
            and all(equal(at(later[0].response.value, (*pointer, name)), value) for name, value in sent.items())
        ):
            key = min((name for name in held if is_key(held[name])), key=lambda name: not is_usual(name), default="")
            copies = tuple(_copies(relations, held)) if key else ()
            yield Mirror(view.path, pointer, frozenset(alike), key, copies, (calls[0].ordinal, later[0].ordinal))


def _copies(relations: Relations, document: Object) -> Iterator[tuple[str, Pointer]]:
    for type, held in relations.held.items():
        places = {(): [entity.fields for entity in held], **copy_places(held)}
        embedded = {embedding.link.pointer[:-1] for embedding in relations.embeddings if embedding.link.child == type}
        yield from (
            (type, p)
            for p, found in places.items()
            if p not in embedded and found and found[0].keys() == document.keys()
        )


def following(plan: EntityPlan, mirrored: Sequence[tuple[Mirror, Object]]) -> EntityPlan:
    """A constant that is a copy of one of these documents follows it."""

    def rule_for(rule: Rule) -> Rule:
        for mirror, held in mirrored:
            copy = _recorded(rule, mirror, held)
            if (
                isinstance(copy, dict)
                and mirror.key
                and copy.keys() == held.keys()
                and copy[mirror.key] == held[mirror.key]
            ):
                shown = {name: None for name in sorted(mirror.members) if equal(copy[name], held[name])}
                return Combined(Constant(copy), "merged with", Narrowed(Document(mirror.path, mirror.pointer), shown))
        return rule

    return evolve(plan, assignments=tuple(evolve(a, rule=rule_for(a.rule)) for a in plan.assignments))


def _recorded(rule: Rule, mirror: Mirror, held: Object) -> Json:
    """A constant; or an object that would be one, had the document not changed between the calls."""
    if isinstance(rule, Patched) and (moved := {str(pointer[0]) for pointer, _ in rule.places}) <= mirror.members:
        return rule.base | {name: held[name] for name in moved} if type(rule.base) is dict else None
    return rule.constant if isinstance(rule, Constant) else None
