"""An application on several origins is one environment."""

import pytest

import rea_sim
from rea_sim.capture import read_capture
from support.story import ORIGIN, Story


def elsewhere(story, origin):
    request = story.entries[-1]["request"]
    request["url"] = request["url"].replace(ORIGIN, origin)
    return story


def two_services(origin, path, **sent):
    story = Story().get("/api/config", {"rates": origin + path}).sending(**sent).get("/api/health", {"of": "main"})
    return elsewhere(story.get(path, {"of": "rates"}).sending(**sent), origin)


@pytest.mark.parametrize(
    ("origin", "path", "sent", "moved"),
    [
        ("https://rates.app.example", "/v1/rates", {}, "/v1/rates"),
        ("https://app.example:8443", "/api/health", {}, "/app-example-8443/api/health"),
        ("https://hosted.test", "/v1/rates", {"authorization": "Bearer k3Jd92hsLq01Zp7x"}, "/v1/rates"),
    ],
    ids=["of one site", "with a path in common", "under one credential"],
)
def test_a_link_to_another_service_leads_to_its_answer(origin, path, sent, moved):
    episode = two_services(origin, path, **sent).load().episode()

    assert episode.request("GET", "/api/config").body == {"rates": ORIGIN + moved}
    assert episode.request("GET", moved).body == {"of": "rates"}
    assert episode.request("GET", "/api/health").body == {"of": "main"}


def test_a_stranger_stays_out_and_so_does_any_origin_once_one_is_named(tmp_path):
    sibling = two_services("https://rates.app.example", "/v1/rates").write(tmp_path / "capture.har")

    for environment in (
        two_services("https://tracker.example", "/v1/rates").load(),
        rea_sim.load(sibling, origin=ORIGIN),
    ):
        assert environment.episode().request("GET", "/v1/rates").status == 501


def test_the_front_end_may_come_from_another_origin_of_the_site(tmp_path):
    story = elsewhere(Story().get("/api/config", {}).get("/"), "https://www.app.example")
    page = {"mimeType": "text/html", "text": '<script src="https://www.app.example/main.js"></script>'}
    story.entries[-1]["response"]["content"] = page

    site = read_capture(story.write(tmp_path / "capture.har"), site=True).site

    assert site["/"].data == f'<script src="{ORIGIN}/main.js"></script>'.encode()
