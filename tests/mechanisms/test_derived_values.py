"""Fields that follow from others, and what a write does beyond its own entity."""

import pytest
from attrs import evolve

from rea_sim.events.effects import StateLoaded
from rea_sim.model.invariants import Embedding
from rea_sim.model.links import Link
from rea_sim.model.state import Entity
from rea_sim.projections.base import Base
from rea_sim.projections.store import Store
from support.apps_scripted import (
    KILNS,
    LONG_AGO,
    POTS,
    Pottery,
    answered,
    assert_declined,
    kilns,
    names,
    pots,
    reloaded,
    two_new_pots,
)

HOMES = (1, 1, 2, 2, 3)
VASE = {"name": "Vase", "kiln_id": 3}


def counting(count):
    def show(story, path, row):
        own = [pot for pot in story.rows[POTS].values() if pot["kiln_id"] == row["id"]]
        return {**row, "load": count(own)} if path == KILNS else row

    return two_new_pots(Pottery({KILNS: kilns(), POTS: pots(kiln_id=HOMES)}, show=show), kiln_id=(1, 2)).episode()


def assert_not_vouched_for(episode, write, target):
    """Either the write is declined, or the read that it may have changed is not answered as if it were current."""
    if episode.request(*write).status != 501:
        answer = episode.request("GET", target)
        assert answer.status == 501 or answer.state.get("stale"), (answer.state, answer.body)


def test_a_count_follows_its_children_also_after_a_reload():
    episode = counting(len)
    answered(episode, "POST", POTS, VASE)
    episode = reloaded(episode)
    answered(episode, "POST", POTS, VASE)
    assert [kiln["load"] for kiln in answered(episode, "GET", KILNS)] == [2, 2, 3]


def test_a_number_that_moves_with_children_and_is_no_count_is_not_guessed():
    episode = counting(lambda own: sum(pot["id"] ** 2 for pot in own) % 97)
    assert_not_vouched_for(episode, ("POST", POTS, VASE), f"{KILNS}/3")


def deriving(derive):
    story = Pottery({POTS: pots()}, show=lambda story, path, row: {**row, "mark": derive(row)})
    return two_new_pots(story).update(f"{POTS}/11", {"name": "Tall Ewer"}).update(f"{POTS}/12", {"name": "Big Crock"})


@pytest.mark.parametrize(
    "derive",
    [
        pytest.param(lambda pot: f"No. {pot['id']}: {pot['name']}", id="template"),
        pytest.param(lambda pot: pot["name"].upper(), id="upper"),
        pytest.param(lambda pot: pot["name"].lower().replace(" ", "-"), id="slug"),
        pytest.param(lambda pot: len(pot["name"]), id="length"),
    ],
)
def test_a_field_made_from_others_follows_creates_and_updates(derive):
    episode = deriving(derive).episode()
    for method, target in ("POST", POTS), ("PATCH", f"{POTS}/15"):
        pot = answered(episode, method, target, {"name": "Wide Dish"})
        assert (pot["name"], pot["mark"]) == ("Wide Dish", derive(pot))


@pytest.mark.parametrize(("method", "target"), [("POST", POTS), ("PATCH", f"{POTS}/15")])
def test_a_field_that_no_expression_gives_is_declined(method, target):
    assert_declined(deriving(lambda pot: pot["name"][::-1]).episode(), method, target, {"name": "Wide Dish"})


def staged():
    shelves = {"wet": "drying rack", "fired": "shop floor"}
    story = Pottery(
        {POTS: pots(stage=("wet", "fired", "wet", "fired", "wet"))},
        show=lambda story, path, row: {**row, "place": shelves[row["stage"]]},
    )
    return story.update(f"{POTS}/11", {"stage": "fired"}).update(f"{POTS}/12", {"stage": "wet"}).episode()


def test_a_field_follows_the_case_of_another():
    assert answered(staged(), "PATCH", f"{POTS}/15", {"stage": "fired"})["place"] == "shop floor"


def test_an_unseen_case_is_declined():
    assert_declined(staged(), "PATCH", f"{POTS}/15", {"stage": "cracked"})


def stamping(stamped):
    story = Pottery({KILNS: kilns(updated_at=LONG_AGO), POTS: pots(kiln_id=HOMES)})
    for id, kiln, name in (16, 1, "Urn"), (17, 2, "Cup"):
        if kiln in stamped:
            story.edit(f"{KILNS}/{kiln}", updated_at=story.clock())
        story.create(f"{POTS}/{id}", {"name": name, "kiln_id": kiln})
    return story.episode()


def test_a_create_stamps_its_parent():
    episode = stamping({1, 2})
    answered(episode, "POST", POTS, VASE)
    assert [kiln["updated_at"] > "2030" for kiln in answered(episode, "GET", KILNS)] == [False, False, True]


def test_a_stamp_that_only_one_of_two_calls_left_is_not_guessed():
    assert_not_vouched_for(stamping({1}), ("POST", POTS, VASE), f"{KILNS}/3")


def cascading(*gone):
    story = Pottery({KILNS: kilns(), POTS: pots(kiln_id=HOMES)})
    for kiln, own in enumerate(gone, 1):
        story.drop(*(f"{POTS}/{id}" for id in own)).remove(f"{KILNS}/{kiln}")
    return story.episode()


def test_a_delete_cascades_also_after_a_reload():
    episode = reloaded(cascading((11, 12), (13, 14)))
    answered(episode, "DELETE", f"{KILNS}/3")
    assert names(episode) == ["Milk jug", "Bread crock", "Tea bowl", "Cider jug"]


def test_a_delete_that_cascaded_only_once_in_two_is_not_guessed():
    assert_not_vouched_for(cascading((11, 12), ()), ("DELETE", f"{KILNS}/3"), POTS)


def test_a_delete_that_the_application_refused_for_its_children_is_refused():
    story = Pottery(
        {KILNS: [*kilns(), {"id": 4, "name": "Pit"}, {"id": 5, "name": "Clamp"}], POTS: pots(kiln_id=HOMES)}
    )
    story.remove(f"{KILNS}/4").remove(f"{KILNS}/5").delete(f"{KILNS}/1", answer={"error": "in use"}, status=409).read()
    assert story.episode().request("DELETE", f"{KILNS}/3").status == 409


def binning(second):
    story = Pottery({POTS: pots(binned=False)}, listed=lambda rows: [row for row in rows if not row["binned"]])
    story.edit(f"{POTS}/11", binned=True).delete(f"{POTS}/11").read(f"{POTS}/11")
    return second(story).delete(f"{POTS}/12").read(f"{POTS}/12").episode()


def test_a_soft_delete_hides_the_entity_and_keeps_it():
    episode = binning(lambda story: story.edit(f"{POTS}/12", binned=True))
    answered(episode, "DELETE", f"{POTS}/15")
    assert answered(episode, "GET", f"{POTS}/15")["binned"] is True
    assert "Salt pig" not in names(episode)


def test_a_delete_that_was_once_soft_and_once_hard_is_declined():
    assert_declined(binning(lambda story: story.drop(f"{POTS}/12")), "DELETE", f"{POTS}/15")


def born_with(*shelves):
    story = Pottery({KILNS: kilns(), **{f"{KILNS}/{k}/shelves": [{"id": 20 + k, "name": "Floor"}] for k in (1, 2, 3)}})
    for id, name, own in zip((4, 5), ("Dragon", "Beehive"), shelves, strict=True):
        story.rows[f"{KILNS}/{id}/shelves"] = {20 + id: {"id": 20 + id, "name": own}} if own else {}
        story.create(f"{KILNS}/{id}", {"name": name})
    return story.episode()


def test_a_create_brings_the_child_that_it_always_brought():
    episode = born_with("Floor", "Floor")
    made = answered(episode, "POST", KILNS, {"name": "Bottle"})
    assert names(reloaded(episode), f"{KILNS}/{made['id']}/shelves") == ["Floor"]


def test_a_child_that_only_one_create_brought_is_not_guessed():
    episode = born_with("Floor", None)
    made = episode.fork().request("POST", KILNS, {"name": "Bottle"}).body
    assert_not_vouched_for(episode, ("POST", KILNS, {"name": "Bottle"}), f"{KILNS}/{made.get('id')}/shelves")


def swept(**gone):
    story = Pottery({POTS: pots(glaze=("ash", "salt", "tin", "ash", "tin"))})
    story.query("glaze=ash", 11, 14).query("glaze=salt", 12)
    for glaze, ids in gone.items():
        story.drop(*(f"{POTS}/{id}" for id in ids)).delete(f"{POTS}?glaze={glaze}").read()
    return story.episode()


def test_a_bulk_write_takes_what_its_query_selects():
    episode = swept(ash=(11, 14), salt=(12,))
    answered(episode, "DELETE", f"{POTS}?glaze=tin")
    assert names(episode) == ["Milk jug", "Bread crock", "Cider jug"]


def test_a_bulk_write_that_took_something_else_is_declined():
    assert_declined(swept(ash=(11, 13), salt=(12,)), "DELETE", f"{POTS}?glaze=tin")


@pytest.mark.parametrize(
    ("change", "visited"), [({"name": "West"}, [{"kiln": {"id": 1, "name": "West"}}]), ({"pots": 2}, [])]
)
def test_holders_are_visited_only_for_a_change_that_their_copies_show(change, visited):
    kiln = Entity((KILNS, KILNS, "1"), {"id": 1, "name": "East", "pots": 1})
    pot = Entity((POTS, POTS, "11"), {"id": 11, "kiln": {"id": 1, "name": "East"}}, 1)
    store = Store(Base(StateLoaded("", [], (kiln, pot), {})))
    embedding = Embedding(Link(POTS, KILNS, ("kiln", "id"), "id"), {"id": None, "name": None}, True)

    followed = embedding.follow(store, kiln, evolve(kiln, fields=kiln.fields | change))

    assert [changes for _, changes in followed] == visited
