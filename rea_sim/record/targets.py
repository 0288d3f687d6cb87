"""Which paths show the effect of a write, judged by the shape of its path and of the bodies around it."""

from typing import Final
from urllib.parse import quote

from rea_sim.record.messages import Request
from rea_sim.values import paths, pointers, tokens, words
from rea_sim.values.json import Json, Object, as_text, is_key

Segments = tuple[str, ...]

_VERBS: Final = words.WRITE_WORDS | words.ACTION_WORDS | words.SESSION_SEGMENTS | words.CONTAINER_OPERATIONS
_NO_EFFECT: Final = words.QUERY_WORDS | words.SESSION_SEGMENTS
_ID_NAMES: Final = words.IDENTITY_NAMES[:4]
_KEY_NAMES: Final = (*_ID_NAMES, *sorted(words.KEY_WORDS.difference(_ID_NAMES)))


def subject_of(write: Request) -> Segments:
    """The item or collection that a write is about, or nothing when no read would show it.

    A verb is never part of it, since some applications act on a GET of `/logout` or `/notes/7/delete` as well.
    """
    segments, posts = paths.split(write.path), write.method == "POST"
    navigates = write.headers.get("sec-fetch-mode") == "navigate" or write.headers.get("accept").startswith("text/html")
    if not segments or navigates or {".", ".."} & set(map(paths.plainest, segments)):
        return ()
    if posts and not _NO_EFFECT.isdisjoint((segments[-1], *words.words(segments[-1])[-1:])):
        return ()
    if posts and len(segments) > 2 and is_id(segments[-2]) and not is_id(segments[-1]) and not _is_plural(segments[-1]):
        segments = segments[:-1]
    while segments and _is_verb(segments[-1], posts):
        segments = segments[:-1]
    return segments if is_resource(segments) else ()


def _is_verb(segment: str, posts: bool) -> bool:
    """Only after a POST is `deleteNote` or `notes.delete` likelier to be a verb than an item's name."""
    spelled = words.words(segment) if posts and not is_id(segment) else ()
    return not _VERBS.isdisjoint((segment.lower(), *spelled[:1], *spelled[-1:]))


def _is_plural(segment: str) -> bool:
    return words.singular(segment) != segment


def is_resource(segments: Segments) -> bool:
    return bool(segments) and not words.is_base(segments[-1]) and segments[-1].lower() not in _VERBS


def is_id(segment: str) -> bool:
    return tokens.is_digits(segment) or tokens.is_uuid(segment) or tokens.is_opaque(segment)


def owner_of(segments: Segments) -> Segments:
    """The nearest item above a path, such as `/posts/7` above `/posts/7/comments`."""
    return next((segments[:end] for end in range(len(segments) - 1, 1, -1) if is_id(segments[end - 1])), ())


def listed(body: Json) -> list[Json] | None:
    """The elements of a list's answer, or None when it is an item's."""
    if type(body) is list:
        return body
    if type(body) is not dict or _has_id(body):
        return None
    arrays = [name for name, member in body.items() if type(member) is list and all(type(e) is dict for e in member)]
    arrays = [name for name in arrays if name in words.LIST_MEMBERS] if keys_of(body) else arrays
    best = max(arrays, key=lambda name: (name in words.LIST_MEMBERS, len(body[name])), default=None)
    return None if best is None else list(body[best])


def keys_of(entity: Json) -> dict[str, str]:
    """The members by which an entity may be addressed, likeliest first, each spelled as a path segment."""
    if type(entity) is not dict:
        return {}
    names = [name for wanted in _KEY_NAMES for name in entity if name.lower() == wanted]
    if not _has_id(entity):
        names = [name for name in entity if words.is_reference(name)][:1] + names
    return {name: segment for name in names if (segment := segment_of(entity[name]))}


def _has_id(entity: Object) -> bool:
    """A `name` or a `code` may as well belong to an envelope."""
    return any(name.lower() in _ID_NAMES for name in entity)


def segment_of(id: Json) -> str:
    text = as_text(id) if is_key(id) else ""
    harmless = len(text) <= 200 and text.strip(".") and "/" not in text and text.lower() not in _VERBS
    return quote(text, safe="", errors="replace") if harmless else ""


def entities_in(body: Json) -> list[Object]:
    """What an answer is about: itself, or the shallowest entities in its envelope."""
    if is_key(body):
        return [{_ID_NAMES[0]: body}]
    found = [(pointers.generalised(at), value) for at, value in pointers.walk(body) if len(at) < 3 and keys_of(value)]
    found = [(at, value) for at, value in found if _has_id(value)] or found
    return [value for at, value in found if at == found[0][0]]


def named_in(body: Json) -> list[str]:
    """The ids that a bulk write lists, as path segments."""
    members = body.items() if type(body) is dict else [(_ID_NAMES[0], body)]
    named: list[str] = []
    for name, member in members:
        for element in member if type(member) is list else ():
            if type(element) is dict:
                named += list(keys_of(element).values())[:1]
            elif words.is_key_name(words.singular(name.lower())):
                named.append(segment_of(element))
    return list(filter(None, named))
