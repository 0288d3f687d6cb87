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
Flaws = set[str] | None
"""The fields with no rule, and the members taken only as recorded. None when there can be no plan."""
_ANSWER = ""
"""The flaw that only some answers show the entity."""
_NAMES = words.UNIQUE_NAMES | words.TITLE_NAMES
_MOST_CALLS = 200
_MOST_ODDITIES = 48
_FEW_CALLS = 6
"""Among so few, to set all the odd calls aside may leave too few to learn from."""
_RARE = 6
"""To send a member at all is odd, if at most one call in this many does."""


def set_aside(evidence: Evidence, fit: Callable[[], Fields]) -> list[Oddity]:
    """Narrow the evidence to the usual calls and the odd ones that do no harm. Gives the oddities that it left out."""
    every = evidence.survey.by_target[evidence.target]
    search = _Search(evidence, every[:_MOST_CALLS], fit)
    if not 0 < len(search.odd) <= _MOST_ODDITIES or (flaws := _flaws(evidence, fit)) == set():
        return []
    aside: list[Oddity] = []
    for group in search.groups():
        if flaws != set() and (better := search.improved(aside, group, flaws)):
            aside, flaws = better
    evidence.keep_to(search.without(aside) if aside else every)
    return aside


class _Search:
    def __init__(self, evidence: Evidence, calls: Sequence[Observation], fit: Callable[[], Fields]) -> None:
        self._evidence, self._calls, self._fit = evidence, calls, fit
        self.odd = _in_form(calls) | _repeating(evidence, calls)

    def groups(self) -> list[list[Oddity]]:
        """Those of each member, the last to be sent first; then all at once."""
        members = dict.fromkeys(map(_member, reversed(self.odd)))
        groups = [[oddity for oddity in self.odd if _member(oddity) == name] for name in members]
        alone = [[oddity] for group in groups for oddity in group if len(group) > 1 and len(self._calls) <= _FEW_CALLS]
        return [*groups, *alone, *([list(self.odd)] if len(groups) > 1 else [])]

    def without(self, oddities: Sequence[Oddity]) -> list[Observation]:
        left_out = {call for oddity in oddities for call in self.odd[oddity]}
        return [call for call in self._calls if call not in left_out]

    def improved(self, aside: list[Oddity], group: list[Oddity], flaws: Flaws) -> tuple[list[Oddity], Flaws] | None:
        """With the fewest of a group set aside too, if that mends some flaw and makes none."""
        more = [oddity for oddity in group if oddity not in aside]
        if (fewest := self._flaws_without(aside + more)) is None or not (flaws is None or fewest < flaws):
            return None
        for oddity in more if len(more) > 1 else ():
            rest = [other for other in more if other != oddity]
            more = rest if (found := self._flaws_without(aside + rest)) is not None and found <= fewest else more
        return (aside + more, fewest) if self._is_sound(aside + more) else None

    def _flaws_without(self, oddities: Sequence[Oddity]) -> Flaws:
        self._evidence.keep_to(self.without(oddities))
        return _flaws(self._evidence, self._fit) if self._evidence.repeated else None

    def _is_sound(self, oddities: Sequence[Oddity]) -> bool:
        """Any two calls may agree by chance, so most must. Nor may they agree only because they all send the same."""
        kept = self.without(oddities)
        steady = _varied(self._calls) - _varied(kept)
        usual = {name: self.without([each for each in oddities if _member(each) == name]) for name in steady}
        return 2 * len(kept) > len(self._calls) and not any(name in _varied(usual[name]) for name in steady)


def _in_form(calls: Sequence[Observation]) -> dict[Oddity, list[Observation]]:
    """The forms that at most a third of the calls have, other than the commonest in which a member is often sent."""
    found: dict[Oddity, list[Observation]] = defaultdict(list)
    for name in dict.fromkeys(name for call in calls for name in call.members):
        forms = {call: form_of(call.members, name) for call in calls}
        counts, sent = Counter(forms.values()), Counter(forms[call] for call in calls if name in call.members)
        usual = sent.most_common(1)[0][0] if _RARE * sent.total() > len(calls) else None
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


def _flaws(evidence: Evidence, fit: Callable[[], Fields]) -> Flaws:
    try:
        fields = fit()
    except Unplannable:
        return None
    unknown = (name for name, each in fields.assignments.items() if any(isinstance(r, Assumed) for r in each.rules()))
    answers = [_ANSWER] if len({bool(call.answered) for call in evidence.observations}) > 1 else []
    return {*unknown, *answers, *(name for name, role in fields.roles.items() if role == "fixed")}


def declining(plan: EntityPlan, oddities: Sequence[Oddity]) -> EntityPlan:
    return evolve(plan, guards=(*plan.guards, *(Guard(oddity, None) for oddity in oddities)))
