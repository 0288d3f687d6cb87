"""The reads around a GraphQL or JSON-RPC write.

No path says how to read what such a call wrote, so the recorder repeats reads that its client has made: those that
are named for the same thing. Where one of them passes an id, it is given the write's.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Final, NamedTuple

from rea_sim.dialects.graphql.requests import messages as graphql_messages
from rea_sim.dialects.jsonrpc.messages import messages as jsonrpc_messages
from rea_sim.dialects.procedures import is_named_as_read
from rea_sim.errors import Refused
from rea_sim.model import operations
from rea_sim.model.procedures import Verb
from rea_sim.record.application import Application, Unreachable
from rea_sim.record.messages import Exchange, Headers, Request, Response
from rea_sim.values import words
from rea_sim.values.json import Json, as_text, dumps, is_key
from rea_sim.values.pointers import Pointer, at, leaves, replace_at

READS: Final = 12
"""The most reads before a write, and after it."""
PATIENCE_SECONDS: Final = 10


class Sent(NamedTuple):
    """A request that calls procedures."""

    names: tuple[str, ...]
    reads: bool
    """Whether it is certain that they all only read."""
    body: Json


def sent_in(request: Request) -> Sent | None:
    body = request.json() if request.method == "POST" else None
    if (calls := jsonrpc_messages(body)) and all("jsonrpc" in call or "params" in call for call in calls):
        names = tuple(call["method"] for call in calls)
        return Sent(names, all(map(is_named_as_read, names)), body)
    found = graphql_messages(operations.Request("POST", (), body)) if type(body) in (dict, list) else []
    if not found or not all(message.has_document for message in found):
        return None
    from rea_sim.dialects.graphql.documents import roots

    with suppress(Refused):
        documents = (roots(each.text or "", each.name, each.variables, set()) for each in found)
        called = [root.invocation for document in documents for root in document]
        return Sent(tuple(call.name for call in called), all(call.verb is Verb.QUERY for call in called), body)
    return None


class Rereads:
    """The reads that the client has made, by path. Of those that differ only in their values, the first is kept."""

    def __init__(self, application: Application, keep: Callable[[Exchange], None]) -> None:
        self.application, self.keep = application, keep
        self._reads: dict[str, dict[object, Sent]] = {}

    def around(self, request: Request, sent: Sent) -> "AroundCall | None":
        known = self._reads.setdefault(request.path, {})
        if sent.reads:
            known.setdefault((sent.names, bool(_ids(sent.body))), sent)
            return None
        nouns = words.nouns(sent.names)
        alike = [read for read in known.values() if not nouns.isdisjoint(words.nouns(read.names))]
        return AroundCall(self, request, sent, alike)


class AroundCall:
    """The reads around one write, made with its caller's headers."""

    def __init__(self, known: Rereads, write: Request, sent: Sent, reads: list[Sent]) -> None:
        self._known, self._write, self._reads = known, write, reads
        self._named = [at(sent.body, pointer) for pointer in _ids(sent.body)]
        self.set_cookies: list[str] = []

    async def before(self) -> Request:
        await self._read(self._named)
        return self._write

    async def after(self, response: Response) -> None:
        self.set_cookies += response.headers.all("set-cookie")
        answer = response.json()
        result = at(answer, ("result",))
        made = [result] if is_key(result) else [at(answer, pointer) for pointer in _ids(answer)[:1]]
        await self._read([*made, *self._named])

    async def _read(self, ids: list[Json]) -> None:
        headers = Headers(pair for pair in self._write.headers if pair[0].lower() != "content-encoding")
        bodies = dict.fromkeys(dumps(body) for read in self._reads for body in _with_each(read.body, ids[:2]))
        with suppress(Unreachable):
            for body in list(bodies)[:READS]:
                request = Request.made("POST", self._write.target, headers, body)
                exchange = await self._known.application.call(request, PATIENCE_SECONDS)
                exchange.read_back = True
                self._known.keep(exchange)
                self.set_cookies += exchange.response.headers.all("set-cookie")


def _ids(body: Json) -> list[Pointer]:
    """Where a message holds ids, shallowest first. Its own id, which only pairs it with its answer, is not one."""
    found = []
    for pointer, value in leaves(body):
        names = [step for step in pointer if type(step) is str]
        is_named = len(names) > 1 and words.singular(names[-1].lower()).endswith("id")
        if is_key(value) and (is_named or (names == ["params"] and as_text(value).isdigit())):
            found.append(pointer)
    return found


def _with_each(body: Json, ids: list[Json]) -> Iterator[Json]:
    places = _ids(body)
    if len(places) != 1:
        yield body
    for id in ids if len(places) == 1 else ():
        yield replace_at(body, places[0], as_text(id) if type(at(body, places[0])) is str else id)
