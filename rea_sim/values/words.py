"""The vocabulary that many APIs share. No other module names a field, a parameter or a path word."""

import re
from collections.abc import Iterable
from functools import lru_cache


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


IDENTITY_NAMES = ("id", "uid", "uuid", "_id", "key", "slug", "name")
KEY_WORDS = _set("id uid uuid guid key slug name login username identifier handle code number pk sku")
TITLE_NAMES = _set("name title")
LIST_MEMBERS = ("data", "items", "results", "records", "rows", "entries", "values", "content", "list", "value", "docs")
WRAPPERS = _set("data result payload response _embedded")

READ_OPERATIONS = _set("list get count aggregate info search find read query schema describe fetch lookup")
WRITE_WORDS = _set(
    "create insert update modify replace delete remove upsert add set save put patch write import upload destroy "
    "edit append clear drop purge reset move rename merge truncate store register submit new send"
)
OPERATION_MEMBERS = ("operation", "op", "action")
CONTAINER_OPERATIONS = _set("batch bulk multi transaction")
QUERY_WORDS = _set(
    "search query list find lookup count aggregate stats statistics ids selection discover filter paginate browse "
    "autocomplete suggest"
)
READ_FILLERS = READ_OPERATIONS | _set("all one many single filter tell show node connection")
FILLER_WORDS = _set("data info results")
SESSION_SEGMENTS = _set("auth-refresh auth-with-password login logout refresh token")
DELETE_WORDS = _set("delete remove destroy")
ACTION_WORDS = _set(
    "archive unarchive close reopen open publish unpublish activate deactivate enable disable start stop pause "
    "resume cancel approve reject restore lock unlock pin unpin copy clone duplicate export complete run retry"
)
FIXED_SEGMENTS = (
    _set("me self current all api rest batch bulk settings config status health version default latest summary")
    | QUERY_WORDS
    | READ_OPERATIONS
    | WRITE_WORDS
    | ACTION_WORDS
    | SESSION_SEGMENTS
)

LIMIT_NAMES = _set("limit perpage pagesize size max maxresults maxitems take top pagelimit pagelen itemsperpage")
OFFSET_NAMES = _set("offset start skip first startat startindex pageoffset")
PAGE_NAMES = _set("page pagenumber pageno pagenum pageindex currentpage")
END_NAMES = _set("end")
PAGING_NAMES = LIMIT_NAMES | OFFSET_NAMES | PAGE_NAMES | END_NAMES
CURSOR_NAMES = _set("cursor pagetoken nexttoken after startingafter marker")
SORT_NAMES = _set("sort sortby sortfield sortkey sortcolumn order orderby ordering")
DIRECTION_NAMES = _set("order orderby orderdirection orderdir direction dir sortorder sortdirection sortdir")
SEARCH_NAMES = _set("q query search term text keyword keywords")
SELECT_NAMES = _set("fields select keys only")
VARIANT_NAMES = SELECT_NAMES | _set("expand include includes embed formats with populate view brief depth")
SELECTOR_NAMES = SEARCH_NAMES | _set("filter filters where criteria conditions")
DISJUNCTIONS = _set("or nor not any should")
EVERYTHING = _set("all any *")
COUNTER_WORDS = _set("total count")
CLAUSE_VALUES = _set("value values val")
OPERATOR_WORDS = {
    **dict.fromkeys(("eq", "equals", "equalto", "exact", "is"), "eq"),
    **dict.fromkeys(("ne", "neq", "not", "notequalto"), "ne"),
    **dict.fromkeys(("gte", "ge", "min", "since", "from", "greaterthanorequalto"), "gte"),
    **dict.fromkeys(("lte", "le", "max", "until", "lessthanorequalto"), "lte"),
    **dict.fromkeys(("gt", "after", "greaterthan"), "gt"),
    **dict.fromkeys(("lt", "before", "lessthan"), "lt"),
    **dict.fromkeys(("in", "any"), "in"),
    **dict.fromkeys(("like", "ilike", "contains", "icontains", "ic", "search"), "contains"),
    **dict.fromkeys(("startswith", "starts", "prefix"), "begins"),
    **dict.fromkeys(("endswith", "ends", "suffix"), "ends"),
    "all": "all",
}
OPERATOR_FAMILIES = (
    ("eq", "gt", "gte", "lt", "lte", "in"),
    ("eq", "gt", "ge", "lt", "le"),
    ("equalTo", "greaterThan", "greaterThanOrEqualTo", "lessThan", "lessThanOrEqualTo"),
    ("min", "max"),
)
"""An application that takes one of a family takes the rest."""

MINTED_WORDS = _set("request trace took elapsed duration time")
ERROR_WORDS = _set("error exception failure problem")
SUCCESS_NAMES = _set("ok success successful succeeded")
LACK_WORDS = _set("required missing blank empty")
REPEAT_WORDS = _set("already unique duplicate taken exists")
CHOICE_WORDS = _set("unsupported unknown unrecognized unrecognised enum choice choices allowed found find")
MESSAGE_NAMES = _set("title description detail message error name type code status")
LENGTH_WORDS = _set("length long longer short shorter characters chars size")
UNIQUE_NAMES = _set("name slug email mail login username key code")
STATE_WORDS = _set("status state stage phase priority severity visibility role")
IN_USE_WORDS = _set("active enabled")
SECRET_WORDS = _set("password passphrase secret token")
CREATION_WORDS = _set("created creation create inserted added")
MODIFICATION_WORDS = _set("modified updated edited changed")
CREATION_TWINS = dict.fromkeys(MODIFICATION_WORDS, "created") | dict.fromkeys(("updater", "modifier"), "creator")

WORD = re.compile(r"[A-Z]+s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_BASE = re.compile(r"api|rest|v[0-9]+([._][0-9]+)*((alpha|beta)[0-9]*)?|[0-9]+(\.[0-9]+)+")


@lru_cache(maxsize=1 << 13)
def words(name: str) -> tuple[str, ...]:
    """A name's words in lower case, split on punctuation and on case."""
    return tuple(word.lower() for word in WORD.findall(name))


def squashed(name: str) -> str:
    """A name's letters and digits, in lower case."""
    return "".join(words(name))


def singular(word: str) -> str:
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes")):
        return word[:-2]
    return word[:-1] if word.endswith("s") and not word.endswith("ss") else word


def stems(name: str) -> tuple[str, ...]:
    return tuple(map(singular, words(name)))


def nouns(names: Iterable[str]) -> set[str]:
    """The stems of some names, less the verbs that any call may have."""
    return {stem for name in names for stem in stems(name)} - WRITE_WORDS - READ_OPERATIONS - {"by", "id"}


def is_base(segment: str) -> bool:
    """Whether a path segment only says that this is an API, or which version."""
    return _BASE.fullmatch(segment.lower()) is not None


def is_reference(name: str) -> bool:
    """Whether a name ends in `Id` or `_id`."""
    return len(name) > 2 and name.endswith(("Id", "_id"))


def referent(name: str) -> str:
    """A reference's name without its suffix."""
    return name[:-2].rstrip("_") if is_reference(name) else name


def names_a_state(name: str) -> bool:
    return not STATE_WORDS.isdisjoint(words(name)[-1:])


def takes_a_word(name: str) -> bool:
    """Whether a member is named as a key or a state is, and so is no sentence."""
    return is_key_name(name) or names_a_state(name)


def is_key_name(name: str) -> bool:
    return bool(words(name)) and words(name)[-1] in KEY_WORDS


def names_creation(name: str) -> bool:
    return not CREATION_WORDS.isdisjoint(words(name))
