"""Handlers for Mailpit: sending, searching, and the writes that act on many messages."""

import base64
import hashlib
import re
import shlex
import textwrap

from rea_sim import Refused
from rea_sim.handlers import Call, Entity, Reply, guard, tool

MESSAGES, ID = "/api/v1/message", "3aNxpsuRc8ms5tqVdipg1v"
TYPES = {"IDs": list, "Tags": list, "To": list, "Cc": list, "Bcc": list, "ReplyTo": list, "Attachments": list}
TYPES |= {"Read": bool, "From": dict, "Headers": dict, "Search": str, "Subject": str, "Text": str, "HTML": str}


@guard("POST /api/v1/send")
@guard("PUT /api/v1/messages")
@guard("DELETE /api/v1/messages")
@guard("PUT /api/v1/tags")
def typed(call: Call) -> Reply | None:
    wrong = [
        n
        for n, value in (call.body or {}).items()
        if value is not None and type(value) is not TYPES.get(n, type(value))
    ]
    return (400, f"json: cannot unmarshal the field {wrong[0]}") if wrong else None


def mime(headers: dict, body: str = "", *parts: str) -> str:
    lines = [
        "\r\n ".join(textwrap.wrap(f"{n}: {v}", 76, break_long_words=False, break_on_hyphens=False))
        for n, v in headers.items()
    ]
    head = "".join(line + ("\r\n" if not line.endswith(":") else " \r\n") for line in lines)
    marker = "\r\n--enmime-" + "0" * 36
    return head + (
        "".join(f"{marker}\r\n{part}" for part in parts) + f"{marker}--\r\n" if parts else body and "\r\n" + body
    )


def size(sent: dict, message: dict, files: list[bytes]) -> int:
    """The length of the message as Mailpit writes it out."""

    def named(people: list) -> str:
        return ", ".join(f'"{p["Name"]}" <{p["Address"]}>' if p["Name"] else f"<{p['Address']}>" for p in people)

    headers = {"Return-Path": f"<{message['ReturnPath']}>", "Message-Id": f"<{message['MessageID']}>", "Date": "." * 31}
    headers |= {"From": named([message["From"]]), "Mime-Version": "1.0", "Subject": message["Subject"]}
    headers |= {n.replace("yT", "y-T"): named(message[n]) for n in ("To", "Cc", "Bcc", "ReplyTo") if message[n]}
    headers |= ({"X-Tags": ", ".join(sent["Tags"])} if sent.get("Tags") else {}) | sent.get("Headers", {})
    root = ({"Content-Type": "text/plain; charset=utf-8"}, message["Text"])
    html = [mime({"Content-Type": "text/html; charset=utf-8"}, message["HTML"])] if message["HTML"] else []
    attached = [
        mime(
            {
                "Content-Disposition": f"attachment; filename={a['FileName']}",
                "Content-Type": f"{a['ContentType']}; charset=utf-8; name={a['FileName']}",
            },
            data.decode("latin-1"),
        )
        for a, data in zip(message["Attachments"], files, strict=True)
    ]
    for kind, others in ("alternative", html), ("mixed", attached):
        root = (
            ({"Content-Type": f"multipart/{kind}; boundary=enmime-{'0' * 36}"}, "", mime(*root), *others)
            if others
            else root
        )
    if not (raw := mime(headers | root[0], *root[1:])).isascii():
        raise Refused("these handlers do not work out the size of a message that is not ASCII")
    return len(raw)


@tool("POST /api/v1/send")
def send(call: Call) -> Reply:
    sent = {name: value for name, value in call.body.items() if value is not None}
    sent |= {"From": [sent["From"]] if "From" in sent else [], "Bcc": [{"Email": each} for each in sent.get("Bcc", [])]}
    m = {
        n: [{"Name": p.get("Name", ""), "Address": p.get("Email", "")} for p in sent.get(n, [])]
        for n in ("From", "To", "Cc", "Bcc", "ReplyTo")
    }
    if not (m["From"] and (m["To"] or m["Cc"] or m["Bcc"])) or any("@" not in p["Address"] for n in m for p in m[n]):
        return 400, {"Error": "error building message: a sender and a recipient with valid addresses are needed"}
    files = [base64.b64decode(each["Content"]) for each in sent.get("Attachments", [])]
    words = " ".join(re.sub(r"<[^>]*>", "", re.sub(r"</(p|h\d|div|li)>|<br", r" \g<0>", sent.get("HTML", ""))).split())
    m |= {
        "ID": call.token(ID),
        "MessageID": call.token(ID) + "@mailpit",
        "From": m["From"][0],
        "Read": False,
        "Inline": [],
    }
    m |= {name: sent.get(name, "") for name in ("Subject", "Text", "HTML", "Username")}
    m |= {"Tags": sorted({*sent.get("Tags", [])}, key=str.lower), "ReturnPath": m["From"]["Address"]}
    m |= {
        "Created": call.now(),
        "Date": call.now("2000-01-01T00:00:00Z"),
        "Snippet": words or " ".join(m["Text"].split()),
    }
    m["ListUnsubscribe"] = {"Header": "", "Links": [], "Errors": "", "HeaderPost": ""}
    m["Attachments"] = [
        {
            "PartID": str(n),
            "FileName": a["Filename"],
            "ContentType": a.get("ContentType", "text/plain"),
            "ContentID": "",
            "Size": len(data),
        }
        | {"Checksums": {name: hashlib.new(name, data).hexdigest() for name in ("MD5", "SHA1", "SHA256")}}
        for n, (a, data) in enumerate(zip(sent.get("Attachments", []), files, strict=True), 2)
    ]
    call.create(MESSAGES, m | {"Size": size(sent, m, files), "Text": m["Text"] or words})
    return 200, {"ID": m["ID"]}


def matches(m: Entity, query: str) -> bool:
    def holds(term: str) -> bool:
        name, colon, value = term.partition(":")
        people = {n.lower().replace("yt", "y-t"): m.get(n) or [] for n in ("To", "Cc", "Bcc", "ReplyTo")} | {
            "from": [m["From"]]
        }
        texts = {n: " ".join(f"{p['Name']} {p['Address']}" for p in each) for n, each in people.items()} | {
            "subject": m["Subject"]
        }
        if colon and name in ("is", "has"):
            attached = m.aside.get("Attachments@get_messages", m.get("Attachments"))
            return {
                "read": m["Read"],
                "unread": not m["Read"],
                "tagged": bool(m["Tags"]),
                "attachment": bool(attached),
            }[value]
        if colon and name == "tag":
            return value in map(str.lower, m["Tags"])
        return (
            value in texts[name].lower()
            if colon
            else term in " ".join([*texts.values(), m.get("Text", m["Snippet"])]).lower()
        )

    return all(holds(term.lstrip("-!")) != (term[0] in "-!") for term in shlex.split(query.lower()))


def chosen(call: Call, query: str = "") -> list[Entity]:
    """Unknown ids are passed over, and no ids at all mean every message."""
    ids = (call.body or {}).get("IDs")
    return [m for m in call.all(MESSAGES) if (m["ID"] in ids if ids else matches(m, query))]


@tool("GET /api/v1/search")
def search(call: Call) -> Reply:
    if not call.query.get("query", "").strip():
        return 400, "Error: no search query"
    found, start = {m["ID"]: m for m in chosen(call, call.query["query"])}, int(call.query.get("start", 0))
    listed = call.read("/api/v1/messages", limit=1000)
    rows = [m | {"ReplyTo": m["ReplyTo"] or None} for m in listed["messages"] if m["ID"] in found]
    page = rows[start : start + int(call.query.get("limit", 50))]
    counts = {"count": len(page), "messages_count": len(rows), "messages_unread": sum(not m["Read"] for m in rows)}
    return 200, listed | counts | {"start": start, "messages": page}


@tool("PUT /api/v1/messages")
def mark(call: Call) -> Reply:
    for message in chosen(call, call.body.get("Search", "")):
        call.update(message, {"Read": call.body.get("Read", False)})
    return 200, "ok"


@tool("DELETE /api/v1/messages")
@tool("DELETE /api/v1/search")
def delete(call: Call) -> Reply:
    for message in chosen(call, call.query.get("query", "")):
        call.delete(message)
    return 200, "ok"


@guard("PUT /api/v1/tags/{name}")
@guard("DELETE /api/v1/tags/{name}")
def tag_names(call: Call) -> Reply | None:
    tags, new = call.read("/api/v1/tags"), None if call.body is None else call.body.get("Name", "")
    if call.values[0] not in tags:
        return 400, f"tag not found: {call.values[0]}"
    return (400, f"invalid tag name: {new}") if new == "" or (new in tags and new != call.values[0]) else None


@guard("PUT /api/v1/chaos")
def chaos_in_range(call: Call) -> Reply | None:
    def is_valid(t: object) -> bool:
        return type(t) is dict and 400 <= t.get("ErrorCode", 451) < 600 and 0 <= t.get("Probability", 0) <= 100

    return None if all(map(is_valid, call.body.values())) else (400, "a trigger is out of range")
