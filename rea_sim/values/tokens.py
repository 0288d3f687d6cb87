"""The forms of values that applications generate: UUIDs, opaque tokens, sequence numbers and slugs."""

import base64
import re
import string
import sys
from collections.abc import Iterator
from importlib import import_module
from operator import itemgetter

from rea_sim.values.json import Json

try:  # OpenSSL takes longer to set up than the interpreter's own code does to hash a seed.
    sha256 = import_module("_sha2" if sys.version_info >= (3, 12) else "_sha256").sha256
except ImportError:
    from hashlib import sha256

UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
WORD = re.compile(r"[A-Za-z0-9]+")
_OPAQUE = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z])[A-Za-z0-9_-]{16,64}")
_ESCAPE = re.compile(r"%[0-9A-F]{2}")
_DIGITS = re.compile(r"[0-9]{1,40}")
_GROUPS = re.compile(r"[0-9]{2,12}(?:-[0-9]{2,12}){1,6}")
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4}){1,20}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")
_NAMED_NUMBER = re.compile(rb'([A-Za-z]\w+:|\[(?:1, )?(?:"\w+", ?)+)([0-9]{1,18})(\]?)')
_TYPE_PREFIX = re.compile(r"[a-z]{2,10}_(?=.{8})")
"""A word that names the type of an id, as in `inv_8fK2mQ4x`."""
_HEX = re.compile(r"[0-9a-f_-]+|[0-9A-F_-]+")
_UUID_PARTS = itemgetter(slice(8), slice(8, 12), slice(13, 16), 16, slice(17, 20), slice(20, 32))
_VARIANTS = dict(zip("0123456789abcdef", "89ab" * 4, strict=True))
_TIME_ORDERED = re.compile(r"[0-9a-f]{24}|[0-7][0-9A-HJKMNP-TV-Z]{25}|0[0-9A-HJKMNP-TV-Z]{12}|.{14}7.{21}")


def is_uuid(value: Json) -> bool:
    return type(value) is str and len(value) == 36 and UUID.fullmatch(value) is not None


def is_opaque(value: Json) -> bool:
    """16 to 64 letters, digits, `_` or `-`, with both letters and digits."""
    return type(value) is str and _OPAQUE.fullmatch(value) is not None


def is_token_like(value: Json, example: str) -> bool:
    """As long as a token and of a token's characters. By chance, one may lack digits or letters."""
    return type(value) is str and len(value) == len(example) and re.fullmatch(r"[\w-]+", value, re.ASCII) is not None


def is_digits(value: Json) -> bool:
    return type(value) is str and _DIGITS.fullmatch(value) is not None


def is_time_ordered(value: Json) -> bool:
    """Whether an id has the form of an ObjectId, a ULID, a TSID or a version 7 UUID."""
    return type(value) is str and _TIME_ORDERED.fullmatch(value) is not None and (len(value) != 36 or is_uuid(value))


def is_grouped(value: Json) -> bool:
    """Digit groups of one width, such as `000-005`."""
    return type(value) is str and bool(_GROUPS.fullmatch(value)) and len(set(map(len, value.split("-")))) == 1


def sequence_value(value: Json) -> int | None:
    """The integer that a value spells: as itself, as digits, as digit groups, or within a global id."""
    if type(value) is int:
        return value
    if is_digits(value) or is_grouped(value):
        return int(value.replace("-", ""))
    return int(found[2]) if type(value) is str and (found := _global_id(value)) else None


def _global_id(text: str) -> re.Match[bytes] | None:
    """Relay's form of an id: a type's name and a number, as base64."""
    return _NAMED_NUMBER.fullmatch(base64.b64decode(text)) if _BASE64.fullmatch(text) else None


def spell_like(number: int, example: Json) -> Json:
    """A sequence value with the example's groups and padding. Digits that outgrow them lead."""
    if type(example) is int:
        return number
    if found := _global_id(example):
        return base64.b64encode(b"%b%d%b" % (found[1], number, found[3])).decode()
    widths = [len(group) for group in example.split("-")]
    if len(widths) == 1:
        return str(number).zfill(widths[0] if example.startswith("0") else 0)
    digits, tail = str(number).zfill(sum(widths)), sum(widths[1:])
    return "-".join([digits[:-tail], *re.findall("." * widths[0], digits[-tail:])])


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")


def delimited(token: str, text: str) -> Iterator[int]:
    """Where `token` stands in `text` with no letter or digit touching it. A percent escape is neither."""
    start = text.find(token) if token else -1
    while start >= 0:
        end = start + len(token)
        escaped = start > 0 and text[start - 1] == "%" and _ESCAPE.match(text, start - 1)
        begins = not text[start - 1 : start].isalnum() or (start > 2 and _ESCAPE.match(text, start - 3))
        free = begins and not escaped and not text[end : end + 1].isalnum()
        if free:
            yield start
        start = text.find(token, end if free else start + 1)


def holds_token(token: str, text: str) -> bool:
    return next(delimited(token, text), None) is not None


def uuid_from(seed: str, example: str = "") -> str:
    """A version 4 UUID that depends on the seed alone, in the example's letter case."""
    low, middle, high, variant, clock, node = _UUID_PARTS(sha256(seed.encode("utf-8", "replace")).hexdigest())
    made = f"{low}-{middle}-4{high}-{_VARIANTS[variant]}{clock}-{node}"
    return made.upper() if example.isupper() else made


def token_from(seed: str, example: str) -> str:
    """A token that depends on the seed alone, with the example's length, character classes and separators."""
    if prefix := _TYPE_PREFIX.match(example):
        return prefix[0] + token_from(seed, example[prefix.end() :])
    noise = sha256(seed.encode("utf-8", "replace")).digest()
    while len(noise) < len(example):
        noise += sha256(noise).digest()
    letters = 6 if _HEX.fullmatch(example) else 26
    alphabets = (string.digits, string.ascii_lowercase[:letters], string.ascii_uppercase[:letters])
    choices = (next((alphabet for alphabet in alphabets if c in alphabet), c) for c in example)
    return "".join(alphabet[byte % len(alphabet)] for alphabet, byte in zip(choices, noise, strict=False))


def with_time(token: str, instant: float) -> str:
    """A time-ordered id of the token's form that begins with the instant."""
    milliseconds = int(instant * 1000)
    if len(token) == 24:
        return f"{milliseconds // 1000:08x}{token[8:]}"
    if len(token) == 36:
        return f"{milliseconds >> 16:08x}-{milliseconds & 0xFFFF:04x}-7{token[15:]}"
    base32 = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
    head = "".join(base32[milliseconds >> shift & 31] for shift in range(45, -1, -5))
    return head + "".join(c if c in base32 else "X" for c in token[10:])
