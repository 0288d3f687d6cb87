"""Fields that show a field of the entity that another names."""

from support.gate import GONE
from support.story import Story

PEOPLE, JOBS = "/api/people", "/api/jobs"
NAMES = {1: "Ada", 2: "Ben", 3: "Cleo"}


def person(id, name=None):
    return {"id": id, "name": name or NAMES[id]}


def job(id, fitter):
    return {"id": id, "title": f"Job {id}", "fitter": fitter, "fitter_name": NAMES.get(fitter)}


def workshop():
    """No word ties `fitter` to people. No recorded call changes a fitter, or renames one who has a job."""
    story = Story().get(PEOPLE, [person(id) for id in NAMES]).get(JOBS, [job(1, 1), job(2, 2), job(3, None)])
    story.get(f"{JOBS}/1", job(1, 1)).get(f"{PEOPLE}/3", person(3)).get(f"{JOBS}/9", GONE, 404)
    for id, fitter in (4, 1), (5, 2):
        story.post(JOBS, {"title": f"Job {id}", "fitter": fitter}, job(id, fitter)).get(f"{JOBS}/{id}", job(id, fitter))
    for name in "Clea", "Cleo":
        story.patch(f"{PEOPLE}/3", {"name": name}, person(3, name)).get(f"{PEOPLE}/3", person(3, name))
    return story.load().episode()


def test_a_new_entity_shows_the_name_of_one_that_no_recorded_call_referred_to():
    assert workshop().request("POST", JOBS, {"title": "Job 4", "fitter": 3}).body == job(4, 3)


def test_a_joined_name_follows_a_rename():
    episode = workshop()
    episode.request("PATCH", f"{PEOPLE}/1", {"name": "Adah"})
    assert [row["fitter_name"] for row in episode.request("GET", JOBS).body] == ["Adah", "Ben", None]
