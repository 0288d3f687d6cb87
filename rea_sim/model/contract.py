"""What a client needs to know to call a served write."""

from functools import reduce

from attrs import evolve, frozen

from rea_sim.model.addresses import AtCollection, ByArgument, ByElements, ByIds, ByQuery
from rea_sim.model.bodies import WHOLE, Member
from rea_sim.model.plans import DocumentPlan, EntityPlan, Plan
from rea_sim.model.state import ASIDE
from rea_sim.values.pointers import Pointer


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
    """Where `members` stand: at the root, in a member, or in a member's array of one object."""
    many: bool = False
    """The value at `envelope` is an array of objects, each with `members`."""
    members: tuple[Member, ...] = ()
    beside: tuple[Member, ...] = ()
    """Members of the body's root, next to an envelope."""
    element_kind: str = ""
    """The JSON type of the ids, in a root array or in the member whose role is `selector`."""
    open: bool = False
    """Other members are accepted, and stored as sent."""
    query: tuple[tuple[str, str], ...] = ()
    """Query parameters that take only their recorded value, which is also their default."""
    optional_query: tuple[tuple[str, str], ...] = ()
    """Query parameters that take only their recorded value, and have no default."""
    selects: bool = False
    """The tool's other query parameters name the entities to write."""
    upserts: bool = False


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
        open=form.open,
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
    match plan.address:
        case AtCollection(elements=tuple() as pointer) | ByElements(pointer=pointer):
            return evolve(common, root="object" if pointer else "array", optional=False, envelope=pointer, many=True)
        case ByIds(pointer=()) as address:
            return evolve(common, root="array", optional=False, element_kind=address.kind)
        case ByIds(pointer=pointer) as address:
            ids = _selector(str(pointer[0]), "array" if len(pointer) == 1 else "object")
            return evolve(
                common, root="object", optional=False, members=(ids, *common.members), element_kind=address.kind
            )
        case ByArgument(in_query=False, name=name):
            return evolve(common, root="object", optional=False, members=(_selector(name), *common.members))
        case ByArgument():
            return evolve(common, selects=True)
        case ByQuery(selectors=names) if names:
            selectors = tuple(evolve(_selector(name), required=False) for name in names)
            place = "beside" if common.envelope else "members"
            return evolve(common, root="object", selects=True, **{place: (*selectors, *getattr(common, place))})  # type: ignore[arg-type]
        case ByQuery():
            return evolve(common, selects=True)
    return evolve(common, upserts=any(other.effect != plan.effect for other in plan.alternatives))


def _selector(name: str, *kinds: str) -> Member:
    return Member(name, frozenset(kinds), required=True, role="selector")
