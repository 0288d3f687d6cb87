"""What a probe's call is for, and whether it failed. The simulator is not asked, since it is the one on trial."""

import re
from typing import Final

from attrs import frozen

from rea_sim.events.recorded import Record, WriteRecorded
from rea_sim.values import paths
from rea_sim.values.json import Json

_WORD: Final = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PLURAL: Final = re.compile(r"(?:ies|y|e?s|e)$")
_ROOT_FIELD: Final = re.compile(r"^\s*(mutation|query|(?=\{))[^{]*\{\s*(?:\w+\s*:\s*)?(\w+)", re.MULTILINE)
_READING: Final = frozenset({"count", "filter", "find", "get", "list", "paginate", "query", "read", "search"})
_VERBS: Final = _READING | {"add", "bulk", "create", "delete", "patch", "remove", "set", "update", "write"}


@frozen
class Call:
    name: str
    """Its path, or its root field in GraphQL, or its methods in JSON-RPC."""
    writes: bool
    enveloped: bool = False
    """Whether its protocol reports errors in the body, under any status."""

    def failed(self, status: int, answer: Json) -> bool:
        erred = any(type(one) is dict and (one.get("errors") or one.get("error")) for one in _batch(answer))
        return status >= 400 or (self.enveloped and erred)


def call_of(step: Record) -> Call:
    sent = [one for one in _batch(step.request.value or dict(step.query)) if type(one) is dict]
    if sent and all(type(one.get("method")) is str and ("params" in one or "jsonrpc" in one) for one in sent):
        methods = [one["method"] for one in sent]
        return Call(" ".join(methods), not all(_reads(method.rpartition(".")[2]) for method in methods), True)
    documents = (one["query"] for one in sent if type(one.get("query")) is str)
    if roots := [root for document in documents if (root := _ROOT_FIELD.search(document))]:
        return Call(" ".join(root[2] for root in roots), any(root[1] == "mutation" for root in roots), True)
    searches = step.method == "POST" and step.status != 201 and _reads("".join(paths.split(step.path)[-1:]))
    return Call(step.path, isinstance(step, WriteRecorded) and not searches)


def nouns_in(text: str) -> set[str]:
    """The stems of a text's longer words, less the verbs that any call may have."""
    return {_PLURAL.sub("", word) for word in _words(text) - _VERBS if len(word) > 2}


def _reads(name: str) -> bool:
    return not _READING.isdisjoint(_words(name))


def _words(text: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(text)}


def _batch(body: Json) -> list[Json]:
    return body if type(body) is list else [body]
