"""The HTML report, in Chromium."""

import pytest

from rea_sim.inspect import report
from support.inspecting import HOSTILE, library, long_story
from support.interop import on_path

pytestmark = pytest.mark.interop

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=on_path("chromium"), args=QUIET)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a story's report. The page must log no error, raise no dialog and ask for nothing but itself."""
    page, faults, file = browser.new_page(offline=True), [], tmp_path / "report.html"
    for event in "pageerror", "console", "dialog":
        page.on(event, faults.append)
    page.on("request", lambda request: request.url.startswith(file.as_uri()) or faults.append(request))

    def open_report(story, fragment=""):
        file.write_text(report(story.load()), "utf-8")
        page.goto(file.as_uri() + fragment)
        return page

    yield open_report
    page.close()
    assert not faults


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
    assert '"Dunes II"' in page.inner_text("#state")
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
    for summary in page.locator("#verdicts summary").all():
        summary.click()

    assert "</script><img src=x onerror=alert(1)>\\u001b[2J" in page.inner_text("#state")
    assert "</script><img src=x" in page.inner_text("#verdicts")
    assert page.locator("img").count() == 0


def test_five_thousand_records_are_all_reachable_in_a_small_page(opened):
    page = opened(long_story(5000), "#0")
    page.fill("#ordinal", "2504")

    assert after(page, "Enter") == 2504
    assert '"Volume 2601"' in page.inner_text("#state")
    page.focus("#timeline")
    assert after(page, *"------", "f") == 4999
    assert page.locator("*").count() < 500
