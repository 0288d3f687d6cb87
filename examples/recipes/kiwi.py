"""Kiwi TCMS's JSON-RPC API on SQLite, holding the test plans of a maker of kitchen appliances.

    python3.10 -m venv $APPS/kiwi/venv
    $APPS/kiwi/venv/bin/pip install kiwitcms==12.4 'setuptools<80' gunicorn

Mail is discarded and no bug tracker is set up, so nothing calls out. Parameters go by position.
"""

from itertools import count

from calls import Api, spawn

NAME, VERSION, PORT = "kiwi", "12.4", 23100
READY = "/json-rpc/"
PASSWORD = "made-up-password"
SETTINGS = """\
from tcms.settings.product import *
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "kiwi.db"}}
SECRET_KEY = "made-up-secret-key"
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
MEDIA_ROOT = "uploads"
"""
SETUP = f"""\
from django.contrib.auth.models import User
from django.core.management import call_command
call_command("migrate")
User.objects.create_superuser("admin", "admin@kitchen.example", "{PASSWORD}")
for name in "noor", "caspian", "thea":
    User.objects.create_user(name, name + "@kitchen.example")
"""
SCRIPT = f"""\
[ -f kiwi.db ] || django-admin shell -c "$SETUP"
exec gunicorn -b 127.0.0.1:{PORT} -t 300 tcms.wsgi
"""
PROPOSED, CONFIRMED, DISABLED = 1, 2, 3
RUNNING, PASSED, FAILED, BLOCKED = 2, 4, 5, 6


class Rpc(Api):
    """Every answer has status 200, so a failure is told by its `error`."""

    def __init__(self, client, numbers=None, succeeds=True):
        super().__init__(client, succeeds=succeeds)
        self.numbers = numbers or count(1)

    @property
    def refused(self):
        return Rpc(self.client, self.numbers, succeeds=False)

    def __call__(self, method, *params):
        body = {"jsonrpc": "2.0", "method": method, "params": params, "id": next(self.numbers)}
        response = self.client.post(READY, json=body)
        self.expect("error" not in response.json(), method, response)
        return response.json().get("result")

    def find(self, kind, **query):
        return self(f"{kind}.filter", query)

    def create(self, kind, values):
        return self(f"{kind}.create", values)["id"]


def start(home, data):
    (data / "local.py").write_text(SETTINGS)
    return spawn(SCRIPT, home, data, SETUP=SETUP, PYTHONPATH=str(data), DJANGO_SETTINGS_MODULE="local")


def sign_in(client, context):
    Rpc(client)("Auth.login", "admin", PASSWORD)


def plan(c, name, product="Kettle", version="1.0", **members):
    return {"name": name, "product": c[product], "product_version": c[version], "type": 1, **members}


def case(c, summary, category="Heating", status=CONFIRMED, priority=2, **members):
    return {"summary": summary, "category": c[category], "case_status": status, "priority": priority, **members}


def run(c, summary, plan, build="k-101", manager="noor", **members):
    return {"summary": summary, "plan": plan, "build": c[build], "manager": c[manager], **members}


def seed(client, home, data):
    sign_in(client, {})
    rpc = Rpc(client)
    c = {each["username"]: each["id"] for each in rpc.find("User", is_active=True)}
    c["Appliances"] = rpc.create("Classification", {"name": "Appliances"})
    for name, text in ("Kettle", "Boils to a set temperature"), ("Toaster", "Four slots"):
        c[name] = rpc.create("Product", {"name": name, "description": text, "classification": c["Appliances"]})
    for product, value in ("Kettle", "1.0"), ("Toaster", "2.0"):
        c[value] = rpc.create("Version", {"product": c[product], "value": value})
    for version, name in ("1.0", "k-101"), ("1.0", "k-102"), ("2.0", "t-201"):
        c[name] = rpc.create("Build", {"version": c[version], "name": name})
    for product, name in ("Kettle", "Heating"), ("Kettle", "Safety"), ("Toaster", "Browning"):
        c[name] = rpc.create("Category", {"product": c[product], "name": name})
    for product, name in ("Kettle", "Thermostat"), ("Kettle", "Lid"), ("Toaster", "Lever"):
        c[name] = rpc.create("Component", {"product": c[product], "name": name, "description": f"The {name.lower()}"})
    c["release"] = rpc.create("TestPlan", plan(c, "Kettle release", text="Before every shipment"))
    c["safety"] = rpc.create("TestPlan", plan(c, "Kettle safety", type=2, text="For the certificate"))
    c["toast"] = rpc.create("TestPlan", plan(c, "Toaster release", "Toaster", "2.0"))
    for key, within, values in [
        ("boil", "release", case(c, "Boils a full litre", priority=1, text="Fill to the mark and switch on.")),
        ("warm", "release", case(c, "Keeps water warm", is_automated=True, script="warm.py")),
        ("dry", "safety", case(c, "Cuts out when dry", "Safety", priority=1)),
        ("lid", "safety", case(c, "Lid stays shut when tipped", "Safety")),
        ("whistle", "release", case(c, "Whistles when ready", status=PROPOSED, priority=3)),
        ("even", "toast", case(c, "Browns both sides evenly", "Browning")),
        ("bagel", "toast", case(c, "Warms a bagel", "Browning", priority=3)),
    ]:
        c[key] = rpc.create("TestCase", values)
        rpc("TestPlan.add_case", c[within], c[key])
    c["monday"] = rpc.create("TestRun", run(c, "Monday bench", c["release"]))
    c["bakery"] = rpc.create("TestRun", run(c, "Bakery trial", c["toast"], "t-201", "thea"))
    for within, key in ("monday", "boil"), ("monday", "warm"), ("bakery", "even"), ("bakery", "bagel"):
        c[f"{key} execution"] = rpc("TestRun.add_case", c[within], c[key])[0]["id"]
    rpc("TestExecution.update", c["boil execution"], {"status": PASSED})
    for key, tag in ("boil", "smoke"), ("even", "smoke"), ("warm", "slow"):
        rpc("TestCase.add_tag", c[key], tag)
    rpc("TestCase.add_component", c["boil"], "Thermostat")
    c["remark"] = rpc("TestCase.add_comment", c["boil"], "Use cold tap water.")["id"]
    rpc("TestCase.add_comment", c["dry"], "Let it cool between tries.")
    return c


def capture(client, c):
    rpc = Rpc(client)
    for kind in "Classification", "Product", "Version", "Build", "Category", "Component", "Priority", "PlanType":
        rpc.find(kind)
    for kind in "TestCaseStatus", "TestExecutionStatus", "TestPlan", "TestCase", "TestRun", "TestExecution", "Tag":
        rpc.find(kind)
    rpc.find("User", is_active=True)
    for kind in "Version", "Category", "Component", "TestPlan":
        rpc.find(kind, product=c["Kettle"])
    for query in {"plan": c["release"]}, {"plan": c["toast"]}, {"priority": 1}, {"summary__icontains": "warm"}:
        rpc.find("TestCase", **query)
    for key in "boil", "dry", "even":
        rpc.find("TestCase", id=c[key])
        rpc("TestCase.comments", c[key])
        rpc.find("Tag", case=c[key])
    for key in "monday", "bakery":
        rpc.find("TestRun", id=c[key])
        rpc.find("TestExecution", run=c[key])
    rpc("TestRun.get_cases", c["monday"])
    rpc.find("TestCase", id=900)
    rpc.refused("TestCase.comments", 900)
    rpc.refused.find("TestCase", colour="red")

    def create(kind, values, **listing):
        key = rpc.create(kind, values)
        rpc.find(kind, id=key)
        rpc.find(kind, **listing)
        return key

    c = dict(c)
    c["Blender"] = create("Product", {"name": "Blender", "description": "Glass jug", "classification": c["Appliances"]})
    rpc.refused("Product.create", {"name": "Kettle", "classification": c["Appliances"]})
    for product, value in ("Blender", "0.9"), ("Kettle", "1.1"):
        c[value] = create("Version", {"product": c[product], "value": value}, product=c[product])
    for version, name in ("0.9", "b-001"), ("1.0", "k-103"):
        c[name] = create("Build", {"version": c[version], "name": name}, version=c[version])
    c["Mixing"] = create("Category", {"product": c["Blender"], "name": "Mixing"}, product=c["Blender"])
    base = create("Component", {"product": c["Kettle"], "name": "Base", "description": "The powered base"})
    prototype = create("TestPlan", plan(c, "Blender prototype", "Blender", "0.9", text="First samples"))
    wear = create("TestPlan", plan(c, "Kettle wear", type=3), product=c["Kettle"])
    rpc.refused("TestPlan.create", {"product": c["Kettle"], "type": 1})
    ice = create("TestCase", case(c, "Crushes ice", "Mixing", priority=1, text="Use six cubes."))
    scale = create("TestCase", case(c, "Warns of limescale", status=PROPOSED), category=c["Heating"])
    cord = create("TestCase", case(c, "Cord stays cool", "Safety", notes="Needs the probe"), case_status=CONFIRMED)
    rpc.refused("TestCase.create", {"category": c["Heating"], "priority": 1, "case_status": CONFIRMED})
    for within, key in (prototype, ice), (wear, scale), (c["safety"], cord):
        rpc("TestPlan.add_case", within, key)
        rpc.find("TestCase", plan=within)
    first = create("TestRun", run(c, "First spin", prototype, "b-001", "caspian"))
    lab = create("TestRun", run(c, "Laboratory visit", c["safety"], "k-102", notes="Bring spares"), plan=c["safety"])
    executions = []
    for within, key in (first, ice), (lab, c["dry"]), (lab, cord):
        executions.append(rpc("TestRun.add_case", within, key)[0]["id"])
        rpc.find("TestExecution", run=within)
    rpc.refused("TestRun.add_case", c["monday"], c["whistle"])

    for kind, key, values in [
        ("TestCase", scale, {"case_status": CONFIRMED}),
        ("TestCase", c["warm"], {"summary": "Keeps water warm for an hour", "priority": 1}),
        ("TestCase", ice, {"text": "Use eight cubes.", "is_automated": True}),
        ("TestPlan", wear, {"name": "Kettle endurance"}),
        ("TestPlan", c["toast"], {"text": "White and brown bread"}),
        ("TestRun", c["monday"], {"notes": "Bench two"}),
        ("TestRun", first, {"summary": "First spin, with ice"}),
        ("TestExecution", executions[0], {"status": FAILED}),
        ("TestExecution", executions[1], {"status": PASSED}),
        ("TestExecution", c["even execution"], {"assignee": c["caspian"]}),
        ("Build", c["k-103"], {"name": "k-103a"}),
        ("Component", base, {"description": "The base and its cord"}),
    ]:
        rpc(f"{kind}.update", key, values)
        rpc.find(kind, id=key)
    rpc.find("TestExecution", status=PASSED)
    rpc.refused("TestCase.update", 900, {"summary": "Nothing"})
    rpc.refused("TestExecution.update", executions[2], {"status": 90})
    for key, tag, text in (ice, "noisy", "Wear ear defenders."), (c["dry"], "smoke", "Open a window."):
        rpc("TestCase.add_tag", key, tag)
        rpc.find("Tag", case=key)
        rpc("TestCase.add_comment", key, text)
        rpc("TestCase.comments", key)
    for key, text in (executions[0], "The jug cracked."), (c["boil execution"], "Three minutes."):
        rpc("TestExecution.add_comment", key, text)
        rpc("TestExecution.get_comments", key)
    rpc("TestCase.add_component", cord, "Base")
    rpc.find("Component", cases=cord)

    rpc("TestCase.remove_tag", c["boil"], "smoke")
    rpc.find("Tag", case=c["boil"])
    rpc("TestCase.remove_comment", c["boil"], c["remark"])
    rpc("TestCase.comments", c["boil"])
    for within, key in (lab, cord), (c["bakery"], c["bagel"]):
        rpc("TestRun.remove_case", within, key)
        rpc.find("TestExecution", run=within)
    for within, key in (c["safety"], c["lid"]), (wear, scale):
        rpc("TestPlan.remove_case", within, key)
        rpc.find("TestCase", plan=within)
    for key in c["whistle"], ice:
        rpc("TestCase.remove", {"id": key})
        rpc.find("TestCase", id=key)
        rpc.find("TestCase")
    rpc.find("TestExecution")


def fresh_values(client, c):
    rpc = Rpc(client)
    made = {}
    for kind, values in [
        ("Build", {"version": c["2.0"], "name": "t-202"}),
        ("TestCase", case(c, "Thaws a frozen slice", "Browning", priority=3, text="Straight from the freezer.")),
        ("TestRun", run(c, "Canteen trial", c["toast"], "t-201", "caspian")),
        ("TestPlan", plan(c, "Toaster cleaning", "Toaster", "2.0", text="Crumbs and stains")),
    ]:
        made[kind] = rpc.create(kind, values)
        rpc.find(kind, id=made[kind])
        rpc.find(kind)
    rpc("TestPlan.add_case", c["toast"], made["TestCase"])
    rpc.find("TestCase", plan=c["toast"])
    rpc("TestRun.add_case", c["bakery"], made["TestCase"])
    rpc.find("TestExecution", run=c["bakery"])
    for kind, key, values in [
        ("TestCase", "lid", {"summary": "Lid locks when tipped"}),
        ("TestExecution", "warm execution", {"status": FAILED}),
        ("TestPlan", "safety", {"name": "Kettle certification"}),
        ("TestRun", "bakery", {"notes": "Rye only"}),
    ]:
        rpc(f"{kind}.update", c[key], values)
        rpc.find(kind, id=c[key])
    rpc("TestCase.add_comment", c["even"], "Compare with the colour card.")
    rpc("TestCase.comments", c["even"])
    rpc("TestCase.add_tag", c["lid"], "manual")
    rpc.find("Tag", case=c["lid"])
    rpc("TestRun.remove_case", c["monday"], c["boil"])
    rpc.find("TestExecution", run=c["monday"])
    rpc("TestCase.remove", {"id": c["dry"]})
    rpc.find("TestCase")


def varied_calls(client, c):
    rpc = Rpc(client)
    for query in [
        {"plan": c["safety"]},
        {"priority": 3},
        {"summary__icontains": "when"},
        {"case_status": PROPOSED},
        {"category": c["Safety"], "priority": 2},
        {"id__in": [c["boil"], c["bagel"]]},
    ]:
        rpc.find("TestCase", **query)
    for kind in "TestPlan", "Component", "Version":
        rpc.find(kind, product=c["Toaster"])
    rpc.find("Build", version=c["1.0"])
    rpc.find("Product", name="Toaster")
    rpc.find("TestRun", plan=c["release"])
    rpc("TestRun.get_cases", c["bakery"])
    values = case(c, "Reaches eighty degrees", is_automated=True, script="eighty.py", default_tester=c["thea"])
    rpc.find("TestCase", id=rpc.create("TestCase", values))
    rpc.find("TestPlan", id=rpc.create("TestPlan", plan(c, "Kettle spot checks", parent=c["release"])))
    rpc.find("Version", product=rpc.create("Product", {"name": "Whisk", "classification": c["Appliances"]}))
    rpc("TestCase.update", c["bagel"], {"case_status": DISABLED, "notes": "No bagel setting", "priority": 5})
    rpc.find("TestCase", plan=c["toast"])
    rpc("TestExecution.update", c["even execution"], {"status": BLOCKED, "assignee": c["noor"]})
    rpc.find("TestExecution", status=BLOCKED)
    rpc("Build.update", c["k-102"], {"is_active": False})
    rpc.find("Build")
    rpc("TestPlan.add_case", c["release"], c["dry"])
    rpc.find("TestCase", plan=c["release"])
    rpc("TestCase.remove_comment", c["dry"])
    rpc("TestCase.comments", c["dry"])
    rpc("TestCase.remove", {"id": c["warm"]})
    rpc.find("TestExecution", run=c["monday"])


def errors(client, c):
    rpc = Rpc(client)
    rpc.find("TestPlan", id=77)
    rpc.refused("TestCase.comments", 77)
    rpc.refused("TestCase.update", 77, {"notes": "Not there"})
    rpc.refused("TestRun.update", 77, {"notes": "Not there"})
    rpc.refused.find("TestRun", flavour="mint")
    rpc.refused("Product.create", {"name": "Toaster", "classification": c["Appliances"]})
    rpc.find("Product")
    rpc.refused("Version.create", {"product": c["Kettle"], "value": "1.0"})
    rpc.find("Version", product=c["Kettle"])
    rpc.refused("TestCase.create", {"category": c["Browning"], "priority": 3, "case_status": PROPOSED})
    rpc.refused("TestCase.create", case(c, "Makes tea", priority=77))
    rpc.find("TestCase")
    rpc.refused("TestPlan.create", {"product": c["Toaster"], "type": 2})
    rpc.refused("TestPlan.add_case", c["toast"], 77)
    rpc.find("TestPlan")
    rpc.refused("TestRun.create", run(c, "Wrong build", c["toast"], "k-101"))
    rpc.find("TestRun")
    rpc.refused("TestRun.add_case", c["bakery"], c["whistle"])
    rpc.refused("TestExecution.update", c["bagel execution"], {"status": 77})
    rpc.find("TestExecution", run=c["bakery"])
    rpc.refused("TestCase.remove_tag", c["warm"], "unheard-of")
    rpc.find("Tag", case=c["warm"])
    for _ in range(2):
        rpc("TestCase.remove", {"id": c["even"]})
    rpc.find("TestCase", id=c["even"])
    rpc.refused("TestCase.update", c["even"], {"summary": "Too late"})
    rpc.refused("TestCase.add_comment", c["even"], "Too late")
    rpc.refused("TestExecution.update", c["even execution"], {"status": PASSED})
    rpc.find("TestCase", plan=c["toast"])
    rpc.find("TestExecution")


def workflow(client, c):
    """Look into a complaint about a dripping spout, test the mended build, and drop the case that proved nothing."""
    rpc = Rpc(client)
    rpc.find("Product", name="Kettle")
    c = c | {"k-110": rpc.create("Build", {"version": c["1.0"], "name": "k-110"})}
    spout = rpc.create("TestPlan", plan(c, "Dripping spout", text="From a complaint"))
    rpc.find("TestPlan", product=c["Kettle"])
    pour, tilt = (rpc.create("TestCase", case(c, text, "Safety")) for text in ("Pours cleanly", "Holds at a tilt"))
    for key in pour, tilt:
        rpc("TestPlan.add_case", spout, key)
    rpc("TestCase.add_tag", pour, "complaint")
    rpc.find("TestCase", plan=spout)
    rpc.find("Tag", case=pour)
    trial = rpc.create("TestRun", run(c, "New spout", spout, "k-110", "thea"))
    poured, tilted = (rpc("TestRun.add_case", trial, key)[0]["id"] for key in (pour, tilt))
    rpc.find("TestExecution", run=trial)
    rpc("TestExecution.update", poured, {"status": RUNNING})
    rpc("TestExecution.update", tilted, {"status": BLOCKED})
    rpc("TestExecution.add_comment", poured, "Not a drop in twenty cups.")
    rpc("TestExecution.get_comments", poured)
    rpc("TestExecution.update", poured, {"status": PASSED})
    rpc.find("TestExecution", run=trial)
    rpc("TestRun.remove_case", trial, tilt)
    rpc("TestCase.remove", {"id": tilt})
    rpc("TestRun.get_cases", trial)
    rpc("TestRun.update", trial, {"notes": "Mended"})
    rpc("TestPlan.update", spout, {"is_active": False})
    rpc.find("TestRun", id=trial)
    rpc.find("TestPlan", id=spout)
    rpc.find("TestCase", plan=spout)


PROBES = {"fresh-values": fresh_values, "varied-calls": varied_calls, "errors": errors, "workflow": workflow}
