"""A GraphQL endpoint at work: it runs the root fields of each document in order, and gathers one answer."""

from typing import Final

from attrs import frozen

from rea_sim.dialects.graphql.documents import Malformed, Root, roots
from rea_sim.dialects.graphql.failures import names_error
from rea_sim.dialects.graphql.recordings import Habits
from rea_sim.dialects.graphql.requests import Message, messages
from rea_sim.dialects.procedures import need_few
from rea_sim.errors import Refused
from rea_sim.model.operations import Request
from rea_sim.model.procedures import Endpoint, Invoke, Outcome, Reply, Verb
from rea_sim.model.selections import TYPE_NAME, Projection
from rea_sim.values.json import Json, Object, dumps

_UNKNOWN_HASH: Final = {
    "errors": [{"message": "PersistedQueryNotFound", "extensions": {"code": "PERSISTED_QUERY_NOT_FOUND"}}]
}


@frozen(eq=False)
class GraphQL(Endpoint):
    habits: Habits

    def reply(self, request: Request, invoke: Invoke) -> Reply:
        if not (found := messages(request)):
            raise Malformed("the request holds no GraphQL document; send one as `query`")
        need_few(found)
        replies = [self._reply(message, request.method, invoke) for message in found]
        return Reply(200, [reply.body for reply in replies]) if type(request.body) is list else replies[0]

    def refusal(self, request: Request, refused: Refused) -> Object:
        return {"errors": [{"message": f"rea-sim: {refused}", "extensions": {"code": refused.code.upper()}}]}

    def applies(self, condition: str, value: Object) -> bool:
        own = value.get(TYPE_NAME)
        if own == condition:
            return True
        if own and condition in self.habits.type_names:
            return False
        if condition in self.habits.alternatives:
            return self.habits.alternatives[condition] <= value.keys()
        return not names_error(condition) or (type(own) is str and names_error(own))

    def _reply(self, message: Message, method: str, invoke: Invoke) -> Reply:
        text = message.text or self.habits.documents.get(message.hash or "")
        if not text:
            return Reply(200, _UNKNOWN_HASH)  # A client answers this by sending the text.
        if text in self.habits.rejections:
            return self.habits.rejections[text]
        try:
            found = roots(text, message.name, message.variables, self.habits.namespaces)
        except Malformed as fault:
            if not self.habits.malformed_status:
                raise
            return Reply(self.habits.malformed_status, {"errors": [{"message": str(fault)}]})
        need_few(found)
        if method == "GET" and any(root.invocation.verb is Verb.MUTATION for root in found):
            raise Malformed("a mutation cannot be sent with GET; use POST")
        return self._gathered(found, invoke)

    def _gathered(self, found: list[Root], invoke: Invoke) -> Reply:
        data: Object = {}
        errors: list[Object] = []
        for root in found:
            invocation = root.invocation
            outcome = self._introspected(root) if root.describes_schema else invoke(invocation)
            if not outcome.failed:
                _put(data, root.path, root.echoing(outcome.value))
                continue
            if type(outcome.value) is not dict or not outcome.value.keys() & {"data", "errors"}:
                return Reply(outcome.http_status, outcome.value)
            errors += [_under(root.path, error) for error in outcome.value.get("errors", ())]
            if not outcome.value.get("data"):
                return Reply(outcome.http_status, outcome.value | {"errors": errors})
            (result,) = outcome.value["data"].values()
            _put(data, root.path, Projection(self.applies).of(result, invocation.selection))
        return Reply(200, {"errors": errors, "data": data} if errors else {"data": data})

    def _introspected(self, root: Root) -> Outcome:
        invocation = root.invocation
        key = invocation.name, dumps(invocation.arguments, sort=True)
        if invocation.name == TYPE_NAME:
            return Outcome(self.habits.introspection.get(key, invocation.verb.title()))
        if key not in self.habits.introspection:
            raise Refused(f"the capture holds no such introspection; record a query of {invocation.name}")
        return Outcome(Projection(lambda *_: True).of(self.habits.introspection[key], invocation.selection))


def _put(data: Object, path: tuple[str, ...], result: Json) -> None:
    for alias in path[:-1]:
        data = data.setdefault(alias, {})
    data[path[-1]] = result


def _under(own: tuple[str, ...], error: Object) -> Object:
    path = error.get("path") if type(error) is dict else None
    return error | {"path": [*own, *path[len(own) :]]} if type(path) is list else error
