"""A stand-in for a JSON Web Token that a front end can still decode, and that no server would accept."""

import base64
from typing import Final

from rea_sim.values.json import Object, dumps, parse

NEVER: Final = 4_102_444_800
"""The year 2100. A front end signs its user out once the token has expired, as a recorded one soon has."""


def claims_of(token: str) -> Object | None:
    if not token.startswith("eyJ") or token.count(".") != 2:
        return None
    try:
        header, claims = (parse(base64.urlsafe_b64decode(part + "==")) for part in token.split(".")[:2])
    except ValueError:
        return None
    return claims if type(header) is type(claims) is dict and "alg" in header else None


def forged(token: str, claims: Object, signature: str) -> str:
    header, payload, _ = token.split(".")
    if type(claims.get("exp")) in (int, float) and claims["exp"] < NEVER:
        claims = claims | {"exp": NEVER}
    if claims != claims_of(token):
        payload = base64.urlsafe_b64encode(dumps(claims)).decode().rstrip("=")
    return f"{header}.{payload}.{signature}"
