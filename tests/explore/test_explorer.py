"""`rea-sim explore`, against invented applications on loopback."""

import copy
import json
import os
import signal
import time

import pytest

import rea_sim
from support.examples import CORPUS
from support.exploring import answering, hasty, live
from support.inspecting import run
from support.story import NOTHING, Story

TOKEN = "-".join(["made", "up", "4711", "credential"])


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))


@pytest.fixture
def user():
    return hasty(1, start=time.time() - 300)


def explore(story, handle, folder, *options):
    with live(handle) as url:
        arguments = "--live", url, "--yes", "--rate", "5000", "-o", folder / "out.har"
        return run("explore", story.write(folder / "capture.har"), *arguments, *options)


def explored(folder):
    return [entry for entry in json.loads((folder / "out.har").read_text())["log"]["entries"] if "_explored" in entry]


def data_of(app):
    """Clocks aside, since a child that comes and goes may stamp its parent."""
    rows = copy.deepcopy(app.rows)
    return {noun: [{n: v for n, v in row.items() if "date" not in n} for row in rows[noun].values()] for noun in rows}


@pytest.mark.parametrize(("seed", "reads_first"), [(0, True), (1, False), (2, True), (3, False)])
def test_writes_that_were_never_read_back_end_up_served_and_the_data_as_it_was(seed, reads_first, tmp_path):
    user = hasty(seed, reads_first, time.time() - 300)
    before = data_of(user.app)

    result = explore(user.story, answering(user.app), tmp_path)

    assert rea_sim.load(tmp_path / "out.har").withheld == {}, result.output
    assert data_of(user.app) == before
    assert "6 of 6 writes are served" in result.output and "It removed all that it made." in result.output


def test_a_dry_run_lists_the_questions_and_sends_nothing(user, tmp_path):
    calls = []

    result = explore(user.story, lambda *call: calls.append(call), tmp_path, "--dry-run")

    assert "The first round would ask" in result.output and "does what it seems to" in result.output
    assert not calls and not (tmp_path / "out.har").exists()


def test_without_consent_nothing_is_sent(user, tmp_path):
    result = run("explore", user.story.write(tmp_path / "capture.har"), "--live", "http://127.0.0.1:9", "-o", "x.har")

    assert result.exit_code == 2 and "add --yes" in result.output


def test_a_credential_from_the_environment_is_sent_and_reaches_no_output(user, tmp_path, monkeypatch):
    monkeypatch.setenv("REA_SIM_HEADERS", f"Authorization: Bearer {TOKEN}\nX-Door: {TOKEN[::-1]}")
    seen = set()

    def handle(method, target, body, headers):
        seen.add((headers["Authorization"], headers["X-Door"]))
        return user.app.handle(method, target, body, time.time())

    result = explore(user.story, handle, tmp_path, "--budget", "30")

    assert seen == {(f"Bearer {TOKEN}", TOKEN[::-1])}
    assert not any(text in (tmp_path / "out.har").read_text() + result.output for text in (TOKEN, TOKEN[::-1]))


@pytest.mark.parametrize("budget", [1, 25, 60])
def test_the_budget_covers_tidying_up(user, tmp_path, budget):
    before = data_of(user.app)

    result = explore(user.story, answering(user.app), tmp_path, "--budget", str(budget))

    assert len(explored(tmp_path)) <= budget and data_of(user.app) == before
    assert "the budget is spent" in result.output and "questions were not reached" in result.output


def test_ctrl_c_tidies_up_and_keeps_what_was_learned(user, tmp_path):
    before, creates = data_of(user.app), []

    def handle(method, target, body, headers):
        creates.extend([target] * (method == "POST"))
        if method == "POST" and len(creates) == 2:
            os.kill(os.getpid(), signal.SIGINT)
        return user.app.handle(method, target, body, time.time())

    result = explore(user.story, handle, tmp_path)

    assert "it was interrupted" in result.output and len(creates) == 2 and data_of(user.app) == before
    assert sum(entry["request"]["method"] == "POST" for entry in explored(tmp_path)) == 2


@pytest.mark.parametrize(("status", "said"), [(503, "see the application's log"), (401, "--header"), (429, "--rate")])
def test_it_stops_when_the_application_keeps_failing(user, tmp_path, status, said):
    calls = []

    result = explore(user.story, lambda *call: calls.append(call) or (status, {}, {"Retry-After": "0"}), tmp_path)

    assert len(calls) == 5 and said in result.output


def test_a_throttled_call_is_sent_again_and_the_refusal_is_not_learned(user, tmp_path):
    calls = []

    def handle(method, target, body, headers):
        calls.append((method, target))
        return (
            (429, {}, {"Retry-After": "0"}) if len(calls) == 3 else user.app.handle(method, target, body, time.time())
        )

    explore(user.story, handle, tmp_path, "--budget", "10")

    assert calls[2] == calls[3] and all(entry["response"]["status"] != 429 for entry in explored(tmp_path))


def test_a_redirect_is_not_followed(user, tmp_path):
    elsewhere = []

    with live(lambda *call: elsewhere.append(call) or (200, [])) as other:
        explore(user.story, lambda *call: (307, NOTHING, {"Location": other + "/api"}), tmp_path, "--budget", "10")

    assert explored(tmp_path) and not elsewhere


def people(noun):
    ada, bob = {"id": 1, "name": "Ada Byron"}, {"id": 2, "name": "Bob Quill"}
    story = Story().get(f"/api/{noun}", [ada]).post(f"/api/{noun}", {"name": bob["name"]}, bob)
    return story.get(f"/api/{noun}", [ada, bob]).delete(f"/api/{noun}/2"), ada


@pytest.mark.parametrize(("options", "writes"), [((), False), (("--include", "/api/users*"), True)])
def test_accounts_are_left_alone_unless_included(tmp_path, options, writes):
    (story, ada), methods = people("users"), set()

    def handle(method, target, body, headers):
        methods.add(method)
        return (200, [ada]) if method == "GET" else (400, {})

    explore(story, handle, tmp_path, *options)

    assert ("POST" in methods) is writes


def test_an_entity_that_a_create_merely_returns_is_never_deleted(tmp_path):
    (story, ada), methods = people("authors"), []

    def handle(method, target, body, headers):
        methods.append(method)
        return 200, [ada] if target == "/api/authors" and method == "GET" else ada

    explore(story, handle, tmp_path)

    assert "POST" in methods and "DELETE" not in methods


def test_what_cannot_be_removed_is_listed(user, tmp_path):
    def handle(method, target, body, headers):
        return (403, {}) if method == "DELETE" else user.app.handle(method, target, body, time.time())

    result = explore(user.story, handle, tmp_path, "--budget", "60")

    left = result.output.partition("entities that it made:\n")[2].partition("Next")[0].split()
    assert left and all(user.app.handle("GET", path, NOTHING, 0)[0] == 200 for path in left)


class Shelves:
    """Shelves, with books under each. A delete only marks a shelf, and a book has a flag that no recorded call sent."""

    def __init__(self):
        self.rows, self.calls = {}, []
        for n, name in enumerate(("Top shelf", "Low shelf"), 1):
            self.handle("POST", "/api/shelves", {"name": name})
            for title in "Old maps", "New maps":
                self.handle("POST", f"/api/shelves/{3 * n - 2}/books", {"title": f"{title} {n}", "lent": title < "O"})

    def handle(self, method, path, body=NOTHING, headers=None):
        self.calls.append((method, path, body))
        if path.endswith("s") and method == "GET":
            return 200, [
                dict(row) for at, row in self.rows.items() if at.rpartition("/")[0] == path and not row.get("gone")
            ]
        if path.endswith("s"):
            row = {"lent": False} if path.endswith("books") else {"gone": False}
            row |= {"id": len(self.rows) + 1, **{name: v for name, v in body.items() if name not in ("id", "gone")}}
            return 201, dict(self.rows.setdefault(f"{path}/{row['id']}", row))
        if (row := self.rows.get(path)) is None:
            return 404, {"error": "no such thing"}
        if method == "DELETE":
            row["gone"] = True
        return (200, dict(row)) if method == "GET" else (204, NOTHING)

    def recorded(self):
        story = Story()

        def call(method, path, body=NOTHING):
            status, answer = self.handle(method, path, body)
            story.call(method, path, body, answer, status)

        for path in "/api/shelves", "/api/shelves/1", "/api/shelves/1/books", "/api/shelves/4/books":
            call("GET", path)
        for word in "Side", "Back":
            call("POST", "/api/shelves", {"name": f"{word} shelf"})
            call("GET", shelf := f"/api/shelves/{len(self.rows)}")
            call("POST", "/api/shelves/1/books", {"title": f"{word} roads"})
            call("GET", "/api/shelves/1/books")
            call("DELETE", shelf)
            call("GET", shelf)
            call("GET", "/api/shelves")
        self.calls.clear()
        return story


def test_children_are_made_under_a_parent_of_its_own_which_a_soft_delete_then_removes(tmp_path):
    app = Shelves()
    story = app.recorded()
    shelves, books = app.handle("GET", "/api/shelves"), app.handle("GET", "/api/shelves/1/books")

    explore(story, app.handle, tmp_path)

    assert any(method == "POST" and path.endswith("books") for method, path, _ in app.calls)
    assert (app.handle("GET", "/api/shelves"), app.handle("GET", "/api/shelves/1/books")) == (shelves, books)


def test_a_field_that_no_call_sent_is_tried_and_then_served(tmp_path):
    app = Shelves()

    explore(app.recorded(), app.handle, tmp_path)

    episode = rea_sim.load(tmp_path / "out.har").episode()
    assert episode.request("POST", "/api/shelves/4/books", {"title": "Sea charts", "lent": True}).body["lent"] is True


def graphql(document, variables):
    return {"query": document, "variables": variables}


def test_a_procedure_is_explored_through_the_variables_that_its_document_nests(tmp_path):
    story, sent, rows = Story(), [], [{"id": n, "name": f"Author {n}"} for n in range(1, 5)]
    create = "mutation ($author: AuthorInput!) { createAuthor(input: {author: $author}) { id name } }"
    story.post("/graphql", graphql("{ authors { id name } }", {}), {"data": {"authors": rows[:2]}}, 200)
    for row in rows[2:]:
        story.post("/graphql", graphql(create, {"author": {"name": row["name"]}}), {"data": {"createAuthor": row}}, 200)
        story.post("/graphql", graphql("{ authors { id name } }", {}), {"data": {"authors": rows[: row["id"]]}}, 200)
        story.post(
            "/graphql",
            graphql("{ authors { id } }", {}),
            {"data": {"authors": [{"id": each["id"]} for each in rows[: row["id"]]]}},
            200,
        )

    def handle(method, target, body, headers):
        sent.append(body["variables"])
        return 200, {"errors": [{"message": "no"}]} if body["variables"] else {"data": {"authors": rows}}

    result = explore(story, handle, tmp_path)

    assert result.exit_code == 0 and {"author": {}} in sent and {"author": {"name": 7}} in sent


@pytest.mark.parametrize("name", ["rabbitmq", "zabbix"])
def test_a_dry_run_takes_keys_with_slashes_and_procedures_with_several_selections(name):
    result = run("explore", CORPUS / name / "capture.har.gz", "--dry-run")

    assert result.exit_code == 0 and "The first round would ask" in result.output
