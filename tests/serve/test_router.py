import pytest

from rea_sim.engine.router import Router
from rea_sim.model.tools import Tool

ROUTES = (
    "GET /",
    "GET /{id}",
    "GET /users",
    "GET /users/{id}",
    "PUT /users/{id}",
    "GET /users/me",
    "GET /{org}/teams",
    "GET /users/{id}/keys",
)


def matched(routes, method, path):
    found = Router([Tool(route, *route.split()) for route in routes]).match(method, path)
    return found and (found[0].name, *found[1])


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("GET /", ("GET /",)),
        ("GET /7", ("GET /{id}", "7")),
        ("GET /users", ("GET /users",)),
        ("GET /users/", ("GET /users",)),
        ("GET //users", ("GET /users",)),
        ("GET /users/7", ("GET /users/{id}", "7")),
        ("GET /users/7/", ("GET /users/{id}", "7")),
        ("GET /users/a%2Fb", ("GET /users/{id}", "a%2Fb")),
        ("GET /users/me", ("GET /users/me",)),
        ("GET /users/%6De", ("GET /users/me",)),
        ("PUT /users/me", ("PUT /users/{id}", "me")),
        ("GET /users/teams", ("GET /users/{id}", "teams")),
        ("GET /harbor/teams", ("GET /{org}/teams", "harbor")),
        ("GET /users/me/keys", ("GET /users/{id}/keys", "me")),
        ("POST /users/7", None),
        ("GET /users/7/8", None),
    ],
)
def test_a_literal_segment_wins_however_the_path_is_spelled(line, expected):
    assert matched(ROUTES, *line.split()) == expected


def test_a_literal_that_was_recorded_encoded_wins_when_it_is_sent_plain():
    assert matched(["GET /users/{id}", "GET /users/%40me"], "GET", "/users/@me") == ("GET /users/%40me",)
