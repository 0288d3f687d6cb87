"""The application's own front end: its pages and their files, from the capture or from a folder."""

import asyncio
import mimetypes
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Final, Protocol
from urllib.parse import quote, unquote

from rea_sim.episodes.offer import Offer
from rea_sim.errors import ReaSimError
from rea_sim.events.capture import Asset
from rea_sim.serve.mirror import header_value, moved
from rea_sim.serve.wire import Headers, HttpError, Response
from rea_sim.values import paths

_INDEX: Final = "index.html"
_TYPES: Final = {".js": "text/javascript", ".mjs": "text/javascript", ".map": "application/json"}
"""Browsers refuse a module of any other type, and the system's own table varies."""


class Files(Protocol):
    def file(self, path: str) -> Asset | None:
        """What is at a path, as it was sent."""

    def first_page(self) -> Asset | None: ...


class RecordedFiles:
    def __init__(self, assets: Mapping[str, Asset]) -> None:
        self._assets = {unquote(path).rstrip("/"): asset for path, asset in reversed(list(assets.items()))}
        self._first = next((asset for asset in assets.values() if asset.is_page), None)
        if self._first is None:
            raise ReaSimError("the capture kept no page; record with --site, or give --site the front end's folder")

    def file(self, path: str) -> Asset | None:
        return self._assets.get(unquote(path).rstrip("/"))

    def first_page(self) -> Asset | None:
        return self._first


class Folder:
    """Nothing outside it is read, wherever a link or a `..` leads, and no hidden file."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise ReaSimError(f"{root} is no folder; give --site the one that holds the front end's {_INDEX}")
        self._root = root.resolve()

    def file(self, path: str) -> Asset | None:
        parts = PurePosixPath(unquote(path).lstrip("/")).parts
        if any(part.startswith(".") and part != ".well-known" for part in parts):
            return None
        try:
            named = self._root.joinpath(*parts)
            named = named / _INDEX if named.is_dir() else named
            if not ((place := named.resolve()).is_relative_to(self._root) and place.is_file()):
                return None
            media_type = _TYPES.get(named.suffix) or mimetypes.guess_type(named.name)[0]
            return Asset(media_type or "application/octet-stream", place.read_bytes())
        except (OSError, ValueError, RuntimeError):
            return None

    def first_page(self) -> Asset | None:
        return None


class Site:
    def __init__(self, files: Files, offer: Offer) -> None:
        self._files, self._offer = files, offer
        self._recorded = quote(offer.model.origin, ":/[]").encode()
        routes = [*(tool.template for tool in offer.model.tools.values()), *offer.model.endpoints]
        self._api_roots = {paths.split(route)[:1] for route in routes}

    async def respond(self, path: str, headers: Headers, own: bytes) -> Response | None:
        """None leaves a GET to the mirror."""
        if (asset := await asyncio.to_thread(self._asset, path, headers)) is None:
            return None
        data = moved(asset.data, self._recorded, own) if asset.is_text else asset.data
        labels = (b"content-type", header_value(asset.media_type)), (b"cache-control", b"no-cache")
        return 200, (*labels, (b"rea-sim-source", b"site"), *((n.encode(), v.encode()) for n, v in asset.issued)), data

    def _asset(self, path: str, headers: Headers) -> Asset | None:
        accepted = headers.get(b"accept", b"*/*")
        wants_page = b"text/html" in accepted
        is_api = bool(self._offer.router.match("GET", path)) or path.rstrip("/") in self._offer.model.endpoints
        if (asset := self._files.file(path)) and (wants_page or not (asset.is_page and is_api)):
            return asset
        if is_api:
            return None
        if wants_page:
            return self._index(path)
        if paths.split(path)[:1] in self._api_roots or b"json" in accepted:
            return None
        if "." in path.rpartition("/")[2]:
            raise HttpError(404, "the site has no such file")
        # A script's call must hear that nothing answers it. Any other client gets what a static server would give.
        return None if b"sec-fetch-mode" in headers else self._index(path)

    def _index(self, path: str) -> Asset | None:
        """The nearest page above a path, whose scripts then read the route from the address."""
        above = (self._files.file(str(parent)) for parent in list(PurePosixPath(path).parents)[-16:])
        return next((asset for asset in above if asset and asset.is_page), None) or self._files.first_page()
