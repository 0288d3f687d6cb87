"""What a write does beyond its own entity: to its parents, to its children, and the child that comes with it."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

from rea_sim.learn.relations.relations import Relations
from rea_sim.learn.survey import Survey
from rea_sim.learn.writes.creates import CreateFitter
from rea_sim.learn.writes.evidence import Evidence
from rea_sim.learn.writes.observing import Observation
from rea_sim.learn.writes.targets import Target
from rea_sim.model.addresses import AtCollection, Part
from rea_sim.model.invariants import Embedding
from rea_sim.model.links import Link
from rea_sim.model.plans import Assignment, ChildrenEffect, FirstChild, ParentEffect, SideEffect
from rea_sim.model.rules.generated import Clock
from rea_sim.model.state import Entity
from rea_sim.model.types import Route
from rea_sim.values import paths, words
from rea_sim.values.clocks import ClockFormat, timestamp
from rea_sim.values.pointers import at

_SAMPLE = 16
_SOON = 1.0


class SideEffects:
    def __init__(self, survey: Survey, relations: Relations) -> None:
        self.survey, self.relations = survey, relations
        targets = [target for target in survey.by_target if survey.by_target[target]]
        self._stamps = {target: list(self._stamp_evidence(target)) for target in targets}
        self._fates = {link: self._fate(link) for link in relations.links if link.field and len(link.pointer) < 3}

    def of(self, evidence: Evidence) -> tuple[SideEffect, ...]:
        found: list[SideEffect] = [*self._parents(evidence)]
        if evidence.target.effect == "delete":
            found += self._children(evidence.type, evidence.target.tool.name)
        elif evidence.target.effect == "create":
            found += self._first_children(evidence)
        return tuple(found)

    # A parent's stamp

    def _stamp_evidence(self, target: Target) -> Iterator[tuple[Link, str, ClockFormat, list[int]]]:
        """Each clock of a parent that no call left behind, with the calls whose time it then showed."""
        for link in self.relations.links_from(target.route.type):
            sample = self.relations.held[link.parent][:1]
            for name, value in sample[0].fields.items() if sample else ():
                if (moment := timestamp(value)) and not words.names_creation(name):
                    outcomes = [
                        o for found in self.survey.by_target[target][:_SAMPLE] for o in self._stamped(link, name, found)
                    ]
                    if (shown := [ordinal for ordinal in outcomes if ordinal is not None]) and len(shown) == len(
                        outcomes
                    ):
                        yield link, name, moment.format, shown

    def _stamped(self, link: Link, name: str, found: Observation) -> Iterator[int | None]:
        """For each parent: the call's ordinal if its clock next showed the call's time, None if an earlier one."""
        state, record = self.survey.history.before(found.step), found.record
        child = self.survey.after(record).entity(found.key) or found.before
        for parent in link.parents(state, child)[:3] if child else ():
            later = (s for s in self.survey.extraction.sightings.after(parent.key, found.step) if name in s.shown)
            versions = (
                e.fields.get(name) for step, e in self.survey.history.versions[parent.key] if e and step > found.step
            )
            if not (seen := next(later, None)) or not (moment := timestamp(seen.shown[name])):
                continue
            start = math.floor(record.start or 0) if moment.instant % 1 == 0 else (record.start or 0) - 0.05
            own = any(
                found.step < o.step < seen.step and o.key == parent.key for o in self.survey.by_type[link.parent][:400]
            )
            if moment.instant < start:
                yield None
            elif moment.instant <= (record.end or 0) + (0 if moment.instant % 1 == 0 else _SOON / 20) and not own:
                yield from [record.ordinal] if any(value != parent.fields.get(name) for value in versions) else []

    def _parents(self, evidence: Evidence) -> Iterator[ParentEffect]:
        """A stamp that one call shows stands only if another call, of any tool, shows it too."""
        for link, name, format, shown in self._stamps.get(evidence.target, ()):
            everywhere = {
                n
                for found in self._stamps.values()
                for other, field, _, calls in found
                if (other, field) == (link, name)
                for n in calls
            }
            if len(everywhere) > 1:
                yield ParentEffect(link, Assignment(name, "clock", Clock(format), ordinals=tuple(dict.fromkeys(shown))))

    # The children of a deleted entity

    def _fate(self, link: Link) -> ChildrenEffect | None:
        deletes = [
            found for found in self.survey.by_type[link.parent] if found.target.effect == "delete" and found.before
        ]
        fates: dict[str, list[int]] = {}
        for found in deletes[:_SAMPLE] if len(deletes) > 1 else ():
            assert found.before is not None
            for child in link.children(self.survey.history.before(found.step), found.before)[:4]:
                if fate := self._next_known(link, child, found.step):
                    fates.setdefault(fate, []).append(found.record.ordinal)
        action = next(iter(fates)) if len(fates) == 1 else "decline" if fates else None
        return ChildrenEffect(link, action, tuple(dict.fromkeys(fates.get(action, ())))) if action else None

    def _next_known(self, link: Link, child: Entity, step: int) -> str | None:
        if seen := next(self.survey.extraction.sightings.after(child.key, step), None):
            return "clear" if at(seen.shown, link.pointer) is None else "keep"
        deleted = any(o.key == child.key and o.target.effect == "delete" for o in self.survey.by_type[link.child])
        return "delete" if self.survey.history.latest(child.key) is None and not deleted else None

    @cached_property
    def _referred_ones_go(self) -> bool:
        """Whether the application ever deleted an entity that another referred to. Many refuse to."""
        return any(
            found.before and link.children(self.survey.before(found.record), found.before)
            for link in self.relations.links
            for found in self.survey.by_type[link.parent][:200]
            if link.field and found.target.effect == "delete"
        )

    def _is_optional(self, link: Link) -> bool:
        """A reference that some entity does without can be emptied. One that all have may well forbid the delete."""
        children = (entity for entity in self.survey.extraction.entities if entity.type == link.child)
        return any(child.fields.get(str(link.pointer[0]), "") is None for child in children)

    def _children(self, type: str, tool: str) -> Iterator[ChildrenEffect]:
        followed = [found.link for found in self.relations.invariants if isinstance(found, Embedding)]
        cascades = any(fate and fate.action != "keep" for fate in self._fates.values())
        for link in (link for link in self.relations.links if link.parent == type):
            if link.pointer and not link.field:
                yield ChildrenEffect(link, "delete")
            elif (
                link.field
                and len(link.pointer) == 2
                and not (link in followed and self._is_optional(link))
                and not self._referred_ones_go
                and self.survey.manifest.is_repeated(tool)
            ):
                yield ChildrenEffect(link, "decline")
            elif len(link.pointer) == 2:
                fate = self._fates.get(link)
                yield from [fate] if fate and fate.action in ("delete", "decline") else []
            elif link in self._fates and self.relations.nesting.get(link.child) != Link(link.child, type):
                fate = self._fates[link] or (ChildrenEffect(link, "decline") if cascades else None)
                own_child = self.relations.nesting.get(type) == Link(type, link.child)
                yield from [fate] if fate and fate.action != "keep" and not own_child else []

    # The child that a create brings with it

    def _first_children(self, evidence: Evidence) -> Iterator[FirstChild]:
        for link in (link for link in self.relations.nesting.values() if link.parent == evidence.type):
            count = len(paths.parameter_positions(link.child))
            target = Target(evidence.target.tool, "create", [], AtCollection(Route(link.child, tuple(range(count)))))
            born = [child for found in evidence.observations if (child := self._born_with(link, found, target))]
            if len(born) > 1:
                own = Evidence(self.survey, self.relations, target, False)
                own.repeated = True
                fitter = CreateFitter(own, born)
                assignments = fitter.fit()
                yield from [] if fitter.misfits else [FirstChild(link, assignments)]

    def _born_with(self, link: Link, found: Observation, target: Target) -> Observation | None:
        collection, history = link.collection_under(Entity(found.key, {})), self.survey.history
        made = {other.key for other in self.survey.by_type[link.child] if other.before is None}
        unmade = list(islice((key for key in history.keys(link.child, collection) if key not in made), 2))
        if len(unmade) != 1 or not (child := history.versions[unmade[0]][0][1]):
            return None
        call = found.call._replace(values=paths.values_in(link.child, collection))
        return Observation(
            found.record, call, found.step + 1, target, child.key, Part(collection, None, {}), child.fields
        )


def brings_children(relations: Relations, link: Link, held: Sequence[Entity]) -> bool:
    """Whether there are signs that a parent never starts without children: it names one, or all have the same one."""
    if any(
        other.child == link.parent and other.parent == link.child and len(other.pointer) == 1
        for other in relations.links
    ):
        return True
    by_parent: dict[str, set[object]] = {}
    for entity in held:
        by_parent.setdefault(entity.collection, set()).add(
            str(entity.fields.get("name")) if "name" in entity.fields else entity.key
        )
    return len(by_parent) > 2 and bool(set.intersection(*by_parent.values()))
