"""Dagster's GraphQL API on SQLite, holding the data jobs of a bicycle hire scheme.

    python3.11 -m venv $APPS/dagster/venv && $APPS/dagster/venv/bin/pip install dagster-webserver==1.13.27

Telemetry is off. No daemon runs, so a launched run stays queued, and no schedule or sensor ever ticks.
"""

from calls import Api, spawn

NAME, VERSION, PORT = "dagster", "1.13.27", 23050
READY = "/server_info"
CONFIG = """\
telemetry: {enabled: false}
run_coordinator: {module: dagster.core.run_coordinator, class: QueuedRunCoordinator}
"""
DEFINITIONS = """\
import dagster as dg
docks = dg.DynamicPartitionsDefinition(name="docks")
def asset(name, **options):
    return dg.asset(name=name, description=f"The table of {name}", **options)(lambda: None)
def job(name):
    step = dg.op(name=f"{name}_step")(lambda: None)
    return dg.job(name=name)(lambda: step() and None)
jobs = {name: job(name) for name in ("billing", "rebalance", "repairs")}
defs = dg.Definitions(
    assets=[asset("rides"), asset("riders"), asset("fares"), asset("weather"), asset("usage", partitions_def=docks)],
    jobs=list(jobs.values()),
    schedules=[
        dg.ScheduleDefinition(name=name, job=jobs[target], cron_schedule=cron)
        for name, target, cron in [
            ("nightly_billing", "billing", "0 2 * * *"), ("morning_vans", "rebalance", "30 5 * * *"),
            ("evening_vans", "rebalance", "0 19 * * *"), ("weekly_service", "repairs", "0 8 * * 1"),
        ]
    ],
    sensors=[
        dg.SensorDefinition(name=name, job=jobs[target], evaluation_fn=lambda: None)
        for name, target in [("empty_dock", "rebalance"), ("fault_report", "repairs"), ("refund_request", "billing")]
    ],
)
"""
# One process holds both the definitions and the web server, which starts twice as fast as `dagster-webserver -f`.
SERVER = f"""\
import os, uvicorn
from dagster import DagsterInstance
from dagster._core.remote_origin import InProcessCodeLocationOrigin
from dagster._core.types.loadable_target_origin import LoadableTargetOrigin
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster._core.workspace.load_target import InProcessWorkspaceLoadTarget
from dagster_webserver.app import create_app_from_workspace_process_context as application
origin = InProcessCodeLocationOrigin(LoadableTargetOrigin(python_file="hire.py"), location_name="hire")
with WorkspaceProcessContext(DagsterInstance.get(), InProcessWorkspaceLoadTarget(origin)) as context:
    uvicorn.run(application(context), host="127.0.0.1", port={PORT})
"""
REPOSITORY = {"repositoryLocationName": "hire", "repositoryName": "__repository__"}
ERROR = "... on Error { message }"
RUN = "id jobName status canTerminate creationTime tags { key value }"
SCHEDULE = "id name cronSchedule pipelineName scheduleState { id status }"
SENSOR = "id name minIntervalSeconds sensorState { id status typeSpecificData { ... on SensorData { lastCursor } } }"
ASSET = "id key { path } assetMaterializations(limit: 5) { description partition timestamp }"
POOL = "concurrencyKey slotCount activeSlotCount"


def operation(kind, field, selection="", **types):
    """The text of an operation with one root field, each of whose arguments is a variable."""
    declared = ", ".join(f"${name}: {of}" for name, of in types.items())
    passed = ", ".join(f"{name}: ${name}" for name in types)
    selected = f" {{ __typename {selection} {ERROR} }}" if selection else ""
    return f"{kind} {field[0].upper()}{field[1:]}({declared}) {{ {field}({passed}){selected} }}"


STATE = "... on ScheduleStateResult { scheduleState { id status } }"
OPERATIONS = {
    "runs": operation(
        "query",
        "runsOrError",
        f"... on Runs {{ results {{ {RUN} }} }}",
        filter="RunsFilter",
        limit="Int",
        cursor="String",
    ),
    "run": operation("query", "runOrError", f"... on Run {{ {RUN} }}", runId="ID!"),
    "launch": operation(
        "mutation", "launchRun", f"... on LaunchRunSuccess {{ run {{ {RUN} }} }}", executionParams="ExecutionParams!"
    ),
    "terminate": operation(
        "mutation",
        "terminateRun",
        "... on TerminateRunSuccess { run { id status } } ... on TerminateRunFailure { message }",
        runId="String!",
    ),
    "delete run": operation("mutation", "deleteRun", "... on DeletePipelineRunSuccess { runId }", runId="String!"),
    "schedules": operation(
        "query",
        "schedulesOrError",
        f"... on Schedules {{ results {{ {SCHEDULE} }} }}",
        repositorySelector="RepositorySelector!",
        scheduleStatus="InstigationStatus",
    ),
    "schedule": operation(
        "query", "scheduleOrError", f"... on Schedule {{ {SCHEDULE} }}", scheduleSelector="ScheduleSelector!"
    ),
    "start schedule": operation("mutation", "startSchedule", STATE, scheduleSelector="ScheduleSelector!"),
    "stop schedule": operation("mutation", "stopRunningSchedule", STATE, id="String"),
    "sensors": operation(
        "query",
        "sensorsOrError",
        f"... on Sensors {{ results {{ {SENSOR} }} }}",
        repositorySelector="RepositorySelector!",
        sensorStatus="InstigationStatus",
    ),
    "sensor": operation("query", "sensorOrError", f"... on Sensor {{ {SENSOR} }}", sensorSelector="SensorSelector!"),
    "start sensor": operation(
        "mutation", "startSensor", f"... on Sensor {{ {SENSOR} }}", sensorSelector="SensorSelector!"
    ),
    "stop sensor": operation(
        "mutation", "stopSensor", "... on StopSensorMutationResult { instigationState { id status } }", id="String"
    ),
    "set cursor": operation(
        "mutation",
        "setSensorCursor",
        f"... on Sensor {{ {SENSOR} }}",
        sensorSelector="SensorSelector!",
        cursor="String",
    ),
    "assets": operation("query", "assetsOrError", f"... on AssetConnection {{ nodes {{ {ASSET} }} }}", limit="Int"),
    "asset": operation("query", "assetOrError", f"... on Asset {{ {ASSET} }}", assetKey="AssetKeyInput!"),
    "report": operation(
        "mutation",
        "reportRunlessAssetEvents",
        "... on ReportRunlessAssetEventsSuccess { assetKey { path } }",
        eventParams="ReportRunlessAssetEventsParams!",
    ),
    "wipe": operation(
        "mutation",
        "wipeAssets",
        "... on AssetWipeSuccess { assetPartitionRanges { assetKey { path } } }",
        assetPartitionRanges="[PartitionsByAssetSelector!]!",
    ),
    "partitions": operation(
        "query", "assetNodeOrError", "... on AssetNode { id description partitionKeys }", assetKey="AssetKeyInput!"
    ),
    "add partition": operation(
        "mutation",
        "addDynamicPartition",
        "... on AddDynamicPartitionSuccess { partitionsDefName partitionKey }",
        repositorySelector="RepositorySelector!",
        partitionsDefName="String!",
        partitionKey="String!",
    ),
    "delete partitions": operation(
        "mutation",
        "deleteDynamicPartitions",
        "... on DeleteDynamicPartitionsSuccess { partitionsDefName }",
        repositorySelector="RepositorySelector!",
        partitionsDefName="String!",
        partitionKeys="[String!]!",
    ),
    "pools": f"query Pools {{ instance {{ concurrencyLimits {{ {POOL} }} }} }}",
    "set pool": operation("mutation", "setConcurrencyLimit", concurrencyKey="String!", limit="Int!"),
    "delete pool": operation("mutation", "deleteConcurrencyLimit", concurrencyKey="String!"),
    "paused": "query Paused { instance { autoMaterializePaused } }",
    "pause": operation("mutation", "setAutoMaterializePaused", paused="Boolean!"),
}
NO_RUN = "00000000-0000-4000-8000-000000000000"


def start(home, data):
    (data / "dagster.yaml").write_text(CONFIG)
    (data / "hire.py").write_text(DEFINITIONS)
    return spawn('exec python -c "$SERVER"', home, data, SERVER=SERVER, DAGSTER_HOME=str(data))


def sign_in(client, context):
    """Dagster has no accounts."""


class Dagster(Api):
    """`api(name, **variables)` answers the root field of one of the OPERATIONS."""

    def __call__(self, name, **variables):
        response = self.client.post("/graphql", json={"query": OPERATIONS[name], "variables": variables})
        answer = next(iter((response.json().get("data") or {"": None}).values()))
        self.expect(answer is not None and not (isinstance(answer, dict) and "message" in answer), name, response)
        return answer

    def launch(self, job, **tags):
        metadata = {"tags": [{"key": key, "value": value} for key, value in tags.items()]}
        parameters = {"selector": {**REPOSITORY, "jobName": job}, "executionMetadata": metadata}
        return self("launch", executionParams=parameters).get("run", {}).get("id")

    def schedule(self, name, action="schedule"):
        return self(action, scheduleSelector={**REPOSITORY, "scheduleName": name})

    def sensor(self, name, action="sensor", **variables):
        return self(action, sensorSelector={**REPOSITORY, "sensorName": name}, **variables)

    def all(self, name, **variables):
        return self(name, repositorySelector=REPOSITORY, **variables)

    def stop_schedule(self, name):
        self("stop schedule", id=self.schedule(name)["scheduleState"]["id"])

    def stop_sensor(self, name):
        self("stop sensor", id=self.sensor(name)["sensorState"]["id"])

    def asset(self, name, action="asset"):
        return self(action, assetKey={"path": [name]})

    def report(self, name, description, **members):
        event = {"eventType": "ASSET_MATERIALIZATION", "assetKey": {"path": [name]}, "description": description}
        self("report", eventParams=event | members)

    def wipe(self, name):
        self("wipe", assetPartitionRanges=[{"assetKey": {"path": [name]}}])

    def add_dock(self, name):
        self.all("add partition", partitionsDefName="docks", partitionKey=name)

    def delete_docks(self, *names):
        self.all("delete partitions", partitionsDefName="docks", partitionKeys=names)

    def docks(self):
        self.asset("usage", "partitions")


def seed(client, home, data):
    api, runs = Dagster(client), {}
    for name, job, team in [
        ("march", "billing", "finance"),
        ("april", "billing", "finance"),
        ("north", "rebalance", "streets"),
        ("south", "rebalance", "streets"),
        ("brakes", "repairs", "workshop"),
        ("tyres", "repairs", "workshop"),
    ]:
        runs[name] = api.launch(job, team=team, batch=name)
    for name in "march", "brakes":
        api("terminate", runId=runs[name])
    for name in "nightly_billing", "morning_vans":
        api.schedule(name, "start schedule")
    api.sensor("empty_dock", "start sensor")
    api.sensor("empty_dock", "set cursor", cursor="dock-17")
    for name, description in ("rides", "First load"), ("rides", "Late rides added"), ("riders", "From the old system"):
        api.report(name, description)
    for name in "station", "museum", "quay":
        api.add_dock(name)
    for name, limit in ("warehouse", 4), ("payments", 1), ("maps", 2):
        api("set pool", concurrencyKey=name, limit=limit)
    return runs


def capture(client, runs):
    api = Dagster(client)
    for name in "runs", "assets", "pools", "paused":
        api(name)
    for name in "march", "april", "north", "brakes":
        api("run", runId=runs[name])
    api("runs", limit=2)
    api("runs", limit=2, cursor=runs["brakes"])
    api("runs", filter={"pipelineName": "billing"})
    api("runs", filter={"statuses": ["CANCELED"]})
    api("runs", filter={"tags": [{"key": "team", "value": "streets"}]})
    api.all("schedules")
    api.all("schedules", scheduleStatus="RUNNING")
    api.all("sensors")
    api.all("sensors", sensorStatus="STOPPED")
    for name in "nightly_billing", "evening_vans":
        api.schedule(name)
    for name in "empty_dock", "fault_report":
        api.sensor(name)
    for name in "rides", "riders":
        api.asset(name)
    api.docks()
    api.refused("run", runId=NO_RUN)
    api.refused.schedule("hourly_nothing")
    api.refused.sensor("no_such_sensor")

    made = []
    for job, team, batch in (
        ("billing", "finance", "may"),
        ("repairs", "workshop", "bells"),
        ("rebalance", "events", "fair"),
    ):
        made.append(api.launch(job, team=team, batch=batch))
        api("run", runId=made[-1])
        api("runs")
    api.refused.launch("laundry", team="office")
    for run in runs["north"], made[0]:
        api("terminate", runId=run)
        api("run", runId=run)
        api("runs", filter={"statuses": ["QUEUED"]})
    api.refused("terminate", runId=runs["march"])
    for name in "evening_vans", "weekly_service":
        api.schedule(name, "start schedule")
        api.schedule(name)
        api.all("schedules")
    for name in "morning_vans", "weekly_service":
        api.stop_schedule(name)
        api.schedule(name)
        api.all("schedules", scheduleStatus="RUNNING")
    for name, cursor in ("fault_report", "ticket-204"), ("refund_request", "claim-31"):
        api.sensor(name, "start sensor")
        api.sensor(name)
        api.sensor(name, "set cursor", cursor=cursor)
        api.sensor(name)
        api.all("sensors")
    for name in "empty_dock", "refund_request":
        api.stop_sensor(name)
        api.sensor(name)
        api.all("sensors")
    for name, description in ("riders", "Duplicates merged"), ("fares", "Summer prices"), ("rides", "Weekend rides"):
        api.report(name, description)
        api.asset(name)
    api("assets")
    for name in "riders", "fares":
        api.wipe(name)
        api("assets")
    for name in "college", "hospital":
        api.add_dock(name)
        api.docks()
    api.refused.add_dock("quay")
    for name in "museum", "hospital":
        api.delete_docks(name)
        api.docks()
    for name, limit in ("email", 3), ("exports", 2), ("warehouse", 6), ("email", 1):
        api("set pool", concurrencyKey=name, limit=limit)
        api("pools")
    for name in "maps", "exports":
        api("delete pool", concurrencyKey=name)
        api("pools")
    for paused in False, True:
        api("pause", paused=paused)
        api("paused")
    for run in runs["march"], made[1]:
        api("delete run", runId=run)
        api.refused("run", runId=run)
        api("runs")
    api.refused("delete run", runId=NO_RUN)


def fresh_values(client, runs):
    api = Dagster(client)
    api("set pool", concurrencyKey="geocoder", limit=5)
    api("set pool", concurrencyKey="payments", limit=2)
    api("pools")
    api.add_dock("stadium")
    api.docks()
    api.sensor("empty_dock", "set cursor", cursor="dock-58")
    api.sensor("empty_dock")
    api.sensor("refund_request", "start sensor")
    api.all("sensors")
    api.schedule("weekly_service", "start schedule")
    api.stop_schedule("nightly_billing")
    api.all("schedules")
    run = api.launch("repairs", team="workshop", batch="chains")
    api("run", runId=run)
    api("runs")
    api("terminate", runId=runs["south"])
    api("run", runId=runs["south"])
    api.report("riders", "Students added")
    api.asset("riders")
    api("delete run", runId=runs["brakes"])
    api("runs")
    api.delete_docks("station")
    api.docks()
    api("delete pool", concurrencyKey="warehouse")
    api("pools")
    api("pause", paused=False)
    api("paused")


def varied_calls(client, runs):
    api = Dagster(client)
    api("runs", limit=4)
    api("runs", limit=3, cursor=runs["south"])
    api("runs", filter={"pipelineName": "repairs"})
    api("runs", filter={"pipelineName": "billing", "statuses": ["QUEUED"]})
    api("runs", filter={"tags": [{"key": "batch", "value": "tyres"}]})
    api("run", runId=runs["tyres"])
    api.all("schedules", scheduleStatus="STOPPED")
    api.all("sensors", sensorStatus="RUNNING")
    api.schedule("weekly_service")
    api.sensor("refund_request")
    api("assets", limit=1)
    run = api.launch("billing")
    api("run", runId=run)
    api.launch("rebalance", team="streets", batch="west", urgent="yes")
    api("runs", filter={"tags": [{"key": "team", "value": "streets"}]})
    api("terminate", runId=run)
    api("runs", filter={"statuses": ["CANCELED"]})
    api.schedule("morning_vans", "start schedule")
    api.all("schedules", scheduleStatus="RUNNING")
    api.sensor("empty_dock", "set cursor", cursor=None)
    api.sensor("empty_dock")
    api.report("usage", "Counted by hand", partitionKeys=["quay"])
    api.asset("usage")
    api.wipe("rides")
    api("assets")
    api.delete_docks("station", "museum")
    api.docks()
    api("set pool", concurrencyKey="maps", limit=1)
    api("pools")


def errors(client, runs):
    api, missing = Dagster(client), NO_RUN.replace("0", "7", 4)
    api.refused("run", runId=missing)
    api.refused("terminate", runId=missing)
    api.refused("delete run", runId=missing)
    api.refused.launch("payroll", team="finance")
    api.refused("terminate", runId=runs["brakes"])
    api("run", runId=runs["brakes"])
    api("runs")
    api("delete run", runId=runs["april"])
    api.refused("delete run", runId=runs["april"])
    api.refused("run", runId=runs["april"])
    api.refused("terminate", runId=runs["april"])
    api("runs", filter={"pipelineName": "billing"})
    api("terminate", runId=runs["tyres"])
    api.refused("terminate", runId=runs["tyres"])
    api("run", runId=runs["tyres"])
    api.refused.schedule("yearly_audit")
    api.refused.schedule("yearly_audit", "start schedule")
    api.all("schedules")
    api.refused.sensor("stolen_bike")
    api.refused.sensor("stolen_bike", "start sensor")
    api.refused.sensor("stolen_bike", "set cursor", cursor="frame-9")
    api.all("sensors")
    api.refused.add_dock("museum")
    api.docks()
    api.refused("set pool", concurrencyKey="maps", limit="many")
    api.refused("runs", filter={"statuses": ["ASLEEP"]})
    api("pools")


def workflow(client, runs):
    """Hold the vans' jobs for a marathon, run a special one, and put things back."""
    api = Dagster(client)
    api.all("schedules")
    api.stop_schedule("morning_vans")
    api.stop_sensor("empty_dock")
    api.all("sensors")
    for run in api("runs", filter={"pipelineName": "rebalance"})["results"]:
        api("terminate", runId=run["id"])
    api("runs", filter={"statuses": ["QUEUED"]})
    api.add_dock("finish-line")
    api.docks()
    api("set pool", concurrencyKey="vans", limit=2)
    api("pools")
    run = api.launch("rebalance", team="events", batch="marathon")
    api("run", runId=run)
    api.report("rides", "Marathon day")
    api.asset("rides")
    api("terminate", runId=run)
    api("delete run", runId=run)
    api("runs")
    api.delete_docks("finish-line")
    api("delete pool", concurrencyKey="vans")
    api.schedule("morning_vans", "start schedule")
    api.sensor("empty_dock", "start sensor")
    api.schedule("morning_vans")
    api.all("sensors")
    api.docks()
    api("pools")


PROBES = {"fresh-values": fresh_values, "varied-calls": varied_calls, "errors": errors, "workflow": workflow}
