"""How each view spells the stored fields, and so how what it shows is stored."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from attrs import Factory, define

from rea_sim.learn.reads.outlets import Outlet, entity_places
from rea_sim.learn.reads.sightings import Sighting, Variant
from rea_sim.learn.tools.manifest import Manifest
from rea_sim.model.order import SortKey
from rea_sim.model.rules.base import Rule, Scope
from rea_sim.model.rules.composite import Preferring
from rea_sim.model.rules.sources import Constant, Field
from rea_sim.model.rules.transforms import Narrowed, Reformatted, SortedBy, Transform, outline_of
from rea_sim.model.shapes import Shape
from rea_sim.model.state import ASIDE
from rea_sim.values.clocks import timestamp
from rea_sim.values.json import ABSENT, Json, Object, as_text, equal

LookName = tuple[str, Variant]
Pairs = Sequence[tuple[Json, Json]]
"""A field as it is stored, and as a view shows it."""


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
    field, shown = Field((name,)), [value for _, value in pairs]
    candidates: list[Rule] = [Reformatted(field, moment.format) for value in shown[:1] if (moment := timestamp(value))]
    candidates += [Narrowed(field, outline)] if (outline := outline_of(shown)) else []
    candidates += [
        Transform(function, field) for function in ("sorted", "null-if-empty", "empty-if-null", "string", "integer")
    ]
    if all(type(value) is list for value in shown):
        members = list(outline or ())
        candidates += [SortedBy(field, SortKey(member, down)) for down in (False, True) for member in members]
    if len(pairs) > 1:
        candidates += [Transform("length", field), Constant(shown[0])]
    return (rule for rule in candidates if all(equal(rule.value(Scope({name: a})), b) for a, b in pairs))


def learn_spellings(
    manifest: Manifest,
    outlets: Sequence[Outlet],
    sightings: Sequence[Sighting],
    initial: set[int],
    volatile: frozenset[str],
) -> dict[LookName, Spelling]:
    spellings: dict[LookName, Spelling] = defaultdict(Spelling)
    held = {s.key for s in sightings if s.record.ordinal in initial}
    made = [s.key for s in sightings if s.key not in held]
    for sighting in sightings:
        spelling = spellings[sighting.look]
        spelling.shown.update(sighting.shown)
        if spelling.required is None:
            spelling.required = set(sighting.shown)
        # One read of one new entity that lacks a field does not show that the view may leave it out.
        if made != [sighting.key]:
            spelling.required &= sighting.shown.keys()
    for (look, name), pairs in _disagreements(outlets, sightings, initial, spellings).items():
        if name not in volatile:
            values = {as_text(s.shown[name]) for s in sightings if s.look == look and name in s.shown}
            rules = (rule for rule in respellings(name, pairs) if len(values) == 1 or not isinstance(rule, Constant))
            _respell(next(rules, None), spellings[look], f"{ASIDE}{name}@{'&'.join((look[0], *look[1]))}", name, pairs)
    for look, name in _sorted_arrays(manifest, sightings):
        if name not in spellings[look].rules:
            spellings[look].rules[name] = Transform("sorted", Field((name,)))
            spellings[look].sorted_arrays.append(name)
    return dict(spellings)


def _respell(found: Rule | None, spelling: Spelling, own: str, name: str, pairs: Pairs) -> None:
    match found:
        case None if len(pairs) == sum(stored != shown for stored, shown in pairs) and "&" in own:
            spelling.rules[name], spelling.stored_as[name] = (
                Field((own,)),
                own,
            )  # A variant that is never the plain value.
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
    outlets: Sequence[Outlet], sightings: Sequence[Sighting], initial: set[int], spellings: dict[LookName, Spelling]
) -> dict[tuple[LookName, str], Pairs]:
    """For each field that a view shows otherwise than the view whose value wins: both values, at the same moments."""
    standing = {outlet.tool.name: index for index, outlet in enumerate(outlets)}
    ranked = sorted(spellings, key=lambda look: (look[1] != (), standing[look[0]], look[1]))
    owners = {name: look for look in reversed(ranked) for name in spellings[look].shown}
    groups = _simultaneous(sightings, initial)
    for group in groups:
        names = set().union(*group.values())
        for look, shown in group.items():
            spellings[look].omitted |= names - shown.keys()

    def pairs(look: LookName, name: str) -> Pairs:
        both = (group for group in groups if name in group.get(look, ()) and name in group.get(owners[name], ()))
        return [(group[owners[name]][name], group[look][name]) for group in both]

    found = (
        ((look, name), pairs(look, name))
        for look in ranked
        for name in sorted(spellings[look].shown)
        if owners[name] != look
    )
    return {place: both for place, both in found if any(stored != shown for stored, shown in both)}


def _simultaneous(sightings: Sequence[Sighting], initial: set[int]) -> list[dict[LookName, Object]]:
    """What several views showed of one entity, with no write between."""
    together: dict[object, dict[LookName, Object]] = defaultdict(dict)
    for sighting in sightings:
        moment = -1 if sighting.record.ordinal in initial else sighting.epoch
        if moment is not None:
            together[sighting.key, moment][sighting.look] = sighting.shown
    return [looks for looks in together.values() if len(looks) > 1]


def _is_strings(value: Json) -> bool:
    return type(value) is list and len(value) > 1 and all(type(element) is str for element in value)


def _first_held(earlier: list[str], written: list[str]) -> list[str]:
    """The order of a store that keeps the values that it had, and appends the new ones."""
    return list(dict.fromkeys([*(value for value in earlier if value in written), *written]))


def _sorted_arrays(manifest: Manifest, sightings: Sequence[Sighting]) -> list[tuple[LookName, str]]:
    """The string arrays that a view always shows sorted, once in an order that no write gave."""
    unsorted = {
        (name, tuple(sorted(value))): value
        for write in manifest.writes
        for _, found in entity_places(write.request.value)
        for name, value in found.items()
        if _is_strings(value) and value != sorted(value)
    }
    names = {name for name, _ in unsorted}
    proven: dict[tuple[LookName, str], bool | None] = {}
    first_held: dict[tuple[object, str], dict[str, None]] = defaultdict(dict)
    for sighting in sightings if unsorted else ():
        for name in sorted(names):
            earlier = list(first_held[sighting.key, name])
            if type(value := sighting.shown.get(name)) is list:
                first_held[sighting.key, name].update((x, None) for x in value if type(x) is str)
            if _is_strings(value := sighting.shown.get(name, ABSENT)):
                if value != sorted(value):
                    proven[sighting.look, name] = False
                elif (
                    (name, tuple(value)) in unsorted
                    and manifest.writes_before(sighting.record)
                    and _first_held(earlier, unsorted[name, tuple(value)]) != value
                ):
                    proven.setdefault((sighting.look, name), True)
    return [place for place, verdict in proven.items() if verdict]
