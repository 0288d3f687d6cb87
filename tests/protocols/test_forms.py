"""Forms, uploads, method overrides, redirects and lines of JSON."""

import json
from urllib.parse import urlencode

import httpx
import pytest
from click.testing import CliRunner

import rea_sim
from rea_sim.cli import main
from rea_sim.dialects.forms import decoded
from rea_sim.values.json import ABSENT
from support.story import CORPUS, Story

EXAMPLE = CORPUS.parent / "forms"
FORM = "application/x-www-form-urlencoded"


@pytest.fixture(scope="module")
def environment():
    return rea_sim.load(EXAMPLE / "capture.har.gz")


def send(episode, method, path, **body):
    request = httpx.Request(method, "http://app.example" + path, **body)
    return episode.request(method, path, request.read(), dict(request.headers))


def test_the_example_answers_its_probe_as_the_application_did():
    arguments = ["compare", str(EXAMPLE / "capture.har.gz"), "--probe", str(EXAMPLE / "probe.har.gz")]

    assert "15 steps: 100.0% agree" in CliRunner().invoke(main, arguments).output


def test_an_upload_leaves_its_name_and_size_in_the_state(environment):
    episode = environment.episode()

    send(
        episode,
        "POST",
        "/api/charts/",
        data={"voyage": 2, "title": "Skye"},
        files={"file": ("skye.csv", b"\xff" * 300, "text/csv")},
    )

    chart = episode.call("get_charts_by_id", id=4).body
    assert (chart["voyage"], chart["size"], chart["file"].rpartition("/")[2]) == (2, 300, "skye.csv")


def test_a_form_is_a_tool_that_takes_its_fields(environment):
    answer = environment.episode().call("post_voyages", body={"name": "Kelp", "port": "Uig", "crew": "3"})

    assert (answer.status, answer.body["crew"]) == (201, 3)


def test_a_write_redirects_to_what_it_made_and_a_form_shown_again_made_nothing(environment):
    episode = environment.episode()

    made = send(episode, "POST", "/remarks/add/", data={"voyage": 1, "text": "Calm."})
    send(episode, "POST", "/remarks/add/", data={"voyage": 1})

    assert (made.status, dict(made.headers)["location"]) == (302, "/api/remarks/4/")
    assert episode.steps == 1


def test_a_form_is_not_taken_by_a_tool_that_was_sent_json():
    episode = rea_sim.load(CORPUS / "json-server" / "capture.har.gz").episode()

    assert send(episode, "PATCH", "/products/3", data={"name": "Kelp"}).status == 501
    assert send(episode, "PATCH", "/products/3", files={"name": (None, "Kelp")}).status == 501


TREES = {
    "a=1&b=x+y%26z": {"a": "1", "b": "x y&z"},
    "a=1&a=2": {"a": ["1", "2"]},
    "a[]=1&b[c][d]=2": {"a": ["1"], "b": {"c": {"d": "2"}}},
    "a[0][n]=1&a[1][n]=2": {"a": [{"n": "1"}, {"n": "2"}]},
    "a=1&a[b]=2": ABSENT,
    "just words": ABSENT,
}


@pytest.mark.parametrize("text", TREES)
def test_the_names_of_a_form_spell_a_tree(text):
    assert decoded(text.encode(), FORM) == TREES[text]


def notes(delete):
    """Three notes, listed as lines of JSON, of which two are deleted."""
    story, held = Story(), {id: {"id": id, "title": f"Note {id}"} for id in (1, 2, 3)}
    for gone in None, 1, 2:
        if gone:
            delete(story, f"/notes/{held.pop(gone)['id']}")
        text = "".join(json.dumps(note) + "\n" for note in held.values())
        story.get("/notes/3", held[3]).get("/notes").entries[-1]["response"]["content"] = {
            "mimeType": "application/x-ndjson",
            "text": text,
        }
    return story.load().episode()


def by_field(story, path):
    story.post(path, status=204).entries[-1]["request"]["postData"] = {"mimeType": FORM, "text": "_method=delete"}


def test_a_post_may_name_its_method_and_lines_of_json_follow_it():
    episode = notes(by_field)

    assert episode.request("POST", "/notes/2", urlencode({"_method": "DELETE"}), {"Content-Type": FORM}).status == 204
    assert episode.request("POST", "/notes/1", None, {"X-HTTP-Method-Override": "DELETE"}).status == 204
    assert episode.request("GET", "/notes").body == '{"id":3,"title":"Note 3"}\n'


def test_the_name_that_such_a_post_had_as_a_tool_still_answers():
    episode = notes(lambda story, path: story.post(path + "?_method=DELETE", status=204))

    assert episode.call("post_notes_by_id", id=2, method="DELETE").status == 204
    with pytest.raises(rea_sim.Refused, match="no tool"):
        episode.call("post_letters_by_id", id=2)


def test_a_post_names_no_method_where_the_capture_shows_none_that_did():
    episode = notes(Story.delete)

    assert episode.request("POST", "/notes/1", None, {"X-HTTP-Method-Override": "DELETE"}).status == 501
