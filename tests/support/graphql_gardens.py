"""The garden in the conventions of several GraphQL servers, each run by a real GraphQL engine."""

import base64
from contextlib import suppress
from functools import cache

from graphql import build_schema, graphql_sync

from support.garden import Garden, MissingError, TakenError

_schema = cache(build_schema)
ENTITIES = """
    type Plot { id: Int!, name: String!, soil: String!, crops: [Crop!]! }
    type Crop { id: Int!, title: String!, rows: Int!, note: String!, plot: Plot! }
"""
CROP, ROW = "{ id title rows note plot { id name } }", "{ id title rows plot { id name } }"
PLOT = "{ id name soil crops { id title } }"


class GraphQLGarden(Garden):
    """`resolvers` gives those of the root fields. None takes the engine's `info`."""

    def answer(self, request):
        def resolve(source, info, **arguments):
            value = source.get(info.field_name)
            return value(**arguments) if callable(value) else value

        schema, query, variables = _schema(self.schema), request["query"], request["variables"]
        answer = graphql_sync(schema, query, self.resolvers(), None, variables, field_resolver=resolve).formatted
        for error in answer.get("errors", ()):
            del error["locations"]
        return answer

    def crop(self, crop):
        return crop and crop | {"__typename": "Crop", "plot": lambda: self.plot(self.plots[crop["plot"]])}

    def plot(self, plot):
        return plot | {"crops": lambda: list(map(self.crop, self.growing_in(plot["id"])))}

    def all_crops(self):
        return list(map(self.crop, self.crops.values()))

    def all_plots(self):
        return list(map(self.plot, self.plots.values()))


def document(query, **variables):
    return {"query": query, "variables": variables}


def renamed(values, **names):
    return {names.get(name, name): value for name, value in values.items()}


class Tables(GraphQLGarden):
    """Fields that are generated from tables: rows by primary key, and null for one that is missing."""

    schema = f"""{ENTITIES}
        input Values {{ title: String, rows: Int, note: String, plot_id: Int }}
        input Key {{ id: Int! }}
        enum Direction {{ asc }}
        input Order {{ id: Direction }}
        type Count {{ count: Int! }}
        type Aggregate {{ aggregate: Count! }}
        type Query {{
            crops(order_by: Order): [Crop!]!, crops_by_pk(id: Int!): Crop, crops_aggregate: Aggregate!, plots: [Plot!]!
        }}
        type Mutation {{
            insert_crops_one(object: Values!): Crop
            update_crops_by_pk(pk_columns: Key!, _set: Values): Crop
            delete_crops_by_pk(id: Int!): Crop
        }}"""

    def resolvers(self):
        def or_null(write, id, **values):
            with suppress(MissingError):
                return self.crop(write(id, **renamed(values, plot_id="plot")))

        return {
            "crops": lambda order_by: self.all_crops(),
            "crops_by_pk": lambda id: self.crop(self.crops.get(id)),
            "crops_aggregate": {"aggregate": {"count": len(self.crops)}},
            "plots": self.all_plots,
            "insert_crops_one": lambda object: self.crop(self.sow(**renamed(object, plot_id="plot"))),
            "update_crops_by_pk": lambda pk_columns, _set: or_null(self.tend, pk_columns["id"], **_set),
            "delete_crops_by_pk": lambda id: or_null(self.pull, id),
        }

    def list_plots(self):
        return document(f"{{ plots {PLOT} }}")

    def list(self):
        return document(f"{{ crops(order_by: {{id: asc}}) {ROW} crops_aggregate {{ aggregate {{ count }} }} }}")

    def get(self, id):
        return document(f"{{ crops_by_pk(id: {id}) {CROP} }}")

    def create(self, **values):
        query = f"mutation($v: Values!) {{ insert_crops_one(object: $v) {CROP} }}"
        return document(query, v=renamed(values, plot="plot_id"))

    def update(self, id, **values):
        query = f"mutation($v: Values) {{ update_crops_by_pk(pk_columns: {{id: {id}}}, _set: $v) {CROP} }}"
        return document(query, v=renamed(values, plot="plot_id"))

    def delete(self, id):
        return document(f"mutation {{ delete_crops_by_pk(id: {id}) {{ id }} }}")


class TablesInBulk(Tables):
    """The same tables, written through conditions and answered with the rows that were affected."""

    schema = f"""{Tables.schema}
        input Comparison {{ _eq: Int }}
        input Where {{ id: Comparison }}
        type Affected {{ affected_rows: Int!, returning: [Crop!]! }}
        extend type Mutation {{
            insert_crops(objects: [Values!]!): Affected
            update_crops(where: Where!, _set: Values): Affected
            delete_crops(where: Where!): Affected
        }}"""

    def resolvers(self):
        def affected(*rows):
            return {"affected_rows": len(rows := list(filter(None, rows))), "returning": rows}

        one = super().resolvers()
        return one | {
            "insert_crops": lambda objects: affected(*map(one["insert_crops_one"], objects)),
            "update_crops": lambda where, _set: affected(one["update_crops_by_pk"]({"id": where["id"]["_eq"]}, _set)),
            "delete_crops": lambda where: affected(one["delete_crops_by_pk"](where["id"]["_eq"])),
        }

    def create(self, **values):
        query = f"mutation($v: [Values!]!) {{ insert_crops(objects: $v) {{ affected_rows returning {CROP} }} }}"
        return document(query, v=[renamed(values, plot="plot_id")])

    def update(self, id, **values):
        query = f"mutation($v: Values) {{ update_crops(where: {{id: {{_eq: {id}}}}}, _set: $v) {{ affected_rows }} }}"
        return document(query, v=renamed(values, plot="plot_id"))

    def delete(self, id):
        return document(f"mutation {{ delete_crops(where: {{id: {{_eq: {id}}}}}) {{ affected_rows }} }}")


class Attributes(GraphQLGarden):
    """Each entity stands under `data`, with its fields under `attributes`."""

    schema = """
        type Plot { name: String!, soil: String!, crops: Crops! }
        type Crop { title: String!, rows: Int!, note: String!, plot: OnePlot! }
        type PlotEntity { id: ID!, attributes: Plot! }
        type CropEntity { id: ID!, attributes: Crop! }
        type OnePlot { data: PlotEntity }
        type OneCrop { data: CropEntity }
        type Pagination { total: Int! }
        type Meta { pagination: Pagination! }
        type Plots { data: [PlotEntity!]! }
        type Crops { data: [CropEntity!]!, meta: Meta! }
        input Values { title: String, rows: Int, note: String, plot: ID }
        type Query { crops: Crops!, crop(id: ID!): OneCrop!, plots: Plots! }
        type Mutation {
            createCrop(data: Values!): OneCrop, updateCrop(id: ID!, data: Values!): OneCrop
            deleteCrop(id: ID!): OneCrop
        }"""
    whole = "{ data { id attributes { title rows note plot { data { id attributes { name } } } } } }"

    def crop(self, crop):
        plot = {"plot": lambda: {"data": self.plot(self.plots[crop["plot"]])}}
        return crop and {"id": crop["id"], "attributes": crop | plot}

    def plot(self, plot):
        crops = {"crops": lambda: {"data": list(map(self.crop, self.growing_in(plot["id"])))}}
        return {"id": plot["id"], "attributes": plot | crops}

    def resolvers(self):
        return {
            "crops": {"data": self.all_crops, "meta": {"pagination": {"total": len(self.crops)}}},
            "crop": lambda id: {"data": self.crop(self.crops.get(int(id)))},
            "plots": {"data": self.all_plots},
            "createCrop": lambda data: {"data": self.crop(self.sow(**data))},
            "updateCrop": lambda id, data: {"data": self.crop(self.tend(id, **data))},
            "deleteCrop": lambda id: {"data": self.crop(self.pull(id))},
        }

    def list_plots(self):
        return document("{ plots { data { id attributes { name soil crops { data { id attributes { title } } } } } } }")

    def list(self):
        rows = "data { id attributes { title rows plot { data { id attributes { name } } } } }"
        return document(f"{{ crops {{ {rows} meta {{ pagination {{ total }} }} }} }}")

    def get(self, id):
        return document(f"{{ crop(id: {id}) {self.whole} }}")

    def create(self, **values):
        return document(f"mutation($v: Values!) {{ createCrop(data: $v) {self.whole} }}", v=values)

    def update(self, id, **values):
        return document(f"mutation($v: Values!) {{ updateCrop(id: {id}, data: $v) {self.whole} }}", v=values)

    def delete(self, id):
        return document(f"mutation {{ deleteCrop(id: {id}) {{ data {{ id }} }} }}")


def global_id(type, id):
    return base64.b64encode(f"{type}:{id}".encode()).decode()


def local_id(id):
    return int(base64.b64decode(id).partition(b":")[2])


class Relay(GraphQLGarden):
    """Global ids, connections, and payloads that list their errors."""

    schema = """
        interface Node { id: ID! }
        type Plot implements Node { id: ID!, name: String!, soil: String!, crops(first: Int): Crops! }
        type Crop implements Node { id: ID!, title: String!, rows: Int!, note: String!, plot: Plot! }
        type CropEdge { node: Crop! }
        type PlotEdge { node: Plot! }
        type Crops { totalCount: Int!, edges: [CropEdge!]! }
        type Plots { edges: [PlotEdge!]! }
        type Fault { message: String! }
        type Payload { crop: Crop, errors: [Fault!]! }
        input Values { title: String, rows: Int, note: String, plot: ID }
        type Query { crops(first: Int): Crops!, crop(id: ID!): Crop, plots(first: Int): Plots!, node(id: ID!): Node }
        type Mutation {
            cropCreate(input: Values!): Payload, cropUpdate(id: ID!, input: Values!): Payload
            cropDelete(id: ID!): Payload
        }"""
    payload = f"{{ errors {{ message }} crop {CROP} }}"

    @staticmethod
    def connection(nodes):
        return lambda first: {"totalCount": len(nodes), "edges": [{"node": node} for node in nodes[:first]]}

    def crop(self, crop):
        return crop and super().crop(crop) | {"id": global_id("Crop", crop["id"])}

    def plot(self, plot):
        crops = self.connection(list(map(self.crop, self.growing_in(plot["id"]))))
        return plot | {"id": global_id("Plot", plot["id"]), "crops": crops}

    def resolvers(self):
        def payload(write, *id, input=()):
            values = {name: local_id(value) if name == "plot" else value for name, value in dict(input).items()}
            try:
                return {"crop": self.crop(write(*map(local_id, id), **values)), "errors": []}
            except (MissingError, TakenError) as error:
                return {"errors": [{"message": str(error)}]}

        return {
            "crops": self.connection(self.all_crops()),
            "crop": lambda id: self.crop(self.crops.get(local_id(id))),
            "plots": self.connection(self.all_plots()),
            "cropCreate": lambda input: payload(self.sow, input=input),
            "cropUpdate": lambda id, input: payload(self.tend, id, input=input),
            "cropDelete": lambda id: payload(self.pull, id),
        }

    @staticmethod
    def spelled(values):
        return {name: global_id("Plot", value) if name == "plot" else value for name, value in values.items()}

    def list_plots(self):
        crops = "crops(first: 20) { totalCount edges { node { id title } } }"
        return document(f"{{ plots(first: 20) {{ edges {{ node {{ id name soil {crops} }} }} }} }}")

    def list(self):
        return document(f"{{ crops(first: 20) {{ totalCount edges {{ node {ROW} }} }} }}")

    def get(self, id):
        return document(f'{{ crop(id: "{global_id("Crop", id)}") {CROP} }}')

    def create(self, **values):
        return document(f"mutation($v: Values!) {{ cropCreate(input: $v) {self.payload} }}", v=self.spelled(values))

    def update(self, id, **values):
        query = f"mutation($id: ID!, $v: Values!) {{ cropUpdate(id: $id, input: $v) {self.payload} }}"
        return document(query, id=global_id("Crop", id), v=self.spelled(values))

    def delete(self, id):
        return document(f'mutation {{ cropDelete(id: "{global_id("Crop", id)}") {{ errors {{ message }} }} }}')


def _arguments(values):
    return ", ".join(f"{name}: {value!r}".replace("'", '"') for name, value in renamed(values, plot="plotId").items())


class Unions(GraphQLGarden):
    """Every result is a union of a success and of errors."""

    schema = f"""{ENTITIES}
        type CropNotFoundError {{ message: String! }}
        type DuplicateTitle {{ message: String! }}
        type Crops {{ results: [Crop!]! }}
        type Plots {{ results: [Plot!]! }}
        type Saved {{ crop: Crop! }}
        type Removed {{ cropId: Int! }}
        union Result = Crop | Crops | Plots | Saved | Removed | CropNotFoundError | DuplicateTitle
        type Query {{ cropsOrError: Result!, cropOrError(cropId: Int!): Result!, plotsOrError: Result! }}
        type Mutation {{
            addCrop(title: String!, rows: Int!, plotId: Int!, note: String): Result!
            editCrop(cropId: Int!, title: String, rows: Int, plotId: Int, note: String): Result!
            removeCrop(cropId: Int!): Result!
        }}"""
    errors = "__typename ... on CropNotFoundError { message } ... on DuplicateTitle { message }"

    def resolvers(self):
        def result(type, shown, act):
            def resolve(**arguments):
                try:
                    return shown(act(**renamed(arguments, cropId="id", plotId="plot"))) | {"__typename": type}
                except (MissingError, TakenError) as error:
                    name = "DuplicateTitle" if isinstance(error, TakenError) else "CropNotFoundError"
                    return {"__typename": name, "message": str(error)}

            return resolve

        return {
            "cropsOrError": {"__typename": "Crops", "results": self.all_crops},
            "plotsOrError": {"__typename": "Plots", "results": self.all_plots},
            "cropOrError": result("Crop", self.crop, self.find),
            "addCrop": result("Saved", lambda crop: {"crop": self.crop(crop)}, self.sow),
            "editCrop": result("Saved", lambda crop: {"crop": self.crop(crop)}, self.tend),
            "removeCrop": result("Removed", lambda crop: {"cropId": crop["id"]}, self.pull),
        }

    def list_plots(self):
        return document(f"{{ plotsOrError {{ {self.errors} ... on Plots {{ results {PLOT} }} }} }}")

    def list(self):
        return document(f"{{ cropsOrError {{ {self.errors} ... on Crops {{ results {ROW} }} }} }}")

    def get(self, id):
        return document(f"{{ cropOrError(cropId: {id}) {{ {self.errors} ... on Crop {CROP} }} }}")

    def create(self, **values):
        saved = f"{{ {self.errors} ... on Saved {{ crop {CROP} }} }}"
        return document(f"mutation {{ addCrop({_arguments(values)}) {saved} }}")

    def update(self, id, **values):
        saved = f"{{ {self.errors} ... on Saved {{ crop {CROP} }} }}"
        return document(f"mutation {{ editCrop(cropId: {id}, {_arguments(values)}) {saved} }}")

    def delete(self, id):
        return document(f"mutation {{ removeCrop(cropId: {id}) {{ {self.errors} ... on Removed {{ cropId }} }} }}")


class Namespaces(GraphQLGarden):
    """The root fields only group the real ones, and a write reports how it went in an object of its own."""

    schema = f"""{ENTITIES}
        type Report {{ succeeded: Boolean!, message: String! }}
        type Response {{ responseResult: Report!, crop: Crop }}
        type CropQuery {{ list: [Crop!]!, single(id: Int!): Crop }}
        type PlotQuery {{ list: [Plot!]! }}
        type CropMutation {{
            create(title: String!, rows: Int!, plotId: Int!, note: String): Response
            update(id: Int!, title: String, rows: Int, plotId: Int, note: String): Response
            delete(id: Int!): Response
        }}
        type Query {{ crops: CropQuery, plots: PlotQuery }}
        type Mutation {{ crops: CropMutation }}"""
    report = "responseResult { succeeded message }"

    def resolvers(self):
        def reported(write):
            def resolve(**arguments):
                try:
                    crop = self.crop(write(**renamed(arguments, plotId="plot")))
                except (MissingError, TakenError) as error:
                    return {"responseResult": {"succeeded": False, "message": str(error)}}
                return {"responseResult": {"succeeded": True, "message": "Done."}, "crop": crop}

            return resolve

        reads = {"list": self.all_crops, "single": lambda id: self.crop(self.find(id))}
        writes = {"create": reported(self.sow), "update": reported(self.tend), "delete": reported(self.pull)}
        return {"crops": reads | writes, "plots": {"list": self.all_plots}}

    def list_plots(self):
        return document(f"{{ plots {{ list {PLOT} }} }}")

    def list(self):
        return document(f"{{ crops {{ list {ROW} }} }}")

    def get(self, id):
        return document(f"{{ crops {{ single(id: {id}) {CROP} }} }}")

    def create(self, **values):
        return document(f"mutation {{ crops {{ create({_arguments(values)}) {{ {self.report} crop {{ id }} }} }} }}")

    def update(self, id, **values):
        return document(f"mutation {{ crops {{ update(id: {id}, {_arguments(values)}) {{ {self.report} }} }} }}")

    def delete(self, id):
        return document(f"mutation {{ crops {{ delete(id: {id}) {{ {self.report} }} }} }}")


CONVENTIONS = Tables, TablesInBulk, Attributes, Relay, Unions, Namespaces
