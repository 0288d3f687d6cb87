"""What a client needs to know to call a served write."""

from functools import reduce

from attrs import evolve, frozen

from rea_sim.model.addresses import ByKey, ByQuery, Condition
from rea_sim.model.bodies import WHOLE, Member, name_beside
from rea_sim.model.plans import DocumentPlan, EntityPlan, Plan
from rea_sim.model.readings import Reading
from rea_sim.model.state import ASIDE
from rea_sim.values.pointers import EACH, Pointer


@frozen
class Contract:
    effect: str
    """`create`, `update`, `delete` or `document`."""
    target: str
    """The type's collection template, or the document's path."""
    root: str = "object"
    """The body's JSON type: `object`, `array`, or `none` when the call takes no body."""
    optional: bool = False
    """The body may be left out."""
    envelope: Pointer = ()
    """Where `members` stand. EACH stands for an array with an object for each entity, and 0 for an array of one."""
    alone: bool = False
    """One element may stand in place of the array."""
    members: tuple[Member, ...] = ()
    beside: tuple[Member, ...] = ()
    """Members next to the envelope, each named by the members that lead to it, with slashes between."""
    keys: tuple[tuple[Pointer, str], ...] = ()
    """The places in the body that name entities, each with its JSON type if it takes only one."""
    open: bool = False
    """Other members are accepted, and stored as sent."""
    query: tuple[tuple[str, str], ...] = ()
    """Query parameters that take only their recorded value, which is also their default."""
    optional_query: tuple[tuple[str, str], ...] = ()
    """Query parameters that take only their recorded value, and have no default."""
    selects: bool = False
    """The tool's other query parameters name the entities to write."""
    upserts: bool = False
    shares: tuple[tuple[str, Condition], ...] = ()
    """Where the elements of one call may have different effects: each effect, and the elements that have it."""
    reading: Reading | None = None
    """How the body gives `members`, when it is not an object that holds them."""

    @property
    def many(self) -> bool:
        return EACH in self.envelope

    def place_beside(self, member: Member) -> Pointer:
        for depth in reversed(range(len(self.envelope))):
            lead = name_beside(self.envelope[:depth], "")[1:]
            if type(self.envelope[depth]) is str and member.name.startswith(lead):
                return (*self.envelope[:depth], member.name.removeprefix(lead))
        return (member.name,)


def contract(plan: Plan) -> Contract:
    form = plan.form
    members = [member for member in form.members.values() if member.name != WHOLE]
    common = Contract(
        effect=plan.effect,
        target=plan.path if isinstance(plan, DocumentPlan) else plan.type,
        root=form.root,
        optional=form.optional,
        envelope=form.envelope,
        members=tuple(member for member in members if member.name[:1] != ASIDE),
        beside=tuple(evolve(member, name=member.name[1:]) for member in members if member.name[:1] == ASIDE),
        open=form.open or form.free,
        selects=bool(form.arguments),
        query=form.query,
        optional_query=tuple(sorted({pair for member in members for pair in member.query})),
    )
    if isinstance(plan, DocumentPlan):
        return common
    return reduce(_widened, map(contract, plan.alternatives), _addressed(common, plan))


def _widened(first: Contract, second: Contract) -> Contract:
    """A contract that admits the calls of both."""
    return evolve(
        first,
        members=_either(first.members, second.members),
        beside=_either(first.beside, second.beside),
        optional=first.optional or second.optional,
        open=first.open or second.open,
        shares=first.shares + second.shares,
    )


def _either(first: tuple[Member, ...], second: tuple[Member, ...]) -> tuple[Member, ...]:
    ours, theirs = ({member.name: member for member in members} for members in (first, second))
    widened = []
    for name, member in {**theirs, **ours}.items():
        other = theirs.get(name) if name in ours else None
        more = tuple(choice for choice in other.choices if choice not in member.choices) if other else ()
        choices = () if other and not (member.choices and other.choices) else member.choices + more
        widened.append(evolve(member, required=bool(other and other.required and member.required), choices=choices))
    return tuple(widened)


def _addressed(common: Contract, plan: EntityPlan) -> Contract:
    address = plan.address
    if isinstance(address, ByKey) and address.condition:
        return evolve(_keyed(common, address), shares=((plan.effect, address.condition),))
    if isinstance(address, ByKey):
        return evolve(
            _keyed(common, address), upserts=any(other.effect == "create" != plan.effect for other in plan.alternatives)
        )
    if not isinstance(address, ByQuery):
        return common
    selectors = tuple(Member(name, role="selector") for name in address.selectors)
    if common.envelope:
        return evolve(common, selects=True, beside=(*selectors, *common.beside))
    root = "object" if selectors else common.root
    return evolve(common, root=root, selects=True, members=(*selectors, *common.members))


def _keyed(common: Contract, address: ByKey) -> Contract:
    each, keys = address.each, {slot.pointer: slot.kind for slot in address.naming}
    found = evolve(
        common,
        selects=common.selects or any(slot.name for slot in address.route.arguments),
        alone=bool(each and each.alone),
    )
    if address.reading:
        return evolve(found, reading=address.reading, optional=False)
    if each and each.of_objects:
        found = evolve(found, envelope=(*each.slot.pointer, *each.within))
    elif each and not each.slot.name:
        keys[each.slot.pointer] = each.kind
    if not (keys or found.many):
        return found
    root = "array" if isinstance(next(iter(keys), found.envelope)[0], int) else "object"
    return evolve(found, root=root, optional=False, keys=tuple(keys.items()))
