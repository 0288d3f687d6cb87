"""Raw HAR entries, for tests about what producers write."""

import json

from support.story import ORIGIN, START, iso


def listed(pairs):
    return [{"name": name, "value": value} for name, value in (pairs or {}).items()]


def entry(target="/api/things", answer=(), *, method="GET", status=200, sent=None, **parts):
    """`answer` and `sent` are JSON values. `content`, `post`, `headers` and `asked` (request headers) are raw.

    `request` and `response` add members to those objects, and any other name is a member of the entry.
    """
    request = {"method": method, "url": ORIGIN + target if target.startswith("/") else target}
    request["headers"] = listed(parts.pop("asked", None))
    post = parts.pop("post", None if sent is None else {"mimeType": "application/json", "text": json.dumps(sent)})
    if post is not None:
        request["postData"] = post
    content = parts.pop("content", {"mimeType": "application/json", "text": json.dumps(answer)})
    response = {"status": status, "headers": listed(parts.pop("headers", None)), "content": content}
    request |= parts.pop("request", {})
    response |= parts.pop("response", {})
    return {"request": request, "response": response, **parts}


def typed(media_type, text, **more):
    return {"mimeType": media_type, "text": text, **more}


def har(*entries):
    """Entries without a time of their own start a second apart."""
    timed = [
        {"startedDateTime": iso(START + index), "time": 50, **each} if isinstance(each, dict) else each
        for index, each in enumerate(entries)
    ]
    return {"log": {"version": "1.2", "entries": timed}}
