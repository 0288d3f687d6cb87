"""The headers of a served answer, and the conditions that a request's headers set."""

import hashlib
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Final
from urllib.parse import urlsplit

from attrs import evolve

from rea_sim.engine.replay import recorded_answer
from rea_sim.errors import Refused
from rea_sim.model.headers import ETAG, IF_MATCH, IF_NONE_MATCH, Precondition, Tagging, as_parameters, matches
from rea_sim.model.lists import ListView
from rea_sim.model.model import Model
from rea_sim.model.operations import Operation
from rea_sim.model.state import path_of
from rea_sim.model.tools import Answer, Call
from rea_sim.projections.store import Store
from rea_sim.values.json import Json, dumps

Read = Callable[[Store, str], tuple[str, Answer] | None]
"""The tool that reads a path and its answer, if that is certain. It changes nothing."""

_VALIDATORS: Final = (ETAG, "last-modified")


class HeaderKeeper:
    def __init__(self, model: Model, read: Read) -> None:
        self._model, self._learned, self._read = model, model.headers, read

    def selected(self, call: Call) -> Call:
        if (selectors := self._learned.selectors.get(call.tool.name)) is None:
            return call
        return evolve(call, query=call.query + as_parameters(selectors, call.headers))

    def unmet(self, store: Store, call: Call, answer: Answer) -> Answer | None:
        """The application's refusal of a write that would succeed but for its precondition."""
        terms, sent = self._learned.preconditions.get(call.tool.name) or Precondition(), call.headers
        if "if-unmodified-since" in sent and IF_MATCH not in sent:
            raise Refused("If-Unmodified-Since is not modelled; send If-Match, or no condition")
        if IF_MATCH not in sent and IF_NONE_MATCH not in sent:
            return None if terms.missing is None else self._refusal(terms.missing, "the write needs If-Match")
        if terms.ignored or self._is_met(store, call, answer):
            return None
        if terms.failed is None:
            raise Refused("the precondition is false, and the capture does not show what that is answered")
        return self._refusal(terms.failed, "the precondition is false")

    def _refusal(self, ordinal: int, why: str) -> Answer:
        return recorded_answer(
            self._model.records[ordinal], {"source": "inferred", "guard": "precondition", "why": why}, False
        )

    def _is_met(self, store: Store, call: Call, answer: Answer) -> bool:
        wanted, unwanted = call.headers.get(IF_MATCH), call.headers.get(IF_NONE_MATCH)
        if answer.state.get("view") == "create" and (wanted is None or call.path == _entity_path(answer)):
            return wanted is None
        if unwanted == "*" or (wanted == "*" and unwanted is None):
            return unwanted is None
        if (tag := self._resource_tag(store, call.path, _entity_path(answer))) is None:
            raise Refused("the current entity tag is not known, so the precondition cannot be checked")
        return (wanted is None or matches(wanted, tag)) and not (unwanted and matches(unwanted, tag))

    def dressed(self, store: Store, call: Call, answer: Answer) -> Answer:
        """The answer with its headers, or as 304. The store is the one that the answer shows."""
        found = dict(self._headers(store, call, answer)) | dict(answer.headers)
        if found:
            answer.headers = tuple(found.items())
        known = None if call.tool.writes else call.headers.get(IF_NONE_MATCH)
        if known and answer.status == 200 and ETAG in found and matches(known, found[ETAG]):
            return evolve(answer, status=304, body=None, kind="none")
        return answer

    def issuing(self, answer: Answer) -> Answer:
        """The answer with its cookies and token headers, which only a client that speaks HTTP has a use for."""
        if answer.record_ordinal is None or not (issued := self._issued.get(answer.record_ordinal)):
            return answer
        return evolve(answer, headers=answer.headers + issued)

    @cached_property
    def _issued(self) -> dict[int, tuple[tuple[str, str], ...]]:
        """By record. An application sets a cookie only for a client that lacks it, so a tool's successes share all."""
        found = {ordinal: record.issued for ordinal, record in self._model.records.items()}
        for tool in self._model.tools.values():
            successes = [ordinal for ordinal in tool.ordinals if self._model.records[ordinal].succeeded]
            first = {_credential(*header): header for ordinal in reversed(successes) for header in found[ordinal]}
            for ordinal in successes if first else ():
                found[ordinal] = tuple((first | {_credential(*h): h for h in found[ordinal]}).values())
        return found

    def _headers(self, store: Store, call: Call, answer: Answer) -> Iterator[tuple[str, str]]:
        name, source = call.tool.name, answer.state["source"]
        if source != "state" or answer.status >= 400 or answer.state.get("view") == "missing":
            if answer.record_ordinal is not None:
                recorded = self._data(self._model.records[answer.record_ordinal])
                yield from (pair for pair in recorded if source == "recording" or pair[0] not in _VALIDATORS)
            return
        if name in self._unruled and (same := self._recorded.get((name, _digest(answer.body)))):
            yield from (pair for pair in self._data(same) if pair[0] not in (*_VALIDATORS, "location"))
        for rule in self._learned.rules.get(name, ()):
            if (value := rule.value(answer.body)) is not None:
                yield rule.name, value
        if (tagging := self._learned.taggings.get(name)) and tagging.shown:
            location = urlsplit(dict(answer.headers).get("location", "")).path
            tag = self._resource_tag(store, location, _entity_path(answer), call.path) if tagging.of_resource else None
            if tag := tag or self._tag(store, tagging, answer):
                yield ETAG, tag

    def _data(self, record: Operation) -> Iterator[tuple[str, str]]:
        return (pair for pair in record.headers.items() if pair[0] in self._learned.data)

    def _resource_tag(self, store: Store, *paths: str) -> str | None:
        for path in filter(None, paths):
            if (found := self._read(store, path)) and (tagging := self._learned.taggings.get(found[0])):
                return self._tag(store, tagging, found[1])
        return None

    def _tag(self, store: Store, tagging: Tagging, answer: Answer) -> str | None:
        """An opaque tag is the recorded one for a recorded body. Otherwise every view of one entity shares it."""
        if answer.state["source"] == "recording" and answer.record_ordinal is not None and tagging.shown:
            return self._model.records[answer.record_ordinal].headers.get(ETAG)
        if tagging.rule and (tag := tagging.rule.value(answer.body)):
            return tag
        digest = _digest(answer.body)
        if same := self._recorded.get((ETAG, digest)):
            return same.headers[ETAG]
        state = answer.state
        if "id" in state and (entity := store.entity((state["type"], state["collection"], state["id"]))):
            digest = _digest(entity.fields)
        return f'{"W/" if tagging.weak else ""}"{digest}"'

    @cached_property
    def _unruled(self) -> set[str]:
        """The reads of one thing with a header that no rule gives. It is known only for a body that was recorded."""
        found = set()
        for name, tool in self._model.tools.items():
            ruled = {*_VALIDATORS, *(rule.name for rule in self._learned.rules.get(name, ()))}
            records = (self._model.records[ordinal] for ordinal in tool.ordinals)
            if not tool.writes and any(pair[0] not in ruled for r in records if r.succeeded for pair in self._data(r)):
                found.add(name)
        return {name for name in found if not isinstance(self._model.views.get(name), ListView)}

    @cached_property
    def _recorded(self) -> dict[tuple[str, str], Operation]:
        """The first recording of each body: among a tool's, and under `ETAG` among all that have a tag."""
        found: dict[tuple[str, str], Operation] = {}
        owners = {ordinal: name for name, tool in self._model.tools.items() for ordinal in tool.ordinals}
        for ordinal, record in self._model.records.items():
            if record.succeeded and record.response.kind == "json":
                digest = _digest(record.response.value)
                found.setdefault((owners[ordinal], digest), record)
                if ETAG in record.headers:
                    found.setdefault((ETAG, digest), record)
        return found


def _credential(name: str, value: str) -> str:
    return value.partition("=")[0] + "=" if name == "set-cookie" else name


def _digest(value: Json) -> str:
    return hashlib.blake2b(dumps(value, sort=True), digest_size=12).hexdigest()


def _entity_path(answer: Answer) -> str:
    state = answer.state
    return path_of((state["type"], state["collection"], state["id"])) if "id" in state else ""
