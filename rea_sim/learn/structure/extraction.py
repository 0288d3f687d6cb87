"""What the reads show before any write is modelled: the types, and the initial state."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from rea_sim.learn.structure.blanks import find_blanks
from rea_sim.learn.structure.discovery import find_schema
from rea_sim.learn.structure.documents import Unlisted, unlisted_view
from rea_sim.learn.structure.drift import ages, drifts, shuffled
from rea_sim.learn.structure.envelopes import members_beside, minted_everywhere
from rea_sim.learn.structure.flags import touches
from rea_sim.learn.structure.initial import closed_collections, unreached_reads, unreached_sightings, window_end
from rea_sim.learn.structure.layouts import find_layouts
from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.outlets import Outlet
from rea_sim.learn.structure.reach import Reach
from rea_sim.learn.structure.sightings import Sighting, Sightings
from rea_sim.learn.structure.spellings import LookName, Spelling, learn_spellings
from rea_sim.model.links import PARENT
from rea_sim.model.operations import Operation
from rea_sim.model.options import Options
from rea_sim.model.queries.syntax import arguments
from rea_sim.model.shapes import Shape
from rea_sim.model.state import ASIDE, Entity, Key
from rea_sim.model.views import DocumentView, View
from rea_sim.values import paths, words
from rea_sim.values.json import ABSENT, Json, Object
from rea_sim.values.pointers import at


class Extraction:
    def __init__(self, manifest: Manifest, options: Options) -> None:
        manifest = manifest.filled(find_blanks(manifest))
        self.manifest = manifest = manifest.flattened(find_layouts(manifest))
        self.schema = find_schema(manifest, options)
        self.sightings = Sightings(manifest, self.schema)
        self.reach = Reach(manifest, self.schema, self.sightings)
        self.initial: set[int] = set()
        """The ordinals of the reads that show the initial state."""
        self.volatile: dict[str, frozenset[str]] = {}
        self.touches: dict[str, Object] = {}
        self.spellings: dict[LookName, Spelling] = {}
        self.beside: dict[str, tuple[str, ...]] = {}
        """By type: the members of an item's envelope that belong to the entity."""
        self.unlisted: dict[str, Unlisted] = {}
        declared = {paths.pattern(template): names for template, names in options.volatile.items()}
        for template, outlets in list(self.schema.types.items()):
            self._extract(template, outlets, declared.get(paths.pattern(template), ()))
        minted = minted_everywhere(manifest, self.schema.outlets())
        for tool in manifest.tools.values():
            if not tool.writes and tool.name not in self.sightings.outlets:
                self.unlisted[tool.name] = unlisted_view(manifest, tool, minted)
                self.initial.update(record.ordinal for record in self.unlisted[tool.name].initial)
        self.entities = self._initial_entities()

    def _extract(self, template: str, outlets: list[Outlet], declared: Sequence[str]) -> None:
        manifest, seen = self.manifest, self.sightings.by_type[template]
        moves = list(drifts(seen))
        touched = touches(manifest, self.sightings, outlets)
        moving = frozenset(name for _, _, name in moves) | frozenset(declared) | shuffled(manifest, seen) | ages(seen)
        bound = window_end(manifest, self.sightings, outlets, moving)
        initial = self._initial_reads(outlets, bound, reads_write=bool(touched))
        initial |= set() if touched else unreached_reads(self.reach, outlets, initial)
        self.initial |= initial
        self.touches |= touched
        self.volatile[template] = moving.difference(*touched.values())
        self.spellings |= learn_spellings(manifest, outlets, seen, initial, moving)
        self.beside[template] = members_beside(outlets[0])

    def _initial_reads(self, outlets: list[Outlet], bound: Operation | None, reads_write: bool) -> set[int]:
        """The reads before the bound. Where an item read writes, the other views count only up to its first call."""
        manifest = self.manifest
        records = (record for outlet in outlets for record in outlet.records)
        initial = {record.ordinal for record in records if bound is None or manifest.precedes(record, bound)}
        if reads_write:
            first = manifest.step[outlets[0].records[0].ordinal]
            others = (record.ordinal for outlet in outlets[1:] for record in outlet.records)
            initial -= {ordinal for ordinal in others if manifest.step[ordinal] > first}
        return initial

    def beside_of(self, outlet: Outlet) -> tuple[str, ...]:
        """A type's other item reads have those members only if they have the same envelope."""
        names = self.beside[outlet.route.type] if outlet.kind == "item" else ()
        return tuple(name for name in names if at(outlet.records[0].response.value, (name,)) is not ABSENT)

    def stored(self, sighting: Sighting) -> Object:
        """What a sighting says of the entity, under the names in which it is stored."""
        outlet = sighting.outlet
        fields = self.spellings[sighting.look].stored(sighting.shown)
        if outlet.route.parent_template:
            values = self.manifest.calls[sighting.record.ordinal].values
            fields = {**fields, PARENT: outlet.route.conditions(values)[PARENT]}
        if names := self.beside_of(outlet):
            body = sighting.record.response.value
            fields = {**fields, **{ASIDE + name: body[name] for name in names if name in body}}
        return fields

    def disown(self, made: set[Key]) -> None:
        """Entities that a write is seen to make were not there at first, and no read that shows them is initial."""
        wrong = {entity.key for entity in self.entities if entity.key in made}
        self.entities = tuple(entity for entity in self.entities if entity.key not in wrong)
        self.initial -= {seen.record.ordinal for key in wrong for seen in self.sightings.by_entity[key]}

    def documents(self, by_tool: Mapping[str, View] | None = None) -> dict[str, Json]:
        views = by_tool.values() if by_tool else (found.view for found in self.unlisted.values())
        documents = (view for view in views if isinstance(view, DocumentView))
        return {view.path: self.manifest.record(view.ordinal).response.value for view in documents}

    def _initial_entities(self) -> tuple[Entity, ...]:
        seen: dict[Key, list[Sighting]] = {}
        for record in self.manifest.records:
            if record.ordinal in self.initial:
                for sighting in self.sightings.by_record.get(record.ordinal, ()):
                    seen.setdefault(sighting.key, []).append(sighting)
        closed = closed_collections(self.manifest, self.schema, self.initial)
        spelled = {(key[0], paths.plainest(key[1])): key[1] for key in [*closed, *seen]}
        for key in self.sightings.by_entity:
            is_new = key not in seen and spelled.setdefault((key[0], paths.plainest(key[1])), key[1]) == key[1]
            if is_new and key[:2] not in closed and (unreached := unreached_sightings(self.reach, key)):
                seen[key] = unreached
        return tuple(
            Entity(key, self._merged(seen[key]), rank, tuple(dict.fromkeys(each.record.ordinal for each in seen[key])))
            for rank, key in enumerate(self._in_order(list(seen)))
        )

    def _merged(self, seen: list[Sighting]) -> Object:
        """A plain read wins over a variant, then the type's earlier outlet, then the later read."""
        outlets = self.schema.types[seen[0].key[0]]
        fields: Object = {}
        for sighting in sorted(seen, key=lambda each: (each.variant != (), outlets.index(each.outlet), -each.step)):
            for name, value in self.stored(sighting).items():
                shown_as = name[1:].rpartition("@")[0] if name[:1] == ASIDE else ""
                # A view's own value is kept only where the stored one does not give it.
                if shown_as not in fields or self._spelled(sighting, fields, shown_as) != value:
                    fields.setdefault(name, value)
        return fields

    def _spelled(self, sighting: Sighting, fields: Object, name: str) -> Json:
        return self.spellings[sighting.look].shape().spelled_as(fields, name)

    def _in_order(self, keys: list[Key]) -> list[Key]:
        """By first sighting, except that a collection stands as a list that shows all of it and asks for no order."""
        places: dict[tuple[str, str], list[int]] = defaultdict(list)
        for index, key in enumerate(keys):
            places[key[0], key[1]].append(index)
        ordered = list(keys)
        held = set(keys)
        for listing in self._unsorted_listings():
            listed, own = [key for key in listing if key in held], places[listing[0][:2]]
            if len(set(listed)) == len(listed) == len(own):
                for index, key in zip(own, listed, strict=True):
                    ordered[index] = key
        return ordered

    def _unsorted_listings(self) -> Iterator[list[Key]]:
        """What the lists that asked for no order showed. The outlet that wins comes last, and initial lists later."""
        lists = [outlet for outlet in self.schema.outlets() if outlet.kind == "list"]
        records = [record for outlet in reversed(lists) for record in outlet.records]
        initial = [record for record in records if record.ordinal in self.initial]
        listed = {seen[0].key[:2] for record in initial if (seen := self.sightings.by_record[record.ordinal])}
        later = (
            r
            for r in reversed(records)
            if (seen := self.sightings.by_record[r.ordinal]) and seen[0].key[:2] not in listed
        )
        for record in (*later, *initial):
            call, seen = self.manifest.calls[record.ordinal], self.sightings.by_record[record.ordinal]
            sorts = any(words.squashed(name[-1]) in words.SORT_NAMES for name in arguments(call.query, call.body))
            if seen and not sorts:
                yield [sighting.key for sighting in seen]

    def names(self, outlet: Outlet) -> set[str]:
        """Every field that an outlet ever showed."""
        return {
            name for look, spelling in self.spellings.items() if look[0] == outlet.tool.name for name in spelling.shown
        }

    def fallback_shape(self, type: str) -> Shape:
        """For a list that never showed an entity: the shape of the type's other views."""
        looks = ((outlet.tool.name, ()) for outlet in self.schema.types[type] if outlet.kind != "field")
        known = next((self.spellings[look] for look in looks if look in self.spellings), None)
        return known.shape() if known else Shape(frozenset(), frozenset(), hidden=frozenset())
