"""The parts that `data/add` takes. A URI is read only where the operator has said that it may be."""

import base64
import binascii
import socket
import threading
from contextlib import closing, suppress
from pathlib import Path, PurePosixPath
from typing import Final
from urllib.parse import SplitResult, unquote, urlsplit

from rea_sim.engine.committing import STATE_LIMIT
from rea_sim.episodes.requests import parse_bounded
from rea_sim.errors import StateError
from rea_sim.serve.rpc import invalid_params
from rea_sim.serve.settings import Settings
from rea_sim.values.json import Json, Object, kind, show

FETCH_SECONDS: Final = 30.0


def document_in(params: Object, settings: Settings) -> Json:
    """The document of a request's one part. It may wait on a disk or a network."""
    parts = params.get("parts")
    if kind(parts) != "array" or len(parts or ()) != 1 or kind(part := params["parts"][0]) != "object":
        raise invalid_params('"parts" must be an array of exactly one part')
    if part.get("kind") == "data" and kind(part.get("data")) == "object":
        return part["data"]
    file = part.get("file") if part.get("kind") == "file" else None
    given = {name: file[name] for name in ("bytes", "uri") if file.get(name) is not None} if type(file) is dict else {}
    if list(map(kind, given.values())) != ["string"]:
        raise invalid_params('send a "data" part with an object, or a "file" part with either "bytes" or "uri"')
    data = _inline(given["bytes"]) if "bytes" in given else _at(given["uri"], settings)
    if len(data) > STATE_LIMIT:
        raise StateError("the file is larger than 32 MiB; load less")
    try:
        return parse_bounded(data.removeprefix(b"\xef\xbb\xbf"))
    except ValueError as error:
        raise StateError(f"the file is not JSON that can be read ({error}); send a state document") from None


def _inline(text: str) -> bytes:
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except (binascii.Error, ValueError):
        raise StateError('"bytes" is not base64; encode the state document as that') from None


def _at(uri: str, settings: Settings) -> bytes:
    try:
        parts = urlsplit(uri)
        if parts.scheme in ("http", "https"):
            return _fetched(parts, settings.allow_fetch)
    except ValueError:
        raise StateError("the URI is malformed; give a file, http or https one") from None
    if parts.scheme != "file" or parts.netloc not in ("", "localhost"):
        raise StateError("only local file, http and https URIs are read; use one of those, or send the bytes")
    return _read(unquote(parts.path), settings.data_dir)


def _read(path: str, folder: Path | None) -> bytes:
    if folder is None:
        raise StateError("file URIs are off; serve with --data-dir, or send the bytes")
    # One message for what is outside and what is absent, so that it tells nothing about other folders.
    refusal = StateError(f"{show(path)} is no readable file in the data folder; put it there")
    try:
        root, named = folder.resolve(), PurePosixPath(path)
        # AgentEnv always says /data, wherever its provider has put that folder.
        places = [Path(path), *([root / named.relative_to("/data")] if named.is_relative_to("/data") else [])]
        for place in map(Path.resolve, places):
            if place.is_relative_to(root) and place.is_file():
                with place.open("rb") as file:
                    return file.read(STATE_LIMIT + 1)
    except (OSError, ValueError, RuntimeError):
        raise refusal from None
    raise refusal


def _fetched(url: SplitResult, allowed: tuple[str, ...]) -> bytes:
    """No proxy is used and no redirect is followed, so only the allowed host is ever contacted."""
    import http.client

    host, secure = url.hostname or "", url.scheme == "https"
    port, spelled = url.port or (443 if secure else 80), f"[{host}]" if ":" in host else host
    if not host or {spelled, f"{spelled}:{port}"}.isdisjoint(name.lower() for name in allowed):
        raise StateError(f"fetching from {show(spelled)} is not allowed; serve with --allow-fetch, or send the bytes")
    connect = http.client.HTTPSConnection if secure else http.client.HTTPConnection
    with closing(connect(host, port, timeout=FETCH_SECONDS)) as connection:
        try:
            connection.connect()
            with _Deadline(connection.sock) as deadline:
                connection.request("GET", (url.path or "/") + (f"?{url.query}" if url.query else ""))
                response = connection.getresponse()
                data = response.read(STATE_LIMIT + 1) if response.status == 200 else b""
        except (OSError, http.client.HTTPException) as error:
            # The error's own text may quote the URL, whose query is often a signature.
            raise StateError(f"cannot fetch from {show(spelled)} ({type(error).__name__}); check the URI") from None
    if deadline.passed:
        raise StateError(f"{show(spelled)} took more than {FETCH_SECONDS:g} s; send the bytes")
    if response.status != 200:
        raise StateError(f"{show(spelled)} answered {response.status}; give a URI that answers 200, with no redirect")
    return data


class _Deadline:
    """A socket's own timeout starts again with each byte. This one cuts the connection."""

    def __init__(self, connected: socket.socket) -> None:
        self.passed = False
        self._socket = connected
        self._timer = threading.Timer(FETCH_SECONDS, self._cut)

    def _cut(self) -> None:
        self.passed = True
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def __enter__(self) -> "_Deadline":
        self._timer.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._timer.cancel()
