"""One HAR entry, decoded: what a record is made from once its origin is chosen and its secrets are replaced."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import Final
from urllib.parse import parse_qsl, urlsplit

from attrs import define, field

from rea_sim.capture import bodies, har
from rea_sim.capture.sources import Attachments
from rea_sim.model.operations import Body
from rea_sim.values.json import Json, Object

WRITE_METHODS: Final = frozenset({"POST", "PUT", "PATCH", "DELETE"})

_METHOD: Final = re.compile(r"[A-Z][A-Z0-9_-]{0,31}")
_URL: Final = re.compile(r"([A-Za-z][A-Za-z0-9+.-]{0,31}):(?://([^/?#]*))?([^?#]*)(?:\?([^#]*))?")
_PORTS: Final = {"http": 80, "https": 443, "ws": 80, "wss": 443}
_STATIC_ROLES: Final = frozenset({"script", "stylesheet", "style", "image", "font", "media", "manifest", "texttrack"})
_STATIC_TYPE: Final = re.compile(r"(?:image|font|audio|video)/|text/css|.*(?:javascript|ecmascript|font-|/wasm)")
_STATIC_FILE: Final = re.compile(
    r"\.(?:m?js|css|map|png|jpe?g|gif|svg|ico|webp|avif|woff2?|[to]tf|eot|mp[34]|webm|wasm|webmanifest)$|^/robots\.txt$"
)
_STATIC_JSON: Final = re.compile(
    r"\.(?:m?js|css)\.map$|\.webmanifest$|^/manifest\.json$|/(?:static|dist|locales|i18n)/(?:.*/)?[^/]*[a-zA-Z]\.json$"
)


class Passage(Enum):
    """How an answer came, as far as its entry says."""

    UNTOLD = auto()
    NETWORK = auto()
    NO_BYTES = auto()
    RELAYED = auto()
    """From a service worker, to its page."""
    WORKER = auto()
    """From the network, to a service worker."""


@define(eq=False)
class Exchange:
    ordinal: int
    start: float | None = None
    end: float | None = None
    method: str = ""
    origin: str = ""
    userinfo: str = ""
    path: str = ""
    query: tuple[tuple[str, str], ...] = ()
    request_headers: dict[str, str] = field(factory=dict)
    request: Body = bodies.NO_BODY
    status: int = 0
    headers: dict[str, str] = field(factory=dict)
    response: Body = bodies.NO_BODY
    cached: bool = False
    passage: Passage = Passage.UNTOLD
    receiving: float = 0.0
    issued: tuple[tuple[str, str], ...] = ()
    """Set once its secrets are replaced."""
    skip: str = ""
    """Why it makes no record, if it makes none."""
    skip_outside_api: str = ""
    """Why it makes none unless it lies under a route that answers with JSON: a redirect, an HTML error, a download."""

    @property
    def answers_json(self) -> bool:
        lost = self.response.kind == "missing" and "json" in self.response.media_type.lower()
        return not self.skip and (lost or self.response.kind == "json")


def exchange_of(ordinal: int, entry: Json, attachments: Attachments) -> Exchange:
    if type(entry) is not dict:
        return Exchange(ordinal, skip="malformed")
    request, response = har.part(entry, "request"), har.part(entry, "response")
    start, end = har.times(entry)
    exchange = Exchange(ordinal, start, end, receiving=har.receiving(entry))
    exchange.request_headers, exchange.headers = _with_cookies(request, "cookie"), _with_cookies(response, "set-cookie")
    exchange.skip = _address(exchange, request) or _protocol(exchange, entry)
    if not exchange.skip:
        exchange.request = bodies.request_body(request, exchange.request_headers, attachments)
        exchange.skip = _answer(exchange, entry, attachments)
    if exchange.skip:
        exchange.response = bodies.NO_BODY
    return exchange


@lru_cache(maxsize=1024)
def origin_of(scheme: str, authority: str) -> str:
    """The one spelling of an origin, or none when the authority is not one."""
    try:
        parts = urlsplit(f"//{authority}")
        host, port = parts.hostname, parts.port
    except ValueError:
        return ""
    if not host or not host.isprintable() or " " in host:
        return ""
    host = f"[{host}]" if ":" in host else host
    return f"{scheme}://{host}" if port in (None, _PORTS.get(scheme)) else f"{scheme}://{host}:{port}"


def _with_cookies(message: Object, header: str) -> dict[str, str]:
    """Some producers list cookies apart, and not in the headers."""
    headers = har.headers(message)
    if header not in headers and (cookies := message.get("cookies")):
        headers[header] = "\n".join(map("=".join, har.pairs(cookies)))
    return headers


def _address(exchange: Exchange, request: Object) -> str:
    method, url = har.text(request, "method").strip().upper(), _URL.match(har.text(request, "url").strip())
    if method == "CONNECT":
        return "tunnel"
    if not url or not _METHOD.fullmatch(method):
        return "malformed"
    scheme, authority, path, query = url.groups("")
    exchange.method = method
    if scheme.lower() not in _PORTS:
        return "not-http"
    exchange.userinfo, _, authority = authority.rpartition("@")
    if not (origin := origin_of(scheme.lower(), authority)):
        return "malformed"
    exchange.origin, exchange.path = origin, path or "/"
    exchange.query = tuple(parse_qsl(query, keep_blank_values=True)) if query else ()
    return ""


def _protocol(exchange: Exchange, entry: Object) -> str:
    asked, response = exchange.request_headers, har.part(entry, "response")
    upgraded = response.get("status") == 101 or asked.get("upgrade", "").lower() == "websocket"
    if (
        upgraded
        or exchange.origin.startswith("ws")
        or entry.get("_webSocketMessages")
        or _role(exchange, entry) == "websocket"
    ):
        return "websocket"
    if exchange.method == "OPTIONS" and (
        "access-control-request-method" in asked or _role(exchange, entry) == "preflight"
    ):
        return "preflight"
    return "" if response else "no-response"


def _answer(exchange: Exchange, entry: Object, attachments: Attachments) -> str:
    response = har.part(entry, "response")
    content, status = har.part(response, "content"), int(har.number(response.get("status")))
    failed = response.get("_failureText") and status == 200 and not (content.get("text") or content.get("_file"))
    exchange.status = status if 200 <= status < 1000 and not failed else 0
    exchange.cached, exchange.passage = _from_cache(entry, response), _passage(entry, response)
    role, media_type = _role(exchange, entry), har.essence(bodies.response_type(response, exchange.headers))
    writes = exchange.method in WRITE_METHODS
    if not writes and (reason := _not_a_call(exchange, role, media_type, content)):
        return reason
    if exchange.status:
        exchange.response = bodies.response_body(entry, exchange.method, exchange.status, exchange.headers, attachments)
    return "" if writes or exchange.answers_json else _not_data(exchange, role, media_type)


def _not_a_call(exchange: Exchange, role: str, media_type: str, content: Object) -> str:
    """Why a read is skipped, as far as that shows without decoding its body, which for assets is most of a file."""
    if role in _STATIC_ROLES or _STATIC_JSON.search(exchange.path):
        return "static"
    if role == "eventsource" or media_type == "text/event-stream":
        return "" if exchange.status and (content.get("text") or content.get("_file")) else "event-stream"
    if not exchange.status:
        return "unanswered"
    mislabelled = "script" in media_type and har.text(content, "text").startswith(("{", "[", "ey", "W3", ")]}"))
    return "static" if _STATIC_TYPE.match(media_type) and not mislabelled else ""


def _not_data(exchange: Exchange, role: str, media_type: str) -> str:
    """Why a read that answered with no JSON is skipped."""
    accept = exchange.request_headers.get("accept", "")
    asks_json = "json" in accept and "html" not in accept
    if _STATIC_TYPE.match(media_type) or (_STATIC_FILE.search(exchange.path.lower()) and not asks_json):
        return "static"
    html = "html" in media_type
    navigated = role in ("document", "iframe") or accept.startswith("text/html")
    if (html and exchange.status < 300 and not asks_json) or (navigated and exchange.status != 304):
        return "page"
    if exchange.response.kind == "binary":
        exchange.skip_outside_api = "static"
    elif (html or 300 <= exchange.status < 400) and not asks_json and role not in ("xhr", "fetch"):
        exchange.skip_outside_api = "page"
    return ""


def _role(exchange: Exchange, entry: Object) -> str:
    """What a browser wanted the answer for."""
    return (har.text(entry, "_resourceType") or exchange.request_headers.get("sec-fetch-dest", "")).lower()


def _from_cache(entry: Object, response: Object) -> bool:
    flagged = entry.get("_fromCache") or response.get("_fromCache") or response.get("_fromDiskCache")
    source = har.text(entry, "_fetchType") + har.text(response, "_serviceWorkerResponseSource")
    return bool(flagged) or "cache" in source.lower()


def _passage(entry: Object, response: Object) -> Passage:
    if response.get("_fetchedViaServiceWorker") or "worker" in har.text(entry, "_fetchType").lower():
        return Passage.RELAYED
    if entry.get("_serviceWorkerRef"):
        return Passage.WORKER
    transferred, head = har.number(response.get("_transferSize")), har.number(response.get("headersSize"))
    if transferred == 0 or (transferred < 0 and head == 0 and har.number(entry.get("time")) == 0):
        return Passage.NO_BYTES
    return Passage.NETWORK if max(transferred, head) > 0 else Passage.UNTOLD
