"""Oddities: the ways in which a few calls of a tool differ in form from the rest, such as a blank or a missing member.

An application often treats those in a way of its own. Where they alone keep a field from having a rule, calls of that
form are declined, so that they do not spoil the plan for the others.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from attrs import evolve

from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.writes.evidence import Evidence, Unplannable
from rea_sim.learn.writes.fields import Fields
from rea_sim.model.guards import Guard, InForm, form_of
from rea_sim.model.plans import EntityPlan
from rea_sim.model.rules.unknowns import Assumed

_MOST_CALLS = 200
_MOST_ODDITIES = 48
_RARE = 6
"""To send a member at all is odd, if at most one call in this many does."""


def set_aside(evidence: Evidence, fit: Callable[[], Fields]) -> list[InForm]:
    """Narrow the evidence to the usual calls and the odd ones that do no harm. Gives the oddities that it left out."""
    calls = evidence.survey.by_target[evidence.target][:_MOST_CALLS]
    odd = _oddities(calls, evidence.target.effect == "create")

    def without(oddities: Sequence[InForm]) -> list[Observation]:
        left_out = {call for oddity in oddities for call in odd[oddity]}
        return [call for call in calls if call not in left_out]

    def flaws_without(oddities: Sequence[InForm]) -> set[str] | None:
        evidence.keep_to(without(oddities))
        return _flaws(fit) if evidence.repeated else None

    aside = list(odd)
    if not 0 < len(aside) <= _MOST_ODDITIES or (before := _flaws(fit)) == set():
        return []
    if (fewest := flaws_without(aside)) is not None and (before is None or fewest < before):
        for oddity in odd:
            rest = [other for other in aside if other != oddity]
            aside = rest if (found := flaws_without(rest)) is not None and found <= fewest else aside
        # Any two calls may agree by chance, so most must.
        if 2 * len(without(aside)) > len(calls):
            evidence.keep_to(without(aside))
            return aside
    evidence.keep_to(evidence.survey.by_target[evidence.target])
    return []


def _oddities(calls: Sequence[Observation], creates: bool) -> dict[InForm, list[Observation]]:
    """Those that at most a third of the calls have. An update may leave out any of its members."""
    found = defaultdict(list)
    for name in dict.fromkeys(name for call in calls for name in call.members):
        forms = {call: form_of(call.members, name) for call in calls if creates or name in call.members}
        counts = Counter(forms.values())
        usual = counts.most_common(1)[0][0] if _RARE * len(forms) > len(calls) else None
        for call, form in forms.items():
            if form != usual and 3 * counts[form] <= len(calls):
                found[InForm(name, form)].append(call)
    return found


def _flaws(fit: Callable[[], Fields]) -> set[str] | None:
    """The fields with no rule, and the members taken only as recorded. None when there can be no plan."""
    try:
        fields = fit()
    except Unplannable:
        return None
    unknown = (name for name, each in fields.assignments.items() if any(isinstance(r, Assumed) for r in each.rules()))
    return {*unknown, *(name for name, role in fields.roles.items() if role == "fixed")}


def declining(plan: EntityPlan, oddities: Sequence[InForm]) -> EntityPlan:
    return evolve(plan, guards=(*plan.guards, *(Guard(oddity, None) for oddity in oddities)))
