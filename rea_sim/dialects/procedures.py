"""What GraphQL and JSON-RPC share: recorded invocations, grouped into procedures and spelled as operations."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Final, NamedTuple
from urllib.parse import quote

from attrs import frozen

from rea_sim.dialects.flattening import home_of, pairs_of, spread, unpaired
from rea_sim.errors import Refused
from rea_sim.events.recorded import Record
from rea_sim.model.operations import FAILED, Body, Intent
from rea_sim.model.procedures import Endpoint, Invocation, Procedure, Variant, Verb
from rea_sim.model.selections import TYPE_NAME, Place, Selection, by_key, named, objects, places, within
from rea_sim.values import words
from rea_sim.values.json import ABSENT, Json, Object, dumps, equal, inadmissible
from rea_sim.values.pointers import EACH, Pointer, generalised, walk

JSON: Final = "application/json"
MAX_CALLS: Final = 100
"""In one batch, or at the root of one document."""


@frozen(eq=False)
class Exchange:
    """A recorded invocation and its outcome."""

    record: Record
    invocation: Invocation
    intent: Intent
    result: Json = ABSENT
    """As recorded. ABSENT when the capture does not hold it, or when none was given."""
    failure: Json = ABSENT
    """How the application refused the call, in a form that the dialect can answer with again."""


class Reading(NamedTuple):
    """What a dialect made of the records at one path."""

    records: Sequence[Record]
    exchanges: Sequence[Exchange]
    endpoint: Callable[[Mapping[tuple[Verb, str], Procedure]], Endpoint]


class Spelled(NamedTuple):
    """An exchange as the learner sees it."""

    exchange: Exchange
    path: str
    request: Body
    status: int
    response: Body


def is_named_as_read(method: str) -> bool:
    """Whether it begins or ends with a word for reading, and has none for writing. `message.read` may well write."""
    said = words.words(method.rpartition(".")[2])
    reading = (words.READ_OPERATIONS | words.QUERY_WORDS | {"tell", "show"}) - {"read"}
    return not reading.isdisjoint((*said[:1], *said[-1:])) and words.WRITE_WORDS.isdisjoint(said)


def need_few(calls: Sequence[object]) -> None:
    if len(calls) > MAX_CALLS:
        raise Refused(f"the request holds more than {MAX_CALLS} calls; send fewer at once", "resource_constraint")


def procedures_of(exchanges: Sequence[Exchange], base: str) -> tuple[dict[tuple[Verb, str], Procedure], list[Spelled]]:
    """The procedures of one endpoint, and each exchange spelled, in its order. `base` begins every path."""
    groups: dict[tuple[Verb, str], list[Exchange]] = defaultdict(list)
    for exchange in exchanges:
        groups[exchange.invocation.verb, exchange.invocation.name].append(exchange)
    procedures, results = {}, [by_key(exchange.result, exchange.invocation.selection) for exchange in exchanges]
    home, pairs = home_of(results), pairs_of(results)
    spelled: dict[Exchange, Spelled] = {}
    for (verb, name), group in groups.items():
        chosen = _variants(group, base + _path(name))
        variants = tuple(sorted(set(chosen.values()), key=lambda variant: (len(variant.path), variant.path)))
        procedure = Procedure(verb, name, variants, *_argument_forms(group), _type_names(group), home, pairs)
        procedures[verb, name] = procedure
        spelled |= {exchange: _spelled(exchange, procedure, chosen[exchange]) for exchange in group}
    return procedures, [spelled[exchange] for exchange in exchanges]


def arguments_of(procedure: Procedure, given: Json, at: Pointer = ()) -> Json:
    """Arguments in the one spelling that the learner sees, of those that the protocols let a caller choose from."""
    if given is False and procedure.pairs.intersection(at[-1:]):
        return None
    if at in procedure.arrays and given is not None and type(given) is not list:
        given = [given]
    if type(given) is dict:
        return {name: arguments_of(procedure, member, (*at, name)) for name, member in given.items()}
    if type(given) is list:
        return [arguments_of(procedure, element, (*at, EACH)) for element in given]
    return str(given) if type(given) is int and at in procedure.numerals else given


def _path(name: str) -> str:
    return "".join("/" + quote(part, safe="") for part in re.split("[./]", name) if part) or "/call"


def _argument_forms(group: Sequence[Exchange]) -> tuple[frozenset[Pointer], frozenset[Pointer]]:
    arrays, numerals, others = set(), set(), set()
    for exchange in group:
        for pointer, value in walk(exchange.invocation.arguments) if exchange.failure is ABSENT else ():
            if type(value) is list:
                arrays.add(generalised(pointer))
            elif type(value) is str and value.isascii() and value.isdigit():
                numerals.add(generalised(pointer))
            elif type(value) is not int and value is not None:
                others.add(generalised(pointer))
    # An array that mixes arrays with other values is a structure, such as a filter, and no list.
    return frozenset(arrays - {pointer for pointer in others if pointer[-1:] == (EACH,)}), frozenset(numerals - others)


def _type_names(group: Sequence[Exchange]) -> dict[Place, str]:
    found: dict[Place, set[str]] = defaultdict(set)
    for exchange in group:
        for place, shown in objects(by_key(exchange.result, exchange.invocation.selection)):
            if type(shown.get(TYPE_NAME)) is str:
                found[named(place)].add(shown[TYPE_NAME])
    return {place: names.pop() for place, names in found.items() if len(names) == 1}


def _variants(group: Sequence[Exchange], path: str) -> dict[Exchange, Variant]:
    if group[0].invocation.verb is Verb.MUTATION:
        return dict.fromkeys(group, _common_variant(group, path))
    polymorphic = len({_type_name(exchange) for exchange in group} - {""}) > 1
    forms: dict[object, list[Exchange]] = defaultdict(list)
    for exchange in (exchange for exchange in group if _shows_form(exchange)):
        forms[_places(exchange), _is_summary(exchange), _type_name(exchange) * polymorphic].append(exchange)
    ranked = sorted(forms.values(), key=len, reverse=True) or [list(group)]
    if group[0].intent is not Intent.READ:
        ranked = [[exchange for members in ranked for exchange in members]]
    chosen: dict[Exchange, Variant] = {}
    alike: dict[frozenset[Place], Variant] = {}
    for number, members in enumerate(ranked, 1):
        first = members[0]
        fixed = _distinguishing(members, group) if _is_summary(first) and len(ranked) > 1 else {}
        own = path if number == 1 else f"{path}~{number}"
        variant = Variant(own, first.invocation.selection, _places(first), fixed, _type_name(first) * polymorphic)
        chosen |= dict.fromkeys(members, variant)
        alike.setdefault(variant.places, variant)
    return {e: chosen.get(e) or alike.get(_places(e)) or chosen[ranked[0][0]] for e in group}


def _common_variant(group: Sequence[Exchange], path: str) -> Variant:
    """A write is one tool however its callers read its answer, so the answer is learned as far as all of them did."""
    answered = [exchange for exchange in group if exchange.result is not ABSENT] or group
    common = frozenset.intersection(*map(_places, answered))
    return Variant(path, within(answered[0].invocation.selection, common), common)


def _places(exchange: Exchange) -> frozenset[Place]:
    return frozenset(places(exchange.invocation.selection))


def _shows_form(exchange: Exchange) -> bool:
    return exchange.result is not ABSENT and exchange.result is not None


def _is_summary(exchange: Exchange) -> bool:
    return type(exchange.result) not in (dict, list)


def _type_name(exchange: Exchange) -> str:
    name = exchange.result.get(TYPE_NAME) if type(exchange.result) is dict else None
    return name if type(name) is str else ""


def _distinguishing(members: Sequence[Exchange], group: Iterable[Exchange]) -> Object:
    """The arguments that all these calls sent alike, and no call that answered with rows did."""
    sent = [_named(exchange) for exchange in members]
    elsewhere = {name for exchange in group if not _is_summary(exchange) for name in _named(exchange)}
    alike = (name for name, value in sent[0].items() if all(equal(other.get(name, ABSENT), value) for other in sent))
    return {name: sent[0][name] for name in alike if name not in elsewhere}


def _named(exchange: Exchange) -> Object:
    arguments = exchange.invocation.arguments
    return arguments if type(arguments) is dict else {}


def _spelled(exchange: Exchange, procedure: Procedure, variant: Variant) -> Spelled:
    record, invocation = exchange.record, exchange.invocation
    request = body_of(arguments_of(procedure, invocation.arguments))
    if exchange.failure is not ABSENT:
        return Spelled(exchange, variant.path, request, max(record.status, FAILED), body_of(exchange.failure))
    if exchange.result is ABSENT:
        lost = record.response if record.response.kind != "json" else Body()
        return Spelled(exchange, variant.path, request, record.status, lost)
    selection: Selection = within(invocation.selection, variant.places)
    result = _typed(by_key(exchange.result, selection), procedure.type_names)
    flat = unpaired(spread(result, selection, procedure.home), procedure.pairs)
    return Spelled(exchange, variant.path, request, record.status, body_of(flat))


def _typed(result: Json, names: dict[Place, str]) -> Json:
    """With the type name that any recording gave each object, so that an answer's form is the same in all."""
    for place, shown in list(objects(result)) if names else ():
        if name := names.get(named(place)):
            shown[TYPE_NAME] = name
    return result


def body_of(value: Json) -> Body:
    return Body("json", JSON, value, size=len(dumps(value)), exact=inadmissible(value) is None)
