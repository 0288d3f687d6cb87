"""The garden in the conventions of several JSON-RPC servers."""

from support.garden import Garden, MissingError, TakenError


class RpcGarden(Garden):
    """`run` gives the result of a method."""

    calls = 0

    def message(self, method, params):
        self.calls += 1
        return {"jsonrpc": "2.0", "id": self.calls, "method": method, "params": params}

    def answer(self, request):
        try:
            outcome = {"result": self.run(request["method"], request["params"])}
        except (MissingError, TakenError) as error:
            outcome = {"error": {"code": -32603, "message": str(error)}}
        return {"jsonrpc": "2.0", "id": request["id"], **outcome}


class Verbs(RpcGarden):
    """Methods such as `getCrop`. Every value is shown as a string, and a write answers with an id, true or false."""

    def run(self, method, params):
        def shown(row):
            return row and {"plot_id" if name == "plot" else name: str(value) for name, value in row.items()}

        values = {{"plot_id": "plot", "crop_id": "id"}.get(name, name): value for name, value in params.items()}
        try:
            return {
                "getAllPlots": lambda: [shown(plot) for plot in self.plots.values()],
                "getAllCrops": lambda: [shown(crop) for crop in self.crops.values()],
                "getCrop": lambda id: shown(self.crops.get(id)),
                "createCrop": lambda **values: self.sow(**values)["id"],
                "updateCrop": lambda **values: bool(self.tend(**values)),
                "removeCrop": lambda id: bool(self.pull(id)),
            }[method](**values)
        except (MissingError, TakenError):
            return False

    def list_plots(self):
        return self.message("getAllPlots", {})

    def list(self):
        return self.message("getAllCrops", {})

    def get(self, id):
        return self.message("getCrop", {"crop_id": id})

    def create(self, plot, **values):
        return self.message("createCrop", values | {"plot_id": plot})

    def update(self, id, plot=None, **values):
        return self.message("updateCrop", {"id": id} | values | ({"plot_id": plot} if plot else {}))

    def delete(self, id):
        return self.message("removeCrop", {"crop_id": id})


class Models(RpcGarden):
    """One method passes calls on to a model. A reference is shown as an id and a name, and children as their ids."""

    def run(self, _, params):
        model, method, arguments, *options = params["args"][3:]
        if model == "garden.plot":
            rows = [p | {"crop_ids": [crop["id"] for crop in self.growing_in(p["id"])]} for p in self.plots.values()]
        else:
            rows = [
                crop | {"plot_id": [crop["plot"], self.plots[crop["plot"]]["name"]]} for crop in self.crops.values()
            ]
        if method in ("search_read", "read"):
            rows = [row for row in rows if method != "read" or row["id"] in arguments[0]]
            return [{name: row[name] for name in ("id", *options[0]["fields"])} for row in rows]
        if method == "unlink":
            return all(map(self.pull, arguments[0]))
        values = {name.removesuffix("_id"): value for name, value in arguments[-1].items()}
        return self.sow(**values)["id"] if method == "create" else all(self.tend(id, **values) for id in arguments[0])

    def execute(self, *arguments):
        return self.message("call", {"service": "object", "method": "execute_kw", "args": ["db", 2, "pw", *arguments]})

    @staticmethod
    def spelled(values):
        return {"plot_id" if name == "plot" else name: value for name, value in values.items()}

    def list_plots(self):
        return self.execute("garden.plot", "search_read", [[]], {"fields": ["name", "soil", "crop_ids"]})

    def list(self):
        return self.execute("garden.crop", "search_read", [[]], {"fields": ["title", "rows", "plot_id"]})

    def get(self, id):
        return self.execute("garden.crop", "read", [[id]], {"fields": ["title", "rows", "note", "plot_id"]})

    def create(self, **values):
        return self.execute("garden.crop", "create", [self.spelled(values)])

    def update(self, id, **values):
        return self.execute("garden.crop", "write", [[id], self.spelled(values)])

    def delete(self, id):
        return self.execute("garden.crop", "unlink", [[id]])


class Filters(RpcGarden):
    """Positional parameters. One method both lists and finds, and a row repeats its parent's name."""

    def run(self, method, params):
        def shown(crop):
            return crop | {"plot__name": self.plots[crop["plot"]]["name"]}

        if method == "Plot.filter":
            return list(self.plots.values())
        if method == "Crop.filter":
            return [shown(crop) for crop in self.crops.values() if params[0].get("pk", crop["id"]) == crop["id"]]
        if method == "Crop.remove":
            return self.pull(params[0]["pk"]) and None
        return shown(self.sow(**params[0]) if method == "Crop.create" else self.tend(params[0], **params[1]))

    def list_plots(self):
        return self.message("Plot.filter", [{}])

    def list(self):
        return self.message("Crop.filter", [{}])

    def get(self, id):
        return self.message("Crop.filter", [{"pk": id}])

    def create(self, **values):
        return self.message("Crop.create", [values])

    def update(self, id, **values):
        return self.message("Crop.update", [id, values])

    def delete(self, id):
        return self.message("Crop.remove", [{"pk": id}])


class Daemon(RpcGarden):
    """A token comes first, no method is named as a read, and a write answers with the id or with `OK`."""

    def run(self, method, params):
        def shown(row):
            return {"gid" if name == "id" else name: str(value) for name, value in row.items()}

        return {
            "garden.tellPlots": lambda: [shown(plot) for plot in self.plots.values()],
            "garden.tellGrowing": lambda start, count: [shown(crop) for crop in self.crops.values()][start:][:count],
            "garden.tellStatus": lambda gid: shown(self.find(gid)),
            "garden.addCrop": lambda title, options: str(self.sow(title, **options)["id"]),
            "garden.changeOption": lambda gid, options: self.tend(gid, **options) and "OK",
            "garden.remove": lambda gid: self.pull(gid) and gid,
        }[method](*params[1:])

    def send(self, method, *params):
        return self.message(f"garden.{method}", ["token:compost", *params])

    def list_plots(self):
        return self.send("tellPlots")

    def list(self):
        return self.send("tellGrowing", 0, 100)

    def get(self, id):
        return self.send("tellStatus", str(id))

    def create(self, title, **values):
        return self.send("addCrop", title, {name: str(value) for name, value in values.items()})

    def update(self, id, **values):
        return self.send("changeOption", str(id), {name: str(value) for name, value in values.items()})

    def delete(self, id):
        return self.send("remove", str(id))


CONVENTIONS = Verbs, Models, Filters, Daemon
