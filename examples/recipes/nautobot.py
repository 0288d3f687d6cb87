"""Nautobot's REST API on PostgreSQL and Redis, holding the network inventory of a group of schools.

    apt-get install --no-install-recommends postgresql-15 redis-server
    python3.12 -m venv $APPS/nautobot/venv
    $APPS/nautobot/venv/bin/pip install nautobot==3.3.0 gunicorn

Installation metrics and the release check are off and no task worker runs, so nothing calls out. PostgreSQL refuses to
run as root, so under root its cluster belongs to the `postgres` account. The first start migrates for some minutes.
"""

from calls import Api, spawn

NAME, VERSION, PORT = "nautobot", "3.3.0", 23080
READY = "/api/"
TOKEN = "madeup" + "0" * 34
MISSING = "00000000-0000-4000-8000-000000000000"
CONFIG = """\
from nautobot.core.settings import *
ALLOWED_HOSTS = ["127.0.0.1"]
SECRET_KEY = "made-up-secret-key-" * 3
INSTALLATION_METRICS_ENABLED = False
RELEASE_CHECK_URL = ""
"""
SETUP = f"""\
from nautobot.users.models import Token, User
Token.objects.create(user=User.objects.create_superuser("admin"), key="{TOKEN}")
"""
DATABASES = f"""\
PATH=$PATH:/usr/lib/postgresql/15/bin
[ $UID != 0 ] || owner="setpriv --reuid postgres --regid postgres --clear-groups"
if [ ! -d cluster ]; then
    mkdir cluster
    [ $UID != 0 ] || chown postgres cluster
    $owner initdb -D cluster -U nautobot -A trust -E UTF8
fi
$owner postgres -D cluster -h 127.0.0.1 -p {PORT + 2} -k "" -F &
database=$!
redis-server --bind 127.0.0.1 --port {PORT + 3} --save "" &
cache=$!
until pg_isready -h 127.0.0.1 -p {PORT + 2} -U nautobot -d postgres; do sleep 0.2; done
"""
MIGRATE = f"""\
trap 'kill $database $cache; wait' EXIT
{DATABASES}
nautobot-server migrate
nautobot-server shell -c "$SETUP"
"""
SERVE = f"""\
trap 'wait; exit' TERM
{DATABASES}
gunicorn -b 127.0.0.1:{PORT} -t 300 nautobot.core.wsgi &
wait
"""
LOCATIONS, RACKS, DEVICES, INTERFACES = (f"/dcim/{kind}/" for kind in ("locations", "racks", "devices", "interfaces"))
MAKERS, MODELS = "/dcim/manufacturers/", "/dcim/device-types/"
VLANS, PREFIXES, ADDRESSES = (f"/ipam/{kind}/" for kind in ("vlans", "prefixes", "ip-addresses"))
TENANTS, TAGS, ROLES, STATUSES = "/tenancy/tenants/", "/extras/tags/", "/extras/roles/", "/extras/statuses/"


def start(home, data):
    environment = {
        "SETUP": SETUP,
        "NAUTOBOT_ROOT": str(data),
        "NAUTOBOT_CONFIG": str(data / "nautobot_config.py"),
        "NAUTOBOT_DB_NAME": "postgres",
        "NAUTOBOT_DB_USER": "nautobot",
        "NAUTOBOT_DB_HOST": "127.0.0.1",
        "NAUTOBOT_DB_PORT": str(PORT + 2),
        "NAUTOBOT_REDIS_HOST": "127.0.0.1",
        "NAUTOBOT_REDIS_PORT": str(PORT + 3),
    }
    if not (data / "cluster").exists():
        (data / "nautobot_config.py").write_text(CONFIG)
        if spawn(MIGRATE, home, data, **environment).wait():
            raise SystemExit("the migration failed")
    return spawn(SERVE, home, data, **environment)


def sign_in(client, context):
    client.headers.update({"Authorization": f"Token {TOKEN}", "Accept": "application/json"})


def at(listing, key):
    return f"{listing}{key}/"


def location(c, name, **members):
    return {"name": name, "location_type": c["School"], "status": c["Active"], **members}


def rack(c, name, place, **members):
    return {"name": name, "location": place, "status": c["Active"], **members}


def device(c, name, place, model="SW-24", role="Switch", **members):
    return {"name": name, "location": place, "device_type": c[model], "role": c[role], "status": c["Active"], **members}


def interface(c, name, owner, **members):
    return {"name": name, "device": owner, "type": "1000base-t", "status": c["Active"], **members}


def vlan(c, vid, name, **members):
    return {"vid": vid, "name": name, "status": c["Active"], **members}


def prefix(c, network, **members):
    return {"prefix": network, "namespace": c["Global"], "status": c["Active"], **members}


def address(c, host, **members):
    return {"address": host, "namespace": c["Global"], "status": c["Active"], **members}


def tag(name, colour):
    return {"name": name, "color": colour, "content_types": ["dcim.device"]}


def seed(client, home, data):
    sign_in(client, {})
    api = Api(client, "/api")
    c = {each["name"]: each["id"] for path in (STATUSES, "/ipam/namespaces/") for each in api.get(path)["results"]}

    def add(listing, body, key=None):
        c[key or body["name"]] = api.post(listing, body)["id"]

    add("/dcim/location-types/", {"name": "School", "content_types": ["dcim.device", "dcim.rack"]})
    for name in "Teaching", "Office", "Evening classes":
        add(TENANTS, {"name": name, "description": f"{name} budget"})
    for name, colour in ("Switch", "2196f3"), ("Router", "f44336"):
        add(ROLES, tag(name, colour))
    for name, colour in ("Leased", "ff9800"), ("Critical", "aa1409"):
        add(TAGS, tag(name, colour))
    for name in "Brindle", "Quillnet", "Oldwire":
        add(MAKERS, {"name": name})
    for model, maker in ("SW-24", "Brindle"), ("RT-4", "Quillnet"):
        add(MODELS, {"model": model, "manufacturer": c[maker], "u_height": 1}, model)
    for name, description in ("Alder", "Primary school"), ("Birch", "Upper school"), ("Cedar", "Closed annex"):
        add(LOCATIONS, location(c, name, description=description))
    for name, place in ("Alder cupboard", "Alder"), ("Birch basement", "Birch"), ("Birch attic", "Birch"):
        add(RACKS, rack(c, name, c[place], u_height=12))
    for body in [
        device(c, "alder-sw1", c["Alder"], rack=c["Alder cupboard"], tenant=c["Teaching"], serial="BR1001"),
        device(c, "alder-rt1", c["Alder"], "RT-4", "Router", tags=[c["Critical"]], serial="QN2001"),
        device(c, "birch-sw1", c["Birch"], rack=c["Birch basement"], tenant=c["Office"], tags=[c["Leased"]]),
        device(c, "birch-sw2", c["Birch"], status=c["Planned"]),
        device(c, "birch-rt1", c["Birch"], "RT-4", "Router", status=c["Offline"]),
    ]:
        add(DEVICES, body)
    for owner, name in ("alder-sw1", "eth1"), ("alder-sw1", "eth2"), ("alder-rt1", "wan"), ("birch-sw1", "eth1"):
        add(INTERFACES, interface(c, name, c[owner]), f"{owner} {name}")
    for vid, name in (10, "Staff"), (20, "Pupils"), (30, "Printers"):
        add(VLANS, vlan(c, vid, name))
    for network, name in ("10.1.0.0/24", "Staff"), ("10.2.0.0/24", "Pupils"):
        add(PREFIXES, prefix(c, network, vlan=c[name], description=f"{name} network"), f"{name} network")
    for host, name in ("10.1.0.1/24", "gateway"), ("10.1.0.20/24", "files"), ("10.2.0.5/24", "library"):
        add(ADDRESSES, address(c, host, dns_name=f"{name}.schools.example"), name)
    return c


def capture(client, c):
    api = Api(client, "/api")

    def create(listing, body):
        key = api.post(listing, body)["id"]
        api.read(at(listing, key), listing)
        return key

    api.read(STATUSES, ROLES, TAGS, TENANTS, MAKERS, MODELS, "/dcim/location-types/", "/ipam/namespaces/")
    api.read(LOCATIONS, RACKS, DEVICES, INTERFACES, VLANS, PREFIXES, ADDRESSES)
    api.read(at(LOCATIONS, c["Alder"]), at(RACKS, c["Birch basement"]), at(TENANTS, c["Office"]), at(VLANS, c["Staff"]))
    api.read(at(DEVICES, c["alder-sw1"]), at(DEVICES, c["birch-sw1"]), at(DEVICES, c["alder-rt1"]) + "?depth=1")
    api.read(at(PREFIXES, c["Staff network"]), at(ADDRESSES, c["files"]), at(INTERFACES, c["alder-rt1 wan"]))
    for query in f"location={c['Birch']}", "status=Planned", "role=Router", "q=alder", "name=birch-sw1", "sort=-name":
        api.get(f"{DEVICES}?{query}")
    api.read(f"{DEVICES}?limit=2", f"{DEVICES}?limit=2&offset=2", f"{INTERFACES}?device={c['alder-sw1']}")
    api.read(f"{RACKS}?location={c['Birch']}", f"{VLANS}?vid=20", f"{ADDRESSES}?parent={c['Staff network']}")
    api.refused.read(at(DEVICES, MISSING), at(LOCATIONS, MISSING), at(VLANS, MISSING), f"{DEVICES}?colour=red")

    sports = create(TENANTS, {"name": "Sports club", "description": "Hires the hall"})
    create(TENANTS, {"name": "Kitchen"})
    api.refused.post(TENANTS, {"name": "Office"})
    donated = create(TAGS, tag("Donated", "4caf50"))
    maker = create(MAKERS, {"name": "Larkspur", "description": "Wireless equipment"})
    create(MODELS, {"model": "AP-2", "manufacturer": maker, "u_height": 0})
    elm = create(LOCATIONS, location(c, "Elm", description="New nursery", status=c["Planned"]))
    fir = create(LOCATIONS, location(c, "Fir", tenant=sports))
    api.refused.post(LOCATIONS, {"name": "Nowhere"})
    cabinet = create(RACKS, rack(c, "Elm cabinet", elm, u_height=6))
    create(RACKS, rack(c, "Alder loft", c["Alder"]))
    switch = create(DEVICES, device(c, "elm-sw1", elm, rack=cabinet, serial="BR1044", tags=[donated]))
    router = create(DEVICES, device(c, "fir-rt1", fir, "RT-4", "Router", tenant=sports))
    api.refused.post(DEVICES, {"name": "half-made", "status": c["Active"]})
    api.refused.post(DEVICES, device(c, "misplaced", c["Alder"], rack=cabinet))
    port = create(INTERFACES, interface(c, "eth1", switch, description="Uplink"))
    create(INTERFACES, interface(c, "lan", c["alder-rt1"], mtu=1500))
    api.refused.post(INTERFACES, interface(c, "eth1", switch))
    guests = create(VLANS, vlan(c, 40, "Guests", tenant=sports))
    create(VLANS, vlan(c, 50, "Bells", description="Clocks and bells"))
    api.refused.post(VLANS, vlan(c, 5000, "Too high"))
    create(PREFIXES, prefix(c, "10.4.0.0/24", vlan=guests, description="Guest network"))
    spare = create(PREFIXES, prefix(c, "10.9.0.0/25", status=c["Reserved"]))
    portal = create(ADDRESSES, address(c, "10.4.0.1/24", dns_name="portal.schools.example"))
    create(ADDRESSES, address(c, "10.1.0.30/24", description="Register"))
    api.refused.post(ADDRESSES, address(c, "10.77.0.1/24"))

    for listing, key, body in [
        (DEVICES, c["birch-sw2"], {"status": c["Active"], "rack": c["Birch attic"]}),
        (DEVICES, switch, {"name": "elm-core", "comments": "Under the stairs"}),
        (DEVICES, c["alder-sw1"], {"tags": [c["Leased"], c["Critical"]]}),
        (LOCATIONS, elm, {"status": c["Active"]}),
        (LOCATIONS, c["Birch"], {"description": "Upper school and sixth form"}),
        (RACKS, cabinet, {"u_height": 9}),
        (INTERFACES, c["alder-sw1 eth2"], {"enabled": False, "description": "Broken socket"}),
        (TENANTS, c["Office"], {"name": "Administration"}),
        (VLANS, guests, {"name": "Visitors"}),
        (PREFIXES, c["Pupils network"], {"tenant": c["Teaching"]}),
        (ADDRESSES, c["files"], {"dns_name": "storage.schools.example"}),
    ]:
        api.patch(at(listing, key), body)
        api.get(at(listing, key))
    api.read(DEVICES, f"{DEVICES}?status=Planned", f"{INTERFACES}?device={switch}", at(LOCATIONS, elm))
    api.refused.patch(at(DEVICES, router), {"status": MISSING})

    api.refused.delete(at(LOCATIONS, c["Alder"]))
    for listing, key in [
        (ADDRESSES, portal),
        (PREFIXES, spare),
        (VLANS, c["Printers"]),
        (INTERFACES, port),
        (DEVICES, router),
        (DEVICES, c["birch-sw1"]),
        (RACKS, c["Birch basement"]),
        (LOCATIONS, fir),
        (TENANTS, c["Evening classes"]),
        (TAGS, donated),
    ]:
        api.delete(at(listing, key))
        api.get(listing)
    api.refused.read(at(DEVICES, router), at(LOCATIONS, fir), at(ADDRESSES, portal))
    api.refused.delete(at(DEVICES, router))
    api.read(INTERFACES, at(DEVICES, switch))


def fresh_values(client, c):
    api = Api(client, "/api")
    for listing, body in [
        (VLANS, vlan(c, 60, "Cameras", description="Gates and yard")),
        (TENANTS, {"name": "Music service", "description": "Visiting teachers"}),
        (DEVICES, device(c, "cedar-sw1", c["Cedar"], serial="BR1090")),
        (INTERFACES, interface(c, "eth7", c["birch-sw2"], description="Science block")),
        (ADDRESSES, address(c, "10.2.0.44/24", dns_name="lab.schools.example")),
        (LOCATIONS, location(c, "Hazel", description="Field centre")),
    ]:
        api.read(at(listing, api.post(listing, body)["id"]), listing)
    for listing, key, body in [
        (DEVICES, "birch-rt1", {"status": c["Active"], "comments": "Power supply replaced"}),
        (RACKS, "Birch attic", {"u_height": 18}),
        (VLANS, "Pupils", {"name": "Students"}),
        (LOCATIONS, "Alder", {"description": "Infants and juniors"}),
    ]:
        api.patch(at(listing, c[key]), body)
        api.get(at(listing, c[key]))
    for listing, key in (ADDRESSES, "library"), (INTERFACES, "alder-sw1 eth1"), (DEVICES, "birch-rt1"):
        api.delete(at(listing, c[key]))
        api.get(listing)
    api.refused.get(at(DEVICES, c["birch-rt1"]))


def varied_calls(client, c):
    api = Api(client, "/api")
    for query in f"location={c['Alder']}", "status=Offline", "q=rt1", "limit=3&offset=3", "role=Switch&sort=-name":
        api.get(f"{DEVICES}?{query}")
    api.read(f"{DEVICES}?tenant={c['Teaching']}", f"{VLANS}?vid=30", f"{VLANS}?limit=2", f"{LOCATIONS}?name=Cedar")
    api.read(f"{ADDRESSES}?parent={c['Pupils network']}", at(DEVICES, c["birch-sw1"]) + "?depth=1")
    api.read(at(MAKERS, c["Brindle"]), at(TAGS, c["Leased"]))
    body = device(c, "birch-rt2", c["Birch"], "RT-4", "Router", rack=c["Birch attic"], position=3, face="front")
    api.get(at(DEVICES, api.post(DEVICES, body)["id"]))
    api.read(f"{DEVICES}?role=Router", at(RACKS, c["Birch attic"]))
    api.get(at(VLANS, api.post(VLANS, vlan(c, 15, "Telephones", status="Reserved"))["id"]))
    api.get(VLANS)
    api.patch(at(DEVICES, c["birch-sw1"]), {"tenant": None, "tags": [], "serial": "BR1002"})
    api.get(at(DEVICES, c["birch-sw1"]))
    api.put(at(TENANTS, c["Teaching"]), {"name": "Classrooms", "description": "All lessons"})
    api.get(TENANTS)
    api.patch(at(INTERFACES, c["alder-rt1 wan"]), {"mtu": 1492, "mgmt_only": True})
    api.get(f"{INTERFACES}?device={c['alder-rt1']}")
    api.get(at(PREFIXES, api.post(PREFIXES, prefix(c, "10.30.0.0/22", type="pool"))["id"]))
    api.delete(at(MAKERS, c["Oldwire"]))
    api.get(MAKERS)
    api.delete(at(DEVICES, c["alder-sw1"]))
    api.read(INTERFACES, f"{DEVICES}?location={c['Alder']}")


def errors(client, c):
    api, missing = Api(client, "/api"), MISSING.replace("0", "7", 4)
    api.refused.read(at(DEVICES, missing), at(RACKS, missing), at(TENANTS, missing), f"{VLANS}?flavour=mint")
    api.refused.patch(at(LOCATIONS, missing), {"description": "Not there"})
    api.refused.post(TENANTS, {"name": "Teaching"})
    api.refused.post(TENANTS, {"description": "No name"})
    api.get(TENANTS)
    api.refused.post(DEVICES, {"name": "unfinished", "status": c["Planned"]})
    api.refused.post(DEVICES, device(c, "adrift", missing))
    api.get(DEVICES)
    api.refused.post(INTERFACES, interface(c, "wan", c["alder-rt1"]))
    api.get(f"{INTERFACES}?device={c['alder-rt1']}")
    api.refused.post(VLANS, vlan(c, 9000, "Far too high"))
    api.refused.patch(at(VLANS, c["Staff"]), {"vid": "ten"})
    api.get(VLANS)
    api.refused.post(ADDRESSES, address(c, "10.88.0.9/24"))
    api.refused.post(ADDRESSES, address(c, "10.1.0.1/24"))
    api.get(ADDRESSES)
    api.refused.delete(at(LOCATIONS, c["Birch"]))
    api.refused.delete(at(MAKERS, c["Brindle"]))
    api.get(at(LOCATIONS, c["Birch"]))
    gone = at(DEVICES, c["birch-sw2"])
    api.delete(gone)
    api.refused.delete(gone)
    api.refused.patch(gone, {"comments": "Too late"})
    api.refused.post(INTERFACES, interface(c, "eth1", c["birch-sw2"]))
    api.delete(at(LOCATIONS, c["Cedar"]))
    api.refused.get(at(LOCATIONS, c["Cedar"]))
    api.read(LOCATIONS, DEVICES)


def workflow(client, c):
    """Wire up a hall for the examinations, and clear it afterwards."""
    api = Api(client, "/api")
    api.get(f"{LOCATIONS}?name=Willow")
    hall = api.post(LOCATIONS, location(c, "Willow", description="Examination hall"))["id"]
    trolley = api.post(RACKS, rack(c, "Willow trolley", hall, u_height=4))["id"]
    api.read(at(LOCATIONS, hall), f"{RACKS}?location={hall}")
    switch = api.post(DEVICES, device(c, "willow-sw1", hall, rack=trolley, status=c["Planned"]))["id"]
    for name in "eth1", "eth2":
        api.post(INTERFACES, interface(c, name, switch))
    api.read(at(DEVICES, switch), f"{INTERFACES}?device={switch}")
    exams = api.post(VLANS, vlan(c, 70, "Examinations"))["id"]
    network = api.post(PREFIXES, prefix(c, "10.7.0.0/24", vlan=exams))["id"]
    host = api.post(ADDRESSES, address(c, "10.7.0.2/24", dns_name="papers.schools.example"))["id"]
    api.read(at(VLANS, exams), at(PREFIXES, network), f"{ADDRESSES}?parent={network}")
    api.patch(at(DEVICES, switch), {"status": c["Active"], "tags": [c["Critical"]]})
    api.read(f"{DEVICES}?location={hall}", f"{DEVICES}?status=Planned")
    for listing, key in (ADDRESSES, host), (PREFIXES, network), (VLANS, exams), (DEVICES, switch), (RACKS, trolley):
        api.delete(at(listing, key))
    api.delete(at(LOCATIONS, hall))
    api.refused.get(at(DEVICES, switch))
    api.read(LOCATIONS, DEVICES, INTERFACES, VLANS, PREFIXES)


PROBES = {"fresh-values": fresh_values, "varied-calls": varied_calls, "errors": errors, "workflow": workflow}
