"""The values that no rule gives, which `--assume` fills with plausible ones."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from rea_sim.events.effects import StateLoaded
from rea_sim.inspect.index import LogIndex
from rea_sim.inspect.names import counted, field_name, plain
from rea_sim.model.claims import AnswerClaim, Claim, FieldClaim, NeighbourClaim, ReadClaim
from rea_sim.model.plans import ChildrenEffect, Plan
from rea_sim.model.rules.unknowns import Assumed
from rea_sim.projections.verdicts import Verdicts
from rea_sim.values.knowledge import unknowns
from rea_sim.values.pointers import Pointer, spell
from rea_sim.values.unknown import Cause


def fate(assumes: bool) -> str:
    """What the simulator does about an unknown value."""
    if assumes:
        return "An answer that shows one holds a plausible value there, and names it as assumed."
    return "A call whose answer would show one is declined. With --assume, it gets a plausible value."


def unknown_places(tool: str, verdicts: Verdicts, index: LogIndex) -> list[tuple[str, str]]:
    """Each place that a write tool leaves unknown, and why. The ways of writing that are served speak for the tool."""
    ways = verdicts.variants(tool)
    served = {variant: verdict for variant, verdict in ways.items() if verdict.served}
    found: dict[str, str] = {}
    for variant, verdict in (served or ways).items():
        found |= _planned(verdict.plan) if verdict.plan else {}
        for event in index.demotions.get((tool, variant), ()):
            if place := _claimed(event.claim):
                found[place] = f"record {event.check.ordinal} differs from what the plan expected there"
        for pointer, ordinal in index.left_unknown.get((tool, variant), {}).items():
            if _place(pointer[:1]) not in found and f"{_place(pointer)} of its answer" not in found:
                found.setdefault(_place(pointer), f"no rule gives what record {ordinal} left there")
    return list(found.items())


def _planned(plan: Plan) -> Iterator[tuple[str, str]]:
    for assignment in plan.assignments:
        if rule := next((rule for rule in assignment.rules() if isinstance(rule, Assumed)), None):
            part = "" if rule is assignment.rule else "in part: "
            yield field_name(assignment.field), f"{part}{rule.cause}"
    for effect in plan.side_effects:
        if isinstance(effect, ChildrenEffect) and effect.action == "doubt":
            yield f"{_place(effect.link.pointer)} of {effect.link.child}", "no record shows what becomes of it"


def _claimed(claim: Claim) -> str:
    """Empty for a claim that is about a call, and not about a value."""
    match claim:
        case FieldClaim():
            return _place(claim.pointer)
        case AnswerClaim():
            return f"{_place(claim.pointer)} of its answer"
        case NeighbourClaim():
            return f"{_place(claim.pointer)} of {claim.type}"
        case ReadClaim():
            return f"{_place(claim.pointer)} of {claim.tool}"
    return ""


def _place(pointer: Pointer) -> str:
    return plain(field_name(spell(pointer)[1:])) or "the body"


def unseen_fields(initial: StateLoaded) -> dict[str, list[tuple[str, str]]]:
    """By type: the fields that are unknown in some of its initial entities, and why."""
    counts: dict[str, Counter[tuple[str, Cause]]] = defaultdict(Counter)
    for entity in initial.entities:
        counts[entity.type].update({(_place(at[:1]), found.cause): 1 for at, found in unknowns(entity.fields)})
    return {
        type: [(name, f"in {counted(n, 'entity', 'entities')}: {cause}") for (name, cause), n in found.items()]
        for type, found in counts.items()
    }
