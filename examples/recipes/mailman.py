"""Mailman 3's REST API on SQLite, holding the mailing lists of an allotment society.

    apt-get install --no-install-recommends mailman3

Only the REST application runs, so no mail is taken or sent, and nothing calls out.
"""

import base64

from calls import Api, spawn

NAME, VERSION, PORT = "mailman", "3.3.8", 23040
READY = "/3.1/system/versions"
CONFIG = f"""\
[mailman]
layout: here
[mta]
incoming: mailman.mta.null.NullMTA
[webservice]
hostname: 127.0.0.1
port: {PORT}
admin_user: admin
admin_pass: made-up-password
"""
SERVER = f"""\
from wsgiref.simple_server import make_server
from mailman.core.initialize import initialize
initialize("mailman.cfg")
from mailman.rest.wsgiapp import make_application
make_server("127.0.0.1", {PORT}, make_application()).serve_forever()
"""
NEWS, SEEDS, COMMITTEE, BEES, HONEY = (
    "news.plots.example",
    "seeds.plots.example",
    "committee.plots.example",
    "keepers.bees.example",
    "honey.bees.example",
)


def start(home, data):
    (data / "mailman.cfg").write_text(CONFIG)
    return spawn('exec /usr/bin/python3 -c "$SERVER"', home, data, SERVER=SERVER)


def sign_in(client, context):
    client.headers["Authorization"] = "Basic " + base64.b64encode(b"admin:made-up-password").decode()


def email(name):
    return f"{name}@post.example"


def person(name):
    return {"email": email(name), "display_name": name.title()}


def joining(list_id, name, role="member"):
    approved = {"pre_verified": True, "pre_confirmed": True, "pre_approved": True}
    return {"list_id": list_id, "subscriber": email(name), "display_name": name.title(), "role": role, **approved}


def roster(list_id, role="member"):
    return f"/lists/{list_id}/roster/{role}"


def membership(api, list_id, name, role="member"):
    """The path of a membership, whose id only a read shows."""
    return f"/members/{api.get(f'/lists/{list_id}/{role}/{email(name)}')['member_id']}"


def seed(client, home, data):
    sign_in(client, {})
    api = Api(client, "/3.1")
    for host, description in ("plots", "The society"), ("bees", "The apiary"), ("fete", "Last year's fete"):
        api.post("/domains", {"mail_host": f"{host}.example", "description": description})
    for list_id, description in [
        (NEWS, "Monthly news"),
        (SEEDS, "Seed swaps"),
        (COMMITTEE, "Committee business"),
        (BEES, "Hive inspections"),
        (HONEY, "Honey sales"),
    ]:
        api.post("/lists", {"fqdn_listname": list_id.replace(".", "@", 1)})
        api.patch(f"/lists/{list_id}/config", {"description": description, "advertised": list_id != COMMITTEE})
    for name in "agnes", "bruno", "chidi", "dorte", "emeka", "freya":
        api.post("/users", person(name))
    for list_id, names in (
        (NEWS, "agnes bruno chidi dorte"),
        (SEEDS, "bruno emeka"),
        (COMMITTEE, "agnes"),
        (BEES, "dorte"),
    ):
        for name in names.split():
            api.post("/members", joining(list_id, name))
    api.post("/members", joining(NEWS, "agnes", "owner"))
    api.post("/members", joining(SEEDS, "chidi", "moderator"))
    api.post("/bans", {"email": "offers@spam.example"})
    api.post(f"/lists/{NEWS}/bans", {"email": "loud@spam.example"})
    return {}


def capture(client, context):
    api = Api(client, "/3.1")
    api.read("/system/versions", "/domains", "/domains/plots.example", "/domains/bees.example", "/lists", "/users")
    api.read("/domains/bees.example/lists", "/lists?advertised=true", "/lists?count=2&page=2", "/users?count=4&page=1")
    for list_id in NEWS, SEEDS, BEES:
        api.read(f"/lists/{list_id}", f"/lists/{list_id}/config", roster(list_id), f"/lists/{list_id}/bans")
    api.read("/members", "/members?count=3&page=2", roster(NEWS, "owner"), roster(SEEDS, "moderator"), "/bans")
    api.read(f"/members/find?subscriber={email('bruno')}", f"/members/find?list_id={NEWS}&role=member", "/addresses")
    for name in "agnes", "emeka":
        api.read(f"/users/{email(name)}", f"/users/{email(name)}/addresses", f"/addresses/{email(name)}")
    api.get(membership(api, NEWS, "bruno"))
    api.refused.read("/domains/moon.example", "/lists/none.plots.example", f"/users/{email('nobody')}")

    for host, description in ("orchard", "The fruit trees"), ("pond", "Wildlife"):
        api.post("/domains", {"mail_host": f"{host}.example", "description": description})
        api.read(f"/domains/{host}.example", "/domains")
    api.refused.post("/domains", {"mail_host": "bees.example"})
    for host, description in ("bees", "Hives and honey"), ("pond", "Frogs and newts"):
        api.patch(f"/domains/{host}.example", {"description": description})
        api.get(f"/domains/{host}.example")
    pruning, tools = "pruning.orchard.example", "tools.plots.example"
    for list_id in pruning, tools:
        api.post("/lists", {"fqdn_listname": list_id.replace(".", "@", 1)})
        api.read(f"/lists/{list_id}", "/lists", roster(list_id))
    api.refused.post("/lists", {"fqdn_listname": "news@plots.example"})
    api.refused.post("/lists", {"fqdn_listname": "craters@moon.example"})
    for list_id, body in [
        (SEEDS, {"description": "Seeds and cuttings", "subject_prefix": "[Swap] "}),
        (tools, {"display_name": "Tool shed", "max_message_size": 200}),
    ]:
        api.patch(f"/lists/{list_id}/config", body)
        api.read(f"/lists/{list_id}/config", f"/lists/{list_id}")
    api.refused.patch(f"/lists/{NEWS}/config", {"colour": "green"})

    for name in "gideon", "halina":
        api.post("/users", person(name))
        api.read(f"/users/{email(name)}", "/users", f"/addresses/{email(name)}")
    api.refused.post("/users", person("agnes"))
    for name, shown in ("freya", "Freya Lund"), ("gideon", "Gid"):
        api.patch(f"/users/{email(name)}", {"display_name": shown})
        api.get(f"/users/{email(name)}")
    for name in "emeka", "halina":
        api.post(f"/users/{email(name)}/addresses", {"email": f"{name}@work.example"})
        api.get(f"/users/{email(name)}/addresses")
        api.post(f"/addresses/{name}@work.example/verify")
        api.get(f"/addresses/{name}@work.example")
    for list_id, name, role in (pruning, "gideon", "member"), (SEEDS, "agnes", "member"), (BEES, "emeka", "owner"):
        api.post("/members", joining(list_id, name, role))
        api.read(roster(list_id, role), f"/lists/{list_id}")
    api.refused.post("/members", joining(NEWS, "bruno"))
    api.get("/members")
    for list_id, name, body in [
        (NEWS, "chidi", {"delivery_mode": "mime_digests"}),
        (SEEDS, "agnes", {"moderation_action": "hold"}),
    ]:
        path = membership(api, list_id, name)
        api.patch(path, body)
        api.read(path, roster(list_id))
    for path, name in ("/bans", "lottery"), (f"/lists/{SEEDS}/bans", "weeds"), (f"/lists/{NEWS}/bans", "rumours"):
        api.post(path, {"email": f"{name}@spam.example"})
        api.read(path, f"{path}/{name}@spam.example")
    api.refused.post("/bans", {"email": "offers@spam.example"})

    for list_id, name in (NEWS, "dorte"), (pruning, "gideon"):
        path = membership(api, list_id, name)
        api.delete(path)
        api.refused.get(path)
        api.get(roster(list_id))
    for listing, name in [
        ("/bans", "offers@spam.example"),
        (f"/lists/{NEWS}/bans", "loud@spam.example"),
        ("/addresses", "halina@work.example"),
        ("/users", email("freya")),
        ("/users", email("halina")),
        ("/lists", COMMITTEE),
        ("/lists", tools),
        ("/domains", "fete.example"),
        ("/domains", "pond.example"),
    ]:
        api.delete(f"{listing}/{name}")
        api.refused.get(f"{listing}/{name}")
        api.get(listing)
    api.get("/members")


def fresh_values(client, context):
    api = Api(client, "/3.1")
    api.post(f"/lists/{BEES}/bans", {"email": "wasps@spam.example"})
    api.get(f"/lists/{BEES}/bans")
    api.post("/users", person("isolde"))
    api.read(f"/users/{email('isolde')}", "/users")
    api.patch(f"/users/{email('bruno')}", {"display_name": "Bruno Sala"})
    api.get(f"/users/{email('bruno')}")
    api.post("/domains", {"mail_host": "compost.example", "description": "The heaps"})
    api.read("/domains/compost.example", "/domains")
    api.post("/lists", {"fqdn_listname": "swarms@bees.example"})
    api.read("/lists/swarms.bees.example", "/domains/bees.example/lists")
    api.patch(f"/lists/{NEWS}/config", {"description": "News from the plots", "subject_prefix": "[Plots] "})
    api.get(f"/lists/{NEWS}/config")
    api.post("/members", joining(BEES, "chidi"))
    api.read(roster(BEES), f"/lists/{BEES}")
    path = membership(api, SEEDS, "emeka")
    api.patch(path, {"delivery_mode": "plaintext_digests"})
    api.get(path)
    api.delete(membership(api, NEWS, "bruno"))
    api.get(roster(NEWS))
    api.post(f"/users/{email('agnes')}/addresses", {"email": "agnes@shed.example"})
    api.get(f"/users/{email('agnes')}/addresses")
    api.delete(f"/lists/{HONEY}")
    api.refused.get(f"/lists/{HONEY}")
    api.get("/lists")


def varied_calls(client, context):
    api = Api(client, "/3.1")
    api.read(
        "/lists?count=3&page=1", "/users?count=2&page=3", "/members?count=5&page=1", "/domains/plots.example/lists"
    )
    api.read(f"/members/find?subscriber={email('agnes')}", f"/members/find?list_id={SEEDS}&role=moderator")
    api.read(f"/lists/{COMMITTEE}/config", roster(HONEY), f"/users/{email('dorte')}/addresses", "/domains/fete.example")
    api.post("/domains", {"mail_host": "gate.example"})
    api.get("/domains/gate.example")
    api.post("/lists", {"fqdn_listname": "notices@gate.example", "style_name": "legacy-announce"})
    api.get("/lists/notices.gate.example")
    api.patch(f"/lists/{HONEY}/config", {"advertised": False})
    api.get("/lists?advertised=true")
    api.post("/users", {"email": email("jorun")})
    api.get(f"/users/{email('jorun')}")
    api.post("/members", joining(HONEY, "kasimir"))
    api.read(roster(HONEY), f"/users/{email('kasimir')}")
    api.post("/members", joining(NEWS, "freya", "moderator"))
    api.read(roster(NEWS, "moderator"), roster(NEWS))
    api.post(f"/addresses/{email('jorun')}/verify")
    api.get(f"/addresses/{email('jorun')}")
    api.delete(f"/users/{email('bruno')}")
    api.get(roster(SEEDS))
    api.delete("/domains/bees.example")
    api.read("/domains", "/lists")


def errors(client, context):
    api = Api(client, "/3.1")
    api.refused.read("/domains/mars.example", "/lists/slugs.plots.example", roster("slugs.plots.example"))
    api.refused.read(f"/users/{email('zed')}", f"/lists/{BEES}/member/{email('agnes')}", "/bans/kind@post.example")
    api.refused.post("/domains", {"mail_host": "plots.example", "description": "Again"})
    api.refused.patch("/domains/mars.example", {"description": "Red soil"})
    api.get("/domains")
    api.refused.post("/lists", {"fqdn_listname": "honey@bees.example"})
    api.refused.post("/lists", {"fqdn_listname": "dust@mars.example"})
    api.refused.patch(f"/lists/{SEEDS}/config", {"max_message_size": "huge"})
    api.read("/lists", f"/lists/{SEEDS}/config")
    api.refused.post("/users", person("dorte"))
    api.refused.post("/users", {"display_name": "No address"})
    api.get("/users")
    api.refused.post("/members", joining(SEEDS, "emeka"))
    api.refused.post("/members", joining("slugs.plots.example", "emeka"))
    api.get(roster(SEEDS))
    path = membership(api, BEES, "dorte")
    api.delete(path)
    api.refused.delete(path)
    api.get(roster(BEES))
    api.refused.post(f"/lists/{NEWS}/bans", {"email": "loud@spam.example"})
    api.get(f"/lists/{NEWS}/bans")
    api.delete(f"/lists/{SEEDS}")
    api.refused.delete(f"/lists/{SEEDS}")
    api.refused.get(f"/lists/{SEEDS}/config")
    api.get("/lists")


def workflow(client, context):
    """Give the harvest show a list and its helpers, and clear up afterwards."""
    api, show = Api(client, "/3.1"), "helpers.harvest.example"
    api.post("/domains", {"mail_host": "harvest.example", "description": "The autumn show"})
    api.post("/lists", {"fqdn_listname": "helpers@harvest.example"})
    api.patch(f"/lists/{show}/config", {"description": "Stewards and judges", "display_name": "Show helpers"})
    api.read("/domains/harvest.example", f"/lists/{show}", "/domains/harvest.example/lists")
    api.post("/users", person("leander"))
    api.get(f"/users/{email('leander')}")
    api.post("/members", joining(show, "agnes", "owner"))
    for name in "leander", "dorte":
        api.post("/members", joining(show, name))
    api.read(roster(show), roster(show, "owner"), f"/members/find?subscriber={email('dorte')}")
    path = membership(api, show, "leander")
    api.patch(path, {"moderation_action": "accept"})
    api.get(path)
    api.post(f"/lists/{show}/bans", {"email": "marrows@spam.example"})
    api.get(f"/lists/{show}/bans")
    api.delete(path)
    api.get(roster(show))
    api.delete(f"/users/{email('leander')}")
    api.delete(f"/lists/{show}")
    api.delete("/domains/harvest.example")
    api.read("/users", "/lists", "/domains", "/members")


PROBES = {"fresh-values": fresh_values, "varied-calls": varied_calls, "errors": errors, "workflow": workflow}
