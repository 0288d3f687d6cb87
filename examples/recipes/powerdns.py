"""The HTTP API of PowerDNS's authoritative server on SQLite, holding the zones of a ferry company.

    apt-get install --no-install-recommends pdns-server pdns-backend-sqlite3

The security poll, notifications and zone transfers are off, so nothing calls out.
"""

import base64
import sqlite3
from contextlib import closing
from pathlib import Path

from calls import Api, spawn

NAME, VERSION, PORT = "powerdns", "4.7.3", 23010
SERVER = READY = "/api/v1/servers/localhost"
KEY = "made-up-api-key"
SCHEMA = Path("/usr/share/pdns-backend-sqlite3/schema/schema.sqlite3.sql")
CONFIG = f"""\
launch=gsqlite3
gsqlite3-database=zones.db
gsqlite3-dnssec=yes
local-address=127.0.0.1
local-port={PORT + 2}
socket-dir=.
security-poll-suffix=
primary=no
secondary=no
api=yes
api-key={KEY}
webserver-address=127.0.0.1
webserver-port={PORT}
default-soa-content=ns1.ferries.example hostmaster.@ 0 10800 3600 604800 3600
"""
MAIN, TICKETS, CREW, CARGO, OLD, PARTNER = (
    f"/zones/{name}.example." for name in ("ferries", "tickets", "crew", "cargo", "steamers", "portauthority")
)


def start(home, data):
    if not (data / "zones.db").exists():
        (data / "pdns.conf").write_text(CONFIG)
        with closing(sqlite3.connect(data / "zones.db")) as database:
            database.executescript(SCHEMA.read_text())
    return spawn("exec pdns_server --config-dir=.", home, data)


def sign_in(client, context):
    client.headers["X-API-Key"] = KEY


def zone(name, kind="Native", **members):
    return {"name": f"{name}.example.", "kind": kind, "nameservers": ["ns1.ferries.example."], **members}


def rrset(name, kind, *contents, ttl=3600, disabled=False, **members):
    records = [{"content": content, "disabled": disabled} for content in contents]
    return {"name": f"{name}.example.", "type": kind, "ttl": ttl, "records": records, **members}


def replace(*rrsets):
    return {"rrsets": [{**each, "changetype": "REPLACE"} for each in rrsets]}


def remove(name, kind):
    return {"rrsets": [{"name": f"{name}.example.", "type": kind, "changetype": "DELETE"}]}


def key(name, algorithm="hmac-sha256"):
    return {"name": name, "algorithm": algorithm, "key": base64.b64encode(f"made up for {name}".encode()).decode()}


def primary(host, name, account):
    return {"ip": f"192.0.2.{host}", "nameserver": f"{name}.example", "account": account}


def seed(client, home, data):
    sign_in(client, {})
    api = Api(client, SERVER)
    main = [
        rrset("www.ferries", "A", "192.0.2.10", "192.0.2.11"),
        rrset("ns1.ferries", "A", "192.0.2.2", ttl=86400),
        rrset("ferries", "MX", "10 mail.ferries.example."),
        rrset("mail.ferries", "A", "192.0.2.25"),
    ]
    api.post("/zones", zone("ferries", account="marketing", rrsets=main))
    shop = [rrset("shop.tickets", "A", "192.0.2.40", ttl=300), rrset("www.tickets", "CNAME", "shop.tickets.example.")]
    api.post("/zones", zone("tickets", "Master", account="sales", rrsets=shop))
    api.post("/zones", zone("crew", account="staff", rrsets=[rrset("rota.crew", "A", "192.0.2.60")]))
    api.post("/zones", zone("cargo", "Master", rrsets=[rrset("track.cargo", "AAAA", "2001:db8::70")]))
    api.post("/zones", zone("steamers", account="marketing"))
    api.post("/zones", zone("portauthority", "Slave", nameservers=[], masters=["192.0.2.200"]))
    api.post(f"{MAIN}/metadata", {"kind": "ALLOW-AXFR-FROM", "metadata": ["192.0.2.0/28"]})
    api.post(f"{MAIN}/metadata", {"kind": "X-OWNER", "metadata": ["web team"]})
    api.post(f"{TICKETS}/metadata", {"kind": "X-OWNER", "metadata": ["box office"]})
    for name, algorithm in ("harbour", "hmac-sha256"), ("backup", "hmac-sha512"), ("legacy", "hmac-md5"):
        api.post("/tsigkeys", key(name, algorithm))
    api.post("/autoprimaries", primary(201, "ns.portauthority", "port"))
    api.post("/autoprimaries", primary(202, "ns.pilots", "pilots"))
    return {}


def capture(client, context):
    api = Api(client, SERVER)
    api.read("", "/zones", MAIN, TICKETS, CREW, CARGO, OLD, PARTNER)
    api.read("/zones?zone=crew.example.", "/zones?zone=nowhere.example.", "/zones?dnssec=false", f"{MAIN}?rrsets=false")
    api.read(f"{MAIN}/metadata", f"{TICKETS}/metadata", f"{CREW}/metadata", f"{MAIN}/metadata/X-OWNER")
    api.read("/tsigkeys", "/tsigkeys/harbour.", "/tsigkeys/backup.", "/tsigkeys/legacy.", "/autoprimaries")
    api.read("/search-data?q=www*&max=20", "/search-data?q=*crew*&max=20&object_type=zone", f"{CREW}/export")
    api.refused.read("/zones/nowhere.example.", "/tsigkeys/nobody.", "/zones/nowhere.example./metadata")

    islands, cafe, freight = "/zones/islands.example.", "/zones/cafe.example.", "/zones/freight.example."
    api.post("/zones", zone("islands", account="marketing"))
    api.read(islands, "/zones", f"{islands}/metadata")
    api.post("/zones", zone("cafe", "Master", account="catering", rrsets=[rrset("menu.cafe", "A", "192.0.2.80")]))
    api.read(cafe, "/zones")
    api.post("/zones", zone("freight"))
    api.read(freight, "/zones?zone=freight.example.")
    api.refused.post("/zones", zone("crew"))
    api.refused.post("/zones", {"name": "undotted.example", "kind": "Native", "nameservers": []})
    for path, body in (CREW, {"account": "personnel"}), (islands, {"kind": "Master", "account": "tours"}):
        api.put(path, body)
        api.read(path, "/zones")
    api.put(PARTNER, {"masters": ["192.0.2.200", "192.0.2.210"]})
    api.get(PARTNER)

    for path, body in [
        (islands, replace(rrset("www.islands", "A", "192.0.2.90"))),
        (islands, replace(rrset("islands", "TXT", '"v=spf1 -all"', ttl=600), rrset("map.islands", "A", "192.0.2.91"))),
        (MAIN, replace(rrset("www.ferries", "A", "192.0.2.12", ttl=120))),
        (CREW, replace(rrset("wiki.crew", "CNAME", "rota.crew.example."))),
        (TICKETS, replace(rrset("shop.tickets", "A", "192.0.2.40", ttl=300, disabled=True))),
        (MAIN, remove("mail.ferries", "A")),
        (islands, remove("map.islands", "A")),
    ]:
        api.patch(path, body)
        api.get(path)
    api.refused.patch(CREW, replace(rrset("bad.crew", "A", "not an address")))
    api.refused.patch(CREW, replace(rrset("www.elsewhere", "A", "192.0.2.5")))
    api.read(CREW, "/zones", "/search-data?q=www*&max=20")

    for path, kind, values in (CREW, "X-OWNER", ["personnel"]), (cafe, "ALLOW-AXFR-FROM", ["192.0.2.32/28"]):
        api.post(f"{path}/metadata", {"kind": kind, "metadata": values})
        api.read(f"{path}/metadata/{kind}", f"{path}/metadata")
    for path, kind, values in (MAIN, "X-OWNER", ["digital", "press"]), (TICKETS, "X-REVIEW", ["each spring"]):
        api.put(f"{path}/metadata/{kind}", {"metadata": values})
        api.read(f"{path}/metadata/{kind}", f"{path}/metadata")
    for path, kind in (MAIN, "ALLOW-AXFR-FROM"), (CREW, "X-OWNER"):
        api.delete(f"{path}/metadata/{kind}")
        api.read(f"{path}/metadata/{kind}", f"{path}/metadata")
    api.refused.post(f"{MAIN}/metadata", {"kind": "COLOUR", "metadata": ["blue"]})

    for name, algorithm in ("terminal", "hmac-sha256"), ("standby", "hmac-sha384"):
        api.post("/tsigkeys", key(name, algorithm))
        api.read(f"/tsigkeys/{name}.", "/tsigkeys")
    api.refused.post("/tsigkeys", key("harbour"))
    for name in "backup", "terminal":
        api.put(f"/tsigkeys/{name}.", {"key": key(f"{name} again")["key"]})
        api.read(f"/tsigkeys/{name}.", "/tsigkeys")
    api.put(TICKETS, {"master_tsig_key_ids": ["terminal."]})
    api.read(TICKETS, f"{TICKETS}/metadata")
    for name in "legacy", "standby":
        api.delete(f"/tsigkeys/{name}.")
        api.refused.get(f"/tsigkeys/{name}.")
        api.get("/tsigkeys")

    for body in primary(203, "ns.tugs", "tugs"), primary(204, "ns.customs", "port"):
        api.post("/autoprimaries", body)
        api.get("/autoprimaries")
    for address in "192.0.2.202/ns.pilots.example", "192.0.2.203/ns.tugs.example":
        api.delete(f"/autoprimaries/{address}")
        api.get("/autoprimaries")
    for path in OLD, cafe:
        api.delete(path)
        api.refused.get(path)
        api.get("/zones")
    api.refused.delete(OLD)


def fresh_values(client, context):
    api = Api(client, SERVER)
    api.post("/tsigkeys", key("lighthouse", "hmac-sha512"))
    api.read("/tsigkeys", "/tsigkeys/lighthouse.")
    api.post("/autoprimaries", primary(220, "ns.marina", "marina"))
    api.get("/autoprimaries")
    api.put(CARGO, {"account": "logistics"})
    api.get(CARGO)
    api.post("/zones", zone("regatta", account="events"))
    api.post("/zones", zone("lostproperty", "Master", account="staff"))
    api.read("/zones/regatta.example.", "/zones")
    api.patch(CARGO, replace(rrset("quote.cargo", "A", "192.0.2.71", ttl=900)))
    api.get(CARGO)
    api.patch(TICKETS, remove("www.tickets", "CNAME"))
    api.get(TICKETS)
    api.post(f"{TICKETS}/metadata", {"kind": "ALLOW-AXFR-FROM", "metadata": ["192.0.2.64/28"]})
    api.put(f"{TICKETS}/metadata/X-OWNER", {"metadata": ["online sales"]})
    api.read(f"{TICKETS}/metadata", f"{TICKETS}/metadata/X-OWNER")
    api.delete(f"{MAIN}/metadata/X-OWNER")
    api.get(f"{MAIN}/metadata")
    api.put("/tsigkeys/harbour.", {"key": key("the new harbour")["key"]})
    api.get("/tsigkeys/harbour.")
    api.delete("/tsigkeys/backup.")
    api.get("/tsigkeys")
    api.delete("/autoprimaries/192.0.2.201/ns.portauthority.example")
    api.get("/autoprimaries")
    api.delete(CREW)
    api.refused.get(CREW)
    api.read("/zones", MAIN)


def varied_calls(client, context):
    api = Api(client, SERVER)
    api.read("/zones?zone=cargo.example.", f"{TICKETS}?rrsets=false", "/search-data?q=shop*&max=20")
    api.read(f"{MAIN}/metadata/ALLOW-AXFR-FROM", f"{CARGO}/metadata", "/zones?dnssec=false")
    api.post("/zones", zone("coastguard", "Slave", nameservers=[], masters=["192.0.2.230"]))
    api.read("/zones/coastguard.example.", "/zones?zone=coastguard.example.")
    api.put(OLD, {"kind": "Master"})
    api.put(MAIN, {"account": ""})
    api.read(f"{OLD}?rrsets=false", "/zones")
    api.patch(
        CREW, replace(rrset("rota.crew", "A", "192.0.2.61", "192.0.2.62"), rrset("crew", "MX", "5 mail.crew.example."))
    )
    api.read(CREW, f"{CREW}/export")
    api.post(f"{MAIN}/metadata", {"kind": "X-OWNER", "metadata": ["night shift"]})
    api.get(f"{MAIN}/metadata/X-OWNER")
    api.put(f"{CREW}/metadata/X-TICKET", {"metadata": ["OPS-12", "OPS-31"]})
    api.get(f"{CREW}/metadata")
    api.post("/tsigkeys", key("anchor", "hmac-sha1"))
    api.put("/tsigkeys/legacy.", key("legacy", "hmac-md5") | {"key": key("rotation")["key"]})
    api.read("/tsigkeys/legacy.", "/tsigkeys")
    api.put(CARGO, {"master_tsig_key_ids": ["anchor.", "harbour."]})
    api.read(CARGO, "/search-data?q=*cargo*&max=20&object_type=zone")
    api.post("/autoprimaries", {"ip": "192.0.2.240", "nameserver": "ns.dredgers.example"})
    api.read("/autoprimaries", "")


def errors(client, context):
    api = Api(client, SERVER)
    missing = "/zones/submarines.example."
    api.refused.read(missing, f"{missing}/metadata", "/tsigkeys/stowaway.")
    api.refused.put(missing, {"account": "navy"})
    api.refused.patch(missing, replace(rrset("www.submarines", "A", "192.0.2.99")))
    api.refused.post("/zones", zone("tickets", account="touts"))
    api.refused.post("/zones", {"name": "gangway.example", "kind": "Native", "nameservers": []})
    api.refused.post("/zones", {"kind": "Native"})
    api.read("/zones", TICKETS)
    api.refused.patch(MAIN, replace(rrset("ftp.ferries", "A", "192.0.2.999")))
    api.refused.patch(MAIN, replace(rrset("www.ferries", "CNAME", "shop.tickets.example.")))
    api.get(MAIN)
    api.refused.post(f"{TICKETS}/metadata", {"kind": "FLAVOUR", "metadata": ["salt"]})
    api.get(f"{TICKETS}/metadata")
    api.refused.post("/tsigkeys", key("backup"))
    api.refused.post("/tsigkeys", key("rusty", "rot13"))
    api.get("/tsigkeys")
    api.delete("/tsigkeys/harbour.")
    api.refused.delete("/tsigkeys/harbour.")
    api.refused.put("/tsigkeys/harbour.", {"key": key("too late")["key"]})
    api.get("/tsigkeys")
    api.delete(TICKETS)
    api.refused.delete(TICKETS)
    api.refused.read(TICKETS, f"{TICKETS}/metadata")
    api.refused.put(TICKETS, {"account": "archive"})
    api.read("/zones?zone=tickets.example.", "/zones", "/autoprimaries")


def workflow(client, context):
    """Open a summer route's zone, let a partner copy it, and close it in the autumn."""
    api = Api(client, SERVER)
    summer = "/zones/summerline.example."
    api.get("/zones?zone=summerline.example.")
    api.post("/zones", zone("summerline", account="tours"))
    api.get(summer)
    api.patch(summer, replace(rrset("www.summerline", "A", "192.0.2.120")))
    api.patch(summer, replace(rrset("book.summerline", "CNAME", "shop.tickets.example.", ttl=300)))
    api.get(summer)
    api.post("/tsigkeys", key("seasonal"))
    api.get("/tsigkeys/seasonal.")
    api.put(summer, {"kind": "Master", "account": "partners"})
    api.post(f"{summer}/metadata", {"kind": "ALLOW-AXFR-FROM", "metadata": ["192.0.2.128/28"]})
    api.post(f"{summer}/metadata", {"kind": "X-OWNER", "metadata": ["route planning"]})
    api.read(f"{summer}/metadata", "/zones")
    api.post("/autoprimaries", primary(129, "ns.islandtours", "partners"))
    api.get("/autoprimaries")
    api.patch(MAIN, replace(rrset("summer.ferries", "CNAME", "www.summerline.example.")))
    api.get(MAIN)
    api.patch(MAIN, remove("summer.ferries", "CNAME"))
    api.get(MAIN)
    api.delete(f"{summer}/metadata/ALLOW-AXFR-FROM")
    api.get(f"{summer}/metadata")
    api.delete("/autoprimaries/192.0.2.129/ns.islandtours.example")
    api.delete("/tsigkeys/seasonal.")
    api.delete(summer)
    api.refused.get(summer)
    api.read("/zones", "/tsigkeys", "/autoprimaries")


PROBES = {"fresh-values": fresh_values, "varied-calls": varied_calls, "errors": errors, "workflow": workflow}
