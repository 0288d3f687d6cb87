"""From a capture to a model, and the log that says why each write is served or withheld."""

import math
from functools import cache, partial

from attrs import evolve, frozen

from rea_sim.dialects.decoding import decoded
from rea_sim.events.capture import Capture
from rea_sim.events.effects import StateLoaded
from rea_sim.events.log import Log
from rea_sim.gate.binding import bound
from rea_sim.gate.gate import gated
from rea_sim.learn.headers import learn_headers
from rea_sim.learn.jobs import learn_jobs
from rea_sim.learn.observe.backfill import backfilled
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.reads.orders import Ordering
from rea_sim.learn.reads.views import Views
from rea_sim.learn.refusals.absences import absences, parents, unread
from rea_sim.learn.relations.referents import referred_places
from rea_sim.learn.relations.relations import Relations
from rea_sim.learn.structure.descriptions import descriptions_of
from rea_sim.learn.structure.extraction import Extraction
from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.noise import without_noise
from rea_sim.learn.structure.query_bodies import with_query_bodies
from rea_sim.learn.structure.selectors import selecting_manifest
from rea_sim.learn.writes.declared import with_declarations
from rea_sim.learn.writes.openness import open_types
from rea_sim.learn.writes.planner import Planner
from rea_sim.learn.writes.side_effects import brings_children
from rea_sim.model.declarations import by_tool
from rea_sim.model.handlers import HandlerFile
from rea_sim.model.links import Link
from rea_sim.model.lists import ListView
from rea_sim.model.model import Model
from rea_sim.model.operations import Intent
from rea_sim.model.plans import EntityPlan, FirstChild
from rea_sim.model.tools import Tool
from rea_sim.model.types import EntityType
from rea_sim.model.views import View
from rea_sim.projections.model import model_of, verdicts_of
from rea_sim.projections.verdicts import Verdict
from rea_sim.questions.advice import hint
from rea_sim.questions.doubts import withholding
from rea_sim.questions.question import Question
from rea_sim.questions.repertoire import Repertoire, repertoire_of
from rea_sim.values.collector import collector_paused


@frozen(eq=False)
class Study:
    model: Model
    """It holds the served plans only."""
    log: Log
    verdicts: dict[str, Verdict]
    """By write tool, in the order of the tools."""
    repertoire: Repertoire
    questions: dict[str, Question]
    """By withheld tool: what keeps it from being served."""

    @property
    def initial(self) -> StateLoaded:
        return self.log.initial


@collector_paused()
def study(capture: Capture, assume: bool = False, handlers: HandlerFile | None = None) -> Study:
    calls = decoded(capture.timeline)
    manifest, noise = without_noise(Manifest(calls.operations, capture.options), capture.stand_ins)
    manifest, query_bodies = with_query_bodies(manifest)
    manifest, selectors = selecting_manifest(manifest)
    survey = Survey(Extraction(manifest, capture.options))
    schemaless = open_types(survey)
    views = Views(survey, cache(partial(referred_places, survey)), schemaless)
    relations = Relations(survey, views.orderings)
    planner = Planner(survey, relations, views.by_tool, schemaless)
    headers = learn_headers(manifest, views.by_tool, selectors)
    model = evolve(_model(capture, survey, views, relations, planner), endpoints=calls.endpoints, headers=headers)
    model = evolve(model, noise=noise, query_bodies=query_bodies)
    model = bound(model, handlers) if handlers else model
    types = [type.document() for type in model.types.values()]
    initial = StateLoaded(capture.evidence_id, types, backfilled(survey), survey.extraction.documents(views.by_tool))
    declared = by_tool(capture.options.declarations, model.tools.values())
    planned = with_declarations(planner.events(), declared, survey, assume)
    log = gated(relations, evolve(model, assumes=assume), initial, calls.timeline, planned)
    found = verdicts_of(log).all()
    repertoire = repertoire_of(survey, relations.links, declared, schemaless)
    questions = {name: withholding(repertoire, found[name]) for name in survey.targets if not found[name].served}
    hints = {name: hint(repertoire, question, found[name].assumable) for name, question in questions.items()}
    verdicts = {name: evolve(found[name], hint=hints.get(name, "")) for name in survey.targets}
    return Study(evolve(model_of(log), screens=planner.screens), log, verdicts, repertoire, questions)


def _model(capture: Capture, survey: Survey, views: Views, relations: Relations, planner: Planner) -> Model:
    manifest, extraction = survey.manifest, survey.extraction
    return Model(
        evidence_id=capture.evidence_id,
        origin=capture.origin,
        descriptions=descriptions_of(manifest.tools, capture.options),
        tools={name: _with_learned_names(tool, views.by_tool.get(name)) for name, tool in manifest.tools.items()},
        records={record.ordinal: record for record in manifest.recorded},
        layouts=manifest.layouts,
        blanks=manifest.blanks,
        write_clock=_write_clock(capture) if manifest.timed else None,
        types={template: _type(template, survey, views, relations) for template in extraction.schema.types},
        views={name: _without_unknown_children(view, relations, planner) for name, view in views.by_tool.items()},
        invariants=relations.by_watched(),
        initial_reads=frozenset(extraction.initial),
        absences=absences(survey, views),
        unread=unread(survey, views),
        parents=parents(survey, views),
        spoilers=_spoilers(survey, views),
        touches=extraction.touches,
        jobs=learn_jobs(survey),
    )


def _write_clock(capture: Capture) -> float | None:
    """The whole second at which the capture was over. Rounding first keeps float error from adding one."""
    ends = [record.end or 0 for record in capture.timeline]
    return float(math.ceil(round(max(ends), 6))) if ends else None


def _with_learned_names(tool: Tool, view: View | None) -> Tool:
    """A list also takes the parameters that it borrowed from others."""
    if not isinstance(view, ListView) or tool.intent is not Intent.READ:
        return tool
    own = {name.partition("[")[0] for name in tool.query_names}
    borrowed = [name for name in view.query.parameters() if name not in own]
    return evolve(tool, query_names=(*tool.query_names, *borrowed)) if borrowed else tool


def _type(template: str, survey: Survey, views: Views, relations: Relations) -> EntityType:
    ordering = views.orderings.get(template, Ordering())
    lists = (view for view in views.by_tool.values() if isinstance(view, ListView) and view.route.type == template)
    return EntityType(
        template=template,
        id_field=survey.extraction.schema.id_field(template),
        volatile=survey.extraction.volatile[template],
        order=ordering.orders[0],
        inserts_first=ordering.inserts_first,
        computed=relations.computed[template],
        stamps=relations.stamps(template),
        spellings=tuple(dict.fromkeys(view.route.spelled(line.values) for view in lists for line in view.lines)),
        parent=relations.nesting.get(template) if not relations.outlives_parent(template) else None,
    )


def _without_unknown_children(view: View, relations: Relations, planner: Planner) -> View:
    """A new parent's list is declined where it would hold a child that no plan makes."""
    if not isinstance(view, ListView) or not view.parent:
        return view
    link = relations.nesting.get(view.route.type)
    if link is None or not brings_children(relations, link, relations.held[link.child]):
        return view
    return view if _makes_first_child(planner, link) else evolve(view, parent=None)


def _makes_first_child(planner: Planner, link: Link) -> bool:
    plans = (draft.plan for draft in planner.drafts.values() if isinstance(draft.plan, EntityPlan))
    return any(isinstance(effect, FirstChild) and effect.link == link for plan in plans for effect in plan.side_effects)


def _spoilers(survey: Survey, views: Views) -> dict[str, frozenset[str]]:
    """By read tool: the writes after which it is declined, as far as is known before the gate."""
    extraction = survey.extraction
    found = {
        name: unlisted.spoilers
        for name, unlisted in extraction.unlisted.items()
        if views.by_tool[name] is unlisted.view
    }
    for copy, original in extraction.schema.copies.items():
        if not survey.by_type.get(copy):
            writers = _writers(survey, original)
            found |= {outlet.tool.name: writers for outlet in extraction.schema.types.get(copy, ())}
    return found


def _writers(survey: Survey, type: str) -> frozenset[str]:
    return frozenset(
        name
        for name, targets in survey.targets.items()
        if any(target.address and target.route.type == type for target in targets)
    )
