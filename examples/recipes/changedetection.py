"""changedetection.io's API, holding the web pages that a village choir keeps an eye on.

    python3.12 -m venv $APPS/changedetection/venv
    $APPS/changedetection/venv/bin/pip install changedetection.io==0.60.10

The version check is off, the two sample watches are left out and all checking is paused, so nothing calls out.
"""

import json

from calls import Api, spawn

NAME, VERSION, PORT = "changedetection", "0.60.10", 23070
READY = "/api/v1/tags"
MISSING = "00000000-0000-4000-8000-000000000000"
SETUP = """\
from changedetectionio.store import ChangeDetectionStore
ChangeDetectionStore(".", include_default_watches=False)
"""
SCRIPT = f"""\
[ -f changedetection.json ] || python -c "$SETUP"
exec changedetection.io -d "$PWD" -h 127.0.0.1 -p {PORT} -P true
"""


def start(home, data):
    return spawn(SCRIPT, home, data, SETUP=SETUP, DISABLE_VERSION_CHECK="true", FETCH_WORKERS="1")


def sign_in(client, context):
    client.headers["X-API-Key"] = context["key"]


def page(site, title, **members):
    return {"url": f"https://{site}.example/news", "title": title, **members}


def every(hours):
    return {"time_between_check_use_default": False, "time_between_check": {"hours": hours}}


def hooks(*names):
    return {"notification_urls": [f"json://hooks.example/{name}" for name in names]}


def create(api, kind, body):
    return f"/{kind}/{api.post(f'/{kind}', body)['uuid']}"


def uuid(path):
    return path.rpartition("/")[2]


def seed(client, home, data):
    settings = json.loads((data / "changedetection.json").read_text())["settings"]
    c = {"key": settings["application"]["api_access_token"]}
    sign_in(client, c)
    api = Api(client, "/api/v1")
    for title in "Music", "Venues", "Grants", "Travel":
        c[title] = create(api, "tag", {"title": title})
    for site, title, tag, members in [
        ("scores", "New carol books", "Music", {}),
        ("organ", "Organ recitals", "Music", every(12)),
        ("townhall", "Town hall hire", "Venues", {"include_filters": ["#prices"]}),
        ("chapel", "Chapel diary", "Venues", {"paused": True}),
        ("artsfund", "Small grants", "Grants", {"notification_muted": True}),
        ("coaches", "Coach fares", "Travel", {}),
    ]:
        c[site] = create(api, "watch", page(site, title, tag=tag, **members))
    api.post("/notifications", hooks("secretary", "treasurer"))
    return c


def capture(client, c):
    api = Api(client, "/api/v1")
    api.read("/watch", "/tags", "/notifications", c["Music"], c["Venues"], c["Travel"])
    api.read(*(c[site] for site in ("scores", "organ", "townhall", "chapel", "artsfund")))
    api.read("/watch?tag=Music", "/watch?tag=Grants", "/search?q=hall&partial=true", "/search?q=Coach fares")
    api.read(f"{c['scores']}/history", f"{c['chapel']}/history")
    api.refused.read(f"/watch/{MISSING}", f"/tag/{MISSING}", "/search")

    tags = []
    for body in {"title": "Festivals"}, {"title": "Robes", "notification_muted": True}:
        tags.append(create(api, "tag", body))
        api.read(tags[-1], "/tags")
    api.refused.post("/tag", {"title": "Odd", "flavour": "mint"})
    made = []
    for body in [
        page("eisteddfod", "Entry forms", tags=[uuid(tags[0])]),
        page("tailor", "Robe prices", tags=[uuid(tags[1])], **every(48)),
        page("library", "Score loans", ignore_text=["Opening hours"]),
    ]:
        made.append(create(api, "watch", body))
        api.read(made[-1], "/watch")
    api.get("/watch?tag=Festivals")
    api.refused.post("/watch", {"url": "not an address"})
    api.refused.post("/watch", {"title": "No address"})

    for path, body in [
        (c["scores"], {"title": "Carol books and anthems"}),
        (made[0], {"url": "https://eisteddfod.example/entries", "title": "Choral classes"}),
        (c["chapel"], {"paused": False}),
        (made[1], {"paused": True, "notification_muted": True}),
        (c["townhall"], {"include_filters": ["#prices", ".calendar"], "trigger_text": ["Saturday"]}),
        (made[2], {"tags": [uuid(c["Music"])]}),
    ]:
        api.put(path, body)
        api.read(path, "/watch")
    api.read("/watch?tag=Music", "/search?q=choral&partial=true")
    api.refused.put(c["organ"], {"volume": 11})
    api.refused.put(f"/watch/{MISSING}", {"title": "Nothing"})
    for path, query in [
        (c["organ"], "paused=paused"),
        (made[1], "paused=unpaused"),
        (c["scores"], "muted=muted"),
        (c["artsfund"], "muted=unmuted"),
        (c["Venues"], "muted=muted"),
    ]:
        api.read(f"{path}?{query}", path)
    for path, body in (c["chapel"], every(24)), (made[2], {"subtractive_selectors": ["footer", "nav"]}):
        api.put(path, body)
        api.get(path)
    api.refused.put(c["organ"], {"notification_muted": "sometimes"})
    api.read(c["organ"], "/watch?tag=Venues", "/search?q=prices&partial=true")
    for path, body in (c["Grants"], {"title": "Funding"}), (tags[0], {"title": "Contests", "notification_muted": True}):
        api.put(path, body)
        api.read(path, "/tags")
    for call, body in [
        (api.post, hooks("conductor")),
        (api.post, hooks("librarian", "altos")),
        (api.delete, hooks("treasurer")),
        (api.put, hooks("committee", "conductor")),
        (api.delete, hooks("conductor")),
        (api.put, hooks("everyone")),
    ]:
        call("/notifications", body)
        api.get("/notifications")
    api.refused.delete("/notifications", hooks("nobody"))

    for path, listing in (c["coaches"], "/watch"), (made[0], "/watch"), (c["Travel"], "/tags"), (tags[1], "/tags"):
        api.delete(path)
        api.refused.get(path)
        api.get(listing)
    api.refused.delete(c["coaches"])
    api.read(made[1], "/watch")


def fresh_values(client, c):
    api = Api(client, "/api/v1")
    api.post("/notifications", hooks("tenors"))
    api.get("/notifications")
    watch = create(api, "watch", page("pianos", "Piano tuners", tags=[uuid(c["Music"])]))
    api.read(watch, "/watch")
    tag = create(api, "tag", {"title": "Catering"})
    api.read(tag, "/tags")
    api.put(c["organ"], {"title": "Lunchtime recitals"})
    api.get(c["organ"])
    api.put(watch, {"paused": True})
    api.get(watch)
    api.put(c["Venues"], {"title": "Halls"})
    api.read(c["Venues"], "/tags")
    other = create(api, "watch", page("bakery", "Interval cakes", tags=[uuid(tag)], **every(72)))
    api.read(other, "/watch?tag=Catering")
    api.put(c["coaches"], {"trigger_text": ["Group discount"]})
    api.get(c["coaches"])
    api.put("/notifications", hooks("secretary", "accompanist"))
    api.get("/notifications")
    api.delete("/notifications", hooks("secretary"))
    api.get("/notifications")
    api.delete(c["artsfund"])
    api.refused.get(c["artsfund"])
    api.delete(c["Grants"])
    api.read("/watch", "/tags", c["scores"])


def varied_calls(client, c):
    api = Api(client, "/api/v1")
    api.read("/watch?tag=Venues", "/watch?tag=Unknown", "/search?q=organ&partial=true", "/search?q=Small grants")
    api.read(c["coaches"], c["Grants"], f"{c['organ']}/history")
    api.get(create(api, "watch", {"url": "https://weather.example/saturday"}))
    api.get(create(api, "watch", page("trains", "Sunday trains", tag="Travel", paused=True, **every(6))))
    api.get("/watch?tag=Travel")
    api.put(c["scores"], {"tags": [uuid(c["Music"]), uuid(c["Grants"])], "ignore_text": ["Sold out"]})
    api.read(c["scores"], "/watch?tag=Grants")
    api.put(c["artsfund"], {"notification_muted": False, "url": "https://artsfund.example/rounds"})
    api.get(c["artsfund"])
    api.put(c["Music"], {"notification_muted": True})
    api.get("/tags")
    api.put("/notifications", hooks())
    api.read(f"{c['townhall']}?paused=paused", c["townhall"], f"{c['Travel']}?muted=muted", c["Travel"])
    api.put(c["organ"], {"time_between_check_use_default": True, "tags": []})
    api.read(c["organ"], "/watch?tag=Music")
    api.get("/notifications")
    api.delete(c["Venues"])
    api.read(c["townhall"], "/watch")


def errors(client, c):
    api, missing = Api(client, "/api/v1"), MISSING.replace("0", "7", 4)
    api.refused.read(f"/watch/{missing}", f"/tag/{missing}", f"/watch/{missing}/history")
    api.refused.put(f"/tag/{missing}", {"title": "Ghosts"})
    api.refused.post("/watch", {"url": "the parish notice board", "title": "Notices"})
    api.refused.post("/watch", {"paused": True})
    api.get("/watch")
    api.refused.put(c["chapel"], {"pews": 40})
    api.refused.put(c["chapel"], {"paused": "perhaps"})
    api.get(c["chapel"])
    api.refused.post("/tag", {"title": "Strange", "height": 3})
    api.get("/tags")
    api.refused.delete("/notifications", hooks("basses"))
    api.refused.post("/notifications", {"notification_urls": ["by word of mouth"]})
    api.get("/notifications")
    api.delete(c["organ"])
    api.refused.delete(c["organ"])
    api.refused.put(c["organ"], {"title": "Too late"})
    api.refused.read(c["organ"], f"{c['organ']}/history", "/search?partial=true")
    api.refused.put(c["scores"], {"url": "the music shop"})
    api.get(c["scores"])
    api.refused.delete(f"/watch/{missing}")
    api.get("/watch?tag=Music")
    api.delete(c["Grants"])
    api.refused.delete(c["Grants"])
    api.refused.get(c["Grants"])
    api.read("/tags", "/watch")


def workflow(client, c):
    """Watch what a summer tour depends on, and stop when it is booked."""
    api = Api(client, "/api/v1")
    api.get("/tags")
    tag = create(api, "tag", {"title": "Tour"})
    api.get(tag)
    hostel, ferry = (
        create(api, "watch", page(site, title, tags=[uuid(tag)]))
        for site, title in (("hostel", "Group beds"), ("ferry", "Summer sailings"))
    )
    api.read(hostel, "/watch?tag=Tour")
    api.put(c["coaches"], {"tags": [uuid(tag)]})
    api.put(ferry, {"trigger_text": ["July"], "title": "July sailings"})
    api.read(ferry, "/watch?tag=Tour", "/search?q=july&partial=true")
    api.post("/notifications", hooks("tour-manager"))
    api.get("/notifications")
    api.put(hostel, {"paused": True})
    api.put(tag, {"title": "Summer tour"})
    api.read("/tags", "/watch?tag=Summer tour")
    api.put(ferry, every(3))
    api.read(ferry, f"{ferry}/history")
    api.get(hostel)
    api.delete(hostel)
    api.delete(ferry)
    api.get("/watch")
    api.delete(tag)
    api.delete("/notifications", hooks("tour-manager"))
    api.read("/tags", "/notifications", c["coaches"])


PROBES = {"fresh-values": fresh_values, "varied-calls": varied_calls, "errors": errors, "workflow": workflow}
