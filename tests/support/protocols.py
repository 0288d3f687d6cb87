"""One small application in GraphQL, run by a real GraphQL engine, and again in JSON-RPC."""

import base64

from graphql import build_schema, graphql_sync

from support.story import Story

SCHEMA = build_schema("""
    type Maker { id: ID!, name: String!, town: String!, lamps: [Lamp!]! }
    type Lamp { id: ID!, name: String!, metal: String!, wicks: Int!, maker: Maker! }
    type Edge { cursor: String!, node: Lamp! }
    type PageInfo { hasNextPage: Boolean!, endCursor: String }
    type Lamps { totalCount: Int!, edges: [Edge!]!, nodes: [Lamp!]!, pageInfo: PageInfo! }
    type NameTakenError { message: String! }
    union Made = Lamp | NameTakenError
    input LampInput { name: String!, metal: String!, wicks: Int!, makerId: ID! }
    input LampPatch { name: String, metal: String, wicks: Int }
    type Query { lamp(id: ID!): Lamp, lamps(first: Int, after: String): Lamps!, makers: [Maker!]! }
    type Mutation {
        createLamp(input: LampInput!): Made!
        updateLamp(id: ID!, patch: LampPatch!): Lamp
        deleteLamp(id: ID!): Boolean!
    }
""")
ROW = "fragment Row on Lamp { id name metal maker { id name } }"
LAMP = "query One($id: ID!) { lamp(id: $id) { __typename ...Row wicks } } " + ROW
LAMPS = (
    "query Page($first: Int, $after: String) { lamps(first: $first, after: $after) { totalCount "
    "pageInfo { hasNextPage endCursor } edges { cursor node { __typename ...Row } } } } " + ROW
)
MAKERS = "{ makers { id name town } }"
CREATE = (
    "mutation Make($input: LampInput!) { createLamp(input: $input) { __typename ...Row ... on Lamp { wicks } "
    "... on NameTakenError { message } } } " + ROW
)
UPDATE = "mutation Edit($id: ID!, $patch: LampPatch!) { updateLamp(id: $id, patch: $patch) { ...Row wicks } } " + ROW
DELETE = "mutation Drop($id: ID!) { deleteLamp(id: $id) }"

HELD = [
    ("Harbour", "brass", 3),
    ("Storm", "tin", 5),
    ("Anchor", "copper", 2),
    ("Cabin", "brass", 8),
    ("Galley", "tin", 6),
]
MADE = [("Pilot", "iron", 7), ("Beacon", "copper", 11), ("Stern", "zinc", 9)]
CHANGED = [("Harbour Mk II", "steel", 13), ("Gale", "pewter", 15), ("Kedge", "bronze", 12)]


def fields(values):
    return dict(zip(("name", "metal", "wicks"), values, strict=True))


def cursor(index):
    return base64.b64encode(f"arrayconnection:{index}".encode()).decode()


class Chandlery:
    """Its methods are the resolvers of the root fields."""

    def __init__(self):
        self.held, self.last = {}, 0
        self.made_by = {
            id: {"id": id, "name": name, "town": town, "lamps": lambda info, id=id: self._of(id)}
            for id, name, town in (("1", "Wick & Sons", "Hull"), ("2", "Northlight", "Leith"), ("3", "Tilley", "Cork"))
        }
        for index, values in enumerate(HELD):
            self.createLamp(None, {**fields(values), "makerId": str(index % 3 + 1)})

    def _of(self, maker):
        return [lamp for lamp in self.held.values() if lamp["maker"]["id"] == maker]

    def answer(self, query, variables=None):
        return graphql_sync(SCHEMA, query, self, variable_values=variables).formatted

    def makers(self, info):
        return list(self.made_by.values())

    def lamp(self, info, id):
        return self.held.get(id)

    def lamps(self, info, first=None, after=None):
        edges = [{"cursor": cursor(index), "node": lamp} for index, lamp in enumerate(self.held.values())]
        start = int(base64.b64decode(after).rpartition(b":")[2]) + 1 if after else 0
        page = edges[start:][:first]
        more = {"hasNextPage": start + len(page) < len(edges), "endCursor": page[-1]["cursor"] if page else None}
        return {"totalCount": len(edges), "edges": page, "nodes": [edge["node"] for edge in page], "pageInfo": more}

    def createLamp(self, info, input):
        if any(lamp["name"] == input["name"] for lamp in self.held.values()):
            return {"__typename": "NameTakenError", "message": "That name is taken."}
        self.last += 1
        id = str(self.last)
        self.held[id] = {"__typename": "Lamp", "id": id, **input, "maker": self.made_by[input["makerId"]]}
        return self.held[id]

    def updateLamp(self, info, id, patch):
        if id not in self.held:
            raise LookupError("No such lamp.")
        self.held[id].update(patch)
        return self.held[id]

    def deleteLamp(self, info, id):
        if self.held.pop(id, None) is None:
            raise LookupError("No such lamp.")
        return True


class GraphQLStory(Story):
    def __init__(self):
        super().__init__()
        self.app = Chandlery()

    def ask(self, query, **variables):
        return self.post("/graphql", {"query": query, "variables": variables}, self.app.answer(query, variables), 200)

    def look(self, id, *more):
        for query in LAMPS, *more:
            self.ask(query)
        return self.ask(LAMP, id=id)


def graphql_story(*more):
    """Reads, then creates, updates and deletes, each read back. `more` are further queries to make each time."""
    story = GraphQLStory().ask(MAKERS).look("99", *more)
    story.ask(LAMPS, first=2).ask(LAMPS, first=2, after=cursor(1)).ask(LAMPS, first=3, after=cursor(3))
    for id in "12345":
        story.ask(LAMP, id=id)
    for id, values, maker in zip("678", MADE, "213", strict=True):
        story.ask(CREATE, input={**fields(values), "makerId": maker}).look(id, *more)
    story.ask(CREATE, input={**fields(HELD[0]), "makerId": "1"})
    for id, values in zip("123", CHANGED, strict=True):
        story.ask(UPDATE, id=id, patch=fields(values)).look(id, *more)
    story.ask(UPDATE, id="99", patch={"wicks": 1})
    for id in "47":
        story.ask(DELETE, id=id).look(id, *more)
    return story.ask(DELETE, id="4")


class RpcStory(Story):
    """`spell` makes a message of a method and its named parameters, and `wrap` an answer of a result or an error."""

    def __init__(self, spell=None, wrap=None):
        super().__init__()
        self.held = {id: {"id": id, **fields(values)} for id, values in enumerate(HELD, 1)}
        self.spell, self.wrap = spell or rpc_message, wrap or rpc_answer

    def ask(self, method, **params):
        message = self.spell(method, params, len(self.entries) + 100)
        try:
            answer = self.wrap(message, getattr(self, "_" + method.partition(".")[2])(**params), None)
        except KeyError:
            answer = self.wrap(message, None, {"code": -32602, "message": "No such lamp."})
        return self.post("/rpc", message, answer, 200)

    def _list(self, fields=("id", "name", "metal", "wicks")):
        return [{name: lamp[name] for name in fields} for lamp in self.held.values()]

    def _get(self, id):
        return self.held[id]

    def _create(self, values):
        id = max(self.held) + 1
        self.held[id] = {"id": id, **values}
        return id

    def _update(self, id, values):
        self.held[id] |= values
        return True

    def _delete(self, id):
        del self.held[id]
        return True

    def whole(self, **listing):
        self.ask("lamp.list", **listing)
        for id in (*self.held, 99):
            self.ask("lamp.get", id=id)
        for id, values in enumerate(MADE, 6):
            self.ask("lamp.create", values=fields(values)).ask("lamp.get", id=id).ask("lamp.list", **listing)
        for id, values in enumerate(CHANGED, 1):
            self.ask("lamp.update", id=id, values=fields(values)).ask("lamp.get", id=id).ask("lamp.list", **listing)
        for id in 4, 7:
            self.ask("lamp.delete", id=id).ask("lamp.get", id=id).ask("lamp.list", **listing)
        return self.ask("lamp.delete", id=4)


def rpc_message(method, params, id):
    return {"jsonrpc": "2.0", "method": method, "params": params, "id": id}


def rpc_answer(message, result, error):
    return {"jsonrpc": "2.0", **({"error": error} if error else {"result": result}), "id": message["id"]}
