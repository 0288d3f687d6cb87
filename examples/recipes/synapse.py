"""Synapse's admin API on SQLite, holding the accounts and chat rooms of a rowing club.

    python3.12 -m venv $APPS/synapse/venv
    $APPS/synapse/venv/bin/pip install matrix-synapse==1.163.2

Federation, key servers, statistics, push and URL previews are off, so nothing calls out. The admin API cannot make a
room, so the rooms are seeded through the client API.
"""

import hmac
import json
import time

from calls import Api, spawn

NAME, VERSION, PORT = "synapse", "1.163.2", 23090
READY = "/health"
SECRET, PASSWORD = "made-up-shared-secret", "made-up-password"
UNLIMITED = {"per_second": 1000, "burst_count": 1000}
CONFIG = {
    "server_name": "rowing.example",
    "listeners": [
        {"port": PORT, "bind_addresses": ["127.0.0.1"], "type": "http", "resources": [{"names": ["client"]}]}
    ],
    "database": {"name": "sqlite3", "args": {"database": "homeserver.db"}},
    "signing_key_path": "signing.key",
    "registration_shared_secret": SECRET,
    "macaroon_secret_key": SECRET,
    "report_stats": False,
    "trusted_key_servers": [],
    "federation_domain_whitelist": [],
    "send_federation": False,
    "url_preview_enabled": False,
    "push": {"enabled": False},
    "presence": {"enabled": False},
    "bcrypt_rounds": 4,
    "rc_message": UNLIMITED,
    "rc_room_creation": UNLIMITED,
    "rc_joins": {"local": UNLIMITED},
    "rc_joins_per_room": UNLIMITED,
}
SCRIPT = """\
[ -f signing.key ] || synapse_homeserver -c homeserver.yaml --generate-keys
exec synapse_homeserver -c homeserver.yaml
"""
ADMIN, USERS, ROOMS, TOKENS = "/_synapse/admin", "/v2/users", "/v1/rooms", "/v1/registration_tokens"
NO_ROOM = f"{ROOMS}/!nowhere:rowing.example"
YEAR_2040 = 2208988800000


def start(home, data):
    (data / "homeserver.yaml").write_text(json.dumps(CONFIG))
    return spawn(SCRIPT, home, data)


def sign_in(client, context):
    client.headers["Authorization"] = f"Bearer {context['token']}"


def who(name):
    return f"@{name}:rowing.example"


def user(name):
    return f"{USERS}/{who(name)}"


def about(name, matter):
    return f"/v1/users/{who(name)}/{matter}"


def email(name):
    return {"threepids": [{"medium": "email", "address": f"{name}@rowing.example"}]}


def account(shown, **members):
    return {"displayname": shown, "password": PASSWORD, **members}


def limit(rate, burst):
    return {"messages_per_second": rate, "burst_count": burst}


def settle():
    """A room's counts are brought up to date in the background."""
    time.sleep(0.5)


def join(api, room, name):
    api.post(f"/v1/join/{room}", {"user_id": who(name)})
    settle()


def seed(client, home, data):
    api = Api(client, ADMIN)
    nonce = api.get("/v1/register")["nonce"]
    mac = hmac.new(SECRET.encode(), "\0".join([nonce, "admin", PASSWORD, "admin"]).encode(), "sha1").hexdigest()
    body = {"nonce": nonce, "username": "admin", "password": PASSWORD, "admin": True, "mac": mac}
    c = {"token": api.post("/v1/register", body)["access_token"]}
    sign_in(client, c)
    for name, body in [
        ("isolde", account("Isolde Marsh", admin=True, **email("isolde"))),
        ("bram", account("Bram Otterly", **email("bram"))),
        ("keziah", account("Keziah Reed")),
        ("tamsin", account("Tamsin Weir", **email("tamsin"))),
        ("ludo", account("Ludo Heron")),
        ("tides", account("Tide tables", user_type="bot")),
    ]:
        api.put(user(name), body)
    for name, device, shown in [
        ("bram", "PHONE", "Bram's phone"),
        ("bram", "LAPTOP", "Work laptop"),
        ("keziah", "TABLET", "Boathouse tablet"),
        ("tamsin", "WATCH", "Sports watch"),
    ]:
        api.post(f"{user(name)}/devices", {"device_id": device})
        api.put(f"{user(name)}/devices/{device}", {"display_name": shown})
    for name, topic, members in [
        ("Boathouse", "News for everyone", ["isolde", "bram", "keziah", "tamsin"]),
        ("Coxes", "Steering and calls", ["keziah"]),
        ("Repairs", "Riggers and oars", ["bram", "ludo"]),
        ("Winter dinner", "Last year's menu", ["tamsin"]),
    ]:
        body = {"name": name, "topic": topic, "preset": "public_chat"}
        c[name] = Api(client).post("/_matrix/client/v3/createRoom", body)["room_id"]
        for member in members:
            join(api, c[name], member)
    api.post(f"{TOKENS}/new", {"token": "novices", "uses_allowed": 12})
    api.post(f"{TOKENS}/new", {"token": "coaches", "uses_allowed": 2, "expiry_time": YEAR_2040})
    api.post(f"{TOKENS}/new", {"token": "closed", "uses_allowed": 0})
    api.post(about("tides", "override_ratelimit"), limit(20, 100))
    time.sleep(6)  # The administrator's last visit is stored every five seconds.
    return c


def capture(client, c):
    api = Api(client, ADMIN)
    boathouse, coxes, repairs, dinner = (f"{ROOMS}/{c[n]}" for n in ("Boathouse", "Coxes", "Repairs", "Winter dinner"))
    api.read("/v1/server_version", USERS, *(user(name) for name in ("isolde", "bram", "keziah", "ludo", "tides")))
    for query in "limit=3", "from=3&limit=3", "name=reed", "admins=true", "order_by=displayname&dir=b":
        api.get(f"{USERS}?{query}")
    for name in "bram", "keziah", "tides":
        api.read(f"{user(name)}/devices", about(name, "joined_rooms"), about(name, "override_ratelimit"))
    api.read(f"{user('bram')}/devices/PHONE", about("isolde", "admin"), about("bram", "admin"))
    api.read(ROOMS, f"{ROOMS}?limit=2", f"{ROOMS}?from=2&limit=2", f"{ROOMS}?search_term=Cox")
    for room in boathouse, coxes, repairs:
        api.read(room, f"{room}/members", f"{room}/block")
    api.read(TOKENS, f"{TOKENS}?valid=true", f"{TOKENS}/novices", f"{TOKENS}/coaches")
    api.read("/v1/username_available?username=perrin", "/v1/threepid/email/users/bram@rowing.example")
    api.refused.read(user("nobody"), NO_ROOM, f"{TOKENS}/unknown", f"{user('bram')}/devices/RADIO")
    api.refused.read("/v1/username_available?username=bram", f"{USERS}?limit=-1")

    for name, body in [
        ("perrin", account("Perrin Lock", **email("perrin"))),
        ("odile", account("Odile Swan", admin=True)),
        ("results", account("Race results", user_type="bot")),
    ]:
        api.put(user(name), body)
        api.read(user(name), USERS)
    api.refused.put(user("odd"), account("Odd", user_type="mascot"))
    api.refused.put(user("bram"), {"locked": "rather"})
    for name, body in [
        ("keziah", {"displayname": "Keziah Reed-Pike"}),
        ("perrin", {"displayname": "Perrin (stroke)"}),
        ("ludo", email("ludo")),
        ("tamsin", {"locked": True}),
    ]:
        api.put(user(name), body)
        api.read(user(name), USERS)
    api.get(f"{USERS}?locked=true")
    for name, value in ("bram", True), ("odile", False):
        api.put(about(name, "admin"), {"admin": value})
        api.read(about(name, "admin"), user(name))
    for name, value in ("ludo", True), ("results", True), ("results", False):
        api.put(f"/v1/suspend/{who(name)}", {"suspend": value})
        api.get(user(name))
    for name, body in ("results", limit(5, 50)), ("tides", limit(10, 30)):
        api.post(about(name, "override_ratelimit"), body)
        api.get(about(name, "override_ratelimit"))
    api.refused.post(about("bram", "override_ratelimit"), limit(-1, 5))
    api.delete(about("tides", "override_ratelimit"))
    api.get(about("tides", "override_ratelimit"))

    for name, device, shown in ("perrin", "MOBILE", "Perrin's mobile"), ("keziah", "COXBOX", "Cox box"):
        devices = f"{user(name)}/devices"
        api.post(devices, {"device_id": device})
        api.get(devices)
        api.put(f"{devices}/{device}", {"display_name": shown})
        api.get(f"{devices}/{device}")
    for name, device in ("bram", "LAPTOP"), ("perrin", "MOBILE"):
        api.delete(f"{user(name)}/devices/{device}")
        api.refused.get(f"{user(name)}/devices/{device}")
        api.get(f"{user(name)}/devices")

    for body in (
        {"token": "juniors", "uses_allowed": 8},
        {"token": "open-day", "expiry_time": YEAR_2040},
        {"length": 12},
    ):
        api.read(f"{TOKENS}/{api.post(f'{TOKENS}/new', body)['token']}", TOKENS)
    api.refused.post(f"{TOKENS}/new", {"token": "novices"})
    for token, body in ("novices", {"uses_allowed": 20}), ("open-day", {"uses_allowed": 40, "expiry_time": None}):
        api.put(f"{TOKENS}/{token}", body)
        api.get(f"{TOKENS}/{token}")
    for token in "closed", "juniors":
        api.delete(f"{TOKENS}/{token}")
        api.refused.get(f"{TOKENS}/{token}")
        api.get(TOKENS)
    api.refused.delete(f"{TOKENS}/closed")

    for room, name in ("Boathouse", "perrin"), ("Coxes", "odile"):
        join(api, c[room], name)
        api.read(f"{ROOMS}/{c[room]}/members", f"{ROOMS}/{c[room]}", about(name, "joined_rooms"))
    for room, value in (dinner, True), (repairs, True), (repairs, False):
        api.put(f"{room}/block", {"block": value})
        api.get(f"{room}/block")
    for room in dinner, coxes:
        api.delete(room, {"purge": True})
        api.refused.get(room)
        api.get(ROOMS)
    for name in "ludo", "results":
        api.post(f"/v1/deactivate/{who(name)}", {"erase": False})
        settle()
        api.read(user(name), USERS)
    api.read(f"{USERS}?deactivated=true", f"{repairs}/members", about("keziah", "joined_rooms"))


def fresh_values(client, c):
    api = Api(client, ADMIN)
    api.post(f"{TOKENS}/new", {"token": "veterans", "uses_allowed": 6})
    api.read(f"{TOKENS}/veterans", TOKENS)
    api.put(user("anselm"), account("Anselm Ford", **email("anselm")))
    api.read(user("anselm"), USERS)
    api.put(user("bram"), {"displayname": "Bram the boatman"})
    api.get(user("bram"))
    api.post(f"{user('ludo')}/devices", {"device_id": "DESKTOP"})
    api.put(f"{user('ludo')}/devices/DESKTOP", {"display_name": "Workshop computer"})
    api.read(f"{user('ludo')}/devices", f"{user('ludo')}/devices/DESKTOP")
    api.put(about("keziah", "admin"), {"admin": True})
    api.read(about("keziah", "admin"), user("keziah"))
    api.post(about("isolde", "override_ratelimit"), limit(7, 70))
    api.get(about("isolde", "override_ratelimit"))
    join(api, c["Repairs"], "anselm")
    api.get(f"{ROOMS}/{c['Repairs']}/members")
    api.put(f"{ROOMS}/{c['Coxes']}/block", {"block": True})
    api.get(f"{ROOMS}/{c['Coxes']}/block")
    api.put(f"{TOKENS}/coaches", {"uses_allowed": 3})
    api.get(f"{TOKENS}/coaches")
    api.delete(f"{TOKENS}/novices")
    api.get(TOKENS)
    api.delete(f"{user('keziah')}/devices/TABLET")
    api.get(f"{user('keziah')}/devices")
    api.post(f"/v1/deactivate/{who('tides')}", {"erase": False})
    api.read(user("tides"), USERS)
    api.delete(f"{ROOMS}/{c['Repairs']}", {"purge": True})
    api.get(ROOMS)


def varied_calls(client, c):
    api, dinner = Api(client, ADMIN), f"{ROOMS}/{c['Winter dinner']}"
    for query in "from=2&limit=4", "name=weir", "admins=false", "order_by=displayname&dir=f":
        api.get(f"{USERS}?{query}")
    api.read(f"{ROOMS}?search_term=Repair", f"{ROOMS}?from=1&limit=2", f"{TOKENS}?valid=false", dinner)
    api.read(f"{dinner}/members", user("tamsin"), f"{user('tamsin')}/devices", about("ludo", "joined_rooms"))
    api.read("/v1/username_available?username=wren", "/v1/threepid/email/users/tamsin@rowing.example")
    api.put(user("wren"), {})
    api.get(user("wren"))
    api.put(user("bram"), {"displayname": "B. Otterly", "admin": True, "threepids": []})
    api.read(user("bram"), f"{USERS}?admins=true")
    api.put(user("ludo"), {"locked": True})
    api.read(USERS, f"{USERS}?locked=true")
    api.put(f"/v1/suspend/{who('keziah')}", {"suspend": True})
    api.get(user("keziah"))
    api.post(f"{TOKENS}/new", {"token": "friends"})
    api.put(f"{TOKENS}/closed", {"uses_allowed": None, "expiry_time": YEAR_2040 + 86400000})
    api.get(f"{TOKENS}?valid=true")
    api.post(about("tides", "override_ratelimit"), {"burst_count": 15})
    api.get(about("tides", "override_ratelimit"))
    api.post(f"/v1/deactivate/{who('tamsin')}", {"erase": True})
    settle()
    api.read(user("tamsin"), f"{user('tamsin')}/devices", f"{dinner}/members")


def errors(client, c):
    api, repairs = Api(client, ADMIN), f"{ROOMS}/{c['Repairs']}"
    api.refused.read(user("ghost"), f"{user('ghost')}/devices", f"{ROOMS}/!sunken:rowing.example", f"{TOKENS}/lost")
    api.refused.read(f"{user('keziah')}/devices/PHONE", "/v1/username_available?username=ludo", f"{ROOMS}?limit=many")
    api.refused.put(user("duck"), account("Duck", user_type="waterfowl"))
    api.refused.put(user("keziah"), {"locked": "slightly"})
    api.read(USERS, user("keziah"))
    api.refused.post(f"/v1/deactivate/{who('ghost')}", {"erase": False})
    api.refused.post(about("tides", "override_ratelimit"), limit(-4, 10))
    api.get(about("tides", "override_ratelimit"))
    api.refused.post(f"{TOKENS}/new", {"token": "coaches", "uses_allowed": 9})
    api.refused.post(f"{TOKENS}/new", {"token": "two words"})
    api.refused.put(f"{TOKENS}/novices", {"uses_allowed": -3})
    api.get(TOKENS)
    api.delete(f"{TOKENS}/coaches")
    api.refused.delete(f"{TOKENS}/coaches")
    api.refused.put(f"{TOKENS}/coaches", {"uses_allowed": 1})
    api.get(TOKENS)
    api.delete(f"{user('bram')}/devices/PHONE")
    api.refused.put(f"{user('bram')}/devices/PHONE", {"display_name": "Fell in the river"})
    api.get(f"{user('bram')}/devices")
    api.refused.put(f"{repairs}/block", {"block": "soon"})
    api.get(f"{repairs}/block")
    api.delete(repairs, {"purge": True})
    api.refused.read(repairs, f"{repairs}/members")
    api.read(ROOMS, about("ludo", "joined_rooms"))


def workflow(client, c):
    """Take in a visiting coach for a training camp, and close the account afterwards."""
    api, coach = Api(client, ADMIN), user("fenna")
    api.get("/v1/username_available?username=fenna")
    api.put(coach, account("Fenna Brook", **email("fenna")))
    api.read(coach, f"{USERS}?name=fenna", ROOMS)
    for room in "Boathouse", "Coxes":
        join(api, c[room], "fenna")
    api.read(about("fenna", "joined_rooms"), f"{ROOMS}/{c['Coxes']}/members")
    api.post(f"{coach}/devices", {"device_id": "LAUNCH"})
    api.put(f"{coach}/devices/LAUNCH", {"display_name": "Tablet on the launch"})
    api.get(f"{coach}/devices")
    api.post(f"{TOKENS}/new", {"token": "spring-camp", "uses_allowed": 16})
    api.put(f"{TOKENS}/spring-camp", {"uses_allowed": 18})
    api.get(f"{TOKENS}/spring-camp")
    api.post(about("fenna", "override_ratelimit"), limit(3, 25))
    api.get(about("fenna", "override_ratelimit"))
    api.put(coach, {"displayname": "Coach Fenna"})
    api.get(USERS)
    api.delete(f"{TOKENS}/spring-camp")
    api.delete(about("fenna", "override_ratelimit"))
    api.delete(f"{coach}/devices/LAUNCH")
    api.read(TOKENS, about("fenna", "override_ratelimit"), f"{coach}/devices")
    api.post(f"/v1/deactivate/{who('fenna')}", {"erase": False})
    settle()
    api.read(coach, USERS, f"{USERS}?deactivated=true", f"{ROOMS}/{c['Coxes']}/members")


PROBES = {"fresh-values": fresh_values, "varied-calls": varied_calls, "errors": errors, "workflow": workflow}
