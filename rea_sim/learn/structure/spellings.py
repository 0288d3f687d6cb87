"""How each view spells the stored fields, and so how what it shows is stored."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from attrs import Factory, define

from rea_sim.learn.structure.manifest import Manifest
from rea_sim.learn.structure.outlets import Outlet
from rea_sim.learn.structure.sightings import Sighting, Variant
from rea_sim.learn.structure.sorted_arrays import sorted_arrays
from rea_sim.model.order import SortKey
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.rules.composite import Preferring
from rea_sim.model.rules.sources import Constant, Field
from rea_sim.model.rules.transforms import Narrowed, Reformatted, SortedBy, Transform, outline_of, where_cut
from rea_sim.model.shapes import Shape
from rea_sim.model.state import ASIDE
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import Json, Object, as_text, equal

LookName = tuple[str, Variant]
Group = dict[LookName, Object]
"""What several views showed of one entity, with no write between."""
Pairs = Sequence[tuple[Json, Json]]
"""A field as it is stored, and as a view shows it."""

_PLAIN_TRANSFORMS = ("sorted", "null-if-empty", "empty-if-null", "string", "integer")


@define
class Spelling:
    """One variant of one view."""

    shown: set[str] = Factory(set)
    required: set[str] | None = None
    omitted: set[str] = Factory(set)
    rules: dict[str, Rule] = Factory(dict)
    stored_as: dict[str, str | None] = Factory(dict)
    """Where a field's shown value goes, when not under its own name. None when it says nothing of the entity."""
    sorted_arrays: list[str] = Factory(list)

    def stored(self, shown: Object) -> Object:
        if not self.stored_as:
            return shown
        return {place: value for name, value in shown.items() if (place := self.stored_as.get(name, name)) is not None}

    def shape(self, free: frozenset[str] | None = None) -> Shape:
        """`free` holds the members that calls sent, when the type stores any: an entity may lack each of them."""
        hidden = None if free is None else frozenset(self.omitted - self.shown)
        required = frozenset(self.required or ()) - (free or frozenset())
        return Shape(frozenset(self.shown), required, tuple(self.rules.items()), hidden)


def respellings(name: str, pairs: Pairs) -> Iterator[Rule]:
    """The rules under which every stored value gives the shown one."""
    for rule in _candidates(Field((name,)), [stored for stored, _ in pairs], [shown for _, shown in pairs]):
        if all(equal(rule.value(Scope({name: stored})), shown) for stored, shown in pairs):
            yield rule


def _candidates(field: Field, stored: list[Json], shown: list[Json]) -> Iterator[Rule]:
    """In order of precedence."""
    if shown and (moment := timestamp(shown[0])):
        yield Reformatted(field, moment.format)
    if outline := outline_of(shown):
        yield Narrowed(field, where_cut(outline, outline_of(stored)))
    yield from (Transform(function, field) for function in _PLAIN_TRANSFORMS)
    if outline and all(type(value) is list for value in shown):
        yield from (SortedBy(field, SortKey(member, down)) for down in (False, True) for member in outline)
    if len(shown) > 1:  # These two fit a single value too easily.
        yield from (Transform("length", field), Constant(shown[0]))


def learn_spellings(
    manifest: Manifest,
    outlets: Sequence[Outlet],
    sightings: Sequence[Sighting],
    initial: set[int],
    volatile: frozenset[str],
) -> dict[LookName, Spelling]:
    spellings = _with_shown_fields(sightings, initial)
    groups = _simultaneous(sightings, initial)
    _note_omissions(spellings, groups)
    for (look, name), pairs in _disagreements(outlets, spellings, groups).items():
        if name not in volatile:
            _respell(spellings[look], look, name, _first_respelling(sightings, look, name, pairs), pairs)
    for look, name in sorted_arrays(manifest, sightings):
        if name not in spellings[look].rules:
            spellings[look].rules[name] = Transform("sorted", Field((name,)))
            spellings[look].sorted_arrays.append(name)
    return spellings


def _with_shown_fields(sightings: Sequence[Sighting], initial: set[int]) -> dict[LookName, Spelling]:
    """The fields that each view ever showed, and those that it always did."""
    spellings: dict[LookName, Spelling] = defaultdict(Spelling)
    held = {sighting.key for sighting in sightings if sighting.record.ordinal in initial}
    made = [sighting.key for sighting in sightings if sighting.key not in held]
    for sighting in sightings:
        spelling = spellings[sighting.look]
        spelling.shown.update(sighting.shown)
        if spelling.required is None:
            spelling.required = set(sighting.shown)
        # One read of one new entity that lacks a field does not show that the view may leave it out.
        if made != [sighting.key]:
            spelling.required &= sighting.shown.keys()
    return dict(spellings)


def _note_omissions(spellings: dict[LookName, Spelling], groups: Sequence[Group]) -> None:
    for group in groups:
        names = set().union(*group.values())
        for look, shown in group.items():
            spellings[look].omitted |= names - shown.keys()


def _first_respelling(sightings: Sequence[Sighting], look: LookName, name: str, pairs: Pairs) -> Rule | None:
    """A constant must be the only value that the view ever showed, and not just the only one among the pairs."""
    values = {as_text(seen.shown[name]) for seen in sightings if seen.look == look and name in seen.shown}
    return next((rule for rule in respellings(name, pairs) if len(values) == 1 or not isinstance(rule, Constant)), None)


def _respell(spelling: Spelling, look: LookName, name: str, found: Rule | None, pairs: Pairs) -> None:
    tool, variant = look
    own = f"{ASIDE}{name}@{'&'.join((tool, *variant))}"
    match found:
        case None if "&" in own and all(stored != shown for stored, shown in pairs):
            # A variant that is never the plain value.
            spelling.rules[name], spelling.stored_as[name] = Field((own,)), own
        case None:
            spelling.rules[name], spelling.stored_as[name] = Preferring(Field((own,)), Field((name,))), own
        case Constant() as rule:
            spelling.rules[name], spelling.stored_as[name] = rule, None
        case Transform(function="sorted") as rule:
            spelling.rules[name] = rule
            spelling.sorted_arrays.append(name)
        case rule:
            # The shown value tells less than the stored one, so it stands in only until that is known.
            spelling.rules[name], spelling.stored_as[name] = Preferring(rule, Field((own,))), own


def _disagreements(
    outlets: Sequence[Outlet], spellings: dict[LookName, Spelling], groups: Sequence[Group]
) -> dict[tuple[LookName, str], Pairs]:
    """For each field that a view shows otherwise than the view whose value wins: both values, at the same moments."""
    standing = {outlet.tool.name: index for index, outlet in enumerate(outlets)}
    ranked = sorted(spellings, key=lambda look: (look[1] != (), standing[look[0]], look[1]))
    owners = {name: look for look in reversed(ranked) for name in spellings[look].shown}
    found: dict[tuple[LookName, str], Pairs] = {}
    for look in ranked:
        for name in sorted(spellings[look].shown):
            pairs = _pairs(groups, name, owners[name], look) if owners[name] != look else []
            # A view that never showed an entity beside the winning one is held against those that agree with that.
            peers = (other for other in ranked[: ranked.index(look)] if (other, name) not in found and not pairs)
            pairs = pairs or next(filter(None, (_pairs(groups, name, other, look) for other in peers)), [])
            if any(stored != shown for stored, shown in pairs):
                found[look, name] = pairs
    return found


def _pairs(groups: Sequence[Group], name: str, owner: LookName, look: LookName) -> Pairs:
    both = (group for group in groups if name in group.get(look, ()) and name in group.get(owner, ()))
    return [(group[owner][name], group[look][name]) for group in both]


def _simultaneous(sightings: Sequence[Sighting], initial: set[int]) -> list[Group]:
    together: dict[object, Group] = defaultdict(dict)
    for sighting in sightings:
        moment = -1 if sighting.record.ordinal in initial else sighting.epoch
        if moment is not None:
            together[sighting.key, moment][sighting.look] = sighting.shown
    return [looks for looks in together.values() if len(looks) > 1]
