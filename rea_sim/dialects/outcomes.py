"""Refusals that a REST application sends under a status of success, and tells apart only in the body."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from attrs import evolve

from rea_sim.model.operations import FAILED, Operation
from rea_sim.values import words
from rea_sim.values.json import Json, Object, equal, is_empty

_FEWEST_PATHS = 3
_MOST_MEMBERS = 6
_FAILING = words.ERROR_WORDS | {"fail", "failed", "err", "invalid", "nok"}


def with_outcomes(calls: Sequence[Operation]) -> list[Operation]:
    answers = {call: body for call in calls if call.succeeded and type(body := call.response.value) is dict}
    usual = dict(_usual_marks(answers))
    refused = {call: status for call, body in answers.items() if (status := _refusal(body, usual))}
    return [evolve(call, status=refused[call], http_status=call.status) if call in refused else call for call in calls]


def _usual_marks(answers: dict[Operation, Object]) -> Iterator[tuple[str, Json]]:
    """The members that nearly every answer has, each with the value that most have there: `code` 0, or `ok` true."""
    values: dict[str, Counter[Json]] = defaultdict(Counter)
    for body in answers.values() if len({call.path for call in answers}) >= _FEWEST_PATHS else ():
        for name, value in body.items():
            if type(value) in (bool, int, str):
                values[name][value] += 1
    for name, counts in values.items():
        value, times = counts.most_common(1)[0]
        if 5 * counts.total() >= 4 * len(answers) and 2 * times > counts.total():
            yield name, value


def _refusal(body: Object, usual: dict[str, Json]) -> int | None:
    """The outcome of an answer that holds nothing but a complaint. A code that is a status is taken for it."""
    if len(body) > _MOST_MEMBERS or any(name.lower() in words.IDENTITY_NAMES[:4] for name in body):
        return None
    filled = {name: value for name, value in body.items() if not is_empty(value)}
    complaints = {name for name in filled if not _FAILING.isdisjoint(words.stems(name)) and name not in usual}
    if any(type(value) in (dict, list) for name, value in filled.items() if name not in complaints):
        return None
    explains = any(type(value) in (str, dict, list) for value in filled.values())
    departs = any(_departs(body.get(name, value), value) for name, value in usual.items())
    only_complains = complaints and all(name in complaints or name.lower() in words.MESSAGE_NAMES for name in filled)
    if not explains or not (departs or (only_complains and not any(filled[name] is False for name in complaints))):
        return None
    return next((value for value in body.values() if type(value) is int and 400 <= value < 500), FAILED)


def _departs(value: Json, usual: Json) -> bool:
    """A success may have a code or a word of its own, as 201 and `created` are."""
    if equal(value, usual) or type(value) is not type(usual):
        return False
    if type(value) is str and not value.isdigit():
        return not _FAILING.isdisjoint(words.words(value))
    return not 200 <= int(value) < 300
