"""What a generated verifier accepts, and what it does not."""

import shutil
import subprocess
import sys

import pytest

from support.bundles import add_task, answer, call, grader

SHELF = {"name": "Matcha", "description": "Powders", "position": 7}
TEA = {"name": "Sencha", "sku": "A-1", "price": 7, "stock": 7, "tags": ["b", "a"], "active": True}


def shelf(episode, **changes):
    return episode.call("post_categories", body=SHELF | changes).body["id"]


def tea(episode, category, **changes):
    return episode.call("post_products", body=TEA | {"categoryId": category} | changes).body["id"]


@pytest.fixture(scope="module")
def stocking(pristine, tmp_path_factory):
    """Two shelves with a tea on each, a note that names one, a new setting, and a delete that cascades."""
    bundle = shutil.copytree(pristine, tmp_path_factory.mktemp("stocking") / "shop")
    calls = [
        call("post_categories", "first", body=SHELF),
        call("post_categories", "second", body=SHELF | {"name": "Oolong"}),
        call("post_products", body=TEA | {"categoryId": answer("first/id")}),
        call("post_products", body=TEA | {"categoryId": answer("second/id"), "name": "Iron Goddess"}),
        call("patch_orders_by_id", id=3, body={"note": {"$join": ["Shelf ", answer("first/id"), ", row 7"]}}),
        call("patch_settings", body={"freeShippingOver": 40}),
        call("delete_orders_by_id", id=5),
    ]
    result = add_task(bundle, "stocking", calls)
    assert result.exit_code == 0, result.output
    return grader(bundle, "stocking")


def stock_backwards(episode, swapped=False, noted=None, **changes):
    episode.call("delete_orders_by_id", id=5)
    episode.call("patch_settings", body={"freeShippingOver": 40.0})
    second, first = shelf(episode, name="Oolong"), shelf(episode)
    tea(episode, first if swapped else second, name="Iron Goddess")
    tea(episode, second if swapped else first, **changes)
    episode.call("patch_orders_by_id", id=3, body={"note": f"Shelf {noted or first}, row 7"})
    return episode


def test_the_same_changes_pass_in_another_order_with_other_ids(stocking, shop):
    assert stocking(stock_backwards(shop.episode())) == {}


def test_a_detour_that_leaves_no_trace_passes(stocking, shop):
    episode = shop.episode()
    episode.call("delete_categories_by_id", id=shelf(episode, name="Mistake"))
    for price in 1, 9.5:
        episode.call("patch_products_by_id", id=1, body={"price": price})

    assert stocking(stock_backwards(episode)) == {}


def test_an_idle_agent_fails_every_change(stocking, shop):
    assert len(stocking(shop.episode())) == 7


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"price": 8}, "/products/14/price is 8, not 7"),
        ({"tags": ["a", "b"]}, "/products/14/tags/0 is 'a', not 'b'"),
    ],
)
def test_a_wrong_value_is_named(stocking, shop, changes, reason):
    assert reason in stocking(stock_backwards(shop.episode(), **changes))["created /products/<product 1>"]


@pytest.mark.parametrize("mistake", [{"swapped": True}, {"noted": 7}, {"categoryId": 1}])
def test_a_reference_to_the_wrong_entity_fails(stocking, shop, mistake):
    assert list(stocking(stock_backwards(shop.episode(), **mistake))) == ["references agree"]


@pytest.mark.parametrize(
    ("extra", "reason"),
    [
        (call("delete_orders_by_id", id=6), "/orders/6 was deleted"),
        (call("post_categories", body=SHELF), "/categories/9 was created"),
        (call("patch_products_by_id", id=2, body={"stock": 1}), "/products/2 was changed"),
    ],
)
def test_any_other_change_fails(stocking, shop, extra, reason):
    episode = stock_backwards(shop.episode())
    episode.call(extra["tool"], **extra["arguments"])

    assert stocking(episode) == {"nothing else changed": reason}


def test_another_change_to_a_demonstrated_entity_fails(stocking, shop):
    episode = stock_backwards(shop.episode())
    episode.call("patch_settings", body={"maintenance": True})

    assert stocking(episode)["updated /settings"] == "/settings/maintenance is True, not False"


def test_an_ignored_field_is_free_everywhere(bundle, shop):
    result = add_task(bundle, "t", [call("post_categories", body=SHELF)], "--ignore", "position", "--ignore", "rank")
    episode = shop.episode()
    shelf(episode, position=99)
    green = {"name": "Green tea", "description": "Steamed and pan-fired leaves", "position": 0}
    episode.call("put_categories_by_id", id=1, body=green)

    assert grader(bundle, "t")(episode) == {}
    assert result.stderr.endswith('--ignore "rank" names no field of the state\n')


def test_many_look_alike_entities_are_graded_either_way(bundle, shop):
    calls = [call("post_categories", f"s{n}", body=SHELF) for n in range(30)]
    add_task(
        bundle, "t", calls + [call("post_products", body=TEA | {"categoryId": answer(f"s{n}/id")}) for n in range(30)]
    )
    right, wrong = shop.episode(), shop.episode()
    for episode in right, wrong:
        shelves = [shelf(episode) for _ in range(30)]
        for category in shelves[::-1] if episode is right else [*shelves[:-1], shelves[0]]:
            tea(episode, category)

    assert grader(bundle, "t")(right) == {}
    assert list(grader(bundle, "t")(wrong)) == ["references agree"]


def test_the_one_look_alike_with_children_may_be_any_of_them(bundle, shop):
    calls = [call("post_categories", f"s{n}", body=SHELF) for n in range(12)]
    add_task(bundle, "t", calls + [call("post_products", body=TEA | {"categoryId": answer("s0/id")})] * 12)
    episode = shop.episode()
    for category in [[shelf(episode) for _ in range(12)][-1]] * 12:
        tea(episode, category)

    assert grader(bundle, "t")(episode) == {}


def test_a_verifier_stands_alone_and_keeps_text_as_text(bundle, shop):
    name = "\"\"\"'''\n\\ {0} )]; raise SystemExit(3) # é"
    add_task(bundle, "t", [call("post_categories", body=SHELF | {"name": name})])
    path, episode = bundle / "artifacts/t-verifier/verify.py", shop.episode()
    shelf(episode, name=name)

    assert subprocess.run([sys.executable, "-I", "-S", path]).returncode == 0
    assert grader(bundle, "t")(episode) == {}
