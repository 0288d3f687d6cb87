"""Where a created entity is listed."""

import pytest

from support.plans import NOTES, Shelf, notes, send, serving, token, uuid

DAYS = ["2029-01-01T00:00:00Z", "2029-02-01T00:00:00Z", "2029-03-01T00:00:00Z"]
RANDOM = sorted(uuid(n) for n in range(4))


def creating(held, id=14, position=None, clocks=()):
    """With no position, only an item read follows the create."""
    story = Shelf(held)
    new = {"id": id, "title": "Plums", **dict.fromkeys(clocks, story.clock())}
    story.create({"title": "Plums"}, new, read=False).get(f"{NOTES}/{id}", new)
    if position is not None:
        story.get(NOTES, [*held[:position], new, *held[position:]])
    return serving(story, "POST", NOTES)


def listed(episode, count=2):
    for n in range(count):
        send(episode, "POST", NOTES, {"title": f"New {n}"})
    return send(episode, "GET", NOTES)


def positions(episode, count=2):
    titles = [note["title"] for note in listed(episode, count)]
    return [titles.index(f"New {n}") for n in range(count)]


def shuffled(**fields):
    return notes(id=lambda n: (12, 11, 13)[n], **fields)


@pytest.mark.parametrize("position", [None, 0])
def test_a_list_in_descending_ids_puts_it_first(position):
    assert positions(creating(notes()[::-1], position=position)) == [1, 0]


@pytest.mark.parametrize("position", [None, 0])
def test_a_list_in_descending_clocks_puts_it_first(position):
    assert positions(creating(shuffled(made=lambda n: DAYS[2 - n]), position=position, clocks=["made"])) == [1, 0]


def test_a_list_in_ascending_ids_places_a_sent_id_among_the_others():
    story = Shelf(notes(id=lambda n: 10 * n + 10)).create({"id": 40, "title": "Plums"}, {"id": 40, "title": "Plums"})
    episode = serving(story, "POST", NOTES)
    send(episode, "POST", NOTES, {"id": 15, "title": "Figs"})
    assert [note["id"] for note in send(episode, "GET", NOTES)] == [10, 15, 20, 30]


@pytest.mark.parametrize(("position", "expected"), [(0, [1, 0]), (3, [3, 4]), (None, [3, 4])])
def test_an_unsorted_list_puts_it_where_a_later_list_did_or_else_last(position, expected):
    assert positions(creating(shuffled(), position=position)) == expected


def test_a_later_list_overrules_the_initial_sort():
    assert positions(creating(notes(), position=0)) == [1, 0]


@pytest.mark.parametrize("position", [None, 3])
def test_an_order_by_random_ids_is_a_coincidence(position):
    assert positions(creating(notes(id=lambda n: RANDOM[n]), RANDOM[3], position), 6) == [3, 4, 5, 6, 7, 8]


def test_an_order_by_random_ids_holds_once_a_list_shows_a_create_placed_by_it():
    found = [note["id"] for note in listed(creating(notes(id=lambda n: RANDOM[n + (n > 0)]), RANDOM[1], 1), 6)]
    assert found == sorted(found)


def test_ids_that_the_creation_clock_lists_in_another_order_are_random():
    tokens = sorted(token(n) for n in range(4))
    held = notes(id=lambda n: tokens[n], created=lambda n: DAYS[(1, 0, 2)[n]])
    assert positions(creating(held, tokens[3], clocks=["created"]), 6) == [3, 4, 5, 6, 7, 8]


@pytest.mark.parametrize(
    "id",
    [
        lambda n: f"70dbd{n}80a1b2c3d4e5f60718",
        lambda n: f"01Q3DCBD0{n}X8ZK4M7T2VWHJ5RS",
        lambda n: f"01b8dac5-b{n}00-7abc-8def-0123456789ab",
    ],
    ids=["ObjectId", "ULID", "version 7"],
)
def test_time_ordered_ids_keep_their_sort(id):
    found = [note["id"] for note in listed(creating(notes(id=lambda n: id(2 - n)), id(3)), 6)]
    assert found == sorted(found, reverse=True)


@pytest.mark.parametrize(("position", "expected"), [(None, [3, 4]), (0, [1, 0])])
def test_sorts_that_disagree_are_not_claimed_until_a_list_settles_it(position, expected):
    held = notes(id=lambda n: 13 - n, made=lambda n: DAYS[n])
    assert positions(creating(held, position=position, clocks=["made"])) == expected
