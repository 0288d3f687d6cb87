"""The signs of a secret: what a name suggests."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import Final


class Sign(Enum):
    """What a name says of the value under it."""

    EVIDENT = auto()
    """No name is needed: its own form, or where it was presented, gives it away."""
    SURE = auto()
    """`password`, `access_token`: a secret, unless it is a mask or a message."""
    LIKELY = auto()
    """`authorization`, `invite_token`: a secret, unless it is an ordinary word."""
    TOKEN = auto()
    """A bare `token`: likely, unless the application handed it out for paging."""
    QUALIFIED = auto()
    """`api_key_prod`, `require_password`: a secret if it is no word, phrase or number, and identifies nothing."""
    POSSIBLE = auto()
    """`session_id`, `signature`: a secret if it looks random and identifies nothing."""
    PAGING = auto()
    IDENTITY = auto()
    KEPT = auto()


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_WORD: Final = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_TRAILING: Final = _set(
    "again base b confirm confirmation current digest encrypted hash hashed header new old plain plaintext raw repeat "
    "str string value verify"
)
_PASSWORD_ENDINGS: Final = ("password", "passwd", "passwort", "passphrase", "passcode", "pwd", "secret")
_CREDENTIAL_KINDS: Final = _set(
    "access account admin api app application auth authentication authenticity bearer bot client consumer csrf "
    "encryption id master oauth personal private refresh reset secret security service session signing "
    "subscription xsrf"
)
_PASSWORD_OWNERS: Final = _set("admin auth confirm current database db ftp key mail new old proxy root smtp ssh user")
_JOINED: Final = re.compile(f"(?:{'|'.join(sorted(_CREDENTIAL_KINDS))})(?:token|key)")
_OFTEN_ORDINARY_KEYS: Final = _set("account app application client id service session")
_ORDINARY_KEYS: Final = _set(
    "blob cache composite content dedup dedupe entity file foreign group host i idempotency image index issue item "
    "lookup message object parent partition primary project pub public publishable range record resource routing row "
    "s search shard site sort storage translation unique"
)
_ORDINARY_PASSES: Final = _set("boarding day first guest last second season")
_CODE_KINDS: Final = _set("access auth authorization backup mfa otp recovery reset security seed totp verification")
_ABOUT: Final = _set(
    "allow ask bos can cls completion enable eos forgot has hide input is mask max min must need needs num output pad "
    "per prompt require required requires sep show stop total unk use uses"
)
"""First words of a name that speaks about a secret, or counts the tokens of a text."""
_DESCRIPTIVE: Final = _set(
    "address age algorithm arn at aud avatar azp by checksum commit count date description digest domain email "
    "endpoint etag expiration expires expiry field file fingerprint format guid hash hint host id ids iss kid kind "
    "label last length lifetime link md message method mode name namespace nonce oid owner path policy prefix preview "
    "ref reference region rev revision scope scopes sha slug source span state status sub suffix symbol time timestamp "
    "title trace traceparent ttl type uid uri url user username uuid version"
)
"""Last words of a name whose value describes something, and opens nothing."""
_LIKELY: Final = _set("authorization bearer cookie csrf cvc cvv jsessionid jwt otp pin totp xsrf")
_POSSIBLE: Final = _set(
    "assertion auth cookies credential credentials hmac session sessionid sid sig signature tokens verifier"
)
_PAGING: Final = _set(
    "after before continuation continue cursor delta marker next offset page pagination paging prev previous resume "
    "scroll skip start starting sync"
)
_LINKS: Final = _set("href link links odata uri url x")
_IDENTITIES: Final = _set("email id login name slug uid username uuid")
PRESENTED: Final = _set("code key ticket")
_STANDARD_HEADERS: Final = (
    *("accept", "baggage", "cache-", "cf-", "content-", "destination", "if-", "origin", "prefer", "range", "referer"),
    *("sec-", "soapaction", "trace", "x-amz-target", "x-b3-", "x-forwarded-"),
)
_CREDENTIAL_COOKIE: Final = re.compile("sess|sid|auth|token|jwt|[cx]srf|remember|secret|key|pass", re.IGNORECASE)

_STEMS: Final = re.compile(
    "|".join(sorted((*_LIKELY, *_POSSIBLE, "code", "key", "pass", "phrase", "pw", "ticket", "secret", "sess", "token")))
)

NAMING: Final = (Sign.EVIDENT, Sign.SURE, Sign.LIKELY, Sign.TOKEN, Sign.QUALIFIED, Sign.POSSIBLE)
"""The signs that speak for a secret."""
CARRIERS: Final = _TRAILING | _set("data first plain_text second text")
"""Members that carry their parent's secret, as in `{"password": {"new": ...}}`."""
PAIR_NAMES: Final = ("name", "key", "Name", "Key", "field")
"""Members that name the value beside them, as in `{"name": "api_key", "value": ...}`."""
PRIVATE_PARTS: Final = _set("d dp dq k p q qi")
"""The secret members of a JSON Web Key."""


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name[-80:])]


def is_descriptive(name: str) -> bool:
    return any(word in _DESCRIPTIVE or word.removesuffix("s") in _DESCRIPTIVE for word in words_of(name)[-1:])


@lru_cache(maxsize=1 << 14)
def sign_of(name: str) -> Sign | None:
    words = words_of(name)
    while len(words) > 1 and words[-1] in _TRAILING:
        words.pop()
    if not words:
        return None
    if sign := _by_ending(words):
        return Sign.QUALIFIED if sign in (Sign.SURE, Sign.LIKELY) and words[0] in _ABOUT else sign
    if is_descriptive(words[-1]):
        return Sign.IDENTITY if words[-1] == "id" else None
    within = {_by_ending(words[:length]) for length in range(1, len(words))}
    if Sign.SURE in within or words[-1] in ("passwords", "secrets"):
        return Sign.QUALIFIED
    if words[-1] in ("pass", "pw") and words[-2] not in _ORDINARY_PASSES:
        return Sign.QUALIFIED
    owned_key = words[-1] == "key" and len(words) > 1 and words[-2] not in _ORDINARY_KEYS
    return Sign.POSSIBLE if owned_key or ("token" in words and _PAGING.isdisjoint(words)) else None


def _by_ending(words: list[str]) -> Sign | None:
    last, before = words[-1], words[-2] if len(words) > 1 else ""
    if last.endswith(_PASSWORD_ENDINGS) or (last in ("pass", "pw") and (not before or before in _PASSWORD_OWNERS)):
        return Sign.SURE
    if last in ("token", "key") and before in _CREDENTIAL_KINDS:
        return Sign.POSSIBLE if last == "key" and before in _OFTEN_ORDINARY_KEYS else Sign.SURE
    if _JOINED.fullmatch(last) or (before in _CODE_KINDS and last in ("codes", "phrase")):
        return Sign.SURE
    if last.endswith("token"):
        paged = not _PAGING.isdisjoint((*words, last.removesuffix("token"), last.removesuffix("pagetoken")))
        return Sign.PAGING if paged else Sign.TOKEN if words == ["token"] else Sign.LIKELY
    if last in _LIKELY or last.endswith("sessid") or (before in _CODE_KINDS and last == "code"):
        return Sign.LIKELY
    if last in _POSSIBLE or (before, last) in (("session", "id"), ("api", "keys")):
        return Sign.POSSIBLE
    if last == "cursor" or (_PAGING | _LINKS).issuperset(words) > _LINKS.issuperset(words):
        return Sign.PAGING
    return Sign.IDENTITY if len(words) == 1 and last in _IDENTITIES else None


def may_name_a_secret(text: str) -> bool:
    """A quick test that spares most texts a search for names."""
    return _STEMS.search(text.lower()) is not None


def sign_of_parameter(name: str) -> Sign | None:
    """In a query or a form that a client sends, a few more names can present a credential."""
    return Sign.POSSIBLE if name.lower() in PRESENTED else sign_of(name)


def sign_of_answered(header: str) -> Sign | None:
    return Sign.PAGING if header.lower() == "link" else sign_of(header)


def sign_of_header(name: str) -> Sign | None:
    """A random value in a header of an application's own presents a credential, unless the name says otherwise."""
    sign, words = sign_of(name), words_of(name)
    if sign is Sign.POSSIBLE:
        return Sign.LIKELY if "session" in words or "auth" in words else sign
    standard = name.startswith(_STANDARD_HEADERS) or not _DESCRIPTIVE.isdisjoint(words) or "key" in words
    return sign if sign or standard else Sign.POSSIBLE


def sign_of_cookie(name: str) -> Sign:
    return Sign.LIKELY if _CREDENTIAL_COOKIE.search(name) else Sign.POSSIBLE
