"""A client signs in as it was recorded, and gets stand-ins for the credentials."""

import pytest

from support.story import Story

PASSWORD, SESSION, CSRF = "Gl4ze-and-f1re", "Zq81mXw0Ldp3Rt7YbnK2", "Vb6nT0qLs9Xe4KdW1uHa"
ADA = {"id": 1, "name": "Ada"}


def studio(path):
    story, cookies = Story(), f"sid={SESSION}; Path=/; Domain=app.example; HttpOnly\ncsrftoken={CSRF}; Path=/"
    story.get("/api/me", {"error": "who?"}, 401).get("/api/session", {"user": None})
    story.post(path, {"user": "ada", "password": "Wr0ng-guess-77"}, {"error": "no"}, 401)
    story.post(path, {"user": "ada", "password": PASSWORD}, {"ok": True}, 200, headers={"Set-Cookie": cookies})
    story.get("/api/me", ADA).get("/api/session", {"user": "ada"})
    users = [ADA, {"id": 2, "name": "Bo"}]
    story.get("/api/users", users)
    for user in {"id": 3, "name": "Cy"}, {"id": 4, "name": "Di"}:
        users.append(user)
        story.post("/api/users", {"name": user["name"]}, user).get("/api/users", users)
    return story.get("/api/me", {"error": "who?"}, 401).load().episode()


@pytest.mark.parametrize("path", ["/api/login", "/api/session", "/api/users/sign_in", "/oauth/token"])
def test_the_recorded_user_signs_in_with_any_password_even_after_a_write(path):
    episode = studio(path)
    assert episode.request("POST", "/api/users", {"name": "Eve"}).status == 201

    answers = [episode.request("POST", path, {"user": "ada", "password": each}) for each in (PASSWORD, "other")]

    assert [(answer.status, answer.body) for answer in answers] == [(200, {"ok": True})] * 2
    assert episode.request("GET", "/api/me").body == ADA
    assert episode.request("GET", "/api/session").body == {"user": "ada"}


@pytest.mark.parametrize("sent", [{"user": "zed", "password": PASSWORD}, {"user": "ada", "password": ""}, {}])
def test_another_user_or_no_password_is_declined(sent):
    assert studio("/api/login").request("POST", "/api/login", sent).status == 501


def test_cookies_are_set_with_stand_ins():
    answer = studio("/api/login").request("POST", "/api/login", {"user": "ada", "password": PASSWORD})

    session, csrf = (value for name, value in answer.headers if name == "set-cookie")
    assert session.startswith("sid=") and session.endswith("; Path=/; HttpOnly") and csrf.startswith("csrftoken=")
    assert SESSION not in session and CSRF not in csrf


def test_a_graphql_mutation_signs_in():
    def login(password):
        text = "mutation($n: String!, $p: String!) { login(name: $n, password: $p) { name } }"
        return {"query": text, "variables": {"n": "ada", "p": password}}

    answer = {"data": {"login": {"name": "ada"}}}
    story = Story().post("/graphql", login(PASSWORD), answer, 200, headers={"Set-Cookie": f"sid={SESSION}"})

    got = story.load().episode().request("POST", "/graphql", login("other"))

    assert got.body == answer and dict(got.headers)["set-cookie"].startswith("sid=")
