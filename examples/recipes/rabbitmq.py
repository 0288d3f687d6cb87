"""RabbitMQ's management API, holding the message routing of a plant nursery's shop.

    apt-get install --no-install-recommends rabbitmq-server

No AMQP port is open, and the node and its own epmd listen on loopback. Statistics are off, since they lag by seconds.
"""

import base64

from calls import Api, spawn

NAME, VERSION, PORT = "rabbitmq", "3.10.8", 23020
READY = "/api/whoami"
CONFIG = f"""\
listeners.tcp = none
cluster_name = nursery
management.tcp.ip = 127.0.0.1
management.tcp.port = {PORT}
management.disable_stats = true
"""
SCRIPT = "trap 'wait; exit' TERM; epmd & /usr/lib/rabbitmq/bin/rabbitmq-server & wait"


def start(home, data):
    (data / "rabbitmq.conf").write_text(CONFIG)
    (data / "plugins").write_text("[rabbitmq_management].")
    return spawn(
        SCRIPT,
        home,
        data,
        ERL_EPMD_ADDRESS="127.0.0.1",
        ERL_EPMD_PORT=str(PORT + 2),
        RABBITMQ_DIST_PORT=str(PORT + 3),
        RABBITMQ_NODENAME="rabbit@localhost",
        RABBITMQ_CONFIG_FILE=str(data / "rabbitmq.conf"),
        RABBITMQ_ENABLED_PLUGINS_FILE=str(data / "plugins"),
        RABBITMQ_MNESIA_BASE=str(data / "mnesia"),
        RABBITMQ_LOG_BASE=str(data / "log"),
        RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS="+S 1 -start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
    )


def sign_in(client, context):
    client.headers["Authorization"] = "Basic " + base64.b64encode(b"guest:guest").decode()


def user(tags):
    return {"password": "made-up-password", "tags": tags}


def grant(configure=".*", write=".*", read=".*"):
    return {"configure": configure, "write": write, "read": read}


def queue(durable=True, **arguments):
    named = {f"x-{name.replace('_', '-')}": value for name, value in arguments.items()}
    return {"durable": durable, "auto_delete": False, "arguments": named}


def exchange(kind, durable=True):
    return {"type": kind, "durable": durable, "auto_delete": False, "internal": False, "arguments": {}}


def policy(pattern, priority, **definition):
    named = {name.replace("_", "-"): value for name, value in definition.items()}
    return {"pattern": pattern, "definition": named, "priority": priority, "apply-to": "queues"}


def route(key):
    return {"routing_key": key, "arguments": {}}


def seed(client, home, data):
    sign_in(client, {})
    api = Api(client, "/api")
    for name, description in ("shop", "The web shop"), ("greenhouse", "Sensors"), ("staging", "Trials"):
        api.put(f"/vhosts/{name}", {"description": description, "tags": "test" if name == "staging" else "live"})
    for name, tags in ("checkout", ""), ("marisol", "administrator"), ("dashboard", "monitoring"), ("intern", ""):
        api.put(f"/users/{name}", user(tags))
    api.put("/permissions/shop/checkout", grant("^orders", "^orders", ".*"))
    api.put("/permissions/shop/marisol", grant())
    api.put("/permissions/greenhouse/dashboard", grant("", "", ".*"))
    api.put("/permissions/staging/intern", grant())
    for path, kind in ("shop/orders", "topic"), ("shop/notices", "fanout"), ("greenhouse/readings", "direct"):
        api.put(f"/exchanges/{path}", exchange(kind))
    for path, body in [
        ("shop/orders.new", queue()),
        ("shop/orders.paid", queue(message_ttl=86400000)),
        ("shop/emails", queue(max_length=500)),
        ("shop/returns", queue()),
        ("greenhouse/humidity", queue(max_length=1000)),
        ("greenhouse/frost", queue()),
        ("staging/scratch", queue()),
    ]:
        api.put(f"/queues/{path}", body)
    for path, key in [
        ("shop/e/orders/q/orders.new", "created"),
        ("shop/e/orders/q/orders.paid", "paid"),
        ("shop/e/notices/q/emails", "all"),
        ("greenhouse/e/readings/q/humidity", "humidity"),
    ]:
        api.post(f"/bindings/{path}", route(key))
    api.put("/policies/shop/expire-carts", policy("^carts", 1, expires=3600000))
    api.put("/policies/greenhouse/short-history", policy("^history", 0, max_length=200))
    api.put("/vhost-limits/staging/max-queues", {"value": 20})
    api.put("/global-parameters/season", {"name": "season", "value": "spring"})
    return {}


def capture(client, context):
    api = Api(client, "/api")
    api.read("/whoami", "/vhosts", "/users", "/permissions", "/queues", "/policies", "/vhost-limits")
    api.read("/global-parameters", "/global-parameters/season", "/policies/shop", "/policies/shop/expire-carts")
    for name in "shop", "greenhouse", "staging":
        api.read(*(f"/{kind}/{name}" for kind in ("vhosts", "queues", "exchanges", "bindings")))
    api.read("/users/checkout", "/users/marisol", "/users/checkout/permissions", "/vhosts/shop/permissions")
    api.read("/permissions/shop/checkout", "/queues/shop/emails", "/queues/shop/orders.new", "/exchanges/shop/orders")
    api.read("/queues/shop/orders.new/bindings", "/bindings/shop/e/orders/q/orders.paid")
    api.read("/queues?page=1&page_size=3", "/queues?page=2&page_size=3", "/queues?page=1&page_size=10&name=orders")
    api.read("/queues/shop?columns=name,durable", "/queues/shop?sort=name&sort_reverse=true")
    api.refused.read("/vhosts/attic", "/users/nobody", "/queues/shop/missing", "/exchanges/shop/missing")

    for name, description, tags in ("wholesale", "Trade orders", "live"), ("demo", "For visitors", "test"):
        api.put(f"/vhosts/{name}", {"description": description, "tags": tags})
        api.read(f"/vhosts/{name}", "/vhosts")
    api.put("/vhosts/staging", {"description": "Trials before release", "tags": "test"})
    api.read("/vhosts/staging", "/queues/wholesale", "/permissions")
    for name, tags in ("packer", "management"), ("tobiah", "policymaker"), ("intern", "monitoring"):
        api.put(f"/users/{name}", user(tags))
        api.read(f"/users/{name}", "/users")
    api.refused.put("/users/incomplete", {"password": "made-up-password"})
    for path, body in [
        ("wholesale/packer", grant("^pallets", "^pallets", ".*")),
        ("shop/tobiah", grant()),
        ("shop/checkout", grant("", "^orders", "^orders")),
    ]:
        api.put(f"/permissions/{path}", body)
        api.read(f"/permissions/{path}", "/permissions")
    api.read("/users/packer/permissions", "/vhosts/shop/permissions")
    api.refused.put("/permissions/shop/nobody", grant())

    for host, name, kind in ("wholesale", "trade", "direct"), ("shop", "stock", "topic"):
        api.put(f"/exchanges/{host}/{name}", exchange(kind))
        api.read(f"/exchanges/{host}/{name}", f"/exchanges/{host}")
    for host, name, body in [
        ("wholesale", "pallets", queue()),
        ("shop", "restock", queue(max_length=50)),
        ("shop", "previews", queue(False, message_ttl=60000)),
    ]:
        api.put(f"/queues/{host}/{name}", body)
        api.read(f"/queues/{host}/{name}", f"/queues/{host}")
    api.refused.put("/queues/shop/emails", queue(False))
    api.refused.put("/queues/attic/boxes", queue())
    for host, source, target, key in ("wholesale", "trade", "pallets", "bulk"), ("shop", "stock", "restock", "low"):
        api.post(f"/bindings/{host}/e/{source}/q/{target}", route(key))
        api.read(f"/bindings/{host}/e/{source}/q/{target}", f"/queues/{host}/{target}/bindings", f"/bindings/{host}")
    api.refused.post("/bindings/shop/e/orders/q/missing", route("lost"))
    for path, body in [
        ("wholesale/cap-quotes", policy("^quotes", 2, max_length=100)),
        ("shop/expire-carts", policy("^baskets", 3, expires=7200000)),
    ]:
        api.put(f"/policies/{path}", body)
        api.read(f"/policies/{path}", "/policies")
    api.refused.put("/policies/shop/odd", policy("^odd", 0, colour="green"))
    for path, value in ("demo/max-queues", 5), ("staging/max-connections", 10):
        api.put(f"/vhost-limits/{path}", {"value": value})
        api.get("/vhost-limits")
    for name, value in ("season", "summer"), ("on-call", "marisol"):
        api.put(f"/global-parameters/{name}", {"name": name, "value": value})
        api.read(f"/global-parameters/{name}", "/global-parameters")

    for path, key in ("shop/e/orders/q/orders.paid", "paid"), ("wholesale/e/trade/q/pallets", "bulk"):
        api.delete(f"/bindings/{path}/{key}")
        api.get(f"/bindings/{path}")
    for path, listing in [
        ("/queues/shop/returns", "/queues/shop"),
        ("/queues/shop/restock", "/queues"),
        ("/exchanges/shop/notices", "/exchanges/shop"),
        ("/policies/greenhouse/short-history", "/policies"),
        ("/permissions/shop/tobiah", "/permissions"),
        ("/global-parameters/on-call", "/global-parameters"),
        ("/users/intern", "/users"),
        ("/users/packer", "/users"),
        ("/vhosts/demo", "/vhosts"),
        ("/vhosts/staging", "/vhosts"),
    ]:
        api.delete(path)
        api.refused.get(path)
        api.get(listing)
    api.refused.delete("/queues/shop/returns")
    api.read("/bindings/shop", "/permissions", "/queues", "/vhost-limits")


def fresh_values(client, context):
    api = Api(client, "/api")
    api.put("/global-parameters/opening", {"name": "opening", "value": "nine to five"})
    api.get("/global-parameters")
    api.put("/queues/greenhouse/soil", queue(max_length=250))
    api.read("/queues/greenhouse/soil", "/queues/greenhouse")
    api.put("/exchanges/greenhouse/alarms", exchange("fanout"))
    api.get("/exchanges/greenhouse/alarms")
    api.post("/bindings/greenhouse/e/alarms/q/frost", route("cold"))
    api.read("/bindings/greenhouse/e/alarms/q/frost", "/bindings/greenhouse")
    api.put("/users/wendeline", user("management"))
    api.read("/users/wendeline", "/users")
    api.put("/permissions/greenhouse/wendeline", grant("^soil", ".*", ".*"))
    api.read("/users/wendeline/permissions", "/permissions")
    api.put("/vhosts/orchard", {"description": "Fruit trees", "tags": "live"})
    api.read("/vhosts/orchard", "/vhosts")
    api.put("/policies/staging/tidy-up", policy("^temp", 4, expires=600000))
    api.read("/policies/staging/tidy-up", "/policies")
    api.delete("/queues/shop/orders.paid")
    api.get("/queues/shop")
    api.delete("/policies/shop/expire-carts")
    api.get("/policies/shop")
    api.delete("/permissions/shop/marisol")
    api.get("/vhosts/shop/permissions")
    api.delete("/users/dashboard")
    api.refused.get("/users/dashboard")
    api.read("/users", "/permissions")


def varied_calls(client, context):
    api = Api(client, "/api")
    api.read("/queues?page=2&page_size=4", "/queues?page=1&page_size=10&name=fro", "/users/dashboard/permissions")
    api.read("/queues/greenhouse?columns=name,arguments", "/queues/greenhouse?sort=name&sort_reverse=true")
    api.read("/queues/greenhouse/frost", "/exchanges/shop/notices", "/policies/greenhouse", "/users/intern")
    api.put("/vhosts/archive", {})
    api.read("/vhosts/archive", "/exchanges/archive")
    api.put("/queues/staging/plain", {"durable": True})
    api.put("/queues/shop/returns", queue())
    api.read("/queues/staging/plain", "/queues?page=1&page_size=5")
    api.put("/users/checkout", user("monitoring,management"))
    api.get("/users/checkout")
    api.post("/bindings/shop/e/orders/q/orders.new", route("amended"))
    api.get("/queues/shop/orders.new/bindings")
    api.put("/policies/shop/cap-emails", policy("^emails", 5, max_length=90, message_ttl=5000))
    api.read("/policies/shop", "/queues/shop/emails")
    api.put("/vhost-limits/staging/max-queues", {"value": 8})
    api.get("/vhost-limits")
    api.put("/global-parameters/season", {"name": "season", "value": {"from": "March", "to": "May"}})
    api.get("/global-parameters/season")
    api.delete("/vhosts/greenhouse")
    api.read("/queues", "/policies", "/permissions")


def errors(client, context):
    api = Api(client, "/api")
    api.refused.read("/vhosts/cellar", "/users/ghost", "/queues/greenhouse/emails", "/policies/shop/absent")
    api.refused.read("/queues/cellar", "/permissions/greenhouse/checkout")
    api.refused.put("/queues/cellar/bulbs", queue())
    api.refused.put("/queues/greenhouse/frost", queue(False))
    api.get("/queues/greenhouse/frost")
    api.refused.put("/exchanges/shop/orders", exchange("fanout"))
    api.refused.put("/exchanges/shop/spiral", exchange("spiral"))
    api.get("/exchanges/shop")
    api.refused.put("/users/halfway", {"password": "made-up-password"})
    api.refused.put("/permissions/staging/ghost", grant())
    api.read("/users", "/permissions")
    api.refused.put("/policies/staging/strange", policy("^strange", 1, height=3))
    api.get("/policies")
    api.delete("/queues/greenhouse/humidity")
    api.refused.delete("/queues/greenhouse/humidity")
    api.refused.post("/bindings/greenhouse/e/readings/q/humidity", route("damp"))
    api.read("/queues/greenhouse", "/bindings/greenhouse")
    api.delete("/users/checkout")
    api.refused.delete("/users/checkout")
    api.refused.read("/users/checkout", "/permissions/shop/checkout")
    api.refused.delete("/vhosts/cellar")
    api.refused.delete("/global-parameters/weather")
    api.read("/vhosts", "/users")


def workflow(client, context):
    """Set up the routing for a flower show, and take it down again."""
    api = Api(client, "/api")
    api.put("/vhosts/show", {"description": "The flower show", "tags": "live"})
    api.put("/users/stall", user("management"))
    api.put("/permissions/show/stall", grant("^sales", "^sales", "^sales"))
    api.read("/vhosts/show", "/users/stall", "/vhosts/show/permissions")
    api.put("/exchanges/show/sales", exchange("direct"))
    for name in "card", "cash":
        api.put(f"/queues/show/sales.{name}", queue(max_length=300))
        api.post(f"/bindings/show/e/sales/q/sales.{name}", route(name))
    api.read("/queues/show", "/exchanges/show/sales", "/bindings/show", "/queues/show/sales.card")
    api.put("/policies/show/drop-drafts", policy("^drafts", 1, expires=900000))
    api.put("/vhost-limits/show/max-connections", {"value": 4})
    api.read("/policies/show", "/vhost-limits")
    api.delete("/bindings/show/e/sales/q/sales.cash/cash")
    api.get("/bindings/show/e/sales/q/sales.cash")
    api.delete("/queues/show/sales.cash")
    api.get("/queues/show")
    api.delete("/users/stall")
    api.get("/permissions")
    api.delete("/vhosts/show")
    api.refused.get("/vhosts/show")
    api.read("/vhosts", "/queues", "/policies", "/users")


PROBES = {"fresh-values": fresh_values, "varied-calls": varied_calls, "errors": errors, "workflow": workflow}
