"""Tasks on real captures, where a write reaches embedded copies, counts, URLs and clocks."""

import json

import pytest

import rea_sim
from support.bundles import add_task, answer, call, exported, grader
from support.story import CORPUS


def graded(app, folder, demonstration):
    """`demonstration` is given the environment. The environment and the task's grader come back."""
    capture = CORPUS / app / "capture.har.gz"
    environment, bundle = rea_sim.load(capture), exported(capture, folder / app)
    result = add_task(bundle, "t", demonstration(environment))
    assert result.exit_code == 0, result.output
    return environment, grader(bundle, "t")


def an_issue(environment):
    """The path arguments of an issue that has no labels, in the order of the path."""
    entities = environment.episode().state()["rea_state"]["entities"]
    issue = next(e["fields"] for e in entities if e["type"].endswith("/issues") and e["fields"]["labels"] == [])
    return [*issue["repository"]["full_name"].split("/"), issue["number"]]


def at(environment, tool, values):
    [definition] = [each for each in environment.tools if each.name == tool]
    return dict(zip(definition.input_schema["required"], values, strict=False))


def label(name):
    return {"name": name, "color": "#aa5500", "description": f"About {name}"}


@pytest.fixture(scope="module")
def labelling(tmp_path_factory):
    def demonstration(environment):
        issue = an_issue(environment)
        for name in "wiring", "urgent":
            yield call("post_repos_labels", name, **at(environment, "post_repos_labels", issue[:2]), body=label(name))
            attach = at(environment, "post_repos_issues_labels", issue)
            yield call("post_repos_issues_labels", **attach, body={"labels": [answer(f"{name}/id")]})

    return graded("gitea", tmp_path_factory.mktemp("gitea"), lambda environment: list(demonstration(environment)))


def labelled(environment, made, attached):
    episode, (owner, repository, number) = environment.episode(), an_issue(environment)
    under = f"/api/v1/repos/{owner}/{repository}"
    ids = {name: episode.request("POST", f"{under}/labels", label(name)).body["id"] for name in made}
    assert (
        episode.request("POST", f"{under}/issues/{number}/labels", {"labels": [ids[n] for n in attached]}).status == 200
    )
    return episode


def test_embedded_copies_and_urls_follow_the_ids_that_the_agent_got(labelling):
    environment, failures = labelling

    assert failures(labelled(environment, ["urgent", "wiring"], ["urgent", "wiring"])) == {}


def test_a_missing_embedded_copy_fails(labelling):
    environment, failures = labelling

    found = failures(labelled(environment, ["urgent", "wiring"], ["urgent"]))

    assert [reason for check, reason in found.items() if check.startswith("updated") and "/labels is" in reason]


def test_a_url_that_names_another_id_fails(labelling):
    environment, failures = labelling
    episode = labelled(environment, ["wiring", "urgent"], ["wiring", "urgent"])
    url = next(change.after["url"] for change in episode.diff().created)
    episode.load(json.loads(json.dumps(episode.state()).replace(f'"{url}"', f'"{url}0"')))

    assert list(failures(episode)) == ["references agree"]


def tag(name):
    return {"tags": [{"name": name, "description": "Ours"}]}


def post(tag_id):
    return {"posts": [{"title": "Programme", "html": "<p>At ten.</p>", "status": "draft", "tags": [{"id": tag_id}]}]}


def test_tokens_and_clocks_are_open_also_when_a_demonstration_spells_them_out(tmp_path):
    def demonstration(environment):
        spelled = environment.episode().call("post_tags", body=tag("Fair")).body["tags"][0]["id"]
        return [
            call("post_tags", body=tag("Fair")),
            call("post_tags", body=tag("Barn")),
            call("post_posts", body=post(spelled)),
        ]

    environment, failures = graded("ghost", tmp_path, demonstration)
    right = environment.episode()
    barn, fair = (right.call("post_tags", body=tag(name)).body["tags"][0]["id"] for name in ("Barn", "Fair"))
    wrong = right.fork()
    right.call("post_posts", body=post(fair))
    wrong.call("post_posts", body=post(barn))

    assert failures(right) == {}
    assert any(check.startswith("created /ghost/api/admin/posts/") for check in failures(wrong))


def test_a_clock_that_the_demonstration_moved_must_have_moved(tmp_path):
    def rename(environment):
        held = environment.episode().call("get_tags").body["tags"][0]
        return [call("put_tags_by_id", id=held["id"], body={"tags": [{"name": "Fair", "description": "Ours"}]})]

    environment, failures = graded("ghost", tmp_path, rename)
    episode = environment.episode()
    episode.call("put_tags_by_id", **rename(environment)[0]["arguments"])
    assert failures(episode) == {}

    changed = next(change for change in episode.diff().updated if change.type.endswith("/tags"))
    episode.load(
        json.loads(json.dumps(episode.state()).replace(*(v["updated_at"] for v in (changed.after, changed.before))))
    )

    assert "/updated_at is" in failures(episode)[f"updated {changed.collection}/{changed.id}"]
