"""The signs of a secret: what a name suggests, and which values bear it out."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import Final

from rea_sim.values.clocks import timestamp
from rea_sim.values.tokens import is_uuid


class Sign(Enum):
    """What a name says of the value under it."""

    SURE = auto()
    """`password`, `access_token`: a secret, unless it is a mask or a message."""
    LIKELY = auto()
    """`authorization`, `invite_token`: a secret, unless it is an ordinary word."""
    TOKEN = auto()
    """A bare `token`: likely, unless the application handed it out for paging."""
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
_PASSWORD_ENDINGS: Final = ("password", "passwd", "passphrase", "passcode", "pwd", "secret")
_CREDENTIAL_KINDS: Final = _set(
    "access account admin api app application auth authentication authenticity bearer bot client consumer csrf "
    "encryption id license master oauth personal private refresh reset secret security service session signing "
    "subscription xsrf"
)
_PASSWORD_OWNERS: Final = _set("admin confirm current db new old smtp user")
_JOINED: Final = re.compile(f"(?:{'|'.join(sorted(_CREDENTIAL_KINDS))})(?:token|key)")
_OFTEN_ORDINARY_KEYS: Final = _set("account app application client id service session")
_LIKELY: Final = _set("authorization bearer cookie csrf cvc cvv jsessionid jwt otp pin totp xsrf")
_POSSIBLE: Final = _set(
    "assertion auth cookies credential credentials hmac passwords secrets session sessionid sid sig signature tokens "
    "verifier"
)
_PAGING: Final = _set(
    "after before continuation continue cursor delta marker next offset page pagination paging prev previous resume "
    "scroll skip start starting sync"
)
_LINKS: Final = _set("href link links odata uri url x")
_IDENTITIES: Final = _set("email id login name slug uid username uuid")
_PRESENTED: Final = _set("code key ticket")
_CREDENTIAL_COOKIE: Final = re.compile("sess|sid|auth|token|jwt|[cx]srf|remember|secret|key|pass", re.IGNORECASE)

_STEMS: Final = (*_LIKELY, *_POSSIBLE, "key", "pass", "pw", "secret", "sess", "token")

CARRIERS: Final = _TRAILING | _set("data first plain_text second text")
"""Members that carry their parent's secret, as in `{"password": {"new": ...}}`."""
PAIR_NAMES: Final = ("name", "key", "Name", "Key", "field")
"""Members that name the value beside them, as in `{"name": "api_key", "value": ...}`."""


@lru_cache(maxsize=1 << 14)
def sign_of(name: str) -> Sign | None:
    words = [word.lower() for word in _WORD.findall(name[-80:])]
    while len(words) > 1 and words[-1] in _TRAILING:
        words.pop()
    if not words:
        return None
    last, before = words[-1], words[-2] if len(words) > 1 else ""
    if last.endswith(_PASSWORD_ENDINGS) or (last in ("pass", "pw") and (not before or before in _PASSWORD_OWNERS)):
        return Sign.SURE
    if last in ("token", "key") and before in _CREDENTIAL_KINDS:
        return Sign.POSSIBLE if last == "key" and before in _OFTEN_ORDINARY_KEYS else Sign.SURE
    if _JOINED.fullmatch(last):
        return Sign.SURE
    if last.endswith("token"):
        paged = not _PAGING.isdisjoint((*words, last.removesuffix("token"), last.removesuffix("pagetoken")))
        return Sign.PAGING if paged else Sign.TOKEN if words == ["token"] else Sign.LIKELY
    if last in _LIKELY or last.endswith("sessid"):
        return Sign.LIKELY
    if last in _POSSIBLE or (before, last) in (("session", "id"), ("api", "keys")):
        return Sign.POSSIBLE
    if last == "cursor" or words == ["link"] or (_PAGING | _LINKS).issuperset(words) > _LINKS.issuperset(words):
        return Sign.PAGING
    return Sign.IDENTITY if len(words) == 1 and last in _IDENTITIES else None


def may_name_a_secret(text: str) -> bool:
    """A quick test that spares most texts a search for names."""
    lowered = text.lower()
    return any(stem in lowered for stem in _STEMS)


def sign_of_parameter(name: str) -> Sign | None:
    """In a query or a form that a client sends, a few more names can present a credential."""
    return Sign.POSSIBLE if name.lower() in _PRESENTED else sign_of(name)


def sign_of_cookie(name: str) -> Sign:
    return Sign.LIKELY if _CREDENTIAL_COOKIE.search(name) else Sign.POSSIBLE


_NO_SECRET: Final = _set(
    "disabled empty enabled fail false filtered hidden masked no none null off ok on optional redacted removed "
    "required set string true undefined unset yes"
)
_MASK: Final = re.compile(
    r"[\W_]*|[xX]{3,}|.{0,12}(?:[*•●]{3,}|…|x{6,}|X{6,}).{0,8}|[^\s.]{0,12}\.\.\.[^\s.]{0,8}"
    r"|\{\{.*\}\}|\$\{.*\}|<[A-Za-z _-]*>|https?://.*"
)
_WORDS: Final = re.compile(r"[A-Z]?[a-z]{1,11}|[A-Z]{1,11}|[0-9]{1,3}|[^\s]+(?: [^\s]+)+")
_MESSAGE: Final = re.compile(r"[A-Za-z]{1,11}|[A-Za-z]+(?:[_.][A-Za-z]+)+|[^\s]+(?: [^\s]+)+")
_LABEL: Final = re.compile(r"(?=[A-Z])(?:.* )?(?i:password|secret|token|key)s?(?:[.?!:]?(?: .*)?)")
_RANDOM: Final = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z])[\w.~+/=%:|-]{16,}")
_MIXED: Final = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z]).{7,}|(?=.*[A-Za-z])(?=.*(?:[\W_]|[a-z][A-Z])).{8,}", re.DOTALL)
_COMMON: Final = re.compile(r"(?:admin|changeme|demo|guest|pass|password|root|secret|test|user)[0-9!]{0,4}", re.I)


def is_blank(value: str) -> bool:
    """A mask, a placeholder, a flag, a link or a time: what stands where a secret could, and is none."""
    return value.strip("[]<>()*_").lower() in _NO_SECRET or bool(_MASK.fullmatch(value) or timestamp(value))


def is_ordinary(value: str) -> bool:
    return _WORDS.fullmatch(value) is not None


def is_message(value: str, failed: bool) -> bool:
    """Whether an answer speaks about a secret, in a label or a complaint, and does not hold one."""
    return len(value) < 400 and bool(_LABEL.fullmatch(value) or (failed and _MESSAGE.fullmatch(value)))


def is_random(value: str) -> bool:
    return _RANDOM.fullmatch(value) is not None and not is_uuid(value)


def is_unmistakable(value: str) -> bool:
    """So long that wherever else it stands, it is the secret."""
    return len(value) >= 16


def is_distinctive(value: str) -> bool:
    """Unlike a word, a number or a default password, so that it is unlikely to occur by chance."""
    return is_unmistakable(value) or (_MIXED.fullmatch(value) is not None and not _COMMON.fullmatch(value))
