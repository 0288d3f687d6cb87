"""Which calls open a session or mint a credential, so that whatever they answer may be one."""

import re
from typing import Final

from rea_sim.capture.secrets.signs import Sign, sign_of, words_of
from rea_sim.model.operations import Body
from rea_sim.values import paths, pointers

_SIGNS_IN: Final = re.compile(r"\b(?:(?:log|sign) ?(?:in|on)|authenticate)\b")
_ISSUES: Final = re.compile(r"\b(?:auth|authentication|authorize|oauth|jwt|refresh|tokens?|api ?keys?)$")
_SESSION: Final = re.compile(r"\b(?:sessions?|tickets?)$")
_ROOT_FIELD: Final = re.compile(r"\s*mutation[^{]*\{\s*(?:\w+\s*:\s*)?(\w+)")
_FIELD: Final = re.compile(r'(?:^|&|\bname=")([^&="]{1,80})[="]')
_MOST_LOGIN_MEMBERS: Final = 3


def signs_in(path: str, sent: Body) -> bool:
    """Whether a call's name says that it signs in, or it sends a password to where sessions or tokens are made."""
    name = _name(path, sent)
    return bool(_SIGNS_IN.search(name) or ((_ISSUES.search(name) or _SESSION.search(name)) and sends_password(sent)))


def issues(method: str, path: str, sent: Body, status: int) -> bool:
    if not 200 <= status < 400:
        return False
    if signs_in(path, sent) or (method == "POST" and _ISSUES.search(_name(path, sent))):
        return True
    return method == "POST" and status != 201 and len(_members(sent)) <= _MOST_LOGIN_MEMBERS and sends_password(sent)


def sends_password(sent: Body) -> bool:
    return any(map(is_password, _members(sent)))


def is_password(member: str) -> bool:
    return sign_of(member) is Sign.SURE


def _members(sent: Body) -> list[str]:
    if sent.kind == "text":
        return _FIELD.findall(sent.text)
    return [str(at[-1]) for at, _ in pointers.leaves(sent.value) if at]


def _name(path: str, sent: Body) -> str:
    """The words of a remote procedure's name, or else of the path's last segment."""
    method, query = (pointers.at(sent.value, (member,)) for member in ("method", "query"))
    if type(query) is str and (root := _ROOT_FIELD.match(query)):
        return " ".join(words_of(root[1]))
    if type(method) is str and "params" in sent.value:
        return " ".join(words_of(method))
    return " ".join(words_of("".join(paths.split(path)[-1:])))
