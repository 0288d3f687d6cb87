"""The calls that one plan is fitted on, and what their type and the application add to them."""

from collections.abc import Sequence

from rea_sim.learn.relations.relations import Relations
from rea_sim.learn.survey import Survey
from rea_sim.learn.writes.observing import Observation
from rea_sim.learn.writes.openness import is_operation
from rea_sim.learn.writes.search import Sample, Search
from rea_sim.learn.writes.targets import Target
from rea_sim.model.addresses import ByArgument, ByQuery, ByValue, path_values
from rea_sim.model.generators import Draws
from rea_sim.model.rules.base import Scope
from rea_sim.model.state import ASIDE, Entity
from rea_sim.model.views import query_key
from rea_sim.values.json import ABSENT, Json, Object, as_text, kind

FIRST_CALLS = 12
MOST_CALLS = 32
"""A plan is fitted on a tool's first calls, and on later ones that send other members. The gate checks the rest."""


class Unplannable(Exception):
    """A plan cannot be built. It carries the verdict's reason, and what a person needs to see why."""

    def __init__(self, reason: str, detail: str, ordinal: int | None = None) -> None:
        super().__init__(detail)
        self.reason, self.detail, self.ordinal = reason, detail, ordinal


class Evidence:
    def __init__(self, survey: Survey, relations: Relations, target: Target, open: bool) -> None:
        self.survey, self.relations, self.target, self.open = survey, relations, target, open
        self.type = target.route.type
        self.id_field = survey.extraction.graph.id_field(self.type)
        self.volatile = survey.extraction.volatile[self.type]
        self.held: Sequence[Entity] = relations.held[self.type]
        self.query = self._query_of(survey.by_target[target][0]) if survey.by_target[target] else ()
        self.observations = self._chosen()
        calls = {found.record.ordinal for found in self.observations}
        self.repeated = (
            len(calls) > 1
            or isinstance(target.address, ByValue)
            or (
                len(calls) == 1
                and len(survey.manifest.successes(target.tool)) > 1
                and len(survey.targets[target.tool.name]) > 1
                and self._has_siblings()
            )
        )
        """Whether there is a second call on which to try what the first suggests."""
        self.varied = len({frozenset(found.members) for found in self.observations}) > 1
        """Whether the calls differ in the members that they send."""

    def _has_siblings(self) -> bool:
        others = (t for t in self.survey.targets[self.target.tool.name] if t is not self.target)
        return any(self.survey.by_target[other] for other in others)

    def _query_of(self, found: Observation) -> tuple[tuple[str, str], ...]:
        address = self.target.address
        named = address.name if isinstance(address, ByArgument) else None
        return () if isinstance(address, ByQuery) else query_key(tuple(p for p in found.call.query if p[0] != named))

    def _chosen(self) -> list[Observation]:
        everything = self.survey.by_target[self.target]
        usable = [o for o in everything if self.target.effect == "delete" or o.after is not None]
        usable = [found for found in usable if not found.unknown] or usable[:1]
        chosen: list[Observation] = []
        sets: set[frozenset[str]] = set()
        for found in usable:
            if self.needed_query(found) is not None and len(chosen) < (
                FIRST_CALLS if frozenset(found.members) in sets else MOST_CALLS
            ):
                chosen.append(found)
                sets.add(frozenset(found.members))
        return chosen

    def needed_query(self, found: Observation) -> tuple[tuple[str, str], ...] | None:
        """What a call adds to the exemplar's query, for a member that only such calls send. Else None."""
        own = self._query_of(found)
        if set(own) <= set(self.query):
            return ()
        return (
            tuple(p for p in own if p not in self.query)
            if set(self.query) <= set(own) and self.own_members(found)
            else None
        )

    def own_members(self, found: Observation) -> set[str]:
        others = (
            o for o in self.survey.by_target[self.target][:MOST_CALLS] if self._query_of(o) != self._query_of(found)
        )
        return set(found.members).difference(*(other.members for other in others))

    def scope(self, found: Observation, field: str = "") -> Scope:
        """The call as a rule sees it, with every field already as it was recorded."""
        assert found.target.address is not None
        before = found.before.fields if found.before else {}
        values = path_values(found.target.address, found.call, found.part.collection)
        draws = Draws("", found.record.start or 0.0)
        state = self.survey.history.before(found.step)
        fields = {**before, **(found.after or {})}
        element = found.part.original.fields if found.part.original else ABSENT
        return Scope(
            fields, state, found.members, before, self.type, found.part.collection, values, draws, field, element
        )

    def samples(self, field: str, observations: Sequence[Observation]) -> list[Sample]:
        return [Sample(self.scope(found, field), (found.after or {}).get(field, ABSENT)) for found in observations]

    def search(self, field: str, decided: Sequence[str]) -> Search:
        links = [
            link
            for link in self.relations.links_from(self.type)
            if not link.field or link.pointer[0] in (*decided, field)
        ]
        return Search(decided, links, field in self.volatile, self.is_fresh)

    def is_fresh(self, value: Json, scope: Scope) -> bool:
        """Whether no entity was known by this value before the call."""
        graph = self.survey.extraction.graph
        keys = ((type, name) for type in graph.types for name in {graph.id_field(type), "id"})
        return not any(scope.state.having(type, (name,), value) for type, name in keys)

    def is_computed(self, field: str, fields: Object) -> bool:
        return any(c.field == field and c.holds_for(Scope(fields)) for c in self.relations.computed[self.type])

    def is_shown(self, name: str) -> bool:
        return name in self.survey.classifier.fields[self.type] or (
            name[:1] == ASIDE and name[1:] in self.survey.extraction.beside[self.type]
        )

    def kinds(self, name: str, senders: Sequence[Observation]) -> frozenset[str]:
        """The JSON types that a member takes. None in particular, when the type's entities hold several."""
        sent = {kind(found.members[name]) for found in senders}
        if not self.repeated:
            return frozenset(sent)
        kin = (found.members[name] for found in self.survey.by_type[self.type][:200] if name in found.members)
        sent = {kind(value) for value in (*kin, *(found.members[name] for found in senders)) if not is_operation(value)}
        if any(is_operation(found.members[name]) for found in senders):
            return frozenset({*sent, "object"})
        stored = all(as_text(found.members[name]) == as_text((found.after or {}).get(name)) for found in senders)
        held = {kind(entity.fields[name]) for entity in self.held if name in entity.fields} if stored else set()
        return (
            frozenset()
            if len((sent | held) - {"null"}) > 1
            else frozenset(sent | (held - {"null"} if sent == {"null"} else set()))
        )


def ordinals(observations: Sequence[Observation]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(found.record.ordinal for found in observations))
