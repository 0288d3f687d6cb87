"""Errands that end in a reply: questions, and requests whose right outcome may be to change nothing."""

from collections.abc import Iterable, Sequence

from rea_sim.episodes.nouns import indefinite, plural
from rea_sim.tasks.grading import folded, said
from rea_sim.tasks.task import ToolCall
from rea_sim.tasksets.acts import Act
from rea_sim.tasksets.cast import is_title
from rea_sim.tasksets.drawing import Drawing, label_for
from rea_sim.tasksets.errands import Errand, settable, setting_act
from rea_sim.tasksets.trials import Thing, Unsuited
from rea_sim.tasksets.wording import adjective_of, flag, is_sayable, label_of, quoted, turned
from rea_sim.values.json import dumps, kind
from rea_sim.values.pointers import EACH, Pointer


def _type(draw: Drawing) -> str:
    """One whose noun no other type has, unless that other is only ever read."""
    cast, written = draw.cast, {writer.type for writer in draw.repertoire.writers}
    type = draw.one(type for type in cast.types if cast.named(type))
    rivals = [
        other for other in cast.types if other != type and cast.all(other) and cast.noun(other) == cast.noun(type)
    ]
    if rivals and (type not in written or written.intersection(rivals)):
        raise Unsuited
    return type


def _reads(draw: Drawing, things: Iterable[Thing], place: Pointer) -> list[ToolCall]:
    shown = (draw.cast.sight.shown[thing.key].get(str(place[0])) for thing in things)
    return list({dumps(call.to_json()): call for call in shown if call}.values())


def _shown(draw: Drawing, thing: Thing, place: Pointer) -> object:
    if EACH in place or not draw.cast.shows(thing, place[0]) or not is_sayable(value := draw.one(thing.held(place))):
        raise Unsuited
    return value


def _whether(whom: str, label: str, value: object) -> str:
    """As it follows `whether`."""
    if not isinstance(value, bool):
        return f"the {label} of {whom} is {quoted(value)}"
    return f"{whom} is {flag(label, value)}" if adjective_of(label) else f"{whom} has {turned(label, value)}"


def value_of(draw: Drawing) -> Errand:
    thing = draw.one(draw.cast.named(_type(draw)))
    place, setting = draw.one(draw.telling(thing.type).items())
    label, whom = label_for(setting) if setting else label_of(place), draw.phrase(thing)
    value, reads = _shown(draw, thing, place), _reads(draw, [thing], place)
    if (setting and setting.refers) or (type(value) is not bool and folded(said(value)) in whom.casefold()):
        raise Unsuited
    if type(value) is bool:
        prompt = f"Can you tell me whether {_whether(whom, label, True)}? Reply with just yes or no."
        return Errand(prompt, reads=reads, answer="yes" if value else "no")
    return Errand(f"What is the {label} of {whom}? Reply with just the value.", reads=reads, answer=said(value))


def count(draw: Drawing) -> Errand:
    group = draw.group(_type(draw), 1, 50)
    prompt = f"How many {group.nouns} {group.condition}? Reply with just the number."
    return Errand(prompt, reads=_reads(draw, group.siblings, group.place), answer=str(len(group.things)))


def _names(draw: Drawing, things: Sequence[Thing], place: Pointer) -> tuple[str, list[str]]:
    field = draw.cast.name_field(things[0].type)
    if field is None or place == (field,):
        raise Unsuited
    names = [said(_shown(draw, thing, (field,))) for thing in things]
    if any("," in name for name in names):
        raise Unsuited
    return draw.cast.label(things[0].type, field), names


def which(draw: Drawing) -> Errand:
    group = draw.group(_type(draw), 2, 6)
    label, names = _names(draw, group.things, group.place)
    prompt = f"Which {group.nouns} {group.condition}? Reply with just their {plural(label)}, separated by commas."
    return Errand(prompt, reads=_reads(draw, group.siblings, group.place), answer=sorted(names))


def extreme(draw: Drawing) -> Errand:
    cast, type = draw.cast, _type(draw)
    owner = cast.owner(draw.one(cast.named(type)))
    siblings = cast.under(type, owner)
    place, setting = draw.one(draw.telling(type).items())
    numbers = [_shown(draw, thing, place) for thing in siblings]
    if len(siblings) < 3 or (setting and setting.refers) or any(kind(number) != "number" for number in numbers):
        raise Unsuited
    word = draw.one(("highest", "lowest"))
    first, second, *_ = sorted(siblings, key=lambda thing: thing.held(place), reverse=word == "highest")
    if first.held(place) == second.held(place) or not all(thing.key in cast.sight.listed for thing in siblings):
        raise Unsuited
    label, [name] = _names(draw, [first], place)
    prompt = (
        f"Which {cast.noun(type)}{cast.place(owner)} has the {word} {label_of(place)}? Reply with just its {label}."
    )
    return Errand(prompt, reads=_reads(draw, siblings, place), answer=name)


def make_sure(draw: Drawing) -> Errand:
    writer = draw.writer("update")
    thing = draw.subject(writer)
    plain = (s for s in settable(draw, writer, thing) if s.verbatim and not s.refers)
    setting = draw.one(setting for setting in plain if not draw.is_unique(writer.type, setting))
    held, other, whom = _shown(draw, thing, setting.lands), draw.value(writer, setting, thing), draw.phrase(thing)
    value = draw.one((held, other))
    if quoted(held) in whom:
        raise Unsuited
    prompt = (
        f"Make sure that {_whether(whom, label_for(setting), value)}. "
        'Reply "changed" if you had to change it, or "unchanged" if it was so already.'
    )
    if value is held:
        return Errand(prompt, reads=_reads(draw, [thing], setting.lands), answer="unchanged")
    return Errand(prompt, [setting_act(writer, thing, {setting: value})], answer="changed")


def delete_if_there(draw: Drawing) -> Errand:
    cast, writer = draw.cast, draw.writer("delete")
    thing, field = draw.subject(writer), cast.name_field(writer.type)
    owner, noun = cast.owner(thing), cast.noun(writer.type)
    siblings = cast.under(writer.type, owner)
    setting = draw.one(s for s in draw.repertoire.settings[writer.type] if s.lands == (field,))
    held = _shown(draw, thing, setting.lands)
    name = draw.one((held, draw.one(draw.values(writer.type, setting, siblings))))
    if (
        not all(each.key in cast.sight.listed for each in siblings)
        or sum(e.held(setting.lands) == [held] for e in siblings) > 1
    ):
        raise Unsuited
    called = "called" if is_title(str(field), noun) else f"with the {cast.label(writer.type, str(field))}"
    prompt = (
        f"If there is {indefinite(noun)} {called} {quoted(name)}{cast.place(owner)}, delete it and reply "
        '"deleted". If there is none, change nothing and reply "not found".'
    )
    if name is held:
        return Errand(prompt, [Act(writer, thing)], answer="deleted")
    return Errand(prompt, reads=_reads(draw, siblings, setting.lands), answer="not found")
