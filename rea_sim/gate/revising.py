"""What a run of the gate shows to be wrong with the model of the reads, rather than with a write.

A write that several calls bear out is still served when it also moves something that no rule explains, provided that
every read which would show the difference is declined from then on.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from operator import attrgetter

from attrs import Factory, define, evolve

from rea_sim.events.findings import CheckFailed, CheckPassed
from rea_sim.events.log import Entry
from rea_sim.learn.comparing import locate
from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.relations.relations import Relations
from rea_sim.learn.structure.sightings import Sighting
from rea_sim.model.links import Link
from rea_sim.model.lists import ListView
from rea_sim.model.model import Model
from rea_sim.model.plans import Assignment, EntityPlan, ParentEffect, Plan
from rea_sim.model.rules.unknowns import Assumed
from rea_sim.model.state import Key
from rea_sim.model.views import ItemView, RecordedView
from rea_sim.values.json import equal

_SAMPLE = 400
"""How many of a type's writes or sightings are searched, so that learning stays linear."""
_COLLECTION_PARTS, _KEY_PARTS = 2, 3
"""A check's subject is told by its length: a type and a collection, with an id when it is an entity."""

Check = CheckPassed | CheckFailed


@define
class Revision:
    fields: dict[str, set[str]] = Factory(lambda: defaultdict(set))
    """By type: the fields that writes to other types move."""
    lists: set[str] = Factory(set)
    """The list tools that no write keeps true."""

    def applied(self, model: Model) -> Model:
        """The model under which the gate passes over them."""
        types = {name: evolve(type, volatile=type.volatile | self.fields[name]) for name, type in model.types.items()}
        views = {name: RecordedView(name, "list-differs") for name in self.lists}
        return evolve(model, types=types, views={**model.views, **views})

    def extend(self, relations: Relations, model: Model, entries: Sequence[Entry], plans: Collection[Plan]) -> bool:
        """Take in a run's failures. False when they show nothing new."""
        size = self._size()
        checks = [event for entry in entries for event in entry.events if isinstance(event, Check)]
        for type, name in (*_driven(relations, model, checks), *_drifted(relations, model, plans)):
            self.fields[type].add(name)
        # A field may be all that was wrong with a list, so lists are given up only when no field is left to try.
        if self._size() == size:
            self.lists.update(_unkept(model, checks))
        return self._size() > size

    def _size(self) -> int:
        return len(self.lists) + sum(map(len, self.fields.values()))

    def forgetting(self, relations: Relations, plan: Plan) -> Plan:
        """The plan, making those fields unknown in the entities that its own belongs to."""
        if not isinstance(plan, EntityPlan):
            return plan
        effects = tuple(
            ParentEffect(link, Assignment(name, "unknown", Assumed()))
            for link in _links_up(relations, plan.type)
            for name in sorted(self.fields[link.parent])
        )
        others = tuple(
            other for each in plan.alternatives if isinstance(other := self.forgetting(relations, each), EntityPlan)
        )
        return evolve(plan, side_effects=plan.side_effects + effects, alternatives=others) if effects else plan

    def spoilers(self, model: Model) -> dict[str, frozenset[str]]:
        def writers(type: str) -> frozenset[str]:
            return frozenset(name for name, plan in model.plans.items() if getattr(plan, "type", None) == type)

        return {
            name: writers(view.route.type) for name in self.lists if isinstance(view := model.views[name], ListView)
        }


def _links_up(relations: Relations, type: str) -> list[Link]:
    return [link for link in relations.links_from(type) if link.parent != type]


def _driven(relations: Relations, model: Model, checks: Sequence[Check]) -> Iterator[tuple[str, str]]:
    """The fields that no call sends, and that differed twice after writes to an entity's children."""
    reads: dict[tuple[str, str], set[int]] = defaultdict(set)
    for check in checks:
        view = model.views[check.tool]
        if isinstance(check, CheckFailed) and isinstance(view, ItemView | ListView):
            for name in _differing_after_a_child(relations, view, check):
                reads[view.route.type, name].add(check.ordinal)
    # Once one field of a type is seen to be moved so, one sighting is enough for the next.
    moved_twice = {type for (type, _), ordinals in reads.items() if len(ordinals) > 1}
    for type, name in reads:
        if type in moved_twice and not any(name in found.members for found in relations.survey.by_type[type]):
            yield type, name


def _differing_after_a_child(relations: Relations, view: ItemView | ListView, check: CheckFailed) -> Iterator[str]:
    seen = relations.survey.extraction.sightings.by_record.get(check.ordinal, [])
    for difference in check.differences:
        name, place = locate(view, difference.pointer)
        index = place or 0
        if name and index < len(seen) and _follows_a_child(relations, seen[index]):
            yield name


def _drifted(relations: Relations, model: Model, plans: Collection[Plan]) -> Iterator[tuple[str, str]]:
    """The fields that moved after a write to a child, in a read that no check covers, and that no rule keeps."""
    survey = relations.survey
    for type in dict.fromkeys(link.parent for link in relations.links if survey.by_type[link.child]):
        explained = _explained_fields(relations, model, plans, type)
        seen = survey.extraction.sightings.by_type[type][:_SAMPLE]
        for old, new in pairwise(sorted(seen, key=attrgetter("key", "look", "step"))):
            if (old.key, old.look) != (new.key, new.look):
                continue
            moved = [name for name in old.shown if name not in explained and _has_moved(name, old, new)]
            if moved and not _is_written_between(survey.by_type[type], old, new) and _follows_a_child(relations, new):
                yield from ((type, name) for name in moved)


def _explained_fields(relations: Relations, model: Model, plans: Collection[Plan], type: str) -> set[str]:
    """The fields of a type that a rule keeps, that a call sends, or that are volatile."""
    own = model.types[type]
    effects = [effect for plan in plans for effect in plan.side_effects if isinstance(effect, ParentEffect)]
    return {
        *relations.kept(type),
        *own.volatile,
        *(each.field for each in (*own.computed, *own.stamps)),
        *(effect.assignment.field for effect in effects if effect.link.parent == type),
        *(name for found in relations.survey.by_type[type] for name in found.members),
    }


def _has_moved(name: str, old: Sighting, new: Sighting) -> bool:
    if name not in new.shown or type(new.shown[name]) is dict:  # Copies have rules of their own.
        return False
    return not equal(old.shown[name], new.shown[name])


def _is_written_between(writes: Sequence[Observation], old: Sighting, new: Sighting) -> bool:
    return any(found.key == new.key and old.step < found.step < new.step for found in writes)


def _follows_a_child(relations: Relations, sighting: Sighting) -> bool:
    """Whether a repeated tool wrote one of the entity's children since the same view last showed the entity."""
    survey, type = relations.survey, sighting.key[0]
    alike = (other.step for other in survey.extraction.sightings.by_entity[sighting.key] if other.look == sighting.look)
    last_shown = max((step for step in alike if step < sighting.step), default=-1)
    for link in relations.links:
        if link.parent != type or link.child == type:
            continue
        for found in survey.by_type[link.child][:_SAMPLE]:
            if last_shown < found.step < sighting.step and _wrote_child_of(survey, found, link, sighting.key):
                return True
    return False


def _wrote_child_of(survey: Survey, found: Observation, link: Link, key: Key) -> bool:
    if not survey.manifest.is_repeated(found.call.tool.name):
        return False
    child = survey.after(found.record).entity(found.key) or found.before
    return child is not None and any(parent.key == key for parent in link.parents(survey.before(found.record), child))


def _unkept(model: Model, checks: Sequence[Check]) -> Iterator[str]:
    """The lists that contradict writes which several item reads confirm, at their first check or in their envelope."""
    confirmed = _confirmed_by_items(checks)
    for tool, check in _deciding_checks(model, checks).items():
        blamed = check.contradicts if isinstance(check, CheckFailed) else ()
        if blamed and all(len(confirmed[write.tool]) > 1 for write in blamed):
            yield tool


def _confirmed_by_items(checks: Sequence[Check]) -> dict[str, set[int]]:
    """By write tool: the calls that an item read confirms."""
    confirmed: dict[str, set[int]] = defaultdict(set)
    for check in checks:
        if len(check.subject) == _KEY_PARTS:
            for write in check.confirms:
                confirmed[write.tool].add(write.ordinal)
    return confirmed


def _deciding_checks(model: Model, checks: Sequence[Check]) -> dict[str, Check]:
    """By list tool: its last check that failed only in the envelope, or else its first that showed anything."""
    deciding: dict[str, Check] = {}
    for check in checks:
        if len(check.subject) != _COLLECTION_PARTS:
            continue
        if isinstance(check, CheckFailed) and _differs_only_in_envelope(model, check):
            deciding[check.tool] = check
        elif isinstance(check, CheckFailed) or check.confirms:
            deciding.setdefault(check.tool, check)
    return deciding


def _differs_only_in_envelope(model: Model, check: CheckFailed) -> bool:
    view = model.views[check.tool]
    return all(
        locate(view, difference.pointer) == (None, None) and type(difference.recorded) is not list
        for difference in check.differences
    )
