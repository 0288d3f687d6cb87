"""What an OpenAPI document adds to a plan. It may make a call declined or a value assumed, and never a value known."""

from collections.abc import Iterable, Iterator, Sequence

from attrs import evolve

from rea_sim.events.learned import PlanBuilt
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.writes.planner import ModelEvent
from rea_sim.model.bodies import Member
from rea_sim.model.declarations import Declaration, DeclaredMember
from rea_sim.model.domains import one_of
from rea_sim.model.plans import Assignment, EntityPlan
from rea_sim.model.rules.sources import Constant, Sent
from rea_sim.model.rules.unknowns import Assumed
from rea_sim.values.json import Object


def with_declarations(
    events: Iterable[ModelEvent], declarations: dict[str, Declaration], survey: Survey, assume: bool
) -> Iterator[ModelEvent]:
    """`declarations` is by tool."""
    for event in events:
        if isinstance(event, PlanBuilt) and isinstance(plan := event.plan, EntityPlan) and event.tool in declarations:
            calls = (survey.by_record.get(ordinal, ()) for ordinal in survey.manifest.tools[event.tool].ordinals)
            sent = [found.members for call in calls for found in call]
            for declared in declarations[event.tool].members:
                plan = _with_member(plan, declared, sent, assume)
            event = evolve(event, plan=plan)
        yield event


def _with_member(plan: EntityPlan, declared: DeclaredMember, sent: Sequence[Object], assume: bool) -> EntityPlan:
    if (member := plan.form.members.get(declared.name)) is None:
        return plan
    member, assignments = _with_enum(member, declared, sent, assume), plan.assignments
    is_always_sent = all(member.name in members for members in sent)
    if is_always_sent and declared.required:
        member = evolve(member, required=True)
    elif is_always_sent and declared.default and assume and plan.effect == "create" and _is_only_stored(plan, member):
        default = Assumed(Constant(declared.default[0]))
        member = evolve(member, required=False)
        assignments = tuple(
            evolve(each, member=member.name, otherwise=default) if _reads(each, member) else each
            for each in assignments
        )
    form = evolve(plan.form, members={**plan.form.members, member.name: member})
    return evolve(plan, form=form, assignments=assignments)


def _with_enum(member: Member, declared: DeclaredMember, sent: Sequence[Object], assume: bool) -> Member:
    """A word outside the enum is declined. One within it that the capture's own rules decline needs --assume."""
    words = [word for word in declared.enum if type(word) is str]
    recorded = (members[member.name] for members in sent if members.get(member.name) is not None)
    if not words or not all(value in words for value in recorded):
        return member
    allowed = words if assume or not member.domain else filter(member.domain.holds, words)
    return evolve(member, domain=one_of(allowed))


def _reads(assignment: Assignment, member: Member) -> bool:
    return any(isinstance(rule, Sent) and rule.pointer[:1] in ((), (member.name,)) for rule in assignment.rules())


def _is_only_stored(plan: EntityPlan, member: Member) -> bool:
    readers = [each for each in plan.assignments if _reads(each, member)]
    return bool(readers) and all(each.rule == Sent((member.name,)) for each in readers)
