"""The floor: an ASGI function with no routes and no state, served exactly as rea-sim's own application is.

It answers a GET with the ticket given as its argument, and a POST with that ticket and the members sent.
"""

import sys

import orjson

from rea_sim.serve import transports

TICKET = orjson.loads(sys.argv[1])


async def app(scope, receive, send):
    if scope["method"] == "GET":
        body = orjson.dumps(TICKET)
    else:
        body = orjson.dumps(TICKET | orjson.loads((await receive())["body"]))
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": body})


transports.serve_http(app, transports.bind("127.0.0.1", int(sys.argv[2])))
