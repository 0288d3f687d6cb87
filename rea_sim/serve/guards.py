"""Who may talk to the port. These checks come before every route, so that no web page can drive a local server."""

import hmac
import ipaddress
import re
from collections.abc import Mapping

from rea_sim.serve.settings import Settings
from rea_sim.serve.wire import Header, HttpError, Response

# The mirror writes the Host into its answers, so nothing else may pass for one.
_AUTHORITY = re.compile(rb"([A-Za-z0-9._-]{1,253}|\[[0-9A-Fa-f:.]{2,45}\])(?::[0-9]{1,5})?")
_REMEMBERED = 256


def is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name.strip("[]")).is_loopback
    except ValueError:
        return name == "localhost" or name.endswith(".localhost")


class Guards:
    def __init__(self, settings: Settings) -> None:
        self._named = {name.lower() for name in settings.allow_hosts}
        # Behind a container's gateway the Host is a service name that nobody knows beforehand.
        self._any_host = not is_loopback(settings.host) and not self._named
        self._origins = {origin.lower().rstrip("/").encode() for origin in settings.allow_origins}
        self._token = settings.control_token.encode() if settings.control_token else None
        self.roots: dict[bytes, bytes] = {}
        """What `check_host` gave for each Host already accepted."""

    def check_host(self, host: bytes) -> bytes:
        """The URL at which the client found the server."""
        if not _AUTHORITY.fullmatch(host):
            raise HttpError(400, "the Host header is missing or malformed")
        if not (self._any_host or self._is_own(host)):
            raise HttpError(421, f"this server does not answer as {host.decode()}; name it with --allow-host")
        root = b"http://" + host
        if len(self.roots) < _REMEMBERED:
            self.roots[host] = root
        return root

    def _is_own(self, host: bytes) -> bool:
        found = _AUTHORITY.fullmatch(host.lower())
        return bool(found and (is_loopback(name := found[1].decode()) or {name, found[0].decode()} & self._named))

    def check_origin(self, origin: bytes, host: bytes) -> list[Header]:
        """The CORS headers that an answer to this origin carries."""
        if origin.lower() in self._origins or b"*" in self._origins:
            return [
                (b"access-control-allow-origin", origin),
                (b"access-control-allow-credentials", b"true"),
                (b"vary", b"origin"),
            ]
        # A rebound DNS name is its own origin too, so the name itself must be one of ours.
        if origin.partition(b"://")[2] == host and self._is_own(host):
            return []
        raise HttpError(403, "pages of this origin may not call the server; name it with --allow-origin")

    def check_token(self, headers: Mapping[bytes, bytes]) -> None:
        if self._token is not None:
            scheme, _, sent = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not hmac.compare_digest(sent.strip(), self._token):
                challenge = b"www-authenticate", b"Bearer"
                raise HttpError(401, "send the control token as `Authorization: Bearer TOKEN`", challenge)


def preflight(headers: Mapping[bytes, bytes]) -> Response:
    """The answer to an allowed origin's preflight: whatever it asks."""
    granted = [(b"access-control-allow-methods", headers[b"access-control-request-method"])]
    if asked := headers.get(b"access-control-request-headers"):
        granted.append((b"access-control-allow-headers", asked))
    if b"access-control-request-private-network" in headers:
        granted.append((b"access-control-allow-private-network", b"true"))
    return 204, [*granted, (b"access-control-max-age", b"600")], b""


def shared(response: Response, cors: list[Header]) -> Response:
    """A response that the calling page may read, headers and all."""
    status, headers, body = response
    exposed = b"access-control-expose-headers", b", ".join(name for name, _ in headers)
    return status, [*headers, *cors, exposed], body
