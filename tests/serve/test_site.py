"""A front end is served beside the mirror."""

import pytest

from rea_sim import ReaSimError
from rea_sim.capture import read_capture
from support.recording import Library, Recording, application
from support.serving import InProcess, run_serve, running
from support.story import ORIGIN, Story

PAGE = {"accept": "text/html,*/*;q=0.8", "sec-fetch-mode": "navigate"}
FETCH = {"sec-fetch-mode": "cors"}


@pytest.fixture
def site(shop, tmp_path):
    root = tmp_path / "dist"
    (root / "admin").mkdir(parents=True)
    for name, text in {
        "index.html": "shop",
        "admin/index.html": "admin",
        "app one.mjs": f'fetch("{ORIGIN}/api/books")',
        ".env": "hidden",
        "../outside.txt": "outside",
    }.items():
        (root / name).write_text(text)
    (root / "link.txt").symlink_to(tmp_path / "outside.txt")
    return InProcess(shop, site=root)


def test_a_script_is_served_with_its_type_and_calls_the_simulator(site):
    script = site.request("GET", "/app%20one.mjs?v=3")
    assert (script.headers["content-type"], script.text) == ("text/javascript", f'fetch("{site.url}/api/books")')
    assert site.create("Kelp").status_code == 201
    assert site.request("GET", "/api/books/3", headers=PAGE).json()["title"] == "Kelp"


@pytest.mark.parametrize("headers", [PAGE, {}], ids=["a browser", "curl"])
def test_a_route_of_the_front_end_gets_the_nearest_index_page(site, headers):
    pages = [site.request("GET", path, headers=headers) for path in ("/", "/books/3", "/admin", "/admin/users/2")]
    assert [page.text for page in pages] == ["shop", "shop", "admin", "admin"]
    assert "content-security-policy" not in pages[0].headers


def test_a_call_or_a_file_that_nothing_answers_is_not_given_the_index_page(site):
    asked = [("/api/films", {}), ("/films", FETCH), ("/films", {"accept": "application/json"}), ("/gone.js", {})]
    assert [site.request("GET", path, headers=sent).status_code for path, sent in asked] == [501, 501, 501, 404]


@pytest.mark.parametrize(
    "path",
    ["/%2e%2e/outside.txt", "/admin/..%2f..%2foutside.txt", "/link.txt", "/.env", "/a%00.txt", f"/{'x' * 300}.js"],
)
def test_nothing_outside_the_folder_is_served_and_no_hidden_file(site, path):
    assert site.request("GET", path).status_code == 404


def test_a_site_that_is_not_there_is_a_clear_error(shop, shop_capture, tmp_path):
    with pytest.raises(ReaSimError, match="is no folder"):
        InProcess(shop, site=tmp_path / "gone")
    done = run_serve(shop_capture, "--site", "--port", 0)
    assert done.returncode == 2 and "the capture kept no page" in done.stderr


SESSION, KEY = "s3ss10n4f9a1b2c3d4e5f", "Zq8vK3mXw7Lp2RtY9bNc4HdF6gJs1Aue"
SCRIPT = 'const form={password:e.password,token:"Your token"},apiKey="%s";fetch("%s/api/books")'


class Shopfront(Library):
    def __call__(self, call):
        if call.path == "/":
            page = f'<meta name="csrf-token" content="{SESSION}"><script src="/app.js"></script>'
            call.reply(page.encode(), headers=[("Set-Cookie", f"csrftoken={SESSION}; Path=/")], media_type="text/html")
        elif call.path == "/app.js":
            call.reply((SCRIPT % (KEY, call.server.url)).encode(), media_type="text/javascript")
        elif call.path == "/logo.png":
            call.reply(bytes(range(256)), media_type="image/png")
        else:
            super().__call__(call)


def test_a_recorded_front_end_is_served_whole_but_for_its_secrets(tmp_path):
    with application(Shopfront()) as app, Recording(app.url, tmp_path / "capture.har", "--site") as recording:
        for path in "/", "/app.js", "/logo.png", "/api/books", "/app.js":
            recording.client.get(path)
        assert "capture.har --site" in recording.stop()
    kept = recording.path.read_text()
    assert (SESSION in kept, KEY in kept, kept.count("const form")) == (False, False, 1)

    with running(recording.path, "--site") as server:
        page, script = (server.request("GET", path, headers=PAGE) for path in ("/books/2", "/app.js"))
        assert f'content="{page.cookies["csrftoken"]}"' in page.text
        assert script.text == SCRIPT % (script.text.split('"')[3], server.url)
        assert server.request("GET", "/logo.png").content == bytes(range(256))


def test_the_pages_of_a_browsers_capture_lose_their_secrets_too(tmp_path):
    story = Story().get("/api/me", {"name": "Ada"}).sending(Authorization=f"Bearer {SESSION}").get("/")
    text = f"<script>start('{SESSION}', {{apiKey: '{KEY}'}})</script>"
    story.entries[-1]["response"]["content"] = {"mimeType": "text/html", "text": text}
    path = story.write(tmp_path / "capture.har")
    capture = read_capture(path, site=True)
    page = capture.site["/"].data.decode()
    assert (len(page), SESSION in page, KEY in page) == (len(text), False, False)
    assert capture.evidence_id == read_capture(path).evidence_id
