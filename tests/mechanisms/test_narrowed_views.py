"""A list that shows less of a nested object than the entity's own read does."""

from support.apps_scripted import POTS, Pottery, answered, pots


def test_a_map_within_it_keeps_names_that_no_recording_had():
    def listed(rows):
        return [{**row, "firing": {"steps": row["firing"]["steps"]}} for row in rows]

    story = Pottery({POTS: pots(firing=lambda pot: {"notes": "slow", "steps": {pot["name"]: 900}})}, listed=listed)
    for id, step in (11, "soak"), (12, "ramp"):
        story.update(f"{POTS}/{id}", {"firing": {"notes": f"{step} it", "steps": {step: id}}})
    episode = story.episode()
    answered(episode, "PATCH", f"{POTS}/11", {"firing": {"notes": "fast", "steps": {"cool": 20}}})
    assert answered(episode, "GET", POTS)[0]["firing"] == {"steps": {"cool": 20}}
