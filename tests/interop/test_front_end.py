"""Mailpit's own interface, first in front of Mailpit and then in front of nothing but its simulator.

Set REA_SIM_PICTURE to a file's name to keep a picture of the last page.
"""

import os
import re

import httpx
import pytest

from support.interop import ROOT, chromium, free_port, listening
from support.recording import Recording
from support.serving import running

pytestmark = pytest.mark.interop

MAILPIT = ROOT / "interop" / ".mailpit" / "bin" / "mailpit"
TAGS = "#message-view input[type=text]"
MAIL = {
    "Welcome to Pebblewick": ["onboarding"],
    "Order 1041 received": ["orders"],
    "Invoice 2207": ["billing", "orders"],
    "Disk is nearly full": ["alerts"],
    "Spring glazes are here": ["newsletter"],
    "Payment reminder": ["billing"],
    "Are the bowls oven safe?": [],
    "Cracked lid": ["support"],
    "Nightly backup finished": ["alerts"],
}


def mailpit(folder):
    """It has no relay, and asks nobody for its latest version."""
    assert MAILPIT.exists(), "Mailpit is not installed; run interop/run"
    port, quiet = free_port(), ["--disable-version-check", "--smtp-disable-rdns", "--block-remote-css-and-fonts"]
    addresses = ["--listen", f"127.0.0.1:{port}", "--smtp", f"127.0.0.1:{free_port()}"]
    return listening([MAILPIT, "--database", folder / "mailpit.db", *addresses, *quiet], port, env={"TZ": "UTC"})


def deliver(url):
    for number, (subject, tags) in enumerate(MAIL.items()):
        people = {"From": {"Email": f"sender{number}@example.com"}, "To": [{"Email": "shop@example.com"}]}
        message = {**people, "Subject": subject, "Text": f"About this: {subject}", "Tags": tags}
        httpx.post(f"{url}/api/v1/send", json=message, trust_env=False).raise_for_status()


class Inbox:
    def __init__(self, page, url):
        self.page, self.url = page, url
        self.reload()

    def reload(self):
        self.page.goto(self.url)
        self.page.wait_for_selector("a.message")

    def row(self, subject):
        return self.page.locator("a.message", has_text=subject)

    def writing(self, method):
        return self.page.expect_response(lambda response: response.request.method == method and response.ok)

    def open(self, subject):
        self.row(subject).click()
        self.page.wait_for_selector(TAGS)

    def back(self):
        self.page.go_back()
        self.page.wait_for_selector("#message-page a.message")

    def tag(self, subject, tag):
        self.open(subject)
        self.page.wait_for_timeout(500)  # The interface drops a tag that is typed in a message's first moments.
        with self.writing("PUT"):
            self.page.locator(TAGS).press_sequentially(tag + ",")
        self.page.reload()
        self.page.wait_for_selector(f"#message-view .badge:has-text('{tag}')")
        self.reload()

    def press(self, subject, button, method):
        self.row(subject).click(modifiers=["Control"])
        with self.writing(method):
            self.page.get_by_role("button", name=re.compile(button)).locator("visible=true").click()
        self.reload()


def test_a_real_front_end_writes_to_the_simulator_and_sees_its_writes_after_a_reload(tmp_path):
    capture = tmp_path / "capture.har"
    with chromium() as page:
        with mailpit(tmp_path) as url, Recording(url, capture, "--site") as recording:
            deliver(url)
            inbox = Inbox(page, recording.url)
            for subject in MAIL:
                inbox.open(subject)
                inbox.back()
            for subject, tag in ("Invoice 2207", "paid"), ("Cracked lid", "urgent"):
                inbox.tag(subject, tag)
            for subject in "Disk is nearly full", "Order 1041":
                inbox.press(subject, "Mark unread", "PUT")
            for subject in "Spring glazes", "Nightly backup":
                inbox.press(subject, "Delete selected", "DELETE")
            page.goto("about:blank")
            recording.stop()

        with running(capture, "--site") as server:
            asked = []
            page.on("request", lambda request: asked.append(request.url))
            inbox = Inbox(page, server.url)
            assert page.locator("a.message").count() == len(MAIL)
            inbox.tag("Are the bowls oven safe?", "simulated")
            inbox.press("Payment reminder", "Delete selected", "DELETE")

            assert "simulated" in inbox.row("Are the bowls").inner_text()
            assert (inbox.row("Payment reminder").count(), page.locator("a.message").count()) == (0, len(MAIL) - 1)
            assert [url for url in asked if not url.startswith((server.url, "data:"))] == []
            if picture := os.environ.get("REA_SIM_PICTURE"):
                page.screenshot(path=picture)
