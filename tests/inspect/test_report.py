"""The file itself. tests/interop/test_report_page.py opens it in a browser."""

import json
from html.parser import HTMLParser

import rea_sim
from rea_sim.inspect import report
from support.inspecting import HOSTILE, library, run


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.data = [], None
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        if self.data is None and self.tags and self.tags[-1][1].get("id") == "data":
            self.data = json.loads(text)


def test_the_command_writes_the_report_and_may_replace_it(capture, tmp_path):
    file = tmp_path / "out.html"

    assert [run("report", capture, "-o", file).exit_code for _ in range(2)] == [0, 0]
    assert file.read_text("utf-8") == report(rea_sim.load(capture)) == run("report", capture, "-o", "-").stdout
    assert list(tmp_path.iterdir()) == [file]


def test_captured_text_adds_no_markup_and_the_page_names_no_other_file():
    hostile, plain = Page(report(library(HOSTILE).load())), Page(report(library().load()))

    assert hostile.tags == plain.tags
    assert "</script><img" in hostile.data["steps"][3]["bodies"][0]
    assert not [tag for tag, attributes in plain.tags if attributes.keys() & {"src", "href", "action"}]


def test_the_timeline_marks_writes_checks_and_tainted_spans():
    data = Page(report(library().load())).data

    assert data["lanes"] == ["/api/books"]
    kinds = "read read read write passed passed write failed unmodelled passed write"
    assert [step["marks"][0][1] for step in data["steps"]] == kinds.split()
    assert data["spans"] == [[0, 8, 9]]


def test_a_real_capture_s_report_has_every_record_and_tool(example):
    data = Page(report(example)).data

    assert [step["ordinal"] for step in data["steps"]] == [record.ordinal for record in example.capture.timeline]
    assert {tool["name"] for tool in data["tools"] if tool["group"] == "withheld"} == set(example.withheld)
