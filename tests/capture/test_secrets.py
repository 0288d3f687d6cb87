import base64
import gzip
import json
import re
from urllib.parse import quote

import pytest

from rea_sim.capture import read_capture
from rea_sim.capture.secrets import Secrets
from rea_sim.capture.secrets.suspects import suspects
from rea_sim.capture.stored import write_capture
from support.hars import entry, typed

SECRET, ANOTHER = "Zq7xK2mVw9Rt4LpYs8Nh", "Wm3zR8kTy5Xs1QvZp6Jg"
JWT = f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{SECRET}"
FORM = "application/x-www-form-urlencoded"
MULTIPART = f'--b\r\nContent-Disposition: form-data; name="password"\r\n\r\n{SECRET}\r\n--b--\r\n'
ECHO = entry("/api/echo", {"note": f"it is {SECRET}."})


def b64(data):
    return base64.b64encode(data).decode()


def posted(post):
    return entry(method="POST", post=post)


GIVEAWAYS = {
    "bearer": entry(asked={"Authorization": f"Bearer {SECRET}"}),
    "basic": entry(asked={"Authorization": "Basic " + b64(f"ada:{SECRET}".encode())}),
    "key header": entry(asked={"X-Shop-Api-Key": SECRET}),
    "cookie": entry(asked={"Cookie": f"theme=dark; anything={SECRET}"}),
    "cookie list": entry(request={"cookies": [{"name": "sid", "value": SECRET}]}),
    "set-cookie": entry(headers={"Set-Cookie": f"sid={SECRET}; Path=/"}),
    "response header": entry(headers={"X-CSRF-Token": SECRET}),
    "userinfo": entry(f"https://ada:{SECRET}@app.example/api/things"),
    "query": entry(f"/api/things?access_token={SECRET}"),
    "query key": entry(f"/api/things?key={SECRET}"),
    "nested url": entry("/api/things?back=" + quote(f"/home?token={SECRET}", safe="")),
    "location": entry(status=302, headers={"Location": f"/in#access_token={SECRET}"}),
    "link": entry(headers={"Link": f'</api/things?page=2&api_key={SECRET}>; rel="next"'}),
    "member": entry(method="POST", sent={"user": {"newPasswordConfirmation": SECRET}}),
    "carrier": entry(answer={"token": {"value": SECRET}}),
    "pair": entry(answer=[{"key": "mail_password", "value": SECRET}]),
    "tuple": entry(answer=[["Authorization", f"Bearer {SECRET}"]]),
    "embedded json": entry(answer={"config": json.dumps({"apiKey": SECRET})}),
    "connection url": entry(answer={"database": f"postgres://ada:{SECRET}@db/shop"}),
    "graphql": entry(method="POST", sent={"query": f'mutation {{ login(password: "{SECRET}") }}'}),
    "form": posted(typed(FORM, f"user%5Bpassword%5D={SECRET}&a=1")),
    "form params": posted({"mimeType": FORM, "params": [{"name": "pass", "value": SECRET}]}),
    "json as a form": posted(typed(FORM, json.dumps({"password": SECRET}))),
    "multipart": posted(typed("multipart/form-data; boundary=b", MULTIPART)),
    "upload": posted(typed("multipart/form-data; boundary=b", b64(MULTIPART.encode() + b"\xff"), encoding="base64")),
    "xml": posted(typed("text/xml", f"<login><password>{SECRET}</password></login>")),
    "gzip": entry(
        content=typed("application/json", b64(gzip.compress(json.dumps({"token": SECRET}).encode())), encoding="base64")
    ),
    "login answer": entry("/api/auth/login", {"key": SECRET}, method="POST", sent={"user": "ada", "password": "x"}),
    "rpc login": entry(answer={"result": SECRET}, method="POST", sent={"method": "user.login", "params": []}),
    "rpc password": entry(method="POST", sent={"method": "auth.login", "params": ["ada", SECRET]}),
    "plain token": entry("/api/token", method="POST", content=typed("text/plain", SECRET)),
    "own header": entry(asked={"X-Shop-Access": SECRET}),
    "signed cookie": entry(asked={"Cookie": f"sid=s%3A{SECRET}.{ANOTHER}"}),
    "scheme with parameters": entry(asked={"Authorization": f'Token token="{SECRET}", realm="shop"'}),
    "latin-1": entry(
        content=typed("application/json", b64(f'{{"é":1,"pw":"{SECRET}"}}'.encode("latin-1")), encoding="base64")
    ),
    "download": entry(content=typed("application/x-thing", b64(f"\0\1password={SECRET} ".encode()), encoding="base64")),
    "other origin": entry("https://login.example/token", {"access_token": SECRET}, method="POST"),
    "page": entry(f"/reset?token={SECRET}", content=typed("text/html", f"<p>{SECRET}")),
}


def shape(text):
    return re.sub("[0-9]", "0", re.sub("[A-Z]", "A", re.sub("[a-z]", "a", text)))


def everything(capture, folder):
    """All that a capture holds, as text, with binary bodies decoded."""
    write_capture(capture, folder / "stored")
    binary = [base64.b64decode(r.request.text) for r in capture.timeline.records() if r.request.kind == "binary"]
    return gzip.decompress((folder / "stored").read_bytes()).decode() + repr(binary)


@pytest.mark.parametrize("place", GIVEAWAYS)
def test_a_secret_is_replaced_where_it_shows_and_wherever_it_recurs(read, tmp_path, place):
    capture = read(ECHO, GIVEAWAYS[place])

    assert SECRET not in everything(capture, tmp_path)
    assert shape(capture.timeline.records()[0].response.value["note"]) == shape(f"it is {SECRET}.")


@pytest.mark.parametrize("place", GIVEAWAYS)
def test_a_raw_entry_is_scrubbed_and_still_reads(read, tmp_path, place):
    secrets, before = Secrets(), json.dumps(GIVEAWAYS[place])

    scrubbed = [secrets.scrub_entry(each) for each in (GIVEAWAYS[place], ECHO)]

    capture = read(*scrubbed)
    assert SECRET not in json.dumps(scrubbed) + everything(capture, tmp_path)
    assert len(capture.timeline.records()) == len(read(GIVEAWAYS[place], ECHO).timeline.records())
    assert json.dumps(GIVEAWAYS[place]) == before


def pem(key, head=""):
    return f"-----BEGIN RSA PRIVATE {'KEY'}-----\n{head}{key}\n-----END RSA PRIVATE KEY-----\n"


def jwt(claims, algorithm="HS256", signature=SECRET):
    parts = (base64.urlsafe_b64encode(json.dumps(part).encode()) for part in ({"alg": algorithm}, claims))
    return ".".join((*(part.decode().rstrip("=") for part in parts), signature))


def claims_of(token):
    return json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))


@pytest.mark.parametrize(
    "answer",
    [
        *({name: SECRET} for name in ("api_key_prod", "password_smtp", "mail_pass", "acme_key", "token_old_2")),
        {"recovery_codes": [SECRET]},
        {"secrets": {"mail": SECRET}},
        {"kty": "RSA", "n": ANOTHER, "d": SECRET},
        {"link": f"https://app.example/in?token={SECRET}"},
        ["run", "--password", SECRET, "--fast"],
        [pem(SECRET).replace("\n", "\\n")],
        [pem(SECRET, "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n")],
        [pem(SECRET)[:-30]],
        [json.dumps({"file": pem(SECRET)})],
        [json.dumps({"a": json.dumps({"b": json.dumps({"password": SECRET})})})],
        ["https://a.example/go/" + quote(quote(f"https://b.example/?t={JWT}", safe=""), safe="")],
        [f"https://{SECRET}@git.example/a.git"],
        [f"https://maps.example/tiles?z=1&amp;key={SECRET}"],
        [f"https://chat.example/api/webhooks/41/{SECRET}"],
        [f"https://app.example/reset-password/{SECRET}"],
        [f"db:\n  password: {SECRET}\n"],
        [f"env:\n- name: DB_PASSWORD\n  value: {SECRET}\n"],
        [f"password = {SECRET}"],
        [f'curl -H "X-Api-Key: {SECRET}" https://a.example'],
        [f"curl -u ada:{SECRET} https://a.example"],
        [f"sent Authorization: Token {SECRET}, got 401"],
        [f"Cookie: theme=dark; sid={SECRET}"],
        [f"the password is {SECRET}."],
        [f'<add key="ApiKey" value="{SECRET}"/>'],
        *([f"use {prefix}{SECRET} here"] for prefix in ("gh" + "p_", "gl" + "pat-", "xo" + "xb-1-", "sk" + "_live_")),
    ],
)
def test_a_secret_is_found_in_whatever_text_or_under_whatever_name(event, answer):
    value = event(entry(answer=answer)).response.value

    assert SECRET not in json.dumps(value) and shape(json.dumps(value)) == shape(json.dumps(answer))


@pytest.mark.parametrize("text", ["{}", "Basic {}"])
def test_a_secret_is_found_in_base64(event, text):
    packed = b64(json.dumps({"auth": SECRET}).encode() if text == "{}" else f"ada:{SECRET}".encode())

    (value,) = event(entry(answer=[text.format(packed)])).response.value

    assert len(value) == len(text.format(packed)) and packed[-24:] not in value


def test_the_key_in_a_link_to_an_own_entity_is_data_until_a_request_presents_it(read):
    link = f"https://app.example/leave?id=7&key={SECRET}"
    shown, followed = read(entry(answer=[link])), read(entry(answer=[link]), entry(link))

    assert shown.timeline.records()[0].response.value == [link] and suspects(shown)
    assert followed.timeline.records()[0].response.value != [link]


def test_a_login_answers_with_its_user_as_recorded(event):
    user = {"id": ANOTHER, "team_id": "t" + ANOTHER, "plan": "small-team-2030-eu", "avatar_hash": "h" + ANOTHER}

    record = event(entry("/api/login", {"user": user, "key": SECRET}, method="POST", sent={"password": "x"}))

    assert record.response.value["user"] == user and record.response.value["key"] != SECRET


def test_a_jwt_still_decodes_and_has_not_expired_but_is_unsigned_and_holds_no_secret(read):
    token = jwt({"sub": "ada", "exp": 1000, "jti": ANOTHER})

    first, second = read(entry(answer={"token": token}), entry(f"/api/feed?t={token}")).timeline

    made = first.response.value["token"]
    assert (claims_of(made)["sub"], claims_of(made)["exp"] > 4e9, second.query[0][1]) == ("ada", True, made)
    assert SECRET not in made and claims_of(made)["jti"] != ANOTHER


def test_an_unsigned_jwt_does_not_survive(event):
    token = jwt({"sub": "ada"}, "none", "")

    assert event(entry(answer={"token": token})).response.value["token"] != token


def test_cookies_are_kept_with_stand_ins_and_without_their_host(event):
    cookies = f"csrf={SECRET}; Domain=app.example; Secure; Path=/; HttpOnly\nsid=abc\ntheme=dark; Max-Age=60"

    record = event(entry(answer={"csrf_token": SECRET}, headers={"Set-Cookie": cookies, "X-Auth-Token": ANOTHER}))

    csrf, sid, theme, token = (value for _, value in record.issued)
    assert (csrf, theme) == (f"csrf={record.response.value['csrf_token']}; Path=/; HttpOnly", "theme=dark")
    assert sid != "sid=abc" and token != ANOTHER and shape(token) == shape(ANOTHER)


def test_what_still_looks_like_a_secret_is_named_by_its_place_alone(read, tmp_path):
    answer = {"id": "i" + ANOTHER, "note": f"try {ANOTHER}", "commit": "c" + ANOTHER, "token": SECRET, "copy": SECRET}
    write_capture(read(entry(f"/api/things/i{ANOTHER}", answer), entry(answer={ANOTHER: ANOTHER})), tmp_path / "stored")

    assert suspects(read_capture(tmp_path / "stored")) == [
        "response body /note (entry 0)",
        "response body /… (entry 1)",
    ]


def test_one_key_gives_the_same_stand_ins_to_a_recording_that_is_continued():
    first, later = Secrets(key=b"one"), Secrets(key=b"one")
    login = entry(answer={"token": SECRET})
    later.scrub_entry(entry(answer={"token": ANOTHER}))

    assert first.scrub_entry(login) == later.scrub_entry(login) != Secrets(key=b"two").scrub_entry(login)


def test_one_secret_has_one_stand_in_everywhere(read):
    made, used, again = read(
        entry(method="POST", answer={"token": SECRET, "id": SECRET}, headers={"Location": f"/api/things/{SECRET}"}),
        entry(f"/api/things/{SECRET}?t={SECRET}", {SECRET: 1, "token": ANOTHER}),
        entry("/api/things", status=304, content={}),
    ).timeline
    token = made.response.value["token"]

    assert made.response.value["id"] == token != used.response.value["token"]
    assert (made.headers["location"], used.path, used.query) == (f"/api/things/{token}",) * 2 + ((("t", token),),)
    assert (token in used.response.value, again.status) == (True, 200)


def test_a_secret_is_found_in_its_percent_encoded_spelling(read):
    password = "tr0ub4dor&3 é/x"
    write = read(entry(method="POST", sent={"password": password}, answer={"url": "/a/" + quote(password, safe="")}))
    (record,) = write.timeline

    assert record.request.value["password"] != password and len(record.request.value["password"]) == len(password)
    assert record.response.value["url"] == "/a/" + quote(record.request.value["password"], safe="")


def test_many_secrets_are_each_followed(read):
    tokens = [f"{SECRET}{n:03}" for n in range(100)]

    records = read(*(entry(answer={"token": t, "url": f"/use/{t}"}) for t in tokens)).timeline.records()

    assert [r.response.value["url"] for r in records] == ["/use/" + r.response.value["token"] for r in records]
    assert len({*tokens, *(r.response.value["token"] for r in records)}) == 200


def test_the_evidence_id_knows_only_the_shape_and_equality_of_secrets(read):
    def evidence(first, second, password):
        return read(entry(answer={"token": first, "secret": second, "password": password})).evidence_id

    assert evidence(SECRET, ANOTHER, "sun#7ü") == evidence(ANOTHER, SECRET, "owl$2ø")
    assert evidence(SECRET, ANOTHER, "sun#7ü") != evidence(SECRET, SECRET, "sun#7ü")


def test_a_jwt_and_a_private_key_need_no_name(event):
    pem = f"-----BEGIN PRIVATE KEY-----\n{ANOTHER}\n-----END PRIVATE KEY-----"

    value = event(entry(answer={"a": JWT, "b": pem})).response.value

    assert (shape(value["a"]), shape(value["b"])) == (shape(JWT), shape(pem))
    assert SECRET not in value["a"] and ANOTHER not in value["b"]


def test_a_numeric_secret_stays_a_number_of_its_length(event):
    pin = event(entry(method="POST", sent={"pin": 482913})).request.value["pin"]

    assert pin != 482913 and 100_000 <= pin <= 999_999


@pytest.mark.parametrize("password", ["admin", "letmein", "12345678", "admin123", "ada.lovelace"])
def test_a_common_password_is_replaced_only_where_it_is_a_password(event, password):
    answer = {"login": password, "text": f"ask {password}", "password": password}

    record = event(entry(f"/api/{password}", answer, method="POST", sent={"password": password}))

    assert record.response.value == answer | record.request.value != answer
    assert record.path == f"/api/{password}"


@pytest.mark.parametrize(
    "answer",
    [
        {"next_page_token": SECRET, "nextToken": ANOTHER, "cursor": JWT},
        {"paging": {"token": SECRET}, "next": f"/api/things?token={ANOTHER}"},
        {"id": SECRET, "token_id": ANOTHER, "key": "k" + SECRET, "session_id": SECRET},
        {"password": "********", "api_key": "sk_****abcd", "secret": "[REDACTED]", "token": "{{ token }}"},
        {"password": None, "has_password": True, "secret": "false", "token": "", "max_tokens": 4096},
        {"token": "ETH", "token_type": "bearer", "authorization": "pending", "cookie": "chocolate chip"},
        {"password": "Forgot your password?", "required": ["password", "first_name"], "author": SECRET},
        {"max_token": 4096, "pad_token": "[PAD]", "require_password": "always", "show_password": "sometimes"},
        {"license_key": "bsd-3-clause-clear", "license": "bsd-3-clause-clear", "pwd": "/home/ada/site2"},
        {"public_key": SECRET, "cache_key": ANOTHER, "api_key_name": "deploy-2030", "secret_santa": "ada.lovelace"},
        {"text": "Reset your password: click here. The token is required.", "tag": "sk-learn-for-beginners-2030"},
        {"fields": ["token", "address1", "name"], "password_strength": "very-strong", "boarding_pass": "AB1234XY"},
        {"password_changed_at": "2030-01-01T12:00:00Z", "token_url": "https://app.example/token"},
    ],
)
def test_what_only_looks_like_a_secret_is_left_alone(read, answer):
    capture = read(entry(answer=answer, asked={"Cookie": "theme=pending"}))

    assert capture.timeline.records()[0].response.value == answer


def test_a_complaint_about_a_password_is_left_alone(event):
    errors = {"password": ["is too short"], "api_key": "invalid"}

    assert event(entry(answer=errors, status=422)).response.value == errors


def test_a_token_that_the_application_handed_out_for_paging_is_kept(read):
    first, second = read(
        entry(headers={"Next-Page": f"/api/things?_token={SECRET}"}), entry(f"/api/things?_token={SECRET}")
    ).timeline

    assert (first.headers["next-page"][-20:], second.query) == (SECRET, (("_token", SECRET),))


def test_keep_spares_a_named_member_and_no_other(event):
    record = event(entry(f"/api/things?token={SECRET}", {"Token": SECRET, "secret": ANOTHER}), keep=("token",))

    assert (record.query[0][1], record.response.value["Token"]) == (SECRET, SECRET)
    assert record.response.value["secret"] != ANOTHER


def test_places_are_listed_without_values(read):
    listing = entry(f"/api/keys/{SECRET}", [{"token": SECRET}], asked={"Cookie": "a=b"})

    capture = read(listing, listing)

    call = f"(GET {capture.timeline.records()[0].path} and 1 more)"
    assert capture.replaced == (f"request header cookie {call}", f"path {call}", f"response body /*/token {call}")
    assert SECRET not in call


def test_a_download_from_the_api_loses_a_secret_that_it_repeats(read):
    download = entry(
        "/api/export", content=typed("application/x-thing", b64(b"\xff\0" + SECRET.encode()), encoding="base64")
    )

    first, second = read(entry(answer={"token": SECRET}), download).timeline

    assert base64.b64decode(second.response.text) == b"\xff\0" + first.response.value["token"].encode()


@pytest.mark.parametrize(("value", "status"), [("secret", 200), ("my secret password", 200), ("longerthanaword", 401)])
def test_a_password_that_only_an_answer_shows_is_replaced(event, value, status):
    assert event(entry(answer={"password": value}, status=status)).response.value["password"] != value


def test_json_inside_a_string_is_still_json(event):
    inner = json.dumps({"secret": 'two\n"lines"'})

    secret = json.loads(event(entry(answer=[inner])).response.value[0])["secret"]

    assert (len(secret), "lines" in secret) == (11, False)
