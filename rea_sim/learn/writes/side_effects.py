"""What a write does beyond its own entity: to its parents, to its children, and the child that comes with it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice

from attrs import evolve

from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.observe.targets import Target
from rea_sim.learn.relations.relations import Relations
from rea_sim.learn.writes.creates import created_fields
from rea_sim.learn.writes.evidence import POOLED_WRITES, Evidence, Unplannable
from rea_sim.learn.writes.stamping import ParentStamps
from rea_sim.model.addresses import ByKey, Part
from rea_sim.model.links import Link
from rea_sim.model.plans import ChildrenEffect, FirstChild, SideEffect
from rea_sim.model.state import Entity
from rea_sim.model.types import Route
from rea_sim.values import paths
from rea_sim.values.pointers import EACH, at, each_at

_MOST_DELETES = 16
_MOST_CHILDREN = 4
_FEWEST_PARENTS = 3
"""Fewer parents than this may have a child of one name by chance."""


class SideEffects:
    def __init__(self, survey: Survey, relations: Relations) -> None:
        self.survey, self.relations = survey, relations
        self._stamps = ParentStamps(survey, relations)
        self._embedded = {embedding.link for embedding in relations.embeddings}
        # An array of embedded copies loses them by its own invariant.
        followed = (link for link in relations.links if link.field and not (link in self._embedded and link.is_many))
        self._fates = {link: self._fate(link) for link in followed}

    def of(self, evidence: Evidence) -> tuple[SideEffect, ...]:
        found: list[SideEffect] = [*self._stamps.of(evidence.target)]
        if evidence.target.effect == "delete":
            found += self._children(evidence.type, evidence.target.tool.name)
        elif evidence.target.effect == "create":
            found += self._first_children(evidence)
        return tuple(found)

    # The children of a deleted entity

    def _fate(self, link: Link) -> ChildrenEffect | None:
        """What deleting a parent was seen to do to its children. Where the deletes disagree, the next is declined."""
        writes = self.survey.by_type[link.parent]
        deletes = [write for write in writes if write.target.effect == "delete" and write.before]
        if len(deletes) < 2:
            return None
        fates: dict[str, list[int]] = {}
        before = self.survey.history.before
        families = (
            (each, link.children(before(each.step), each.before)) for each in deletes[:POOLED_WRITES] if each.before
        )
        for delete, children in islice((family for family in families if family[1]), _MOST_DELETES):
            assert delete.before is not None
            for child in children[:_MOST_CHILDREN]:
                if fate := self._next_known(link, child, delete.before, delete.step):
                    fates.setdefault(fate, []).append(delete.record.ordinal)
        if not fates:
            return None
        action = next(iter(fates)) if len(fates) == 1 else "decline"
        return ChildrenEffect(link, action, tuple(dict.fromkeys(fates.get(action, ()))))

    def _next_known(self, link: Link, child: Entity, parent: Entity, step: int) -> str | None:
        """Once a child is gone, another may be given its id, and says nothing of it."""
        gone = next((when for when, held in self.survey.history.versions[child.key] if when > step and not held), None)
        seen = next(self.survey.extraction.sightings.after(child.key, step), None)
        if seen and (gone is None or seen.step < gone):
            if link.is_many and link.pointer[0] in seen.shown:
                return "keep" if parent.fields.get(link.field) in each_at(seen.shown, link.pointer) else "clear"
            return "clear" if at(seen.shown, link.pointer) is None else "keep"
        deleted_itself = any(write.key == child.key and write.step == gone for write in self.survey.by_type[link.child])
        return "delete" if gone is not None and not deleted_itself else None

    @cached_property
    def _referred_ones_go(self) -> bool:
        """Whether the application ever deleted an entity that another referred to. Many refuse to."""
        return any(
            found.before and link.children(self.survey.before(found.record), found.before)
            for link in self.relations.links
            for found in self.survey.by_type[link.parent][:POOLED_WRITES]
            if link.field and found.target.effect == "delete"
        )

    def _is_optional(self, link: Link) -> bool:
        """A reference that some entity does without can be emptied. One that all have may well forbid the delete."""
        children = (entity for entity in self.survey.extraction.entities if entity.type == link.child)
        return any(child.fields.get(str(link.pointer[0])) is None for child in children)

    def _children(self, type: str, tool: str) -> Iterator[ChildrenEffect]:
        repeated = self.survey.manifest.is_repeated(tool)
        for link in self.relations.links:
            if link.parent != type:
                continue
            if link.pointer and not link.field:
                yield ChildrenEffect(link, "delete")
            elif link not in self._fates or self._nests(type, link.child):
                continue
            elif self._nests(link.child, type):
                # Children go with their parent's path, but one that holds its parent may forbid the delete.
                may_forbid = link in self._embedded and not self._referred_ones_go
                yield from [ChildrenEffect(link, "decline")] if may_forbid and repeated else ()
            elif fate := self._fates[link]:
                # A copy is emptied by its own invariant.
                is_needed = fate.action != "keep" and not (fate.action == "clear" and link in self._embedded)
                yield from [fate] if is_needed else ()
            elif repeated and (action := self._likely_fate(link)):
                yield ChildrenEffect(link, action)

    def _likely_fate(self, link: Link) -> str | None:
        """For a link that no recorded delete shows. Few applications leave a reference to nothing, as a store does."""
        seen = {fate.action for fate in self._fates.values() if fate}
        if seen == {"keep"} or (link.is_many and link.pointer[-1] != EACH):
            return None
        if link.is_many:  # An array of keys is a table of pairs, whose rows go with either end.
            return "clear" if seen or self.relations.invariants else None
        if self._is_optional(link):
            return None if link in self._embedded else "clear"
        if self._shows_only_within(link):
            return "delete"
        return "doubt" if self._referred_ones_go else "decline"

    def _shows_only_within(self, link: Link) -> bool:
        """Children that only their parent's answers show cannot be seen again once it is gone."""
        outlets = self.survey.extraction.schema.types[link.child]
        records = (record for outlet in outlets for record in outlet.records)
        return all(outlet.kind == "list" for outlet in outlets) and all(
            type(record.request.value) is dict and tuple(record.request.value) == link.pointer for record in records
        )

    def _nests(self, child: str, parent: str) -> bool:
        return self.relations.nesting.get(child) == Link(child, parent)

    # The child that a create brings with it

    def _first_children(self, evidence: Evidence) -> Iterator[FirstChild]:
        for link in (link for link in self.relations.nesting.values() if link.parent == evidence.type):
            count = len(paths.parameter_positions(link.child))
            target = Target(
                evidence.target.tool, "create", [], ByKey(Route(link.child, tuple(range(count))), creates=True)
            )
            born = [child for found in evidence.observations if (child := self._born_with(link, found, target))]
            if len(born) > 1:
                own = Evidence(self.survey, self.relations, target, False)
                own.repeated = True
                with suppress(Unplannable):
                    if not (fields := created_fields(own, born)).unknown:
                        yield FirstChild(link, tuple(fields.assignments.values()))

    def _born_with(self, link: Link, found: Observation, target: Target) -> Observation | None:
        """The one child of a created entity that no call made, as if the create had made it."""
        collection, history = link.collection_under(Entity(found.key, {})), self.survey.history
        made = {other.key for other in self.survey.by_type[link.child] if other.before is None}
        unmade = list(islice((key for key in history.keys(link.child, collection) if key not in made), 2))
        if len(unmade) != 1 or not (child := history.versions[unmade[0]][0][1]):
            return None
        call = evolve(found.call, values=paths.values_in(link.child, collection))
        return Observation(
            found.record, call, found.step + 1, target, child.key, Part(collection, None, {}), child.fields
        )


def brings_children(relations: Relations, link: Link, held: Sequence[Entity]) -> bool:
    """Whether there are signs that a parent never starts without children: it names one, or all have the same one."""
    back_links = (other for other in relations.links if (other.child, other.parent) == (link.parent, link.child))
    if any(len(other.pointer) == 1 for other in back_links):
        return True
    names_by_parent: dict[str, set[object]] = {}
    for child in held:
        name = str(child.fields["name"]) if "name" in child.fields else child.key
        names_by_parent.setdefault(child.collection, set()).add(name)
    return len(names_by_parent) >= _FEWEST_PARENTS and bool(set.intersection(*names_by_parent.values()))
