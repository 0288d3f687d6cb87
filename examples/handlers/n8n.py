"""Handlers for n8n: the versions of a workflow, publishing it, and the rules of data tables."""

from rea_sim.handlers import Call, Entity, Reply, after, guard, tool

WORKFLOWS, TABLES = "/api/v1/workflows", "/api/v1/data-tables"
NEEDED = {"name": str, "nodes": list, "connections": dict, "settings": dict}
COLUMN_TYPES = {"string": (str,), "number": (int, float), "boolean": (bool,), "date": (str,)}
UNPUBLISHED = {"active": False, "activeVersionId": None, "activeVersion": None}


def workflow(call: Call) -> Entity | None:
    return call.find(f"{WORKFLOWS}/{call.values[0]}")


def shown(call: Call, *hidden: str) -> Reply:
    return 200, {n: value for n, value in call.read(f"{WORKFLOWS}/{call.values[0]}").items() if n not in hidden}


@guard("PUT /api/v1/workflows/{id}")
@guard("POST /api/v1/workflows/{id}/activate")
@guard("POST /api/v1/workflows/{id}/deactivate")
@guard("POST /api/v1/workflows/{id}/archive")
@guard("POST /api/v1/workflows/{id}/unarchive")
def exists(call: Call) -> Reply | None:
    return None if workflow(call) else (404, {"message": "Not Found"})


@tool("PUT /api/v1/workflows/{id}")
def edit(call: Call) -> Reply:
    old, sent = workflow(call), call.body
    if old["isArchived"] or any(type(sent.get(name)) is not kind for name, kind in NEEDED.items()):
        return 400, {"message": "request/body is not a workflow that can be saved"}
    new = {name: sent[name] for name in NEEDED} | {"settings": old["settings"] | sent["settings"]}
    redrawn = any(new[name] != old[name] for name in ("nodes", "connections"))
    new |= {"versionId": call.token()} if redrawn else {}
    new |= {"versionCounter": old["versionCounter"] + 1} if redrawn or new["settings"] != old["settings"] else {}
    saved = call.update(old, new | {"updatedAt": call.now()} | ({} if old["active"] else UNPUBLISHED))
    if redrawn and old["active"]:
        publish(call, saved)
    return shown(call, "shared")


def publish(call: Call, held: Entity) -> None:
    triggers = [node for node in held["nodes"] if starts(node)]
    published = sum(each["triggerCount"] > 0 for each in call.all(WORKFLOWS))
    owner = next(each["shared"][0]["project"] for each in call.all(WORKFLOWS) if "project" in each["shared"][0])
    ids = {"workflowId": held["id"], "versionId": held["versionId"]}
    event = {"id": published + 1, **ids, "event": "activated", "userId": owner["creatorId"], "createdAt": call.now()}
    version = ids | {name: held[name] for name in ("nodes", "connections", "nodeGroups")}
    version |= {"authors": owner["name"].partition(" <")[0], "name": None, "description": None, "autosaved": False}
    version |= {"createdAt": held["updatedAt"], "updatedAt": held["updatedAt"]}
    rules = {
        f"node:{node['name']}": {"recurrenceRules": [None], "recurrenceRuleSignatures": [None]} for node in triggers
    }
    fields = {"active": True, "activeVersionId": held["versionId"], "triggerCount": len(triggers), "staticData": rules}
    fields["activeVersion"] = version | {"workflowPublishHistory": [event]}
    call.update(held, fields, aside={"activeVersion@get_workflows": version})


def starts(node: dict) -> bool:
    return node["type"].endswith(("Trigger", "webhook")) and not node["type"].endswith("manualTrigger")


@tool("POST /api/v1/workflows/{id}/activate")
def activate(call: Call) -> Reply:
    held = workflow(call)
    if held["isArchived"] or not any(map(starts, held["nodes"])):
        return 400, {"message": "Workflow cannot be activated because it is archived or has no trigger node."}
    publish(call, held)
    return shown(call, "shared", "tags")


@tool("POST /api/v1/workflows/{id}/deactivate")
def deactivate(call: Call) -> Reply:
    call.update(workflow(call), UNPUBLISHED, aside={"activeVersion@get_workflows": None})
    return shown(call, "tags")


def shelve(call: Call, archived: bool) -> Reply:
    """It answers the old `updatedAt`, and stores a new one."""
    if (held := workflow(call))["isArchived"] == archived:
        return shown(call, "tags") if archived else (400, {"message": "Workflow is not archived."})
    fields = UNPUBLISHED | {"isArchived": archived, "versionId": call.token()}
    held = call.update(held, fields, aside={"activeVersion@get_workflows": None})
    answer = shown(call, "tags")
    call.update(held, {"updatedAt": call.now()})
    return answer


@tool("POST /api/v1/workflows/{id}/archive")
def archive(call: Call) -> Reply:
    return shelve(call, True)


@tool("POST /api/v1/workflows/{id}/unarchive")
def unarchive(call: Call) -> Reply:
    return shelve(call, False)


@guard("PUT /api/v1/workflows/{id}/tags")
def tags_exist(call: Call) -> Reply | None:
    missing = [tag for tag in call.body if not call.find(f"/api/v1/tags/{tag['id']}")]
    return (404, {"message": "Some tags not found"}) if missing else None


@guard("POST /api/v1/data-tables")
@guard("PATCH /api/v1/data-tables/{id}")
def name_is_free(call: Call) -> Reply | None:
    others = [table["name"] for table in call.all(TABLES) if table["id"] not in call.values]
    return (409, {"message": "Data table with that name already exists"}) if call.body.get("name") in others else None


@tool("POST /api/v1/data-tables/{id}/rows")
def insert(call: Call) -> Reply | None:
    if not (table := call.find(f"{TABLES}/{call.values[0]}")):
        return 404, {"message": "Could not find the data table"}
    columns = next(each["columns"] for each in call.read(TABLES)["data"] if each["id"] == table["id"])
    types, rows = {each["name"]: COLUMN_TYPES[each["type"]] for each in columns}, f"{table.path}/rows"
    if any(
        n not in types or not (v is None or type(v) in types[n]) for row in call.body["data"] for n, v in row.items()
    ):
        return 400, {"message": "Validation error with data table request"}
    stamps = {"createdAt": call.now(), "updatedAt": call.now()}
    made = [
        call.create(rows, dict.fromkeys(types) | row | {"id": call.next_id(rows)} | stamps) for row in call.body["data"]
    ]
    call.update(table, {"updatedAt": call.now()})
    answers = {"all": made, "id": [{"id": row["id"]} for row in made]}
    return 200, answers.get(call.body.get("returnType"), {"success": True, "insertedRows": len(made)})


@after("PATCH /api/v1/data-tables/{id}/rows/update")
def stamp_table(call: Call, row: Entity) -> None:
    call.update(call.find(f"{TABLES}/{call.values[0]}"), {"updatedAt": call.now()})
