"""A value that is not known. It can stand at any depth of an entity, a document or an answer."""

from enum import Enum
from typing import Any

from attrs import frozen


class Cause(Enum):
    """Why a value is not known. The values are stored in state documents and journals."""

    UNEXPLAINED = "unexplained"
    CONTRADICTED = "contradicted"
    SIDE_EFFECT = "side-effect"
    UNSEEN = "unseen"

    def __str__(self) -> str:
        return _PHRASES[self]


_PHRASES = {
    Cause.UNEXPLAINED: "no rule explains what a write leaves there",
    Cause.CONTRADICTED: "the capture contradicts the rule that would give it",
    Cause.SIDE_EFFECT: "a write to something else moves it, in a way that no rule explains",
    Cause.UNSEEN: "the capture never showed it of this entity",
}


@frozen
class Unknown:
    cause: Cause
    plausible: Any
    """A JSON value of the right form, to assume in its place. ABSENT when there is none."""
