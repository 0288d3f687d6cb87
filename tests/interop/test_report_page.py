"""The HTML report, in Chromium."""

import json
from functools import cache

import pytest

import rea_sim
from rea_sim.inspect import report
from support.inspecting import HOSTILE, library, long_story, shelves
from support.interop import on_path
from support.story import CORPUS

pytestmark = pytest.mark.interop

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
EXAMPLES = {
    "gitea": {},
    "vendure": {"assume": True},
    "mailpit": {"handlers": CORPUS.parent / "handlers" / "mailpit.py"},
}
OPEN_ALL = "() => document.querySelectorAll('details').forEach((fold) => fold.unfold())"
SQUEEZED = """() => [...document.querySelectorAll("td")]
    .filter((cell) => cell.offsetParent && cell.offsetWidth < 6.5 * Math.min(cell.textContent.length, 12))
    .map((cell) => cell.textContent)"""
STICKING_OUT = """() => [...document.querySelectorAll("section :is(td, p, svg, button, select)")]
    .filter((node) => node.getBoundingClientRect().right > node.closest("section").getBoundingClientRect().right)
    .map((node) => node.textContent)"""


@cache
def example(name):
    return rea_sim.load(CORPUS / name / "capture.har.gz", **EXAMPLES[name])


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=on_path("chromium"), args=QUIET)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens the report of a story or an example. The page must log no error, raise no dialog and load nothing."""
    page, faults, file = browser.new_page(offline=True), [], tmp_path / "report.html"
    for event in "pageerror", "console", "dialog":
        page.on(event, faults.append)
    page.on("request", lambda request: request.url.startswith(file.as_uri()) or faults.append(request))

    def open_report(source, fragment="", width=1280):
        file.write_text(report(example(source) if source in EXAMPLES else source.load()), "utf-8")
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(file.as_uri() + fragment)
        return page

    yield open_report
    page.close()
    assert not faults


def expect(locator):
    from playwright.sync_api import expect

    return expect(locator)


def after(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    return int(page.input_value("#ordinal"))


def test_it_opens_at_the_first_failed_check_with_its_differences(opened):
    page = opened(library())

    assert page.inner_text("h1") == "https://app.example: 1 of 4 writes served"
    assert "it contradicts patch_books_by_id" in page.inner_text("#events")
    assert page.locator("#differences td").all_inner_texts() == ["/title", '"Dunes II"', '"Tides"']
    assert all(page.get_attribute(f"#lanes .{kind}", "d") for kind in ("write", "passed", "failed", "taint"))


def test_the_keyboard_reaches_the_timeline_and_the_state_follows_it_both_ways(opened):
    page = opened(library())
    for _ in range(12):
        if not page.locator("#timeline:focus").count():
            page.keyboard.press("Tab")

    assert after(page, "ArrowLeft") == 6
    assert "Dunes II" in page.inner_text("#state")
    assert after(page, "Home") == 0
    assert page.locator("#state summary code").all_inner_texts() == ["1", "2"]
    assert after(page, "w") == 3
    assert page.locator("#state summary code").all_inner_texts() == ["3", "1", "2"]
    assert [after(page, key) for key in ("f", "ArrowRight")] == [7, 8]
    assert "Tainted (1)" in page.inner_text("#standing")
    assert [after(page, key) for key in ("End", "W")] == [10, 8]
    assert page.get_by_role("slider").get_attribute("aria-valuetext").startswith("Record 8: POST /api/books/2/imports")


def test_a_verdict_opens_to_its_explanation_whose_records_are_links(opened):
    page = opened(library(), "#2")
    assert after(page) == 2

    page.locator("#verdicts summary", has_text="patch_books_by_id").press("Enter")
    page.locator("#verdicts details[open]").get_by_role("link", name="7").first.press("Enter")

    assert after(page) == 7
    assert "Record next" in page.inner_text("#verdicts details[open]")


def test_a_click_selects_the_record_under_it(opened):
    page = opened(library(), "#0")
    box = page.locator("#lanes .failed").bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    assert after(page) == 7


def test_captured_text_stays_text(opened):
    page = opened(library(HOSTILE), "#3")
    page.locator("#changes .follow").click()
    page.evaluate(OPEN_ALL)

    assert "</script><img src=x onerror=alert(1)>\\u001b[2J" in page.inner_text("#state")
    assert "</script><img src=x" in page.inner_text("#verdicts")
    assert "</script><img src=x" in page.inner_text("#following h3")
    assert page.locator("img").count() == 0


def test_five_thousand_records_are_all_reachable_in_a_small_page(opened):
    page = opened(long_story(5000), "#0")
    page.fill("#ordinal", "2504")

    assert after(page, "Enter") == 2504
    assert "Volume 2601" in page.inner_text("#state")
    assert after(page, *"------", "f") == 4999
    assert page.locator("*").count() < 500


@pytest.mark.parametrize("width", [390, 900, 1300])
@pytest.mark.parametrize("name", EXAMPLES)
def test_with_everything_open_no_column_is_squeezed_and_nothing_sticks_out(opened, name, width):
    page = opened(name, width=width)
    page.evaluate(OPEN_ALL)

    assert page.locator("#verdicts summary").first.bounding_box()["y"] < 700
    assert page.locator("#verdicts td").count() > 100
    for tab in page.locator("#tabs a:visible").all():
        tab.click()
        assert page.evaluate(SQUEEZED) == page.evaluate(STICKING_OUT) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("width", [390, 900])
def test_a_link_far_down_the_verdicts_shows_its_record_and_back_returns_there(opened, width):
    page = opened("gitea", width=width)
    page.evaluate(OPEN_ALL)
    link = page.locator("#verdicts td a").nth(150)
    link.scroll_into_view_if_needed()
    ordinal, top = link.inner_text(), page.evaluate("scrollY")
    link.click()

    assert page.inner_text("#title").startswith(f"Record {ordinal}:")
    assert 0 <= page.locator("#title").bounding_box()["y"] < 700
    page.go_back()
    expect(link).to_be_in_viewport()
    assert page.evaluate("scrollY") == top > 800


def test_a_write_leads_to_the_read_that_confirms_it_and_to_its_verdict(opened):
    page = opened(library(), "#3")
    assert "withheld, unconfirmed as of this record" in page.inner_text("#events")

    page.locator("#events tr", has_text="is confirmed by").get_by_role("link").first.click()
    assert after(page) == 4
    page.locator("#events").get_by_role("link", name="post_books").click()
    assert "Served: create" in page.inner_text("#verdicts details[open]")


def test_an_entity_is_followed_from_record_to_record_with_before_and_after(opened):
    page = opened(library(), "#0")
    page.get_by_role("link", name="Follow /api/books/1").click()

    assert page.locator("#trail a").all_inner_texts() == ["1", "6", "7"]
    assert after(page, "e", "e") == 6
    assert page.locator("#following .compared td").all_inner_texts() == ["title", '"Tides"', '"Dunes II"']
    page.reload()
    page.get_by_role("button", name="Previous", exact=True).click()
    assert (after(page), after(page, "Enter")) == (1, 7)
    assert after(page, "Escape", "e") == 7
    assert page.inner_text("#following") == ""


def test_a_followed_entity_is_absent_before_its_create_and_shown_at_its_delete(opened):
    page = opened(library(), "#0&entity=/api/books/3")

    assert "It is not in the state" in page.inner_text("#following")
    assert after(page, "E") == 10
    assert "This record deletes it" in page.inner_text("#following")
    assert '"Dunes"' in page.inner_text("#following")


def test_a_change_within_a_long_value_shows_the_member_that_differs(opened):
    page = opened("gitea", "#70&entity=/api/v1/repos/lanternworks/harbor-api/issues/1")

    assert page.locator("#following .compared .value > span").all_inner_texts() == [
        '… "description": "Something is not working" …',
        '… "description": "Confirmed defect" …',
    ]


def test_keys_work_wherever_the_focus_is_but_in_a_text_box(opened):
    page = opened(library(), "#0")
    assert after(page, "ArrowRight") == 1

    page.locator("#verdicts summary").first.click()
    assert [after(page, key) for key in ("w", "f", "[", "]")] == [3, 7, 4, 7]
    page.focus("#search")
    assert after(page, "w", "ArrowLeft") == 7
    assert page.input_value("#search") == "w"


def test_back_and_forward_retrace_the_moves_and_a_run_of_steps_is_one(opened):
    page = opened(library())
    assert after(page, "ArrowLeft", "ArrowLeft", "ArrowLeft") == 4
    assert after(page, "w") == 6
    page.click("[data-tab=types]")

    page.go_back()
    expect(page.locator("#verdicts")).to_be_visible()
    for move, ordinal in (page.go_back, "4"), (page.go_back, "7"), (page.go_forward, "4"):
        move()
        expect(page.locator("#ordinal")).to_have_value(ordinal)


def test_an_entity_is_labelled_by_its_name_and_its_id_is_not_repeated(opened):
    page = opened(shelves(), "#0")

    assert page.locator("#state .name").all_inner_texts() == ["Atlases", "Novels"]
    assert page.locator("#state summary").first.inner_text().count("0b9f6c1e") == 1


@pytest.mark.parametrize("place", ["#exchange", "#differences", "#changes"])
def test_a_cut_value_opens_whole(opened, place):
    title = 'Dunes, {"a":[1]} ' * 60 + "the end"
    page = opened(library(title), "#6" if place == "#exchange" else "#7")
    value = page.locator(f"{place} .value").first
    assert "the end" not in value.inner_text()

    value.get_by_role("button", name="show all").click()
    assert json.dumps(title + " II") in value.inner_text()


def test_the_diagram_joins_a_type_to_the_one_that_it_refers_to(opened):
    page = opened(shelves(), "#0&tab=types")
    page.locator("#diagram a", has_text="books").click()

    assert (page.locator("#diagram rect").count(), page.locator("#diagram path.lit").count()) == (2, 1)
    assert "shelves, through shelfId" in page.inner_text("#types details[open]")


def test_handlers_are_listed_with_the_records_that_confirm_them(opened):
    page = opened("mailpit")
    assert page.locator("#verdicts summary", has_text="get_search").locator(".label").inner_text() == "handler"

    page.click("[data-tab=handlers]")
    page.locator("#handlers tr", has_text="chaos_in_range").get_by_role("link").click()
    assert "confirms the handler chaos_in_range" in page.inner_text("#events")
