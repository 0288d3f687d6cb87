"""The reads around a write that let the gate confirm it.

Before the first write to a collection: its list and some of its items, from which the initial state and the views
are learned. Before each write: whatever it is about to change. After it: the same again, and what it created.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Final
from urllib.parse import unquote, urljoin, urlsplit

from attrs import evolve

from rea_sim.capture.exchanges import origin_of
from rea_sim.capture.secrets.signs import Sign, sign_of_parameter
from rea_sim.record import targets
from rea_sim.record.application import Application, Unreachable
from rea_sim.record.messages import Exchange, Headers, Request, Response
from rea_sim.record.targets import Segments
from rea_sim.values import paths
from rea_sim.values.json import ABSENT, Json

ITEMS: Final = 10
"""The most items read of one list, or of one bulk write."""
PATIENCE_SECONDS: Final = 10
_GUESSES: Final = 3
# An override would turn our GET back into a write.
_ONLY_FOR_THE_WRITE: Final = re.compile(r"content-|if-|transfer-encoding|range|prefer|digest|.*method|.*idempotency")
_CREDENTIALS: Final = (Sign.SURE, Sign.LIKELY, Sign.TOKEN, Sign.POSSIBLE)


class ReadBack:
    """What the recorder has found out about reading this application."""

    def __init__(self, application: Application, keep: Callable[[Exchange], None]) -> None:
        self.application, self.keep = application, keep
        self.current: dict[Segments, Json] = {}
        """What was read since the last write, and need not be read again before the next."""
        self.unreadable: set[Segments] = set()
        self.sampled: set[Segments] = set()
        self.key_names: dict[Segments, str] = {}
        """The member by which a collection's items turned out to be addressed."""


class Around:
    """The reads around one write, made with its caller's credentials."""

    def __init__(self, known: ReadBack, write: Request) -> None:
        self._known, self._write = known, write
        self.subject = targets.subject_of(write)
        self.set_cookies: list[str] = []
        """Cookies set since the client called. An application that rotates its session needs them passed on."""
        self._watched: list[Segments] = []
        self._listed: list[Json] | None = None
        self._silent = False

    async def before(self) -> Request:
        """Returns the write, with any cookie that the reads renewed."""
        subject, posts = self.subject, self._write.method == "POST"
        shown = await self._watch(subject)
        self._listed = None if targets.is_id(subject[-1]) else targets.listed(shown)
        if self._listed is not None:
            await self._sample(subject, self._listed)
            for id in targets.named_in(self._write.json())[:ITEMS] if not self._creates else ():
                await self._watch((*subject, id))
        elif not posts or shown is not ABSENT or targets.is_id(subject[-1]):
            await self._sample(subject[:-1], targets.listed(await self._watch(subject[:-1])))
        if owner := targets.owner_of(subject):
            await self._watch(owner)
            await self._sample(owner[:-1], targets.listed(await self._watch(owner[:-1])))
        return evolve(self._write, headers=self._with_cookies(self._write.headers))

    async def after(self, response: Response) -> None:
        self.set_cookies += response.headers.all("set-cookie")
        if not 200 <= response.status < 400:
            return
        self._known.current.clear()
        found = self._creates and await self._created(response)
        for segments in self._watched:
            await self._read(segments)
        if self._creates and not found and self._listed is not None:
            earlier = [targets.keys_of(element) for element in self._listed]
            now = targets.listed(await self._read(self.subject)) or []
            for element in [element for element in now if targets.keys_of(element) not in earlier][:1]:
                await self._item(self.subject, element)

    @property
    def _creates(self) -> bool:
        at_its_subject = self.subject == paths.split(self._write.path)
        return self._write.method == "POST" and at_its_subject and not targets.is_id(self.subject[-1])

    async def _created(self, response: Response) -> bool:
        if located := self._own_path(response.headers.get("location"), self._write.path):
            segments = paths.split(located)
            created = response.status == 201 and targets.is_resource(segments)
            if created and await self._read(segments, located) is not ABSENT:
                return True
        entities = targets.entities_in(response.json())[:ITEMS]
        return any([await self._item(self.subject, entity) for entity in entities])

    async def _sample(self, collection: Segments, elements: list[Json] | None) -> None:
        if elements and collection not in self._known.sampled:
            self._known.sampled.add(collection)
            for element in elements[:ITEMS]:
                if not await self._item(collection, element):
                    break

    async def _item(self, collection: Segments, entity: Json) -> bool:
        """Read an entity by each of its keys in turn, until the answer is that very entity."""
        keys = targets.keys_of(entity)
        proven = self._known.key_names.get(collection, "")
        for name in [proven] if proven in keys else list(keys)[:_GUESSES]:
            shown = [targets.keys_of(e) for e in targets.entities_in(await self._read((*collection, keys[name])))]
            if any(own.get(name) and all(own.get(n, key) == key for n, key in keys.items()) for own in shown):
                self._known.key_names[collection] = name
                return True
        return False

    async def _watch(self, segments: Segments) -> Json:
        if not targets.is_resource(segments):
            return ABSENT
        if segments not in self._watched:
            self._watched.append(segments)
        return await self._read(segments)

    async def _read(self, segments: Segments, path: str = "") -> Json:
        """The JSON at a path, or ABSENT."""
        known = self._known
        if segments in known.current or segments in known.unreadable:
            return known.current.get(segments, ABSENT)
        path = path or paths.join(segments) + ("/" if self._write.path.endswith("/") else "")
        response = await self._get(path)
        other = self._own_path(response.headers.get("location"), path) if 300 <= response.status < 400 else ""
        if other != path and other.rstrip("/") == path.rstrip("/"):
            response = await self._get(other)
        value = response.json() if response.succeeded else ABSENT
        if response.status in (405, 501) or (response.succeeded and value is ABSENT):
            known.unreadable.add(segments)
        elif response.succeeded or response.status == 404:
            known.current[segments] = value
        return value

    async def _get(self, path: str) -> Response:
        headers = Headers(pair for pair in self._write.headers if not _ONLY_FOR_THE_WRITE.match(pair[0].lower()))
        if "json" not in headers.get("accept"):
            headers = headers.updated({"Accept": "application/json, */*"})
        pairs = self._write.target.partition("?")[2].split("&")
        query = "&".join(pair for pair in pairs if sign_of_parameter(unquote(pair.partition("=")[0])) in _CREDENTIALS)
        request = Request.made("GET", f"{path}?{query}" if query else path, self._with_cookies(headers))
        if not self._silent:
            with suppress(Unreachable):
                exchange = await self._known.application.call(request, PATIENCE_SECONDS)
                exchange.read_back = True
                self._known.keep(exchange)
                self.set_cookies += exchange.response.headers.all("set-cookie")
                return exchange.response
        self._silent = True  # The client is waiting, so one silence ends this write's reads.
        return Response()

    def _with_cookies(self, headers: Headers) -> Headers:
        if not self.set_cookies:
            return headers
        sent = [pair for header in headers.all("cookie") for pair in header.split(";")]
        pairs = [pair.strip() for pair in (*sent, *(cookie.partition(";")[0] for cookie in self.set_cookies))]
        return headers.updated({"Cookie": "; ".join({pair.partition("=")[0]: pair for pair in pairs if pair}.values())})

    def _own_path(self, link: str, base: str) -> str:
        """The path that a link names, if it is on this application."""
        origin = self._known.application.origin
        try:
            parts = urlsplit(urljoin(origin + base, link))
        except ValueError:
            return ""
        return parts.path if link and origin_of(parts.scheme, parts.netloc) == origin else ""
