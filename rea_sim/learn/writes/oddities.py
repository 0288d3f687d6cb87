"""Oddities: the ways in which a few calls of a tool differ from the rest, such as a blank member or a repeated name.

An application often treats those in a way of its own. Where they alone keep a field from having a rule, calls of that
form are declined, so that they do not spoil the plan for the others.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from attrs import evolve

from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.writes.evidence import Evidence, Unplannable
from rea_sim.learn.writes.fields import Fields
from rea_sim.model.guards import Duplicate, Guard, InForm, form_of
from rea_sim.model.plans import EntityPlan
from rea_sim.model.rules.sources import Sent
from rea_sim.model.rules.unknowns import Assumed
from rea_sim.values import words
from rea_sim.values.json import as_text

Oddity = InForm | Duplicate
_NAMES = words.UNIQUE_NAMES | words.TITLE_NAMES
_MOST_CALLS = 200
_MOST_ODDITIES = 48
_FEW_CALLS = 6
"""Among so few, to set all the odd calls aside may leave too few to learn from."""
_RARE = 6
"""To send a member at all is odd, if at most one call in this many does."""


def set_aside(evidence: Evidence, fit: Callable[[], Fields]) -> list[Oddity]:
    """Narrow the evidence to the usual calls and the odd ones that do no harm. Gives the oddities that it left out."""
    calls = evidence.survey.by_target[evidence.target][:_MOST_CALLS]
    odd = _in_form(calls, evidence.target.effect == "create") | _repeating(evidence, calls)

    def without(oddities: Sequence[Oddity]) -> list[Observation]:
        left_out = {call for oddity in oddities for call in odd[oddity]}
        return [call for call in calls if call not in left_out]

    def flaws_without(oddities: Sequence[Oddity]) -> set[str] | None:
        evidence.keep_to(without(oddities))
        return _flaws(fit) if evidence.repeated else None

    def is_sound(oddities: Sequence[Oddity]) -> bool:
        """Any two calls may agree by chance, so most must. Nor may they agree only because they all send the same."""
        kept = without(oddities)
        usual = {name: without([each for each in oddities if _member(each) == name]) for name in _varied(calls)}
        return 2 * len(kept) > len(calls) and all(n in _varied(kept) or n not in _varied(usual[n]) for n in usual)

    if not 0 < len(odd) <= _MOST_ODDITIES or (before := _flaws(fit)) == set():
        return []
    for aside in list(odd), *([oddity] for oddity in odd if len(calls) <= _FEW_CALLS):
        if (fewest := flaws_without(aside)) is None or not (before is None or fewest < before):
            continue
        for oddity in aside:
            rest = [other for other in aside if other != oddity]
            aside = rest if (found := flaws_without(rest)) is not None and found <= fewest else aside
        if is_sound(aside):
            evidence.keep_to(without(aside))
            return aside
    evidence.keep_to(evidence.survey.by_target[evidence.target])
    return []


def _in_form(calls: Sequence[Observation], creates: bool) -> dict[Oddity, list[Observation]]:
    """Those that at most a third of the calls have. An update may leave out any of its members."""
    found: dict[Oddity, list[Observation]] = defaultdict(list)
    for name in dict.fromkeys(name for call in calls for name in call.members):
        forms = {call: form_of(call.members, name) for call in calls if creates or name in call.members}
        counts = Counter(forms.values())
        usual = counts.most_common(1)[0][0] if _RARE * len(forms) > len(calls) else None
        for call, form in forms.items():
            if form != usual and 3 * counts[form] <= len(calls):
                found[InForm(name, form)].append(call)
    return found


def _repeating(evidence: Evidence, calls: Sequence[Observation]) -> dict[Oddity, list[Observation]]:
    """The few calls that send a name which another entity has, and to which an application may add a number."""
    names = dict.fromkeys(name for call in calls for name in call.members if name.lower() in _NAMES)
    repeats = (Duplicate(name, Sent((name,))) for name in names)
    found = {
        repeat: [call for call in calls if repeat.holds(evidence.scope(call).state, evidence.type, call.part)]
        for repeat in repeats
    }
    return {repeat: own for repeat, own in found.items() if 0 < 3 * len(own) <= len(calls)}


def _member(oddity: Oddity) -> str:
    return oddity.member if isinstance(oddity, InForm) else oddity.field


def _varied(calls: Sequence[Observation]) -> set[str]:
    """The members that were sent with more than one value."""
    sent = {(name, as_text(value)) for call in calls for name, value in call.members.items()}
    return {name for name, values in Counter(name for name, _ in sent).items() if values > 1}


def _flaws(fit: Callable[[], Fields]) -> set[str] | None:
    """The fields with no rule, and the members taken only as recorded. None when there can be no plan."""
    try:
        fields = fit()
    except Unplannable:
        return None
    unknown = (name for name, each in fields.assignments.items() if any(isinstance(r, Assumed) for r in each.rules()))
    return {*unknown, *(name for name, role in fields.roles.items() if role == "fixed")}


def declining(plan: EntityPlan, oddities: Sequence[Oddity]) -> EntityPlan:
    return evolve(plan, guards=(*plan.guards, *(Guard(oddity, None) for oddity in oddities)))
