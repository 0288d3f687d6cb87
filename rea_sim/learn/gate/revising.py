"""What a run of the gate shows to be wrong with the model of the reads, rather than with a write.

A write that several calls bear out is still served when it also moves something that no rule explains, provided that
every read which would show the difference is declined from then on.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from attrs import Factory, define, evolve

from rea_sim.events.findings import CheckFailed, CheckPassed
from rea_sim.events.log import Entry
from rea_sim.learn.comparing import locate
from rea_sim.learn.reads.sightings import Sighting
from rea_sim.learn.relations.relations import Relations
from rea_sim.model.links import Link
from rea_sim.model.model import Model
from rea_sim.model.plans import Assignment, EntityPlan, ParentEffect, Plan
from rea_sim.model.rules.sources import Unknown
from rea_sim.model.views import ItemView, ListView, RecordedView
from rea_sim.values.json import equal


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
        size = len(self.lists) + sum(map(len, self.fields.values()))
        checks = [event for entry in entries for event in entry.events if isinstance(event, CheckPassed | CheckFailed)]
        for type, name in (*_driven(relations, model, checks), *_drifted(relations, model, plans)):
            self.fields[type].add(name)
        if size == len(self.lists) + sum(map(len, self.fields.values())):
            self.lists.update(_unkept(model, checks))
        return size < len(self.lists) + sum(map(len, self.fields.values()))

    def forgetting(self, relations: Relations, plan: Plan) -> Plan:
        """The plan, making those fields unknown in the entities that its own belongs to."""
        if not isinstance(plan, EntityPlan):
            return plan
        effects = tuple(
            ParentEffect(link, Assignment(name, "unknown", Unknown()))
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


def _driven(
    relations: Relations, model: Model, checks: Sequence[CheckPassed | CheckFailed]
) -> Iterator[tuple[str, str]]:
    """The fields that no call sends, and that differed twice after writes to an entity's children."""
    survey, counts = relations.survey, defaultdict(set)
    for check in checks:
        view = model.views[check.tool]
        if isinstance(check, CheckFailed) and isinstance(view, ItemView | ListView):
            seen = survey.extraction.sightings.by_record.get(check.ordinal, [])
            for name, place in (locate(view, difference.pointer) for difference in check.differences):
                if name and (place or 0) < len(seen) and _follows_a_child(relations, seen[place or 0]):
                    counts[view.route.type, name].add(check.ordinal)
    for (type, name), ordinals in counts.items():
        # Once one field of a type is seen to be moved so, one sighting is enough for the next.
        often = len(ordinals) > 1 or any(len(found) > 1 for (other, _), found in counts.items() if other == type)
        if often and not any(name in found.members for found in survey.by_type[type]):
            yield type, name


def _drifted(relations: Relations, model: Model, plans: Collection[Plan]) -> Iterator[tuple[str, str]]:
    """The fields that moved after a write to a child, in a read that no check covers, and that no rule keeps."""
    survey = relations.survey
    effects = [e for plan in plans for e in plan.side_effects if isinstance(e, ParentEffect)]
    for type in dict.fromkeys(link.parent for link in relations.links if survey.by_type[link.child]):
        own, writes = model.types[type], survey.by_type[type]
        known = relations.kept(type) | own.volatile | {c.field for c in (*own.computed, *own.stamps)}
        known |= {e.assignment.field for e in effects if e.link.parent == type}
        known |= {name for found in writes for name in found.members}
        seen = sorted(survey.extraction.sightings.by_type[type][:400], key=lambda s: (s.key, s.look, s.step))
        for old, new in pairwise(seen):
            if (old.key, old.look) != (new.key, new.look):
                continue
            moved = [n for n in old.shown if n in new.shown and n not in known and not equal(old.shown[n], new.shown[n])]
            moved = [name for name in moved if type(new.shown[name]) is not dict]  # Copies have rules of their own.
            written = moved and any(o.key == new.key and old.step < o.step < new.step for o in writes)
            if moved and not written and _follows_a_child(relations, new):
                yield from ((type, name) for name in moved)


def _follows_a_child(relations: Relations, sighting: Sighting) -> bool:
    survey = relations.survey
    earlier = [
        s.step
        for s in survey.extraction.sightings.by_entity[sighting.key]
        if s.step < sighting.step and s.look == sighting.look
    ]
    for link in (link for link in relations.links if link.parent == sighting.key[0] != link.child):
        for found in survey.by_type[link.child][:400]:
            if max(earlier, default=-1) < found.step < sighting.step and survey.manifest.is_repeated(
                found.call.tool.name
            ):
                child = survey.after(found.record).entity(found.key) or found.before
                if child and any(p.key == sighting.key for p in link.parents(survey.before(found.record), child)):
                    return True
    return False


def _unkept(model: Model, checks: Sequence[CheckPassed | CheckFailed]) -> Iterator[str]:
    """The lists that contradict writes which several item reads confirm, at their first check or in their envelope."""
    confirmed: dict[str, set[int]] = defaultdict(set)
    first: dict[str, CheckPassed | CheckFailed] = {}
    for check in checks:
        if len(check.subject) == 2 and (check.confirms or isinstance(check, CheckFailed)):
            first.setdefault(check.tool, check)
            around = isinstance(check, CheckFailed) and all(
                locate(model.views[check.tool], d.pointer) == (None, None) and type(d.recorded) is not list
                for d in check.differences
            )
            first |= {check.tool: check} if around else {}
        for write in check.confirms if len(check.subject) == 3 else ():
            confirmed[write.tool].add(write.ordinal)
    for tool, check in first.items():
        blamed = check.contradicts if isinstance(check, CheckFailed) else ()
        if blamed and all(len(confirmed[write.tool]) > 1 for write in blamed):
            yield tool
