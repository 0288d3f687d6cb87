"""A recorded refusal, reworded for the call at hand: where it quotes its own call, it quotes this one instead."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from rea_sim.engine.replay import recorded_answer
from rea_sim.model.model import Model
from rea_sim.model.tools import Answer, Call
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Json, Object, as_text, is_key
from rea_sim.values.pointers import leaves

_LONGEST = 200
"""In characters. No message quotes a longer value."""


def restated(
    model: Model, ordinal: int, call: Call, state: Object, key: str = "", members: Mapping[str, str] | None = None
) -> Answer:
    """`key` is the one that names nothing. `members` gives, for the member at fault then, the one at fault now."""
    answer = recorded_answer(model.records[ordinal], state, False)
    given = dict(_given(call))
    texts = {text: own for place, text in _quoted(model, ordinal) if (own := given.get(place, key))}
    if key and (named := [text for _, text in _quoted(model, ordinal)]) and key not in texts.values():
        texts[named[0]] = key
    if answer.kind in ("json", "text") and (changes := {**(members or {}), **texts}):
        answer.body = _reworded(answer.body, _pattern(tuple(changes)), changes, members or {})
    return answer


def _given(call: Call) -> Iterator[tuple[object, str]]:
    """A call's values, each under a name that another tool's call would give it too."""
    yield from ((-n, paths.decoded(value)) for n, value in enumerate(reversed(call.values)))
    yield from call.query
    for pointer, value in leaves(call.body) if call.body is not ABSENT else ():
        if is_key(value):
            yield next((step for step in reversed(pointer) if type(step) is str), ""), as_text(value)


@lru_cache(maxsize=256)
def _quoted(model: Model, ordinal: int) -> list[tuple[object, str]]:
    record = model.records[ordinal]
    tool = next(tool for tool in model.tools.values() if ordinal in tool.ordinals)
    values = paths.values_in(tool.template, record.path)
    said = [value for _, value in leaves(record.response.value) if type(value) is str] + [record.response.text]
    sent = _given(Call(tool, values, record.query, record.request.value))
    # A short number may be the status, or anything else.
    telling = ((place, text) for place, text in sent if 0 < len(text) <= _LONGEST and text != str(record.status))
    return [(place, text) for place, text in telling if any(map(_pattern((text,)).search, said))]


def _pattern(texts: tuple[str, ...]) -> re.Pattern[str]:
    either = "|".join(map(re.escape, sorted(texts, key=len, reverse=True)))
    return re.compile(rf"(?<![\w-])(?<!\d\.)(?:{either})(?![\w-]|\.\d)")


def _reworded(value: Json, pattern: re.Pattern[str], changes: Mapping[str, str], members: Mapping[str, str]) -> Json:
    if type(value) is str:
        return pattern.sub(lambda match: changes[match[0]], value)
    if type(value) is list:
        return [_reworded(each, pattern, changes, members) for each in value]
    if type(value) is not dict:
        return value
    # A member's name is a key where it holds the list of its faults.
    named = ((members.get(name, name) if type(each) is list else name, each) for name, each in value.items())
    return {name: _reworded(each, pattern, changes, members) for name, each in named}
