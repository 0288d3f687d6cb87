"""doccano's REST API on SQLite, holding the text annotation projects of a town library.

    python3.10 -m venv $APPS/doccano/venv
    $APPS/doccano/venv/bin/pip install doccano==1.8.4 'numpy<2' 'setuptools<80' 'marshmallow<4'

No task worker runs. `doccano webserver` listens on every interface, so gunicorn is started directly.
"""

from calls import Api, spawn

NAME, VERSION, PORT = "doccano", "1.8.4", 23030
READY = "/v1/me"
PASSWORD = "made-up-password"
SETUP = f"""\
from django.contrib.auth.models import User
from django.core.management import call_command
call_command("migrate")
call_command("create_roles")
User.objects.create_superuser("admin", password="{PASSWORD}")
for name in "ottilie", "ravi", "senna", "joaquin":
    User.objects.create_user(name)
"""
SCRIPT = f"""\
[ -f db.sqlite3 ] || django-admin shell -c "$SETUP"
exec gunicorn -b 127.0.0.1:{PORT} -t 300 config.wsgi
"""
FEEDBACK, EVENTS, REQUESTS, PILOT = (f"/projects/{number}" for number in (1, 2, 3, 4))
CLASSES, SPANS = "DocumentClassification", "SequenceLabeling"
ANNOTATOR, APPROVER = 2, 3


def start(home, data):
    return spawn(
        SCRIPT,
        home,
        data,
        SETUP=SETUP,
        PYTHONPATH=str(home / "venv/lib/python3.10/site-packages/backend"),
        DJANGO_SETTINGS_MODULE="config.settings.production",
        DATABASE_URL=f"sqlite:///{data}/db.sqlite3",
        MEDIA_ROOT=str(data / "media"),
        STANDALONE="True",
    )


def sign_in(client, context):
    client.headers.update({"Authorization": f"Token {context['token']}", "Accept": "application/json"})


def project(name, description, kind=CLASSES, **members):
    resource = "TextClassificationProject" if kind == CLASSES else "SequenceLabelingProject"
    return {"name": name, "description": description, "project_type": kind, "resourcetype": resource, **members}


def change(kind=CLASSES, **members):
    return {"resourcetype": project("", "", kind)["resourcetype"], **members}


def label(text, key, colour):
    return {"text": text, "suffix_key": key, "background_color": colour, "text_color": "#ffffff"}


def span(kind, begin, end):
    return {"label": kind, "start_offset": begin, "end_offset": end}


def seed(client, home, data):
    api = Api(client, "/v1")
    context = {"token": api.post("/auth/login/", {"username": "admin", "password": PASSWORD})["key"]}
    client.cookies.clear()
    sign_in(client, context)
    api.post("/projects", project("Visitor feedback", "Cards from the front desk", tags=[{"text": "survey"}]))
    api.post("/projects", project("Event notices", "Names and places in notices", SPANS))
    api.post("/projects", project("Purchase requests", "Books that readers ask for", guideline="One genre each."))
    api.post("/projects", project("Pilot", "A first trial"))
    for path, text, key, colour in [
        (f"{FEEDBACK}/category-types", "Praise", "p", "#2e7d32"),
        (f"{FEEDBACK}/category-types", "Complaint", "c", "#c62828"),
        (f"{FEEDBACK}/category-types", "Question", "q", "#1565c0"),
        (f"{REQUESTS}/category-types", "Fiction", "f", "#6a1b9a"),
        (f"{REQUESTS}/category-types", "Science", "s", "#00838f"),
        (f"{EVENTS}/span-types", "Person", "p", "#ef6c00"),
        (f"{EVENTS}/span-types", "Room", "r", "#4e342e"),
    ]:
        api.post(path, label(text, key, colour))
    for path, text, meta in [
        (FEEDBACK, "The reading room is wonderfully quiet.", {"branch": "central"}),
        (FEEDBACK, "The printer ate my coins again.", {"branch": "east"}),
        (FEEDBACK, "Are you open on Sundays?", {}),
        (FEEDBACK, "Story hour was a delight.", {"branch": "central"}),
        (FEEDBACK, "The study room is too cold.", {"branch": "north"}),
        (FEEDBACK, "Can I renew by telephone?", {}),
        (EVENTS, "Imke Valdar reads in the Garden Room.", {}),
        (EVENTS, "Chess with Oren Pike in the Annex.", {}),
        (REQUESTS, "A field guide to mosses, please.", {"format": "print"}),
        (REQUESTS, "More sea stories for the winter.", {"format": "audio"}),
    ]:
        api.post(f"{path}/examples", {"text": text, "meta": meta})
    for path, example, kind in (FEEDBACK, 1, 1), (FEEDBACK, 2, 2), (FEEDBACK, 3, 3), (REQUESTS, 9, 5):
        api.post(f"{path}/examples/{example}/categories", {"label": kind})
    api.post(f"{EVENTS}/examples/7/spans", span(1, 0, 11))
    api.post(f"{EVENTS}/examples/7/spans", span(2, 25, 36))
    for example, text in (2, "Third card about this."), (3, "Answered at the desk."), (2, "Engineer booked."):
        api.post(f"{FEEDBACK}/comments?example={example}", {"text": text})
    for path, user, role in (FEEDBACK, 2, ANNOTATOR), (FEEDBACK, 3, APPROVER), (EVENTS, 4, ANNOTATOR):
        api.post(f"{path}/members", {"user": user, "role": role})
    api.post(f"{EVENTS}/tags", {"text": "programme"})
    api.post(f"{FEEDBACK}/examples/1/states", {})
    return context


def capture(client, context):
    api = Api(client, "/v1")
    api.read("/me", "/users", "/roles", "/projects", FEEDBACK, EVENTS, REQUESTS, PILOT)
    api.read("/projects?q=notices", "/projects?ordering=name", "/projects?limit=2&offset=2")
    for path in FEEDBACK, EVENTS, REQUESTS:
        api.read(f"{path}/examples?limit=10", f"{path}/members", f"{path}/tags")
    api.read(f"{FEEDBACK}/category-types", f"{REQUESTS}/category-types", f"{EVENTS}/span-types")
    api.read(f"{FEEDBACK}/category-types/2", f"{FEEDBACK}/members/5", f"{FEEDBACK}/metrics/progress")
    api.read(f"{FEEDBACK}/examples", f"{FEEDBACK}/examples?limit=5&offset=5", f"{FEEDBACK}/examples?q=room")
    api.read(f"{FEEDBACK}/examples?confirmed=true", f"{FEEDBACK}/comments", f"{FEEDBACK}/comments?example=2")
    for example in 1, 2, 3:
        api.read(f"{FEEDBACK}/examples/{example}", f"{FEEDBACK}/examples/{example}/categories")
    api.read(f"{EVENTS}/examples/7/spans", f"{EVENTS}/examples/8/spans", f"{REQUESTS}/examples/9/categories")
    api.refused.read("/projects/90", f"{FEEDBACK}/examples/900", f"{FEEDBACK}/category-types/90")

    made = []
    for body in project("Overdue letters", "Replies to reminders"), project("Local history", "Old minutes", SPANS):
        made.append(f"/projects/{api.post('/projects', body)['id']}")
        api.read(made[-1], "/projects", f"{made[-1]}/members")
    letters, history = made
    api.refused.post("/projects", change(description="It has no name", project_type=CLASSES))
    for path, body in (REQUESTS, change(name="Stock requests")), (letters, change(guideline="Judge the tone.")):
        api.patch(path, body)
        api.read(path, "/projects")
    for path, text in (letters, "fines"), (FEEDBACK, "monthly"):
        tag = api.post(f"{path}/tags", {"text": text})["id"]
        api.read(f"{path}/tags", path)
    api.delete(f"{FEEDBACK}/tags/{tag}")
    api.get(f"{FEEDBACK}/tags")

    kinds = []
    for path, body in [
        (f"{letters}/category-types", label("Apology", "a", "#558b2f")),
        (f"{FEEDBACK}/category-types", label("Suggestion", "s", "#f9a825")),
        (f"{history}/span-types", label("Street", "t", "#37474f")),
    ]:
        kinds.append(api.post(path, body)["id"])
        api.read(f"{path}/{kinds[-1]}", path)
    api.refused.post(f"{FEEDBACK}/category-types", label("Parking", "p", "#000000"))
    for number, body in (3, {"text": "Enquiry"}), (kinds[1], {"background_color": "#ff8f00"}):
        api.patch(f"{FEEDBACK}/category-types/{number}", body)
        api.get(f"{FEEDBACK}/category-types")
    examples = []
    for path, text, meta in [
        (letters, "Sorry, the dog hid the atlas.", {"branch": "east"}),
        (FEEDBACK, "Please add a bicycle rack.", {"branch": "north"}),
        (history, "Lamps were lit on Tanner Lane.", {}),
    ]:
        examples.append(f"{path}/examples/{api.post(f'{path}/examples', {'text': text, 'meta': meta})['id']}")
        api.read(examples[-1], f"{path}/examples?limit=10")
    for path, body in (f"{FEEDBACK}/examples/6", {"text": "Can I renew online?"}), (examples[0], {"meta": {}}):
        api.patch(path, body)
        api.get(path)
    for path, kind in (examples[0], kinds[0]), (examples[1], kinds[1]), (f"{FEEDBACK}/examples/4", 1):
        api.post(f"{path}/categories", {"label": kind})
        api.get(f"{path}/categories")
    api.refused.post(f"{FEEDBACK}/examples/5/categories", {"label": 900})
    for path, body in (examples[2], span(kinds[2], 18, 29)), (f"{EVENTS}/examples/8", span(1, 11, 20)):
        api.post(f"{path}/spans", body)
        api.get(f"{path}/spans")
    api.patch(f"{EVENTS}/examples/7/spans/2", {"label": 1})
    api.get(f"{EVENTS}/examples/7/spans")
    for example in 2, 4:
        api.post(f"{FEEDBACK}/examples/{example}/states", {})
        api.read(f"{FEEDBACK}/examples/{example}", f"{FEEDBACK}/metrics/progress")
    for example, text in (5, "Heating checked."), (4, "Tell the children's team."):
        comment = api.post(f"{FEEDBACK}/comments?example={example}", {"text": text})["id"]
        api.read(f"{FEEDBACK}/comments?example={example}", f"{FEEDBACK}/examples/{example}")
    api.patch(f"{FEEDBACK}/comments/{comment}", {"text": "Passed on to the team."})
    api.read(f"{FEEDBACK}/comments/{comment}", f"{FEEDBACK}/comments")
    for path, user, role in (letters, 5, ANNOTATOR), (EVENTS, 2, APPROVER):
        api.post(f"{path}/members", {"user": user, "role": role})
        api.get(f"{path}/members")
    api.refused.post(f"{FEEDBACK}/members", {"user": 2, "role": APPROVER})
    api.patch(f"{FEEDBACK}/members/5", {"role": APPROVER})
    api.get(f"{FEEDBACK}/members")

    api.delete(f"{FEEDBACK}/members", {"ids": [6]})
    api.get(f"{FEEDBACK}/members")
    for listing, number in [
        (f"{FEEDBACK}/examples/3/categories", 3),
        (f"{EVENTS}/examples/7/spans", 1),
        (f"{FEEDBACK}/comments", 1),
        (f"{REQUESTS}/category-types", 4),
        (f"{FEEDBACK}/examples", 5),
        (f"{REQUESTS}/examples", 10),
        ("/projects", 4),
    ]:
        api.delete(f"{listing}/{number}")
        api.get(listing)
    api.refused.read(f"{FEEDBACK}/examples/5", PILOT)
    api.delete(history)
    api.read("/projects", f"{FEEDBACK}/comments", f"{FEEDBACK}/examples?limit=10")


def fresh_values(client, context):
    api = Api(client, "/v1")
    api.post(f"{REQUESTS}/members", {"user": 4, "role": APPROVER})
    api.get(f"{REQUESTS}/members")
    kind = api.post(f"{REQUESTS}/category-types", label("Cookery", "k", "#ad1457"))["id"]
    api.get(f"{REQUESTS}/category-types")
    example = api.post(f"{REQUESTS}/examples", {"text": "Anything on sourdough?", "meta": {"format": "ebook"}})["id"]
    api.read(f"{REQUESTS}/examples/{example}", f"{REQUESTS}/examples?limit=10")
    api.post(f"{REQUESTS}/examples/{example}/categories", {"label": kind})
    api.get(f"{REQUESTS}/examples/{example}/categories")
    api.post(f"{FEEDBACK}/comments?example=6", {"text": "Add this to the leaflet."})
    api.read(f"{FEEDBACK}/comments", f"{FEEDBACK}/examples/6")
    api.post(f"{EVENTS}/examples/8/spans", span(2, 28, 33))
    api.get(f"{EVENTS}/examples/8/spans")
    api.patch(f"{FEEDBACK}/category-types/1", {"text": "Thanks"})
    api.get(f"{FEEDBACK}/category-types")
    api.patch(PILOT, change(name="Old pilot"))
    api.get(PILOT)
    made = api.post("/projects", project("Book club notes", "What members thought"))["id"]
    api.read(f"/projects/{made}", "/projects")
    api.post(f"{REQUESTS}/tags", {"text": "budget"})
    api.get(f"{REQUESTS}/tags")
    api.delete(f"{FEEDBACK}/comments/2")
    api.get(f"{FEEDBACK}/comments?example=3")
    api.delete(f"{FEEDBACK}/examples/4")
    api.refused.get(f"{FEEDBACK}/examples/4")
    api.get(f"{FEEDBACK}/examples?limit=10")
    api.delete(REQUESTS)
    api.get("/projects")


def varied_calls(client, context):
    api = Api(client, "/v1")
    api.read("/projects?q=desk", "/projects?ordering=-name", "/projects?limit=3&offset=0", f"{EVENTS}/examples/8")
    api.read(f"{FEEDBACK}/examples?limit=2&offset=2", f"{FEEDBACK}/examples?q=the", f"{FEEDBACK}/comments?example=3")
    api.read(f"{FEEDBACK}/examples?confirmed=false", f"{REQUESTS}/category-types/5", f"{EVENTS}/metrics/progress")
    made = api.post("/projects", project("Shelf labels", "Signs to reword", tags=[{"text": "signs"}]))["id"]
    api.read(f"/projects/{made}", f"/projects/{made}/examples?limit=10", "/projects?ordering=name")
    api.patch(EVENTS, change(SPANS, description="Who speaks where", collaborative_annotation=True))
    api.get(EVENTS)
    api.post(f"{FEEDBACK}/examples", {"text": "The music room needs a piano stool."})
    api.get(f"{FEEDBACK}/examples?q=room")
    api.post(f"{FEEDBACK}/category-types", {"text": "Other"})
    api.get(f"{FEEDBACK}/category-types")
    api.patch(f"{FEEDBACK}/examples/2", {"text": "The printer is jammed.", "meta": {"branch": "west"}})
    api.get(f"{FEEDBACK}/examples/2")
    api.post(f"{FEEDBACK}/examples/2/categories", {"label": 3})
    api.get(f"{FEEDBACK}/examples/2/categories")
    for _ in range(2):
        api.post(f"{FEEDBACK}/examples/3/states", {})
        api.get(f"{FEEDBACK}/examples?confirmed=true")
    api.delete(f"{FEEDBACK}/category-types/1")
    api.get(f"{FEEDBACK}/examples/1/categories")
    api.delete(f"{FEEDBACK}/members", {"ids": [5, 6]})
    api.get(f"{FEEDBACK}/members")


def errors(client, context):
    api = Api(client, "/v1")
    api.refused.read("/projects/77", f"{EVENTS}/examples/770", f"{EVENTS}/span-types/77", f"{FEEDBACK}/comments/77")
    api.refused.patch(f"{FEEDBACK}/examples/770", {"text": "Nothing is here."})
    api.refused.post("/projects", change(description="Still no name", project_type=CLASSES))
    api.get("/projects")
    api.refused.post(f"{REQUESTS}/category-types", label("Folklore", "f", "#5d4037"))
    api.refused.post(f"{REQUESTS}/category-types", {"suffix_key": "z"})
    api.get(f"{REQUESTS}/category-types")
    api.refused.post(f"{FEEDBACK}/examples/6/categories", {"label": 77})
    api.get(f"{FEEDBACK}/examples/6/categories")
    api.refused.post(f"{EVENTS}/examples/7/spans", span(2, 5, 15))
    api.get(f"{EVENTS}/examples/7/spans")
    api.refused.post(f"{EVENTS}/members", {"user": 4, "role": APPROVER})
    api.refused.post(f"{EVENTS}/members", {"user": 77, "role": ANNOTATOR})
    api.get(f"{EVENTS}/members")
    api.delete(f"{FEEDBACK}/examples/2")
    api.refused.delete(f"{FEEDBACK}/examples/2")
    api.refused.patch(f"{FEEDBACK}/examples/2", {"text": "Too late."})
    api.read(f"{FEEDBACK}/comments", f"{FEEDBACK}/examples")
    api.delete(f"{FEEDBACK}/category-types/3")
    api.refused.get(f"{FEEDBACK}/category-types/3")
    api.refused.post(f"{FEEDBACK}/examples/6/categories", {"label": 3})
    api.get(f"{FEEDBACK}/category-types")
    api.delete(EVENTS)
    api.refused.get(EVENTS)
    api.get("/projects")


def workflow(client, context):
    """Sort the answers to a survey with a colleague, then close the project."""
    api = Api(client, "/v1")
    survey = f"/projects/{api.post('/projects', project('Opening hours', 'Answers to the spring survey'))['id']}"
    api.get("/users")
    api.post(f"{survey}/members", {"user": 3, "role": ANNOTATOR})
    api.post(f"{survey}/tags", {"text": "consultation"})
    api.read(survey, f"{survey}/members")
    early = api.post(f"{survey}/category-types", label("Earlier", "e", "#0277bd"))["id"]
    late = api.post(f"{survey}/category-types", label("Later", "l", "#283593"))["id"]
    api.get(f"{survey}/category-types")
    texts = "Open before the school run.", "Evenings would suit me.", "No opinion."
    first, second, third = (api.post(f"{survey}/examples", {"text": text, "meta": {}})["id"] for text in texts)
    api.get(f"{survey}/examples?limit=10")
    for example, kind in (first, early), (second, late):
        api.post(f"{survey}/examples/{example}/categories", {"label": kind})
        api.post(f"{survey}/examples/{example}/states", {})
        api.get(f"{survey}/examples/{example}/categories")
    api.post(f"{survey}/comments?example={third}", {"text": "Leave this one out."})
    api.read(f"{survey}/comments", f"{survey}/metrics/progress")
    api.delete(f"{survey}/examples/{third}")
    api.get(f"{survey}/examples?limit=10")
    api.patch(survey, change(guideline="Finished; do not edit."))
    api.get(survey)
    api.delete(survey)
    api.get("/projects")


PROBES = {"fresh-values": fresh_values, "varied-calls": varied_calls, "errors": errors, "workflow": workflow}
