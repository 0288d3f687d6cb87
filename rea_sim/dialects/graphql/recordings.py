"""From the records of a GraphQL endpoint to exchanges, and to what serving must know of its habits."""

import hashlib
from collections.abc import Iterator, Sequence

from attrs import Factory, define, evolve

from rea_sim.dialects.graphql.documents import Malformed, Root, roots
from rea_sim.dialects.graphql.failures import failure, is_hollow
from rea_sim.dialects.graphql.requests import Message, messages
from rea_sim.dialects.procedures import Exchange
from rea_sim.dialects.rest import request_of
from rea_sim.errors import Refused
from rea_sim.events.recorded import Record
from rea_sim.model.operations import Intent
from rea_sim.model.procedures import Reply, Verb
from rea_sim.model.selections import TYPE_NAME, Selection, by_key, merged
from rea_sim.values.json import ABSENT, Json, Object, dumps
from rea_sim.values.pointers import at


@define
class Habits:
    documents: dict[str, str] = Factory(dict)
    """By hash."""
    introspection: dict[tuple[str, bytes], Json] = Factory(dict)
    """All that was shown of each root field that describes the schema, by its name and arguments."""
    rejections: dict[str, Reply] = Factory(dict)
    """By document: the answers to those that the application would not run."""
    malformed_status: int = 0
    """The status of a document that does not parse, if one was recorded."""
    namespaces: set[str] = Factory(set)
    type_names: set[str] = Factory(set)
    alternatives: dict[str, frozenset[str]] = Factory(dict)
    """The types that some object was not of, each with the keys that a fragment on it asked for."""


def read(records: Sequence[Record]) -> tuple[list[Exchange], Habits]:
    habits = Habits()
    carried = [(record, messages(request_of(record))) for record in records]
    for message in (message for _, found in carried for message in found):
        if message.text:
            digest = hashlib.sha256(message.text.encode("utf-8", "replace")).hexdigest()
            habits.documents |= dict.fromkeys((digest, f"sha256:{digest}", message.hash or digest), message.text)
    exchanges = _all_exchanges(carried, habits)
    while found := _namespaces(exchanges) - habits.namespaces:
        habits.namespaces |= found
        exchanges = _all_exchanges(carried, habits)
    return _with_hollow_as_failed(exchanges), habits


def _all_exchanges(carried: Sequence[tuple[Record, list[Message]]], habits: Habits) -> list[Exchange]:
    exchanges: list[Exchange] = []
    for record, found in carried:
        answers = record.response.value if type(record.response.value) is list else [record.response.value]
        for index, message in enumerate(found):
            exchanges += _exchanges(record, message, at(answers, (index,)), habits)
    return exchanges


def _namespaces(exchanges: Sequence[Exchange]) -> set[str]:
    """The fields that take no arguments and show no value of their own, while some field within them takes some."""
    grouping, plain = set(), set()
    for exchange in exchanges:
        invocation = exchange.invocation
        inner = [field for field in invocation.selection or () if field.key != TYPE_NAME]
        has_values = any(field.key == field.name and not field.fields for field in inner)
        if invocation.arguments or has_values or type(exchange.result) is list:
            plain.add(invocation.name)
        elif any(field.key != field.name for field in inner):
            grouping.add(invocation.name)
    return grouping - plain


def _with_hollow_as_failed(exchanges: list[Exchange]) -> list[Exchange]:
    """A hollow result is a failure where its procedure has better to say at other times."""
    hollow = {exchange for exchange in exchanges if is_hollow(exchange.invocation, exchange.result)}
    fruitful = {each.invocation.name for each in exchanges if each.result is not ABSENT and each not in hollow}

    def failed(exchange: Exchange) -> Exchange:
        name, selection = exchange.invocation.name, exchange.invocation.selection
        return evolve(exchange, result=ABSENT, failure={"data": {name: by_key(exchange.result, selection)}})

    return [failed(each) if each in hollow and each.invocation.name in fruitful else each for each in exchanges]


def _exchanges(record: Record, message: Message, answer: Json, habits: Habits) -> Iterator[Exchange]:
    text = message.text or habits.documents.get(message.hash or "")
    answer = answer if type(answer) is dict else {}
    unrun = "errors" in answer and "data" not in answer
    if not text or (unrun and not message.text and b"PERSISTED" in dumps(answer).upper()):
        return
    try:
        found = roots(text, message.name, message.variables, habits.namespaces)
    except Refused as refusal:
        if unrun and isinstance(refusal, Malformed):
            habits.rejections[text], habits.malformed_status = Reply(record.status, answer), record.status
        return
    if unrun and _blames_the_selection(answer, found):
        habits.rejections[text] = Reply(record.status, answer)
        return
    for root in found:
        result = at(answer, ("data", *root.path))
        _note_types(result, root.invocation.selection, habits)
        if root.describes_schema:
            _note_introspection(root, result, habits)
        elif exchange := _exchange(record, root, answer):
            yield exchange
            if exchange.failure is not ABSENT and answer.get("data", ABSENT) is None:
                return  # Its null took the whole answer, and no later field ran.


def _blames_the_selection(answer: Object, found: Sequence[Root]) -> bool:
    """Whether a refusal quotes no argument, so that it says nothing of what the root fields accept."""
    said = dumps(answer["errors"]).decode()
    return "$" not in said and not any(f'"{name}\\"' in said for root in found for name in root.invocation.arguments)


def _exchange(record: Record, root: Root, answer: Object) -> Exchange | None:
    invocation, result = root.invocation, at(answer, ("data", *root.path))
    intent = Intent.READ if invocation.verb is Verb.QUERY else Intent.SUBMIT
    if (refusal := failure(invocation, root.path, answer)) is not ABSENT:
        return Exchange(record, invocation, intent, failure=refusal)
    return None if result is ABSENT and intent is Intent.READ else Exchange(record, invocation, intent, result)


def _note_introspection(root: Root, result: Json, habits: Habits) -> None:
    if result is not ABSENT:
        key = root.invocation.name, dumps(root.invocation.arguments, sort=True)
        shown = by_key(result, root.invocation.selection)
        habits.introspection[key] = merged(habits.introspection.get(key, shown), shown)


def _note_types(value: Json, selection: Selection, habits: Habits) -> None:
    for element in value if type(value) is list else ():
        _note_types(element, selection, habits)
    if type(value) is not dict or selection is None:
        return
    for field in selection:
        if field.alias not in value:
            # Which of several nested conditions failed is not shown, and the innermost is the narrowest.
            for condition in field.conditions[-1:]:
                asked = frozenset(other.key for other in selection if condition in other.conditions) - {TYPE_NAME}
                habits.alternatives.setdefault(condition, asked)
        elif field.key == TYPE_NAME and type(value[field.alias]) is str:
            habits.type_names.add(value[field.alias])
        elif field.fields:
            _note_types(value[field.alias], field.fields, habits)
