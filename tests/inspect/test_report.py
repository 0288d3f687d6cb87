"""The file itself. tests/interop/test_report_page.py opens it in a browser."""

import json
from html.parser import HTMLParser

import pytest

import rea_sim
from rea_sim.inspect import explain, report
from rea_sim.inspect.page import values
from rea_sim.inspect.page.labels import label_field
from support.inspecting import HOSTILE, library, run, shelves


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


def exchange(data, position):
    return {label: data["values"][index] for label, index in data["steps"][position]["exchange"]}


def said(data, position):
    return [text for _, text, _ in data["steps"][position]["lines"]]


def test_the_command_writes_the_report_and_may_replace_it(capture, tmp_path):
    file = tmp_path / "out.html"

    assert [run("report", capture, "-o", file).exit_code for _ in range(2)] == [0, 0]
    assert file.read_text("utf-8") == report(rea_sim.load(capture)) == run("report", capture, "-o", "-").stdout
    assert list(tmp_path.iterdir()) == [file]


def test_captured_text_adds_no_markup_and_the_page_names_no_other_file():
    hostile, plain = Page(report(library(HOSTILE).load())), Page(report(library().load()))

    assert hostile.tags == plain.tags
    assert "</script><img" in exchange(hostile.data, 3)["sent"]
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
    assert {type["template"] for type in data["types"]} == set(example.model.types)


def test_a_write_says_how_its_tool_stands_then_and_in_the_end_and_what_became_of_the_call():
    data = Page(report(library().load())).data

    assert said(data, 3)[:3] == [
        "post_books: withheld, unconfirmed as of this record",
        "served by the end of the capture",
        "is confirmed by record 4 (GET /api/books/3) and record 5 (GET /api/books)",
    ]
    assert "is contradicted by record 7 (GET /api/books/1)" in said(data, 6)
    assert "is confirmed by no later read" in said(data, 10)


def test_values_are_whole_until_they_would_swamp_the_page(monkeypatch):
    environment = library("Dunes " * 1000).load()
    assert json.loads(exchange(Page(report(environment)).data, 3)["sent"]) == {"title": "Dunes " * 1000}

    monkeypatch.setattr(values, "_BUDGET", 10_000)
    data = Page(report(environment)).data
    assert exchange(data, 3)["sent"].endswith("more characters do not fit in the report)")
    assert json.loads(exchange(data, 1)["answered"]) == {"id": 1, "title": "Tides"}


@pytest.mark.parametrize(
    ("columns", "label"),
    [
        ({"note": ["A long one", "A short one"], "title": ["Tides", "Reefs"]}, "title"),
        ({"colour": ["red", "blue"], "topic": ["On tides", "On reefs"]}, "topic"),
        ({"name": ["Same", "Same"], "colour": ["red", "blue"]}, "colour"),
        ({"name": ["a", "b"], "href": ["/books/a", "/books/b"], "ownerId": ["ann", "bob"]}, ""),
        ({"at": ["2024-01-01T00:00:00Z", "2024-01-02T00:00:00Z"], "hash": ["ab" * 20, "cd" * 20]}, ""),
    ],
)
def test_entities_are_labelled_by_words_that_tell_them_apart(columns, label):
    entities = [{"id": id, **{name: column[n] for name, column in columns.items()}} for n, id in enumerate("ab")]

    assert label_field(entities, "id") == label


@pytest.mark.parametrize(
    ("assume", "word", "fate"), [(False, "Unknown", "is declined"), (True, "Assumed", "plausible")]
)
def test_the_report_and_explain_name_the_values_that_no_rule_gives(assume, word, fate):
    environment = shelves().load(assume=assume)
    tab = Page(report(environment)).data["tabs"]["assumed"]

    assert (tab["title"], tab["count"]) == (word, 1)
    assert fate in tab["blocks"][0]["text"][0]
    assert [(group["name"], group["blocks"][0]["rows"][0][0][0]) for group in tab["groups"]] == [
        ("post_books", "weight")
    ]
    assert f"{word} values\n  weight  no rule explains" in explain(environment, "post_books")


def test_the_question_that_withholds_a_write_comes_first():
    groups = Page(report(library().load())).data["tabs"]["questions"]["groups"]

    assert [group["withheld"] for group in groups] == [True, True, True, False]
    assert ["Whether DELETE /api/books/{id} does what it seems to.", "bad"] in [g["blocks"][0]["text"] for g in groups]
