"""A question: one doubt about one tool."""

from enum import Enum

from attrs import frozen

from rea_sim.questions.repertoire import Example
from rea_sim.values.json import ABSENT, Json


class Doubt(Enum):
    """Each value says what is not known, of `{call}` and perhaps of a `{member}`."""

    # These keep a write from being served.
    SUCCESS = "what {call} does when it succeeds"
    BODY = "what {call} sent"
    TIMES = "when {call} was made"
    TARGET = "what {call} writes"
    EFFECT = "whether {call} does what it seems to"
    RULE = "how {call} decides its fields"

    # These leave some calls of a served tool declined, or a refusal of the application unknown.
    LEFT_OUT = "what {call} does without {member}"
    SIBLING = "whether {call} takes {member}, which another tool sent"
    FIELD = "whether {call} takes {member}, which its entities have"
    DECLARED = "what {call} does with {member}, which its OpenAPI document declares"
    WRONG_TYPE = "what {call} does when {member} has another JSON type"
    BLANK = "what {call} does when {member} is empty"
    MALFORMED = "what {call} does when {member} has another form"
    DUPLICATE = "what {call} does when another entity has the same {member}"
    MISSING_REFERENCE = "what {call} does when {member} names nothing"
    STALE = "what {call} does with a version that is out of date"
    REPEAT = "what {call} does a second time"
    MISSING_TARGET = "what {call} does to an entity that is gone"
    REFERENCED = "what {call} does to an entity that one of {member} refers to"
    UNREAD = "what {call} shows of the entities that it was not asked about"
    NEW_PARENT = "what {call} shows under a new entity of {member}"
    ARGUMENT = "what {member} does to {call}"


@frozen
class Question:
    tool: str
    doubt: Doubt
    member: str = ""
    """The member, argument or type that the doubt is about."""
    value: Json = ABSENT
    """What to send in it, where the doubt says."""
    fields: tuple[str, ...] = ()
    """The fields that no rule gives."""
    witness: int | None = None
    """The read that a plan failed to predict."""
    reads: tuple[Example, ...] = ()
    """For a doubt about a read: the calls to make."""
    recordable: bool = True
    """False when the capture already holds the calls that could have settled it."""

    @property
    def withholds(self) -> bool:
        return self.doubt in (Doubt.SUCCESS, Doubt.BODY, Doubt.TIMES, Doubt.TARGET, Doubt.EFFECT, Doubt.RULE)
