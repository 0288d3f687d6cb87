"""English for what a capture holds: the nouns of its types, and the verbs of its tools."""

from rea_sim.model.tools import Tool
from rea_sim.values import paths, words

_NOT_PLURAL = ("us", "is", "alias", "news", "series")


def singular(word: str) -> str:
    return word if word.endswith(_NOT_PLURAL) else words.singular(word)


def plural(noun: str) -> str:
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")


def indefinite(noun: str) -> str:
    vowel = noun.startswith(tuple("aeiou")) and not noun.startswith(("us", "uni"))
    return f"{'an' if vowel else 'a'} {noun}"


def name_of(template: str) -> str:
    """The last words of a path that say what is there, as in `dag runs`. Only letters and digits come through."""
    for segment in reversed(paths.split(template)):
        if not paths.is_parameter(segment) and not words.is_base(segment):
            found = list(words.words(segment.partition("(")[0]))
            if not all(word in words.READ_OPERATIONS or word in words.FILLER_WORDS for word in found):
                return " ".join([word for word in found if word not in ("all", "get")][-4:])[:60] or "items"
    return "items"


def noun_of(template: str) -> str:
    """What one entity of a type is called."""
    return singular(name_of(template))


def verb_of(tool: Tool, type: str) -> str:
    """The words with which a tool's name goes beyond its type's, as `pin` does in `/issues/{id}/pin`."""
    last = tool.procedure or tool.segments[-1] if tool.procedure or tool.segments else ""
    own = () if paths.is_parameter(last) else words.words(last)
    known = words.stems(type)
    return " ".join([word for word in own if words.singular(word) not in known][:4])[:60]
