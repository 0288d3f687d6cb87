"""A write plan in plain words."""

from collections import Counter
from collections.abc import Iterator

from rea_sim.inspect.blocks import Block, Table, Text, section
from rea_sim.inspect.causes import body_text
from rea_sim.inspect.index import LogIndex
from rea_sim.inspect.learned import invariants
from rea_sim.inspect.names import field_name, listed, plain, records, sentence
from rea_sim.inspect.writes import insert_rule
from rea_sim.model.bodies import WHOLE, BodyForm, Member, sketch
from rea_sim.model.guards import Guard
from rea_sim.model.model import Model
from rea_sim.model.plans import Assignment, DocumentPlan, EntityPlan, Plan
from rea_sim.model.state import ASIDE
from rea_sim.values.json import show
from rea_sim.values.pointers import spell

_ROLES = {
    "identity": "it must be the id that the call names",
    "held-clock": "it must be sent as the entity holds it, and is stamped anew",
    "derived": "another field is derived from it",
    "replaced": "the application stores a new value in its place",
    "write-only": "no read shows it",
    "selector": "it selects the entities to write",
}
_ANSWERS = {
    "entity": "shows the written entity",
    "identity": "names the written entity",
    "empty": "has no body",
    "recorded": "is the recorded one",
}


def plan_sections(plan: Plan, model: Model, index: LogIndex, suffix: str = "") -> list[Block]:
    return [
        *section(
            f"Plan{suffix}", [Table([(Text(label, "faint"), text) for label, text in _outline(plan, model, index)])]
        ),
        *section(f"Body{suffix}", _body(plan.form)),
        *section(f"Fields{suffix}", _fields(plan.assignments)),
        *section(f"Refusals{suffix}", (Text(_guard(guard, model), "", 1) for guard in plan.guards)),
        *section(f"Consequences{suffix}", (Text(text, "", 1) for text in _consequences(plan, model))),
    ]


def _licence(ordinals: tuple[int, ...]) -> str:
    return f" ({records(ordinals, 3)})" if ordinals else ""


def _fields(assignments: tuple[Assignment, ...]) -> Iterator[Block]:
    """Most rules rest on the same calls, which are named once."""
    usual = max(counts := Counter(each.ordinals for each in assignments), key=counts.__getitem__, default=())
    if usual and () not in counts:
        yield Text(f"Learned from {records(usual)}{', unless noted' * (len(counts) > 1)}.", "faint", 1)
    cited = {found: _licence(found) if found != usual or () in counts else "" for found in counts}
    yield Table(
        [(field_name(a.field), Text(a.label, "faint"), plain(a.describe()) + cited[a.ordinals]) for a in assignments]
    )


def _outline(plan: Plan, model: Model, index: LogIndex) -> Iterator[tuple[str, str]]:
    yield "exemplar", index.cite(plan.exemplar)
    yield "it sent", body_text(model.records[plan.exemplar].request)
    if isinstance(plan, DocumentPlan):
        place = f"{spell(plan.pointer)} of " if plan.pointer else ""
        yield "effect", f"{'replaces' if plan.replaces else 'merges its body into'} {place}the document {plan.path}"
    else:
        yield "effect", f"{plan.effect}s {_addressed(plan)}"
        yield from _limits(plan, model)
    answer, status = plan.response, model.records[plan.response.ordinal].status
    yield (
        "answer",
        f"{status}, as in record {answer.ordinal}; it {_ANSWERS.get(answer.kind, f'is that of {answer.read}')}",
    )


def _addressed(plan: EntityPlan) -> str:
    address, one, many = plan.address.document(), f"the {plan.type} entity", f"the {plan.type} entities"
    holder = f"`{address['member']}`" if address.get("member") else "the body"
    return {
        "collection": f"in {address.get('collection', plan.type)}",
        "ids": f"{many} that {holder} lists",
        "elements": f"{many} that the objects in {holder} name",
        "argument": f"{one} that `{address.get('name')}` in the {address.get('in')} names",
        "query": f"{many} that its arguments select",
    }.get(address["by"], f"{one} that its path names")


def _limits(plan: EntityPlan, model: Model) -> Iterator[tuple[str, str]]:
    if plan.tied:
        yield "only for", f"the path values {listed(map(show, plan.tied))}"
    if plan.keeps is not None:
        yield "unsent", f"fields are dropped, but for {listed(f'`{field_name(n)}`' for n in sorted(plan.keeps))}"
    if plan.effect == "create":
        rule = insert_rule(model.types[plan.type])["rule"]
        yield "listed", f"by {plain(str(model.types[plan.type].order))}" if rule == "sorted" else rule


def _body(form: BodyForm) -> Iterator[Block]:
    if form.envelope:
        yield Text(f"Its members are wrapped, as in {sketch(form.envelope)}.", "", 1)
    yield Table([(_named(m), "required" if m.required else "optional", _acceptance(m)) for m in form.members.values()])
    if form.members or form.open:
        others = "is stored as sent, unless the application decides that field" if form.open else "is refused"
        needs = " At least one member is needed." if form.needs_one else ""
        yield Text(f"Any {'other ' * bool(form.members)}member {others}.{needs}", "", 1)
    if form.query:
        yield Text(f"It takes only the recorded query, {_query(form.query)}.", "", 1)


def _query(pairs: tuple[tuple[str, str], ...]) -> str:
    return "&".join(f"{name}={value}" for name, value in pairs)


def _named(member: Member) -> str:
    if member.name[:1] == ASIDE:
        return f"{member.name[1:]} (beside the envelope)"
    return "(the whole body)" if member.name == WHOLE else member.name


def _acceptance(member: Member) -> str:
    if member.choices:
        parts = [f"only as recorded: {' or '.join(show(choice, 60) for choice in member.choices[:6])}"]
    else:
        parts = [f"any {' or '.join(sorted(member.kinds)) or 'value'}"]
    parts += [f"only {member.domain.name}"] if member.domain else []
    parts += [_ROLES[member.role]] if member.role in _ROLES else []
    parts += [f"only where `{field_name(name)}` is {show(value, 40)}" for name, value in member.found]
    parts += [f"only with the query {_query(member.query)}"] if member.query else []
    parts += [f"only in the recorded markup, {show(min(member.markup), 60)}"] if member.markup else []
    return "; ".join(parts) + _licence(member.ordinals)


def _guard(guard: Guard, model: Model) -> str:
    where = f" in {guard.collection}" if guard.collection else ""
    if guard.ordinal is None:
        outcome = "the call is declined, since the capture does not show what happens"
    else:
        outcome = f"it answers {model.records[guard.ordinal].status}, as in record {guard.ordinal}"
    return sentence(f"when {plain(guard.predicate.describe())}{where}, {outcome}")


def _consequences(plan: Plan, model: Model) -> Iterator[str]:
    if isinstance(plan, EntityPlan):
        yield from (sentence(plain(effect.describe())) for effect in plan.side_effects)
        for found in invariants(model):
            if found["follows"] == plan.type and (plan.effect != "delete" or found["type"] != plan.type):
                yield sentence(f"in {found['type']}, {found['description']}{_licence(found['record_ordinals'])}")
    if spoiled := [name for name, writers in model.spoilers.items() if plan.tool in writers]:
        yield f"Afterwards {listed(spoiled)} cannot be vouched for: it may change in a way that is not modelled."
