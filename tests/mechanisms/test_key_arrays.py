"""Arrays that hold other entities' keys: on one side of a relation, or on both."""

from support.apps_scripted import KILNS, POTS, Pottery, answered, kilns, pots


def both_sides(story, path, row):
    if path == POTS:
        return row
    return {**row, "pots": [pot["id"] for pot in story.rows[POTS].values() if row["id"] in pot["kilns"]]}


def fired(**options):
    return Pottery({KILNS: kilns(), POTS: pots(kilns=([1], [1, 2], [3], [], [2, 3]))}, **options)


def test_a_write_to_one_side_of_a_relation_shows_on_the_other():
    story = fired(show=both_sides).update(f"{POTS}/11", {"kilns": [2]}).update(f"{POTS}/14", {"kilns": [1, 3]})
    episode = story.episode()
    answered(episode, "PATCH", f"{POTS}/13", {"kilns": [1]})
    assert [kiln["pots"] for kiln in answered(episode, "GET", KILNS)] == [[11, 12, 13], [12, 15], [15]]


def test_a_deleted_entity_leaves_the_arrays_that_named_it():
    story = fired().edit(f"{POTS}/11", kilns=[]).edit(f"{POTS}/12", kilns=[2]).remove(f"{KILNS}/1")
    episode = story.edit(f"{POTS}/13", kilns=[]).edit(f"{POTS}/15", kilns=[2]).remove(f"{KILNS}/3").episode()
    answered(episode, "DELETE", f"{KILNS}/2")
    assert [pot["kilns"] for pot in answered(episode, "GET", POTS)] == [[1], [1], [3], [], [3]]


def test_a_key_stays_where_the_capture_shows_it_staying():
    episode = fired().remove(f"{KILNS}/1").remove(f"{KILNS}/3").episode()
    answered(episode, "DELETE", f"{KILNS}/2")
    assert answered(episode, "GET", f"{POTS}/12")["kilns"] == [1, 2]
