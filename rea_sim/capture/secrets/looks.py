"""What a value looks like: a mask, a word, a message, or something that nobody would guess."""

import re
from typing import Final

from rea_sim.values.clocks import timestamp
from rea_sim.values.tokens import is_uuid

_NO_SECRET: Final = re.compile(
    "always|auto|disabled|empty|enabled|fail|false|filtered|hidden|masked|never|no|none|null|off|ok|on|optional"
    "|redacted|removed|required|set|string|true|undefined|unset|yes"
)
_MASK: Final = re.compile(
    r"[\W_]*|[xX]{3,}|.{0,12}(?:[*•●]{3,}|…|x{6,}|X{6,}).{0,8}|[^\s.]{0,12}\.\.\.[^\s.]{0,8}"
    r"|\{\{.*\}\}|\$\{.*\}|<[A-Za-z _/|-]*>|\[[A-Z_]*\]|https?://.*"
    r"|(?:~|\.{1,2}|[A-Z]:)?(?:[/\\][A-Z]?[a-z._-]++[0-9]{0,4}+(?:\.[a-z]+)?){2,}/?|/[a-z-]+/?"
)
_WORDS: Final = re.compile(r"[A-Z]?[a-z]{1,11}|[A-Z]{1,11}|[0-9]{1,3}|[^\s]+(?: [^\s]+)+")
_MESSAGE: Final = re.compile(r"[A-Za-z]{1,11}|[A-Za-z]+(?:[_.][A-Za-z]+)+|[^\s]+(?: [^\s]+)+")
_LABEL: Final = re.compile(r"(?=[A-Z])(?:.* )?(?i:password|secret|token|key)s?(?:[.?!:]?(?: .*)?)")
_RANDOM: Final = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z])[\w.~+/=%:|-]{16,}")
_SLUG: Final = re.compile(r"(?:(?:[A-Z]?[a-z]{1,15}+[0-9]{0,3}+|[0-9]{1,4}+)(?:[-_./:]|$))+")
_SPELLED_OUT: Final = re.compile(
    r"(?:(?:[A-Z]?[a-z]{1,15}+|[A-Z]{1,15}+)[-_./:]|[A-Z]?[a-z]{2,15}+(?=[A-Z]))*+(?:[A-Z]?[a-z]{1,15}|[A-Z]{1,15})"
    r"|[\w.+-]+@[\w-]+(?:\.[a-z]+)+|[0-9.,:+-]+"
)
_MIXED: Final = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z]).{7,}|(?=.*[A-Za-z])(?=.*(?:[\W_]|[a-z][A-Z])).{8,}", re.DOTALL)
_COMMON: Final = re.compile(r"(?:admin|changeme|demo|guest|pass|password|root|secret|test|user)[0-9!]{0,4}", re.I)


def is_blank(value: str) -> bool:
    """A mask, a placeholder, a flag, a link, a path or a time: what stands where a secret could, and is none."""
    return bool(_NO_SECRET.fullmatch(value.strip("[]<>()*_").lower()) or _MASK.fullmatch(value) or timestamp(value))


def is_ordinary(value: str) -> bool:
    return _WORDS.fullmatch(value) is not None


def is_message(value: str, failed: bool) -> bool:
    """Whether an answer speaks about a secret, in a label or a complaint, and does not hold one."""
    return len(value) < 400 and bool(_LABEL.fullmatch(value) or (failed and _MESSAGE.fullmatch(value)))


def is_random(value: str) -> bool:
    return _RANDOM.fullmatch(value) is not None and not is_uuid(value) and not _SLUG.fullmatch(value)


def is_credential_like(value: str) -> bool:
    """One piece that is no phrase and no address: as much as a password that a person chose can show."""
    return is_distinctive(value) and not _SPELLED_OUT.fullmatch(value) and len(value.split()) == 1


def is_unmistakable(value: str) -> bool:
    """So long that wherever else it stands, it is the secret."""
    return len(value) >= 16


def is_distinctive(value: str) -> bool:
    """Unlike a word, a number or a default password, so that it is unlikely to occur by chance."""
    return is_unmistakable(value) or (_MIXED.fullmatch(value) is not None and not _COMMON.fullmatch(value))
