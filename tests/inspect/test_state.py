import json
import os
import pty
import subprocess
import sys

import pytest

import rea_sim
from rea_sim.inspect import overview, summary
from support.inspecting import HOSTILE, book, library, run
from support.story import Story


def by_tool(found):
    return {each["tool"]: each for each in found}


def on_a_terminal(*arguments, **variables):
    leader, follower = pty.openpty()
    command = [sys.executable, "-m", "rea_sim", *map(str, arguments)]
    with subprocess.Popen(command, stdout=follower, env={"TERM": "xterm", "COLUMNS": "80", **variables}) as process:
        os.close(follower)
        output = b""
        try:
            while chunk := os.read(leader, 1 << 16):
                output += chunk
        except OSError:
            pass  # Linux reports the end of a terminal's output as an error.
    os.close(leader)
    assert process.returncode == 0
    return output.decode()


def test_the_json_holds_the_state_the_views_and_the_clock(capture):
    found = json.loads(run("state", capture, "--json").stdout)

    assert found == overview(rea_sim.load(capture))
    assert found["types"] == [{"collection_template": "/api/books", "id_field": "id", "volatile_fields": []}]
    assert [entity["fields"] for entity in found["entities"]] == [book(1, "Tides"), book(2, "Reefs")]
    assert found["write_clock"] == "2030-01-01T12:00:51Z"
    listing = by_tool(found["views"])["get_books"]
    assert (listing["shape"], listing["membership"], listing["all_record_ordinals"]) == ("list", "all", [0])


def test_the_json_gives_each_write_its_verdict_and_rules(capture):
    writes = by_tool(json.loads(run("state", capture, "--json").stdout)["writes"])

    made, changed = writes["post_books"], writes["patch_books_by_id"]
    assert (made["served"], made["reason"], made["checked_record_ordinals"]) == (True, None, [4, 5])
    assert {rule["field"]: rule["rule"] for rule in made["rules"]} == {"id": "identity", "title": "echo"}
    assert [member["name"] for member in made["body"]["members"]] == ["title"]
    assert (changed["served"], changed["reason"], changed["contradicted_by"]) == (False, "contradicted", 7)
    assert "PATCH /api/books/{id}" in changed["hint"]


def test_the_overview_is_the_caller_s_own(capture):
    environment = rea_sim.load(capture)
    overview(environment)["entities"][0]["fields"]["title"] = "Altered"

    assert environment.episode().request("GET", "/api/books/1").body["title"] == "Tides"


def test_the_overview_of_a_real_capture_shows_no_internal_name(example):
    found = overview(example)

    assert "\\u0000" not in json.dumps(found)
    assert {write["tool"] for write in found["writes"] if write["served"]} == set(example.model.plans)


def test_the_table_says_what_is_withheld_why_and_what_to_record(capture):
    result = run("state", capture)

    assert result.exit_code == 0
    assert result.stdout.startswith("https://app.example: 1 of 4 writes served\n")
    withheld = result.stdout.partition("patch_books_by_id  PATCH /api/books/{id}  contradicted\n")[2].splitlines()
    assert (
        withheld[0] == '    Why   Record 7 (GET /api/books/1) shows "Tides" at /title, where "Dunes II" was expected.'
    )
    assert withheld[1].startswith("    Next  Record PATCH /api/books/{id}")


def test_a_capture_of_reads_alone_has_a_table(tmp_path):
    result = run("state", Story().get("/api/settings", {"rows": 20}).write(tmp_path / "reads.har"))

    assert (result.exit_code, result.stdout.splitlines()[0]) == (0, "https://app.example: 0 of 0 writes served")


def test_a_pipe_gets_plain_text_without_the_cost_of_rich_or_the_server(capture):
    code = "import sys, rea_sim.cli as c; c.main(standalone_mode=False); print({'rich', 'asyncio'} & set(sys.modules))"
    output = subprocess.check_output([sys.executable, "-c", code, "state", capture], text=True)

    assert output.endswith("set()\n")
    assert "\x1b" not in output


def test_a_terminal_gets_colour_and_wrapped_lines_unless_no_color_is_set(capture):
    assert "\x1b[31mcontradicted" in on_a_terminal("state", capture)

    plain = on_a_terminal("state", capture, NO_COLOR="1")
    assert "\x1b[31m" not in plain
    assert "\r\n          " in plain


@pytest.mark.parametrize("command", ["state", "replay", "replay --json", "explain patch_books_by_id"])
def test_captured_text_cannot_drive_a_terminal(tmp_path, command):
    name, *more = command.split()
    hostile = library(HOSTILE[30:]).write(tmp_path / "hostile.har")
    output = on_a_terminal(name, hostile, *more, COLUMNS="400")

    assert "\x1b[2J" not in output
    assert "\x9b" not in output
    assert "\\u001b[2J" in output
    assert "[bold]" in output


def test_a_summary_is_the_same_for_another_recording_of_the_same_calls():
    again = library("Fjords")
    again.entries.insert(1, again.entries[0])

    assert summary(again.load()) == summary(library().load())
    assert "patch_books_by_id (PATCH /api/books/{id}): update withheld, contradicted\n" in summary(again.load())


def test_a_check_passes_after_an_update(capture, tmp_path):
    file = tmp_path / "verdicts.txt"

    assert run("state", capture, "--check", file, "--update").exit_code == 0
    assert file.read_text() == summary(rea_sim.load(capture))
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert run("state", capture, "--check", file).exit_code == 0


def test_a_check_prints_just_the_verdicts_that_changed_and_exits_1(capture, tmp_path):
    file = tmp_path / "verdicts.txt"
    run("state", capture, "--check", file, "--update")
    before = file.read_text()
    longer = library().get("/api/books/3", {"error": "gone"}, 404).write(tmp_path / "longer.har")

    result = run("state", longer, "--check", file)

    assert result.exit_code == 1
    assert result.stdout.splitlines()[:-1] == [
        "- delete_books_by_id (DELETE /api/books/{id}): delete withheld, unconfirmed",
        "+ delete_books_by_id (DELETE /api/books/{id}): delete served",
    ]
    assert file.read_text() == before


@pytest.mark.parametrize(
    ("content", "said"), [("my notes", "not a verdict summary"), ("# rea-sim verdicts, version 2\n", "upgrade")]
)
def test_an_update_never_overwrites_what_it_cannot_read(capture, tmp_path, content, said):
    (file := tmp_path / "notes.txt").write_text(content)

    result = run("state", capture, "--check", file, "--update")

    assert (result.exit_code, file.read_text()) == (2, content)
    assert said in result.stderr


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("state CAPTURE --check absent.txt", "add --update"),
        ("state CAPTURE --check absent/verdicts.txt --update", "cannot write"),
        ("state CAPTURE --update", "--check FILE"),
        ("state absent.har", "absent.har"),
        ("explain CAPTURE post_bokos", "did you mean post_books"),
        ("replay CAPTURE --tool patch_book", "did you mean patch_books_by_id"),
        ("replay CAPTURE --until 99", "from 0 to 10"),
        ("replay CAPTURE --entity /api/films", "no record concerns"),
        ("replay CAPTURE --step --json", "one of them"),
        ("replay CAPTURE --episode other", "journal"),
        ("report CAPTURE -o CAPTURE", "is not a report"),
        ("report CAPTURE -o absent/report.html", "cannot write"),
    ],
)
def test_bad_input_gets_one_line_and_exits_2(capture, tmp_path, monkeypatch, arguments, said):
    monkeypatch.chdir(tmp_path)

    result = run(*(capture if word == "CAPTURE" else word for word in arguments.split()))

    assert (result.exit_code, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert said in line
    assert not list(tmp_path.iterdir())
