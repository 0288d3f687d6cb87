"""Handlers: what each kind supplies, and what the gate makes of a right one, a wrong one and a broken one."""

import pickle
import subprocess
import sys
from textwrap import dedent

import pytest

import rea_sim
from rea_sim.inspect.explanation import explain
from support.apps_scripted import POTS, Pottery, assert_declined, pots
from support.bundles import exported
from support.inspecting import run

KILNS = "/api/kilns"
IMPORTS = "from rea_sim import Refused\nfrom rea_sim.handlers import after, field, guard, tool\n"


def mark(name):
    return sum(map(ord, name)) % 97


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    """A pot's mark follows no rule, and firing a pot loads a kiln by as much."""
    kilns = [{"id": 71, "label": "Old beehive", "load": 3}, {"id": 72, "label": "Gas cabinet", "load": 8}]
    story = Pottery({POTS: pots(mark=lambda pot: mark(pot["name"]), fired=False), KILNS: kilns})
    for id, name in (16, "Oil lamp"), (17, "Egg cup"):
        story.create(f"{POTS}/{id}", {"name": name}, mark=mark(name), fired=False)
    for id in 11, 12:
        story.edit(f"{KILNS}/71", load=story.rows[KILNS][71]["load"] + story.rows[POTS][id]["mark"])
        story.act(f"{POTS}/{id}", "fire", fired=True)
    story.post(POTS, {"name": "Ash"}, {"error": "too short"}, 422)
    story.get("/api/tally", {"marks": sum(pot["mark"] for pot in story.rows[POTS].values())})
    return story.write(tmp_path_factory.mktemp("pottery") / "capture.har")


@pytest.fixture
def written(tmp_path):
    def write(source):
        (path := tmp_path / "mine.py").write_text(IMPORTS + dedent(source), "utf-8")
        return path

    return write


@pytest.fixture
def load(capture, written):
    return lambda source: rea_sim.load(capture, handlers=written(source))


FORMULA = f"""
    @field("POST {POTS}", "mark")
    def mark(call, pot):
        return sum(map(ord, pot["name"])) % 97
"""
LOADING = f"""
    @after("POST {POTS}/{{id}}/fire")
    def load_kiln(call, pot):
        kiln = call.find("{KILNS}/71")
        call.update(kiln, {{"load": kiln["load"] + pot["mark"]}})
"""
CREATE = f"""
    @tool("POST {POTS}")
    def create(call):
        name = call.body["name"]
        if len(name) < 4:
            return 422, {{"error": "too short"}}
        pot = {{"id": call.next_id("{POTS}"), "name": name, "mark": sum(map(ord, name)) % 97, "fired": False}}
        return 201, call.create("{POTS}", pot)
"""


def test_a_formula_gets_a_withheld_write_served(capture, load):
    assert_declined(rea_sim.load(capture).episode(), "POST", POTS, {"name": "Vase"})
    environment = load(FORMULA)
    answer = environment.episode().request("POST", POTS, {"name": "Vase"})
    assert (answer.status, answer.body["mark"], "unchecked_handlers" in answer.state) == (201, mark("Vase"), False)
    assert "confirmed by records" in explain(environment, f"POST {POTS}")


def test_a_contradicted_formula_is_withheld_with_both_values(load):
    environment = load(FORMULA.replace("97", "89"))
    assert_declined(environment.episode(), "POST", POTS, {"name": "Vase"})
    recorded, expected = mark("Oil lamp"), sum(map(ord, "Oil lamp")) % 89
    assert f"/mark  expected {expected}  recorded {recorded}" in explain(environment, f"POST {POTS}")


def test_a_side_effect_is_an_ordinary_event_that_a_later_read_confirms(load):
    episode = (environment := load(FORMULA + LOADING)).episode()
    episode.request("POST", f"{POTS}/13/fire")
    assert episode.request("GET", f"{KILNS}/71").body["load"] == 3 + mark("Tea bowl")
    assert (len(episode.log()), len(episode.log()[0].effects), environment.model.handlers.unchecked) == (1, 2, set())


def test_a_wrong_side_effect_is_withheld_and_the_other_handlers_stay(load):
    environment = load(FORMULA + LOADING.replace('pot["mark"]', "1"))
    assert [handler.name for handler in environment.model.handlers.all] == ["mark"]


def test_a_whole_tool_draws_its_ids_deterministically(load):
    environment = load(CREATE)
    first, second = (environment.episode().request("POST", POTS, {"name": "Vase"}) for _ in range(2))
    assert first.body == second.body == {"id": 16, "name": "Vase", "mark": mark("Vase"), "fired": False}
    assert (first.state, environment.study.verdicts["post_pots"].served) == (
        {"source": "handler", "handler": "create"},
        True,
    )


@pytest.mark.parametrize(
    "fault",
    [(f'call.create("{POTS}", pot)', "pot"), ("< 4", "< 2"), ("201", "200"), ('"name"]', '"title"]')],
    ids=["stores nothing", "accepts a refused call", "another status", "raises"],
)
def test_a_whole_tool_that_a_record_contradicts_is_withheld(load, fault):
    assert load(CREATE.replace(*fault)).model.handlers.all == ()


def test_a_guard_is_checked_where_it_fires(load):
    source = f"""
    @guard("POST {POTS}")
    def length(call):
        return (422, {{"error": "too short"}}) if len(call.body["name"]) < LIMIT else None
    """
    environment = load(FORMULA + source.replace("LIMIT", "4"))
    assert environment.episode().request("POST", POTS, {"name": "Urn"}).status == 422
    assert not environment.model.handlers.unchecked
    assert len(load(FORMULA + source.replace("LIMIT", "8")).model.handlers.all) == 1
    unfired = load(FORMULA + source.replace("LIMIT", "2")).episode().request("POST", POTS, {"name": "U"})
    assert (unfired.status, unfired.state["unchecked_handlers"]) == (422, ["length"])


def test_a_read_follows_the_state(load):
    source = f"""
    @tool("GET /api/tally")
    def tally(call):
        return 200, {{"marks": sum(pot["mark"] for pot in call.all("{POTS}"))}}
    """
    episode = (environment := load(FORMULA + source)).episode()
    before = episode.request("GET", "/api/tally").body["marks"]
    episode.request("POST", POTS, {"name": "Vase"})
    assert episode.request("GET", "/api/tally").body == {"marks": before + mark("Vase")}
    assert not environment.model.handlers.unchecked
    assert len(load(FORMULA + source.replace("sum(pot", "max(pot")).model.handlers.all) == 1


SMASH = f"""
    @tool("POST {POTS}/{{id}}/smash?quietly")
    def smash(call):
        call.delete(call.find("{POTS}/" + call.values[0]))
        return 200, {{"shards": 7 // (call.values[0] != "12"), "ticket": call.token(), "at": call.now()}}
"""


def test_a_route_never_recorded_is_served_and_labelled_unchecked(load):
    episode = (environment := load(SMASH)).episode()
    assert episode.call("smash", id=11, quietly="yes").state["unchecked_handlers"] == ["smash"]
    assert episode.request("GET", f"{POTS}/11").status != 200
    assert "smash" in [tool.name for tool in environment.tools]
    assert "unchecked" in explain(environment, "smash")


def test_an_exception_refuses_the_call_names_the_line_and_changes_nothing(load):
    episode = load(SMASH).episode()
    with pytest.raises(rea_sim.Refused, match=r"mine\.py, line 7: ZeroDivisionError"):
        episode.call("smash", id=12)
    assert episode.steps == 0


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        (f'call.delete(call.all("{POTS}")[0])', "PermissionError"),
        ("return 200, {1, 2}", "a set is not a JSON value"),
        ('return "fine"', "give a status and a body"),
        ('call.all("/api/urns")', "is no collection"),
    ],
)
def test_a_read_that_misbehaves_is_refused(load, body, complaint):
    answer = load(f'@tool("GET /api/peek")\ndef peek(call):\n    {body}').episode().request("GET", "/api/peek")
    assert (answer.status, complaint in answer.body["detail"]) == (501, True)


def test_a_handler_cannot_reach_the_state_through_what_it_reads(load):
    source = f'@tool("GET /api/peek")\ndef peek(call):\n    call.all("{POTS}")[0]["name"] = "Mud"\n    return 204, None'
    episode = load(source).episode()
    before = episode.state()
    assert (episode.request("GET", "/api/peek").status, episode.state()) == (204, before)


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("def broken(:\n    pass", "mine.py, line 3: SyntaxError"),
        ("import nothing_of_the_kind", "mine.py, line 3: ModuleNotFoundError"),
        ("", "holds no handler"),
        ('@guard("POST /api/urns")\ndef g(call): pass', "no tool of this capture"),
        (f'@field("GET {POTS}", "mark")\ndef f(call, pot): pass', "changes nothing"),
        (FORMULA + CREATE, "merge them"),
    ],
)
def test_a_faulty_file_is_named_with_its_fault(load, source, complaint):
    with pytest.raises(rea_sim.ReaSimError, match=complaint):
        load(source)


def test_a_file_saved_on_windows_loads(capture, tmp_path):
    (path := tmp_path / "mine.py").write_text(IMPORTS + dedent(FORMULA), "utf-8-sig", newline="\r\n")
    assert len(rea_sim.load(capture, handlers=path).model.handlers.all) == 1


def test_a_file_beside_the_capture_never_runs(capture):
    (capture.parent / "handlers.py").write_text("raise SystemExit('it ran')")
    assert rea_sim.load(capture).model.handlers.all == ()


def test_handlers_travel_in_a_pickle(load, tmp_path):
    pickled = pickle.dumps(load(FORMULA))
    (tmp_path / "mine.py").unlink()
    script = f"import pickle, sys; print(pickle.load(sys.stdin.buffer).episode().request('POST', '{POTS}', {{'name': 'Vase'}}).body['mark'])"  # noqa: E501
    done = subprocess.run([sys.executable, "-c", script], input=pickled, capture_output=True, check=True)
    assert int(done.stdout) == mark("Vase")


def test_handlers_travel_in_a_bundle_and_run_only_when_named(capture, written, tmp_path):
    exported(capture, bundle := tmp_path / "pottery", "--handlers", file := written(FORMULA))
    assert (bundle / "envs/pottery/handlers.py").read_text() == file.read_text()
    assert "--handlers=handlers.py" in (bundle / "envs/pottery/Dockerfile").read_text()
    (shown := tmp_path / "vase.json").write_text('[{"tool": "post_pots", "arguments": {"body": {"name": "Vase"}}}]')
    assert "read them, then add --handlers" in run("task", bundle, shown, "--prompt", "Add a vase").output
    assert run("task", bundle, shown, "--prompt", "Add a vase", "--handlers", file).exit_code == 0


@pytest.mark.parametrize("tool", ["post_pots", "get_tally"])
def test_a_starting_file_holds_the_recordings_and_loads(capture, tmp_path, tool):
    (path := tmp_path / "start.py").write_text(text := run("explain", capture, tool, "--handler").stdout, "utf-8")
    assert "answered 20" in text
    assert [handler.tool for handler in rea_sim.load(capture, handlers=path).model.handlers.all] == [tool]


def test_every_command_shows_a_capture_with_handlers(capture, written, tmp_path):
    options = capture, "--handlers", written(CREATE + LOADING.replace('pot["mark"]', "1") + SMASH)
    assert "contradicts it" in run("state", *options).stdout
    assert '"contradicted_by"' in run("state", *options, "--json").stdout
    assert run("replay", *options).exit_code == run("report", *options, "-o", tmp_path / "r.html").exit_code == 0
