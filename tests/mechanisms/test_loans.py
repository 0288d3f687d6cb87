"""Members that a write's own calls never sent, or never left out."""

import pytest

from support.apps_scripted import POTS, Pottery, answered, assert_declined, pots


@pytest.fixture(scope="module")
def environment():
    held = pots(
        glaze=("ash", None, "tin", "ash", "slip"),
        sold=(False, False, True, False, False),
        boxed=False,
        height=(10, 22, 10, 31, 10),
        stage=("wet", "fired", "wet", "fired", "wet"),
    )
    story, defaults = Pottery({POTS: held}), {"boxed": False, "height": 10, "stage": "wet"}
    story.create(f"{POTS}/16", {"name": "Oil lamp", "glaze": "tin", "sold": True}, **defaults)
    story.create(f"{POTS}/17", {"name": "Egg cup", "sold": False}, glaze="clear", **defaults)
    return story.update(f"{POTS}/11", {"name": "Ewer"}).update(f"{POTS}/13", {"glaze": "iron"}).load()


@pytest.mark.parametrize("setting", [{"boxed": True}, {"height": 45}])
def test_a_setting_that_no_call_sent_is_stored(environment, setting):
    episode = environment.episode()
    assert answered(episode, "PATCH", f"{POTS}/12", setting).items() >= setting.items()
    assert answered(episode, "POST", POTS, {"name": "Vase", "sold": True, **setting}).items() >= setting.items()


@pytest.mark.parametrize("members", [{"stage": "fired"}, {"boxed": "yes"}, {"weight": 3}])
def test_a_state_word_another_json_type_and_a_new_name_are_declined(environment, members):
    assert_declined(environment.episode(), "PATCH", f"{POTS}/11", members)


def test_an_update_takes_the_members_of_its_create(environment):
    assert answered(environment.episode(), "PATCH", f"{POTS}/12", {"sold": True})["sold"] is True


def test_a_member_takes_null_where_an_entity_holds_null(environment):
    assert answered(environment.episode(), "PATCH", f"{POTS}/11", {"glaze": None})["glaze"] is None
    assert_declined(environment.episode(), "PATCH", f"{POTS}/11", {"name": None})


def test_a_flag_that_is_left_out_is_off_where_most_entities_have_it_off(environment):
    assert answered(environment.episode(), "POST", POTS, {"name": "Vase"})["sold"] is False
