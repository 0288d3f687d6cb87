"""The calls that one plan is fitted on, and what their type and the application add to them."""

from collections.abc import Sequence

from attrs import evolve

from rea_sim.learn.observe.observations import Observation
from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.observe.targets import Target
from rea_sim.learn.relations.relations import Relations
from rea_sim.learn.rules.samples import Sample
from rea_sim.learn.writes.openness import is_operation
from rea_sim.model.addresses import Address, ByValue, path_values
from rea_sim.model.generators import Draws
from rea_sim.model.guards import form_of
from rea_sim.model.rules.base import Scope
from rea_sim.model.state import ASIDE, Entity
from rea_sim.model.views import query_key
from rea_sim.values.json import ABSENT, Json, Object, as_text, equal, kind

FIRST_CALLS = 12
MOST_CALLS = 32
"""A plan is fitted on a tool's first calls, and on later ones with bodies of other forms. The gate checks the rest."""
POOLED_WRITES = 200
"""How many of a type's writes, by any tool, are pooled as evidence. The bound keeps learning linear."""

QueryPairs = tuple[tuple[str, str], ...]


class Unplannable(Exception):
    """A plan cannot be built. It carries the verdict's reason, and what a person needs to see why."""

    def __init__(self, reason: str, detail: str, ordinal: int | None = None) -> None:
        super().__init__(detail)
        self.reason, self.detail, self.ordinal = reason, detail, ordinal


class Evidence:
    def __init__(self, survey: Survey, relations: Relations, target: Target, open: bool) -> None:
        self.survey, self.relations, self.target, self.open = survey, relations, target, open
        self.type = target.route.type
        self.id_field = survey.extraction.schema.id_field(self.type)
        self.volatile = survey.extraction.volatile[self.type]
        self.held: Sequence[Entity] = relations.held[self.type]
        self._scopes: dict[Observation, Scope] = {}
        self.arguments = self._arguments()
        """The query parameters that spell a field of the entity, each with that field if it is sent as held."""
        self.query = self._query_of(survey.by_target[target][0]) if survey.by_target[target] else ()
        self.keep_to(survey.by_target[target])

    @property
    def address(self) -> Address:
        assert self.target.address is not None
        return self.target.address

    def _is_repeated(self) -> bool:
        calls = len(ordinals(self.observations))
        if calls > 1 or isinstance(self.address, ByValue):
            return True
        return calls == 1 and self._tool_also_wrote_another_way()

    def _tool_also_wrote_another_way(self) -> bool:
        survey, tool = self.survey, self.target.tool
        targets = survey.targets[tool.name]
        if len(survey.manifest.successes(tool)) < 2 or len(targets) < 2:
            return False
        return any(survey.by_target[other] for other in targets if other is not self.target)

    def _arguments(self) -> dict[str, str]:
        calls, found = self.survey.by_target[self.target][:FIRST_CALLS], {}
        queries = [dict(self.address.unread(call.call.query)) for call in calls]
        for name in queries[0] if queries else ():
            sent = [query.get(name) for query in queries]
            if None in sent or len(set(sent)) < 2:
                continue
            held = _spelled_by([call.before.fields if call.before else {} for call in calls], sent)
            if held or _spelled_by([call.after or {} for call in calls], sent):
                found[name] = held
        return found

    def _query_of(self, found: Observation) -> QueryPairs:
        """A call's query, less whatever in it names the entities."""
        return query_key(tuple(pair for pair in self.address.unread(found.call.query) if pair[0] not in self.arguments))

    def keep_to(self, calls: Sequence[Observation]) -> None:
        """From here on, only these calls are evidence."""
        self.observations = self._chosen(calls)
        self.repeated = self._is_repeated()
        """Whether there is a second call on which to try what the first suggests."""
        self.varied = len({frozenset(found.members) for found in self.observations}) > 1
        """Whether the calls differ in the members that they send."""

    def _chosen(self, everything: Sequence[Observation]) -> list[Observation]:
        shown = [found for found in everything if self.target.effect == "delete" or found.after is not None]
        usable = [found for found in shown if not found.unknown] or shown[:1]
        chosen: list[Observation] = []
        member_sets: set[frozenset[tuple[str, str]]] = set()
        for found in usable:
            members = frozenset((name, form_of(found.members, name)) for name in found.members)
            room = FIRST_CALLS if members in member_sets else MOST_CALLS
            if len(chosen) < room and self.needed_query(found) is not None:
                chosen.append(found)
                member_sets.add(members)
        return chosen

    def needed_query(self, found: Observation) -> QueryPairs | None:
        """What a call adds to the exemplar's query, for a member that only such calls send. Else None."""
        own = self._query_of(found)
        if set(own) <= set(self.query):
            return ()
        if set(self.query) <= set(own) and self.own_members(found):
            return tuple(pair for pair in own if pair not in self.query)
        return None

    def own_members(self, found: Observation) -> set[str]:
        """The members of a call that no call with another query sends."""
        query, calls = self._query_of(found), self.survey.by_target[self.target][:MOST_CALLS]
        return set(found.members).difference(*(other.members for other in calls if self._query_of(other) != query))

    def scope(self, found: Observation) -> Scope:
        """The call as a rule sees it, with every field already as it was recorded."""
        if found not in self._scopes:
            assert found.target.address is not None
            before, collection = found.before.fields if found.before else {}, found.part.collection
            self._scopes[found] = Scope(
                fields={**before, **(found.after or {})},
                state=self.survey.history.before(found.step),
                members=found.members,
                before=before,
                type=self.type,
                collection=collection,
                values=path_values(found.target.address, found.call, collection),
                draws=Draws("", found.record.start or 0.0),
                element=found.part.original.fields if found.part.original else ABSENT,
                query=found.call.query,
            )
        return self._scopes[found]

    def sample(self, found: Observation, field: str, value: Json) -> Sample:
        return Sample(evolve(self.scope(found), field=field), value, found.record.ordinal, found.record.end or 0)

    def samples(self, field: str, observations: Sequence[Observation]) -> list[Sample]:
        return [self.sample(found, field, after_of(found, field)) for found in observations]

    def is_computed(self, field: str, fields: Object) -> bool:
        return any(c.field == field and c.holds_for(Scope(fields)) for c in self.relations.computed[self.type])

    def is_shown(self, name: str) -> bool:
        """Whether some read shows a field, in the entity or beside it."""
        if name in self.survey.fields[self.type]:
            return True
        return name[:1] == ASIDE and name[1:] in self.survey.extraction.beside[self.type]

    def kinds(self, name: str, senders: Sequence[Observation]) -> frozenset[str]:
        """The JSON types that a member takes. None in particular, when the type's entities hold several."""
        own_values = [sender.members[name] for sender in senders]
        if not self.repeated:
            return frozenset(map(kind, own_values))
        writes = self.survey.by_type[self.type][:POOLED_WRITES] if self.is_shown(name) else ()
        pooled_values = [write.members[name] for write in writes if name in write.members and _keeps_kind(write, name)]
        sent = {kind(value) for value in (*pooled_values, *own_values) if not is_operation(value)}
        if any(map(is_operation, own_values)):
            return frozenset({*sent, "object"})
        held = self._held_kinds(name, senders)
        if len((sent | held) - {"null"}) > 1:
            return frozenset()
        return frozenset(sent | held if sent == {"null"} else sent | (held & {"null"}))

    def _held_kinds(self, name: str, senders: Sequence[Observation]) -> set[str]:
        """The JSON types of a field. They say something of its member only when that is stored as sent."""
        if self.relations.embedding(self.type, name):
            return {"null" for entity in self.held if entity.fields.get(name, ABSENT) is None}
        if any(not equal(sender.members[name], after_of(sender, name)) for sender in senders):
            return set()
        return {kind(entity.fields[name]) for entity in self.held if name in entity.fields}


def _keeps_kind(call: Observation, name: str) -> bool:
    """An application that turned a number into a text has not shown that another write may store a number."""
    kinds = kind(call.members[name]), kind(after_of(call, name))
    return kinds[0] == kinds[1] or not {"string", "number", "boolean"}.issuperset(kinds)


def _spelled_by(entities: Sequence[Object], texts: Sequence[str | None]) -> str:
    """The first field that holds each text in its entity, if any does."""
    pairs = list(zip(entities, texts, strict=True))
    return next((name for name in entities[0] if all(as_text(each.get(name)) == text for each, text in pairs)), "")


def before_of(call: Observation, name: str) -> Json:
    return call.before.fields.get(name, ABSENT) if call.before else ABSENT


def after_of(call: Observation, name: str) -> Json:
    return (call.after or {}).get(name, ABSENT)


def ordinals(observations: Sequence[Observation]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(found.record.ordinal for found in observations))
