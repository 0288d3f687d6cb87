"""Which tools the explorer may call."""

from collections.abc import Sequence

from rea_sim.episodes.offer import matching
from rea_sim.model.tools import Tool
from rea_sim.questions.repertoire import Repertoire
from rea_sim.values import words

_SESSIONS = "session login logout signin signout sign auth oauth authenticate refresh"
_ACCOUNTS = "user account me profile password token credential key permission role"
_SETTINGS = "setting config configuration preference option system"


def allowed(repertoire: Repertoire, include: Sequence[str], exclude: Sequence[str]) -> set[str]:
    """A mistake in a session, an account or a setting could lock the user out, so those must be included."""
    tools = list(repertoire.tools.values())
    usual = {tool.name for tool in tools if not _is_delicate(tool)}
    return usual.union(*(matching(tools, glob) for glob in include)).difference(
        *(matching(tools, glob) for glob in exclude)
    )


def _is_delicate(tool: Tool) -> bool:
    literals = [segment for segment in tool.segments if not segment.startswith("{")]
    named = set(words.stems(tool.procedure or " ".join(literals)))
    return not named.isdisjoint(f"{_SESSIONS} {_ACCOUNTS} {_SETTINGS}".split() if tool.writes else _SESSIONS.split())
