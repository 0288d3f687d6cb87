"""Errands: the changes that a person may ask for. Each function draws one, or raises Unsuited."""

from collections.abc import Sequence
from typing import Final

from attrs import Factory, frozen

from rea_sim.episodes.nouns import indefinite, verb_of
from rea_sim.model.state import Key
from rea_sim.tasks.task import ToolCall
from rea_sim.tasksets.acts import Act
from rea_sim.tasksets.cast import is_title
from rea_sim.tasksets.drawing import Drawing, label_for
from rea_sim.tasksets.trials import Thing, Unsuited
from rea_sim.tasksets.wording import NEXT, adjective_of, flag, joined, label_of, option, quoted, switch
from rea_sim.tasksets.writers import Setting, Writer
from rea_sim.values import words
from rea_sim.values.json import Json, as_text
from rea_sim.values.pointers import EACH

MOST_CALLS: Final = 8
_MOST_VALUES: Final = 8
"""A longer list is no longer a sentence."""


@frozen
class Errand:
    clause: str
    """An imperative; or with `answer`, the whole prompt."""
    acts: Sequence[Act] = ()
    mentioned: set[Key] = Factory(set)
    """The things on which its wording relies."""
    reads: Sequence[ToolCall] = ()
    answer: Json = None
    """A text, or a list of texts in any order."""


def _errand(draw: Drawing, clause: str, acts: Sequence[Act]) -> Errand:
    named = [act.subject for act in acts] + [v for act in acts for x in act.values.values() for v in _listed(x)]
    return Errand(clause, acts, {key for each in named if isinstance(each, Thing) for key in draw.cast.mentioned(each)})


def _listed(value: Json) -> list[Json]:
    return value if type(value) is list else [value]


def settable(draw: Drawing, writer: Writer, thing: Thing) -> list[Setting]:
    """The settings that an update can be asked to change on their own, and that the thing or its siblings have."""
    kin = draw.cast.under(thing.type, draw.cast.owner(thing))[:50]
    askable = (s for s in writer.settings if draw.is_askable(writer, s) and not s.is_entry)
    return [setting for setting in askable if any(setting.lands[0] in each.fields for each in kin)]


def setting_clause(draw: Drawing, setting: Setting, value: Json, whom: str, near: Thing | None) -> str:
    """`value` is as `Drawing.value` gives it, or the words for a new thing."""
    label = label_for(setting)
    if setting.many:
        return f"add {draw.said(setting, value, near)} to {whom}"
    if setting.refers:
        return f"assign {whom} to {draw.said(setting, value, near)}"
    if type(value) is bool:
        return (
            f"mark {whom} as {flag(label, value)}"
            if adjective_of(label)
            else f"turn {switch(value)} {option(label)} for {whom}"
        )
    whose = f"its {label}" if whom == "it" else f"the {label} {'in' if near and near.is_document else 'of'} {whom}"
    return f"{draw.one(('set', 'change'))} {whose} to {quoted(value)}"


def setting_act(writer: Writer, thing: Thing | Act, values: dict[Setting, Json]) -> Act:
    return Act(writer, thing, {setting: [value] if setting.many else value for setting, value in values.items()}, "add")


def change(draw: Drawing) -> Errand:
    writer = draw.writer("update")
    thing = draw.subject(writer)
    settings = draw.some(settable(draw, writer, thing), draw.one((1, 2, 3)))
    values = {setting: draw.value(writer, setting, thing) for setting in settings}
    whom = draw.phrase(thing)
    if len(values) > 1:
        clause = f"update {whom}: {joined([setting_clause(draw, *each, 'it', thing) for each in values.items()])}"
    elif draw.is_name(writer.type, settings[0]) and _is_renaming(draw, thing, str(settings[0].lands[0])):
        clause = f"rename {whom} to {quoted(values[settings[0]])}"
    else:
        clause = setting_clause(draw, settings[0], values[settings[0]], whom, thing)
    return _errand(draw, clause, [setting_act(writer, thing, values)])


def _is_renaming(draw: Drawing, thing: Thing, field: str) -> bool:
    """A thing that is known by a sentence, as a comment is, is not renamed when that changes."""
    cast, is_word = draw.cast, " " not in as_text(thing.fields.get(field))
    return is_title(field, cast.noun(thing.type)) or (is_word and cast.is_called_by(thing.type, field))


def take_out(draw: Drawing) -> Errand:
    writer = draw.writer("update", lambda writer: any(setting.many for setting in writer.settings))
    thing = draw.subject(writer)
    setting = draw.one(s for s in settable(draw, writer, thing) if s.many and draw.cast.shows(thing, s.lands[0]))
    value = draw.one(thing.held(setting.lands))
    if setting.refers:
        value = draw.one(
            t for t in draw.repertoire.referents(setting, thing) if as_text(setting.key_of(t)) == as_text(value)
        )
    clause = f"remove {draw.said(setting, value, thing)} from {draw.phrase(thing)}"
    return _errand(draw, clause, [Act(writer, thing, {setting: [value]}, "remove")])


def add_entry(draw: Drawing) -> Errand:
    """An element with several parts, such as a tag's key and value."""
    writer = draw.writer("update", lambda writer: any(setting.is_entry for setting in writer.settings))
    thing, lands = draw.subject(writer), draw.one(setting.lands for setting in writer.settings if setting.is_entry)
    array, example = lands[: lands.index(EACH) + 1], draw.one(writer.examples)
    values = {s: example[s.pointer] for s in writer.settings if s.lands[: len(array)] == array and s.pointer in example}
    if not values or any(s.refers or not draw.is_askable(writer, s) for s in values):
        raise Unsuited
    parts = joined([f"the {label_of(s.lands[len(array) :])} {quoted(value)}" for s, value in values.items()])
    clause = f"give {draw.phrase(thing)} {indefinite(label_of(array[-2:]))} with {parts}"
    return _errand(draw, clause, [Act(writer, thing, values)])


def _is_action(writer: Writer) -> bool:
    return all(writer.members[setting.member].choices for setting in writer.settings)


def _doing(draw: Drawing, writer: Writer, whom: str) -> str:
    """The clause of a delete, or of an update that takes no values."""
    tool = draw.cast.tools[writer.tool]
    if writer.effect == "delete":
        return f"delete {whom}"
    verb = verb_of(tool, writer.type)
    if not verb or any(not writer.members[setting.member].required for setting in writer.settings):
        raise Unsuited
    if tool.method == "DELETE" and verb not in words.DELETE_WORDS:
        return f"remove the {verb} from {whom}"
    return f"{verb} {whom}" if verb in words.ACTION_WORDS | words.WRITE_WORDS else f'apply "{verb}" to {whom}'


def act_on(draw: Drawing) -> Errand:
    writer = draw.writer("update", _is_action)
    thing = draw.subject(writer)
    return _errand(draw, _doing(draw, writer, draw.phrase(thing)), [Act(writer, thing)])


def delete(draw: Drawing) -> Errand:
    writer = draw.writer("delete")
    thing = draw.subject(writer)
    return _errand(draw, _doing(draw, writer, draw.phrase(thing)), [Act(writer, thing)])


def _creation(
    draw: Drawing, writer: Writer, owner: Thing | Act | None, near: Thing | None, given: Sequence[Setting] = ()
) -> tuple[Act, str, str]:
    """A create, with the words for the new thing and for its values. Settings in `given` are the caller's to fill."""
    siblings = draw.cast.under(writer.type, owner) if not isinstance(owner, Act) else []
    if writer.owner_lands and not siblings:
        siblings = draw.cast.under(writer.type, None)
    optional = [s.member for s in writer.settings if draw.is_askable(writer, s)]
    lender = draw.one(_lenders(draw, writer, siblings))
    members = {s.member for s in writer.required()} | {
        s.member for s in writer.settings if draw.is_name(writer.type, s)
    }
    members |= {
        s.member
        for s in writer.settings
        if s.member in optional and draw.chance.random() < (0.7 if s in lender else 0.3 if s.refers else 0)
    }
    values: dict[Setting, Json] = {}
    for setting in (s for s in writer.settings if s.member in members and s.lands and s not in given):
        if setting.refers:
            chosen = draw.some(draw.repertoire.referents(setting, near), 2 if setting.many else 1)
            values[setting] = chosen if setting.many else chosen[0]
            continue
        pool = draw.values(writer.type, setting, siblings)
        lent = lender.get(setting)
        is_prose = type(lent) is str and (" " in lent or draw.is_unique(writer.type, setting))
        if (
            lent is None
            or any(each not in pool for each in _listed(lent))
            or not (is_prose or draw.chance.random() < 0.6)
        ):
            lent = draw.some(pool, 2) if setting.many else draw.one(pool)
        values[setting] = lent
    if len(values) > _MOST_VALUES or (not values and not given and writer.settings):
        raise Unsuited
    return Act(writer, owner, values), *_described(draw, writer, values, near)


def _lenders(draw: Drawing, writer: Writer, siblings: Sequence[Thing]) -> list[dict[Setting, Json]]:
    """Sets of values that belong together: those of recorded calls, and of things that lie elsewhere."""
    found = [{s: example[s.pointer] for s in writer.settings if s.pointer in example} for example in writer.examples]
    names = [s for s in writer.settings if draw.is_name(writer.type, s)]
    for thing in draw.cast.all(writer.type)[:50] if names else ():
        if set(thing.held(names[0].lands)) & set(draw.values(writer.type, names[0], siblings)):
            held = {s: thing.held(s.lands) for s in writer.settings if s.lands and not s.refers}
            found.append(
                {s: values if s.many else values[0] for s, values in held.items() if values and values != [""]}
            )
    return found


def _described(draw: Drawing, writer: Writer, values: dict[Setting, Json], near: Thing | None) -> tuple[str, str]:
    noun, called, parts, flags = draw.cast.noun(writer.type), "", [], []
    for setting, value in values.items():
        label = label_for(setting)
        if (
            not called
            and not setting.many
            and len(setting.lands) == 1
            and is_title(str(setting.lands[0]), noun)
            and draw.is_name(writer.type, setting)
        ):
            called = f" called {quoted(value)}"
        elif type(value) is bool and adjective_of(label):
            flags.append(flag(label, value))
        else:
            parts.append(draw.said(setting, value, near))
    details = (f" with {joined(parts)}" if parts else "") + (f", marked as {joined(flags)}" if flags else "")
    return indefinite(noun) + called, details


def _create_clause(draw: Drawing, what: str, details: str, owner: Thing | None) -> str:
    if owner is None:
        return f"{draw.one(('create', 'add'))} {what}{details}"
    return f"add {what} to {draw.phrase(owner)}{',' if details.startswith(' ') else ''}{details}"


def create(draw: Drawing) -> Errand:
    writer = draw.writer("create")
    owner = draw.owner(writer)
    act, what, details = _creation(draw, writer, owner, owner)
    return _errand(draw, _create_clause(draw, what, details, owner), [act])


def create_and_link(draw: Drawing) -> Errand:
    """A new thing, and then others that name it, that it names, or that lie under it."""
    writer = draw.writer("create")
    owner = draw.owner(writer)
    first, what, details = _creation(draw, writer, owner, owner)
    ways = (_link_others, _link_new, _fill_new, _add_under)
    clause, acts = draw.one(ways)(draw, first, owner, f"the new {draw.cast.noun(writer.type)}")
    return _errand(draw, f"{_create_clause(draw, what, details, owner)}{NEXT}Then {clause}", [first, *acts])


def _referring(draw: Drawing, effect: str, type: str) -> tuple[Writer, Setting]:
    writers = (writer for writer in draw.repertoire.writers if writer.effect == effect)
    return draw.one((w, s) for w in writers for s in w.settings if s.lands and s.refers and s.refers[0] == type)


def _within(draw: Drawing, type: str, owner: Thing | None) -> list[Thing]:
    return [thing for thing in draw.cast.named(type) if owner is None or owner in draw.cast.lineage(thing)]


def _link_others(draw: Drawing, new: Act, owner: Thing | None, it: str) -> tuple[str, list[Act]]:
    writer, setting = _referring(draw, "update", new.writer.type)
    things = draw.some(_within(draw, writer.type, owner), 3)
    clause = setting_clause(draw, setting, it, draw.phrases(things, owner), owner)
    return clause, [setting_act(writer, thing, {setting: new}) for thing in things]


def _link_new(draw: Drawing, new: Act, owner: Thing | None, it: str) -> tuple[str, list[Act]]:
    writer, setting = _referring(draw, "create", new.writer.type)
    under = draw.one(_within(draw, writer.address.type, owner)) if writer.address.type else None
    act, what, details = _creation(draw, writer, under, under, [setting])
    act.values[setting] = [new] if setting.many else new
    where = "" if under is None else " there" if under is owner else f" in {draw.phrase(under, owner)}"
    link = f"give it {it}" if setting.many else f"assign it to {it}"
    return f"create {what}{where}{details}, and {link}", [act]


def _fill_new(draw: Drawing, new: Act, owner: Thing | None, it: str) -> tuple[str, list[Act]]:
    writer = draw.writer("update", lambda writer: writer.type == new.writer.type)
    taken = {setting.lands for setting in new.values}
    setting = draw.one(s for s in writer.settings if s.refers and s.many and s.lands and s.lands not in taken)
    things = draw.some(draw.repertoire.referents(setting, owner), 3)
    return setting_clause(draw, setting, things, it, owner), [Act(writer, new, {setting: things}, "add")]


def _add_under(draw: Drawing, new: Act, owner: Thing | None, it: str) -> tuple[str, list[Act]]:
    writer = draw.writer("create", lambda writer: writer.address.type == new.writer.type)
    made = [_creation(draw, writer, new, owner) for _ in range(draw.one((1, 1, 2)))]
    if any(setting.refers for act, _, _ in made for setting in act.values) or not are_apart(
        draw, [act for act, _, _ in made]
    ):
        raise Unsuited
    clauses = [f"add {what} to {'it' if n else it}{details}" for n, (_, what, details) in enumerate(made)]
    return f"{NEXT}Also ".join(clauses), [act for act, _, _ in made]


def are_apart(draw: Drawing, acts: Sequence[Act]) -> bool:
    """Whether no two acts give things of one type the same name."""
    own = ({(a.writer.type, as_text(v)) for s, v in a.values.items() if draw.is_unique(a.writer.type, s)} for a in acts)
    named = [name for names in own for name in names]
    return len(set(named)) == len(named)


def change_all(draw: Drawing) -> Errand:
    writer = draw.writer("update")
    group = draw.group(writer.type, 2, MOST_CALLS)
    whom, first = f"all the {group.phrase}", group.things[0]
    if _is_action(writer):
        return Errand(_doing(draw, writer, whom), [Act(writer, thing) for thing in group.things])
    shared = (s for s in settable(draw, writer, first) if not draw.is_unique(writer.type, s))
    setting = draw.one(shared)
    value = draw.value(writer, setting, first)
    if type(value) is str and " " in value and setting.lands != group.place:
        raise Unsuited  # Nobody gives several things one description.
    text = as_text(setting.key_of(value) if isinstance(value, Thing) else value)
    lacking = [thing for thing in group.things if text not in map(as_text, thing.held(setting.lands))]
    clause = setting_clause(draw, setting, value, "each of them", first)
    return Errand(f"find {whom}, and {clause}", [setting_act(writer, thing, {setting: value}) for thing in lacking])


def delete_all(draw: Drawing) -> Errand:
    writer = draw.writer("delete")
    group = draw.group(writer.type, 2, MOST_CALLS)
    return Errand(f"delete all the {group.phrase}", [Act(writer, thing) for thing in group.things])


def delete_some(draw: Drawing) -> Errand:
    writer = draw.writer("delete")
    first = draw.subject(writer)
    owner = draw.cast.owner(first)
    others = [thing for thing in draw.cast.named(writer.type) if thing is not first and draw.cast.owner(thing) is owner]
    things = [first, *draw.some(others, 3)]
    clause = f"{draw.one(('delete', 'get rid of'))} {draw.phrases(things)}"
    return _errand(draw, clause, [Act(writer, thing) for thing in things])
